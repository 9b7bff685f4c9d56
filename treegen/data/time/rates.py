"""Compares the sample rates of logs with each other, and with that of a model."""

from collections.abc import Mapping
from statistics import median_low
from typing import NamedTuple

from treegen.errors import InputError
from treegen.messages import Message, attention, note
from treegen.text import counted, quoted

_SAME_RATE = 1.1  # a sensor's clock may be several percent off, and a logger loses samples


class Rates(NamedTuple):
    """What the clocks of a log's files show."""

    periods: Mapping[str, float] = frozendict()  # by file, the seconds between samples
    coarse: frozenset[str] = frozenset()  # files in which most samples have the time of the last
    steps: Mapping[str, float] = frozendict()  # in place of `periods`, where the unit is unknown

    def common(self, before: float | None = None) -> float | None:
        """The files' rate in Hz. They must agree, or their features would not.

        `before` is the rate of an existing model.
        """
        if not self.periods:
            return None
        usual, example = median_low((1 / period, name) for name, period in self.periods.items())
        if name := self._other_than(usual):
            # The lowest rate needs no sample that was never recorded.
            lowest = before or rounded(1 / max(self.periods.values()))
            raise InputError(
                f"The files have different sample rates: {self._words(name)} in {quoted(name)}, "
                f"but {rate_words(usual)} in {quoted(example)}. A window must span the same time "
                f"in all. {self._advice(lowest, ', or with the rate of the firmware')}"
            )
        return rounded(usual)

    def require(self, rate: float) -> None:
        """`rate` is that of an existing model."""
        if name := self._other_than(rate):
            raise InputError(
                f"{quoted(name)} has a sample rate of {self._words(name)}, but the model learned "
                f"from {rate_words(rate)}. {self._advice(rate, ', here or in the build')}"
            )

    def on_coarse_clocks(self, rate: float) -> list[Message]:
        """A warning if a file is taken to have the rate of --rate, although its clock disagrees."""
        coarse = Rates({name: self.periods[name] for name in self.periods if name in self.coarse})
        if (name := coarse._other_than(rate)) is None:
            return []
        text = (
            f"the clock of {quoted(name)} shows about {self._words(name)}, but it is too coarse to "
            f"resample by, so the file is taken to have {rate_words(rate)}. Correct --rate, or "
            "leave the file out"
        )
        return [attention(text)]

    def on_unknown_unit(self) -> list[Message]:
        """A warning if the rates differ, although the clock does not tell what they are."""
        files = sorted(self.steps, key=self.steps.__getitem__)
        if not files or is_same_rate(fast := self.steps[files[0]], slow := self.steps[files[-1]]):
            return []
        text = (
            f"the clock advances by {fast:.3g} for each sample in {quoted(files[0])}, but by "
            f"{slow:.3g} in {quoted(files[-1])}, so their rates seem to differ. Its unit is "
            "unknown, so they cannot be resampled. Give only files of one rate, or give the clock "
            "a name such as time_ms"
        )
        return [attention(text)]

    def _other_than(self, rate: float) -> str | None:
        return next((n for n, p in self.periods.items() if not is_same_rate(rate, 1 / p)), None)

    def _words(self, name: str) -> str:
        return rate_words(1 / self.periods[name])

    def _advice(self, rate: float, more: str) -> str:
        if any(not is_same_rate(rate, 1 / self.periods[name]) for name in self.coarse):
            return "The clock is too coarse to resample by, so give only files of one rate."
        return f"Resample with --rate {rate:g}{more}."


def on_resampling(former: list[float], rate: float) -> list[Message]:
    """`former` has the rate of each recording that was resampled."""
    if not former:
        return []
    low, high = rate_words(min(former)), rate_words(max(former))
    before = low if low == high else f"{low} to {high}"
    recordings = counted(len(former), "recording")
    return [note(f"resampled {recordings} of {before} at an even {rate_words(rate)}")]


def is_same_rate(one: float, other: float) -> bool:
    return max(one, other) <= _SAME_RATE * min(one, other)


def rounded(rate: float) -> float:
    """A measured rate has three digits. One that is exactly whole, as 22,050 Hz is, has all."""
    return float(round(rate)) if abs(rate - round(rate)) < 1e-7 * rate else float(f"{rate:.3g}")


def rate_words(rate: float) -> str:
    return f"{rounded(rate):g} Hz"
