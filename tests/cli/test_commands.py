import json
import os
import subprocess
import sys

import pytest

from tests.support.commands import TREEGEN, build, report, run, snapshot, treegen
from tests.support.tables import AWKWARD_TEXTS, TENNIS, columns, machines, write
from treegen.cli.app import app


def test_the_main_job_writes_four_files_and_a_summary():
    write(TENNIS, "tennis.csv")
    summary = treegen("build", "tennis.csv", "--lang", "c").stdout
    suffixes = (".csv", ".dot", ".h", ".png", ".tree.json")
    assert sorted(snapshot()) == [f"tennis{suffix}" for suffix in suffixes]
    topics = [line[:10].strip() for line in summary.splitlines()]
    assert list(filter(None, topics)) == [
        "label",
        "features",
        "tree",
        "training",
        "accuracy",
        "recall",
        "wrote",
    ]
    assert treegen("build", "tennis.csv", "--quiet").output == ""


def test_help_groups_the_options_and_shows_an_example():
    shown = treegen("build", "--help").stdout
    assert all(part in shown for part in ("Reading the files", "Rebuilding", "Example: treegen"))


def test_show():
    write(TENNIS)
    build("t.csv", "--classic")
    shown = report("show", "t.tree.json")
    assert [shown[key] for key in ("leaves", "depth", "label")] == [5, 2, "play"]
    assert shown["features"] == ["outlook", "temperature", "humidity", "windy"]
    assert sum(shown["importance"].values()) == pytest.approx(1)
    assert "outlook = overcast: yes  (4 rows, 0 errors)" in treegen("show", "t.tree.json").stdout
    rules = treegen("show", "t.tree.json", "--rules").stdout
    assert "outlook = sunny and humidity = high: no  (3 rows, 0 errors)" in rules
    gains = treegen("show", "t.tree.json", "--gains").stdout
    assert "entropy 0.9403" in gains
    assert "gain 0.2467  conditional entropy 0.6935  outlook (chosen)" in gains


def test_control_characters_never_reach_the_terminal():
    write(columns(**{"x\x1b]0;": AWKWARD_TEXTS * 2}, label=AWKWARD_TEXTS * 2))
    commands = [
        ["build", "t.csv", "--classic", "--no-pictures"],
        ["show", "t.tree.json", "--gains"],
    ]
    commands += [["eval", "t.tree.json", "t.csv"], ["predict", "t.tree.json", "t.csv", "--explain"]]
    for words in commands:
        done = run(*TREEGEN, *words)
        assert (done.stdout + done.stderr).replace("\n", "").isprintable()
        assert "\\x1b]0;" in done.stdout or words[0] == "eval"


@pytest.mark.parametrize(
    "command",
    ["--help", "show M", "diff M M", "emit M --no-pictures", "build mushrooms.csv --check"],
)
def test_quick_commands_load_neither_pandas_nor_matplotlib(mushrooms, command):
    words = command.replace("M", "mushrooms.tree.json").split()
    imports = run(sys.executable, "-X", "importtime", *TREEGEN[1:], *words).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"pandas", "matplotlib"}


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal_and_not_in_a_log():
    write(machines(200))
    command = [*TREEGEN, "build", "t.csv", "--no-pictures"]
    assert run(*command).stderr == ""
    screen, terminal = os.openpty()
    settings = {"stdout": subprocess.DEVNULL, "env": os.environ | {"TERM": "xterm"}}
    subprocess.run(command, stderr=terminal, check=True, **settings)
    os.close(terminal)
    assert b"writing" in os.read(screen, 100_000)
    os.close(screen)


def test_help_starts_with_the_common_options():
    shown = treegen("build", "--help").stdout
    places = [shown.index(word) for word in ("Common", "--lang", "--out", "--drop", "--reset")]
    assert places == sorted(places)


def test_every_command_takes_json():
    names = [command.name for command in app.registered_commands]
    assert all("--json" in treegen(name, "--help").stdout for name in names)


def test_globs_are_expanded_in_data_and_nowhere_else():
    """As on Windows, where the shell expands none and typer would expand all."""
    for name in ("sensor1.csv", "sensor2.csv"):
        write(columns(sensor_a=[1, 2] * 9, b=[4, 7] * 9, label=["p", "q"] * 9), name)
    on_windows = (
        "import os, types, typer.core\n"
        "typer.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'})\n"
        "from treegen.cli import main; main()"
    )
    words = ["build", "sensor*.csv", "--drop", "sensor*", "--name", "t", "--no-pictures", "--json"]
    built = json.loads(run(sys.executable, "-c", on_windows, *words).stdout)
    assert (built["features"], built["rows"]) == (["b"], 36)
    assert report("eval", "t.tree.json", "sensor?.csv")["rows"] == 36


def test_a_rule_that_starts_with_a_minus_is_no_option():
    write(columns(x=[-9, 9] * 9, label=["p", "q"] * 9))
    build()
    assert report("prove", "t.tree.json", "-20 <= x < -8: p")["ok"]
