"""diff --not-worse."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from tests.support.commands import ROOT, build, git, refused, report, treegen
from tests.support.tables import machines, write
from treegen.review.diff.gate import sign_flip_test

pytestmark = pytest.mark.usefixtures("unvalidated")

GATE = ("diff", "old.json", "t.tree.json", "--data", "test.csv", "--not-worse")


def heats(limit, rows=400, seed=0):
    return [
        {"heat": row["heat"], "load": row["load"], "state": "hot" if row["heat"] > limit else "ok"}
        for row in machines(rows, seed)
    ]


def two_models(old, new, *words):
    write(old)
    build("t.csv", *words)
    Path("t.tree.json").copy("old.json")
    write(new)
    build("t.csv", "--fresh")


def test_it_fails_only_beyond_chance():
    two_models(heats(60), heats(50))
    write(heats(60, seed=1), "test.csv")
    assert treegen(*GATE, status=1).stdout.splitlines()[-1].startswith("Worse: on 400 rows")
    assert "**Worse" in treegen(*GATE, "--markdown", status=1).stdout
    write(heats(60, 25, seed=1), "test.csv")
    found = report(*GATE)["not_worse"]
    assert found["new_cost"] > found["old_cost"]
    assert "chance may explain" in found["verdict"]
    write(heats(50, seed=1), "test.csv")
    assert report(*GATE)["not_worse"]["verdict"].startswith("Not worse")


@pytest.mark.parametrize(
    ("spoiled", "cause"),
    [
        (lambda row: row | {"state": row["state"].replace("hot", "warm")}, 'the class "warm"'),
        (lambda row: row | {"heat": row["heat"] + 273.15}, "half of their stated accuracy"),
        (lambda row: row | {"heat": ""}, "half of their stated accuracy"),
    ],
)
def test_rows_that_suit_neither_model_do_not_pass(spoiled, cause):
    two_models(heats(60), heats(50))
    write(list(map(spoiled, heats(60, seed=1))), "test.csv")
    assert cause in refused(*GATE)


def test_fewer_mistakes_may_cost_more():
    two_models(heats(40), heats(70), "--cost", "hot:ok=20")
    write(heats(60, seed=1), "test.csv")
    found = report(*GATE, status=1)
    assert found["new"]["accuracy"] > found["old"]["accuracy"]


def test_balanced_weighs_a_rare_class_up():
    two_models(heats(70), heats(87), "--balanced")
    write(heats(80, seed=1), "test.csv")
    found = report(*GATE, status=1)
    assert found["new"]["accuracy"] > found["old"]["accuracy"]


def test_each_refusal_names_its_cause():
    two_models(heats(60), heats(50))
    assert "needs --data" in refused(*GATE[:3], "--not-worse")
    write(heats(50, 150), "test.csv")
    assert "trained the new model" in refused(*GATE)
    write([{"heat": row["heat"]} for row in heats(60, seed=1)], "test.csv")
    assert "needs labels" in refused(*GATE)
    write([{"load": row["load"], "state": row["state"]} for row in heats(50)])
    build("t.csv", "--accept")
    write([{"load": row["load"], "state": row["state"]} for row in heats(50, 900, 1)], "test.csv")
    assert 'lacks "heat", which the old one reads' in refused(*GATE)


def test_rows_that_perhaps_trained_do_not_pass_in_silence():
    two_models(heats(50), heats(60))
    write([{"heat": row["heat"], "state": row["state"]} for row in heats(60, 150)], "test.csv")
    assert "may have trained the new model" in report(*GATE)["not_worse"]["verdict"]


def test_a_group_is_one_case_but_a_few_groups_can_fail():
    def at_sites(rows, sites):
        ordered = sorted(rows, key=lambda row: row["heat"])
        return [row | {"site": f"s{at * sites // len(rows)}"} for at, row in enumerate(ordered)]

    two_models(at_sites(heats(60), 7), at_sites(heats(25), 7), "--group", "site")
    write(at_sites(heats(60, seed=1), 3), "test.csv")
    assert report(*GATE, status=1)["not_worse"]["cases"] == 3
    write(at_sites([row for row in heats(60, 900, 1) if not 30 < row["heat"] < 60], 20), "test.csv")
    found = report(*GATE)["not_worse"]
    assert found["new_cost"] > found["old_cost"] + 20


def test_windows_of_two_lengths_cannot_be_compared():
    def log(seed):
        dice = np.random.default_rng(seed)
        takes = [("calm", 0.1), ("rough", 1)] * 2
        return [
            {"x": x, "state": s} for s, size in takes for x in dice.normal(0, size, 64).round(2)
        ]

    write(log(0))
    build("t.csv", "--window", 16, "--features", "std")
    Path("t.tree.json").copy("old.json")
    write(log(1), "test.csv")
    assert report(*GATE)["not_worse"]["unit"] == "recording"
    build("t.csv", "--window", 32)
    assert "the same windows" in refused(*GATE)


def test_equal_losses_give_the_binomial_tail():
    assert sign_flip_test(np.array([1.0] * 5 + [0] * 9)) == 1 / 32
    assert sign_flip_test(np.array([1.0] * 20 + [-1] * 10)) == pytest.approx(0.0494, abs=0.002)
    assert sign_flip_test(np.zeros(3)) == 1


def test_the_workflow_passes_a_first_model_and_fails_a_worse_one():
    page = (ROOT / "docs/build-systems.md").read_text(encoding="utf-8")
    (step,) = re.findall(r"run: >.*\n((?: {10}.*\n)+)", page)
    write(heats(60, seed=1), "pump-test.csv")
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    for limit, status in [(60, 0), (40, 1)]:
        write(heats(limit), "pump.csv")
        treegen("build", "pump.csv", "--no-pictures")
        git("add", ".")
        git("commit", "-m", "Train")
        treegen(*shlex.split(step)[1:], status=status)
