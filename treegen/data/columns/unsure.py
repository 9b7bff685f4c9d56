"""Refuses cells that may be numbers, rather than let a reading become a category in silence."""

import re
from collections import Counter

import numpy as np

from treegen.data.cells import matching
from treegen.data.columns.profile import FEW, Profile
from treegen.data.notation import PLAIN, dress_of, dresses
from treegen.data.numbers import WHOLE
from treegen.data.table import as_type
from treegen.model.options import as_arguments

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
# Of a text whose numbers are all written 0 or 0.0: a decimal, or a lone whole number that has
# something after it, or a key before it.
_AROUND_READING = re.compile(r"(?<![vV])0\.0|^\D*0(?: \D.*|\D*[^\w.])$|\D[:=] *0$")
_MOST_UNITS = 4  # more kinds of letters after digits make a code, such as a seat or a postcode


def refuse_unsure(profile: Profile) -> None:
    """For a column that has no declared type."""
    read, name = profile.read, profile.name
    if name in profile.table.categories:
        return
    as_category = as_type("category", name)
    if _is_bare_hex(profile):
        raise _hex_fault(profile)
    if read.is_word.any() and _has_several_units(profile):
        usual = dresses(profile.some_texts).most_common(1)[0][0]
        texts = profile.cells.texts.to_pylist()
        raise profile.table.fault(
            name,
            np.array([dress_of(text) not in (usual, None) for text in texts]),
            "is written with another unit or name than most of its column. Give them all the "
            f"same, or use {as_category}",
        )
    if not profile.is_numbers and _hides_readings(profile):
        problem = f"has a number among other text. Leave only the number, or use {as_category}"
        raise profile.table.fault(name, read.is_word, problem)
    if read.has_twins and profile.distinct > 2 * FEW and not profile.is_numbers:
        raise profile.table.fault(
            name,
            matching(profile.cells.texts, r"[-+]?0[0-9]+"),
            "has a leading zero, and the same numbers also come without. Say which they are: "
            f"{as_type('int32', name)} or {as_category}",
        )
    if read.has_point and profile.is_numbers and abs(read.numbers).max() >= 9.2e18:
        huge = matching(profile.cells.texts, r"[-+]?[0-9]+") & ~matching(profile.cells.texts, WHOLE)
        if (huge := huge & read.is_number).any():
            as_float = as_type("float", name)
            problem = f"is too large for int64. Use {as_float} to round it, {as_category} or "
            problem += as_arguments({"drop": name})
            raise profile.table.fault(name, huge, problem)


def _has_several_units(profile: Profile) -> bool:
    found = dresses(profile.some_texts)
    kinds = [dress for dress in found if dress not in (None, PLAIN)]
    if not 2 <= len(kinds) <= _MOST_UNITS or 10 * found[None] > found.total():
        return False
    units = [dress.unit.lower() for dress in kinds]
    are_related = any(
        a != b and b and (a.endswith(b) or a[:1] == b[0] == "°") for a in units for b in units
    )
    if len(units) > 2 and all(re.fullmatch(r"\d+[A-Z]", text) for text in profile.some_texts):
        return False  # as seats and rooms are numbered
    has_decimals = any("." in text for text in profile.some_texts)
    return are_related or profile.distinct > FEW or (has_decimals and not profile.is_few_kinds)


def _hides_readings(profile: Profile) -> bool:
    """Whether most cells are the same text around numbers that vary, and are no mere codes.

    A code ends in its whole number, as "room 12" does, and a version follows a v.
    """
    if profile.distinct <= 2 * FEW:
        return False
    shapes = Counter(_NUMBER.sub(_as_zero, text) for text in profile.some_texts)
    unsigned = Counter(re.sub(r"- ?(?=0)", "", shape) for shape in shapes.elements())
    shape, times = unsigned.most_common(1)[0]
    varies_in_sign = 0 < shapes[shape] < times and shape.count("0") == 1
    is_reading = varies_in_sign or _AROUND_READING.search(shape)
    return bool(is_reading) and 2 * times > shapes.total()


def _as_zero(number: re.Match[str]) -> str:
    return "0.0" if number[0].count(".") == 1 else "0"


def _is_bare_hex(profile: Profile) -> bool:
    """Codes such as A1 and 9C keep letters to one end, and hashes are longer than any register."""
    if not profile.read.is_word.any() or profile.is_few_kinds:
        return False
    texts = profile.cells.texts
    if not (matching(texts, r"[0-9A-F]{1,8}h?|[0-9a-f]{1,8}") | profile.read.is_missing).all():
        return False
    lasts = {text.removesuffix("h")[-1] for text in profile.some_texts}
    letters = sum(map(str.isalpha, lasts))
    has_digits = matching(texts, r".*[0-9].*").any()
    is_mixed = profile.distinct > FEW and has_digits and 2 < letters < len(lasts)
    return bool(is_mixed or matching(texts, r"0.+").any())


def _hex_fault(profile: Profile) -> Exception:
    """Names every such column, and those of digits that are as wide, so that one try is enough."""
    table, width = profile.table, len(profile.some_texts[0])
    others = (Profile(table, name, profile.options) for name in table.columns)
    names = [
        other.name
        for other in others
        if _is_bare_hex(other)
        or (other.read.is_dressed and matching(other.cells.texts, f"[0-9]{{{width}}}").all())
    ]
    as_hex, as_codes = as_type("hex", *names), as_type("category", *names)
    problem = f"looks like hexadecimal. If it is, use {as_hex}; if these are codes, {as_codes}"
    return table.fault(profile.name, profile.read.is_word, problem)
