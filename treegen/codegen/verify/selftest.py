"""Probes as a C header: a known-answer test for the board."""

from collections.abc import Iterator

from treegen.codegen import seal
from treegen.codegen.c import text as c_text
from treegen.codegen.c.backend import C
from treegen.codegen.verify.driver import ProbeSet, cases, class_code, probe_set_of
from treegen.model.model import Model
from treegen.templating import render

_MOST_STEPS = 3_000  # of 6 or 10 bytes each, so that they fit an ATmega328P's 32 KB
_ANSWER, _CONFIDENCE, _PUSH = 0, 32767, 32766  # kinds of step, beside those that set a field

type _CaseSteps = list[tuple[int, int]]


def self_test(model: Model) -> str:
    code, probe_set = C(model), probe_set_of(model)
    rows = _stream(code, probe_set) if probe_set.is_stream else _inputs(code, probe_set)
    wide = any(not -(2**31) <= number < 2**31 for row in rows for _, number in row)
    text = render(
        "c/selftest.h",
        seal=seal.BLANK,
        name=model.name,
        code=code,
        probe_set=probe_set,
        kinds={"confidence": _CONFIDENCE, "push": _PUSH},
        number_type="int64_t" if wide else "int32_t",
        confidence=model.options.confidence and not probe_set.is_stream,
        rows=[[(kind, c_text.integer(number)) for kind, number in row] for row in rows],
    )
    return seal.sealed(text)


def _inputs(code: C, probe_set: ProbeSet) -> list[_CaseSteps]:
    """All probes if they fit, and otherwise an evenly spread selection that does."""
    while True:
        rows = list(_rows(code, probe_set))
        if (steps := sum(map(len, rows))) <= _MOST_STEPS or len(probe_set.probes) == 1:
            return rows
        probe_set = probe_set._replace(probes=probe_set.probes[:: steps // _MOST_STEPS + 1])


def _stream(code: C, probe_set: ProbeSet) -> list[_CaseSteps]:
    """The first windows of the stream, as many as fit."""
    rows: list[_CaseSteps] = []
    steps = 0
    for row in _rows(code, probe_set):
        if (steps := steps + len(row)) > _MOST_STEPS and rows:
            break
        rows.append(row)
    return rows


def _rows(code: C, probe_set: ProbeSet) -> Iterator[_CaseSteps]:
    """For each answer: the steps that lead to it, then what to expect."""
    row: _CaseSteps = []
    for probe, steps in cases(code, probe_set):
        row += [(-step, 0) if cell is None else (step, int(cell)) for step, cell in steps]
        if probe.answer is None:
            pushed = row.pop()[1] if row and row[-1][0] == _PUSH else 0
            row.append((_PUSH, pushed + 1))
            continue
        if code.model.options.confidence and not probe_set.is_stream:
            row.append((_CONFIDENCE, probe.confidence))
        yield [*row, (_ANSWER, class_code(code.model, probe.answer))]
        row = []
