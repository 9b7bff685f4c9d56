"""The figures for events, in the words that `build` and `eval` share."""

from collections.abc import Iterator

from treegen.text import counted, percent
lazy from treegen.model.windows.events import EventCounts

_RULE_OF_THREE = 3  # if so many were to be expected, there would be none only one time in twenty


def event_lines(counts: EventCounts, rate: float | None, kind: str = "") -> Iterator[str]:
    """`kind` says which events they are, such as "held-out"."""
    events = counted(counts.caught + counts.missed, f"{kind} event".lstrip())
    yield f"F1 {percent(counts.f1)} on {events}: {counts.caught:,} caught, {counts.missed:,} missed"
    alarms = counted(counts.false_alarms, "false alarm")
    if counts.hours and not counts.false_alarms:
        most = _rounded(_RULE_OF_THREE / counts.hours)
        yield f"{alarms} in {_duration(counts.hours)}, so under {most} an hour at 95% confidence"
    elif counts.hours and (hourly := counts.false_alarms_per_hour) is not None:
        yield f"{alarms} in {_duration(counts.hours)}, which is {_rounded(hourly)} an hour"
    else:
        yield f"{alarms}; with a clock, or a build with --rate, they are also counted by the hour"
    if counts.delay is not None:
        seconds = f" ({_rounded(counts.delay / rate)} s)" if rate else ""
        samples = "1 sample" if counts.delay == 1 else f"{counts.delay:,.12g} samples"
        yield f"the median delay is {samples}{seconds} from an event's start"


def _duration(hours: float) -> str:
    if hours >= 2:
        return f"{_rounded(hours)} hours"
    minutes = 60 * hours
    return f"{_rounded(minutes)} minutes" if minutes >= 2 else f"{_rounded(60 * minutes)} seconds"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,.12g}"
