import random
from dataclasses import replace

import numpy as np
import pytest

import treegen
from tests.learn.boosting.tables import slanted, untidy
from tests.support.commands import build, need, report
from tests.support.commands import treegen as command
from tests.support.generated import answers, module
from tests.support.tables import TENNIS, machines, write
from treegen.model.tree import splits


def test_several_trees_beat_one_and_say_so_truly():
    rows, unseen = slanted(1200, classes=3), slanted(4000, 1, classes=3)
    one, several = (treegen.train(rows, trees=n, max_leaves=150) for n in (1, 30))
    accuracy = several.evaluate(unseen).accuracy
    assert 1 < len(several.model.trees) <= 30
    assert accuracy > one.evaluate(unseen).accuracy + 0.04
    assert several.model.training.estimate.accuracy == pytest.approx(accuracy, abs=0.03)


@pytest.mark.parametrize("table", [machines(600), TENNIS], ids=["clean", "tiny"])
@pytest.mark.usefixtures("unvalidated")
def test_one_tree_stays_where_it_does_as_well(table):
    write(table)
    plain = build()["leaves"]
    assert build("t.csv", "--trees", 20, "--fresh")["leaves"] == plain
    assert report("show", "t.tree.json")["trees"] == 1


@pytest.mark.usefixtures("unvalidated")
def test_the_saved_model_and_its_code_agree_on_untidy_rows():
    write(untidy(700))
    build("t.csv", "--trees", 12, "--max-leaves", 80)
    assert report("show", "t.tree.json")["trees"] > 1
    assert None not in answers(untidy(200, 1))
    command("verify", "t.tree.json")


@pytest.mark.usefixtures("unvalidated")
def test_every_known_value_has_a_branch_at_every_test():
    model = treegen.train(untidy(700), trees=12, max_leaves=80).model
    for split in (split for root in model.trees for split in splits(root)):
        assert model.schema.columns[split.column].known <= split.answered


@pytest.mark.usefixtures("unvalidated")
def test_the_order_of_rows_and_columns_changes_nothing():
    rows, unseen = untidy(500), untidy(500, 1)
    shuffled = [dict(reversed(row.items())) for row in random.Random(0).sample(rows, len(rows))]
    first, second = (treegen.train(each, label="label", trees=10) for each in (rows, shuffled))
    assert first.model.is_forest
    assert list(first.predict(unseen)) == list(second.predict(unseen))


@pytest.mark.usefixtures("unvalidated")
def test_limits_hold_for_all_trees():
    model = treegen.train(slanted(1500), trees=40, max_depth=2, max_leaves=60, min_rows=50).model
    assert model.is_forest
    assert model.depth <= 2
    assert len(model.leaves) <= 60
    assert min(sum(leaf.counts) for leaf in model.leaves) >= 50


@pytest.mark.usefixtures("unvalidated")
def test_a_cost_lowers_that_mistake_and_not_its_like():
    rows, unseen = slanted(1200, classes=3, noise=1), slanted(4000, 1, classes=3, noise=1)
    plain, careful = (
        treegen.train(rows, trees=20, max_leaves=50, cost=c) for c in ({}, {("c0", "c1"): 8})
    )
    before, after = (model.evaluate(unseen).confusion[0] for model in (plain, careful))
    assert careful.model.is_forest
    assert after[1] < before[1] / 2
    assert after[1] / before[1] < after[2] / before[2]


@pytest.mark.usefixtures("unvalidated")
def test_the_flash_budget_is_filled_and_kept():
    need("arm-none-eabi-gcc")
    write(slanted(1200))
    built = build("t.csv", "--trees", 50, "--mcu", "cortex-m0plus", "--max-flash", 900)
    assert 800 < built["size"]["flash"] <= 900
    assert built["trees"] > 1


def test_confidence_is_the_share_that_is_right():
    write(slanted(1500, noise=1.5))
    build("t.csv", "--trees", 20, "--confidence")
    assert report("show", "t.tree.json")["trees"] > 1
    code, unseen = module("t"), slanted(4000, 1, noise=1.5)
    right = np.array([code["predict"](row) == row["label"] for row in unseen])
    confidences = np.array([code["confidence"](row) for row in unseen]) / 100
    sure = confidences > np.median(confidences)
    for some in (sure, ~sure):
        assert confidences[some].mean() == pytest.approx(right[some].mean(), abs=0.04)


@pytest.mark.usefixtures("unvalidated")
def test_a_class_without_rows_is_never_answered():
    model = treegen.train(slanted(600), trees=10, max_leaves=40, class_=["absent"]).model
    assert model.is_forest
    assert model.schema.classes[0] == "absent"
    assert all(leaf.label for leaf in model.leaves if leaf.points)
    (first, *_) = model.trees
    assert all(leaf.points for leaf in replace(model, trees=(first,)).leaves)
