import difflib

import pytest

import treegen
from tests.learn.boosting.tables import slanted, untidy
from tests.learn.support import training_set
from tests.support.commands import build, need, report
from tests.support.tables import write
from treegen.learn.train import validate_and_fit

pytestmark = pytest.mark.usefixtures("unvalidated")
ROWS, UNSEEN = slanted(1600), slanted(4000, 1)


@pytest.fixture(scope="module")
def old():
    training = training_set(ROWS[:1000], trees=30, max_leaves=100)
    return treegen.Classifier(validate_and_fit([training], validate=False).model)


def share_changed(before, after):
    lines = [each.emit().splitlines() for each in (before, after)]
    return 1 - difflib.SequenceMatcher(None, *lines, autojunk=False).ratio()


def test_a_few_rows_change_no_tree(old):
    new = treegen.train(ROWS[:1050], previous=old)
    assert list(new.predict(UNSEEN)) == list(old.predict(UNSEEN))
    assert share_changed(old, new) < 0.02


def test_small_steps_add_up_to_an_update(old):
    kept = old
    for rows in (1100, 1200):
        kept = treegen.train(ROWS[:rows], previous=kept)
    fresh = treegen.train(ROWS[:1200], trees=30, max_leaves=100)
    assert 0.02 < share_changed(old, kept) < 0.7 * share_changed(old, fresh)
    assert kept.evaluate(UNSEEN).accuracy > fresh.evaluate(UNSEEN).accuracy - 0.01


def test_a_corner_that_changes_its_class_is_learned(old):
    def moved(rows):
        return [row | {"label": "c0"} if row["f"] > 130 else row for row in rows]

    new = treegen.train(moved(ROWS[:1000]), previous=old)
    corner = [row for row in moved(UNSEEN) if row["f"] > 130]
    assert old.evaluate(corner).accuracy < 0.85 < new.evaluate(corner).accuracy


def test_a_new_rare_class_is_learned(old):
    fire = [row | {"a": 900 + at, "label": "fire"} for at, row in enumerate(ROWS[1000:1015])]
    new = treegen.train(ROWS[:1000] + fire, previous=old)
    assert set(new.predict(fire)) == {"fire"}


def test_a_new_value_gets_a_branch_in_kept_trees():
    rows = untidy(700)
    strange = [row | {"a": "odd"} for row in rows[:3]]
    before = treegen.train(rows, trees=12, max_leaves=80)
    after = treegen.train(rows + strange, previous=before)
    assert "a" in before.model.names_read
    assert list(after.predict(rows)) == list(before.predict(rows))
    assert None not in list(after.predict(strange))


def test_trees_that_outgrow_a_budget_on_the_same_rows_are_cut_and_recounted():
    need("arm-none-eabi-gcc")
    write(ROWS[:400])
    build("t.csv", "--trees", 30, "--mcu", "cortex-m0plus", "--max-flash", 700)
    built = build("t.csv", "--confidence")
    assert built["size"]["flash"] <= 700
    shown = report("show", "t.tree.json")
    assert shown["trees"] > 1
    assert sum(rule["rows"] for rule in shown["rules"]) == 400 * shown["trees"]
