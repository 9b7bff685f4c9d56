"""Every set of rows that the search has looked at, and the questions tried on each.

Trees share their parts here, so a subtree is grown once however many candidates hold it, and the
best tree at any price is one pass from the bottom up.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treegen import limits
from treegen.arrays import Ints
from treegen.learn.batch import NodeRows
from treegen.learn.matrix import Matrix
from treegen.learn.objective import Objective
from treegen.learn.question import Question
from treegen.learn.splitter import Splitter
from treegen.model.options import Options
from treegen.model.tree import Node, entropy

_PATIENCE = 4  # questions in a row that gain no more than luck, before a large node is given up
_DEPARTURE = 0.1  # added to the size of any test but the one of highest gain
_LARGE = 2_000  # rows
_LUCK_BITS = 6
_CLEAR_LEAD = 0.25  # of a node's entropy: a question so far behind the best is not tried


class Expansion(NamedTuple):
    question: Question
    parts: tuple[SearchNode, ...]
    size: float


class SearchNode:
    """A set of rows at some depth."""

    __slots__ = (
        *("rows", "counts", "depth", "guarded", "label", "loss"),
        *("options", "greedy", "asked", "fruitless", "price", "best", "value"),
    )

    def __init__(self, rows: Ints, counts: Ints, depth: int, guarded: int) -> None:
        self.rows, self.counts, self.depth = rows, counts, depth
        self.guarded = guarded  # a bit for each feature read on the first way here
        self.label, self.loss = 0, 0.0  # as a leaf
        self.options: dict[Question, Expansion] = {}
        self.greedy: Expansion | None = None  # the one of highest gain
        self.asked = 0  # how many of the best questions are among the options
        self.fruitless = 0
        self.price = math.inf  # at which it was last grown
        self.best: Expansion | None = None
        self.value = 0.0  # the mistakes and the price of the best subtree

    @property
    def bits(self) -> float:
        return entropy(self.counts.tolist()) * len(self.rows)

    def settle(self, price: float) -> None:
        """Chooses the best option, given the values of the parts. Ties go to the first tried."""
        self.best, self.value = None, self.loss
        for option in self.options.values():
            value = price * (option.size + (option is not self.greedy) * _DEPARTURE)
            for part in option.parts:
                value += part.value
            if value < self.value - 1e-9:
                self.best, self.value = option, value


@dataclass(eq=False)
class Subtree:
    """One tree, picked out of the graph."""

    place: SearchNode
    option: Expansion | None = None
    parts: list[Subtree] = field(default_factory=list)
    old: Node | None = None  # the node of an earlier model that this one continues

    def nodes(self) -> Iterator[Subtree]:
        """Parents first."""
        stack = [self]
        while stack:
            yield (draft := stack.pop())
            stack += reversed(draft.parts)

    @property
    def leaves(self) -> int:
        return sum(not draft.parts for draft in self.nodes())

    @property
    def loss(self) -> float:
        return sum(draft.place.loss for draft in self.nodes() if not draft.parts)


def best_tree(place: SearchNode, greedy: bool = False) -> Subtree:
    root = Subtree(place)
    for draft in root.nodes():
        draft.option = draft.place.greedy if greedy else draft.place.best
        draft.parts = [Subtree(part) for part in draft.option.parts] if draft.option else []
    return root


class Graph:
    def __init__(self, matrix: Matrix, options: Options, rows: Ints) -> None:
        self.matrix = matrix
        self.options = options
        self.objective = Objective(matrix, options, rows)
        self.splitter = Splitter(matrix, classic=options.classic, min_rows=options.min_rows)
        self._max_depth = (
            limits.DEPTH if options.max_depth is None else min(options.max_depth, limits.DEPTH)
        )
        self._layers: list[dict[tuple[int, int, int], SearchNode]] = []
        self._unscored: list[SearchNode] = []
        self._places = 0
        self.cost_of_one_tree = 0  # in the splitter's work, once a tree is grown
        self.root = self.new_root(rows)

    def new_root(self, rows: Ints) -> SearchNode:
        root = self._place(rows, 0, 0)
        self._score_new_places()
        return root

    def ask(self, questions: Iterable[tuple[SearchNode, Question]]) -> list[Expansion]:
        """Adds each question to its place's options."""
        options = []
        for place, question in questions:
            if question not in place.options:
                parts = question.partition(self.matrix, place.rows)
                guarded = place.guarded | 1 << question.feature
                place.options[question] = Expansion(
                    question,
                    tuple([self._place(rows, place.depth + 1, guarded) for rows in parts]),
                    self.objective.size(question, place.rows, guarded != place.guarded),
                )
                self.splitter.work += 4_000 + 2 * len(place.rows)
            options.append(place.options[question])
        self._score_new_places()
        return options

    def ask_best(self, places: Sequence[SearchNode], width: int) -> None:
        """Adds the questions of highest gain to each place's options."""
        if not (places := [place for place in places if place.asked < width]):
            return
        jobs = [NodeRows(place.rows, place.counts, self.objective.weights) for place in places]
        ranked = self.splitter.candidates(jobs, width)
        self.ask(
            (place, candidate.question)
            for place, best in zip(places, ranked, strict=True)
            for candidate in best
            if candidate.score >= best[0].score - _CLEAR_LEAD * place.bits
        )
        luck = _LUCK_BITS + math.log2(len(self.matrix.features)) + self.matrix.classes
        for place, best in zip(places, ranked, strict=True):
            place.asked = width
            if best and place.greedy is None:
                place.greedy = place.options[best[0].question]
                for part in place.greedy.parts if best[0].score < luck else ():
                    part.fruitless = place.fruitless + 1

    def grow(self, places: Iterable[SearchNode], price: float) -> None:
        """Grows greedily below these places while a test could pay, and settles what it grew."""
        visited: list[SearchNode] = []
        while frontier := [place for place in dict.fromkeys(places) if place.price != price]:
            visited += frontier
            for place in frontier:
                place.price = price
            hopeful = [place for place in frontier if self.may_split(place, price)]
            self.ask_best(hopeful, 1)
            places = [p for h in hopeful for o in (h.greedy, h.best) if o for p in o.parts]
        for place in sorted(visited, key=lambda place: -place.depth):
            place.settle(price)

    def may_split(self, place: SearchNode, price: float) -> bool:
        if place.depth >= self._max_depth or place.loss <= price:
            return False
        given_up = place.fruitless >= _PATIENCE and len(place.rows) > _LARGE
        return not (given_up and self.objective.pruned)

    def solve(self, price: float) -> None:
        """Finds the best subtree under every place, among all that were tried."""
        for layer in reversed(self._layers):
            for place in layer.values():
                if place.options:
                    place.settle(price)

    def _place(self, rows: Ints, depth: int, guarded: int) -> SearchNode:
        if depth == len(self._layers):
            self._layers.append({})
        identity = len(rows), zlib.crc32(rows.data), zlib.adler32(rows.data)
        if (place := self._layers[depth].get(identity)) is None:
            place = SearchNode(rows, self.matrix.counts(rows), depth, guarded)
            self._layers[depth][identity] = place
            self._unscored.append(place)
        return place

    def _score_new_places(self) -> None:
        if not self._unscored:
            return
        self._places += len(self._unscored)
        advice = "Limit it with --max-depth or --min-rows."
        limits.require(self._places, limits.NODES, "The nodes of the tree", advice)
        labels, losses = self.objective.leaves(np.array([place.counts for place in self._unscored]))
        for place, label, loss in zip(
            self._unscored, labels.tolist(), losses.tolist(), strict=True
        ):
            place.label, place.loss, place.value = label, loss, loss
        self._unscored = []
