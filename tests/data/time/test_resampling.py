"""--rate"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen as library
from tests.data.support import advised, attention, cells, dataset, notes, types
from tests.support.commands import build, refused, report
from tests.support.generated import model_file
from tests.support.tables import columns, write

WORDS = ("logs", "--label-from-folder", "--window", 32)
INSIDE = slice(20, -20)  # the filter sees a reflection beyond a recording's ends


def sine(seconds, hertz):
    return np.sin(2 * np.pi * hertz * seconds)


def resample(seconds, rate, **readings):
    write(columns(time_s=seconds.round(6), **readings))
    return dataset(label_from_filename=True, rate=rate)


def even(rate, duration=8):
    return np.arange(duration * rate) / rate


def wandering(low, high):
    return np.append(0, (1 / np.geomspace(low, high, 800)).cumsum())


def jittering(rate):
    return np.append(0, np.random.default_rng(0).uniform(0.6, 1.4, 800).cumsum() / rate)


@pytest.mark.parametrize(
    ("seconds", "error"),
    [
        (even(200), 0.01),
        (even(73), 0.01),
        (even(30), 0.01),
        (wandering(40, 90), 0.01),
        (jittering(100), 0.1),
    ],
    ids=["200 Hz", "73 Hz", "30 Hz", "wandering", "jittering"],
)
def test_a_tone_keeps_its_size_and_its_phase(seconds, error):
    found = np.array(cells(resample(seconds, 50, x=sine(seconds, 7).round(4)), "x"))
    assert len(found) == pytest.approx(seconds[-1] * 50 + 1, abs=1.5)
    assert abs(found - sine(np.arange(len(found)) / 50, 7))[40:-40].max() < error


@pytest.mark.parametrize("hertz", [15, 24, 26, 45])
@pytest.mark.parametrize("seconds", [even(100), even(137), wandering(100, 200)], ids=range(3))
def test_what_the_new_rate_cannot_hold_is_removed_and_not_aliased(seconds, hertz):
    found = cells(resample(seconds, 25, x=sine(seconds, hertz).round(4)), "x")
    assert np.abs(found[INSIDE]).max() < 0.01


@pytest.mark.parametrize("seconds", [even(300).round(3), even(300) * 1.005], ids=["ms", "slow"])
def test_a_log_at_the_rate_keeps_its_samples(seconds):
    x = np.random.default_rng(0).integers(-99, 99, len(seconds)).tolist()
    data = resample(seconds, 300, x=x)
    assert (cells(data, "x"), notes(data)) == (x, [])


def test_a_lost_sample_is_filled_in_and_the_others_stay():
    lost, x = list(range(30, 400, 50)), sine(even(50), 1).round(3)
    found = np.array(cells(resample(np.delete(even(50), lost), 50, x=np.delete(x, lost)), "x"))
    assert np.delete(found[:400], lost) == pytest.approx(np.delete(x, lost))
    assert found[lost] == pytest.approx(x[lost], abs=0.02)


def test_types_ranges_categories_and_gaps_stay():
    seconds = even(50, 2)
    step = np.where(seconds < 1, 0, 255)
    gap = ["" if at == 30 else at % 7 for at in range(100)]
    data = resample(seconds, 100, step=step, gap=gap, lid=np.where(seconds < 1, "open", "shut"))
    assert types(data) == {"step": "int16", "gap": "int16", "lid": "category"}
    assert (min(cells(data, "step")), max(cells(data, "step"))) == (0, 255)
    assert cells(data, "lid").count("open") == pytest.approx(100, abs=1)
    assert 1 <= cells(data, "gap").count(None) <= 3


def test_a_pause_is_not_filled_in_and_midnight_is_no_pause():
    seconds = np.append(even(50, 2), 60 + even(50, 2)) + 86_399
    times = pd.to_datetime(seconds, unit="s").round("ms").strftime("%H:%M:%S.%f")
    write(columns(time=times, x=sine(seconds, 3).round(3)))
    assert np.bincount(dataset(label_from_filename=True, rate=25).recordings).tolist() == [50, 50]


def test_an_event_shorter_than_the_new_period_is_kept():
    labels = ["tap" if at % 100 == 42 else "quiet" for at in range(800)]
    write(columns(time_s=even(100), x=sine(even(100), 3).round(3), label=labels))
    data = dataset(rate=20)
    assert np.bincount(data.labels).tolist() == [152, 8]


def two_rates(stamp="{:.3f}".format, rates=(100, 40)):
    """The classes differ only in pitch, so a window at the wrong rate would confuse them."""
    dice = np.random.default_rng(0)
    for kind, hertz in (("slow", 2), ("fast", 5)):
        Path("logs", kind).mkdir(parents=True, exist_ok=True)
        for take, rate in enumerate(rates * 2):
            x = sine(even(rate) + dice.uniform(), hertz) + dice.normal(0, 0.02, 8 * rate)
            write(columns(time=map(stamp, even(rate)), x=x.round(3)), f"logs/{kind}/{take}.csv")


def fine(seconds):
    return f"12:00:{seconds:06.3f}"


def coarse(seconds):
    return f"12:00:{int(seconds):02}"


def test_rates_that_differ_are_offered_the_lowest_and_every_command_resamples():
    two_rates(fine)
    (rate,) = advised(refused("build", *WORDS), "--rate")
    built = build(*WORDS, *rate, "--held-out", "held.csv", "--test", "logs")
    assert (rate[1], model_file()["window"]["rate"]) == ("40", 40)
    assert "resampled 4 recordings of 100 Hz at an even 40 Hz" in built["notes"]
    assert (built["validation"]["rows"], built["validation"]["accuracy"]) == (80, 1)
    assert "were trained on" in built["attention"][0]
    lines = pd.read_csv("held.csv").groupby("file")["line"].max()
    assert lines[["logs/fast/0.csv", "logs/fast/1.csv"]].tolist() == pytest.approx(
        [800, 321], abs=1
    )
    scores = report("eval", "t.tree.json", "logs")
    assert (scores["rows"], scores["accuracy"]) == (80, 1)
    answers = library.load("t.tree.json").predict(pd.read_csv("logs/fast/0.csv"))
    assert answers.tolist() == ["fast"] * 10
    assert report("diff", "t.tree.json", "t.tree.json", "--data", "logs")["trained_on"]
    assert build("logs")["wrote"] == []


@pytest.mark.parametrize("command", ["eval", "build"])
def test_new_files_of_another_rate_are_offered_that_of_the_model(command):
    two_rates(fine, (100, 100))
    build(*WORDS)
    two_rates(fine, (100, 40))
    words = {"eval": ("eval", "t.tree.json", "logs"), "build": ("build", "logs", "--name", "t")}
    (rate,) = advised(refused(*words[command]), "--rate")
    found = report(*words[command], *rate, *["--no-pictures"] * (command == "build"))
    assert (rate[1], found.get("validation", found)["rows"]) == ("100", 200)


def test_a_rate_other_than_the_models_is_not_blamed_on_the_file():
    two_rates(fine)
    build(*WORDS, "--rate", 40)
    message = refused("eval", "t.tree.json", "logs", "--rate", 25)
    assert "--rate is 25 Hz, but the model learned from 40 Hz" in message
    assert report("eval", "t.tree.json", "logs", *advised(message, "--rate")[-1])["accuracy"] == 1


def test_a_coarse_clock_is_not_offered_a_rate_that_would_not_resample_it():
    two_rates(coarse)
    message = refused("build", *WORDS)
    assert "too coarse" in message and "--rate" not in message
    data = dataset("logs", label_from_folder=True, rate=40)
    assert len(data.labels) == 4 * 8 * 140
    assert "shows about 100 Hz" in attention(data)[0]


def test_a_rate_far_above_the_logs_is_refused_at_once():
    two_rates(fine)
    assert "limit of 100" in refused("build", *WORDS, "--rate", 1e9)
