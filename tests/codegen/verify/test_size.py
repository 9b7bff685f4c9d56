import pytest

from tests.support.commands import build, need, refused, report, run, snapshot, treegen
from tests.support.tables import machines, write
from treegen.codegen.toolchain import cross_compiler

pytestmark = pytest.mark.usefixtures("one_fold")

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


PLACES = {
    "pointer": ("const t_input_t *in", "", "in"),
    "global": ("void", "extern t_input_t in;", "&in"),
    "local": ("void", "t_input_t in; void fill(t_input_t *); fill(&in);", "&in"),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("chip", ["atmega328p", "cortex-m0plus"])
def test_flash_is_what_the_function_adds_wherever_its_input_is(chip, place):
    write(machines(200, noise=0.2))
    build("t.csv", "--no-prune")
    reported, compiler = size(chip)["flash"], cross_compiler(chip)
    parameter, start, argument = PLACES[place]

    def text_bytes(answer):
        write(f'#include "t.h"\nint f({parameter}) {{ {start} return {answer}; }}', "f.c")
        run(*compiler, "-Os", "-c", "f.c")
        return int(run(compiler[0].replace("gcc", "size"), "f.o").stdout.split()[6])

    added = text_bytes(f"t_predict({argument})") - text_bytes("0")
    assert 0.95 * reported <= added <= reported * (1.03 if place == "local" else 1)


def test_a_cpp_compiler_measures_the_same(mushrooms):
    need("arm-none-eabi-g++")
    words = ("size", "mushrooms.tree.json", "--mcu", "cortex-m0plus")
    in_cpp = report(*words, "--compiler", "arm-none-eabi-g++")["flash"]
    assert in_cpp == pytest.approx(report(*words)["flash"], abs=8)


def test_a_measurement_that_finds_no_classifier_is_an_error(mushrooms):
    need("gcc")
    for compiler in ("gcc -Dtreegen_call=other", "true"):
        words = ("size", "mushrooms.tree.json", "--mcu", "host", "--compiler", compiler)
        assert "nothing to measure" in refused(*words)


def test_chips_are_known_by_their_usual_names_or_refused_with_advice(mushrooms):
    model = "mushrooms.tree.json"
    assert size("cortex-m0+", model)["flash"] == size("cortex-m0plus", model)["flash"]
    for chip in ("atsamd21g18a", "cortex-m99"):
        message = " ".join(refused("size", model, "--mcu", chip).split())
        assert "its core, such as cortex-m0plus" in message
        assert "avr-gcc" not in message


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_compilers_path_keeps_its_backslashes_and_spaces(quote, tmp_path):
    program = tmp_path / r"C:\Program Files\tools\gcc.exe"
    program.touch(0o755)
    command = cross_compiler("esp32", rf"{quote}{program}{quote} -mlongcalls -IC:\sdk\new")
    assert command == [str(program), "-mlongcalls", r"-IC:\sdk\new"]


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
