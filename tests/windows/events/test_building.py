"""From labelled streams to code that answers each event once, and to true figures for it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen as library
from tests.support.commands import build, refused, report, treegen
from tests.support.generated import model_file, module
from tests.windows.events.support import (
    WINDOW,
    alarms,
    build_events,
    on_the_device,
    sound,
    stream,
    write_streams,
)
from treegen.model.windows.events import Trigger

COUNTS = ("caught", "missed", "false_alarms", "delay")
EVENTS = ("--window", WINDOW, "--background", "quiet")


def counts(events):
    return {key: events[key] for key in COUNTS}


def test_every_event_is_caught_once_wherever_it_starts():
    write_streams()
    built = build_events()
    stated = built["validation"]["events"]
    assert (stated["caught"], stated["missed"], stated["false_alarms"]) == (27, 0, 0)
    assert not built["attention"]
    assert not built["validation"]["upper_bound"]
    assert module()["STRIDE"] == WINDOW / 4
    new = on_the_device([stream(seed) for seed in range(10, 14)])
    assert (new["caught"], new["missed"], new["false_alarms"]) == (36, 0, 0)


def test_eval_predict_and_the_library_agree_with_the_generated_code(unvalidated):
    write_streams()
    build_events()
    frames = write_streams("new", seeds=(7, 8), noise=70)
    expected = on_the_device(frames)
    assert expected["missed"] + expected["false_alarms"] > 0
    events = report("eval", "t.tree.json", "new")["events"]
    assert counts(events) == expected
    hours = sum(map(len, frames)) / 100 / 3600
    assert events["false_alarms_per_hour"] == pytest.approx(expected["false_alarms"] / hours)

    listed = [["new/8.csv", at + 2, at / 100, answer] for at, answer in alarms(frames[1])]
    lines = treegen("predict", "t.tree.json", "new/8.csv").stdout.splitlines()
    assert lines == ["file,line,time,prediction", *(",".join(map(str, row)) for row in listed)]
    model = library.load("t.tree.json")
    assert model.events("new/8.csv").to_numpy().tolist() == listed
    assert model.evaluate(frames[0]).events.caught == on_the_device(frames[:1])["caught"]


def test_the_gates_judge_events(unvalidated):
    write_streams()
    build_events()
    write_streams("new", seeds=(7,), noise=150)
    treegen("eval", "t.tree.json", "logs", "--min-f1", 0.95)
    assert "F1 is" in treegen("eval", "t.tree.json", "new", "--min-f1", 0.95, status=1).stderr
    assert "--min-f1" in refused("eval", "t.tree.json", "new", "--min-accuracy", 0.5)


def test_the_stated_figures_are_those_of_the_held_out_file_and_near_those_of_new_streams():
    write_streams(seeds=range(5), noise=110)
    validation = build_events("--held-out", "answers.csv")["validation"]
    stated, table = validation["events"], pd.read_csv("answers.csv")
    is_right = table["class"] == table["prediction"]
    assert stated["caught"] == (is_right & (table["class"] != "quiet")).sum()
    assert stated["missed"] == (~is_right & (table["class"] != "quiet")).sum()
    assert stated["false_alarms"] == (~is_right & (table["prediction"] != "quiet")).sum()
    assert validation["accuracy"] == is_right.mean()
    write_streams("new", seeds=range(10, 30), noise=110)
    assert 0.6 < stated["f1"] < 1
    assert stated["f1"] == pytest.approx(
        report("eval", "t.tree.json", "new")["events"]["f1"], abs=0.12
    )


def test_labels_that_the_signal_does_not_show_get_no_flattering_figure():
    dice = np.random.default_rng(0)
    for seed, frame in enumerate(write_streams()):
        frame.assign(x=dice.integers(99, size=len(frame))).to_csv(f"logs/{seed}.csv", index=False)
    built = build_events()
    assert built["validation"]["events"]["f1"] < 0.3
    assert "of 27 events" in built["attention"][0]


def test_one_long_stream_is_cut_between_its_events_and_gives_an_upper_bound():
    write_streams(seeds=[1], repeats=8)
    validation = build_events()["validation"]
    assert (validation["events"]["caught"], validation["events"]["missed"]) == (24, 0)
    assert validation["upper_bound"]


def test_cost_trades_misses_against_false_alarms():
    write_streams(kinds=("knock", "hum"), repeats=8, noise=130)
    write_streams("new", seeds=range(10, 14), kinds=("knock", "hum"), repeats=8, noise=130)

    def mistakes(cost):
        build_events("--reset", "--cost", cost)
        events = report("eval", "t.tree.json", "new")["events"]
        return events["missed"], events["false_alarms"]

    eager, careful = mistakes("knock:quiet=1000"), mistakes("quiet:knock=4")
    assert eager[0] < careful[0]
    assert eager[1] > careful[1]


def test_the_pause_is_chosen_so_that_an_event_with_a_lull_is_answered_once():
    """The trees know only the bursts, so it takes the trigger to join two of them."""
    frames = write_streams(kinds=("knock", "hum"), repeats=6)
    for seed, frame in enumerate(frames):
        for first in frame.index[(frame["class"] == "knock") & (frame["class"].shift() != "knock")]:
            frame.loc[first + 24 : first + 31, "x"] = frame["x"][first : first + 8].to_numpy()
            frame.loc[first : first + 31, "class"] = "knock"
        frame.to_csv(f"logs/{seed}.csv", index=False)
    events = build_events("--rule", "spread of x < 100: quiet")["validation"]["events"]
    assert (events["caught"], events["false_alarms"]) == (18, 0)
    assert model_file()["trigger"]["pause"] > 2


def write_takes(margin, folder="takes"):
    """Each event has up to so many samples of silence on either side."""
    dice = np.random.default_rng(0)
    for take in range(10):
        silences = [np.zeros(dice.integers(margin + 1)) for _ in range(4)]
        takes = {
            "knock": [silences[0], sound("knock", dice), silences[1]],
            "thud": [silences[2], sound("thud", dice), silences[3]],
            "quiet": [np.zeros(40), sound("hum", dice), np.zeros(40)],
        }
        for name, parts in takes.items():
            values = np.concatenate(parts)
            Path(folder, name).mkdir(parents=True, exist_ok=True)
            frame = pd.DataFrame({"x": (values + dice.normal(0, 5, len(values))).astype(int)})
            frame.to_csv(Path(folder, name, f"{take}.csv"), index=False)


@pytest.mark.parametrize("margin", [0, 80], ids=["shorter than the window", "far longer"])
def test_takes_of_one_event_each_teach_a_model_for_a_stream(margin):
    write_takes(margin)
    stated = build_events("--label-from-folder", data="takes")["validation"]["events"]
    assert stated["caught"] + stated["missed"] == 20
    assert stated["f1"] >= 0.9
    assert stated["false_alarms_per_hour"] is None
    assert report("eval", "t.tree.json", "takes")["events"]["f1"] >= 0.9
    new = on_the_device([stream(seed) for seed in range(3)])
    assert new["caught"] >= 26
    assert new["false_alarms"] <= 1


def test_auto_chooses_a_window_by_the_events_that_it_catches(one_fold):
    write_streams()
    built = build("logs", "--window", "auto", "--background", "quiet")
    (chosen,) = (length for length in built["lengths"] if length["chosen"])
    assert [length["samples"] for length in built["lengths"]] == [4, 8, 16]
    assert chosen["samples"] >= 8  # as long as a knock
    assert chosen["accuracy"] == max(length["accuracy"] for length in built["lengths"]) > 0.9


def test_a_forest_keeps_its_state_within_the_ram_of_a_buffer(unvalidated, monkeypatch):
    monkeypatch.setattr("treegen.learn.boosting.forest._TreeOrForest.winning_tree", lambda *_: None)
    for seed in range(2):
        frame = stream(seed, noise=150)
        Path("logs").mkdir(exist_ok=True)
        frame.assign(y=frame["x"].abs() % 97).to_csv(f"logs/{seed}.csv", index=False)
    words = ("--trees", 20, "--max-leaves", 60, "--mcu", "cortex-m0plus", "--reset")
    unlimited = build_events(*words)["size"]["state"]
    monkeypatch.setattr("treegen.windows.prices._LEAST_RAM_A_WINDOW", 20)
    built = build_events(*words)
    assert built["trees"] > 1
    assert built["size"]["state"] <= 4 * 20 < unlimited


def test_a_rebuild_keeps_the_tests(one_fold):
    write_streams()
    build_events()
    assert build("logs")["rebuild"] is None
    treegen("build", "logs", "--name", "t", "--check")
    write_streams(seeds=[5])
    assert build("logs")["rebuild"]["tests_kept"] == 2


def test_a_rebuild_keeps_an_unusual_trigger_that_does_as_well(monkeypatch):
    write_streams()
    with monkeypatch.context() as patch:
        patch.setattr("treegen.learn.validation.events.triggers_for", lambda _: [Trigger(3, 4)])
        build_events()
    write_streams(seeds=[5])
    build("logs")
    assert model_file()["trigger"] == {"threshold": 3, "pause": 4}


def test_the_background_can_be_renamed(unvalidated):
    frames = write_streams()
    build_events()
    for seed, frame in enumerate(frames):
        frame.replace("quiet", "calm").to_csv(f"logs/{seed}.csv", index=False)
    build("logs", "--rename", "class:quiet=calm")
    assert model_file()["options"]["background"] == "calm"
    assert report("eval", "t.tree.json", "logs")["events"]["f1"] == 1


def test_diff_counts_events_and_its_gate_sees_lost_ones(unvalidated):
    write_streams()
    build_events()
    Path("t.tree.json").rename("old.json")
    build_events("--reset", "--force", "--rule", "range of x > 1: not thud")
    write_streams("new", seeds=range(10, 14))
    words = ("diff", "old.json", "t.tree.json", "--data", "new")
    found = report(*words, "--not-worse", status=1)
    assert found["not_worse"]["old_cost"] == 0
    assert found["not_worse"]["new_cost"] == 12 <= found["rows_broken"]
    assert found["rows_fixed"] == 0
    assert "events missed" in treegen(*words).stdout


def test_one_window_that_meets_a_stated_rule_is_answered(unvalidated):
    write_streams()
    build_events("--class", "spike", "--rule", "last of x > 900: spike")
    frame = stream(0, kinds=())
    frame.loc[WINDOW + 3, "x"] = 1000
    assert (WINDOW + 3, "spike") in alarms(frame)


def test_hold_sets_the_threshold(unvalidated):
    write_streams()
    build_events("--hold", 3)
    assert model_file()["trigger"]["threshold"] == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--background", "quiet"), "needs --window"),
        (("--window", 16, "--background", "quite"), 'no class "quite"'),
        ((*EVENTS, "--hold", 4), "Use --hold 3 or less"),
        (("--window", 16, "--hold", 2), "could never answer"),
        ((*EVENTS, "--stride", 17), "nearest stride that works is 16"),
        (("--window", 100, "--stride", 3), "nearest stride that works is 4"),
        (("--window", "auto", "--background", "quiet", "--stride", 99), "that works is 16"),
        (("--window", 16, "--background", "idle", "--class", "idle"), "no sample is of the class"),
    ],
)
def test_what_has_no_meaning_is_refused(words, cause):
    write_streams()
    assert cause in " ".join(refused("build", "logs", *words).split())


def test_without_a_background_the_figure_is_that_of_the_stream_and_points_to_the_option():
    write_streams(seeds=range(5), repeats=6)
    built = build("logs", "--window", WINDOW, "--held-out", "answers.csv")
    assert any("--background quiet" in text for text in built["attention"])
    assert set((pd.read_csv("answers.csv")["line"] - 1) % WINDOW) == {0}
    frame, window = stream(9, repeats=60), module()["Window"]()
    right = [window.answer == row["class"] for row in frame.to_dict("records") if window.push(row)]
    assert built["validation"]["accuracy"] == pytest.approx(np.mean(right), abs=0.03)
    frame.to_csv("new.csv", index=False)
    assert report("eval", "t.tree.json", "new.csv")["accuracy"] == np.mean(right)


def test_a_few_gaps_do_not_cost_the_column_that_shows_the_events(unvalidated):
    dice = np.random.default_rng(0)
    for seed, frame in enumerate(write_streams(repeats=5)):
        frame["coarse"] = frame["x"].abs() // 100 + dice.integers(3, size=len(frame))
        gaps = frame.index[(frame["class"] == "quiet").rolling(49, center=True).sum() == 49]
        frame["x"] = frame["x"].astype("Int64").mask(frame.index.isin(gaps[::12]))
        frame.to_csv(f"logs/{seed}.csv", index=False)
    assert any(name.endswith(" x") for name in build_events()["reads"])


def test_padding_counts_as_no_time_and_thin_background_is_named():
    write_takes(0)
    for take in range(2, 10):
        Path(f"takes/quiet/{take}.csv").unlink()
    for path in Path("takes/quiet").iterdir():
        pd.read_csv(path)[:20].to_csv(path, index=False)
    built = build_events("--label-from-folder", "--rate", 100, data="takes")
    assert any("only 40 of the 240 samples are background" in text for text in built["attention"])
    assert report("eval", "t.tree.json", "takes")["events"]["hours"] == 240 / 100 / 3600


def test_a_model_from_takes_is_scored_on_a_stream_with_a_label_column(unvalidated):
    write_takes(0)
    build_events("--label-from-folder", data="takes")
    stream(0).rename(columns={"class": "Label"}).to_csv("new.csv", index=False)
    assert counts(report("eval", "t.tree.json", "new.csv")["events"]) == on_the_device([stream(0)])


def test_blank_labels_are_not_taken_for_the_background():
    stream(0).replace("quiet", "").to_csv("t.csv", index=False)
    assert 'label them "quiet"' in " ".join(refused("build", "t.csv", *EVENTS).split())


def test_the_library_takes_a_number_for_the_background(unvalidated):
    frame = stream(0, repeats=6)
    labels = frame.pop("class").map({"quiet": 0, "knock": 1, "thud": 2})
    model = library.train(frame, labels, window=WINDOW, background=0)
    assert model.events(frame)["prediction"].tolist() == [1, 2, 1] * 6
