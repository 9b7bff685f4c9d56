"""What a command tells the user besides its result."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple


class Level(Enum):
    NOTE = auto()  # worth knowing; --quiet hides it
    NOTICE = auto()  # a note that --quiet does not hide, as when a protected file was replaced
    ATTENTION = auto()  # the user must act on it


class Code(Enum):
    """Marks a message that other code has to recognise, which it must never do by the text."""

    OTHER = auto()
    MAY_BE_A_GROUP = auto()


class Message(NamedTuple):
    level: Level
    text: str
    code: Code = Code.OTHER
    column: str | None = None  # the column that it is about
    if_read: bool = False  # it is given only if the rules turn out to read that column


def note(text: str, code: Code = Code.OTHER) -> Message:
    return Message(Level.NOTE, text, code)


def attention(text: str) -> Message:
    return Message(Level.ATTENTION, text)


def attention_if_read(column: str, text: str) -> Message:
    return Message(Level.ATTENTION, text, column=column, if_read=True)


def texts(messages: Iterable[Message], *levels: Level) -> list[str]:
    return [message.text for message in messages if message.level in levels]
