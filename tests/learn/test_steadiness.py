"""A rebuild keeps a model's size until the rows show that another is better."""

from itertools import pairwise

import pytest

import treegen
from tests.learn.boosting.tables import slanted
from treegen.review.diff.edits import tally

pytestmark = pytest.mark.usefixtures("unvalidated")


def chain(rows, sizes, **options):
    models = [None]
    for size in sizes:
        models.append(treegen.train(rows[:size], previous=models[-1], **options))
    return [each.model for each in models[1:]]


def edits(old, new):
    counts = tally(old, new)
    return counts.added + counts.removed + counts.moved + counts.regrouped


def test_a_tree_does_not_halve_as_noisy_rows_arrive():
    sizes = [len(each.leaves) for each in chain(slanted(900, 4, noise=2), range(300, 901, 100))]
    assert min(after / before for before, after in pairwise(sizes)) > 0.75


def test_a_tree_at_its_limit_is_not_learned_anew_at_each_rebuild():
    models = chain(slanted(900, 2, classes=4), range(600, 781, 60), max_leaves=8)
    assert sum(edits(*pair) for pair in pairwise(models)) <= 4


def test_rules_just_learned_are_patched_though_a_fresh_tree_is_smaller(monkeypatch):
    monkeypatch.setattr("treegen.learn.tree.rebuild._BLOAT", 0.8)  # as if it were a third smaller
    old, new = chain(slanted(315, 2), [300, 315], no_prune=True)
    assert new.errors == 0
    assert 0 < edits(old, new) <= 4
