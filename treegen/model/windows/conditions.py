"""Restates a rule's conditions on the pushed samples as conditions on the computed features."""

from collections.abc import Iterable

from treegen import limits
from treegen.model.flags import as_arguments
from treegen.model.keys import HIGHEST, LOWEST, PRESENT, Keys, at_least, below
from treegen.model.rules.parse import parse
from treegen.model.schema import Column, Schema, shortest_decimal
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

    stated = parse(text, schema, "rule").region or {}
    for at, keys in stated.items():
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
        if len(regions) > limits.RULE_CASES:
            names = (schema.columns[each].name for each in stated)
            ranges = unclipped_ranges(
                (window.features[n] for n in names if n in window.features), window
            )
            advice = f"Say which samples are valid, with {ranges} or a narrower range."
            limits.require(len(regions), limits.RULE_CASES, f"The cases of {quoted(text)}", advice)
    return regions


def unclipped_ranges(features: Iterable[Feature], window: Window) -> str:
    """The --range options within which no sample of these features is clipped."""
    ranges: dict[str, str] = {}
    for signal in (signal for each in features if any(clippings(each)) for signal in each.sources):
        columns = window.samples_read([f"greatest of {signal.name}"])
        centre = signal.origin * signal.unit
        reach = signal.level.high * signal.unit / len(columns)  # the axes' magnitudes add up
        low = shortest_decimal(centre - reach, centre - reach / 2)
        high = shortest_decimal(centre + reach / 2, centre + reach)
        ranges |= {window.samples[at].name: f"{low}..{high}" for at in columns}
    return as_arguments({"range": tuple(f"{name}={ends}" for name, ends in ranges.items())})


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
