"""The header never answers from what it was not given."""

import re
from pathlib import Path

import pytest

from tests.support.commands import build
from tests.support.generated import answers, c_says
from tests.support.tables import columns, write

pytestmark = pytest.mark.usefixtures("one_fold")

LEVELS = {"x": [10, 90, 12, 95] * 5, "label": ["low", "high"] * 10}


def test_a_forgotten_number_gets_no_answer_and_a_saturated_one_gets_its_class():
    write(columns(**LEVELS))
    build()
    fills = ["", "in.x = 0;", "in.x = INT16_MAX;", "in.x = INT16_MIN;", "in.x = -INT16_MAX;"]
    assert c_says(fills) == [None, "low", "high", "low", "low"]


@pytest.mark.parametrize("outcome", ["high", "not low"])
def test_a_forgotten_field_does_not_switch_a_stated_rule_off(outcome):
    write(columns(**LEVELS, heat=[20, 21, 21, 20, 22] * 4))
    build("t.csv", "--class", "other", "--rule", f"heat >= 90: {outcome}")
    assert c_says(["in.x = 10;", "in.x = 10; in.heat = 20;"]) == [None, "low"]
    assert answers([{"x": 10, "heat": None}, {"x": 10, "heat": 20}]) == [None, "low"]


def test_a_forgotten_yes_or_no_gets_no_answer():
    write(columns(x=["no", "yes"] * 10, label=["low", "high"] * 10))
    build()
    assert c_says(["", "in.x = false;", "in.x = true;"]) == [None, "low", "high"]


@pytest.mark.parametrize("cells", [[10, 90], [1.5, 9.5], ["no", "yes"], ["red", "blue"]])
def test_an_unset_field_takes_the_branch_for_missing(cells):
    write(columns(x=[*cells, None] * 9, label=["low", "high", "gap"] * 9))
    build()
    assert c_says([""]) == ["gap"]


def test_a_saturated_reading_is_not_missing():
    write(columns(x=[10, 90, None] * 9, label=["low", "high", "gap"] * 9))
    build()
    assert c_says(["in.x = INT16_MAX;", "in.x = T_X_MISSING;"]) == ["high", "gap"]


@pytest.mark.parametrize(("cells", "declared"), [([10, 90], "uint8"), (["no", "yes"], "bool")])
def test_a_declared_type_starts_at_zero_and_has_no_guard(cells, declared):
    write(columns(x=cells * 10, label=["low", "high"] * 10))
    build("t.csv", "--type", f"x={declared}")
    assert c_says(["", "in.x = 254;"]) == ["low", "high"]
    assert "return T_UNKNOWN" not in Path("t.h").read_text()


@pytest.mark.parametrize("cells", [[10, 90], [1.5, 9.5]])
def test_a_marker_is_missing_in_c_too(cells):
    rows = write(columns(x=[*cells, -999] * 9, label=["low", "high", "fault"] * 9))
    build("t.csv", "--missing", "-999")
    assert answers([*rows[:3], {"x": -998}]) == ["low", "high", "fault", "low"]


@pytest.mark.parametrize(("step", "cells"), [(1, [10, 90]), (0.00001, [10.5, 90.5])])
def test_a_reading_outside_its_range_gets_no_answer(step, cells):
    write(columns(x=cells * 10, label=["low", "high"] * 10))
    build("t.csv", "--range", "x=0..100")
    rows = columns(x=[-step, 0, 100, 100 + step])
    assert answers(rows) == [None, "low", "high", None]
    assert not re.search(r"T_X_MISSING\)|t_missing\(&", Path("t.h").read_text())  # one guard does


def guards():
    return Path("t.h").read_text().count("return T_UNKNOWN")


def test_a_chain_of_thresholds_has_one_guard_which_low_readings_skip():
    write(columns(x=[10, 50, 90, 130] * 9, label=list("abcd") * 9))
    build()
    rules = Path("t.h").read_text().partition("t_predict(const")[2]
    assert guards() == 1
    assert rules.index("in->x == T_X_MISSING") > re.search("in->x [<>]", rules).start()


def test_a_column_that_every_branch_tests_is_guarded_once():
    cells = {"x": [1.5, 1.5, 9.5, 9.5] * 9, "y": [1.5, 9.5, 1.5, 9.5] * 9}
    rows = write(columns(**cells, label=list("abcd") * 9))
    build()
    assert guards() == 2
    assert answers([*rows[:4], {"x": 1.5, "y": None}]) == [*"abcd", None]


def test_a_stated_rule_comes_first_and_holds_whatever_the_other_fields():
    write([row | {"heat": 20 + at % 3} for at, row in enumerate(columns(**LEVELS))])
    build("t.csv", "--label", "label", "--rule", "heat >= 90: stop", "--class", "stop")
    assert c_says(["in.heat = 90;", "in.heat = INT16_MAX;", ""]) == ["stop", "stop", None]
    for file, first_test in (("t.h", "in->x "), ("t.py", 'row["x"]')):
        text = Path(file).read_text()
        assert text.index("Stated: heat >= 90: stop") < text.index(first_test)


def test_a_retired_class_is_marked():
    write(columns(x=[10, 90] * 20 + [90], label=["low", "high"] * 20 + ["rare"]))
    build()
    write(columns(**LEVELS))
    build()
    assert re.search(r"#define T_CLASS_RARE \d /\* retired", Path("t.h").read_text())
