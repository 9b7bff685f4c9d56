"""Measures what a classifier adds to a linked image."""

from __future__ import annotations

import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from treegen.emit.c import C
from treegen.mcu.toolchain import cross_compiler, run
from treegen.model.model import Model
from treegen.templating import render

SIZE_FLAGS = ("-Os", "-ffunction-sections", "-fdata-sections", "-w")
# A classifier too large for its chip is still measured, so that the answer can say by how much.
_LINK_FLAGS = ("-nostdlib", "-Wl,--gc-sections,-e,treegen_call,--noinhibit-exec")
_PADDING = (".persistent", ".noinit", ".stack")  # sections that hold only alignment here


class Size(NamedTuple):
    flash: int
    ram: int
    stack: int

    def __str__(self) -> str:
        return f"{self.flash:,} bytes of flash, {self.ram:,} of static RAM, {self.stack:,} of stack"


class Linker(NamedTuple):
    compiler: tuple[str, ...]
    dialect: tuple[str, ...] = ("-std=c99", "-ffreestanding")
    libraries: tuple[str, ...] = ("-lgcc",)


def measure(model: Model, chip: str, compiler: str | None = None) -> Size:
    caller = render("c/caller.c", name=model.name, confidence=model.options.confidence)
    return added_size(C(model).source() + caller, Linker(tuple(cross_compiler(chip, compiler))))


def added_size(source: str, linker: Linker) -> Size:
    """Of the function `treegen_call` in this source, beyond one that does nothing."""
    full, empty = _linked(source, linker), _empty(linker.compiler)
    return Size(max(full.flash - empty.flash, 0), full.ram - empty.ram, full.stack)


@cache
def _empty(compiler: tuple[str, ...]) -> Size:
    return _linked(render("c/caller.c", name=None), Linker(compiler))


def _linked(source: str, linker: Linker) -> Size:
    with tempfile.TemporaryDirectory() as scratch:
        folder, (compiler, dialect, libraries) = Path(scratch), linker
        (folder / "call.c").write_text(source, encoding="utf-8")
        run([*compiler, *SIZE_FLAGS, *dialect, "-fstack-usage", "-c", "call.c"], folder)
        run([*compiler, *_LINK_FLAGS, "call.o", *libraries, "-o", "call.elf"], folder)
        frames = (folder / "call.su").read_text().splitlines()
        flash = ram = 0
        with (folder / "call.elf").open("rb") as file:
            for section in ELFFile(file).iter_sections():
                flags, size = section["sh_flags"], section["sh_size"]
                if flags & SH_FLAGS.SHF_ALLOC:
                    flash += size * (section["sh_type"] != "SHT_NOBITS")
                    ram += size * bool(flags & SH_FLAGS.SHF_WRITE and section.name not in _PADDING)
        return Size(flash, ram, sum(int(frame.split("\t")[1]) for frame in frames))
