import re
import warnings
from pathlib import Path

import pytest

import treegen
from tests.codegen.models import random_model
from tests.support.commands import ROOT, build, lacking, need, run
from tests.support.generated import STRICT, answers, with_edge_cases
from tests.support.tables import AWKWARD_TEXTS, columns, machines, write
from treegen.codegen.languages import source
from treegen.codegen.verify.selftest import self_test

AVR = ("avr-gcc", "-mmcu=atmega328p")
M0 = ("arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb")
RV32 = ("riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32", "-ffreestanding")
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")


def every_kind():
    gaps = [machines(1, seed)[0] | {"heat": None, "load": None, "door": None} for seed in range(9)]
    rows = machines(150, noise=0.2) + gaps
    return [{"gear": at % 3 - 1, "big": at % 5 << 40} | row for at, row in enumerate(rows)]


@pytest.fixture(scope="module")
def models():
    """Of every form, by name."""
    warnings.simplefilter("ignore")  # the awkward values are near misses of each other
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
    made = [random_model(seed, f"made{seed}", 1 + 2 * (seed % 2)) for seed in range(12)]
    return {model.name: model for model in [each.model for each in models] + made}


@pytest.fixture(scope="module")
def headers(models):
    return {name: source(model, "c") for name, model in models.items()}


def cpp_caller(models, before=""):
    for name, model in models.items():
        write(source(model, "cpp"), f"{name}.hpp")
    uses = (
        f'#include "{n}.hpp"\n#include "{n}.hpp"\n'
        f"{n}::Class use_{n}(const {n}::Input &in) {{ return {n}::predict(in); }}\n"
        for n in models
    )
    write(before + "".join(uses), "use.cpp")
    return "use.cpp"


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


@pytest.mark.parametrize("compiler", [("g++",), ("clang",), AVR, M0, RV32], ids=lambda c: c[0])
def test_no_compiler_warns_of_the_cpp(models, compiler):
    flags = ("-Os", "-std=c++11", "-nostdinc++", "-fno-exceptions")
    assert not run(*compiler, *STRICT, *flags, "-c", cpp_caller(models)).stderr


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_no_warning_after_arduino_h(models, headers, language):
    if not ARDUINO.exists():
        lacking("arduino-core-avr")
    folders = [f"-I{ARDUINO / part}" for part in ("cores/arduino", "variants/standard")]
    before = "#include <Arduino.h>\n"
    file = caller(headers, before) if language == "c" else cpp_caller(models, before)
    flags = (*STRICT, "-Wno-error", "-Os", "-DF_CPU=8000000", "-xc++", "-std=gnu++11")
    warned = re.findall(r"(\S+):\d+:\d+: warning", run(*AVR, *flags, *folders, "-c", file).stderr)
    assert all(path.startswith("/usr/") for path in warned)  # the core has some of its own


def test_a_header_compiles_alone_and_in_two_files_of_one_program(headers):
    write('#include "plain.h"\nint main(void) { return PLAIN_UNKNOWN + 1; }\n', "main.c")
    run("gcc", *STRICT, "main.c", caller(headers), "-o", "main")
    assert set(re.findall(r"#include (\S+)", headers["sure"])) == {"<stdbool.h>", "<stdint.h>"}


@pytest.mark.parametrize("level", ["-O0", "-Os", "-O2"])
@pytest.mark.parametrize("compiler", [AVR, M0], ids=lambda c: c[0])
def test_the_object_needs_no_library_and_no_ram(headers, compiler, level):
    for name in ("plain", "sure", "mushrooms", "made1", "made5", "made7"):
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


def test_no_compiler_is_asked_to_divide_by_zero(headers):
    """MSVC refuses that, and takes the header's branch for any other compiler, as this does."""
    write(headers["plain"], "t.h")
    body = "plain_input_t in = PLAIN_INPUT_INIT; return !plain_missing(&in.heat);"
    write(f'#include "t.h"\nint main(void) {{ {body} }}', "main.c")
    other = ("gcc", "-ffreestanding", "-U__GNUC__", "main.c")
    assert not re.search(r"/ *0|__builtin|__asm", run(*other, "-E", "-P").stdout)
    run(*other, "-o", "main")
    run("./main")


def test_sdcc_keeps_no_code_of_a_header_that_is_not_called(headers):
    def code_bytes(text):
        write(f"{text}\nint main(void) {{ return 0; }}\n", "main.c")
        assert not run("sdcc", "--std-c99", "-c", "main.c").stderr
        return re.findall(r"^A CSEG size (\w+)", Path("main.rel").read_text(), re.M)

    assert code_bytes(headers["sure"] + headers["made1"]) == code_bytes("")


@pytest.mark.parametrize("seed", [3, 9])
def test_the_self_test_passes_on_a_simulated_8051(seed):
    model = random_model(seed)
    write(source(model, "c"), "t.h")
    write(self_test(model), "t_selftest.h")
    write(
        '#include "t_selftest.h"\nstatic volatile __xdata __at(0xFFFF) char simulator;\n'
        "int main(void) { int32_t got; char verdict = t_selftest(&got) ? '!' : '~';\n"
        "simulator = 'p'; simulator = verdict; simulator = 's'; return 0; }\n",
        "main.c",
    )
    run("sdcc", "--model-large", "--std-c99", "main.c")
    assert "~" in run("s51", "-I", "if=xram[0xffff]", "-e", "run", "-e", "quit", "main.ihx").stdout


def test_cppcheck_finds_nothing_and_the_docs_list_every_misra_deviation(headers):
    check = ("cppcheck", "--quiet", "--force", "--std=c99", "--template={id}", caller(headers))
    assert not run(*check, "--enable=warning,performance,portability").stderr
    findings = run(*check, "--enable=style", "--addon=misra", "--suppress=*:use.c").stderr
    broken = set(re.findall(r"misra-c2012-([\d.]+)", findings))
    documented = re.findall(r"^\| (\d+\.\d+) \|", (ROOT / "docs/firmware.md").read_text(), re.M)
    assert broken == set(documented)
