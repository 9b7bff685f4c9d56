"""Prints the stages after the trees, in any language that a `Syntax` describes."""

from collections.abc import Callable, Iterable, Sequence

from treegen.codegen.ir.syntax import Syntax
from treegen.model.windows.stages import (
    Action,
    Assign,
    ClassValue,
    Increment,
    Operand,
    Stage,
    Variable,
    When,
)


class StagePrinter:
    """`label` writes a class, or no answer, in the language."""

    def __init__(
        self, stages: Sequence[Stage], syntax: Syntax, label: Callable[[int | None], str]
    ) -> None:
        self._stages, self._syntax, self._label = stages, syntax, label
        self.variables = [variable for stage in stages for variable in stage.variables]

    def summaries(self, no_answer: str) -> list[str]:
        return [stage.summary.format(no_answer=no_answer) for stage in self._stages]

    def start(self, variable: Variable) -> str:
        """The variable's initial value."""
        return self._operand(variable.start) if variable.holds_class else str(variable.start)

    def on_answer(self) -> list[str]:
        return self._lines(action for stage in self._stages for action in stage.on_answer)

    def on_spoiled(self) -> list[str]:
        return self._lines(action for stage in self._stages for action in stage.on_spoiled)

    def _lines(self, actions: Iterable[Action]) -> list[str]:
        syntax, lines = self._syntax, []
        for action in actions:
            match action:
                case Assign(variable, value):
                    lines.append(syntax.assignment(self._operand(variable), self._operand(value)))
                case Increment(variable):
                    lines.append(syntax.increment.format(self._operand(variable)))
                case When(left, operator, right, then, otherwise):
                    condition = f"{self._operand(left)} {operator} {self._operand(right)}"
                    if right == ClassValue(None):  # linters want their language's own test for it
                        condition = syntax.is_answer.format(
                            self._operand(left), none=self._label(None)
                        )
                    lines += syntax.if_block(condition, self._lines(then), self._lines(otherwise))
        return lines

    def _operand(self, operand: Operand) -> str:
        if isinstance(operand, int):
            return self._syntax.byte.format(operand)
        if isinstance(operand, ClassValue):
            return self._label(operand.label)
        return self._syntax.outputs.get(operand) or self._syntax.state.format(operand.name)
