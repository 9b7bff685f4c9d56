"""Prefixes, banners, messages and lines of dashes, from any logger."""

import random

import numpy as np
import pytest

from tests.data.support import advised, attention, cells, dataset, notes, types
from tests.support.commands import build, refused, report
from tests.support.tables import columns, write
from treegen.data.formats import stripping

ROWS = 120
_DICE = random.Random(1)
READINGS = [[_DICE.randint(-300, 300) for _ in range(3)] for _ in range(ROWS)]
BY_COLUMN = [list(column) for column in zip(*READINGS, strict=True)]
# Each form, and the seconds between its lines where it shows them.
FORMS = {
    "00> ": None,
    "[{clock}.{ms:03},000] <inf> imu: ": 0.01,
    "\x1b[0;32mI ({millis}) mpu6050-test: ": None,
    "{clock}.{ms:03} -> ": 0.01,
    "{clock}.{ms:03} > I ({millis}) imu: ": 0.01,
    "[{seconds:12.6f}] iio:device0: ": 0.01,
    "[2027-01-04 {clock}.{ms:03}] ": 0.01,
    "2027-01-04 {clock},{ms:03} - INFO - ": 0.01,
    "2027-01-04T{clock}.{ms:03} ": 0.01,
    "01-04 {clock}.{ms:03}  1234  1240 D Sensors: ": 0.01,
    "Jan  4 {clock}.{ms:03} pi logger[412]: ": 0.01,
    "{clock}:{ms:03} -> ": 0.01,
    "{clock}.{ms:03}\t": 0.01,
    "{clock}.{ms:03} | DEBUG | ": 0.01,
    "<info> app: ": None,
    "[{millis:6}][I][main.cpp:42] loop(): ": None,
    "#{count}: ": None,
    "{millis}> ": None,
    "DATA:": None,
    "Données: ": None,
    "Jan 10 {clock}.{ms:03} ": 0.01,
}
BANNER = [
    "rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)",
    "mode:DIO, clock div:2",
    "clk_drv:0x00,q_drv:0x00,d_drv:0x00",
    "--- Available filters: colorize, debug, default",
    "I (29) boot: chip revision: v3.0",
    "Offsets: 12, -3, 40",
    "Calibrating, keep still, please...",
]


def prefix(form, at):
    clock = f"12:00:{at // 100:02}"
    return form.format(
        clock=clock, ms=at % 100 * 10, millis=950 + 10 * at, seconds=9.5 + at / 100, count=at
    )


def lines(form="", sep=",", readings=READINGS):
    reset = "\x1b[0m" if "\x1b" in form else ""
    return [prefix(form, at) + sep.join(map(str, row)) + reset for at, row in enumerate(readings)]


def read(rows, end="\r\n", **options):
    write("".join(row + end for row in rows))
    return dataset(label_from_filename=True, **options)


def values(data):
    return [cells(data, name) for name in types(data)]


@pytest.mark.parametrize("sep", [",", ", ", " ", "\t", ";"])
@pytest.mark.parametrize("form", FORMS)
def test_a_prefix_is_no_reading_and_its_time_is_the_clock(form, sep):
    data = read(lines(form, sep))
    assert values(data) == BY_COLUMN
    if period := FORMS[form]:
        assert data.rates.periods == {"t.csv": pytest.approx(period)}


@pytest.mark.parametrize("form", ["", *list(FORMS)[:4]])
@pytest.mark.parametrize("repeats", [1, 20])
def test_a_banner_is_passed_over_and_counted(form, repeats):
    data = read(BANNER[:5] * (repeats - 1) + BANNER + lines(form))
    assert (list(types(data)), values(data)) == (["column1", "column2", "column3"], BY_COLUMN)
    assert f"passed over {5 * repeats + 2} lines before the data" in " ".join(notes(data))


@pytest.mark.parametrize("form", ["", *list(FORMS)[:4]])
@pytest.mark.parametrize("header", ["{}ax,ay,az", "ax,ay,az", "I (305) main: ax,ay,az"])
@pytest.mark.parametrize("place", [0, 3, len(BANNER)])
def test_one_line_of_a_banner_may_name_the_columns(form, header, place):
    if "main" in header and not form:
        header = "ax,ay,az"
    data = read([*BANNER[:place], header.format(prefix(form, 0)), *BANNER[place:], *lines(form)])
    assert (list(types(data)), values(data)) == (["ax", "ay", "az"], BY_COLUMN)


@pytest.mark.parametrize("end", ["\n", "\r", "\n\r"])
def test_any_line_ending(end):
    assert values(read(lines("00> "), end)) == BY_COLUMN


@pytest.mark.parametrize(
    "row", ["ax:{},ay:{},az:{}", "ax: {}, ay: {}, az: {}", "ax={} ay={} az={}"]
)
@pytest.mark.parametrize("form", ["", "I ({millis}) imu: "])
def test_the_keys_of_the_readings_are_no_prefix(form, row):
    data = read(prefix(form, at) + row.format(*each) for at, each in enumerate(READINGS))
    assert (list(types(data)), values(data)) == (["ax", "ay", "az"], BY_COLUMN)


@pytest.mark.parametrize(
    "first",
    [
        "room {}",
        "pump-a {}",
        "fw 1.{}",
        "1{} Jan 1998",
        "{} - 90",
        "({}, 99]",
        ">{}",
        "AA:BB:CC:DD:EE:{:02}",
        "Smith (no. {})",
        "v1.{}.0",
        "2027-01-04 12:00:{:02}",
        "2027-01-04 12:00:{:02} +0100",
        "Mon Jan  4 12:00:{:02} 2027",
    ],
)
def test_the_first_cell_of_an_ordinary_table_is_no_prefix(first):
    texts = [first.format(at % 5) for at in range(ROWS)]
    write(columns(first=texts, x=BY_COLUMN[0], y=BY_COLUMN[1]))
    assert not [note for note in notes(dataset(label_from_filename=True)) if "prefix" in note]


@pytest.mark.parametrize("form", ["", "00> ", "I ({millis}) imu: "])
def test_a_message_among_the_rows_is_passed_over_with_its_place(form):
    rows = lines(form)
    rows[50:50] = ["W (1450) wifi: beacon timeout", prefix(form, 50) + "battery is low"]
    data = read(rows)
    assert values(data) == BY_COLUMN
    (note,) = (note for note in notes(data) if "2 lines of another shape" in note)
    assert "(t.csv, line 51)" in note and "(t.csv, line 52)" in note


@pytest.mark.parametrize("form", ["00> ", "I ({millis}) imu: ", "{clock}.{ms:03} > "])
def test_a_line_that_is_torn_anywhere_is_never_misread_in_silence(form):
    rows = lines(form)
    starts = range(1, len(rows[50]))
    # A line that loses only the end of its last number cannot be told from a whole one.
    ends = range(len(prefix(form, 50)) + 1, rows[50].rindex(",") + 1)
    for torn in [*(rows[50][at:] for at in starts), *(rows[50][:at] + rows[51] for at in ends)]:
        try:
            data = read([*rows[:50], torn, *rows[52:]])
        except ValueError as error:
            assert "t.csv, line 51" in str(error)
            data = dataset(label_from_filename=True, skip_bad_rows=True)
        kept = [column[:50] + column[52:] for column in BY_COLUMN]
        is_whole = values(data) == [column[:51] + column[52:] for column in BY_COLUMN]
        assert is_whole or (values(data) == kept and "line 51" in " ".join(notes(data))), torn


@pytest.mark.parametrize("dashes", ["-,-,-", "----------", "- - -", "---,---,---", "-"])
@pytest.mark.parametrize("form", ["", "00> "])
def test_a_line_of_dashes_ends_a_recording(dashes, form):
    rows = lines(form)
    for at in (120, 90, 50, 0):
        rows.insert(at, form + dashes)
    data = read(rows)
    assert (values(data), np.bincount(data.recordings).tolist()) == (BY_COLUMN, [50, 40, 30])


@pytest.mark.parametrize(
    "form", ["plant/pump1/accel ", "{seconds:.6f} INFO  ", "{seconds:.2f} ", "DATA "]
)
def test_a_prefix_may_end_in_a_blank_if_that_separates_no_readings(form):
    assert values(read(lines(form))) == BY_COLUMN


def test_small_readings_are_not_taken_for_one_number_with_a_key():
    data = read(lines("I ({millis}) imu: ", readings=[[at * 7 % 300, 0, 1] for at in range(ROWS)]))
    assert cells(data, "column1") == [at * 7 % 300 for at in range(ROWS)]


def test_names_that_could_be_hexadecimal_are_names():
    assert list(types(read(["ADC0,ADC1,acc2", *lines()]))) == ["ADC0", "ADC1", "acc2"]


def test_a_first_row_with_few_cells_filled_is_no_title():
    write("".join(f"part {at},{at if at % 4 == 3 else ''},\n" for at in range(30)))
    assert len(dataset(label_from_filename=True).labels) == 30


def test_the_key_of_a_lone_reading_names_its_column():
    assert cells(read(f"temp:{each}" for each in BY_COLUMN[0]), "temp") == BY_COLUMN[0]


@pytest.mark.parametrize(
    ("row", "messages"),
    [
        ("{} {} {}", ["MPY: soft reboot", ">>> import main", "Adafruit MPU6050 test!"]),
        ("x={} y={} z={}", ["*** Booting Zephyr OS build v3.5.0 ***"]),
        ("ax:{},ay:{},az:{}", BANNER[:3]),
        (
            "({}, {}, {})",
            ["Traceback (most recent call last):", 'File "a.py", line 12, in <module>'],
        ),
        ("{},{},{}", ["Connected, handle 0, role 1, interval 24"]),
    ],
)
@pytest.mark.parametrize("place", [0, 50, ROWS])
def test_messages_are_told_from_rows_of_any_form(row, messages, place):
    rows = [row.format(*each) for each in READINGS]
    data = read([*rows[:place], *messages, *rows[place:]], header=None if place else False)
    assert values(data) == BY_COLUMN
    assert f"line {place + 1}" in notes(data)[0]


@pytest.mark.parametrize("banner", ["MPY: soft reboot", "Adafruit MPU6050 test!"])
def test_a_sentence_of_three_words_names_no_columns(banner):
    assert list(types(read([banner, *lines(sep=" ")]))) == ["column1", "column2", "column3"]


@pytest.mark.parametrize("form", ["", "I ({millis}) adc: "])
def test_predict_passes_over_the_messages_among_single_readings(form):
    for name, scale in (("soft", 1), ("loud", 5)):
        rows = lines(form, readings=[[scale * each] for each in BY_COLUMN[0]])
        rows.insert(30, "WiFi has reconnected")
        write("\n".join([*rows, ""]), f"{name}.log")
    build("soft.log", "loud.log", "--label-from-filename", "--window", 20)
    assert report("predict", "t.tree.json", "loud.log")["predictions"] == ["loud"] * 6


def test_many_readings_without_the_prefix_are_not_dropped_unasked():
    write("\n".join([*lines(), *lines("00> "), *lines("00> "), ""]))
    words = ("t.csv", "--label-from-filename")
    message = refused("build", *words)
    assert "120 lines such as this hold readings" in message
    assert build(*words, *advised(message, "--skip-bad-rows")[0])["rows"] == 2 * ROWS


def test_a_model_reads_its_own_files_as_the_build_did():
    for name, scale in (("soft", 1), ("loud", 5)):
        rows = lines(sep=" ", readings=[[scale * each for each in row] for row in READINGS])
        write("\n".join(["Sensor is ready", *rows[:60], "1 2", *rows[60:], ""]), f"{name}.log")
    words = ("--label-from-filename", "--window", 20, "--columns", "x,y,z", "--skip-bad-rows")
    build("soft.log", "loud.log", *words)
    assert report("eval", "t.tree.json", "soft.log", "loud.log")["accuracy"] == 1


def test_ticks_of_unknown_unit_still_show_that_rates_differ():
    for name, step in (("a.log", 10), ("b.log", 4)):
        write("".join(f"I ({at * step}) imu: {row}\n" for at, row in enumerate(lines())), name)
    (warning,) = attention(dataset(".", label_from_filename=True, window=32))
    assert 'by 4 for each sample in "b.log", but by 10 in "a.log"' in warning


def test_a_line_of_dashes_needs_no_prefix():
    rows = lines("I ({millis}) imu: ")
    assert np.bincount(read([*rows[:50], "-----", *rows[50:]]).recordings).tolist() == [50, 70]


def test_dashes_that_are_values_or_missing_stay_rows():
    write("a,b,label\n" + "-,-,-\n+,-,+\n-,+,+\n" * 5)
    assert len(dataset().labels) == 15
    assert len(read([*lines(), "-,-,-", *lines()], missing=["-"]).labels) == 2 * ROWS + 1


def test_a_clock_in_whole_seconds_shows_the_rate_wherever_a_file_starts():
    for name, first, rows in (("a.log", 3, 330), ("b.log", 95, 210), ("c.log", 10, 150)):
        write(
            "".join(f"[12:00:{(first + at) // 100:02}] {at % 7},{at % 5}\n" for at in range(rows)),
            name,
        )
    data = dataset("a.log", "b.log", "c.log", label_from_filename=True, window=32)
    assert data.rates.common() == 100


def test_the_files_of_one_logger_have_their_prefix_found_once(monkeypatch):
    found, find = [], stripping.find_prefixes
    monkeypatch.setattr(stripping, "find_prefixes", lambda some: found.append(1) or find(some))
    forms = ["I ({millis}) imu: "] * 3 + ["I ({millis}) imu: raw: ", "00> ", "00> "]
    for at, form in enumerate(forms):
        write("\n".join([*lines(form), ""]), f"t.{at}.log")
    data = dataset(".", label_from_filename=True)
    assert (values(data), len(found)) == ([column * 6 for column in BY_COLUMN], 3)


def test_a_model_from_one_logger_answers_the_lines_of_another():
    loud = [[5 * each for each in row] for row in READINGS]
    for name, readings in (("soft.log", READINGS), ("loud.log", loud)):
        write("\n".join([*BANNER, *lines("I ({millis}) imu: ", readings=readings), ""]), name)
    build("soft.log", "loud.log", "--label-from-filename", "--window", 20)
    for form in ("", "00> "):
        write("\n".join([*lines(form, readings=loud), ""]), "new.log")
        assert report("predict", "t.tree.json", "new.log")["predictions"] == ["loud"] * 6


def test_a_torn_line_that_ran_into_the_next_is_offered_a_way_on():
    rows = lines("I ({millis}) imu: ")
    rows[50:52] = [rows[50][:15] + rows[51]]
    write("\n".join([*rows, ""]))
    words = ("t.csv", "--label-from-filename")
    (skip,) = advised(refused("build", *words), "--skip-bad-rows")
    assert build(*words, *skip)["rows"] == ROWS - 2
