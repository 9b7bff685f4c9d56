"""Runs held-out recordings as streams, chooses the trigger on them, and counts their events."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats
from treegen.data.dataset import Dataset
from treegen.learn.training_set import TrainingSet
from treegen.learn.triggers import triggers_for
from treegen.learn.validation.folds import Fold
from treegen.learn.validation.held_out import HeldOut, inputs_for, table_of
from treegen.model.costs import cost_matrix
from treegen.model.decide import decide
from treegen.model.model import Model
from treegen.model.tree import Leaf
from treegen.model.windows.events import EventCounts, Trigger
from treegen.windows.events.matching import Matches, counts_of
from treegen.windows.events.stream import events_in
from treegen.windows.inputs import Inputs, staged

# Standard errors by which a trigger must beat that of the model being rebuilt, to replace it.
_TO_REPLACE = 1


class HeldOutEvents(NamedTuple):
    table: HeldOut
    counts: EventCounts
    trigger: Trigger  # the best on all the folds, for the model that is written


class _Stream:
    """One fold's held-out recordings, with the trees' answers for their windows."""

    def __init__(self, model: Model, inputs: Inputs) -> None:
        self.model, self.inputs = model, inputs
        decisions = decide(model, len(inputs.rows), inputs.keys)
        self._decisions = decisions._replace(confidences=np.zeros_like(decisions.confidences))

    def matches(self, trigger: Trigger) -> Matches:
        assert self.inputs.timeline is not None
        model = replace(self.model, trigger=trigger)
        return self.inputs.timeline.matches(staged(model, self.inputs, self._decisions).answers)


def held_out_events(
    training: TrainingSet, folds: Sequence[Fold], models: Sequence[Model | None]
) -> HeldOutEvents:
    """Each fold is answered with the trigger that is best on the others, never on itself."""
    data, blank = training.samples, training.blank
    assert blank.window is not None and blank.background is not None
    # A fold that could not be trained misses all its events.
    silent = replace(blank.without_stated, trees=(Leaf(blank.background, blank.root.counts),))
    streams = [
        _Stream(model or silent, inputs_for(model or silent, data, fold.held_out, fold.training))
        for fold, model in zip(folds, models, strict=True)
    ]
    triggers = triggers_for(blank)
    if _has_only_takes(data, blank.background):  # they cannot show what a long pause would miss
        triggers = [each for each in triggers if each.pause <= triggers[0].pause]
    matches = [[stream.matches(trigger) for trigger in triggers] for stream in streams]
    tallies = np.array([[_tally(each, training) for each in own] for own in matches])
    total = tallies.sum(0)
    chosen = [_best(total - own) for own in tallies]
    tables = (
        table_of(replace(stream.model, trigger=triggers[at]), data, stream.inputs)
        for stream, at in zip(streams, chosen, strict=True)
    )
    counts = counts_of(
        [own[at] for own, at in zip(matches, chosen, strict=True)], blank.window.rate
    )
    return HeldOutEvents(HeldOut.joined(tables), counts, _final(training, triggers, total))


def _has_only_takes(data: Dataset, background: int) -> bool:
    """Whether no recording holds two events."""
    assert data.recordings is not None
    firsts = events_in(data.recordings, data.labels, background).firsts
    return bool(np.diff(data.recordings[firsts]).all())


def _tally(matches: Matches, training: TrainingSet) -> tuple[int, float]:
    """The events caught, and what the misses and the false alarms cost under --cost."""
    label, background = training.blank.schema.label, training.blank.background
    costs = cost_matrix(label, training.options, np.ones(len(label.values), int))
    mistakes = costs[matches.missed, background].sum() + costs[background, matches.false].sum()
    return len(matches.delays), float(mistakes)


def _best(tallies: Floats) -> int:
    """The fewest mistakes for each event caught, which without --cost is the highest F1."""
    caught, mistakes = tallies.T
    return int(np.argmin(np.round((mistakes + 1) / (caught + 1), 9)))


def _final(training: TrainingSet, triggers: list[Trigger], tallies: Floats) -> Trigger:
    """A rebuild keeps its trigger, and so the device's timing, unless another is clearly better."""
    best, old = _best(tallies), training.job.old
    if old and training.keepable_trees and old.trigger in triggers:
        kept = tallies[triggers.index(old.trigger), 1]
        if kept - tallies[best, 1] <= _TO_REPLACE * math.sqrt(kept):
            return old.trigger
    return triggers[best]
