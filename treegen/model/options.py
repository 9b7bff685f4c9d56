"""The options that shape a model, each declared once.

The command line, a recipe, the library and the model file all take them from `Options`.
"""

import math
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any, NamedTuple, get_args, get_origin

from treegen import limits
from treegen.errors import InputError, not_found
from treegen.model.keys import INVALID
from treegen.model.schema import INTEGER_TYPES, Column
from treegen.text import printable, quoted

LANGUAGES = ("c", "cpp", "rust", "python")
TYPES = ("category", "bool", "float", "hex", *INTEGER_TYPES)
AUTO = "auto"
NO_CLOCK = "none"  # as the column of --time
AVR_CHIPS = "avr|at(?!sam|91)"  # how their names start; Atmel's ARM chips are atsam and at91
_LEAST_FACTOR, _MOST_FACTOR = (
    1e-9,
    1e9,
)  # of a cost or a rate; their sums stay within a double

COMMON, FILES, COLUMNS = "Common", "Reading the files", "Choosing the columns"
WINDOWS, TREE, KNOWN = "Windows over raw samples", "The tree", "What you know"
CODE, CHIP = "The generated code", "The chip"


class Effect(IntEnum):
    """What a change to an option asks of the next build."""

    NONE = 0  # nothing, unless it changes the rows, which their digest shows
    REFIT = 1  # a rebuild that keeps what it can of the rules
    RELEARN = 2  # other rules altogether


class Declared(NamedTuple):
    topic: str
    help: str
    metavar: str | None = None
    effect: Effect = Effect.RELEARN  # so that an option which says nothing keeps no stale tree
    least: int | None = None
    reads: bool = False  # it says how to read a file, so `predict`, `eval` and `diff` take it too


def _option(default: Any, *declared: Any, **more: Any) -> Any:
    return field(default=default, metadata={"declared": Declared(*declared, **more)})


def _on_rows(default: Any, *declared: Any, **more: Any) -> Any:
    return _option(default, *declared, effect=Effect.NONE, **more)


def _reading(default: Any, *declared: Any) -> Any:
    return _on_rows(default, FILES, *declared, reads=True)


@dataclass(frozen=True)
class Options:
    """Each field is the option of `treegen build` that has its name, in the order of --help."""

    lang: tuple[str, ...] = _option(
        ("c",), COMMON, "c (the default), cpp, rust or python.", "LANGUAGE", Effect.NONE
    )
    label: str | None = _on_rows(
        None, COMMON, "The class column: a name, a position from 1, or a one-hot glob.", "COLUMN"
    )
    label_from_folder: bool = _on_rows(False, COMMON, "A file's class is the name of its folder.")
    window: int | str | None = _option(
        None, COMMON, "Learn from windows of N raw samples; auto tries a few.", "N|auto", least=2
    )
    max_depth: int | None = _option(None, COMMON, "The most tests on one path.", "N", least=0)

    label_from_filename: bool = _on_rows(False, COLUMNS, "A file's class is its name.")
    label_pattern: str | None = _on_rows(
        None, COLUMNS, "A file's class is the first group that this finds in its path.", "REGEX"
    )
    drop: tuple[str, ...] = _on_rows((), COLUMNS, "Leave out a column or a glob.", "COLUMN")
    type: tuple[str, ...] = _on_rows(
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

    header: bool | None = _reading(None, "Whether the first row holds names.")
    columns: str | None = _reading(None, "Names for a file with no header.", "A,B,C")
    sep: str | None = _reading(None, 'The separator; also "tab" or "space".', "CHAR")
    decimal: str | None = _reading(None, "The decimal mark: . or ,", "CHAR")
    encoding: str | None = _reading(None, "Such as utf-8 or cp1252.", "NAME")
    skip_bad_rows: bool = _reading(False, "Pass over torn rows, and say where they are.")

    features: tuple[str, ...] = _option(
        (), WINDOWS, "Offer only these features, such as spread,range.", "NAMES"
    )
    hold: int = _option(
        1, WINDOWS, "Change the answer only when N windows in a row agree.", "N", Effect.REFIT, 1
    )
    rate: int | float | None = _option(
        None, WINDOWS, "The samples that the firmware pushes each second.", "HZ", Effect.REFIT
    )

    trees: int = _option(1, TREE, "Allow up to N small trees that add up points.", "N", least=1)
    max_leaves: int | None = _option(None, TREE, "The most leaves.", "N", least=1)
    min_rows: int = _option(1, TREE, "The fewest training rows in a leaf.", "N", least=1)
    no_prune: bool = _option(False, TREE, "Fit the rows as closely as possible.")
    classic: bool = _option(False, TREE, "Textbook ID3: a branch for each value.")

    rule: tuple[str, ...] = _option(
        (), KNOWN, 'A rule for every input: "temperature >= 90: overheat".', "RULE", Effect.REFIT
    )
    class_: tuple[str, ...] = _option(
        (), KNOWN, "A class for rules that the data lacks.", "NAME", Effect.REFIT
    )
    cost: tuple[str, ...] = _option((), KNOWN, "Count this mistake N times.", "TRUE:PREDICTED=N")
    balanced: bool = _option(False, KNOWN, "Weigh all classes alike, however rare.")
    column_cost: tuple[str, ...] = _option(
        (), KNOWN, "Read this column only if that saves N mistakes in 100 rows.", "COLUMN=N"
    )

    unknown: str | None = _option(
        None, CODE, "The fail-safe class, in place of no answer and guesses.", "CLASS", Effect.REFIT
    )
    range: tuple[str, ...] = _option(
        (), CODE, "No answer outside this range; or auto.", "COLUMN=LOW..HIGH", Effect.REFIT
    )
    confidence: bool = _option(
        False, CODE, "Also write name_confidence(), 0 to 100.", effect=Effect.REFIT
    )

    mcu: str | None = _option(
        None, CHIP, "Report real sizes, as for atmega328p or cortex-m0plus.", "CHIP", Effect.NONE
    )
    max_flash: int | None = _option(None, CHIP, "The best classifier that fits.", "BYTES", least=0)

    def __post_init__(self) -> None:
        for each in fields(self):
            value, least = getattr(self, each.name), DECLARED[each.name].least
            if not _is_a(value, each.type):
                raise InputError(f"{flag(each.name)} cannot be {quoted(value)}.")
            if least is not None and isinstance(value, int) and value < least:
                raise InputError(f"{flag(each.name)} must be at least {least}.")
        self._check_values()
        self._check_together()

    def _check_values(self) -> None:
        if not self.lang:
            raise InputError("--lang needs a language.")
        for language in self.lang:
            if language not in LANGUAGES:
                raise not_found("--lang: no language", language, LANGUAGES)
        if self.decimal not in (None, ".", ","):
            raise InputError('--decimal takes "." or ",".')
        if isinstance(self.window, int):
            limits.require(self.window, limits.WINDOW, "The samples in a --window")
        elif self.window not in (None, AUTO):
            raise InputError(
                f"--window takes a count of samples or auto, not {quoted(self.window)}."
            )
        if self.rate is not None and not _LEAST_FACTOR <= self.rate <= _MOST_FACTOR:
            raise InputError("--rate takes the samples in a second, from 1e-9 to 1e9, such as 50.")
        limits.require(self.trees, limits.TREES, "--trees")
        limits.require(self.hold, limits.HOLD, "--hold")
        if self.mcu is not None:
            check_chip(self.mcu)
        self.declared_types()
        self.costs()
        self.column_costs()

    def _check_together(self) -> None:
        given = self.given()
        labels = ("label", "label_from_filename", "label_from_folder", "label_pattern")
        learners = ("classic", "trees"), ("classic", "window"), ("no_prune", "trees")
        for rivals in (labels, ("group", "group_pattern"), *learners):
            if len(both := [flag(name) for name in rivals if name in given]) > 1:
                raise InputError(f"{' and '.join(both)} exclude each other.")
        if self.max_flash is not None and self.mcu is None:
            raise InputError("--max-flash needs --mcu, such as --mcu atmega328p.")
        for name in ("window", "rate"):
            if name in given and self.time == NO_CLOCK:
                raise InputError(
                    f"{flag(name)} is for a log, and --time none says that this is none."
                )
        for name in ("features", "hold"):
            if name in given and self.window is None:
                raise InputError(f"{flag(name)} needs --window.")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Options:
        """From the fields' names. `class` may stand for `class_`, and a text for a whole window."""
        values: dict[str, Any] = {}
        for name, value in given.items():
            name = field_name(name)
            if name not in DECLARED:
                raise not_found("There is no option", name, DECLARED)
            if (
                name == "window"
                and isinstance(value, str)
                and re.fullmatch(r"-?[0-9]{1,18}", value)
            ):
                value = int(value)
            values[name] = tuple(value) if type(value) is list else value
        return cls(**values)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((f.name, getattr(self, f.name), f.default) for f in fields(self))
        return {name: value for name, value, default in values if value != default}

    def effect_since(self, old: Options) -> Effect:
        """The most that any changed option asks for."""
        changed = [name for name in DECLARED if getattr(self, name) != getattr(old, name)]
        effect = max((DECLARED[name].effect for name in changed), default=Effect.NONE)
        may_outgrow = self.max_flash is not None and set(changed) - {"lang"}
        return max(effect, Effect.REFIT) if may_outgrow else effect

    @property
    def labels_by_path(self) -> bool:
        return self.label_from_filename or self.label_from_folder or self.label_pattern is not None

    def declared_types(self) -> list[tuple[str, str]]:
        """Pairs of a column's name or glob and its type."""
        pairs = []
        for text in self.type:
            pattern, equals, name = text.rpartition("=")
            if not equals:
                raise InputError(f"--type takes COLUMN=TYPE, not {quoted(text)}.")
            if name not in TYPES:
                raise not_found("--type: no type", name, TYPES)
            pairs.append((pattern, name))
        return pairs

    def costs(self) -> list[tuple[str, float]]:
        """Pairs of a mistake, as TRUE:PREDICTED, and what it costs."""
        return [_priced(text, "cost") for text in self.cost]

    def column_costs(self) -> list[tuple[str, float]]:
        """Pairs of a column's name or glob and what it costs to read."""
        return [_priced(text, "column_cost") for text in self.column_cost]


DECLARED: dict[str, Declared] = {each.name: each.metadata["declared"] for each in fields(Options)}
READING = tuple(name for name, declared in DECLARED.items() if declared.reads)


def _priced(text: str, option: str) -> tuple[str, float]:
    subject, _, number = text.rpartition("=")
    try:
        cost = float(number)
    except ValueError:
        cost = math.nan
    if not _LEAST_FACTOR <= cost <= _MOST_FACTOR:
        raise InputError(
            f"{flag(option)} takes {DECLARED[option].metavar}, with N from 1e-9 to 1e9, "
            f"not {quoted(text)}."
        )
    return subject, cost


def types_of(annotation: Any) -> tuple[type, ...]:
    """The types that an option takes. A repeatable one takes a tuple, whose items are texts."""
    if get_origin(annotation) is tuple:
        return (tuple,)
    return get_args(annotation) or (annotation,)


def _is_a(value: object, annotation: Any) -> bool:
    if isinstance(value, tuple) and not all(isinstance(each, str) for each in value):
        return False
    return type(value) in types_of(annotation)


def is_avr(chip: str) -> bool:
    return re.match(AVR_CHIPS, chip) is not None


def check_chip(name: str) -> None:
    """A chip's name reaches a compiler's command line, and may come from a model file."""
    if not re.fullmatch(r"[a-z][a-z0-9_+.-]{0,63}", name):
        raise InputError(f"--mcu takes a name like atmega328p or cortex-m4, not {quoted(name)}.")


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def field_name(option: str) -> str:
    """The reverse of `flag`, with or without the dashes."""
    name = option.lstrip("-").replace("-", "_")
    return "class_" if name == "class" else name


def as_arguments(given: Mapping[str, Any]) -> str:
    """Options as they would be typed in a shell."""

    def words() -> Iterator[str]:
        for name, value in given.items():
            if isinstance(value, bool):
                yield flag(name if value else f"no_{name}")
                continue
            for each in value if isinstance(value, tuple) else [value]:
                yield f"{flag(name)} {shlex.quote(printable(each))}"

    return " ".join(words())


def class_index(label: Column, name: str, option: str) -> int:
    if (index := label.key(name)) == INVALID:
        raise not_found(f"{option}: no class", name, (value.label for value in label.values))
    if label.values[index].retired:
        raise InputError(
            f"{option}: the class {quoted(name)} is retired, so no row has it and no rule answers "
            "it. Name a class that is in use, or declare this one with --class."
        )
    return index


def class_pair(label: Column, text: str, option: str) -> tuple[int, int]:
    """The two classes of TRUE:PREDICTED. A class's own name may hold a colon."""
    cuts = [(text[:at], text[at + 1 :]) for at, each in enumerate(text) if each == ":"]
    if not cuts:
        raise InputError(f"{option} takes TRUE:PREDICTED, not {quoted(text)}.")
    true, predicted = next((cut for cut in cuts if INVALID not in map(label.key, cut)), cuts[0])
    pair = class_index(label, true, option), class_index(label, predicted, option)
    if pair[0] == pair[1]:
        raise InputError(f"{option} {quoted(text)} is no mistake: it names one class twice.")
    return pair
