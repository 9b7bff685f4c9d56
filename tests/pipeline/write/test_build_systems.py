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


AWKWARD = ["12:30:00.csv", "a;b.csv", "bob's.csv", "R&D.csv", "k=2 #1 $x (b).csv"]


def test_cmake_follows_files_whose_names_make_cannot_spell(answer):
    for name in AWKWARD:
        rows(20, f"logs/{name}")
    project('DATA logs/a.csv "logs/12:30:00.csv" "logs/a;b.csv" OUT model OPTIONS --no-pictures')
    assert answer() == "high"
    write('data = ["logs"]\nout = """model"""\nno-pictures = true\n', SOURCE / "t.toml")
    project("RECIPE t.toml")
    assert answer() == "high"
    for name in AWKWARD:
        rows(21, f"logs/{name}")
        assert answer() == "high"


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_the_oldest_cmake_reads_the_depfile(generator):
    rows(20)
    write(MAIN, SOURCE / "main.c")
    project("DATA logs OUT model OPTIONS --no-pictures")
    run("cmake-3.20", "-S", SOURCE, "-B", "out", "-G", generator, f"-DTREEGEN={PROGRAM}")
    assert "Training t" in run("cmake-3.20", "--build", "out").stdout
    assert "Training t" not in run("cmake-3.20", "--build", "out").stdout


def test_another_script_can_include_the_cmake_file():
    write(
        f'set(NAME other)\ninclude("{ROOT.as_posix()}/cmake/Treegen.cmake")\n'
        'treegen_classifier(t RECIPE t.toml)\nmessage(STATUS "went on")\n',
        "component.cmake",
    )
    assert "went on" in run("cmake", "-P", "component.cmake").stdout


def documented_makefile():
    page = (ROOT / "docs/build-systems.md").read_text()
    text = page.partition("```make\n")[2].partition("```")[0]
    write(text.replace("treegen build", f"{PROGRAM} build"), "Makefile")


@pytest.mark.parametrize("name", ["b.csv", "12:30; bob's R&D k=2 #1 $x (b).csv"])
def test_make_with_a_depfile(name):
    rows(20)
    write(f'data = ["{SOURCE}/logs/*.csv"]\nno-pictures = true\n', "pump.toml")
    documented_makefile()
    assert "wrote" in run("make").stdout
    assert "build" not in run("make").stdout
    for count in (100, 50):
        rows(20, f"logs/{name}", range(count))
        assert f"{100 + count} rows" in run("make").stdout
        assert "build" not in run("make").stdout
    (SOURCE / "logs" / name).unlink()
    assert "in 100 rows" in run("make").stdout
    assert not any(path.is_symlink() for path in Path().rglob("*"))


def test_make_stops_when_the_retraining_fails():
    rows(20)
    write(f'data = ["{SOURCE}/logs"]\nno-pictures = true\n', "pump.toml")
    documented_makefile()
    write("firmware:\n\ttouch $@\n" + Path("Makefile").read_text(), "Makefile")
    run("make", "pump.d")
    write("x,label\n1,2,3\n", SOURCE / "logs/b.csv")
    run("make", "firmware", status=2)
    assert not Path("firmware").exists()


@pytest.mark.parametrize("text", ["mine\n", "\nmine\n", "notes.d: \\\n  a.c\n\tcc a.c\n"])
def test_a_depfile_replaces_no_other_file(text):
    rows(20)
    write(text, "notes.d")
    assert "not written by treegen" in refused("build", SOURCE / "logs", "--depfile", "notes.d")
    assert "another file" in refused("build", SOURCE / "logs", "--depfile", "logs.h", "--force")
