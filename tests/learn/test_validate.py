import random

from tests.support.commands import build, treegen
from tests.support.tables import columns, machines, write


def recordings():
    """Each recording has its own level and a class by chance, so levels predict nothing new."""
    dice = random.Random(0)
    takes = [(f"take {n}", dice.uniform(0, 1000), dice.choice(["walk", "run"])) for n in range(60)]
    return [
        {"take": take, "level": round(level + dice.gauss(0, 0.1), 2), "label": label}
        for take, level, label in takes
        for _ in range(20)
    ]


def test_the_estimate_never_comes_from_rows_that_chose_the_tree():
    write(machines(600, noise=1))
    built = build("t.csv", "--no-prune")
    assert built["errors"] == 0
    assert built["validation"]["accuracy"] < 0.42


def test_copies_of_a_row_do_not_flatter():
    write(machines(200, noise=1) * 5)
    assert build("t.csv", "--no-prune")["validation"]["accuracy"] < 0.45


def test_groups_stay_on_one_side_and_are_no_feature():
    write(recordings())
    assert build("t.csv", "--drop", "take")["validation"]["accuracy"] > 0.9
    built = build("t.csv", "--group", "take", "--reset")
    assert built["features"] == ["level"]
    assert built["validation"]["accuracy"] < 0.7


def test_a_log_is_validated_on_blocks_of_time():
    rows = recordings()
    write([row | {"take": f"2024-01-01 {at // 60:02}:{at % 60:02}"} for at, row in enumerate(rows)])
    validation = build()["validation"]
    assert validation["method"] == "5 blocks of time"
    assert validation["accuracy"] < 0.7


def test_the_summary_gives_the_method_the_baseline_and_the_test_rows():
    write(columns(x=range(40), label=["low"] * 30 + ["high"] * 10))
    write(columns(x=[1, 2, 3, 39], label=["low", "low", "high", "high"]), "new.csv")
    summary = treegen("build", "t.csv", "--test", "new.csv", "--no-pictures").stdout
    assert "40 held-out rows (5 shuffled folds); majority-class baseline 75.00%" in summary
    assert "75.00% on 4 test rows; majority-class baseline 50.00%" in summary
