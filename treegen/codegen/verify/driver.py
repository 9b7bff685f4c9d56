"""Turns probes into commands that a small driver program in any language can follow.

A command is a number and a value. Number 0 asks for an answer. Number N puts the value in the Nth
field, or unsets that field if the value is None.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from treegen.codegen.backend import Backend
from treegen.codegen.verify.probes import Probe, probes
from treegen.model.decide import NO_ANSWER
from treegen.model.model import Model
from treegen.model.naming import unknown_code
from treegen.model.schema import Cell, Column
lazy from treegen.codegen.verify.streams import stream

type DriverCommand = tuple[int, Cell]


class ProbeSet(NamedTuple):
    columns: dict[int, Column]  # the columns that are read, by the indices that the probes use
    probes: list[Probe]
    is_stream: bool = False  # the probes are consecutive samples for `push`, not separate inputs


class Case(NamedTuple):
    probe: Probe
    commands: list[DriverCommand]  # they set only the fields that differ from the previous case


def probe_set_of(model: Model) -> ProbeSet:
    columns = {at: model.data_columns[at] for at in model.data_indices_read}
    if model.window is None:
        return ProbeSet(columns, probes(model))
    return ProbeSet(columns, stream(model), is_stream=True)


def cases(code: Backend, probe_set: ProbeSet) -> Iterator[Case]:
    """The probes that the language can express, once for each representation of their keys."""
    representations_of = cache(lambda at, key: code.representations(probe_set.columns[at], key))
    before: dict[int, str] = {}
    for number, probe in enumerate(probe_set.probes):
        options = [representations_of(at, probe.keys[at]) for at in probe_set.columns]
        turns = max(map(len, options), default=1) if all(options) else 0
        for turn in [number] if probe_set.is_stream else range(turns):
            cells = enumerate((each[turn % len(each)] for each in options), 1)
            commands = [(field, cell) for field, cell in cells if before.get(field) != repr(cell)]
            before |= {field: repr(cell) for field, cell in commands}
            yield Case(probe, commands)


def class_code(model: Model, answer: int) -> int:
    schema = model.schema
    return unknown_code(schema) if answer == NO_ANSWER else schema.label.values[answer].code
