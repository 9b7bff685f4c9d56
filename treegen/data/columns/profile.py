"""What a column's cells show, each fact worked out once and only when asked for."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from treegen import limits
from treegen.arrays import Bools, Floats
from treegen.data.cells import Cells, as_ints, matching
from treegen.data.notation import Notation
from treegen.data.numbers import Numbers, missing_texts, read_numbers
from treegen.data.table import Table
from treegen.model.options import Options
from treegen.model.schema import is_yes_no

FEW = 10  # distinct numbers that may be codes as well as readings


@dataclass
class Profile:
    """One column of a table, read as far as each question needs."""

    table: Table
    name: str
    options: Options
    notation: Notation = field(default_factory=Notation)  # as declared, or as a model has it
    notes: list[str] = field(default_factory=list)

    @property
    def cells(self) -> Cells:
        return self.table.columns[self.name]

    @property
    def is_first(self) -> bool:
        return self.name == self.table.positions[0]

    @cached_property
    def read(self) -> Numbers:
        return read_numbers(self.table, self.name, self.options, self.notation)

    @cached_property
    def is_numbers(self) -> bool:
        """Whether the column holds numbers, but perhaps for a few stray words."""
        read, tally = self.read, self.cells.tally
        numbers, words = int(tally[read.is_number].sum()), int(tally[read.is_word].sum())
        if read.has_twins or numbers <= words:
            return False
        kinds_of_number, kinds_of_word = int(read.is_number.sum()), int(read.is_word.sum())
        if kinds_of_word > max(FEW, kinds_of_number // 20):
            return False
        is_handful = words and len(tally) <= FEW // 2 and tally.min() >= FEW
        if is_handful and matching(self.cells.texts, r".*\d.*")[read.is_word].all():
            return False  # none is a stray word, as among 2.4GHz, 5GHz and 868MHz
        rare = words <= max(1, numbers // 50) and numbers >= 4 * words
        return bool(rare or kinds_of_number > FEW or read.is_fraction.any())

    @cached_property
    def is_missing(self) -> Bools:
        if self.is_numbers or (self.read.has_twins and not self.read.is_word.any()):
            return self.read.is_missing
        return missing_texts(self.cells, self.options)

    @cached_property
    def distinct(self) -> int:
        return int((~self.is_missing).sum())

    @cached_property
    def filled_rows(self) -> int:
        return int(self.cells.tally[~self.is_missing].sum())

    @cached_property
    def some_texts(self) -> list[str]:
        return self.cells.some_texts(~self.is_missing)

    @cached_property
    def spellings(self) -> list[str]:
        """The texts that are not missing, commonest first."""
        cells = self.cells
        too_long = as_ints(pc.utf8_length(cells.texts)) > limits.TEXT_LENGTH
        if too_long.any():
            problem = f"is longer than the limit of {limits.TEXT_LENGTH:,}. Drop the column."
            raise self.table.fault(self.name, too_long, problem)
        texts, tally = cells.texts.to_pylist(), cells.tally.tolist()
        present = np.flatnonzero(~missing_texts(cells, self.options)).tolist()
        return [text for _, text in sorted((-tally[at], texts[at]) for at in present)]

    @property
    def is_yes_no(self) -> bool:
        return self.distinct <= 16 and not self.is_numbers and is_yes_no(self.spellings)

    @property
    def is_few_kinds(self) -> bool:
        """A handful of values that each come often are kinds, however much like readings."""
        return self.distinct <= min(FEW // 2, self.filled_rows / 5)

    @property
    def is_mostly_distinct(self) -> bool:
        """Within a file, since a counter starts anew in each."""
        rows = self.filled_rows / (len(self.table.sources) if self.is_numbers else 1)
        return self.distinct >= max(rows / 2, 2)

    @cached_property
    def steps(self) -> Floats:
        """From a number to the one in the next row of its file, for a sample of the rows."""
        pairs = self.cells.index[self.table.neighbours]
        here, after = self.read.numbers[pairs[:, self.read.is_number[pairs].all(axis=0)]]
        return np.asarray(after - here, np.float64)
