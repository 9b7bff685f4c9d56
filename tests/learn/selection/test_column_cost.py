"""--column-cost: a dear column is read only where that pays."""

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import build, refused
from tests.windows.support import build_logs, write_logs


@pytest.fixture
def table():
    """The lab test is always right, and the cheap probe is wrong in one row of ten."""
    dice = np.random.default_rng(0)
    sick = dice.random(2000) < 0.5
    probe = np.where(sick ^ (dice.random(2000) < 0.1), "red", "blue")
    lab = sick * 10 + dice.integers(5, size=2000)
    cells = {"lab": lab, "probe": probe, "state": np.where(sick, "sick", "well")}
    pd.DataFrame(cells).to_csv("t.csv", index=False)


@pytest.mark.parametrize(
    ("costs", "reads"),
    [
        (["lab=7"], ["lab"]),
        (["lab=13"], ["probe"]),
        (["l*=13", "probe=8"], ["lab"]),
        (["*=60"], []),
    ],
)
def test_a_column_must_save_its_cost_in_a_hundred_rows(table, costs, reads):
    built = build("t.csv", *(f"--column-cost={cost}" for cost in costs))
    assert built["reads"] == reads
    expected = {"lab": 1, "probe": 0.9}[reads[0]] if reads else 0.5
    assert built["validation"]["accuracy"] == pytest.approx(expected, abs=0.03)


def test_a_column_that_a_stated_rule_reads_costs_nothing_more(table):
    built = build("t.csv", "--column-cost", "lab=13", "--rule", "lab >= 14: sick")
    assert built["validation"]["accuracy"] == 1


def test_a_cost_on_a_logs_column_covers_all_its_features():
    def signal(kind, samples, dice):
        sizes = (1, 1) if kind == "soft" else (9, 3)
        return {name: dice.normal(0, size, samples) for name, size in zip("ab", sizes, strict=True)}

    write_logs(signal)
    for dear, other in ("ab", "ba"):
        reads = build_logs("--column-cost", f"{dear}=5", "--reset")["reads"]
        assert {name[-1] for name in reads} == {other}


def test_an_unknown_column_is_named(table):
    assert 'Did you mean "probe"' in refused("build", "t.csv", "--column-cost", "prob=1")
