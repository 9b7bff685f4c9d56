"""Converts the bytes of a text file to UTF-8."""

lazy import chardet

from treegen.data.formats.context import ReadContext
from treegen.errors import InputError
from treegen.text import quoted

# So many of a model's texts, looked for in so many bytes, are enough to tell code pages apart.
_MOST_TEXTS, _START = 100, 100_000


def as_utf8(raw: bytes, origin: str, context: ReadContext) -> bytes:
    """Logs the encoding of a file that is not UTF-8, because chardet's guess may be wrong."""
    if not context.options.encoding and _is_utf8(raw):
        return raw
    encoding = context.options.encoding or _detected(raw, origin, context)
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
            "encoding with --encoding.",
            "--encoding",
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


def _detected(raw: bytes, origin: str, context: ReadContext) -> str:
    """chardet's guess, unless an existing model's encoding or its names show a better one."""
    # chardet sees only a file's start. If that is ASCII, the superset is cp1252.
    guesses = chardet.detect_all(
        raw, ignore_threshold=True, prefer_superset=True, compat_names=False
    )
    encodings = [guess["encoding"] for guess in guesses if guess["encoding"]]
    if not encodings:
        raise binary_file_error(origin)
    if encodings[0].startswith("utf"):
        return encodings[0]
    texts = [text for text in context.known_texts if not text.isascii()][:_MOST_TEXTS]

    def fit(encoding: str) -> tuple[int, bool]:
        """Several code pages may spell all of the names, and of those cp1252 is the commonest."""
        found = sum(text.encode(encoding, "namereplace") in raw[:_START] for text in texts)
        return found, found > 0 and encoding == "cp1252"

    return context.model_options.encoding or max(encodings, key=fit)
