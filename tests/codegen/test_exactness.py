"""The model, the compiled C and the Python give the same answers, and the right ones."""

import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treegen
from tests.support.commands import ROOT, build, run, scratch
from tests.support.commands import treegen as cli
from tests.support.generated import STRICT, answers, c_rows, model_file, module, with_edge_cases
from tests.support.tables import AWKWARD_TEXTS, columns, machines, mixed_tables, read, write

pytestmark = pytest.mark.usefixtures("one_fold")


def test_every_mushroom_is_right():
    rows = read(ROOT / "examples/mushrooms.csv")
    build(ROOT / "examples/mushrooms.csv")
    assert len(rows) == 8124
    assert answers(rows) == [row["class"] for row in rows]


@settings(max_examples=60)
@given(mixed_tables(), st.sampled_from(["default", "unknown", "confidence", "classic"]))
def test_they_agree_on_random_tables(rows, mode):
    floats = [name for name in rows[0] if isinstance(rows[0][name], float)]
    options = {
        "default": [],
        "unknown": [f"--unknown={rows[0]['label']}"],
        "confidence": ["--confidence"],
        "classic": ["--classic", *(f"--type={name}=float" for name in floats)],
    }
    with scratch():
        write(rows)
        build("t.csv", "--no-prune", *options[mode])
        probes = with_edge_cases(rows)
        assert len(answers(probes[:3000], compiler=("gcc", "-std=c99", *STRICT))) >= len(rows)


@pytest.mark.parametrize(
    ("low", "high"),
    [
        *((0, 1), (-2, -1), (1e-7, 3e-7), (1.0, 1.0000001192092896), (-3e38, 3e38)),
        *((3e38, 3.4e38), (1700000001, 1700000002), (0.0, 1e-45), (-1e-45, -0.0)),
        *((2**62, 2**62 + 1), (16777216.0, 16777218.0)),
    ],
)
def test_neighbours_are_told_apart(low, high):
    rows = write(columns(x=[low, high] * 2, label=["low", "high"] * 2))
    build()
    assert answers(with_edge_cases(rows))[:2] == ["low", "high"]


def test_whole_number_labels_are_their_own_codes():
    rows = write(columns(x=[1, 2, 3] * 2, label=[10, 2, 7] * 2))
    build()
    assert answers(rows) == [10, 2, 7] * 2
    assert [each["code"] for each in model_file()["classes"]] == [2, 7, 10]


NO_ANSWER_TABLE = [
    # colour, size, wet; the answer; the answer with --unknown bad
    (("red", 1.5, "no"), "good", "good"),
    (("blue", None, None), "bad", "bad"),  # what the path does not need is never looked at
    (("red", None, "no"), None, "bad"),
    (("red", math.inf, "no"), None, "bad"),
    (("teal", 1.5, "no"), None, "bad"),
    ((None, 1.5, "no"), None, "bad"),
]


@pytest.mark.parametrize("unknown", [False, True])
def test_the_no_answer_table(unknown):
    cells = {"colour": ["red", "red", "blue", "blue", "blue"] * 4, "wet": ["no", "yes"] * 10}
    labels = ["good", "bad", "bad", "bad", "bad"] * 4
    write(columns(**cells, size=[1.5, 9.5, 1.5, 1.5, 1.5] * 4, label=labels))
    build("t.csv", *["--unknown=bad"] * unknown)
    rows = [dict(zip(("colour", "size", "wet"), r, strict=True)) for r, *_ in NO_ANSWER_TABLE]
    assert answers(rows) == [case[1 + unknown] for case in NO_ANSWER_TABLE]


def test_a_known_value_new_to_its_node_is_a_guess_unless_there_is_a_fail_safe():
    labels = ["good"] * 3 + ["bad"] + ["odd"] * 6
    write(columns(a=list("ppppqqqqqq"), b=list("uuuvuuvvww"), label=labels))
    build()
    assert answers([{"a": "p", "b": "w"}]) == ["good"]
    build("t.csv", "--unknown", "bad")
    assert answers([{"a": "p", "b": "w"}]) == ["bad"]


@pytest.mark.parametrize("classic", [False, True])
def test_any_name_or_value_stays_text(classic):
    rows = [
        {name: value if name == value else "plain" for name in AWKWARD_TEXTS}
        | {"kind": value, "what */ \n it is": value}
        for value in AWKWARD_TEXTS * 2
    ]
    write(rows)
    build("t.csv", "--header", "--label", len(rows[0]), "--confidence", *["--classic"] * classic)
    assert answers(rows, compiler=("gcc", "-std=c99", *STRICT)) == AWKWARD_TEXTS * 2
    names = 'for (t_class_t c = 0; c < T_NUM_CLASSES; c++) printf("%s|", t_class_name(c));'
    write(f'#include <stdio.h>\n#include "t.h"\nint main(void) {{ {names} }}', "names.c")
    run("gcc", "-std=c99", *STRICT, "names.c", "-o", "names")
    assert run("./names").stdout.split("|")[:-1] == sorted(AWKWARD_TEXTS)


def test_every_awkward_column_can_be_read():
    rows = [{n: int(n == value) for n in AWKWARD_TEXTS} | {"y": value} for value in AWKWARD_TEXTS]
    write(rows * 2)
    assert len(build("t.csv", "--label", "y", "--no-prune")["reads"]) == len(AWKWARD_TEXTS) - 1
    assert answers(rows) == AWKWARD_TEXTS


@pytest.mark.parametrize("deep_side", ["<", ">="])
def test_a_tree_deeper_than_any_nesting_limit_still_runs(deep_side):
    nested, sign, other = "end", 1 if deep_side == "<" else -1, ">=" if deep_side == "<" else "<"
    for at in range(1, 3500):
        nested = {"x": {f"{deep_side} {sign * at}": nested, f"{other} {sign * at}": f"c{at % 7}"}}
    model = treegen.from_dict(nested, name="t")
    model.save("t.tree.json")
    cli("emit", "t.tree.json", "--lang", "c", "--lang", "python", "--no-pictures")
    rows = columns(x=[sign * at for at in range(-2, 3600, 13)])
    assert model.depth == 3499
    assert len(set(answers(rows, compiler=("clang", "-std=c99", *STRICT)))) == 8


def test_confidence_is_the_models_in_both_languages():
    write(columns(x=[1.5] * 8 + [9.5] * 18, label=["low"] * 7 + ["high"] * 19))
    build("t.csv", "--confidence")
    rows = columns(x=[1.5, 9.5, None])
    calls = "".join(f'printf("%d ", t_confidence(&rows[{at}]));' for at in range(3))
    write(f'#include <stdio.h>\n#include "t.h"\n{c_rows(rows)}\nint main(void) {{{calls}}}', "m.c")
    run("gcc", "m.c", "-o", "m")
    stored = {line.get("class"): line.get("confidence") for line in model_file()["tree"]}
    assert min(stored["low"], stored["high"]) > 50
    assert list(map(int, run("./m").stdout.split())) == [stored["low"], stored["high"], 0]
    assert list(map(module()["confidence"], rows)) == [stored["low"], stored["high"], 0]


def test_lines_fit_in_100_columns():
    write(machines(1000, noise=0.1))
    build("t.csv", "--confidence", "--lang", "cpp", "--lang", "rust")
    for path in (
        *map(Path, ["t.h", "t.hpp", "t.rs", "t.py"]),
        *ROOT.glob("examples/mushrooms.[hp]*[hy]"),
    ):
        assert max(map(len, path.read_text().splitlines())) <= 100, path
