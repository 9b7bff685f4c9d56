"""Advice about which column is the label, and which are read."""

import re

import pytest

from tests.advice.support import (
    AWKWARD,
    BUILD,
    LEVELS,
    NOISE,
    ROWS,
    STATES,
    accuracy,
    line_with,
    offered,
    table,
)
from tests.support.commands import build, refused, report
from tests.support.tables import columns, write

pytestmark = pytest.mark.usefixtures("unvalidated")
DECIMALS = [each + 0.25 for each in NOISE]


def is_right(built, label="state"):
    return (built["label"], built["classes"], accuracy()) == (label, ["high", "low"], 1)


def test_a_likely_label_is_named():
    write(columns(level=LEVELS, **{"the state": STATES}, weight=DECIMALS))
    name = re.search('--label. Likely: "(.*?)"', refused(*BUILD))[1]
    assert is_right(build("t.csv", "--label", name), "the state")


def test_a_likely_label_in_a_file_with_no_header_is_numbered():
    write("".join(f"{a},{b},{c}\n" for a, b, c in zip(LEVELS, STATES, DECIMALS, strict=True)))
    likely = refused(*BUILD).partition("Likely:")[2]
    assert is_right(build("t.csv", *offered(likely, "--label")), "column2")


def test_a_header_of_numbers_is_declared():
    write(columns(**{"450": LEVELS, "2": [int(state == "high") for state in STATES]}))
    assert "add --header" in refused(*BUILD)
    built = build("t.csv", "--header")
    assert (built["classes"], built["reads"], built["rows"]) == ([0, 1], ["450"], ROWS)
    assert accuracy() == 1


def test_one_of_two_columns_named_like_a_label_is_chosen():
    write(columns(level=LEVELS, label=STATES, target=["ab"[each % 2] for each in NOISE]))
    assert "Say which is the class with --label" in refused(*BUILD)
    assert is_right(build("t.csv", "--label", "label"), "label")


def test_a_separator_that_was_missed_is_named():
    write("level~state\n" + "".join(f"{a}~{b}\n" for a, b in zip(LEVELS, STATES, strict=True)))
    assert "--sep" in refused(*BUILD)
    assert is_right(build("t.csv", "--sep", "~"))


def test_a_table_with_no_classes_becomes_a_file_for_each():
    rows = write(columns(level=LEVELS, weight=DECIMALS))
    assert "a file for each class, with --label-from-filename" in refused(*BUILD)
    for name in ("high", "low"):
        write([row for row, each in zip(rows, STATES, strict=True) if each == name], f"{name}.csv")
    built = build("high.csv", "low.csv", "--label-from-filename")
    assert (built["classes"], accuracy("high.csv", "low.csv")) == (["high", "low"], 1)


def test_a_label_that_is_a_measurement_is_confirmed_or_replaced():
    table(weight=[level // 12 + 0.5 for level in LEVELS])
    message = refused(*BUILD, "--label", "weight")
    assert "Choose another --label" in message
    built = build("t.csv", "--label", "weight", "--no-prune", *offered(message, "--type"))
    assert (len(built["classes"]), accuracy()) == (16, 1)
    assert is_right(build("t.csv", "--label", "state", "--reset"))


def flags(**others):
    thirds = [(level - 100) // ROWS for level in LEVELS]
    names = ["is_cold", "is_good", "is_hot"]
    ones = {name: [int(each == at) for each in thirds] for at, name in enumerate(names)}
    write(columns(level=LEVELS, **others, **ones))
    return names


@pytest.mark.parametrize("others", [{}, {"is_open": [each % 2 for each in NOISE]}])
def test_the_glob_for_a_one_hot_label_works_on_the_next_build(others):
    names = flags(**others)
    note = line_with("To learn all 3", build("t.csv", "--label", "is_hot")["notes"])
    built = build("t.csv", *offered(note, "--label"), *re.findall("--reset", note))
    assert (built["classes"], built["features"], accuracy()) == (names, ["level", *others], 1)


@pytest.mark.parametrize("cells", [NOISE, [each % 2 for each in NOISE]], ids=["numbers", "flags"])
def test_a_column_that_a_glob_should_not_match_is_dropped(cells):
    names = flags(is_open=cells)
    assert "a --drop" in refused(*BUILD, "--label", "is_*")
    built = build("t.csv", "--label", "is_*", "--drop", "is_open")
    assert (built["classes"], accuracy()) == (names, 1)


def test_a_column_that_was_left_out_is_brought_back():
    write(columns(user_id=LEVELS, row=range(ROWS), state=STATES))
    assert "--type COLUMN=TYPE brings one back" in refused(*BUILD)
    assert is_right(build("t.csv", "--type", "user_id=int16"))


def test_the_only_feature_is_confirmed():
    write(columns(user_id=LEVELS, state=STATES))
    line = line_with("the only feature", build()["attention"])
    built = build("t.csv", *offered(line, "--type"))
    assert (built["attention"], built["reads"], accuracy()) == ([], ["user_id"], 1)


@pytest.mark.parametrize(("option", "read"), [("--drop", "level"), ("--type", AWKWARD)])
def test_a_copy_of_the_label_is_settled_on_the_next_build(option, read):
    blurred = [370 - LEVELS[0], *LEVELS[1:]]
    table(level=blurred, **{AWKWARD: [state[::-1] for state in STATES]})
    line = line_with("alone gives the label", build()["attention"])
    built = build("t.csv", *offered(line, option))
    assert built["reads"] == [read]
    assert not any("alone" in each for each in built["attention"])


@pytest.mark.parametrize(("option", "kind"), [("--group", None), ("--type", "category")])
def test_a_likely_group_is_settled_on_the_next_build(option, kind):
    table(**{"User ID": [each % 5 for each in NOISE]}, subject=[each % 4 for each in NOISE[::-1]])
    lines = [each for each in build()["attention"] if "looks like a group" in each]
    words = offered(lines[0] if option == "--group" else " ".join(lines), option)
    built = build("t.csv", *words)
    assert (built["attention"], built["types"].get("User ID"), accuracy()) == ([], kind, 1)


def test_a_column_that_is_no_clock_gives_way_to_one_or_is_left_out():
    ticks = [at**2 for at in range(ROWS)]
    table(mode=["ab"[each % 2] for each in NOISE], odometer=ticks)
    message = refused(*BUILD, "--time", "mode")
    assert "leave out --time" in message
    assert is_right(build())
    assert report(*BUILD, "--reset", "--time", "odometer")["left_out"].keys() == {"odometer"}
