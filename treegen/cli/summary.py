"""What `treegen build` says when it is done."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from treegen.cli.events import event_lines
from treegen.cli.terminal import attention, say, say_json, styled, table, tell
from treegen.learn.fitted import Offer
from treegen.messages import Level, texts
from treegen.model.flags import as_arguments
from treegen.model.model import Estimate, Model
from treegen.model.schema import Label
from treegen.model.windows.events import EventCounts
from treegen.pipeline.training import Built
from treegen.review.score.scores import Scores
from treegen.text import counted, listed, percent, printable
lazy from treegen.cli.listing import overview
lazy from treegen.review.diff.edits import tally
lazy from treegen.review.diff.interface import interface_changes, newly_read

_MOST_CHANGES = 30


def report(built: Built, as_json: bool, quiet: bool) -> None:
    tell([each for each in built.messages if each.level != Level.ATTENTION], quiet)
    if as_json:
        say_json(_as_json(built))
    elif not quiet:
        say(f"{styled(f'{topic:10}', bold=True)}{text}" for topic, text in _lines(built))
    for text in texts(built.messages, Level.ATTENTION):  # last, where the eye rests
        attention(text)


def _noun(model: Model) -> str:
    return "window" if model.window else "row"


def _as_json(built: Built) -> dict[str, Any]:
    model = built.model
    estimate = model.training.estimate
    validation = estimate and {
        **{name: getattr(estimate, name) for name in ("rows", "right", "baseline", "method")},
        "accuracy": estimate.accuracy,
        "interval": estimate.interval,
        "upper_bound": estimate.upper_bound,
        "recall": _recall(model),
        "events": estimate.events and estimate.events.as_json(),
    }
    return overview(model) | {
        "ok": True,
        "left_out": model.training.left_out,
        "remembered": built.remembered,
        "validation": validation,
        "never_answered": _never_answered(model),
        "overruled": dict(zip(model.options.rule, model.training.overruled, strict=False)),
        "attention": texts(built.messages, Level.ATTENTION),
        "lengths": [length._asdict() for length in built.fitted.lengths],
        "test": built.test and built.test.as_json(),
        "size": built.size and built.size._asdict(),
        "offers": [offer._asdict() for offer in built.fitted.offers],
        "rebuild": _rebuild_json(built),
        "newly_read": newly_read(built.old, model) if built.old else [],
        "notes": texts(built.messages, Level.NOTE),
        **built.written.as_json(),
    }


def _rebuild_json(built: Built) -> dict[str, Any] | None:
    if built.old is None or (outcome := built.outcome) is None:
        return None
    tests = tally(built.old, built.model)
    counts = {f"tests_{what}": count for what, count in tests._asdict().items()}
    before = tests.kept + tests.moved + tests.removed
    return {
        **counts,
        "tests_before": before,
        "rows": outcome.after.rows,
        "errors_before": outcome.before and outcome.before.errors,
        "errors_after": outcome.after.errors,
        "reason": outcome.reason or "",
    }


def _lines(built: Built) -> Iterator[tuple[str, str]]:
    model = built.model
    classes = [value.label for value in model.schema.label.values if not value.retired]
    yield "label", f"{printable(model.schema.label.name)}: {listed(classes, most=8)}"
    by_type = defaultdict(list)
    for column in model.data_columns:
        if not column.retired:
            by_type[column.declared_type].append(column.name)
    for at, (kind, names) in enumerate(by_type.items()):
        yield (
            "" if at else "columns" if model.window else "features",
            f"{len(names):,} {kind}: {listed(names, most=5)}",
        )
    if left_out := model.training.left_out:
        yield "left out", listed((f"{name} ({reason})" for name, reason in left_out.items()), 20)
    if built.remembered:
        yield "options", f"{as_arguments(built.remembered)} (from the existing model)"
    leaves = counted(len(model.leaves), "leaf", "leaves")
    shape = f"{leaves}, depth {model.depth}; reads {listed(model.names_read) or 'nothing'}"
    yield from _window(model)
    yield ("trees", f"{len(model.trees):,} with {shape}") if model.is_forest else ("tree", shape)
    for at, (rule, rows) in enumerate(zip(model.stated, model.training.overruled, strict=False)):
        overrules = f"overrules {counted(rows, f'training {_noun(model)}')}"
        yield "" if at else "stated", f"{printable(rule.text)} ({overrules})"
    yield "training", f"{counted(model.errors, 'error')} in {counted(model.rows, _noun(model))}"
    yield from _accuracy(built)
    if built.old:
        yield from _rebuild(built, built.old)
    yield from _choices(built)
    for what, paths in built.written.as_json().items():
        if paths:
            yield what, listed(paths)


def _window(model: Model) -> Iterator[tuple[str, str]]:
    if model.window is None:
        return
    text = counted(model.window.length, "sample")
    if model.window.rate:
        text += f" at {model.window.rate:g} Hz"
    if model.stride != model.window.length:
        text += f", with an answer every {model.stride:,}"
    if model.trigger is not None:
        yield "window", text
        yield "trigger", model.trigger.words
    elif model.options.hold > 1:
        yield "window", f"{text}; the accuracy includes --hold {model.options.hold}"
    else:
        yield "window", text


def _recall(model: Model) -> dict[str, float | None]:
    """The held-out recall of each class in use, or None where no row was held out."""
    tallies = model.training.estimate.by_class if model.training.estimate else ()
    return {
        str(value.label): right / rows if rows else None
        for value, (rows, right) in zip(model.schema.label.values, tallies, strict=False)
        if not value.retired
    }


def _never_answered(model: Model) -> list[Label]:
    given = {leaf.label for leaf in model.leaves if leaf.points or not model.is_forest}
    given |= {rule.label for rule in model.stated if not rule.forbids}
    return [
        value.label
        for at, value in enumerate(model.schema.label.values)
        if at not in given and at not in (model.fallback, model.background) and not value.retired
    ]


def _advice_on_never_answered(built: Built, never: list[Label]) -> str:
    """A weight helps only a class that has rows, in a tree that has room for another leaf."""
    model, options, offers = built.model, built.model.options, built.fitted.offers
    if not any(model.trees[0].counts[model.schema.label.key(each)] for each in never):
        return "only a --rule can answer a class that has no rows"
    flash = max((each.flash or 0 for each in offers), default=math.inf)  # unknown without offers
    limits = {
        "--max-flash": (options.max_flash, flash),
        "--max-leaves": (options.max_leaves, len(model.leaves)),
        "--max-depth": (options.max_depth, model.depth),
    }
    if reached := [
        flag for flag, (most, now) in limits.items() if most is not None and now >= most
    ]:
        return f"the rules may need more room, so raise {' and '.join(reached)}"
    return f"{'' if options.balanced else '--balanced or '}--cost gives a rare class weight"


def _accuracy(built: Built) -> Iterator[tuple[str, str]]:
    def line(accuracy: float, rows: str, baseline: float) -> str:
        return f"{percent(accuracy)} on {rows}; majority-class baseline {percent(baseline)}"

    model = built.model
    noun = _noun(model)
    if (estimate := model.training.estimate) is None:
        few = noun if model.background is None else "event"
        yield "accuracy", f"not estimated: there are too few {few}s to hold any out"
    elif estimate.events is not None:
        yield from _events("events", model, estimate.events, "held-out", estimate.upper_bound)
        yield "", f"measured on {printable(estimate.method)}"
        yield from (("", text) for text in _limits_of(estimate, built))
    else:
        held_out = f"{counted(estimate.rows, f'held-out {noun}')} ({printable(estimate.method)})"
        figure = line(estimate.accuracy, held_out, estimate.baseline / estimate.rows)
        yield "accuracy", f"at most {figure}" if estimate.upper_bound else figure
        yield from (("", text) for text in _limits_of(estimate, built))
    background = None if model.background is None else str(model.schema.classes[model.background])
    shares = [
        (share, name)
        for name, share in _recall(model).items()
        if share is not None and name != background
    ]
    if shares:  # the worst first, since a long list is cut
        yield "recall", listed(f"{name} {percent(share)}" for share, name in sorted(shares))
    if never := _never_answered(model):
        yield "", f"never answered: {listed(never)}; {_advice_on_never_answered(built, never)}"
    if built.test and built.test.events:
        yield from _events("test", model, built.test.events, "test")
    elif test := built.test:
        unanswered = f", {test.unanswered:,} with no answer" if test.unanswered else ""
        rows = counted(test.rows, f"test {noun}") + unanswered
        yield "test", line(test.accuracy, rows, test.baseline)


def _events(
    topic: str, model: Model, counts: EventCounts, kind: str, is_upper_bound: bool = False
) -> Iterator[tuple[str, str]]:
    first, *rest = event_lines(counts, model.window.rate if model.window else None, kind)
    yield topic, f"at most {first}" if is_upper_bound else first
    yield from (("", line) for line in rest)


def _limits_of(estimate: Estimate, built: Built) -> Iterator[str]:
    if estimate.interval and estimate.events is None:
        low, high = map(percent, estimate.interval)
        yield f"95% interval {low} to {high}, from {counted(estimate.cases, 'independent case')}"
    if estimate.upper_bound:
        yield "some class has only one recording to speak of, so a new one may do worse"
    if built.old is not None:
        yield "the folds train afresh, since the existing rules have seen their held-out rows"


def _rebuild(built: Built, old: Model) -> Iterator[tuple[str, str]]:
    model, outcome = built.model, built.outcome
    if outcome is None:
        yield "rules", "unchanged: the same rows and options"
    elif outcome.reason is None:
        yield "rules", "all kept"
    else:
        yield "rules", f"{tally(old, model)}; changed because {outcome.reason}"
        if outcome.before:
            was, now = map(_mistakes, (outcome.before, outcome.after))
            yield "", f"by `treegen eval`, the old rules make {was}, and the new ones {now}"
    for at, change in enumerate(interface_changes(old, model)):
        if len(newly_read(old, model)) <= at < _MOST_CHANGES:  # those are under ATTENTION
            yield "interface", change


def _mistakes(scores: Scores) -> str:
    if (events := scores.events) is None:
        return f"{counted(scores.errors, 'error')} in {counted(scores.rows, scores.unit)}"
    alarms = counted(events.false_alarms, "false alarm")
    return f"{counted(events.missed, 'miss', 'misses')} and {alarms}"


def _choices(built: Built) -> Iterator[tuple[str, str]]:
    model = built.model
    options = model.options

    def tabled(topic: str, *rows: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        for at, line in enumerate(table(rows, left=0) if rows[1:] else ()):
            yield "" if at else topic, line

    def share(accuracy: float | None) -> str:
        return "-" if accuracy is None else percent(accuracy)

    def offer(each: Offer) -> tuple[str, ...]:
        is_over = options.max_flash is not None and (each.flash or 0) > options.max_flash
        is_written = (each.trees, each.leaves) == (len(model.trees), len(model.leaves))
        chosen = "chosen" if is_written or built.old is None else "what --fresh would choose"
        return (
            f"{each.trees:,}",
            f"{each.leaves:,}",
            "-" if each.flash is None else f"{each.flash:,}",
            share(each.accuracy),
            chosen if each.chosen else "too large" if is_over else "",
        )

    lengths = [
        (f"{n:,}", share(a), "chosen" if chosen else "") for n, a, chosen in built.fitted.lengths
    ]
    has_events = model.background is not None
    figure = "validated F1" if has_events else "validated accuracy"
    yield from tabled("window", ("samples", figure, ""), *lengths)
    figure = "validated accuracy of single windows" if has_events else "validated accuracy"
    offers = [
        ("trees", "leaves", "bytes", figure, ""),
        *map(offer, built.fitted.offers),
    ]
    yield from tabled("trade-off", *(row[1:] if options.trees == 1 else row for row in offers))
    if built.size:
        yield "size", f"{options.mcu}: {built.size}"
