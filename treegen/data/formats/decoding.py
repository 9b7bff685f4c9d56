"""Turns a text file's bytes into UTF-8, and says so where its code page is unclear."""

import codecs
import re
from functools import lru_cache
from itertools import islice

lazy import chardet

from treegen.errors import InputError
from treegen.text import quoted

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"),
    *(f"cp{page}" for page in (850, 874, 932, 949, *range(1250, 1258))),
    *("big5", "iso8859-2", "koi8-r", "mac-roman"),
)
_LEAD = 2.5  # of the likeliest reading over the next; the wrong guesses seen had less
_ONLY_UNITS = re.compile(r"(?:[\x00-\x7f°±€‰]|(?<![a-z])µ|(?<=[ms])[²³](?![a-z]))*+")
_MOJIBAKE = re.compile("[ÂÃ][\xa0-\xbf]")  # UTF-8, read as cp1252
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_WORD_END = re.compile(rb"[\x80-\xff][@-{}~\x80-\xff]*")
_HEAD = 4096


def as_utf8(
    raw: bytes, origin: str, given: str | None, usual: str | None
) -> tuple[bytes, InputError | None]:
    """The text, and the error to raise if anything but ASCII is read from it.

    `usual` is the encoding that a model was built with, for a file that is not Unicode.
    """
    text, problem = raw, ""
    if given or not raw.isascii() or b"\0" in raw[:_HEAD]:
        encoding, problem = (given, "") if given else _likeliest(_words(raw))
        if usual and not (given or encoding.startswith("utf")):
            encoding, problem = usual, ""
        text = _decoded(raw, encoding, origin, "replace" if problem else "strict")
    text = text.removeprefix(codecs.BOM_UTF8)
    # A logger that loses power leaves NUL bytes at the end, and DOS leaves Ctrl-Z.
    if text.endswith(b"\x1a") or (text.endswith(b"\0") and text.count(b"\n") > 2):
        text = text.rstrip(b"\0\x1a")
    if len(_CONTROL_BYTES.findall(head := text[:_HEAD])) > 4 + len(head) // 20:
        raise InputError(f"{origin} is a binary file, not a table. Save it as CSV.")
    return text, InputError(f"{origin} {problem}") if problem else None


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


def _words(raw: bytes) -> bytes:
    """Those that are not ASCII, each once, since a table's numbers would drown them."""
    if b"\0" in raw[:_HEAD]:  # as in UTF-16, whose bytes show no words
        return raw[:_HEAD]
    ends = islice(_WORD_END.finditer(raw), 20_000)
    words = (
        re.split(rb"[^A-Za-z]", raw[max(e.start() - 20, 0) : e.start()])[-1] + e[0] for e in ends
    )
    return b" ".join(dict.fromkeys(words))


@lru_cache(maxsize=64)  # the files of a folder mostly have the same words
def _likeliest(words: bytes) -> tuple[str, str]:
    """The encoding, and why it cannot be trusted, if it cannot."""
    guesses = chardet.detect_all(words, True, include_encodings=_ENCODINGS, compat_names=False)
    if (best := guesses[0]["encoding"]) is None:
        return "cp1252", "is a binary file, or text whose encoding you must name with --encoding."
    if best.startswith(("utf", "ascii")):
        return best, ""
    readings: dict[str, tuple[str, float]] = {}
    for guess in guesses:
        name = str(guess["encoding"])
        readings.setdefault(words.decode(name, "replace"), (name, guess["confidence"]))
    (reading, (_, likelihood)), *others = readings.items()
    western = words.decode("cp1252", "replace")
    if _MOJIBAKE.search(western) and reading == western:
        return best, "is partly UTF-8 and partly not. Save all of it as UTF-8."
    if reading == western or _ONLY_UNITS.fullmatch(western):  # which are of no language
        return "cp1252", ""
    if all(likelihood > _LEAD * rival for _, (_, rival) in others):
        return best, ""
    ways = [f"{name} reads {quoted(text[:30])}" for text, (name, _) in list(readings.items())[:3]]
    return best, (
        f"is not UTF-8, and its code page is unclear: {', '.join(ways)}. Name it with --encoding, "
        f"such as --encoding {best}"
    )
