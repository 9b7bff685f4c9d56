"""Measures what a classifier adds to a linked image."""

import tempfile
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

lazy from elftools.common.exceptions import ELFError
lazy from elftools.elf.constants import SH_FLAGS
lazy from elftools.elf.elffile import ELFFile
lazy from elftools.elf.sections import SymbolTableSection

from treegen.codegen.c.backend import C
from treegen.errors import InputError
from treegen.model.model import Model
from treegen.templating import render
from treegen.text import printable
lazy from treegen.codegen.toolchain import ToolFailed, cross_compiler, run, unknown_chip
lazy from treegen.windows.costs import instructions_a_sample

SIZE_FLAGS = ("-Os", "-ffunction-sections", "-fdata-sections", "-w")
_OWN_FLAGS = ("-fstack-usage", "-fno-lto", "-fno-exceptions")  # these override --compiler's flags
# A classifier too large for its chip is still measured, so that the answer can say by how much.
_LINK_FLAGS = ("-nostdlib", "-Wl,--gc-sections,-e,treegen_call,--noinhibit-exec")
_PADDING = (".persistent", ".noinit", ".stack")  # sections that hold only alignment here


class Size(NamedTuple):
    flash: int
    ram: int
    stack: int
    state: int = 0  # the bytes of a window's state, which the caller owns
    instructions: int = 0  # an estimate of a window's time for each sample, on a Cortex-M0+

    def __str__(self) -> str:
        text = f"{self.flash:,} bytes of flash, {self.ram:,} of static RAM, {self.stack:,} of stack"
        if not self.state:
            return text
        return (
            f"{text}, {self.state:,} for a window's state; a sample takes about "
            f"{self.instructions:,} Cortex-M0+ instructions"
        )


class Linker(NamedTuple):
    compiler: tuple[str, ...]
    dialect: tuple[str, ...] = ("-std=c99", "-ffreestanding")
    libraries: tuple[str, ...] = ("-lgcc",)


def measure(model: Model, chip: str, compiler: str | None = None) -> Size:
    """The size with the input, or a window's state, in a global or behind a pointer: the larger."""
    linker = Linker(tuple(cross_compiler(chip, compiler)))
    try:
        _empty(linker.compiler)
    except ToolFailed as error:
        raise unknown_chip(chip, f"{error} ") from None
    caller = partial(
        render,
        "c/caller.c",
        name=model.name,
        confidence=model.options.confidence,
        has_window=model.window is not None,
    )
    header = C(model).source()
    size = max(added_size(header + caller(is_global=each), linker) for each in (True, False))
    return size._replace(instructions=instructions_a_sample(model)) if model.window else size


def added_size(source: str, linker: Linker) -> Size:
    """What the source's function `treegen_call` adds to an image, compared with an empty one."""
    full, empty = _linked(source, linker), _empty(linker.compiler)
    return full._replace(flash=max(full.flash - empty.flash, 0), ram=full.ram - empty.ram)


@cache
def _empty(compiler: tuple[str, ...]) -> Size:
    return _linked(render("c/caller.c", name=None, is_global=False), Linker(compiler))


def _linked(source: str, linker: Linker) -> Size:
    with tempfile.TemporaryDirectory() as scratch:
        folder, (compiler, dialect, libraries) = Path(scratch), linker
        (folder / "call.c").write_text(source, encoding="utf-8")
        run([*compiler, *SIZE_FLAGS, *dialect, *_OWN_FLAGS, "-c", "call.c"], folder)
        run([*compiler, *_LINK_FLAGS, "call.o", *libraries, "-o", "call.elf"], folder)
        try:
            frames = (folder / "call.su").read_text(encoding="utf-8").splitlines()
            state = _symbols(folder / "call.o").get("treegen_state", 0)
            symbols, (flash, ram) = _symbols(folder / "call.elf"), _sections(folder / "call.elf")
        except OSError, ELFError:
            symbols = {}
    if "treegen_call" not in symbols:
        raise InputError(
            f"{printable(Path(compiler[0]).name)} gave no ELF image with the classifier in it, so "
            "there is nothing to measure. Name a GCC or Clang for the chip with --compiler."
        )
    stack = sum(int(frame.split("\t")[1]) for frame in frames)
    return Size(flash, ram, stack, state)


def _symbols(path: Path) -> dict[str, int]:
    """The size in bytes of each symbol that the file defines."""
    with path.open("rb") as file:
        tables = (s for s in ELFFile(file).iter_sections() if isinstance(s, SymbolTableSection))
        symbols = (symbol for table in tables for symbol in table.iter_symbols())
        return {each.name: each["st_size"] for each in symbols if each["st_shndx"] != "SHN_UNDEF"}


def _sections(path: Path) -> tuple[int, int]:
    """The bytes of flash, and of RAM."""
    flash = ram = 0
    with path.open("rb") as file:
        for section in ELFFile(file).iter_sections():
            flags, size = section["sh_flags"], section["sh_size"]
            if not flags & SH_FLAGS.SHF_ALLOC:
                continue
            if section["sh_type"] != "SHT_NOBITS":
                flash += size
            if flags & SH_FLAGS.SHF_WRITE and section.name not in _PADDING:
                ram += size
    return flash, ram
