"""Runs the generated files on disk, and holds their answers against the model's."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from treegen.codegen.language import Dialect, Language
from treegen.codegen.languages import SUFFIXES, back_end, code_path
from treegen.codegen.seal import as_written, is_generated, is_intact
from treegen.codegen.toolchain import ToolFailed, check_host, host_compiler, run
from treegen.codegen.verify.probes import Probe
from treegen.codegen.verify.trials import Trial, cases, class_code, trial_of
from treegen.errors import InputError
from treegen.model.decide import NO_ANSWER
from treegen.model.model import Model
from treegen.model.schema import Cell
from treegen.templating import render
from treegen.text import printable, quoted, shortened

_PENDING = "-"  # a driver's line for a sample that ends no window


class Verdict(NamedTuple):
    file: str
    probes: int
    problem: str | None = None
    input: dict[str, Cell] | None = None


def verify(model: Model, folder: Path, compiler: str | None = None) -> list[Verdict]:
    paths = {language: code_path(folder, model.name, language) for language in SUFFIXES}
    present = {
        language: path
        for language, path in paths.items()
        if path.is_file()
        and (language in model.options.lang or is_generated(as_written(path.read_bytes())))
    }
    if not present:
        raise InputError(
            f"There is no {printable(paths[model.options.lang[0]])}. `treegen emit` writes it."
        )
    trial = trial_of(model)
    verdicts = [
        Verdict(str(paths[language]), 0, "the file is missing")
        for language in model.options.lang
        if language not in present
    ]
    for name, path in present.items():
        verdicts.append(_File(model, back_end(name), path, compiler).verdict(trial))
    return verdicts


class _File:
    def __init__(self, model: Model, language: Language, path: Path, compiler: str | None) -> None:
        self._model, self._language, self._path = model, language, path
        self._code: Dialect = language.dialect(model)
        self._compiler = language.compiler and host_compiler(language.compiler, compiler)
        self._facts = self._code.facts()

    def verdict(self, trial: Trial) -> Verdict:
        """A wrong answer comes first, since it can be shown; then a wrong name; then age."""
        chosen = list(cases(self._code, trial))
        steps = (step for case in chosen for step in [*case.steps, (0, 0)])
        try:
            holds, *answers = self._run(trial, "".join(map(_line, steps)), len(chosen) + 1)
        except ToolFailed as error:
            return Verdict(str(self._path), 0, self._stale() or str(error))
        for (probe, _), line in zip(chosen, answers, strict=True):
            if line != self._expected(probe, trial):
                return self._mismatch(probe, trial, line, len(chosen))
        if "0" in holds:
            fact = shortened(printable(self._facts[holds.index("0")]), 200)
            return Verdict(str(self._path), len(chosen), f"differs from the model, in which {fact}")
        return Verdict(str(self._path), len(chosen), self._stale())

    def _stale(self) -> str | None:
        """Probes of this model can miss a test that only another has, but its text cannot hide."""
        text = as_written(self._path.read_bytes())
        if is_intact(text) and text != self._code.source():
            return "was generated from another model, or by another release of treegen"
        return None

    def _run(self, trial: Trial, steps: str, lines: int) -> list[str]:
        model, driver = self._model, self._language.driver
        text = render(
            f"{self._code.language}/{driver}",
            name=model.name,
            code=self._code,
            trial=trial,
            facts=self._facts,
            confidence=model.options.confidence,
            unknown=class_code(model, NO_ANSWER),
        )
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "generated").mkdir()  # so that no model's name clashes with the driver's
            shutil.copyfile(self._path, folder / "generated" / (model.name + self._path.suffix))
            (folder / driver).write_text(text, encoding="utf-8")
            output = self._output(folder, steps).splitlines()
        if len(output) < lines:
            raise ToolFailed("it ended without giving its answers")
        return output[-lines:]

    def _output(self, folder: Path, steps: str) -> str:
        driver = self._language.driver
        if not self._compiler or not self._language.compiler:
            return run([sys.executable, "-I", "-B", driver], folder, steps)
        try:
            run([*self._compiler, driver, "-o", "verify.exe"], folder)
            return run([str(folder / "verify.exe")], folder, steps)
        except ToolFailed:
            check_host(self._compiler, self._language.compiler, folder / driver)
            raise

    def _expected(self, probe: Probe, trial: Trial) -> str:
        if probe.answer is None:
            return _PENDING
        confidence = probe.confidence * self._model.options.confidence
        return f"{class_code(self._model, probe.answer)} {confidence}"

    def _mismatch(self, probe: Probe, trial: Trial, line: str, count: int) -> Verdict:
        names = {str(value.code): quoted(value.label) for value in self._model.schema.label.values}
        names |= {str(class_code(self._model, NO_ANSWER)): "no answer", _PENDING: "nothing yet"}
        codes = (each.partition(" ")[0] for each in (line, self._expected(probe, trial)))
        said, meant = (names.get(code, f"the unknown class {quoted(code)}") for code in codes)
        problem = f"gives {said} where the model gives {meant}"
        if said == meant:
            problem = f"gives another confidence than the model's {probe.confidence}"
        if trial.is_stream:
            sample = next(at for at, each in enumerate(trial.probes, 1) if each is probe)
            problem += f", at sample {sample:,} of a stream"
        cells = {column.name: column.cell(probe.keys[at]) for at, column in trial.columns.items()}
        return Verdict(str(self._path), count, problem, cells)


def _line(step: tuple[int, Cell]) -> str:
    field, cell = step
    return f"{-field} 0\n" if cell is None else f"{field} {json.dumps(cell)}\n"
