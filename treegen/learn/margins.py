"""Moves each threshold to the middle of the stretch in which its exact place changes no answer.

The rows next to a cut often get the same class on either side. Looking past them gives a wider
margin, and room for a number that is shorter to read and cheaper to load.
"""

from __future__ import annotations

import numpy as np

from treegen.learn.graph import Draft, Graph
from treegen.learn.objective import T
from treegen.learn.thresholds import threshold
from treegen.model.route import Ints

_MOST_CELLS = 2_000_000  # rows times depth, past which the gaps are too narrow to matter


def widen_margins(graph: Graph, tree: Draft) -> None:
    drafts = list(tree.nodes())
    if graph.options.min_rows > 1 or sum(len(d.place.rows) * (d.place.depth + 1) for d in drafts) > 5 * _MOST_CELLS:
        return
    labels = {draft: draft.place.label for draft in drafts}
    for draft in drafts:
        if draft.option is None:
            continue
        question = draft.option.question
        _, column, keys = graph.matrix.features[question.feature]
        if column.is_number and draft.old is None and question.cut:
            rows = draft.place.rows
            levels = graph.matrix.levels[question.feature].take(rows)
            left, right = (_answers(graph, part, rows, labels) for part in draft.parts)
            truths = graph.matrix.labels[rows]
            bound = (left != right) & (levels > 0)
            if T("CARE", 1):
                bound &= np.where(levels <= question.cut, left == truths, right == truths)
            below, above = levels[bound & (levels <= question.cut)], levels[bound & (levels > question.cut)]
            if len(below) and len(above):
                draft.threshold = threshold(column, int(keys[below.max()]), int(keys[above.min()]))
                question = question._replace(cut=int(keys.searchsorted(draft.threshold)) - 1)
        (draft.option,) = graph.ask([(draft.place, question)])
        for part, place in zip(draft.parts, draft.option.parts, strict=True):
            part.place = place


def _answers(graph: Graph, tree: Draft, rows: Ints, labels: dict[Draft, int]) -> Ints:
    answers = np.empty(len(rows), np.intp)
    stack = [(tree, np.arange(len(rows)))]
    while stack:
        draft, some = stack.pop()
        if draft.option is None:
            answers[some] = labels[draft]
        elif len(some):
            question = draft.option.question
            right = question.goes_right(graph.matrix.levels[question.feature].take(rows.take(some)))
            stack += zip(draft.parts, (some.compress(~right), some.compress(right)), strict=True)
    return answers
