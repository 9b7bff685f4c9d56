"""Matches the answers on a stream with its events, by the one rule behind every figure.

An answer catches an event of its class if it comes between the event's first sample and one window
after its last. Any other answer of an event class is a false alarm, a second one for an event too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.model.windows.events import EventCounts
from treegen.windows.events.stream import Events, Stream, events_in


class Matches(NamedTuple):
    # For each window, the class that it should have answered. Each event has one window: the one
    # that caught it, or else one that could have.
    truths: Ints
    catches: Ints  # for each event, the window that caught it, or -1
    missed: Ints  # the class of each event that no answer caught
    false: Ints  # the class of each false alarm
    delays: Ints  # for each caught event, the samples from its first to the answer
    samples: int  # how many have a label


class Timeline(NamedTuple):
    """When a stream's windows end, and when each of its events may be answered."""

    ends: Ints  # each window's last sample
    quiet: Ints  # each window's class if no event claims it: the background, or below 0 for none
    events: Events
    deadlines: Ints  # for each event, the last sample at which an answer catches it
    background: int
    samples: int  # how many have a label

    @classmethod
    def of(cls, stream: Stream, ends: Ints, background: int, length: int) -> Timeline:
        recordings, labels = stream.recordings, stream.labels
        events = events_in(recordings, labels, background)
        last_samples = recordings.searchsorted(recordings[events.lasts], "right") - 1
        deadlines = np.minimum(events.lasts + length, last_samples)
        quiet = np.where(labels[ends] < 0, labels[ends], background)
        is_recorded = np.diff(stream.rows, prepend=-1) > 0  # padding would flatter the hourly rate
        return cls(
            ends, quiet, events, deadlines, background, int((labels[is_recorded] >= 0).sum())
        )

    def matches(self, answers: Ints) -> Matches:
        """`answers` has what `push` gave for each window."""
        firsts, lasts, labels = self.events
        truths = self.quiet.copy()
        alarms = np.flatnonzero((answers >= 0) & (answers != self.background))
        times, unclaimed = self.ends[alarms], dict(enumerate(answers[alarms].tolist()))
        lows, highs = times.searchsorted(firsts), times.searchsorted(self.deadlines, "right")
        in_time = list(map(range, lows.tolist(), highs.tolist(), strict=True))
        catches = np.full(len(labels), -1)
        for event, label in enumerate(labels.tolist()):
            alarm = next((at for at in in_time[event] if unclaimed.get(at) == label), None)
            if alarm is not None:
                del unclaimed[alarm]
                catches[event] = alarms[alarm]
        is_caught = catches >= 0
        truths[catches[is_caught]] = labels[is_caught]
        # An answer where nothing is labelled may be right or wrong, so it is not counted.
        false = alarms[truths[alarms] == self.background]
        for event in np.flatnonzero(~is_caught).tolist():
            # An answer of the wrong class is blamed first, which shows what was taken for what.
            low, high = self.ends.searchsorted([firsts[event], self.deadlines[event] + 1])
            by_nearness = low + abs(self.ends[low:high] - lasts[event]).argsort(kind="stable")
            windows = [*alarms[lows[event] : highs[event]], *by_nearness]
            if (window := next((at for at in windows if truths[at] == self.quiet[at]), -1)) >= 0:
                truths[window] = labels[event]
        delays = self.ends[catches[is_caught]] - firsts[is_caught]
        return Matches(truths, catches, labels[~is_caught], answers[false], delays, self.samples)


def counts_of(streams: Sequence[Matches], rate: float | None) -> EventCounts:
    delays = np.concatenate([each.delays for each in streams])
    samples = sum(each.samples for each in streams)
    return EventCounts(
        caught=len(delays),
        missed=sum(len(each.missed) for each in streams),
        false_alarms=sum(len(each.false) for each in streams),
        delay=float(np.median(delays)) if len(delays) else None,
        hours=samples / rate / 3600 if rate else None,
    )
