"""Simulates an accelerometer on a door, at 200 Hz: simulate.py FOLDER.

No real door was measured. The labels come from the simulation, in the form that Audacity exports.
"""

import math
import random
import sys
from pathlib import Path

RATE, LOGS = 200, 5
# Each sound's size in mg, pitch in Hz and length in seconds. Steps are part of the background.
SOUNDS = {"knock": (300, 70, 0.08), "slam": (900, 25, 0.2), "steps": (250, 9, 0.5)}


def reading(mg: float) -> int:
    """What analogRead gives for an ADXL335."""
    return 338 + round(mg / 14.8)


def stream(sounds: list[str], dice: random.Random) -> tuple[list[list[int]], list[str]]:
    """The sensor's readings for these sounds with pauses between them, and each event's span."""
    motion, spans = [0.0] * (RATE // 4), []
    for name in sounds:
        size, pitch, seconds = (each * dice.uniform(0.75, 1.25) for each in SOUNDS[name])
        first, count, phase = len(motion), round(seconds * RATE), dice.uniform(0, math.tau)
        for at in range(count):
            wave = math.sin(phase + math.tau * pitch * at / RATE)
            motion.append(size * math.exp(-3 * at / count) * wave)
        if name != "steps":
            spans.append(f"{first / RATE:.6f}\t{len(motion) / RATE:.6f}\t{name}\n")
        motion += [0.0] * dice.randrange(60, 100)
    gravity, shares = (dice.uniform(-40, 40), 1000, dice.uniform(-40, 40)), (0.3, 0.1, 1)
    axes = list(zip(gravity, shares, strict=True))
    samples = [[reading(g + s * m + dice.uniform(-12, 12)) for g, s in axes] for m in motion]
    return samples, spans


def main(folder: Path) -> None:
    dice = random.Random(1)
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    for number in range(1, LOGS + 1):
        sounds = dice.sample(list(SOUNDS), 12, counts=[5, 3, 4])
        samples, spans = stream(sounds, dice)
        lines = (f"{1000 * at // RATE},{x},{y},{z}\n" for at, (x, y, z) in enumerate(samples))
        path = folder / "logs" / f"simulated-{number}.csv"
        path.write_text("time_ms,ax,ay,az\n" + "".join(lines), newline="\n")
        path.with_suffix(".txt").write_text("".join(spans), newline="\n")
    sounds = ["steps", "knock", "knock", "slam"]
    cells = [f"{{{x}, {y}, {z}}}," for x, y, z in stream(sounds, dice)[0]]
    replay = [f"/* Simulated by simulate.py, and not among the logs: {', '.join(sounds)}. */"]
    replay += (" ".join(cells[at : at + 4]) for at in range(0, len(cells), 4))
    (folder / "replay.inc").write_text("\n".join(replay) + "\n", newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
