"""The firmware never links stale rules, and a build with nothing to do runs nothing."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.support.commands import ROOT, need, refused, run, treegen
from tests.support.tables import columns, write

PROGRAM = shutil.which("treegen", path=Path(sys.executable).parent) or "treegen"
MAIN = """
#include <stdio.h>
#include "t.h"
int main(void) { t_input_t in = T_INPUT_INIT; in.x = 40; puts(t_class_name(t_predict(&in))); }
"""
SOURCE = Path("my project")


def rows(limit, name="logs/a.csv", xs=range(100)):
    (SOURCE / name).parent.mkdir(parents=True, exist_ok=True)
    xs = sorted(xs, key=lambda x: x * 37 % 101)
    write(columns(x=xs, label=["low" if x < limit else "high" for x in xs]), SOURCE / name)


def project(words):
    write(
        "cmake_minimum_required(VERSION 3.20)\nproject(app C)\n"
        f'include("{ROOT.as_posix()}/cmake/Treegen.cmake")\ntreegen_classifier(t {words})\n'
        "add_executable(app main.c)\ntarget_link_libraries(app PRIVATE t)\n",
        SOURCE / "CMakeLists.txt",
    )


@pytest.fixture(params=[("Unix Makefiles", "make"), ("Ninja", "ninja")], ids=lambda p: p[1])
def answer(request):
    generator, tool = request.param
    need(tool)
    rows(20)
    write(MAIN, SOURCE / "main.c")

    def answer():
        if not Path("out").exists():
            run("cmake", "-S", SOURCE, "-B", "out", "-G", generator, f"-DTREEGEN={PROGRAM}")
        assert "Training t" in run("cmake", "--build", "out").stdout
        assert "Training t" not in run("cmake", "--build", "out").stdout
        return run("out/app").stdout.strip()

    return answer


def test_cmake_follows_data_options_and_the_model(answer):
    project("DATA logs/a.csv OUT model OPTIONS --no-pictures")
    assert answer() == "high"

    rows(60, "other.csv")
    by_hand = ("--name", "t", "--out", SOURCE / "model", "--no-pictures")
    treegen("build", SOURCE / "other.csv", *by_hand)
    assert answer() == "high"
    treegen("build", SOURCE / "logs/a.csv", *by_hand, "--check")

    shutil.rmtree(SOURCE / "model")
    assert answer() == "high"
    assert (SOURCE / "model/t.h").exists()

    project("DATA logs/a.csv OUT model OPTIONS --no-pictures --max-depth 0 --cost low:high=9")
    assert answer() == "low"
    project("DATA logs/a.csv OUT model OPTIONS --no-pictures")
    assert answer() == "high"


def test_cmake_follows_a_recipe_and_the_files_in_its_folders(answer):
    recipe = 'data = ["logs"]\nout = "model"\nno-pictures = true\n'
    write(recipe, SOURCE / "t.toml")
    rows(20, xs=[*range(30), *range(70, 100)])
    project("RECIPE t.toml")
    assert answer() == "high"
    rows(60, "logs/b.csv", [*range(31, 70)] * 2)
    assert answer() == "low"
    write(recipe + 'rule = ["x > 30: high"]\n', SOURCE / "t.toml")
    assert answer() == "high"
    run("cmake", "--build", "out", "--target", "clean")
    assert (SOURCE / "model/t.h").exists()


def test_make_with_a_depfile():
    rows(20)
    write(f'data = ["{SOURCE}/logs/*.csv"]\nno-pictures = true\n', "t.toml")
    write(f"t.d:\n\t{PROGRAM} build t.toml --depfile $@\n-include t.d\n", "Makefile")
    assert "wrote" in run("make").stdout
    assert "build" not in run("make").stdout
    rows(20, "logs/b.csv")
    assert "200 rows" in run("make").stdout
    (SOURCE / "logs/b.csv").unlink()
    assert "in 100 rows" in run("make").stdout


def test_a_depfile_replaces_no_other_file():
    rows(20)
    write("mine\n", "notes.d")
    assert "no depfile" in refused("build", SOURCE / "logs", "--depfile", "notes.d")
