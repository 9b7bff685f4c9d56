import random

import pytest

from tests.support.commands import build, refused, report, treegen
from tests.support.generated import model_file, module
from tests.support.tables import columns, machines, write


def column_of(cells):
    write(columns(x=cells * 2, label=["cat"] * len(cells) + ["dog"] * len(cells)))
    built = build()
    (column,) = model_file()["columns"]
    values = [each["value"] for each in column.get("values", [])]
    return (column["kind"], values, column["has_missing"]), built


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "2", "", "?"], ("int", [], True)),
        (["1.5", "2", "NA", "NaN", "null", "inf"], ("float", [], True)),
        (["1.0", "2.0"], ("float", [], False)),
        (["1"] * 5000 + ["2.5"], ("float", [], False)),
        (["1,234.5", "12.5"], ("float", [], False)),
        (["None", "NA", "null", "red"], ("category", ["NA", "None", "null", "red"], False)),
        (["01", "1", "2"], ("category", ["01", "1", "2"], False)),
        (["a", "A", "Mb", "MB"], ("category", ["A", "MB", "Mb", "a"], False)),
        (["YES", "no", "no", "yes", "yes", "No"], ("bool", ["no", "yes"], False)),
        (["t", "f", "?"], ("bool", ["f", "t"], True)),
        (["t", "n"], ("category", ["n", "t"], False)),
    ],
)
def test_types_come_from_all_rows(cells, expected):
    assert column_of(cells)[0] == expected


def test_spellings_that_differ_in_case_are_one_value_and_it_says_so():
    column, built = column_of(["Red", "red", "red", "blue"])
    assert column == ("category", ["blue", "red"], False)
    assert "red = Red" in built["notes"][0]


def test_an_accent_is_the_same_however_it_is_encoded():
    rows = write(columns(x=["café", "café", "cafe\u0301", "tea"], label=["hot"] * 3 + ["cold"]))
    build()
    assert len(model_file()["columns"][0]["values"]) == 2
    assert list(map(module()["predict"], rows)) == ["hot"] * 3 + ["cold"]


@pytest.mark.parametrize(
    ("name", "cell", "reason"),
    [
        ("编号", lambda at: at + 1, "a row number"),
        ("UDI", lambda at: at + 1, "a row number"),
        ("Product ID", lambda at: f"M{14860 + 7 * at}", "an id"),
        ("patient_id", lambda at: 8_000_000 + at * at * 37, "an id"),
        ("date", lambda at: f"2015-02-04 17:{at:02}:00", "a date or time"),
        ("seen", lambda at: f"{at % 28 + 1}/2/2024", "a date or time"),
        ("timestamp", lambda at: 1_700_000_000 + 60 * at, "a date or time"),
        ("millis", lambda at: 250 * at, "a date or time"),
    ],
)
def test_ids_and_times_are_left_out_until_typed(name, cell, reason):
    write([{name: cell(at)} | row for at, row in enumerate(machines(50))])
    assert build()["left_out"] == {name: reason}
    assert name in build("t.csv", "--type", f"{name}=category")["features"]


@pytest.mark.parametrize("name", ["pressure", "reaction time", "humid", "t"])
def test_a_reading_stays_though_its_values_are_all_distinct(name):
    readings = random.Random(0).sample(range(100, 9000), 50)
    write([{name: cell} | row for cell, row in zip(sorted(readings), machines(50), strict=True)])
    assert build()["left_out"] == {}


def test_rows_with_no_label_are_skipped_and_counted():
    write("x,label\n1,cat\n2,\n3,dog\n4,?\n")
    built = build()
    assert (built["rows"], built["notes"][0]) == (2, "skipped 2 rows with no label")


def test_the_label_is_the_column_so_named_or_else_the_last():
    write("Target,x,kind\ncat,1,p\ndog,2,q\n")
    assert build()["label"] == "Target"
    assert build("t.csv", "--reset", "--label", 3)["label"] == "kind"
    assert build("t.csv", "--reset", "--drop", "T*")["label"] == "kind"


def test_predict_matches_columns_by_name_with_the_models_types():
    write("code,other,label\n01,1,cat\n1,1,dog\n")
    build()
    write("extra;code\nz;1\nz;2\n", "new.csv")
    assert treegen("predict", "t.tree.json", "new.csv").stdout == (
        "extra,code,prediction\nz,1,dog\nz,2,\n"
    )
    write("other,label\n1,cat\n", "new.csv")
    assert 'lacks the model\'s column "code"' in refused("predict", "t.tree.json", "new.csv")
    assert report("eval", "t.tree.json", "t.csv")["accuracy"] == 1
