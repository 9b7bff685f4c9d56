"""--not-worse: whether the new model's mistakes cost more than the old one's, beyond chance."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.data.folders import groups_by_path
from treegen.data.table import Table
from treegen.data.time.recordings import recordings_for
from treegen.errors import InputError
from treegen.model.costs import cost_matrix
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.options import NO_CLOCK
from treegen.model.roles import Role
from treegen.model.schema import Label, folded
from treegen.review.diff.renaming import respelled
from treegen.review.score.predictions import Answered
from treegen.review.score.scores import scored, to_score, true_classes
from treegen.text import counted, listed, quoted

_LEVEL = 0.05  # a model that is just as good as the old one fails at most this often
# Fewer cases are cut into about this many parts. Uncut, four recordings could never fail the gate,
# while this way a quarter of the rows can.
_FEWEST_CASES = 20
_MOST_EXACT = 16  # cases that differ; above it their 2**n signs give way to the normal distribution


class Comparison(NamedTuple):
    old_cost: float  # of the mistakes; without --cost and --balanced, their number
    new_cost: float
    cases: int
    unit: str  # what a case is: a row, a recording or a group
    p_value: float  # how often chance alone puts the new model this far behind


class Verdict(NamedTuple):
    ok: bool
    words: str
    comparison: Comparison | None = None  # None for a first model

    def as_json(self) -> dict[str, Any]:
        figures = self.comparison._asdict() if self.comparison else {}
        return {"ok": self.ok, "verdict": self.words, **figures}


def not_worse(old: Model | None, new: Model, table: Table, trained: bool | None) -> Verdict:
    """`trained` says whether the rows trained the new model. Unfit rows raise an InputError."""
    label = new.schema.label.name
    if label not in table.columns or (true_classes(new, table)[0] == MISSING).all():
        raise InputError(
            f"--not-worse needs labels, and {table.origin} has none in {quoted(label)}."
        )
    if trained:
        raise InputError(
            f"--not-worse: most rows of {table.origin} trained the new model, which favours it. "
            "Give --data rows that were kept out of the training."
        )
    if old is None:
        return Verdict(True, "Not worse: this is the first model.")
    found = _compared(respelled(old, new), new, table)
    ok = found.p_value > _LEVEL
    words = _words(found, ok, new)
    if ok and trained is None:
        words += " But these rows may have trained the new model, which would favour it."
    return Verdict(ok, words, found)


def _compared(old: Model, new: Model, table: Table) -> Comparison:
    refusal = "--not-worse cannot compare the two models"
    if absent := [c.name for c in old.data_columns_read if c.name not in table.columns]:
        raise InputError(
            f"{refusal}: {table.origin} lacks {listed(map(quoted, absent), 5)}, which the old one "
            "reads."
        )
    if (old.background is None) != (new.background is None):
        raise InputError(f"{refusal}: only one of them has --background, and so answers events.")
    before, after = to_score(old, table), to_score(new, table)
    rows = after.inputs.rows
    if not np.array_equal(before.inputs.rows, rows):
        raise InputError(
            f"{refusal}: they do not answer the same windows. Score each with `treegen eval`."
        )
    others = true_classes(new, table)[1]
    if not (is_labelled := after.truths != MISSING).any():
        raise InputError(f"--not-worse needs labels, and no window of {table.origin} has one.")
    rows, truths = rows[is_labelled], after.truths[is_labelled]
    if unknown := [name for name in others if old.schema.label.key(name) == INVALID]:
        raise InputError(
            f"{refusal}: neither has the class {listed(map(quoted, unknown), 5)} of "
            f"{table.origin}. Spell its classes as the new model does, or leave those rows out."
        )
    if _is_far_below_stated(before) and _is_far_below_stated(after):
        raise InputError(
            f"{refusal}: on {table.origin}, both get less than half of their stated accuracy. "
            "Check its labels, its units and its empty cells with `treegen eval`."
        )
    costs = _costs(new, truths, len(new.schema.classes) + len(others))
    as_new = _as_new_classes(old.schema.classes, new, others)
    old_truths = truths
    if before.matches:  # each model may catch an event, or miss it, at a window of its own
        names = [*old.schema.classes, *true_classes(old, table)[1]]
        old_truths = _as_new_classes(names, new, others)[before.truths[is_labelled]]
    was = costs[old_truths, as_new[before.answers[is_labelled]]]
    now = costs[truths, after.answers[is_labelled]]
    case_of_rows, unit = _cases(new, table)
    found, cases = np.unique_inverse(case_of_rows[rows])
    p_value = sign_flip_test(np.asarray(np.bincount(_in_parts(cases), now - was), float))
    return Comparison(float(was.sum()), float(now.sum()), len(found), unit, p_value)


def _is_far_below_stated(answered: Answered) -> bool:
    """Rows in another unit make any two models look alike, since both get them wrong."""
    model = answered.model
    stated, scores = model.training.estimate, scored(answered)
    if stated and stated.events and scores.events:
        return scores.events.f1 < stated.events.f1 / 2
    expected = stated.accuracy if stated else 1 - model.errors / max(model.rows, 1)
    return scores.accuracy < expected / 2


def _costs(model: Model, truths: Ints, classes: int) -> Floats:
    """By true class, then by answer. The last is no answer, which costs as the worst mistake."""
    counts = np.bincount(truths, minlength=classes)
    costs = cost_matrix(model.schema.label, model.options, counts)
    if model.options.balanced:  # so that the mean row still weighs 1
        costs *= len(truths) / np.count_nonzero(counts)
    if model.background is not None:  # no answer misses an event, and raises no false alarm
        return np.column_stack([costs, costs[:, model.background]])
    return np.column_stack([costs, costs.max(1) if classes > 1 else [1]])


def _in_parts(cases: Ints) -> Ints:
    """Cuts too few cases into parts of consecutive rows. The cases are numbered from 0."""
    if cases.max() + 1 >= _FEWEST_CASES:
        return cases
    places = np.argsort(np.argsort(cases, kind="stable"))
    return cases + places * _FEWEST_CASES // len(cases)


def _as_new_classes(classes: Sequence[Label], new: Model, others: list[str]) -> Ints:
    """The old model's classes, then no answer, as `true_classes` numbers them for the new one.

    `others` are the classes that only the rows have. A class that neither has counts as no answer.
    """
    label = new.schema.label
    extra = {folded(name): at for at, name in enumerate(others, len(label.values))}
    keys = [
        key if (key := label.key(name)) != INVALID else extra.get(folded(name), -1)
        for name in classes
    ]
    return np.array([*keys, -1])


def _cases(model: Model, table: Table) -> tuple[Ints, str]:
    """Each row's case, and what a case is. The mistakes within a case are not independent."""
    options, roles = model.options, model.training.left_out
    for name, role in roles.items():
        if role == Role.GROUP and name in table.columns:
            return table.columns[name].index, "group"
    if options.group_pattern is not None:
        try:
            return groups_by_path(table, options.group_pattern).index, "group"
        except InputError:  # these files are of one group, or are named in another way
            pass
    has_clock = options.time is not None or Role.TIME in roles.values()
    is_labelled_as_log = options.labels_by_path or options.label_spans
    is_log = options.time != NO_CLOCK and (has_clock or is_labelled_as_log or options.rate)
    if model.window or is_log:
        log = recordings_for(model, table)
        if model.background is None:  # as in the folds, each run of one class is a case
            log = log.cut_at_changes(true_classes(model, table)[0][log.rows])
        return log.numbers[np.argsort(log.rows)], "recording"
    return np.arange(table.rows), "row"


def sign_flip_test(losses: Floats) -> float:
    """How often the losses would add up to this much or more, if each sign were a coin's toss.

    With one row to a case and equal costs, this is McNemar's test, on one side.
    """
    sizes = np.abs(losses[~np.isclose(losses, 0)])
    total = float(losses.sum())
    if len(sizes) > _MOST_EXACT:  # the least loss is the correction for continuity
        return math.erfc((total - sizes.min()) / math.sqrt(2 * (sizes @ sizes))) / 2
    sums = np.zeros(1)
    for size in sizes:
        sums = np.append(sums - size, sums + size)
    return float(((sums > total) | np.isclose(sums, total)).mean())


def _words(found: Comparison, ok: bool, model: Model) -> str:
    was, now = (f"{cost:,.1f}".removesuffix(".0") for cost in (found.old_cost, found.new_cost))
    what = "wrong windows" if model.window and model.background is None else "mistakes"
    if model.options.cost or model.options.balanced:
        what = f"cost of the {what}"
    change = f"on {counted(found.cases, found.unit)}, the {what} went from {was} to {now}"
    if not ok:
        return f"Worse: {change}, which is more than chance explains (p = {found.p_value:.2g})."
    if found.new_cost <= found.old_cost:
        return f"Not worse: {change}."
    return f"Not shown to be worse: {change}, which chance may explain (p = {found.p_value:.2g})."
