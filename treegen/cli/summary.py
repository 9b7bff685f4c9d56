"""What `treegen build` says when it is done."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from treegen.cli.listing import overview
from treegen.cli.terminal import note, say, say_json, styled, table
from treegen.model.model import Model
from treegen.model.options import as_arguments
from treegen.model.save import tree_lines
from treegen.pipeline.project import Built
from treegen.review.interface import interface_changes, newly_read
from treegen.text import counted, listed, percent, printable


def report(built: Built, as_json: bool, quiet: bool) -> None:
    for text in built.replaced + [*built.notes, *built.written.notes] * (not quiet):
        note(text)
    if as_json:
        say_json(_as_json(built))
    elif not quiet:
        say(f"{styled(f'{topic:10}', bold=True)}{text}" for topic, text in _lines(built))


def _as_json(built: Built) -> dict[str, Any]:
    model, rebuild = built.trained.model, built.trained.rebuild
    estimate = model.training.estimate
    validation = estimate and estimate._asdict() | {"accuracy": estimate.right / estimate.rows}
    return overview(model) | {
        "ok": True,
        "left_out": model.training.left_out,
        "remembered": built.remembered,
        "validation": validation,
        "test": built.test and built.test.as_json(),
        "size": built.size and built.size._asdict(),
        "offers": [offer._asdict() for offer in built.trained.offers],
        "rebuild": rebuild and rebuild._asdict(),
        "newly_read": newly_read(built.old, model) if built.old else [],
        "notes": [*built.notes, *built.written.notes],
        **built.written.as_json(),
    }


def _lines(built: Built) -> Iterator[tuple[str, str]]:
    model = built.trained.model
    classes = model.schema.classes
    yield "label", f"{printable(model.schema.label.name)}: {listed(classes, most=8)}"
    by_type = defaultdict(list)
    for column in model.schema.features:
        by_type[column.declared_type].append(column.name)
    for at, (kind, names) in enumerate(by_type.items()):
        yield "" if at else "features", f"{len(names):,} {kind}: {listed(names, most=5)}"
    if left_out := model.training.left_out:
        yield "left out", listed((f"{name} ({reason})" for name, reason in left_out.items()), 20)
    if built.remembered:
        yield "options", f"{as_arguments(built.remembered)} (from the existing model)"
    leaves = counted(len(model.leaves), "leaf", "leaves")
    yield "tree", f"{leaves}, depth {model.depth}; reads {listed(model.names_read) or 'nothing'}"
    yield "training", f"{counted(model.errors, 'error')} in {counted(model.rows, 'row')}"
    yield from _accuracy(built)
    if built.old:
        yield from _rebuild(built, built.old)
    yield from _sizes(built)
    for what, paths in built.written.as_json().items():
        if paths:
            yield what, listed(paths)


def _accuracy(built: Built) -> Iterator[tuple[str, str]]:
    def line(accuracy: float, rows: str, baseline: float) -> str:
        return f"{percent(accuracy)} on {rows}; majority-class baseline {percent(baseline)}"

    if (estimate := built.trained.model.training.estimate) is None:
        yield "accuracy", "not estimated: there are too few rows or groups to hold any out"
    else:
        rows, right, baseline, method, _ = estimate
        held_out = f"{counted(rows, 'held-out row')} ({printable(method)})"
        yield "accuracy", line(right / rows, held_out, baseline / rows)
    if test := built.test:
        unanswered = f", {test.unanswered:,} with no answer" if test.unanswered else ""
        yield (
            "test",
            line(test.accuracy, counted(test.rows, "test row") + unanswered, test.baseline),
        )


def _rebuild(built: Built, old: Model) -> Iterator[tuple[str, str]]:
    model, rebuild = built.trained.model, built.trained.rebuild
    if rebuild is None:
        yield "rules", "unchanged: the same rows and options"
    elif list(tree_lines(old)) == list(tree_lines(model)):
        yield "rules", "all kept: no change would pay"
    else:
        kept, before, errors, reason = rebuild
        yield "rules", f"kept {kept:,} of {counted(before, 'test')}; changed because {reason}"
        mistakes = counted(errors, "error")
        yield "", f"the old rules make {mistakes} on these rows; `treegen diff` has more"
    for at, change in enumerate(interface_changes(old, model)):
        if at < len(newly_read(old, model)):
            yield "ATTENTION", styled(change, "yellow", bold=True)
        elif at < 30:
            yield "interface", change


def _sizes(built: Built) -> Iterator[tuple[str, str]]:
    options = built.trained.model.options
    if offers := built.trained.offers:
        rows = [("leaves", "bytes", "validated accuracy", "")]
        for leaves, flash, accuracy, chosen in offers:
            remark = "chosen" if chosen else "too large" if flash > (options.max_flash or 0) else ""
            share = "-" if accuracy is None else percent(accuracy)
            rows.append((f"{leaves:,}", f"{flash:,}", share, remark))
        for at, line in enumerate(table(rows, left=0)):
            yield "" if at else "trade-off", line
    if built.size:
        yield "size", f"{options.mcu}: {built.size}"
