"""Which windows teach an event, what their mistakes cost, and which trigger is chosen."""

from pathlib import Path

import numpy as np

from tests.data.support import dataset
from tests.support.generated import model_file
from tests.windows.events.support import WINDOW, build_events, write_streams
from treegen.data.matching import read_for_training
from treegen.learn.job import Job
from treegen.learn.selection.selector import estimated_flash
from treegen.learn.training_set import training_sets
from treegen.learn.validation import events as validation
from treegen.model.costs import costs_for_events
from treegen.model.options import Options
from treegen.model.schema import category
from treegen.model.windows.events import Trigger
from treegen.pipeline.coding import coded
from treegen.windows.events import labelling

LABEL = category("class", ["a", "b", "quiet"])


def costs(*given):
    return costs_for_events(LABEL, Options(cost=given), np.array([10, 10, 200]), 2).tolist()


def test_a_miss_counts_double_and_a_wrong_class_as_a_miss_and_a_false_alarm():
    assert costs() == [[0, 3, 2], [3, 0, 2], [1, 1, 0]]
    assert costs("quiet:a=20", "a:b=2") == [[0, 6, 2], [22, 0, 2], [20, 1, 0]]


def test_the_events_never_outweigh_the_background():
    assert [row[2] for row in costs("a:quiet=1000", "b:quiet=1000")] == [10, 10, 0]


def test_a_long_background_is_sampled_with_its_lively_moments_kept():
    (frame,) = write_streams(seeds=[0], kinds=("knock", "hum"), repeats=2)
    silence = frame[:40].sample(50_000, replace=True, random_state=0)
    frame.iloc[[*frame.index, *silence.index], 1:].to_csv("t.csv", index=False)
    data = dataset(window=WINDOW, background="quiet")
    (keys, levels), background = data.coded[0], data.schema.label.key("quiet")
    windows = labelling.windows_of_events(data, {0: keys[levels]}, background, WINDOW, Options())
    quiet = windows.source.starts[windows.labels == background]
    assert len(quiet) <= 2_000
    hums = frame.index[(frame["class"] == "quiet") & (frame["x"].abs() > 25)]
    assert np.isin(hums, quiet).mean() > 0.3  # an even sample would take 4% of them


def test_no_fold_is_scored_with_a_trigger_that_it_helped_to_choose(monkeypatch):
    caught = []
    choose = validation._best
    monkeypatch.setattr(validation, "_best", lambda t: caught.append(t[:, 0].max()) or choose(t))
    write_streams()
    build_events()
    assert caught == [18, 18, 18, 27]  # of nine events in each of three folds


def training_set(**options):
    frames = write_streams(noise=120)
    for seed, frame in enumerate(frames):
        frame.assign(y=frame["x"].abs() % 97).to_csv(f"logs/{seed}.csv", index=False)
    job = Job("t", Options(window=WINDOW, background="quiet", **options))
    return training_sets(coded(read_for_training([Path("logs")], job.options, None), job), job)[0]


def test_features_are_cheap_enough_for_rare_events_to_buy_them(monkeypatch):
    def features():
        training = training_set()
        return len(training.selected(training.matrix.rows).features)

    cheap = features()
    monkeypatch.setattr("treegen.windows.prices._FOR_EVENTS", 1)
    assert features() < cheap


def test_only_a_forest_is_offered_the_parts_of_a_window():
    one, several = ({f.column.name for f in training_set(trees=n).matrix.features} for n in (1, 9))
    assert "late bump of x" in several - one


def test_a_forests_features_fill_their_share_of_the_flash_and_no_more():
    training = training_set(trees=9, mcu="cortex-m0plus", max_flash=1200)
    chosen = training.forest_examples(training.matrix.rows, ()).matrix.feature_of
    fixed, flash = (estimated_flash(training.data, c, training.options) for c in ((), chosen))
    assert 0.9 < (flash - fixed) / (0.45 * (1200 - fixed)) <= 1


def test_takes_get_no_pause_that_they_cannot_test(monkeypatch):
    def longest_pause(tallies):
        return len(tallies) - 1

    triggers = [Trigger(2, 2), Trigger(2, 4)]
    monkeypatch.setattr(validation, "triggers_for", lambda _: triggers)
    monkeypatch.setattr(validation, "_best", longest_pause)
    for repeats, pause in ((2, 4), (1, 2)):
        write_streams(kinds=("knock",), repeats=repeats)
        build_events("--reset")
        assert model_file()["trigger"]["pause"] == pause
