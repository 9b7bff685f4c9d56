"""Restates a rule's conditions on the pushed samples as conditions on the computed features."""

from treegen import limits
from treegen.model.keys import HIGHEST, LOWEST, PRESENT, Keys, at_least, below
from treegen.model.rules.parse import parse
from treegen.model.schema import Column, Schema
from treegen.model.tree import Region, is_within, overlap
from treegen.model.windows.signal import Feature
from treegen.model.windows.tolerance import clippings, is_never_negative, rounding_error
from treegen.model.windows.window import Window
from treegen.text import quoted

_ANY_ERROR = HIGHEST - LOWEST


def computed_regions(text: str, schema: Schema, window: Window) -> list[Region]:
    """Regions that hold the computed features of every window whose samples meet the rule.

    The first region allows for rounding, and the others for a clipped sample.
    """

    def margin(column: Column) -> int:
        feature = window.features.get(column.name)
        error = 0 if feature is None else rounding_error(feature)
        return _ANY_ERROR if error is None else error

    for at, keys in (parse(text, schema, "rule").region or {}).items():
        feature = window.features.get(schema.columns[at].name)
        if feature and is_never_negative(feature) and not keys & at_least(0):
            return []
    regions: list[Region] = [{}]
    for at, keys in (parse(text, schema, "rule", margin=margin).region or {}).items():
        if keys == schema.columns[at].domain:
            continue
        feature = window.features.get(schema.columns[at].name)
        if feature and is_never_negative(feature) and 0 in keys:
            keys |= below(0)  # this saves a comparison in the generated code
        cases = [{at: keys}, *(_clipped_cases(feature, keys, schema) if feature else ())]
        both = (overlap(region, case) for region in regions for case in cases)
        regions = _largest([region for region in both if region is not None])
        what, advice = f"The cases of {quoted(text)}", "Give its columns a --range."
        limits.require(len(regions), limits.RULE_CASES, what, advice)
    return regions


def _clipped_cases(feature: Feature, keys: Keys, schema: Schema) -> list[Region]:
    """The regions in which a clipped sample may hide that the true feature has one of `keys`."""
    cases = []
    for witness, clipped, may_be_greater, may_be_less in clippings(feature):
        low = LOWEST if may_be_greater else keys.spans[0].low
        high = HIGHEST if may_be_less else keys.spans[-1].high
        possible = Keys([(low, high)])
        own = {} if possible == PRESENT else {schema.index[feature.name]: possible}
        if (case := overlap(own, {schema.index[witness]: clipped})) is not None:
            cases.append(case)
    return cases


def _largest(regions: list[Region]) -> list[Region]:
    """The regions, without those that lie within another."""
    kept: list[Region] = []
    for region in regions:
        if not any(is_within(region, other) for other in kept):
            kept = [*(other for other in kept if not is_within(other, region)), region]
    return kept
