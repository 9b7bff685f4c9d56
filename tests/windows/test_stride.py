"""Under --stride, every language answers the same overlapping windows as the model."""

import random
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.codegen.verify.test_simulated import CHIPS, on_chip
from tests.support.commands import need, report, run, treegen
from tests.support.generated import STRICT
from tests.support.tables import write
from tests.windows.support import build_logs, random_model, random_window, reading_all, write_logs
from tests.windows.test_exactness import (
    SANITIZED,
    emitted,
    in_c,
    in_numpy,
    in_python,
    trying_windows,
)
from treegen.codegen.digest import rules_id
from treegen.codegen.languages import SUFFIXES, source
from treegen.codegen.size import measure
from treegen.codegen.verify.files import verify_files
from treegen.codegen.verify.selftest import self_test
from treegen.codegen.verify.streams import stream
from treegen.model.file.load import loads
from treegen.model.file.save import dumps
from treegen.model.keys import at_least, below
from treegen.model.model import Model
from treegen.model.naming import named
from treegen.model.options import Options
from treegen.model.schema import Column, Schema, category
from treegen.model.tree import Branch, new_leaf, new_split
from treegen.model.windows.window import Scale, Window
from treegen.review.diff.difference import compare
from treegen.review.diff.interface import interface_changes
from treegen.windows.costs import cost_of, flash_of, parts_of
from treegen.windows.inputs import windows_of

AVR, M0 = "avr-gcc -mmcu=atmega328p", "arm-none-eabi-gcc -mcpu=cortex-m0plus -mthumb"


def strided(model, stride, **options):
    return replace(model, options=replace(model.options, stride=stride, **options))


def reading(*features, length=8, stride=3, name="t"):
    """It answers "high" if all these are at least 1. Its categories are named like the state."""
    x = Column("x", "int", "int16", seen=(-100, 100))
    columns = (x, category("folds", ["off", "on"]), category("state", ["off", "on"]))
    schema = named(Schema(category("label", ["high", "low"]), columns), name)
    window, node = Window(length, schema.columns, {0: Scale()}), new_leaf(0, [1, 0])
    for at, column in enumerate(window.columns):
        if column.name in features:
            low, high = (keys & column.present for keys in (below(1), at_least(1)))
            node = new_split(at, [Branch(low, new_leaf(1, [0, 1])), Branch(high, node)])
    options = Options(window=length, stride=stride)
    return Model(name, Schema(schema.label, window.columns), (node,), options, window=window)


def pushed(model, readings):
    """A dot for a push that ends no window, and otherwise the answer's first letter."""
    emitted(model, "python")
    window = runpy.run_path("t.py")["Window"]()
    return "".join((window.answer or "-")[0] if window.push({"x": x}) else "." for x in readings)


@pytest.mark.parametrize(
    ("stride", "expected"), [(1, "...hhhllll"), (2, "...h.h.l.l"), (3, "...h..l..l")]
)
def test_push_answers_after_a_whole_window_and_then_at_every_stride(stride, expected):
    assert pushed(reading("least of x", length=4, stride=stride), [1] * 6 + [0] * 4) == expected


def test_a_gap_spoils_only_the_windows_that_hold_it():
    model = reading("least of x", length=4, stride=1)
    assert pushed(model, [1] * 5 + [None] + [1] * 6) == "...hh----hhh"


@pytest.mark.parametrize(("seed", "length", "stride"), [(0, 5, 1), (1, 37, 10), (4, 300, 75)])
def test_every_feature_is_the_same_in_numpy_python_and_sanitized_c(seed, length, stride):
    model = strided(reading_all(*random_window(random.Random(seed), length)), stride)
    emitted(model, "c", "python")
    samples = trying_windows(model, seed)
    expected = in_numpy(model, samples)
    assert in_c(model, samples, (*SANITIZED, "-O0")) == expected
    assert in_python(model, samples) == expected


@pytest.mark.parametrize(
    "model",
    [
        lambda: strided(random_model(0, length=32), 1, hold=3, confidence=True),
        lambda: strided(random_model(1, length=256), 255, hold=1, confidence=True),
        lambda: strided(random_model(2, length=300), 70, hold=2),
        lambda: reading("folds", "state", "last of x"),
    ],
    ids=["the most windows", "the least overlap", "long", "no folds"],
)
def test_every_language_answers_streams_as_the_saved_model_does(model, monkeypatch):
    need("g++"), need("rustc")
    monkeypatch.setattr("treegen.codegen.verify.streams._MOST_SAMPLES", 8_000)
    emitted(model := model(), *SUFFIXES)
    checks = verify_files(loads(dumps(model), "t"), Path())
    assert [check.problem for check in checks] == [None] * 4


def test_the_stream_has_windows_at_a_threshold_and_gaps_in_every_slot():
    model = reading("mean of x", length=64, stride=16)
    readings = np.array([probe.keys[0] for probe in stream(model)])
    inputs = windows_of(model, {0: readings}, np.zeros(len(readings), int))
    (sums,) = inputs.keys.values()
    for windows in (sums == 0, sums == 1, inputs.spoiled):
        assert set(np.flatnonzero(windows) % 4) == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("STRIDE = 3", "STRIDE = 4"),
        ("self._spoiled = WINDOW", "self._spoiled = WINDOW - 1"),
        ("self._spoiled = WINDOW", "self._spoiled = WINDOW + 1"),
        ("self._folds[self._ended]", "self._folds[min(self._ended, 1)]"),
    ],
)
def test_verify_catches_a_fault_in_the_overlap(right, wrong):
    model = strided(reading("mean of x"), 3, lang=("python",))
    write(source(model, "python").replace(right, wrong), "t.py")
    assert verify_files(model, Path())[0].problem


@CHIPS
def test_the_self_test_passes_on_a_chip(chip):
    model = strided(random_model(20, length=16), 5)
    emitted(model, "c")
    write(self_test(model), "t_selftest.h")
    assert on_chip(chip, '#include "t_selftest.h"', "int32_t got; say(t_selftest(&got));") == [0]


def test_micropython_allocates_no_more_for_a_sample():
    def allocated(stride):
        emitted(reading("step of x", "trend of x", length=64, stride=stride), "python")
        script = "import gc, t\nw, row = t.Window(), {'x': 5}\nw.push(row)\ngc.disable()\n"
        script += "a = gc.mem_alloc()\nfor _ in range(60): w.push(row)\nprint(gc.mem_alloc() - a)"
        return int(run("micropython", "-c", script).stdout)

    assert allocated(4) <= allocated(64)


def varied():
    return [
        *(strided(random_model(seed, f"m{seed}", 50), 7) for seed in range(4)),
        reading(
            "folds", "state", "peak time of x", "bend of x", "2-sample turns of x", name="term"
        ),
        reading("spread of x", "peak time of x", length=65_535, stride=65_534, name="longest"),
        reading("mean of x", length=256, stride=8, name="full"),
        reading("folds", name="category"),
        reading(name="leaf"),
    ]


@pytest.mark.parametrize("form", ["c c -std=c99", "cpp c++ -std=c++11"])
@pytest.mark.parametrize("compiler", ["clang", AVR, M0])
def test_no_compiler_warns_or_divides(compiler, form):
    language, *flags = form.split()
    uses = []
    for model in varied():
        emitted(model, language)
        n = model.name
        uses.append(
            f'#include "{n}.h"\nbool use_{n}({n}_sample_t *s, {n}_class_t *answer) {{\n'
            f"static {n}_window_t w = {n.upper()}_WINDOW_INIT; return {n}_push(&w, s, answer); }}\n"
            if language == "c"
            else f'#include "{n}.hpp"\nbool use_{n}(const {n}::Sample &s) {{\n'
            f"static {n}::Window w; return w.push(s); }}\n"
        )
    write("".join(uses), "use.c")
    done = run(*compiler.split(), *STRICT, "-Os", "-x", *flags, "-S", "-o-", "use.c")
    assert not done.stderr
    assert "div" not in done.stdout


def test_rust_passes_clippy_and_rustfmt_and_cannot_panic():
    models = varied()
    for model in models:
        emitted(model, "rust")
    write("#![no_std]\n" + "".join(f"pub mod {m.name};\n" for m in models), "lib.rs")
    crate = ("--edition=2021", "--crate-type=lib", "lib.rs")
    run("clippy-driver", "-Dwarnings", *crate)
    run("rustfmt", "--edition=2021", "--check", *(f"{model.name}.rs" for model in models))
    run("rustc", "-Copt-level=s", "--emit=asm", *crate)
    assert "panic" not in Path("lib.s").read_text()


def test_a_window_more_takes_only_the_ram_of_its_folds_and_no_flash():
    need("arm-none-eabi-gcc")
    models = [reading("step of x", "last of x", length=64, stride=stride) for stride in (16, 2)]
    four, many = (measure(model, "cortex-m0plus") for model in models)
    assert many.state - four.state == 28 * 4
    assert 4 < many.instructions / four.instructions < 8
    assert many.flash <= four.flash + 16


def test_only_the_steps_of_each_window_are_priced_for_each():
    step = reading().window.features["step of x"].quantity.step
    ram = [
        sum(cost_of(part, False, windows).ram for part in parts_of([step])) for windows in (1, 4)
    ]
    assert ram == [4 + 4, 4 + 16]  # the sample before is shared, and the sum is not
    assert flash_of([step], False, 1) < flash_of([step], False, 2) == flash_of([step], False, 32)


def test_the_id_and_diff_tell_strides_apart_unless_they_cut_the_same_windows():
    default, whole, half = (reading("mean of x", stride=stride) for stride in (None, 8, 4))
    assert rules_id(default) == rules_id(whole) != rules_id(half)
    assert compare(default, whole).why_incomplete is None
    assert compare(default, half).why_incomplete == "--stride differs"
    assert "samples from one answer to the next: 8 -> 4" in interface_changes(default, half)


@pytest.mark.usefixtures("one_fold")
def test_diff_counts_no_windows_in_a_region_where_the_strides_cut_other_ones():
    write_logs()
    build_logs("--features", "spread")
    Path("t.tree.json").copy("old.json")
    build_logs("--stride", 8, "--rule", "mean of ay > 1.5: soft")
    words = ("diff", "old.json", "t.tree.json", "--data", "logs")
    said = treegen(*words).stdout
    assert "since --stride differs" in said
    assert "none of these windows" not in said
    assert "rows_changed" not in str(report(*words))
