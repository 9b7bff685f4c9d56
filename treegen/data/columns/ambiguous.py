"""Refuses a column that may hold numbers, so that a reading never silently becomes a category."""

import re
from collections import Counter

import numpy as np

from treegen.data.cells import matching
from treegen.data.columns.hexadecimal import refuse_bare_hex
from treegen.data.columns.profile import FEW, Profile
from treegen.data.notation import NO_AFFIXES, affixes_of, count_affixes
from treegen.data.numbers import WHOLE
from treegen.data.table import as_type
from treegen.model.flags import as_arguments

NEARLY_INT64_MAX = 9.2e18
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
# A text's shape has each number replaced by 0 or 0.0. It shows a reading if it has a decimal, or a
# single whole number with text after it, or a key before the number.
_SHAPE_OF_READING = re.compile(r"(?<![vV])0\.0|^\D*0(?: \D.*|\D*[^\w.])$|\D[:=] *0$")
_MOST_UNITS = 4  # more different suffixes suggest codes, such as seats or postcodes


def refuse_ambiguous(profile: Profile) -> None:
    """Raises an error that offers a --type for each way to read the column, if there are two."""
    parsed, name = profile.parsed, profile.name
    if name in profile.table.categories:
        return
    as_category = as_type("category", name)
    refuse_bare_hex(profile)
    if parsed.is_word.any() and _has_several_units(profile):
        usual = count_affixes(profile.sample_texts).most_common(1)[0][0]
        texts = profile.cells.texts.to_pylist()
        raise profile.table.cell_error(
            name,
            np.array([affixes_of(text) not in (usual, None) for text in texts]),
            "is written with another unit or name than most of its column. Give them all the "
            f"same, or use {as_category}",
        )
    if not profile.is_numbers and _hides_readings(profile):
        problem = f"has a number among other text. Leave only the number, or use {as_category}"
        raise profile.table.cell_error(name, parsed.is_word, problem)
    if parsed.has_padded_codes and profile.distinct > 2 * FEW and not profile.is_numbers:
        raise profile.table.cell_error(
            name,
            matching(profile.cells.texts, r"[-+]?0[0-9]+"),
            "has a leading zero, and the same numbers also come without. Say which they are: "
            f"{as_type('int32', name)} or {as_category}",
        )
    if parsed.has_point and profile.is_numbers and abs(parsed.numbers).max() >= NEARLY_INT64_MAX:
        huge = matching(profile.cells.texts, r"[-+]?[0-9]+") & ~matching(profile.cells.texts, WHOLE)
        if (huge := huge & parsed.is_number).any():
            as_float = as_type("float", name)
            problem = f"is too large for int64. Use {as_float} to round it, {as_category} or "
            problem += as_arguments({"drop": name})
            raise profile.table.cell_error(name, huge, problem)


def _has_several_units(profile: Profile) -> bool:
    found = count_affixes(profile.sample_texts)
    kinds = [affixes for affixes in found if affixes not in (None, NO_AFFIXES)]
    if not 2 <= len(kinds) <= _MOST_UNITS or 10 * found[None] > found.total():
        return False
    units = [affixes.unit.lower() for affixes in kinds]
    are_related = any(
        a != b and b and (a.endswith(b) or a[:1] == b[0] == "°") for a in units for b in units
    )
    if len(units) > 2 and all(re.fullmatch(r"\d+[A-Z]", text) for text in profile.sample_texts):
        return False  # seats or rooms, such as 12A
    has_decimals = any("." in text for text in profile.sample_texts)
    return (
        are_related
        or profile.distinct > FEW
        or (has_decimals and not profile.has_few_common_values)
    )


def _hides_readings(profile: Profile) -> bool:
    """Whether most cells are the same text around a number that looks like a reading.

    A code is not a reading: it ends in a whole number, as "room 12" does. Nor is a version such as
    v1.2.
    """
    if profile.distinct <= 2 * FEW:
        return False
    shapes = Counter(_NUMBER.sub(_as_zero, text) for text in profile.sample_texts)
    unsigned = Counter(re.sub(r"- ?(?=0)", "", shape) for shape in shapes.elements())
    shape, times = unsigned.most_common(1)[0]
    varies_in_sign = 0 < shapes[shape] < times and shape.count("0") == 1
    is_reading = varies_in_sign or _SHAPE_OF_READING.search(shape)
    return bool(is_reading) and 2 * times > shapes.total()


def _as_zero(number: re.Match[str]) -> str:
    return "0.0" if number[0].count(".") == 1 else "0"
