"""The parts of boosting, each against what it would be without."""

from pathlib import Path

import numpy as np
import pytest

from tests.learn.boosting.tables import slanted
from tests.support.tables import write
from treegen.data.dataset import build_dataset
from treegen.data.matching import read_for_training
from treegen.learn.boosting.ensemble import Ensemble
from treegen.learn.boosting.softmax import POINTS, Softmax
from treegen.learn.matrix import Matrix
from treegen.model.decide import points
from treegen.model.model import Model
from treegen.model.options import Options

OPTIONS = Options(trees=100)


def coded(rows):
    write(rows)
    return Matrix(build_dataset(read_for_training([Path("t.csv")], OPTIONS, None), OPTIONS, None))


def log_loss(matrix, ensemble, rows):
    model = Model("t", matrix.schema, ensemble.roots())
    totals = points(model, len(rows), {at: matrix.keys(at, rows) for at in model.columns_read})[0]
    odds = np.exp(totals / POINTS)
    return -np.log(odds[matrix.labels[rows], np.arange(len(rows))] / odds.sum(0)).mean()


def test_growing_past_the_size_and_pruning_beats_stopping_there():
    matrix = coded(slanted(6000, classes=5))
    training, held_out = matrix.rows[::2], matrix.rows[1::2]
    stopped = Ensemble(matrix, OPTIONS, training)
    stopped.grow(60)
    stopped.refit()
    pruned = Ensemble(matrix, OPTIONS, training).learn(120, limit=60)
    assert pruned.size <= 60 <= stopped.size
    assert log_loss(matrix, pruned, held_out) < 0.9 * log_loss(matrix, stopped, held_out)


def test_a_sample_of_a_large_table_keeps_every_rare_row(monkeypatch):
    monkeypatch.setattr("treegen.learn.boosting.softmax._MOST_ROWS", 300)
    rows = slanted(2000)
    matrix = coded(rows + [row | {"label": "rare"} for row in rows[:7]])
    softmax = Softmax(matrix, OPTIONS, matrix.rows)
    assert len(softmax.rows) <= 300
    assert matrix.counts(softmax.rows)[2] == 7
    shares = np.bincount(softmax.truths, softmax.weights) / len(softmax.rows)
    assert shares == pytest.approx(matrix.counts(matrix.rows) / len(matrix.rows))
