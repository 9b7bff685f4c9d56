"""What a model of events holds besides its trees: when it answers, and how well that went."""

from typing import Any, NamedTuple


class Trigger(NamedTuple):
    """It turns the trees' answers for overlapping windows into one answer for each event."""

    threshold: int  # windows in a row that must show an event's class before it is answered
    pause: int  # windows in a row that must then show something else before any event is

    @property
    def words(self) -> str:
        threshold, pause = (f"{n} windows in a row" if n > 1 else "1 window" for n in self)
        return (
            f"an event is answered once it has shown in {threshold}; the next one, after it has "
            f"been gone for {pause}"
        )


class EventCounts(NamedTuple):
    caught: int
    missed: int
    false_alarms: int
    delay: float | None  # the median, in samples from an event's first; None if none was caught
    hours: float | None  # of the stream; None if its sample rate is unknown

    @property
    def f1(self) -> float:
        """It is 1 for a stream with no event and no false alarm, since nothing went wrong."""
        mistakes = self.missed + self.false_alarms
        return 2 * self.caught / (2 * self.caught + mistakes) if mistakes else 1.0

    @property
    def false_alarms_per_hour(self) -> float | None:
        return self.false_alarms / self.hours if self.hours else None

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"f1": self.f1, "false_alarms_per_hour": self.false_alarms_per_hour}
