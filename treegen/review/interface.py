"""What changed between two models for the firmware that calls them."""

from __future__ import annotations

from collections.abc import Iterator

from treegen.model.model import Model
from treegen.model.options import as_arguments
from treegen.model.schema import Column, folded
from treegen.text import listed, quoted


def newly_read(old: Model, new: Model) -> list[str]:
    before = set(old.names_read)
    return [name for name in new.names_read if name not in before]


def interface_changes(old: Model, new: Model) -> Iterator[str]:
    for name in newly_read(old, new):
        yield f"now reads {quoted(name)}: the firmware must fill that field"
    for name in newly_read(new, old):
        yield f"no longer reads {quoted(name)}"
    if old.name != new.name:
        yield f"name: {old.name} -> {new.name}"
    if old.schema.label.name != new.schema.label.name:
        yield f"label: {quoted(old.schema.label.name)} -> {quoted(new.schema.label.name)}"
    yield from _value_changes("classes", old.schema.label, new.schema.label)
    before, after = ({column.name: column for column in m.schema.features} for m in (old, new))
    yield from (f"column {quoted(name)} is gone" for name in before if name not in after)
    for name, column in after.items():
        if name in before:
            yield from _column_changes(before[name], column)
        else:
            yield f"new column {quoted(name)} ({column.type})"
    if any(before[name].slot != after[name].slot for name in before.keys() & after.keys()):
        yield "the struct's fields are in another order"
    was, now = old.options.given(), new.options.given()
    for option in sorted(was.keys() | now.keys()):
        if was.get(option) != now.get(option):
            sides = (
                as_arguments({option: o[option]}) if option in o else "(default)"
                for o in (was, now)
            )
            yield "option: " + " -> ".join(sides)


def _column_changes(old: Column, new: Column) -> Iterator[str]:
    name = quoted(new.name)
    if old.kind != new.kind:
        yield f"{name}: type {old.declared_type} -> {new.declared_type}"
    elif old.type != new.type:
        yield f"{name}: type {old.type} -> {new.type}"
    if old.field != new.field:
        yield f"{name}: field {old.field} -> {new.field}"
    if old.has_missing != new.has_missing:
        yield f"{name} may {'now' if new.has_missing else 'no longer'} be missing"
    elif old.missing_code != new.missing_code:
        yield f"{name}: code for missing {old.missing_code} -> {new.missing_code}"
    if old.kind == new.kind:
        yield from _value_changes(name, old, new)


def _value_changes(what: str, old: Column, new: Column) -> Iterator[str]:
    before, after = ({folded(value.label): value for value in c.values} for c in (old, new))
    if added := [f"{quoted(v.label)} = {v.code}" for key, v in after.items() if key not in before]:
        yield f"{what}: new {listed(added)}"
    if gone := [quoted(value.label) for key, value in before.items() if key not in after]:
        yield f"{what}: no longer {listed(gone)}"
    pairs = [(before[key], value) for key, value in after.items() if key in before]
    if moved := [f"{quoted(b.label)} {a.code} -> {b.code}" for a, b in pairs if a.code != b.code]:
        yield f"{what}: codes changed, {listed(moved)}"
    if renamed := [f"{a.constant} -> {b.constant}" for a, b in pairs if a.constant != b.constant]:
        yield f"{what}: constants renamed, {listed(renamed)}"
