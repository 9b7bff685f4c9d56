import ast
import json
import math
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.codegen.models import random_model
from tests.support.commands import build, run
from tests.support.generated import module
from tests.support.tables import columns, float32s_around, machines, read, write
from tests.windows.support import random_model as random_window_model
from treegen.codegen.languages import source
from treegen.codegen.verify.probes import probes
from treegen.codegen.verify.streams import stream

pytestmark = pytest.mark.usefixtures("one_fold")

ROW = {"heat": 20.0, "load": 10, "mode": "run", "door": "yes"}


@pytest.fixture
def predict():
    write([*machines(400), ROW | {"load": "-999", "state": "unsafe"}])
    build("t.csv", "--missing", "-999")
    return module()["predict"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("cells", "answer"),
    [
        ({"door": True}, "unsafe"),
        ({"door": False}, "good"),
        ({"door": "NO"}, "good"),
        ({"door": "ajar"}, None),
        ({"mode": " Run "}, "unsafe"),
        ({"heat": "75,5"}, None),
        ({"heat": 75}, "hot"),
        ({"heat": True, "mode": "RUN"}, "unsafe"),
        ({"mode": pd.NA}, None),
        ({"heat": 1e39}, None),
        ({"heat": np.float32(75.5)}, "hot"),
        *(({"heat": gap}, None) for gap in (None, math.nan, math.inf, "?", "", "NA", "-999", -999)),
    ],
)
def test_cells_are_taken_as_a_python_programmer_has_them(predict, cells, answer):
    assert predict(ROW | cells) == answer


def test_only_a_key_that_the_path_needs_must_be_there(predict):
    assert predict({"heat": 80.0}) == "hot"
    with pytest.raises(KeyError):
        predict({"heat": 20.0})


def test_it_imports_nothing(predict):
    nodes = ast.walk(ast.parse(Path("t.py").read_text()))
    assert not any(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes)


def under_micropython(name, rows):
    script = f"import json, {name}\nfor l in open('rows'): print({name}.predict(json.loads(l)))"
    write("\n".join(map(json.dumps, rows)), "rows")
    return run("micropython", "-X", "heapsize=64M", "-c", script).stdout.split()


def test_mushrooms_under_micropython(mushrooms):
    rows = read("mushrooms.csv")
    assert under_micropython("mushrooms", rows) == [row["class"] for row in rows]


def test_every_kind_of_column_under_micropython(predict):
    rows = [
        *machines(300, seed=1),
        ROW | {"heat": None},
        ROW | {"mode": "new"},
        ROW | {"heat": "?"},
    ]
    assert under_micropython("t", rows) == [str(predict(row)) for row in rows]


@pytest.mark.parametrize("words", [(), ("--trees", 20, "--confidence")])
def test_under_the_systems_own_python(words):
    """Devices run the Python of their distribution, which is older than treegen's."""
    write(machines(400, noise=0.1))
    build("t.csv", *words)
    rows = [*machines(300, seed=1), ROW | {"heat": None}, ROW | {"mode": "new"}]
    write("\n".join(map(json.dumps, rows)), "rows")
    script = "import json, t\nfor line in open('rows'): print(t.predict(json.loads(line)))"
    given = run("/usr/bin/python3", "-c", script).stdout.split()
    assert given == list(map(str, map(module()["predict"], rows)))


def test_5000_leaves_under_micropython():
    rows = write(
        columns(x=[at + 0.5 for at in range(5000)], label=[f"c{n}" for n in range(500)] * 10)
    )
    assert build("t.csv", "--no-prune")["leaves"] == 5000
    assert under_micropython("t", rows[::7]) == [row["label"] for row in rows[::7]]


def in_single_precision(script):
    """Under MicroPython as rp2, esp32 and stm32 boards run it, where every float is a float32."""
    return run("micropython-single", "-X", "heapsize=64M", "-c", script).stdout.split()


def test_a_value_on_a_threshold_or_beside_it_in_single_and_double_precision():
    dice = np.random.default_rng(0)
    drawn = dice.integers(1, 0x7F7F_FFFF, 150, np.int32).view(np.float32) * dice.choice(
        [-1, 1], 150
    )
    limits = sorted({3.9508622, 4.1, 0.0, 1e-45, 1024.0, 3e38, *drawn.tolist()})
    tree = "last"
    for at, limit in reversed(list(enumerate(limits))):
        tree = {"x": {f"< {limit}": f"c{at}", f">= {limit}": tree}}
        if at % 50 == 0:  # Python nests no deeper than 100
            model = treegen.from_dict(tree)
            write(model.emit("python"), "t.py")
            cells = [cell for limit in limits[at : at + 50] for cell in float32s_around(limit)]
            expected = model.predict(pd.DataFrame({"x": cells})).tolist()
            assert [module()["predict"]({"x": cell}) for cell in cells] == expected
            np.array([*cells, np.inf, -np.inf, np.nan], "<f4").tofile("cells")
            script = (
                "import struct, t\nraw = open('cells', 'rb').read()\n"
                "for x in struct.unpack('<%df' % (len(raw) // 4), raw): print(t.predict({'x': x}))"
            )
            assert in_single_precision(script) == [*expected, "None", "None", "None"]
            tree = "last"


@pytest.mark.parametrize("marker", ["3.9508622", "9.9e37", "-999"])
def test_a_marker_is_missing_in_single_precision_from_its_bits_or_its_text(marker):
    write(columns(x=[at / 7 for at in range(60)], label=["low"] * 40 + ["high"] * 20))
    build("t.csv", "--missing", marker, "--rule", "x > 7: high")
    np.array([float(marker), 3.95], "<f4").tofile("cells")
    script = (
        "import struct, t\ncells = struct.unpack('<2f', open('cells', 'rb').read())\n"
        f"for x in (float('{marker}'),) + cells: print(t.predict({{'x': x}}))"
    )
    assert in_single_precision(script) == ["None", "None", "low"]
    assert module()["predict"]({"x": float(marker)}) is None


@pytest.mark.parametrize("seed", range(6))
def test_a_stream_of_samples_in_single_precision(seed):
    model = random_window_model(seed, length=16)
    write(source(model, "python"), "t.py")
    samples, chosen = model.window.samples, stream(model)[:4000]
    rows = [{samples[at].name: samples[at].cell(k) for at, k in p.keys.items()} for p in chosen]
    for row in rows:  # a float goes as its bits, which no parser can misread
        row |= {n: [struct.pack("<f", c).hex()] for n, c in row.items() if isinstance(c, float)}
    write("\n".join(map(json.dumps, rows)), "rows")
    script = (
        "import json, struct, t\nwindow = t.Window()\n"
        "cell = lambda c: struct.unpack('<f', bytes.fromhex(c[0]))[0] if type(c) is list else c\n"
        "for line in open('rows'):\n"
        "    if window.push({n: cell(c) for n, c in json.loads(line).items()}):\n"
        "        print(window.answer)"
    )
    names = [*model.schema.classes, "None"]
    assert in_single_precision(script) == [names[p.answer] for p in chosen if p.answer is not None]


def test_capital_letters_beyond_ascii_match_alike_under_micropython():
    values = ["élevé", "НИЗКИЙ", "οδός-κήπος", "İzmir", "Größe", "É"]
    write(columns(level=values * 4, label=[f"c{at}" for at in range(len(values))] * 4))
    build("t.csv", "--no-prune", "--type", "level=category")
    spellings = [spell(text) for text in values for spell in (str.lower, str.upper, str.title)]
    rows = [{"level": text} for text in spellings]
    expected = treegen.load("t.tree.json").predict(pd.DataFrame(rows)).tolist()
    assert expected[:9] == ["c0"] * 3 + ["c1"] * 3 + ["c2"] * 3
    assert list(map(module()["predict"], rows)) == expected
    assert under_micropython("t", rows) == list(map(str, expected))


def test_a_forest_of_thousands_of_tests_under_micropython():
    model = random_model(0, trees=600)
    write(source(model, "python"), "t.py")
    columns = model.schema.columns
    chosen = probes(model)[-300:]
    rows = [{columns[at].name: columns[at].cell(k) for at, k in p.keys.items()} for p in chosen]
    names = [*map(str, model.schema.classes), "None"]
    assert "def _part_2" in Path("t.py").read_text()
    assert under_micropython("t", rows) == [names[probe.answer] for probe in chosen]
