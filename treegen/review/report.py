"""A difference in words, for a terminal or a pull request."""

from __future__ import annotations

import re
from typing import NamedTuple

from treegen.model.schema import Label
from treegen.model.wording import NO_ANSWER_WORD
from treegen.review.diff import Change, Difference, Effect
from treegen.text import counted, printable, shortened

_MARKDOWN_RULES = 30  # with the cuts below, well within the 65,536 characters of a GitHub comment


class Wording(NamedTuple):
    when: str
    old: str
    new: str
    example: str
    effect: Effect | None


def verdict(difference: Difference) -> str:
    if not difference.changes:
        return "The rules are equivalent: every input gets the same answer."
    return f"The answer changes in {counted(len(difference.changes), 'region')}."


def effect_words(effect: Effect) -> str:
    changed, fixed, broken = effect
    return f"{counted(changed, 'row')} changed: {fixed:,} fixed, {broken:,} broken"


def worded(difference: Difference, change: Change) -> Wording:
    cells = difference.example(change, whole=False).items()
    example = ", ".join(
        printable(f"{name} = {'?' if cell is None else cell}") for name, cell in cells
    )
    return Wording(
        difference.when(change),
        _answer(change.old),
        _answer(change.new),
        example or "any input",
        change.effect,
    )


def _answer(label: Label | None) -> str:
    return NO_ANSWER_WORD if label is None else printable(label)


def markdown(difference: Difference) -> str:
    from treegen.templating import render  # a plain diff starts faster without Jinja

    return render(
        "markdown/diff.md",
        name=difference.new.name,
        verdict=verdict(difference),
        interface=difference.interface,
        rows=counted(difference.rows, "row"),
        effect=difference.effect and effect_words(difference.effect),
        changes=[worded(difference, change) for change in difference.changes[:_MARKDOWN_RULES]],
        hidden=max(len(difference.changes) - _MARKDOWN_RULES, 0),
        most=_MARKDOWN_RULES,
        code=_code,
    )


def _code(text: str, most: int = 300) -> str:
    """A code span, in which nothing is markup, a link or a mention, even in a table's cell."""
    text = shortened(re.sub(r"\\(?=\|)", r"\\ ", text), most).replace("|", "\\|")
    text = re.sub(r"<(?=[A-Za-z/!?])", "< ", re.sub("```+", "``", text))  # for lax renderers too
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
