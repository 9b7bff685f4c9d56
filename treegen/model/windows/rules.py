"""Makes stated rules hold on the samples that were pushed, or refuses those that cannot."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

from treegen.errors import InputError, caused_by
from treegen.model.keys import Keys
from treegen.model.rules.stated import Rule, clash
from treegen.model.schema import Schema
from treegen.model.tree import overlap
from treegen.model.windows.conditions import computed_regions, unclipped_ranges
from treegen.model.windows.signal import Feature
from treegen.model.windows.tolerance import rounding_error
from treegen.model.windows.window import Window
from treegen.text import quoted


@caused_by("--rule")
def kept_on_samples(rules: Sequence[Rule], schema: Schema, window: Window) -> tuple[Rule, ...]:
    """The rules, each with the regions of computed features in which the code applies it."""
    kept = []
    for rule in rules:
        for feature, keys in _conditions(rule, window):
            _require_a_bound(rule, feature)
            _require_valid_samples(rule, feature, keys)
        kept.append(replace(rule, computed=tuple(computed_regions(rule.text, schema, window))))
    for first, second in combinations(kept, 2):
        if clash(first, second):
            _require_apart(first, second, window)
    return tuple(kept)


def _conditions(rule: Rule, window: Window) -> list[tuple[Feature, Keys]]:
    named = ((window.columns[at].name, keys) for at, keys in rule.region.items())
    return [(window.features[name], keys) for name, keys in named if name in window.features]


def _require_a_bound(rule: Rule, feature: Feature) -> None:
    if rounding_error(feature) is None:
        raise InputError(
            f"--rule {quoted(rule.text)} cannot be kept: rounding can move {quoted(feature.name)} "
            "by any amount. State it on a feature in the log's own units, such as the mean, the "
            "range or the spread."
        )


def _require_valid_samples(rule: Rule, feature: Feature, keys: Keys) -> None:
    if feature.kind not in ("mean", "least", "greatest", "last"):
        return
    (signal,) = feature.sources
    least, most = (
        (end + signal.origin) * signal.unit / feature.quantity.unit for end in signal.limits
    )
    if not any(least < high + 1 and low - 1 < most for low, high in keys.spans):
        raise InputError(
            f"--rule {quoted(rule.text)} cannot be kept: it is met only by samples outside the "
            f"--range or the --type of {quoted(signal.name)}, which get no answer. Widen that."
        )


def _require_apart(first: Rule, second: Rule, window: Window) -> None:
    if all(overlap(*pair) is None for pair in product(first.regions, second.regions)):
        return
    both = f"The rules {quoted(first.text)} and {quoted(second.text)} cannot both be kept"
    if overlap(first.regions[0], second.regions[0]) is not None:
        raise InputError(
            f"{both}: their thresholds lie within rounding of each other. Leave a gap between them."
        )
    features = (feature for rule in (first, second) for feature, _ in _conditions(rule, window))
    raise InputError(
        f"{both}: a window with a clipped sample could meet either. Say which samples are valid, "
        f"with {unclipped_ranges(features, window)} or a narrower range."
    )
