"""From a table of samples to a table of windows, whose columns are the features."""

import math
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from treegen import limits
from treegen.arrays import Ints
from treegen.data.dataset import Coded, Dataset, WindowSource
from treegen.data.time.rates import is_same_rate
from treegen.errors import InputError, caused_by, not_found
from treegen.messages import note
from treegen.model.keys import MISSING
from treegen.model.model import Model, background_of
from treegen.model.options import Options
from treegen.model.rules.stated import stated_rules
from treegen.model.schema import Column, Schema
from treegen.model.windows.window import Window
from treegen.text import counted, listed, quoted
from treegen.windows.gaps import ADVICE_ON_GAPS, gaps_in
from treegen.windows.lengths import parts_to_cut
from treegen.windows.takes import holds_a_take, padded_rows
from treegen.windows.windowing import Windowing
lazy from treegen.model.windows.rules import kept_on_samples
lazy from treegen.model.windows.signal import KINDS
lazy from treegen.windows.cutting import (
    TrainingWindows,
    Windows,
    cut,
    window_starts,
)
lazy from treegen.windows.events.labelling import windows_of_events
lazy from treegen.windows.scales import scaled_window

_ENOUGH = 3_000  # windows; with fewer they overlap, since the firmware's may start anywhere
_MOST_OVERLAP = 8  # windows that hold one sample; closer ones are all but copies
_MOST_AT_KEPT_STRIDE = 4 * _ENOUGH  # windows; beyond that, the overlap only costs time
_OTHER_NAMES = {"min": "least", "max": "greatest", "std": "spread"}


def windowed(data: Dataset, options: Options, windowing: Windowing, old: Model | None) -> Dataset:
    """`data` is a log whose columns have their fields, and `old` the model being rebuilt."""
    length, without = windowing
    advice = "If each row is a whole recording, use --series-per-row."
    limits.require(len(data.coded), limits.WINDOW_COLUMNS, "The columns for --window", advice)
    before = old.window if old else None
    window = scaled_window(data, length, options, before)
    window = replace(
        window, rate=_rate(data, options, before), holds_a_take=holds_a_take(data, length)
    )
    samples = {at: keys.take(levels) for at, (keys, levels) in data.coded.items()}
    notes = [
        f"--range auto leaves {quoted(own.name)} open, so that the stated rules answer for it"
        for given, own in zip(data.schema.columns, window.samples, strict=True)
        if given.bounds and not own.bounds
    ]
    if (background := background_of(data.schema, options)) is None:
        chosen = _windows_of_states(data, samples, length, old, notes)
    else:
        chosen = windows_of_events(data, samples, background, length, options)
    offered = _offered(window, data.schema, options, without, notes)
    if old is not None:  # its rules are scored on these windows, whatever is offered now
        read = set(old.names_read)
        offered = sorted({*offered, *(at for at, c in enumerate(window.columns) if c.name in read)})
    # Ties go to the first, so categories sort by name as the features do.
    categories = [at for at in offered if not window.columns[at].is_number]
    offered[: len(categories)] = sorted(categories, key=lambda at: window.columns[at].field)
    source = chosen.source
    windows = cut(window, offered, source.samples, source.starts)
    notes += _skipped(windows, data.schema)
    is_aligned = window.holds_a_take or background is not None
    rows = chosen.rows[windows.is_whole]
    columns, coded = list(window.columns), {}
    for at, keys in windows.keys.items():
        coded[at] = coded_keys(keys, columns[at])
        if columns[at].is_number:
            columns[at] = replace(columns[at], seen=(int(keys.min()), int(keys.max())))
    return replace(
        data,
        schema=Schema(data.schema.label, tuple(columns)),
        coded=coded,
        labels=chosen.labels[windows.is_whole],
        groups=None if data.groups is None else data.groups[rows],
        files=None if data.files is None else data.files[rows],
        rows=None,
        recordings=None,
        takes=np.unique_inverse(chosen.takes[windows.is_whole]).inverse_indices,
        messages=[*data.messages, *map(note, notes)],
        window=window,
        cut_from=source._replace(starts=source.starts[windows.is_whole]) if is_aligned else None,
        stride=chosen.stride,
        overlap=math.ceil(length / chosen.stride) - 1,
    )


def _windows_of_states(
    data: Dataset, samples: dict[int, Ints], length: int, old: Model | None, notes: list[str]
) -> TrainingWindows:
    """A window has the class of its last sample."""
    assert data.takes is not None
    parts = parts_to_cut(data, length)
    rows: Ints = np.arange(len(parts))
    if holds_a_take(data, length) and len(padded := padded_rows(parts, length)) > len(rows):
        short = int((np.bincount(parts[padded]) > np.bincount(parts)).sum())
        notes.append(
            f"{counted(short, 'take')} ended before the window did, so the last sample was "
            "repeated. The firmware must do the same: push it again until there is an answer"
        )
        rows, parts = padded, parts[padded]
        samples = {at: keys[rows] for at, keys in samples.items()}
    notes += _too_short(parts, length)
    stride = _stride(parts, length, old, notes)
    starts = window_starts(parts, length, stride)
    if holds_a_take(data, length) and (is_long := np.bincount(parts) >= 2 * length).any():
        # Cut as closely as the takes are, one long recording would outnumber them all.
        back_to_back = window_starts(parts, length, length)
        starts = np.union1d(starts[~is_long[parts[starts]]], back_to_back)
        notes.append(
            f"{counted(int(is_long.sum()), 'recording')} lasted two windows or more, and each of "
            "those windows counts as a take. If there is only one gesture in it, trim it"
        )
    source = WindowSource(samples, parts, starts)
    lasts = rows[source.starts + length - 1]
    return TrainingWindows(source, data.labels[lasts], lasts, data.takes[lasts], stride)


def _stride(recordings: Ints, length: int, old: Model | None, notes: list[str]) -> int:
    """A rebuild keeps its stride, so that a new recording takes no windows from the others."""
    back_to_back = len(window_starts(recordings, length, length))
    stride = math.ceil(length / min(math.ceil(_ENOUGH / max(back_to_back, 1)), _MOST_OVERLAP))
    before = old.training.stride if old and old.window and old.window.length == length else None
    if before is None or before >= stride:
        return stride
    if len(window_starts(recordings, length, before)) <= _MOST_AT_KEPT_STRIDE:
        return before
    notes.append(
        f"the log has grown, so training windows now start every {stride:,} samples instead of "
        f"every {before:,}, and each recording gives fewer of them"
    )
    return stride


def _rate(data: Dataset, options: Options, old: Window | None) -> float | None:
    if options.rate is not None:
        return float(options.rate)
    rate = data.rates.common(old.rate if old else None)
    return old.rate if old and old.rate and rate and is_same_rate(old.rate, rate) else rate


def _too_short(recordings: Ints, length: int) -> list[str]:
    sizes = np.bincount(recordings)
    short = int(np.count_nonzero((sizes > 0) & (sizes < length)))
    were = f"{short:,} of {counted(len(sizes), 'recording')} {'was' if short == 1 else 'were'}"
    return [f"{were} too short for a window of {length:,} samples"] if short else []


def _offered(
    window: Window, samples: Schema, options: Options, without: frozenset[int], notes: list[str]
) -> list[int]:
    """The features that the learner may choose from, and those that stated rules name."""
    asked = asked_for(window, options)
    if without and (rest := [n for n in asked if without.isdisjoint(window.samples_read([n]))]):
        names = listed(quoted(window.samples[at].name) for at in sorted(without))
        notes.append(
            f"no feature of {names} is offered: the rules do not need it, and a window that "
            "lacks one of its samples would get no answer"
        )
        asked = rest
    schema = Schema(samples.label, window.columns)
    rules = kept_on_samples(stated_rules(options.rule, schema), schema, window)
    places = {column.name: at for at, column in enumerate(window.columns)}
    return sorted({places[name] for name in asked}.union(*(rule.columns for rule in rules)))


@caused_by("--features")
def asked_for(window: Window, options: Options) -> list[str]:
    """--features takes kinds, names and globs. Categories are always offered."""
    features = window.features
    usual = {name: each for name, each in features.items() if not each.is_reversed}
    # A part of a window means something only where all windows show their take or event alike.
    has_parts = window.holds_a_take or (options.background is not None and options.trees > 1)
    chosen = set()
    if not options.features:
        chosen = {name for name, each in usual.items() if has_parts or not each.is_of_a_part}
    for text in options.features:
        for word in text.words(features):
            kind = _OTHER_NAMES.get(word.lower(), word.lower())
            found = {name for name, feature in usual.items() if feature.kind == kind}
            found |= {name for name in features if fnmatchcase(name, word)}
            if not found and word not in features and kind not in KINDS:
                raise not_found("--features: no feature", word, features if " " in word else KINDS)
            chosen |= found | {word}
    names = [column.name for column in window.columns]
    if asked := [n for n in names if n in chosen or n not in features]:
        return asked
    raise InputError(f"--features: this log and window offer no {listed(options.features)}.")


def _skipped(windows: Windows, schema: Schema) -> list[str]:
    is_whole, cause = windows.is_whole, gaps_in(windows.with_gaps, schema)
    if not is_whole.any():
        raise InputError(f"Every window has {cause}. {ADVICE_ON_GAPS}")
    if is_whole.all():
        return []
    skipped = f"{int((~is_whole).sum()):,} of {counted(len(is_whole), 'window')}"
    return [
        f"skipped {skipped} with {cause}. Where the rules read that column, such a window gets "
        "no answer, and the stated accuracy counts it so"
    ]


def coded_keys(keys: Ints, column: Column) -> Coded:
    values = len(column.values)  # 0 for a number
    distinct, levels = (np.arange(values), keys) if values else np.unique(keys, return_inverse=True)
    kind = np.min_scalar_type(len(distinct) + 1)
    return Coded(np.append(MISSING, distinct), (levels + 1).astype(kind))
