"""No model takes the place of another whose firmware would then be wrong."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import treegen as library
from tests.support.commands import build, refused, snapshot, treegen
from tests.support.generated import model_file
from tests.support.tables import machines, write
from treegen.codegen.languages import SUFFIXES

pytestmark = pytest.mark.usefixtures("one_fold")

ROWS = machines(300)
RESPELLED = [{"warmth" if k == "heat" else k: cell for k, cell in row.items()} for row in ROWS]
WITH_A_CLASS = [*ROWS, *({**row, "heat": -40.5, "state": "frozen"} for row in ROWS[:30])]


@pytest.mark.parametrize("way", ["--rename", "--name", "--accept"])
def test_a_build_stops_where_a_column_that_the_rules_read_is_gone(way):
    for folder, rows in (("pump", ROWS), ("fan", RESPELLED)):
        Path(folder).mkdir()
        write(rows, f"{folder}/data.csv")
    treegen("build", "pump/data.csv", "--no-pictures")
    message = refused("build", "fan/data.csv", "--no-pictures")
    assert '"heat"' in message
    offered = re.search(rf"{way}( \S+=\w+)?", message)[0]
    treegen(
        "build",
        "fan/data.csv",
        "--no-pictures",
        *shlex.split(offered),
        *["fan"] * (way == "--name"),
    )
    names = [column["name"] for column in model_file("data")["columns"] if "retired" not in column]
    assert ("heat" in names) == (way == "--name")


def test_a_column_that_no_rule_reads_may_go():
    write([{"spare": at % 2} | row for at, row in enumerate(ROWS)])
    build()
    write(ROWS)
    assert not build()["attention"]


def test_save_keeps_the_codes_of_the_file_that_it_replaces():
    first = library.train(pd.DataFrame(ROWS))
    first.save("t.tree.json")
    first.save("t.tree.json")
    before, frame = snapshot(), pd.DataFrame(WITH_A_CLASS)
    with pytest.raises(library.InputError, match=r'"good" in "state" is 1 and not 0.*previous='):
        library.train(frame).save("t.tree.json")
    with pytest.raises(library.InputError, match='the field of "heat" is gone'):
        library.train(pd.DataFrame(RESPELLED)).save("t.tree.json")
    assert snapshot() == before
    library.train(frame, previous=first, drop=["mode"]).save("t.tree.json")
    library.train(frame).save("t.tree.json", force=True)
    assert model_file()["classes"][0] == {"value": "frozen", "code": 0, "constant": "CLASS_FROZEN"}


def test_previous_does_not_replace_another_model_in_out():
    write(ROWS)
    build()
    before, other = snapshot(), library.train(pd.DataFrame(WITH_A_CLASS), name="t")
    with pytest.raises(library.InputError, match="would disagree"):
        library.train(pd.DataFrame(WITH_A_CLASS), previous=other, out=".", no_pictures=True)
    assert snapshot() == before


def test_emit_leaves_the_code_beside_another_model():
    write(ROWS)
    build()
    build("t.csv", "--out", "other", "--max-depth", 1)
    assert "another model" in refused("emit", "t.tree.json", "--out", "other", "--no-pictures")
    treegen("emit", "t.tree.json", "--out", "other", "--no-pictures", "--force")


@pytest.mark.parametrize("language", SUFFIXES)
def test_emit_replaces_the_code_of_an_earlier_build_and_not_that_of_another_model(language):
    emit = ("emit", "t.tree.json", "--out", "firmware", "--lang", language, "--no-pictures")
    write(ROWS)
    build()
    treegen(*emit)
    write(WITH_A_CLASS)
    build("t.csv", "--drop", "mode")
    treegen(*emit)
    # Python has no codes, so only other columns show another model.
    for rows in [RESPELLED, WITH_A_CLASS, ROWS][: 1 if language == "python" else 3]:
        write(rows)
        build("t.csv", "--reset")
        assert f"t{SUFFIXES[language]} came from another model" in refused(*emit)


def column(model, name):
    return next(each for each in model["columns"] if each["name"] == name)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda m: m["classes"][1].update(code=0), "two codes are the same"),
        (lambda m: m["classes"][1].update(code=-1), '"state" has a bad code'),
        (lambda m: column(m, "mode")["values"][1].update(code=0), '"mode" has a bad code'),
        (lambda m: column(m, "mode")["values"][1].update(code=256), '"mode" has a bad code'),
        (lambda m: column(m, "load").update(type="int8"), '"load" does not fit int8'),
        (lambda m: column(m, "load").update(slot=0), "fields are not numbered"),
        (lambda m: column(m, "load").update(reserved_code=3), "bad reserved code"),
    ],
)
def test_a_model_whose_codes_clash_or_do_not_fit_is_refused(edit, cause):
    write(ROWS)
    build()
    edit(model := model_file())
    write(json.dumps(model), "t.tree.json")
    assert cause in refused("emit", "t.tree.json")
    assert cause in refused("build", "t.csv", "--force")


def test_a_merge_that_kept_both_sides_of_a_line_is_refused():
    write(ROWS)
    build()
    text = Path("t.tree.json").read_text()
    write(text.replace('"type": "uint8",', '"type": "uint16", "type": "uint8",'), "t.tree.json")
    assert 'the key "type" twice' in refused("build", "t.csv")


def test_naming_the_label_of_another_table_does_not_replace_a_model_whose_label_was_guessed():
    write(ROWS)
    build()
    write([{"x": at, "kind": "ab"[at > 20]} for at in range(40)], "other.csv")
    assert "--name" in refused("build", "other.csv", "--name", "t", "--label", "kind")
