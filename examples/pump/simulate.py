"""Prints pump.csv: a simulated water pump's log, labelled by the state that was simulated."""

import csv
import random
import sys

# The mean temperature, vibration, current and pressure in each state.
STATES = {
    "normal": (41, 1.8, 820, 310),
    "dry run": (55, 2.6, 520, 40),
    "blocked": (52, 2.2, 1150, 480),
    "worn bearing": (49, 5.5, 880, 300),
}

dice = random.Random(1)
log = csv.writer(sys.stdout, lineterminator="\n")
log.writerow(
    ["timestamp", "temperature", "vibration", "current", "pressure", "valve open", "state"]
)
for minute in range(1200):
    (state,) = dice.choices(list(STATES), weights=(7, 1, 1, 1))
    temperature, vibration, current, pressure = STATES[state]
    is_open = dice.random() < 0.85
    if not is_open and state != "dry run":  # a closed valve looks much like a blockage
        current, pressure = current + 250, pressure + 150
    log.writerow(
        [
            1_700_000_000 + 60 * minute,
            round(dice.gauss(temperature, 4), 1),
            round(abs(dice.gauss(vibration, 0.7)), 2),
            round(dice.gauss(current, 70)),
            max(round(dice.gauss(pressure, 40)), 0) if dice.random() > 0.03 else "",
            "yes" if is_open else "no",
            state,
        ]
    )
