import difflib
import os
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.support.commands import (
    BOTH,
    TREEGEN,
    build,
    need,
    refused,
    report,
    rules,
    run,
    scratch,
    snapshot,
)
from tests.support.commands import treegen as cli
from tests.support.generated import answers, model_file
from tests.support.tables import columns, machines, write

pytestmark = pytest.mark.usefixtures("one_fold")


def text_outputs():
    return {
        suffix: Path(f"t{suffix}").read_bytes() for suffix in (".h", ".py", ".dot", ".tree.json")
    }


def test_the_same_rows_give_the_same_bytes_anywhere():
    rows, results = machines(700, noise=0.1), []
    settings = [
        {"PYTHONHASHSEED": "1", "LC_ALL": "C", "OPENBLAS_NUM_THREADS": "1"},
        {"PYTHONHASHSEED": "2", "LC_ALL": "C.UTF-8", "OPENBLAS_NUM_THREADS": "2"},
    ]
    for seed, environment in enumerate(settings):
        with scratch():
            write(random.Random(seed).sample(rows, len(rows)))
            run(*TREEGEN, "build", "t.csv", *BOTH, env=os.environ | environment)
            results.append(text_outputs())
    assert results[0] == results[1]
    assert not any(b"\r" in content for content in results[0].values())


def test_threads_change_nothing(monkeypatch):
    write(machines(700, noise=0.1))
    build()
    alone = snapshot()
    monkeypatch.setattr("treegen.parallel._WORTH_THREADS", 0)
    build("t.csv", "--reset")
    assert snapshot() == alone


def test_an_unchanged_build_trains_nothing_and_needs_no_compiler(monkeypatch):
    need("avr-gcc")
    rows = write(machines(300))
    build("t.csv", "--mcu", "atmega328p", "--max-flash", 500)
    monkeypatch.setenv("PATH", "")
    monkeypatch.delattr("treegen.pipeline.training.validate_and_fit")
    write([dict(reversed(row.items())) for row in reversed(rows)])
    assert build()["wrote"] == []
    cli("build", "t.csv", "--check")


@pytest.mark.parametrize(
    "change",
    [
        lambda: write(machines(301)),
        lambda: write(Path("t.h").read_text() + "\n", "t.h"),
        lambda: Path("t.py").unlink(),
        lambda: Path("t.tree.json").unlink(),
    ],
    ids=["rows", "edit", "no module", "no model"],
)
def test_check_fails_on_anything_stale_and_writes_nothing(change):
    write(machines(300))
    build()
    cli("build", "t.csv", "--check", "--max-depth", 1, status=1)
    change()
    before = snapshot()
    cli("build", "t.csv", "--check", status=1)
    assert snapshot() == before


def test_options_left_out_are_taken_from_the_model_and_echoed():
    write(machines(300))
    build("t.csv", "--max-depth", 2, "--drop", "door")
    write(machines(400))
    summary = cli("build", "t.csv", "--no-pictures").stdout
    assert "--lang c --lang python --max-depth 2 --drop door (from the existing model)" in summary
    assert build("t.csv", "--unset", "max-depth")["depth"] > 2


def test_more_of_the_same_rows_leave_the_code_nearly_alone():
    def changed_lines(*options):
        total = 0
        for seed in range(4):
            write(machines(1000, seed, noise=0.25))
            build("t.csv", "--reset")
            before = Path("t.h").read_text().splitlines()
            write(machines(1100, seed, noise=0.25))
            build("t.csv", *options)
            lines = difflib.ndiff(before, Path("t.h").read_text().splitlines())
            total += sum(line[0] in "+-" for line in lines)
        return total

    assert 3 * changed_lines() < changed_lines("--fresh")


def test_one_row_that_a_fresh_tree_would_fit_is_learned():
    rows = write(machines(2000))
    build()
    odd = {"heat": 20.0, "load": 5, "mode": "flood", "door": "no", "state": "unsafe"}
    write([*rows, odd])
    summary = cli("build", "t.csv").stdout
    assert answers([odd]) == ["unsafe"]
    assert "0 errors in 2,001 rows" in summary
    assert "rules     kept" in summary


def test_corrected_labels_are_learned_through_noise():
    rows = write(machines(1500, noise=0.05))
    build()
    write([row | {"state": "unsafe"} if row["heat"] < 0 else row for row in rows])
    summary = cli("build", "t.csv", "--no-pictures").stdout
    assert answers([{"heat": -5.0, "load": 1, "mode": "idle", "door": "no"}]) == ["unsafe"]
    assert "changed because the new rules make fewer mistakes" in summary


def test_a_new_rare_class_is_learned():
    rows = write(machines(3000, noise=0.1))
    build()
    fire = [rows[at] | {"heat": 200.0 + at, "state": "fire"} for at in range(6)]
    write([*rows, *fire])
    build()
    assert answers(fire) == ["fire"] * 6


def test_evidence_against_kept_rules_adds_up_over_small_rebuilds(monkeypatch):
    """A corner of another class comes to light, too slowly for any one step to pay for it."""
    monkeypatch.setattr("treegen.learn.tree.rebuild._LEAST_PENALTY", 30)
    monkeypatch.setattr("treegen.learn.tree.rebuild._RECALL", 1)
    cells = np.random.default_rng(0).integers(100, size=(1200, 2))
    rows = pd.DataFrame(cells, columns=["x", "y"])
    corner = (rows.x < 25) & (rows.y < 25) & (rows.index >= 400)
    flipped = rows.index % 23 == 0
    rows["label"] = np.where((rows.x < 50) ^ corner ^ flipped, "a", "b")
    model = None
    for count in np.geomspace(400, 1200, 12, dtype=int):
        model = treegen.train(rows[:count], previous=model)
    assert model.predict({"x": 5, "y": 5}) == "b"


def test_a_model_edited_by_hand_fails_the_check_and_gets_true_figures():
    write(machines(500))
    build()
    write(
        Path("t.tree.json").read_text().replace(' 60.0"', ' 40.0"').replace(' 60.05"', ' 40.0"'),
        "t.tree.json",
    )
    assert report("eval", "t.tree.json", "t.csv")["accuracy"] < 0.9
    cli("emit", "t.tree.json", "--no-pictures")
    cli("build", "t.csv", "--check", status=1)
    built = build()
    assert 1 - built["errors"] / 500 == report("eval", "t.tree.json", "t.csv")["accuracy"]


def test_names_codes_and_field_order_stay():
    def interface():
        model = model_file()
        lists = [model["classes"], *(c.get("values", []) for c in model["columns"])]
        codes = {value["constant"]: value["code"] for values in lists for value in values}
        return codes | {column["field"]: column["slot"] for column in model["columns"]}

    write(machines(300))
    build()
    before = interface()
    rows = [{"a new": 1.5} | row for row in machines(300) if row["mode"] != "idle"]
    rows.append(rows[0] | {"mode": "auto", "state": "broken", "load": 10**6})
    write([{name: cell for name, cell in row.items() if name != "door"} for row in rows])
    built = build("t.csv", "--fresh", "--accept")
    assert interface() == before | {"MODE_AUTO": 5, "CLASS_BROKEN": 3, "a_new": 4}
    assert built["types"]["load"] == "int32"
    assert "door" not in built["features"]


def test_a_column_that_is_newly_read_is_announced():
    write(columns(a=[0, 9] * 10, b=[0] * 20, label=["low", "high"] * 10))
    build()
    write(columns(a=[0, 9] * 10, b=[0] * 10 + [9] * 10, label=["low", "high"] * 5 + ["odd"] * 10))
    assert 'ATTENTION now reads "b"' in cli("build", "t.csv", "--no-pictures").stderr
    assert "b >= 5: odd" in "\n".join(rules())


def test_what_cannot_be_kept_names_reset():
    rows = write(machines(100))
    build("t.csv", "--label", "state")
    assert "--reset" in refused("build", "t.csv", "--label", "mode")
    write([*rows, rows[0] | {"door": "maybe"}])
    assert 'line 102, column "door": "maybe"' in refused("build", "t.csv")
    assert "--reset" in refused("build", "t.csv")
    Path("t.tree.json").unlink()
    assert "a model that is gone" in refused("build", "t.csv")
    assert build("t.csv", "--reset")["types"]["door"] == "category"


def test_emit_gives_the_same_files_without_the_data():
    write(machines(200))
    cli("build", "t.csv", *BOTH)
    Path("t.csv").unlink()
    cli("emit", "t.tree.json", "--out", "again")
    for suffix in (".h", ".py", ".dot", ".png"):
        assert Path(f"again/t{suffix}").read_bytes() == Path(f"t{suffix}").read_bytes()
