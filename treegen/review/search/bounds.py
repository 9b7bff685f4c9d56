"""What a model may still answer within a region, by the steps that `model.py` gives."""

from collections import Counter
from collections.abc import Iterator

from treegen.model.keys import Keys
from treegen.model.schema import Label, Schema
from treegen.model.tree import Region, possible_keys
from treegen.review.search.logic import Answer, Clause, Fork, Logic, Tip, Vertex
lazy from treegen.review.search.points import Bounds

_REFUSAL = Tip(None)
_FIRST = 1e6  # more than any tree's stake


class Outlook:
    """Each tree is followed down to the first test that the region leaves open."""

    vertices: tuple[Vertex, ...]
    stated: tuple[Clause, ...]  # those that some of the region meets
    by_trees: frozenset[Answer]
    answers: frozenset[Answer]  # exact where there is just one
    _excluded: int
    leads: dict[Label, float]  # of several trees: an estimate, which only guides the search

    def __init__(self, logic: Logic, schema: Schema, bounds: Bounds | None) -> None:
        self.logic, self._schema, self._bounds = logic, schema, bounds

    @classmethod
    def of(cls, logic: Logic, schema: Schema, region: Region) -> Outlook:
        bounds = None
        if logic.is_forest:
            bounds = Bounds(logic)
        whole = cls(logic, schema, bounds)
        whole.vertices = tuple(_followed(tree, region) for tree in logic.trees)
        whole.stated, whole._excluded = logic.stated, 0
        conditioned = (column for clause in logic.stated for column, _ in clause.conditions)
        return whole.within(region, {*region, *conditioned})

    def within(self, region: Region, narrowed: set[int]) -> Outlook:
        """For a part of its region, which differs in these columns."""
        inner, schema = Outlook(self.logic, self._schema, self._bounds), self._schema
        inner.vertices = tuple(
            _followed(vertex, region)
            if isinstance(vertex, Fork) and vertex.column in narrowed
            else vertex
            for vertex in self.vertices
        )
        inner.stated, inner._excluded = self.stated, self._excluded
        for column in narrowed:
            keys = possible_keys(region, column, schema)
            inner.stated = tuple(_remaining(inner.stated, column, keys))
            if self._bounds:
                inner._excluded |= self._bounds.excluded(column, keys)
        inner._judge()
        return inner

    def _judge(self) -> None:
        logic, first = self.logic, self.vertices[0]
        self.leads, self._stakes = {}, [0.0]
        if _REFUSAL in self.vertices:
            found: frozenset[Answer] = frozenset([None])
        elif self._bounds:
            found, self.leads, self._stakes = self._bounds.standing(self._excluded)
        else:
            found = frozenset([first.answer]) if isinstance(first, Tip) else logic.answers
        if logic.fallback is not None and None in found:
            found = (found - {None}) | {logic.fallback}
        self.by_trees = found
        self.answers = _overruled(self.by_trees, self.stated, logic.vetoed)

    def open_tests(self) -> Iterator[tuple[float, Fork]]:
        """Those that the answer may hang on, each with how much."""
        if len(self.answers) == 1 or len(self.by_trees) == 1:
            return
        for at, vertex in enumerate(self.vertices):
            if isinstance(vertex, Fork):
                # The first tree is the only one, or the guard, which every other waits for.
                yield (self._stakes[at] if at else _FIRST + vertex.ends), vertex

    def open_condition(self) -> tuple[int, Keys] | None:
        """One of a stated rule, on which the answer hangs once the trees' is known."""
        for conditions, answer, forbids in self.stated if len(self.answers) > 1 else ():
            if conditions and (answer in self.by_trees) == forbids:
                return conditions[0]
        return None

    def agrees_with(self, other: Outlook) -> bool:
        """Whether both are sure to answer alike throughout, whatever that is."""
        if len(self.answers) == 1 and self.answers == other.answers:
            return True
        mine, theirs = self.logic, other.logic
        if set(self.stated) != set(other.stated) or (self.stated and mine.vetoed != theirs.vetoed):
            return False
        if len(self.by_trees) == 1:
            return self.by_trees == other.by_trees
        if mine.fallback != theirs.fallback or mine.is_forest != theirs.is_forest:
            return False
        if not mine.is_forest:
            return self.vertices == other.vertices
        return mine.classes == theirs.classes and self._terms() == other._terms()

    def _terms(self) -> Counter[Answer | Fork]:
        """The points that are settled, by class, and the tests that will add to them."""
        terms = Counter[Answer | Fork]()
        for vertex in self.vertices:
            if isinstance(vertex, Fork):
                terms[vertex] += 1
            else:
                terms[vertex.answer] += vertex.points if vertex.answer is not None else 1
        return terms


def _followed(vertex: Vertex, region: Region) -> Vertex:
    while isinstance(vertex, Fork) and vertex.column in region:
        if len(reached := vertex.reached(region[vertex.column])) > 1:
            break
        vertex = reached[0][1]
    return vertex


def _remaining(stated: tuple[Clause, ...], column: int, keys: Keys) -> Iterator[Clause]:
    for clause in stated:
        if (wanted := dict(clause.conditions).get(column)) is None:
            yield clause
        elif keys <= wanted:
            yield clause._replace(conditions=tuple(c for c in clause.conditions if c[0] != column))
        elif keys & wanted:
            yield clause


def _overruled(
    by_trees: frozenset[Answer], stated: tuple[Clause, ...], vetoed: Answer
) -> frozenset[Answer]:
    if not stated:
        return by_trees
    answering = [clause for clause in stated if not clause.forbids]
    if met := [clause.answer for clause in answering if not clause.conditions]:
        return frozenset(met[:1])
    vetoes = [clause for clause in stated if clause.forbids and clause.answer in by_trees]
    left = by_trees - {clause.answer for clause in vetoes if not clause.conditions}
    return left.union([vetoed] * bool(vetoes), (clause.answer for clause in answering))
