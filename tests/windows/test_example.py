"""The simulated fan of examples/vibration."""

import sys
from pathlib import Path

from tests.project.test_docs import blocks
from tests.support.commands import ROOT, run, treegen
from tests.support.generated import STRICT, compiled_sketch
from tests.support.tables import write

EXAMPLE = ROOT / "examples/vibration"
SKETCH = EXAMPLE / "fan_monitor"


def test_the_committed_files_are_what_the_simulation_and_a_first_build_give():
    run(sys.executable, EXAMPLE / "simulate.py", ".")
    words = ("--label-from-folder", "--window", 128, "--name", "fan", "--no-pictures")
    treegen("build", "logs", *words, "--out", "fan_monitor")
    written = [path for path in Path().rglob("*") if path.is_file()]
    assert len(written) == 23
    for path in written:
        assert path.read_text() == (EXAMPLE / path).read_text(), path


def test_the_arduino_sketch(tmp_path):
    assert "Sketch uses" in compiled_sketch(SKETCH, tmp_path)


def test_the_firmware_in_the_docs_compiles():
    write(blocks("docs/windows.md", "c")[0], "use.c")
    run("gcc", *STRICT, "-I", SKETCH, "-c", "use.c")
