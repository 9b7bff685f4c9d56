"""Bad input exits 2, says where and how to mend it, and writes nothing."""

import gzip
import os
from pathlib import Path

import pytest

from tests.support.commands import refused
from tests.support.tables import TENNIS, write
from treegen import limits

GOOD = "heat,load,label\n" + "".join(f"{at}.5,{at % 7},{'ab'[at % 2]}\n" for at in range(30))
LAST = "t.csv, line 32"


@pytest.mark.parametrize(
    ("table", "options", "parts"),
    [
        (GOOD + "1.5,2,a,extra\n", [], [LAST, "4 cells", "Remove the extra"]),
        (GOOD + "1.5,2\n1.5,2,a\n", [], [LAST, "2 cells", '"label"', "write ?"]),
        (GOOD + "oops,2,a\n", [], [LAST, 'column "heat"', '"oops"', "--missing"]),
        (GOOD + '"1.5,2,a\n', [], [LAST, "quote opens"]),
        ('x,label\n"1,a\n2,b\n', [], ["t.csv, line 2", "quote opens"]),
        (GOOD + "1.5,2,a\0\n", [], [LAST, "NUL"]),
        (GOOD + "1e39,2,a\n", [], [LAST, "too large"]),
        (GOOD + "1.5,300,a\n", ["--type=load=uint8"], [LAST, 'column "load"', "0 to 255"]),
        (GOOD, ["--type=heat=int16"], ["t.csv, line 2", '"0.5" does not fit']),
        (GOOD, ["--type=load=bool"], ["t.csv, line 4", "neither yes nor no"]),
        (GOOD.replace(".5,", ".5 °C,") + "9 °F,2,a\n", [], [LAST, "another unit"]),
        ("x\tlabel\n1,234\ta\n5,678\tb\n", [], ["t.csv, line 2", "--decimal"]),
        ("x,x,label\n1,2,a\n", [], ["t.csv, line 1", '"x" is repeated (columns 1, 2)']),
        ("", [], ["t.csv is empty"]),
        ("x,label\n", [], ["t.csv has a header and no rows"]),
        ("label\na\nb\n", [], ["only one column"]),
        (GOOD, ["--label=laod"], ['Did you mean "load"?']),
        (GOOD, ["--label=9"], ["columns 1 to 3"]),
        (GOOD, ["--drop=haet"], ['Did you mean "heat"?']),
        (GOOD, ["--group=Load"], ['Did you mean "load"?']),
        (GOOD, ["--type=load=uint9"], ["no type"]),
        (GOOD, ["--drop=label", "--label=label"], ["is the label"]),
        (GOOD, ["--lang=pyton"], ['Did you mean "python"?']),
        (GOOD, ["--encoding=nonesuch"], ["no text encoding"]),
        (TENNIS, ["--unknown=yess"], ['Did you mean "yes"?']),
        (TENNIS, ["--cost=yes:noo=3"], ['Did you mean "no"?']),
        (TENNIS, ["--cost=yes:no=-1"], ["TRUE:PREDICTED=N"]),
        ("kind,weight\n" + "p,1.5\nq,2.5\n" * 3, [], ["a measurement", 'Likely: "kind"']),
        ("kind,id\n" + "".join(f"{'pq'[n % 2]},u{n}\n" for n in range(30)), [], ["an id"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) and value else "",
)
def test_the_message_names_the_cause(table, options, parts):
    write(table)
    message = refused("build", "t.csv", *options)
    assert all(part in message for part in parts), message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (bytes(range(256)) * 8, "binary file"),
        (b"\x89PNG\r\n\x1a\n" + bytes(200), "binary file"),
        (gzip.compress(GOOD.encode())[:-9], "damaged gzip"),
        (b"PAR1 nonsense PAR1", "damaged Parquet"),
        (b"PK\x03\x04 nonsense", "not a workbook"),
    ],
    ids=range(5),
)
def test_files_that_hold_no_table(content, cause):
    Path("t.csv").write_bytes(content)
    assert cause in refused("build", "t.csv")


def test_a_path_that_is_no_file():
    assert "gone.csv: No such file" in refused("build", "gone.csv")
    assert "holds no table" in refused("build", os.curdir)


def test_files_whose_columns_differ():
    write(GOOD)
    write(GOOD.replace("load", "speed"), "u.csv")
    assert 'it lacks "load" and adds "speed"' in refused("build", "t.csv", "u.csv")


@pytest.mark.parametrize(
    ("table", "limit"),
    [
        (",".join(f"c{n}" for n in range(10_001)) + "\n" + "1," * 10_000 + "1\n", limits.COLUMNS),
        ("x,label\n" + "".join(f"1,c{n}\n" for n in range(1001)), limits.CLASSES),
        ("x,label\n" + "".join(f"v{n // 2},a\n" for n in range(60_002)), limits.CATEGORIES),
        ("x,label\n" + "v" * 1001 + ",a\nw,b\n", limits.TEXT_LENGTH),
    ],
    ids=["columns", "classes", "categories", "text"],
)
def test_limits(table, limit):
    write(table)
    assert f"limit of {limit:,}" in refused("build", "t.csv", "--header", "--label=2")
