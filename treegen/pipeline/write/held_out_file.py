"""--held-out: the table of held-out answers, with the file and line of each."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.data.table import Table
from treegen.errors import InputError, caused_by
from treegen.learn.validation.held_out import HeldOut
from treegen.pipeline.write.ownership import Consent, claim_named
from treegen.text import printable
lazy from treegen.review.score.export import csv_cell

COLUMNS = ("file", "line", "class", "prediction")
_HEADER = ",".join(COLUMNS)


class PlacedAnswers(NamedTuple):
    """In the order of the files and their lines."""

    files: NDArray[np.object_]
    lines: Ints
    truths: Ints
    answers: Ints  # a class, or NO_ANSWER


def placed(held_out: HeldOut, data: Dataset, table: Table) -> PlacedAnswers:
    assert data.rows is not None
    order = np.argsort(data.rows[held_out.rows])
    rows = data.rows[held_out.rows[order]]
    names = np.array([source.name for source in table.sources], object)
    files, lines = names[table.source_of_rows[rows]], table.lines[rows]
    return PlacedAnswers(files, lines, held_out.truths[order], held_out.answers[order])


def as_csv(answers: PlacedAnswers | None, classes: Iterable[object]) -> bytes:
    """A row with no answer has an empty prediction."""
    lines = [_HEADER]
    if answers is not None:
        labels = [*(csv_cell(str(label)) for label in classes), ""]
        files = {name: csv_cell(name) for name in set(answers.files)}
        for file, line, truth, answer in zip(*(each.tolist() for each in answers), strict=True):
            lines.append(f"{files[file]},{line},{labels[truth]},{labels[answer]}")
    return "\n".join([*lines, ""]).encode()


@caused_by("--held-out")
def claim_held_out(path: Path, data: Iterable[Path], consent: Consent) -> None:
    """Refuses a file that is not such a table, and a place where it would be read as data."""
    if str(path) == "-":
        raise InputError(
            "--held-out takes the name of a file, since the summary goes to the output."
        )
    for each in data:
        if path.resolve().is_relative_to(each.resolve()):
            raise InputError(
                f"--held-out {printable(path)} lies in the data, {printable(each)}. Write it "
                "elsewhere."
            )
    claim_named(path, "--held-out", _has_the_header, consent)


def _has_the_header(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(100).decode("utf-8-sig", "replace").rstrip() == _HEADER
