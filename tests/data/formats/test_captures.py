"""Torn lines, a serial monitor's stamps, and headers that do not fit their rows."""

import pytest

from tests.data.support import advised, cells, dataset, noise, notes, types
from tests.support.commands import build, refused, report, treegen
from tests.support.tables import write
from treegen.data.formats import parse

HEAD = "ax,ay,label\n"
LINES = [
    f"{x},{y},{'walking' if x < 0 else 'running'}\n"
    for x, y in zip(noise(30), noise(30, 1), strict=True)
]
ROWS = "".join(LINES)


@pytest.mark.parametrize("end", ["0.4", "0.41,1.", "0.4,1.2,", "0.4,1.2,walk", '0.4,"1', "0.\0\0"])
def test_a_torn_last_line_is_passed_over_with_a_note(end):
    write(HEAD + ROWS + end)
    data = dataset()
    assert (len(data.labels), data.schema.classes) == (30, ["running", "walking"])
    assert notes(data) == ["passed over 1 torn first or last line: t.csv, line 32"]


@pytest.mark.parametrize("end", ["0.4\n", "0.41,1.\r\n\r\n", "0.4,1.2,walk\n", "Done.\n"])
def test_a_terminal_may_end_the_torn_line(end):
    write(HEAD + ROWS + end, "a.csv")
    write(HEAD + "3,running\n" + ROWS, "b.csv")
    data = dataset("a.csv", "b.csv")
    assert (len(data.labels), data.schema.classes) == (60, ["running", "walking"])
    assert "(a.csv, line 32)" in notes(data)[0] and "(b.csv, line 2)" in notes(data)[0]


def test_a_short_last_row_of_a_typed_table_is_refused():
    write(HEAD + "".join(LINES[:5]) + "0.4,1.2\n")
    assert "t.csv, line 7" in refused("build", "t.csv")


def test_the_log_prefix_of_esp_idf_is_a_stamp():
    write("".join(f"I ({300 + 10 * at}) imu: {line}" for at, line in enumerate(LINES)))
    data = dataset(label="3")
    assert (cells(data, "column1"), list(data.left_out)) == (noise(30), ["monitor time"])


def test_a_capture_that_missed_its_header_is_offered_the_others():
    write(HEAD + ROWS, "a.csv")
    write(ROWS, "b.csv")
    (names,) = advised(refused("build", "a.csv", "b.csv") + " ", "--columns")
    assert build("a.csv", "b.csv", *names)["rows"] == 60


def test_a_whole_last_line_needs_no_newline():
    write(HEAD + ROWS + "0.4,1.2,jumping")
    assert (len(dataset().labels), notes(dataset())) == (31, [])


@pytest.mark.parametrize(
    "start", ["ing", "12,walking", ",running", ",0.3,walking", "-,0.3,walking"]
)
def test_a_torn_first_line_is_passed_over_with_a_note(start):
    write(start + "\n" + ROWS)
    data = dataset(label="3")
    assert cells(data, "column1") == noise(30)
    (note,) = notes(data)
    assert note.startswith("passed over 1 ") and note.endswith(": t.csv, line 1")


@pytest.mark.parametrize(
    "line", ["0.41,1.", "0.4,1.20.3,0.2,walking", "0.40.3,0.2,walking", "0.4\0\0,1,walking"]
)
def test_a_torn_line_elsewhere_is_refused_with_a_way_on(line):
    write(HEAD + "".join([*LINES[:15], line + "\n", *LINES[15:]]))
    message = refused("build", "t.csv")
    assert "t.csv, line 17" in message
    built = build("t.csv", *advised(message, "--skip-bad-rows")[0])
    assert (built["rows"], built["notes"]) == (30, ["passed over 1 bad row: t.csv, line 17"])


def test_an_uneven_line_does_not_send_all_rows_through_python(monkeypatch):
    monkeypatch.delattr(parse, "_parse_row_by_row")
    write(HEAD + ROWS + "# card swapped\n \n" + ROWS + "oops,1,running\n")
    assert 'line 64, column "ax"' in refused("build", "t.csv")


@pytest.mark.parametrize("form", ["12:00:{:06.3f} -> ", "12:00:{:06.3f} > ", "[12:00:{:06.3f}] "])
def test_a_serial_monitors_stamp_is_the_clock(form):
    stamped = [form.format(at / 10) + line for at, line in enumerate([HEAD, *LINES])]
    write("".join(stamped))
    data = dataset()
    assert (types(data), cells(data, "ax")) == ({"ax": "float", "ay": "float"}, noise(30))
    assert data.rates.periods == {"t.csv": pytest.approx(0.1)}
    write("".join(stamped[1:]))
    build("t.csv", "--label", 3)
    write(ROWS, "plain.csv")
    assert report("eval", "t.tree.json", "plain.csv")["accuracy"] == 1


@pytest.mark.parametrize("sep", [",", " ", "\t"])
def test_a_plotters_keys_name_the_columns(sep):
    for name, base in (("low.txt", 0), ("high.txt", 500)):
        lines = "".join(f"ax:{base + at * 7 % 20}{sep}ay:-{at % 3}\n" for at in range(20))
        write(f"x:3{sep}ay:1\n" + lines + f"ax:2{sep}a", name)
    data = dataset("low.txt", "high.txt", label_from_filename=True)
    assert (types(data), len(data.labels)) == ({"ax": "int16", "ay": "int16"}, 40)


@pytest.mark.parametrize(
    ("head", "first"), [("v,w,label", lambda at: 1000 + 50 * at), ("sample,v,w", lambda at: at + 1)]
)
def test_a_header_that_is_one_name_short_shifts_nothing(head, first):
    write(head + "\n" + "".join(f"{first(at)},{line}" for at, line in enumerate(LINES)))
    assert "4 cells, and the header has 3 names" in refused("build", "t.csv")
    assert build("t.csv", "--columns", "time,ax,ay,label")["reads"] == ["ax"]


def test_r_quotes_the_row_names_of_a_filtered_frame():
    write(HEAD + "".join(f'"{900 - at * 7}",{line}' for at, line in enumerate(LINES)))
    assert cells(dataset(), "ax") == noise(30)


def test_a_terminals_colours_are_no_part_of_a_cell():
    write(HEAD + "".join(f"\x1b[0;32m{line.strip()}\x1b[0m\n" for line in LINES))
    assert cells(dataset(), "ax") == noise(30)


@pytest.mark.parametrize(
    "start",
    [
        "=~=~= PuTTY log 2024.01.05 10:00:00 =~=~=\n2,walking\n",
        "rst:0x1 (POWERON),boot:0x13\nclk:0,q:0,d:0,cs:0\nentry 0x400\n" + HEAD,
    ],
)
def test_what_a_terminal_or_a_board_says_first(start):
    write(start + ROWS)
    data = dataset(label="3")
    assert cells(data, data.schema.columns[0].name) == noise(30)


@pytest.mark.parametrize("form", ["({}, {})", "{},{};", "X = {} | Y = {} *C", "{:9} {:9}"])
def test_rows_as_firmware_prints_them(form):
    write(
        "".join(form.format(*pair) + "\r\n" for pair in zip(noise(30), noise(30, 1), strict=True))
    )
    data = dataset(label_from_filename=True)
    assert [cells(data, name) for name in types(data)] == [noise(30), noise(30, 1)]


def test_a_row_of_units_under_the_header():
    write(HEAD + "m/s2,m/s2,\n" + ROWS)
    data = dataset()
    assert (cells(data, "ax"), notes(data)) == (
        noise(30),
        ["passed over 1 row of units: t.csv, line 2"],
    )


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("ax,ay\n,\n-2,1\n\n,\n2,1\n,\n", [None, "walking", None, "running", None]),
        ("ax,ay\n,\n", [None]),
        ('ax\n-2\n""\n\n2\n2\n2\n\n', ["walking", None, None, "running", "running", "running"]),
    ],
)
def test_predict_answers_each_row_also_one_of_nothing(text, answers):
    write(HEAD + ROWS)
    build()
    write(text, "new.csv")
    assert report("predict", "t.tree.json", "new.csv")["predictions"] == answers


def test_predict_says_what_it_passed_over():
    write(HEAD + ROWS + "0.4")
    build()
    assert "torn first or last line" in treegen("predict", "t.tree.json", "t.csv").stderr
