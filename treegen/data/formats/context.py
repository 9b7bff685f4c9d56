"""What is known before some files are read, and what to tell the user afterwards."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from treegen.data.formats.prefixes import Prefix
from treegen.messages import Message, attention, note
from treegen.model.options import Options
from treegen.text import counted, listed, quoted


@dataclass(frozen=True)
class ReadLog:
    """What the reader passed over or decoded. A line is given as "log.csv, line 3"."""

    other_files: list[Path] = field(default_factory=list)  # in a folder, but not tables
    stray_span_files: list[Path] = field(default_factory=list)  # their logs are not in the data
    torn_lines: list[str] = field(default_factory=list)  # cut off by the start or end of a capture
    banner_lines: list[str] = field(default_factory=list)  # of another shape, above the data
    other_lines: list[str] = field(default_factory=list)  # of another shape, among the data
    prefixed_lines: dict[str, str] = field(default_factory=dict)  # by file, the first one
    bad_rows: list[str] = field(default_factory=list)
    early_rows: list[str] = field(default_factory=list)  # before another sensor's first sample
    early_ends: list[str] = field(default_factory=list)  # a sensor's last sample, amid its take
    unit_rows: list[str] = field(default_factory=list)
    empty_files: list[str] = field(default_factory=list)
    # Where a clock first jumps in each file whose spans were placed by counting its samples.
    uncounted_jumps: list[str] = field(default_factory=list)
    late_starts: list[str] = field(default_factory=list)  # first samples that follow bad rows
    # The files that are not UTF-8, by their encoding.
    decoded: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def messages(self, is_encoding_given: bool) -> Iterator[Message]:
        if others := self.other_files:
            yield note(f"passed over {counted(len(others), 'other file')}: {listed(others, 3)}")
        if strays := self.stray_span_files:
            count = counted(len(strays), "span file")
            yield note(f"passed over {count} with no log in the data: {listed(strays, 3)}")
        for places, text in (
            (self.uncounted_jumps, "go by the count of samples, although the clock jumps"),
            (self.late_starts, "start at the first sample that follows the bad rows"),
        ):
            if places:
                yield note(f"the times of spans {text}: {listed((f'({p})' for p in places), 3)}")
        for logged, singular, plural in (
            (self.torn_lines, "torn first or last line", "torn first or last lines"),
            (self.banner_lines, "line before the data", "lines before the data"),
            (self.other_lines, "line of another shape", "lines of another shape"),
            (self.bad_rows, "bad row", "bad rows"),
            (self.early_rows, "row before all sensors start", "rows before all sensors start"),
            (self.unit_rows, "row of units", "rows of units"),
            (self.empty_files, "file with no rows", "files with no rows"),
        ):
            if places := list(dict.fromkeys(logged)):  # a file is read once for each of its sensors
                shown = [f"({place})" for place in places] if len(places) > 1 else places
                count = counted(len(places), singular, plural)
                yield note(f"passed over {count}: {listed(shown, 5)}")
        if self.early_ends:
            ends = listed((f"({place})" for place in self.early_ends), 3)
            yield attention(
                f"a sensor stops before its take does, so its last sample is repeated: {ends}. "
                "Leave out that take, or that sensor"
            )
        if lines := list(self.prefixed_lines.values()):
            example, files = quoted(lines[0].strip()), counted(len(lines), "file")
            yield note(f"in {files}, passed over the prefix of lines such as {example}")
        if self.decoded:
            ways = (f"{listed(files, 3)} as {name}" for name, files in self.decoded.items())
            advice = "If names or values look wrong, give the right code page with --encoding"
            text = f"read {'; '.join(ways)}, not as UTF-8"
            yield note(text if is_encoding_given else f"{text}. {advice}")


@dataclass(frozen=True)
class ReadContext:
    """The settings for reading one set of files, and the log of that reading."""

    options: Options
    # An existing model's label and columns. A first row that holds one of these is a header.
    known_names: Sequence[str] = ()
    # Those names, with the model's classes and categories. They show a file's code page.
    known_texts: Sequence[str] = ()
    known_classes: Sequence[str] = ()
    # Set if the model was trained on files with no header, so that a first row is likely data.
    expects_no_header: bool = False
    # The model's separator and encoding are used for a file that does not show its own.
    model_options: Options = field(default_factory=Options)
    # Set for `predict`, which must answer even a row of empty cells.
    keeps_empty_rows: bool = False
    # The options for reading a recording from each row, where --series-per-row applies.
    series: Options | None = None
    sensor: str = ""  # only its lines are read, where the prefixes name several
    last_prefixes: list[Prefix] = field(default_factory=list)  # the next file likely has them too
    log: ReadLog = field(default_factory=ReadLog)
