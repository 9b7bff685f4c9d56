"""treegen's learner as a scikit-learn estimator. It needs the extra "sklearn"."""

import warnings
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
from treegen.data.encode import keys_read, row_keys
from treegen.errors import InputError
from treegen.learn.boosting.softmax import POINTS
from treegen.learn.job import Job
from treegen.library.classifier import Attention, Classifier
from treegen.library.tables import Frame
from treegen.library.weights import repeated_rows
from treegen.messages import Level, texts
from treegen.model.decide import ends, points
from treegen.model.keys import MISSING
from treegen.model.options import Options
from treegen.model.tree import Leaf
from treegen.pipeline import findings
from treegen.pipeline.config.settings import normalised
from treegen.pipeline.training import without_validation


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
        trees: int = 1,
    ) -> None:
        self.classic = classic
        self.max_depth = max_depth
        self.max_leaves = max_leaves
        self.min_rows = min_rows
        self.no_prune = no_prune
        self.cost = cost
        self.balanced = balanced
        self.trees = trees

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A weight counts as so many copies of its row."""
        frame = self._frame(X, y=y, reset=True)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(frame, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if sample_weight is not None:
            rows = repeated_rows(sample_weight, len(y))
            frame, y = frame.take(rows), y[rows]
        label = "class"
        while label in frame:
            label += "_"
        options = Options.of(
            normalised(self.get_params() | {"label": label, "type": {label: "category"}})
        )
        table = Frame(frame.assign(**{label: y})).for_training(options, None)
        fitted = without_validation(table, Job("model", options))
        messages = list(findings.on_the_model(fitted))
        notes, attention = texts(messages, Level.NOTE), texts(messages, Level.ATTENTION)
        self.model_ = Classifier(fitted.model, notes, attention)
        classes, firsts = np.unique(y, return_index=True)
        keys = row_keys(table, fitted.model.schema.label, options)[firsts]
        if MISSING in keys or len(set(keys)) < len(firsts):
            raise InputError('y has a class that is empty or "?", or two that differ only in case.')
        self._places = self.classes_.searchsorted(classes)[np.argsort(keys)]  # of each key
        for text in self.model_.attention:
            warnings.warn(text, Attention, stacklevel=2)
        return self

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of what the tests gain."""
        check_is_fitted(self)
        shares = self.model_.importances
        return np.array([shares.get(name.strip(), 0.0) for name in self._names()])

    def predict(self, X: Any) -> NDArray[Any]:
        keys, _ = self._answers(X)
        return np.asarray(self.classes_[self._places[keys]])

    def predict_proba(self, X: Any) -> Floats:
        """The classes' shares of the rows at a leaf; with several trees, a softmax of points."""
        _, shares = self._answers(X)
        placed = np.zeros((len(shares), len(self.classes_)))
        placed[:, self._places] = shares / shares.sum(1, keepdims=True)
        return placed

    def _answers(self, X: Any) -> tuple[Ints, Floats]:
        """Each row's class, and the odds of each class, as the model numbers them."""
        check_is_fitted(self)
        model = self.model_.model
        table = Frame(self._frame(X, reset=False)).for_model(model, {}, labelled=False)
        rows, keys = table.rows, keys_read(table, model)
        if model.is_forest:
            totals = points(model, rows, keys)[0].T
            return totals.argmax(1), np.exp((totals - totals.max(1)[:, None]) / POINTS)
        answers, odds = np.empty(rows, np.intp), np.empty((rows, len(self._places)))
        for node, some in ends(model, model.root, rows, keys):
            odds[some] = counts = np.divide(node.counts, model.root.counts if self.balanced else 1)
            answers[some] = node.label if isinstance(node, Leaf) else counts.argmax()
        return answers, odds

    def _names(self) -> list[str]:
        numbered = [f"x{at}" for at in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _frame(self, X: Any, **validation: Any) -> pd.DataFrame:
        """A frame keeps its dtypes, which scikit-learn's own check would flatten."""
        if not isinstance(X, pd.DataFrame):
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, skip_check_array=True, **validation)
        return pd.DataFrame(X).set_axis(self._names(), axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
