"""diff knows a part of the training data as it knows the whole."""

import base64
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.model.file.test_format_2 import STORED, log_rows, rows_of
from tests.support.commands import build, refused, report, treegen
from tests.support.tables import machines, write
from treegen.data import sketch
from treegen.hashing import scrambled

pytestmark = pytest.mark.usefixtures("unvalidated")

MODEL = "t.tree.json"
ROWS, OTHERS = machines(850), machines(150, seed=1)


def trained_on(rows, model=MODEL):
    write(rows, "data.csv")
    return report("diff", model, model, "--data", "data.csv")["trained_on"]


def edit(change):
    document = json.loads(Path(MODEL).read_text())
    change(document["training"])
    write(json.dumps(document), MODEL)


def sketch_line():
    return json.loads(Path(MODEL).read_text())["training"]["sketch"]


@pytest.mark.parametrize("words", [[], ["--trees", 3]])
def test_a_part_is_known_and_a_mix_falls_on_its_side(words):
    write(ROWS[:700])
    build("t.csv", *words)
    write(ROWS[700:], "second.csv")
    build("t.csv", "second.csv")
    mixes = (ROWS[700 : 700 + old] + OTHERS[old:] for old in (0, 45, 60, 90, 105, 150))
    assert list(map(trained_on, mixes)) == [False] * 3 + [True] * 3
    assert trained_on(ROWS[:1]) is not False


def test_a_large_table_is_sampled(monkeypatch):
    monkeypatch.setattr(sketch, "_MOST_BITS", 1024)
    write(ROWS)
    build()
    assert sketch_line()["one_in"] == 2
    assert len(base64.b64decode(sketch_line()["bits"])) == 128
    assert [trained_on(ROWS[:150]), trained_on(OTHERS)] == [True, False]


def test_the_form_of_the_rows_does_not_matter():
    def respelled(rows):
        names = {"idle": "waiting"}  # which sorts elsewhere
        return [
            {"note": at, "state": row["state"], "door": row["door"], "torque": row["load"]}
            | {"mode": names.get(row["mode"], row["mode"]), "heat": row["heat"]}
            for at, row in enumerate(rows)
        ]

    write(ROWS)
    build()
    bits = sketch_line()["bits"]
    write([{k: v for k, v in row.items() if k != "note"} for row in respelled(ROWS[::-1])])
    build("t.csv", "--rename", "load=torque", "--rename", "mode:idle=waiting")
    assert sketch_line()["bits"] == bits
    assert [trained_on(respelled(rows)) for rows in (ROWS[:150], OTHERS)] == [True, False]


def test_a_column_may_widen_to_a_float():
    write(ROWS[:700])
    build()
    write(ROWS[:700] + [row | {"load": row["load"] + 0.5} for row in ROWS[700:]])
    assert build()["types"]["load"] == "float"
    assert [trained_on(ROWS[:150]), trained_on(ROWS[700:])] == [True, False]


def test_new_rows_that_equal_old_ones_by_chance_did_not_train():
    def votes(rows, seed):
        dice = random.Random(seed)
        table = [{name: dice.choice("yn") for name in "abcdefghij"} for _ in range(rows)]
        return [row | {"party": "left" if row["a"] == "y" else "right"} for row in table]

    write(votes(1000, 0))  # about six new rows in ten are among these
    build()
    assert [trained_on(votes(400, seed)) for seed in (0, 1)] == [True, False]


def test_one_common_input_does_not_drown_the_others():
    def mostly_idle(rows):
        return [each for row in rows for each in (row, ROWS[0])]

    write(mostly_idle(ROWS))
    build()
    assert [trained_on(mostly_idle(rows)) for rows in (ROWS[:150], OTHERS)] == [True, False]


def test_a_class_that_always_repeats_does_not_hide_the_others():
    write(ROWS + [ROWS[0] | {"state": "off"}] * 50)
    build()
    assert [trained_on(ROWS[:150]), trained_on(OTHERS)] == [True, False]


def test_where_every_input_repeats_only_the_whole_is_known():
    def coarse(rows):
        return [{name: row[name] for name in ("mode", "door", "state")} for row in rows]

    write(coarse(ROWS))
    build()
    assert [trained_on(coarse(rows)) for rows in (ROWS, ROWS[:150], OTHERS)] == [True, None, None]


def test_one_recording_is_known_though_its_samples_recur_in_any():
    def coarse(seed):
        return [{"ax": round(row["ax"], 1), "state": row["state"]} for row in log_rows(seed)[:1920]]

    write(coarse(0))
    build("t.csv", "--window", 32, "--features", "std")
    assert [trained_on(coarse(seed)[192:384]) for seed in (0, 1)] == [True, False]


def test_rows_that_lack_a_feature_are_judged_by_the_leaves():
    write(ROWS)
    assert build("t.csv", "--max-depth", 1)["reads"] == ["heat"]
    narrow = [{"heat": row["heat"], "state": row["state"]} for row in ROWS + machines(1000, 1)]
    assert [trained_on(narrow[:end]) for end in (850, 150, None)] == [True, None, False]


@pytest.mark.parametrize("kind", ["stated", "forest", "window"])
def test_an_older_model_still_knows_its_whole_table(kind):
    shutil.copy(STORED / f"{kind}.tree.json", "old.json")
    assert [trained_on(rows_of(kind, seed), "old.json") for seed in (0, 1)] == [True, None]


def test_a_model_without_a_sketch_is_up_to_date():
    write(ROWS)
    build()
    lines = Path(MODEL).read_text().splitlines(keepends=True)
    write("".join(line for line in lines if '"sketch"' not in line), MODEL)
    treegen("build", "t.csv", "--check")
    assert build()["wrote"] == []


def test_no_bit_proves_anything_of_one_row():
    hashes = scrambled(np.arange(1, 20_000, dtype=np.uint64))
    rows, strangers = hashes[:2_000], hashes[2_000:]

    def is_set(some, secret):
        bits = np.unpackbits(np.frombuffer(sketch._filter(rows, secret), np.uint8))
        return bits[some % np.uint64(len(bits))]

    assert 0.9 < is_set(rows, b"a").mean() < 0.96
    assert is_set(strangers, b"a").mean() > 1 / 8
    assert (is_set(strangers, b"a") & is_set(strangers, b"b")).mean() > 1 / 16


@pytest.mark.parametrize("bad", [{"bits": ""}, {"bits": "*"}, {"repeats": []}, {"one_in": 0}])
def test_a_damaged_sketch_is_refused(bad):
    write(ROWS[:40])
    build()
    edit(lambda training: training["sketch"].update(bad))
    assert "sketch" in refused("show", MODEL)
