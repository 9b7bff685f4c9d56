"""The stated accuracy is what the field will see."""

import random
from pathlib import Path

import numpy as np
import pytest

import treegen
from tests.support.commands import build, report
from tests.support.commands import treegen as cli
from tests.support.generated import module
from tests.support.tables import columns, machines, write
from treegen.data.dataset import build_dataset
from treegen.data.matching import read_for_training
from treegen.learn.matrix import Matrix
from treegen.learn.validation.folds import folds_for_choice
from treegen.model.options import Options


def recordings(count=60, length=20):
    """Each recording has its own level and a class by chance, so levels predict nothing new."""
    dice = random.Random(0)
    takes = [
        (f"take {n}", dice.uniform(0, 1000), dice.choice(["walk", "run"])) for n in range(count)
    ]
    return [
        {"take": take, "level": round(level + dice.gauss(0, 0.1), 2), "label": label}
        for take, level, label in takes
        for _ in range(length)
    ]


def validation(*words):
    return build(*words)["validation"]


def test_the_estimate_never_comes_from_rows_that_chose_the_tree():
    write(machines(600, noise=1))
    built = build("t.csv", "--no-prune")
    assert built["errors"] == 0
    assert built["validation"]["accuracy"] < 0.42


def test_accidental_copies_do_not_flatter():
    write(machines(200, noise=1) * 12)
    assert validation("t.csv", "--no-prune")["accuracy"] < 0.45


def test_inputs_that_recur_by_nature_are_no_strangers():
    dice = random.Random(0)
    patterns = [dict(zip("abcdefgh", f"{n:08b}", strict=True)) for n in dice.sample(range(256), 12)]
    write([patterns[n] | {"label": f"key {n}"} for n in dice.choices(range(12), k=300)])
    assert validation()["accuracy"] == 1


def test_groups_stay_on_one_side_and_are_no_feature():
    rows = recordings()
    write(random.Random(0).sample(rows, len(rows)))
    assert validation("t.csv", "--drop", "take", "--no-prune")["accuracy"] > 0.9
    built = build("t.csv", "--group", "take", "--no-prune", "--reset")
    assert built["features"] == ["level"]
    assert built["validation"]["accuracy"] < 0.7


def test_a_log_is_not_shuffled_with_a_clock_or_without():
    write([row | {"take": 1_700_000_000 + at} for at, row in enumerate(recordings())])
    figures = [validation("t.csv", "--no-prune", "--reset", *o) for o in ((), ("--drop", "take"))]
    write([{"level": row["level"], "label": row["label"]} for row in recordings()])
    figures.append(validation("t.csv", "--no-prune", "--reset"))
    assert figures[0] == figures[1] == figures[2]
    assert figures[0]["method"] == "5 folds of whole recordings"
    assert figures[0]["accuracy"] < 0.7


@pytest.mark.parametrize("twins", [1, 2], ids=["once", "saved twice"])
def test_files_are_held_out_whole(twins):
    rows = recordings()
    for at in range(0, len(rows), 20):
        for twin in range(twins):
            levels = [{"level": row["level"]} for row in rows[at : at + 20]]
            write(levels, f"{rows[at]['label']}.{at}.{twin}.csv")
    figures = validation(*sorted(Path().glob("*.csv")), "--label-from-filename", "--no-prune")
    assert figures["method"] == "5 folds of whole files"
    assert figures["accuracy"] < 0.7


def test_classes_recorded_in_turn_are_held_out_in_stretches():
    dice = random.Random(0)
    poses = [at // 30 for at in range(150)]
    tilts = [round(10 * pose + dice.gauss(0, 1), 2) for pose in poses]
    write(columns(millis=range(0, 15_000, 100), tilt=tilts, label=[f"pose {n}" for n in poses]))
    figures = validation()
    assert figures["method"] == "5 folds of stretches of time within each class"
    assert figures["accuracy"] == 1


def test_a_huge_table_is_scored_by_the_tree_that_is_written(monkeypatch):
    monkeypatch.setattr("treegen.learn.validation.plan._HUGE", 1000)
    model = treegen.train(machines(10_000, noise=0.15))
    assert model.estimate.method == "1 row in 50"
    assert model.estimate.accuracy == pytest.approx(0.9, abs=0.04)
    assert sum(model.model.root.counts) == 10_000


def test_a_huge_table_of_a_few_copied_rows_is_still_estimated(monkeypatch):
    monkeypatch.setattr("treegen.learn.validation.plan._HUGE", 500)
    assert "shuffled" in treegen.train(machines(60) * 9).estimate.method


def test_a_huge_table_of_cases_loses_none_to_the_estimate(monkeypatch):
    monkeypatch.setattr("treegen.learn.validation.plan._HUGE", 1000)
    values = random.Random(0).sample(range(3000), 3000)
    rows = columns(x=values, label=[f"band {x // 7 % 2}" for x in values])
    model = treegen.train(rows, no_prune=True, type={"x": "int16"})
    assert model.estimate.accuracy < 1
    assert model.evaluate(rows).accuracy == 1


def test_the_summary_gives_the_method_the_baseline_recall_and_the_test_rows():
    values = random.Random(0).sample([*range(30), *range(50, 60)], 40)
    write(columns(x=values, label=["high" if x > 40 else "low" for x in values]))
    write(columns(x=[-1, -2, -3, 70], label=["low", "low", "high", "high"]), "new.csv")
    summary = cli("build", "t.csv", "--test", "new.csv", "--no-pictures").stdout
    assert "40 held-out rows (5 shuffled folds); majority-class baseline 75.00%" in summary
    assert "recall    high 100.00%, low 100.00%" in summary
    assert "75.00% on 4 test rows; majority-class baseline 50.00%" in summary


def test_a_class_that_is_never_answered_is_named_and_has_no_recall():
    rows = machines(600)
    write([row | {"state": "rare"} if at % 100 == 0 else row for at, row in enumerate(rows)])
    assert "never answered: rare" in cli("build", "t.csv", "--no-pictures").stdout
    assert build()["validation"]["recall"]["rare"] == 0


@pytest.mark.parametrize("options", [(), ("--balanced", "--max-depth", 0)])
def test_a_tree_no_better_than_the_baseline_gets_attention(options):
    write(machines(900, noise=1))
    quiet = cli("build", "t.csv", "--no-pictures", "--quiet", *options)
    assert quiet.stderr.startswith("ATTENTION") and "no better" in quiet.stderr
    write(machines(900, noise=0.3))
    assert build("t.csv", "--reset")["attention"] == []


def test_test_rows_that_were_trained_on_get_attention():
    rows = write(machines(300))
    write([*rows[:20], *machines(100, seed=1)], "leaky.csv")
    write(machines(100, seed=1), "new.csv")
    assert "20" in build("t.csv", "--test", "leaky.csv")["attention"][0]
    assert build("t.csv", "--test", "new.csv")["attention"] == []


def test_test_rows_that_recur_by_nature_get_none():
    def doors(seed):
        rows = [{"mode": row["mode"], "door": row["door"]} for row in machines(200, seed)]
        return [row | {"label": row["door"] == "yes" or row["mode"] == "run"} for row in rows]

    write(doors(0))
    write(doors(1), "new.csv")
    assert build("t.csv", "--test", "new.csv")["attention"] == []


def test_confidence_is_calibrated_on_held_out_rows():
    write(machines(1500, noise=0.35))
    build("t.csv", "--confidence", "--no-prune", "--min-rows", 2)
    code, rows = module(), machines(3000, seed=1, noise=0.35)
    accuracy = 100 * np.mean([code["predict"](row) == row["state"] for row in rows])
    assert np.mean([code["confidence"](row) for row in rows]) == pytest.approx(accuracy, abs=3)


def test_kept_rules_that_the_figure_would_flatter_are_replaced(monkeypatch):
    write(machines(1000, noise=0.05))
    build()
    rows = machines(1000, seed=1, noise=0.05)
    write([row | {"state": "unsafe"} if row["heat"] < 0 else row for row in rows])
    for name in ("_LEAST_PENALTY", "_RECALL"):  # so that the rules go stale
        monkeypatch.setattr(f"treegen.learn.tree.rebuild.{name}", 1e99)
    built = build()
    assert built["rebuild"]["reason"] == "the new rules make fewer mistakes"
    assert built["validation"]["accuracy"] <= report("eval", "t.tree.json", "t.csv")["accuracy"]
    assert "the folds train afresh" in cli("build", "t.csv", "--no-pictures").stdout
    assert built["validation"] == validation("t.csv", "--fresh")


def test_rows_beside_a_held_out_stretch_are_not_learned_from():
    log = columns(millis=range(0, 100_000, 100), x=[5, 9] * 500, label=["a"] * 500 + ["b"] * 500)
    write(log)
    options = Options()
    matrix = Matrix(build_dataset(read_for_training([Path("t.csv")], options, None), options, None))
    for training, held_out in folds_for_choice(matrix, matrix.rows):
        times = matrix.log.positions
        assert abs(times[training, None] - times[held_out]).min() > 5
