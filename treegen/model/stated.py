"""Rules that people state."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from treegen.errors import InputError
from treegen.model.schema import Schema
from treegen.model.tree import Region


@dataclass(frozen=True, eq=False)
class Rule:
    """Every input in the region gets this class or, if the rule forbids it, does not."""

    text: str
    region: Region
    label: int
    forbids: bool = False


def stated_rules(texts: Sequence[str], schema: Schema) -> tuple[Rule, ...]:
    if texts:
        raise InputError("--rule is not supported yet.")
    return ()
