"""A confusion matrix as a figure."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from treegen.draw.canvas import Fonts, fonts_for, own_settings
from treegen.review.score.scores import Scores
from treegen.text import counted, percent, printable, shortened

_MOST_LABELLED = 30  # classes


def draw_confusion(scores: Scores) -> tuple[Figure, Fonts]:
    rows, columns = (
        [shortened(printable(name), 24) for name in names]
        for names in (scores.truths, scores.answers)
    )
    counts = np.array(scores.confusion)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    side = 2.5 + 0.55 * min(len(columns), _MOST_LABELLED)
    with own_settings():
        fonts = fonts_for([*rows, *columns])
        figure = Figure(figsize=(side + 1, side), layout="constrained")
        axes = figure.add_subplot(xlabel="predicted", ylabel="true")
        axes.set_title(f"{percent(scores.accuracy)} right of {counted(scores.rows, scores.unit)}")
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        if len(columns) <= _MOST_LABELLED:
            font: dict[str, Any] = {"family": fonts.families, "parse_math": False}
            axes.set_xticks(range(len(columns)), columns, rotation=40, ha="right", **font)
            axes.set_yticks(range(len(rows)), rows, **font)
            for (row, column), count in np.ndenumerate(counts):
                ink = "white" if shares[row, column] > 0.55 else "black"
                axes.text(column, row, f"{count:,}", ha="center", va="center", color=ink, size=9)
    return figure, fonts
