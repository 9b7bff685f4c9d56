"""Carries a rename into the options that a model remembers."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from treegen.model.option_values import ColumnNames, ColumnSetting, FeatureList, class_names
from treegen.model.options import Options
from treegen.model.schema import Column, folded


def with_classes_renamed(options: Options, label: Column, names: Mapping[str, str]) -> Options:
    """`label` holds the classes as they were, and `names` gives the new name of some of them."""
    by_folded = {folded(old): new for old, new in names.items()}

    def renamed(name: str) -> str:
        return by_folded.get(folded(name), name)

    costs = (
        cost.for_mistake(*map(renamed, class_names(label, cost.mistake))) for cost in options.cost
    )
    return replace(
        options,
        unknown=options.unknown and renamed(options.unknown),
        background=options.background and renamed(options.background),
        class_=tuple(map(renamed, options.class_)),
        cost=tuple(costs),
    )


def with_column_renamed(
    options: Options, old: str, new: str, features: Mapping[str, str]
) -> Options:
    """`features` gives the new name of each feature of the model's window, by its old name."""

    def renamed(name: str) -> str:
        return new if name.strip() == old else name

    def patterns(pattern: str) -> list[str]:
        """A glob stays, and the new name is added if the glob matches only the old one."""
        if pattern == old:
            return [new]
        if pattern in features:  # --column-cost may name a feature
            return [features[pattern]]
        if fnmatchcase(old, pattern) and not fnmatchcase(new, pattern):
            return [pattern, new]
        return [pattern]

    def settings[Setting: ColumnSetting](given: Iterable[Setting]) -> tuple[Setting, ...]:
        return tuple(each.for_pattern(name) for each in given for name in patterns(each.pattern))

    columns = options.columns
    if columns and old in columns.names:
        columns = ColumnNames(",".join(map(renamed, columns.names)))
    return replace(
        options,
        columns=columns,
        group=options.group and renamed(options.group),
        time=options.time and renamed(options.time),
        drop=tuple(each for pattern in options.drop for each in patterns(pattern)),
        type=settings(options.type),
        range=settings(options.range),
        column_cost=settings(options.column_cost),
        features=tuple(
            each for given in options.features for each in _feature_lists(given, old, new, features)
        ),
    )


def _feature_lists(
    given: FeatureList, old: str, new: str, features: Mapping[str, str]
) -> list[FeatureList]:
    """The values of --features that choose the same features as `given` did before the rename."""
    before = given.words(features)
    after = tuple(each for word in before for each in _feature_words(word, old, new, features))
    if after == before:
        return [given]
    if any("," in word for word in after):  # such a name cannot be part of a list
        return list(map(FeatureList, after))
    return [FeatureList(",".join(after))]


def _feature_words(word: str, old: str, new: str, features: Mapping[str, str]) -> list[str]:
    """Keeps a kind or a glob if possible, or puts the new name in it, or lists its features."""
    if word in features:
        return [features[word]]
    wanted = [after for before, after in features.items() if fnmatchcase(before, word)]
    with_new_name = new.join(re.split(rf"(?<!\w){re.escape(old)}(?!\w)", word))
    for glob in (word, with_new_name):
        matches = [name for name in features.values() if fnmatchcase(name, glob)]
        if matches == wanted and "," not in glob:
            return [glob]
    return wanted
