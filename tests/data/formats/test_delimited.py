"""Each way of saving a table gives the same code as the clean file."""

import csv
import gzip
import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from tests.support.commands import build, refused, report, scratch, treegen
from tests.support.generated import model_file
from tests.support.tables import machines, write

ROWS = machines(60)
GRID = [list(ROWS[0]), *([str(cell) for cell in row.values()] for row in ROWS)]


def text(grid=GRID, sep=",", end="\n", **more):
    file = io.StringIO()
    csv.writer(file, delimiter=sep, lineterminator="\n", **more).writerows(grid)
    return file.getvalue().replace("\n", end)


def outcome(*words):
    built = build(*words)
    return built["rows"], built["types"], Path("t.h").read_text(encoding="utf-8")


def clean(grid=GRID):
    with scratch():
        write(text(grid))
        return outcome()


DECIMAL_COMMAS = [[cell.replace(".", ",") for cell in row] for row in GRID]
FORMS = {
    "semicolons": text(sep=";"),
    "tabs": text(sep="\t"),
    "pipes": text(sep="|"),
    "decimal commas": text(DECIMAL_COMMAS, ";"),
    "quoted decimal commas": text(DECIMAL_COMMAS),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "spaces": text().replace(",", " , "),
    "spaces before quotes": text(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "no last newline": text().strip(),
    "byte-order mark": "\ufeff" + text(),
    "blank rows": "\n" + text(end="\n\n") + ",,,,\n",
    "title": "Machine log, March\n\n" + text(),
    "padded title": "Machine log,,,,\n,,,,\n" + text(),
    "comments": "# logger 2.1\n# a, b, c\n" + text(),
    "Excel's separator line": "sep=;\n" + text(sep=";"),
    "closing separators": text(end=",\n"),
    "closing separators on rows": text(GRID[:1]) + text(GRID[1:], end=",\n"),
    "empty columns": text(end=",,,\n"),
    "R's row numbers": text([GRID[0], *([at, *row] for at, row in enumerate(GRID[1:], 1))]),
    "pandas' index": pd.DataFrame(ROWS).to_csv(),
    "repeated header": text([*GRID[:20], GRID[0], *GRID[20:]]),
    "another row order": text([GRID[0], *GRID[:0:-1]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(form):
    write(FORMS[form])
    assert outcome() == clean()


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", ["température", "arrêté", "défaut"]),
        ("utf-16", ["温度", "arrêté", "сбой"]),
        ("cp1252", ["température", "arrêté", "défaut"]),
        ("cp1251", ["температура", "остановка", "перегрев"]),
        ("gbk", ["温度", "停止运行", "过热"]),
        ("shift_jis", ["温度", "アイドル", "あつい"]),
    ],
)
def test_encodings(encoding, words):
    translated = dict(zip(["heat", "idle", "hot"], words, strict=True))
    grid = [[translated.get(cell, cell) for cell in row] for row in GRID]
    Path("t.csv").write_bytes(text(grid).encode(encoding))
    assert outcome() == clean(grid)


def test_one_accent_at_the_end_of_a_long_file_is_noticed():
    last = ["1.5", "2", "idle", "no", "arrêté"]
    raw = text(GRID + GRID[1:] * 300 + [last]).encode("cp1252")
    Path("t.csv").write_bytes(b"#" * 200_000 + b"\n" + raw)  # more than chardet examines
    built = build()
    assert "arrêté" in built["classes"]
    assert "--encoding" in built["notes"][0]


def test_a_file_that_is_parsed_in_several_passes(monkeypatch):
    expected = clean()
    monkeypatch.setattr("treegen.data.formats.parse._BYTES_PER_PASS", 500)
    write(text())
    assert outcome() == expected


def test_a_workbook_with_a_title():
    book = openpyxl.Workbook()
    for row in (["Machine log"], [], GRID[0], *(list(row.values()) for row in ROWS)):
        book.active.append(row)
    book.save("t.xlsx")
    assert outcome("t.xlsx") == clean()


def test_arff():
    kinds = ["real", "numeric", "{idle,run,test,wash}", "{yes, no}", "{good,hot,unsafe}"]
    names = "".join(f"@attribute '{n}' {kind}\n" for n, kind in zip(GRID[0], kinds, strict=True))
    write(f"% a log\n@relation log\n{names}\n@data\n% rows\n{text(GRID[1:])}", "t.arff")
    assert outcome("t.arff") == clean()


def test_parquet_gzip_and_several_files():
    pd.DataFrame(ROWS).to_parquet("t.parquet")
    Path("t.csv.gz").write_bytes(gzip.compress(text().encode()))
    write(text(GRID[:30]), "a.csv")
    write(text([row[::-1] for row in (GRID[0], *GRID[30:])], ";"), "b.csv")
    for files in (["t.parquet"], ["t.csv.gz"], ["a.csv", "b.csv"]):
        assert outcome(*files, "--reset") == clean()


def test_standard_input():
    treegen("build", "-", "--name", "t", "--no-pictures", stdin=text())
    assert Path("t.h").read_text() == clean()[2]


def test_one_capture_to_a_class():
    write("x,y\n1,2\n2,2\n", "walk.01.csv")
    write("x,y\n3,2\n", "walk.02.csv")
    write("x,y\n8,2\n9,2\n", "run.csv")
    built = build("walk.01.csv", "walk.02.csv", "run.csv", "--label-from-filename")
    assert (built["classes"], built["rows"], built["errors"]) == (["run", "walk"], 5, 0)
    assert report("eval", "t.tree.json", "run.csv")["accuracy"] == 1


@pytest.mark.parametrize("first", [0, 2], ids=["numbers", "words only"])
def test_a_missing_header_is_noticed_and_no_row_is_eaten(first):
    write(text([row[first:] for row in GRID[1:]]))
    assert f"--label {5 - first} (3 values: good, hot, unsafe)" in refused("build", "t.csv")
    assert build("t.csv", "--label", 5 - first)["rows"] == 60
    assert report("eval", "t.tree.json", "t.csv")["rows"] == 60


def test_options_overrule_what_is_detected():
    Path("t.csv").write_bytes("1 é\n-9 ü\n3 é\n".encode("cp850"))
    build("t.csv", "--sep=space", "--encoding=cp850", "--no-header", "--label=2", "--missing=-9")
    model = model_file()
    assert [each["value"] for each in model["classes"]] == ["é", "ü"]
    assert model["columns"][0]["has_missing"]
