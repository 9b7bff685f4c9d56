import re
from pathlib import Path

import pytest

import treegen
from tests.support.commands import ROOT, build, lacking, need, run
from tests.support.generated import STRICT, answers, with_edge_cases
from tests.support.tables import AWKWARD_TEXTS, columns, machines, write

AVR = ("avr-gcc", "-mmcu=atmega328p")
M0 = ("arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb")
RV32 = ("riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32", "-ffreestanding")
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")


def every_kind():
    gaps = [machines(1, seed)[0] | {"heat": None, "load": None, "door": None} for seed in range(9)]
    rows = machines(150, noise=0.2) + gaps
    return [{"gear": at % 3 - 1, "big": at % 5 << 40} | row for at, row in enumerate(rows)]


@pytest.fixture(scope="module")
def headers():
    """Models of every form, by name."""
    awkward = [dict.fromkeys(AWKWARD_TEXTS, text) | {"y": text} for text in AWKWARD_TEXTS * 2]
    full = {"no_prune": True, "type": {"gear": "category"}}
    models = [
        treegen.train(every_kind(), name="plain", **full),
        treegen.train(every_kind(), name="sure", confidence=True, unknown="hot", **full),
        treegen.train(every_kind(), name="classic", classic=True, drop=["heat", "load"]),
        treegen.train(every_kind(), name="leaf", max_depth=0),
        treegen.train(awkward, "y", name="awkward"),
        treegen.load(ROOT / "examples/mushrooms.tree.json"),
    ]
    return {each.model.name: each.emit("c") for each in models}


def caller(headers, before=""):
    """A file that includes each header twice, and uses it."""
    for name, text in headers.items():
        write(text, f"{name}.h")
    uses = (
        f'#include "{n}.h"\n#include "{n}.h"\n'
        f"int use_{n}(const {n}_input_t *in) {{ return {n}_predict(in); }}\n"
        f"int new_{n}(void) {{ {n}_input_t in = {n.upper()}_INPUT_INIT; return use_{n}(&in); }}\n"
        for n in headers
    )
    write(before + "".join(uses), "use.c")
    return "use.c"


@pytest.mark.parametrize("dialect", ["c -std=c99", "c -std=c11", "c++ -std=c++11"])
@pytest.mark.parametrize("compiler", [("gcc",), ("clang",), AVR, M0, RV32], ids=lambda c: c[0])
def test_no_compiler_warns(headers, compiler, dialect):
    if compiler == ("gcc",) and "c++" in dialect:
        need("g++")
    done = run(*compiler, *STRICT, "-Os", "-x", *dialect.split(), "-c", caller(headers))
    assert not done.stderr


def test_no_warning_after_arduino_h(headers):
    if not ARDUINO.exists():
        lacking("arduino-core-avr")
    folders = [f"-I{ARDUINO / part}" for part in ("cores/arduino", "variants/standard")]
    source = caller(headers, before="#include <Arduino.h>\n")
    flags = (*STRICT, "-Wno-error", "-Os", "-DF_CPU=8000000", "-xc++", "-std=gnu++11")
    warned = re.findall(r"(\S+):\d+:\d+: warning", run(*AVR, *flags, *folders, "-c", source).stderr)
    assert all(path.startswith("/usr/") for path in warned)  # the core has some of its own


def test_a_header_compiles_alone_and_in_two_files_of_one_program(headers):
    write('#include "plain.h"\nint main(void) { return PLAIN_UNKNOWN + 1; }\n', "main.c")
    run("gcc", *STRICT, "main.c", caller(headers), "-o", "main")
    assert set(re.findall(r"#include (\S+)", headers["sure"])) == {"<stdbool.h>", "<stdint.h>"}


@pytest.mark.parametrize("level", ["-O0", "-Os", "-O2"])
@pytest.mark.parametrize("compiler", [AVR, M0], ids=lambda c: c[0])
def test_the_object_needs_no_library_and_no_ram(headers, compiler, level):
    for name in ("plain", "sure", "mushrooms"):
        write(
            f"{headers[name]}int use(const {name}_input_t *in) {{ return {name}_predict(in); }}",
            "u.c",
        )
        run(*compiler, level, "-c", "u.c")
        symbols = run(compiler[0].replace("gcc", "nm"), "u.o").stdout
        assert not re.findall(r" [UbBdD] \S+", symbols), name


@pytest.mark.parametrize(
    "compiler",
    [
        ("gcc", "-O0"),
        ("gcc", "-Os"),
        ("gcc", "-O2", "-ffast-math"),
        ("clang", "-O2", "-ffast-math"),
        ("gcc", "-O1", "-fsanitize=undefined", "-fno-sanitize-recover=all"),
    ],
    ids=" ".join,
)
def test_special_floats_are_right_under_any_flags(compiler):
    cells = {"x": [-2.5, -0.5, 0.5, 2.5, 7.5, 7.5, 7.5], "y": [1.5] * 4 + [None, -1.5, 1.5]}
    rows = write(columns(**cells, label=list("abcdefg")) * 3)
    build()
    found = answers(with_edge_cases(rows[:7]), compiler=compiler)
    assert found[:7] == list("abcdefg")
    assert None in found


def test_cppcheck_finds_nothing_and_the_docs_list_every_misra_deviation(headers):
    check = ("cppcheck", "--quiet", "--force", "--std=c99", "--template={id}", caller(headers))
    assert not run(*check, "--enable=warning,performance,portability").stderr
    findings = run(*check, "--enable=style", "--addon=misra", "--suppress=*:use.c").stderr
    broken = set(re.findall(r"misra-c2012-([\d.]+)", findings))
    documented = re.findall(r"^\| (\d+\.\d+) \|", (ROOT / "docs/firmware.md").read_text(), re.M)
    assert broken == set(documented)
