import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.commands import BOTH, ROOT, need, run, treegen
from tests.support.generated import STRICT, compiled_sketch
from tests.support.tables import write

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize(("stem", "options"), [("mushrooms", BOTH), ("pump/pump", ())])
def test_the_committed_files_are_what_a_first_build_gives(stem, options):
    treegen("build", EXAMPLES / f"{stem}.csv", *options)
    for path in Path().iterdir():
        if path.suffix != ".png":  # which depends on the release of FreeType
            assert path.read_text() == (EXAMPLES / stem).with_name(path.name).read_text()


def test_the_sensor_example():
    log = run(sys.executable, EXAMPLES / "pump/simulate.py").stdout
    assert log == (EXAMPLES / "pump/pump.csv").read_text()
    run("gcc", *STRICT, EXAMPLES / "pump/main.c", "-o", "pump")
    assert run("./pump", 41, 1.8, 820, "?", 1).stdout == "normal\n"
    assert run("./pump", 49, 6, 880, 300, 1, status=1).stdout == "worn bearing\n"
    assert run("./pump", 41, "nan", 820, 310, 1, status=1).stdout.startswith("no answer")


def test_the_arduino_sketch(tmp_path):
    sketch = EXAMPLES / "arduino/pump_monitor"
    assert (sketch / "pump.h").read_text() == (EXAMPLES / "pump/pump.h").read_text()
    assert "Sketch uses" in compiled_sketch(sketch, tmp_path)


def test_the_cmake_project_runs_and_follows_its_data(examples):
    need("arm-none-eabi-gcc")
    command = shutil.which("treegen", path=Path(sys.executable).parent) or "treegen"
    run("cmake", "-S", "examples/cortex-m", "-B", "out", f"-DTREEGEN={command}")

    def first_lines():
        assert "Training mushrooms" in run("cmake", "--build", "out").stdout
        assert "Training mushrooms" not in run("cmake", "--build", "out").stdout
        board = ("qemu-system-arm", "-M", "microbit", "-nographic", "-semihosting")
        return run(*board, "-kernel", "out/forager.elf").stderr.splitlines()

    assert first_lines() == ["poisonous: leave it", "no answer: leave it", "edible: keep it"]
    data = Path("examples/mushrooms.csv")
    lines = data.read_text().splitlines(keepends=True)
    write("".join(x.replace("poisonous", "edible") if ",foul," in x else x for x in lines), data)
    os.utime(data)
    assert first_lines()[0] != "poisonous: leave it"
    run("cmake", "--build", "out", "--target", "clean")
    assert Path("examples/mushrooms.h").exists()
