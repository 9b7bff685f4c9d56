"""Random models over a space so small that every input can be tried."""

import itertools
from dataclasses import replace

import numpy as np

from treegen.errors import InputError
from treegen.model.decide import decide
from treegen.model.keys import MISSING, ONLY_MISSING, Keys, at_least, below
from treegen.model.model import Model
from treegen.model.naming import named
from treegen.model.options import Options
from treegen.model.schema import Column, Schema, category
from treegen.model.tree import Branch, Leaf, new_split

CELLS = {
    "n": [None, -1, 0, 1, 2, 3, 4, 5],
    "x": [None, -1.0, 0.0, 0.5, 1.0, 1.2, 1.5, 2.0],
    "c": [None, "red", "blue", "pink", "stranger"],
}
INPUTS = [dict(zip(CELLS, cells, strict=True)) for cells in itertools.product(*CELLS.values())]
CUTS = {"n": [1, 2, 3, 4], "x": [0.5, 1.0, 1.5]}
CONDITIONS = [
    "n >= 2",
    "n = 3",
    "n != 1",
    "x < 1",
    "x >= 1.5",
    "c = red",
    "c != red",
    "n is missing",
]


def random_rule(dice):
    when = " and ".join(dice.sample(CONDITIONS, dice.randint(1, 2)))
    return f"{when}: {dice.choice(['', 'not '])}{dice.choice('PQR')}"


def random_tree(dice, schema, depth):
    if depth == 0 or dice.random() < 0.15:
        return Leaf(dice.randrange(3), (1, 1, 1), points=dice.randrange(5))
    column = schema.columns[at := dice.randrange(3)]
    if column.is_number:
        cut = column.key(dice.choice(CUTS[column.name]))
        sets = [below(cut), at_least(cut)]
    else:
        keys = dice.sample(list(column.present), k=len(column.values))
        sets = [Keys.of(keys[:1]), Keys.of(keys[1 : dice.choice([2, 3, 3, 3])])]
    if column.has_missing:
        sets[dice.randrange(2)] |= ONLY_MISSING
    return new_split(at, [Branch(keys, random_tree(dice, schema, depth - 1)) for keys in sets])


def random_model(dice, trees):
    bounds = dice.choice([None, None, (0, 4)])
    columns = (
        Column("n", "int", "int16", has_missing=dice.random() < 0.5, bounds=bounds),
        Column("x", "float", "float", has_missing=dice.random() < 0.5),
        category("c", dice.sample(["red", "blue", "pink"], dice.choice([2, 3, 3]))),
    )
    schema = named(Schema(category("label", "PQR"), columns), "t")
    options = Options(unknown=dice.choice([None, None, "P"]))
    model = Model("t", schema, tuple(random_tree(dice, schema, 3) for _ in range(trees)), options)
    for _ in range(dice.choice([0, 0, 1, 3])):
        model = with_rule(model, random_rule(dice)) or model
    return model


def with_rule(model, text):
    """None if it cannot be stated."""
    stated = replace(model, options=replace(model.options, rule=(*model.options.rule, text)))
    try:
        return stated.stated and stated
    except InputError:
        return None


def retouched(dice, model):
    """Nearly the same: one tree is new, or the trees are in another order."""
    trees = dice.sample(model.trees, len(model.trees))
    if dice.random() < 0.8:
        trees[0] = random_tree(dice, model.schema, dice.randrange(3))
    return replace(model, trees=tuple(trees))


def keys_of(schema, row, missing=()):
    cells = ((column, row.get(column.name)) for column in schema.columns)
    return [MISSING if str(cell) in missing else column.key(cell) for column, cell in cells]


def answers(model, rows):
    keys = np.array([keys_of(model.schema, row, model.options.missing) for row in rows]).T
    classes = [*model.schema.classes, None]
    return [classes[at] for at in decide(model, len(rows), dict(enumerate(keys))).answers]


def holds_input(region, keys):
    return all(keys[at] in allowed for at, allowed in region.items())


def voters(count, points=1, lead=0):
    """Each tree reads a column of its own, so that there are 2 ** count regions."""
    columns = tuple(Column(f"x{at}", "int", "int16", field=f"x{at}") for at in range(count))
    sides = [
        Branch(below(1), Leaf(0, (1, 0), 0, points)),
        Branch(at_least(1), Leaf(1, (0, 1), 0, points)),
    ]
    trees = (Leaf(0, (1, 1), 0, lead), *(new_split(at, sides) for at in range(count)))
    return Model("t", Schema(category("label", "PQ"), columns), trees)
