"""Notices hexadecimal readings, and those among them that are negative numbers."""

from treegen.data.cells import matching
from treegen.data.columns.profile import FEW, Profile
from treegen.data.notation import HEX, Notation
from treegen.data.table import as_type
from treegen.messages import Message, attention
from treegen.model.flags import as_arguments
from treegen.text import quoted


def refuse_bare_hex(profile: Profile) -> None:
    """The error names all columns that look hexadecimal, so that the user needs only one more try.

    A column of only digits is among them if its cells are as wide.
    """
    if not _is_bare_hex(profile):
        return
    table, width = profile.table, len(profile.sample_texts[0])
    others = (Profile(table, name, profile.options) for name in table.columns)
    names = [
        other.name
        for other in others
        if _is_bare_hex(other)
        or (other.parsed.is_decorated and matching(other.cells.texts, f"[0-9]{{{width}}}").all())
    ]
    in_hex = (Profile(table, name, profile.options, Notation(unit=HEX)) for name in names)
    signed = max(map(_signed_width, in_hex))
    kinds = [HEX, f"int{signed}"] if signed else [HEX]
    as_hex = as_arguments({"type": tuple(f"{name}={kind}" for name in names for kind in kinds)})
    problem = (
        f"looks like {'signed ' if signed else ''}hexadecimal. If it is, use {as_hex}; if these "
        f"are codes, {as_type('category', *names)}"
    )
    raise table.cell_error(profile.name, profile.parsed.is_word, problem)


def on_twos_complement(profile: Profile) -> list[Message]:
    """A warning if hexadecimal cells that were read as unsigned look like signed ones."""
    if not profile.parsed.is_decorated or not (bits := _signed_width(profile)):
        return []
    is_hex = profile.notation.unit == HEX
    if not is_hex and not matching(profile.cells.texts[:20], "0[xX].*").any():
        return []
    name = profile.name
    kinds = (f"{name}={HEX}", f"{name}=int{bits}") if is_hex else f"{name}=int{bits}"
    text = (
        f"{quoted(name)} jumps between the two ends of {bits} bits, as negative numbers do. If it "
        f"is signed, add {as_arguments({'type': kinds})}; if not, add "
        + as_type(f"uint{bits}", name)
    )
    return [attention(text)]


def _signed_width(profile: Profile) -> int:
    """The bits of a column whose values lie on both sides of 0 if they are signed. Otherwise 0."""
    numbers = profile.parsed.present
    if len(numbers) <= FEW or profile.parsed.has_point or numbers.min() < 0:
        return 0
    bits = int(numbers.max()).bit_length()
    is_low, is_high = numbers < 2**bits / 4, numbers > 2**bits * 3 / 4
    is_at_ends = is_low.any() and (is_low | is_high).mean() > 0.9
    return bits if bits in (8, 16, 32) and is_at_ends else 0


def _is_bare_hex(profile: Profile) -> bool:
    """Whether the cells look like hexadecimal numbers with no 0x.

    Codes such as A1 and 9C do not, since their letters keep to one end. Nor do hashes, which are
    longer than any register.
    """
    if not profile.parsed.is_word.any() or profile.has_few_common_values:
        return False
    texts = profile.cells.texts
    is_hex = matching(texts, r"-?[0-9A-F]{1,8}h?|-?[0-9a-f]{1,8}")
    if not (is_hex | profile.parsed.is_missing).all():
        return False
    lasts = {text.removesuffix("h")[-1] for text in profile.sample_texts}
    letters = sum(map(str.isalpha, lasts))
    has_digits = matching(texts, r".*[0-9].*").any()
    is_mixed = profile.distinct > FEW and has_digits and 2 < letters < len(lasts)
    return bool(is_mixed or matching(texts, r"0.+").any())
