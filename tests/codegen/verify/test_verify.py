import re
from pathlib import Path

import pytest

from tests.codegen.models import random_model
from tests.support.commands import build, need, refused, report, run, treegen
from tests.support.generated import STRICT
from tests.support.tables import columns, machines, write
from treegen.codegen import seal
from treegen.codegen.languages import source
from treegen.codegen.verify.selftest import self_test

pytestmark = pytest.mark.usefixtures("one_fold")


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
        ("t.py", r"(heat [<>]=? )(\d+) \*", r"\1(\2 + 2) *"),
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


@pytest.mark.parametrize(
    ("file", "pattern", "edit", "named"),
    [
        ("t.h", r"(IDLE) (\d)((?s:.*))(TEST) (\d)", r"\1 \5\3\4 \2", "T_MODE_"),
        ("t.h", "T_USES_HEAT 1", "T_USES_HEAT 0", "T_USES_HEAT == 1"),
        ("t.h", 'return "hot"', 'return "good"', "t_class_name(T_CLASS_HOT)"),
        ("t.h", "T_LOAD_MISSING, /", "0, /", "no answer"),
        ("t.py", r'CLASSES = \["good", "hot"', 'CLASSES = ["hot", "good"', "CLASSES"),
        ("t.hpp", "bool heat = true", "bool heat = false", "uses::heat"),
        ("t.hpp", "return Class::kHot", "return Class::kGood", "gives"),
        ("t.rs", '=> "hot"', '=> "good"', "name()"),
        ("t.rs", r"Some\(Class::Hot\);", "Some(Class::Good);", "gives"),
    ],
)
def test_a_wrong_name_or_constant_is_caught_in_any_language(file, pattern, edit, named):
    if language := {"t.hpp": "cpp", "t.rs": "rust"}.get(file):
        need("g++" if language == "cpp" else "rustc")
        treegen("emit", "t.tree.json", "--lang", language, "--no-pictures")
    edited, count = re.subn(pattern, edit, Path(file).read_text())
    assert count
    write(edited, file)
    files = report("verify", "t.tree.json", status=1)["files"]
    (wrong,) = (each for each in files if each["problem"])
    assert wrong["file"] == file
    assert named in wrong["problem"]


@pytest.mark.parametrize("file", ["t.h", "t.py"])
def test_an_older_file_fails_though_every_probe_agrees(file):
    def built_from(labels):
        write(columns(x=[10, 50, 90, 130] * 9, label=list(labels) * 9))
        build("t.csv", "--reset")

    built_from("abcb")
    older = Path(file).read_text()
    built_from("abbb")
    write(older, file)
    assert file + ": differs" in treegen("verify", "t.tree.json", status=1).stdout


def test_a_file_of_another_release_fails_but_a_reformatted_one_passes():
    text = Path("t.h").read_text().replace("    ", "\t")
    write(text, "t.h")
    treegen("verify", "t.tree.json")
    write(seal.sealed(re.sub(r"seal \w+", f"seal {seal.BLANK}", text)), "t.h")
    assert "another release" in treegen("verify", "t.tree.json", status=1).stdout


def test_a_cpp_compiler_serves_and_a_cross_compiler_is_blamed_itself(monkeypatch):
    need("g++")
    need("avr-gcc")
    monkeypatch.setenv("CC", "g++")
    assert report("verify", "t.tree.json")["ok"]
    message = refused("verify", "t.tree.json", "--compiler", "avr-gcc -mmcu=atmega328p")
    assert "cannot build a program for this computer" in " ".join(message.split())


def test_the_self_test_of_a_large_forest_is_bounded_and_passes():
    model = random_model(0, trees=200)
    write(source(model, "c"), "t.h")
    write(text := self_test(model), "t_selftest.h")
    assert 1_000 < text.count("},") <= 3_000
    write(
        '#include "t_selftest.h"\nint main(void) { int32_t n; return t_selftest(&n) > 0; }', "m.c"
    )
    run("gcc", *STRICT, "m.c", "-o", "m")
    run("./m")
