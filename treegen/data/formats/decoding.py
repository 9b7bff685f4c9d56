"""Converts the bytes of a text file to UTF-8."""

lazy import chardet

from treegen.data.formats.context import ReadContext
from treegen.errors import InputError
from treegen.text import quoted


def as_utf8(raw: bytes, origin: str, context: ReadContext) -> bytes:
    """Logs the encoding of a file that is not UTF-8, because chardet's guess may be wrong."""
    if not context.options.encoding and _is_utf8(raw):
        return raw
    encoding = context.options.encoding or context.model_options.encoding or _detected(raw, origin)
    try:
        text = raw.decode(encoding).encode()
    except LookupError:
        raise InputError(
            f"--encoding: there is no text encoding {quoted(encoding)}.", "--encoding"
        ) from None
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{origin}, line {line}: this is not {encoding} text. If it is text at all, name its "
            "encoding with --encoding."
        ) from None
    if text != raw:
        context.log.decoded[encoding].append(origin)
    return text


def binary_file_error(origin: str) -> InputError:
    return InputError(
        f"{origin} is a binary file, not a table. Save it as CSV, or if it is text, name its "
        "encoding with --encoding."
    )


def _is_utf8(raw: bytes) -> bool:
    try:
        return raw.isascii() or bool(raw.decode())
    except UnicodeDecodeError:
        return False


def _detected(raw: bytes, origin: str) -> str:
    # chardet sees only a file's start. If that is ASCII, the superset is cp1252.
    guess = chardet.detect(raw, prefer_superset=True, compat_names=False)
    if guess["encoding"] is None:
        raise binary_file_error(origin)
    return guess["encoding"]
