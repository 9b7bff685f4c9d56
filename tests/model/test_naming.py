from pathlib import Path

import pytest

from tests.support.commands import build
from tests.support.generated import model_file
from tests.support.tables import columns, write
from treegen.model.identifiers import field_name, name_for, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<=50K", "le_50k"),
        (">50K", "gt_50k"),
        ("spore-print-color", "spore_print_color"),
        ("HumidityRatio", "humidity_ratio"),
        ("-1", "minus_1"),
        ("Größe", "grosse"),
        ("好瓜", "hao_gua"),
        ("*/", "asterisk_solidus"),
    ],
)
def test_identifiers_say_what_they_came_from(text, expected):
    assert words(text) == expected


def test_fields_avoid_keywords_macros_and_leading_digits():
    texts = ["class", "int", "linux", "2nd"]
    assert list(map(field_name, texts)) == ["class_", "int_", "linux_", "col_2nd"]


@pytest.mark.parametrize(
    ("file", "name"),
    [("My Data.v2.csv", "my_data"), ("2024.csv", "tree_2024"), ("math.csv", "math_tree")],
)
def test_the_model_is_named_after_the_first_file(file, name):
    assert name_for(None, Path(file)) == name


def test_codes_and_types_mean_what_a_c_programmer_assumes():
    write(
        columns(
            colour=["red", "blue"] * 2,
            lit=["Yes", "No", "No", "Yes"],
            gear=[3, 7, 7, 3],
            small=[1, 2, 3, 100],
            large=[1, 2, 3, 9000],
            label=[10, 2, 7, -1],
        )
    )
    build("t.csv", "--type", "gear=category")
    model = model_file()
    found = {column["name"]: column for column in model["columns"]}
    codes = {n: {v["value"]: v["code"] for v in c.get("values", [])} for n, c in found.items()}
    assert sorted(codes["colour"].values()) == [1, 2]
    assert (codes["lit"], codes["gear"]) == ({"No": 0, "Yes": 1}, {3: 3, 7: 7})
    assert (found["small"]["type"], found["large"]["type"]) == ("int16", "int32")
    assert [each["code"] for each in model["classes"]] == [-1, 2, 7, 10]
    assert "#define T_UNKNOWN (-2)" in Path("t.h").read_text()
