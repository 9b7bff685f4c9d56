"""Which features are chosen, where several would fit the training logs."""

import numpy as np
import pandas as pd
import pytest

from tests.learn.support import training_set
from tests.windows.support import build_logs, hum, write_logs
from treegen.learn.selection.code_parts import CodeParts
from treegen.learn.selection.discriminant import by_discriminant
from treegen.windows.feature_costs import Prices

pytestmark = pytest.mark.usefixtures("one_fold")


def test_of_two_features_that_fit_perfectly_the_one_with_a_margin_wins():
    def signal(kind, samples, dice):
        swing, is_loud = (-1) ** np.arange(samples), kind == "loud"
        narrow, wide = dice.integers(2000, 4000) + 2000 * is_loud, 1000 + 6000 * is_loud
        return {"a": narrow * swing, "b": (wide + dice.integers(900)) * swing}

    write_logs(signal, takes=12, samples=32)
    assert build_logs("--features", "step of ?")["reads"] == ["step of b"]


def test_a_sharp_edge_that_the_noise_hides_is_still_found():
    def signal(kind, samples, dice):
        swing, is_loud = (-1) ** np.arange(samples), kind == "loud"
        exact = 5000 + dice.integers(1, 4000) * (1 if is_loud else -1) * dice.choice([1, 0.01])
        rough = 100 + 200 * (is_loud != (dice.random() < 0.1))
        return {"a": int(exact) * swing, "b": (rough + dice.integers(9)) * swing}

    write_logs(signal, takes=60, samples=32)
    assert build_logs("--features", "step of ?")["reads"] == ["step of a"]


def test_a_feature_of_all_samples_goes_before_one_that_a_glitch_would_move():
    write_logs()
    assert build_logs("--features", "range,spread")["reads"] == ["spread of ax"]


def test_a_cheap_feature_goes_before_a_dear_one():
    write_logs()
    assert build_logs("--features", "spread of ax,step of ax")["reads"] == ["step of ax"]


def test_several_trees_are_also_offered_features_that_one_tree_does_without():
    dice = np.random.default_rng(0)
    takes = [pd.DataFrame(hum(k, 160, dice)).assign(label=k) for k in ("loud", "soft") * 4]
    training = training_set(pd.concat(takes, ignore_index=True), window=32, trees=10)
    rows = training.matrix.rows
    for_forest = training.forest_examples(rows, ()).matrix
    assert len(training.selected(rows).features) == 1 < len(for_forest.features) <= 48


def test_the_discriminant_takes_what_adds_most_to_the_features_before_it():
    """`echo` repeats `clue`. `drift` says nothing alone, but explains the rest of both."""
    dice, labels = np.random.default_rng(0), np.arange(400) % 2
    drift = dice.normal(0, 100, 400)
    clue = 150 * labels + drift
    cells = {"clue": clue, "echo": clue + dice.normal(0, 30, 400), "drift": drift}
    frame = pd.DataFrame(cells | {"weak": 40 * labels + dice.normal(0, 100, 400)}).astype(int)
    matrix = training_set(frame.assign(label=labels), label="label").matrix
    parts = CodeParts(matrix, Prices([], [], 0))
    chosen = by_discriminant(matrix, parts, np.ones(4, bool), np.zeros(4, bool), most=2)
    assert [matrix.features[at].column.name for at in np.flatnonzero(chosen)] == ["clue", "drift"]
