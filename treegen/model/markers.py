"""The numbers that --missing declares to mean a missing value, such as -999."""

import math
from collections.abc import Iterable, Iterator

from treegen.model.keys import MISSING, Keys
from treegen.model.schema import Column, twos_complement


def markers(missing: Iterable[str], column: Column) -> list[int | float]:
    """The markers that a cell of this column could hold. A window's features have none."""
    if column.step is not None or not (column.is_number or column.has_own_codes):
        return []
    numbers = set(_numbers(missing, column))
    if column.kind == "float":
        return sorted(float(each) for each in numbers if column.key(each) != MISSING)
    return sorted(int(each) for each in numbers if each == int(each))


def marked_keys(missing: Iterable[str], column: Column) -> Keys:
    """The keys of the markers. No cell has such a key, since it is read as missing."""
    return Keys.of(map(column.key, markers(missing, column))) & column.present


def _numbers(texts: Iterable[str], column: Column) -> Iterator[int | float]:
    """Skips the markers that are words, such as "n/a"."""
    for text in texts:
        try:
            if column.notation == "hex" or "0x" in text.lower():
                yield twos_complement(int(text, 16), column.signed_bits)
            else:
                yield int(text)
        except ValueError:
            try:
                if math.isfinite(number := float(text.replace(",", "."))):
                    yield number
            except ValueError:
                continue
