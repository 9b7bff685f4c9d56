"""Which tables are logs, which columns are their clocks, and where their recordings end."""

import itertools
import math
import random
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from tests.data.support import capture, cells, dataset, halves, if_read, noise
from tests.support.commands import build
from tests.support.tables import columns, write
from treegen.data.matching import read_for
from treegen.data.time.recordings import recordings_for
from treegen.model.file.load import load

ROWS = 120
START = datetime(2024, 1, 31, 23, 59, 30)
TIME, COUNTER = "a date or time", "a counter"


def stamps(form, step=1.0):
    return [(START + timedelta(seconds=at * step)).strftime(form) for at in range(ROWS)]


def jittery(step):
    dice = random.Random(0)
    return [at * step + dice.randrange(step // 2) for at in range(ROWS)]


def log(**clocks):
    return columns(**clocks, x=noise(ROWS), label=halves(ROWS))


def sizes(data):
    """Of the runs of one class within the recordings."""
    return np.bincount(data.spans).tolist()


def drifting(rows, seed):
    return np.cumsum(noise(rows, seed)).round(2).tolist()


@pytest.mark.parametrize(
    ("name", "ticks", "reason", "period"),
    [
        ("when", stamps("%Y-%m-%d %H:%M:%S"), TIME, 1),
        ("when", stamps("%Y-%m-%dT%H:%M:%S.%f+01:00", 0.02), TIME, 0.02),
        ("when", stamps("%d.%m.%Y %H:%M:%S"), TIME, 1),
        ("when", stamps("%m/%d/%Y %I:%M:%S %p"), TIME, 1),
        ("when", stamps("%a %b %d %H:%M:%S %Y"), TIME, 1),
        ("when", stamps("%Y-%m-%d %H:%M:%S:%f", 0.5), TIME, 0.5),
        ("when", stamps("%Y%m%d_%H%M%S"), TIME, 1),
        ("when", stamps("%H:%M:%S"), TIME, 1),
        ("when", stamps("%d/%m/%y", 86_400), TIME, 86_400),
        ("rtc", [f"2024/1/5 9:{at // 60}:{at % 60}" for at in range(ROWS)], TIME, 1),
        ("rtc", stamps("%Y-%m-%d %H:%M:%S +0100 CET"), TIME, 1),
        ("run", [f"{at // 24} days {at % 24:02}:00:00" for at in range(ROWS)], TIME, 3_600),
        ("run", [f"{at + 50}:00:00" for at in range(ROWS)], TIME, 3_600),
        ("logged", [1_000 + 20 * at for at in range(ROWS)], TIME, None),
        ("logged", [1_700_000_000_000 + 20 * at for at in range(ROWS)], TIME, 0.02),
        ("Time (s)", [at / 100 for at in range(ROWS)], TIME, 0.01),
        ("t [µs]", [2_050 + 500 * at for at in range(ROWS)], TIME, 0.0005),
        ("millis", jittery(100), TIME, 0.1),
        ("kello", jittery(100), TIME, None),
        ("t", [2_050 + 50 * at for at in range(ROWS)], TIME, None),
        ("CNT", list(range(ROWS)), COUNTER, None),
        ("packet", [(200 + at) % 256 for at in range(ROWS)], COUNTER, None),
    ],
)
def test_a_clock_is_left_out_and_makes_a_log(name, ticks, reason, period):
    write(log(**{name: ticks}))
    data = dataset()
    assert (data.left_out, sizes(data)) == ({name: reason}, [60, 60])
    assert data.rates.periods.get("t.csv") == (period and pytest.approx(period, rel=0.01))
    assert sizes(dataset(drop=[name])) == [60, 60]


@pytest.mark.parametrize(
    ("name", "readings"),
    [
        ("response_time_ms", random.Random(0).choices(range(100, 160), k=ROWS)),
        ("cycle time", random.Random(0).sample(range(9_000), ROWS)),
        ("up_to_date", random.Random(0).choices([0, 1], k=ROWS)),
        ("error_count", random.Random(0).choices(range(30), k=ROWS)),
        ("wear", [at % 30 * 3 for at in range(ROWS)]),
        ("day", random.Random(0).sample(range(1, ROWS + 1), ROWS)),
    ],
)
def test_a_reading_stays_whatever_its_name(name, readings):
    write(columns(x=noise(ROWS), **{name: readings}, label=halves(ROWS)))
    data = dataset()
    assert (data.left_out, if_read(data), data.recordings) == ({}, {}, None)


def test_a_rising_column_that_cannot_be_told_is_in_doubt_until_the_user_says():
    write(log(level=[20 + at / 4 for at in range(ROWS)]))
    (line,) = build()["attention"]
    assert "--drop level" in line
    assert "--type level=float" in line
    assert build("t.csv", "--type", "level=float")["attention"] == []


def test_a_column_that_starts_anew_in_each_file_is_a_clock():
    for name, rows in (("walk.csv", 30), ("run.csv", 90)):
        write(columns(x=noise(rows, name), aika=[at / 50 for at in range(rows)]), name)
    assert dataset(".", label_from_filename=True).left_out == {"aika": TIME}


def test_a_first_column_with_no_name_that_rises_evenly_is_a_clock():
    write("".join(f"{at * 10},{x},{'pq'[x > 0]}\n" for at, x in enumerate(noise(ROWS))))
    assert dataset(label="3").left_out == {"column1": TIME}


@pytest.mark.parametrize("drop", [[], ["Id"]])
def test_row_numbers_make_no_log(drop):
    write(log(Id=range(1, ROWS + 1)))
    assert dataset(drop=drop).recordings is None


def test_a_dropped_column_need_not_be_readable():
    write("x\tw\tlabel\n1\t1,234\tp\n2\t5,678\tq\n")
    assert dataset(drop=["w"], skip_bad_rows=True).left_out == {"w": "--drop"}


def test_the_only_feature_is_never_left_out():
    write(columns(time=range(ROWS), label=halves(ROWS)))
    built = build()
    assert (built["reads"], built["left_out"]) == (["time"], {})
    assert "only feature" in built["attention"][0]
    assert build()["attention"] == built["attention"]


def test_a_date_and_a_time_of_day_are_one_clock():
    rows = log(date=stamps("%d.%m.%Y"), time=stamps("%H:%M:%S"))
    write(random.Random(0).sample(rows, ROWS))
    assert cells(dataset(), "x") == noise(ROWS)


@pytest.mark.parametrize("order", [reversed, lambda rows: random.Random(0).sample(rows, ROWS)])
@pytest.mark.parametrize("ticks", [stamps("%d.%m.%Y %H:%M:%S"), jittery(100)])
def test_a_log_is_put_in_order_of_time(order, ticks):
    write(list(order(log(millis=ticks))))
    data = dataset()
    assert (cells(data, "x"), sizes(data)) == (noise(ROWS), [60, 60])


def test_a_recording_ends_where_the_clock_jumps_and_not_at_a_lost_sample():
    ticks = [*range(0, 200, 10), *range(9_000, 9_100, 10), *range(9_110, 9_410, 10)]
    write(log(millis=ticks + [*range(0, 300, 10)] * 2))
    assert sizes(dataset()) == [20, 40, 30, 30]


def test_a_recording_ends_with_its_file_its_group_and_a_stretch_with_no_label():
    labels = ["idle"] * 40 + [""] * 20 + ["idle"] * 20 + ["busy"] * 40
    rows = columns(node="ab" * 60, millis=range(0, 1200, 10), x=noise(ROWS), label=labels)
    write(rows[:100], "a.csv")
    write(rows[100:], "b.csv")
    data = dataset(".", group="node")
    assert sizes(data) == [20, 10, 10] * 2 + [10, 10]
    assert np.bincount(data.recordings).tolist() == [20, 20] * 2 + [10, 10]  # not with its class
    assert data.files.tolist() == [0] * 80 + [1] * 20
    assert cells(data, "x")[:20] == noise(ROWS)[:40:2]


def test_readings_that_change_little_make_a_log():
    rows = columns(slow=drifting(400, 1), a=noise(400, 2), b=noise(400, 3), label=halves(400))
    write(rows)
    assert sizes(dataset()) == [200, 200]
    write(random.Random(0).sample(rows, 400))
    assert dataset().recordings is None


def test_paths_and_windows_make_a_log():
    capture("walk.csv")
    capture("run.csv")
    assert sizes(dataset(".", label_from_filename=True)) == [20, 20]
    write(log())
    assert sizes(dataset(window=8)) == [60, 60]


def _sizes_and_areas():
    pairs = zip(noise(600, 1, 10), noise(600, 2), strict=True)
    return [{"size": a, "area": round(a * a + b, 2), "label": "pq"[a + b > 10]} for a, b in pairs]


def _grid():
    points = itertools.product(range(40), range(40))
    return [
        {"a": a, "b": b, "c": round(math.sin(b / 5), 3), "label": "pq"[a > b]} for a, b in points
    ]


def _by_kind():
    kinds = [at // 30 for at in range(600)]
    weights = [round(5 * (k * 7 % 20) + n, 2) for k, n in zip(kinds, noise(600), strict=True)]
    return columns(kind=[f"k{k:02}" for k in kinds], weight=weights, label=halves(600))


@pytest.mark.parametrize(
    "rows",
    [
        sorted(_sizes_and_areas(), key=lambda row: row["size"]),
        sorted(_sizes_and_areas(), key=lambda row: row["label"]),
        sorted(_sizes_and_areas(), key=lambda row: (row["label"], -row["size"])),
        _by_kind(),
        _grid(),
    ],
    ids=["by a number", "by class", "by both", "by a category", "a grid"],
)
def test_a_sorted_or_enumerated_table_is_no_log(rows):
    write(rows)
    assert dataset().recordings is None


def test_the_recordings_of_a_file_with_no_label():
    write(log(millis=range(0, 1200, 10)))
    build()
    ticks = [*range(5_000, 4_900, -10), *range(40, -10, -10)]
    write(columns(x=noise(15), millis=ticks), "new.csv")
    model = load(Path("t.tree.json"))
    rows, numbers, rates, *_ = recordings_for(model, read_for(model, [Path("new.csv")], {}, False))
    assert (rows.tolist(), numbers.tolist()) == (list(range(14, -1, -1)), [0] * 5 + [1] * 10)
    assert rates.periods == {"new.csv": pytest.approx(0.01)}


@pytest.mark.parametrize(
    ("name", "role", "is_log"), [("t", TIME, True), ("index", "a row number", False)]
)
def test_the_name_tells_a_clock_from_a_row_number(name, role, is_log):
    write(log(**{name: range(1, ROWS + 1)}))
    data = dataset()
    assert (data.left_out, data.recordings is not None) == ({name: role}, is_log)


def test_a_dropped_column_that_merely_rises_is_the_clock():
    write(log(aika=[at / 10 + 99 * (at >= 30) for at in range(ROWS)]))
    assert "may be a clock" in if_read(dataset())["aika"]
    assert sizes(dataset(drop=["aika"])) == [30, 30, 60]


def test_a_rebuild_keeps_its_clock_where_the_new_rows_would_not_show_it():
    write(log(kello=jittery(100)))
    assert build()["left_out"] == {"kello": TIME}
    write(log(kello=[at**2 for at in range(ROWS)]))
    assert dataset().left_out == {}
    assert build()["left_out"] == {"kello": TIME}
