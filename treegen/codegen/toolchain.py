"""Finds the compiler for a chip, and runs it."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from treegen.codegen.backend import Compiler
from treegen.errors import InputError
from treegen.model.options import AVR_CHIPS, check_chip
from treegen.text import printable, quoted

_SECONDS = 600  # only meant to end a tool that hangs


class _Family(NamedTuple):
    chips: str  # a pattern for the start of their names
    compiler: str
    packages: str
    flags: tuple[str, ...]


_RISC_V = ("riscv64-unknown-elf-gcc", "gcc-riscv64-unknown-elf")
_FAMILIES = (
    _Family(AVR_CHIPS, "avr-gcc", "gcc-avr avr-libc", ("-mmcu={chip}",)),
    _Family("cortex-", "arm-none-eabi-gcc", "gcc-arm-none-eabi", ("-mcpu={chip}", "-mthumb")),
    _Family("rv32e", *_RISC_V, ("-march={chip}", "-mabi=ilp32e")),
    _Family("rv32", *_RISC_V, ("-march={chip}", "-mabi=ilp32")),
)


class ToolFailed(InputError):
    """A compiler or a compiled program failed."""


def cross_compiler(chip: str, compiler: str | None = None) -> list[str]:
    """The command for a chip. `compiler` replaces the usual program, and may add flags."""
    check_chip(chip)
    chip = re.sub(r"\+$", "plus", chip)  # Arm writes Cortex-M0+
    family = next((each for each in _FAMILIES if re.match(each.chips, chip)), None)
    flags = [flag.format(chip=chip) for flag in family.flags] if family else []
    if compiler is not None:
        program, *own = _installed(compiler, "Check --compiler.")
        return [program, *flags, *own]
    if family is None:
        raise unknown_chip(chip)
    advice = f"Install it (on Debian: apt install {family.packages}), or name one with --compiler."
    return [*_installed(family.compiler, advice), *flags]


def unknown_chip(chip: str, cause: str = "") -> InputError:
    return InputError(
        f"--mcu {chip} cannot be compiled for. {cause}Name a chip as its compiler does, such as "
        "atmega328p, or else its core, such as cortex-m0plus, cortex-m4 or rv32imac. For another "
        'kind, add --compiler "ITS-GCC ITS-FLAGS".',
        "--mcu",
    )


def host_compiler(compiler: Compiler, option: str | None = None) -> list[str]:
    """The command that builds a program for this computer. `option` is that of --compiler."""
    usual = next(filter(shutil.which, compiler.programs), compiler.programs[0])
    named = option if compiler.takes_option else None
    command = named or os.environ.get(compiler.variable) or usual
    return [*_installed(command, compiler.advice), *compiler.flags]


def check_host(command: list[str], compiler: Compiler, source: Path) -> None:
    """Raises an error if the compiler cannot build even an empty program.

    It overwrites `source`.
    """
    source.write_text(compiler.empty_program, encoding="utf-8")
    try:
        run([*command, source.name, "-o", "empty.exe"], source.parent)
        run([str(source.with_name("empty.exe"))], source.parent)
    except ToolFailed as error:
        raise InputError(
            f"{printable(Path(command[0]).name)} cannot build a program for this computer: "
            f"{error} {compiler.advice}"
        ) from None


def _installed(command: str, advice: str) -> list[str]:
    try:
        program, *flags = _words(command)
    except ValueError:
        raise InputError(f"--compiler {quoted(command)} is not a command.", "--compiler") from None
    if (found := shutil.which(program)) is None:
        raise InputError(f"The compiler {printable(program)} was not found. {advice}")
    return [str(Path(found).absolute()), *flags]


def _words(command: str) -> list[str]:
    """Splits a command into words.

    A backslash is part of a path, as on Windows. So is a space, if that makes a program's name.
    """
    cuts = [len(command), *(found.start() for found in re.finditer(r"\s", command))]
    cut = next((cut for cut in cuts if shutil.which(command[:cut])), 0)
    words = shlex.shlex(command[cut:], posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""
    return [command[:cut], *words] if cut else list(words)


def run(command: list[str], folder: Path, stdin: str = "") -> str:
    program = printable(Path(command[0]).name)
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            input=stdin.encode(),
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ToolFailed(f"{program} did not finish in {_SECONDS} seconds.") from None
    except OSError as error:
        raise ToolFailed(f"{program} cannot be run here ({error.strerror}).") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        errors = [line for line in lines if "error" in line.lower()] or lines
        raise ToolFailed(f"{program} failed: {printable(' '.join(errors[:3])[:500])}")
    return done.stdout.decode(errors="replace")
