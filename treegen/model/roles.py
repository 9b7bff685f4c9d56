"""The role of a column that is neither the label nor a reading, and is therefore left out."""

from enum import StrEnum


class Role(StrEnum):
    """The model file saves each value and the summary shows it, so the values must not change."""

    DROPPED = "--drop"
    GROUP = "--group"
    TIME = "a date or time"
    COUNTER = "a counter"
    ROW_NUMBER = "a row number"
    ID = "an id"
    EMPTY = "empty"
    COPY = "a copy of the label"
    ONE_HOT = "part of a one-hot label"
    DRIFT = "only drifts"
