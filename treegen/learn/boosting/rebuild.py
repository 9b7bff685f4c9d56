"""Keeps a forest as rows arrive: untouched while it is sound, then mended, then given up."""

import math
from dataclasses import replace

from treegen.arrays import Bools, Ints
from treegen.learn.boosting.ensemble import OVERGROWTH, Ensemble
from treegen.model.model import CalibrationStep
from treegen.model.schema import Schema
from treegen.model.tree import Leaf, Node, fold

# Shares of the rows that the trees did not learn from. A tenth more rows should change no tree.
STALE, HOPELESS = 0.15, 0.5
_LEAST_GAIN = 1.0  # in the loss, for a kept leaf's points to change; chance gives half of that
_GROWTH = 1.25  # the most that one mending adds to the size
_UNMENDED = 0.25  # of the staleness: the tests that stay were chosen without the new rows
CLOSENESS = 0.15  # equally good forests differ in how closely they fit, as if by so many new rows
_CHANCE = 2  # standard errors of a count of mistakes


def completed(root: Node, schema: Schema) -> Node:
    """A value that is new to a column follows most rows, until the forest is mended."""

    def with_every_key(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return node
        branches = list(node.with_nodes(below).branches)
        at = max(range(len(branches)), key=lambda at: sum(branches[at].node.counts))
        new = schema.columns[node.column].known - node.answered
        branches[at] = branches[at]._replace(keys=branches[at].keys | new)
        return replace(node, branches=tuple(branches))

    return fold(root, with_every_key)[root]


def lacks_a_class(found: Ints, found_anew: Ints, is_new: Bools) -> bool:
    """From the rows of each class that kept and fresh trees get right. A rare class hardly shows
    in the count of mistakes, and one whose rows are mostly new has no rules worth keeping."""
    return bool(((found < found_anew) & (is_new | (2 * found + 1 < found_anew))).any())


def is_sound(mistakes: float, on_learned: float, on_new: float, unlearned: float) -> bool:
    """Whether kept trees err no more than fresh ones would, had they missed that share of rows.

    `on_learned` and `on_new` are fresh trees' mistakes, were all rows learned or all held out.
    """
    expected = on_learned + unlearned * max(on_new - on_learned, 0)
    return mistakes <= expected + _CHANCE * math.sqrt(expected + 0.25)


def rescaled(steps: tuple[CalibrationStep, ...], factor: float) -> tuple[CalibrationStep, ...]:
    """A calibration for trees whose leads are so many times as large."""
    by_lead = {round(lead * factor): confidence for lead, confidence in reversed(steps)}
    return tuple(CalibrationStep(*each) for each in sorted(by_lead.items()))


def with_room(roots: tuple[Node, ...], allowed: int, freshness: float) -> tuple[Node, ...]:
    """Without the last trees, whose corrections are the finest, where --trees leaves no room."""
    return roots[: math.floor(allowed * min(freshness, 1 - STALE))]


def mend(ensemble: Ensemble, size: float, freshness: float) -> float:
    """New trees take the place of the tests that earn least. Returns the freshness after that.

    `size` is a fresh forest's.
    """
    before = ensemble.size
    size = min(max(size, before), _GROWTH * before)
    ensemble.refit(_LEAST_GAIN)
    ensemble.grow(size + OVERGROWTH * before * max(1 - freshness, STALE))
    ensemble.prune(size, _LEAST_GAIN)
    return 1 - (1 - freshness) * _UNMENDED
