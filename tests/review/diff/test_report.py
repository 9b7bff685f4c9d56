"""What a reviewer reads."""

import json
import shutil
from pathlib import Path

import pytest

import treegen
from tests.support.commands import build, git, need, refused, report
from tests.support.commands import treegen as cli
from tests.support.tables import columns, machines, write
from treegen.review.diff.difference import compare

LOW = {"y": {"< 1": "a", ">= 1": "b"}}
HIGH = {"z": {("red", "pink"): "c", "blue": "a"}}
TREE = {"x": {"< 4.1": LOW, ">= 4.1": HIGH}}


@pytest.mark.parametrize(
    ("new", "edits", "tally"),
    [
        (TREE, [], "kept 3 of 3 tests"),
        (
            {"x": {"< 3.5": LOW, ">= 3.5": HIGH}},
            ["moved the threshold of x from 4.1 to 3.5"],
            "kept 2 of 3 tests, moved 1 threshold",
        ),
        (
            {"x": {"< 9.5": TREE, ">= 9.5": "d"}},
            ["added the test x >= 9.5 (then d)"],
            "kept 3 of 3 tests, added 1",
        ),
        (
            {"x": {"< 4.1": "b", ">= 4.1": HIGH}},
            ["removed the test y < 1.0 (then a), where x < 4.1"],
            "kept 2 of 3 tests, removed 1",
        ),
        (
            {"z": {("red", "pink"): "c", "blue": {"x": {"< 1": "a", ">= 1": "b"}}}},
            [
                "removed the test x < 4.1",
                "removed the test y < 1 (then a), where x < 4.1",
                "added the test x < 1 (then a), where z = blue",
            ],
            "kept 1 of 3 tests, added 1, removed 2",
        ),
        (
            {"w": {"< 2": HIGH, ">= 2": LOW}},
            ["removed the test x < 4.1", "added the test w < 2.0"],
            "kept 2 of 3 tests, added 1, removed 1",
        ),
        (
            {"x": {"< 4.1": LOW, ">= 4.1": {"z": {"red": "c", ("blue", "pink"): "b"}}}},
            [
                "sent z = pink down another branch, where x >= 4.1",
                "the leaf a became b, where x >= 4.1 and z in {blue, pink}",
            ],
            "kept 2 of 3 tests, regrouped 1",
        ),
    ],
)
def test_edits_in_words(new, edits, tally):
    found = compare(treegen.from_dict(TREE).model, treegen.from_dict(new).model).edits
    assert [each.replace(".0", "") for each in found.words()] == [
        e.replace(".0", "") for e in edits
    ]
    assert str(found.tally) == tally


def rebuilt(rows, *options):
    shutil.copy("t.tree.json", "old.json")
    write(rows)
    build("t.csv", *options)
    return "diff", "old.json", "t.tree.json"


@pytest.fixture
def rows():
    table = write(machines(400))
    build()
    return table


def test_edits_then_figures_then_the_regions_that_hold_rows(rows):
    diff = rebuilt([row | {"state": "hot"} if row["heat"] > 45 else row for row in rows])
    text, found = cli(*diff, "--data", "t.csv").stdout, report(*diff, "--data", "t.csv")
    marks = ["threshold of heat from 60.0 to 45.0", "recall of hot", "trained the new", "-> hot"]
    places = [text.index(mark) for mark in marks]
    assert places == sorted(places)
    assert found["new"]["accuracy"] - found["old"]["accuracy"] == pytest.approx(
        (found["rows_fixed"] - found["rows_broken"]) / 400
    )
    counts = [change["rows_changed"] for change in found["changes"]]
    assert counts == sorted(counts, reverse=True)
    assert sum(counts) == found["rows_changed"]
    assert text.count(" -> hot") == len(counts) - counts.count(0) < len(counts)
    assert "none of these rows" in text.splitlines()[-1]


@pytest.mark.parametrize(("data", "trained"), [([1], False), ([0], True), ([0, 1], None)])
def test_it_knows_the_rows_that_trained_the_new_model(rows, data, trained):
    write([row for seed in data for row in machines(400, seed)], "data.csv")
    assert report("diff", "t.tree.json", "t.tree.json", "--data=data.csv")["trained_on"] is trained


def test_flash_where_a_chip_is_known(rows):
    need("avr-gcc")
    diff = rebuilt(rows, "--mcu", "atmega328p", "--max-depth", "1")
    found = report(*diff, "--data", "t.csv")
    assert found["old"]["flash"] > found["new"]["flash"] > 0
    assert found["new"]["flash"] == report("size", "t.tree.json", "--mcu", "atmega328p")["flash"]


def test_renamed_columns_values_and_classes_are_no_change(rows):
    spelled = {"heat": "temperature", "run": "running", "hot": "too hot"}
    renamed = [{spelled.get(k, k): spelled.get(v, v) for k, v in row.items()} for row in rows]
    options = ("--rename=heat=temperature", "--rename=mode:run=running", "--rename=hot=too hot")
    found = report(*rebuilt(renamed, *options), "--data", "t.csv")
    assert (found["equivalent"], found["edits"], found["rows_changed"]) == (True, [], 0)
    assert found["old"]["accuracy"] == found["new"]["accuracy"]
    assert sorted(found["interface"]) == [
        '"mode": renamed "run" -> "running"',
        'classes: renamed "hot" -> "too hot"',
        'column renamed: "heat" -> "temperature"',
    ]


def test_a_column_that_the_data_has_lost(rows):
    diff = rebuilt([{k: v for k, v in row.items() if k != "door"} for row in rows], "--accept")
    found = report(*diff, "--data", "t.csv")
    assert (found["equivalent"], found["old"]["accuracy"]) == (False, None)
    assert "the data lacks a column" in cli(*diff, "--data", "t.csv").stdout


def test_stated_rules_and_renumbered_codes(rows):
    diff = rebuilt(rows, "--rule", "load > 990: not good")
    assert "stated rule added: load > 990: not good" in report(*diff)["interface"]
    model = json.loads(Path("t.tree.json").read_text())
    first, second = model["classes"][:2]
    first["code"], second["code"] = second["code"], first["code"]
    write(json.dumps(model), "t.tree.json")
    assert cli(*diff).stdout.startswith("Renumbered codes")


def test_a_first_model(rows):
    git("init")
    assert report("diff", "t.tree.json")["first"] is True
    git("add", "t.csv")
    git("commit", "-m", "Data")
    sides = ("diff", "HEAD:t.tree.json", "t.tree.json", "--data", "t.csv")
    found = report(*sides)
    assert (found["old"], found["equivalent"], found["rows_changed"]) == (None, False, 400)
    assert cli(*sides, "--markdown").stdout.startswith("<!-- treegen diff: t -->\n")
    assert "git cannot give" in refused("diff", "HEAD:slip.tree.json", "t.tree.json")


@pytest.mark.parametrize(
    ("gears", "kind"),
    [([1, 2, 3, 4], "category"), ([0.5, 1.5, 2.5, 3.5], "category"), ([0, 0, 1, 1], "bool")],
)
def test_a_number_answers_where_a_category_does_not(gears, kind):
    write(columns(gear=gears * 10, state=["low", "low", "high", "high"] * 10))
    build("t.csv", "--type", "gear=float")
    shutil.copy("t.tree.json", "old.json")
    build("t.csv", "--reset", "--type", f"gear={kind}")
    found = report("diff", "old.json", "t.tree.json", "--data", "t.csv")
    assert (found["equivalent"], found["rows_changed"]) == (False, 0)
    for change in found["changes"]:
        for name, side in (("old.json", "old"), ("t.tree.json", "new")):
            exec(treegen.load(name).emit("python"), module := {})
            assert module["predict"](change["example"]) == change[side]
