"""Prices each feature by the flash, RAM and time of its steps, and each column by --column-cost.

A price is a share of the rows: the mistakes that reading the feature or the column must save.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase

import numpy as np

from treegen.data.dataset import Dataset
from treegen.errors import not_found
from treegen.model.options import Options
from treegen.model.windows.window import Window
from treegen.windows.feature_costs import FeatureCost, Prices
lazy from treegen.model.windows.steps import Step
lazy from treegen.windows.costs import CodePart, cost_of, parts_of
lazy from treegen.windows.training import asked_for

# A kilobyte of flash, 160 bytes of RAM and 30 instructions a sample leave the smallest chips room
# for their own work. Each of those is worth one mistake in a hundred windows.
_PER_FLASH, _PER_RAM, _PER_INSTRUCTION = 0.01 / 1024, 0.01 / 160, 0.01 / 30
_PER_FEATURE = 0.001  # one more name for a reviewer to learn, and one more way to overfit
_ONE_SAMPLE = 0.015  # for resting on a single sample, such as the greatest, which a glitch moves
_NEVER = 2  # more than all the rows; for a feature that only an earlier model or a rule reads
_PER_TEST = 0.003  # windows of one recording are so alike that a smaller saving is seldom real
_BY_CHANCE = 0.4  # times the cube root of the rows: about the mistakes that a useless test saves
# Features that move with a sensor's offset fail when it is mounted anew, which no held-out window
# shows. So they must do clearly better than the others, and far better if a slight tilt would
# swamp them.
_OFFSET, _SENSITIVE_OFFSET = 0.015, 0.08
_SENSITIVE = 0.15  # of the largest sample; a degree of tilt is over a tenth of such a variation
# Events are rare, so a share of the windows is a far larger share of the events. At full prices one
# tree's F1 was 10 points lower on made-up streams, and at still lower prices it was no higher.
_FOR_EVENTS = 0.1
# Open windows beyond those of the default stride are the user's choice. Pricing them too would make
# every feature dearer than all the mistakes that it saves.
_MOST_PRICED = 4
_LEAST_RAM_A_WINDOW = 64  # bytes, for about a dozen features, however short the window is
_COUNTERS_RAM, _PADDING_RAM = 16, 4  # bytes at most: for the whole state, and for each window


def prices_of(
    data: Dataset,
    options: Options,
    flash_factor: float = 1,
    on_avr: bool = False,
    too_large: frozenset[int] = frozenset(),
    *,
    for_forest: bool = False,
) -> Prices:
    """`flash_factor` multiplies the price of flash. Features in `too_large` are never read."""
    surcharges, test = list(_column_costs(data, options)), _BY_CHANCE * len(data.labels) ** (-2 / 3)
    if (window := data.window) is None:
        return Prices([], surcharges, test)
    names = {at: data.schema.columns[at].name for at in data.coded}
    features = {at: window.features[name] for at, name in names.items() if name in window.features}
    users: dict[CodePart, set[int]] = defaultdict(set)
    for at, feature in features.items():
        for part in parts_of([feature.quantity.step]):
            users[part].add(at)
    prices = defaultdict(float, {frozenset([at]): _PER_FEATURE for at in names})
    rams: dict[frozenset[int], int] = defaultdict(int)
    flashes: dict[frozenset[int], float] = defaultdict(float)
    open_windows = window.open_at_once(options.stride_for(window.length))
    for part, columns in users.items():
        flash, ram, time = cost_of(part, on_avr, min(open_windows, _MOST_PRICED))
        price = flash * flash_factor * _PER_FLASH + ram * _PER_RAM
        # Whoever asks for several trees wants accuracy, and pricing time cost them half a point.
        # Only the overlapping windows of events multiply the time so far that it must count.
        if not for_forest or options.background is not None:
            price += time / window.length * _PER_INSTRUCTION
        flash, ram, _ = cost_of(part, on_avr, open_windows)
        rams[frozenset(columns)] += ram
        flashes[frozenset(columns)] += flash
        if isinstance(part, Step) and part.op in ("least", "greatest", "last") and not for_forest:
            price += _ONE_SAMPLE / part.positions.step  # a mean of several samples moves less
        prices[frozenset(columns)] += price
    offset = frozenset(at for at, feature in features.items() if feature.has_offset)
    sensitive = frozenset(at for at in offset if _is_offset_sensitive(data, window, at))
    scale = 1 if options.background is None else _FOR_EVENTS
    surcharges.append(FeatureCost(offset, scale * _OFFSET))
    surcharges.append(FeatureCost(sensitive, scale * _SENSITIVE_OFFSET))
    asked = set(asked_for(window, options))
    surcharges += [FeatureCost(frozenset([at]), _NEVER) for at in names if names[at] not in asked]
    surcharges += [FeatureCost(too_large, _NEVER)] if too_large else []
    parts = [FeatureCost(c, scale * price, rams[c], flashes[c]) for c, price in prices.items()]
    most_ram = math.inf if options.background is None else _most_ram(window, open_windows)
    return Prices(parts, surcharges, max(test, _PER_TEST), most_ram)


def _most_ram(window: Window, open_windows: int) -> int:
    """Overlapping windows should take no more RAM than a buffer of 16-bit samples would."""
    most = max(2 * window.length * len(window.scales), _LEAST_RAM_A_WINDOW * open_windows)
    return most - _COUNTERS_RAM - _PADDING_RAM * open_windows


def _is_offset_sensitive(data: Dataset, window: Window, at: int) -> bool:
    """Whether the feature varies little beside a signal that has axes, or that swings about zero.

    The offset of such a sensor depends on its mounting. That of a barometer does not.
    """
    column, (keys, levels) = data.schema.columns[at], data.coded[at]
    feature, read = window.features[column.name], window.samples_read([column.name])
    axes = [axis for vector in window.vectors if read[0] in vector for axis in vector]
    samples = [window.samples[each] for each in axes or read]
    ends = [float(sample.cell(key) or 0) for sample in samples for key in sample.seen]
    if not feature.in_units or not (axes or min(ends) < 0 < max(ends)):
        return False
    low, high = keys[np.quantile(levels, [0.05, 0.95]).astype(int)].tolist()
    return bool((high - low) * feature.quantity.unit < _SENSITIVE * max(map(abs, ends)))


def _column_costs(data: Dataset, options: Options) -> Iterator[FeatureCost]:
    """With a window, a cost may name a column of the log, or a feature."""
    readers = {column.name: {at} for at, column in enumerate(data.schema.columns)}
    if (window := data.window) is not None and options.column_cost:
        readers |= {column.name: set() for column in window.samples}
        for at in data.coded:
            for sample in window.samples_read([data.schema.columns[at].name]):
                readers[window.samples[sample].name].add(at)
    globbed = [column.name for column in (window.samples if window else data.schema.columns)]
    costs: dict[str, float] = {}
    for given in options.column_cost:
        pattern = given.pattern
        names = [pattern] if pattern in readers else [n for n in globbed if fnmatchcase(n, pattern)]
        if not names and not any(fnmatchcase(name, pattern) for name in data.left_out):
            raise not_found("--column-cost: no column", pattern, globbed, "--column-cost")
        costs |= dict.fromkeys(names, given.cost)
    return (
        FeatureCost(frozenset(readers[name]), cost / 100) for name, cost in sorted(costs.items())
    )
