"""Facts about one column's cells. Each is computed once, when it is first needed."""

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

FEW = 10  # up to this many distinct numbers may be codes as well as readings


@dataclass(frozen=True)
class Profile:
    table: Table
    name: str
    options: Options
    notation: Notation = field(default_factory=Notation)  # from --type, or saved in the model

    @property
    def cells(self) -> Cells:
        return self.table.columns[self.name]

    @property
    def is_first(self) -> bool:
        return self.name == self.table.positions[0]

    @cached_property
    def parsed(self) -> Numbers:
        return read_numbers(self.table, self.name, self.options, self.notation)

    @cached_property
    def is_numbers(self) -> bool:
        """Whether the column holds numbers, apart from perhaps a few stray words."""
        parsed, counts = self.parsed, self.cells.counts
        numbers, words = int(counts[parsed.is_number].sum()), int(counts[parsed.is_word].sum())
        if parsed.has_padded_codes or numbers <= words:
            return False
        distinct_numbers, distinct_words = int(parsed.is_number.sum()), int(parsed.is_word.sum())
        if distinct_words > max(FEW, distinct_numbers // 20):
            return False
        is_handful = words and len(counts) <= FEW // 2 and counts.min() >= FEW
        if is_handful and matching(self.cells.texts, r".*\d.*")[parsed.is_word].all():
            return False  # these are categories, such as 2.4GHz, 5GHz and 868MHz
        words_are_rare = words <= max(1, numbers // 50) and numbers >= 4 * words
        return bool(words_are_rare or distinct_numbers > FEW or parsed.is_fraction.any())

    @cached_property
    def is_missing(self) -> Bools:
        if self.is_numbers or (self.parsed.has_padded_codes and not self.parsed.is_word.any()):
            return self.parsed.is_missing
        return missing_texts(self.cells, self.options)

    @cached_property
    def distinct(self) -> int:
        """The number of different values, not counting missing ones."""
        return int((~self.is_missing).sum())

    @cached_property
    def filled_rows(self) -> int:
        return int(self.cells.counts[~self.is_missing].sum())

    @cached_property
    def sample_texts(self) -> list[str]:
        return self.cells.sample_texts(~self.is_missing)

    @cached_property
    def spellings(self) -> list[str]:
        """The texts that are not missing, commonest first."""
        cells = self.cells
        too_long = as_ints(pc.utf8_length(cells.texts)) > limits.TEXT_LENGTH
        if too_long.any():
            problem = f"is longer than the limit of {limits.TEXT_LENGTH:,}. Drop the column."
            raise self.table.cell_error(self.name, too_long, problem)
        texts, counts = cells.texts.to_pylist(), cells.counts.tolist()
        present = np.flatnonzero(~missing_texts(cells, self.options)).tolist()
        return [text for _, text in sorted((-counts[at], texts[at]) for at in present)]

    @property
    def is_yes_no(self) -> bool:
        return self.distinct <= 16 and not self.is_numbers and is_yes_no(self.spellings)

    @property
    def has_few_common_values(self) -> bool:
        """Whether a handful of values each occur often, which suggests categories."""
        return self.distinct <= min(FEW // 2, self.filled_rows / 5)

    @property
    def is_mostly_distinct(self) -> bool:
        """Whether most rows have a value of their own. A counter may start anew in each file."""
        rows = self.filled_rows / (len(self.table.sources) if self.is_numbers else 1)
        return self.distinct >= max(rows / 2, 2)

    @cached_property
    def steps(self) -> Floats:
        """The differences between consecutive rows of a file, for a sample of the rows."""
        pairs = self.cells.index[self.table.neighbours]
        here, after = self.parsed.numbers[pairs[:, self.parsed.is_number[pairs].all(axis=0)]]
        return np.asarray(after - here, np.float64)
