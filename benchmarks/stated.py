"""The stated accuracy against that on rows which the build never saw."""

import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from unittest import mock

import numpy as np

import treegen
from benchmarks import tables
from benchmarks.report import print_table
from benchmarks.run import Run
from treegen.data.dataset import Dataset
from treegen.learn.job import Job
from treegen.learn.training_set import TrainingSet, training_sets
from treegen.learn.validation import cross_validation

_SPLITS = 3  # of a small table


def compare(run: Run) -> None:
    rows = []
    for name, searches_fully in {"as built": False, "folds that search in full": True}.items():
        with ProcessPoolExecutor() as pool:
            measured = pool.map(partial(_measured, searches_fully=searches_fully), run.tables)
            errors, seconds = np.array(list(measured)).T
        cells = f"{errors.mean():+.1f}", f"{np.abs(errors).mean():.1f}", f"{seconds.sum():.0f}"
        rows.append([name, *cells])
    heads = ["validation", "stated less true, in points", "mean distance", "CPU seconds"]
    print_table("The stated accuracy", heads, rows)


def _measured(path: Path, searches_fully: bool) -> tuple[float, float]:
    """The mean error of the figure on a table's splits, and the mean time of a training."""
    warnings.simplefilter("ignore")
    found = []

    def with_search(data: Dataset, job: Job) -> list[TrainingSet]:
        return training_sets(data, replace(job, quick=False) if searches_fully else job)

    with mock.patch.object(cross_validation, "training_sets", with_search):
        for split in islice(tables.splits(path), _SPLITS):
            start = time.process_time()
            model = treegen.train(split.train, "label")
            seconds = time.process_time() - start
            error = model.estimate.accuracy - model.evaluate(split.test).accuracy
            found.append((100 * error, seconds))
    return tuple(np.mean(found, axis=0))
