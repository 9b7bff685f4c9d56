"""From a table to the coded rows that a training takes."""

from dataclasses import replace

from treegen.data.dataset import Dataset, build_dataset
from treegen.data.encode import row_keys
from treegen.data.sketch import sketch_of
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.job import Job
from treegen.model.keys import MISSING
from treegen.model.model import Model, Sketch
from treegen.model.naming import named
from treegen.model.ranges import with_ranges
from treegen.text import counted, quoted
lazy from treegen.windows.requirements import require_windows


def coded(table: Table, job: Job) -> Dataset:
    """Each column and value also gets its name and code in the generated files."""
    data = build_dataset(table, job.options, job.old)
    data = replace(data, schema=with_ranges(named(data.schema, job.name), job.options, job.old))
    if (name := job.options.background) is not None:
        unlabelled = int((row_keys(table, data.schema.label, job.options) == MISSING).sum())
        _refuse_blank_background(data, name, unlabelled)
    if job.options.window is not None:
        require_windows(data, job.options, job.old)
    return data


def _refuse_blank_background(data: Dataset, name: str, unlabelled: int) -> None:
    """People often label only the events. But a blank may also mean that nobody looked."""
    if unlabelled and not (data.labels == data.schema.label.key(name)).any():
        raise InputError(
            f"--background: no row has the class {quoted(name)}, and {counted(unlabelled, 'row')} "
            f"with no label would be skipped. If nothing happens in those, label them "
            f"{quoted(name)}.",
            "--background",
        )


def with_table_facts(model: Model, table: Table, data: Dataset, job: Job) -> Model:
    """Adds what the next build must know of the table, and of how it was read."""
    is_named = job.options.label or table.added_label
    facts = replace(
        model.training,
        left_out=data.left_out,
        positions=() if table.has_header else tuple(table.positions),
        label_guessed=job.old.training.label_guessed if job.old else not is_named,
        sketch=_sketch(model, data, job),
    )
    return replace(model, training=facts)


def _sketch(model: Model, data: Dataset, job: Job) -> Sketch | None:
    """A model of an earlier release has none, and gets none while it is up to date."""
    old = None if job.fresh else job.old
    is_same = old and (old.training.digest, old.options) == (model.training.digest, model.options)
    if old and is_same and old.training.sketch is None:
        return None
    return sketch_of(data, is_windowed=model.window is not None)
