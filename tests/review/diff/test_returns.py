"""All that the generated code returns is compared: the class, its code and the confidence."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.review import models
from tests.review.models import INPUTS, holds_input, keys_of, voters
from tests.support.commands import report
from tests.support.commands import treegen as cli
from tests.support.tables import columns, write
from treegen import Classifier, limits, train
from treegen.data.matching import read_for
from treegen.model.decide import decide
from treegen.model.keys import at_least, below
from treegen.model.model import CalibrationStep, Model
from treegen.model.naming import named
from treegen.model.options import Options
from treegen.model.schema import Column, Schema, category
from treegen.model.tree import Branch, Leaf, fold, new_split
from treegen.review.diff import change_search
from treegen.review.diff.difference import compare


def returned(model, rows):
    """For each row: the class, the confidence, and what a stated rule did."""
    keys = np.array([keys_of(model.schema, row) for row in rows]).T
    classes = [*model.schema.classes, None]
    deeds = [f"{'forbids' if r.forbids else 'gives'} {classes[r.label]}" for r in model.stated]
    found = zip(*decide(model, len(rows), dict(enumerate(keys))), strict=True)
    return [(classes[at], percent, [*deeds, ""][rule]) for at, percent, rule in found]


def with_options(model, **options):
    return replace(model, options=replace(model.options, **options))


def calibrated(model, *steps):
    calibration = tuple(CalibrationStep(*step) for step in steps) if model.is_forest else ()
    return replace(with_options(model, confidence=True), calibration=calibration)


def with_random_confidence(dice, model):
    def rebuilt(node, below):
        if isinstance(node, Leaf):
            return replace(node, confidence=dice.choice([0, 70, 70, 70, 100]))
        sides = zip(node.branches, below, strict=True)
        return new_split(node.column, [Branch(keys, child) for (keys, _), child in sides])

    trees = tuple(fold(root, rebuilt)[root] for root in model.trees)
    steps = (0, dice.choice([0, 70])), (dice.randint(1, 4), 70), (dice.randint(5, 30), 100)
    return calibrated(replace(model, trees=trees), *steps)


def with_random_rules(dice, model, count):
    for _ in range(count):
        model = models.with_rule(model, models.random_rule(dice)) or model
    return model


def random_pair(dice, trees):
    old = with_random_rules(dice, models.random_model(dice, trees), dice.choice([0, 2, 12]))
    old = with_random_confidence(dice, old)
    other = models.random_model(dice, dice.choice([1, 3]))
    new = dice.choice(
        [
            with_random_confidence(dice, old),
            with_random_confidence(dice, models.retouched(dice, old)),
            with_random_confidence(dice, with_random_rules(dice, other, 8)),
            with_random_rules(dice, old, 2),
            with_options(old, rule=old.options.rule[:0:-1]),
            with_options(old, unknown=dice.choice([None, "P", "Q"])),
        ]
    )
    return old, new


@pytest.mark.parametrize("trees", [1, 3])
def test_the_regions_hold_just_the_inputs_that_get_something_else(monkeypatch, trees):
    write([row | {"label": "P"} for row in INPUTS])
    verdicts, deeds = set(), set()
    for dice in map(random.Random, range(40)):
        old, new = random_pair(dice, trees)
        # So few rules are nearly always cut out, which would leave constraints untested.
        monkeypatch.setattr(change_search, "_MOST_RULES_CUT_OUT", dice.choice([0, 3]))
        difference = compare(old, new, read_for(new, [Path("t.csv")], {}, labelled=True))
        changes = [*difference.changes, *difference.confidence_changes]
        expected_rows = {change: [] for change in changes}
        both = zip(INPUTS, returned(old, INPUTS), returned(new, INPUTS), strict=True)
        for at, (row, was, now) in enumerate(both):
            answers, confidences, by_rule = zip(was, now, strict=True)
            keys = keys_of(difference.shared.schema, row)
            inside = [
                c
                for c in changes
                if holds_input(c.region, keys) and (not any(c.constraint) or c.by_rule == by_rule)
            ]
            assert len(inside) == (was[:2] != now[:2])
            for change in inside:
                assert (change.old, change.new) == answers
                assert change.confidences == (confidences if was[0] == now[0] else None)
                expected_rows[change].append(at)
        assert all(sorted(c.rows.at if c.rows else ()) == expected_rows[c] for c in changes)

        found = difference.as_json()
        assert found["equivalent"] is not (bool(changes) or bool(found["returns"]))
        for listed, rows, part in (
            ("changes", "rows_changed", 0),
            ("confidence_changes", "rows_confidence_changed", 1),
        ):
            assert sum(change[rows] for change in found[listed]) == found[rows]
            for change in found[listed]:
                was, now = (returned(model, [change["example"]])[0] for model in (old, new))
                assert (was[part], now[part]) == (change["old"], change["new"])
                assert part == 0 or was[0] == now[0] == change["answer"]
        verdicts.add(found["equivalent"])
        deeds |= {deed[:5] for c in changes if any(c.constraint) for deed in c.by_rule}
    assert (verdicts, deeds) == ({True, False}, {"", "gives", "forbi"})


def stump(percent, **options):
    schema = named(Schema(category("label", "PQ"), (Column("x", "int", "int16"),)), "t")
    sides = [
        Branch(below(5), Leaf(0, (1, 0), confidence=percent)),
        Branch(at_least(5), Leaf(1, (0, 1), confidence=90)),
    ]
    return Model("t", schema, (new_split(0, sides),), Options(**{"confidence": True} | options))


def test_a_leafs_confidence_is_told_as_an_edit_a_region_and_rows():
    Classifier(stump(68)).save("old.json")
    Classifier(stump(87)).save("new.json")
    write(columns(x=[1, 2, 9], label=list("PPQ")))
    sides = ("diff", "old.json", "new.json", "--data", "t.csv")
    found = report(*sides, "--exit-code", status=1)
    (change,) = found["confidence_changes"]
    assert (found["equivalent"], found["changes"], found["rows_changed"]) == (False, [], 0)
    assert (change["old"], change["new"], change["rows_confidence_changed"]) == (68, 87, 2)
    assert found["edits"] == ["the confidence of the leaf P went from 68 to 87, where x < 5"]
    text = cli(*sides).stdout
    assert "Every input keeps its class. The confidence alone changes in 1 region." in text
    assert "x < 5: P (confidence 68) -> P (confidence 87)\n      2 rows; for" in text
    assert "| `P (confidence 87)` | `x = 0` | 2 |" in cli(*sides, "--markdown").stdout


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        (stump(68), stump(68, rule=("x < 0: P",)), ("x < 0", 68, 100)),
        (stump(68, unknown="P"), stump(68, rule=("x is missing: P",)), ("x is missing", 0, 100)),
    ],
)
def test_a_stated_rule_is_sure_and_the_fallback_is_not(old, new, change):
    found = compare(old, new).as_json()
    assert (found["equivalent"], found["changes"]) == (False, [])
    assert [(c["when"], c["old"], c["new"]) for c in found["confidence_changes"]] == [change]


def test_without_the_option_no_confidence_is_reported():
    found = compare(stump(68, confidence=False), stump(87, confidence=False)).as_json()
    assert found["equivalent"] is True
    assert "confidence" not in str(found)


def recoded(model, *codes):
    label = model.schema.label
    values = tuple(v._replace(code=code) for v, code in zip(label.values, codes, strict=True))
    return replace(model, schema=replace(model.schema, label=replace(label, values=values)))


@pytest.mark.parametrize(
    ("new", "reasons"),
    [
        (stump(68, confidence=False), ["it no longer returns a confidence"]),
        (recoded(stump(68), 1, 0), ["the codes of classes changed"]),
        (
            recoded(stump(68), 0, -1),
            ["the codes of classes changed", "the code for no answer changed"],
        ),
    ],
)
def test_changes_that_belong_to_no_region(new, reasons):
    found = compare(stump(68), new).as_json()
    assert (found["equivalent"], found["changes"], found["returns"]) == (False, [], reasons)
    assert compare(new, stump(68)).equivalent is False


def test_a_column_that_gets_other_codes_with_its_type_is_a_change():
    table = columns(door=["no", "yes"] * 9, label=list("PQ") * 9)
    old, new = (train(table, type=f"door={kind}").model for kind in ("bool", "category"))
    assert compare(old, new).returns == ['the codes of "door" mean other values']


def test_a_forests_confidence_follows_its_calibration_and_its_lead():
    old = calibrated(voters(4), (0, 50), (3, 90))
    assert compare(old, calibrated(old, (0, 50), (3, 90), (5, 99))).equivalent  # beyond any lead
    found = compare(old, calibrated(old, (0, 50), (3, 95))).as_json()
    assert found["edits"] == ["the confidence at a lead of 3 or more points went from 90 to 95"]
    assert [(c["old"], c["new"]) for c in found["confidence_changes"]] == [(90, 95)] * 2
    doubled = compare(old, calibrated(voters(4, points=2), (0, 50), (3, 90)))
    assert (doubled.equivalent, doubled.changes) == (False, [])


def test_a_forests_confidence_is_never_assumed_to_stay(monkeypatch):
    monkeypatch.setattr(limits, "SEARCH_STEPS", 200)
    old = calibrated(voters(40), (0, 50), (3, 90))
    assert compare(old, replace(old, trees=old.trees[::-1])).equivalent is True
    # Every lead is even, so nothing changes, but the bounds cannot show that.
    found = compare(old, calibrated(old, (0, 50), (4, 90))).as_json()
    assert (found["equivalent"], found["complete"]) == (None, True)
    assert not found["confidence_complete"]
