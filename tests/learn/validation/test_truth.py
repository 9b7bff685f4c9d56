"""The stated accuracy is at chance without a signal, and near the field's with one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treegen
from tests.support.tables import machines

SEEDS = st.integers(0, 10_000)
TABLE_OPTIONS = [
    {},
    {"no_prune": True},
    {"balanced": True},
    {"max_depth": 2, "confidence": True},
    {"range": "auto", "unknown": "a"},
    {"trees": 6, "max_leaves": 20},
]
LOG_OPTIONS = [
    {},
    {"no_prune": True},
    {"window": 16},
    {"window": 16, "hold": 2},
    {"window": 8, "no_prune": True, "features": "mean,spread"},
]


def noise_table(shape, dice, rows=500):
    if shape == "readings":
        cells = pd.DataFrame(dice.normal(size=(rows, 6)).round(2))
    elif shape == "few inputs":  # each comes about eight times, with a mix of labels
        cells = pd.DataFrame(dice.choice(list("pqrs"), (rows, 3)))
    else:
        cells = pd.DataFrame({0: [f"w{n}" for n in dice.integers(rows // 4, size=rows)]})
    return cells.add_prefix("c").assign(label=dice.permutation(np.resize(["a", "b"], rows)))


def takes(dice, count, signal):
    """Each take has a level and a swing of its own, to which its class adds `signal`."""
    kinds = np.arange(count) % 2
    swings = np.exp(0.3 * dice.normal(size=(count, 1, 2)) + signal * kinds[:, None, None])
    cells = dice.normal(0, 5, (count, 1, 2)) + swings * dice.normal(size=(count, 64, 2))
    frame = pd.DataFrame(cells.reshape(-1, 2).round(2), columns=["u", "v"])
    return frame.assign(label=np.array(["a", "b"])[kinds].repeat(64))


def chance_within(cases):
    return 0.5 + 3 * 0.5 / cases**0.5


@pytest.mark.parametrize("options", TABLE_OPTIONS, ids=str)
@settings(max_examples=4)
@given(SEEDS, st.sampled_from(["readings", "few inputs", "words"]))
def test_a_table_with_no_signal_is_stated_at_chance(options, seed, shape):
    rows = noise_table(shape, np.random.default_rng(seed))
    assert treegen.train(rows, **options).estimate.accuracy < chance_within(len(rows))


@pytest.mark.parametrize("options", [{"classic": True}, {"no_prune": True}])
def test_memorising_the_labels_of_repeated_inputs_gains_nothing(options):
    rows = noise_table("few inputs", np.random.default_rng(0), rows=640)
    model = treegen.train(rows, **options)
    assert model.evaluate(rows).accuracy > 0.6
    assert model.estimate.accuracy < 0.55


@pytest.mark.parametrize("options", LOG_OPTIONS, ids=str)
@settings(max_examples=3)
@given(SEEDS)
def test_a_log_with_no_signal_is_stated_at_chance(options, seed):
    estimate = treegen.train(takes(np.random.default_rng(seed), 60, 0), **options).estimate
    assert estimate.cases == 60
    assert estimate.accuracy < chance_within(60)


@pytest.mark.parametrize("options", TABLE_OPTIONS[:4], ids=str)
@settings(max_examples=2)
@given(SEEDS)
def test_a_table_is_stated_at_what_fresh_rows_get(options, seed):
    model = treegen.train(machines(1000, seed, noise=0.2), **options)
    fresh = model.evaluate(machines(4000, seed + 1, noise=0.2)).accuracy
    assert model.estimate.accuracy == pytest.approx(fresh, abs=0.045)


@pytest.mark.parametrize("options", LOG_OPTIONS[2:], ids=str)
@settings(max_examples=2)
@given(SEEDS)
def test_a_log_is_stated_at_what_fresh_recordings_get(options, seed):
    dice = np.random.default_rng(seed)
    model = treegen.train(takes(dice, 100, 0.8), **options)
    fresh = model.evaluate(takes(dice, 400, 0.8)).accuracy
    assert model.estimate.accuracy == pytest.approx(fresh, abs=0.09)


def test_one_more_row_hardly_moves_the_recall_of_a_rare_class():
    dice = np.random.default_rng(0)
    cells = dice.normal(size=(2004, 3)).round(2)
    is_rare = cells[:, 0] + cells[:, 1] + 0.4 * dice.normal(size=len(cells)) > 2.4
    rows = pd.DataFrame(cells).add_prefix("c").assign(label=np.where(is_rare, "fault", "fine"))
    tallies = [treegen.train(rows[:count]).estimate.by_class[0] for count in range(2000, 2005)]
    assert np.ptp([right / rows for rows, right in tallies]) < 0.1


def test_every_row_is_held_out_until_a_rare_class_has_enough():
    rows = machines(6000)
    rare = [row | {"state": row["heat"] > 85} for row in rows]
    assert treegen.train(rare).estimate.method == "5 shuffled folds"
    halves = [row | {"state": row["heat"] > 35} for row in rows]
    assert treegen.train(halves).estimate.method == "2 of 5 shuffled folds"


@pytest.mark.parametrize(("codes", "each"), [(5000, 6), (500, 3)])
def test_a_lookup_of_many_codes_is_stated_as_right_as_it_is(codes, each):
    dice = np.random.default_rng(0)
    drawn = dice.permutation(np.arange(codes).repeat(each))
    labels = dice.choice(["a", "b"], codes)[drawn]
    rows = pd.DataFrame({"x": dice.normal(size=len(drawn)), "code": [f"k{n}" for n in drawn]})
    model = treegen.train(rows, labels)
    assert model.evaluate(rows, labels).accuracy == 1
    assert model.estimate.accuracy > 0.93


def test_a_word_that_no_fold_has_seen_gets_no_answer():
    rows = [{"word": word, "label": "ab"[at % 2]} for at, word in enumerate("cdeghijklm")]
    model = treegen.train(rows)
    assert model.evaluate(rows).accuracy == 1
    assert model.estimate.accuracy == 0
    assert model.held_out["prediction"].isna().all()


def test_a_missing_value_that_a_fold_has_not_seen_gets_no_answer():
    rows = machines(200)
    rows[0]["heat"] = None
    assert treegen.train(rows).held_out["prediction"].isna().tolist() == [True] + [False] * 199


def test_each_fold_sets_its_own_automatic_range():
    rows = machines(200)
    rows[0]["heat"] = 900.0
    assert treegen.train(rows, range="auto").held_out["prediction"].isna()[0]


def test_the_interval_is_wilsons():
    estimate = treegen.train(machines(100)).estimate._replace(rows=100, right=81, cases=100)
    assert estimate.interval == pytest.approx((0.7222, 0.8749), abs=1e-4)
    assert estimate._replace(right=100).interval == pytest.approx((0.963, 1), abs=1e-3)
