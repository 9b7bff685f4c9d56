"""The same recordings give the same rules, and more recordings give more windows."""

import random

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import rules, scratch
from tests.support.commands import treegen as cli
from tests.support.generated import model_file
from tests.windows.support import build_logs, hum, predicted, write_logs

pytestmark = pytest.mark.usefixtures("unvalidated")


def twins(kind, samples, dice):
    """Two sensors that read alike, so that their features tie."""
    wave = hum(kind, samples, dice)["ax"]
    return {"front": wave, "back": wave, "gx": wave, "gy": wave, "hx": wave, "hy": wave}


def pipe(kind, samples, dice):
    """Only the difference of two columns tells the class."""
    inlet = (dice.uniform(20, 80) + dice.normal(0, 0.3, samples)).round(1)
    return {"outlet": inlet + (0, 3)[kind == "loud"], "inlet": inlet}


def array(kind, samples, dice):
    """More columns than are all paired. Two neighbours move together in one class."""
    cells = {f"s{n}": dice.normal(0, 100, samples).astype(int) for n in range(3, 13)}
    return cells | ({"s10": cells["s9"]} if kind == "loud" else {})


def switches(kind, samples, dice):
    state = np.full(samples, {"loud": "open", "soft": "shut"}[kind])
    return {"valve": state, "door": state, "level": dice.integers(9, size=samples)}


@pytest.mark.parametrize("signal", [twins, pipe, array, switches])
def test_the_order_of_the_columns_changes_no_rule(signal):
    def rules_with(order):
        with scratch():
            write_logs(lambda *given: dict(order(list(signal(*given).items()))), takes=8)
            built = build_logs()
            assert built["errors"] == 0
            return rules()

    def shuffled(columns):
        return random.Random(1).sample(columns, len(columns))

    assert rules_with(list) == rules_with(reversed) == rules_with(shuffled)


def test_a_pair_may_be_named_in_either_order():
    write_logs(pipe)
    for name in ("excess of inlet over outlet", "excess of outlet over inlet"):
        assert build_logs("--reset", "--features", name)["reads"] == [name]
    build_logs("--reset", "--rule", "excess of outlet over inlet > 10: soft")
    assert predicted(pd.DataFrame({"inlet": [30.0] * 32, "outlet": [45.0] * 32})) == ["soft"]


@pytest.mark.parametrize("seed", range(3))
def test_a_new_recording_takes_no_windows_from_the_others_in_silence(seed, monkeypatch):
    monkeypatch.setattr("treegen.windows.training._ENOUGH", 100)
    monkeypatch.setattr("treegen.windows.training._MOST_AT_KEPT_STRIDE", 400)
    dice, told = random.Random(seed), 0
    write_logs(takes=1, samples=192)
    windows = build_logs("--features", "spread")["rows"]
    for step in range(1, 9):
        kind, samples = dice.choice(["loud", "soft"]), dice.randrange(100, 600)
        write_logs(kinds=[kind], takes=1, samples=samples, seed=step)
        built = build_logs()
        if any("each recording gives fewer" in note for note in built["notes"]):
            told += 1
        else:
            assert built["rows"] == windows + (samples - 32) // stride() + 1
        windows = built["rows"]
    assert 1 <= told <= 2
    cli("build", "logs", "--name", "t", "--check")


def stride():
    return model_file()["training"]["stride"]


def test_a_rebuild_on_fewer_windows_says_so():
    write_logs()
    before = build_logs()["rows"]
    write_logs(samples=96)
    built = build_logs()
    expected = f"trained on {built['rows']} windows, where the existing model had {before}"
    assert expected in built["notes"]


def test_the_stride_stays_when_the_rules_come_to_read_other_features(monkeypatch):
    monkeypatch.setattr("treegen.windows.training._ENOUGH", 100)
    write_logs(takes=1, samples=192)
    build_logs("--features", "spread")
    before = stride()
    write_logs(takes=2, seed=1)
    build_logs("--features", "step")
    assert stride() == before
    cli("build", "logs", "--name", "t", "--check")
