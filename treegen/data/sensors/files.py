"""Finds the files of each sensor, and refuses to count those of one take as several takes."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from treegen.arrays import Ints
from treegen.data.formats.context import ReadContext, ReadLog
from treegen.data.formats.files import read_files
from treegen.data.table import Table
from treegen.data.time.clocks import SINCE_1970
from treegen.data.time.timeline import Clock
from treegen.errors import InputError, caused_by
from treegen.model.flags import as_arguments
from treegen.model.identifiers import stem, words
from treegen.model.options import Options
from treegen.text import listed, printable, quoted

_SENSOR_WORD = re.compile(
    r"acc(el|elerometer|eleration)?|gyr(o|oscope)?|mag(n|netometer)?|baro(meter)?|gravity|compass"
    r"|orientation|uncalibrated|linear"
)
_MOST_FILES = 40  # a folder with more holds takes, and not the sensors of one take
_SAME_TIME = 0.05  # of their length; the sensors of a take start and stop this nearly together
_FEWEST_ROWS = 0.1  # of the longest file's; advice leaves out a slower sensor, such as a position


@caused_by("--sensors")
def files_by_sensor(
    paths: Sequence[Path], names: tuple[str, ...], log: ReadLog
) -> dict[str, list[Path]] | None:
    """Each sensor's file of each take. None if no file has a sensor's name.

    A take is a folder, or else the files whose names differ only in the sensor's.
    """
    for pattern in ("{}", r"(.*[-_ ])?{}([-_ ].*)?"):
        takes: dict[tuple[object, ...], dict[str, Path]] = defaultdict(dict)
        for name in names:
            named = re.compile(pattern.format(re.escape(name)), re.IGNORECASE)
            for path in paths:
                whole = path.name.removesuffix(".gz").removesuffix(path.suffix)
                if found := named.fullmatch(whole) or named.fullmatch(stem(path)):
                    take = takes[path.parent, *found.groups(), whole[found.end() :]]
                    if (earlier := take.setdefault(name, path)) != path:
                        both = f"{printable(earlier)} and {printable(path)}"
                        raise InputError(
                            f"--sensors: {both} are both {quoted(name)}. Leave one out."
                        )
        if takes:
            break
    else:
        return None
    for take in takes.values():
        if lacking := [name for name in names if name not in take]:
            path = next(iter(take.values()))
            beside = (stem(each) for each in paths if each.parent == path.parent)
            raise InputError(
                f"--sensors: there is no file of {quoted(lacking[0])} beside {printable(path)}. "
                f"There are: {listed(beside)}. Name only sensors that every take has."
            )
    if len({key[0] for key in takes}) < len(folders := {path.parent for path in paths}):
        bare = min(folders - {key[0] for key in takes})
        if any(bare.parent == Path(str(key[0])).parent for key in takes):
            raise InputError(
                f"--sensors: {printable(bare)} has no file of {quoted(names[0])}. Leave that "
                "folder out, or name sensors that every take has."
            )
    read = {path for take in takes.values() for path in take.values()}
    log.other_files.extend(path for path in paths if path not in read)
    return {name: [take[name] for take in takes.values()] for name in names}


def advice_on_sensors(paths: Sequence[Path]) -> str:
    """A sentence that offers --sensors, if the folders look like a phone's export. Else nothing."""
    folders: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in paths:
        folders[path.parent][stem(path)] = path
    first = next(iter(folders.values()))
    common = [name for name in first if all(name in own for own in folders.values())]
    is_numbered = len({re.sub(r"\d+", "", name) for name in common}) == 1 < len(common)
    are_alike = len(folders) > 1 and len(common) > 1
    if is_numbered or not 1 < len(first) <= _MOST_FILES:
        return ""
    if not (are_alike or any(map(_sensor_words, common))):
        return ""
    rows, layouts = {}, set()
    for name in common:
        with contextlib.suppress(InputError):
            table = read_files([first[name]], ReadContext(Options()))
            rows[name] = table.rows
            layouts.add(frozenset(table.columns))
    if len(layouts) < 2:  # the files are alike, so their names are not what made the reading fail
        return ""
    least = max(_FEWEST_ROWS * max(rows.values(), default=0), 2)
    if not (names := sorted((n for n in rows if rows[n] >= least), key=lambda n: -rows[n])):
        return ""
    return f"If each take has a file for each sensor, use {_option(names)}"


def refuse_sensor_files(
    table: Table, clock: Clock | None, labels: Ints, groups: Ints | None
) -> None:
    """`labels` and `groups` have an entry for each row."""
    sources = [source for source in table.sources if source.rows]
    folders: dict[tuple[Path, int, int], dict[Path, range]] = defaultdict(dict)
    for source, start in zip(sources, table.starts.tolist(), strict=True):
        if source.path:
            key = (
                source.path.parent,
                int(labels[start]),
                0 if groups is None else int(groups[start]),
            )
            folders[key][source.path] = range(start, start + source.rows)
    for one, other in _of_one_take(folders, clock, table.added_label is not None):
        fastest_first = sorted(sources, key=lambda source: -source.rows)
        files = [s.path for s in fastest_first if s.path and s.path.parent == one.parent]
        by_device = as_arguments({"group_pattern": r"([^/.]+)[^/]*$"})
        raise InputError(
            f"{printable(one)} and {printable(other)} seem to cover the same time, as the files of "
            "two sensors do, and would count as two takes. To join them, or to read just one, use "
            f"{_option(list(map(stem, files)))}. If each name is a device of its own, "
            f"use {by_device}"
        )


def _of_one_take(
    folders: dict[tuple[Path, int, int], dict[Path, range]], clock: Clock | None, by_path: bool
) -> Iterator[tuple[Path, Path]]:
    """Pairs of files of one folder, class and group that are of one take, by name or by time."""
    spans: dict[int, list[tuple[float, float]]] = defaultdict(list)  # by class
    pairs = []
    for (_, label, _), files in folders.items():
        kinds = {re.sub(r"\d+", "", stem(path)): path for path in reversed(files)}
        for one, other in combinations(sorted(kinds.values())[:_MOST_FILES], 2):
            own, theirs = _sensor_words(stem(one)), _sensor_words(stem(other))
            if own and theirs and own != theirs:
                yield one, other
            if clock is None:
                continue
            span = _span(clock, files[one])
            if _are_together(span, _span(clock, files[other])):
                is_dated = (clock.zero + span[0]) * (clock.tick or 0) > SINCE_1970[0]
                # One folder of labelled tables is more likely a fleet of machines than one take.
                if is_dated and (by_path or len({key[0] for key in folders}) > 1):
                    yield one, other
                spans[label].append(span)
                pairs.append((one, other))
    # Takes of a fixed length whose clocks start at 0 also agree, but they do so in every folder.
    if len(pairs) >= len(folders) and any(
        not _are_together(own[0], span) for own in spans.values() for span in own
    ):
        yield pairs[0]


def _span(clock: Clock, rows: range) -> tuple[float, float]:
    ticks = clock.ticks[rows.start : rows.stop]
    return float(np.fmin.reduce(ticks)), float(np.fmax.reduce(ticks))


def _are_together(one: tuple[float, float], other: tuple[float, float]) -> bool:
    slack = _SAME_TIME * (one[1] - one[0])
    return abs(one[0] - other[0]) < slack > abs(one[1] - other[1])


def _sensor_words(name: str) -> set[str]:
    return set(filter(_SENSOR_WORD.fullmatch, re.split(r"[_\d]+", words(name))))


def _option(names: list[str]) -> str:
    """--sensors for the files of one folder. If it holds several takes, it names their sensors."""
    parts = [re.split(r"[-_ ]", name) for name in dict.fromkeys(names)]
    by_word = ["_".join(word for word in own if _sensor_words(word)) for own in parts]
    if not all(by_word):
        common = set(parts[0]).intersection(*parts)
        by_word = ["_".join(w for w in own if w.isalpha() and w not in common) for own in parts]
    has_several_takes = all(by_word) and 1 < len(set(by_word)) < len(by_word)
    sensors = dict.fromkeys(by_word if has_several_takes else names)
    return as_arguments({"sensors": ",".join(sensors)})
