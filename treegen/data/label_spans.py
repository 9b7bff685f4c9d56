"""--label-spans: gives each sample of a log the class of the span that it lies in."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.data.cells import Cells
from treegen.data.formats.context import ReadContext
from treegen.data.formats.spans import Span, read_spans
from treegen.data.span_files import advice_on_spans, refuse_as_logs, span_file
from treegen.data.table import Source, Table
from treegen.data.time.elapsed import Elapsed, Stopwatch
from treegen.errors import InputError
from treegen.model.model import Model
from treegen.model.options import NO_CLOCK, Options
from treegen.model.schema import MISSING_TEXT, folded
from treegen.text import printable, quoted

# Times this close are the same. Audacity rounds to microseconds, and a float of the seconds since
# 1970 is exact to a quarter of one.
_ROUNDING = 0.9e-6


def with_span_labels(
    table: Table, options: Options, name: str, context: ReadContext, model: Model | None
) -> Table:
    """The table with one more column: the class of each row's span, or else the background."""
    assert options.label_spans is not None
    if options.time == NO_CLOCK:
        raise InputError(
            "--label-spans is for a log, but --time none says that the rows are no log.",
            "--label-spans",
            "--time",
        )
    stopwatch = Stopwatch(table, options, model.training.left_out if model else {}, context.log)
    paths = [_span_file_of(source, options.label_spans) for source in table.sources]
    codes = {options.background or "": 0}
    classes, rows = np.zeros(table.rows, np.int32), range(0)
    for source, path in zip(table.sources, paths, strict=True):
        rows = range(rows.stop, rows.stop + source.rows)
        if not rows or not (spans := read_spans(path, context)):
            continue
        samples = _samples(spans, stopwatch.elapsed(rows), printable(path))
        _refuse_neighbours(spans, samples, options.background, printable(path))
        for span, own in zip(spans, samples, strict=True):
            code = codes.setdefault(span.label, len(codes))
            classes[rows.start + own.start : rows.start + own.stop] = code
    columns = {**table.columns, name: Cells.of_texts(list(codes)).take(classes)}
    return replace(table, columns=columns, added_label=name, span_files=tuple(paths))


def _span_file_of(source: Source, suffix: str) -> Path:
    if source.path is None:
        raise InputError(
            f"{source.name} has no path, so no span file lies beside it. Give the log as a file, "
            "or give it a column of classes.",
            "--label-spans",
        )
    refuse_as_logs([source.path], suffix)
    if not (path := span_file(source.path, suffix)).is_file():
        advice = advice_on_spans([source.path]) or "For a log with no event, make it an empty file"
        raise InputError(
            f"{printable(path)} is missing, and should hold the spans of {source.name}. {advice}.",
            "--label-spans",
        )
    return path


def _samples(spans: list[Span], elapsed: Elapsed, origin: str) -> list[range]:
    """The samples of each span: from its start to before its end, or the nearest to a point."""
    times, period = elapsed
    starts, ends = np.array([span[:2] for span in spans]).T
    slack = min(_ROUNDING, period / 4)

    def refuse(is_bad: Bools, problem: str) -> None:
        if is_bad.any():
            span = spans[is_bad.argmax()]
            raise InputError(f"{origin}, line {span.line}: {_described(span)} {problem}.")

    refuse(
        ends > times[-1] + period + slack,
        f"goes past the end of its log, whose last sample is at {_seconds(times[-1])} s. Times "
        "are seconds from the first sample",
    )
    firsts: Ints = times.searchsorted(starts - slack)
    stops: Ints = times.searchsorted(ends - slack)
    before, after = (firsts - 1).clip(0), firsts.clip(max=len(times) - 1)
    nearest = np.where(starts - times[before] < times[after] - starts - slack, before, after)
    is_point = (starts == ends) & (abs(times[nearest] - starts) <= period + slack)
    firsts, stops = np.where(is_point, nearest, firsts), np.where(is_point, nearest + 1, stops)
    refuse(firsts == stops, "holds no sample, since it lies between two. Move or widen it")
    return list(map(range, firsts.tolist(), stops.tolist(), strict=True))


def _refuse_neighbours(
    spans: list[Span], samples: list[range], background: str | None, origin: str
) -> None:
    """Refuses spans that overlap, and two events that would read as one."""
    no_events = (folded(background or ""), *MISSING_TEXT)
    for (earlier, its), (span, own) in pairwise(zip(spans, samples, strict=True)):
        if span.start < earlier.end - _ROUNDING or own.start < its.stop:
            problem, remedy = "overlaps", "A sample has one class, so move or remove one of them"
        elif (
            background is not None
            and own.start == its.stop
            and folded(earlier.label) == folded(span.label) not in no_events
        ):
            problem = "touches"
            remedy = (
                f"Both are {quoted(span.label)}, so they would count as one event. Join them, or "
                "leave a sample between them"
            )
        else:
            continue
        raise InputError(
            f"{origin}, line {span.line}: {_described(span)} {problem} {_described(earlier)} of "
            f"line {earlier.line}. {remedy}."
        )


def _described(span: Span) -> str:
    if span.start == span.end:
        return f"the point at {_seconds(span.start)} s"
    return f"the span from {_seconds(span.start)} to {_seconds(span.end)} s"


def _seconds(time: float) -> str:
    return f"{round(time, 6):.15g}"
