"""What C++ and Rust add to C: types that refuse a wrong value."""

from pathlib import Path

import pytest

from tests.support.commands import build, need, report, run
from tests.support.generated import STRICT, lint
from tests.support.tables import AWKWARD_TEXTS, machines, write
from treegen.codegen.size import Linker, added_size
from treegen.codegen.toolchain import cross_compiler

pytestmark = pytest.mark.usefixtures("one_fold")

TYPED = ("--lang", "cpp", "--lang", "rust")
CLASHING = [
    *("Class", "Input", "Option", "Self", "self", "type", "fn", "None", "Some", "no answer"),
    *("a 1", "a1", "1 2", "12 ", "B101", "window", "detail", "unset", "uses", "rank", "answer"),
]


@pytest.fixture
def typed(mushrooms):
    report("emit", "mushrooms.tree.json", "--no-pictures", "--lang", "c", *TYPED)


def cpp(body, status=0):
    write(f'#include "mushrooms.hpp"\nusing namespace mushrooms;\nint main() {{{body}}}', "m.cpp")
    return run("g++", "-std=c++11", *STRICT, "m.cpp", "-o", "m", status=status)


def rust(body, status=0):
    write(f"mod mushrooms;\nuse mushrooms::*;\nfn main() {{{body}}}", "m.rs")
    return run("rustc", "-Dwarnings", "m.rs", "-o", "m", status=status)


def test_cpp_as_the_docs_give_it(typed):
    cpp(
        "Input in; if (predict(in) != Class::kNoAnswer) return 1;"
        "in.odor = Odor::kNone; in.spore_print_color = SporePrintColor::kGreen;"
        "return predict(in) != Class::kPoisonous;"
    )
    run("./m")
    assert "cannot convert" in cpp("Input in; in.odor = SporePrintColor::kGreen;", 1).stderr


def test_rust_as_the_docs_give_it(typed):
    rust(
        "assert_eq!(predict(&Input::default()), None);"
        "let input = Input { odor: Some(Odor::Foul), ..Default::default() };"
        'assert_eq!(predict(&input).map(Class::name), Some("poisonous"));'
    )
    run("./m")
    wrong = "let _ = Input { odor: Some(SporePrintColor::Green), ..Default::default() };"
    assert "mismatched types" in rust(wrong, 1).stderr


def test_rust_needs_neither_std_nor_unsafe(typed):
    write("#![no_std]\n#![forbid(unsafe_code)]\npub mod mushrooms;\n", "lib.rs")
    assert not run("rustc", "-Dwarnings", "--crate-type=lib", "--emit=metadata", "lib.rs").stderr


@pytest.mark.parametrize("chip", ["atmega328p", "cortex-m0plus"])
@pytest.mark.parametrize("options", [["--no-prune"], ["--trees", "8"]])
def test_cpp_takes_the_flash_of_c(chip, options):
    need("avr-gcc" if chip.startswith("at") else "arm-none-eabi-gcc")
    write(machines(300, noise=0.1))
    build("t.csv", *options, "--lang", "cpp")
    linker = Linker(tuple(cross_compiler(chip)))
    call = "int treegen_call(const t_input_t *in) { return t_predict(in); }"
    in_c = added_size(Path("t.h").read_text() + call, linker)
    call = 'extern "C" int treegen_call(const t::Input &in) { return (int)t::predict(in); }'
    linker = linker._replace(dialect=("-xc++", "-std=c++11"))
    in_cpp = added_size(Path("t.hpp").read_text() + call, linker)
    assert in_cpp.flash <= 1.05 * in_c.flash
    assert in_cpp.ram == 0


@pytest.mark.parametrize("name", ["t", "log", "int", "verify", "generated"])
def test_any_name_or_value_gets_its_own_identifier(name):
    for program in ("gcc", "g++", "rustc"):
        need(program)
    texts = AWKWARD_TEXTS + CLASHING if name == "t" else CLASHING[:3]
    rows = [{n: text if n == text else "plain" for n in texts} | {"y": text} for text in texts]
    write([row | {"all": row["y"]} for row in rows] * 2)
    stated = ["--rule", 'all = "*/": not "\\\\N"'] * (name == "t")
    words = ("--header", "--label", "y", "--no-prune", "--type", "all=category", "--no-pictures")
    languages = ("--lang", "c", "--lang", "python", *TYPED)
    report("build", "t.csv", "--name", name, *words, *languages, *stated)
    assert len(report("verify", f"{name}.tree.json")["files"]) == 4
    for suffix in (".h", ".hpp", ".rs"):
        lint(Path(name + suffix))
    write(f'#include <math.h>\n#include "{name}.hpp"\n', "use.cpp")
    run("g++", *STRICT, "-c", "use.cpp")
