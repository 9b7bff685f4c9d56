"""Probes as a C header: a known-answer test for the board."""

from collections.abc import Iterator

from treegen.codegen import seal
from treegen.codegen.c import text as c_text
from treegen.codegen.c.dialect import C
from treegen.codegen.verify.trials import Trial, cases, class_code, trial_of
from treegen.model.model import Model
from treegen.templating import render

_MOST_STEPS = 3_000  # of 6 bytes or 10: with the header they fit an ATmega328P's 32 KB
_ANSWER, _CONFIDENCE, _PUSH = 0, 32767, 32766  # kinds of step, beside those that set a field

type Row = list[tuple[int, int]]


def self_test(model: Model) -> str:
    code, trial = C(model), trial_of(model)
    rows = _stream(code, trial) if trial.is_stream else _inputs(code, trial)
    wide = any(not -(2**31) <= number < 2**31 for row in rows for _, number in row)
    text = render(
        "c/selftest.h",
        seal=seal.BLANK,
        name=model.name,
        code=code,
        trial=trial,
        kinds={"confidence": _CONFIDENCE, "push": _PUSH},
        number_type="int64_t" if wide else "int32_t",
        confidence=model.options.confidence and not trial.is_stream,
        rows=[[(kind, c_text.integer(number)) for kind, number in row] for row in rows],
    )
    return seal.sealed(text)


def _inputs(code: C, trial: Trial) -> list[Row]:
    """All probes if they fit, or else ever fewer, evenly spread."""
    while True:
        rows = list(_rows(code, trial))
        if (steps := sum(map(len, rows))) <= _MOST_STEPS or len(trial.probes) == 1:
            return rows
        trial = trial._replace(probes=trial.probes[:: steps // _MOST_STEPS + 1])


def _stream(code: C, trial: Trial) -> list[Row]:
    """The windows from the first on, while they fit."""
    rows: list[Row] = []
    steps = 0
    for row in _rows(code, trial):
        if (steps := steps + len(row)) > _MOST_STEPS and rows:
            break
        rows.append(row)
    return rows


def _rows(code: C, trial: Trial) -> Iterator[Row]:
    """For each answer: the steps that lead to it, then what to expect."""
    row: Row = []
    for probe, steps in cases(code, trial):
        row += [(-step, 0) if cell is None else (step, int(cell)) for step, cell in steps]
        if probe.answer is None:
            pushed = row.pop()[1] if row and row[-1][0] == _PUSH else 0
            row.append((_PUSH, pushed + 1))
            continue
        if code.model.options.confidence and not trial.is_stream:
            row.append((_CONFIDENCE, probe.confidence))
        yield [*row, (_ANSWER, class_code(code.model, probe.answer))]
        row = []
