"""Learns a forest of the size that its rows support, or that --max-flash holds."""

import math

from treegen.arrays import Ints
from treegen.learn.boosting.ensemble import Ensemble
from treegen.learn.calibration import for_leads
from treegen.learn.recount import recounted
from treegen.learn.selection.answers import Answers, answered
from treegen.learn.training_set import TrainingSet, Trees
from treegen.model.model import CalibrationStep

# A forest's size is its count of tests.
_LEAST_SIZE, _LEAST_PER_CLASS = 100, 25  # since some patterns show nothing in a smaller forest
_LARGEST = 1_000  # about 13 KB; only --max-flash allows more
# Twice as many tests as the first allows gain about a point, and --max-flash asks for that too.
_ROWS_PER_TEST, _ROWS_PER_TEST_IN_BUDGET = 8, 1.5
_LEAST_BYTES = 10  # of flash that a test takes on any chip
_SHRINK = 0.99  # at least, between two measurements, so that the search ends


class ForestLearner:
    """Learns from some rows of a training set. `kept` holds the trees that it starts from."""

    def __init__(self, training: TrainingSet, rows: Ints, kept: Trees = ()) -> None:
        self._training, self._rows = training, training.open_rows(rows)
        read = training.model(kept).columns_read if kept else ()
        self.examples = training.forest_examples(self._rows, read)
        self.ensemble = Ensemble(self.examples.matrix, training.options, self.examples.rows, kept)
        options = training.options
        self.calibration = for_leads(training.job.calibration) if options.confidence else ()

    def learned(self) -> Trees:
        self.grown()
        return self.within_budget(self.calibration)

    def grown(self) -> Trees:
        """The forest before its code is measured, so it may not yet fit --max-flash."""
        options, (matrix, rows, features) = self._training.options, self.examples
        limit, rows_per_test = float(_LARGEST), float(_ROWS_PER_TEST)
        if options.max_flash is not None:
            limit = (options.max_flash - features) / _LEAST_BYTES
            rows_per_test = _ROWS_PER_TEST_IN_BUDGET
        size = max(len(rows) / rows_per_test, _LEAST_SIZE, _LEAST_PER_CLASS * matrix.classes)
        return self.ensemble.learn(size, max(min(limit, options.max_leaves or math.inf), 0)).roots()

    def held_out(self) -> Answers | None:
        """What such forests answer for rows that they have not seen, if any can be spared."""
        training = self._training
        if not (folds := training.folds(training.matrix.rows)):
            return None
        forests = (ForestLearner(training, fold.training).grown() for fold in folds)
        models = [training.model(trees or training.blank.trees) for trees in forests]
        return answered(models, training.matrix, folds)

    def within_budget(self, calibration: tuple[CalibrationStep, ...]) -> Trees:
        """Prunes the forest until its compiled code fits, or until it is no forest."""
        ensemble, budget = self.ensemble, self._training.options.max_flash
        while len(trees := ensemble.roots()) > 1 and budget is not None:
            if (flash := self.flash(trees, calibration)) <= budget:
                break
            # Not all of the flash is the tests', so this closes in from above.
            fixed = min(self.examples.flash, budget / 2)
            ensemble.prune(ensemble.size * min((budget - fixed) / (flash - fixed), _SHRINK))
        return trees

    def flash(self, trees: Trees, calibration: tuple[CalibrationStep, ...]) -> int:
        """The trees first get their counts of rows, by which the categories are numbered."""
        counted = [recounted(root, self._training.matrix, self._rows) for root in trees]
        return self._training.flash(counted, calibration)
