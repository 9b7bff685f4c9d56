"""Made-up streams with knocks in them, and a scorer that is written apart from treegen's."""

from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.commands import build
from tests.support.generated import module

WINDOW = 16


def sound(kind, dice):
    """A knock rings quickly, a thud swings slowly, and a hum is neither an event nor silence."""
    count, pace, size = {"knock": (8, 2.6, 300), "thud": (12, 0.7, 300), "hum": (20, 1.4, 40)}[kind]
    return size * dice.uniform(0.8, 1.2) * np.cos(pace * np.arange(count))


def stream(seed, kinds=("knock", "hum", "thud", "knock"), repeats=3, noise=5):
    """At 100 Hz, with each sound at any sample."""
    dice, values, labels = np.random.default_rng(seed), [], []
    for kind in (*kinds * repeats, None):
        pause = int(dice.integers(3 * WINDOW, 4 * WINDOW))
        burst = sound(kind, dice) if kind else []
        values += [*np.zeros(pause), *burst]
        labels += ["quiet"] * pause + ["quiet" if kind == "hum" else kind] * len(burst)
    x = (np.array(values) + dice.normal(0, noise, len(values))).round().astype(int)
    return pd.DataFrame({"time_ms": 10 * np.arange(len(x)), "x": x, "class": labels})


def write_streams(folder="logs", seeds=range(3), **settings):
    Path(folder).mkdir(exist_ok=True)
    frames = [stream(seed, **settings) for seed in seeds]
    for seed, frame in zip(seeds, frames, strict=True):
        frame.to_csv(Path(folder, f"{seed}.csv"), index=False)
    return frames


def build_events(*words, data="logs"):
    return build(data, "--window", WINDOW, "--background", "quiet", *words)


def alarms(frame):
    """The sample and class of each event that the generated Python answers."""
    window = module()["Window"]()
    pushes = enumerate(frame.to_dict("records"))
    given = [(at, window.answer) for at, row in pushes if window.push(row)]
    return [(at, answer) for at, answer in given if answer not in ("quiet", None)]


def on_the_device(frames):
    """What the generated Python catches, by the rule in the manual."""
    delays, missed, false_alarms = [], 0, 0
    for frame in frames:
        runs = [(name, list(rows)) for name, rows in groupby(frame.index, frame["class"].get)]
        waiting = [(name, rows[0], rows[-1]) for name, rows in runs if name != "quiet"]
        for at, answer in alarms(frame):
            fitting = [e for e in waiting if e[0] == answer and e[1] <= at <= e[2] + WINDOW]
            if fitting:
                waiting.remove(fitting[0])
                delays.append(at - fitting[0][1])
            else:
                false_alarms += 1
        missed += len(waiting)
    delay = float(np.median(delays)) if delays else None
    return {"caught": len(delays), "missed": missed, "false_alarms": false_alarms, "delay": delay}
