"""What a column is, where it is neither the label nor a reading."""

from enum import StrEnum


class Role(StrEnum):
    """Each value is how the summary and the model file name the role, so it may not change."""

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
    # Such a column stays a reading, and gets ATTENTION if the rules read it.
    UNSURE = "may be a clock or a counter"
