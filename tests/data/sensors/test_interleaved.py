"""Machines or sensors that take turns in one file never share a window."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen as library
from tests.data.support import advised, dataset
from tests.support.commands import build, refused, report
from tests.support.generated import model_file
from tests.support.tables import columns, write

ROWS = 640
WINDOW = ("t.csv", "--window", 32)


def machines(names=("m1", "m2"), column="id", stagger=0, level=500, every=(1, 1)):
    """Each machine is steady for half of the time, and then shaky."""
    dice, parts = np.random.default_rng(0), []
    for at, name in enumerate(names):
        steps = np.arange(0, ROWS, every[min(at, 1)])
        is_shaky = steps >= ROWS // 2
        value = at * level + dice.normal(0, 1, len(steps)) * np.where(is_shaky, 20, 2)
        part = {column: name, "time_ms": 10 * steps + stagger * at, "value": value.round(1)}
        parts.append(pd.DataFrame(part | {"label": np.where(is_shaky, "shaky", "steady")}))
    return pd.concat(parts).sort_values("time_ms", kind="stable")


def in_blocks(frame):
    return frame.iloc[np.lexsort((frame["id"], frame["time_ms"] // 400))]


def in_any_order(frame):
    arrival = frame["time_ms"] + np.random.default_rng(0).uniform(0, 9, len(frame))
    return frame.iloc[arrival.argsort()].drop(columns="time_ms")


FLEETS = {
    "the same times": machines(),
    "alike": machines(level=0),
    "alike and staggered": machines(level=0, stagger=5),
    "numbered": machines((1, 2, 3), "node", level=0),
    "numbered and staggered": machines((7, 9), "src", stagger=5),
    "no clock": machines().drop(columns="time_ms"),
    "no clock and no order": in_any_order(machines(column="from")),
    "in blocks": in_blocks(machines()),
    "twelve": machines([f"pump {at}" for at in range(12)], "asset", level=0),
}


@pytest.mark.parametrize("fleet", FLEETS)
def test_machines_are_refused_with_the_group_that_parts_them(fleet):
    frame = FLEETS[fleet]
    frame.to_csv("t.csv", index=False)
    (group,) = advised(refused("build", *WINDOW), "--group")
    assert group[1] == frame.columns[0]
    built = build(*WINDOW, *group)
    assert built["validation"]["accuracy"] >= 0.95
    assert model_file()["window"]["rate"] == (100 if "time_ms" in frame else None)


def test_dropping_the_column_does_not_part_them():
    machines().to_csv("t.csv", index=False)
    assert "--group id" in refused("build", *WINDOW, "--drop", "id")


def test_single_rows_are_not_mixed_and_need_no_group():
    machines().to_csv("t.csv", index=False)
    assert len(dataset().labels) == 2 * ROWS


def test_a_model_refuses_to_answer_them_mixed():
    machines(("m1",)).drop(columns="id").to_csv("t.csv", index=False)
    build(*WINDOW)
    machines().to_csv("new.csv", index=False)
    assert "take turns" in refused("predict", "t.tree.json", "new.csv")


@pytest.mark.parametrize("every", [(1, 1), (1, 4)])
@pytest.mark.parametrize("has_clock", [True, False])
def test_the_sensors_in_one_file_are_joined(every, has_clock):
    frame = machines(("acc", "gyr"), "sensor", every=every)
    frame = frame if has_clock else frame.drop(columns="time_ms")
    frame.to_csv("t.csv", index=False)
    (sensors,) = advised(refused("build", *WINDOW), "--sensors")
    built = build(*WINDOW, *sensors)
    assert built["features"] == ["acc value", "gyr value"]
    assert report("eval", "t.tree.json", "t.csv")["accuracy"] >= 0.9
    tree = library.train(frame, window=32, sensors=["acc", "gyr"])
    assert tree.evaluate(frame).accuracy >= 0.9


@pytest.mark.parametrize("tags", [("accel: ", "gyro: "), ("00> ", "01> "), ("imu0: ", "imu_b: ")])
@pytest.mark.parametrize("time", ["", "I ({}) "])
def test_prefixes_that_take_turns_are_sensors_too(tags, time):
    rows = machines(tags).itertuples(index=False)
    write("".join(f"{time.format(t)}{tag}{value},{label}\n" for tag, t, value, label in rows))
    words = (*WINDOW, "--columns", "x,label")
    (sensors,) = advised(refused("build", *words), "--sensors")
    built = build(*words, *sensors)
    assert (len(built["features"]), built["validation"]["accuracy"] >= 0.9) == (2, True)


@pytest.mark.parametrize(
    "column",
    [
        lambda value: np.arange(ROWS) % 4,
        lambda value: np.arange(ROWS) % 2,
        lambda value: np.where(value > 0, "up", "down"),
        lambda value: np.sign(value).astype(int),
        lambda value: np.resize(["on"] * 20 + ["off"] * 20, ROWS),
        lambda value: np.random.default_rng(1).choice(list("abc"), ROWS),
    ],
    ids=["rolling counter", "toggle", "direction", "sign", "state", "noise"],
)
def test_an_ordinary_column_of_few_values_is_a_reading(column):
    frame = machines(("m1",)).drop(columns="id")
    frame.insert(1, "other", column(frame["value"]))
    frame.to_csv("t.csv", index=False)
    assert dataset(window=32).recordings.max() == 0


def test_a_column_can_be_declared_a_reading():
    machines(column="phase", stagger=5).to_csv("t.csv", index=False)
    (declared,) = advised(refused("build", *WINDOW) + " ", "--type")
    assert "phase" in build(*WINDOW, *declared)["features"]
    assert report("eval", "t.tree.json", "t.csv")["rows"] == 40


@pytest.mark.parametrize(
    ("forms", "features"),
    [
        (("I ({t}) acc: {x},{y}", "I ({t}) temp: {y}"), 3),
        (("acc: {x},{y}", "temp: {y}"), 3),
        ((">ax:{x}", ">ay:{y}"), 2),
        (("{t},acc,{x}", "{t},gyro,{y}"), 2),
    ],
)
def test_sensors_of_any_width_are_joined_in_each_take_of_a_folder(forms, features):
    dice = np.random.default_rng(0)
    for path, swing in {"calm/t1": 5, "calm/t2": 5, "busy/t1": 90, "busy/t2": 90}.items():
        samples = enumerate(dice.normal(0, swing, (128, 2)).astype(int).tolist())
        rows = (form.format(t=10 * at, x=x, y=y) for at, (x, y) in samples for form in forms)
        Path("logs", path).parent.mkdir(parents=True, exist_ok=True)
        write("\n".join([*rows, ""]), f"logs/{path}.log")
    words = ("logs", "--label-from-folder", "--window", 32)
    (sensors,) = advised(refused("build", *words) + " ", "--sensors")
    built = build(*words, *sensors)
    assert (len(built["features"]), built["validation"]["rows"]) == (features, 16)
    assert report("eval", "t.tree.json", "logs")["accuracy"] == 1
    assert "nonesuch" in refused("build", *words, "--sensors", f"{sensors[1]},nonesuch")


def test_prefixes_may_be_the_group_or_the_label():
    rows = machines(("a: ", "b: ")).itertuples(index=False)
    write("".join(f"{tag}{value},{label}\n" for tag, _, value, label in rows))
    words = (*WINDOW, "--columns", "x,label")
    (group,) = advised(refused("build", *words) + " ", "--group")
    assert build(*words, *group)["validation"]["accuracy"] >= 0.95
    assert report("eval", "t.tree.json", "t.csv")["rows"] == 40
    assert dataset(label="monitor tag").schema.classes == ["a", "b"]


def test_a_periodic_reading_under_a_coarse_clock_names_no_signals():
    steps = np.arange(ROWS)
    current = (350 * np.sin(steps * np.pi / 16 + 0.1)).round().astype(int)
    write(columns(millis=steps * 5 // 8, current=current))
    assert dataset(label_from_filename=True, window=32).recordings.max() == 0
