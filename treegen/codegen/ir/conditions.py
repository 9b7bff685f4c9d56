"""Turns "is this cell among these keys?" into comparisons that any language can write.

A language says only how its fields hold a column. This module decides what is compared with what,
and when a missing value needs a term of its own.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from treegen.model.keys import INVALID, MISSING, Keys
from treegen.model.schema import Column


class MissingForm(NamedTuple):
    """One way in which a numeric field can say "missing": NaN, a reserved code or a marker."""

    places: Keys  # where it sorts among the keys in a comparison
    marker: int | None = None  # the key of a number that --missing names


@dataclass(frozen=True, eq=False)
class Field:
    """A column as one language holds it."""

    column: Column
    values: Keys  # the keys that it can hold; for a number, without the missing forms
    missing_forms: tuple[MissingForm, ...] = ()
    missing_is_ordered: bool = True  # if not, a comparison with a missing value may go either way

    @cached_property
    def missing_places(self) -> Keys:
        return Keys.union(form.places for form in self.missing_forms)

    def held(self, keys: Keys) -> Keys:
        """What the field can contain when the column has one of these keys."""
        values = keys & self.values
        return values | self.missing_places if self.missing_forms and MISSING in keys else values


class Compare(NamedTuple):
    column: Column
    is_below: bool
    cut: int  # the first key of the upper side

    @property
    def limit(self) -> int:
        """The key on either side of the cut that reads better: "> 90" and not ">= 90.00001"."""
        column, cut = self.column, self.cut
        if column.bounds and cut - 1 == column.bounds[1]:
            return cut - 1
        is_float = column.kind == "float"
        is_shorter = is_float and len(str(column.cell(cut - 1))) + 2 < len(str(column.cell(cut)))
        return cut - 1 if is_shorter else cut

    @property
    def operator(self) -> str:
        if self.limit == self.cut:
            return "<" if self.is_below else ">="
        return "<=" if self.is_below else ">"


class IsMissing(NamedTuple):
    column: Column
    marker: int | None
    negated: bool


class Among(NamedTuple):
    column: Column
    keys: Keys
    negated: bool


class IsUnknown(NamedTuple):
    """The cell is none of the column's known values."""

    column: Column


class Join(NamedTuple):
    """All parts must hold, or else any one. With no parts, it is ALWAYS or NEVER."""

    needs_all: bool
    parts: tuple[Condition, ...]


type Atom = Compare | IsMissing | Among | IsUnknown
type Condition = Atom | Join
ALWAYS, NEVER = Join(True, ()), Join(False, ())


class Test(NamedTuple):
    condition: Condition
    passes: Keys  # every key for which the condition holds


def joined(needs_all: bool, *parts: Condition) -> Condition:
    flat: list[Condition] = []
    for part in parts:
        if isinstance(part, Join) and part.needs_all == needs_all:
            flat += part.parts
        elif isinstance(part, Join) and not part.parts:
            return part
        else:
            flat.append(part)
    return flat[0] if len(flat) == 1 else Join(needs_all, tuple(flat))


def is_constant(condition: Condition) -> bool:
    return condition in (ALWAYS, NEVER)


def lowered(field: Field, wanted: Keys, unwanted: Keys) -> Test:
    """The cheapest test that is true for `wanted` and false for `unwanted`.

    Any other key may go either way.
    """
    if not wanted or not unwanted:
        return Test(ALWAYS, Keys([(MISSING, INVALID)])) if wanted else Test(NEVER, wanted)
    if field.column.is_number:
        return _number(field, wanted, unwanted)
    # An invalid value has no name to compare with. Otherwise, name the smaller set of values.
    if INVALID in wanted or (INVALID not in unwanted and unwanted.size < wanted.size):
        return Test(Among(field.column, unwanted, True), field.values - unwanted)
    return Test(Among(field.column, wanted, False), wanted)


def refusal(field: Field, refused: Keys, allowed: Keys) -> Condition:
    """A condition that is true for `refused`. If many values are allowed, it is a range check."""
    column = field.column
    named = refused & column.known
    if column.is_number or INVALID not in refused or allowed.size <= named.size + 1:
        return lowered(field, refused, allowed).condition
    return joined(False, IsUnknown(column), Among(column, named, False) if named else NEVER)


def _number(field: Field, wanted: Keys, unwanted: Keys) -> Test:
    column = field.column
    covered = _cover(wanted & field.values, unwanted & field.values)
    ranges = [
        joined(
            True,
            Compare(column, False, low) if low > MISSING else ALWAYS,
            Compare(column, True, high + 1) if high < INVALID else ALWAYS,
        )
        for low, high in covered.spans
    ]
    added: list[Condition] = []
    excluded: list[Condition] = []
    passes = covered
    for places, marker in field.missing_forms:
        if places & wanted and not (field.missing_is_ordered and places <= covered):
            added.append(IsMissing(column, marker, False))
            passes |= places
        elif places & unwanted and (places & covered or not field.missing_is_ordered):
            excluded.append(IsMissing(column, marker, True))
            passes -= places
    return Test(joined(True, *excluded, joined(False, *added, *ranges)), passes)


def _cover(wanted: Keys, unwanted: Keys) -> Keys:
    """The fewest intervals that hold `wanted` and none of `unwanted`.

    An interval is open-ended where nothing unwanted lies beyond it.
    """
    spans = sorted([(*s, True) for s in wanted.spans] + [(*s, False) for s in unwanted.spans])
    cover = []
    for at, (low, high, is_wanted) in enumerate(spans):
        if is_wanted:
            start, _, runs_on = spans[at + 1] if at + 1 < len(spans) else (INVALID, 0, True)
            cover.append((low if at else MISSING, start if runs_on else high))
    return Keys(cover)
