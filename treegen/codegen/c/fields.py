"""How a field of C or C++ holds a column, and what it holds when it is unset."""

from treegen.codegen.ir.conditions import Field, Gap
from treegen.model.keys import LARGEST_FLOAT, MISSING, PRESENT, Keys
from treegen.model.markers import markers
from treegen.model.model import Model
from treegen.model.naming import column_codes, missing_code, unset_code
from treegen.model.schema import INTEGER_TYPES, Column

# By their bits, NaN and infinity sort beyond the numbers, on the side of their sign.
_NOT_FINITE = Gap(Keys.of([-LARGEST_FLOAT - 1, LARGEST_FLOAT + 1]))
_SIGN = 2**31
# NaN of either sign, a signalling NaN, and both infinities, as signed 32-bit patterns.
_NOT_NUMBERS = (0x7FC0_0000, 0x7FC0_0000 - _SIGN, 0x7F80_0001, 0x7F80_0000, 0x7F80_0000 - _SIGN)


def is_always_set(column: Column) -> bool:
    """A column that had missing values needs its code for them, whatever --type promises."""
    return column.promised and not column.has_missing and column.kind in ("int", "bool")


def stored_type(column: Column) -> str:
    """Yes and no need a third code for unset."""
    if column.kind == "bool":
        return "bool" if is_always_set(column) else "uint8"
    return column.type


def c_type(name: str) -> str:
    return f"{name}_t" if name in INTEGER_TYPES else name


def readings(column: Column) -> Keys:
    """The keys of all numbers that the column's type holds."""
    if column.kind == "float":
        return column.present
    return PRESENT & Keys([INTEGER_TYPES[column.type]])


def marker_gaps(model: Model, column: Column) -> list[Gap]:
    """The numbers of --missing that the column's type holds."""
    keys = sorted({column.key(number) for number in markers(model.options.missing, column)})
    return [Gap(Keys.of([key]), key) for key in keys if key in readings(column)]


def c_field(model: Model, column: Column) -> Field:
    if not column.is_number:
        return Field(column, column.present if is_always_set(column) else column.domain)
    gaps = marker_gaps(model, column)
    if column.kind == "float":
        gaps.insert(0, _NOT_FINITE)
    elif not is_always_set(column):
        unset = Keys.of([unset_code(column)])
        gaps = [Gap(unset), *(gap for gap in gaps if gap.places != unset)]
    return Field(column, readings(column) - Keys.union(gap.places for gap in gaps), tuple(gaps))


def marker_codes(model: Model, column: Column) -> list[int]:
    """The further codes for missing of a category whose values are their own codes."""
    least, most = INTEGER_TYPES.get(column.type, (0, 0))
    taken = {*column_codes(column), missing_code(column)}
    return [
        int(n)
        for n in markers(model.options.missing, column)
        if least <= n <= most and n not in taken
    ]


def contents(model: Model, field: Field, key: int) -> list[int]:
    """Each number that stands for this key in the field; a float's bits, as a signed number."""
    column = field.column
    if not (held := field.held(Keys.of([key]))):
        return []
    if column.kind == "float":
        return [bits for each in held for bits in float_bits(each)]
    if column.kind == "int":
        return list(held)
    missing = [missing_code(column), *marker_codes(model, column)]
    if key == MISSING or key in column.present:
        return missing if key == MISSING else [column.code(key)]
    least, most = INTEGER_TYPES[stored_type(column)]
    codes = [*column_codes(column), missing_code(column)]
    strays = {unset_code(column), max(codes) + 1, min(codes) - 1, most} - {*codes, *missing}
    return sorted(code for code in strays if least <= code <= most)


def float_bits(key: int) -> list[int]:
    if abs(key) > LARGEST_FLOAT:
        return [bits for bits in _NOT_NUMBERS if (bits < 0) == (key < 0)]
    return [0, -_SIGN] if key == 0 else [key if key > 0 else -key - _SIGN]
