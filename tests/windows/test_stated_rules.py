"""A rule or a proof speaks of the samples that were pushed, whatever rounding and clipping do."""

import json
import random
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import need, refused, report, treegen
from tests.support.generated import lint, model_file
from tests.windows.support import build_logs, predicted, random_window, write_logs
from tests.windows.test_features import MEANINGS, step
from treegen.model.decide import meets
from treegen.model.schema import Schema
from treegen.model.windows.conditions import computed_regions
from treegen.model.windows.tolerance import rounding_error
from treegen.windows.cutting import cut

pytestmark = pytest.mark.usefixtures("one_fold")

N = 32
BUILD = ("build", "logs", "--label-from-folder", "--window", N, "--class", "trip")
OF_ONE_SIGNAL = {
    kind: MEANINGS[kind] for kind in MEANINGS if "crest" not in kind and "rough" not in kind
}
OF_ONE_SIGNAL["dip time"] = np.argmin


def true_features(cells):
    """In plain floating point."""
    axes = {name: cells[name] for name in "xyz" if name in cells}
    signals = cells | {"+".join(f"|{name}|" for name in axes): sum(map(abs, axes.values()))}
    found = {f"{kind} of {n}": f(signals[n]) for kind, f in OF_ONE_SIGNAL.items() for n in signals}
    return found | {
        f"spread of ({', '.join(axes)})": np.sqrt(sum(map(np.var, axes.values()))),
        f"step of ({', '.join(axes)})": sum(map(step, axes.values())),
        "excess of max over root": cells["max"].mean() - cells["root"].mean(),
    }


def raw_samples(column, scale, dice):
    """A swing of any size within the scale, and often some samples far beyond either end."""
    levels = dice.uniform(-1, 1, N) * 2.0 ** dice.integers(0, 14) + dice.uniform(-9_000, 9_000)
    surges = dice.random(N) < dice.choice([0, 0, 0.05, 0.5, 1])
    signs = dice.choice([[1], [-1], [1, -1]][dice.integers(3)], N)
    levels[surges] = (signs * 2 ** dice.uniform(14, 28, N))[surges]
    cells = (levels + scale.origin) * float(scale.unit)
    if column.kind == "float":
        return cells
    limits = np.iinfo(column.type) if column.promised else np.iinfo("int64")
    return cells.round().clip(max(limits.min, -(2**52)), min(limits.max, 2**52))


@pytest.mark.parametrize("seed", range(12))
def test_a_condition_that_the_samples_meet_is_met_by_their_computed_features(seed):
    label, window = random_window(random.Random(seed), N, has_extra_bits=seed % 2)
    schema, dice, checked = Schema(label, window.columns), np.random.default_rng(seed), 0
    for _ in range(6):
        columns = {at: window.samples[at] for at in window.scales}
        cells = {c.name: raw_samples(c, window.scales[at], dice) for at, c in columns.items()}
        keys = {at: np.array([c.key(x) for x in cells[c.name]]) for at, c in columns.items()}
        numbers = [at for at, column in enumerate(schema.columns) if column.is_number]
        computed = cut(window, numbers, keys, np.array([0])).keys
        for name, value in true_features(cells).items():
            if name not in window.features or rounding_error(window.features[name]) is None:
                continue
            sources = (cells[window.samples[at].name] for at in window.samples_read([name]))
            error = max(abs(each).max() for each in sources) * 1e-13  # of the plain arithmetic
            low, high = float(value - error), float(value + error)
            for condition in (f">= {low!r}", f"<= {high!r}") if abs(value) < 1e18 else ():
                regions = computed_regions(f'"{name}" {condition}: a', schema, window)
                assert any(meets(each, 1, computed)[0] for each in regions), (name, condition)
                checked += 1
    assert checked > 500


def amps(kind, samples, dice):
    return {"amps": dice.normal({"soft": 1, "loud": 1.6}[kind], 0.05, samples).round(3)}


def counts(kind, samples, dice):
    return {"amps": (amps(kind, samples, dice)["amps"] * 10).astype(int)}


def answers(*windows):
    return predicted(pd.DataFrame({"amps": np.concatenate(windows)}))


def ending_in(last, usual=1.0):
    return [*[usual] * (N - 1), last]


def test_a_surge_counts_in_full_and_a_small_one_trips_nothing():
    write_logs(amps)
    languages = ("--lang", "cpp", "--lang", "rust")
    build_logs("--class", "trip", "--rule", "mean of amps > 2.5: trip", *languages)
    found = answers(*map(ending_in, (49.1, 200.0, 1e30, 48.9, 20.0, -1e30)))
    assert [answer == "trip" for answer in found] == [True] * 3 + [False] * 3
    assert answers([1e30, -1e20] * (N // 2)) == ["trip"]
    treegen("prove", "t.tree.json", "mean of amps > 2.5: trip", "mean of amps > 3: not soft")
    need("rustc")
    treegen("verify", "t.tree.json")
    for suffix in (".h", ".hpp", ".rs"):
        lint(Path("t" + suffix))


@pytest.mark.parametrize(
    ("rule", "meeting", "clear"),
    [(">= 3.3", 3.3, 3.298), ("> 2.5", 2.500001, 2.498), ("<= -3.3", -3.3, -3.298)],
)
def test_a_sample_on_the_threshold_meets_the_rule(rule, meeting, clear):
    write_logs(amps)
    build_logs("--class", "trip", "--rule", f"last of amps {rule}: trip")
    assert [each == "trip" for each in answers(ending_in(meeting), ending_in(clear))] == [1, 0]
    assert "extra_bits" not in model_file()["window"]["scales"][0]


def test_whole_numbers_are_not_rounded_and_their_field_holds_the_threshold():
    write_logs(counts)
    build_logs(
        "--class",
        "trip",
        "--rule",
        "last of amps > 40: trip",
        "--rule",
        "last of amps <= 40: not trip",
    )
    assert [each == "trip" for each in answers(ending_in(41, 10), ending_in(40, 10))] == [1, 0]
    build_logs("--rule", "mean of amps > 40000: trip")
    assert model_file()["columns"][0]["type"] == "int32"
    assert answers(ending_in(10**9, 10)) == ["trip"]
    treegen("build", "logs", "--name", "t", "--check")


def test_a_forbidden_class_is_not_answered_for_a_surge():
    write_logs(amps)
    build_logs("--class", "trip", "--rule", "spread of amps > 1: not soft")
    assert "soft" not in answers([1e6, 2e6] * (N // 2), [-1e6, -2e6] * (N // 2))


def test_a_guessed_range_does_not_switch_a_rule_off():
    write_logs(amps)
    words = ("--range", "auto", "--unknown", "soft", "--class", "trip")
    built = build_logs(*words, "--rule", "greatest of amps > 9: trip")
    assert answers(ending_in(200.0)) == ["trip"]
    assert any('leaves "amps" open' in note for note in built["notes"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--rule", "crest of amps > 5: trip"], 'rounding can move "crest of amps"'),
        (["--rule", "turns of amps > 5: trip"], 'rounding can move "turns of amps"'),
        (["--rule", "mean of amps > 9: trip", "--range", "amps=0..5"], "outside the --range"),
        (["--rule", "last of amps > 2: trip", "--rule", "last of amps <= 2: soft"], "Leave a gap"),
    ],
)
def test_a_rule_that_cannot_be_kept_is_refused_by_name(words, cause):
    write_logs(amps)
    message = refused(*BUILD, *words)
    assert words[1] in message
    assert cause in message


def test_a_threshold_that_rounding_would_move_over_a_class_is_refused():
    write_logs(lambda kind, *given: {"amps": amps(kind, *given)["amps"] * (kind == "loud")})
    assert 'most windows of "soft"' in refused(*BUILD, "--rule", "greatest of amps > 0: loud")
    build_logs("--rule", "greatest of amps > 0.01: loud")


@pytest.mark.parametrize("signal", [amps, counts])
def test_opposite_rules_need_a_range_and_the_advice_works(signal):
    write_logs(signal)
    rules = ("--rule", "mean of amps > 25: trip", "--rule", "mean of amps < 0.5: soft")
    advice = re.search(r"with (--range .*) or", refused(*BUILD, *rules))[1]
    build_logs("--class", "trip", *rules, *shlex.split(advice))
    assert answers(ending_in(1000, 0), ending_in(10, 0), ending_in(10**9, 0)) == [
        "trip",
        "soft",
        None,
    ]


def test_a_proof_does_not_hold_by_rounding_or_clipping():
    write_logs(amps)
    build_logs("--features", "mean")
    threshold = model_file()["tree"][1]["when"][0].split()[1]
    rules = [f"mean of amps >= {threshold}: loud", "mean of amps > 1.5: loud", "always: not loud"]
    proofs = report("prove", "t.tree.json", *rules, status=1)["rules"]
    assert [each["holds"] for each in proofs] == [None, None, False]
    assert answers(ending_in(1e6, -9.0)) == ["soft"]  # which breaks the second
    assert "rounded or clipped" in treegen("prove", "t.tree.json", rules[1], status=1).stdout
    build_logs("--range", "amps=0..5")
    proofs = report("prove", "t.tree.json", *rules[:2], status=1)["rules"]
    assert [each["holds"] for each in proofs] == [None, True]


def test_an_older_file_with_a_rule_that_cannot_be_kept_still_opens():
    write_logs(amps)
    build_logs()
    model, rule = model_file(), "crest of amps > 5.5: loud"
    model["options"]["rule"] = [rule]
    Path("t.tree.json").write_text(json.dumps(model))
    treegen("emit", "t.tree.json", "--no-pictures")
    assert answers(ending_in(1.01)) == ["loud"]
    assert report("prove", "t.tree.json", rule, status=1)["rules"][0]["holds"] is None


def test_a_feature_that_equals_the_marker_for_missing_is_a_reading():
    write_logs(counts)
    build_logs("--missing", "0", "--rule", "range of amps > 500: loud", "--features", "range,mean")
    assert answers([10] * N, [16] * N, ending_in(0, 10)) == ["soft", "loud", None]
    build_logs("--class", "trip", "--rule", "range of amps < 1: trip")
    assert answers([10] * N) == ["trip"]


def pressure(kind, samples, dice):
    return {"air": dice.normal(1013.25, {"soft": 0.02, "loud": 0.08}[kind], samples).round(3)}


def test_a_distant_threshold_costs_the_learned_rules_no_detail():
    write_logs(pressure)
    rules = ("--rule", "mean of air < 300: dead", "--rule", "mean of air > 1100: dead")
    assert build_logs("--class", "dead", *rules)["validation"]["accuracy"] == 1
    found = predicted(pd.DataFrame({"air": np.repeat([299.9, 300.1, 1099.9, 1100.1], N)}))
    assert [answer == "dead" for answer in found] == [True, False, False, True]


def test_a_scale_that_a_mistaken_rule_made_coarse_does_not_outlive_the_rule():
    write_logs(amps)
    build_logs()
    (fine,) = model_file()["window"]["scales"]
    build_logs("--class", "trip", "--rule", "greatest of amps > 1e9: trip")
    assert model_file()["window"]["scales"][0]["exponent"] == fine["exponent"] + 4
    assert answers(ending_in(2e9), ending_in(1e4, 1.6)) == ["trip", "loud"]
    build_logs("--unset", "rule", "--unset", "class")
    assert model_file()["window"]["scales"] == [fine]


def test_of_two_classes_the_forbidden_one_is_no_fail_safe_either():
    write_logs(amps)
    build_logs(
        "--rule", "mean of amps > 2.5: not soft", "--range", "amps=0..20", "--unknown", "soft"
    )
    assert answers([3.0] * N, [30.0] * N) == ["loud", None]
