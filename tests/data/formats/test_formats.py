"""ARFF, Parquet, workbooks and code pages."""

import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from tests.data.support import advised, cells, dataset, notes, types
from tests.support.commands import build, refused, report
from tests.support.generated import module
from tests.support.tables import write

ARFF = """@relation r
@attribute '# of legs' numeric
@attribute c {a,'b c'}
@attribute k {p,q}
@data
"""


@pytest.mark.parametrize("sep", [",", "\t", " ", " ,\t"])
def test_arff_cells_part_at_commas_or_white_space(sep):
    rows = [["2", "a", "p", "{1}"], ["?", "'b c'", "q % a remark"]]
    write(ARFF + "".join(sep.join(row) + "\n" for row in rows))
    data = dataset()
    assert (cells(data, "# of legs"), cells(data, "c")) == ([2, None], ["a", "b c"])
    assert data.schema.classes == ["p", "q"]


@pytest.mark.parametrize(
    ("row", "cause"), [("2,a,p,{5}", "weight"), ("2,a", "2 cells"), ("{0 2}", "sparse")]
)
def test_arff_rows_that_are_refused(row, cause):
    write(ARFF + "4,a,q\n" + row)
    message = refused("build", "t.csv")
    assert "line 7" in message
    assert cause in message


def test_arff_dates_are_clocks_and_declared_values_keep_their_case():
    head = (
        "@relation r\n@attribute w date 'yyyyMMdd'\n@attribute u {mOhm,MOhm}\n@attribute k {p,q}\n"
    )
    write(head + "@data\n20240101,mOhm,p\n20240102,MOhm,q\n")
    assert build()["left_out"] == {"w": "a date or time"}
    assert report("eval", "t.tree.json", "t.csv")["accuracy"] == 1
    assert [module()["predict"]({"u": unit}) for unit in ("mOhm", "MOhm")] == ["p", "q"]


def test_a_parquet_index_is_not_the_label():
    frame = pd.DataFrame({"site": list("abab"), "x": [1, 2, 8, 9], "state": list("ppqq")})
    frame.set_index("site").to_parquet("t.parquet")
    assert dataset("t.parquet").schema.label.name == "state"
    frame.set_axis(pd.date_range("2024", periods=4, freq="2s")).to_parquet("t.parquet")
    assert dataset("t.parquet").rates.periods == {"t.parquet": 2}


def test_parquet_numbers_beyond_int64_are_not_clipped():
    pd.DataFrame({"u": [2**63, 2**63 + 9], "label": ["p", "q"]}).to_parquet("t.parquet")
    assert 'column "u": "9223372036854775808" is too large' in refused("build", "t.parquet")


def workbook(rows, merged=(), top=1, left=1):
    book = openpyxl.Workbook()
    for y, row in enumerate(rows, top):
        for x, cell in enumerate(row, left):
            book.active.cell(y, x, cell)
    for each in merged:
        book.active.merge_cells(each)
    book.save("t.xlsx")


def test_merged_cells_hold_their_value_and_a_merged_title_is_no_header():
    rows = [["Survey"], ["site", "x", "y", "label"], ["north", 1, None, "p"], [None, 2, 3, "q"]]
    workbook(rows, ["C2:F2", "C4:C5", "D4:E4"], top=2, left=3)
    data = dataset("t.xlsx")
    assert (cells(data, "site"), cells(data, "y")) == (["north", "north"], [1, 3])


def test_a_formula_with_no_stored_value_is_refused():
    workbook([["x", "y", "label"], [1, 5, "p"], [2, "=A3*2", "q"]])
    assert "t.xlsx, cell B3" in refused("build", "t.xlsx")


def test_an_error_value_is_the_same_in_a_workbook_as_in_a_csv_file():
    rows = [["x", "label"], *([at + 0.5, "pq"[at > 4]] for at in range(9)), ["#DIV/0!", "p"]]
    workbook(rows)
    write("".join(f"{x},{label}\n" for x, label in rows))
    for name in ("t.csv", "t.xlsx"):
        message = refused("build", name, "--reset")
        assert '11, column "x": "#DIV/0!" is not a number' in message
        assert build(name, "--reset", *advised(message, "--missing")[0])["types"] == {"x": "float"}


@pytest.mark.parametrize(
    ("text", "form"),
    [('{\n "rows": [1, 2]\n}', "JSON"), ('[{"x": 1}]', "JSON"), ("<?xml ?>\n<a/>", "XML")],
)
def test_other_kinds_of_text_are_named(text, form):
    write(text)
    assert f"t.csv is {form}" in refused("build", "t.csv")


def write_in(encoding, name, classes, path="t.csv"):
    Path(path).write_bytes(f"{name},label\n1,{classes[0]}\n2,{classes[1]}\n".encode(encoding))


@pytest.mark.parametrize(
    ("encoding", "name", "classes"),
    [
        ("cp1251", "x", ["бег", "шаг"]),
        ("cp1252", "a [m/s²] µT °C", ["p", "q"]),
        ("utf-16-le", "x", ["p", "q"]),
    ],
)
def test_encoding_overrules_the_guess_and_the_model_remembers_it(encoding, name, classes):
    write_in(encoding, name, classes)
    built = build("t.csv", "--encoding", encoding)
    assert (built["features"], list(built["classes"])) == ([name], classes)
    assert f"t.csv as {encoding}" in built["notes"][0]
    if encoding == "utf-16-le":  # with no byte-order mark, these bytes are valid UTF-8 too
        assert "--encoding" in refused("eval", "t.tree.json", "t.csv")
    else:
        assert report("eval", "t.tree.json", "t.csv")["accuracy"] == 1
    write_in("utf-8", name, classes)
    assert report("eval", "t.tree.json", "t.csv")["accuracy"] == 1


def test_one_note_names_the_code_page_of_all_files_that_are_not_utf8():
    for path, encoding in {"a.csv": "cp1253", "b.csv": "utf-8", "c.csv": "cp1253"}.items():
        write_in(encoding, "θερμοκρασία", ["κανονικό", "σφάλμα"], path)
    (note,) = notes(dataset("."))
    assert re.match(r"read a\.csv, c\.csv as (cp1253|iso8859-7), .* --encoding", note)
    assert notes(dataset("b.csv")) == notes(dataset("b.csv", encoding="utf-8")) == []


def test_a_boards_noise_before_the_header_is_in_no_cell():
    Path("t.csv").write_bytes(b"\xfe\x8c\xe0r\x92\xff\nx,y,label\n1,1,p\n2,1,q\n")
    assert list(types(dataset())) == ["x", "y"]


def test_an_existing_models_names_correct_a_wrong_guess_of_the_code_page():
    rows = (f"{at % 9},{'stop' if at % 2 else 'go'},{'ab'[at % 2]}\n" for at in range(200))
    text = "accel m/s²,mode,label\n" + "".join(rows)
    write(text)
    build()
    Path("t.csv").write_bytes(text.encode("cp1252"))
    assert "accel m/s²" not in types(dataset())  # which is what chardet makes of it alone
    assert report("eval", "t.tree.json", "t.csv")["accuracy"] == 1
    rebuilt = build()
    assert rebuilt["wrote"] == []
    assert "as cp1252" in rebuilt["notes"][0]


def test_a_byte_order_mark_goes_before_the_models_encoding():
    text = "größe,label\n" + "".join(f"{at},{'ab'[at > 20]}\n" for at in range(40))
    Path("t.csv").write_bytes(text.encode("cp1252"))
    assert build("t.csv", "--encoding", "cp1252")["notes"][0].endswith("as cp1252, not as UTF-8")
    Path("wide.csv").write_bytes(text.encode("utf-16"))
    assert report("eval", "t.tree.json", "wide.csv")["accuracy"] == 1
