"""A table of cells from any source, which remembers the file and line of each row."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from treegen import limits
from treegen.arrays import Bools, Ints
from treegen.data.cells import Cells, matching, one_of, sample_indices
from treegen.errors import InputError
from treegen.messages import Message
from treegen.model.flags import as_arguments
from treegen.parallel import mapped
from treegen.text import listed, printable, quoted

# The columns for the time in each line's prefix, and for the words in which the prefixes differ.
STAMP, TAG = "monitor time", "monitor tag"
LABEL_NAMES = ("class", "label", "target")  # a column of such a name is the label by default
# A sample of this many rows shows how a column moves, at the same cost for any size of table.
_SAMPLE = 4_000


class Source(NamedTuple):
    """A file or a DataFrame, and how many of the table's rows came from it."""

    name: str
    rows: int
    unit: str = "line"  # what a message calls a row of it
    path: Path | None = None
    breaks: Sequence[int] = ()  # the lines, ascending, at each of which a new recording starts
    rate: float | None = None  # in Hz, if its format states that


@dataclass(frozen=True)
class Table:
    columns: dict[str, Cells]
    lines: Ints  # each row's line in its source
    sources: tuple[Source, ...]
    has_header: bool = True
    decimal: str | None = "."  # the decimal mark for a column whose own cells do not show it
    categories: frozenset[str] = frozenset()  # columns that the source declares as categories
    dates: frozenset[str] = frozenset()  # columns that the source declares as dates
    messages: tuple[Message, ...] = ()  # notes on what the reader passed over or decoded
    keeps_case: bool = False  # declared categories may differ in case alone, as in ARFF
    added_label: str | None = None  # the column of classes from paths, spans or a one-hot label
    span_files: tuple[Path, ...] = ()  # those that gave the classes
    label_parts: tuple[str, ...] = ()  # the columns of a one-hot label
    stamp: str = STAMP  # the column for times from a serial monitor or a DataFrame's index
    units: frozendict[str, str] = frozendict()  # by column, where the format states them
    joined_from: tuple[Table, ...] = ()  # the sensors' own tables, which know their cells' lines
    stated_rate: float | None = None  # that --rate gave with rows for an existing model

    @classmethod
    def of_samples(
        cls, columns: dict[str, Cells], units: dict[str, str], rate: float, origin: str
    ) -> Table:
        """For a format that states its rate, and has samples in place of lines."""
        rows = len(next(iter(columns.values())).index)
        sources = (Source(origin, rows, "sample", rate=rate),)
        return cls(columns, np.arange(1, rows + 1), sources, units=frozendict(units))

    @classmethod
    def from_arrow(cls, arrow: pa.Table, origin: str) -> Table:
        check_shape(arrow.num_rows, arrow.num_columns, origin)
        names = column_names(arrow.column_names, origin)

        def converted(at: int) -> Cells:
            try:
                cells = Cells.of(arrow.column(at))
            except pa.ArrowException as error:
                raise InputError(
                    f"{origin}, column {quoted(names[at])}: its cells are neither text nor "
                    f"numbers ({printable(error)}). Remove the column."
                ) from None
            return cells if cells.counts.all() else cells.take(np.arange(arrow.num_rows))

        cells = mapped(converted, range(len(names)), arrow.num_rows * len(names))
        coded = (
            n for n, t in zip(names, arrow.schema.types, strict=True) if pa.types.is_dictionary(t)
        )
        return cls(
            dict(zip(names, cells, strict=True)),
            np.arange(1, arrow.num_rows + 1),
            (Source(origin, arrow.num_rows, "row"),),
            categories=frozenset(coded),
        )

    @classmethod
    def joined(cls, tables: Sequence[Table], is_unused: Callable[[Table, str], bool]) -> Table:
        """The tables end to end. They may differ in unused columns, which are then left empty."""
        first = tables[0]
        for other in tables[1:]:
            _require_same_columns(first, other, is_unused)
        names = dict.fromkeys(name for table in tables for name in table.columns)
        if not all(STAMP in table.columns for table in tables):
            names.pop(STAMP, None)
        check_shape(sum(table.rows for table in tables), len(names), "The files together")
        empty = Cells.of_texts([""]).values

        def cells(table: Table, name: str) -> Cells:
            return table.columns.get(name) or Cells(empty, np.zeros(table.rows, np.int32))

        marks = {table.decimal for table in tables}
        return replace(
            first,
            columns={name: Cells.joined([cells(t, name) for t in tables]) for name in names},
            units=_common_units(tables),
            lines=np.concatenate([table.lines for table in tables]),
            sources=tuple(source for table in tables for source in table.sources),
            has_header=all(table.has_header for table in tables),
            decimal=marks.pop() if len(marks) == 1 else None,
        )

    @property
    def rows(self) -> int:
        return len(self.lines)

    @property
    def notes(self) -> list[str]:
        return [message.text for message in self.messages]

    @property
    def positions(self) -> list[str]:
        """The names of the file's own columns, in the order in which a user counts them."""
        return [name for name in self.columns if name not in (self.stamp, TAG, self.added_label)]

    @property
    def origin(self) -> str:
        """The names of the sources, for a message."""
        more = f" and {len(self.sources) - 3:,} more" if len(self.sources) > 3 else ""
        return ", ".join(source.name for source in self.sources[:3]) + more

    @cached_property
    def starts(self) -> Ints:
        """The first row of each source that has any."""
        sizes = np.array([source.rows for source in self.sources if source.rows])
        return np.asarray(sizes.cumsum() - sizes)

    @cached_property
    def neighbours(self) -> Ints:
        """A sample of pairs of consecutive rows of one source, in the shape (2, pairs)."""
        rows = sample_indices(self.rows - 1, _SAMPLE)
        rows = rows[self.source_of_rows[rows] == self.source_of_rows[rows + 1]]
        return np.stack([rows, rows + 1])

    @cached_property
    def source_of_rows(self) -> Ints:
        return np.repeat(np.arange(len(self.sources)), [source.rows for source in self.sources])

    @property
    def lines_by_source(self) -> list[Ints]:
        return np.split(self.lines, np.cumsum([source.rows for source in self.sources[:-1]]))

    def keep(self, wanted: Bools) -> Table:
        return self if wanted.all() else self.take(np.flatnonzero(wanted))

    def take(self, rows: Ints) -> Table:
        """Only these rows, which must be ascending."""
        sizes = np.bincount(self.source_of_rows[rows], minlength=len(self.sources)).tolist()
        return replace(
            self,
            columns={name: cells.take(rows) for name, cells in self.columns.items()},
            lines=self.lines[rows],
            sources=tuple(s._replace(rows=n) for s, n in zip(self.sources, sizes, strict=True)),
        )

    def place(self, row: int) -> str:
        source = self.sources[self.source_of_rows[row]]
        return f"{source.name}, {source.unit} {self.lines[row]}"

    def cell_error(self, name: str, values: Bools, problem: str) -> InputError:
        """An error that points at the first cell of a column to hold one of the marked values."""
        cells = self.columns[name]
        row = cells.first_row(values)
        for part in self.joined_from:
            if name in part.columns:
                same = matching(part.columns[name].texts, one_of([cells.text(row)]))
                return part.cell_error(name, same, problem)
        place = f"{self.place(row)}, column {quoted(name)}"
        return InputError(f"{place}: {quoted(cells.text(row))} {problem}")


def _require_same_columns(
    first: Table, other: Table, is_unused: Callable[[Table, str], bool]
) -> None:
    lacks, adds = (
        [name for name in one.positions if name not in two.columns and not is_unused(one, name)]
        for one, two in ((first, other), (other, first))
    )
    if not lacks and not adds:
        return
    if first.has_header != other.has_header and len(first.columns) == len(other.columns):
        named, bare = (first, other) if first.has_header else (other, first)
        raise InputError(
            f"{bare.origin} has no header. If its columns are those of {named.origin}, use "
            + as_arguments({"columns": ",".join(named.positions)})
        )
    differences = (
        f"{verb} {listed(map(quoted, names))}"
        for verb, names in (("lacks", lacks), ("adds", adds))
        if names
    )
    advice = "Give all the files the same columns, or name only the files that have them."
    if len(lacks + adds) < len(first.columns.keys() & other.columns.keys()):
        drop = as_arguments({"drop": (*lacks, *adds)})
        advice += f" If those columns are not needed, build with {drop}"
    raise InputError(
        f"The columns of {other.origin} differ from those of {first.origin}: it "
        f"{' and '.join(differences)}. {advice}"
    )


def _common_units(tables: Sequence[Table]) -> frozendict[str, str]:
    found: dict[str, tuple[str, Table]] = {}
    for table in tables:
        for name, unit in table.units.items():
            if unit and (earlier := found.setdefault(name, (unit, table)))[0] != unit:
                raise InputError(
                    f"{quoted(name)} is in {quoted(earlier[0])} in {earlier[1].origin}, but in "
                    f"{quoted(unit)} in {table.origin}. Convert the files to one unit."
                )
    return frozendict({name: unit for name, (unit, _) in found.items()})


def as_type(kind: str, *names: str) -> str:
    """The option that declares these columns, for a message to offer."""
    return as_arguments({"type": tuple(f"{name}={kind}" for name in names)})


def check_shape(rows: int, columns: int, origin: str) -> None:
    limits.require(columns, limits.COLUMNS, f"{origin} has {columns:,} columns")
    limits.require(rows * columns, limits.CELLS, f"{origin} has {rows * columns:,} cells")
    if not rows or not columns:
        raise InputError(f"{origin} has no rows of data.")


def unnamed(position: int) -> str:
    """The name of a column that has none, by its position from 1."""
    return f"column{position}"


def column_names(header: Sequence[str], place: str) -> list[str]:
    names = [name.strip() or unnamed(at) for at, name in enumerate(header, 1)]
    for name, times in Counter(names).items():
        limits.require(len(name), limits.TEXT_LENGTH, f"{place}: the length of {quoted(name)}")
        if times > 1:
            positions = listed(at for at, each in enumerate(names, 1) if each == name)
            raise InputError(
                f"{place}: the column name {quoted(name)} is repeated (columns {positions}). "
                "Give each column a name of its own."
            )
    return names
