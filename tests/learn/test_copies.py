"""The copies of windows from which features are chosen and trees are learned."""

import numpy as np
import pandas as pd
import pytest

from tests.learn.support import training_set
from treegen.data.dataset import WindowSource
from treegen.learn.copies import copies_of
from treegen.model.float_keys import float_keys, float_values
from treegen.model.keys import MISSING
from treegen.model.schema import Column
from treegen.model.windows.window import Window
from treegen.windows.perturbing import perturbed


@pytest.mark.parametrize("kind", ["int", "float"])
def test_perturbed_windows_vary_a_little_and_stay_valid(kind):
    values = np.round(100 * np.sin(np.arange(4000) / 5) * np.linspace(0.5, 1, 4000))
    keys = float_keys(values) if kind == "float" else values.astype(int)
    window = Window(40, (Column("x", kind, seen=(int(keys.min()), int(keys.max()))),), {})
    keys[2000] = MISSING
    starts = np.arange(0, 3960, 10)

    def copies(source):
        every = np.arange(len(starts))
        return perturbed(window, source, every, 0 * every)[0].reshape(-1, 40)

    windows = copies(WindowSource({0: keys}, np.zeros(4000, int), starts))
    is_whole = (windows != MISSING).all(1)
    assert 3 <= (~is_whole).sum() <= 5
    before = values[(starts[:, None] + np.arange(40))[is_whole]]
    after = float_values(windows[is_whole]) if kind == "float" else windows[is_whole]
    assert abs(after).max() <= 100
    assert 0.03 < np.std(after.std(1) / before.std(1)) < 0.15
    assert (np.sign(after) != np.sign(before)).mean() > 0.02  # they have moved in time too
    # Another recording before it changes none of them.
    both = WindowSource({0: np.append(keys[::-1], keys)}, np.repeat([0, 1], 4000), starts + 4000)
    assert (copies(both) == windows).mean() > 0.999


def copied(swings, times=20):
    """The steps of the copies of takes that swing by so much, by class, and the copies."""
    takes = [
        pd.DataFrame({"time": range(16), "x": swing * (-1) ** np.arange(16), "label": label})
        for label, some in swings.items()
        for swing in some
    ]
    frame = pd.concat(takes, ignore_index=True)
    training = training_set(frame, window=16, time="time", features=["step of x"])
    copies = copies_of(training.data, training.matrix, training.matrix.rows.repeat(times))
    ((at, column, _),) = copies.features
    steps = copies.keys(at, copies.rows) * float(column.step) / 2
    return {name: steps[copies.labels == label] for label, name in enumerate(swings)}, copies


def test_copies_vary_as_much_as_the_takes_do_and_keep_their_take():
    steps, copies = copied({"a": range(1000, 2000, 100), "b": range(3000, 4000, 100)})
    assert len(set(steps["a"])) > 150
    assert steps["a"].max() < steps["b"].min()
    assert np.bincount(copies.log.takes).tolist() == [20] * 20


def test_tight_clusters_of_one_class_keep_their_detail():
    low, high = list(range(1000, 1010)), list(range(2000, 2010))
    steps, _ = copied({"a": low + high, "b": [each + 40 for each in low + high]})
    assert (steps["a"] % 1000 < 25).mean() > 0.9 * (steps["a"] % 1000 < 500).mean()
    assert abs(steps["b"] % 1000 - 45).max() < 20


def test_a_loud_class_does_not_blur_two_quiet_ones():
    loud = range(2000, 8000, 500)
    steps, _ = copied({"a": [10, 11, 12], "b": [40, 41, 42], "c": loud})
    assert steps["a"].max() < steps["b"].min()
