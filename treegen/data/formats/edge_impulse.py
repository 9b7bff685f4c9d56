"""Reads a sample in the JSON form of Edge Impulse's data acquisition format."""

import json
from typing import Any

import numpy as np

from treegen import limits
from treegen.data.cells import Cells
from treegen.data.table import Table, check_shape, column_names
from treegen.errors import InputError
from treegen.model.option_values import LEAST_FACTOR, MOST_FACTOR
from treegen.text import counted, quoted


def read_sample(text: bytes, origin: str) -> Table:
    limits.require(len(text), limits.JSON_BYTES, f"The bytes of JSON in {origin}")
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{origin}, line {error.lineno}, character {error.colno}"
        raise InputError(f"{place}: the JSON is damaged ({error.msg}).") from None
    except RecursionError, ValueError:
        raise InputError(f"{origin}: the JSON is nested too deeply, or a number is huge.") from None

    def field(parent: Any, path: str, *kinds: type) -> Any:
        value = parent.get(path.rpartition(".")[2]) if isinstance(parent, dict) else None
        if type(value) not in kinds:
            wanted = {dict: "an object", list: "a list", str: "a text", int: "a number"}[kinds[0]]
            raise InputError(f"{origin}: an Edge Impulse sample needs {wanted} as {path}.")
        return value

    payload = field(document, "payload", dict)
    interval = field(payload, "payload.interval_ms", int, float)
    if not LEAST_FACTOR <= interval <= MOST_FACTOR:
        raise InputError(f"{origin}: payload.interval_ms is {quoted(interval)}, which is no rate.")
    sensors = field(payload, "payload.sensors", list)
    titles = [field(each, f"payload.sensors[{at}].name", str) for at, each in enumerate(sensors)]
    names = column_names([title.encode(errors="replace").decode() for title in titles], origin)
    values = field(payload, "payload.values", list)
    check_shape(len(values), len(names), origin)
    columns = {
        name: _numbers(cells, f"{origin}, sensor {quoted(name)}")
        for name, cells in zip(names, _by_sensor(values, len(names), origin), strict=True)
    }
    units = {name: _unit(sensor) for name, sensor in zip(names, sensors, strict=True)}
    return Table.of_samples(columns, units, 1000 / interval, origin)


def _by_sensor(values: list[Any], sensors: int, origin: str) -> list[Any]:
    if sensors == 1 and not isinstance(values[0], list):  # as sound is written
        return [values]
    for at, row in enumerate(values, 1):
        if not isinstance(row, list) or len(row) != sensors:
            raise InputError(
                f"{origin}, sample {at}: {quoted(json.dumps(row))} is not a list of "
                f"{counted(sensors, 'number')}, one for each sensor."
            )
    return list(zip(*values, strict=True))


def _numbers(cells: list[Any], place: str) -> Cells:
    """A null is a missing value."""
    kinds = set(map(type, cells))
    if others := kinds - {int, float, type(None)}:
        at = next(at for at, cell in enumerate(cells) if type(cell) in others)
        raise InputError(f"{place}, sample {at + 1}: {quoted(cells[at])} is no number.")
    if kinds == {int, type(None)}:  # NumPy has no missing whole number
        return Cells.of_texts(["" if cell is None else str(cell) for cell in cells])
    try:
        return Cells.of_numbers(np.array(cells, np.int64 if kinds == {int} else np.float64))
    except OverflowError:
        raise InputError(f"{place}: a whole number is too large for int64.") from None


def _unit(sensor: dict[str, Any]) -> str:
    """Devices spell a square in several ways, and the data forwarder writes N/A for no unit."""
    unit = sensor.get("units")
    if not isinstance(unit, str) or not unit.isprintable() or unit.lower() in ("n/a", "hex"):
        return ""
    return unit.replace("^", "").replace("²", "2").strip()[: limits.TEXT_LENGTH]
