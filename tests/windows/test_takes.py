"""A few takes of each gesture, of unequal length."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen as library
from tests.project.test_docs import blocks
from tests.support.commands import need, refused, report, run, treegen
from tests.support.generated import STRICT, model_file
from tests.support.tables import write
from tests.windows.support import build_logs, write_logs

PLACES = {"early": 0.2, "late": 0.7, "none": None}


def gesture(kind, samples, dice):
    """A flick at a place that the class sets, on a slow wave. Takes last 40 to 60 samples."""
    time = np.linspace(0, 1, dice.integers(40, 61))
    values = 200 * np.sin(3 * time + dice.normal(0, 0.3)) + dice.normal(0, 15, len(time))
    if place := PLACES[kind]:
        values += 150 * np.exp(-(((time - place - dice.normal(0, 0.02)) / 0.03) ** 2))
    return {"x": values.round().astype(int)}


def write_takes(folder="logs", takes=6, seed=0):
    write_logs(gesture, PLACES, takes, folder=folder, seed=seed)


def test_every_take_is_learned_and_answered_once_as_the_firmware_in_the_docs_does(one_fold):
    write_takes()
    built = report("build", "logs", "--label-from-folder", "--window", 60, "--name", "wand")
    assert built["rows"] == 18
    assert any("push it again" in note for note in built["notes"])
    assert model_file("wand")["window"]["takes"] is True
    write_takes("new", takes=8, seed=1)
    paths = sorted(Path("new").glob("*/*.csv"))
    answers = report("predict", "wand.tree.json", *paths)["predictions"]
    assert np.mean([a == path.parent.name for a, path in zip(answers, paths, strict=True)]) > 0.75

    takes = [pd.read_csv(path)["x"].tolist() for path in paths]
    calls = "".join(
        f"{{ const wand_sample_t take[] = {{{', '.join(f'{{{x}}}' for x in take)}}};"
        f"if (classify(take, {len(take)}, &answer)) puts(wand_class_name(answer)); }}\n"
        for take in takes
    )
    main = f"int main(void) {{ wand_class_t answer; {calls} return 0; }}\n"
    write("#include <stdio.h>\n" + blocks("docs/takes.md", "c")[0] + main, "use.c")
    run("gcc", *STRICT, "use.c", "-o", "use")
    assert run("./use").stdout.split() == answers


def test_the_stated_accuracy_counts_each_take_once_and_no_copy():
    write_takes()
    write("x\n1\n2\n3\n", "logs/late/slip.csv")
    built = build_logs("--confidence", "--held-out", "answers.csv", window=60)
    assert any("1 of 19 recordings was too short" in note for note in built["notes"])
    assert built["validation"]["rows"] == pd.read_csv("answers.csv")["file"].nunique() == 18
    leaves = library.load("t.tree.json").model.leaves
    assert sum(sum(leaf.counts) for leaf in leaves) == 18
    assert all(sum(leaf.counts) for leaf in leaves)


def test_a_leaf_is_as_sure_as_its_own_takes_allow(unvalidated):
    write_takes()
    build_logs(window=60)
    leaves = library.load("t.tree.json").model.leaves
    assert max(leaf.confidence for leaf in leaves) <= round(100 * 7 / 8)


def test_auto_prefers_a_window_that_holds_the_longest_take(unvalidated):
    write_logs(
        lambda kind, _, dice: {"x": gesture("none", 0, dice)["x"] * len(kind)}, ["a", "bbb"], 6
    )
    longest = max(len(pd.read_csv(path)) for path in Path("logs").glob("*/*.csv"))
    lengths = build_logs(window="auto")["lengths"]
    assert lengths[-2]["accuracy"] > 0.95
    assert [each["samples"] for each in lengths if each["chosen"]] == [longest]


def test_one_long_recording_does_not_outnumber_the_takes(unvalidated):
    write_takes()
    pd.DataFrame({"x": np.arange(250) % 7}).to_csv("logs/none/long.csv", index=False)
    built = build_logs(window=60)
    assert built["rows"] == 18 + 4
    assert any("trim it" in note for note in built["notes"])


def test_hold_is_refused_for_takes():
    write_takes()
    words = ("build", "logs", "--label-from-folder", "--window", 60, "--hold", 2)
    assert "at most 1 window" in refused(*words)


def test_a_window_of_over_twice_the_usual_take_is_refused():
    write_takes()
    assert "too short" in refused("build", "logs", "--label-from-folder", "--window", 128)


def test_a_long_log_is_not_padded_and_gets_no_features_of_parts(unvalidated):
    write_logs()
    pd.read_csv("logs/loud/0-0.csv")[:20].to_csv("logs/loud/short.csv", index=False)
    built = build_logs()
    assert any("too short" in note for note in built["notes"])
    assert "takes" not in model_file()["window"]
    assert not [name for name in built["features"] if name.startswith("late ")]


def test_several_trees_on_a_few_takes_stay_several_and_are_exact(unvalidated):
    write_takes()
    assert build_logs("--trees", 12, "--max-leaves", 60, window=60)["trees"] > 1
    write_takes("new", takes=20, seed=1)
    scores = report("eval", "t.tree.json", "new")
    assert scores["accuracy"] > 0.85
    assert scores["outside_range"] < 6
    treegen("verify", "t.tree.json")


@pytest.mark.parametrize("trees", [1, 12])
def test_one_more_take_changes_no_rule(unvalidated, trees):
    write_takes(takes=10)
    build_logs("--trees", trees, "--max-leaves", 60, window=60)
    write(Path("t.tree.json").read_text(), "old.json")
    write_logs(gesture, ["late"], takes=1, seed=5)
    build_logs(window=60)
    assert report("diff", "old.json", "t.tree.json")["equivalent"]


def test_under_a_budget_a_window_gets_the_forest_though_one_tree_is_exact(unvalidated):
    need("arm-none-eabi-gcc")
    write_logs(samples=640)
    assert build_logs("--trees", 12)["trees"] == 1
    assert build_logs("--fresh", "--mcu", "cortex-m0plus", "--max-flash", 1500)["trees"] > 1


def test_a_change_that_only_a_feature_of_shape_sees_is_trained_on(unvalidated):
    write_takes()
    build_logs("--features", "last,eighth", window=60)
    frame = pd.read_csv("logs/late/0-0.csv")
    frame.loc[10, "x"] = frame["x"].median().round() - 50
    frame.to_csv("logs/late/0-0.csv", index=False)
    assert build_logs(window=60)["rebuild"] is not None
