"""--label-spans: classes from a file of spans beside each log."""

import gzip
import time
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import treegen as library
from tests.data.support import advised, dataset, noise
from tests.support.commands import build, refused, report, treegen
from tests.support.tables import write
from treegen.data.formats.context import ReadContext
from treegen.data.label_spans import with_span_labels
from treegen.data.matching import read_for, read_for_training
from treegen.data.table import Source, Table
from treegen.errors import InputError
from treegen.model.file.load import load
from treegen.model.options import Options

pytestmark = pytest.mark.usefixtures("unvalidated")
SPANS = "0.95\t1.15\tknock\n1.5\t1.8\tdoor slam\n"
EVENTS = [("knock", 95, 115), ("door slam", 150, 180)]
OPTIONS = ("--label-spans", ".txt", "--window", "8", "--background", "idle")
SECONDS = [f"{at / 100:.2f}" for at in range(200)]


def log(name="run.csv", times=SECONDS, clock="time_s"):
    """Two seconds at 100 Hz, in which each of EVENTS has a level of its own."""
    levels = np.array(noise(len(times), name))
    levels[95:115] += 20
    levels[150:180] -= 20
    rows = [(clock, "ax", "ay"), *zip(times, levels.round(3), noise(len(times)), strict=True)]
    Path(name).parent.mkdir(exist_ok=True)
    return write("".join(",".join(map(str, row[not clock :])) + "\n" for row in rows), name)


def folder(suffix=".txt", **form):
    for name in ("a", "b"):
        log(f"logs/{name}.csv", **form)
        write(SPANS, f"logs/{name}{suffix}")


def read(*paths, **given):
    options = Options.of({"label_spans": ".txt", **given})
    return read_for_training([Path(each) for each in paths or ["run.csv"]], options, None)


def events(table):
    """Each run of a class, with its first row and the row after its last."""
    cells = table.columns[table.added_label]
    runs = [(label, list(rows)) for label, rows in groupby(range(table.rows), cells.text)]
    return [(label, rows[0], rows[-1] + 1) for label, rows in runs if label]


def labelled(spans=SPANS, **given):
    write(spans, "run.txt")
    return events(read(**given))


@pytest.mark.parametrize(
    "spans",
    [
        SPANS,
        "0.950000\t1.150000\tknock\n\\\t-1.000000\t40.5\n1.500000\t1.800000\tdoor slam\n\\\t3\t9\n",
        "0,950000\t1,150000\tknock\n1,500000\t1,800000\tdoor slam\n",
        "\ufeffstart,end,class\r\n\r\n1.5,1.8,door slam\r\n,,\r\n.95,1.15,knock,",
        "# take 3\nFront door\nt0 t1 label\n 0.95  1.15\tknock \n1.5 1.8 door slam\n",
        "0,95 1,15 knock\r1,5;1,8;door slam\r",
        '"0,95","1,15","knock"\n1.5, 18e-1, "door slam"\n',
        "0.9401\t1.1499\tknock\n1.5000000000000002\t1.8000000000000003\tdoor slam\n",
    ],
)
def test_spans_are_read_as_audacity_and_people_write_them(spans):
    log()
    assert labelled(spans) == EVENTS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_encoding_of_the_logs_does_not_garble_the_spans(encoding):
    log()
    Path("run.txt").write_text("0\t1\tTür\n", encoding)
    assert events(read(encoding="cp1252")) == [("Tür", 0, 100)]


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ("", []),
        ("start,end,class\n", []),
        ("0 0 a\n0.504 0.504 b\n0.606 0.606 c\n", [("a", 0, 1), ("b", 50, 51), ("c", 61, 62)]),
        ("2 2 a\n", [("a", 199, 200)]),
        ("0 1 a\n1 2 b\n", [("a", 0, 100), ("b", 100, 200)]),
        ("0 1 a\n1 2 a\n", [("a", 0, 200)]),
    ],
)
def test_points_and_edges(spans, expected):
    log()
    assert labelled(spans) == expected


def test_other_samples_are_background_and_a_question_mark_skips_some():
    log()
    write("0 0.1 ?\n0.1 0.2 ?\n0.2 0.3 idle\n0.3 0.4 idle\n1 1.5 knock\n", "run.txt")
    data = dataset("run.csv", label_spans="txt", window=4, background="idle")
    assert list(data.schema.classes) == ["idle", "knock"]
    assert data.labels.tolist() == [0] * 80 + [1] * 50 + [0] * 50


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("1.5 1.2 a", "ends at 1.2 s, before it starts"),
        ("0.4 0.9 b", "overlaps the span from 0.1 to 0.5 s of line 1"),
        ("0.3 0.3 b", "the point at 0.3 s overlaps"),
        ("0.5 0.9 Knock", "would count as one event"),
        ("1.5 2.01 a", "past the end of its log, whose last sample is at 1.99 s"),
        ("1.001 1.009 a", "holds no sample"),
        ("-1 0.05 a", '"-1" is no time'),
        ("nan 1 a", '"nan" is no time'),
        ("1 inf a", '"inf" is no time'),
        ("1\t1.5\t", "has no class"),
        ("1,2,1,5,a", "more than a start, an end and a class"),
        ("0:01 0:02 a", "is no span"),
        ("#REF!,1.5,a", "is no span"),
        ("start end class", "is no span"),
        ("1 \x1b[31m", r"\x1b[31m"),
    ],
)
def test_a_bad_span_is_refused_with_its_file_and_line(line, problem):
    log()
    write(f"0.1 0.5 knock\n\n{line}\n", "run.txt")
    message = refused("build", "run.csv", *OPTIONS)
    assert "run.txt, line 3: " in message
    assert problem in message


@pytest.mark.parametrize("spans", ["knock,1,2\n", "start_s,duration_s,class\n0.1,0.5,knock\n"])
def test_other_columns_are_not_taken_for_a_header_or_for_ends(spans):
    log()
    with pytest.raises(InputError, match=r"run\.txt, line 1: "):
        labelled(spans)


def test_prose_is_not_taken_for_a_log_with_no_event():
    log()
    with pytest.raises(InputError, match=r"line 2: .* is no span"):
        labelled("Front door.\nKnocked twice.\n")


def time_of_day(hundredths):
    seconds = hundredths // 100 % 86_400
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{hundredths % 100:02}"


@pytest.mark.parametrize(
    ("clock", "times", "given"),
    [
        ("millis", range(5_000, 7_000, 10), {}),
        ("timestamp", [f"{1.7e9 + 0.37 + at / 100:.2f}" for at in range(200)], {}),
        ("time", [time_of_day(8_639_900 + at) for at in range(200)], {}),
        ("time", [f"2025-01-01T{time_of_day(at + 33)}" for at in range(200)], {}),
        ("time_s", SECONDS, {"drop": ["time_s"]}),
        ("time_s", SECONDS, {"time": "1"}),
    ],
)
def test_a_clock_tells_the_time(clock, times, given):
    log(times=times, clock=clock)
    assert labelled(**given) == EVENTS


@pytest.mark.parametrize(
    ("clock", "times", "why"),
    [
        ("", SECONDS, "has no clock"),
        ("speed (m/s)", [at**1.01 for at in range(200)], "has no clock"),
        ("time", range(0, 2_000, 10), "unknown unit"),
        ("time", [time_of_day(at)[:8] for at in range(200)], "coarse clock"),
        ("millis", [at % 150 * 10 for at in range(200)], "line 152: the clock goes back"),
        ("time_s", [*SECONDS[:50], "", *SECONDS[51:]], "line 52 has no time"),
    ],
)
def test_without_a_good_clock_the_rate_tells_the_time(clock, times, why):
    log(times=times, clock=clock)
    with pytest.raises(InputError, match=f"{why}.*--rate"):
        labelled()
    assert labelled(rate=100) == EVENTS
    assert ("the clock jumps: (run.csv, line 152)" in str(read(rate=100).notes)) == ("back" in why)


def test_rows_that_are_newest_first_are_refused():
    log(times=SECONDS[::-1])
    with pytest.raises(InputError, match="line 3: the rows are not in order of time"):
        labelled(rate=100)


def test_the_rows_of_two_devices_are_not_counted_as_one_series():
    log(times="ab" * 100, clock="device")
    with pytest.raises(InputError, match="several groups"):
        labelled(rate=100, group="device")


def test_a_gap_in_the_clock_holds_no_sample():
    log(times=SECONDS[:20] + SECONDS[60:])
    assert labelled() == [("knock", 55, 75), ("door slam", 110, 140)]
    for spans in ("0.3 0.5 a", "0.4 0.4 a"):
        with pytest.raises(InputError, match=r"line 1: .* holds no sample"):
            labelled(spans)


def test_bad_rows_shift_no_span_in_silence():
    def spoil(line, **form):
        rows = log(**form).splitlines(keepends=True)
        rows[line - 1] = rows[line - 1].rstrip() + ",1,2\n"
        write("".join(rows), "run.csv")

    spoil(30)
    assert labelled(skip_bad_rows=True) == [("knock", 94, 114), ("door slam", 149, 179)]
    spoil(2)
    assert "follows the bad rows: (run.csv, line 3)" in str(read(skip_bad_rows=True).notes)
    spoil(30, clock="")
    with pytest.raises(InputError, match=r"run\.csv, line 30: .* would shift the spans"):
        labelled(skip_bad_rows=True, rate=100)


@pytest.mark.parametrize(
    ("name", "suffix", "spans"),
    [
        ("run.csv", "txt", "run.txt"),
        ("run.1.csv", ".labels.txt", "run.1.labels.txt"),
        ("run.txt", "labels.txt", "run.labels.txt"),
        ("run.csv", "_labels.csv", "run_labels.csv"),
        ("run.csv.gz", ".lab", "run.lab"),
        ("RUN.CSV", ".txt", "RUN.TXT"),
        ("LOG.001", ".txt", "LOG.001.txt"),
        ("run[1]", ".txt", "run[1].txt"),
    ],
)
def test_span_files_are_found_and_not_read_as_logs(name, suffix, spans):
    text = log(f"logs/{name}")
    if name.endswith(".gz"):
        Path("logs", name).write_bytes(gzip.compress(text.encode()))
    write(SPANS, f"logs/{spans}")
    for paths in (["logs"], [f"logs/{name}"], sorted(Path("logs").iterdir())):
        table = read(*paths, label_spans=suffix)
        assert (events(table), table.notes) == (EVENTS, [])


def test_files_without_their_partners():
    folder()
    write(SPANS, "logs/c.txt")
    assert read("logs").notes == ["passed over 1 span file with no log in the data: logs/c.txt"]
    assert "If it is one, give its log" in refused("build", "logs/*.txt", *OPTIONS)
    Path("logs/b.txt").unlink()
    assert "logs/b.txt is missing" in refused("build", "logs", *OPTIONS)
    write(SPANS, "logs/b.spans.txt")
    assert "use --label-spans .spans.txt" in refused("build", "logs", *OPTIONS)


def test_what_cannot_have_spans_is_refused():
    text = log("run.txt")
    assert "a suffix of their own" in refused("build", "run.txt", *OPTIONS)
    assert "has no path" in treegen("build", "-", *OPTIONS, stdin=text, status=2).stderr
    with pytest.raises(InputError, match="A frame has no span file"):
        library.train(pd.read_csv("run.txt"), label_spans=".txt")
    folder()
    assert "--time none" in refused("build", "logs", "--label-spans", "txt", "--time", "none")
    for suffix in ("", "labels/.txt", "*.txt"):
        assert "the end of a file's name" in refused("build", "logs", "--label-spans", suffix)


@pytest.mark.parametrize(
    ("data", "suffix"), [("logs", ".txt"), ("logs/?.csv", "_labels.csv"), ("logs", ".lab")]
)
def test_the_first_error_offers_the_option(data, suffix):
    folder(suffix)
    (option,) = advised(refused("build", data), "--label-spans")
    assert build(data, *option)["classes"] == ["door slam", "knock"]


def test_every_command_takes_the_option_from_the_model():
    folder()
    assert build("logs", *OPTIONS, "--test", "logs")["classes"] == ["door slam", "idle", "knock"]
    treegen("build", "logs", "--name", "t", "--check")
    assert report("eval", "t.tree.json", "logs")["accuracy"] > 0.9
    treegen("diff", "t.tree.json", "t.tree.json", "--data", "logs")
    assert library.load("t.tree.json").evaluate("logs/a.csv").accuracy > 0.9
    assert not treegen("predict", "t.tree.json", "logs").stderr
    log("new.txt")
    assert report("predict", "t.tree.json", "new.txt")["predictions"]
    write(SPANS.replace("1.8", "1.7"), "logs/a.txt")
    treegen("build", "logs", "--name", "t", "--check", status=1)


def test_an_evaluated_log_may_lack_the_clock_or_have_the_label():
    folder()
    model = library.train("logs", label_spans=".txt", window=8).model
    log(clock="")
    write(SPANS, "run.txt")
    assert events(read_for(model, [Path("run.csv")], {}, labelled=True)) == EVENTS
    pd.read_csv("run.csv").assign(**{"class": "knock"}).to_csv("own.csv", index=False)
    assert read_for(model, [Path("own.csv")], {}, labelled=True).added_label is None


def test_span_files_are_inputs_of_the_build():
    folder()
    write("", "logs/b.txt")
    build("logs/*.csv", *OPTIONS)
    build("logs/*.csv", "--depfile", "t.d")
    assert all(f"logs/{name}.txt" in Path("t.d").read_text() for name in "ab")
    for option in ("--depfile", "--held-out"):
        words = ("build", "logs/*.csv", "--name", "t", option, "logs/b.txt", "--force")
        assert "is an input" in refused(*words)


def test_a_recipe_finds_the_spans_from_its_own_folder():
    folder()
    build("logs", *OPTIONS, "--out", "out")
    treegen("init", "logs", "--name", "t", "--out", "out")
    treegen("build", "out/t.toml", "--check")
    treegen("build", "logs/*.csv", "--name", "t", "--out", "out", "--check")


def test_a_class_is_renamed_in_the_span_files_and_the_background_in_the_model():
    folder()
    build("logs", *OPTIONS)
    message = refused("build", "logs", "--name", "t", "--rename", "knock=rap")
    assert 'logs/a.txt, logs/b.txt still has "knock"' in message
    for name in "ab":
        write(SPANS.replace("knock", "rap"), f"logs/{name}.txt")
    build("logs", "--rename", "knock=rap", "--rename", "idle=quiet")
    model = load(Path("t.tree.json"))
    assert set(model.schema.classes) == {"door slam", "quiet", "rap"}
    assert model.options.background == "quiet"


def test_many_spans_in_a_long_log_take_little_time():
    rows = 1_000_000
    table = Table.from_arrow(pa.table({"millis": np.arange(rows) * 10}), "run.csv")
    table = Table(table.columns, table.lines, (Source("run.csv", rows, path=Path("run.csv")),))
    write("".join(f"{at}.07\t{at}.29\tknock\n" for at in range(10_000)), "run.txt")
    options, start = Options(label_spans=".txt"), time.process_time()
    cells = with_span_labels(table, options, "class", ReadContext(options), None).columns["class"]
    assert time.process_time() - start < 5
    assert (cells.index.reshape(-1, 100) == np.isin(range(100), range(7, 29))).all()
