"""Measures how far a window's features usually lie from those of its like in other recordings."""

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.matrix import Matrix

_NEIGHBOURS = 3  # one alone lost half a point on logs
_MOST_COMPARED = 300  # windows of each class, among which the neighbours are sought
# With so many takes of a class, a window's own neighbours count as much as those of all classes.
# Fewer takes are often alike by chance.
_TAKES_TO_TRUST = 20
_MOST_BORROWED = 4  # times the class's own differences, so that a loud class blurs no quiet ones


def usual_differences(matrix: Matrix, rows: Ints, keys: Ints) -> Floats:
    """By feature and row, as `keys` is. The rows are ascending, and so grouped by class.

    A class may consist of several tight clusters, so its standard deviation would be too much.
    """
    assert matrix.log is not None
    classes = matrix.by_class(rows)
    points = matrix.levels[:, rows].T.astype(float)
    points /= np.maximum(points.std(0), 1)
    differences = np.zeros(keys.shape)
    for some in classes:
        for nearest in (neighbours := some[_nearest(matrix, rows[some], points[some])]).T:
            differences[:, some] += abs(keys[:, nearest] - keys[:, some]) / neighbours.shape[1]
    # Medians, so that one odd recording does not blur all the others.
    overall = np.median(differences, 1, keepdims=True)
    for some in classes:
        own = differences[:, some]
        borrowed = np.minimum(overall, _MOST_BORROWED * np.median(own, 1, keepdims=True))
        share = _TAKES_TO_TRUST / (_TAKES_TO_TRUST + len(np.unique(matrix.log.takes[rows[some]])))
        differences[:, some] = own ** (1 - share) * borrowed**share
    return differences


def _nearest(matrix: Matrix, rows: Ints, points: Floats) -> Ints:
    """For each of one class's rows, the places of the nearest others among them.

    They are of another group if possible, or else of another take.
    """
    assert matrix.log is not None
    compared = np.arange(0, len(rows), len(rows) // _MOST_COMPARED + 1)
    distances = (points[compared] ** 2).sum(1) - 2 * points @ points[compared].T
    further_than_any = np.ptp(distances) + 1
    for units in (matrix.groups, matrix.log.takes, matrix.rows):
        if units is not None:
            distances += further_than_any * (units[rows, None] == units[rows[compared]])
    count = min(_NEIGHBOURS, len(compared) - 1)
    # The nearest are taken one at a time, which is quicker than sorting them all.
    nearest, distances = np.empty((len(rows), count), int), distances.round(6)
    for own in nearest.T:
        own[:] = distances.argmin(1)
        distances[np.arange(len(rows)), own] = np.inf
    return compared[nearest]
