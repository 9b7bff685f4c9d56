"""How large a forest grows, and when one tree takes its place."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from tests.learn.boosting.tables import slanted
from tests.learn.support import training_set
from tests.support.tables import columns
from treegen.learn.boosting.forest import fit_forest
from treegen.learn.train import validate_and_fit
from treegen.model.model import CalibrationStep
from treegen.model.tree import Leaf, fold


def fitted(rows, old=None, **options):
    return fit_forest(training_set(rows, old, **{"trees": 200} | options)).model


def test_the_size_follows_from_the_rows_and_the_classes():
    def tests(rows, classes):
        model = fitted(slanted(rows, classes=classes))
        return len(model.leaves) - len(model.trees)

    assert 300 <= tests(2400, 3) < 310
    assert 200 <= tests(700, 8) < 215


def test_noise_is_not_learned():
    dice = np.random.default_rng(0)
    cells = {name: dice.choice(list("pqr"), 200).tolist() for name in "abcdef"}
    rows = columns(**cells, label=dice.choice(["x", "y"], 200, p=[0.75, 0.25]).tolist())
    assert len(fitted(rows).leaves) < 20


def test_a_forest_that_fits_the_noise_of_many_rows_gives_way_to_one_tree():
    dice = np.random.default_rng(1)
    cells = {name: dice.normal(size=2000).round(3).tolist() for name in "abcdefgh"}
    rows = columns(**cells, label=dice.choice(["x", "y"], 2000, p=[0.7, 0.3]).tolist())
    assert not fitted(rows).is_forest


def test_a_clean_table_is_learned_to_the_last_rows(monkeypatch):
    """Every input comes once, so the last rows that are wrong gain under two bits each."""
    grid = list(itertools.product(range(4), repeat=4))
    rows = [
        dict(zip("abcd", cells, strict=True))
        | {"label": str(cells[0] * cells[1] > cells[2] * cells[3])}
        for cells in grid
    ]
    options = {"type": ["?=int8"], "max_leaves": 400}
    leaves = len(fitted(rows, **options).leaves)
    monkeypatch.setattr("treegen.learn.boosting.softmax.Softmax.unexplained", lambda *_: 1)
    assert len(fitted(rows, **options).leaves) < leaves


def test_a_threshold_is_set_exactly_within_its_bin():
    rows = slanted(2000)
    rows = [row | {"label": "high"} if row["a"] >= 37 else row for row in rows]
    (first, *_) = fitted(rows).trees
    assert first.cut in (36, 37, 38)  # a bin is 20 wide here


def test_one_tree_that_fits_few_rows_closely_does_not_replace_the_forest():
    rows = slanted(300, classes=12)
    assert fitted(rows, trees=3).is_forest


def test_a_lookup_that_one_tree_gets_all_right_stays_one_tree():
    codes = list(range(90)) * 6
    rows = columns(code=[f"s{c}" for c in codes], label=[f"c{c * 7 % 30}" for c in codes])
    assert not fitted(rows, trees=2, max_leaves=30).is_forest


def test_a_rebuild_keeps_its_kind_of_model_where_a_first_build_would_change_it():
    rows = [row | {"label": "high" if row["a"] >= 37 else "low"} for row in slanted(64)]
    tree = validate_and_fit([training_set(rows[:60])], validate=False).model
    assert fitted(rows).is_forest
    assert not fitted(rows, replace(tree, options=replace(tree.options, trees=200))).is_forest


def test_a_large_table_is_learned_once(monkeypatch):
    monkeypatch.setattr("treegen.learn.validation.plan._HUGE_FOR_TREES", 1_000)
    monkeypatch.delattr("treegen.learn.train.fit")
    model = validate_and_fit([training_set(slanted(2_000), trees=5)]).model
    assert model.is_forest
    assert model.training.estimate.method == "1 row in 10"
    assert sum(model.trees[0].counts) == 2_000


def test_kept_trees_whose_points_are_on_another_scale_get_their_own_calibration():
    def doubled(node, below):
        if isinstance(node, Leaf):
            return replace(node, points=2 * node.points)
        return node.with_nodes(below)

    def leads(old):
        training = training_set(rows, old, **options)
        steps = CalibrationStep(0, 60), CalibrationStep(80, 95)
        model = fit_forest(replace(training, job=replace(training.job, calibration=steps))).model
        return np.array([step.lead for step in model.calibration])

    rows, options = slanted(400), {"trees": 8, "max_leaves": 40, "confidence": True}
    old = validate_and_fit([training_set(rows, **options)], validate=False).model
    twice = replace(old, trees=tuple(fold(root, doubled)[root] for root in old.trees))
    assert leads(old)[-1] > 0
    assert leads(twice) == pytest.approx(2 * leads(old), abs=1)
