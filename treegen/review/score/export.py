"""Predictions as CSV that is safe to print and to open in a spreadsheet."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from treegen.data.cells import Cells, matching
from treegen.review.score.alarms import Alarm, alarms_of
from treegen.review.score.predictions import Answered
from treegen.text import printable

_FORMULA = re.compile(r"(?![-+][\d.,]+(?:[eE][-+]?\d+)?$)\s*[-+=@].", re.DOTALL)
_HARMLESS = r"[-+]?[0-9.]+|[0-9A-Za-z_?][0-9A-Za-z_ .:/-]*"
_ROWS_AT_A_TIME = 50_000


def as_csv(answered: Answered, reasons: NDArray[np.object_] | None) -> Iterator[bytes]:
    """The table's rows with their predictions. A window is shown by its last row."""
    table, model, answers = answered.table, answered.model, answered.answers
    names = [*table.columns, *(["rule"] if reasons is not None else []), "prediction"]
    yield (",".join(map(csv_cell, names)) + "\n").encode()
    labels = np.array([*(csv_cell(str(label)) for label in model.schema.classes), ""], object)
    rule = cache(csv_cell)
    columns = [(_cells(cells), cells.index) for cells in table.columns.values()]
    for start in range(0, len(answers), _ROWS_AT_A_TIME):
        some = slice(start, start + _ROWS_AT_A_TIME)
        parts = [texts[index[answered.inputs.rows[some]]].tolist() for texts, index in columns]
        if reasons is not None:
            parts.append([rule(reason) for reason in reasons[some]])
        rows = zip(*parts, labels[answers[some]].tolist(), strict=True)
        yield ("\n".join(map(",".join, rows)) + "\n").encode()


def alarms_as_csv(answered: Answered, reasons: NDArray[np.object_] | None) -> Iterator[bytes]:
    """A line for each event that the model answers."""
    names = [*Alarm._fields[:-1], *(["rule"] if reasons is not None else []), "prediction"]
    yield (",".join(names) + "\n").encode()
    for window, (*place, prediction) in zip(answered.alarms, alarms_of(answered), strict=True):
        cells = [*place, *([] if reasons is None else [reasons[window]]), prediction]
        yield (",".join("" if c is None else csv_cell(str(c)) for c in cells) + "\n").encode()


def _cells(cells: Cells) -> NDArray[np.object_]:
    texts = np.array(cells.texts.to_pylist(), object)
    special = ~matching(cells.texts, _HARMLESS)
    texts[special] = [csv_cell(text) for text in texts[special]]
    return texts


def csv_cell(text: str) -> str:
    """The text, quoted so that a spreadsheet shows it and never runs it as a formula."""
    if not text.isprintable():
        text = "\n".join(map(printable, text.split("\n")))
    if _FORMULA.match(text):
        text = "'" + text
    # A spreadsheet that splits on semicolons would otherwise start a new cell after one.
    return '"' + text.replace('"', '""') + '"' if re.search('[",;\n]', text) else text
