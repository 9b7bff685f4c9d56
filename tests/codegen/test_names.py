"""No model's name clashes with what a compiler's libraries or a Python have already."""

import re
from pathlib import Path

import pytest

from tests.codegen.test_portability import ARDUINO
from tests.support.commands import lacking, report, run, treegen
from tests.support.tables import machines, write
from treegen.codegen.cpp.names import namespace
from treegen.codegen.python.names import module_name
from treegen.model.identifiers import is_model_name

ISO = "assert ctype errno fenv inttypes locale math setjmp signal stdio stdlib string time wchar"
POSIX = "fcntl strings unistd sys/stat sys/time sys/types"
HOSTED = "dirent poll pthread sched termios sys/ioctl sys/select sys/socket sys/wait"
CORE = [f"-I{ARDUINO / part}" for part in ("cores/arduino", "variants/standard")]
AVR = ["avr-g++", "-mmcu=atmega328p", "-DF_CPU=16000000L", "-DDECIMAL_DIG=9", *CORE]


@pytest.mark.parametrize(
    ("compiler", "headers"),
    [
        (["g++"], f"{ISO} {POSIX} {HOSTED}"),
        (["arm-none-eabi-g++", "-D_GNU_SOURCE"], f"{ISO} {POSIX}"),
        (AVR, "Arduino stdio time"),
    ],
    ids=["glibc", "newlib", "arduino"],
)
def test_every_word_of_the_headers_gives_a_namespace_that_compiles(compiler, headers):
    if compiler is AVR and not ARDUINO.exists():
        lacking("arduino-core-avr")
    includes = "".join(f"#include <{name}.h>\n" for name in headers.split())
    write(includes, "all.cpp")
    text = run(*compiler, "-E", "-P", "-dD", "all.cpp").stdout
    words = set(re.findall(r"\b(?:[a-z][a-z0-9_]*|[A-Za-z]+)\b", text))
    assert len(words) > 500
    names = sorted(namespace(word) for word in words if is_model_name(word))
    write(includes + "".join(f"namespace {name} {{}}\n" for name in names), "all.cpp")
    run(*compiler, "-fsyntax-only", "all.cpp")


def test_a_free_name_stays_as_it_is():
    assert [namespace("pump"), module_name("pump"), module_name("alarm")] == ["pump"] * 2 + [
        "alarm"
    ]


def test_no_module_takes_the_name_of_one_that_micropython_has():
    listing = run("micropython", "-c", "help('modules')").stdout.rpartition("Plus any")[0]
    built_in = {word.partition("/")[0] for word in listing.split() if word[0] != "_"}
    assert "gc" in built_in
    assert built_in.isdisjoint(map(module_name, built_in))


@pytest.mark.parametrize("name", ["gc", "machine", "random"])
def test_such_a_module_can_be_imported_beside_the_built_in_one(name):
    write(machines(100))
    words = ("t.csv", "--name", name, "--lang", "python", "--no-pictures")
    assert f"{name}_.py" in report("build", *words)["wrote"]
    script = f"import {name}, {name}_ as t\n"
    script += f"print(hasattr({name}, 'predict'), t.predict({{'heat': 80}}))"
    assert run("micropython", "-c", script).stdout.split() == ["False", "hot"]
    treegen("verify", f"{name}.tree.json")


def test_a_module_that_has_such_a_name_already_is_kept_up_to_date():
    words = ("t.csv", "--name", "machine", "--lang", "python", "--no-pictures")
    write(machines(100))
    treegen("build", *words)
    Path("machine_.py").rename("machine.py")
    write(machines(300, noise=0.3))
    assert report("build", *words)["wrote"] == ["machine.py", "machine.tree.json"]
    treegen("verify", "machine.tree.json")
