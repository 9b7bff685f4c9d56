"""A change of unit stops a rebuild even if only the new rows have it, and mere growth does not."""

import random

import pytest

from tests.model.file.test_format_2 import log_rows
from tests.support.commands import build, refused
from tests.support.tables import write

pytestmark = pytest.mark.usefixtures("unvalidated")

REBUILD = ("build", "t.csv", "--no-pictures")


def readings(rows, low, high, seed=0, unit=lambda x: x, column="x"):
    """The class follows x, and no rule reads `other`."""
    dice, table = random.Random(seed), []
    for _ in range(rows):
        row = {"x": dice.uniform(low, high), "other": dice.uniform(low, high)}
        state = "high" if row["x"] > (low + high) / 2 else "low"
        row[column] = unit(row[column])
        table.append({name: round(x, 4) for name, x in row.items()} | {"state": state})
    return table


def grown(old, new):
    write(old)
    build("t.csv", "--max-depth", 1)
    write(old + new)


@pytest.mark.parametrize(
    ("low", "high", "unit"),
    [
        (295, 305, lambda kelvin: kelvin - 273.15),
        (0, 100, lambda celsius: celsius * 1.8 + 32),
        (0, 5, lambda volts: volts * 1000),
        (12, 90, lambda percent: percent / 100),
        (-2000, 2000, lambda millivolts: millivolts / 1000),
    ],
)
def test_new_rows_in_another_unit_stop(low, high, unit):
    grown(readings(400, low, high), readings(80, low, high, 1, unit))
    assert 'readings of "x", most of the new ones' in refused(*REBUILD)
    assert "most of the new ones" in build("t.csv", "--accept")["attention"][0]
    assert build()["attention"] == []


def test_mixed_units_in_a_column_that_no_rule_reads_get_attention():
    grown(readings(400, 295, 305), readings(80, 295, 305, 1, lambda x: x - 273.15, "other"))
    assert '80 readings of "other"' in build()["attention"][0]


def test_old_rows_may_be_rounded_anew_as_new_ones_come():
    old = readings(400, 295, 305)
    grown(old, [])
    rounded = [row | {"other": round(row["other"], 1)} for row in old]
    write(rounded + readings(80, 295, 305, 1, lambda x: x - 273.15))
    assert "80 readings" in refused(*REBUILD)


def test_old_rows_may_go_as_new_ones_come():
    old = readings(400, 295, 305)
    grown(old, [])
    write(old[100:] + readings(85, 295, 305, 1) + readings(15, 295, 305, 2, lambda x: x - 273.15))
    build()  # the far ones are few among the new rows, though the table did not grow
    grown(old, [])
    write(old[100:] + readings(100, 295, 305, 1, lambda x: x - 273.15))
    assert "100 readings" in refused(*REBUILD)


def test_whole_millivolts_may_widen_to_volts():
    grown(readings(400, 0, 3300, unit=round), readings(80, 0, 3300, 1, lambda x: x / 1000))
    assert "next to zero" in refused(*REBUILD)


@pytest.mark.parametrize(
    "new",
    [
        readings(5, 500, 600, 1),
        readings(80, 100, 200, 1) + readings(20, 500, 600, 2),
        readings(300, 200, 275, 1),  # it goes on rising at the same pace
        [row | {"state": "fault"} for row in readings(80, 500, 600, 1)],
        [row | {"state": "high"} for row in readings(80, 230, 290, 1)],
    ],
    ids=["a handful", "a few extremes", "a steady rise", "a new class", "one class goes further"],
)
def test_growth_does_not_stop(new):
    grown(readings(400, 100, 200), new)
    build()


@pytest.mark.parametrize("stay", [400, 0])
@pytest.mark.parametrize("rows", [400, 450])
def test_a_skewed_column_does_not_stop(stay, rows):
    old, new = (
        readings(count, 0, 1, seed, lambda x: 1000 * (0.5 + x) ** 30)
        for seed, count in enumerate([400, rows])
    )
    grown(old, [])
    write(old[:stay] + new)
    build()


def test_a_new_recording_in_another_unit_stops():
    def log(seed, rows, factor=1):
        return [{"az": r["az"] * factor, "state": r["state"]} for r in log_rows(seed)[:rows]]

    write(log(0, 1152))
    build("t.csv", "--window", 32, "--features", "std")
    write(log(0, 1152) + log(1, 192, factor=9.81))
    assert '192 readings of "az"' in refused(*REBUILD)
    write(log(0, 1152) + log(1, 192))
    build()
