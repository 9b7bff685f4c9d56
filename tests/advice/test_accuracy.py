"""Advice that a poor held-out accuracy brings about."""

import re

import numpy as np
import pytest

from tests.advice.support import LEVELS, STATES, accuracy, line_with, table
from tests.support.commands import build, refused, report
from tests.windows.support import build_logs, write_logs


def test_a_column_that_was_left_out_and_shows_the_class_is_kept():
    taken = []

    def signal(_, samples, dice):
        time = len(taken) + np.arange(samples) / samples
        taken.append(time)
        chip = (25 + time + dice.normal(0, 0.2, samples)).round(2)
        return {"u": dice.normal(size=samples), "v": dice.normal(size=samples), "chip": chip}

    write_logs(signal, takes=8, samples=64)
    line = line_with("no better", build_logs("--features", "mean")["attention"])
    name = re.search('shows in "(.*)", keep it with --type', line)[1]
    assert "mean of chip" in build_logs("--type", f"{name}=float")["reads"]
    assert accuracy("logs") > 0.9


@pytest.mark.usefixtures("one_fold")
def test_eval_shows_why_both_models_fail_on_the_rows_of_a_gate():
    table()
    build()
    swapped = [{"high": "low", "low": "high"}[state] for state in STATES]
    table("new.csv", level=[level + 1 for level in LEVELS], state=swapped)
    gate = ("diff", "t.tree.json", "t.tree.json", "--not-worse", "--data", "new.csv")
    assert "empty cells with `treegen eval`" in refused(*gate)
    assert report("eval", "t.tree.json", "new.csv")["confusion"]["rows"] == [[0, 30, 0], [30, 0, 0]]
