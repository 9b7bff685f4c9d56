"""Whether new rows change what existing firmware means, though it still compiles."""

import difflib
from collections.abc import Iterator, Sequence

import numpy as np

from treegen.data.columns.profile import FEW
from treegen.data.dataset import Dataset
from treegen.data.encode import row_keys
from treegen.data.notation import unit_of
from treegen.data.table import Table
from treegen.errors import InputError, not_found
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.options import Options, as_arguments
from treegen.model.schema import Column, Label, folded
from treegen.text import listed, quoted
lazy from treegen.pipeline.rebuild.respelling import Rename
lazy from treegen.windows.cutting import common_rate, is_same_rate, rate_words

_MOST_HINTS = 3  # of renamed columns; with more, the rows are most likely for another model
_UNDO = "restore the model from before this build and "


def require_renamed(table: Table, renames: Sequence[Rename]) -> None:
    """A rename that the data does not bear out would give the old spelling a second code."""
    for of, old, new in renames:
        if of is None:
            is_left = old in table.columns
        else:
            texts = table.columns[of].texts.to_pylist() if of in table.columns else []
            is_left = folded(old) != folded(new) and folded(old) in map(folded, texts)
        if is_left:
            raise InputError(
                f"--rename: {table.origin} still has {quoted(old)}. Change it to {quoted(new)} in "
                "all of the data first."
            )
    gone = {old for of, old, _ in renames if of is None}
    for of, _, new in renames:
        if of is None and new not in gone and new not in table.columns:
            raise not_found(f"--rename: {table.origin} has no column", new, table.columns)


def stops(old: Model, data: Dataset, table: Table, options: Options) -> list[str]:
    """The changes that a rebuild makes only with --accept."""
    if not old.training.digest:  # converted, so it learned from no rows that treegen knows
        return [*_lost_columns(old, table)]
    moved = _moved_readings(old, data, table, options)
    return [
        *_lost_columns(old, table),
        *_lost_classes(old, data),
        *moved,
        *_other_rate(old, data, options),
    ]


def _lost_columns(old: Model, table: Table) -> Iterator[str]:
    """Rows that lack what the rules read may be meant for another model of the same name."""
    gone = [column.name for column in old.data_columns_read if column.name not in table.columns]
    if not gone:
        return
    known = {old.schema.label.name, *(c.name for c in old.data_columns), *old.training.left_out}
    added = [name for name in table.columns if name not in known]
    hints = (_if_respelled("", name, added, subject=quoted(name)) for name in gone[:_MOST_HINTS])
    yield (
        f"the rules of {quoted(old.name)} read {listed(map(quoted, gone), 5)}, which "
        f"{table.origin} lacks{''.join(hints) or ' (for a new spelling, use --rename OLD=NEW)'}. "
        "If these rows are for another model, give it another --name"
    )


def _other_rate(old: Model, data: Dataset, options: Options) -> Iterator[str]:
    if not (old.window and options.window and (before := old.window.rate)):
        return
    if (now := options.rate or common_rate(data.periods)) and not is_same_rate(before, now):
        yield (
            f"the rules learned from samples at {rate_words(before)}, and the data now has "
            f"{rate_words(now)}, so the firmware must sample at that rate"
        )


def _lost_classes(old: Model, data: Dataset) -> Iterator[str]:
    label, before = data.schema.label, old.schema.label
    rows = np.bincount(data.labels, minlength=len(label.values))
    left = [value.label for value, count in zip(label.values, rows, strict=True) if count]
    new = [each for each in left if before.key(each) == INVALID]
    stated = (rule.label for rule in old.stated if not rule.forbids)
    fallbacks = [] if old.fallback is None else [old.fallback]
    declared = set(map(before.key, old.options.class_))  # which may never have had a row
    for at in sorted({*(leaf.label for leaf in old.leaves), *stated, *fallbacks}):
        value = before.values[at]
        if (old.trees[0].counts[at] or at not in declared) and value.label not in left:
            yield (
                f"the class {quoted(value.label)} has lost all its rows, so "
                f"{old.name.upper()}_{value.constant} still compiles and is no longer learned"
                + _if_respelled("", value.label, new)
            )


def _if_respelled(
    column: str, old: Label, new: Sequence[Label], first: str = "", subject: str = "it"
) -> str:
    if not new:
        return ""
    guess = _nearest(old, new) or (new[0] if len(new) == 1 else None)
    option = as_arguments({"rename": f"{column}{old}={'NEW' if guess is None else guess}"})
    spelled = f"one of {listed(map(quoted, new), 5)}" if guess is None else quoted(guess)
    return f" (if {subject} is now spelled {spelled}, {first}use {option})"


def _nearest(old: Label, new: Sequence[Label]) -> str | None:
    return next(iter(difflib.get_close_matches(str(old), list(map(str, new)), n=1)), None)


def _moved_readings(old: Model, data: Dataset, table: Table, options: Options) -> Iterator[str]:
    now = {column.name: column for column in data.schema.columns}
    for before in old.data_columns_read:
        after = now.get(before.name)
        if after is None or after.retired or not (before.is_number and after.is_number):
            continue
        if (was := unit_of(before)) and (unit := unit_of(after)) and unit != was:
            yield (
                f"{quoted(before.name)} was in {quoted(was)} and is now in {quoted(unit)}, which "
                "the firmware must send too"
            )
            continue
        low, high = (after.key(before.cell(key)) for key in before.seen)
        if low <= after.seen[0] and after.seen[1] <= high:
            continue
        keys = row_keys(table, after, options)
        keys = keys[keys != MISSING]
        if 2 * (outside := int(((keys < low) | (keys > high)).sum())) > len(keys):
            yield (
                f"{outside:,} of {len(keys):,} readings of {quoted(before.name)} lie outside "
                f"{_span(before)}, which the rules learned from (they now span {_span(after)}; "
                "if the unit changed, the firmware must send the new one)"
            )


def _span(column: Column) -> str:
    return " to ".join(str(column.cell(key)) for key in column.seen)


def turned(old: Model, errors: int, new: Model) -> Iterator[str]:
    """Where rules that were mostly right are mostly wrong, though names and ranges stayed."""
    before, rows = old.training.estimate, sum(new.trees[0].counts)
    columns = {column.name for column in new.data_columns if not column.retired}
    is_same = all(column.name in columns for column in old.data_columns_read)
    if is_same and before and before.accuracy > 0.75 and 2 * errors > rows:
        yield (
            f"the old rules are wrong on {errors:,} of {rows:,} rows. If a unit changed or classes "
            "were swapped, the firmware must follow"
        )


def likely_renames(old: Model, new: Model, table: Table) -> Iterator[str]:
    """Where a value that the rules read went as another came."""
    after = {column.name: column for column in new.data_columns if not column.retired}
    for column in old.data_columns_read:
        if column.kind == "category" and column.name in after:
            come = [v.label for v in after[column.name].values if column.key(v.label) == INVALID]
            texts = table.columns[column.name].texts.to_pylist() if come else []
            present = set(map(folded, texts))
            gone = [v.label for v in column.values if folded(v.label) not in present]
            is_swap = len(gone) == len(come) == 1 and len(column.values) <= FEW
            for value in gone if come and not column.has_own_codes else ():
                if is_swap or _nearest(value, come):
                    yield (
                        f"no row has {quoted(value)} in {quoted(column.name)} any more, and "
                        "another value is new"
                        + _if_respelled(f"{column.name}:", value, come, _UNDO)
                    )
