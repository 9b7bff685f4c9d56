"""Turns a text file's bytes into UTF-8, and says so where its code page can only be guessed."""

from __future__ import annotations

import codecs
import re
from functools import lru_cache
from itertools import islice

from treegen.errors import InputError
from treegen.text import quoted

_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
_MARGIN = 1.5  # of the likeliest reading over the next; the wrong guesses seen had up to 1.4
_FLOOR = 0.003  # of chardet's confidence, which nonsense reaches too
_SIGNS = re.compile(rb"[\xb0\xb1\x80\x89]|(?<![a-z])\xb5|(?<=[ms])[\xb2\xb3](?![a-z])")  # °±€‰ µ ²³
_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][@-{}~\x80-\xff]*")
_UTF8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]")
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_HEAD = 4096


def as_utf8(
    raw: bytes, origin: str, given: str | None, usual: str | None
) -> tuple[bytes, InputError | None]:
    """The text, and the error to raise if anything but ASCII is read from it.

    `usual` is the encoding that a model was built with, for a file that is not UTF-8.
    """
    doubt = None
    if given is None and b"\0" not in raw[:_HEAD] and _is_utf8(raw):
        text = raw
    else:
        encoding = given or _wide_encoding(raw) or ("utf-8" if _is_utf8(raw) else usual)
        if encoding is None:
            words = dict.fromkeys(word[0] for word in islice(_WORD.finditer(raw), 100_000))
            encoding, problem = _code_page(tuple(islice(words, 1_000)))
            doubt = InputError(f"{origin} {problem}") if problem else None
        text = _decoded(raw, encoding, origin, "replace" if doubt else "strict")
    text = text.removeprefix(codecs.BOM_UTF8)
    # A logger that loses power leaves NUL bytes at the end, and DOS leaves Ctrl-Z.
    if text.endswith(b"\x1a") or (text.endswith(b"\0") and text.count(b"\n") > 2):
        text = text.rstrip(b"\0\x1a")
    if len(_CONTROL_BYTES.findall(head := text[:_HEAD])) > 4 + len(head) // 20:
        raise InputError(f"{origin} is a binary file, not a table. Save it as CSV.")
    return text, doubt


def _is_utf8(raw: bytes) -> bool:
    try:
        return raw.isascii() or bool(raw.decode())
    except UnicodeError:
        return False


def _wide_encoding(raw: bytes) -> str | None:
    import chardet

    found = chardet.detect(raw[:_HEAD], include_encodings=_WIDE, no_match_encoding=None)
    return found["encoding"]


def _decoded(raw: bytes, encoding: str, origin: str, errors: str) -> bytes:
    try:
        return raw.decode(encoding, errors).encode()
    except LookupError:
        raise InputError(f"--encoding: there is no text encoding {quoted(encoding)}.") from None
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{origin}, line {line}: this is not {encoding} text. If it is text at all, name its "
            "encoding with --encoding."
        ) from None


@lru_cache(maxsize=64)  # the files of a folder mostly have the same words
def _code_page(words: tuple[bytes, ...]) -> tuple[str, str]:
    """The likeliest for these words, and what is wrong with that guess, if anything."""
    import chardet

    sample = b" ".join(words)
    if _SIGNS.sub(b"", sample).isascii():  # units are of no language
        return "cp1252", ""
    latin = (word for word in words if re.search(rb"[A-Za-z]", word))
    if any(_UTF8_LETTER.search(word) and _is_utf8(word) for word in latin):
        return "utf-8", "is partly UTF-8 and partly not. Save all of it as UTF-8."
    guesses = chardet.detect_all(sample, ignore_threshold=True, compat_names=False)
    readings: dict[str, tuple[str, float]] = {}
    for guess in guesses:
        if name := guess["encoding"]:
            readings.setdefault(sample.decode(name, "replace"), (name, guess["confidence"]))
    (best, likelihood), *others = list(readings.values()) or [("cp1252", 0.0)]
    # Most files that are not UTF-8 are cp1252, so only another page of Windows casts doubt on it.
    rivals = [each for name, each in others if best != "cp1252" or name.startswith("cp125")]
    if likelihood > _MARGIN * max(rivals, default=0.0) + _FLOOR * (best != "cp1252"):
        return best, ""
    ways = [f"{name} reads {quoted(text[:30])}" for text, (name, _) in islice(readings.items(), 3)]
    return best, (
        f"is not UTF-8, and its code page is unclear: {', '.join(ways) or 'none fits'}. Name it "
        f"with --encoding, such as --encoding {best}"
    )
