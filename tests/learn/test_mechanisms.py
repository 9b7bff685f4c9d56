"""Each part of the learner, on a table where the tree is worse without it."""

import random

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.support.tables import columns, machines
from treegen.learn.tree import graph

pytestmark = pytest.mark.filterwarnings("ignore::treegen.Attention")


def frame(cells, labels):
    return pd.DataFrame(cells).add_prefix("x").assign(label=[f"c{label}" for label in labels])


def test_lookahead_finds_columns_that_gain_nothing_alone():
    dice = np.random.default_rng(0)
    bits = dice.integers(2, size=(600, 5))
    labels = bits[:, 0] ^ bits[:, 1]
    bits[:, 2] = labels ^ (dice.random(600) < 0.3)  # a decoy of higher gain
    assert treegen.train(frame(bits, labels)).leaves == 4


def test_a_test_at_the_depth_limit_is_judged_by_its_mistakes(monkeypatch):
    """The pure corner gains more bits, and the even split saves more mistakes."""
    kinds = [(1, 1, 0)] * 40 + [(0, 1, 0)] * 35 + [(0, 0, 0)] * 25
    kinds += [(0, 1, 1)] * 25 + [(0, 0, 1)] * 75
    for search in ("look_widely", "look_ahead"):  # as on a table too large for them
        monkeypatch.setattr(f"treegen.learn.tree.search.{search}", lambda *_: None)
    cells = np.random.default_rng(0).permutation(kinds)
    assert treegen.train(frame(cells[:, :2], cells[:, 2]), max_depth=1).model.names_read == ["x1"]


@pytest.mark.parametrize("limit", [{"max_depth": 2}, {"max_leaves": 4}])
def test_under_a_limit_other_cuts_are_tried(limit):
    """On a board of four squares, no cut through the middle gains anything."""
    cells = np.random.default_rng(0).integers(7, size=(1400, 2))
    rows = frame(cells, (cells[:, 0] < 4) ^ (cells[:, 1] < 4))
    rows.loc[cells[:, 0] == 0, "label"] = "c2"  # a decoy
    assert treegen.train(rows, **limit).evaluate(rows).accuracy > 0.8


def test_validation_prunes_more_where_the_tests_fit_noise():
    """With so many columns, some test always saves the first guess of alpha by chance."""
    dice = np.random.default_rng(0)
    cells = dice.integers(100, size=(400, 60))
    rows = frame(cells, (cells[:, 0] < 50) ^ (dice.random(400) < 0.3))
    assert treegen.train(rows).leaves <= 3


def test_a_log_is_pruned_for_recordings_that_it_has_not_seen():
    dice = np.random.default_rng(0)
    takes = np.arange(300).repeat(10)
    levels = dice.normal(size=(300, 4)) + [1.5, 0, 0, 0] * (np.arange(300) % 2)[:, None]
    rows = frame((levels[takes] + dice.normal(0, 0.01, (len(takes), 4))).round(3), takes % 2)
    shuffled = treegen.train(rows.sample(frac=1, random_state=0))
    assert 3 * treegen.train(rows.assign(take=takes), group="take").leaves <= shuffled.leaves


def test_a_clock_beside_independent_rows_prunes_a_large_table_no_harder(monkeypatch):
    monkeypatch.setattr("treegen.learn.tree.pruning._MOST_WORK", 200_000)
    dice = np.random.default_rng(0)
    cells = dice.integers(100, size=(6000, 3))
    rows = frame(cells, cells.sum(1) < 150)
    stamped = treegen.train(rows.assign(timestamp=1_700_000_000 + np.arange(6000)), "label")
    assert "recordings" in stamped.estimate.method
    assert stamped.leaves > 0.8 * treegen.train(rows).leaves


def test_a_clean_log_keeps_its_rare_class():
    levels = np.random.default_rng(0).integers(10, size=30_000) + 20 * (np.arange(30_000) // 50 % 2)
    levels[1000::6000] = 90
    rows = frame(levels, np.digitize(levels, [15, 50])).assign(millis=np.arange(30_000) * 10)
    assert treegen.train(rows, "label").leaves == 3


def test_a_clean_lookup_of_many_classes_is_not_pruned_away():
    codes = random.Random(0).sample(list(range(900)) * 3, 2700)
    rows = columns(code=[f"k{n}" for n in codes], label=[f"c{n * 7 % 900}" for n in codes])
    model = treegen.train(rows, "label")
    assert model.evaluate(rows).accuracy == 1
    assert model.estimate.accuracy > 0.99


def test_the_order_of_columns_changes_nothing():
    rows = machines(600, noise=0.3)
    forward = treegen.train(rows, no_prune=True)
    backward = treegen.train([dict(reversed(row.items())) for row in rows], "state", no_prune=True)
    assert forward.to_dict() == backward.to_dict()
    assert forward.estimate == backward.estimate


def test_of_two_columns_that_do_as_well_the_cheaper_is_read():
    levels = np.random.default_rng(0).integers(100, size=300)
    rows = columns(a=(levels + 0.5).tolist(), b=levels.tolist(), label=(levels // 50).tolist())
    assert treegen.train(rows).model.names_read == ["b"]


def test_a_large_node_of_noise_is_not_grown_out(monkeypatch):
    dice = np.random.default_rng(0)
    rows = frame(dice.integers(2, size=(60_000, 16)), dice.random(60_000) < 0.4)
    made, real = [], graph.SearchNode.__init__
    monkeypatch.setattr(graph.SearchNode, "__init__", lambda *given: made.append(real(*given)))
    monkeypatch.setattr("treegen.learn.tree.pruning._MOST_WORK", 0)
    monkeypatch.setattr("treegen.learn.tree.search.look_ahead", lambda *_: None)
    assert treegen.train(rows).leaves == 1
    assert len(made) < 200


def test_the_limit_on_nodes_counts_those_of_the_tree(monkeypatch):
    monkeypatch.setattr("treegen.limits.NODES", 20)
    assert treegen.train(machines(600, noise=0.1)).leaves <= 10
    with pytest.raises(treegen.InputError, match="nodes of the tree"):
        treegen.train(machines(600, noise=0.1), no_prune=True)
