"""Advice where there is a model already, which remembers options, or a recipe."""

import json
import re
from pathlib import Path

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
    run_offered,
    table,
    to_repeat,
)
from tests.support.commands import build, refused, report, treegen
from tests.support.generated import model_file
from tests.support.tables import columns, write

pytestmark = pytest.mark.usefixtures("unvalidated")
LEAK = [state[::-1] for state in STATES]
RECIPE = 'data = ["t.csv"]\nno-pictures = true\n'


def repeated(*cells):
    return [cells[each % len(cells)] for each in NOISE]


def test_a_further_marker_keeps_the_remembered_one():
    table(x=["ERR", *NOISE[1:]])
    build("t.csv", "--missing", "ERR")
    table(x=["ERR", "OFF", *NOISE[2:]])
    built = build("t.csv", *offered(refused(*BUILD), "--missing"))
    assert (built["types"]["x"], accuracy()) == ("int16", 1)


def test_a_further_drop_does_not_bring_back_a_dropped_column():
    table(level=[370 - LEVELS[0], *LEVELS[1:]], first=LEAK, second=LEAK)
    build("t.csv", "--drop", "first")
    line = line_with("alone gives the label", build()["attention"])
    assert build("t.csv", *offered(line, "--drop"))["features"] == ["level"]


def test_a_further_type_keeps_the_remembered_one():
    table(x=NOISE)
    build("t.csv", "--type", "x=int32")
    table(x=NOISE, y=["ERR", *(each % 12 for each in NOISE[1:])])
    types = build("t.csv", *offered(refused(*BUILD), "--type"))["types"]
    assert (types["x"], types["y"]) == ("int32", "category")
    assert model_file()["columns"][1]["promised"]


@pytest.mark.parametrize(
    ("before", "after", "words", "kind"),
    [
        (("yes", "no"), ("yes", "no", "maybe"), (), "category"),
        (("yes", "no"), ("open", "no"), ("--rename", "x:yes=open"), "category"),
        (("a", "b"), tuple(at + 0.5 for at in range(40)), (), "float"),
        (tuple("abcd"), tuple("efgh"), (), "category"),
    ],
    ids=["a third value", "a rename", "readings", "too many values"],
)
def test_a_reset_keeps_the_options_that_it_is_told_to(before, after, words, kind, monkeypatch):
    monkeypatch.setattr("treegen.limits.CATEGORIES", 50 if kind == "float" else 5)
    write(columns(state=STATES, level=LEVELS, leak=LEAK, x=repeated(*before)))
    build("t.csv", "--label", "state", "--drop", "leak")
    write(columns(state=STATES, level=LEVELS, leak=LEAK, x=repeated(*after)))
    message = refused(*BUILD, *words)
    assert "with --reset" in message
    built = report(*BUILD, "--reset", *to_repeat(message))
    assert (built["label"], built["features"]) == ("state", ["level", "x"])
    assert (built["types"]["x"], accuracy()) == (kind, 1)


def test_a_reset_lets_whole_number_classes_become_names():
    table(state=[int(state == "high") for state in STATES])
    build()
    table()
    assert "as the model's codes are. Correct it, or build with --reset" in refused(*BUILD)
    assert (build("t.csv", "--reset")["classes"], accuracy()) == (["high", "low"], 1)


def test_a_reset_forgets_classes_beyond_the_limit(monkeypatch):
    monkeypatch.setattr("treegen.limits.CLASSES", 3)
    table()
    build()
    table(state=LEAK)
    assert "--reset to forget old ones" in refused(*BUILD)
    assert (build("t.csv", "--reset")["classes"], accuracy()) == (["hgih", "wol"], 1)


@pytest.mark.parametrize(("way", "kept"), [(["--reset"], "size"), (["--name", "u"], "state")])
def test_another_label_replaces_the_model_or_stands_beside_it(way, kept):
    table(size=["big" if level > 250 else "small" for level in LEVELS])
    build("t.csv", "--label", "state")
    assert way[0] in refused(*BUILD, "--label", "size")
    built = report(*BUILD, "--label", "size", *way)
    assert (built["classes"], built["errors"]) == (["big", "small"], 0)
    assert report("show", "t.tree.json")["label"] == kept


@pytest.mark.parametrize(
    ("remembered", "given", "gone"),
    [
        (["--no-prune"], ["--trees", 2], "no_prune"),
        (["--rule", "x > 45: high"], ["--drop", "x"], "rule"),
        (["--time", "none"], ["--rate", 50], "time"),
    ],
)
def test_a_remembered_option_that_is_in_the_way_is_unset(remembered, given, gone):
    table(x=NOISE)
    build("t.csv", *remembered)
    build("t.csv", *given, *offered(refused(*BUILD, *given), "--unset"))
    assert gone not in model_file()["options"]
    assert accuracy() == 1


def test_several_respellings_are_renamed_at_once():
    table()
    build("t.csv", "--unknown", "high")
    write(columns(**{AWKWARD: LEVELS}, state=[f"{state} up" for state in STATES]))
    built = build("t.csv", *offered(refused(*BUILD), "--rename"))
    assert (built["classes"], built["rebuild"]) == (["high up", "low up"], None)
    assert (built["reads"], accuracy()) == ([AWKWARD], 1)
    assert re.search(r"#define T_CLASS_HIGH +0", Path("t.h").read_text())


def test_a_respelled_value_is_renamed_in_the_restored_model():
    gears = ["turbo" if state == "high" else "eco" for state in STATES]
    write(columns(gear=gears, state=STATES))
    build()
    before = Path("t.tree.json").read_bytes()
    write(Path("t.csv").read_text().replace("turbo", "turbo mode"))
    line = line_with("restore the model", build()["attention"])
    Path("t.tree.json").write_bytes(before)
    assert build("t.csv", *offered(line, "--rename"))["attention"] == []
    assert "T_GEAR_TURBO_MODE" not in Path("t.h").read_text()
    assert accuracy() == 1


@pytest.mark.parametrize(
    "words", [(), ("--unknown", "odd"), ("--cost", "odd:low=3"), ("--rule", "level > 900: odd")]
)
def test_the_loss_of_a_class_is_accepted(words):
    table(
        state=["odd" if level < 130 else each for level, each in zip(LEVELS, STATES, strict=True)]
    )
    build("t.csv", *words)
    table()
    message = refused(*BUILD)
    assert "--accept" in message
    build("t.csv", "--accept", *(offered(message, "--class") if words else ()))
    assert accuracy() == 1


def test_a_damaged_model_is_built_anew():
    table()
    build()
    write(json.dumps(model_file() | {"classes": []}), "t.tree.json")
    assert "build anew with --reset" in refused(*BUILD)
    assert (build("t.csv", "--reset")["classes"], accuracy()) == (["high", "low"], 1)


def test_an_error_under_a_recipe_says_where_its_option_goes():
    table(x=["ERR", *NOISE[1:]])
    write(RECIPE, "t.toml")
    message = refused("build", "t.toml")
    assert "in t.toml, as keys without the dashes" in message
    option, value = offered(message, "--missing")
    write(f'{RECIPE}{option[2:]} = "{value}"\n', "t.toml")
    assert report("build", "t.toml")["types"]["x"] == "int16"


def test_an_option_beside_a_recipe_moves_into_it():
    table(leak=LEAK)
    write(RECIPE, "t.toml")
    option, value = offered(refused("build", "t.toml", "--drop", "leak"), "--drop")
    write(f'{RECIPE}{option[2:]} = "{value}"\n', "t.toml")
    assert report("build", "t.toml")["features"] == ["level"]


def test_a_plain_build_offers_the_command_for_its_recipe():
    Path("my models").mkdir()
    table("my models/t.csv", leak=LEAK)
    write(RECIPE, "my models/t.toml")
    plain = ("build", "my models/t.csv", "--out", "my models", "--no-pictures", "--drop", "leak")
    line = line_with("this model's recipe", report(*plain)["attention"])
    write(RECIPE + 'drop = ["leak"]\n', "my models/t.toml")
    assert "unchanged: the same rows and options" in run_offered(line).stdout
    treegen(*plain, "--check")


def test_a_new_recipe_holds_the_command_that_builds_it():
    table()
    assert "`treegen build` it" in treegen("init", "t.csv", "--no-pictures").stdout
    command = re.search("Build with: treegen (.*)", Path("t.toml").read_text())[1]
    assert (report(*command.split())["rows"], accuracy()) == (ROWS, 1)
