"""Prints the features' steps as statements, in any language that a `Syntax` describes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from treegen.codegen.ir.syntax import Syntax
from treegen.model.windows.steps import FOLDS, Step, in_order
from treegen.model.windows.window import unique

_NATIVE = 32  # bits; nothing is computed in fewer, so integer promotion never matters


class StepPrinter:
    """`sample` writes a step that reads the sample, and `prefix` starts the helpers' names.

    If the window `overlaps` others, the steps that they share are printed apart from the rest.
    """

    def __init__(
        self,
        features: Iterable[Step],
        syntax: Syntax,
        sample: Callable[[Step], str],
        prefix: str,
        overlaps: bool,
    ) -> None:
        self.steps, self._syntax = in_order(features), syntax
        self._sample, self._prefix = sample, prefix
        self._shared = [s for s in self.steps if overlaps and s.ticks and s.is_shared]
        self._own = [s for s in self.steps if s.ticks and not (overlaps and s.is_shared)]
        self._overlaps = overlaps
        # A shared step gets a variable, or the loop over the windows would compute it for each.
        terms = {
            arg: f"term_{step.name or arg.op}"
            for step in self._own
            for arg in step.args
            if overlaps and arg.ticks and arg.is_shared
        }
        taken: set[str] = set()
        self.names: dict[Step, str] = {}
        for step in self.steps:
            name = step.name or terms.get(step, "")
            if prefix and name.startswith(prefix):  # it could hide one of the file's functions
                self.names[step] = unique(f"the_{name}", taken)
            elif name:
                self.names[step] = unique(name, taken)

    @property
    def state(self) -> list[Step]:
        """The steps that are kept between samples, once for the whole stream."""
        return _kept(self._shared if self._overlaps else self._own)

    @property
    def folds(self) -> list[Step]:
        """The steps that are kept between samples for each of the windows that overlap."""
        return _kept(self._own) if self._overlaps else []

    def type(self, bits: int) -> str:
        return self._syntax.types.get(bits, "")

    def helper_bits(self, op: str) -> int:
        """The width of a helper's arguments, or 0 if nothing calls it."""
        widths = [max(arg.bits, _NATIVE) for s in self.steps if s.op == op for arg in s.args]
        return max(widths, default=0)

    def start(self) -> list[str]:
        """The statements that reset the folds at the first sample of a window."""
        kept = _kept(self._own)
        firsts = ((s, {"sum": 0, "least": s.high, "greatest": s.low}.get(s.op)) for s in kept)
        return [self._assigned(fold, str(first)) for fold, first in firsts if first is not None]

    def before_windows(self) -> list[str]:
        """The statements that compute what overlapping windows share, once for each sample."""
        return list(self._taken(self._shared))

    def after_windows(self) -> list[str]:
        """The statements that keep shared values for the next sample, once all have read them."""
        return list(self._remembered(self._shared))

    def each_sample(self, period: int = 1) -> Iterator[str]:
        """What a window runs every `period` samples, with what has twice the period nested."""
        steps = [step for step in self._own if _period(step) == period]
        yield from self._taken(steps)
        if any(_period(step) > period for step in self._own):
            mask = 2 * period - 1
            yield from self._syntax.if_block(
                f"(at & {mask}) == {mask}", self.each_sample(2 * period)
            )
        yield from self._remembered(steps)

    def end(self) -> list[str]:
        """The declarations of the variables that the features share, at the window's end."""
        return [self._let(step) for step in self.names if step.ticks is None]

    def value(self, step: Step, bits: int) -> str:
        """An expression for the step, in the type of that many bits."""
        return _bare(self._operand(step, bits))

    def result(self, step: Step) -> str:
        """An expression for a feature, in the exact type of its field."""
        if step.bits >= _NATIVE or not self._syntax.types:
            return self.value(step, step.bits)
        text = self._operand(step, step.bits if _is_state(step) else _NATIVE)
        is_exact = _is_state(step) and self.type(step.bits) == self._syntax.int16
        return _bare(text if is_exact else self._syntax.cast.format(text, type=self._syntax.int16))

    def _taken(self, steps: list[Step]) -> Iterator[str]:
        """Computes the series among these steps, and adds their values to the folds."""
        yield from (self._let(s) for s in steps if s in self.names and not _is_state(s))
        guarded: dict[str, list[str]] = defaultdict(list)
        for fold in (step for step in steps if step.op in FOLDS):
            guarded[self._guard(fold)] += self._fold_update(fold)
        for guard, lines in sorted(guarded.items()):
            yield from self._syntax.if_block(guard, lines) if guard else lines

    def _remembered(self, steps: list[Step]) -> Iterator[str]:
        for step in steps:
            if step.op == "previous":
                yield self._assigned(step, self.value(step.args[0], step.bits))

    def _guard(self, fold: Step) -> str:
        """The condition on the position under which a fold takes a value, or "" for always."""
        own, series = fold.positions, fold.args[0].positions
        is_late, is_cut = own[0] >= own.step, own[-1] < series[-1]
        if is_late and is_cut:
            return self._syntax.between.format(own[0], own[-1] + 1)
        return f"at >= {own[0]}" if is_late else f"at < {own[-1] + 1}" if is_cut else ""

    def _fold_update(self, fold: Step) -> list[str]:
        (series,) = fold.args
        stored = self._assigned(fold, self.value(series, fold.bits))
        if fold.op == "last":
            return [stored]
        if fold.op != "sum":
            bits, sign = max(fold.bits, _NATIVE), "<" if fold.op == "least" else ">"
            new, best = self._operand(series, bits), self._operand(fold, bits)
            return self._syntax.if_block(f"{new} {sign} {best}", [stored])
        if fold.bits >= _NATIVE or not self._syntax.types:
            return [self._assigned(fold, self.value(series, fold.bits), "+=")]
        total = Step("+", (fold, series), fold.low, fold.high)
        return [self._assigned(fold, self.value(total, fold.bits))]

    def _assigned(self, step: Step, value: str, operator: str = "=") -> str:
        return self._syntax.assignment(self._member(step), value, operator)

    def _member(self, step: Step) -> str:
        is_in_folds = self._overlaps and not step.is_shared
        return (self._syntax.folds if is_in_folds else self._syntax.state).format(self.names[step])

    def _let(self, step: Step) -> str:
        bits = max(step.bits, _NATIVE)
        value = _bare(self._converted(*self._computed(step), bits))
        return self._syntax.let.format(self.names[step], value, type=self.type(bits))

    def _operand(self, step: Step, bits: int) -> str:
        if step.op == "number":
            return str(step.low)
        if _is_state(step):
            return self._converted(self._member(step), step.bits, bits)
        if step in self.names:
            return self._converted(self.names[step], max(step.bits, _NATIVE), bits)
        return self._converted(*self._computed(step), bits)

    def _converted(self, text: str, given: int, wanted: int) -> str:
        if self.type(given) == self.type(wanted):
            return text
        return self._syntax.cast.format(text, type=self.type(wanted))

    def _computed(self, step: Step) -> tuple[str, int]:
        """An expression and the bits of its type. 0 bits means that it always needs a cast."""
        if step.op == "position":
            return "at", 0
        if step.op == "sample":
            return self._sample(step), step.bits if step.low < -(2**15) else 0
        if step.op == "fixed":
            exponent, bits = (arg.low for arg in step.args)
            return f"{self._prefix}fixed({self._sample(step)}, {exponent}, {bits})", _NATIVE
        if step.op in ("root", "ratio"):
            arguments = (self.value(arg, self.helper_bits(step.op)) for arg in step.args)
            return f"{self._prefix}{step.op}({', '.join(arguments)})", _NATIVE
        bits = max(_NATIVE, *(each.bits for each in (step, *step.args)))
        operands = [self._operand(arg, bits) for arg in step.args]
        form = self._syntax.operations.get(step.op, f"({{0}} {step.op} {{1}})")
        bare = [_bare(text) for text in operands]
        return form.format(*operands, bare=bare, type=self.type(bits)), bits


def _is_state(step: Step) -> bool:
    return step.op == "previous" or step.op in FOLDS


def _kept(steps: Iterable[Step]) -> list[Step]:
    """Those that are kept between samples, narrowest first, which saves flash on small chips."""
    return sorted(filter(_is_state, steps), key=lambda step: step.bits)


def _period(step: Step) -> int:
    return step.positions.step


def _bare(text: str) -> str:
    """The expression without any brackets that enclose all of it."""
    depth = 0
    for at, each in enumerate(text):
        depth += (each == "(") - (each == ")")
        if not depth:
            return text[1:-1] if at and at == len(text) - 1 else text
    return text
