"""Tables for the tests: the textbooks' own, generated ones, and Hypothesis strategies."""

import csv
import random
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

TENNIS = """\
outlook,temperature,humidity,windy,play
sunny,hot,high,false,no
sunny,hot,high,true,no
overcast,hot,high,false,yes
rainy,mild,high,false,yes
rainy,cool,normal,false,yes
rainy,cool,normal,true,no
overcast,cool,normal,true,yes
sunny,mild,high,false,no
sunny,cool,normal,false,yes
rainy,mild,normal,false,yes
sunny,mild,normal,true,yes
overcast,mild,high,true,yes
overcast,hot,normal,false,yes
rainy,mild,high,true,no
"""
FISH = "no surfacing,flippers,fish\n1,1,yes\n1,1,yes\n1,0,no\n0,1,no\n0,1,no\n"
XOR = "a,b,class\n0,0,same\n0,1,differ\n1,0,differ\n1,1,same\n"

AWKWARD_TEXTS = [
    *('say "hi"', "it's", "back\\slash", "ends\\", "*/", "/*", "??/", "$$", "$x^2$", "{{ 7*7 }}"),
    *("{% raw %}", "two\nlines", "class", "int", "HIGH", "2nd", "a b", "a-b", "missing", "好瓜"),
    *("<=50K", ">50K", "%s%n", "<b>&amp;", "\x1b[31m", "stdin", "errno", "row", "\\N", "a\u202eb"),
]


def write(rows, name="t.csv"):
    """Text as it is, or mappings as CSV."""
    if isinstance(rows, str):
        Path(name).write_text(rows, encoding="utf-8", newline="")
        return rows
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return rows


def read(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def columns(**cells):
    """Rows from columns of equal length."""
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def machines(rows, seed=0, noise=0.0):
    """A column of each kind, and three classes."""
    dice, table = random.Random(seed), []
    for _ in range(rows):
        heat, load = round(dice.uniform(-20, 90), 1), dice.randrange(1000)
        mode, door = dice.choice(["idle", "run", "test", "wash"]), dice.choice(["yes", "no"])
        state = "hot" if heat > 60 else "good"
        if heat <= 60 and mode in ("run", "wash") and (load > 700 or door == "yes"):
            state = "unsafe"
        if dice.random() < noise:
            state = dice.choice(["good", "hot", "unsafe"])
        table.append({"heat": heat, "load": load, "mode": mode, "door": door, "state": state})
    return table


def float32s_around(number):
    with np.errstate(over="ignore"):
        near = np.float32(number)
        around = [np.nextafter(near, np.float32(way)) for way in (-np.inf, np.inf)]
    return [float(each) for each in (near, *around) if np.isfinite(each)]


_CELLS = [
    st.floats(width=32, allow_nan=False, allow_infinity=False),
    st.integers(-30, 30).map(lambda tenths: tenths / 10),
    st.integers(-5, 5),
    st.integers(-(2**40), 2**40),
    st.sampled_from(["red", "green", "blue", "pink", "grey"]),
    st.sampled_from(["yes", "no"]),
]


@st.composite
def mixed_tables(draw):
    """Columns of any kinds, some with missing cells, and a label that follows no rule."""
    rows, table = draw(st.integers(4, 30)), {}
    for at, kind in enumerate(draw(st.lists(st.sampled_from(_CELLS), min_size=1, max_size=4))):
        cells = kind | st.none() if draw(st.booleans()) else kind
        table[f"c{at}"] = [draw(kind), *(draw(cells) for _ in range(rows - 1))]
    classes = draw(st.sampled_from([["cat", "dog"], ["cat", "dog", "eel"], [10, 2, 7], [-1, 0]]))
    return columns(**table, label=[draw(st.sampled_from(classes)) for _ in range(rows)])
