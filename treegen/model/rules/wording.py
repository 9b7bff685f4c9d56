"""Conditions in words, the same in rules, differences and pictures. `parse` reads them back."""

from collections.abc import Iterator
from itertools import islice

from treegen.model.keys import INVALID, MISSING, PRESENT, Keys, Span
from treegen.model.rules import syntax
from treegen.model.rules.syntax import MISSING_WORD, UNSEEN_WORD, spelled
from treegen.model.schema import Column, Schema
from treegen.model.tree import Region
from treegen.text import printable

NO_ANSWER_WORD = "(no answer)"
MOST_VALUES = 12  # that are listed for a set, in text that need not be parsed again
# A float with so many more digits than the one below it is not the number that someone typed.
_STRAY_DIGITS = 2


def value_words(column: Column, keys: Keys) -> list[str]:
    """The alternatives that make up a set of keys, as on the edge of a picture."""
    if column.is_number:
        words = [_span_words(column, span) for span in (keys & column.present).spans]
    else:
        words = [printable(column.values[key].label) for key in keys & PRESENT]
    return words + _absent_words(keys)


def condition(column: Column, keys: Keys, most: int | None = None) -> str:
    """A set of more than `most` values is cut short, and then no longer parses."""
    name, present = spelled(column.name, syntax.COLUMN), keys & column.present
    if column.is_number or not (present or INVALID in keys):
        parts = [_span_condition(name, column, span) for span in present.spans]
        if MISSING in keys:
            parts.append(f"{name} is missing")
        return parts[0] if len(parts) == 1 else f"({' or '.join(parts)})"
    if INVALID in keys and 0 < (others := column.present - keys).size < present.size:
        # `not in` covers only values seen in training, so unseen and missing ones are added.
        listed, absent = _set(column, others, most), _set(column, keys - present, most)
        return f"({name} not in {listed} or {name} in {absent})"
    if keys.size > 1:
        return f"{name} in {_set(column, keys, most)}"
    return f"{name} = {next(_members(column, keys, syntax.VALUE))}"


def conditions(region: Region, schema: Schema, most: int | None = None) -> str:
    tested = ((schema.columns[at], keys) for at, keys in region.items())
    parts = [condition(column, keys, most) for column, keys in tested if keys != column.domain]
    return " and ".join(parts) or syntax.ALWAYS


def outcome(schema: Schema, label: int, forbids: bool = False) -> str:
    """The text after a rule's colon: a class, or "not" and a class."""
    name = str(schema.label.values[label].label)
    if not forbids:
        return spelled(name, syntax.CLASS)
    is_a_class_too = schema.label.key(f"not {name}") != INVALID
    return f"not {syntax.in_quotes(name) if is_a_class_too else spelled(name, syntax.CLASS)}"


def _absent_words(keys: Keys) -> list[str]:
    words = {MISSING: MISSING_WORD, INVALID: UNSEEN_WORD}
    return [word for key, word in words.items() if key in keys]


def _members(column: Column, keys: Keys, slot: syntax.Slot) -> Iterator[str]:
    yield from (spelled(column.values[key].label, slot) for key in keys & PRESENT)
    yield from _absent_words(keys)


def _set(column: Column, keys: Keys, most: int | None) -> str:
    words = list(islice(_members(column, keys, syntax.MEMBER), most))
    more = keys.size - len(words)
    return "{" + ", ".join(words) + (f" and {more:,} more" if more else "") + "}"


def _cut(column: Column, key: int) -> tuple[str, bool]:
    """The number to print for the threshold just below a key, and whether it is on the lower side.

    The lower side is used where a range or a rule ends at 160.0, to print "> 160.0" in place of
    ">= 160.00002".
    """
    below, above = str(column.cell(key - 1)), str(column.cell(key))
    is_end = column.bounds is not None and key - 1 == column.bounds[1]
    if is_end or (column.kind == "float" and len(below) + _STRAY_DIGITS <= len(above)):
        return below, True
    return above, False


def _comparisons(column: Column, span: Span) -> list[tuple[str, str]]:
    """An operator and a number for each end of the span that is bounded."""
    lowest, highest = column.present.spans[0]
    found = []
    if span.low > lowest:
        number, is_below = _cut(column, span.low)
        found.append((">" if is_below else ">=", number))
    if span.high < highest:
        number, is_below = _cut(column, span.high + 1)
        found.append(("<=" if is_below else "<", number))
    return found


def _span_words(column: Column, span: Span) -> str:
    return " and ".join(map(" ".join, _comparisons(column, span))) or "any"


def _span_condition(name: str, column: Column, span: Span) -> str:
    match _comparisons(column, span):
        case []:
            return f"{name} is not missing"
        case [_, _] if span.low == span.high and column.step is None:
            return f"{name} = {column.cell(span.low)}"
        case [(after, start), (before, end)]:
            return f"{start} {after.replace('>', '<')} {name} {before} {end}"
    return f"{name} {_span_words(column, span)}"
