"""Hexadecimal readings that are negative."""

import pytest

from tests.advice.support import offered
from tests.data.support import attention, cells, dataset
from tests.support.commands import build, refused, report, treegen
from tests.support.generated import module
from tests.support.tables import columns, write

READINGS = [at * 37 % 240 - 120 for at in range(60)]
LABELS = ["low" if each < -40 else "high" for each in READINGS]


def table(form, bits, readings=READINGS):
    write(columns(x=[form.format(each % 2**bits) for each in readings], label=LABELS))


@pytest.mark.parametrize(("form", "bits"), [("{:08X}", 32), ("{:04x}", 16), ("{:X}", 32)])
def test_the_error_offers_the_signed_type(form, bits):
    table(form, bits)
    types = offered(refused("build", "t.csv").partition("if these are codes")[0], "--type")
    assert build("t.csv", *types)["types"] == {"x": f"int{bits}"}
    assert cells(dataset(type=types[1::2]), "x") == READINGS
    assert report("eval", "t.tree.json", "t.csv")["accuracy"] == 1
    assert module()["predict"]({"x": -100}) == "low"


@pytest.mark.parametrize(("form", "given"), [("0x{:04X}", []), ("{:04X}", ["x=hex"])])
def test_unsigned_cells_that_look_signed_get_attention(form, given):
    table(form, 16)
    (warning,) = attention(dataset(type=given))
    signed, unsigned = (offered(part, "--type")[1::2] for part in warning.split("if not"))
    assert cells(dataset(type=given + signed), "x") == READINGS
    data = dataset(type=given + unsigned)
    assert (max(cells(data, "x")) > 60_000, attention(data)) == (True, [])


def test_a_minus_sign_and_a_narrower_number():
    write(columns(x=["-83", "FF7D", "7FFFFFFF", "80000000"], label="pqpq"))
    data = dataset(type=["x=hex", "x=int32"])
    assert cells(data, "x") == [-131, 65_405, 2**31 - 1, -(2**31)]


def test_a_marker_for_missing_is_signed_like_the_cells():
    table("{:04X}", 16, [*READINGS[:4], -32_767, *READINGS[5:]])
    build("t.csv", "--type", "x=hex", "--type", "x=int16", "--missing", "8001")
    answer = report("predict", "t.tree.json", "t.csv")["predictions"][4]
    assert (
        module()["predict"]({"x": -32_767}) == module()["predict"]({"x": None}) == answer == "high"
    )
    treegen("verify", "t.tree.json")


def test_a_glob_leaves_the_time_in_a_prefix_alone():
    rows = (
        f"[00:00:{at / 100:06.3f}] imu: {x % 2**32:08X},00000001\n" for at, x in enumerate(READINGS)
    )
    write("".join(rows))
    data = dataset(label_from_filename=True, type=["*=hex", "*=int32"])
    assert (cells(data, "column1"), data.rates.common()) == (READINGS, 100)


def test_spaces_separate_hexadecimal_cells_in_a_file_with_no_header():
    write("".join(f"{x % 2**16:04X} 03E8\n" for x in READINGS))
    assert (
        cells(dataset(label_from_filename=True, type=["*=hex", "*=int16"]), "column1") == READINGS
    )
