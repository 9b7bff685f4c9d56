"""Labels, columns and values that would mislead."""

import random
from pathlib import Path

import pytest

from tests.data.support import advised, attention, dataset, if_read, noise, notes
from tests.support.commands import build, refused
from tests.support.tables import columns, write
from treegen.data.dataset import build_dataset
from treegen.data.matching import read_for_training
from treegen.model.file.load import load
from treegen.model.options import Options

ROWS = 120
CODES = random.Random(0).choices(range(3), k=ROWS)
STATES = [["normal", "blocked", "leaking"][code] for code in CODES]
X = [round(code + each, 3) for code, each in zip(CODES, noise(ROWS), strict=True)]


@pytest.mark.parametrize(
    ("copy", "label"), [("target_name", "target"), ("activityID", "activity"), ("label", "class")]
)
def test_a_copy_of_the_label_under_a_like_name_is_left_out(copy, label):
    write(columns(x=X, **{copy: CODES, label: STATES}))
    assert dataset(label=label).left_out == {copy: "a copy of the label"}


@pytest.mark.parametrize("name", ["alarm", "code", "valve_state"])
def test_any_other_column_that_gives_the_label_gets_attention(name):
    write(columns(x=X, **{name: CODES}, state=STATES))
    (line,) = build()["attention"]
    assert "alone gives the label" in line
    for option in ("--drop", "--type"):
        assert "alone" not in str(build("t.csv", "--reset", *advised(line, option)[0])["attention"])


def test_a_code_with_a_row_or_two_for_each_value_is_an_id_unless_it_gives_the_label():
    tickets = random.Random(1).choices(range(200), k=ROWS)
    write(columns(x=X, ticket=[f"T{each}" for each in tickets], state=STATES))
    assert dataset().left_out == {"ticket": "an id"}
    write(columns(x=X, ticket=[f"T{t}" for t in tickets], state=["pq"[t % 2] for t in tickets]))
    assert dataset().left_out == {}


def test_a_guessed_label_needs_two_classes():
    write(columns(x=X, state=STATES, remarks=["checked"] * ROWS))
    message = refused("build", "t.csv")
    assert 'only one value, "checked"' in message
    assert '--label. Likely: "state"' in message


@pytest.mark.parametrize("readings", [X, random.Random(0).choices(range(400, 460), k=ROWS)])
def test_a_measurement_is_no_label_unless_the_user_insists(readings):
    write(columns(state=STATES, level=readings))
    message = refused("build", "t.csv", "--label", "level")
    assert "is a measurement" in message
    build("t.csv", "--label", "level", *advised(message, "--type")[0])


@pytest.mark.parametrize("slip", ["normal.", "ｎｏｒｍａｌ", "nromal", "norml", "normal\u200b"])
def test_a_near_miss_gets_attention(slip):
    write(columns(x=X, state=[slip, *STATES[1:]]))
    (line,) = attention(dataset())
    assert '(1 row) is nearly "normal"' in line
    write(columns(mode=[slip, *STATES[1:]], label=CODES))
    assert 'in "mode"' in attention(dataset())[0]


@pytest.mark.parametrize(
    "pair", [("A+", "A"), ("mode_b", "mode_a"), ("stage2", "stage1"), ("-1x", "1y")]
)
def test_codes_that_differ_by_design_are_not_misspellings(pair):
    write(columns(x=X, state=[pair[0]] + [pair[1]] * (ROWS - 1)))
    assert attention(dataset()) == []


@pytest.mark.parametrize(
    ("marker", "readings"),
    [(-999, X), (65_535, X), (-200, random.Random(0).sample(range(2, 1500), ROWS))],
)
def test_a_far_off_value_that_repeats_gets_attention(marker, readings):
    write(columns(x=[marker] * 4 + readings[4:], state=STATES))
    (line,) = attention(dataset())
    assert line.endswith(f"--missing {marker}")
    assert attention(dataset(missing=[str(marker)])) == []
    write(columns(x=[marker, *readings[1:]], state=STATES))
    assert attention(dataset()) == []


@pytest.mark.parametrize(
    "odd", [[-999] * 80 + CODES[80:], [999] * 4 + X[4:], ["blocker", *STATES[1:]]]
)
def test_an_odd_value_that_is_meant_is_only_noted(odd):
    write(columns(odd=odd, x=X, state=STATES[::-1]))
    (line,) = attention(dataset())
    meant = dataset(type=advised(line, "--type")[0][1:])
    assert (attention(meant), notes(meant)) == ([], [line])


def test_a_rare_class_that_is_meant_is_only_noted():
    write(columns(x=X, state=["blocker", *STATES[1:]]))
    assert len(attention(dataset())) == 1
    assert attention(dataset(type=["state=category"])) == []


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("baud", [300, 1200, 2400, 4800, 9600, 19200, 115200, 9600] * 15),
        ("calls_per_user", CODES[::-1]),
        ("free_trial", [code % 2 for code in CODES[::-1]]),
        ("x", list(range(ROWS))),
        ("x", list(range(1, ROWS + 1))),
        ("weight", sorted(noise(ROWS, 1))),
        ("wait_time", sorted(noise(ROWS, 1, centre=9))),
        ("time", noise(ROWS, 1, centre=9)),
    ],
)
def test_an_ordinary_column_gets_no_warning(name, values):
    write(columns(**{name: values}, other=X, state=STATES))
    data = dataset()
    assert (data.left_out, attention(data), if_read(data), data.recordings) == ({}, [], {}, None)


def test_many_numbered_classes_are_offered_as_the_label():
    write(columns(x=noise(400), fault=random.Random(0).choices(range(40), k=400)))
    label = advised(refused("build", "t.csv"), "--label")[-1]
    assert len(dataset(label=label[1]).schema.classes) == 40


def test_a_machine_at_rest_gives_no_marker():
    write(columns(rpm=[0] * 9 + [1500 + each for each in X[9:]], state=STATES))
    assert attention(dataset()) == []


@pytest.mark.parametrize("name", ["subject", "User ID", "device_id"])
def test_a_column_that_looks_like_a_group_gets_attention(name):
    write(columns(**{name: random.Random(2).choices(range(6), k=ROWS)}, x=X, state=STATES))
    (line,) = attention(dataset())
    assert attention(dataset(group=advised(line, "--group")[0][1])) == []


def test_a_category_that_stays_through_each_recording_may_be_a_group():
    who = [f"p{at // 20}" for at in range(ROWS)]
    write(columns(time=range(ROWS), wer=who, x=X, state=(["up"] * 10 + ["down"] * 10) * 6))
    assert "--group wer" in if_read(dataset())["wer"]


def test_classes_are_declared_retired_and_brought_back():
    def retired(states, **given):
        write(columns(x=X, state=states))
        old, options = load(Path("t.tree.json")), Options.of(given)
        table = read_for_training([Path("t.csv")], options, old)
        return {v.label: v.retired for v in build_dataset(table, options, old).schema.label.values}

    write(columns(x=X, state=STATES))
    build("t.csv", "--class", "fire")
    assert retired(STATES) == {"blocked": False, "fire": True, "leaking": False, "normal": False}
    fires = [state.replace("leaking", "fire") for state in STATES]
    assert [name for name, gone in retired(fires).items() if gone] == ["leaking"]
    assert not any(retired(fires, class_=["leaking"]).values())


def test_numbered_runs_that_give_the_label_get_a_warning():
    runs = random.Random(0).choices(range(24), k=ROWS)
    write(columns(lap=runs, x=X, state=["ab"[run % 2] for run in runs]))
    assert "alone gives the label" in if_read(dataset())["lap"]
    write(columns(lap=runs, x=X, state=["ab"[run > 9] for run in runs]))
    assert if_read(dataset()) == {}


@pytest.mark.parametrize("states", [(["up"] * 10 + ["down"] * 10) * 6, ["up"] * 60 + ["down"] * 60])
def test_a_likely_group_gets_only_one_message(states):
    write(columns(time=range(ROWS), subject=[f"p{at // 20}" for at in range(ROWS)], x=X, y=states))
    (message,) = dataset().messages
    assert "--group subject" in message.text
