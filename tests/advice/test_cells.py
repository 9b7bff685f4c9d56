"""Advice about a column's cells and its type."""

import re

import pytest

from tests.advice.support import (
    AWKWARD,
    BUILD,
    LEVELS,
    NOISE,
    ROWS,
    STATES,
    accuracy,
    line_with,
    offered,
    table,
)
from tests.support.commands import build, refused, report, run
from tests.support.generated import model_file
from tests.support.tables import columns, write

pytestmark = pytest.mark.usefixtures("unvalidated")
DECIMALS = [each + 0.5 for each in NOISE]
MODES = ["normal", "blocked"] * (ROWS // 2)


def values_of(name):
    (column,) = (each for each in model_file()["columns"] if each["name"] == name)
    return [each["value"] for each in column["values"]]


@pytest.mark.parametrize(("option", "kind"), [("--missing", "int16"), ("--type", "category")])
def test_words_in_several_columns_of_numbers_need_only_one_more_try(option, kind):
    codes = [each % 12 for each in NOISE]
    table(**{AWKWARD: ["no reply", *codes[1:]], "b": ["ERR", "-x", *codes[2:]]})
    built = build("t.csv", *offered(refused(*BUILD), option))
    assert built["types"][AWKWARD] == built["types"]["b"] == kind
    assert (built["reads"], accuracy()) == (["level"], 1)


def test_errors_in_very_many_columns_are_counted():
    table(**{f"c{at}": ["ERR", *DECIMALS[1:]] for at in range(13)})
    message = refused(*BUILD)
    assert message.endswith("There are errors in 3 more columns.\n")
    assert len(build("t.csv", *offered(message, "--missing"))["features"]) == 14


@pytest.mark.parametrize("words", [["ERR"], ["E1", "E2", "E3", "E4", "E5"]])
def test_words_in_rows_to_predict_need_a_build(words):
    table()
    build()
    write(columns(level=[*words, 100, 270]), "new.csv")
    message = refused("predict", "t.tree.json", "new.csv")
    assert re.search("build with (a )?--missing", message)
    build("t.csv", *(f"--missing={word}" for word in words))
    answers = report("predict", "t.tree.json", "new.csv")["predictions"]
    assert answers == [None] * len(words) + ["low", "high"]


def test_a_torn_number_in_rows_to_score_is_skipped():
    table(level=[level + 0.5 for level in LEVELS])
    build()
    table("new.csv", level=["1.20.3", *(level + 0.5 for level in LEVELS[1:])])
    assert "--skip-bad-rows" in refused("eval", "t.tree.json", "new.csv")
    scores = report("eval", "t.tree.json", "new.csv", "--skip-bad-rows")
    assert (scores["rows"], scores["accuracy"]) == (ROWS - 1, 1)


@pytest.mark.parametrize(("mark", "levels"), [(".", [1_100, 1_277]), (",", [1.1, 1.277])])
def test_either_decimal_mark_is_taken(mark, levels):
    rows = (f"1,{level}\t{state}\n" for level, state in zip(LEVELS, STATES, strict=True))
    write("level\tstate\n" + "".join(rows))
    assert f"--decimal {mark}" in refused(*BUILD)
    build("t.csv", "--decimal", mark)
    write(columns(level=levels, other=[0, 0]), "new.csv")
    predicted = report("predict", "t.tree.json", "new.csv", "--decimal", ".")
    assert predicted["predictions"] == ["low", "high"]


@pytest.mark.parametrize("kind", [None, "category", "float"])
def test_decimals_under_classic(kind):
    few = [each % 3 + 0.5 for each in NOISE]
    table(level=[state[0] * 2 for state in STATES], **{AWKWARD: few, "b": few[::-1]})
    message = refused(*BUILD, "--classic")
    words = offered(message, "--drop")
    if kind:
        words = [f"--type={each}" for each in offered(message, "--type") if each.endswith(kind)]
    built = build("t.csv", "--classic", *words)
    assert built["types"].get(AWKWARD) == built["types"].get("b") == kind
    assert accuracy() == 1


def test_a_number_too_large_for_int64_may_be_dropped():
    table(**{AWKWARD: [2**63 + each for each in NOISE]})
    assert build("t.csv", *offered(refused(*BUILD), "--drop"))["features"] == ["level"]


@pytest.mark.parametrize(
    ("cells", "declared", "advice", "wider"),
    [
        ([300, *NOISE[1:]], "uint8", "Widen its --type", "uint16"),
        (["", 32_766, *NOISE[2:]], "int16", "Widen its --type", "int32"),
        (["yes", "no", "maybe"] * (ROWS // 3), "bool", "change its --type", "category"),
    ],
)
def test_a_declared_type_that_is_too_narrow(cells, declared, advice, wider):
    table(x=cells)
    assert advice in refused(*BUILD, "--type", f"x={declared}")
    assert build("t.csv", "--type", f"x={wider}")["types"]["x"] == wider


def test_readings_in_an_old_category_may_stay_a_category():
    table(x=["18", "19", "ERR"] * (ROWS // 3))
    build()
    table(x=DECIMALS)
    assert build("t.csv", *offered(refused(*BUILD), "--type"))["types"]["x"] == "category"
    assert {"ERR", str(DECIMALS[0])} <= set(values_of("x"))


def test_a_category_with_too_many_values_is_dropped(monkeypatch):
    monkeypatch.setattr("treegen.limits.CATEGORIES", 5)
    table(x=[f"kind {'abcdef'[each % 6]}" for each in NOISE])
    assert re.search('"x" has 6 values.*Leave it out with --drop', refused(*BUILD))
    assert build("t.csv", "--drop", "x")["features"] == ["level"]


def test_all_misspellings_are_passed_over_at_once():
    table(mode=["nromal", "blockd", *MODES[2:]])
    line = line_with("is nearly", build()["attention"])
    assert build("t.csv", "--reset", *offered(line, "--missing"))["attention"] == []
    assert values_of("mode") == ["blocked", "normal"]


def test_a_misspelt_class_that_the_model_answers_is_passed_over():
    table(level=[900, *LEVELS[1:]], state=["high!", *STATES[1:]])
    line = line_with("is nearly", build()["attention"])
    built = build("t.csv", *offered(line, "--missing"), *re.findall("--accept", line))
    assert (built["rows"], built["never_answered"], accuracy()) == (ROWS - 1, [], 1)


def test_a_shell_reads_back_an_invisible_character():
    table(mode=["normal\u200b", "blocked", *MODES[2:]])
    line = line_with("is nearly", build()["attention"])
    option = re.search("with (--missing .*), or say", line)[1]
    words = run("bash", "-c", f"printf '%s\\n' {option}").stdout.splitlines()
    assert build("t.csv", "--reset", *words)["attention"] == []
    assert values_of("mode") == ["blocked", "normal"]


@pytest.mark.parametrize(("option", "answer"), [("--missing", None), ("--type", "low")])
def test_a_marker_in_several_columns(option, answer):
    lows = [at for at, state in enumerate(STATES) if state == "low"][:3]
    marked = [-999 if at in lows else level for at, level in enumerate(LEVELS)]
    table(level=marked, **{AWKWARD: [-999, -999, *NOISE[2:]]})
    line = line_with("-999 comes", build()["attention"])
    assert build("t.csv", *offered(line, option))["attention"] == []
    write(columns(level=[-999], **{AWKWARD: [0]}), "new.csv")
    (reason,) = report("predict", "t.tree.json", "new.csv", "--explain")["rules"]
    assert ("missing" in reason) == (answer is None)
