"""Candidates are compared on the same held-out cases, by what the written model would answer."""

import numpy as np
import pytest

from tests.learn.boosting.tables import slanted
from tests.learn.support import training_set
from tests.support.tables import columns
from tests.windows.support import build_logs, write_logs
from treegen.learn.learner import fit_trees
from treegen.learn.selection.answers import Answers, answered
from treegen.learn.selection.comparison import Losses, first_unbeaten
from treegen.learn.validation.folds import Fold
from treegen.model.decide import NO_ANSWER


def wrong_on(*cases):
    return np.isin(np.arange(20), cases).astype(float)


def test_a_preferred_candidate_stays_unless_another_beats_it_by_more_than_chance():
    preferred, slightly_better, far_better = wrong_on(0, 1, 2, 3), wrong_on(4, 5, 6), wrong_on()
    assert first_unbeaten([preferred, slightly_better]) == 0
    assert first_unbeaten([preferred, slightly_better], standard_errors=0) == 1
    assert first_unbeaten([preferred, slightly_better, far_better]) == 2
    assert first_unbeaten([preferred, wrong_on(9), far_better]) == 1


def test_the_rows_of_a_group_count_as_one_case():
    rows = columns(x=range(40), site=[f"s{at // 10}" for at in range(40)], label=["a", "b"] * 20)
    training = training_set(rows, group="site", type=["x=int16"])
    matrix = training.matrix
    all_a = Answers(matrix.rows, np.zeros(40, int))
    assert Losses(matrix, training.options, matrix.rows).by_case(all_a).tolist() == [5] * 4


def test_a_category_that_only_the_held_out_rows_have_gets_no_answer():
    rows = columns(kind=["oak", "elm", "ash"] * 10, label=["a", "b", "b"] * 10)
    training = training_set(rows)
    matrix, model = training.matrix, fit_trees(training).model
    is_ash = matrix.keys(0, matrix.rows) == matrix.schema.columns[0].key("ash")
    fold = Fold(matrix.rows[~is_ash], matrix.rows[is_ash])
    assert set(answered([model], matrix, [fold]).answers) == {NO_ANSWER}


def test_held_out_answers_include_the_stated_rules():
    rows = [row | {"label": "fire"} if row["a"] > 100 else row for row in slanted(300)]
    training = training_set(rows, rule=["a > 100: fire"])
    matrix, folds = training.matrix, training.folds(training.matrix.rows)
    held_out = answered([training.blank] * len(folds), matrix, folds)
    fire = matrix.schema.classes.index("fire")
    assert set(held_out.answers[matrix.labels[held_out.rows] == fire]) == {fire}


def test_the_shortest_window_that_is_as_good_as_the_best_is_chosen():
    def signal(kind, samples, dice):
        return {"ax": dice.normal(0, {"soft": 1, "loud": 1.6}[kind], samples).round(3)}

    write_logs(signal, samples=640, seed=3)
    lengths = build_logs("--features", "spread", window="auto")["lengths"]
    (chosen,) = [each for each in lengths if each["chosen"]]
    best = max(lengths, key=lambda each: each["accuracy"])
    assert lengths[0]["samples"] < chosen["samples"] < best["samples"]
    assert lengths[0]["accuracy"] < chosen["accuracy"] < best["accuracy"]


@pytest.mark.usefixtures("unvalidated")
def test_a_longer_window_that_leads_only_by_chance_is_not_chosen():
    def level(kind, samples, dice):
        """Each recording has its own level, which one sample shows as well as many."""
        return {"x": (dice.normal(kind == "loud") + dice.normal(0, 0.05, samples)).round(2)}

    write_logs(level, takes=10, samples=32, seed=2)
    lengths = build_logs("--features", "mean", window="auto")["lengths"]
    chosen = next(each for each in lengths if each["chosen"])
    assert chosen == lengths[0]
    assert chosen["accuracy"] < max(each["accuracy"] for each in lengths)
