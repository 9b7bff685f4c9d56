import ast
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.emit.models import random_model
from tests.support.commands import build, run
from tests.support.generated import module
from tests.support.tables import columns, float32s_around, machines, read, write
from treegen.emit.languages import source
from treegen.mcu.probes import probes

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
    assert under_micropython("t", rows) == [row["label"] for row in rows]


class SinglePrecision(ast.NodeTransformer):
    """MicroPython on rp2, esp32 and stm32, where every float is a float32."""

    def visit_Constant(self, node):
        is_float = isinstance(node.value, float)
        return ast.Call(ast.Name("single", ast.Load()), [node], []) if is_float else node


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("limit", [4.1, -4.1, 0.3, 1024.0, 1e-30, 3e38])
def test_float32_arithmetic_gives_the_same_answers(limit):
    model = treegen.from_dict({"x": {f"< {limit}": "low", f">= {limit}": "high"}})
    tree = ast.fix_missing_locations(SinglePrecision().visit(ast.parse(model.emit("python"))))
    names = {"single": np.float32, "float": np.float32}
    exec(compile(tree, "t.py", "exec"), names)
    largest = np.finfo(np.float32).max
    cells = [-np.inf, -largest, *sorted(float32s_around(limit)), largest, np.inf, np.nan]
    found = [names["predict"]({"x": np.float32(cell)}) for cell in cells]
    assert found == [None, "low", "low", "high", "high", "high", None, None]


def test_a_forest_of_thousands_of_tests_under_micropython():
    model = random_model(0, trees=600)
    write(source(model, "python"), "t.py")
    columns = model.schema.columns
    chosen = probes(model)[-300:]
    rows = [{columns[at].name: columns[at].cell(k) for at, k in p.keys.items()} for p in chosen]
    names = [*map(str, model.schema.classes), "None"]
    assert "def _part_2" in Path("t.py").read_text()
    assert under_micropython("t", rows) == [names[probe.answer] for probe in chosen]
