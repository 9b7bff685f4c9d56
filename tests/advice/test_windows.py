"""Advice about logs, windows and events."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.advice.support import accuracy, line_with, offered
from tests.data.test_label_spans import OPTIONS, SPANS, log
from tests.support.commands import build, refused, report, treegen
from tests.support.tables import write
from tests.windows.events.support import stream, write_streams
from tests.windows.support import build_logs, hum, predicted, write_logs

pytestmark = pytest.mark.usefixtures("unvalidated")
LOGS = ("logs", "--label-from-folder")
BUILD = ("build", "--name", "t", "--no-pictures")
QUICK = ("--features", "spread")


def f1():
    stream(9).to_csv("new.csv", index=False)
    return report("eval", "t.tree.json", "new.csv")["events"]["f1"]


@pytest.mark.parametrize("which", [0, 1], ids=["a length", "auto"])
def test_a_log_gets_a_window_on_the_next_build(which):
    write_logs(takes=3, samples=96)
    note = line_with("follow each other in time", build(*LOGS)["notes"])
    assert accuracy("logs") < 0.95
    build("logs", "--window", offered(note, "--window")[1::2][which], *QUICK)
    assert accuracy("logs") == 1


def test_no_window_is_offered_where_it_would_be_refused():
    write_logs(takes=3, samples=96)
    words = (*LOGS, "--classic", "--type", "*=float")
    assert "exclude each other" in refused(*BUILD, *words, "--window", 16)
    assert "--window" not in str(build(*words)["notes"])


def test_a_window_is_shortened_to_fit_every_class():
    write_logs(kinds=["soft"], takes=2)
    write_logs(kinds=["loud"], takes=2, samples=12)
    message = refused(*BUILD, *LOGS, "--window", 64)
    built = build(*LOGS, *offered(message, "--window"), *QUICK)
    assert (built["never_answered"], accuracy("logs")) == ([], 1)


def test_short_takes_become_events():
    Path("logs").mkdir()
    frame = stream(0, kinds=["knock"], repeats=6)
    for at, part in frame.groupby((frame["class"] != frame["class"].shift()).cumsum()):
        part.to_csv(f"logs/{at}.csv", index=False)
    assert "with --background" in refused(*BUILD, "logs", "--window", 16)
    build("logs", "--window", 16, "--background", "quiet", *QUICK)
    stream(9, kinds=["knock"]).to_csv("new.csv", index=False)
    assert report("eval", "t.tree.json", "new.csv")["events"]["f1"] == 1


def test_bursts_become_events_on_the_next_build():
    write_streams()
    line = line_with("come in bursts", build("logs", "--window", 16)["attention"])
    assert build("logs", *offered(line, "--background"))["attention"] == []
    assert f1() > 0.9


@pytest.mark.parametrize("way", [("--window", 32, "--drop", "a"), ("--window", 8)])
def test_gaps_in_every_window_of_a_class(way):
    def signal(kind, samples, dice):
        cells = {name: hum(kind, samples, dice)["ax"] for name in "ab"}
        cells["a"][::24] *= np.nan if kind == "loud" else 1
        cells["b"][[0, 32]] = np.nan
        return cells

    write_logs(signal, takes=2, samples=96)
    message = refused(*BUILD, *LOGS, "--window", 32)
    assert re.search('sample of "a" .*shorter --window, or --drop the column', message)
    build(*LOGS, *way, *QUICK)
    for kind in ("loud", "soft"):
        answers = report("predict", "t.tree.json", f"logs/{kind}")["predictions"]
        assert set(answers) - {None} == {kind}


@pytest.mark.parametrize(("window", "stride"), [(32, 99), (64, 1), ("auto", 99)])
def test_the_nearest_stride_works(window, stride):
    write_logs(takes=2)
    words = (*LOGS, "--window", window, "--stride")
    nearest = re.search(r"that works is (\d+)", refused(*BUILD, *words, stride))[1]
    build(*words, nearest)
    assert accuracy("logs") == 1


def test_the_longest_hold_that_is_offered_answers_every_state():
    write_logs(takes=2, samples=96)
    message = refused(*BUILD, *LOGS, "--window", 32, "--hold", 9)
    build_logs(*offered(message, "--hold"), *QUICK)
    answers = report("predict", "t.tree.json", "logs")["predictions"]
    assert [each for each in answers if each] == ["loud"] * 2 + ["soft"] * 2


def test_the_longest_hold_that_is_offered_catches_events():
    write_streams()
    words = ("logs", "--window", 16, "--background", "quiet")
    build(*words, *offered(refused(*BUILD, *words, "--hold", 9), "--hold"))
    assert f1() > 0.8


def test_a_hold_on_short_events_goes_with_a_background():
    write_streams()
    words = ("logs", "--window", 16, "--hold", 2)
    assert "For short events, use --background" in refused(*BUILD, *words)
    build(*words, "--background", "quiet")
    assert f1() > 0.9


@pytest.mark.parametrize("option", [("--stride", 16), QUICK, ("--hold", 2)])
def test_an_option_that_needs_a_window_gets_one(option):
    write_logs(takes=2, samples=96)
    assert "needs --window" in refused(*BUILD, *LOGS, *option)
    build_logs(*option)
    assert report("predict", "t.tree.json", "logs/loud")["predictions"][-1] == "loud"


def test_false_alarms_are_counted_by_the_hour_after_a_build_with_a_rate():
    stream(0).drop(columns="time_ms").to_csv("t.csv", index=False)
    build("t.csv", "--window", 16, "--background", "quiet", *QUICK)
    assert "a build with --rate" in treegen("eval", "t.tree.json", "t.csv").stdout
    build("t.csv", "--rate", 100)
    assert " an hour" in treegen("eval", "t.tree.json", "t.csv").stdout


@pytest.mark.parametrize(
    ("coarse", "advice"),
    [(False, "--time to name its clock"), (True, "--time to name a finer one")],
)
def test_spans_are_placed_by_a_clock_that_is_named(coarse, advice):
    log()
    write(SPANS, "run.txt")
    frame = pd.read_csv("run.csv").rename(columns={"time_s": "speed (m/s)"})
    if coarse:
        frame["time"] = [f"12:00:0{at // 50}" for at in frame.index]
    frame.to_csv("run.csv", index=False)
    words = ("run.csv", *OPTIONS, *QUICK, *["--time", "time"] * coarse)
    assert advice in refused(*BUILD, *words)
    build(*words, "--time", "speed (m/s)")
    assert report("eval", "t.tree.json", "run.csv")["events"]["caught"] == 2


def test_span_files_get_a_suffix_that_the_logs_lack():
    log("run.txt")
    words = ("run.txt", "--window", 8, "--background", "idle")
    option = offered(
        refused(*BUILD, *words, "--label-spans", ".txt").split("as with")[1], "--label-spans"
    )
    write(SPANS, f"run{option[1]}")
    build(*words, *option)
    assert report("eval", "t.tree.json", "run.txt")["events"]["caught"] == 2


def amps(kind, samples, dice):
    return {"amps": dice.normal({"soft": 1, "loud": 1.6}[kind], 0.05, samples).round(3)}


def answer(*samples):
    (found,) = predicted(pd.DataFrame({"amps": np.resize(samples, 32), "other": 0}))
    return found


def test_a_window_that_lacks_a_sample_gets_the_unknown_class():
    write_logs(lambda *given: amps(*given) | {"lid": "shut"}, takes=2, samples=96)
    message = refused(*BUILD, *LOGS, "--window", 32, "--rule", "lid is missing: loud")
    assert "--unknown names a class" in message
    build_logs("--unknown", "loud")
    assert (answer(1.0), answer(1.0, np.nan)) == ("soft", "loud")


def test_a_range_is_widened_for_a_rule():
    write_logs(amps, takes=2, samples=96)
    words = (*LOGS, "--window", 32, "--rule", "mean of amps > 9: soft", "--range")
    assert re.search("outside the --range.*Widen that", refused(*BUILD, *words, "amps=0..5"))
    build(*words, "amps=0..20")
    assert (answer(1.6), answer(10.0)) == ("loud", "soft")


def test_a_rule_with_too_many_cases_gets_ranges():
    def signal(kind, samples, dice):
        return {name: hum(kind, samples, dice)["ax"] for name in "abcde"}

    write_logs(signal, takes=2, samples=96)
    rule = " and ".join(f"spread of {name} > 0.5" for name in "abcde") + ": soft"
    words = (*LOGS, "--window", 32, *QUICK, "--rule", rule)
    build(*words, *offered(refused(*BUILD, *words), "--range"))
    assert accuracy("logs") == 1
    assert predicted(pd.DataFrame(dict.fromkeys("abcde", [0.6, -0.6] * 16))) == ["soft"]


def test_a_rule_that_a_build_would_refuse_is_not_offered():
    write_logs(amps, takes=2, samples=96)
    build_logs("--features", "mean")
    rule = "mean of amps > 1.5 and crest of amps > 2: loud"
    assert "cannot be kept" in refused(*BUILD, "logs", "--rule", rule)
    said = treegen("prove", "t.tree.json", rule, status=1).stdout
    assert said.startswith("undecided")
    assert "--rule" not in said


def test_an_undecided_rule_holds_once_it_is_stated():
    write_logs(amps, takes=2, samples=96)
    build_logs("--features", "mean")
    rule = "mean of amps > 1.5: loud"
    assert "--rule makes a rule hold" in treegen("prove", "t.tree.json", rule, status=1).stdout
    build_logs("--rule", rule)
    assert report("prove", "t.tree.json", rule)["ok"]
    assert answer(*[-9.0] * 31, 1e6) == "loud"


def test_models_of_other_windows_are_scored_one_by_one():
    write_logs(takes=2, samples=96)
    write_logs(takes=1, samples=96, folder="new", seed=1)
    build_logs(*QUICK, "--out", "old", window=16)
    build_logs(*QUICK)
    models = ("old/t.tree.json", "t.tree.json")
    assert "with `treegen eval`" in refused("diff", *models, "--not-worse", "--data", "new")
    scores = [report("eval", model, "new") for model in models]
    assert [(each["rows"], each["accuracy"]) for each in scores] == [(12, 1), (6, 1)]


def test_the_shortest_stride_that_is_offered_still_learns():
    write_logs(takes=3)
    words = ("logs", "--label-from-folder", "--window", 64, "--features", "spread")
    assert "stride that works is 2" in refused(*BUILD, *words, "--stride", 1)
    build(*words, "--stride", 2)
    assert report("eval", "t.tree.json", "logs")["accuracy"] == 1


def test_a_shorter_window_is_offered_with_a_stride_that_fits_it():
    write_logs(kinds=["loud"])
    write_logs(kinds=["soft"], samples=12)
    words = ("logs", "--label-from-folder")
    message = refused(*BUILD, *words, "--window", 64, "--stride", 32)
    assert "--window 12 or less and a --stride no longer than that" in message
    build(*words, "--window", 12, "--stride", 12)
    assert report("eval", "t.tree.json", "logs")["accuracy"] == 1


def test_eval_takes_the_rate_that_places_the_spans_of_a_log_with_no_clock():
    log()
    write(SPANS, "run.txt")
    build("run.csv", "--label-spans", ".txt")
    rows = report("eval", "t.tree.json", "run.csv")["rows"]
    frame = pd.read_csv("run.csv")
    frame.drop(columns="time_s").to_csv("run.csv", index=False)
    assert "--rate" in refused("eval", "t.tree.json", "run.csv")
    rate = round(1 / frame["time_s"].diff().median())
    assert report("eval", "t.tree.json", "run.csv", "--rate", rate)["rows"] == rows
