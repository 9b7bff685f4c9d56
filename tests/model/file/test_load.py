import json
import sys
from pathlib import Path

import pytest
from hypothesis import given

from tests.support.commands import build, refused, run, scratch
from tests.support.tables import TENNIS, mixed_tables, write
from treegen.model.file.load import load
from treegen.model.file.save import dumps


@pytest.fixture(scope="module")
def tennis():
    with scratch():
        write(TENNIS)
        build()
        return Path("t.tree.json").read_text(encoding="utf-8")


@given(mixed_tables())
def test_a_model_opens_whole(rows):
    with scratch():
        write(rows)
        build("t.csv", "--no-prune", "--confidence")
        assert dumps(load(Path("t.tree.json"))) == Path("t.tree.json").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda m: m.update(format=4), "newer format 4"),
        (lambda m: m.pop("format"), "not a treegen model"),
        (lambda m: m.pop("columns"), 'lacks "columns"'),
        (lambda m: m["tree"].pop(), "damaged"),
        (lambda m: m["tree"][1].update({"class": "maybe"}), 'no class "maybe"'),
        (lambda m: m.update(name="x; system()"), "no identifier"),
        (lambda m: m["columns"][0].update(field="x; int y"), "no identifier"),
        (lambda m: m["classes"][0].update(constant="A\n#include <x>"), "no identifier"),
        (lambda m: m["columns"][0].update(type="void *"), "bad type"),
        (lambda m: m["classes"][0].update(code=1), "two codes are the same"),
        (lambda m: m["options"].update(mcu="x -fplugin=y"), "--mcu takes"),
        (lambda m: m["columns"][0].pop("slot"), 'lacks "columns.0.slot"'),
        (lambda m: m["columns"][0].update(slot="0"), 'columns.0.slot cannot be "0"'),
        (lambda m: m["columns"][0].update(name="\ud800"), "columns.0.name cannot be"),
        (lambda m: m["columns"][0].update(name="x" * 1001), "at most 1000 characters"),
        (lambda m: m["tree"][0].update(depth=False), "tree.0.depth cannot be"),
        (lambda m: m["classes"][0].update(value=0.5), "should be a whole number, or text"),
        (lambda m: m["training"]["leaf_rows"][0].update(no=-1), "leaf_rows.0.no cannot be"),
        (lambda m: m["training"]["gains"].pop(), "more tests than"),
        (lambda m: m["options"].update(drop=["\ud800"]), "surrogates"),
    ],
)
def test_a_damaged_model_is_refused_with_the_cause(tennis, damage, cause):
    model = json.loads(tennis)
    damage(model)
    write(json.dumps(model), "t.tree.json")
    assert cause in refused("emit", "t.tree.json", "--out", "new")


@pytest.mark.parametrize("text", ["", '{"format": 1', "[" * 100_000, "\0\1"], ids=range(4))
def test_what_is_no_json_is_refused(text):
    write(text, "t.tree.json")
    assert "t.tree.json is damaged" in refused("show", "t.tree.json")


def test_a_first_build_does_not_build_the_validator():
    def imports(*words):
        return run(sys.executable, "-X", "importtime", "-m", "treegen", *words).stderr

    write(TENNIS)
    assert "treegen.model.file.document" not in imports("build", "t.csv", "--no-pictures")
    assert "treegen.model.file.document" in imports("show", "t.tree.json")
