"""Each feature is what its line says, in the log's own units."""

import random
from fractions import Fraction

import numpy as np
import pytest

from tests.windows.support import random_window
from treegen.model.schema import Column
from treegen.model.windows.signal import KINDS
from treegen.model.windows.steps import number
from treegen.model.windows.window import Scale, Window
from treegen.windows.cutting import cut, window_starts

N = 50


def sums(x, size):
    return x[: len(x) // size * size].reshape(-1, size).mean(1)


def step(x, size=1):
    return np.abs(np.diff(sums(x, size))).mean()


def third(x, at):
    return x[at * len(x) // 3 : (at + 1) * len(x) // 3]


def bumps(x):
    return x[1:-1] - (x[:-2] + x[2:]) / 2


@pytest.fixture(scope="module")
def log():
    """Each feature's value for one window, and the samples."""
    dice, turn = np.random.default_rng(0), np.arange(N) * 2 * np.pi / 24
    cells = {
        "x": np.cos(turn) * 3 + 0.5,
        "y": np.sin(turn) * 2,
        "air": 101_325 + dice.normal(0, 20, N),
        "gas": dice.integers(40_000, 90_000, N) * 8,
    }
    kinds = ["float", "float", "float", "int"]
    columns = tuple(
        Column(name, kind, kind.replace("int", "int32"), field=name)
        for name, kind in zip(cells, kinds, strict=True)
    )
    scales = {0: Scale(-12), 1: Scale(-12), 2: Scale(-5, 101_325 * 32), 3: Scale(3, 65_000)}
    window = Window(N, columns, scales, ((0, 1),))
    keys = {at: np.array(list(map(c.key, cells[c.name].tolist()))) for at, c in enumerate(columns)}
    found = cut(window, range(len(window.columns)), keys, np.array([0])).keys
    values = {c.name: float(int(found[at][0]) * c.step) for at, c in enumerate(window.columns)}
    return values, cells


MEANINGS = {
    "mean": np.mean,
    "least": np.min,
    "greatest": np.max,
    "last": lambda x: x[-1],
    "range": np.ptp,
    "spread": np.std,
    "peak": lambda x: x.max() - x.mean(),
    "dip": lambda x: x.mean() - x.min(),
    "crest": lambda x: np.ptp(x) / x.std(),
    "step": step,
    "4-sample step": lambda x: step(x, 4),
    "8-sample roughness": lambda x: step(x, 8) / x.std(),
    "2-sample turns": lambda x: np.count_nonzero(np.diff(np.diff(sums(x, 2)) > 0)),
    "rise": lambda x: np.diff(x).max(),
    "fall": lambda x: -np.diff(x).min(),
    "trend": lambda x: x[len(x) // 2 :].mean() - x[: len(x) // 2].mean(),
    "bend": lambda x: x[len(x) // 4 : -(len(x) // 4)].mean() - x.mean(),
    "4-sample peak": lambda x: sums(x, 4).max() - x.mean(),
    "8-sample dip": lambda x: x.mean() - sums(x, 8).min(),
    "2-sample fall": lambda x: -np.diff(sums(x, 2)).min(),
    "bump": lambda x: bumps(x).max(),
    "4-sample notch": lambda x: -bumps(sums(x, 4)).min(),
    "2-sample curvature": lambda x: abs(bumps(sums(x, 2))).mean(),
    "early peak": lambda x: third(x, 0).max() - x.mean(),
    "mid 2-sample rise": lambda x: third(np.diff(sums(x, 2)), 1).max(),
    "late step": lambda x: third(abs(np.diff(x)), 2).mean(),
    "late 4-sample bump": lambda x: third(bumps(sums(x, 4)), 2).max(),
    "3rd eighth": lambda x: x[2 * len(x) // 8 : 3 * len(x) // 8].mean() - x.mean(),
    "16th sixteenth": lambda x: x[15 * len(x) // 16 :].mean() - x.mean(),
    "third quarter": lambda x: x[len(x) // 2 : 3 * len(x) // 4].mean() - x.mean(),
}


@pytest.mark.parametrize("kind", MEANINGS)
def test_a_feature_of_one_column(log, kind):
    values, cells = log
    for name, resolution in {"x": 1e-3, "air": 0.05, "gas": 0.2}.items():
        assert values[f"{kind} of {name}"] == pytest.approx(
            MEANINGS[kind](cells[name]), abs=resolution
        )


def test_the_other_features(log):
    values, (x, y, air, gas) = log[0], log[1].values()
    expected = {
        "peak time of gas": gas.argmax(),
        "dip time of gas": gas.argmin(),
        "variation of gas": gas.std() / gas.mean(),
        "growth of gas": MEANINGS["trend"](gas) / gas.mean(),
        "correlation of air with gas": np.corrcoef(air, gas)[0, 1],
        "ratio of air to gas": air.mean() / gas.mean(),
        "excess of air over gas": air.mean() - gas.mean(),
        "spread of (x, y)": np.hypot(x.std(), y.std()),
        "2-sample step of (x, y)": step(x, 2) + step(y, 2),
        "mean of |x|+|y|": (abs(x) + abs(y)).mean(),
        "rotation of x with y": 7,  # nearly two turns, anticlockwise
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected, 1e-6, 1e-3)


def test_features_that_claim_to_ignore_an_offset_do():
    columns = tuple(Column(name, "int", "int16", field=name) for name in "xyt")
    window = Window(N, columns, dict.fromkeys(range(3), Scale()), ((0, 1),))
    cells = np.random.default_rng(1).integers(-200, 300, (3, N))
    samples = {at: np.concatenate([own, own + 70 * (at + 1)]) for at, own in enumerate(cells)}
    found = cut(window, range(len(window.columns)), samples, np.array([0, N])).keys
    moved = {window.columns[at].name for at, (one, other) in found.items() if one != other}
    assert {"mean of x", "spread of |x|+|y|"} <= moved
    assert all(window.features[name].has_offset for name in moved)


def test_every_kind_is_offered():
    _, window = random_window(random.Random(5), 64)
    columns = tuple(Column(name, "int", "int16", field=name) for name in "ab")
    features = [
        *window.features.values(),
        *Window(16, columns, {0: Scale(), 1: Scale()}).features.values(),
    ]
    assert {feature.kind for feature in features} == set(KINDS)


def test_a_step_that_could_overflow_or_differ_between_languages_is_refused():
    with pytest.raises(OverflowError):
        number(2**32) * 2**31
    with pytest.raises(ValueError, match="negative"):
        number(-1) >> 1


@pytest.mark.parametrize("step", [Fraction(1, 200), Fraction(1, 2**20 * 3), Fraction(4096)])
def test_a_threshold_is_printed_short_and_reads_back(step):
    column = Column("spread of x", "int", "int32", step=step)
    for key in (-(2**31), -1001, -1, 0, 1, 24, 1000, 2**31 - 1):
        assert column.key(str(column.cell(key))) == key
    assert column.cell(column.key(512_000_000)) == 512_000_000
    assert column.first_key(512_000_000, above=True) == column.key(512_000_000) + 1


def test_no_window_spans_two_recordings():
    recordings = np.repeat([0, 1, 2], [9, 3, 4])
    assert window_starts(recordings, 4, 4).tolist() == [0, 4, 12]
    assert window_starts(recordings, 4, 2).tolist() == [0, 2, 4, 12]
