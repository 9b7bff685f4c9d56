"""Flash from treegen's own compiler code, and time from simulators."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn.arm_const import UC_ARM_REG_LR, UC_ARM_REG_R0, UC_ARM_REG_SP

from treegen.codegen.size import SIZE_FLAGS, Linker, added_size
from treegen.codegen.toolchain import ToolFailed, cross_compiler, run

AVR, M0 = "atmega1284p", "cortex-m0plus"
_LIBRARIES = ("-Wl,--start-group", "-lm", "-lc", "-lgcc", "-Wl,--end-group")
_AVR_RAM = 12_000  # of its 16 KB, leaving room for the driver
_MEMORY = 1 << 24


class Program(NamedTuple):
    header: str
    input_type: str
    body: str  # classifies `in`, a pointer to an input, and returns an int
    inputs: list[str]  # the insides of initialisers
    answers: list[int]  # the model's, for those inputs
    cxx: bool = False


class Cost(NamedTuple):
    flash: float
    ram: float
    time: float  # for each call: cycles on AVR, instructions on Cortex-M0+


def cost(program: Program, chip: str) -> Cost | None:
    """None where the program does not compile for the chip, or does not fit."""
    dialect = ("-xc++", "-std=gnu++17", "-fno-exceptions") if program.cxx else ("-std=gnu99",)
    linker = Linker(tuple(cross_compiler(chip)), dialect, _LIBRARIES)
    try:
        flash, ram, *_ = added_size(_source(program, f"{{ {program.body} }}"), linker)
        if chip == AVR and ram > _AVR_RAM:
            return None
        wrong, time = _simulated(program, program.body, linker, chip)
    except ToolFailed:
        return None
    if wrong > len(program.inputs) // 20:  # peers round their thresholds, which moves a few rows
        raise RuntimeError(f"On {chip}, {wrong} answers differ from the model's: {program.body}")
    idle = _simulated(program, "return 0;", linker, chip)[1]
    return Cost(flash, ram, (time - idle) / len(program.inputs))


def _source(program: Program, ending: str) -> str:
    return (
        f"#include <math.h>\n#include <stdint.h>\n{program.header}\n"
        f"typedef {program.input_type} input_t;\n"
        f"""{'extern "C"' * program.cxx} int treegen_call(const input_t *in){ending}\n"""
    )


def _simulated(program: Program, body: str, linker: Linker, chip: str) -> tuple[int, int]:
    """The wrong answers, and the time of the whole run."""
    inputs = ",\n".join(f"{{{each}}}" for each in program.inputs)
    sources = {
        "call.c": _source(program, f"{{ {body} }}"),
        "inputs.h": _source(program, ";")
        + f"static const input_t inputs[] PROGMEM = {{{inputs}}};\n"
        + f"static const int answers[] = {{{', '.join(map(str, program.answers))}}};\n",
    }
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in sources.items():
            Path(scratch, name).write_text(text, encoding="utf-8")
        driver, image = Path(__file__).with_name("driver.c"), Path(scratch, "image")
        # Both files hold the header, and some peers' functions are not static.
        link = ["-Wl,--gc-sections,-z,muldefs", "-lm", *["-nostartfiles", "-emain"] * (chip == M0)]
        flags = [*SIZE_FLAGS, *linker.dialect, "-Wno-narrowing", "-I."]
        run([*linker.compiler, *flags, "call.c", str(driver), *link, "-o", "image"], image.parent)
        return _on_avr(image) if chip == AVR else _on_cortex(image)


def _on_avr(image: Path) -> tuple[int, int]:
    command = ["simavr", "-m", AVR, "-f", "16000000", str(image)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    ((wrong, cycles),) = re.findall(r"=(\d+) (\d+)", done.stdout + done.stderr)
    return int(wrong), int(cycles)


def _on_cortex(image: Path) -> tuple[int, int]:
    chip, instructions = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB), []
    chip.mem_map(0, _MEMORY)
    with image.open("rb") as file:
        elf = ELFFile(file)
        for segment in elf.iter_segments("PT_LOAD"):
            chip.mem_write(segment["p_vaddr"], segment.data())
    chip.reg_write(UC_ARM_REG_SP, _MEMORY)
    chip.reg_write(UC_ARM_REG_LR, 0x101)  # main returns to an address that holds no code
    chip.hook_add(unicorn.UC_HOOK_CODE, lambda _, address, *__: instructions.append(address))
    chip.emu_start(elf["e_entry"], 0x100, count=10_000_000)
    return chip.reg_read(UC_ARM_REG_R0), len(instructions)
