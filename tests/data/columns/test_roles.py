"""The tree learns from readings, and from no id, clock, drift or part of the label."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen as library
from tests.data.support import advised, attention, dataset, halves, if_read, noise, notes
from tests.support.commands import build, refused, report, rules, treegen
from tests.support.generated import lint, model_file
from tests.support.tables import TENNIS, columns, machines, write
from tests.windows.support import build_logs, hum, write_logs

ROWS = 120


@pytest.mark.parametrize("day", ["D{}", "{}", "day {:02}"])
def test_the_textbooks_table_with_its_day_column(day):
    head, *lines = TENNIS.splitlines()
    write("\n".join([f"day,{head}", *(f"{day.format(n)},{x}" for n, x in enumerate(lines, 1))]))
    assert list(build()["left_out"]) == ["day"]
    assert model_file()["tree"][0]["test"] == "outlook"
    lint(Path("t.h"))
    assert build("t.csv", "--classic")["leaves"] == 5
    assert "outlook = overcast: yes" in rules()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("animal", ["cat", "dog", "eel", "fox", "gnu", "hen"]),
        ("sample", ["s1", "s2", "s3", "s4"]),
        ("sample", [1, 2, 3, 4, 5, 6]),
        ("operator", ["ann@example.com", "bo@example.org"] * 30),
        ("board", ["00:1a:2b:3c:4d:5e", "00:1a:2b:3c:4d:6f"] * 30),
        ("record_id", list(range(1, 21)) * 3),
        ("wearer_id", ["u1", "u2", "u3"] * 20),
    ],
)
def test_an_id_is_left_out_of_a_table_of_any_size(name, values):
    write(columns(**{name: values}, x=noise(len(values)), label=halves(len(values))))
    assert list(dataset().left_out) == [name]
    assert dataset(type=[f"{name}=category"]).left_out == {}


@pytest.mark.parametrize(("spell", "warned"), [("person", True), ("row", False)])
def test_an_id_whose_rows_share_their_class_may_be_a_group(spell, warned):
    people = random.Random(0).choices(range(12), k=ROWS)
    labels = ["ab"[(person if spell == "person" else at) % 2] for at, person in enumerate(people)]
    write(columns(mail=[f"p{n}@example.com" for n in people], x=noise(ROWS), label=labels))
    assert any("--group mail" in line for line in attention(dataset())) == warned


def test_a_few_codes_named_like_an_id_are_a_reading():
    write(
        columns(
            can_id=random.Random(0).choices([256, 300, 512], k=ROWS),
            x=noise(ROWS),
            label=halves(ROWS),
        )
    )
    assert dataset().left_out == {}


def test_a_count_within_each_group_and_another_name_for_it_are_left_out():
    people = [at // 20 for at in range(ROWS)]
    cells = columns(
        who=people,
        nickname=["abcdef"[person] * 3 for person in people],
        attempt=[at % 20 + 7 for at in range(ROWS)],
        age=[20 + 7 * person for person in people],
        label=halves(20) * 6,
    )
    write(cells)
    assert dataset(group="who").left_out == {
        "who": "--group",
        "nickname": "an id",
        "attempt": "a row number",
    }


def one_hot(seed=0, names=("is_good", "is_hot", "is_unsafe")):
    rows = machines(300, seed)
    states = [row.pop("state") for row in rows]
    flags = [
        dict(zip(names, (s == "good", s == "hot", s == "unsafe"), strict=True)) for s in states
    ]
    return [
        row | {n: int(f) for n, f in each.items()} for row, each in zip(rows, flags, strict=True)
    ]


@pytest.mark.parametrize("names", [("is_good", "is_hot", "is_unsafe"), ("good", "hot", "unsafe")])
def test_the_siblings_of_a_one_hot_label_are_left_out(names):
    write(one_hot(names=names))
    built = build("t.csv", "--label", names[1])
    assert (set(built["left_out"]), built["reads"]) == ({names[0], names[2]}, ["heat"])


def test_a_glob_takes_one_hot_columns_as_one_label():
    write(one_hot())
    (note,) = notes(dataset(label="is_hot"))
    built = build("t.csv", *advised(note, "--label")[0])
    assert list(built["validation"]["recall"]) == ["is_good", "is_hot", "is_unsafe"]
    assert built["features"] == ["heat", "load", "mode", "door"]
    write(one_hot(seed=1), "new.csv")
    assert report("eval", "t.tree.json", "new.csv")["accuracy"] > 0.95
    treegen("build", "t.csv", "--check")
    frame = pd.DataFrame(one_hot())
    assert library.train(frame, "is_*").evaluate(frame).accuracy == 1


def test_a_one_hot_row_has_at_most_one_class():
    rows = one_hot()
    none = dict.fromkeys(["is_good", "is_hot", "is_unsafe"], 0)
    write([rows[0] | none, *rows[1:]])
    assert notes(dataset(label="is_*")) == ["skipped 1 row with no label"]
    write([*rows, rows[0] | {"is_good": 1, "is_hot": 1}])
    assert 'line 302: both "is_good" and "is_hot"' in refused("build", "t.csv", "--label", "is_*")
    write([row | {"is_level": 7} for row in rows])
    assert "neither 0 nor 1" in refused("build", "t.csv", "--label", "is_*")
    build("t.csv", "--label", "is_*", "--drop", "is_level")


def test_a_guessed_label_is_corrected_on_the_next_build():
    write(machines(200))
    build("t.csv", "--max-depth", 3)
    built = build("t.csv", "--label", "mode")
    assert (built["label"], built["remembered"]) == ("mode", {"max_depth": 3})
    assert "starts anew" in built["notes"][0]
    assert "--reset" in refused("build", "t.csv", "--label", "door")


@pytest.mark.parametrize("name", ["speed (m/s)", "pulse_ms", "wait time"])
def test_a_shuffled_sweep_is_a_reading_whatever_its_unit(name):
    sweep = random.Random(0).sample([at / 10 for at in range(ROWS)], ROWS)
    write(columns(**{name: sweep}, x=noise(ROWS), label=["ab"[each > 5] for each in sweep]))
    assert (dataset().left_out, dataset().recordings) == ({}, None)


def test_a_speed_that_rises_evenly_is_no_clock():
    write(
        columns(
            **{"speed (m/s)": [at / 10 for at in range(ROWS)]}, x=noise(ROWS), label=halves(ROWS)
        )
    )
    assert dataset().left_out == {}


def test_a_clock_that_slips_once_is_a_clock_and_ends_the_recording():
    for name, slip in (("walk", 0), ("run", 25)):
        ticks = [(at - slip * (at >= 70)) / 50 for at in range(ROWS)]
        write(columns(x=noise(ROWS, name), aika=ticks), f"{name}.csv")
    data = dataset(".", label_from_filename=True)
    assert (list(data.left_out), np.bincount(data.recordings).tolist()) == (["aika"], [70, 50, 120])


def test_time_names_the_clock():
    ticks = [at**2 + 9999 * (at >= 30) for at in range(ROWS)]
    write(columns(x=noise(ROWS), odometer=ticks, label=halves(ROWS))[::-1])
    assert dataset().left_out == {}
    data = dataset(time="odometer")
    assert (list(data.left_out), np.bincount(data.recordings).tolist()) == (
        ["odometer"],
        [30, 90],
    )
    write(machines(50))
    assert "neither numbers nor dates" in refused("build", "t.csv", "--time", "mode")
    assert "is the label" in refused("build", "t.csv", "--label", "state", "--time", "state")


def test_time_none_makes_no_log_and_leaves_out_only_dates():
    days = [f"2024-03-{at % 28 + 1:02}" for at in range(ROWS)]
    write(columns(date=days, time=range(ROWS), x=noise(ROWS), label=halves(ROWS)))
    assert list(build()["left_out"]) == ["date", "time"]
    built = build("t.csv", "--time", "none", "--fresh")
    assert (list(built["left_out"]), built["reads"]) == (["date"], ["time"])
    assert built["validation"]["method"] == "5 shuffled folds"
    assert "--time none says" in refused("build", "t.csv", "--window", 8)


@pytest.mark.parametrize(
    "clock",
    [
        {},
        {"tick": np.arange(160) * 7},
        {"seconds": np.arange(160) // 100},
        {"time_ms": np.arange(160) * 10},
    ],
    ids=["none", "of unknown unit", "coarse", "agreeing"],
)
def test_rate_states_the_sample_rate(clock):
    write_logs(lambda *given: clock | hum(*given))
    build_logs("--rate", 104.5)
    assert "#define T_SAMPLE_RATE 104.5\n" in Path("t.h").read_text()
    assert report("eval", "t.tree.json", "logs")["accuracy"] == 1


def test_a_rate_that_is_no_rate_is_refused():
    write_logs(lambda *given: {"time_ms": np.arange(160) * 10} | hum(*given))
    words = ("build", "logs", "--label-from-folder", "--window", 32, "--rate")
    assert "--rate takes" in refused(*words, 0)
    assert "--rate takes" in refused(*words, "nan")


def session(extra, takes, samples=256, base=hum):
    """Takes of one class and then of the other. `extra` gives more columns, by time and class."""
    made = []

    def signal(kind, samples, dice):
        time = (len(made) + np.arange(samples) / samples) / (2 * takes)
        made.append(kind)
        return base("loud", samples, dice) | extra(time, kind == "loud", dice)

    write_logs(signal, takes=takes, samples=samples)
    return dataset("logs", label_from_folder=True)


def warming(time, _, dice):
    return {"chip": (25 + 9 * time + dice.normal(0, 0.2, len(time))).round(2)}


def walking(time, _, dice):
    return {
        f"pos_{axis}": (pace * time).round(3) for axis, pace in zip("xyz", (40, 25, 3), strict=True)
    }


@pytest.mark.parametrize(
    ("extra", "takes", "samples"), [(warming, 1, 800), (warming, 9, 40), (walking, 3, 256)]
)
def test_a_column_that_only_drifts_is_left_out(extra, takes, samples):
    data = session(extra, takes, samples)
    assert set(data.left_out) == set(extra(np.zeros(1), True, np.random.default_rng()))
    kept = [advised(note, "--type")[0][1] for note in notes(data)]
    assert dataset("logs", label_from_folder=True, type=kept).left_out == {}


def test_a_drift_shows_from_take_to_take_where_each_is_too_short():
    assert list(
        session(lambda time, *rest: warming(time[:1].repeat(40), *rest), 9, 40).left_out
    ) == ["chip"]


def test_a_steady_level_that_tells_the_class_is_a_reading():
    def current(time, is_loud, dice):
        return {
            "amps": (1 + is_loud + dice.normal(0, 0.05) + dice.normal(0, 0.02, len(time))).round(3)
        }

    assert session(current, 5).left_out == {}


def test_a_level_that_settles_in_each_take_is_a_reading_if_each_class_has_its_own():
    def current(time, is_loud, dice):
        settling = 1 + 0.03 * np.exp(-np.arange(len(time)) / 100)
        return {"amps": ((1 + 3 * is_loud) * settling + dice.normal(0, 0.02)).round(3)}

    assert session(current, 5).left_out == {}


def test_still_poses_keep_their_axes_beside_a_gyroscope():
    def pose(time, is_loud, dice):
        tilt = is_loud + np.cumsum(dice.normal(0, 0.002, len(time)))
        gravity = {"acc_x": np.sin(tilt), "acc_y": 0.1 * tilt, "acc_z": np.cos(tilt)}
        return {name: cells.round(3) for name, cells in gravity.items()}

    data = session(pose, 1, 800)
    assert (data.left_out, if_read(data)) == ({}, {})


def test_a_log_in_which_all_is_slow_keeps_its_columns_and_gets_no_warning():
    def gases(time, is_loud, dice):
        walks = np.cumsum(dice.normal(0, 0.01, (3, len(time))), axis=1) + 5 * is_loud
        return dict(zip(["co", "no2", "voc"], walks.round(3), strict=True))

    data = session(gases, 1, 800, base=lambda *_: {})
    assert (data.left_out, if_read(data)) == ({}, {})


def test_a_drift_beside_too_few_fast_columns_stays_and_gets_attention():
    session(warming, 2, base=lambda *given: {"ax": hum(*given)["ax"]})
    (line,) = build_logs()["attention"]
    assert '"chip", which only drifts' in line


def test_a_model_that_learns_nothing_names_the_column_that_it_lacks():
    session(
        warming,
        8,
        base=lambda _, samples, dice: dict(zip("uv", dice.normal(size=(2, samples)), strict=True)),
    )
    assert 'If the class shows in "chip"' in build_logs()["attention"][0]


def test_a_slow_column_that_follows_recurring_classes_is_a_reading():
    dice = np.random.default_rng(0)
    is_on = np.arange(3000) // 100 % 2
    heat = 20 + 9 * is_on + np.arange(3000) / 300
    write(columns(**hum("loud", 3000, dice), heat=heat, label=np.array(["off", "on"])[is_on]))
    assert dataset(window=16).left_out == {}


def test_an_existing_model_keeps_a_drifting_column_and_is_warned():
    session(warming, 2)
    build_logs("--type", "chip=float")
    (line,) = build_logs("--unset", "type")["attention"]
    assert '"chip", which only drifts' in line


def test_a_rebuild_keeps_out_a_column_that_drifted_before():
    session(warming, 2)
    assert build_logs()["left_out"] == {"chip": "only drifts"}
    steady = session(lambda time, is_loud, dice: warming(0 * time, is_loud, dice), 2)
    assert steady.left_out == {}
    assert build_logs()["left_out"] == {"chip": "only drifts"}
