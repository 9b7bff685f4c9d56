import itertools
import math
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.support.commands import build, report, scratch
from tests.support.commands import treegen as cli
from tests.support.generated import model_file
from tests.support.tables import AWKWARD_TEXTS, columns, machines, read, write
from treegen.review.diff.difference import compare

pytestmark = pytest.mark.filterwarnings("ignore:the model is no better")

VALUES = {"n": [1, 2, 3], "x": [0.5, 1.5], "c": ["red", "blue", "pink"], "b": ["yes", "no"]}
EVERY_INPUT = {
    "n": [None, 0, 1, 2, 3, 4],
    "x": [None, 0.0, 0.5, 0.99, 1.0, 1.5],
    "c": [None, "red", "blue", "pink", "stranger"],
    "b": [None, "yes", "no", "stranger"],
}
ROW = st.tuples(*(st.sampled_from([*v, *v, None]) for v in VALUES.values()), st.sampled_from("PQR"))


def predictor(model):
    exec(model.emit("python"), names := {})
    return names["predict"]


@given(st.lists(ROW, max_size=14), st.lists(ROW, max_size=14), st.booleans())
def test_it_agrees_with_brute_force(first, second, fail_safe):
    def trained(rows, **options):
        rows = [(1, 0.5, "red", "yes", "P"), *rows]
        table = [dict(zip([*VALUES, "label"], map(str, row), strict=True)) for row in rows]
        write([{k: "?" if v == "None" else v for k, v in row.items()} for row in table])
        return treegen.train("t.csv", no_prune=True, **options)

    with scratch():
        old, new = trained(first), trained(second, unknown="P" if fail_safe else None)
    was, now = predictor(old), predictor(new)
    difference = compare(old.model, new.model)
    schema = difference.shared.schema
    for cells in itertools.product(*EVERY_INPUT.values()):
        row = dict(zip(EVERY_INPUT, cells, strict=True))
        keys = [column.key(row[column.name]) for column in schema.columns]
        inside = [c for c in difference.changes if all(keys[at] in k for at, k in c.region.items())]
        expected = [] if was(row) == now(row) else [(was(row), now(row))]
        assert [(change.old, change.new) for change in inside] == expected
    for change in difference.as_json()["changes"]:
        assert (was(change["example"]), now(change["example"])) == (change["old"], change["new"])


def saved(**trees):
    for name, nested in trees.items():
        treegen.from_dict(nested).save(f"{name}.json")


def test_trees_of_another_shape_that_decide_alike_are_equivalent():
    saved(
        old={"x": {"< 5": "low", ">= 5": {"x": {"< 9": "mid", ">= 9": "high"}}}},
        new={"x": {"< 9": {"x": {"< 5": "low", ">= 5": "mid"}}, ">= 9": "high"}},
    )
    assert report("diff", "old.json", "new.json", "--exit-code")["equivalent"] is True
    assert "equivalent" in cli("diff", "old.json", "new.json").stdout


def test_pieces_of_one_change_are_merged():
    def by_y(answer):
        return {"x": {"< 5": answer, ">= 5": "high"}}

    saved(
        old={"y": {"< 1": by_y("low"), ">= 1": {"x": {"< 2": "low", ">= 2": by_y("low")}}}},
        new=by_y("mid"),
    )
    changes = report("diff", "old.json", "new.json", "--exit-code", status=1)["changes"]
    assert [c["when"] for c in changes if c["old"] == "low"] == ["y is not missing and x < 5"]


def test_many_values_are_one_region():
    values = [f"v{at:03}" for at in range(400)]
    old = treegen.from_dict({"z": {value: "ab"[at % 2] for at, value in enumerate(values)}})
    new = treegen.from_dict({"z": {tuple(values): "c"}})
    assert [change.old for change in compare(old.model, new.model).changes] == ["a", "b"]


def test_a_retraining_is_told_in_words_and_rows(mushrooms):
    rows = read("mushrooms.csv")
    green = [row for row in rows if row["spore-print-color"] == "green"]
    write([row | {"class": "edible"} if row in green else row for row in rows])
    build()
    sides = ("diff", "t.tree.json", "mushrooms.tree.json", "--data", "mushrooms.csv")
    found = report(*sides)
    assert (found["rows_changed"], found["rows_fixed"], found["rows_broken"]) == (72, 72, 0)
    assert sum(change["rows_changed"] for change in found["changes"]) == 72
    assert found["changes"][0]["rows_changed"] == max(c["rows_changed"] for c in found["changes"])
    text = cli(*sides).stdout
    assert text.startswith("Renumbered codes")
    assert "added the test spore-print-color = green (then poisonous)" in text
    assert 'now reads "spore-print-color"' in text
    assert re.search(r"spore-print-color = green.*: edible -> poisonous", text)


def test_interface_changes():
    write(machines(200))
    build()
    shutil.copy("t.tree.json", "old.json")
    write([*machines(200), machines(1)[0] | {"mode": "boost", "load": 20_000, "heat": None}])
    build("t.csv", "--confidence")
    assert report("diff", "old.json", "t.tree.json")["interface"] == [
        '"heat" may now be missing',
        '"load": type int16 -> int32',
        '"mode": new "boost" = 5',
        "option: (default) -> --confidence",
    ]
    assert model_file()["options"]["confidence"]


def test_markdown_is_bounded_and_keeps_names_as_text():
    names = [*AWKWARD_TEXTS, "a|b", "`x`", "@team", "[a](b)", "<img src=x>"]
    for name, shift in (("old", 0), ("new", 1)):
        values = {
            f"{text}{n}" * 20: names[at - shift] for at, text in enumerate(names) for n in "ab"
        }
        saved(**{name: {"a|`b": values}})
    text = cli("diff", "old.json", "new.json", "--markdown").stdout
    assert len(text) < 65_536
    assert "more not shown" in text
    for line in (line for line in text.splitlines() if line.startswith("| `")):
        outside_code = re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", line)
        assert outside_code.split() == ["|"] * 5
        assert len(re.findall(r"(?<!\\)\|", line)) == 5


@pytest.mark.parametrize("cells", [[1, 2, 3], [1.0, 2.0, 3.0], ["one", "two", "three"]])
def test_examples_hold_when_a_column_changes_type(cells):
    old = treegen.train(columns(x=[1, 2, 3], label=list("PQQ")))
    new = treegen.train(columns(x=cells, label=list("PPQ")))
    changes = compare(old.model, new.model).as_json()["changes"]
    assert changes
    for change in changes:
        assert predictor(new)(change["example"]) == change["new"]
        assert not isinstance(change["example"]["x"], float) or math.isfinite(
            change["example"]["x"]
        )
