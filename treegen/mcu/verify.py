"""Runs the generated files on disk, and holds their answers against the model's."""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from treegen.emit.c import unknown_code
from treegen.emit.languages import SUFFIXES
from treegen.emit.seal import as_written, is_generated
from treegen.errors import InputError
from treegen.mcu.probes import Probe, probes
from treegen.mcu.selftest import cases, confidence, self_test
from treegen.mcu.toolchain import ToolFailed, host_compiler, run
from treegen.model.keys import INVALID, MISSING, float_value
from treegen.model.model import Model
from treegen.model.schema import Cell
from treegen.templating import render
from treegen.text import printable, quoted


class Verdict(NamedTuple):
    file: str
    probes: int
    problem: str | None = None
    input: dict[str, Cell] | None = None


def verify(model: Model, folder: Path, compiler: str | None = None) -> list[Verdict]:
    paths = {language: folder / (model.name + suffix) for language, suffix in SUFFIXES.items()}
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
    inputs = probes(model)
    verdicts = [
        Verdict(str(paths[language]), 0, "the file is missing")
        for language in model.options.lang
        if language not in present
    ]
    for language, path in present.items():
        with tempfile.TemporaryDirectory() as scratch:
            try:
                if language == "c":
                    verdicts.append(_c(model, path, inputs, Path(scratch), host_compiler(compiler)))
                else:
                    verdicts.append(_python(model, path, inputs, Path(scratch)))
            except ToolFailed as error:
                verdicts.append(Verdict(str(path), 0, str(error)))
    return verdicts


def _c(model: Model, path: Path, inputs: list[Probe], folder: Path, compiler: list[str]) -> Verdict:
    chosen = cases(model, inputs)
    shutil.copyfile(path, folder / path.name)
    (folder / f"{model.name}_selftest.h").write_text(self_test(model, chosen), encoding="utf-8")
    (folder / "verify.c").write_text(render("c/verify.c", name=model.name), encoding="utf-8")
    run([*compiler, "-Os", "verify.c", "-o", "verify.exe"], folder)
    wrong, code = map(int, run([str(folder / "verify.exe")], folder).split()[-2:])
    if not wrong:
        return Verdict(str(path), len(chosen))
    labels = {value.code: value.label for value in model.schema.label.values}
    got = None if code == unknown_code(model) else labels.get(code, f"code {code}")
    return _mismatch(model, path, len(chosen), chosen[wrong - 1].probe, got)


def _python(model: Model, path: Path, inputs: list[Probe], folder: Path) -> Verdict:
    columns = model.schema.columns

    @cache
    def cell(at: int, key: int) -> Cell:
        is_float = columns[at].kind == "float" and key not in (MISSING, INVALID)
        return float_value(key) if is_float else columns[at].cell(key)

    rows = [{columns[at].name: cell(at, key) for at, key in probe.keys.items()} for probe in inputs]
    script = render("python/verify.py", confidence=model.options.confidence)
    output = run(
        [sys.executable, "-I", "-B", "-c", script, str(path.resolve())], folder, json.dumps(rows)
    )
    try:
        answers = json.loads(output.splitlines()[-1])
    except (ValueError, IndexError):
        raise ToolFailed("it ended without giving its answers") from None
    for probe, (got, *sureness) in zip(inputs, answers, strict=True):
        if got != model.label(probe.ending) or sureness not in ([], [confidence(probe)]):
            return _mismatch(model, path, len(inputs), probe, got)
    return Verdict(str(path), len(inputs))


def _mismatch(model: Model, path: Path, count: int, probe: Probe, got: object) -> Verdict:
    columns, wanted = model.schema.columns, model.label(probe.ending)
    said, meant = ("no answer" if each is None else quoted(each) for each in (got, wanted))
    problem = f"gives {said} where the model gives {meant}"
    if got == wanted:
        problem = f"gives another confidence than the model's {confidence(probe)}"
    cells = {columns[at].name: columns[at].cell(key) for at, key in probe.keys.items()}
    return Verdict(str(path), count, problem, cells)
