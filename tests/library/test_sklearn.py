import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import treegen
from tests.support.commands import BOTH
from tests.support.commands import treegen as cli
from tests.support.generated import answers
from tests.support.tables import float32s_around, machines
from treegen.sklearn import ID3Classifier


@parametrize_with_checks([ID3Classifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_pipelines_and_searches():
    X, y = load_wine(return_X_y=True)
    assert cross_val_score(make_pipeline(SimpleImputer(), ID3Classifier()), X, y).mean() > 0.85
    assert GridSearchCV(ID3Classifier(), {"max_depth": [1, 3]}).fit(X, y).best_params_ == {
        "max_depth": 3
    }


def test_it_takes_text_and_always_answers_with_a_class():
    X = pd.DataFrame(machines(300))
    y = X.pop("state")
    fitted = ID3Classifier().fit(X, y)
    assert fitted.score(X, y) == 1
    assert set(fitted.predict(X.assign(mode="never seen", heat=np.nan))) <= set(y)


@pytest.mark.parametrize(("load", "gaps"), [(load_wine, 0), (load_wine, 0.1), (load_digits, 0)])
def test_from_sklearn_gives_its_answers_at_the_thresholds_too(load, gaps):
    X, y = load(return_X_y=True, as_frame=True)
    X = X.mask(np.random.default_rng(0).random(X.shape) < gaps)
    fitted = DecisionTreeClassifier(random_state=0, max_leaf_nodes=40).fit(X, 7 - 3 * y)
    reaching, rows = fitted.decision_path(X).toarray().argmax(0), X[:200].to_dict("records")
    for node in np.flatnonzero((fitted.tree_.feature >= 0) & np.isfinite(fitted.tree_.threshold)):
        row, name = X.iloc[reaching[node]].to_dict(), X.columns[fitted.tree_.feature[node]]
        threshold = float(fitted.tree_.threshold[node])
        rows += [row | {name: cell} for cell in (threshold, np.nan, *float32s_around(threshold))]
    treegen.from_sklearn(fitted, name="t").save("t.tree.json")
    cli("emit", "t.tree.json", *BOTH, "--no-pictures")
    assert answers(rows) == fitted.predict(pd.DataFrame(rows)).tolist()


@pytest.mark.parametrize(
    "tree", [DecisionTreeClassifier(), DecisionTreeRegressor().fit([[0]], [0])]
)
def test_from_sklearn_takes_only_a_fitted_classifier(tree):
    with pytest.raises(treegen.InputError, match="fitted DecisionTreeClassifier"):
        treegen.from_sklearn(tree)


@pytest.mark.parametrize("ensemble", [RandomForestClassifier(2), HistGradientBoostingClassifier()])
def test_from_sklearn_points_a_forest_to_trees(ensemble):
    with pytest.raises(treegen.InputError, match="--trees"):
        treegen.from_sklearn(ensemble.fit(*load_wine(return_X_y=True)))


def test_from_sklearn_takes_the_flags_of_get_dummies():
    X = pd.DataFrame(machines(300))
    y, X = X.pop("state"), pd.get_dummies(X)
    fitted = DecisionTreeClassifier(random_state=0).fit(X, y)
    model = treegen.from_sklearn(fitted)
    assert model.predict(X).tolist() == y.tolist()
    module = {}
    exec(model.emit("python"), module)
    assert list(map(module["predict"], X.to_dict("records"))) == y.tolist()


def test_from_sklearn_refuses_a_test_of_categorical_features():
    X, y = np.array([[0, 1], [1, 1], [2, 1]]), [0, 1, 0]
    if "categorical_features" in DecisionTreeClassifier().get_params():
        fitted = DecisionTreeClassifier(categorical_features=[0]).fit(X, y)
    else:  # before 1.10
        fitted = DecisionTreeClassifier().fit(X, y)
        fitted.is_categorical_ = np.array([True, False])
    with pytest.raises(treegen.InputError, match="categorical_features"):
        treegen.from_sklearn(fitted)


def test_several_trees_answer_with_their_likeliest_class():
    X, y = load_wine(return_X_y=True)
    fitted = pickle.loads(pickle.dumps(ID3Classifier(trees=20).fit(X[::2], y[::2])))
    assert fitted.model_.trees > 1
    assert (fitted.predict(X) == fitted.model_.predict(X)).all()
    assert (fitted.predict(X) == fitted.predict_proba(X).argmax(1)).all()
    assert fitted.feature_importances_.sum() == pytest.approx(1)


def test_weights_decide_between_rows_that_disagree():
    X, y = [[0], [0], [1], [1]] * 10, ["a", "b", "a", "b"] * 10
    for weights in ([3, 1, 1, 3], [0.3, 0.1, 0.1, 0.3], [3e9, 1e9, 1e9, 3e9]):
        fitted = ID3Classifier().fit(X, y, sample_weight=weights * 10)
        assert fitted.predict_proba([[0], [1]]).tolist() == [[0.75, 0.25], [0.25, 0.75]]
    fitted = ID3Classifier().fit(X, y, sample_weight=[0, 1, 0, 1] * 10)
    assert fitted.predict_proba([[0]]).tolist() == [[0, 1]]


def test_feature_importances_are_in_the_order_of_the_columns():
    X = pd.DataFrame(machines(300))
    fitted = ID3Classifier(max_depth=1).fit(X[["load", "heat", "mode"]], X["state"])
    assert fitted.feature_importances_.tolist() == [0, 1, 0]
