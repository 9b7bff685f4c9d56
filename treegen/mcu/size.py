"""Measures what a classifier adds to a linked image."""

from __future__ import annotations

import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from treegen.emit.c import header
from treegen.mcu.toolchain import cross_compiler, run
from treegen.model.model import Model
from treegen.templating import render

_FLAGS = (
    *("-Os", "-std=c99", "-ffreestanding", "-ffunction-sections", "-fdata-sections"),
    *("-fstack-usage", "-w"),
)
# A classifier too large for its chip is still measured, so that the answer can say by how much.
_LINK_FLAGS = ("-nostdlib", "-Wl,--gc-sections,-e,treegen_call,--noinhibit-exec")


class Size(NamedTuple):
    flash: int
    ram: int
    stack: int

    def __str__(self) -> str:
        return f"{self.flash:,} bytes of flash, {self.ram:,} of static RAM, {self.stack:,} of stack"


def measure(model: Model, chip: str, compiler: str | None = None) -> Size:
    command = tuple(cross_compiler(chip, compiler))
    caller = render("c/caller.c", name=model.name, confidence=model.options.confidence)
    full, empty = _linked(command, header(model) + caller), _empty(command)
    return Size(max(full.flash - empty.flash, 0), full.ram - empty.ram, full.stack)


@cache
def _empty(command: tuple[str, ...]) -> Size:
    return _linked(command, render("c/caller.c", name=None))


def _linked(command: tuple[str, ...], source: str) -> Size:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "call.c").write_text(source, encoding="utf-8")
        run([*command, *_FLAGS, "-c", "call.c"], folder)
        run([*command, *_LINK_FLAGS, "call.o", "-lgcc", "-o", "call.elf"], folder)
        stack = sum(
            int(line.split("\t")[1]) for line in (folder / "call.su").read_text().splitlines()
        )
        flash = ram = 0
        with (folder / "call.elf").open("rb") as file:
            for section in ELFFile(file).iter_sections():
                if section["sh_flags"] & SH_FLAGS.SHF_ALLOC:
                    flash += section["sh_size"] * (section["sh_type"] != "SHT_NOBITS")
                    is_padding = section.name in (".persistent", ".noinit", ".stack")
                    if section["sh_flags"] & SH_FLAGS.SHF_WRITE and not is_padding:
                        ram += section["sh_size"]
        return Size(flash, ram, stack)
