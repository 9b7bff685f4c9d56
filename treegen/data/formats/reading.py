"""One reading of some files: what is known of them beforehand, and what was passed over."""

from collections.abc import Collection
from dataclasses import dataclass, field

from treegen.model.options import Options
from treegen.text import counted, listed


@dataclass(frozen=True)
class Reading:
    options: Options
    names: Collection[str] = ()  # in a first row, these show it to be a header
    only_names: bool = False  # and a first row without any of them is data
    usual: Options = field(default_factory=Options)  # a model's, for what a file leaves open
    every_row: bool = False  # a row of empty cells is an input too
    # Where something was passed over:
    torn: list[str] = field(default_factory=list)
    bad: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)

    def notes(self) -> list[str]:
        kinds = (
            (self.torn, "torn first or last line", ""),
            (self.bad, "bad row", ""),
            (self.units, "row", " of units"),
            (self.empty, "file", " with no rows"),
        )
        return [
            f"passed over {counted(len(places), noun)}{more}: "
            + listed((f"({place})" if len(places) > 1 else place for place in places), 5)
            for places, noun, more in kinds
            if places
        ]
