"""`--window` as a user meets it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen as library
from tests.support.commands import build, need, refused, report, rules, snapshot, treegen
from tests.support.generated import model_file, module
from tests.support.tables import write
from tests.windows.support import build_logs, hum, predicted, write_logs

WINDOW = ("build", "logs", "--label-from-folder", "--window")


def hums(*kinds, signal=hum):
    dice = np.random.default_rng(9)
    return pd.concat([pd.DataFrame(signal(kind, 32, dice)) for kind in kinds], ignore_index=True)


def test_one_command_goes_from_samples_to_rules_in_the_logs_units():
    write_logs()
    built = build_logs("--features", "spread")
    assert built["validation"]["accuracy"] == 1
    (threshold,) = {float(rule.split()[-2].rstrip(":")) for rule in rules()}
    assert 0.05 / 2**0.5 < threshold < 0.3 / 2**0.5
    assert f"/* spread of ax < {threshold} */" in Path("t.h").read_text().replace(">=", "<")
    assert "standard deviation" in Path("t.h").read_text()
    assert "#define T_USES_AY 0" in Path("t.h").read_text()
    assert predicted(hums("soft", "loud", "soft")[:-1]) == ["soft", "loud"]
    assert report("eval", "t.tree.json", "logs")["rows"] == 8 * 5
    assert len(Path("t.tree.json").read_text().splitlines()) < 100


def test_a_window_that_lacks_a_sample_which_the_rules_read_gets_no_answer():
    write_logs()
    build_logs("--features", "spread of ax", "--missing", "-99", "--range", "ax=-2..2")
    frame = hums(*["loud"] * 5)
    frame.loc[[0, 63, 70], "ax"] = np.nan, -99, 2.5
    frame.loc[100, "ay"] = np.nan
    assert predicted(frame) == [None, None, None, "loud", "loud"]
    window = module()["Window"]()
    assert [window.push({}) for _ in range(32)][-1]
    assert window.answer is None


def test_hold_changes_the_answer_only_when_windows_agree():
    write_logs()
    build_logs("--hold", 2)
    frame = hums(*["soft", "soft", "loud", "soft", "loud", "loud", "soft", "soft", "soft", "soft"])
    frame.loc[7 * 32, ["ax", "ay"]] = np.nan, 1
    expected = [None, "soft", "soft", "soft", "soft", "loud", "loud", None, "loud", "soft"]
    assert predicted(frame) == expected
    answers = report("predict", "t.tree.json", "logs/loud")["predictions"]
    assert answers == [None, *["loud"] * 4] * 4  # each recording starts anew


def test_a_category_counts_by_its_last_sample():
    def signal(kind, samples, dice):
        return {"noise": dice.normal(size=samples).round(2), "max": [f"mode {kind}"] * samples}

    write_logs(signal)
    assert build_logs("--type", "max=category")["reads"] == ["max"]
    frame = hums("soft", "soft", "soft", signal=signal)
    frame.loc[[0, 63, 70], "max"] = "mode loud", "mode loud", "never seen"
    assert predicted(frame) == ["soft", "loud", None]


def test_short_recordings_are_counted_and_may_not_empty_a_class():
    write_logs()
    write_logs(kinds=["soft"], takes=2, samples=20, seed=1)
    assert "2 of 10 recordings were too short" in treegen(*WINDOW, 32, "--no-pictures").output
    write_logs(kinds=["brief"], samples=20)
    assert 'Every recording of "brief" is too short' in refused(*WINDOW, 32)
    assert "limit of 65,535" in refused(*WINDOW, 65_536)


def test_gaps_cost_their_windows_and_a_sparse_column_is_not_offered():
    def signal(kind, samples, dice):
        cells = hum(kind, samples, dice) | {"heat": np.where(np.arange(samples) % 10, np.nan, 20.5)}
        cells["ax"][5] = np.nan
        return cells

    write_logs(signal)
    said = treegen(*WINDOW, 32, "--no-pictures").output
    assert 'no feature of "heat" is offered' in said
    assert 'skipped 16 of 264 windows with a sample of "ax"' in said


def clocked(rate):
    return lambda *given: {"time_ms": np.arange(given[1]) * 1000 / rate} | hum(*given)


def test_the_header_names_the_sample_rate_and_other_rates_are_refused():
    write_logs(clocked(50))
    build_logs()
    assert "#define T_SAMPLE_RATE 50\n" in Path("t.h").read_text()
    write_logs(clocked(100), kinds=["soft"], takes=1, seed=1)
    assert "100 Hz" in refused(*WINDOW, 32, "--name", "t")
    assert "learned from 50 Hz" in refused("predict", "t.tree.json", "logs/soft/1-0.csv")


def test_a_log_without_a_window_suggests_one_and_auto_tries_a_few():
    write_logs()
    assert "--window" in treegen("build", "logs", "--label-from-folder", "--no-pictures").output
    said = treegen(*WINDOW, "auto", "--name", "t", "--no-pictures").stdout
    assert said.count("%") > 5
    assert model_file()["window"]["length"] in (4, 8, 16, 32, 64)


@pytest.mark.usefixtures("one_fold")
def test_features_takes_kinds_names_and_globs():
    write_logs()
    for asked, name in {
        "range,mean": "range of ax",
        "4-sample step of a[x]": "4-sample step of ax",
    }.items():
        assert build_logs("--features", asked, "--reset")["reads"] == [name]
    assert 'Did you mean "spread"' in refused(*WINDOW, 32, "--features", "spred")


def test_check_passes_right_after_a_build_that_changed_the_features():
    write_logs()
    build_logs("--features", "spread")
    assert build_logs("--features", "range")["reads"] == ["range of ax"]
    treegen("build", "logs", "--name", "t", "--check")


def test_a_rebuild_keeps_features_scales_and_codes():
    write_logs()
    build_logs()
    first, before = snapshot(), model_file()
    build_logs()
    assert snapshot() == first
    write_logs(lambda *given: {k: v * 1.1 for k, v in hum(*given).items()}, takes=1, seed=1)
    treegen("build", "logs", "--name", "t", "--no-pictures", "--check", status=1)
    build("logs")
    assert model_file()["tree"] == before["tree"]
    assert model_file()["window"]["scales"] == before["window"]["scales"]


def test_a_scale_grows_when_new_samples_would_saturate_and_the_thresholds_stay():
    write_logs()
    build_logs("--features", "spread")
    before = rules()
    write_logs(lambda *given: {k: v * 40 for k, v in hum(*given).items()}, ["loud"], 1, seed=1)
    build("logs", "--accept")  # so large a step looks like another unit
    assert model_file()["window"]["scales"][0]["exponent"] > -11
    assert rules() == before


def heat(kind, samples, dice):
    return {"heat": (dice.normal(0, 0.1, samples) + {"soft": 20, "loud": 21}[kind]).round(2)}


def test_a_stated_rule_holds_far_outside_the_training_range():
    write_logs(heat)
    build_logs("--class", "fire", "--rule", "greatest of heat >= 900: fire")
    frame = hums("soft", "soft", "loud", signal=heat)
    frame.loc[[3, 40], "heat"] = 900, 899
    assert [answer == "fire" for answer in predicted(frame)] == [True, False, False]
    treegen("prove", "t.tree.json", "greatest of heat >= 950 and trend of heat < 0: fire")


def test_a_small_change_in_a_large_reading_and_a_glitch_lose_no_resolution():
    def pressure(kind, samples, dice):
        return {"air": 101_325 + (dice.normal(0, 0.1, samples) * (1, 3)[kind == "loud"]).round(2)}

    write_logs(pressure, samples=640)
    write("air\n" + "101325.1\n" * 40 + "9999999\n", "logs/soft/glitch.csv")
    assert build_logs("--features", "step")["validation"]["accuracy"] > 0.98


def test_a_tilt_changes_no_answer_though_the_level_alone_parts_the_training_logs():
    def signal(kind, samples, dice):
        size, lean = {"soft": (0.010, 0.0), "loud": (0.017, 0.02)}[kind]
        return {"ax": dice.normal(lean, size / 3, samples), "ay": dice.normal(1, size, samples)}

    write_logs(signal, samples=320)
    build_logs()
    frame = hums(*["soft", "loud"] * 5, signal=signal)
    assert predicted(frame + 0.02) == predicted(frame) == predicted(frame - 0.02)


def test_a_thermometers_level_is_read_where_nothing_else_tells():
    write_logs(heat)
    assert build_logs()["reads"] == ["mean of heat"]


def test_the_order_within_a_window_tells_gestures_apart():
    def gesture(kind, samples, dice):
        turn = np.arange(samples) * 0.2 + dice.uniform(0, 6)
        return {"x": np.cos(turn), "y": np.sin(turn) * (1, -1)[kind == "loud"]}

    write_logs(gesture, takes=10, samples=32)
    assert build_logs()["validation"]["accuracy"] == 1


def test_a_rare_class_buys_the_feature_that_finds_it():
    def signal(kind, samples, dice):
        return hum(kind, samples, dice) | {
            "amps": dice.normal(0, 1 + 3 * (kind == "rare"), samples)
        }

    write_logs(signal, samples=10_000)
    write_logs(signal, ["rare"], samples=32)
    assert build_logs()["validation"]["recall"]["rare"] == 1


@pytest.mark.usefixtures("one_fold")
def test_max_flash_counts_the_features():
    need("avr-gcc")
    write_logs(lambda *given: {k: (v * 1000).astype(int) for k, v in hum(*given).items()})
    built = build_logs("--mcu", "atmega328p", "--max-flash", 150)
    assert 50 < built["size"]["flash"] <= 150
    assert built["validation"]["accuracy"] == 1


@pytest.mark.usefixtures("one_fold")
def test_verify_catches_an_edit_to_a_feature():
    need("gcc")
    write_logs()
    build_logs("--features", "step of ax")
    treegen("verify", "t.tree.json")
    write(Path("t.h").read_text().replace("at >= 1", "at >= 2"), "t.h")
    assert "where the model gives" in treegen("verify", "t.tree.json", status=1).output


def test_the_library_takes_a_frame_of_samples():
    frame = hums(*["soft"] * 6, *["loud"] * 6).assign(state=np.repeat(["soft", "loud"], 6 * 32))
    tree = library.train(frame, window=32)
    assert list(tree.predict(hums("loud", "soft"))) == ["loud", "soft"]


@pytest.mark.parametrize(
    "edit",
    [
        {"length": 1},
        {"length": 2.5},
        {"rate": "1 */"},
        {"scales": [{"column": "ax", "exponent": 500, "origin": 0}]},
        {"scales": [{"column": "ax", "exponent": 0, "origin": 2**40}]},
        {"scales": [{"column": "gone", "exponent": 0, "origin": 0}]},
        {"scales": 3},
        {"vectors": [{"axes": ["ax", "ax"]}]},
        {"vectors": [{"axes": []}]},
        {"features": [{"name": "spread of az", "seen": [0, 1]}]},
        {"features": [{"name": "spread of ax", "seen": ["1e999999999", None]}]},
    ],
    ids=str,
)
def test_a_damaged_window_is_refused(edit):
    write_logs()
    build_logs()
    document = model_file()
    write(json.dumps(document | {"window": document["window"] | edit}), "t.tree.json")
    assert "is damaged" in refused("show", "t.tree.json")


def test_a_renamed_column_keeps_its_rules_and_its_field():
    write_logs()
    build_logs()
    before = rules()
    write_logs(lambda *given: dict(zip(["shake", "ay"], hum(*given).values(), strict=True)))
    build("logs", "--rename", "ax=shake")
    assert rules() == [rule.replace("ax", "shake") for rule in before]
    assert "#define T_USES_AX 1" in Path("t.h").read_text()


@pytest.mark.usefixtures("one_fold")
def test_several_trees_read_windows_too():
    def signal(kind, samples, dice):
        return {name: dice.normal(0, (1, 1.2)[kind == "loud"], samples) for name in "abcdef"}

    write_logs(signal, samples=1_600)
    one = build_logs()["validation"]["accuracy"]
    assert build_logs("--trees", 10, "--max-leaves", 40)["validation"]["accuracy"] > one
    assert len(predicted(hums("soft", "loud", signal=signal))) == 2


@pytest.mark.usefixtures("one_fold")
def test_a_rebuild_may_change_the_features_the_columns_and_whether_there_is_a_window():
    write_logs()
    build("logs", "--label-from-folder")
    assert build_logs("--features", "step of ax")["reads"] == ["step of ax"]
    assert build_logs("--features", "spread of ax")["reads"] == ["spread of ax"]
    assert build("logs", "--unset", "features", "--drop", "ay")["validation"]["accuracy"] == 1
    assert build("logs", "--unset", "window")["reads"] == ["ax"]


def gappy(kind, samples, dice):
    """One window in five lacks a sample of the column that tells the classes apart."""
    cells = hum(kind, samples, dice)
    cells["ax"][80] = np.nan
    return cells


@pytest.mark.parametrize(("more", "answered"), [((), 0.8), (("--unknown", "soft"), 0.9)])
def test_the_stated_accuracy_counts_windows_that_lack_a_sample_as_eval_does(more, answered):
    write_logs(gappy)
    stated = build_logs(*more)["validation"]["accuracy"]
    assert report("eval", "t.tree.json", "logs")["accuracy"] == pytest.approx(answered)
    assert stated == pytest.approx(answered, abs=0.05)


def test_a_window_that_lacks_a_sample_never_gets_a_forbidden_class():
    write_logs(gappy, kinds=("loud", "soft", "still"))
    rule = "spread of ay > 1: not still"
    build_logs("--unknown", "still", "--rule", rule, "--features", "spread of ax")
    assert report("predict", "t.tree.json", "logs/loud/0-0.csv")["predictions"][2] is None
    treegen("verify", "t.tree.json")


@pytest.mark.parametrize(
    "more", [("--range", "ax=-2..2"), ("--missing", "-99"), ("--unknown", "soft")]
)
@pytest.mark.usefixtures("one_fold")
def test_models_that_treat_bad_samples_differently_are_not_called_equivalent(more):
    write_logs()
    build_logs()
    Path("old.tree.json").write_bytes(Path("t.tree.json").read_bytes())
    build_logs(*more)
    assert not report("diff", "old.tree.json", "t.tree.json")["equivalent"]


@pytest.mark.parametrize("more", [(), ("--confidence",)])
@pytest.mark.usefixtures("one_fold")
def test_a_counterexample_is_within_its_features_bounds_and_the_module_confirms_it(more):
    write_logs()
    build_logs(*more)
    rules = ["range of ay < 1: soft", "always: loud", "always: soft", "peak of ay < 0: soft"]
    *broken, vacuous = report("prove", "t.tree.json", *rules, status=1)["rules"]
    assert vacuous["holds"]
    assert broken[0]["example"]["range of ay"] >= 0
    assert [module()["predict"](each["example"]) for each in broken] == ["loud", "soft", "loud"]


def test_no_rule_speaks_of_a_window_that_lacks_a_sample():
    write_logs(lambda *given: hum(*given) | {"lid": np.resize(["open", "shut"], given[1])})
    assert "--unknown names a class" in refused(*WINDOW, 32, "--rule", "lid is missing: soft")


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("t.h", "T_WINDOW 32", "T_WINDOW 64"),
        ("t.h", "T_SAMPLE_RATE 50", "T_SAMPLE_RATE 25"),
        ("t.h", "*confidence = percent", "*confidence = percent / 2"),
        ("t.py", "SAMPLE_RATE = 50", "SAMPLE_RATE = 25"),
    ],
)
@pytest.mark.usefixtures("one_fold")
def test_verify_catches_an_edit_to_a_windows_constants_or_confidence(file, right, wrong):
    need("gcc")
    write_logs(clocked(50))
    build_logs("--confidence")
    write(Path(file).read_text().replace(right, wrong), file)
    treegen("verify", "t.tree.json", status=1)
