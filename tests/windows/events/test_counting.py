"""Which answers catch which events, and how short takes are padded."""

import numpy as np
import pytest

from treegen.model.schema import Column
from treegen.windows.events.activity import located
from treegen.windows.events.matching import Timeline, counts_of
from treegen.windows.events.stream import readings, stream_of

COLUMNS = [Column("x", "int", "int16")]
CODES = {".": 0, "a": 1, "b": 2, "?": -1}


def matches(labels, answers):
    """Windows of 2 samples end at every sample. ? has no label, and | starts a recording."""
    recordings = np.array([at for at, part in enumerate(labels.split("|")) for _ in part])
    labels, answers = (np.array([CODES[c] for c in x.replace("|", "")]) for x in (labels, answers))
    stream = stream_of(COLUMNS, {}, recordings, labels, 0, 1)
    return Timeline.of(stream, np.arange(len(labels)), 0, 2).matches(answers)


@pytest.mark.parametrize(
    ("labels", "answers", "expected"),
    [
        ("..aa....", "..a.....", (1, 0, 0, 0)),
        ("..aa....", ".....a..", (1, 0, 0, 3)),
        ("..aa....", "......a.", (0, 1, 1, None)),
        ("..aa....", ".a......", (0, 1, 1, None)),
        ("..aa....", "..a.a...", (1, 0, 1, 0)),
        ("..aa....", "...b....", (0, 1, 1, None)),
        (".a.a....", "...aa...", (2, 0, 0, 1.5)),
        ("..aa|...", "....|a..", (0, 1, 1, None)),
        (".a??????", "..a...a.", (1, 0, 0, 1)),
    ],
    ids=[
        *("first sample", "one window after", "too late", "too early", "twice", "wrong class"),
        *("the earlier event first", "another recording", "unlabelled"),
    ],
)
def test_the_rule_for_catching(labels, answers, expected):
    assert counts_of([matches(labels, answers)], None)[:4] == expected


def test_each_event_stands_for_one_window():
    found = matches(".aaa....bb....aa...", "..a.......a........")
    assert "".join(".ab"[at] for at in found.truths) == "..a.......b....a..."


def test_false_alarms_are_counted_by_the_labelled_hour():
    counts = counts_of([matches("....????", ".a......")], rate=2)
    assert (counts.false_alarms_per_hour, counts.f1) == (1800, 0)


def padded(background, take, length=4):
    values = np.array([*background, *take])
    recordings = labels = np.repeat([0, 1], [len(background), len(take)])
    stream = stream_of(COLUMNS, {0: values}, recordings - recordings[0], labels, 0, length)
    return values[stream.sources][len(background) :].tolist()


def test_a_short_take_is_padded_with_the_background_that_joins_it_best():
    assert padded([1, 2, 3, 4, 5] * 20, [3, 90, 1]) == [4, 5, 1, 2, 3, 90, 1, 2, 3, 4, 5]


def test_with_no_background_its_ends_are_repeated():
    assert padded([], [3, 90, 1]) == [3] * 5 + [90] + [1] * 5


def test_a_take_of_two_windows_is_left_as_it_is():
    assert padded([0] * 20, range(8)) == list(range(8))


def test_the_event_of_a_long_take_is_where_it_varies_most():
    values = np.zeros(200, int)
    values[20:26], values[120:130] = [0, 70] * 3, [100, -100] * 5
    stream = stream_of(COLUMNS, {0: values}, np.zeros(200, int), np.ones(200, int), 0, 16)
    firsts, lasts, _ = located(stream, readings(COLUMNS, {0: values}), 0, 16)
    assert 116 <= firsts[0] <= 120
    assert 129 <= lasts[0] <= 133
