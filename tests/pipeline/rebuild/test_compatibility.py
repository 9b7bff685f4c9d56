"""A rebuild never changes in silence what existing firmware means."""

import json
import math
import re
from pathlib import Path

import pytest

import treegen as library
from tests.support.commands import build, refused, report, rules, treegen
from tests.support.tables import columns, machines, write

pytestmark = pytest.mark.usefixtures("one_fold")

REBUILD = ("build", "t.csv", "--no-pictures")


def respell(old, new):
    write(Path("t.csv").read_text().replace(old, new))


def header():
    """Without comments and texts, where the data's own spellings stand."""
    code = re.sub(
        r'/\*.*?\*/|"[^"\n]*"|#define T_RULES_ID[^\n]*', "", Path("t.h").read_text(), flags=re.S
    )
    return sorted(code.split())


def options():
    return json.loads(Path("t.tree.json").read_text())["options"]


@pytest.fixture(autouse=True)
def data():
    write(machines(400))


def test_a_respelled_class_stops_with_the_rename_to_paste():
    build("t.csv", "--unknown", "unsafe")
    respell("unsafe", "un-safe")
    message = refused(*REBUILD)
    assert all(
        part in message for part in ("T_CLASS_UNSAFE", "--rename unsafe=un-safe", "--accept")
    )
    assert "T_CLASS_UNSAFE" in refused(*REBUILD, "--fresh")
    treegen(*REBUILD, "--check", status=1)


def test_accept_goes_on_and_is_needed_once():
    build()
    respell("unsafe", "good")
    assert "ATTENTION the class" in treegen(*REBUILD, "--accept", "--quiet").stderr
    assert build()["attention"] == []


def test_another_unit_stops_but_a_few_far_readings_do_not():
    build()
    write(machines(400) + [row | {"heat": 150} for row in machines(300) if row["state"] == "hot"])
    build()
    write([row | {"heat": round(row["heat"] + 273.15, 2)} for row in machines(400)])
    assert '400 of 400 readings of "heat" lie outside' in refused(*REBUILD)
    treegen(*REBUILD, "--accept")


def test_a_unit_that_the_cells_name_stops_whatever_the_range():
    write([row | {"heat": f"{row['heat']} °C"} for row in machines(400)])
    build()
    respell("°C", "°F")
    assert 'is now in "°F"' in refused(*REBUILD)


def test_a_column_that_no_rule_reads_may_move():
    build("t.csv", "--max-depth", 1)
    write([row | {"load": row["load"] + 5000} for row in machines(400)])
    build()


@pytest.mark.parametrize(
    ("old", "new", "rename"),
    [
        ("unsafe", "a=b:c", "unsafe=a=b:c"),  # which also sorts elsewhere
        ("unsafe", "UNSAFE", "state:unsafe=UNSAFE"),
        ("heat", "temperature", "heat=temperature"),
        ("state", "verdict", "state=verdict"),
        ("wash", "clean", "mode:wash=clean"),
    ],
)
def test_a_rename_keeps_rules_codes_and_identifiers(old, new, rename):
    build()
    before = header()
    respell(old, new)
    assert build("t.csv", "--rename", rename)["attention"] == []
    assert header() == before
    assert report("eval", "t.tree.json", "t.csv")["accuracy"] == 1
    treegen(*REBUILD, "--check")
    assert build("t.csv", "--rename", rename)["wrote"] == []


@pytest.mark.parametrize("words", [[], ["--max-depth", 3, "--confidence"], ["--trees", 5]])
def test_new_spellings_of_the_same_noisy_rows_train_nothing(words):
    write(machines(400, noise=0.4))
    before, code = build("t.csv", *words), header()
    respell("good", "well")
    respell("heat", "warmth")
    after = build("t.csv", "--rename", "good=well", "--rename", "heat=warmth")
    assert after["rebuild"] is None
    assert after["validation"]["recall"]["well"] == before["validation"]["recall"]["good"]
    assert header() == code or after["trees"] > 1  # whose ties follow the order of the classes
    treegen(*REBUILD, "--check")


def test_a_rename_does_not_hide_another_change():
    build()
    respell("wash", "clean")
    assert "heat" not in build("t.csv", "--rename", "mode:wash=clean", "--drop", "heat")["reads"]


def test_a_class_that_only_a_stated_rule_answers_is_missed_too():
    build("t.csv", "--rule", "heat > 60: hot", "--rule", "heat < -99: jam", "--class", "jam")
    respell("hot", "too hot")
    message = refused(*REBUILD)
    assert "--rename 'hot=too hot'" in message
    assert '"jam"' not in message


def test_remembered_options_follow():
    words = ["--unknown", "unsafe", "--cost", "unsafe:good=4", "--type", "lo*=uint16"]
    build("t.csv", *words, "--range", "load=0..2000", "--rule", "load > 990: unsafe")
    respell("unsafe", "risky")
    respell("load", "torque")
    build("t.csv", "--rename", "unsafe=risky", "--rename", "load=torque")
    assert {key: options()[key] for key in ("unknown", "cost", "type", "range", "rule")} == {
        "unknown": "risky",
        "cost": ["risky:good=4"],
        "type": ["lo*=uint16", "torque=uint16"],
        "range": ["torque=0..2000"],
        "rule": ["torque >= 991: risky"],
    }


def test_renames_may_pile_up_in_a_recipe():
    renames = []
    write('data = ["t.csv"]\nno-pictures = true\n', "t.toml")
    start = Path("t.toml").read_text()
    treegen("build", "t.toml")
    steps = [("mode:", "wash", "rinse"), ("", "mode", "phase"), ("phase:", "rinse", "flush")]
    for column, old, new in [*steps, ("", "hot", "warm"), ("", "warm", "red"), ("", "phase", "p")]:
        respell(old, new)
        renames.append(f"{column}{old}={new}")
        write(f"{start}rename = {renames}", "t.toml")
        treegen("build", "t.toml")
        treegen("build", "t.toml", "--check")
    assert all(name in Path("t.h").read_text() for name in ("T_MODE_WASH", "T_CLASS_HOT"))
    treegen("build", "t.toml", "--reset")


def test_whole_number_classes_keep_their_codes_under_names():
    write(
        columns(x=[x * 7 % 40 for x in range(40)], label=[5 + (x * 7 % 40 > 20) for x in range(40)])
    )
    build()
    respell(",5\n", ",fine\n")
    build("t.csv", "--rename", "5=fine")
    assert re.search(r"#define T_CLASS_5 +5", Path("t.h").read_text())
    assert any(rule.endswith(": fine") for rule in rules())


@pytest.mark.parametrize(
    ("rename", "message"),
    [
        ("unsave=risky", 'Did you mean "unsafe"'),
        ("unsafe=good", "has both"),
        ("unsafe=risky", 'still has "unsafe"'),
        ("heat=warmth", 'still has "heat"'),
        ("door:yes=open", "yes/no column"),
        ("heat", "OLD=NEW"),
    ],
)
def test_a_rename_that_cannot_be(rename, message):
    build()
    assert message in refused(*REBUILD, "--rename", rename)


def test_a_likely_rename_of_a_value_is_pointed_out():
    build()
    respell("wash", "washing")
    assert any("--rename mode:wash=washing" in line for line in build()["attention"])


def log(name="ax", period=0.01, gain=1):
    sizes = [(size, at) for size in (3, 9) * 4 for at in range(200)]
    wave = [round(gain * (20 + size * math.sin(at)), 2) for size, at in sizes]
    times = [round(at * period, 3) for at in range(len(wave))]
    return columns(**{"time (s)": times, name: wave}, state=[f"size {size}" for size, _ in sizes])


def test_with_a_window_the_samples_are_judged_and_renamed():
    old = library.train(log(), window=20)
    with pytest.raises(library.InputError, match='readings of "ax" lie outside'):
        library.train(log(gain=9.81), previous=old)
    with pytest.raises(library.InputError, match=r"100 Hz.* 50 Hz"):
        library.train(log(period=0.02), previous=old)
    new = library.train(log("x"), previous=old, rename={"ax": "x"})
    assert new.model.names_read == [name.replace("ax", "x") for name in old.model.names_read]
    assert [c.field for c in new.model.schema.columns] == [
        c.field for c in old.model.schema.columns
    ]


def two_axes(first):
    return [{"ay": at * 7 % 11 / 4} | row for at, row in enumerate(log(first))]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("spread of ax", ["spread of shake"]),
        ("* of ax", ["* of shake"]),
        ("max, spread of ax", ["max,spread of shake"]),
        ("max, range", ["max, range"]),
        ("spread of a?", ["spread of shake,spread of ay"]),
        ("spread of (ax, ay)", ["spread of (shake, ay)"]),
    ],
)
def test_a_renamed_column_follows_into_the_features(before, after):
    write(two_axes("ax"))
    build("t.csv", "--window", 20, "--features", before, "--column-cost", "range of ax=1")
    write(two_axes("shake"))
    assert build("t.csv", "--rename", "ax=shake")["rebuild"] is None
    assert options()["features"] == after
    assert options()["column_cost"] == ["range of shake=1"]
    treegen(*REBUILD, "--check")


def test_options_that_replace_remembered_ones_are_named():
    build("t.csv", "--drop", "door", "--rule", "heat > 80: hot")
    built = build("t.csv", "--drop", "load", "--rule", "heat > 70: hot")
    assert any("replaces the remembered --drop door" in note for note in built["notes"])
    assert any("remembered --rule 'heat > 80: hot'" in line for line in built["attention"])


def test_a_remembered_option_that_is_in_the_way_is_named():
    build("t.csv", "--no-prune")
    assert "--unset no-prune forgets it" in refused(*REBUILD, "--trees", 2)


def test_an_error_in_a_remembered_option_says_how_to_forget_it():
    build("t.csv", "--rule", "heat > 80: hot")
    advice = "remembers --rule 'heat > 80: hot'; --unset rule forgets it."
    assert advice in refused(*REBUILD, "--drop", "heat")
    assert "remembers" not in refused(*REBUILD, "--rule", "hate > 80: hot")


def test_one_way_to_label_replaces_another():
    for name in ("cold", "hot"):
        Path("logs", name).mkdir(parents=True)
        write(
            columns(x=[x * 7 % 31 + 20 * len(name) for x in range(30)]), f"logs/{name}/{name}.csv"
        )
    treegen("build", "logs", "--label-from-filename", "--no-pictures")
    built = report("build", "logs/", "--label-from-folder", "--no-pictures")
    assert "--label-from-folder replaces the remembered --label-from-filename" in built["notes"]
    assert built["wrote"] == ["logs.tree.json"]


def test_check_says_that_a_model_was_edited():
    build()
    text = Path("t.tree.json").read_text()
    cut = re.search(r'"< (6\d[.\d]*)"', text)[1]
    write(text.replace(f' {cut}"', ' 30.0"'), "t.tree.json")
    treegen("emit", "t.tree.json", "--no-pictures")
    assert "edited by hand" in treegen(*REBUILD, "--check", status=1).stderr


def test_a_value_under_a_wholly_new_name_gets_the_rename():
    write("gear,state\n" + "eco,slow\nturbo,fast\n" * 20)
    build()
    respell("turbo", "boost")
    assert "--rename gear:turbo=boost" in " ".join(build()["attention"])


def test_swapped_classes_get_attention():
    loads = [at * 37 % 100 for at in range(100)]
    write(columns(load=loads, state=["hot" if load > 50 else "cold" for load in loads]))
    assert build()["attention"] == []
    write(columns(load=loads, state=["cold" if load > 50 else "hot" for load in loads]))
    assert "wrong on 100 of 100 rows" in build()["attention"][0]
