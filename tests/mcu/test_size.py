import pytest

from tests.support.commands import build, need, refused, report, run, snapshot, treegen
from tests.support.tables import machines, write

COMPILERS = {"at": "avr-gcc", "co": "arm-none-eabi-gcc", "rv": "riscv64-unknown-elf-gcc"}


def size(chip, model="t.tree.json"):
    need(COMPILERS[chip[:2]])
    return report("size", model, "--mcu", chip)


@pytest.mark.parametrize(
    "chip",
    [
        "atmega328p",
        "atmega1284p",
        "atmega2560",
        "attiny85",
        "cortex-m0plus",
        "cortex-m4",
        "rv32imac",
    ],
)
def test_mushrooms_are_small_and_take_no_ram(chip, mushrooms):
    measured = size(chip, "mushrooms.tree.json")
    assert 40 < measured["flash"] < 160
    assert measured["ram"] == 0
    assert measured["stack"] <= 16


def test_flash_is_what_the_function_adds(mushrooms):
    def text_bytes(body):
        write(f'#include "mushrooms.h"\nint f(const mushrooms_input_t *in) {{{body}}}', "f.c")
        run("avr-gcc", "-mmcu=atmega328p", "-Os", "-c", "f.c")
        return int(run("avr-size", "f.o").stdout.split()[6])

    added = text_bytes("return mushrooms_predict(in);") - text_bytes("return 0;")
    assert size("atmega328p", "mushrooms.tree.json")["flash"] == added


def test_a_missing_compiler_is_named_with_its_package(mushrooms, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt install gcc-avr" in refused("size", "mushrooms.tree.json", "--mcu", "atmega328p")
    assert "gcc-arm-none-eabi" in refused("build", "mushrooms.csv", "--mcu", "cortex-m4")


def test_another_compiler_can_be_named(mushrooms):
    need("gcc")
    assert "--compiler" in refused("size", "mushrooms.tree.json", "--mcu", "host")
    assert report("size", "mushrooms.tree.json", "--mcu", "host", "--compiler", "gcc")["flash"] > 0


@pytest.mark.parametrize("budget", [40, 55])
def test_max_flash_really_fits(budget):
    write(machines(600))
    build()
    assert size("atmega328p")["flash"] > budget
    built = build("t.csv", "--mcu", "atmega328p", "--max-flash", budget)
    (chosen,) = (offer for offer in built["offers"] if offer["chosen"])
    assert size("atmega328p")["flash"] == chosen["flash"] <= budget
    assert chosen["accuracy"] > built["validation"]["baseline"] / built["validation"]["rows"]
    assert len(built["offers"]) > 1


def test_when_nothing_fits_it_gives_the_smallest_size():
    need("avr-gcc")
    write(machines(200))
    before = snapshot()
    failed = treegen("build", "t.csv", "--mcu", "atmega328p", "--max-flash", 4, status=1)
    assert snapshot() == before
    smallest = failed.stderr.split("takes ")[1].split()[0]
    assert build("t.csv", "--mcu", "atmega328p", "--max-flash", smallest)["leaves"] == 2
