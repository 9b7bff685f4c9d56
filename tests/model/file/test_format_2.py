"""Files that release 0.2.0 wrote, with its answers. They are never regenerated."""

import json
import math
import random
import re
import shutil
from pathlib import Path

import pytest

from tests.model.file.test_format_1 import holds_all_of
from tests.support.commands import report, treegen
from tests.support.generated import model_file, module
from tests.support.tables import machines, write
from treegen.model.file.load import load
from treegen.model.file.save import dumps

pytestmark = pytest.mark.usefixtures("one_fold")

STORED = Path(__file__).parents[1] / "format-2"
TABLES = ["confidence", "forest", "stated", "notation", "retired", "grouped"]
LOGS = ["window", "window_forest", "window_stated"]


def machine_rows(kind, seed):
    rows = machines(600, seed, noise=0.1)
    for at, row in enumerate(rows):
        if kind == "notation":
            row |= {"heat": f"{row['heat']} °C", "load": hex(row["load"])}
            row |= {"mode": ""} if at % 11 == 0 else {}
        if kind == "grouped":
            row |= {"site": f"site {at % 6}", "serial": f"SN-{at:05}", "maker": "acme"}
        if kind == "forest":  # a slanted boundary, which suits several trees
            row["state"] = "hot" if row["heat"] * 9 + row["load"] > 800 else "good"
    return rows


def log_rows(seed):
    """A motor at three speeds, 100 samples a second, with a barometer and a switch."""
    dice, rows = random.Random(seed), []
    for take in range(18):
        state = ["idle", "slow", "fast"][take % 3]
        swing, pace = [0.04, 0.1, 0.13][take % 3], [0.3, 0.6, 0.7][take % 3]
        for sample in range(192):
            reach = swing * (1 + 0.5 * math.sin(sample / 20 + take))
            row = {"time_ms": 10 * len(rows)}
            for axis, level in zip("xyz", (0, 0, 1), strict=True):
                wave = reach * math.sin(pace * sample + ord(axis))
                row[f"a{axis}"] = round(level + wave + dice.uniform(-0.1, 0.1), 3)
            row |= {"pressure": 101_300 + dice.randrange(40), "lid": dice.choice(["yes", "no"])}
            rows.append(row | {"state": state})
    return rows


def rows_of(kind, seed):
    return log_rows(seed) if kind in LOGS else machine_rows(kind, seed)


def stored(kind):
    return json.loads((STORED / "answers.json").read_text())[kind]


def rules_id(header):
    return re.search(r"RULES_ID +(\S+)", Path(header).read_text())[1]


def confidences(kind):
    confidence = module(kind)["confidence"]
    return [confidence(row) for row in machine_rows(kind, seed=1)[:60]]


@pytest.mark.parametrize("kind", TABLES + LOGS)
def test_it_opens_whole(kind):
    path = STORED / f"{kind}.tree.json"
    document = json.loads(path.read_text(encoding="utf-8"))
    assert document.pop("format") == 2
    assert holds_all_of(json.loads(dumps(load(path))), document)


@pytest.mark.parametrize("kind", TABLES + LOGS)
def test_it_gives_the_same_answers(kind):
    rows = rows_of(kind, seed=1)
    if kind in LOGS:  # 0.2.0 ended a recording at each change of class, and a pause does that now
        rows = [row | {"time_ms": 10 * at + at // 192 * 9000} for at, row in enumerate(rows)]
    write(rows)
    given = report("predict", STORED / f"{kind}.tree.json", "t.csv")["predictions"]
    assert "".join((answer or "?")[0] for answer in given) == stored(kind)["answers"]


@pytest.mark.parametrize("kind", TABLES + LOGS)
def test_its_code_is_exact_and_has_the_same_rules_id(kind):
    shutil.copy(STORED / f"{kind}.tree.json", ".")
    treegen("emit", f"{kind}.tree.json", "--no-pictures")
    assert rules_id(f"{kind}.h") == stored(kind)["rules_id"]
    treegen("verify", f"{kind}.tree.json")


@pytest.mark.parametrize("kind", ["confidence", "forest"])
def test_it_gives_the_same_confidences(kind):
    treegen("emit", STORED / f"{kind}.tree.json", "--lang", "python", "--no-pictures", "--out", ".")
    assert confidences(kind) == stored(kind)["confidences"]


@pytest.mark.parametrize("kind", sorted({*TABLES, *LOGS} - {"retired"}))
def test_a_rebuild_on_the_same_rows_keeps_its_rules_and_codes(kind):
    def rules_and_codes():
        model = model_file(kind)
        rules = [{key: line[key] for key in line.keys() - {"confidence"}} for line in model["tree"]]
        fields = [(c["field"], c["slot"], c["type"], c.get("values")) for c in model["columns"]]
        for scale in model.get("window", {}).get("scales", []):
            scale.pop("extra_bits", None)  # which a stated rule adds, and which moves no threshold
        features = model.get("window", {}).pop("features", [])
        learned = [each for each in features if not each["name"].endswith("pressure")]
        return rules, fields, model["classes"], model.get("window"), learned

    write(rows_of(kind, seed=0))
    shutil.copy(STORED / f"{kind}.tree.json", ".")
    before = rules_and_codes()
    built = report("build", "t.csv", "--name", kind, "--no-pictures")
    assert built["validation"]["interval"] is not None  # the accuracy is counted anew
    assert rules_and_codes() == before
    treegen("build", "t.csv", "--name", kind, "--check")
