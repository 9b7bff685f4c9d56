"""--series-per-row"""

import numpy as np
import pandas as pd
import pytest

import treegen as library
from tests.data.support import advised, cells, dataset, notes, types
from tests.support.commands import build, refused, report, treegen
from tests.support.tables import columns, write

SERIES = ("--series-per-row", "--window", 24)


def takes(count=16, samples=24, seed=0):
    """Class 1 swings little, and class 2 much."""
    labels = [1 + at % 2 for at in range(count)]
    swings = np.random.default_rng(seed).normal(0, 1, (count, samples))
    return labels, (swings * np.array(labels)[:, None] ** 4).round(3).tolist()


def text(rows, sep=","):
    return "".join(sep.join(map(str, row)) + "\n" for row in rows)


def labelled(labels, rows):
    return [[label, *row] for label, row in zip(labels, rows, strict=True)]


@pytest.mark.parametrize("sep", [" ", ",", "\t", ";", ", ", "   "])
@pytest.mark.parametrize("end", ["", "{0}", "{0}NaN{0}NaN{0}NaN"])
def test_the_cells_take_turns_and_rows_may_differ_in_length(sep, end):
    rows = [[1, 20, 3, 40, 9, 10], [-5, 6, 7, 81], [2, 3]]
    write("".join(sep.join(map(str, row)) + end.format(sep) + "\r\n" for row in rows))
    data = dataset(label_from_filename=True, series_per_row=True, columns="x,y")
    assert (cells(data, "x"), cells(data, "y")) == ([1, 3, 9, -5, 7, 2], [20, 40, 10, 6, 81, 3])
    assert data.recordings.tolist() == [0, 0, 0, 1, 1, 2]


def test_an_empty_cell_within_a_row_is_missing():
    write("5,,2,NaN,9,,\n4,5\n")
    data = dataset(label_from_filename=True, series_per_row=True)
    assert cells(data, "value") == [5, None, 2, None, 9, 4, 5]


def test_prefixes_and_banners_are_passed_over():
    write("Board ready\n" + "".join(f"00> {at} {-at} 7 {at % 3}\n" for at in range(20)))
    data = dataset(label_from_filename=True, series_per_row=True, columns="x,y")
    assert (cells(data, "x")[:4], len(data.labels)) == ([0, 7, 1, 7], 40)


@pytest.mark.parametrize("spell", [str, "{:.7e}".format, "{:+}".format], ids=["1", "1.0e+00", "+1"])
def test_the_ucr_archive_has_the_label_first(spell):
    labels, rows = takes()
    write(text(labelled(map(spell, labels), rows), "\t"))
    advice = refused("build", "t.csv", *SERIES)
    built = build("t.csv", *SERIES, *advised(advice, "--label")[0])
    assert (built["features"], built["validation"]["rows"]) == (["value"], 16)
    labels, rows = takes(seed=1)
    write(text(labelled(map(spell, labels), rows), "\t"), "new.tsv")
    assert report("eval", "t.tree.json", "new.tsv")["accuracy"] == 1
    answers = report("predict", "t.tree.json", "new.tsv")["predictions"]
    assert list(map(float, answers)) == labels
    write(text(rows, "\t"), "bare.tsv")
    write(columns(value=np.ravel(rows)), "log.csv")
    for name in ("bare.tsv", "log.csv"):
        assert report("predict", "t.tree.json", name)["predictions"] == answers


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_header_names_the_columns_that_hold_no_samples(suffix):
    labels, rows = takes()
    frame = pd.DataFrame(rows).rename(columns=str).assign(label=labels)
    frame.insert(0, "who", [f"p{at // 4}" for at in range(16)])
    frame.insert(0, "note", "seen")
    name = f"t.{suffix}"
    getattr(frame, f"to_{suffix}".replace("xlsx", "excel"))(name)
    built = build(name, *SERIES, "--group", "who", "--drop", "note")
    assert (built["features"], built["validation"]["rows"]) == (["value"], 16)
    assert "groups" in built["validation"]["method"]
    assert report("eval", "t.tree.json", name)["accuracy"] == 1


def test_a_group_in_a_file_with_no_header_is_offered_its_name():
    labels, rows = takes()
    write(text(labelled(labels, labelled([at // 4 for at in range(16)], rows))))
    words = ("t.csv", *SERIES, "--label", 1)
    (group,) = advised(refused("build", *words, "--group", 2) + " ", "--group")
    assert build(*words, *group)["left_out"] == {"column2": "--group"}


def test_the_library_takes_an_array_of_takes_and_answers_each():
    labels, rows = takes()
    tree = library.train(np.array(rows), labels, series_per_row=True, window=24)
    labels, rows = takes(seed=1)
    frame = pd.DataFrame(rows, index=range(100, 116))
    assert tree.predict(frame).to_dict() == dict(enumerate(labels, 100))
    assert tree.evaluate(np.array(rows), labels).accuracy == 1


def test_a_recipe_reads_them_too():
    write(text(labelled(*takes())))
    write('data = ["t.csv"]\nlabel = "1"\nseries-per-row = true\nwindow = 24\n', "t.toml")
    assert report("build", "t.toml", "--no-pictures")["validation"]["rows"] == 16
    treegen("build", "t.toml", "--check")


def test_a_row_that_ends_within_a_sample_is_refused_unless_it_is_the_last():
    rows = [[at, 1, -at, 2] for at in range(6)]
    options = {"label_from_filename": True, "series_per_row": True, "columns": "x,y"}
    write(text([*rows, [1, 2, 3]]))
    assert notes(dataset(**options)) == ["passed over 1 torn first or last line: t.csv, line 7"]
    write(text([*rows, [1, 2, 3], *rows]))
    words = ("t.csv", "--label-from-filename", "--series-per-row", "--columns", "x,y")
    message = refused("build", *words)
    assert "t.csv, line 7: this row has 3 readings" in message
    assert build(*words, *advised(message, "--skip-bad-rows")[0])["rows"] == 24


def test_a_label_that_was_not_named_is_asked_for():
    write(text(labelled(*takes())))
    words = ("t.csv", *SERIES[:2], 12, "--columns", "x,y")
    (label,) = advised(refused("build", *words), "--label")
    assert build(*words, *label)["classes"] == [1, 2]


@pytest.mark.parametrize("samples", [24, 300])
def test_wide_rows_are_offered_the_option(samples):
    labels, rows = takes(samples=samples)
    write(text(labelled(labels, rows)))
    words = ("t.csv", "--label", 1, "--window", samples)
    assert "--series-per-row" in refused("build", *words)
    assert build(*words, "--series-per-row")["validation"]["accuracy"] == 1


def test_a_row_may_be_longer_than_the_limit_on_columns():
    write(text([range(0, 24_000, 2), range(0, 36_000, 3)], " "))
    data = dataset(label_from_filename=True, series_per_row=True, type=["value=int32"])
    assert (types(data), len(data.labels)) == ({"value": "int32"}, 24_000)


def test_a_stray_word_is_refused_with_its_line():
    labels, rows = takes()
    rows[5][3] = "oops"
    write(text(labelled(labels, rows)))
    assert 't.csv, line 6, column "value": "oops"' in refused(
        "build", "t.csv", *SERIES, "--label", 1
    )
