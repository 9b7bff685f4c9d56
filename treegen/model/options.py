"""The options that shape a model, each declared once.

The command line, a recipe, the library and the model file all take them from `Options`.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import Field, dataclass, fields
from typing import Any, get_args, get_origin

from treegen import limits
from treegen.errors import InputError, caused_by, not_found
from treegen.model.flags import (
    CHIP,
    CODE,
    COLUMNS,
    COMMON,
    FILES,
    KNOWN,
    TREE,
    WINDOWS,
    Declaration,
    Effect,
    declare,
    field_name,
    flag,
)
from treegen.model.option_values import (
    AUTO,
    LEAST_FACTOR,
    MOST_FACTOR,
    ColumnCost,
    ColumnNames,
    ColumnRange,
    ColumnType,
    FeatureList,
    MistakeCost,
    SensorNames,
)
from treegen.text import quoted

LANGUAGES = ("c", "cpp", "rust", "python")
NO_CLOCK = "none"  # as in --time none
AVR_CHIPS = "avr|at(?!sam|91)"  # how their names start; Atmel's ARM chips are atsam and at91
# A build takes at most one option of each of these two sets.
WAYS_TO_LABEL = (
    "label",
    "label_from_filename",
    "label_from_folder",
    "label_pattern",
    "label_spans",
)
WAYS_TO_GROUP = ("group", "group_pattern")
# By default so many windows overlap, so that one of them has any event near its middle.
_WINDOWS_PER_EVENT = 4


def _on_rows(default: Any, *declaration: Any) -> Any:
    """Declares an option that acts only on the rows, whose digest shows whether they changed."""
    return declare(default, *declaration, effect=Effect.NONE)


@dataclass(frozen=True)
class Options:
    """Each field is the option of `treegen build` that has its name, in the order of --help."""

    lang: tuple[str, ...] = declare(
        ("c",), COMMON, "c (the default), cpp, rust or python.", "LANGUAGE", Effect.NONE
    )
    label: str | None = _on_rows(
        None, COMMON, "The class column: a name, a position from 1, or a one-hot glob.", "COLUMN"
    )
    label_from_folder: bool = _on_rows(False, COMMON, "A file's class is the name of its folder.")
    window: int | str | None = declare(
        None, COMMON, "Learn from windows of N raw samples; auto tries a few.", "N|auto", least=2
    )
    max_depth: int | None = declare(None, COMMON, "The most tests on one path.", "N", least=0)

    label_from_filename: bool = _on_rows(False, COLUMNS, "A file's class is its name.")
    label_pattern: str | None = _on_rows(
        None, COLUMNS, "A file's class is the first group that this finds in its path.", "REGEX"
    )
    label_spans: str | None = _on_rows(
        None, COLUMNS, "Each log's labels are in the file beside it with this suffix.", "SUFFIX"
    )
    drop: tuple[str, ...] = _on_rows((), COLUMNS, "Leave out a column or a glob.", "COLUMN")
    type: tuple[ColumnType, ...] = _on_rows(
        (), COLUMNS, "category, bool, float, hex, int8 to int64, uint8 to uint32.", "COLUMN=TYPE"
    )
    missing: tuple[str, ...] = _on_rows((), COLUMNS, "A further marker for missing.", "TEXT")
    group: str | None = _on_rows(
        None, COLUMNS, "Validate with each person or device kept whole.", "COLUMN"
    )
    group_pattern: str | None = _on_rows(
        None, COLUMNS, "A file's person or device is what this finds in its path.", "REGEX"
    )
    time: str | None = _on_rows(
        None, COLUMNS, "The clock of a log; none if the rows are independent.", "COLUMN|none"
    )

    header: bool | None = _on_rows(None, FILES, "Whether the first row holds names.")
    columns: ColumnNames | None = _on_rows(  # noqa: RUF009 (it returns a field)
        None, FILES, "Names for a file with no header.", "A,B,C"
    )
    sep: str | None = _on_rows(None, FILES, 'The separator; also "tab" or "space".', "CHAR")
    decimal: str | None = _on_rows(None, FILES, "The decimal mark: . or ,", "CHAR")
    encoding: str | None = _on_rows(None, FILES, "Such as utf-8 or cp1252.", "NAME")
    sensors: SensorNames | None = _on_rows(  # noqa: RUF009
        None, FILES, "Join these sensors' files of each take by time.", "A,B"
    )
    series_per_row: bool = _on_rows(False, FILES, "Each row is one whole recording.")
    skip_bad_rows: bool = _on_rows(False, FILES, "Pass over torn rows, and say where they are.")

    features: tuple[FeatureList, ...] = declare(
        (), WINDOWS, "Offer only these features, such as spread,range.", "NAMES"
    )
    stride: int | None = declare(
        None, WINDOWS, "Start a window every N samples, so that they overlap.", "N", Effect.REFIT, 1
    )
    background: str | None = declare(
        None, WINDOWS, "The class of no event. Each event is then answered once.", "CLASS"
    )
    hold: int = declare(
        1, WINDOWS, "Change the answer only when N windows in a row agree.", "N", Effect.REFIT, 1
    )
    rate: int | float | None = declare(
        None, WINDOWS, "The firmware's sample rate; logs are resampled to it.", "HZ", Effect.REFIT
    )

    trees: int = declare(1, TREE, "Allow up to N small trees that add up points.", "N", least=1)
    max_leaves: int | None = declare(None, TREE, "The most leaves.", "N", least=1)
    min_rows: int = declare(1, TREE, "The fewest training rows in a leaf.", "N", least=1)
    no_prune: bool = declare(False, TREE, "Fit the rows as closely as possible.")
    classic: bool = declare(False, TREE, "Textbook ID3: a branch for each value.")

    rule: tuple[str, ...] = declare(
        (), KNOWN, 'A rule for every input: "temperature >= 90: overheat".', "RULE", Effect.REFIT
    )
    class_: tuple[str, ...] = declare(
        (), KNOWN, "A class for rules that the data lacks.", "NAME", Effect.REFIT
    )
    cost: tuple[MistakeCost, ...] = declare(
        (), KNOWN, "Count this mistake N times.", "TRUE:PREDICTED=N"
    )
    balanced: bool = declare(False, KNOWN, "Weigh all classes alike, however rare.")
    column_cost: tuple[ColumnCost, ...] = declare(
        (), KNOWN, "Read this column only if that saves N mistakes in 100 rows.", "COLUMN=N"
    )

    unknown: str | None = declare(
        None, CODE, "The fail-safe class, in place of no answer and guesses.", "CLASS", Effect.REFIT
    )
    range: tuple[ColumnRange, ...] = declare(
        (), CODE, "No answer outside this range; or auto.", "COLUMN=LOW..HIGH", Effect.REFIT
    )
    confidence: bool = declare(
        False, CODE, "Also write name_confidence(), 0 to 100.", effect=Effect.REFIT
    )

    mcu: str | None = declare(
        None, CHIP, "Report real sizes, as for atmega328p or cortex-m0plus.", "CHIP", Effect.NONE
    )
    max_flash: int | None = declare(None, CHIP, "The best classifier that fits.", "BYTES", least=0)

    def __post_init__(self) -> None:
        for each in fields(self):
            with caused_by(flag(each.name)):
                value = _parsed(each, getattr(self, each.name))
                _check_value(each.name, value)
            object.__setattr__(self, each.name, value)  # since the class is frozen
        self._check_together()

    def _check_together(self) -> None:
        given = self.given()
        learners = ("classic", "trees"), ("classic", "window"), ("no_prune", "trees")
        series = ("series_per_row", "label_spans"), ("series_per_row", "sensors")
        for exclusive in (WAYS_TO_LABEL, WAYS_TO_GROUP, *learners, *series):
            if len(flags := [flag(name) for name in exclusive if name in given]) > 1:
                raise InputError(f"{' and '.join(flags)} exclude each other.", *flags)
        if self.max_flash is not None and self.mcu is None:
            raise InputError("--max-flash needs --mcu, such as --mcu atmega328p.", "--max-flash")
        for name in ("window", "rate", "sensors", "series_per_row"):
            if name in given and self.time == NO_CLOCK:
                raise InputError(
                    f"{flag(name)} is for a log, but --time none says that the rows are no log.",
                    flag(name),
                    "--time",
                )
        for name in ("features", "stride", "background", "hold"):
            if name in given and self.window is None:
                raise InputError(f"{flag(name)} needs --window.", flag(name))
        if isinstance(self.window, int):
            self._check_stride(self.window)

    def _check_stride(self, length: int) -> None:
        if self.stride is None or self.stride in (strides := possible_strides(length)):
            return
        if self.stride > length:
            problem, nearest = "would skip samples between the windows", length
        else:
            problem = f"would keep more than {limits.OPEN_WINDOWS} windows open at once"
            nearest = strides[0]
        raise InputError(
            f"--stride {self.stride} with --window {length} {problem}. The nearest stride that "
            f"works is {nearest}.",
            "--stride",
            "--window",
        )

    def stride_for(self, length: int) -> int:
        """The samples from one answer of the generated code to the next."""
        if self.stride is not None:
            return self.stride
        return length if self.background is None else math.ceil(length / _WINDOWS_PER_EVENT)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Options:
        """Makes options from plain values, such as those of JSON or of a command line."""
        values: dict[str, Any] = {}
        for word, value in given.items():
            name = field_name(word)
            if name not in DECLARED:
                raise not_found("There is no option", name, DECLARED)
            values[name] = tuple(value) if type(value) is list else value
        # The command line gives --window as text, since it may be "auto".
        window = values.get("window")
        if isinstance(window, str) and re.fullmatch(r"-?[0-9]{1,18}", window):
            values["window"] = int(window)
        return cls(**values)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((f.name, getattr(self, f.name), f.default) for f in fields(self))
        return {name: value for name, value, default in values if value != default}

    def effect_since(self, old: Options) -> Effect:
        """The largest effect among the options that differ from the old ones."""
        changed = [name for name in DECLARED if getattr(self, name) != getattr(old, name)]
        effect = max((DECLARED[name].effect for name in changed), default=Effect.NONE)
        # Other options may make the code larger, so it must be measured against the limit again.
        may_outgrow = self.max_flash is not None and set(changed) - {"lang"}
        return max(effect, Effect.REFIT) if may_outgrow else effect

    @property
    def weighs_classes(self) -> bool:
        """Whether the learner counts some mistakes for more than others."""
        return bool(self.cost) or self.balanced or self.background is not None

    @property
    def labels_by_path(self) -> bool:
        return self.label_from_filename or self.label_from_folder or self.label_pattern is not None


DECLARED: dict[str, Declaration] = {f.name: f.metadata["declaration"] for f in fields(Options)}
# These say how to read a file, so `predict`, `eval` and `diff` take them too.
READING = tuple(name for name, declaration in DECLARED.items() if declaration.topic == FILES)
READING_AND_RATE = (*READING, "rate")


def _parsed(option: Field[Any], value: object) -> object:
    """The value in the type of its field. Text is parsed if that type is a subclass of str."""
    types = get_args(option.type) or (option.type,)
    if get_origin(option.type) is tuple:
        if isinstance(value, tuple) and all(isinstance(each, str) for each in value):
            return tuple(each if type(each) is types[0] else types[0](each) for each in value)
    elif type(value) in types:
        return value
    elif isinstance(value, str) and issubclass(types[0], str):
        return types[0](value)
    raise InputError(f"{flag(option.name)} cannot be {quoted(value)}.")


def _check_value(name: str, value: Any) -> None:
    if (least := DECLARED[name].least) is not None and isinstance(value, int) and value < least:
        raise InputError(f"{flag(name)} must be at least {least}.")
    match name, value:
        case "lang", ():
            raise InputError("--lang needs a language.")
        case "lang", languages:
            for language in languages:
                if language not in LANGUAGES:
                    raise not_found("--lang: no language", language, LANGUAGES)
        case "decimal", str() if value not in (".", ","):
            raise InputError('--decimal takes "." or ",".')
        case "window", int():
            limits.require(value, limits.WINDOW, "The samples in a --window")
        case "window", str() if value != AUTO:
            raise InputError(f"--window takes a count of samples or auto, not {quoted(value)}.")
        case "rate", int() | float() if not LEAST_FACTOR <= value <= MOST_FACTOR:
            raise InputError("--rate takes the samples in a second, from 1e-9 to 1e9, such as 50.")
        case "trees", _:
            limits.require(value, limits.TREES, "--trees")
        case "hold", _:
            limits.require(value, limits.HOLD, "--hold")
        case "mcu", str():
            check_chip(value)


def possible_strides(length: int) -> range:
    return range(math.ceil(length / limits.OPEN_WINDOWS), length + 1)


def is_avr(chip: str) -> bool:
    return re.match(AVR_CHIPS, chip) is not None


def check_chip(name: str) -> None:
    """The name goes on a compiler's command line, and may come from someone else's model file."""
    if not re.fullmatch(r"[a-z][a-z0-9_+.-]{0,63}", name):
        raise InputError(f"--mcu takes a name like atmega328p or cortex-m4, not {quoted(name)}.")
