"""Converts a scikit-learn tree to a model that gives the same answers."""

from collections.abc import Iterable
from typing import Any

from treegen import limits
from treegen.data.table import column_names
from treegen.errors import InputError
from treegen.model.keys import (
    MISSING,
    ONLY_MISSING,
    PRESENT,
    Keys,
    at_least,
    below,
    float_key,
    float_value,
)
from treegen.model.model import Model
from treegen.model.naming import named
from treegen.model.schema import Column, Schema, category, plain_label
from treegen.model.tree import Branch, Node, new_leaf, new_split, without_idle_tests


def model_of_sklearn(fitted: Any, names: Iterable[str] | None, name: str, label: str) -> Model:
    if type(fitted).__module__.startswith("sklearn.ensemble") or hasattr(fitted, "estimators_"):
        raise InputError(
            "from_sklearn takes one tree, since an ensemble's sums of fractions have no exact "
            "form in whole points. To get several trees, learn them from the rows: "
            "treegen.train(X, y, trees=100), or treegen build --trees 100."
        )
    if not hasattr(fitted, "tree_") or not hasattr(fitted, "classes_") or fitted.n_outputs_ != 1:
        raise InputError("from_sklearn takes a fitted DecisionTreeClassifier with one output.")
    tree = fitted.tree_
    is_category = getattr(fitted, "is_categorical_", None)  # since scikit-learn 1.10
    if is_category is not None and is_category[tree.feature[tree.feature >= 0]].any():
        raise InputError(
            "The tree tests categorical_features, which scikit-learn keeps in a private form. Fit "
            "it on encoded columns, or learn from the categories with treegen.train(X, y)."
        )
    limits.require(tree.node_count, limits.NODES, "The nodes of the tree")
    limits.require(tree.max_depth, limits.DEPTH, "The depth of the tree")
    labels = [plain_label(each) for each in fitted.classes_]
    classes = category(label, labels)
    if len(classes.values) < len(labels):
        raise InputError("Two classes differ only in case, and treegen takes those as one.")
    # scikit-learn sends NaN down a branch at every test, even if training met none.
    columns = (Column(n, "float", "float", has_missing=True) for n in _names(fitted, names))
    keys = [classes.key(each) for each in labels]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    shares = tree.value[:, 0] / tree.value[:, 0].sum(1, keepdims=True)
    counts = (shares[:, order] * tree.n_node_samples[:, None]).round().astype(int).tolist()
    lefts, rights = tree.children_left.tolist(), tree.children_right.tolist()
    nodes: dict[int, Node] = {}
    for at in reversed(range(tree.node_count)):  # children come after their parent
        if lefts[at] < 0:
            nodes[at] = new_leaf(keys[tree.value[at, 0].argmax()], counts[at])
            continue
        sides = _sides(float(tree.threshold[at]), bool(tree.missing_go_to_left[at]))
        children = nodes.pop(lefts[at]), nodes.pop(rights[at])
        branches = list(map(Branch, sides, children, strict=True))
        nodes[at] = new_split(int(tree.feature[at]), branches)
    return Model(
        name, named(Schema(classes, tuple(columns)), name), (without_idle_tests(nodes[0]),)
    )


def _names(fitted: Any, given: Iterable[str] | None) -> list[str]:
    count = fitted.n_features_in_
    own = getattr(fitted, "feature_names_in_", (f"x{at}" for at in range(count)))
    names = column_names([str(each) for each in (own if given is None else given)], "The names")
    if len(names) != count:
        raise InputError(f"The tree has {count} features, and feature_names has {len(names)}.")
    return names


def _sides(threshold: float, missing_left: bool) -> tuple[Keys, Keys]:
    """scikit-learn sends a float32 left if it is at most the threshold, which is a double."""
    if (nearest := float_key(threshold)) == MISSING:  # infinite: the test is for NaN alone
        return PRESENT, ONLY_MISSING
    cut = nearest + 1 if float_value(nearest) <= threshold else nearest
    if missing_left:
        return below(cut) | ONLY_MISSING, at_least(cut)
    return below(cut), at_least(cut) | ONLY_MISSING
