"""Gives each column and value an identifier and a code, which later builds never change."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from treegen.model.identifiers import field_name, words
from treegen.model.schema import INTEGER_TYPES, Column, Schema, Value, narrowest_type

FIXED_CONSTANTS = (
    *("INPUT_INIT", "NUM_CLASSES", "UNKNOWN", "RULES_ID"),
    *("TREEGEN_H", "TREEGEN_INLINE", "TREEGEN_NAN", "TREEGEN_SELFTEST_H"),
)
# Only some headers define these. No new constant gets such a name, but an older model may have one.
WINDOW_CONSTANTS = ("SAMPLE_INIT", "SAMPLE_RATE", "STRIDE", "WINDOW", "WINDOW_INIT")
_RESERVED = (*WINDOW_CONSTANTS, "TREEGEN_ANCHOR", "TREEGEN_API", "TREEGEN_FENCE", "TREEGEN_HPP")
_SIGNIFICANT = 63  # the characters of a name that C99 promises to tell apart
_LEAST_ROOM = 24  # characters for a constant, however long the model's prefix is
_SUFFIX_ROOM = 14  # characters kept free for a number, and for the USES_ or _MISSING around it


def column_constants(column: Column) -> tuple[str, str]:
    """A column's own constants. The second is reserved even if no value is missing yet."""
    return f"USES_{column.stem}", f"{column.stem}_MISSING"


def constants(schema: Schema) -> Iterator[str]:
    """All constants that are taken, without the model's prefix."""
    yield from FIXED_CONSTANTS
    for column in schema.columns:
        if column.field:
            yield from column_constants(column)
    for column in (schema.label, *schema.columns):
        yield from (value.constant for value in column.values if value.constant)


def named(schema: Schema, model_name: str) -> Schema:
    """Gives a name and a code to each column and value that has none. The others keep theirs."""
    taken = [*constants(schema), *_RESERVED]
    names = _Names(taken, room=max(_SIGNIFICANT - len(model_name) - 1, _LEAST_ROOM))
    slots = count(sum(1 for column in schema.columns if column.field))
    columns = [c if c.field else names.with_field(c, next(slots)) for c in schema.columns]
    label = _with_values(schema.label, "CLASS", names, first_code=0)
    columns = [_with_values(column, column.stem, names, first_code=1) for column in columns]
    return Schema(label, tuple(_with_type(column) for column in columns))


class _Names:
    """Hands out names that differ from each other within their first `room` characters."""

    def __init__(self, taken: Iterable[str], room: int) -> None:
        self._room = room
        self._taken = {name[:room] for name in taken}
        self._suffixes: dict[str, Iterator[int]] = {}

    def _variants(self, name: str) -> Iterator[str]:
        """Yields the name, then name_2, name_3 and so on."""
        yield name
        start = name[: self._room - _SUFFIX_ROOM].rstrip("_")
        yield from (f"{start}_{n}" for n in self._suffixes.setdefault(start, count(2)))

    def _claim(self, *names: str) -> bool:
        wanted = {name[: self._room] for name in names}
        free = self._taken.isdisjoint(wanted)
        if free:
            self._taken |= wanted
        return free

    def constant(self, name: str) -> str:
        return next(filter(self._claim, self._variants(name)))

    def with_field(self, column: Column, slot: int) -> Column:
        fields = self._variants(field_name(column.name))
        variants = (replace(column, field=field, slot=slot) for field in fields)
        return next(each for each in variants if self._claim(*column_constants(each)))


def _with_values(column: Column, stem: str, names: _Names, first_code: int) -> Column:
    if column.retired:
        return column
    own_codes = column.has_own_codes
    used = [value.code for value in column.values if value.constant]
    used += [code for code in (column.missing_code, column.reserved_code) if code is not None]
    next_codes = count(max(used, default=first_code - 1) + 1)

    def complete(key: int, value: Value) -> Value:
        if value.constant:
            return value
        if own_codes:
            code = int(value.label)
        elif column.kind == "bool":
            code = key
        else:
            code = next(next_codes)
        constant = names.constant(f"{stem}_{words(str(value.label)).upper()}")
        return Value(value.label, code, constant)

    values = tuple(complete(key, value) for key, value in enumerate(column.values))
    missing_code = column.missing_code
    if values and column.has_missing:
        codes = {value.code for value in values}
        if own_codes and (missing_code is None or missing_code in codes):
            missing_code = (
                min(0, *codes) - 1
            )  # negative, so that a new value is unlikely to need it
        elif missing_code is None:
            missing_code = max(codes) + 1
    return replace(column, values=values, missing_code=missing_code, reserved_code=None)


def retired(column: Column) -> Column:
    """Keeps a dropped column's field and erases its values, which may be private.

    A category becomes a plain whole number, and only its codes stay reserved.
    """
    if column.kind == "category":
        code = 0 if column.has_own_codes else max(0, *column_codes(column))
        field = Column(column.name, "int", column.type, field=column.field, slot=column.slot)
        return replace(field, retired=True, reserved_code=code)
    return replace(column, retired=True, seen=(0, 0), bounds=None)


def unset_code(column: Column) -> int:
    """The number that marks a field as unset. For a category it is a code that no value has.

    For numbers it is one below the type's maximum, since a saturated sensor gives the maximum.
    """
    if column.kind == "int":
        return int(INTEGER_TYPES[column.type][1]) - 1
    codes = set(column_codes(column))
    return 0 if 0 not in codes else max(codes) + 1


def missing_code(column: Column) -> int:
    """The number in a field whose value is missing. An unset field counts as missing too."""
    return unset_code(column) if column.missing_code is None else column.missing_code


def takes_a_reserved_code(column: Column, value: Value) -> bool:
    """Whether a class has the code -1, which means no answer, or a category 0, which is unset.

    Only a whole number that is its own code may have one of them, and its constant shows that even
    after a --rename.
    """
    is_reserved = value.code == (0 if column.field else -1)
    return is_reserved and not column.has_own_codes and f"_{abs(value.code)}" not in value.constant


def unknown_code(schema: Schema) -> int:
    """The code for no answer: -1, or the next lower number that no class has."""
    codes = {value.code for value in schema.label.values}
    return next(code for code in range(-1, -len(codes) - 2, -1) if code not in codes)


def column_codes(column: Column) -> list[int]:
    missing = [] if column.missing_code is None else [column.missing_code]
    return [value.code for value in column.values] + missing


def _with_type(column: Column) -> Column:
    """Chooses a type for a category's codes and its unset code. A rebuild never narrows it."""
    if column.is_number:
        return column
    if column.kind == "bool":
        return replace(column, type="uint8" if column.has_missing else "bool")
    codes = [*column_codes(column), unset_code(column)]
    if column.has_own_codes:  # these are readings, so a stray one must not wrap onto a code
        reach = 4 * max(map(abs, codes))
        codes += [-reach, reach]
    codes += INTEGER_TYPES.get(column.type, ())
    bits = 16 if column.has_own_codes else 8
    return replace(column, type=narrowest_type(min(codes), max(codes), signed=False, bits=bits))
