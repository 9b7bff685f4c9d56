"""A reading is a number however it is dressed, to a build and to its model alike."""

import random

import pytest

from tests.data.support import advised, cells, dataset, types
from tests.support.commands import build, refused, report
from tests.support.generated import model_file
from tests.support.tables import columns, write

READINGS = random.Random(0).sample(range(1, 4000), 60)
LABELS = ["high" if each > 2000 else "low" for each in READINGS]


def table(texts, name="t.csv"):
    return write(columns(v=texts, label=LABELS), name)


def dressed(form):
    return [form.format(each) for each in READINGS]


@pytest.mark.parametrize(
    "form",
    ["{:05}", "0x{:04X}", "0X{:x}", "{}°", "{} µg/m³", "{}%", "{} m/s^2", "{} deg C", "v:{}", "${}",
     "v = {} mV", ">v:{}", "{}\xa0rpm", "0b{:012b}", "+0x{:x}", "温度:{}", "acc-x={}", "{} dB(A)",
     "{} l/100km"],
)  # fmt: skip
def test_dressed_numbers(form):
    table(dressed(form))
    assert cells(dataset(), "v") == READINGS
    build()
    table(READINGS, "plain.csv")
    for name in ("t.csv", "plain.csv"):
        assert report("eval", "t.tree.json", name)["accuracy"] == 1


def test_digits_in_full_width():
    table([str(each).translate({48 + n: 0xFF10 + n for n in range(10)}) for each in READINGS])
    assert cells(dataset(), "v") == READINGS


def test_a_dressed_column_has_gaps_markers_and_decimal_commas_too():
    table(["nan °C", "", "-999 °C", "0", *dressed("{},5 °C")[4:]])
    assert cells(dataset(missing=["-999"]), "v")[:5] == [None, None, None, 0, READINGS[4] + 0.5]


@pytest.mark.parametrize(
    "codes",
    [
        ["01", "1", "2"],
        ["1st", "2nd", "3rd", *(f"{grade}th" for grade in range(4, 13))],
        ["A1", "B2", "C3"],
        [f"{row}{seat}" for row in range(1, 4) for seat in "ABCDEF"],
        [f"{rank}{suit}" for rank in range(2, 7) for suit in "CDHS"],
        ["ff0000", "00ff00", "0000ff"],
        ["10-19", "20-29"],
        ["2.4GHz", "5GHz", "868MHz"],
        ["1.0", "1.1", "1.1b", "2.0rc1"],
        [f"v{major}.{minor}" for major in range(5) for minor in range(5)],
        [f"1.{minor}.{patch}" for minor in range(5) for patch in range(5)],
        [f"room {number}" for number in range(25)],
    ],
)
def test_codes_stay_codes(codes):
    table((codes * 30)[:60])
    assert set(cells(dataset(), "v")) == set(codes)


def test_a_common_word_among_a_few_readings_is_still_refused():
    table(["0.5", "1.5", "ERR"] * 20)
    assert "--missing ERR" in refused("build", "t.csv")


def test_a_few_ratings_with_a_unit_may_be_the_classes():
    write(columns(v=READINGS, band=["2.4GHz", "5GHz"] * 30))
    assert dataset().schema.classes == ["2.4GHz", "5GHz"]


def test_classes_keep_their_spelling():
    write("x,label\n1,01\n2,02\n3,03\n")
    assert dataset().schema.classes == ["01", "02", "03"]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (dressed("{} mV")[:40] + dressed("{} V")[40:], "another unit"),
        (["500mV", "1V", "2V"] * 20, "another unit"),
        (dressed("{:05}")[:30] + dressed("{}")[:30], "leading zero"),
        *((dressed(form), "among other text") for form in ("about {}.5", "[{}]", "{} m s-2")),
        ([f"X {each - 2000}" for each in READINGS], "among other text"),
        (dressed("{:04X}h"), "hexadecimal"),
        ([2**63 + each for each in READINGS], "too large"),
    ],
)
def test_an_ambiguous_column_is_refused_with_advice_that_works(texts, cause):
    table(texts)
    message = refused("build", "t.csv")
    assert cause in message
    for way in advised(message, "--type"):
        assert build("t.csv", "--reset", *way)["features"] == ["v"]


def test_bare_hex_needs_its_type_and_one_try_is_enough():
    small = [f"{each % 10:04X}" for each in READINGS]
    write(columns(v=dressed("{:04X}"), w=small, label=LABELS))
    ways = advised(refused("build", "t.csv"), "--type")
    assert [way[1] for way in ways[:2]] == ["v=hex", "w=hex"]
    assert cells(dataset(type=["v=hex", "w=hex"]), "v") == READINGS
    build("t.csv", *ways[0], *ways[1], "--missing", "FFFF")
    write("v\n0900\n1E00\n0700\nffff\n", "new.csv")
    assert report("predict", "t.tree.json", "new.csv")["predictions"] == [
        "high",
        "high",
        "low",
        None,
    ]


def test_hex_goes_with_a_declared_width():
    table(dressed("{:X}"))
    data = dataset(type=["v=uint16", "v=hex"])
    assert (types(data), cells(data, "v")) == ({"v": "uint16"}, READINGS)


@pytest.mark.parametrize(
    ("mark", "texts"),
    [
        (",", [f"{each + 1000:,}".replace(",", ".") for each in READINGS]),
        (",", [f"{each + 1000:,}" for each in READINGS]),
        (".", [f"{each + 1000:,}" for each in READINGS]),
    ],
)
def test_eval_reads_marks_as_the_build_did(mark, texts):
    write("v\tlabel\n" + "".join(f"{a}\t{b}\n" for a, b in zip(texts, LABELS, strict=True)))
    build("t.csv", "--decimal", mark)
    assert report("eval", "t.tree.json", "t.csv")["accuracy"] == 1


def test_a_model_of_decimal_commas_reads_points_too():
    table([f"{each / 1000:.2f}".replace(".", ",") for each in READINGS])
    build()
    write("v\n1.234\n", "new.csv")
    assert report("predict", "t.tree.json", "new.csv")["predictions"] == ["low"]


def test_another_unit_than_the_models_is_refused():
    table(dressed("{}°C"))
    build()
    table(dressed("{}°F"))
    assert 'is not in "°C"' in refused("predict", "t.tree.json", "t.csv")
    assert "°F" in refused("build", "t.csv")


def test_flags_count_as_numbers_where_the_model_has_those():
    table([int(label == "high") for label in LABELS])
    build()
    table([label == "high" for label in LABELS])
    assert report("eval", "t.tree.json", "t.csv")["accuracy"] == 1


def test_readings_do_not_become_values_of_an_old_category():
    write("v,label\n" + "18,low\n19,low\nERR,low\n22,high\n" * 5)
    build()
    table(dressed("{}.5"))
    message = refused("build", "t.csv")
    assert 'column "v"' in message
    assert build("t.csv", *advised(message, "--reset")[0])["types"] == {"v": "float"}


def test_a_field_holds_its_marker_and_never_a_reading_that_means_missing():
    table([65_535, *READINGS[1:]])
    assert types(dataset(missing=["0xFFFF"])) == {"v": "int32"}
    table(["", 32_766, *READINGS[2:]])
    assert "code for missing" in refused("build", "t.csv", "--type", "v=int16")
    table(["", 32_767, *READINGS[2:]])
    assert cells(dataset(type=["v=int16"]), "v")[:2] == [None, 32_767]


def test_a_declared_type_is_a_promise_for_as_long_as_it_is_declared():
    table(READINGS)
    build("t.csv", "--type", "v=int16")
    assert model_file()["columns"][0]["promised"]
    build("t.csv", "--unset", "type")
    assert not model_file()["columns"][0].get("promised")
