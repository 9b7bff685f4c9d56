"""The conditions of the C classifier, and the helpers that they turn out to need."""

from __future__ import annotations

from typing import NamedTuple

from treegen.emit import c_text
from treegen.emit.statements import side_of_cut
from treegen.model.keys import INVALID, MISSING, PRESENT, Keys
from treegen.model.naming import column_codes
from treegen.model.schema import INTEGER_TYPES, Column


class Condition(NamedTuple):
    terms: list[str]
    operator: str = "||"


class Validity(NamedTuple):
    """A function that tells whether a code is one of a column's."""

    function: str
    type: str
    terms: list[str]


def c_type(column: Column) -> str:
    return f"{column.type}_t" if column.type in INTEGER_TYPES else column.type


class Conditions:
    def __init__(self, name: str) -> None:
        self.helpers: set[str] = set()
        self.validities: dict[str, Validity] = {}
        self.nan = f"{name.upper()}_TREEGEN_NAN"
        self._name = name

    def constant(self, column: Column, key: int) -> str:
        suffix = f"{column.stem}_MISSING" if key == MISSING else column.values[key].constant
        return f"{self._name.upper()}_{suffix}"

    def holds(self, column: Column, keys: Keys, possible: Keys) -> Condition:
        """True for `keys`, and false for the rest of what is possible."""
        if column.is_number:
            return self._number(column, keys, possible)
        field = f"in->{column.field}"
        if column.type == "bool":
            return Condition([field if 1 in keys else f"!{field}"])
        if INVALID in keys:
            others = self._by_code(column, (possible - keys) & column.known)
            return Condition([f"{field} != {each}" for each in others], "&&")
        return Condition(
            [f"{field} == {each}" for each in self._by_code(column, keys & column.known)]
        )

    def refusal(self, column: Column, allowed: Keys, possible: Keys) -> Condition | None:
        """None where the field's type cannot hold what is refused."""
        refused = possible - allowed
        if column.is_number:
            can_be_missing = column.kind == "float" or column.has_missing
            return Condition([self._missing(column, True)]) if can_be_missing else None
        known_refused = refused & column.known
        if column.type == "bool":
            return self.holds(column, known_refused, possible) if known_refused else None
        if INVALID not in refused:
            return self.holds(column, known_refused, possible)
        if allowed.size <= known_refused.size + 1:  # naming them is cheaper than a range check
            return self.holds(column, refused, possible)
        named = self.holds(column, known_refused, possible).terms
        return Condition([f"!{self._validity(column)}(in->{column.field})", *named])

    def _by_code(self, column: Column, keys: Keys) -> list[str]:
        return [self.constant(column, key) for key in sorted(keys, key=column.code)]

    def _validity(self, column: Column) -> str:
        if column.field not in self.validities:
            names = dict(
                zip(sorted(column_codes(column)), self._by_code(column, column.known), strict=True)
            )
            least, most = INTEGER_TYPES[column.type]
            terms = []
            for low, high in Keys.of(names).spans:
                # A bound that the type implies would draw a warning.
                bounds = [f"(code >= {names[low]})"] * (low > least)
                bounds += [f"(code <= {names[high]})"] * (high < most)
                terms.append(f"code == {names[low]}" if low == high else " && ".join(bounds))
            if len(terms) > 1:
                terms = ["|| " * bool(at) + f"({term})" for at, term in enumerate(terms)]
            else:
                terms = terms[0].replace(" &&", "\n&&").splitlines()
            function = f"{self._name}_valid_{column.stem.lower()}"
            self.validities[column.field] = Validity(function, c_type(column), terms)
        return self.validities[column.field].function

    def _missing(self, column: Column, wanted: bool) -> str:
        if column.kind == "int":
            return f"in->{column.field} {'==' if wanted else '!='} {self.constant(column, MISSING)}"
        self.helpers.add("missing")
        return f"{'' if wanted else '!'}{self._name}_missing(&in->{column.field})"

    def _number(self, column: Column, keys: Keys, possible: Keys) -> Condition:
        present, takes_missing = keys & PRESENT, MISSING in keys
        if not present or present == possible & PRESENT:
            return Condition([self._missing(column, takes_missing)])
        is_lower, cut = side_of_cut(keys, possible)
        if column.kind == "float":
            self.helpers.add("below")
            call = f"{self._name}_below(&in->{column.field}, {c_text.float_literal(cut)})"
            term = call if is_lower else f"!{call}"
        else:
            least, most = INTEGER_TYPES[column.type]
            term = f"in->{column.field} {'<' if is_lower else '>='} {cut}"
            if not least < cut <= most:  # a threshold from before the type was narrowed
                term = "true" if is_lower == (cut > most) else "false"
            elif not column.has_missing or takes_missing != is_lower:
                return Condition([term])  # the code for missing is the largest, and sorts itself
        if MISSING not in possible or not (column.has_missing or column.kind == "float"):
            return Condition([term])
        return Condition(
            [self._missing(column, takes_missing), term], "||" if takes_missing else "&&"
        )
