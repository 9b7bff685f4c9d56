"""What changed between two models for the firmware that calls them."""

from collections.abc import Iterator

from treegen.model.model import Model
from treegen.model.options import as_arguments
from treegen.model.rules.stated import read_rule, rule_text
from treegen.model.schema import Column, Value, folded
from treegen.review.diff.renaming import respelled
from treegen.text import listed, quoted


def fields(model: Model) -> list[Column]:
    """The columns that the firmware fills: with a window, those of the log."""
    columns = model.data_columns
    return [column for column in columns if not column.retired]


def fields_read(model: Model) -> list[str]:
    if (window := model.window) is None:
        return model.names_read
    return [window.samples[at].name for at in window.samples_read(model.names_read)]


def newly_read(old: Model | None, new: Model) -> list[str]:
    before = set(fields_read(respelled(old, new)) if old else ())
    return [name for name in fields_read(new) if name not in before]


def renumbered(old: Model, new: Model) -> Iterator[str]:
    """Codes that mean something else now, to firmware that stored or sent them."""
    for what, before, after in _coded(respelled(old, new), new):
        pairs = _pairs(before, after) if before.kind == after.kind else []
        if moved := [
            f"{quoted(b.label)} {a.code} -> {b.code}" for a, b in pairs if a.code != b.code
        ]:
            yield f"{what}: codes changed, {listed(moved)}"
        if before.has_missing and after.has_missing and before.missing_code != after.missing_code:
            yield f"{what}: code for missing {before.missing_code} -> {after.missing_code}"


def interface_changes(old: Model | None, new: Model) -> Iterator[str]:
    """First a line for each column that is newly read."""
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
    for what, first, second in _coded(old, new):
        yield from _column_changes(what, first, second)
    before, after = ({column.name: column for column in fields(m)} for m in (old, new))
    yield from (f"column {quoted(name)} is gone" for name in before if name not in after)
    yield from (f"new column {quoted(n)} ({c.type})" for n, c in after.items() if n not in before)
    if any(before[name].slot != after[name].slot for name in before.keys() & after.keys()):
        yield "the struct's fields are in another order"
    if old.window and new.window and old.window.rate != new.window.rate:
        yield f"sample rate: {old.window.rate or 'unknown'} -> {new.window.rate or 'unknown'}"
    yield from _rule_changes(old, new)
    yield from _option_changes(old, new)


def _coded(old: Model, new: Model) -> Iterator[tuple[str, Column, Column]]:
    """The label, and each column that both have."""
    yield "classes", old.schema.label, new.schema.label
    before = {column.name: column for column in fields(old)}
    yield from ((quoted(c.name), before[c.name], c) for c in fields(new) if c.name in before)


def _renamings(before: Model, after: Model) -> Iterator[str]:
    labels = [("label", before.schema.label, after.schema.label)]
    columns = (("column", *pair) for pair in zip(fields(before), fields(after), strict=True))
    for what, old, new in (*labels, *columns):
        if old.name != new.name:
            yield f"{what} renamed: {quoted(old.name)} -> {quoted(new.name)}"
        pairs = zip(old.values, new.values, strict=True)
        if names := [
            f"{quoted(a.label)} -> {quoted(b.label)}"
            for a, b in pairs
            if str(a.label) != str(b.label)
        ]:
            yield f"{'classes' if what == 'label' else quoted(new.name)}: renamed {listed(names)}"


def _rule_changes(old: Model, new: Model) -> Iterator[str]:
    """By their meaning, not by how they were typed."""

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
