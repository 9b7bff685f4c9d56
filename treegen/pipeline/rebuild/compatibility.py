"""Finds changes in new rows that would break existing firmware, though it still compiles."""

import difflib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from treegen.data.columns.profile import FEW
from treegen.data.dataset import Dataset
from treegen.data.notation import unit_of
from treegen.data.table import Table
from treegen.data.time.rates import is_same_rate, rate_words
from treegen.errors import InputError, caused_by, not_found
from treegen.model.flags import as_arguments
from treegen.model.keys import INVALID
from treegen.model.model import Model
from treegen.model.option_values import class_names
from treegen.model.options import Options
from treegen.model.schema import Column, Label, folded
from treegen.text import listed, quoted
lazy from treegen.pipeline.rebuild.new_rows import Moved, NewRows
lazy from treegen.pipeline.rebuild.rename_model import Rename

# If more columns than this are gone, the rows are most likely for another model, not renamed.
_MOST_HINTS = 3


@caused_by("--rename")
def require_renamed(table: Table, renames: Sequence[Rename]) -> None:
    """Refuses data that still has an old name, which would then get a second code."""
    for of, old, new in renames:
        if of is None:
            has_old_name = old in table.columns
        else:
            texts = table.columns[of].texts.to_pylist() if of in table.columns else []
            has_old_name = folded(old) != folded(new) and folded(old) in map(folded, texts)
        if has_old_name:
            is_in_spans = table.span_files and of == table.added_label
            origin = listed(table.span_files, 3) if is_in_spans else table.origin
            raise InputError(
                f"--rename: {origin} still has {quoted(old)}. Change it to {quoted(new)} in "
                "all of the data first."
            )
    gone = {old for of, old, _ in renames if of is None}
    for of, _, new in renames:
        if of is None and new not in gone and new not in table.columns:
            raise not_found(f"--rename: {table.origin} has no column", new, table.columns)


def breaking_changes(old: Model, data: Dataset, table: Table, options: Options) -> list[str]:
    """The changes that a rebuild makes only with --accept."""
    if not old.training.digest:  # a converted model, whose training rows are unknown
        return [*_lost_columns(old, table)]
    return [
        *_lost_columns(old, table),
        *_lost_classes(old, data, options),
        *_changed_units(old, data),
        *_other_rate(old, data, options),
    ]


def _lost_columns(old: Model, table: Table) -> Iterator[str]:
    """Rows that lack what the rules read may be meant for another model of the same name."""
    gone = [column.name for column in old.data_columns_read if column.name not in table.columns]
    if not gone:
        return
    known = {old.schema.label.name, *(c.name for c in old.data_columns), *old.training.left_out}
    added = [name for name in table.columns if name not in known]
    hints = (_rename_hint(name, added, subject=quoted(name)) for name in gone[:_MOST_HINTS])
    yield (
        f"the rules of {quoted(old.name)} read {listed(map(quoted, gone), 5)}, which "
        f"{table.origin} lacks{''.join(hints) or ' (for a new spelling, use --rename OLD=NEW)'}. "
        "If these rows are for another model, give it another --name"
    )


def _other_rate(old: Model, data: Dataset, options: Options) -> Iterator[str]:
    if not (old.window and options.window and (before := old.window.rate)):
        return
    if (now := options.rate or data.rates.common()) and not is_same_rate(before, now):
        yield (
            f"the rules learned from samples at {rate_words(before)}, and the data now has "
            f"{rate_words(now)}, so the firmware must sample at that rate"
        )


def _lost_classes(old: Model, data: Dataset, options: Options) -> Iterator[str]:
    label, before = data.schema.label, old.schema.label
    rows = np.bincount(data.labels, minlength=len(label.values))
    with_rows = [value.label for value, count in zip(label.values, rows, strict=True) if count]
    new = [each for each in with_rows if before.key(each) == INVALID]
    stated = (rule.label for rule in old.stated if not rule.forbids)
    fallbacks = [] if old.fallback is None else [old.fallback]
    declared = set(map(before.key, old.options.class_))  # these may never have had a row
    # An option may not name a class that has no rows, unless --class declares it.
    costed = (name for each in options.cost for name in class_names(before, each.mistake))
    named = {before.key(name) for name in (options.unknown, *costed) if name is not None}
    named |= {rule.label for rule in old.stated if rule.text in options.rule}
    named -= set(map(before.key, options.class_))
    for at in sorted({*(leaf.label for leaf in old.leaves), *stated, *fallbacks}):
        value = before.values[at]
        if (old.trees[0].counts[at] or at not in declared) and value.label not in with_rows:
            keep = (
                f" (an option names it, so --accept needs {as_arguments({'class_': value.label})})"
            )
            yield (
                f"the class {quoted(value.label)} has lost all its rows, so "
                f"{old.name.upper()}_{value.constant} still compiles and is no longer learned"
                + _rename_hint(value.label, new)
                + (keep if at in named else "")
            )


def _rename_hint(
    old: Label, new: Sequence[Label], subject: str = "it", column: str = "", action: str = "use"
) -> str:
    """Suggests the --rename that would apply if one of the new names stands for the old one."""
    if not new:
        return ""
    guess = _nearest(old, new) or (new[0] if len(new) == 1 else None)
    source = f"{column}:{old}" if column else old
    option = as_arguments({"rename": f"{source}={'NEW' if guess is None else guess}"})
    spelled = f"one of {listed(map(quoted, new), 5)}" if guess is None else quoted(guess)
    return f" (if {subject} is now spelled {spelled}, {action} {option})"


def _nearest(old: Label, new: Sequence[Label]) -> str | None:
    return next(iter(difflib.get_close_matches(str(old), list(map(str, new)), n=1)), None)


def _changed_units(old: Model, data: Dataset) -> Iterator[str]:
    """Finds columns that the rules read and that name another unit, or whose readings moved."""
    new_rows = NewRows(old, data)
    for before, at in _numbers_in_both(old.data_columns_read, data):
        after, name = data.schema.columns[at], quoted(before.name)
        if (was := unit_of(before)) and (unit := unit_of(after)) and unit != was:
            yield (
                f"{name} was in {quoted(was)} and is now in {quoted(unit)}, which the firmware "
                "must send too"
            )
            continue
        outside, readings = new_rows.outside(before, at)
        if 2 * outside > readings:
            yield (
                f"{outside:,} of {readings:,} readings of {name} lie outside {_span(before)}, "
                f"which the rules learned from (they now span {_span(after)}; if the unit "
                "changed, the firmware must send the new one)"
            )
        elif moved := new_rows.in_another_unit(before, at, is_read=True):
            yield _mixed(moved, before)


def units_mixed_in_unread_columns(old: Model, data: Dataset) -> Iterator[str]:
    """These break no firmware. But the new rules may learn from the mix, or miss a column."""
    if not old.training.digest:
        return
    new_rows = NewRows(old, data)
    read = {column.name for column in old.data_columns_read}
    unread = (column for column in old.active_data_columns if column.name not in read)
    for before, at in _numbers_in_both(unread, data):
        if moved := new_rows.in_another_unit(before, at, is_read=False):
            yield _mixed(moved, before)


def _numbers_in_both(columns: Iterable[Column], data: Dataset) -> Iterator[tuple[Column, int]]:
    """Each of these old columns that holds numbers and still does, with its index in the data."""
    now = {data.schema.columns[at].name: at for at in data.coded}
    for before in columns:
        at = now.get(before.name)
        if at is not None and before.is_number and data.schema.columns[at].is_number:
            yield before, at


def _mixed(moved: Moved, before: Column) -> str:
    return (
        f"{moved.readings:,} readings of {quoted(before.name)}, most of the new ones, lie "
        f"{moved.where} {_span(before)}, which the earlier rows spanned (if the new rows are in "
        "another unit, convert them)"
    )


def _span(column: Column) -> str:
    return " to ".join(str(column.cell(key)) for key in column.seen)


def likely_renames(old: Model, new: Model, table: Table) -> Iterator[str]:
    """Warns if a column that the rules read has lost a value and gained a similar one."""
    after = {column.name: column for column in new.data_columns if not column.retired}
    for column in old.data_columns_read:
        if column.kind != "category" or column.has_own_codes or column.name not in after:
            continue
        added = [v.label for v in after[column.name].values if column.key(v.label) == INVALID]
        if not added:
            continue
        present = set(map(folded, table.columns[column.name].texts.to_pylist()))
        gone = [v.label for v in column.values if folded(v.label) not in present]
        is_swap = len(gone) == len(added) == 1 and len(column.values) <= FEW
        action = "restore the model from before this build and use"
        for value in gone:
            if is_swap or _nearest(value, added):
                hint = _rename_hint(value, added, column=column.name, action=action)
                yield (
                    f"no row has {quoted(value)} in {quoted(column.name)} any more, and "
                    f"another value is new{hint}"
                )
