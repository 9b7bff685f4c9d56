import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.support.commands import build, run, snapshot
from tests.support.tables import machines, write

HEADS = {"no surfacing": {0: "no", 1: {"flippers": {0: {"head": {0: "no", 1: "yes"}}, 1: "no"}}}}
DTYPES = {
    "plain": lambda frame: frame,
    "objects": lambda frame: frame.astype(object),
    "categorical": lambda frame: frame.astype({"mode": "category", "state": "category"}),
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "narrow": lambda frame: frame.astype({"heat": "float32", "load": "uint16"}),
}


@pytest.fixture
def frame():
    table = pd.DataFrame(machines(300, noise=0.05), index=range(900, 600, -1))
    table.loc[[700, 800], ["heat", "mode"]] = None
    return table.assign(door=table["door"] == "yes")


@pytest.mark.parametrize("dtypes", DTYPES)
def test_a_frame_gives_the_same_model_as_the_command_line(frame, dtypes):
    frame.to_csv("t.csv", index=False)
    build("t.csv", "--label", "state")
    treegen.train(DTYPES[dtypes](frame), "state", name="t", lang=["c", "python"]).save("mine.json")
    assert Path("mine.json").read_text() == Path("t.tree.json").read_text()
    assert treegen.load("mine.json").emit("c") == Path("t.h").read_text()


@pytest.mark.parametrize("dtypes", DTYPES)
def test_predict_gives_a_series_on_the_frames_index(frame, dtypes):
    model = treegen.train(frame, no_prune=True)
    predicted = model.predict(DTYPES[dtypes](frame).iloc[:, ::-1])
    assert predicted.index.equals(frame.index)
    assert predicted.tolist() == frame["state"].tolist()
    assert model.predict(frame[:0]).empty


def test_no_answer_is_none_and_explain_says_why():
    model = treegen.from_dict({"colour": {"red": 1, "blue": 2}})
    rows = pd.DataFrame({"colour": ["red", "teal"]})
    assert model.predict(rows).tolist() == [1, None]
    assert "never saw" in model.explain(rows)[1]
    with pytest.raises(treegen.InputError, match='Did you mean "color"'):
        model.predict(rows.set_axis(["color"], axis=1))


def test_a_previous_model_makes_it_a_rebuild():
    old = treegen.train(machines(500, noise=0.1), max_depth=3)
    assert treegen.train(machines(520, noise=0.1), previous=old).emit() == old.emit()


def test_a_wrong_keyword_is_named():
    with pytest.raises(treegen.InputError, match='Did you mean "max_depth"'):
        treegen.train(machines(10), maxdepth=2)


def test_save_spares_a_file_that_is_no_model():
    write("mine", "notes.txt")
    with pytest.raises(treegen.InputError, match="force=True"):
        treegen.from_dict(HEADS).save("notes.txt")
    assert Path("notes.txt").read_text() == "mine"


def test_the_textbooks_dictionary():
    model = treegen.from_dict(HEADS)
    assert (model.leaves, model.depth, model.to_dict()) == (4, 3, HEADS)
    assert model.predict([{"no surfacing": 1, "flippers": 0, "head": 1}]).tolist() == ["yes"]
    assert "in->no_surfacing" in model.emit("c")
    assert "<svg" in model._repr_svg_()


def test_dictionaries_and_pickles_keep_the_answers(frame):
    model = treegen.train(frame)
    for copy in (treegen.from_dict(model.to_dict()), pickle.loads(pickle.dumps(model))):
        assert copy.predict(frame).equals(model.predict(frame))


@pytest.mark.parametrize("nested", [{}, {"a": 1}, {"a": {}}, {"a": {1: None}}, {"a": {"< 1": "x"}}])
def test_a_dictionary_that_is_no_tree(nested):
    with pytest.raises(treegen.InputError):
        treegen.from_dict(nested)


def test_x_and_y_as_frames_arrays_or_lists(frame):
    X, y = frame.drop(columns="state"), frame["state"]
    assert treegen.train(X, y).emit() == treegen.train(frame, "state").emit()
    assert treegen.train(frame, y).features == list(X)
    numbers = np.column_stack([np.ones(len(X)), X[["heat", "load"]]])
    model = treegen.train(numbers, y.tolist(), drop="x0")
    assert (model.label, model.features) == ("class", ["x1", "x2"])
    assert model.evaluate(numbers, y).accuracy == (model.predict(numbers) == y.to_numpy()).mean()
    with pytest.raises(treegen.InputError, match="X has 300 rows"):
        treegen.train(X, y[:10])


def test_test_rows_are_scored_and_a_leak_is_warned_of(frame):
    rest = frame[200:]
    rest.to_csv("rest.csv", index=False)
    for test in (rest, "rest.csv", (rest.drop(columns="state"), rest["state"])):
        model = treegen.train(frame[:200], test=test)
        assert (model.test, model.attention) == (model.evaluate(rest), [])
    with pytest.warns(treegen.Attention, match="were trained on"):
        assert treegen.train(frame, test=rest).attention


def test_one_mapping_gets_one_answer(frame):
    model = treegen.train(frame)
    row = {"heat": 80.0, "load": 3, "mode": "run", "door": False}
    assert model.predict(row) == model.predict(pd.Series(row)) == "hot"
    assert "heat >=" in model.explain(row)
    assert model.predict({name: [cell] for name, cell in row.items()}).tolist() == ["hot"]
    assert model.predict(row | {"heat": 0, "mode": "new", "door": True}) is None


@pytest.mark.parametrize("trees", [1, 10])
def test_rules_gains_importances_and_proofs(trees):
    rows = machines(600, noise=0.2)
    model = treegen.train(rows, trees=trees, rule="load >= 990: unsafe")
    stated, *learned = model.rules()
    assert (stated.when, stated.stated, len(learned)) == ("load >= 990", True, model.leaves)
    assert len(model.gains()) == model.leaves - model.trees
    assert next(iter(model.importances)) == "heat"
    assert model.prove("load > 995: unsafe")
    proofs = model.prove("load > 995: unsafe", "load > 900: unsafe")
    assert not proofs
    assert model.predict(proofs[1].example) != "unsafe"
    assert all(
        "unsafe" in model.emit(lang).lower() for lang in ("c", "cpp", "rust", "python", "dot")
    )


def test_a_window_is_answered_at_its_last_row():
    sizes = np.repeat([3, 9] * 4, 200)
    log = pd.DataFrame({"ax": (sizes * np.sin(np.arange(1600))).round(2), "size": sizes})
    model = treegen.train(log, "size", window=20)
    assert (model.features, model.evaluate(log).rows) == (["ax"], 80)
    predicted = model.predict(log[190:250].drop(columns="size"))
    assert predicted[[229, 249]].tolist() == [9, 9]
    assert model.explain(log[:50]).index.tolist() == [19, 39]
    with pytest.raises(treegen.InputError, match="no window"):
        model.predict({"ax": 1.0})


def test_out_writes_and_check_checks(frame):
    treegen.train(frame, name="t", out="model", no_pictures=True, lang="python")
    assert sorted(path.name for path in Path("model").iterdir()) == ["t.py", "t.tree.json"]
    treegen.train(frame, name="t", out="model", check=True)
    with pytest.raises(treegen.CheckFailed):
        treegen.train(frame[1:], name="t", out="model", check=True)


def test_a_recipe_is_trained_without_writing():
    write(machines(100))
    write('data = "t.csv"\nmax-depth = 1', "pump.toml")
    assert treegen.train("pump.toml").depth == 1
    assert sorted(snapshot()) == ["pump.toml", "t.csv"]


@pytest.mark.parametrize(
    ("low", "high", "at_cut"),
    [("<=0.381", ">0.381", "low"), ("≤ 0.381", "> 0.381", "low"), ("<0.381", ">=0.381", "high")],
)
def test_a_dictionarys_thresholds_as_others_write_them(low, high, at_cut):
    model = treegen.from_dict({"x": {low: "low", high: "high"}})
    assert model.predict({"x": [0.3809, 0.381, 0.3811]}).tolist() == ["low", at_cut, "high"]


def test_a_dictionarys_whole_thresholds_and_bins():
    model = treegen.from_dict({"x": {"<=5": "low", ">5": "high"}})
    assert model.predict({"x": [5, 5.5]}).tolist() == ["low", "high"]
    for bins in (["<=30", ">40"], ["<=30", "31..40", ">40"], ["<=50K", ">50K"]):
        model = treegen.from_dict({"age": {name: at for at, name in enumerate(bins)}})
        assert model.predict({"age": bins}).tolist() == list(range(len(bins)))


def test_importing_is_quick():
    script = "import sys, treegen; treegen.train; print(*sys.modules)"
    assert not {"numpy", "pandas", "matplotlib"} & set(
        run(sys.executable, "-c", script).stdout.split()
    )


def test_rows_outside_the_training_range_are_counted():
    model = treegen.train([{"heat": at % 50, "hot": at % 50 > 30} for at in range(100)])
    rows = [{"heat": heat, "hot": True} for heat in (40, 104, 212)]
    for method in (model.predict, model.explain, model.evaluate):
        with pytest.warns(treegen.Note, match="2 rows lie outside the training range"):
            method(rows)


@pytest.mark.parametrize("start", [pd.Timestamp("2024-01-01", tz="UTC"), pd.Timedelta(0)])
def test_an_index_of_times_is_the_clock(frame, start):
    timed = frame.set_index(start + pd.to_timedelta(np.arange(len(frame)), "s"))
    model = treegen.train(timed, label=len(frame.columns))
    assert model.left_out == {"index": "a date or time"}
    assert "shuffled" not in model.estimate.method
    assert model.evaluate(timed).rows == len(model.predict(timed)) == len(frame)


def test_bins_from_pandas_are_categories(frame):
    binned = pd.DataFrame({"bin": pd.qcut(frame["load"], 3), "state": frame["state"]})
    values = treegen.train(binned).model.schema.columns[0].values
    assert {value.label for value in values} == set(map(str, binned["bin"]))


def test_a_flat_row_is_not_taken_for_a_column():
    rows = np.array([[at, at % 3] for at in range(40)])
    model = treegen.train(rows, rows[:, 0] > 20)
    with pytest.raises(treegen.InputError, match="one dimension"):
        model.predict(rows[30])
    assert model.predict(rows[30:31]).tolist() == [True]
