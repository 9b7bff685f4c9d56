"""Simulated streams with events in them, among other motion and among things that resemble them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

BACKGROUND = "none"
AXES = ["ax", "ay", "az"]
_PEOPLE, _TEST_PEOPLE = 16, 6


class Kind(NamedTuple):
    shape: str  # ring, swing, turn or shake
    window: int
    length: float  # of an event, in windows
    classes: int
    gap: float  # the mean pause between two events or decoys, in windows
    events: int  # for each person, decoys included
    motion: float  # the size of the other motion, where an event's is 1


KINDS = {
    "knocks": Kind("ring", 32, 0.4, 1, 6, 60, 0.3),
    "taps": Kind("ring", 64, 0.2, 3, 2, 60, 0.15),
    "rare bangs": Kind("ring", 48, 0.8, 1, 60, 20, 0.4),
    "gestures": Kind("swing", 100, 0.8, 5, 3, 50, 0.3),
    "few gestures": Kind("swing", 64, 0.7, 3, 4, 12, 0.2),
    "slow gestures": Kind("swing", 48, 1.6, 2, 5, 30, 0.4),
    "falls": Kind("turn", 128, 0.5, 1, 5, 40, 0.5),
    "postures": Kind("turn", 200, 0.8, 4, 3, 40, 0.15),
    "shakes": Kind("shake", 40, 4, 2, 8, 24, 0.5),
}


def simulated(kind: Kind, seed: int) -> pd.DataFrame:
    """One recording for each person, with the columns recording, group, class and test."""
    dice = np.random.default_rng(seed)
    # A decoy is background that is part of the way from another pattern to an event's.
    patterns = dice.normal(size=(kind.classes, 4, 3))
    decoys = [0.5 * each + 0.8 * dice.normal(size=each.shape) for each in patterns for _ in (1, 2)]
    frames = []
    for person in range(_PEOPLE):
        cells, labels = _recording(kind, patterns, np.array(decoys), dice)
        frame = pd.DataFrame((300 * cells).round().astype(int), columns=AXES)
        facts = {"recording": person, "group": f"p{person}", "test": person < _TEST_PEOPLE}
        frames.append(frame.assign(**facts, **{"class": labels}))
    return pd.concat(frames, ignore_index=True)


def _recording(kind: Kind, patterns: np.ndarray, decoys: np.ndarray, dice: np.random.Generator):
    habit = 0.2 * dice.normal(size=patterns.shape[1:])
    parts, labels, level = [], [], dice.normal([0, 0, 3], 0.3)
    for _ in range(kind.events):
        pause = int(kind.window * (1 + dice.exponential(kind.gap - 1)))
        parts.append(level + _motion(pause, kind, dice))
        is_event = dice.random() < 0.6
        number = dice.integers(len(patterns if is_event else decoys))
        pattern = (patterns if is_event else decoys)[number] + habit
        length = max(int(kind.window * kind.length * dice.lognormal(0, 0.2)), 4)
        burst = _burst(kind.shape, pattern + 0.2 * dice.normal(size=pattern.shape), length)
        burst *= dice.lognormal(0, 0.2)
        parts.append(level + burst)
        labels += [BACKGROUND] * pause + [f"event{number}" if is_event else BACKGROUND] * length
        if kind.shape == "turn":  # the new pose fades back to the old one
            fading = np.linspace(1, 0, 4 * kind.window)[:, None] * burst[-1]
            parts.append(level + fading)
            labels += [BACKGROUND] * len(fading)
    parts.append(level + _motion(2 * kind.window, kind, dice))
    cells = np.concatenate(parts)
    labels += [BACKGROUND] * (len(cells) - len(labels))
    return cells + dice.normal(0, 0.08, cells.shape), labels


def _motion(length: int, kind: Kind, dice: np.random.Generator) -> np.ndarray:
    """Rest, or a rhythm of any pace that swells and fades."""
    if dice.random() < 0.4:
        return np.zeros((length, 3))
    time = np.arange(length)[:, None]
    pace = 2 * np.pi / kind.window * np.exp(dice.uniform(-0.5, 2))
    waves = sum(np.sin(n * pace * time + dice.uniform(0, 7, 3)) / n for n in (1, 2, 3))
    return kind.motion * dice.lognormal(0, 0.5, 3) * waves * np.sin(np.pi * time / length)


def _burst(shape: str, pattern: np.ndarray, length: int) -> np.ndarray:
    """`pattern` holds four numbers for each axis."""
    time = np.linspace(0, 1, length)[:, None]
    if shape == "ring":
        pace = 1.2 * np.exp(0.4 * pattern[1])
        return 2 * pattern[0] * np.exp(-3 * time) * np.cos(pace * length * time)
    if shape == "shake":
        pace = 0.6 * np.exp(0.4 * pattern[1])
        return pattern[0] * np.sin(pace * length * time) * np.sin(np.pi * time) ** 0.3
    waves = sum(pattern[n] * np.sin((n + 1) * np.pi * time) for n in range(4)) / 2
    if shape == "swing":
        return waves
    return pattern[0] * (1 - np.cos(np.pi * time)) / 2 + waves / 2
