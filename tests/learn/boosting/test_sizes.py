"""Which forests are tried, and when one replaces a tree."""

from dataclasses import replace

import numpy as np
import pytest

from tests.learn.boosting.tables import slanted
from tests.learn.support import training_set
from treegen.learn.boosting.ensemble import REGULARISED, Ensemble
from treegen.learn.boosting.forest import fit_forest
from treegen.learn.selection.comparison import Losses
from treegen.learn.selection.forest_sizes import SizeSearch
from treegen.learn.train import validate_and_fit
from treegen.model.model import CalibrationStep
from treegen.model.tree import Leaf, fold


def size_search(training):
    rows = training.matrix.rows
    losses = Losses(training.matrix, training.options, rows)
    return SizeSearch(training, training.folds(rows), losses)


def test_a_small_noisy_table_gets_the_regularised_preset():
    search = size_search(training_set(slanted(300, 4, noise=2), trees=30))
    standard = [each.brier for each in search.tried if each.preset != REGULARISED]
    assert search.best.preset == REGULARISED
    assert search.best.brier < min(standard)


def test_a_fold_with_ample_rows_is_refitted_and_not_learned_again(monkeypatch):
    monkeypatch.setattr("treegen.learn.selection.forest_sizes._AMPLE_ROWS", 1_000)
    search = size_search(training_set(slanted(5_000), trees=5, max_leaves=20))
    monkeypatch.delattr(Ensemble, "learn")
    trees, _ = search.on_all_rows(search.best)
    assert len(trees) == len(search.best.trees)


@pytest.mark.parametrize("seed", [5, 21])
def test_a_rebuild_keeps_its_kind_of_model_where_a_first_build_would_change_it(seed):
    rows, options = slanted(84, seed, noise=2), {"trees": 8, "max_leaves": 24}
    old = validate_and_fit([training_set(rows[:80], **options)], validate=False).model
    fresh, rebuilt = (fit_forest(training_set(rows, each, **options)).model for each in (None, old))
    assert fresh.is_forest != old.is_forest == rebuilt.is_forest


def test_kept_trees_whose_points_are_on_another_scale_get_their_own_calibration():
    def doubled(node, below):
        return (
            replace(node, points=2 * node.points)
            if isinstance(node, Leaf)
            else node.with_nodes(below)
        )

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
