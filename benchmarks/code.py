"""The generated code: its accuracy, flash and time, and how much of it changes with more rows."""

import difflib
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import tables, yggdrasil
from benchmarks.chips import AVR, M0, Cost, cost
from benchmarks.contenders import OURS, Tuned, entries, headers_as_rows_arrive
from benchmarks.report import print_table
from benchmarks.run import Run

_COSTS = ["AVR flash", "AVR cycles", "M0+ flash", "M0+ instructions"]
_COMPILED = 2  # of a table's splits; compiling takes most of the time
_LEFTMOST = 8  # bytes, where the picture puts anything smaller
_UNMEASURED = Cost(np.nan, np.nan, np.nan)


def compare(run: Run) -> None:
    yggdrasil.install()
    with ProcessPoolExecutor() as pool:
        measured = pool.map(partial(_measured, smoke=run.smoke), run.tables)
        records = pd.DataFrame(record for table in measured for record in table)
    means = records.groupby(["table", "generator"], sort=False).mean()
    print_table(
        "Each table",
        ["table", "generator", *means.columns],
        ([*names, f"{row.iloc[0]:.2%}", *map(_whole, row[1:])] for names, row in means.iterrows()),
    )
    print_table(
        "treegen against each peer", ["peer", "accuracy, in points", *_COSTS], _ratios(means)
    )
    changed = means["changed lines"].dropna().groupby("generator", sort=False).sum()
    print_table(
        "Lines changed by a tenth more rows",
        ["generator", "lines, over all tables"],
        ([name, _whole(lines)] for name, lines in changed.items()),
    )
    if run.plots:
        _draw(means).savefig(run.plots / "accuracy-flash.png", dpi=110, metadata={"Software": None})


def _measured(path: Path, smoke: bool) -> list[dict[str, object]]:
    warnings.simplefilter("ignore")  # a worker starts without the filters of its parent
    records: list[dict[str, object]] = []
    for at, split in enumerate(islice(tables.splits(path), 1 if smoke else None)):
        tuned = Tuned(split)
        headers = headers_as_rows_arrive(split, tuned) if at < _COMPILED else {}
        changed = {name: _changed_lines(*pair) for name, pair in headers.items()}
        for name, accuracy, program in entries(split, tuned):
            costs = (cost(program, chip) if at < _COMPILED else None for chip in (AVR, M0))
            avr, m0 = (each or _UNMEASURED for each in costs)
            records.append(
                {
                    "table": path.stem,
                    "generator": name,
                    "accuracy": accuracy,
                    **dict(zip(_COSTS, [avr.flash, avr.time, m0.flash, m0.time], strict=True)),
                    "AVR RAM": avr.ram,
                    "changed lines": changed.get(name, np.nan),
                }
            )
    return records


def _changed_lines(before: str, after: str) -> int:
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0))[2:]
    return sum(line[0] in "+-" for line in lines)


def _whole(number: float) -> str:
    return "-" if np.isnan(number) else f"{number:,.0f}"


def _ratios(means: pd.DataFrame) -> Iterator[list[str]]:
    """The mean difference in accuracy, and the geometric mean of each ratio of costs."""
    ours = means.xs(OURS, level="generator")
    for name in means.index.unique("generator").drop(OURS):
        peer = means.xs(name, level="generator")
        # A tree of one leaf costs nothing, and a ratio with that would swamp the rest.
        both = (ours["M0+ flash"] > 0) & (peer["M0+ flash"] > 0)
        ratios = np.exp(np.log(ours[_COSTS][both] / peer[_COSTS][both]).mean())
        lead = 100 * (ours["accuracy"] - peer["accuracy"]).mean()
        yield [name, f"{lead:+.2f}", *("-" if np.isnan(each) else f"{each:.2f}" for each in ratios)]


def _draw(means: pd.DataFrame) -> Figure:
    names = means.index.unique("table")
    height = -(-len(names) // 3)
    figure = Figure(figsize=(9, 0.6 + 2.3 * height), layout="constrained")
    for at, table in enumerate(names, 1):
        axes = figure.add_subplot(height, 3, at, title=table, xscale="log", xlim=(_LEFTMOST, 1e4))
        for marker, (name, row) in zip("*osD^v", means.loc[table].iterrows(), strict=True):
            size = 160 if name == OURS else 30
            flash = max(row["M0+ flash"], _LEFTMOST)
            axes.scatter(
                flash, 100 * row["accuracy"], size, marker=marker, label=name, clip_on=False
            )
        accuracies = 100 * means.loc[table, "accuracy"]
        axes.set_ylim(accuracies.min() - 2, min(accuracies.max() + 2, 100.5))
    figure.supxlabel("flash on a Cortex-M0+, in bytes")
    figure.supylabel("accuracy on held-out rows, in %")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    return figure
