"""Mangled tables and models end in a right result or in exit 2, never in a traceback."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.commands import BOTH, ROOT, need, scratch, treegen
from tests.support.tables import AWKWARD_TEXTS, machines, write

pytestmark = pytest.mark.usefixtures("one_fold")

MODEL = (ROOT / "tests/model/format-1/mixed.tree.json").read_text(encoding="utf-8")
ROWS = [{"gear": at % 3} | row for at, row in enumerate(machines(25))]
SCRAPS = [
    *(b"", b",", b";", b"\t", b'"', b"\n", b"\r", b" ", b"\0", b"\xff", b"#", b"-", b".", b"?"),
    *(b"\xef\xbb\xbf", b"1e999", b"9" * 30, b"NaN", b"\n\n", b",,", b"state", "好".encode()),
]
JSON_SCRAPS = [
    *(None, True, -1, 0, 3, 2**70, 1e308, 0.5, [], {}, [[]], [None], "", "< 1", ">= x", "any"),
    *("float", "bool", "int", "int8", "category", "heat", "hot", "\ud800", "PREDICT", "t_predict"),
    *AWKWARD_TEXTS,
]
EDITS = st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(SCRAPS))


@settings(max_examples=150)
@given(st.lists(EDITS, min_size=1, max_size=5))
def test_mangled_tables(edits):
    with scratch():
        write(ROWS)
        write(MODEL, "good.json")
        raw = Path("t.csv").read_bytes()
        for place, length, scrap in edits:
            at = int(place**2 * len(raw))  # more often near the header
            raw = raw[:at] + scrap + raw[at + length :]
        Path("t.csv").write_bytes(raw)
        for command in (["predict", "--explain"], ["eval"], ["diff", "good.json", "--data"]):
            treegen(command[0], "good.json", *command[1:], "t.csv", status=(0, 2))
        built = treegen("build", "t.csv", *BOTH, "--no-pictures", "--json", status=(0, 2))
        if built.exit_code == 0:
            summary = json.loads(built.stdout)
            scores = json.loads(treegen("eval", "t.tree.json", "t.csv", "--json").stdout)
            assert round(scores["accuracy"] * scores["rows"]) == summary["rows"] - summary["errors"]


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@settings(max_examples=300)
@given(st.randoms(use_true_random=True))
def test_mangled_models(dice):
    need("gcc")
    document = json.loads(MODEL)
    node, key = dice.choice(list(places(document)))
    if dice.random() < 0.2:
        del node[key]
    else:
        node[key] = dice.choice(JSON_SCRAPS)
    with scratch():
        write(ROWS)
        write(MODEL, "good.json")
        write(json.dumps(document), "t.tree.json")
        if treegen("emit", "t.tree.json", *BOTH, "--no-pictures", status=(0, 2)).exit_code == 2:
            return
        treegen("verify", "t.tree.json")  # so no text from the model became code
        for command in (["show", "--gains"], ["predict", "t.csv"], ["eval", "t.csv"]):
            shown = treegen(command[0], "t.tree.json", *command[1:], status=(0, 2))
            assert "\x1b" not in shown.output
        treegen("diff", "good.json", "t.tree.json", "--data", "t.csv", status=(0, 2))
        treegen("build", "t.csv", "--no-pictures", status=(0, 2))
