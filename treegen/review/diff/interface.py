"""What changed between two models for the firmware that calls them."""

from collections.abc import Iterator

from treegen.model.flags import as_arguments
from treegen.model.model import Model
from treegen.model.naming import unknown_code
from treegen.model.rules.stated import read_rule, rule_text
from treegen.model.schema import Column, Value, folded
from treegen.model.windows.events import Trigger
from treegen.review.diff.renaming import respelled
from treegen.text import counted, listed, quoted


def newly_read(old: Model | None, new: Model) -> list[str]:
    """The columns of the data that the new model reads and the old one did not."""
    before = {column.name for column in respelled(old, new).data_columns_read} if old else set()
    return [column.name for column in new.data_columns_read if column.name not in before]


def renumbered(old: Model, new: Model) -> Iterator[str]:
    """A line for each change of codes, which matters to firmware that stored or sent them."""
    for what, before, after in _shared_columns(respelled(old, new), new):
        yield from _code_changes(what, before, after)
    if (was := unknown_code(old.schema)) != (now := unknown_code(new.schema)):
        yield f"classes: code for no answer {was} -> {now}"


def changed_returns(old: Model, new: Model) -> Iterator[str]:
    """Why the generated code returns something else, even for an input that keeps its class."""
    if old.options.confidence != new.options.confidence:
        yield f"it {'now' if new.options.confidence else 'no longer'} returns a confidence"
    old = respelled(old, new)
    if any(_code_changes("classes", old.schema.label, new.schema.label)):
        yield "the codes of classes changed"
    if unknown_code(old.schema) != unknown_code(new.schema):
        yield "the code for no answer changed"
    before = {column.name: column for column in old.data_columns_read}
    for column in new.data_columns_read:
        if column.name in before and any(_code_changes(column.name, before[column.name], column)):
            yield f"the codes of {quoted(column.name)} mean other values"


def _code_changes(what: str, old: Column, new: Column) -> Iterator[str]:
    pairs = _pairs(old, new)
    if moved := [f"{quoted(b.label)} {a.code} -> {b.code}" for a, b in pairs if a.code != b.code]:
        yield f"{what}: codes changed, {listed(moved)}"
    if old.has_missing and new.has_missing and old.missing_code != new.missing_code:
        yield f"{what}: code for missing {old.missing_code} -> {new.missing_code}"


def interface_changes(old: Model | None, new: Model) -> Iterator[str]:
    """A line for each change. The columns that are newly read come first."""
    for name in newly_read(old, new):
        yield f"now reads {quoted(name)}: the firmware must fill that field"
    if old is None:
        yield from _value_changes("classes", Column("", "category"), new.schema.label)
        yield from (f"stated rule added: {rule.text}" for rule in new.stated)
        return
    yield from renumbered(old, new)
    original, old = old, respelled(old, new)
    yield from _renamings(original, old)
    yield from (f"no longer reads {quoted(name)}" for name in newly_read(new, old))
    if old.name != new.name:
        yield f"name: {old.name} -> {new.name}"
    for what, first, second in _shared_columns(old, new):
        yield from _column_changes(what, first, second)
    before, after = ({column.name: column for column in m.active_data_columns} for m in (old, new))
    yield from (f"column {quoted(name)} is gone" for name in before if name not in after)
    yield from (f"new column {quoted(n)} ({c.type})" for n, c in after.items() if n not in before)
    if any(before[name].slot != after[name].slot for name in before.keys() & after.keys()):
        yield "the struct's fields are in another order"
    if old.window and new.window and old.window.rate != new.window.rate:
        yield f"sample rate: {old.window.rate or 'unknown'} -> {new.window.rate or 'unknown'}"
    if old.trigger and new.trigger:
        for name, was, now in zip(Trigger._fields, old.trigger, new.trigger, strict=True):
            if was != now:
                yield f"{name} for events: {was} -> {counted(now, 'window')}"
    if old.window and new.window and old.stride != new.stride:
        yield f"samples from one answer to the next: {old.stride:,} -> {new.stride:,}"
    yield from _rule_changes(old, new)
    yield from _option_changes(old, new)


def _shared_columns(old: Model, new: Model) -> Iterator[tuple[str, Column, Column]]:
    """The label and each column that both models have: a title, the old one and the new one."""
    yield "classes", old.schema.label, new.schema.label
    before = {column.name: column for column in old.active_data_columns}
    for column in new.active_data_columns:
        if column.name in before:
            yield quoted(column.name), before[column.name], column


def _renamings(before: Model, after: Model) -> Iterator[str]:
    yield from _renamed("label", "classes", before.schema.label, after.schema.label)
    for old, new in zip(before.active_data_columns, after.active_data_columns, strict=True):
        yield from _renamed("column", quoted(new.name), old, new)


def _renamed(kind: str, title: str, old: Column, new: Column) -> Iterator[str]:
    if old.name != new.name:
        yield f"{kind} renamed: {quoted(old.name)} -> {quoted(new.name)}"
    pairs = ((a.label, b.label) for a, b in zip(old.values, new.values, strict=True))
    if names := [f"{quoted(a)} -> {quoted(b)}" for a, b in pairs if str(a) != str(b)]:
        yield f"{title}: renamed {listed(names)}"


def _rule_changes(old: Model, new: Model) -> Iterator[str]:
    """Rules are compared by their meaning, not by how they were typed."""

    def by_meaning(model: Model) -> dict[str, str]:
        schema, options = model.schema, model.options
        rules = (read_rule(text, schema, options.missing) for text in options.rule)
        return {rule_text(rule, schema): rule.text for rule in rules}

    before, after = by_meaning(old), by_meaning(new)
    for verb, mine, theirs in (("removed", before, after), ("added", after, before)):
        texts = (text for meaning, text in mine.items() if meaning not in theirs)
        yield from (f"stated rule {verb}: {text}" for text in texts if text not in theirs.values())


def _option_changes(old: Model, new: Model) -> Iterator[str]:
    was, now = old.options.given(), new.options.given()
    for option in sorted((was.keys() | now.keys()) - {"rule"}):
        if was.get(option) != now.get(option):
            sides = (
                as_arguments({option: o[option]}) if option in o else "(default)"
                for o in (was, now)
            )
            yield "option: " + " -> ".join(sides)


def _column_changes(name: str, old: Column, new: Column) -> Iterator[str]:
    if old.kind != new.kind:
        yield f"{name}: type {old.declared_type} -> {new.declared_type}"
    elif old.type != new.type:
        yield f"{name}: type {old.type} -> {new.type}"
    if old.field != new.field:
        yield f"{name}: field {old.field} -> {new.field}"
    if old.has_missing != new.has_missing:
        yield f"{name} may {'now' if new.has_missing else 'no longer'} be missing"
    if (was := _range(old)) != (now := _range(new)):
        yield f"{name}: range {was} -> {now}"
    if old.kind == new.kind:
        yield from _value_changes(name, old, new)


def _value_changes(what: str, old: Column, new: Column) -> Iterator[str]:
    before, after = ({folded(value.label): value for value in c.values} for c in (old, new))
    if added := [f"{quoted(v.label)} = {v.code}" for key, v in after.items() if key not in before]:
        yield f"{what}: new {listed(added)}"
    if gone := [quoted(value.label) for key, value in before.items() if key not in after]:
        yield f"{what}: no longer {listed(gone)}"
    pairs = _pairs(old, new)
    if retired := [quoted(b.label) for a, b in pairs if b.retired > a.retired]:
        yield f"{what}: retired {listed(retired)}"
    if renamed := [f"{a.constant} -> {b.constant}" for a, b in pairs if a.constant != b.constant]:
        yield f"{what}: constants renamed, {listed(renamed)}"


def _pairs(old: Column, new: Column) -> list[tuple[Value, Value]]:
    before = {folded(value.label): value for value in old.values}
    return [(before[key], value) for value in new.values if (key := folded(value.label)) in before]


def _range(column: Column) -> str:
    return "{}..{}".format(*map(column.cell, column.bounds)) if column.bounds else "(any)"
