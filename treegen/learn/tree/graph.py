"""The search graph: every set of rows that was looked at, and the splits tried on each.

Trees share their parts here, so a subtree is grown once however many candidates hold it, and the
best tree at any alpha is one pass from the bottom up. Alpha is that of cost-complexity pruning:
the mistakes that a test of size 1 must save.
"""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.learn.matrix import Matrix
from treegen.learn.split.batch import NodeRows
from treegen.learn.split.condition import Candidate, SplitCondition
from treegen.learn.split.splitter import Splitter
from treegen.learn.tree.objective import Objective
from treegen.limits import DEPTH
from treegen.model.options import Options
from treegen.model.tree import Leaf, Node, entropy
lazy from treegen.learn.split.mistakes import MistakesSaved

# Early stopping spares the time that a large node of noise would take, only to be pruned.
_LARGE = 2_000  # rows; a smaller node is cheap enough to grow out
_PATIENCE = 4  # insignificant splits on the way to it; a parity of four columns is still found
_SIGNIFICANT_BITS = 6  # beyond what chance gains, noise gives this about once in 2**6 tries
_RUNNER_UP_SIZE = 0.5  # added to the size of any split but the best, so near ties go as in ID3
_FAR_BEHIND = 0.25  # of a node's entropy: a split so far behind the best is not tried
_PARTITION_WORK = 4_000  # cells that NumPy scans in the time that one partition's calls take


class Expansion(NamedTuple):
    """A split of a node, with the nodes that it gives."""

    condition: SplitCondition
    children: tuple[SearchNode, ...]
    size: float


class SearchNode:
    """A set of rows at some depth."""

    __slots__ = (
        *("rows", "counts", "depth", "read", "label", "loss"),
        *("expansions", "greedy", "expanded", "insignificant", "best", "cost"),
    )

    def __init__(self, rows: Ints, counts: Ints, depth: int, read: int) -> None:
        self.rows, self.counts, self.depth = rows, counts, depth
        self.read = read  # a bit for each feature that the first path to this node tests
        self.label, self.loss = 0, 0.0  # as a leaf
        self.expansions: dict[SplitCondition, Expansion] = {}
        self.greedy: Expansion | None = None  # the one of highest gain
        self.expanded = 0  # by so many of its best splits
        self.insignificant = 0  # splits in a row above it that gained no more than chance would
        self.best: Expansion | None = None  # at the alpha of the last `choose`
        self.cost = 0.0  # of that best subtree: its loss, plus alpha times its size

    @property
    def bits(self) -> float:
        return entropy(self.counts.tolist()) * len(self.rows)

    def choose(self, alpha: float) -> None:
        """Takes the cheapest expansion, given the children's costs. Ties go to the first tried."""
        self.best, self.cost = None, self.loss
        for expansion in self.expansions.values():
            extra = 0 if expansion is self.greedy else _RUNNER_UP_SIZE
            cost = alpha * (expansion.size + extra)
            for child in expansion.children:
                cost += child.cost
            if cost < self.cost - 1e-9:
                self.best, self.cost = expansion, cost


@dataclass(eq=False)
class Subtree:
    """One tree, picked out of the graph."""

    node: SearchNode
    expansion: Expansion | None = None
    children: list[Subtree] = field(default_factory=list)
    old: Node | None = None  # the node of an earlier model that this one continues

    def walk(self) -> Iterator[Subtree]:
        """Parents first."""
        stack = [self]
        while stack:
            yield (tree := stack.pop())
            stack += reversed(tree.children)

    @property
    def label(self) -> int:
        """Its class as a leaf. A leaf that is kept from an earlier model keeps its class."""
        return self.old.label if isinstance(self.old, Leaf) else self.node.label

    @property
    def leaves(self) -> int:
        return sum(not tree.children for tree in self.walk())

    @property
    def loss(self) -> float:
        return sum(tree.node.loss for tree in self.walk() if not tree.children)


def best_tree(node: SearchNode, greedy: bool = False) -> Subtree:
    root = Subtree(node)
    for tree in root.walk():
        tree.expansion = tree.node.greedy if greedy else tree.node.best
        tree.children = list(map(Subtree, tree.expansion.children)) if tree.expansion else []
    return root


class Graph:
    def __init__(self, matrix: Matrix, options: Options, rows: Ints) -> None:
        self.matrix = matrix
        self.options = options
        self.objective = Objective(matrix, options, rows)
        splitter = partial(
            Splitter,
            matrix,
            classic=options.classic,
            min_rows=options.min_rows,
            memorise=options.no_prune,
        )
        self.splitter = splitter()
        self._by_mistakes = cache(lambda: splitter(criterion=MistakesSaved))
        self.max_depth = DEPTH if options.max_depth is None else min(options.max_depth, DEPTH)
        self._layers: list[dict[tuple[int, int, int], SearchNode]] = []
        self._unscored: list[SearchNode] = []
        self._grown_at: dict[SearchNode, float] = {}  # spares growing twice at one alpha
        self.work = 0  # cells touched so far: a measure of effort that is the same on every machine
        self.root = self.new_root(rows)

    def new_root(self, rows: Ints) -> SearchNode:
        root = self._node(rows, 0, 0)
        self._score_new_nodes()
        return root

    def expand(self, conditions: Iterable[tuple[SearchNode, SplitCondition]]) -> list[Expansion]:
        """Expands each node by the split that is paired with it."""
        expansions = []
        for node, condition in conditions:
            if condition not in node.expansions:
                parts = condition.partition(self.matrix, node.rows)
                read = node.read | 1 << condition.feature
                node.expansions[condition] = Expansion(
                    condition,
                    tuple([self._node(rows, node.depth + 1, read) for rows in parts]),
                    self.objective.size(condition, node.rows, read != node.read),
                )
                self.work += _PARTITION_WORK + 2 * len(node.rows)
            expansions.append(node.expansions[condition])
        self._score_new_nodes()
        return expansions

    def expand_best(self, nodes: Sequence[SearchNode], width: int) -> None:
        """Expands each node by its `width` splits of highest gain."""
        if not (nodes := [node for node in nodes if node.expanded < width]):
            return
        last = [node for node in nodes if self.is_last(node)]
        upper = [node for node in nodes if not self.is_last(node)]
        ranked = self._ranked(self.splitter, upper, width)
        if last:
            ranked += self._ranked(self._by_mistakes(), last, width)
        nodes = upper + last
        self.expand(
            (node, candidate.condition)
            for node, best in zip(nodes, ranked, strict=True)
            for candidate in best
            if candidate.score >= best[0].score - _FAR_BEHIND * node.bits
        )
        significant = _SIGNIFICANT_BITS + math.log2(len(self.matrix.features)) + self.matrix.classes
        for node, best in zip(nodes, ranked, strict=True):
            node.expanded = width
            if best and node.greedy is None:
                node.greedy = node.expansions[best[0].condition]
                if best[0].score < significant:
                    for child in node.greedy.children:
                        child.insignificant = node.insignificant + 1

    def expand_by_mistakes(self, nodes: Sequence[SearchNode], width: int) -> None:
        ranked = zip(nodes, self._ranked(self._by_mistakes(), nodes, width), strict=True)
        self.expand((node, candidate.condition) for node, best in ranked for candidate in best)

    def is_last(self, node: SearchNode) -> bool:
        """Whether --max-depth lets no test follow this node's. --classic ignores that."""
        return node.depth + 1 == self.max_depth and not self.options.classic

    def _ranked(
        self, splitter: Splitter, nodes: Sequence[SearchNode], width: int
    ) -> list[list[Candidate]]:
        rows = [NodeRows(node.rows, node.counts, self.objective.weights) for node in nodes]
        before, ranked = splitter.work, splitter.candidates(rows, width) if rows else []
        self.work += splitter.work - before
        return ranked

    def grow(self, nodes: Iterable[SearchNode], alpha: float) -> None:
        """Grows greedily below these nodes while a test could save alpha, and prunes the growth."""
        visited: list[SearchNode] = []
        while frontier := [n for n in dict.fromkeys(nodes) if self._grown_at.get(n) != alpha]:
            visited += frontier
            self._grown_at |= dict.fromkeys(frontier, alpha)
            impure = [node for node in frontier if self.may_split(node, alpha)]
            self.expand_best(impure, 1)
            nodes = [c for n in impure for e in (n.greedy, n.best) if e for c in e.children]
        for node in sorted(visited, key=lambda node: -node.depth):
            node.choose(alpha)

    def may_split(self, node: SearchNode, alpha: float) -> bool:
        if node.depth >= self.max_depth or node.loss <= alpha:
            return False
        stops_early = node.insignificant >= _PATIENCE and len(node.rows) > _LARGE
        return not (stops_early and self.objective.pruned)

    def prune(self, alpha: float) -> Subtree:
        """Finds the best subtree under every node, among all that were tried. Gives the root's."""
        for layer in reversed(self._layers):
            for node in layer.values():
                if node.expansions:
                    node.choose(alpha)
        return best_tree(self.root)

    def _node(self, rows: Ints, depth: int, read: int) -> SearchNode:
        if depth == len(self._layers):
            self._layers.append({})
        identity = len(rows), zlib.crc32(rows.data), zlib.adler32(rows.data)
        if (node := self._layers[depth].get(identity)) is None:
            node = SearchNode(rows, self.matrix.counts(rows), depth, read)
            self._layers[depth][identity] = node
            self._unscored.append(node)
        return node

    def _score_new_nodes(self) -> None:
        if not self._unscored:
            return
        labels, losses = self.objective.leaves(np.array([node.counts for node in self._unscored]))
        for node, label, loss in zip(self._unscored, labels.tolist(), losses.tolist(), strict=True):
            node.label, node.loss, node.cost = label, loss, loss
        self._unscored = []
