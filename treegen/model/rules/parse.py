"""Reads a rule, in the grammar that docs/rules.md gives."""

import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from treegen.errors import InputError, not_found
from treegen.model.keys import (
    HIGHEST,
    INVALID,
    LOWEST,
    MISSING,
    ONLY_MISSING,
    Keys,
    at_least,
    below,
    float_key,
)
from treegen.model.markers import marked_keys
from treegen.model.option_values import class_index
from treegen.model.rules import syntax
from treegen.model.schema import Column, Schema
from treegen.model.tree import Region
from treegen.text import printable, quoted

_NUMBER = r"[-+]?(?:0[xX][0-9a-fA-F]{1,16}|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?)"
_BETWEEN = re.compile(
    rf"\s*({_NUMBER})\s*(<=?)(?=\s*(?:{syntax.QUOTED}|(?:(?!\s(?:and|or)\s)[^<>=:])+)\s*<)"
)
_CONTEXT = 60  # characters on either side of a mistake


class Parsed(NamedTuple):
    region: Region | None  # None for `otherwise`, which applies wherever nothing else answers
    label: int
    forbids: bool


def parse(
    text: str,
    schema: Schema,
    origin: str,
    missing: Sequence[str] = (),
    margin: Callable[[Column], int] = lambda column: 0,
) -> Parsed:
    """An error's message starts with `origin`. `missing` holds the values of --missing.

    Each comparison is widened by its column's `margin`, a number of keys, to allow for rounding.
    """
    return _Parser(text, schema, origin, missing, margin).rule()


class _Parser:
    def __init__(
        self,
        text: str,
        schema: Schema,
        origin: str,
        missing: Sequence[str],
        margin: Callable[[Column], int],
    ) -> None:
        self._text, self._schema, self._origin, self._missing = text, schema, origin, missing
        self._margin = margin
        self._at = self._start = 0  # where the last word ends, and where it starts

    def rule(self) -> Parsed:
        region: Region | None = {}
        if self._accept(rf"{syntax.OTHERWISE}\s*:"):
            region = None
        elif not self._accept(rf"{syntax.ALWAYS}\s*:"):
            region = self._conditions()
            if self._accept(r"or\b"):
                raise self._error('"or" stands only in brackets, on one column. State two rules.')
            self._expect(":", 'expected "and", or a colon and a class.')
        parsed = Parsed(region, *self._outcome())
        self._expect(r"(?:#.*)?\Z", "expected the end of the rule.")
        return parsed

    def _conditions(self) -> Region:
        region: Region = {}
        while not region or self._accept(r"and\b"):
            start = self._next()
            at, keys = self._alternatives() if self._accept(r"\(") else self._test(syntax.VALUE)
            region[at] = keys & region.get(at, self._schema.columns[at].domain)
            if not region[at]:
                self._start = start
                raise self._error("no input meets the conditions up to here.")
        return region

    def _alternatives(self) -> tuple[int, Keys]:
        at, keys = self._test(syntax.VALUE_IN_BRACKETS)
        sets = [keys]
        while self._accept(r"or\b"):
            start = self._next()
            other, keys = self._test(syntax.VALUE_IN_BRACKETS)
            if other != at:
                self._start = start
                raise self._error('"or" joins conditions on one column only. State two rules.')
            sets.append(keys)
        self._expect(r"\)", 'expected "or" or a closing bracket.')
        return at, Keys.union(sets)

    def _test(self, slot: syntax.Slot) -> tuple[int, Keys]:
        if between := _BETWEEN.match(self._text, self._at):
            self._at = between.end()
        names = [column.name for column in self._schema.features]
        features = [column.name for column in self._schema.features if column.step is not None]
        advice = f" With a window, name a feature, as in {quoted(features[0])}." if features else ""
        at = self._name(syntax.COLUMN, self._column, "no column", names, advice)
        column = self._schema.columns[at]
        keys = self._comparison(column, slot)
        if between:
            keys &= self._compared(column, between[2].replace("<", ">"), between[1])
        return at, keys

    def _column(self, name: str) -> int | None:
        at = self._schema.index.get(name)
        return None if at is None or self._schema.columns[at].retired else at

    def _comparison(self, column: Column, slot: syntax.Slot) -> Keys:
        if found := self._accept(r"is\s+(not\s+)?missing"):
            return column.present if found[1] else ONLY_MISSING
        if found := self._accept(r"(not\s+)?in\s*\{"):
            members = [self._value(column, syntax.MEMBER)]
            while self._accept(","):
                members.append(self._value(column, syntax.MEMBER))
            self._expect(r"\}", "expected a comma or a closing brace.")
            return self._other(column, Keys.union(members)) if found[1] else Keys.union(members)
        sign = self._expect(
            "[<>=!]=|[<>=]", "expected =, !=, <, <=, >, >=, in, not in or is missing."
        )
        if sign[0] in "<>":
            return self._compared(column, sign, self._number())
        keys = self._value(column, slot)
        return self._other(column, keys) if sign == "!=" else keys

    def _other(self, column: Column, keys: Keys) -> Keys:
        """The keys of all other values. With a margin, rounding may give those any key."""
        return column.present if self._margin(column) else column.present - keys

    def _value(self, column: Column, slot: syntax.Slot) -> Keys:
        if self._accept(re.escape(syntax.MISSING_WORD)):
            return ONLY_MISSING
        if column.is_number:
            number = self._number()
            keys = self._compared(column, ">=", number) & self._compared(column, "<=", number)
            return ONLY_MISSING if keys & marked_keys(self._missing, column) else keys
        if self._accept(re.escape(syntax.UNSEEN_WORD)):
            return Keys.of([INVALID])
        labels = (value.label for value in column.values)
        problem = f"{quoted(column.name)} has no value"
        return Keys.of([self._name(slot, lambda name: _key(column, name), problem, labels)])

    def _number(self) -> str:
        return self._expect(rf"{_NUMBER}(?![^\s:,}})])", "expected a number, such as 4.1.")

    def _compared(self, column: Column, sign: str, text: str) -> Keys:
        if not column.is_number and not column.has_own_codes:
            raise self._error(f"{quoted(column.name)} is no number, so it takes =, != and in.")
        number = Decimal(int(text, 16) if "x" in text.lower() else text)
        if (cut := _cut(column, number, above=sign in ("<=", ">"))) is None:
            raise self._error(f"this number is too large for {quoted(column.name)}.")
        margin = self._margin(column)
        side = below(cut + margin) if sign[0] == "<" else at_least(cut - margin)
        if column.is_number:
            return side & column.present
        return Keys.of(key for key, value in enumerate(column.values) if int(value.label) in side)

    def _outcome(self) -> tuple[int, bool]:
        label = self._schema.label
        whole = syntax.CLASS.end.split(self._text[self._at :])[0].strip()
        forbids = _key(label, whole) is None and bool(self._accept(r"not\s"))
        advice = " --class declares one that the data lacks." if self._origin == "--rule" else ""
        classes = self._schema.classes
        key = self._name(syntax.CLASS, lambda name: _key(label, name), "no class", classes, advice)
        return class_index(label, str(label.values[key].label), self._origin), forbids

    def _name(
        self,
        slot: syntax.Slot,
        find: Callable[[str], int | None],
        problem: str,
        known: Iterable[object],
        advice: str = "",
    ) -> int:
        """Reads a name, and returns what `find` gives for it.

        A name without quotes may hold a separator, so each possible end is tried, nearest first.
        """
        start = self._next()
        candidates: Iterable[tuple[str, int]]
        if found := self._accept(syntax.QUOTED):
            candidates = [(syntax.unquoted(found[0]), self._at)]
        else:
            ends = (end.start() for end in slot.end.finditer(self._text + slot.follower, start))
            candidates = ((self._text[start:end].strip(), end) for end in ends)
        first = None
        for name, end in candidates:
            first = first or (name, end)
            if (key := find(name)) is not None:
                self._start, self._at = start, min(end, len(self._text))
                return key
        name, self._at = first or ("", start)
        self._start = start
        raise self._error(f"{not_found(problem, name, known)}{advice}")

    def _next(self) -> int:
        """Skips spaces, and returns the position of the next word."""
        while self._text[self._at : self._at + 1].isspace():
            self._at += 1
        return self._at

    def _accept(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern, re.DOTALL).match(self._text, self._next()):
            self._start, self._at = found.span()
        return found

    def _expect(self, pattern: str, problem: str) -> str:
        if found := self._accept(pattern):
            return found[0]
        self._start = self._at
        self._accept(r"[^\s:]+")
        raise self._error(problem)

    def _error(self, message: str) -> InputError:
        """An error that shows the rule, with carets under the word that was read last."""
        text, start, end = self._text, self._start, min(self._at, self._start + _CONTEXT)
        before, word = printable(text[max(start - _CONTEXT, 0) : start]), printable(text[start:end])
        shown = before + word + printable(text[end : end + _CONTEXT])
        pointer = " " * len(before) + "^" * max(len(word), 1)
        return InputError(f"{self._origin}: {message}\n  {shown}\n  {pointer}")


def _key(column: Column, name: str) -> int | None:
    return None if (key := column.key(name)) == INVALID else key


def _cut(column: Column, number: Decimal, above: bool) -> int | None:
    """The first key that is at least the number, or above it. None if no cell can hold it."""
    if column.kind == "float":
        return None if (key := float_key(float(number))) == MISSING else key + above
    return column.first_key(str(number), above=above) if LOWEST < number < HIGHEST else None
