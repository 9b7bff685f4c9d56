"""Folds neither leak nor starve, and the warnings about them are true."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.data.support import dataset
from tests.support.commands import build, refused, report, treegen
from tests.support.tables import TENNIS, columns, machines, read, write
from tests.windows.support import build_logs, hum, write_logs
from treegen.learn.matrix import Matrix
from treegen.learn.validation.folds import assigned, folds_of
from treegen.learn.validation.plan import plan_rows


def whatever(_, samples, dice):
    """A pitch and a swing of its own in each take, whatever its class."""
    wave = dice.uniform(0.2, 1) * np.sin(np.arange(samples) * dice.uniform(0.2, 2))
    return {name: (wave + dice.normal(0, 0.05, samples)).round(4) for name in ("ax", "ay")}


COPIES = {
    "trimmed": lambda take: take[5:-20],
    "with other decimals": lambda take: take.round(2),
    "both": lambda take: take[11:].round(3),
    "in part": lambda take: pd.concat([take[90:], take[:90] * -0.7]),
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_take_and_its_copy_stay_in_one_fold(copy):
    write_logs(whatever, takes=8)
    for path in list(Path("logs").rglob("*.csv")):
        COPIES[copy](pd.read_csv(path)).to_csv(path.with_stem(f"copy {path.stem}"), index=False)
    data = dataset("logs", label_from_folder=True)
    assert np.bincount(data.takes).astype(bool).sum() == len(np.unique(data.files)) == 16
    assert build_logs()["validation"]["accuracy"] < 0.75


def coarse(_, samples, dice):
    return {"level": dice.integers(3, size=samples)}


def starting_alike(kind, samples, dice):
    start = hum(kind, 12, np.random.default_rng(0))
    return {name: np.append(start[name], rest) for name, rest in hum(kind, samples, dice).items()}


def saturating(kind, samples, dice):
    return {"ax": np.append(np.full(samples // 4, 2.0), hum(kind, samples * 3 // 4, dice)["ax"])}


@pytest.mark.parametrize("signal", [coarse, starting_alike, saturating, hum])
def test_other_takes_are_no_copies(signal):
    write_logs(signal, takes=20)
    assert len(np.unique(dataset("logs", label_from_folder=True).takes)) == 40


def test_groups_that_hold_one_take_count_as_one():
    write_logs(whatever)
    Path("logs/loud/0-3.csv").write_bytes(Path("logs/loud/0-0.csv").read_bytes())
    data = dataset("logs", label_from_folder=True, group_pattern=r"-(\d)")
    assert len(np.unique(data.groups)) == 3


def test_one_more_row_moves_hardly_any_other_to_another_fold():
    def held_out(rows):
        write(rows)
        return [set(fold.held_out.tolist()) for fold in plan_rows(Matrix(dataset())).folds]

    rows = machines(1000, noise=0.2)
    before, after = held_out(rows), held_out([*rows, rows[0] | {"heat": -0.05, "load": -1}])
    assert sum(len(a - b) for a, b in zip(before, after, strict=True)) <= 4


def test_the_folds_follow_the_values_and_not_how_they_are_written():
    def held_out(rows):
        write(rows)
        return [fold.held_out.tolist() for fold in plan_rows(Matrix(dataset())).folds]

    rows = [row | {"load": row["load"] - 500} for row in machines(100)]
    assert held_out(
        [{"site": "a"} | row | {"load": float(row["load"])} for row in rows]
    ) == held_out(rows)


def test_a_small_second_file_changes_nothing_much():
    rows = [
        {"timestamp": 1_700_000_000 + at} | row for at, row in enumerate(machines(1200, noise=0.2))
    ]
    write(rows)
    whole = build()["validation"]
    write(rows[:1050], "a.csv")
    write(rows[1050:], "b.csv")
    assert build("a.csv", "b.csv", "--reset")["validation"] | {"interval": 0} == whole | {
        "interval": 0
    }


def test_a_recording_that_outweighs_the_others_is_learned_from_and_never_held_out():
    write_logs(takes=1, samples=800)
    write_logs(takes=1, samples=160, seed=1)
    assert not build_logs("--held-out", "h.csv")["validation"]["upper_bound"]
    assert {Path(line["file"]).name for line in read("h.csv")} == {"1-0.csv"}


def test_a_group_with_most_of_the_rows_is_never_held_out():
    write([row | {"site": min(at // 20, 4)} for at, row in enumerate(machines(500))])
    assert build("t.csv", "--label", "state", "--group", "site")["validation"]["rows"] == 80


def test_a_class_with_one_recording_is_not_pruned_away():
    for name, level in {"off.low": 1, "on": 5, "off.high": 9}.items():
        write(columns(volts=[level, level + 0.5] * 25), f"{name}.csv")
    built = build(*Path().glob("*.csv"), "--label-from-filename")
    assert (built["errors"], built["never_answered"]) == (0, [])


def test_one_recording_of_a_class_gives_an_upper_bound():
    write_logs()
    assert not build_logs()["validation"]["upper_bound"]
    write_logs(kinds=["third"], takes=1)
    assert build_logs()["validation"]["upper_bound"]
    assert "accuracy  at most " in treegen("build", "logs", "--name", "t", "--no-pictures").stdout


@pytest.mark.parametrize(("pause", "is_one"), [(100, True), (-70, True), (60_000, False)])
def test_a_dropout_makes_no_second_recording_to_trust(pause, is_one):
    ticks = np.arange(640) * 10 + np.arange(640) // 128 * pause
    write_logs(lambda *given: {"time_ms": ticks} | hum(*given), takes=1, samples=640)
    assert build_logs()["validation"]["upper_bound"] == is_one


def test_the_interval_of_a_log_counts_its_recordings():
    write_logs(takes=5, samples=640)
    figures = build_logs()["validation"]
    assert (figures["rows"], figures["accuracy"]) == (200, 1)
    assert figures["interval"] == pytest.approx([0.7225, 1], abs=1e-4)  # Wilson's, for 10 of 10


def test_two_takes_of_each_class_make_two_folds_that_each_hold_out_every_class():
    write_logs(kinds=("loud", "soft", "still"), takes=2)
    matrix = Matrix(dataset("logs", label_from_folder=True))
    folds = folds_of(matrix, matrix.rows, assigned(matrix, matrix.rows))
    assert [matrix.counts(fold.held_out).tolist() for fold in folds] == [[160] * 3] * 2


def test_a_group_may_come_from_the_path():
    dice = np.random.default_rng(0)
    for person in range(12):
        level = dice.uniform(0, 100)
        for take in range(3):
            cells = (level + dice.normal(0, 0.1, 20)).round(2)
            write(columns(level=cells), f"{'ab'[person % 2]}.p{person}.{take}.csv")
    words = (".", "--label-from-filename", "--no-prune")
    assert build(*words)["validation"]["accuracy"] > 0.9
    figures = build(*words, "--group-pattern", r"p(\d+)")["validation"]
    assert figures["method"] == "5 folds of whole groups"
    assert figures["accuracy"] < 0.75
    for pattern, cause in {"p": "needs a group", "(q)": "finds no", "(csv)": "every path"}.items():
        assert cause in refused("build", *words, "--group-pattern", pattern)


def test_gaps_in_a_column_that_no_rule_reads_cost_no_window():
    def signal(kind, samples, dice):
        has_fix = dice.random() < 0.6
        return hum(kind, samples, dice) | {"gps": dice.normal(size=samples) if has_fix else np.nan}

    write_logs(signal, takes=6)
    built = build_logs()
    assert (built["rows"], built["validation"]["rows"]) == (12 * 33, 12 * 5)
    assert built["validation"]["accuracy"] == report("eval", "t.tree.json", "logs")["accuracy"] == 1
    treegen("build", "logs", "--name", "t", "--check")


def test_even_one_gap_in_an_unread_column_costs_no_window():
    write_logs(samples=1600)
    frame = pd.read_csv("logs/loud/0-0.csv")
    rows = build_logs("--features", "step")["rows"]
    frame.loc[40, "ay"] = np.nan
    frame.to_csv("logs/loud/0-0.csv", index=False)
    assert build_logs("--features", "step", "--reset")["rows"] == rows


def test_a_whole_column_goes_before_a_clearer_one_with_gaps():
    def signal(kind, samples, dice):
        clear = hum(kind, samples, dice)["ax"]
        clear[::64] = np.nan
        return {"clear": clear, "rough": dice.normal(0, (1, 1.7)[kind == "loud"], samples)}

    write_logs(signal, samples=320)
    built = build_logs()
    assert all("rough" in name for name in built["reads"])
    assert built["validation"]["accuracy"] > 0.85


@pytest.mark.parametrize("first", ["outlook", "sky", "weather", "x", "clouds"])
def test_the_textbooks_rows_are_too_few_to_tell(first):
    write(TENNIS.replace("outlook", first))  # the order of the names sets the folds
    built = build()
    assert built["attention"] == []
    assert built["notes"][0].startswith("14 rows are too few to tell")


def test_other_takes_were_not_trained_on_but_a_trimmed_one_was():
    def signal(kind, samples, dice):
        return {"a": dice.normal(0, (4, 40)[kind == "loud"], samples).astype(int)}

    write_logs(signal)
    write_logs(signal, ["soft"], folder="new", seed=1)
    assert build_logs("--test", "new")["attention"] == []
    assert build("logs", "--unset", "window", "--test", "new")["attention"] == []
    pd.read_csv("logs/soft/0-1.csv")[30:].to_csv("new/soft/cut.csv", index=False)
    (line,) = build_logs("--test", "new")["attention"]
    assert line.startswith("130 of the 770 --test rows were trained on")
