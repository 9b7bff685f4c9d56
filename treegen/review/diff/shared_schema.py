"""Puts two models under one schema, so that their regions can be compared."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise

from treegen.model.keys import INVALID, MISSING, Keys
from treegen.model.markers import markers
from treegen.model.model import Model
from treegen.model.rules.examples import Examples
from treegen.model.schema import YES_NO, Cell, Column, Label, Schema, category, folded
from treegen.model.translate import key_if_any, key_translation
from treegen.model.tree import Region, splits
from treegen.review.search.logic import Restate

_WHOLE_FLOATS = 2**24  # beyond this, a float32 no longer holds every whole number


class ComparedModel:
    """One of the two models, and the columns that it reads."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.read = {model.schema.columns[at].name: at for at in model.columns_read}

    def column(self, name: str) -> Column:
        return self.model.schema.columns[self.read[name]]

    def cuts(self, name: str) -> list[int]:
        """The keys of a numeric column at which the answer may change."""
        at, model = self.read[name], self.model
        tests = (split for root in model.trees for split in splits(root) if split.column == at)
        sets = [keys for split in tests for keys, _ in split.branches]
        sets += [region[at] for rule in model.stated for region in rule.regions if at in region]
        column = self.column(name)
        spans = (
            span for keys in [*sets, column.in_range] for span in (keys & column.present).spans
        )
        return sorted({end for low, high in spans for end in (low, high + 1)})

    def markers(self, name: str) -> set[Label | float]:
        """The cells that this model takes for missing because of --missing."""
        column = self.column(name)
        is_text = not (column.is_number or column.has_own_codes or self.model.window)
        missing = self.model.options.missing
        return set(missing if is_text else markers(missing, column))


class SharedSchema:
    """A schema that can express both models. `old` must already use the names of `new`."""

    def __init__(self, old: Model, new: Model) -> None:
        self.sides = ComparedModel(old), ComparedModel(new)
        self.have_confidence = old.options.confidence and new.options.confidence
        columns = {
            c.name: c for model in (old, new) for c in model.schema.features if not model.window
        }
        for name in self.sides[0].read | self.sides[1].read:
            columns[name] = self._common(name)
        self.schema = Schema(new.schema.label, tuple(columns.values()))

    def _common(self, name: str) -> Column:
        """A column that distinguishes all the cells that either model distinguishes."""
        readers = [side for side in self.sides if name in side.read]
        old, new = readers[0].column(name), readers[-1].column(name)
        if old.is_number and new.is_number:
            return min((new, old), key=lambda column: (column.kind != "float", column.step or 1))
        for number, other in ((old, new), (new, old)):
            if number.is_number and _are_numbers(other, number):
                return number
        lone_markers = readers[0].markers(name) ^ readers[-1].markers(name)
        if old.kind == new.kind == "bool" and not lone_markers:
            return new
        labels = [value.label for column in (new, old) for value in column.values]
        named = category(name, [*labels, *(_label(each) for each in sorted(lone_markers, key=str))])
        others = (label for side in readers for label in _unnamed_cells(side, name, named))
        return category(name, [*(value.label for value in named.values), *others])

    def restater(self, side: ComparedModel, markers: bool = True) -> Restate:
        """Translates one model's keys into this schema.

        With `markers`, a cell that only this model takes for missing follows its missing values.
        """
        places = {at: self.schema.index[name] for name, at in side.read.items()}
        translations = {
            at: key_translation(side.column(name), self.schema.columns[places[at]])
            for name, at in side.read.items()
        }
        shared = self.examples.marked
        own = {at: keys - shared.get(at, Keys()) for at, keys in self._marked(side).items()}

        def restated(column: int, keys: Keys) -> tuple[int, Keys]:
            at, found = places[column], translations[column](keys)
            if markers and own.get(at):
                found = found | own[at] if MISSING in found else found - own[at]
            return at, found

        return restated

    def cells(self, region: Region) -> dict[str, Cell]:
        """An input in the region. Where one model reads numbers, a number is not given as text."""
        cells = self.examples.cells(region, range(len(self.schema.columns)))
        for side in self.sides:
            for name in side.read:
                if side.column(name).is_number and isinstance(text := cells[name], str):
                    with suppress(ValueError):
                        cells[name] = int(text) if text.lstrip("-").isdigit() else float(text)
        return cells

    @cached_property
    def examples(self) -> Examples:
        """Makes up inputs.

        It avoids a --missing value, unless one model reads it as a real value.
        """
        old, new = map(self._marked, self.sides)
        shared = {at: keys & old.get(at, keys) for at, keys in (old | new).items()}
        return Examples(self.schema, {at: keys for at, keys in shared.items() if keys})

    def _marked(self, side: ComparedModel) -> dict[int, Keys]:
        def keys(name: str) -> Keys:
            column = self.schema.columns[self.schema.index[name]]
            cells = (m for m in side.markers(name) if not (column.is_number and isinstance(m, str)))
            return Keys.of(map(column.key, cells)) & column.present

        return {self.schema.index[name]: keys(name) for name in side.read}

    def why_incomplete(self) -> str | None:
        """Why two models whose regions agree may still answer differently."""
        old, new = (side.model for side in self.sides)
        if old.options.hold != new.options.hold:
            return "--hold differs"
        if (old.trigger, _background(old)) != (new.trigger, _background(new)):
            return "they turn their windows into events in different ways"
        if old.window and new.window and old.stride != new.stride:
            return "--stride differs"
        if _scales(old) != _scales(new):
            return "the features are made from other samples, or rounded differently"
        if _spoiled_windows(old) != _spoiled_windows(new):
            return "they differ on windows with a sample that is missing or out of range"
        for name in self.sides[0].read.keys() & self.sides[1].read.keys():
            by_kind = {side.column(name).kind: side for side in self.sides}
            cuts = by_kind["int"].cuts(name)[1:-1] if by_kind.keys() == {"int", "float"} else []
            if any(abs(cut) > _WHOLE_FLOATS for cut in cuts):
                return "a float cannot hold every whole number near a threshold"
        return None


def _background(model: Model) -> str | None:
    return None if model.background is None else folded(model.schema.classes[model.background])


def _scales(model: Model) -> dict[str, object]:
    if (window := model.window) is None:
        return {}
    return {window.samples[at].name: window.scales.get(at) for at in model.data_indices_read}


def _spoiled_windows(model: Model) -> object:
    """Which samples spoil a window, and the answer that such a window gets."""
    if model.window is None:
        return None
    usable = {
        column.name: (
            [column.cell(key) for key in column.bounds or ()],
            markers(model.options.missing, column),
            [value.label for value in column.values if column.kind == "category"],
        )
        for column in model.data_columns_read
    }
    return usable, None if model.vetoed is None else model.schema.classes[model.vetoed]


def _label(marker: Label | float) -> Label:
    return str(marker) if isinstance(marker, float) else marker


def _are_numbers(values: Column, number: Column) -> bool:
    """Whether each value of a category maps to a key of its own in a numeric column."""
    if values.kind != "category" or not (values.has_own_codes or number.kind == "float"):
        return False
    keys = [key_if_any(number, values, key) for key in values.present]
    if values.has_own_codes:
        return INVALID not in keys and len(set(keys)) == len(keys)
    return [key_if_any(values, number, key) for key in keys] == list(values.present)


def _unnamed_cells(side: ComparedModel, name: str, named: Column) -> Iterator[Label]:
    """A sample cell from each range that a number or a yes/no distinguishes.

    None of them is already a value of `named`.
    """
    column = side.column(name)
    kinds: list[list[Label]] = []
    if column.kind == "bool":
        kinds = [[word for word, key in YES_NO.items() if key == truth] for truth in (0, 1)]
    elif column.is_number:
        enough = len(named.values) + 1
        for low, end in pairwise(side.cuts(name)):
            plain = (n for n in range(enough) if low <= column.key(n) < end)
            edge = range(low, end)[:enough] if low > 0 else range(low, end)[-enough:]
            kinds.append([*plain, *(_label(column.cell(key) or 0) for key in edge)])
    for cells in kinds:
        yield from islice((cell for cell in cells if named.key(cell) == INVALID), 1)
