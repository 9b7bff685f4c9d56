"""Probes as steps that a small driver in any language can follow.

Step 0 asks for an answer. Step N puts a value in the Nth field, or with no value leaves it unset.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from treegen.codegen.language import Dialect
from treegen.codegen.verify.probes import Probe, probes
from treegen.model.decide import NO_ANSWER
from treegen.model.model import Model
from treegen.model.naming import unknown_code
from treegen.model.schema import Cell, Column
lazy from treegen.codegen.verify.streams import stream

type Step = tuple[int, Cell]


class Trial(NamedTuple):
    columns: dict[int, Column]  # that are read, as the probes number them
    probes: list[Probe]
    is_stream: bool = False  # samples for one window's state, rather than inputs


class Case(NamedTuple):
    probe: Probe
    steps: list[Step]  # for the fields that differ from the last case's


def trial_of(model: Model) -> Trial:
    if (window := model.window) is None:
        return Trial({at: model.schema.columns[at] for at in model.columns_read}, probes(model))
    columns = {at: window.samples[at] for at in window.samples_read(model.names_read)}
    return Trial(columns, stream(model), is_stream=True)


def cases(code: Dialect, trial: Trial) -> Iterator[Case]:
    """The probes that the language can hold, once for each way to write a key that has several."""
    spelled = cache(lambda at, key: code.spellings(trial.columns[at], key))
    before: dict[int, str] = {}
    for number, probe in enumerate(trial.probes):
        ways = [spelled(at, probe.keys[at]) for at in trial.columns]
        turns = max(map(len, ways), default=1) if all(ways) else 0
        for turn in [number] if trial.is_stream else range(turns):
            cells = enumerate((each[turn % len(each)] for each in ways), 1)
            steps = [(step, cell) for step, cell in cells if before.get(step) != repr(cell)]
            before |= {step: repr(cell) for step, cell in steps}
            yield Case(probe, steps)


def class_code(model: Model, answer: int) -> int:
    schema = model.schema
    return unknown_code(schema) if answer == NO_ANSWER else schema.label.values[answer].code
