"""A recipe holds the data and all of the options of a model."""

import contextlib
import re
import tomllib
from pathlib import Path

import pytest

import treegen as library
from tests.support.commands import refused, report, snapshot, treegen
from tests.support.tables import AWKWARD_TEXTS, columns, machines, write

pytestmark = pytest.mark.usefixtures("one_fold")

START = 'data = ["t.csv"]\nno-pictures = true\n'


@pytest.fixture(autouse=True)
def data():
    write(machines(200))


def test_it_builds_what_the_same_options_would_and_beside_itself():
    Path("ml").mkdir()
    keys = 'max-depth = 2\nlang = ["python", "c"]\ntest = "../u.csv"\n[cost]\n"hot:good" = 3\n'
    write(START.replace("t.csv", "../t.csv") + keys, "ml/pump.toml")
    write(machines(50, seed=1), "u.csv")
    assert report("build", "ml/pump.toml")["test"]["rows"] == 50
    options = ["--max-depth", 2, "--lang", "c", "--lang", "python", "--cost", "hot:good=3"]
    treegen("build", "t.csv", "--name", "pump", "--no-pictures", *options)
    for name in ("pump.h", "pump.py", "pump.tree.json"):
        assert Path("ml", name).read_text() == Path(name).read_text()


def test_nothing_is_remembered():
    write(START + "max-depth = 1\n", "t.toml")
    assert report("build", "t.toml")["depth"] == 1
    write(START, "t.toml")
    treegen("build", "t.toml", "--check", status=1)
    assert report("build", "t.toml")["depth"] > 1
    treegen("build", "t.toml", "--check")
    assert "holds all of the model's options" in refused("build", "t.toml", "--max-depth", 1)
    assert "Give it alone" in refused("build", "t.toml", "t.csv")


def test_every_long_option_of_build_is_a_key_and_a_keyword():
    shown = set(re.findall(r"--([a-z][a-z-]+)", treegen("build", "--help").stdout)) - {"help"}
    assert len(shown) > 45
    for key in shown:
        write(f"{key} = [[[]]]\n", "t.toml")
        assert re.search("line 1: .* takes ", refused("build", "t.toml")), key
        if key not in ("label", "test"):  # which may be data
            with pytest.raises(library.InputError, match=" takes "):
                library.train("t.csv", **{key.replace("-", "_"): [[[]]]})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("max_depth = 3", 't.toml, line 3: there is no key "max_depth". Did you mean "max-depth"?'),
        ('max-depth = "6"', 't.toml, line 3: max-depth takes a whole number, not the text "6".'),
        ("max-depth = true", "line 3: max-depth takes a whole number"),
        ("max-depth = -1", "line 3: max-depth must be at least 0"),
        ('balanced = "no"', "line 3: balanced takes true or false"),
        ('lang = ["pyton"]', 'line 3: --lang: no language "pyton". Did you mean "python"?'),
        ('drop = ["laod"]', 'line 3: --drop: t.csv has no column "laod". Did you mean "load"?'),
        ('rule = ["hate > 3: hot"]', "t.toml, line 3: --rule"),
        ('range = ["heat=9..1"]', "t.toml, line 3: --range takes"),
        ('unknown = "hoot"', 't.toml, line 3: --unknown: no class "hoot"'),
        ("window = 70000", "t.toml, line 3: The samples in a --window"),
        ("label = state", "line 3"),
        ('test = "logs\\pump.csv"', "Write paths with /"),
        ("[tool]", 'line 3: there is no key "tool"'),
    ],
)
def test_a_mistake_is_placed(line, message):
    write(f"{START}{line}\n", "t.toml")
    assert message in refused("build", "t.toml")


def test_as_notepad_saves_it():
    Path("t.toml").write_text(START, encoding="utf-8-sig", newline="\r\n")
    treegen("build", "t.toml")


def test_a_label_pattern_sees_the_same_paths_from_any_folder(tmp_path):
    for at, name in enumerate(["idle", "busy"]):
        Path("ml/logs", name).mkdir(parents=True)
        write(columns(x=[x * 7 % 31 + 50 * at for x in range(30)]), f"ml/logs/{name}/a.csv")
    write(
        "data = ['logs/*/*.csv']\nlabel-pattern = '^logs/(\\w+)'\nno-pictures = true", "ml/t.toml"
    )
    assert report("build", tmp_path / "ml/t.toml")["classes"] == ["busy", "idle"]
    with contextlib.chdir("ml"):
        treegen("build", "t.toml", "--check")


def test_a_plain_build_does_not_leave_its_recipe_in_silence():
    write(START + 'out = "model"\n', "t.toml")
    treegen("build", "t.toml")
    plain = ("build", "t.csv", "--out", "model", "--no-pictures")
    assert report(*plain)["attention"] == []
    warning = treegen(*plain, "--max-depth", 1, "--quiet").stderr
    assert "ATTENTION t.toml is this model's recipe, and names other options" in warning
    assert "t.toml" in treegen(*plain, "--check", status=1).stderr


def test_init_writes_the_options_and_what_it_inferred():
    treegen("init", "t.csv", "--max-depth", 2, "--drop", "door", "--out", "ml", "--no-pictures")
    assert sorted(snapshot()) == ["ml/t.toml", "t.csv"]
    text = Path("ml/t.toml").read_text()
    keys = {"data": ["../t.csv"], "lang": ["c"], "max-depth": 2, "drop": ["door"]}
    assert tomllib.loads(text) == keys | {"no-pictures": True}
    built = report("build", "ml/t.toml")
    write(re.sub(r"(?m)^# (label =|type =|    |\])", r"\1", text), "ml/t.toml")
    assert tomllib.loads(Path("ml/t.toml").read_text())["label"] == "state"
    assert report("build", "ml/t.toml")["types"] == built["types"]


def test_init_overwrites_only_by_force():
    write("# mine\n", "t.toml")
    assert "--force" in refused("init", "t.csv")
    assert report("init", "t.csv", "--force")["wrote"] == ["t.toml"]


def test_init_carries_over_what_the_model_remembers():
    treegen("build", "t.csv", "--unknown", "unsafe", "--balanced", "--no-pictures")
    treegen("init", "t.csv")
    treegen("build", "t.toml", "--check")


def test_init_keeps_text_as_text():
    names = [*AWKWARD_TEXTS, "\x7f", "'''", "a\nlang = 3"]
    write(columns(**{name: ["p", "q"] * 9 for name in names}, label=["x\n= 1", "y"] * 9))
    treegen("init", "t.csv", *(word for name in names[1:] for word in ("--drop", name)))
    assert tomllib.loads(Path("t.toml").read_text("utf-8"))["drop"] == names[1:]
    treegen("init", "t.csv", "--force", "--label", "label")
    assert set(tomllib.loads(Path("t.toml").read_text("utf-8"))) == {"data", "lang", "label"}
