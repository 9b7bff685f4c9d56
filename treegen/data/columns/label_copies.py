"""Recognises columns that give the label away, as target_name does beside target."""

import re

import numpy as np

from treegen.arrays import Ints
from treegen.data.cells import sample_indices
from treegen.data.columns.profile import FEW
from treegen.data.table import LABEL_NAMES
from treegen.model.identifiers import words
from treegen.model.schema import Kind

# Words in a column's name that say how something is coded, and not what it is.
_CODE_WORDS = re.compile(
    r"names?|id|code|coded|encoded|enc|num|numeric|number|no|nr|index|idx|int|text|str|string"
    r"|value|file|copy|true|labels?|class|target|\d+"
)


def determines_label(levels: Ints, classes: Ints, kind: Kind) -> bool:
    """Whether the column is a code, and each of its values occurs with only one class."""
    for rows in (
        sample_indices(len(classes), 1_000),
        slice(None),
    ):  # a sample rules out most columns
        some_levels, some_classes = levels[rows], classes[rows]
        class_of_level = np.zeros(int(some_levels.max()) + 1, classes.dtype)
        class_of_level[some_levels] = some_classes
        if ((class_of_level[some_levels] != some_classes) & (some_levels > 0)).any():
            return False
    # As a good reading rises, the class changes at a few thresholds. As the number of a run
    # rises, it changes all the time.
    changes, values = np.count_nonzero(np.diff(class_of_level[1:])), len(class_of_level) - 1
    alternates = kind == "int" and changes >= max(FEW, len(class_of_level) / 4)
    if kind in ("int", "float") and values > int(classes.max()) + 1 and not alternates:
        return False
    return bool(2 * np.count_nonzero(levels) > len(levels) and classes.min() < classes.max())


def are_named_alike(one: str, other: str) -> bool:
    """Whether two names mean the same, as target and target_name or activity and activityID do."""
    names = [re.findall(r"[a-z]+|\d+", words(name)) for name in (one, other)]
    if all(name[-1].isdecimal() for name in names):  # column1 and column5 are unrelated
        return False
    cores = [[word for word in name if not _CODE_WORDS.fullmatch(word)] for name in names]
    says_label = all(any(word.startswith(LABEL_NAMES) for word in name) for name in names)
    return cores[0] == cores[1] and (says_label or bool(cores[0]))
