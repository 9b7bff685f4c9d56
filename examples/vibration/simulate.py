"""Simulates an accelerometer on a fan, at 400 Hz and in mg: simulate.py FOLDER.

No real fan was measured. Each take has its own speed and mounting angle, as real ones would.
"""

import math
import random
import sys
from collections.abc import Iterator
from pathlib import Path

RATE, WINDOW, TAKES = 400, 128, 5
# In mg: the sway at each turn, the whine of the blades, and the knocks of the bearing.
STATES = {
    "stopped": (0, 0, 0),
    "healthy": (14, 16, 0),
    "unbalanced": (45, 16, 0),
    "worn": (16, 16, 110),
}


def samples(state: str, dice: random.Random, count: int) -> Iterator[list[int]]:
    sway, whine, knock = (size * dice.uniform(0.8, 1.2) for size in STATES[state])
    speed, angle, ringing = dice.uniform(20, 26), dice.uniform(0, math.tau), 0.0
    gravity = dice.uniform(-60, 60), dice.uniform(-60, 60), 1000
    for _ in range(count):
        angle += math.tau * speed / RATE
        ringing = -0.6 * ringing + knock * (dice.random() < 0.08)
        blades = whine * math.sin(5 * angle)
        motion = sway * math.cos(angle) + ringing, sway * math.sin(angle) + blades / 2, blades
        yield [round(g + m + dice.uniform(-7, 7)) for g, m in zip(gravity, motion, strict=True)]


def main(folder: Path) -> None:
    dice, replay = random.Random(1), ["/* Simulated by simulate.py, and not among the logs. */"]
    for state in STATES:
        (folder / "logs" / state).mkdir(parents=True, exist_ok=True)
        for take in range(1, TAKES + 1):
            rows = enumerate(samples(state, dice, 3 * WINDOW))
            lines = (f"{1000 * at / RATE},{x},{y},{z}\n" for at, (x, y, z) in rows)
            path = folder / "logs" / state / f"simulated-{take}.csv"
            path.write_text("time_ms,ax,ay,az\n" + "".join(lines), newline="\n")
        cells = [f"{{{x}, {y}, {z}}}," for x, y, z in samples(state, dice, WINDOW)]
        replay += [f"/* {state} */", *(" ".join(cells[at : at + 4]) for at in range(0, WINDOW, 4))]
    (folder / "replay.inc").write_text("\n".join(replay) + "\n", newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
