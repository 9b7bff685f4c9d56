"""How a field of C or C++ holds a column, and what it holds when it is unset."""

from treegen.codegen.ir.conditions import Field, MissingForm
from treegen.model.keys import LARGEST_FLOAT, MISSING, PRESENT, Keys
from treegen.model.markers import markers
from treegen.model.model import Model
from treegen.model.naming import column_codes, missing_code, unset_code
from treegen.model.schema import INTEGER_TYPES, Column

# By their bits, NaN and infinity sort beyond the numbers, on the side of their sign.
_NOT_FINITE = MissingForm(Keys.of([-LARGEST_FLOAT - 1, LARGEST_FLOAT + 1]))
_SIGN = 2**31
# NaN of either sign, a signalling NaN, and both infinities, as signed 32-bit patterns.
_NOT_NUMBERS = (0x7FC0_0000, 0x7FC0_0000 - _SIGN, 0x7F80_0001, 0x7F80_0000, 0x7F80_0000 - _SIGN)


def is_always_set(column: Column) -> bool:
    """Whether the field has no code for unset. A column with missing values always needs one."""
    return column.promised and not column.has_missing and column.kind in ("int", "bool")


def stored_type(column: Column) -> str:
    """A yes/no that can be unset needs a third code, so it is stored in a byte."""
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


def marker_forms(model: Model, column: Column) -> list[MissingForm]:
    """The numbers of --missing that the column's type holds."""
    keys = sorted({column.key(number) for number in markers(model.options.missing, column)})
    return [MissingForm(Keys.of([key]), key) for key in keys if key in readings(column)]


def c_field(model: Model, column: Column) -> Field:
    if not column.is_number:
        return Field(column, column.present if is_always_set(column) else column.domain)
    missing_forms = marker_forms(model, column)
    if column.kind == "float":
        missing_forms.insert(0, _NOT_FINITE)
    elif not is_always_set(column):
        unset = Keys.of([unset_code(column)])
        missing_forms = [
            MissingForm(unset),
            *(form for form in missing_forms if form.places != unset),
        ]
    return Field(
        column,
        readings(column) - Keys.union(form.places for form in missing_forms),
        tuple(missing_forms),
    )


def marker_codes(model: Model, column: Column) -> list[int]:
    """The codes that --missing adds to a category whose values are their own codes."""
    least, most = INTEGER_TYPES.get(column.type, (0, 0))
    taken = {*column_codes(column), missing_code(column)}
    return [
        int(n)
        for n in markers(model.options.missing, column)
        if least <= n <= most and n not in taken
    ]


def contents(model: Model, field: Field, key: int) -> list[int]:
    """Each number that stands for this key in the field. A float is given as its signed bits."""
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
    invalid = {unset_code(column), max(codes) + 1, min(codes) - 1, most} - {*codes, *missing}
    return sorted(code for code in invalid if least <= code <= most)


def float_bits(key: int) -> list[int]:
    if abs(key) > LARGEST_FLOAT:
        return [bits for bits in _NOT_NUMBERS if (bits < 0) == (key < 0)]
    return [0, -_SIGN] if key == 0 else [key if key > 0 else -key - _SIGN]
