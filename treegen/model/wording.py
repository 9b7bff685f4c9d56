"""Conditions in words, the same in rules, differences and pictures."""

from __future__ import annotations

from treegen.model.keys import INVALID, MISSING, PRESENT, Keys, Span
from treegen.model.schema import Column, Schema
from treegen.model.tree import Region
from treegen.text import printable

MISSING_WORD = "(missing)"
UNSEEN_WORD = "(never seen)"
NO_ANSWER_WORD = "(no answer)"


def value_words(column: Column, keys: Keys) -> list[str]:
    """The alternatives that make up a set of keys, as on the edge of a picture."""
    if column.is_number:
        words = [_span_words(column, span) for span in (keys & column.present).spans]
    else:
        words = [printable(column.values[key].label) for key in keys & PRESENT]
    return words + [MISSING_WORD] * (MISSING in keys) + [UNSEEN_WORD] * (INVALID in keys)


def condition(column: Column, keys: Keys) -> str:
    name = printable(column.name)
    if not keys & PRESENT and INVALID not in keys:
        return f"{name} is missing"
    if column.is_number:
        parts = [_span_condition(column, span) for span in (keys & column.present).spans]
        parts += [f"{name} is missing"] * (MISSING in keys)
        return parts[0] if len(parts) == 1 else f"({' or '.join(parts)})"
    if INVALID in keys and (others := column.domain - keys).size < keys.size:
        words = value_words(column, others)
        return f"{name} != {words[0]}" if len(words) == 1 else f"{name} not in {_set(words)}"
    words = value_words(column, keys)
    return f"{name} = {words[0]}" if len(words) == 1 else f"{name} in {_set(words)}"


def conditions(region: Region, schema: Schema) -> str:
    tested = ((schema.columns[at], keys) for at, keys in region.items())
    parts = [condition(column, keys) for column, keys in tested if keys != column.domain]
    return " and ".join(parts) or "always"


def _set(words: list[str]) -> str:
    return "{" + ", ".join(words) + "}"


def _bounds(column: Column, span: Span) -> tuple[str, str]:
    """The first number in the span and the first above it; empty at an open end."""
    lowest, highest = column.present.spans[0]
    return (
        str(column.cell(span.low)) if span.low > lowest else "",
        str(column.cell(span.high + 1)) if span.high < highest else "",
    )


def _span_words(column: Column, span: Span) -> str:
    start, end = _bounds(column, span)
    parts = [f">= {start}"] * bool(start) + [f"< {end}"] * bool(end)
    return " and ".join(parts) or "any"


def _span_condition(column: Column, span: Span) -> str:
    name, (start, end) = printable(column.name), _bounds(column, span)
    if start and end:
        return f"{name} = {start}" if span.low == span.high else f"{start} <= {name} < {end}"
    return f"{name} {_span_words(column, span)}" if start or end else f"{name} is not missing"
