"""Made-up logs, and seeded window models that no learner would give."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.commands import build, report
from tests.support.generated import module
from treegen.model.keys import at_least, below
from treegen.model.model import Model
from treegen.model.naming import named
from treegen.model.options import Options
from treegen.model.schema import INTEGER_TYPES, Column, Schema, Value, category
from treegen.model.tree import Branch, new_leaf, new_split
from treegen.model.windows.window import Scale, Window, most_extra_bits
from treegen.windows.inputs import windows_of


def hum(kind, samples, dice):
    """Two axes that hum, softly or loudly, in g."""
    wave = np.sin(np.arange(samples) * 0.9 + dice.uniform(0, 6)) * (0.05, 0.3)[kind == "loud"]
    noise = dice.normal(0, 0.01, (2, samples))
    return {"ax": (wave + noise[0]).round(3), "ay": (1 + noise[1]).round(3)}


def write_logs(signal=hum, kinds=("loud", "soft"), takes=4, samples=160, folder="logs", seed=0):
    dice = np.random.default_rng(seed)
    for kind in kinds:
        Path(folder, kind).mkdir(parents=True, exist_ok=True)
        for take in range(takes):
            frame = pd.DataFrame(signal(kind, samples, dice))
            frame.to_csv(Path(folder, kind, f"{seed}-{take}.csv"), index=False)


def build_logs(*words, window=32):
    return build("logs", "--label-from-folder", "--window", window, *words)


def pushed(frame):
    window = module()["Window"]()
    return [window.answer for row in frame.to_dict("records") if window.push(row)]


def predicted(frame):
    """What `predict` says, once the generated Python is seen to say the same."""
    frame.to_csv("new.csv", index=False)
    answers = report("predict", "t.tree.json", "new.csv")["predictions"]
    assert pushed(frame) == answers
    return answers


def random_window(dice, length, has_extra_bits=False):
    """A vector and two other numbers, of any type and scale, a category and a yes/no."""
    axis, axis_scale = _number(dice, has_origin=False)
    numbers = [(replace(axis, name=name), axis_scale) for name in "xyz"[: dice.choice([2, 3])]]
    vector = tuple(range(len(numbers)))
    for name in ("max", "root"):
        column, scale = _number(dice, has_origin=dice.random() < 0.5)
        numbers.append((replace(column, name=name), scale))
    door = Column("door", "bool", values=(Value("no"), Value("yes")))
    columns = (*(column for column, _ in numbers), category("mode", ["eco", "max", "off"]), door)
    schema = named(Schema(category("label", ["a", "b", "c"]), columns), "t")
    scales = {at: scale for at, (_, scale) in enumerate(numbers)}
    if has_extra_bits:
        for at, scale in scales.items():
            bits = most_extra_bits(length, columns[at].kind, scale.exponent)
            scales[at] = scale._replace(extra_bits=bits)
    return schema.label, Window(length, schema.columns, scales, (vector,))


def _number(dice, has_origin):
    if dice.random() < 0.4:
        column = Column("", "float", "float")
        scale = Scale(dice.choice([-100, -20, -11, 0, 30]), dice.choice([-70_000, 2**23 - 1]))
    else:
        column = Column("", "int", dice.choice(list(INTEGER_TYPES)), promised=dice.random() < 0.3)
        bits = INTEGER_TYPES[column.type][1].bit_length()
        exponent = dice.choice([0, min(max(bits - 17, 0), 47)])
        scale = Scale(exponent, min(2 ** (min(bits, 61) - 1 - exponent), 2**32))
    scale = scale if has_origin else scale._replace(origin=0)
    ends = [float((scale.origin + level) * scale.unit) for level in (-3_000, 3_000)]
    ends = np.clip(ends, *map(float, INTEGER_TYPES.get(column.type, (-3e38, 3e38))))
    return replace(column, seen=tuple(map(column.key, ends.tolist()))), scale


def reading_all(label, window, name="t"):
    """A model whose tests, one below another, read every feature."""
    node = new_leaf(0, [1, 0, 0])
    for at, column in enumerate(window.columns):
        if column.is_number:
            branches = [Branch(below(1), new_leaf(1, [0, 1, 0])), Branch(at_least(1), node)]
            node = new_split(at, branches)
    options = Options(window=window.length)
    return Model(name, Schema(label, window.columns), (node,), options, window=window)


def random_model(seed, name="t", length=None):
    """Its thresholds are those of some noise, so that streams reach many of its leaves."""
    dice = random.Random(seed)
    label, window = random_window(dice, length or dice.choice([2, 3, 7, 16, 50, 256, 300]))
    samples = noise(window, 20 * window.length, np.random.default_rng(seed))
    every = reading_all(label, window, name)
    values = windows_of(every, samples, np.zeros(20 * window.length, int)).keys

    def node(depth):
        if depth == 0:
            return new_leaf(dice.randrange(3), [dice.randrange(1, 9) for _ in range(3)])
        at = dice.choice([*values, *[0, 1] * 10])
        column = window.columns[at]
        cut = int(dice.choice(values[at])) + 1 if column.is_number else 1
        sides = (keys & column.present for keys in (below(cut), at_least(cut)))
        return new_split(at, [Branch(keys, node(depth - 1)) for keys in sides])

    options = Options(
        window=window.length,
        hold=dice.choice([1, 1, 2, 3]),
        confidence=dice.random() < 0.4,
        unknown=dice.choice([None, None, "c"]),
        missing=dice.choice([(), ("-99",)]),
    )
    return replace(every, trees=(node(dice.choice([0, 1, 2, 3, 3])),), options=options)


def noise(window, rows, dice):
    """Keys within what each number has seen."""
    found = {}
    for at in window.scales:
        column = window.samples[at]
        low, high = (float(column.cell(key)) for key in column.seen)
        cells = dice.uniform(low, high, min(rows, 997)).tolist()
        found[at] = np.resize([column.key(cell) for cell in cells], rows)
    return found
