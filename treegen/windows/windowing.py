"""The ways in which a build may cut a log into windows."""

from typing import NamedTuple

from treegen.data.dataset import Dataset
from treegen.errors import InputError
from treegen.model.model import Model, background_of
from treegen.model.options import Options, possible_strides
from treegen.text import listed
from treegen.windows.lengths import in_order_of_preference, lengths, lengths_for_events
lazy from treegen.windows.gaps import columns_to_spare


class Windowing(NamedTuple):
    length: int
    without: frozenset[int]  # columns that are not offered, since their gaps would cost windows


def windowings(data: Dataset, options: Options, old: Model | None) -> list[Windowing]:
    """The ways to try, in order of preference."""
    return [
        Windowing(length, without)
        for length in lengths_to_try(data, options, old)
        for without in columns_to_spare(data, length)
    ]


def lengths_to_try(data: Dataset, options: Options, old: Model | None) -> list[int]:
    if options.window is None:
        return []
    if isinstance(options.window, int):
        return [options.window]
    if old and old.window and old.options.window == options.window:
        found = [old.window.length]  # the firmware has been timed to it
    elif (background := background_of(data.schema, options)) is not None:
        found = lengths_for_events(data, background)
    else:
        found = in_order_of_preference(lengths(data), data)
    if options.stride is None:
        return found
    if served := [length for length in found if options.stride in possible_strides(length)]:
        return served
    nearest = min(max(options.stride, possible_strides(min(found))[0]), max(found))
    raise InputError(
        f"--stride {options.stride} suits none of the windows that auto would try, of "
        f"{listed(sorted(found))} samples. The nearest stride that works is {nearest}.",
        "--stride",
    )
