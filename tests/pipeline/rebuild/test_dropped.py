"""People drop a column to remove it, so none of its values stays in any file."""

from pathlib import Path

import pytest

from tests.support.commands import build, need, report, snapshot, treegen
from tests.support.generated import lint, model_file
from tests.support.tables import machines, write
from tests.windows.support import build_logs, hum, write_logs

pytestmark = pytest.mark.usefixtures("one_fold")

CUSTOMERS = {"good": "Quillfeather", "hot": "Zabriskie", "unsafe": "Yarmolenko"}
SECRETS = [*CUSTOMERS.values(), "90417", "73219"]
ROWS = [
    {"customer": CUSTOMERS[row["state"]], "zip": 90417 + at % 2, "salary": 73219 + at % 7} | row
    for at, row in enumerate(machines(200))
]
RANGE = ("--range", "salary=0..99000")  # which the model remembers
DROP = ("--drop", "customer", "--drop", "zip", "--drop", "salary")


def leaks():
    files = {n: raw.lower() for n, raw in snapshot().items() if not n.endswith(".csv")}
    return [(n, word) for n in files for word in SECRETS if word.lower().encode() in files[n]]


def customer():
    return next(each for each in model_file()["columns"] if each["name"] == "customer")


@pytest.mark.parametrize("way", ["dropped", "grouped", "deleted"])
def test_no_value_stays_in_the_code_the_pictures_or_the_model(way):
    need("rustc")
    write(ROWS)
    languages = [word for name in ("c", "cpp", "rust", "python") for word in ("--lang", name)]
    treegen("build", "t.csv", *languages, "--picture", "svg", "--type", "zip=category", *RANGE)
    treegen("verify", "t.tree.json", "--self-test")
    assert {"t.h", "t.py", "t.dot", "t.svg", "t.tree.json"} <= {name for name, _ in leaks()}
    fields = [(each["field"], each["slot"], each["type"]) for each in model_file()["columns"]]
    if way == "deleted":
        write(machines(200))
    words = {
        "dropped": DROP,
        "grouped": ("--group", "customer", *DROP[2:]),
        "deleted": ["--accept"],
    }
    treegen("build", "t.csv", *words[way], "--no-pictures")
    assert not leaks()
    assert [(c["field"], c["slot"], c["type"]) for c in model_file()["columns"]] == fields
    treegen("build", "t.csv", "--check")
    treegen("verify", "t.tree.json")
    for suffix in (".h", ".hpp", ".rs"):
        lint(Path("t" + suffix))


def test_a_column_that_comes_back_takes_no_code_that_was_used():
    write(ROWS)
    build()
    used = {value["code"] for value in customer()["values"]}
    for _ in range(2):
        build("t.csv", *DROP, "--fresh")
    assert customer()["reserved_code"] == max(used)
    build("t.csv", "--unset", "drop")
    codes = {value["code"] for value in customer()["values"]}
    assert len(codes) == 3
    assert codes.isdisjoint(used)
    treegen("verify", "t.tree.json")


def test_nor_does_a_logs_column_leave_a_value():
    def signal(kind, samples, dice):
        return hum(kind, samples, dice) | {"owner": dice.choice(SECRETS[:2], samples)}

    write_logs(signal)
    build_logs("--type", "owner=category")
    assert leaks()
    build_logs("--drop", "owner")
    assert not leaks()
    assert report("verify", "t.tree.json")["ok"]
