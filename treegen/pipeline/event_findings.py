"""What a build found about a log's events that the user must act on."""

from collections.abc import Iterator

import numpy as np

from treegen.data.dataset import Dataset
from treegen.messages import Message, attention
from treegen.model.flags import as_arguments
from treegen.model.model import Model
from treegen.model.windows.events import EventCounts
from treegen.text import counted, listed, printable, quoted
from treegen.windows.lengths import classes_in_bursts

USEFUL_F1 = 0.5  # below it there are more than two mistakes for each event caught
_LEAST_BACKGROUND = 0.2  # of the samples; with takes, the events' own margins count against it


def on_events(model: Model, samples: Dataset) -> Iterator[Message]:
    """Without --background, it looks for classes that seem to be events."""
    if model.background is not None:
        if (estimate := model.training.estimate) and estimate.events:
            yield from _on_the_counts(estimate.events)
        yield from _on_the_background(samples, model.background)
    elif model.window is not None:
        yield from _on_bursts(samples, model.window.length)


def _on_the_background(samples: Dataset, background: int) -> Iterator[Message]:
    quiet = int((samples.labels == background).sum())
    if quiet < _LEAST_BACKGROUND * len(samples.labels):
        yield attention(
            f"only {quiet:,} of the {len(samples.labels):,} samples are background. A stream is "
            "mostly background, so its false alarms will weigh far more than they do in these "
            "figures. Record more of what the device meets between the events"
        )


def _on_the_counts(counts: EventCounts) -> Iterator[Message]:
    if counts.f1 < USEFUL_F1:
        yield attention(
            f"on held-out recordings the model caught {counts.caught:,} of "
            f"{counted(counts.caught + counts.missed, 'event')}, with "
            f"{counted(counts.false_alarms, 'false alarm')}. Check the labels, and that an event "
            "fits the --window. --trees, or more events to learn from, may help"
        )


def _on_bursts(samples: Dataset, length: int) -> Iterator[Message]:
    if bursts := classes_in_bursts(samples, length):
        classes = samples.schema.classes
        commonest = printable(classes[int(np.bincount(samples.labels).argmax())])
        yield attention(
            f"the samples of {listed((quoted(classes[at]) for at in bursts), 5)} come in bursts of "
            f"under two windows, which the device's windows will often miss or cut. For events, "
            f"use {as_arguments({'background': commonest})}. If they are separate takes, give each "
            "a file of its own"
        )
