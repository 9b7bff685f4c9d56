import json
from pathlib import Path

import pytest
from hypothesis import given

from tests.support.commands import build, refused, scratch
from tests.support.generated import model_file
from tests.support.tables import TENNIS, mixed_tables, write
from treegen.model.file.load import load
from treegen.model.file.save import dumps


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
    ],
)
def test_a_damaged_model_is_refused_with_the_cause(damage, cause):
    write(TENNIS)
    build()
    model = model_file()
    damage(model)
    write(json.dumps(model), "t.tree.json")
    assert cause in refused("emit", "t.tree.json", "--out", "new")


@pytest.mark.parametrize("text", ["", '{"format": 1', "[" * 100_000, "\0\1"], ids=range(4))
def test_what_is_no_json_is_refused(text):
    write(text, "t.tree.json")
    assert "t.tree.json is damaged" in refused("show", "t.tree.json")
