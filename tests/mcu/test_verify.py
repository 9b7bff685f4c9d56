import re
from pathlib import Path

import pytest

from tests.support.commands import build, need, refused, report, treegen
from tests.support.tables import machines, write


@pytest.fixture(autouse=True)
def built():
    need("gcc")
    write(machines(400))
    build()


def test_untouched_files_agree():
    files = report("verify", "t.tree.json")["files"]
    assert [(each["file"], each["problem"]) for each in files] == [("t.h", None), ("t.py", None)]
    assert all(each["probes"] > 20 for each in files)


@pytest.mark.parametrize(
    ("file", "pattern", "edit"),
    [
        ("t.h", "return T_CLASS_HOT", "return T_CLASS_GOOD"),
        ("t.h", r"(heat, \d+\.\d+)f", r"\g<1>001f"),
        ("t.h", r"(load [<>]=? \d+)", r"\1 + 1"),
        ("t.h", r"t_missing\(&in->heat\)", "false"),
        ("t.h", r"!t_valid_mode\(in->mode\)", "false"),
        ("t.py", 'return "hot"', 'return "good"'),
        ("t.py", r"(load [<>]=? \d+)", r"\1 + 1"),
        ("t.py", r"(heat [<>]=? \d+\.\d+)", r"\g<1>001"),
    ],
)
def test_an_edit_is_caught_and_its_input_shown(file, pattern, edit):
    edited, count = re.subn(pattern, edit, Path(file).read_text(), count=1)
    assert count == 1
    write(edited, file)
    shown = treegen("verify", "t.tree.json", status=1).stdout
    assert f"{file}: gives" in shown
    assert "    heat = " in shown


@pytest.mark.parametrize("file", ["t.h", "t.py"])
def test_code_that_is_broken_or_gone_fails(file):
    write(Path(file).read_text() + "nonsense(\n", file)
    assert "failed" in treegen("verify", "t.tree.json", status=1).stdout
    Path(file).unlink()
    assert f"{file}: the file is missing" in treegen("verify", "t.tree.json", status=1).stdout


def test_with_no_code_there_is_nothing_to_verify():
    for file in ("t.h", "t.py"):
        Path(file).unlink()
    assert "treegen emit" in refused("verify", "t.tree.json")


def test_a_rebuild_keeps_the_self_test_fresh():
    treegen("verify", "t.tree.json", "--self-test")
    write(machines(400, noise=1))
    assert "t_selftest.h" in build()["wrote"]
