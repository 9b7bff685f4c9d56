"""treegen's learner as a scikit-learn estimator. It needs the extra "sklearn"."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from treegen.arrays import Floats, Ints
from treegen.data.encode import keys_read
from treegen.errors import InputError
from treegen.library.classifier import Classifier
from treegen.library.sources import as_options
from treegen.library.tables import table_for, training_table
from treegen.model.decide import ends
from treegen.model.keys import MISSING
from treegen.model.options import Options
from treegen.model.tree import Leaf, Node
from treegen.pipeline.training import Trainer
from treegen.review.scores import true_classes


class ID3Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The parameters are options of `treegen build`, and `model_` is the fitted `Classifier`.

    Text, categorical and missing cells need no encoding. Where the model has no answer, the
    estimator gives the commonest class at the test that had no branch.
    """

    def __init__(
        self,
        *,
        classic: bool = False,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_rows: int = 1,
        no_prune: bool = False,
        cost: Any = None,
        balanced: bool = False,
    ) -> None:
        self.classic = classic
        self.max_depth = max_depth
        self.max_leaves = max_leaves
        self.min_rows = min_rows
        self.no_prune = no_prune
        self.cost = cost
        self.balanced = balanced

    def fit(self, X: Any, y: Any) -> Self:
        frame = self._frame(X, y=y, reset=True)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(frame, y)
        check_classification_targets(y)
        self.classes_, firsts = np.unique(y, return_index=True)
        label = "class"
        while label in frame:
            label += "_"
        given = as_options(**self.get_params(), label=label, type={label: "category"})
        options = Options.of(given)
        table = training_table(frame.assign(**{label: y}), options, None)
        job = Trainer(table, "model", options, None)
        self.model_ = Classifier(job.train(validate=False).model, job.notes)
        self._keys = true_classes(self.model_.model, table)[0][firsts]  # of each of classes_
        if MISSING in self._keys or len(set(self._keys)) < len(firsts):
            raise InputError('y has a class that is empty or "?", or two that differ only in case.')
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        rows, endings = self._endings(X)
        places, found = np.argsort(self._keys), np.empty(rows, np.intp)
        for node, some in endings:
            if isinstance(node, Leaf):
                found[some] = places[node.label]
            else:
                found[some] = self._shares(node).argmax()
        return np.asarray(self.classes_[found])

    def predict_proba(self, X: Any) -> Floats:
        """The shares of the classes among the training rows at each row's leaf."""
        rows, endings = self._endings(X)
        shares = np.empty((rows, len(self.classes_)))
        for node, some in endings:
            shares[some] = self._shares(node)
        return shares

    def _shares(self, node: Node) -> Floats:
        counts = np.array(node.counts, float)
        if self.balanced:
            counts /= self.model_.model.root.counts
        return np.asarray(counts[self._keys] / counts.sum())

    def _endings(self, X: Any) -> tuple[int, Iterator[tuple[Node, Ints]]]:
        check_is_fitted(self)
        model = self.model_.model
        table = table_for(model, self._frame(X, reset=False))
        return table.rows, ends(model, model.root, table.rows, keys_read(table, model))

    def _frame(self, X: Any, **validation: Any) -> pd.DataFrame:
        """A frame keeps its dtypes, which scikit-learn's own check would flatten."""
        if not isinstance(X, pd.DataFrame):
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, skip_check_array=True, **validation)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
        return pd.DataFrame(X).set_axis(list(names), axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
