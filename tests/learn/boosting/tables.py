"""Tables on which one tree falls short."""

import numpy as np

from tests.support.tables import columns


def slanted(rows, seed=0, classes=2, noise=0.0):
    """Each class is a direction among six readings, so that no border follows an axis."""
    directions = np.random.default_rng(classes).normal(size=(6, classes))
    dice = np.random.default_rng(seed)
    readings = dice.normal(size=(rows, 6))
    labels = (readings @ directions + noise * dice.normal(size=(rows, classes))).argmax(1)
    cells = {
        name: (100 * each).astype(int).tolist()
        for name, each in zip("abcdef", readings.T, strict=True)
    }
    return columns(**cells, label=[f"c{label}" for label in labels])


def untidy(rows, seed=0):
    """The same, with a decimal, a category, a yes/no, and gaps in all three."""
    table, dice = slanted(rows, seed, classes=3), np.random.default_rng(seed)
    for row in table:
        row["b"] /= 10
        row["a"] = ["low", "mid", "high", "top"][int(np.digitize(row["a"], [-60, 0, 60]))]
        row["c"] = "yes" if row["c"] > 0 else "no"
        row |= {name: None for name in "abc" if dice.random() < 0.05}
    return table
