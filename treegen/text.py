"""Formats names, counts and lists for messages, safely for a terminal."""

from collections.abc import Iterable


def printable(value: object) -> str:
    """The text on one line, with control and direction characters spelled out as escapes."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def quoted(value: object) -> str:
    return f'"{shortened(printable(value), 80)}"'


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 12) -> str:
    texts = [printable(item) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def percent(share: float) -> str:
    """Two decimals. A share below 1 never rounds up to 100.00%."""
    return f"{share if share == 1 else min(share, 0.9999):.2%}"
