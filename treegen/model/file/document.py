"""The keys of a model file and the types of their values, which pydantic checks.

docs/model-format.md says what each key means. Whether the values agree with each other is checked
by the code that reads them.
"""

from typing import Annotated, Any, NotRequired, TypedDict

from pydantic import Field, GetPydanticSchema, TypeAdapter, ValidationError
from pydantic_core import core_schema

from treegen import limits
from treegen.model.keys import INVALID
from treegen.model.schema import Kind
from treegen.model.tree import MOST_POINTS
from treegen.text import printable, quoted


def _expecting(what: str) -> GetPydanticSchema:
    """Gives a union one error, where pydantic would report one for each of its members."""
    return GetPydanticSchema(
        lambda union, schema_of: core_schema.custom_error_schema(
            schema_of(union), "union", custom_error_message=f"Input should be {what}"
        )
    )


type Text = Annotated[str, Field(max_length=limits.TEXT_LENGTH)]
type Int64 = Annotated[int, Field(ge=-INVALID, le=INVALID)]
type Count = Annotated[int, Field(ge=0, le=INVALID)]
type Percent = Annotated[int, Field(ge=0, le=100)]
type Label = Annotated[
    Text | Int64, _expecting(f"a whole number, or text of up to {limits.TEXT_LENGTH:,} characters")
]
type Number = Annotated[int | float, _expecting("a number")]
type Pair[T] = Annotated[list[T], Field(min_length=2, max_length=2)]
type Gains = dict[str, Annotated[float, Field(ge=0, lt=64)]]  # in bits for each row, by column


class ValueEntry(TypedDict):
    value: Label
    code: Int64
    constant: Text
    retired: NotRequired[bool]


class ColumnEntry(TypedDict):
    name: Text
    field: Text
    slot: Int64
    kind: Kind
    type: Text
    has_missing: bool
    retired: NotRequired[bool]
    promised: NotRequired[bool]
    reserved_code: NotRequired[Count]
    notation: NotRequired[Text]
    # For a number:
    seen: NotRequired[Pair[Number]]
    range: NotRequired[Pair[Number]]
    # For a category or a yes/no column:
    values: NotRequired[list[ValueEntry]]
    missing_code: NotRequired[Int64 | None]


class ScaleEntry(TypedDict):
    column: str
    exponent: int
    origin: int
    extra_bits: NotRequired[int]


class VectorEntry(TypedDict):
    axes: list[str]


class FeatureEntry(TypedDict):
    name: str
    seen: Pair[Number]


class WindowEntry(TypedDict):
    length: Annotated[int, Field(ge=2, le=limits.WINDOW)]
    rate: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None
    takes: NotRequired[bool]
    scales: list[ScaleEntry]
    vectors: list[VectorEntry]
    features: list[FeatureEntry]


# Written as a call, since `class` is a keyword of Python.
NodeEntry = TypedDict(
    "NodeEntry",
    {
        "depth": Count,
        "when": NotRequired[list[Label | None]],  # on every node but a root
        "test": NotRequired[str],  # a node without it is a leaf
        "class": NotRequired[Label],
        "confidence": NotRequired[Percent],
        "points": NotRequired[Annotated[int, Field(ge=0, le=MOST_POINTS)]],
    },
)


class CalibrationEntry(TypedDict):
    lead: Count
    confidence: Percent


class TriggerEntry(TypedDict):
    threshold: Annotated[int, Field(ge=1, le=limits.HOLD)]
    pause: Annotated[int, Field(ge=1, le=limits.HOLD)]


class EventCountsEntry(TypedDict):
    caught: Count
    missed: Count
    false_alarms: Count
    delay: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None
    hours: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None


class EstimateEntry(TypedDict):
    rows: Annotated[int, Field(gt=0, le=INVALID)]
    right: Count
    baseline: Int64
    method: Text
    by_class: list[Pair[Int64]]
    cases: Count
    upper_bound: bool
    events: NotRequired[EventCountsEntry]


class SketchEntry(TypedDict):
    rows: Annotated[int, Field(gt=0, le=INVALID)]
    fingerprint: Text
    repeats: list[Annotated[float, Field(ge=0, le=1)]]
    one_in: Annotated[int, Field(gt=0, le=INVALID)]
    bits: str  # in Base64


class TrainingEntry(TypedDict):
    digest: Text
    seal: Text
    freshness: Annotated[float, Field(ge=0, le=1)] | None
    stride: NotRequired[Annotated[int, Field(ge=1, le=limits.WINDOW)]]
    rows: Int64
    errors: Int64
    overruled: list[Int64]
    left_out: dict[Text, str]
    label_guessed: bool
    positions: list[Text]
    estimate: EstimateEntry | None
    leaf_rows: list[dict[str, Count]]
    gains: list[Gains]
    sketch: NotRequired[SketchEntry]


class Document(TypedDict):
    name: Text
    options: dict[str, Any]  # `Options` checks these, as it does those of the command line
    label: Text
    classes: list[ValueEntry]
    columns: list[ColumnEntry]
    window: NotRequired[WindowEntry]
    tree: list[NodeEntry]
    calibration: NotRequired[list[CalibrationEntry]]
    trigger: NotRequired[TriggerEntry]
    training: TrainingEntry


_VALIDATOR = TypeAdapter(Document)


def validated(parsed: object) -> Document:
    """Checks the types in parsed JSON. A ValueError names the first value that is wrong."""
    try:
        return _VALIDATOR.validate_python(parsed, strict=True)  # so "3" and true are no numbers
    except ValidationError as errors:
        error = errors.errors()[0]
    path = ".".join(map(printable, error["loc"]))
    if error["type"] == "missing":
        raise ValueError(f"it lacks {quoted(path)}")
    raise ValueError(f"{path} cannot be {quoted(error['input'])} ({error['msg']})")


def require(condition: object, problem: str) -> None:
    """Refuses the file unless the condition holds. `problem` follows "FILE is damaged: "."""
    if not condition:
        raise ValueError(problem)
