"""Turns any text into a readable ASCII identifier."""

import keyword
import re
import unicodedata
from pathlib import Path

lazy from anyascii import anyascii

_SIGNS = {
    "<=": "le", ">=": "ge", "!=": "ne", "<": "lt", ">": "gt", "=": "eq", "+": "plus",
    "%": "pct", "&": "and", "≤": "le", "≥": "ge", "≠": "ne",
}  # fmt: skip
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_MINUS = re.compile(r"(?<!\w)-(?=\.?\d)|(?<=\w)-$")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])")

# Keywords of C and C++, then the lower-case macros of compilers, C libraries and Arduino.h.
_RESERVED_WORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using
    virtual void volatile wchar_t while xor xor_eq u?int[0-9]+_t
    complex errno i386 imaginary linux math_errhandling mips noreturn stderr stdin stdout sun unix
"""
_RESERVED = re.compile("|".join(_RESERVED_WORDS.split()))
# A header of one of these names would hide the C library's own from the firmware.
_C_HEADERS = re.compile(r"std(int|bool|def|io|lib|arg)|math|string|time|limits|features|signal")


def words(text: str) -> str:
    """The text in lower snake case. The result may start with a digit."""
    spelled = _SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", _MINUS.sub(" minus ", text))
    if not spelled.isascii():
        spelled = anyascii(spelled)
    parts = re.findall(r"[a-z0-9]+", _CAMEL_HUMP.sub(" ", spelled).lower())
    if not parts:
        names = " ".join(unicodedata.name(each, "char") for each in text[:3])
        parts = re.findall(r"[a-z0-9]+", names.lower())
    return "_".join(parts) or "empty"


def field_name(text: str) -> str:
    name = words(text)
    if name[0].isdigit():
        return f"col_{name}"
    return f"{name}_" if _RESERVED.fullmatch(name) else name


def stem(path: Path) -> str:
    """The file's name without any of its suffixes."""
    return path.name.lstrip(".").partition(".")[0]


def name_for(asked: str | None, first_file: Path | None) -> str:
    """The model's name, which must be valid as a C prefix, a header and a Python module."""
    if asked is not None and is_model_name(asked):
        return asked
    if asked is None:
        asked = stem(first_file) if first_file and str(first_file) != "-" else "model"
    name = words(asked)[:100].rstrip("_")
    if name[0].isdigit():
        return f"tree_{name}"
    return name if is_model_name(name) else f"{name}_tree"


def is_model_name(name: str) -> bool:
    well_formed = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,199}", name)
    return bool(well_formed) and not keyword.iskeyword(name) and not _C_HEADERS.fullmatch(name)


def is_field_name(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z][a-z0-9_]*", name)) and not _RESERVED.fullmatch(name)
