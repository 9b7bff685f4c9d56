"""Each generator's classifier for one split, in a form that can be put on a chip."""

import copy
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import emlearn
import m2cgen
import micromlgen
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

import treegen
from benchmarks import yggdrasil
from benchmarks.chips import Program
from benchmarks.tables import Split
from treegen.codegen.c.backend import C
from treegen.data.encode import row_keys
from treegen.library.tables import Frame
from treegen.model.naming import unknown_code
from treegen.model.schema import narrowest_type

OURS, INNER = "treegen", "emlearn's inner tree"
_PRUNING = [*np.geomspace(0.05, 0.0001, 9), 0]  # strongest first, so that ties go to small trees


class Entry(NamedTuple):
    name: str
    accuracy: float
    program: Program


def entries(split: Split, tuned: Tuned) -> Iterator[Entry]:
    yield treegen_entry(split)
    yield from _exports(tuned)
    yield _ydf(split)


def headers_as_rows_arrive(split: Split, tuned: Tuned) -> dict[str, tuple[str, str]]:
    """Each side's header before and after the last tenth more rows."""
    earlier = round(len(split.train) / 1.1)
    ours = treegen.train(split.train[:earlier])
    theirs = clone(tuned.tree).fit(tuned.train[:earlier], split.train["label"][:earlier])
    return {
        OURS: (ours.emit(), treegen.train(split.train, previous=ours, accept=True).emit()),
        "emlearn": (
            emlearn_header(theirs, tuned.element),
            emlearn_header(tuned.tree, tuned.element),
        ),
    }


def treegen_entry(split: Split, **options: Any) -> Entry:
    trained = treegen.train(split.train, name="m", type=split.types, **options)
    model, rows = trained.model, split.test[: rows_on_chip(split.test.shape[1])]
    table, columns = Frame(rows).for_training(model.options, None), model.schema.columns
    code = C(model)
    cells = [
        [code.literal(c, key) for key in row_keys(table, c, model.options).tolist()]
        for c in sorted(columns, key=lambda column: column.slot)
    ]
    codes = {value.label: value.code for value in model.schema.label.values}
    answers = [codes.get(label, unknown_code(model.schema)) for label in trained.predict(rows)]
    inputs = list(map(", ".join, zip(*cells, strict=True)))
    program = Program(trained.emit(), "m_input_t", "return m_predict(in);", inputs, answers)
    return Entry(OURS, trained.evaluate(split.test).accuracy, program)


def rows_on_chip(columns: int) -> int:
    """As many to run on a chip as fit in one of AVR's 32 KB arrays, up to 100."""
    return max(min(100, 8000 // columns), 1)


class Tuned:
    """scikit-learn at its best: the pruning and the encoding of categories are cross-validated."""

    def __init__(self, split: Split) -> None:
        cells = pd.concat([split.train, split.test]).drop(columns="label")
        numbers, words = cells.select_dtypes("number"), cells.select_dtypes(exclude="number")
        medians = numbers[: len(split.train)].astype(float).quantile(interpolation="lower")
        codes = [pd.factorize(column, sort=True)[0] + 1 for _, column in words.items()]
        one_hot = [np.eye(c.max() + 1)[c][:, np.unique(c)] if c.max() > 2 else c for c in codes]
        searches = []
        for encoded in [codes, one_hot][: 1 + bool(codes)]:
            matrix = np.column_stack([numbers.astype(float).fillna(medians), *encoded])
            tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
            search = GridSearchCV(tree, {"ccp_alpha": _PRUNING}, cv=KFold(3))
            searches.append((search.fit(matrix[: len(split.train)], split.train["label"]), matrix))
        search, matrix = max(searches, key=lambda pair: pair[0].best_score_)
        self.tree: Any = search.best_estimator_
        self.train, self.test = np.split(matrix, [len(split.train)])
        self.accuracy = float(self.tree.score(self.test, split.test["label"]))
        integer = narrowest_type(matrix.min(), matrix.max() + 1, signed=False)
        self.element = "float" if (matrix % 1).any() else f"{integer}_t"


def emlearn_header(model: Any, element: str, method: str = "inline") -> str:
    """emlearn asks for "less than" where the tree has "at most", and truncates for integers."""
    model = copy.deepcopy(model)
    for tree in getattr(model, "estimators_", [model]):
        cuts = tree.tree_.threshold
        above = np.nextafter(cuts.astype(np.float32), np.float32(np.inf))
        cuts[:] = above if element == "float" else np.ceil(cuts + 0.01)
    return str(emlearn.convert(model, method=method, dtype=element).save(name="m"))


def _exports(tuned: Tuned) -> Iterator[Entry]:
    tree, width = tuned.tree, tuned.test.shape[1]
    rows = tuned.test[: rows_on_chip(width)]
    inputs = [", ".join(f"{cell:.17g}" for cell in row) for row in rows]
    answers = tree.predict_proba(rows).argmax(1).tolist()

    def entry(name: str, header: str, element: str, call: str, cxx: bool = False) -> Entry:
        record = f"struct {{ {element} x[{width}]; }}"
        return Entry(name, tuned.accuracy, Program(header, record, call, inputs, answers, cxx))

    header = emlearn_header(tree, tuned.element)
    yield entry("emlearn", header, tuned.element, f"return m_predict(in->x, {width});")
    yield entry(INNER, header, tuned.element, f"return m_tree_0(in->x, {width});")
    likeliest = (
        f"double shares[{tree.n_classes_}]; score((double *)in->x, shares); int top = 0;"
        f"for (int c = 1; c < {tree.n_classes_}; c++) top = shares[c] > shares[top] ? c : top;"
    )
    yield entry("m2cgen", m2cgen.export_to_c(tree), "double", likeliest + "return top;")
    ported = micromlgen.port(tree).replace("#include <cstdarg>", "")  # AVR has no C++ library
    call = "Eloquent::ML::Port::DecisionTree tree; return tree.predict((float *)in->x);"
    yield entry("micromlgen", ported, "float", call, cxx=True)


def _ydf(split: Split) -> Entry:
    train, test = (
        frame.apply(lambda c: c.astype(float) if c.dtype.kind in "if" else c.fillna(""))
        for frame in split[:2]
    )
    with tempfile.TemporaryDirectory() as folder:
        train.to_parquet(Path(folder, "train.parquet"), index=False)
        test.to_parquet(Path(folder, "test.parquet"), index=False)
        printed = subprocess.check_output([*yggdrasil.COMMAND, "answer"], cwd=folder, text=True)
        header, predicted = Path(folder, "tree.h").read_text(), np.array(printed.split())
    codes = {
        enum: {name.lower(): int(code) for name, code in re.findall(r"k(\w+) = (\d+)", body)}
        for enum, body in re.findall(r"enum class (\w+) .*?\{(.*?)\}", header, re.DOTALL)
    }

    def cell(kind: str, value: Any) -> str:
        if kind in codes:
            return f"m::{kind}({codes[kind].get(value, 0)})"
        return "NAN" if np.isnan(value) else f"m::Instance::{kind}({value})"

    fields, rows = (
        re.findall(r"^ +(\w+) (f\d+);", header, re.MULTILINE),
        rows_on_chip(test.shape[1]),
    )
    records = test[:rows].to_dict("records")
    inputs = [", ".join(cell(kind, row[name]) for kind, name in fields) for row in records]
    answers = [codes["Label"][label] for label in predicted[:rows]]
    program = Program(header, "m::Instance", "return int(m::Predict(*in));", inputs, answers, True)
    return Entry("YDF", float((predicted == test["label"]).mean()), program)
