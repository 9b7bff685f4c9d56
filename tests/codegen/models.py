"""Seeded models that no learner would give: every kind of column, guard, rule and tree."""

import random
from dataclasses import replace

from treegen.errors import InputError
from treegen.model.keys import MISSING, ONLY_MISSING, PRESENT, Keys, at_least, below
from treegen.model.model import CalibrationStep, Model
from treegen.model.naming import named
from treegen.model.options import Options
from treegen.model.rules.stated import Rule, rule_text
from treegen.model.schema import INTEGER_TYPES, Column, Schema, Value, category
from treegen.model.tree import Branch, new_leaf, new_split

CLASSES = [["cat", "dog"], ["ant", "bee", "cow", "eel"], [-1, 2, 10], [0, 1, 2]]
NUMBERS = [-999, -3, -1, 0, 1, 2, 5, 100, 126, 254, 255, 1000, 32766]


def random_model(seed, name="t", trees=None):
    dice = random.Random(seed)
    columns = tuple(_column(dice, f"c{at}") for at in range(dice.randint(1, 5)))
    schema = named(Schema(category("label", dice.choice(CLASSES)), columns), name)
    count = trees or dice.choice([1, 1, 2, 6])
    options = Options(
        missing=tuple(dice.sample(["-999", "0", "255", "0.1"], dice.randint(0, 2))),
        unknown=dice.choice([None, None, str(dice.choice(schema.classes))]),
        confidence=dice.random() < 0.4,
    )
    steps = (CalibrationStep(0, 40), CalibrationStep(3, 75), CalibrationStep(300, 99)) * (
        count > 1 and options.confidence
    )
    roots = tuple(_node(dice, schema, dice.randint(0, 5), count > 1) for _ in range(count))
    model = Model(name, schema, roots, options, calibration=steps)
    for _ in range(dice.choice([0, 0, 1, 3])):
        model = _with_rule(dice, model)
    return model


def _column(dice, name):
    has_missing, promised = dice.random() < 0.4, dice.random() < 0.3
    kind = dice.choice(["category", "codes", "bool", "int", "int", "float", "float"])
    if kind in ("category", "codes"):
        labels = ["red", "green", "blue", "pink", "grey"] if kind == "category" else [-2, 3, 4, 9]
        column = category(name, dice.sample(labels, dice.randint(2, 4)))
        return replace(column, has_missing=has_missing)
    if kind == "bool":
        values = (Value("no"), Value("yes"))
        return Column(name, kind, values=values, has_missing=has_missing, promised=promised)
    declared = "float" if kind == "float" else dice.choice(list(INTEGER_TYPES))
    column = Column(name, kind, declared, has_missing=has_missing, promised=promised)
    ends = tuple(sorted(_key(dice, column) for _ in range(2)))
    return replace(column, seen=ends, bounds=dice.choice([None, None, ends]))


def _key(dice, column):
    return column.key(dice.choice(NUMBERS) / (10 if dice.random() < 0.5 else 1))


def _node(dice, schema, depth, has_points):
    classes = len(schema.classes)
    if depth == 0 or dice.random() < 0.15:
        leaf = new_leaf(dice.randrange(classes), [dice.randrange(9) for _ in range(classes)])
        return replace(leaf, points=dice.choice([0, 1, 2, 3, 7, 255]) * has_points)
    at = dice.randrange(len(schema.columns))
    sets = _parts(dice, schema.columns[at])
    return new_split(at, [Branch(k, _node(dice, schema, depth - 1, has_points)) for k in sets])


def _parts(dice, column):
    """The keys of each branch of a test. Some may have none."""
    if not column.is_number:
        keys = dice.sample(list(column.known), column.known.size)
        keys = keys[: len(keys) - (len(keys) > 2 and dice.random() < 0.2)]
        count = dice.randint(2, len(keys))
        return [Keys.of(keys[start::count]) for start in range(count)]
    if column.has_missing and dice.random() < 0.2:
        return dice.sample([PRESENT, ONLY_MISSING], 2)
    cut = _key(dice, column)
    sets = dice.sample([below(cut), at_least(cut)], 2)
    if column.has_missing and dice.random() < 0.85:
        sets[dice.randrange(2)] |= ONLY_MISSING
    return sets


def _with_rule(dice, model):
    columns, region = model.schema.columns, {}
    for at in dice.sample(range(len(columns)), min(dice.randint(1, 2), len(columns))):
        column = columns[at]
        if not column.is_number:
            keys = Keys.of(dice.sample(list(column.domain), dice.randint(1, 2)))
        else:
            one, other = sorted(_key(dice, column) for _ in range(2))
            spans = dice.choice([below(one), at_least(one + 1), Keys([(one, other)])])
            keys = dice.choice([spans, spans, column.present - spans, Keys.of([MISSING])])
        region[at] = keys & column.domain
    rule = Rule("", region, dice.randrange(len(model.schema.classes)), dice.random() < 0.5)
    rules = (*model.options.rule, rule_text(rule, model.schema))
    ruled = replace(model, options=replace(model.options, rule=rules))
    try:
        return ruled if ruled.stated else model
    except InputError:  # it contradicts another
        return model
