"""A model as a Python programmer holds it. Each method imports what it needs when it runs."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treegen.library.nested import nested_of_model, python_labels
from treegen.model.load import loads
from treegen.model.model import Estimate, Model
from treegen.model.save import dumps
from treegen.model.schema import Label
from treegen.text import counted, quoted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from treegen.library.tables import Data
    from treegen.review.scores import Scores


class Classifier:
    """A decision tree, from `train`, `load`, `from_dict` or `from_sklearn`."""

    def __init__(self, model: Model, notes: Sequence[str] = ()) -> None:
        self.model = model
        self.notes = list(notes)  # what the command line would have noted about the data

    @property
    def label(self) -> str:
        return self.model.schema.label.name

    @property
    def classes(self) -> list[Label]:
        return python_labels(self.model.schema.label)

    @property
    def features(self) -> list[str]:
        """The columns trained on, read by the tree or not."""
        return [column.name for column in self.model.schema.features]

    @property
    def left_out(self) -> dict[str, str]:
        """Each column that was not trained on, with the reason."""
        return dict(self.model.training.left_out)

    @property
    def leaves(self) -> int:
        return len(self.model.leaves)

    @property
    def depth(self) -> int:
        return self.model.depth

    @property
    def estimate(self) -> Estimate | None:
        """The accuracy on held-out rows, and how they were chosen."""
        return self.model.training.estimate

    def predict(self, data: Data) -> pd.Series[Any]:
        """Each row's class, on the frame's index. None is no answer."""
        import numpy as np

        from treegen.library.tables import as_series, table_for
        from treegen.review.predictions import predictions

        answers = predictions(self.model, table_for(self.model, data))
        labels = np.array(self.classes)
        if isinstance(self.classes[0], str) or (answers < 0).any():
            labels = np.array([*self.classes, None], object)
        return as_series(labels.take(answers), data, "prediction")

    def explain(self, data: Data) -> pd.Series[Any]:
        """For each row, the rule that fired or the reason for no answer."""
        from treegen.library.tables import as_series, table_for
        from treegen.review.predictions import explanations

        return as_series(explanations(self.model, table_for(self.model, data)), data, "rule")

    def evaluate(self, data: Data) -> Scores:
        """Accuracy, the confusion matrix, and precision and recall, on labelled rows."""
        from treegen.library.tables import table_for
        from treegen.review.scores import score

        return score(self.model, table_for(self.model, data, labelled=True))

    def emit(self, lang: str = "c") -> str:
        """The generated file as text: "c", "python" or "dot"."""
        from treegen.draw.dot import dot
        from treegen.emit.languages import source

        return dot(self.model) if lang == "dot" else source(self.model, lang)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Writes the model file. Only with `force` does it replace a file that is no model."""
        from treegen.pipeline.ownership import claim_for_model
        from treegen.pipeline.staging import write_all

        claim_for_model(Path(path), force)
        write_all({Path(path): dumps(self.model).encode()})

    def plot(self, ax: Axes | None = None, *, depth: int | None = None) -> Figure:
        """Draws the tree, or its top `depth` levels, on a figure of its own or into `ax`."""
        from treegen.draw.figure import draw
        from treegen.draw.scene import FIGURE_NODES, scene

        figure, fonts = draw(scene(self.model, depth, FIGURE_NODES), ax)
        if fonts.note:
            warnings.warn(fonts.note, stacklevel=2)
        return figure

    def to_dict(self) -> Any:
        """The textbooks' nested dictionaries. A tree of one leaf is just its class."""
        return nested_of_model(self.model)

    def __repr__(self) -> str:
        leaves = counted(self.leaves, "leaf", "leaves")
        return f"<treegen.Classifier of {quoted(self.label)}: {leaves}, depth {self.depth}>"

    def _repr_svg_(self) -> str:
        from treegen.draw.canvas import as_bytes

        return as_bytes(self.plot(), "svg", "treegen").decode()

    def __reduce__(self) -> tuple[Callable[..., Classifier], tuple[str, list[str]]]:
        """A pickle holds the model file, which later releases open and no depth overflows."""
        return _unpickled, (dumps(self.model), self.notes)


def _unpickled(text: str, notes: list[str]) -> Classifier:
    return Classifier(loads(text, "the pickle"), notes)
