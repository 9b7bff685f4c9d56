"""Generated code on simulated chips: simavr's ATmega1284P and QEMU's Cortex-M0."""

import re

import pytest

from tests.support.commands import ROOT, build, need, run, treegen
from tests.support.generated import STRICT, c_rows, labels, module, with_edge_cases
from tests.support.tables import columns, machines, read, write

pytestmark = pytest.mark.usefixtures("one_fold")

BOARD = ROOT / "examples/cortex-m"
SAY = """
static void say(long number)
{
    char text[12] = {'[', number < 0 ? '-' : '+', 0, 0, 0, 0, ']', '\\n'};
    for (int at = 5; at > 1; at--, number /= 10) text[at] = '0' + __builtin_labs(number % 10);
    board_print(text);
}
"""
AVR_BOARD = """
#include <avr/io.h>
#include <avr/pgmspace.h>
#define FETCH(to, from) memcpy_P(&to, &from, sizeof to)
static void board_print(const char *text)
{
    UCSR0B = 1 << TXEN0;
    for (; *text; UDR0 = *text++) loop_until_bit_is_set(UCSR0A, UDRE0);
}
__attribute__((destructor)) static void stop(void) { SMCR = 1; __asm__("cli\\nsleep"); }
"""
M0_BOARD = """
#include "board.h"
#define PROGMEM
#define FETCH(to, from) for (unsigned b = 0; b < sizeof to; b++) \\
    ((volatile char *)&to)[b] = ((const char *)&from)[b]
"""


def on_chip(chip, top, body):
    """The numbers that `body` gives to say()."""
    board = AVR_BOARD if chip == "avr" else M0_BOARD
    write(f"{board}{SAY}{top}\nint main(void) {{ {body} return 0; }}", "main.c")
    if chip == "avr":
        run("avr-gcc", "-mmcu=atmega1284p", "-std=gnu99", "-Os", "main.c", "-o", "image")
        done = run("simavr", "-m", "atmega1284p", "-f", "16000000", "image")
    else:
        flags = ("-mcpu=cortex-m0", "-mthumb", "-Os", "-nostdlib", "-T", BOARD / "board.ld")
        sources = ("main.c", BOARD / "board.c", "-lc", "-lgcc")
        run("arm-none-eabi-gcc", *flags, "-I", BOARD, *sources, "-o", "image")
        done = run(
            "qemu-system-arm", "-M", "microbit", "-nographic", "-semihosting", "-kernel", "image"
        )
    return list(map(int, re.findall(r"\[([-+]\d+)\]", done.stdout + done.stderr)))


def chip_answers(chip, rows, name="t"):
    top = f'#include "{name}.h"\n{c_rows(rows, name, "PROGMEM")}'
    each = f"{name}_input_t in; FETCH(in, rows[at]); say({name}_predict(&in));"
    return labels(on_chip(chip, top, f"for (int at = 0; at < {len(rows)}; at++) {{{each}}}"), name)


CHIPS = pytest.mark.parametrize("chip", ["avr", "m0"])


@CHIPS
def test_mushrooms(chip, mushrooms):
    rows = read("mushrooms.csv")
    sample = rows[::10] + [row for row in rows if row["population"] == "clustered"]
    sample += [rows[0] | {"odor": "stranger"}]
    expected = [row["class"] for row in sample[:-1]] + [None]
    assert chip_answers(chip, sample, "mushrooms") == expected


@CHIPS
def test_thresholds_and_special_floats(chip):
    rows = write(machines(120, noise=0.2))
    build("t.csv", "--no-prune")
    probes = with_edge_cases(rows[:12])[:2500]
    assert chip_answers(chip, probes) == list(map(module()["predict"], probes))


@CHIPS
def test_300_columns_classes_and_categories(chip):
    readings = {f"x{n}": [40_000 * (at == n) for at in range(300)] for n in range(298)}
    kinds, classes = ([f"{word}{at}" for at in range(300)] for word in ("kind", "class"))
    rows = columns(**readings, kind=kinds, label=classes)
    write(rows * 2)
    build("t.csv", "--no-prune", "--type", "kind=category")
    run("avr-gcc", "-mmcu=atmega1284p", "-std=c99", *STRICT, "-Wno-unused", "-c", "-xc", "t.h")
    assert chip_answers(chip, rows[-1::-12]) == classes[-1::-12]


@CHIPS
def test_the_self_test_passes_on_the_board_and_catches_an_edit(chip, tmp_path):
    write(machines(300))
    build("t.csv", "--confidence")
    need("gcc")
    treegen("verify", "t.tree.json", "--self-test")
    program = '#include "t_selftest.h"', "int32_t got; say(t_selftest(&got));"
    assert on_chip(chip, *program) == [0]
    write((tmp_path / "t.h").read_text().replace("leaf(T_CLASS_HOT", "leaf(T_CLASS_GOOD"), "t.h")
    assert on_chip(chip, *program)[0] > 0
