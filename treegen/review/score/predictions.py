"""A model's answers for a table."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from treegen.arrays import Bools, Ints
from treegen.data.table import Table
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.review.score.reasons import reasons
from treegen.text import counted, listed
from treegen.windows.events.matching import Matches
from treegen.windows.inputs import decided, inputs_of


class Answered:
    """An answer for each row, or for each whole window."""

    def __init__(self, model: Model, table: Table, labels: Ints | None = None) -> None:
        """`labels` has each row's class or MISSING, if the answers are to be scored."""
        self.model, self.table, self._labels = model, table, labels
        self.inputs = inputs_of(model, table, labels)
        self.answers = decided(model, self.inputs).answers
        self.unit = "window" if model.window else "row"

    @cached_property
    def matches(self) -> Matches | None:
        """Which answers catch which events, where a model of events is scored."""
        timeline = self.inputs.timeline
        return timeline.matches(self.answers) if timeline else None

    @property
    def truths(self) -> Ints:
        """The class that each row or window should get, or MISSING."""
        assert self._labels is not None
        return self.matches.truths if self.matches else self._labels[self.inputs.rows]

    @property
    def alarms(self) -> Ints:
        """For a model of events, the windows at which it answers one."""
        return np.flatnonzero((self.answers >= 0) & (self.answers != self.model.background))

    def explanations(self) -> NDArray[np.object_]:
        return reasons(self.model, self.table, self.inputs, self.answers)

    @cached_property
    def _outside(self) -> dict[int, Bools]:
        """For each column that the rules read, the inputs outside its range in training."""
        found = {}
        for at, keys in self.inputs.keys.items():
            column = self.model.schema.columns[at]
            if column.is_number and self.model.training.digest:  # a converted tree has no ranges
                low, high = column.seen
                if self._is_of_takes:
                    # Most new takes lie just outside the range of a few in some feature.
                    low, high = 2 * low - high, 2 * high - low
                found[at] = ((keys < low) & (keys != MISSING)) | (keys > high)
        return {at: beyond for at, beyond in found.items() if beyond.any()}

    @property
    def _is_of_takes(self) -> bool:
        return self.model.window is not None and self.model.window.holds_a_take

    @property
    def outside_range(self) -> int:
        return int(np.any(list(self._outside.values()), axis=0).sum())

    def notes(self) -> Iterator[str]:
        """Reasons to trust these answers less."""
        yield from self.table.notes
        yield from self.inputs.notes
        if self.inputs.padded:
            recordings = counted(self.inputs.padded, "short recording")
            if self.model.background is None:
                yield f"padded {recordings} to a whole window, by repeating the last sample"
            else:
                yield f"padded {recordings}, so that whole windows reach the events"
        if self.inputs.too_short:
            yield f"skipped {counted(self.inputs.too_short, 'recording')} shorter than a window"
        if self._outside:
            columns = ((self.model.schema.columns[at], rows) for at, rows in self._outside.items())
            outside = "far outside" if self._is_of_takes else "outside"
            parts = (
                f"{c.name} ({rows.sum():,} {outside} {c.cell(c.seen[0])} to {c.cell(c.seen[1])})"
                for c, rows in columns
            )
            count = self.outside_range
            yield (
                f"{counted(count, self.unit)} {'lies' if count == 1 else 'lie'} {outside} the "
                f"training range of a column that the rules read: {listed(parts, most=5)}"
            )


def predictions(model: Model, table: Table) -> Ints:
    return Answered(model, table).answers


def explanations(model: Model, table: Table) -> NDArray[np.object_]:
    return Answered(model, table).explanations()
