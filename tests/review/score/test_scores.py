import csv
import io
from pathlib import Path

import pytest

from tests.support.commands import build, refused, report, treegen
from tests.support.tables import columns, write


@pytest.fixture(autouse=True)
def model():
    write("colour,label\nred,bad\nblue,good\n")
    build()
    rows = "red,bad\n" * 3 + "blue,good\n" * 4 + "blue,bad\n" * 2 + "teal,good\nred,\n"
    write("colour,label\n" + rows, "new.csv")


def test_eval_counts_no_answer_as_wrong():
    scores = report("eval", "t.tree.json", "new.csv")
    assert [scores[key] for key in ("rows", "accuracy", "unanswered")] == [10, 0.7, 1]
    assert scores["confusion"]["rows"] == [[3, 2, 0], [0, 4, 1]]
    assert [(c["precision"], c["recall"]) for c in scores["classes"]] == [(1, 0.6), (4 / 6, 0.8)]
    assert "accuracy 70.00% on 10 rows" in treegen("eval", "t.tree.json", "new.csv").stdout


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("--min-accuracy=0.7", 0),
        ("--min-accuracy=0.71", 1),
        ("--min-accuracy=99", 2),
        ("--never=good:bad", 0),
        ("--never=bad:good", 1),
        ("--never=bad:god", 2),
    ],
)
def test_gates(gate, status):
    assert treegen("eval", "t.tree.json", "new.csv", gate, status=status).exit_code == status


def test_eval_draws_its_confusion_matrix_but_not_over_a_users_file():
    treegen("eval", "t.tree.json", "new.csv", "--plot", "matrix.png")
    assert Path("matrix.png").read_bytes().startswith(b"\x89PNG")
    write("mine", "mine.png")
    assert "--force" in refused("eval", "t.tree.json", "new.csv", "--plot", "mine.png")


def predicted(*options):
    return list(
        csv.reader(io.StringIO(treegen("predict", "t.tree.json", "new.csv", *options).stdout))
    )


def test_explain_gives_the_rule_or_the_reason_for_no_answer():
    write("colour,n\nred,1\nteal,1\n?,1\n", "new.csv")
    assert predicted("--explain") == [
        ["colour", "n", "rule", "prediction"],
        ["red", "1", "colour = red", "bad"],
        ["teal", "1", 'no answer: colour is "teal", which training never saw', ""],
        ["?", "1", "no answer: colour is missing", ""],
    ]


def test_formulas_and_control_characters_stay_text():
    notes = ["=1+1", "+A1", "-A1", "@SUM(1)", "-1.5", "\x1b[2Jx", 'a,"b"']
    write(columns(colour=["red"] * 7, note=notes), "new.csv")
    expected = ["'=1+1", "'+A1", "'-A1", "'@SUM(1)", "-1.5", "\\x1b[2Jx", 'a,"b"']
    assert [row[1] for row in predicted()[1:]] == expected
