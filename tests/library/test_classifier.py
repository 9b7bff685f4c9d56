import pickle
import sys
from pathlib import Path

import pandas as pd
import pytest

import treegen
from tests.support.commands import build, run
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
    build()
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


def test_importing_is_quick():
    script = "import sys, treegen; treegen.train; print(*sys.modules)"
    assert not {"numpy", "pandas", "matplotlib"} & set(
        run(sys.executable, "-c", script).stdout.split()
    )
