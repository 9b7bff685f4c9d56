"""Chooses a test anew with its two subtrees held fixed.

Growing picks a test before its subtrees exist. Once they do, each row prefers the side that would
get it right, and the question that best follows those preferences is often another.
"""

from __future__ import annotations

import numpy as np

from treegen.learn.batch import Job
from treegen.learn.graph import Graph, Place
from treegen.learn.question import Question
from treegen.model.route import Floats, Ints


def refit(graph: Graph, places: list[Place], price: float, width: int) -> None:
    """Adds to each place the refitted test, with the old subtrees planted beneath it."""
    jobs = {place: job for place in places if (job := _preferences(graph, place)) is not None}
    if not jobs:
        return
    plantings = []
    for place, ranked in zip(
        jobs, graph.splitter.candidates(list(jobs.values()), width), strict=True
    ):
        assert place.best is not None
        for candidate in ranked:
            wrong, swapped = _misplaced(graph, candidate.question, jobs[place])
            now, _ = _misplaced(graph, place.best.question, jobs[place])
            if wrong < now:
                plantings.append(
                    (place, candidate.question, place.best.parts[:: -1 if swapped else 1])
                )
    _plant(graph, plantings, price)


def _preferences(graph: Graph, place: Place) -> Job | None:
    """The rows that do better on the left, then those that do better on the right."""
    if place.best is None:
        return None
    left, right = (_losses(graph, part, place.rows) for part in place.best.parts)
    sides = place.rows[left < right], place.rows[right < left]
    if not all(map(len, sides)):
        return None
    return Job(np.concatenate(sides), np.array([len(side) for side in sides]))


def _losses(graph: Graph, root: Place, rows: Ints) -> Floats:
    """What each row would cost in the best subtree of `root`."""
    answers = np.empty(len(rows), np.intp)
    stack = [(root, np.arange(len(rows)))]
    while stack:
        place, some = stack.pop()
        if place.best is None:
            answers[some] = place.label
        elif len(some):
            question, (left, right), _ = place.best
            goes_right = question.goes_right(
                graph.matrix.levels[question.feature].take(rows.take(some))
            )
            stack += (left, some.compress(~goes_right)), (right, some.compress(goes_right))
            graph.splitter.work += 1_500 + 2 * len(some)
    return graph.objective.costs[graph.matrix.labels.take(rows), answers]


def _misplaced(graph: Graph, question: Question, job: Job) -> tuple[int, bool]:
    """The rows that a question sends against their preference, and whether to swap its sides."""
    right = question.goes_right(graph.matrix.levels[question.feature].take(job.rows))
    lefts, rights = job.counts.tolist()
    wrong = np.count_nonzero(right[:lefts]) + rights - np.count_nonzero(right[lefts:])
    return int(min(wrong, len(right) - wrong)), bool(2 * wrong > len(right))


def _plant(
    graph: Graph, plantings: list[tuple[Place, Question, tuple[Place, ...]]], price: float
) -> None:
    """Asks each question, and copies the best subtrees of the given places into its parts."""
    inner: list[Place] = []
    tips: list[Place] = []
    while plantings:
        options = graph.ask((place, question) for place, question, _ in plantings)
        inner += (place for place, _, _ in plantings)
        following = []
        for (place, question, models), option in zip(plantings, options, strict=True):
            sizes = [len(part.rows) for part in option.parts]
            pairs = list(zip(option.parts, models, strict=True))
            if min(sizes) < graph.options.min_rows:
                del place.options[question]
                pairs = [(place, models[sizes[1] > sizes[0]])]
            for part, model in pairs:
                if part is model:
                    continue
                if model.best and graph.may_split(part, price):
                    following.append((part, model.best.question, model.best.parts))
                else:
                    tips.append(part)
        plantings = following
    graph.grow(tips, price)
    for place in sorted(inner, key=lambda place: -place.depth):
        place.settle(price)
