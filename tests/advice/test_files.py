"""Advice about the files that a command writes or checks, and the compilers that it runs."""

import json
import re
from pathlib import Path

import pytest

import treegen as library
from tests.advice.support import BUILD, LEVELS, accuracy, line_with, offered, run_offered, table
from tests.support.commands import build, need, refused, report, snapshot, treegen
from tests.support.generated import model_file
from tests.support.tables import write
from treegen.codegen import toolchain

pytestmark = pytest.mark.usefixtures("unvalidated")
OTHER_STATES = ["high" if level >= 250 else "low" for level in LEVELS]


@pytest.fixture(autouse=True)
def data():
    table()


def edit(name="t.h"):
    write(Path(name).read_text().replace("high", "tall"), name)


def remove(*names):
    for name in names:
        Path(name).unlink()


def move_the_threshold():
    text = json.dumps(model_file())
    write(re.sub(r'(<|>=) 1\d\d"', r'\1 120"', text), "t.tree.json")


@pytest.mark.parametrize(
    "changes",
    [
        [lambda: remove("t.tree.json", "t.h", "t.py")],
        [lambda: remove("t.tree.json")],
        [lambda: remove("t.h")],
        [lambda: table(state=OTHER_STATES)],
        [edit],
        [edit, lambda: table(state=OTHER_STATES)],
        [move_the_threshold],
    ],
    ids=["no files", "no model", "no code", "rows", "code", "code and rows", "model"],
)
def test_the_build_that_a_failed_check_asks_for_makes_it_pass(changes):
    build()
    for change in changes:
        change()
    message = treegen(*BUILD, "--check", status=1).stderr
    treegen(*BUILD, *re.findall("--force|--reset", message))
    treegen(*BUILD, "--check")
    assert accuracy() == 1


@pytest.mark.parametrize("folder", [".", "my models"])
@pytest.mark.parametrize(("change", "status"), [(edit, 1), (remove, 2)])
def test_the_command_that_verify_offers_makes_it_pass(folder, change, status):
    treegen(*BUILD, "--lang", "python", "--out", folder)
    before, model = snapshot(), Path(folder, "t.tree.json")
    change(Path(folder, "t.py"))
    run_offered(treegen("verify", model, status=status).stderr)
    assert snapshot() == before
    assert report("verify", model)["ok"]


def test_stale_pictures_are_redrawn():
    treegen("build", "t.csv", "--out", "my models")
    table(state=OTHER_STATES)
    run_offered(line_with("the pictures still", report(*BUILD, "--out", "my models")["notes"]))
    assert report("build", "t.csv", "--out", "my models")["wrote"] == []


def test_a_picture_that_is_cut_is_drawn_whole():
    table(state=[f"step {(level - 100) // 45}" for level in LEVELS])
    built = report("build", "t.csv", "--picture-depth", 1)
    assert "--picture-depth sets that" in line_with("is cut", built["notes"])
    assert report("build", "t.csv", "--picture-depth", built["depth"])["notes"] == []
    assert all(name in Path("t.dot").read_text() for name in built["classes"])


def test_an_output_that_is_an_input_gets_another_name():
    rows = Path("t.csv").rename("t.dot").read_bytes()
    assert "Use --name" in refused("build", "t.dot", "--force")
    assert report("build", "t.dot", "--name", "u")["reads"] == ["level"]
    assert Path("t.dot").read_bytes() == rows


def test_a_depfile_that_is_an_input_gets_another_name():
    assert "Give --depfile another file" in refused(*BUILD, "--depfile", "t.csv")
    treegen(*BUILD, "--depfile", "t.d")
    assert "t.csv" in Path("t.d").read_text()


def test_the_code_of_a_second_model_goes_to_another_folder():
    build()
    build("t.csv", "--out", "other", "--max-depth", 0)
    emit = ("emit", "t.tree.json", "--no-pictures", "--out")
    assert "another --out" in refused(*emit, "other")
    treegen(*emit, "third")
    assert Path("third/t.h").read_text() == Path("t.h").read_text()


def test_the_library_replaces_a_file_that_is_no_model_by_force():
    tree = library.train("t.csv")
    write("mine\n", "t.tree.json")
    with pytest.raises(library.InputError, match="Pass force=True"):
        tree.save("t.tree.json")
    tree.save("t.tree.json", force=True)
    assert accuracy() == 1


@pytest.mark.parametrize("command", [("size", "t.tree.json"), (*BUILD, "--max-flash", 500)])
def test_the_chip_that_is_given_as_an_example_is_measured(command):
    need("avr-gcc")
    build()
    example = refused(*command).partition("such as")[2]
    measured = report(*command, *offered(example, "--mcu"))
    assert 0 < measured.get("size", measured)["flash"] < 500


def test_a_cross_compiler_that_is_not_on_the_path_is_named(monkeypatch):
    need("avr-gcc")
    build()
    size = ("size", "t.tree.json", "--mcu", "atmega328p")
    expected = report(*size)
    family = toolchain._FAMILIES[0]._replace(compiler="no-such-gcc")
    monkeypatch.setattr(toolchain, "_FAMILIES", [family])
    assert "name one with --compiler" in refused(*size)
    assert "Check --compiler" in refused(*size, "--compiler", "avr-gc")
    assert "with --compiler" in refused(*size, "--compiler", "true")
    assert report(*size, "--compiler", "avr-gcc") == expected


@pytest.mark.parametrize(
    ("language", "variable", "program"), [("c", "CC", "gcc"), ("cpp", "CXX", "g++")]
)
def test_a_host_compiler_that_is_missing_is_named(language, variable, program, monkeypatch):
    need(program)
    treegen(*BUILD, "--lang", language)
    monkeypatch.setenv(variable, "no-such-compiler")
    assert "compiler with --compiler" in refused("verify", "t.tree.json")
    (checked,) = report("verify", "t.tree.json", "--compiler", program)["files"]
    assert checked["probes"] and not checked["problem"]
