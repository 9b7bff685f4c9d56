"""Probes as a C header: a known-answer test for this computer or for the board."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from treegen.emit import c_text, seal
from treegen.emit.c import unknown_code
from treegen.emit.c_conditions import c_type
from treegen.mcu.probes import Probe, holdable
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.naming import column_codes, unset_code
from treegen.model.schema import INTEGER_TYPES, Column
from treegen.model.tree import Leaf
from treegen.templating import render

_SIGN = 2**31
# NaN of either sign, a signalling NaN, and both infinities, as signed 32-bit patterns.
_NOT_NUMBERS = (0x7FC0_0000, 0x7FC0_0000 - _SIGN, 0x7F80_0001, 0x7F80_0000, 0x7F80_0000 - _SIGN)


class Case(NamedTuple):
    probe: Probe
    numbers: dict[int, int]  # what each field holds; a float's bits


def cases(model: Model, probes: list[Probe]) -> list[Case]:
    """The probes that C can hold, once for each way of writing a key that has several."""
    columns = model.schema.columns
    held = {at: holdable(columns[at]) for at in model.columns_read}
    spelled = cache(lambda at, key: _spellings(columns[at], key))
    found = []
    for probe in probes:
        if all(key in held[at] for at, key in probe.keys.items()):
            ways = {at: spelled(at, key) for at, key in probe.keys.items()}
            for turn in range(max(map(len, ways.values()), default=1)):
                found.append(Case(probe, {at: each[turn % len(each)] for at, each in ways.items()}))
    return found


def _spellings(column: Column, key: int) -> list[int]:
    if column.kind == "float":
        if key == MISSING:
            return list(_NOT_NUMBERS)
        return [0, -_SIGN] if key == 0 else [key if key > 0 else -key - _SIGN]
    if column.kind == "int":
        return [INTEGER_TYPES[column.type][1] if key == MISSING else key]
    if key != INVALID:
        return [column.code(key)]
    least, most = INTEGER_TYPES[column.type]
    codes = column_codes(column)
    strays = {unset_code(column), max(codes) + 1, min(codes) - 1, most} - set(codes)
    return sorted(code for code in strays if least <= code <= most)


def class_code(model: Model, probe: Probe) -> int:
    answer = model.answer(probe.ending)
    return unknown_code(model) if answer is None else model.schema.label.values[answer].code


def confidence(probe: Probe) -> int:
    return probe.ending.confidence if isinstance(probe.ending, Leaf) else 0


def self_test(model: Model, chosen: list[Case]) -> str:
    columns = [model.schema.columns[at] for at in model.columns_read]
    rows = list(_steps(model, chosen))
    wide = any(not -_SIGN <= number < _SIGN for row in rows for _, number in row)
    text = render(
        "c/selftest.h",
        seal=seal.BLANK,
        name=model.name,
        prefix=model.name.upper(),
        cases=len(chosen),
        number_type="int64_t" if wide else "int32_t",
        fields=[(column.field, c_type(column)) for column in columns],
        confidence=model.options.confidence,
        rows=[[(step, c_text.integer(number)) for step, number in row] for row in rows],
    )
    return seal.sealed(text)


def _steps(model: Model, chosen: list[Case]) -> Iterator[list[tuple[int, int]]]:
    """For each case: the fields that differ from the last case's, then the answers to expect."""
    before: dict[int, int] = {}
    for probe, numbers in chosen:
        fields = enumerate(numbers.items(), 2)
        steps = [(step, number) for step, (at, number) in fields if before.get(at) != number]
        steps += [(1, confidence(probe))] * model.options.confidence
        yield [*steps, (0, class_code(model, probe))]
        before = numbers
