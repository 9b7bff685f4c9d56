"""A model as a Python programmer holds it."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, overload

lazy import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from numpy.typing import NDArray

from treegen.errors import InputError
from treegen.library.nested import nested_of_model, python_labels
from treegen.model.file.load import loads
from treegen.model.file.save import dumps
from treegen.model.model import Estimate, Model
from treegen.model.schema import Label
from treegen.text import counted, printable, quoted
lazy from treegen.codegen.languages import source
lazy from treegen.draw.canvas import as_bytes
lazy from treegen.draw.dot import dot
lazy from treegen.draw.figure import draw
lazy from treegen.draw.scene import FIGURE_NODES, scene
lazy from treegen.library.tables import Data, Frame, Row, as_series, is_one_row, rows_of
lazy from treegen.pipeline.write.held_out_file import COLUMNS, PlacedAnswers
lazy from treegen.pipeline.write.ownership import is_model
lazy from treegen.pipeline.write.staging import locked, write_all
lazy from treegen.pipeline.write.succession import require_same_codes
lazy from treegen.review.prove import Proof, prove
lazy from treegen.review.rules import FlatRule, gains, importances, rules
lazy from treegen.review.score.alarms import Alarm, alarms_of
lazy from treegen.review.score.predictions import Answered
lazy from treegen.review.score.scores import Scores, scored, to_score


class Attention(UserWarning):
    """What the command line prints as ATTENTION: something that the user must act on."""


class Note(UserWarning):
    """What `predict` and `eval` print as a note, such as rows outside the training range."""


class Proofs(list["Proof"]):
    """One for each rule. It is true only if all of them hold, so that it can be asserted."""

    @property
    def ok(self) -> bool:
        return all(proof.holds for proof in self)

    def __bool__(self) -> bool:
        return self.ok


class Classifier:
    """A decision tree, from `train`, `load`, `from_dict` or `from_sklearn`."""

    def __init__(
        self,
        model: Model,
        notes: Sequence[str] = (),
        attention: Sequence[str] = (),
        test: Scores | None = None,
        held_out: PlacedAnswers | None = None,
    ) -> None:
        self.model = model
        self.notes = list(notes)  # what the command line would have noted about the data
        self.attention = list(attention)
        self.test = test  # the scores on `train`'s test rows
        self._held_out = held_out

    @property
    def label(self) -> str:
        return self.model.schema.label.name

    @property
    def classes(self) -> list[Label]:
        return python_labels(self.model.schema.label)

    @property
    def features(self) -> list[str]:
        """The columns trained on, read by the tree or not."""
        columns = self.model.data_columns
        return [column.name for column in columns if not column.retired]

    @property
    def left_out(self) -> dict[str, str]:
        """Each column that was not trained on, with the reason."""
        return {name: role.value for name, role in self.model.training.left_out.items()}

    @property
    def trees(self) -> int:
        return len(self.model.trees)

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

    @property
    def held_out(self) -> pd.DataFrame | None:
        """The answers that `estimate` counts, as --held-out writes them. A file keeps none."""
        if self._held_out is None:
            return None
        files, lines, truths, answers = self._held_out
        labels = np.array([*self.classes, None], object)
        cells = files, lines, labels[truths], labels[answers]
        return pd.DataFrame(dict(zip(COLUMNS, cells, strict=True)))

    @property
    def importances(self) -> dict[str, float]:
        """Each column that the rules read, with its share of what they gain, largest first."""
        return importances(self.model)

    @overload
    def predict(self, data: Data) -> pd.Series[Any]: ...
    @overload
    def predict(self, data: Row) -> Label | None: ...
    def predict(self, data: Any) -> Any:
        """Each row's class on the frame's index, or one mapping's class. None is no answer.

        With a window there is a class for each whole window, at its last row. Rows outside the
        training range are counted in a `Note` warning.
        """

        def labels(answered: Answered) -> NDArray[Any]:
            answers, classes = answered.answers, self.classes
            is_plain = not isinstance(classes[0], str) and (answers >= 0).all()
            known = np.array(classes) if is_plain else np.array([*classes, None], object)
            return np.asarray(known[answers])

        return self._for_each(data, labels, "prediction")

    @overload
    def explain(self, data: Data) -> pd.Series[Any]: ...
    @overload
    def explain(self, data: Row) -> str: ...
    def explain(self, data: Any) -> Any:
        """As `predict`, but the rule that fired or the reason for no answer."""
        return self._for_each(data, lambda answered: answered.explanations(), "rule")

    def _for_each(self, data: Any, find: Callable[[Answered], NDArray[Any]], name: str) -> Any:
        model, is_one = self.model, is_one_row(data)
        if is_one and model.window:
            raise InputError(f"One row is no window. Pass {model.window.length:,} rows or more.")
        rows = rows_of([dict(data)] if is_one else data)
        answered = Answered(model, rows.for_model(model, {}, labelled=False))
        for text in answered.notes():
            warnings.warn(text, Note, stacklevel=3)
        if is_one:
            return find(answered).tolist()[0]
        rows_answered = answered.inputs.rows
        if isinstance(rows, Frame):  # one of its rows may have become a whole recording
            rows_answered = answered.table.lines[rows_answered] - 1
        is_each_row = not (model.window or model.options.series_per_row or model.options.sensors)
        return as_series(find(answered), data, None if is_each_row else rows_answered, name)

    def events(self, data: Data) -> pd.DataFrame:
        """Each event that a model with a `background` answers: its file, line, time and class."""
        if self.model.background is None:
            raise InputError("This model answers no events. Train it with `background`.")
        answered = Answered(self.model, rows_of(data).for_model(self.model, {}, labelled=False))
        for text in answered.notes():
            warnings.warn(text, Note, stacklevel=2)
        frame = pd.DataFrame(alarms_of(answered), columns=Alarm._fields)
        labels = np.array(self.classes, object)[answered.answers[answered.alarms]]
        return frame.assign(prediction=labels)

    def evaluate(self, data: Data, labels: Any = None) -> Scores:
        """Accuracy, the confusion matrix, and precision and recall, on labelled rows or X and y."""
        rows = rows_of(data if labels is None else (data, labels))
        answered = to_score(self.model, rows.for_model(self.model, {}, labelled=True))
        for text in answered.notes():
            warnings.warn(text, Note, stacklevel=2)
        return scored(answered)

    def rules(self) -> list[FlatRule]:
        """The stated rules, then one for each leaf, with its rows and errors."""
        return list(rules(self.model))

    def gains(self) -> list[dict[str, Any]]:
        """Each test's entropy, and the information gain of each candidate there."""
        return gains(self.model)

    def prove(self, *rules: str | Sequence[str]) -> Proofs:
        """Whether each rule holds for every input, with an input that breaks it if not."""
        texts = [text for each in rules for text in ([each] if isinstance(each, str) else each)]
        if not texts:
            raise InputError("There is no rule to prove.")
        return Proofs(prove(self.model, texts))

    def emit(self, lang: str = "c") -> str:
        """The generated file as text: "c", "cpp", "rust", "python" or "dot"."""
        return dot(self.model) if lang == "dot" else source(self.model, lang)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Writes the model file.

        Only with `force` does it replace a file that is no model, or a model with other codes.
        """
        path = Path(path)
        with locked(path.parent):
            if not force:
                if path.is_file() and path.stat().st_size and not is_model(path):
                    raise InputError(
                        f"{printable(path)} is no treegen model. Pass force=True to replace it."
                    )
                require_same_codes(self.model, path)
            write_all({path: dumps(self.model).encode()})

    def plot(self, ax: Axes | None = None, *, depth: int | None = None) -> Figure:
        """Draws the tree, or its top `depth` levels, on a figure of its own or into `ax`."""
        figure, fonts = draw(scene(self.model, depth, FIGURE_NODES), ax)
        if fonts.note:
            warnings.warn(fonts.note, stacklevel=2)
        return figure

    def to_dict(self) -> Any:
        """The textbooks' nested dictionaries. A tree of one leaf is just its class."""
        return nested_of_model(self.model)

    def __repr__(self) -> str:
        trees = f"{self.trees:,} trees, " if self.model.is_forest else ""
        leaves = counted(self.leaves, "leaf", "leaves")
        return f"<treegen.Classifier of {quoted(self.label)}: {trees}{leaves}, depth {self.depth}>"

    def _repr_svg_(self) -> str:
        return as_bytes(self.plot(), "svg", "treegen").decode()

    def __reduce__(self) -> tuple[Callable[..., Classifier], tuple[Any, ...]]:
        """A pickle holds the model file, which later releases open and no depth overflows."""
        return _unpickled, (dumps(self.model), self.notes, self.attention, self.test)


def _unpickled(text: str, *findings: Any) -> Classifier:
    return Classifier(loads(text, "the pickle"), *findings)
