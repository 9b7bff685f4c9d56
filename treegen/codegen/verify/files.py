"""Runs the generated files on disk, and compares their answers with the model's."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from treegen.codegen.backend import Backend
from treegen.codegen.languages import SUFFIXES, backend_for, code_path
from treegen.codegen.seal import as_written, is_generated, is_intact
from treegen.codegen.toolchain import ToolFailed, check_host, host_compiler, run
from treegen.codegen.verify.driver import DriverCommand, ProbeSet, cases, class_code, probe_set_of
from treegen.codegen.verify.probes import Probe
from treegen.errors import InputError
from treegen.model.decide import NO_ANSWER
from treegen.model.model import Model
from treegen.model.schema import Cell
from treegen.templating import render
from treegen.text import printable, quoted, shortened

_PENDING = "-"  # a driver's line for a sample that ends no window


class FileCheck(NamedTuple):
    """The result for one file. If there is a problem, `input` may show it."""

    file: str
    probes: int
    problem: str | None = None
    input: dict[str, Cell] | None = None


def verify_files(
    model: Model, folder: Path, compiler: str | None = None, emit: str = "`treegen emit`"
) -> list[FileCheck]:
    """`emit` is the command to offer if there is no file to verify."""
    paths = {language: code_path(folder, model.name, language) for language in SUFFIXES}
    present = {
        language: path
        for language, path in paths.items()
        if path.is_file()
        and (language in model.options.lang or is_generated(as_written(path.read_bytes())))
    }
    if not present:
        raise InputError(
            f"There is no {printable(paths[model.options.lang[0]])}. {emit} writes it."
        )
    probe_set = probe_set_of(model)
    checks = [
        FileCheck(str(paths[language]), 0, "the file is missing")
        for language in model.options.lang
        if language not in present
    ]
    for name, path in present.items():
        checks.append(_File(backend_for(model, name), path, compiler).check(probe_set))
    return checks


class _File:
    def __init__(self, code: Backend, path: Path, compiler: str | None) -> None:
        self._model, self._code, self._path = code.model, code, path
        self._compiler = code.compiler and host_compiler(code.compiler, compiler)
        self._facts = self._code.facts()

    def check(self, probe_set: ProbeSet) -> FileCheck:
        """Reports a wrong answer first, since it has an example, then a wrong name, then a stale
        file.
        """
        chosen = list(cases(self._code, probe_set))
        commands = (command for case in chosen for command in [*case.commands, (0, 0)])
        try:
            holds, *answers = self._run(probe_set, "".join(map(_line, commands)), len(chosen) + 1)
        except ToolFailed as error:
            return FileCheck(str(self._path), 0, self._stale() or str(error))
        for (probe, _), line in zip(chosen, answers, strict=True):
            if line != self._expected(probe, probe_set):
                return self._mismatch(probe, probe_set, line, len(chosen))
        if "0" in holds:
            fact = shortened(printable(self._facts[holds.index("0")]), 200)
            return FileCheck(
                str(self._path), len(chosen), f"differs from the model, in which {fact}"
            )
        return FileCheck(str(self._path), len(chosen), self._stale())

    def _stale(self) -> str | None:
        """Compares the text too, since probes can miss a test that only another model has."""
        text = as_written(self._path.read_bytes())
        if is_intact(text) and text != self._code.source():
            return "was generated from another model, or by another release of treegen"
        return None

    def _run(self, probe_set: ProbeSet, commands: str, lines: int) -> list[str]:
        model, driver = self._model, self._code.driver
        text = render(
            f"{self._code.language}/{driver}",
            name=model.name,
            code=self._code,
            probe_set=probe_set,
            facts=self._facts,
            confidence=model.options.confidence,
            unknown=class_code(model, NO_ANSWER),
        )
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "generated").mkdir()  # so that no model's name clashes with the driver's
            shutil.copyfile(self._path, folder / "generated" / (model.name + self._path.suffix))
            (folder / driver).write_text(text, encoding="utf-8")
            output = self._output(folder, commands).splitlines()
        if len(output) < lines:
            raise ToolFailed("it ended without giving its answers")
        return output[-lines:]

    def _output(self, folder: Path, commands: str) -> str:
        driver = self._code.driver
        if not self._compiler or not self._code.compiler:
            return run([sys.executable, "-I", "-B", driver], folder, commands)
        try:
            run([*self._compiler, driver, "-o", "verify.exe"], folder)
            return run([str(folder / "verify.exe")], folder, commands)
        except ToolFailed:
            check_host(self._compiler, self._code.compiler, folder / driver)
            raise

    def _expected(self, probe: Probe, probe_set: ProbeSet) -> str:
        if probe.answer is None:
            return _PENDING
        confidence = probe.confidence if self._model.options.confidence else 0
        return f"{class_code(self._model, probe.answer)} {confidence}"

    def _mismatch(self, probe: Probe, probe_set: ProbeSet, line: str, count: int) -> FileCheck:
        names = {str(value.code): quoted(value.label) for value in self._model.schema.label.values}
        names |= {str(class_code(self._model, NO_ANSWER)): "no answer", _PENDING: "nothing yet"}
        codes = (each.partition(" ")[0] for each in (line, self._expected(probe, probe_set)))
        said, meant = (names.get(code, f"the unknown class {quoted(code)}") for code in codes)
        problem = f"gives {said} where the model gives {meant}"
        if said == meant:
            problem = f"gives another confidence than the model's {probe.confidence}"
        if probe_set.is_stream:
            sample = next(at for at, each in enumerate(probe_set.probes, 1) if each is probe)
            problem += f", at sample {sample:,} of a stream"
        cells = {
            column.name: column.cell(probe.keys[at]) for at, column in probe_set.columns.items()
        }
        return FileCheck(str(self._path), count, problem, cells)


def _line(command: DriverCommand) -> str:
    field, cell = command
    return f"{-field} 0\n" if cell is None else f"{field} {json.dumps(cell)}\n"
