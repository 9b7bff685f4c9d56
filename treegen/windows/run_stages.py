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
    if not stages:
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
    columns = (column.tolist() for column in (is_first, answers, confidences, spoiled))
    final_answers, final_confidences = [], []
    for restarts, *window in zip(*columns, strict=True):
        state, answer, confidence = advance(start if restarts else state, *window)
        final_answers.append(answer)
        final_confidences.append(confidence)
    return np.array(final_answers, answers.dtype), np.array(final_confidences, confidences.dtype)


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
