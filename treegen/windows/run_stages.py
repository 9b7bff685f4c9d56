"""Runs the stages after the trees on one window after another, as the generated code does."""

import operator
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.model.decide import answer_code
from treegen.model.windows.stages import (
    ANSWER,
    CONFIDENCE,
    Action,
    Assign,
    ClassValue,
    Increment,
    Operand,
    Stage,
    Variable,
    When,
)

_COMPARISONS = {"!=": operator.ne, "<": operator.lt}
_CACHED_TRANSITIONS = 2**16  # bounds the cache's memory, for a stage with very many states

type _State = tuple[int, ...]  # the value of each of the stages' variables


def run_stages(
    stages: Sequence[Stage], answers: Ints, confidences: Ints, recordings: Ints, spoiled: Bools
) -> tuple[Ints, Ints]:
    """Each window's answer and confidence after the stages, which restart with each recording."""
    if not stages or not len(answers):
        return answers, confidences
    variables = [variable for stage in stages for variable in stage.variables]

    # A long log repeats the same few transitions, so each is interpreted only once.
    @lru_cache(_CACHED_TRANSITIONS)
    def advance(
        state: _State, answer: int, confidence: int, is_spoiled: bool
    ) -> tuple[_State, int, int]:
        values = dict(zip(variables, state, strict=True)) | {ANSWER: answer, CONFIDENCE: confidence}
        for stage in stages:
            _run(stage.on_spoiled if is_spoiled else stage.on_answer, values)
        return tuple(values[variable] for variable in variables), values[ANSWER], values[CONFIDENCE]

    state = start = tuple(_value(variable.start, {}) for variable in variables)
    is_first = np.diff(recordings, prepend=-1) != 0
    inputs = np.stack([answers, confidences, spoiled])
    firsts = np.flatnonzero(is_first | np.diff(inputs, prepend=-1).any(0))
    repeats = np.diff(firsts, append=len(answers)).tolist()
    outputs = []  # an answer, its confidence, and the windows in a row that get them
    for restarts, window, left in zip(
        is_first[firsts].tolist(), inputs.T[firsts].tolist(), repeats, strict=True
    ):
        state = start if restarts else state
        while left:
            before = state
            state, answer, confidence = advance(before, *window)
            # Once equal windows leave the state as it is, the rest of them get the same answer.
            count = left if state == before else 1
            outputs.append((answer, confidence, count))
            left -= count
    final_answers, final_confidences, counts = np.array(outputs).T
    return (
        final_answers.repeat(counts).astype(answers.dtype),
        final_confidences.repeat(counts).astype(confidences.dtype),
    )


def _run(actions: Iterable[Action], values: dict[Variable, int]) -> None:
    for action in actions:
        match action:
            case Assign(variable, value):
                values[variable] = _value(value, values)
            case Increment(variable):
                values[variable] += 1
            case When(left, comparison, right, then, otherwise):
                holds = _COMPARISONS[comparison](values[left], _value(right, values))
                _run(then if holds else otherwise, values)


def _value(operand: Operand, values: dict[Variable, int]) -> int:
    if isinstance(operand, Variable):
        return values[operand]
    return answer_code(operand.label) if isinstance(operand, ClassValue) else operand
