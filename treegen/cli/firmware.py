"""`treegen verify` and `treegen size`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from treegen.cli import options as shared
from treegen.cli.terminal import note, progress, say, say_json
from treegen.errors import CheckFailed, InputError
from treegen.model.flags import emit_command
from treegen.text import counted, printable
lazy from treegen.codegen.size import measure
lazy from treegen.codegen.verify.files import FileCheck, verify_files
lazy from treegen.model.file.load import load
lazy from treegen.pipeline.write.outputs import write_self_test


def verify(
    model_file: shared.ModelFile,
    self_test: Annotated[
        bool,
        typer.Option(
            "--self-test", help="Also write the probes as NAME_selftest.h, for the board."
        ),
    ] = False,
    compiler: shared.Compiler = None,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """Run the generated files beside a model, and compare their answers with it."""
    model = load(model_file)
    with progress(["verifying"]):
        checks = verify_files(
            model, model_file.parent, compiler, emit_command(model_file, "--no-pictures")
        )
    wrong = [check for check in checks if check.problem]
    if self_test and not wrong:
        for text in write_self_test(model, model_file.parent, force):
            note(text)
    if json:
        say_json({"ok": not wrong, "files": [check._asdict() for check in checks]})
    else:
        say(line for check in checks for line in _check_lines(check))
    if wrong:
        command = emit_command(model_file, "--no-pictures --force")
        raise CheckFailed(f"The code does not match the model. {command} writes it anew.")


def _check_lines(check: FileCheck) -> Iterator[str]:
    agreement = f"agrees with the model on {counted(check.probes, 'probe')}"
    yield f"{printable(check.file)}: {check.problem or agreement}"
    for name, cell in (check.input or {}).items():
        yield printable(f"    {name} = {'?' if cell is None else cell}")


def size(
    model_file: shared.ModelFile,
    mcu: Annotated[
        str | None,
        typer.Option(metavar="CHIP", help="Such as atmega328p, cortex-m0plus or rv32imac."),
    ] = None,
    compiler: shared.Compiler = None,
    json: shared.Json = False,
) -> None:
    """Measure a model's flash, RAM and stack with the chip's real compiler."""
    model = load(model_file)
    if (chip := mcu or model.options.mcu) is None:
        raise InputError("Name the chip with --mcu, such as --mcu atmega328p.")
    with progress(["compiling"]):
        measured = measure(model, chip, compiler)
    if json:
        say_json({"mcu": chip, **measured._asdict()})
    else:
        say([f"{chip}: {measured}"])
