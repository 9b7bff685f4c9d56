"""Training sets, for tests of the learner's parts."""

from treegen.learn.job import Job
from treegen.learn.training_set import training_sets
from treegen.library.tables import Frame
from treegen.model.options import Options
from treegen.pipeline.coding import coded


def training_set(rows, old=None, **options):
    job = Job("t", Options.of({"label": "label", **options}), old)
    (found,) = training_sets(coded(Frame(rows).for_training(job.options, old), job), job)
    return found
