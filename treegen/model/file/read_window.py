"""Reads the window of a model file, and checks that its arithmetic cannot overflow."""

from dataclasses import replace

from treegen import limits
from treegen.model.file.document import ScaleEntry, WindowEntry, require
from treegen.model.file.read_schema import read_range
from treegen.model.schema import Column, Schema
from treegen.model.windows.window import (
    EXPONENTS,
    FIXED_BITS,
    Scale,
    Window,
    is_vector,
    most_extra_bits,
)
from treegen.text import quoted


def read_window(entry: WindowEntry, samples: Schema) -> tuple[Window, Schema]:
    """Returns the window over these samples, and the schema of its features."""
    limits.require(len(entry["scales"]), limits.WINDOW_COLUMNS, "its columns")
    by_column = {samples.index[scale["column"]]: scale for scale in entry["scales"]}
    scales = {
        at: _scale(scale, samples.columns[at], entry["length"]) for at, scale in by_column.items()
    }
    vectors = tuple(tuple(samples.index[name] for name in v["axes"]) for v in entry["vectors"])
    axes = [at for vector in vectors for at in vector]
    require(len(set(axes)) == len(axes), "a column is an axis twice")
    require(all(is_vector(vector, scales) for vector in vectors), "it has a bad vector")
    takes = entry.get("takes", False)
    window = Window(entry["length"], samples.columns, scales, vectors, entry["rate"], takes)
    columns = {column.name: column for column in window.columns}
    for feature in entry["features"]:
        name = feature["name"]
        require(name in window.features, f"its window has no feature {quoted(name)}")
        columns[name] = replace(columns[name], seen=read_range(columns[name], feature["seen"]))
    return window, Schema(samples.label, tuple(columns.values()))


def _scale(entry: ScaleEntry, column: Column, length: int) -> Scale:
    require(column.is_number and not column.retired, f"{quoted(column.name)} can have no scale")
    scale = Scale(entry["exponent"], entry["origin"], entry.get("extra_bits", 0))
    most = 2 ** FIXED_BITS[column.kind]
    require(
        scale.exponent in EXPONENTS[column.kind]
        and -most <= scale.origin < most
        and 0 <= scale.extra_bits <= most_extra_bits(length, column.kind, scale.exponent),
        f"the scale of {quoted(column.name)} is out of range",
    )
    return scale
