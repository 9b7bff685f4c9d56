"""NumPy and every language compute the same whole numbers, and no input overflows them."""

import math
import random
import runpy
from pathlib import Path

import numpy as np
import pytest

from tests.codegen.verify.test_simulated import CHIPS, on_chip
from tests.support.commands import need, run
from tests.support.generated import STRICT
from tests.support.tables import write
from tests.windows.support import noise, random_model, random_window, reading_all
from treegen.codegen.languages import SUFFIXES, source
from treegen.codegen.verify.files import verify_files
from treegen.codegen.verify.probes import holdable
from treegen.codegen.verify.selftest import self_test
from treegen.model.file.load import loads
from treegen.model.file.save import dumps
from treegen.model.keys import float_value
from treegen.model.schema import Column
from treegen.model.windows.window import Scale, Window
from treegen.windows.inputs import windows_of

SANITIZED = ("gcc", "-O1", "-fsanitize=undefined,address", "-fno-sanitize-recover=all")
DRIVER = """
#include <stdio.h>
#include <string.h>
#include "t.h"
int main(void) {
    t_window_t window = T_WINDOW_INIT;
    long long keys[%d];
    while (fread(keys, sizeof keys, 1, stdin)) {
        t_sample_t sample = T_SAMPLE_INIT;
        t_class_t answer;
        t_input_t in;
        %s
        if (t_push(&window, &sample, &answer)) { t_features(&window, &in); %s puts(""); }
    }
}
"""


def emitted(model, *languages):
    for name in languages:
        write(source(model, name), model.name + SUFFIXES[name])


def trying_windows(model, seed):
    """Noise, then each type's ends: held, in turn, in runs and at random."""
    window, dice = model.window, np.random.default_rng(seed)
    length, samples = window.length, noise(window, 2 * window.length, dice)
    for at in samples:
        spans = (holdable(model, window.samples[at]) & window.samples[at].present).spans
        ends, places = np.array([spans[0].low, spans[-1].high]), np.arange(length)
        patterns = [0 * places, 0 * places + 1, places % 2, places // 8 % 2, 2 * places // length]
        patterns.append(dice.integers(2, size=length))
        samples[at] = np.concatenate([samples[at], *(ends[each] for each in patterns)])
    return samples


def in_numpy(model, samples):
    keys = windows_of(model, samples, np.zeros(len(samples[0]), int)).keys
    return np.array([keys[at] for at in model.columns_read]).T.tolist()


def in_c(model, samples, compiler):
    fill, table = "", np.array(list(samples.values())).T.copy()
    for at in samples:
        column = model.window.samples[at]
        if column.kind == "float":
            table[:, at] = np.abs(table[:, at]) | (table[:, at] < 0) << 31
        fill += f"memcpy(&sample.{column.field}, &keys[{at}], sizeof sample.{column.field});"
    fields = (model.schema.columns[at].field for at in model.columns_read)
    show = "".join(f'printf("%lld ", (long long)in.{field});' for field in fields)
    write(DRIVER % (len(samples), fill, show), "main.c")
    run(*compiler, "main.c", "-o", "main")
    table.tofile("samples")
    with Path("samples").open("rb") as file:
        lines = run("./main", stdin=file).stdout.splitlines()
    return [list(map(int, line.split())) for line in lines]


def in_python(model, samples):
    window, cells = runpy.run_path("t.py")["Window"](), {}
    for at, keys in samples.items():
        column = model.window.samples[at]
        cells[column.name] = list(map(float_value if column.kind == "float" else int, keys))
    rows = (dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True))
    return [list(window._features().values()) for row in rows if window.push(row)]


@pytest.mark.parametrize(("seed", "length"), list(enumerate([2, 3, 5, 37, 256, 257])))
def test_every_feature_is_the_same_in_numpy_python_and_sanitized_c(seed, length):
    has_extra_bits = seed % 2 == 1
    model = reading_all(*random_window(random.Random(seed), length, has_extra_bits))
    emitted(model, "c", "python")
    samples = trying_windows(model, seed)
    expected = in_numpy(model, samples)
    assert in_c(model, samples, SANITIZED) == expected
    assert in_python(model, samples) == expected
    steps = [model.window.features[name].quantity.step for name in model.names_read]
    assert all(s.low <= n <= s.high for row in expected for s, n in zip(steps, row, strict=True))


@pytest.mark.parametrize(
    ("length", "compiler"),
    [(65_535, SANITIZED), (64, ("clang", "-O2", "-ffast-math"))],
)
def test_the_longest_windows_do_not_overflow_and_flags_change_nothing(length, compiler):
    model = reading_all(*random_window(random.Random(length), length))
    emitted(model, "c")
    samples = trying_windows(model, 0)
    assert in_c(model, samples, compiler) == in_numpy(model, samples)


def test_python_takes_a_double_as_the_float32_that_c_gets():
    column = Column("x", "float", "float", field="x", seen=(0, 1))
    label, _ = random_window(random.Random(0), 2)
    emitted(reading_all(label, Window(2, (column,), {0: Scale(-10)})), "python")
    window = runpy.run_path("t.py")["Window"]()
    for whole in (1, 2, 3, 4, 1023, 1024, 1025, 32767):
        edge = whole / 1024
        halfway = (edge + float(np.nextafter(np.float32(edge), np.float32(0)))) / 2
        for number in (edge, halfway, math.nextafter(halfway, 0), -halfway):
            assert [window.push({"x": number}) for _ in range(2)] == [False, True]
            assert window._features()["last of x"] == int(np.float32(number) * 1024)


@pytest.mark.parametrize("seed", range(6))
def test_every_language_answers_streams_as_the_saved_model_does(seed):
    need("g++"), need("rustc")
    model = random_model(seed)
    emitted(model, *SUFFIXES)
    checks = verify_files(loads(dumps(model), "t"), Path())
    assert [check.problem for check in checks] == [None] * 4


@pytest.mark.parametrize("python", ["micropython", "/usr/bin/python3"])
def test_the_pythons_of_devices_compute_the_same_features(python):
    model = reading_all(*random_window(random.Random(3), 20))
    emitted(model, "python")
    samples = trying_windows(model, 0)
    columns = [model.window.samples[at] for at in samples]
    rows = [
        {
            c.name: float_value(k) if c.kind == "float" else k
            for c, k in zip(columns, row, strict=True)
        }
        for row in np.array(list(samples.values())).T.tolist()
    ]
    show = f"print([w._features()[name] for name in {model.names_read}])"
    write(f"import t\nw = t.Window()\nfor row in {rows}:\n    if w.push(row): {show}\n", "use.py")
    lines = run(python, "use.py").stdout.splitlines()
    assert lines == list(map(str, in_numpy(model, samples)))


def varied():
    every = reading_all(*random_window(random.Random(1), 64), name="every")
    clashing = reading_all(*random_window(random.Random(2), 9), name="sum")
    return [every, clashing, *(random_model(seed, f"m{seed}") for seed in range(10))]


@pytest.mark.parametrize("form", ["c c -std=c99", "c c++ -std=c++11", "cpp c++ -std=c++11"])
@pytest.mark.parametrize(
    "compiler",
    ["gcc", "clang", "avr-gcc -mmcu=atmega328p", "arm-none-eabi-gcc -mcpu=cortex-m0plus -mthumb"],
)
def test_no_compiler_warns(compiler, form):
    language, *flags = form.split()
    uses = []
    for model in varied():
        emitted(model, language)
        n = model.name
        uses.append(
            f'#include "{n}.h"\nbool use_{n}({n}_class_t *answer) {{\n'
            f"static {n}_window_t w = {n.upper()}_WINDOW_INIT;\n"
            f"{n}_sample_t s = {n.upper()}_SAMPLE_INIT; return {n}_push(&w, &s, answer); }}\n"
            if language == "c"
            else f'#include "{n}.hpp"\nbool use_{n}(const {n}::Sample &s) {{\n'
            f"static {n}::Window w; return w.push(s); }}\n"
        )
    write("".join(uses), "use.c")
    assert not run(*compiler.split(), *STRICT, "-Os", "-x", *flags, "-c", "use.c").stderr


def test_rust_passes_clippy_and_rustfmt():
    models = varied()
    for model in models:
        emitted(model, "rust")
    write("#![no_std]\n" + "".join(f"pub mod {m.name};\n" for m in models), "lib.rs")
    run("clippy-driver", "--edition=2021", "--crate-type=lib", "-Dwarnings", "lib.rs")
    run("rustfmt", "--edition=2021", "--check", *(f"{model.name}.rs" for model in models))


@pytest.mark.parametrize(
    "compiler", ["avr-gcc -mmcu=atmega328p", "arm-none-eabi-gcc -mthumb -mcpu=cortex-m0plus"]
)
def test_push_needs_no_static_ram_no_soft_float_and_no_division(compiler):
    emitted(reading_all(*random_window(random.Random(1), 100)), "c")
    call = "bool use(t_window_t *w, t_sample_t *s, t_class_t *a) { return t_push(w, s, a); }"
    write(f'#include "t.h"\n{call}', "use.c")
    run(*compiler.split(), "-Os", "-c", "use.c")
    symbols = run(compiler.split()[0].replace("gcc", "nm"), "use.o").stdout.splitlines()
    assert {line.split()[-2] for line in symbols} <= set("TtUa")
    needed = [line.split()[-1] for line in symbols if " U " in line]
    assert not [
        name for name in needed if any(w in name for w in ("div", "sf", "_f", "sqrt", "mem"))
    ]


@CHIPS
@pytest.mark.parametrize("seed", range(4))
def test_the_self_test_passes_on_a_chip(chip, seed):
    model = random_model(seed + 20, length=16)
    emitted(model, "c")
    write(self_test(model), "t_selftest.h")
    assert on_chip(chip, '#include "t_selftest.h"', "int32_t got; say(t_selftest(&got));") == [0]
