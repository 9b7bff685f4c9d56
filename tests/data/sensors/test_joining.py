"""--sensors, and the refusals that offer it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen as library
from tests.data.support import advised, attention, cells, dataset, notes, types
from tests.support.commands import build, refused, report, treegen
from tests.support.generated import model_file
from tests.support.tables import columns, write

BY_CLASS = ("--label-pattern", r"logs/(\w+)/", "--window", 32)
NANOSECONDS = 1_700_000_000 * 10**9


def readings(rows, swing, dice):
    return {axis: dice.normal(0, swing, rows).round(3) for axis in "xyz"}


def export(names=("Accelerometer", "Gyroscope"), clock="epoch", path="{kind}/take{take}/{name}"):
    """Only the second sensor, at half the rate, tells the classes apart."""
    dice = np.random.default_rng(0)
    for number, (kind, take) in enumerate(
        (kind, take) for kind in ("calm", "spin") for take in "012"
    ):
        for at, name in enumerate(names):
            seconds = np.arange(0, 2 + number * 0.3, 0.01 * (1 + at)).round(2)
            times = {
                "epoch": {
                    "time": NANOSECONDS
                    + number * 10**11
                    + (seconds * 100).round().astype(int) * 10**7,
                    "seconds_elapsed": seconds,
                },
                "elapsed": {"Time (s)": seconds},
            }[clock]
            file = Path("logs", path.format(kind=kind, take=take, name=name) + ".csv")
            file.parent.mkdir(parents=True, exist_ok=True)
            swing = 5 if at and kind == "spin" else 1
            pd.DataFrame(times | readings(len(seconds), swing, dice)).to_csv(file, index=False)


def test_each_row_takes_the_latest_sample_of_the_others():
    Path("a").mkdir()
    write(columns(time_ms=[0, 10, 20, 30, 40, 50], x=[9, 1, 8, 2, 7, 3]), "a/fast.csv")
    write(columns(time_s=[0.005, 0.02, 0.045], x=[60, 40, 50]), "a/slow.csv")
    data = dataset("a", label_from_folder=True, sensors="fast,slow")
    assert list(types(data)) == ["fast x", "slow x"]
    assert (cells(data, "fast x"), cells(data, "slow x")) == ([1, 8, 2, 7, 3], [60, 40, 40, 40, 50])
    assert notes(data) == ["passed over 1 row before all sensors start: a/fast.csv, line 2"]
    assert list(types(dataset("a", label_from_folder=True, sensors="slow"))) == ["x"]


@pytest.mark.parametrize("clock", ["epoch", "elapsed"])
@pytest.mark.parametrize("has_metadata", [False, True])
@pytest.mark.parametrize("names", [("Accelerometer", "Gyroscope"), ("wrist", "ankle")])
def test_an_export_is_refused_with_the_option_that_joins_it(names, has_metadata, clock):
    export(names, clock)
    for folder in Path("logs").glob("*/*") if has_metadata else ():
        write("version,device name\n3,Phone\n", folder / "Metadata.csv")
        write("", folder / "Annotation.csv")
    (sensors,) = advised(refused("build", "logs", *BY_CLASS) + " ", "--sensors")
    built = build("logs", *BY_CLASS, *sensors)
    assert built["features"] == [f"{name} {axis}" for name in names for axis in "xyz"]
    assert (built["validation"]["accuracy"] >= 0.95, model_file()["window"]["rate"]) == (True, 100)
    assert report("eval", "t.tree.json", "logs")["accuracy"] == 1
    assert set(library.load("t.tree.json").predict("logs/spin/take1")) == {"spin"}


@pytest.mark.parametrize("have_own_names", [False, True])
def test_the_files_of_several_takes_may_share_a_folder(have_own_names):
    export(("acc", "gyro"), "elapsed", "{kind}/w{take}_{name}")
    for path in Path("logs").glob("*/*gyro.csv") if have_own_names else ():
        path.write_text(path.read_text().replace("x,y,z", "gx,gy,gz"))
    (sensors,) = advised(refused("build", "logs", *BY_CLASS) + " ", "--sensors")
    built = build("logs", *BY_CLASS, *sensors)
    assert (len(built["features"]), built["validation"]["accuracy"]) == (6, 1)


def test_devices_that_record_side_by_side_are_groups():
    export(("left", "right"))
    (group,) = advised(refused("build", "logs", *BY_CLASS) + " ", "--group-pattern")
    assert (
        len(dataset("logs", label_pattern=BY_CLASS[1], group_pattern=group[1]).schema.columns) == 3
    )


def test_takes_of_one_length_by_several_people_are_not_sensors():
    dice = np.random.default_rng(0)
    for path in (f"{kind}/{day}/{who}" for kind in "pq" for day in "ab" for who in ("ann", "bob")):
        Path("logs", path).parent.mkdir(parents=True, exist_ok=True)
        rows = 64 if path[0] == "p" else 96
        write(
            columns(time_ms=range(0, 10 * rows, 10), **readings(rows, 1, dice)), f"logs/{path}.csv"
        )
    assert dataset("logs", label_pattern=BY_CLASS[1]).recordings.max() == 7
    path = Path("logs/q/b/bob.csv")
    path.write_text(path.read_text().replace("\n300,", "\n"))
    message = refused("build", "logs", *BY_CLASS)
    assert "bob.csv, line 32" in message and "--sensors" not in message


@pytest.mark.parametrize("time", ["Time (s)", "Accelerometer Time (s)"])
def test_the_clock_may_be_named(time):
    export(clock="elapsed")
    built = build("logs", *BY_CLASS, "--sensors", "Accelerometer,Gyroscope", "--time", time)
    assert (len(built["features"]), list(built["left_out"])) == (6, [time])
    assert report("eval", "t.tree.json", "logs")["accuracy"] == 1


def test_a_recipe_joins_them_and_a_joined_table_is_answered():
    export()
    treegen("init", "logs", *BY_CLASS, "--sensors", "Accelerometer,Gyroscope", "--name", "t")
    built = report("build", "t.toml", "--no-pictures")
    dice = np.random.default_rng(1)
    write(columns(**{name: dice.normal(0, 1, 64) for name in built["features"]}), "joined.csv")
    assert report("predict", "t.tree.json", "joined.csv")["predictions"] == ["calm"] * 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: None, 'no file of "Gyroscope" beside logs/spin/take1/Accelerometer.csv'),
        (lambda text: text.splitlines()[0], "logs/spin/take1/Gyroscope.csv has no rows"),
        (lambda text: text.replace("\n1700", "\n1800"), "take1/Gyroscope.csv has no samples"),
        (lambda text: text.replace(",0.1,", ",0.1,oops"), "take1/Gyroscope.csv, line 7"),
    ],
    ids=["missing", "empty", "another time", "stray word"],
)
def test_a_damaged_take_is_named(change, cause):
    export()
    path = Path("logs/spin/take1/Gyroscope.csv")
    text = change(path.read_text())
    path.unlink() if text is None else path.write_text(text)
    assert cause in refused("build", "logs", *BY_CLASS, "--sensors", "Accelerometer,Gyroscope")


@pytest.mark.parametrize("names", ["Acelerometer", "Acelerometer,Gyroscope"])
def test_a_misspelt_sensor_is_shown_the_right_name(names):
    export()
    assert "Accelerometer" in refused("build", "logs", *BY_CLASS, "--sensors", names)


def test_a_sensor_that_stops_early_gets_attention():
    export()
    options = {"label_pattern": BY_CLASS[1], "sensors": "Accelerometer,Gyroscope"}
    assert attention(dataset("logs", **options)) == []
    path = Path("logs/spin/take1/Gyroscope.csv")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:41]))
    (warning,) = attention(dataset("logs", **options))
    assert "last sample is repeated: (logs/spin/take1/Gyroscope.csv, line 41)" in warning


def test_files_with_no_clock_are_joined_only_if_their_rows_pair_up():
    Path("a").mkdir()
    write(columns(x=[9, 1, 8]), "a/acc.csv")
    write(columns(x=[5, 7, 6]), "a/gyro.csv")
    assert cells(dataset("a", label_from_folder=True, sensors="acc,gyro"), "gyro x") == [5, 7, 6]
    write(columns(x=[5, 7]), "a/gyro.csv")
    assert "no clock" in refused("build", "a", "--label-from-folder", "--sensors", "acc,gyro")
