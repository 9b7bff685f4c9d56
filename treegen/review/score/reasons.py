"""Why each input got its answer, or none."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from treegen.arrays import Ints
from treegen.data.table import Table
from treegen.model.decide import decide, ends, points
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.route import contains
from treegen.model.rules.wording import MOST_VALUES, conditions
from treegen.model.tree import Leaf, Node, Region, regions
from treegen.text import printable, quoted
from treegen.windows.inputs import Inputs

_DECIDING_LEAVES = 3  # how many of a forest's leaves an explanation names, largest first


def reasons(model: Model, table: Table, inputs: Inputs, answers: Ints) -> NDArray[np.object_]:
    """A sentence for each input. A stated rule, a stage or a bad sample overrides the trees'."""
    found = _TreeReasons(model, table, inputs)
    texts, own = found.texts, decide(model, len(answers), inputs.keys)
    for at, rule in enumerate(model.stated):
        opening = _no_answer(model.vetoed) + ": " if rule.forbids else ""
        texts[own.rules == at] = f"{opening}stated rule {rule.text}"
    if inputs.spoiled is not None:
        held = answers != own.answers
        waiting = f"held until {model.options.hold} windows agree; this one alone: "
        if model.trigger is not None:
            waiting = "withheld, since each event is answered once; this one alone: "
        texts[held] = waiting + texts[held]
        texts[inputs.spoiled] = f"{_no_answer(model.vetoed)}: a sample is missing or not valid"
    return texts


def _no_answer(stand_in: int | None) -> str:
    return "no answer" if stand_in is None else "fail-safe"


class _TreeReasons:
    """Explains the trees' own answers, before stated rules and stages."""

    def __init__(self, model: Model, table: Table, inputs: Inputs) -> None:
        self._model, self._table, self._inputs = model, table, inputs
        self.texts = np.empty(len(inputs.rows), object)
        if model.is_forest:
            self._by_points()
        else:
            for _, when, rows in self._reached(model.root):
                self.texts[rows] = when
        for column, admitted in reversed(model.admitted.items()):
            self._refuse(np.flatnonzero(~contains(admitted, inputs.keys[column])), column, {})

    def _reached(self, root: Node) -> list[tuple[Leaf, str, Ints]]:
        """Each leaf that inputs reach, with its conditions and those inputs.

        It also explains the inputs that reach no leaf.
        """
        model, leaves = self._model, []
        ended = dict(ends(model, root, len(self.texts), self._inputs.keys))
        for node, region in regions(root, model.schema, {}):
            if (rows := ended.get(node)) is None:
                continue
            if isinstance(node, Leaf):
                leaves.append((node, conditions(region, model.schema, MOST_VALUES), rows))
            else:
                self._refuse(rows, node.column, region)
        return leaves

    def _by_points(self) -> None:
        model, keys, count = self._model, self._inputs.keys, len(self.texts)
        totals, answered = points(model, count, keys)
        winners, seconds = np.argsort(-totals, axis=0, kind="stable")[:2]
        # For each input, the winning class's largest leaves so far. An entry packs the points above
        # the negated position in `names`, so that the earlier of two equal leaves is the larger.
        names, largest = [], np.zeros((_DECIDING_LEAVES, count), np.int64)
        for tree, root in enumerate(model.trees, 1):
            entering = np.zeros(count, np.int64)
            for leaf, when, rows in self._reached(root):
                if leaf.points:
                    names.append(f"+{leaf.points} in tree {tree} ({when})")
                    entering[rows[winners[rows] == leaf.label]] = (leaf.points << 32) - len(names)
            for rank in largest:
                rank[:], entering = np.maximum(rank, entering), np.minimum(rank, entering)
        classes, at = [printable(name) for name in model.schema.classes], np.flatnonzero(answered)

        @cache
        def words(first: int, most: int, second: int, fewer: int, *places: int) -> str:
            leaves = ", ".join(names[place - 1] for place in places if place)
            score = f"{classes[first]} has {most} points, {classes[second]} {fewer}"
            return f"{score}; most from {leaves}" if leaves else score

        facts = [each for best in (winners, seconds) for each in (best[at], totals[best[at], at])]
        facts += list(-largest[:, at] % (1 << 32))
        self.texts[at] = list(map(words, *(each.tolist() for each in facts), strict=False))

    def _refuse(self, rows: Ints, at: int, region: Region) -> None:
        """Explains the inputs whose cell in this column has no branch."""
        column, keys = self._model.schema.columns[at], self._inputs.keys[at]
        name, opening = printable(column.name), _no_answer(self._model.fallback)
        if (cells := self._table.columns.get(column.name)) is None:  # a window's feature
            self.texts[rows] = f"{opening}: {name} has no branch"
            return
        where = conditions(region, self._model.schema, MOST_VALUES)

        def reason(one: int) -> str:
            key, text = int(keys[one]), quoted(cells.text(self._inputs.rows[one]))
            if key == MISSING:
                return "missing"
            if column.bounds and key not in column.in_range:
                return "{}, outside --range {}..{}".format(text, *map(column.cell, column.bounds))
            unseen = f"{text}, which training never saw"
            return unseen if key == INVALID else f"{unseen} where {where}"

        index = cells.index[self._inputs.rows[rows]]
        _, firsts, kinds = np.unique(index, return_index=True, return_inverse=True)
        texts = [f"{opening}: {name} is {reason(one)}" for one in rows[firsts].tolist()]
        self.texts[rows] = np.array(texts, object)[kinds]
