"""Advice about what the model answers: its size, its rare classes, stated rules and gates."""

import re
from pathlib import Path

import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import treegen as library
from tests.advice.support import BUILD, LEVELS, NOISE, STATES, accuracy, line_with, table
from tests.support.commands import build, need, refused, report, treegen
from tests.support.tables import columns, machines, write

pytestmark = pytest.mark.usefixtures("unvalidated")
STEPS = [f"step {(level - 100) // 30}" for level in LEVELS]


def never_answered(*words):
    """The options that the summary offers for a class that no rule answers."""
    line = line_with("never answered", treegen(*BUILD, *words).stdout.splitlines())
    return re.findall("--[a-z-]+", line)


def answer(**row):
    write([row | {"padding": 0}], "new.csv")
    return report("predict", "t.tree.json", "new.csv")["predictions"][0]


@pytest.mark.parametrize(
    ("others", "limit", "tight", "ample"),
    [
        (("--mcu", "atmega328p"), "--max-flash", 40, 200),
        (("--mcu", "atmega328p", "--trees", 3), "--max-flash", 40, 2_000),
        ((), "--max-leaves", 3, 6),
        ((), "--max-depth", 1, 5),
    ],
)
def test_a_limit_that_leaves_out_classes_is_raised(others, limit, tight, ample):
    if others:
        need("avr-gcc")
    table(state=STEPS)
    assert never_answered(*others, limit, tight) == [limit]
    assert never_answered() == [limit]  # where nothing is trained
    assert (build("t.csv", limit, ample)["never_answered"], accuracy()) == ([], 1)


@pytest.mark.parametrize("way", [("--balanced",), ("--cost", "rare:usual=20")])
def test_a_rare_class_is_given_weight(way):
    write("x,state\n" + "1,usual\n" * 100 + "9,usual\n" * 20 + "9,rare\n" * 10)
    assert never_answered("--max-depth", 5) == ["--balanced", "--cost"]
    assert build("t.csv", *way)["never_answered"] == []
    assert (answer(x=1), answer(x=9)) == ("usual", "rare")


def test_a_class_with_no_rows_is_declared_and_given_a_rule():
    table()
    rule = ("--rule", "level > 900: fire")
    assert "--class declares one" in refused(*BUILD, *rule)
    assert never_answered("--class", "fire") == ["--rule"]
    assert build("t.csv", *rule)["never_answered"] == []
    assert (answer(level=901), accuracy()) == ("fire", 1)


def test_a_retired_class_is_declared_again():
    table(
        state=["odd" if level < 130 else each for level, each in zip(LEVELS, STATES, strict=True)]
    )
    build()
    table()
    build("t.csv", "--accept")
    assert "--class to declare this one" in refused(*BUILD, "--unknown", "odd")
    build("t.csv", "--unknown", "odd", "--class", "odd")
    assert (answer(level=""), accuracy()) == ("odd", 1)


def test_a_rule_for_all_other_input_becomes_unknown():
    table()
    assert "--unknown names the class" in refused(*BUILD, "--rule", "otherwise: high")
    build("t.csv", "--unknown", "high")
    assert (answer(level=""), answer(level=100)) == ("high", "low")


def test_a_tree_with_too_many_nodes_is_limited(monkeypatch):
    monkeypatch.setattr("treegen.limits.NODES", 7)
    table(state=STEPS)
    assert "Limit it with --max-depth" in refused(*BUILD)
    assert build("t.csv", "--max-depth", 2)["leaves"] == 4


def test_an_ensemble_of_scikit_learn_is_learned_anew():
    frame = pd.DataFrame(columns(level=LEVELS, x=NOISE))
    with pytest.raises(library.InputError) as error:
        library.from_sklearn(RandomForestClassifier(2).fit(frame, STATES))
    keyword, option = re.search(r"trees=(\d+)\).*--trees (\d+)", str(error.value)).groups()
    assert list(library.train(frame, STATES, trees=int(keyword)).predict(frame)) == STATES
    table()
    assert (build("t.csv", "--trees", option)["reads"], accuracy()) == (["level"], 1)


def test_a_table_is_gated_by_its_accuracy():
    table(state=STEPS)
    build("t.csv", "--max-leaves", 3)
    scoring = ("eval", "t.tree.json", "t.csv")
    assert "Use --min-accuracy" in refused(*scoring, "--min-f1", 0.5)
    treegen(*scoring, "--min-accuracy", 0.5)
    assert "accuracy is 50.00%" in treegen(*scoring, "--min-accuracy", 0.6, status=1).stderr


def test_a_row_with_no_answer_is_explained():
    table()
    build()
    write("level,other\n?,0\n", "new.csv")
    assert "--explain says why" in treegen("predict", "t.tree.json", "new.csv").stderr
    assert "level is missing" in treegen("predict", "t.tree.json", "new.csv", "--explain").stdout


def test_a_wide_confusion_matrix_is_in_the_json_and_the_plot(monkeypatch):
    monkeypatch.setattr("treegen.cli.rows._MOST_IN_MATRIX", 2)
    table(state=STEPS)
    build()
    assert "--json and --plot have it" in treegen("eval", "t.tree.json", "t.csv").stdout
    scores = report("eval", "t.tree.json", "t.csv", "--plot", "matrix.png")
    assert scores["confusion"]["rows"][5] == [0, 0, 0, 0, 0, 10, 0]
    assert Path("matrix.png").read_bytes().startswith(b"\x89PNG")


def test_a_long_difference_is_listed_in_full(monkeypatch):
    monkeypatch.setattr("treegen.cli.diff._MOST_LINES", 1)
    table(state=STEPS)
    build("t.csv", "--max-depth", 0, "--out", "old")
    build()
    words = ("diff", "old/t.tree.json", "t.tree.json")
    assert "--all lists them" in treegen(*words).stdout
    assert len(re.findall("-> step", treegen(*words, "--all").stdout)) >= 5


def test_a_gate_is_given_rows_that_trained_neither_model():
    table()
    build("t.csv", "--out", "old")
    build("t.csv", "--max-depth", 0)
    gate = ("diff", "old/t.tree.json", "t.tree.json", "--not-worse")
    assert "needs --data" in refused(*gate)
    assert "Give --data rows that were kept out" in refused(*gate, "--data", "t.csv")
    table("new.csv", level=[level + 1 for level in LEVELS])
    assert not report(*gate, "--data", "new.csv", status=1)["not_worse"]["ok"]


def test_a_rule_that_the_search_cannot_decide_holds_once_it_is_stated(monkeypatch):
    write(machines(300, noise=0.1))
    build("t.csv", "--trees", 20)
    monkeypatch.setattr("treegen.limits.SEARCH_STEPS", 1)
    rule = "heat > 70: hot"
    said = treegen("prove", "t.tree.json", rule, status=1).stdout
    assert "limit of the search; --rule makes a rule hold" in said
    build("t.csv", "--rule", rule)
    assert report("prove", "t.tree.json", rule)["ok"]
