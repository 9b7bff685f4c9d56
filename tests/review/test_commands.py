"""prove, show, predict and eval on stated rules, several trees and windows."""

import math
import random
import re
from pathlib import Path

import pytest

from tests.review.models import random_model
from tests.support.commands import build, refused, report, rules, treegen
from tests.support.generated import module
from tests.support.tables import AWKWARD_TEXTS, columns, machines, write
from treegen import Classifier, from_dict, limits

MODEL = "t.tree.json"


def predicted(rows, *options):
    write(rows, "new.csv")
    return report("predict", MODEL, "new.csv", *options)


def test_prove_is_a_gate_whose_example_predict_confirms():
    write(machines(300))
    build("t.csv", "--rule", "load >= 950: unsafe")
    assert report("prove", MODEL, "load > 990: not good", "load = 950: unsafe")["ok"] is True
    found = report("prove", MODEL, "load > 990: unsafe", "heat > 70: hot", status=1)
    assert [found["ok"], *(rule["holds"] for rule in found["rules"])] == [False, True, False]
    broken = found["rules"][1]
    assert broken["example"]["heat"] > 70
    assert predicted([broken["example"]])["predictions"] == [broken["answer"]] == ["unsafe"]
    assert 'Did you mean "heat"' in refused("prove", MODEL, "heet > 70: hot")


def test_prove_says_when_it_could_not_decide(monkeypatch):
    write(machines(300))
    build()
    monkeypatch.setattr(limits, "DIFF_REGIONS", 1)
    assert "could not decide" in treegen("prove", MODEL, "always: not hot", status=1).stdout


def test_a_rule_may_start_with_a_minus():
    write(machines(300))
    build()
    assert report("prove", MODEL, "-5 <= heat < 0: not hot")["ok"]


def test_a_retired_class_is_no_gate():
    rows = write(machines(300))
    build()
    write([row for row in rows if row["state"] != "unsafe"])
    build("t.csv", "--accept")
    assert "retired" in refused("eval", MODEL, "t.csv", "--never", "good:unsafe")


def test_a_marker_for_missing_is_no_example():
    write(columns(x=[-1, 1, 5, 6, 0] * 9, label=list("aabbb") * 9))
    build("t.csv", "--missing", "0")
    (rule,) = report("prove", MODEL, "x < 2: b", status=1)["rules"]
    assert predicted([rule["example"]])["predictions"] == ["a"]


def test_what_show_prints_can_be_proven_and_stated():
    texts = [text for text in AWKWARD_TEXTS if text != "missing"]
    write(columns(**{"a: b and c": texts * 2, "label": texts * 2}))
    build("t.csv", "--classic", "--label", "label", "--unknown", "int")
    lines = rules()
    assert len(report("prove", MODEL, *lines)["rules"]) == len(texts) + 1
    build("t.csv", *(f"--rule={line}" for line in lines[:-1]))
    assert rules()[: len(texts)] == [f"{line}  # stated" for line in lines[:-1]]


def test_stated_rules_are_shown_first_and_explained():
    write(machines(300))
    build("t.csv", "--rule", "load >= 950: unsafe", "--rule", "heat < 0: not good")
    body = treegen("show", MODEL).stdout.split("\n\n")[2].splitlines()
    assert [line.partition("  (stated; overrules ")[0] for line in body] == [
        "load >= 950: unsafe",
        "heat < 0: not good",
    ]
    rows = columns(heat=[None, -5], load=[999, 1], mode=["idle"] * 2, door=["no"] * 2)
    assert predicted(rows, "--explain")["rules"] == [
        "stated rule load >= 950: unsafe",
        "no answer: stated rule heat < 0: not good",
    ]


def test_rows_outside_the_training_range_are_counted():
    write(columns(x=[1, 2, 8, 9] * 5, unread=[3] * 19 + [4], label=list("aabb") * 5))
    build()
    rows = columns(x=[0, 1, 9, 10, None], unread=[99] * 5, label=list("aabbb"))
    assert (
        predicted(rows)["outside_range"] == report("eval", MODEL, "new.csv")["outside_range"] == 2
    )
    for command in ("predict", "eval"):
        assert "2 rows lie outside" in treegen(command, MODEL, "new.csv").stderr
    build("t.csv", "--range", "x=0..9")
    assert predicted(rows, "--explain")["rules"][3] == 'no answer: x is "10", outside --range 0..9'


def test_show_says_when_its_counts_are_stale():
    write(columns(x=[1, 2, 8, 9] * 5, label=list("aabb") * 5))
    build()
    assert not treegen("show", MODEL).stderr
    write(Path(MODEL).read_text().replace(' 5"', ' 2"'), MODEL)
    assert "edited by hand" in treegen("show", MODEL).stderr
    assert report("show", MODEL)["edited"] is True


def test_bare_passes_a_merge_conflict_on_to_git():
    write('{\n<<<<<<< HEAD\n"a"\n=======\n"b"\n>>>>>>> theirs\n}\n', MODEL)
    assert "=======" in rules()
    assert "merge conflict" in refused("show", MODEL)


def test_an_explanation_does_not_list_thousands_of_values():
    values = [f"v{at}" for at in range(4_000)]
    from_dict({"z": {tuple(values[::2]): "a", tuple(values[1::2]): "b"}}).save(MODEL)
    reasons = predicted(columns(z=values), "--explain")["rules"]
    assert max(map(len, reasons)) < 150
    assert reasons[0].endswith("and 1,988 more}")


def test_several_trees_explain_their_points():
    model = random_model(random.Random(4), 3).without_stated
    Classifier(model).save(MODEL)
    shown = report("show", MODEL)
    assert (shown["trees"], shown["leaves"]) == (3, len(model.leaves))
    assert math.fsum(shown["importance"].values()) == pytest.approx(1)
    rows = [{"n": n, "x": x, "c": c} for n in range(5) for x in (0, 2) for c in ("red", "pink")]
    found = predicted(rows, "--explain")
    scores = [re.match(r"(\w) has (\d+) points", reason) for reason in found["rules"]]
    assert any(scores)
    for answer, score in zip(found["predictions"], scores, strict=True):
        if score:  # three trees have no more than three deciding leaves
            leaves = re.findall(r"\+(\d+) in tree", score.string)
            assert (score[1], int(score[2])) == (answer, sum(map(int, leaves)))


def shake(name, size, samples=400, seed=0):
    dice = random.Random(f"{name}{seed}")
    Path(name).parent.mkdir(exist_ok=True)
    write([{"ax": round(dice.gauss(0, size), 3)} for _ in range(samples)], name)


def test_windows():
    for take in range(3):
        shake(f"calm/{take}.csv", 0.1)
        shake(f"rough/{take}.csv", 1)
    build("calm", "rough", "--label-from-folder", "--window", "50")
    shown = report("show", MODEL)
    ((feature, meaning),) = shown["window"]["features"].items()
    assert meaning in treegen("show", MODEL).stdout
    proofs = report("prove", MODEL, *rules(), status=1)["rules"]
    assert [each["holds"] for each in proofs] == [None, None]  # rounding decides at the threshold
    assert report("eval", MODEL, "calm", "rough")["rows"] == 48
    lines = treegen("predict", MODEL, "rough/0.csv", "--explain").stdout.splitlines()
    assert len(lines) == 9
    assert lines[1].startswith(Path("rough/0.csv").read_text().splitlines()[50] + f",{feature} ")
    build("calm", "rough", "--hold", "2")
    held = report("predict", MODEL, "rough/0.csv", "--explain")
    assert held["predictions"][:2] == [None, "rough"]
    assert held["rules"][0].startswith("held until 2 windows agree")
    same = ("diff", MODEL, MODEL, "--data", "calm", "--data", "rough")
    assert [report(*same)[key] for key in ("equivalent", "trained_on")] == [True, True]
    shake("calm/more.csv", 0.1, seed=1)
    assert report(*same)["trained_on"] is True  # six of the seven recordings did
    for take in range(3):
        shake(f"rough/{take}.csv", 1, seed=2 + take)
    assert report(*same)["trained_on"] is False


@pytest.mark.parametrize("more", [(), ("--type", "level=int16")])
def test_a_rule_that_names_a_marker_speaks_of_missing_cells(more):
    levels = [*range(40), *[-999] * 10]
    write("level,state\n" + "".join(f"{n},{'fault' if n < 0 else 'ok'}\n" for n in levels))
    build("t.csv", "--missing", "-999", *more)
    treegen("prove", "t.tree.json", "level = -999: fault")
    treegen("prove", "t.tree.json", "level = -999: ok", status=1)
    build("t.csv", "--class", "broken", "--rule", "level = -999: broken")
    assert module()["predict"]({"level": -999}) == "broken"
    treegen("verify", "t.tree.json")
