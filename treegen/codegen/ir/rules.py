"""The body of the function that holds a model's learned rules."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from treegen.codegen.ir import forest, statements
from treegen.codegen.ir.conditions import Field, is_constant
from treegen.codegen.ir.statements import If, Line
from treegen.model.model import Model


class LearnedRules(NamedTuple):
    guards: list[Line]  # the checks of the input that all trees share
    blocks: list[list[Line]]  # one for each tree

    @property
    def reads_input(self) -> bool:
        lines = chain(self.guards, *self.blocks)
        return any(isinstance(each, If) and not is_constant(each.condition) for _, each in lines)


def learned_rules(model: Model, fields: Sequence[Field]) -> LearnedRules:
    """One tree returns its answer from each leaf. Several trees add up points instead."""
    if model.is_forest:
        blocks = [list(block) for block in forest.blocks(model, fields)]
        return LearnedRules(list(forest.guards(model, fields)), blocks)
    return LearnedRules([], [list(statements.tree(model.root, fields, model.admitted, {}))])
