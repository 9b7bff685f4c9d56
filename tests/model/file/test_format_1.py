"""Files that release 0.1.0 wrote, with its answers. They are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.commands import report, treegen
from tests.support.generated import model_file
from tests.support.tables import machines, write
from treegen.model.file.load import load
from treegen.model.file.save import FORMAT, dumps

STORED = Path(__file__).parents[1] / "format-1"
KINDS = ["classic", "costs", "confidence", "missing", "no_header", "log"]


def write_table(kind, seed):
    rows = machines(400, seed, noise=0.1)
    if kind == "missing":
        for at, row in enumerate(rows):
            row |= {"load": -999} if at % 7 == 0 else {"mode": ""} if at % 11 == 0 else {}
    if kind == "log":
        rows = [{"timestamp": 1_700_000_000 + 60 * at} | row for at, row in enumerate(rows)]
    write(rows)
    if kind == "no_header":
        write(Path("t.csv").read_text().partition("\n")[2])


def holds_all_of(new, old):
    if isinstance(old, dict):
        return all(holds_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds_all_of, new, old, strict=False))
    return new == old


@pytest.mark.parametrize("kind", [*KINDS, "mixed"])
def test_it_opens_whole(kind):
    path = STORED / f"{kind}.tree.json"
    stored = json.loads(path.read_text(encoding="utf-8"))
    assert stored.pop("format") == 1
    assert holds_all_of(json.loads(dumps(load(path))), stored)


@pytest.mark.parametrize("kind", KINDS)
def test_it_gives_the_same_answers(kind):
    write_table(kind, seed=1)
    given = report("predict", STORED / f"{kind}.tree.json", "t.csv")["predictions"]
    stored = json.loads((STORED / "answers.json").read_text())[kind]
    assert "".join((answer or "?")[0] for answer in given) == stored


@pytest.mark.parametrize("kind", KINDS)
def test_a_rebuild_on_the_same_rows_keeps_its_rules_and_codes(kind):
    def rules_and_codes():
        model = model_file(kind)
        rules = [{key: line[key] for key in line.keys() - {"confidence"}} for line in model["tree"]]
        fields = [(c["field"], c["slot"], c["type"], c.get("values")) for c in model["columns"]]
        return rules, fields, model["classes"]

    write_table(kind, seed=0)
    shutil.copy(STORED / f"{kind}.tree.json", ".")
    before = rules_and_codes()
    treegen("build", "t.csv", "--name", kind, "--no-pictures")
    assert model_file(kind)["format"] == FORMAT
    assert rules_and_codes() == before
    treegen("build", "t.csv", "--name", kind, "--check")
