"""What a rebuild says of itself is what `eval` counts on the two models."""

import random
import shutil
from pathlib import Path

import pytest

from tests.support.commands import build, report
from tests.support.commands import treegen as cli
from tests.support.tables import machines, write
from tests.windows.support import build_logs, write_logs

pytestmark = pytest.mark.usefixtures("unvalidated")


def evaluated(model, *data):
    scores = report("eval", model, *data)
    recalls = {each["label"]: each["recall"] or 0 for each in scores["classes"]}
    return round(scores["rows"] * (1 - scores["accuracy"])), scores["rows"], recalls


def checked_reason(built, *data):
    """The rebuild's reason, once it and the figures are seen to be true of old.tree.json."""
    said = built["rebuild"]
    (before, _, old_recalls), (after, rows, recalls) = (
        evaluated(model, *data) for model in ("old.tree.json", "t.tree.json")
    )
    assert (said["errors_before"], said["errors_after"], said["rows"]) == (before, after, rows)
    truths = {
        "": not (said["tests_added"] or said["tests_removed"] or said["tests_moved"]),
        "the new rules make fewer mistakes": after < before,
        "the new rules have fewer leaves": said["tests_removed"] > said["tests_added"],
        "they were refitted to these rows": after >= before,
    }
    for label, recall in recalls.items():
        truths[f'the new rules find more of "{label}"'] = recall > old_recalls.get(label, 0)
    assert truths[said["reason"]]
    return said["reason"]


def changed(rows, dice):
    """Rows arrive, rows go, or a corner gets another class."""
    more = machines(dice.choice([10, 100, 400]), dice.randrange(1, 99), noise=dice.choice([0, 0.3]))
    limit = dice.uniform(0, 40)
    relabelled = [row | {"state": "unsafe"} if row["heat"] < limit else row for row in rows]
    return dice.choice([rows + more, rows + more, rows[len(rows) // 2 :] + more, relabelled])


@pytest.mark.parametrize(
    "options",
    [(), ("--balanced",), ("--rule", "heat > 90: hot", "--unknown", "unsafe"), ("--max-leaves", 4)],
)
def test_each_reason_and_figure_is_true_over_random_chains(options):
    dice, reasons = random.Random(len(options)), set()
    rows = write(machines(200, noise=0.3))
    build("t.csv", *options)
    for _ in range(6):
        shutil.copy("t.tree.json", "old.tree.json")
        rows = write(changed(rows, dice))
        if (built := build("t.csv", "--accept"))["rebuild"]:
            reasons.add(checked_reason(built, "t.csv"))
    assert "the new rules make fewer mistakes" in reasons


def test_windows_are_counted_back_to_back_as_eval_cuts_them():
    write_logs()
    build_logs()
    shutil.copy("t.tree.json", "old.tree.json")
    write_logs(kinds=["loud"], takes=2, seed=1, folder="more")
    Path("more/loud").rename("logs/worn")
    built = build_logs()
    checked_reason(built, "logs")
    assert built["rebuild"]["errors_before"] == 2 * 160 // 32


def test_the_summary_gives_both_counts():
    rows = write(machines(300))
    build()
    moved = [row for row in rows if row["heat"] < 10 and row["state"] != "unsafe"]
    write([row | {"state": "unsafe"} if row in moved else row for row in rows])
    summary = cli("build", "t.csv", "--no-pictures").stdout
    assert "changed because the new rules make fewer mistakes" in summary
    assert f"old rules make {len(moved)} errors in 300 rows, and the new ones 0 errors" in summary


def test_old_rules_that_cannot_read_the_rows_get_no_figure():
    rows = write(machines(300))
    build()
    write([{name: cell for name, cell in row.items() if name != "heat"} for row in rows])
    said = build("t.csv", "--accept")["rebuild"]
    assert said["errors_before"] is None
    assert said["reason"] == "a column that they read is gone, or has another type"
