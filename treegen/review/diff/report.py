"""A difference in words, for a terminal or a pull request."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from treegen.model.rules.wording import MOST_VALUES, NO_ANSWER_WORD
from treegen.review.diff.difference import Change, Difference
from treegen.review.diff.effect import Impact
from treegen.review.search.logic import Answer
from treegen.text import counted, percent, printable, shortened
lazy from treegen.templating import render

_MARKDOWN_LINES = 30  # with long cells shortened, this fits GitHub's 65,536 characters
_MOST_EXAMPLES = 10  # regions to show when the list is incomplete anyway


class Section(NamedTuple):
    title: str
    items: list[str]
    hidden: int


class RegionWords(NamedTuple):
    when: str
    old: str
    new: str
    example: str
    counts: Impact | None
    effect: str


class Report(NamedTuple):
    """The parts of a report, in the order in which they are printed."""

    sections: list[Section]
    figures: list[tuple[str, str, str]]  # old beside new, under a row of titles
    caveats: list[str]
    conclusion: str
    effect: str
    regions: list[RegionWords]
    omitted: str  # a sentence about the regions that are not listed


def report(difference: Difference, most: int | None) -> Report:
    """Each list stops after `most` items. If that is None, everything is listed."""
    changes, replay = difference.changes, difference.replay
    listed = [c for c in changes if most is None or not c.effect or c.effect.rows_changed]
    shown = listed[: _MOST_EXAMPLES if most and difference.why_incomplete else most]
    unit = replay.unit if replay else "row"
    omitted = [f"{len(listed) - len(shown):,} more not shown"] if len(listed) > len(shown) else []
    if empty := len(changes) - len(listed):
        regions = counted(empty, "more region" if listed else "region")
        omitted.append(f"{regions} {'holds' if empty == 1 else 'hold'} none of these {unit}s")
    effect = ""
    if replay and replay.effect:
        effect = f"Of {counted(replay.rows, unit)}, {_effect_words(replay.effect, unit)}."
    return Report(
        list(_sections(difference, most)),
        list(_figures(difference, most)) if replay or difference.chip else [],
        list(_caveats(difference)),
        _conclusion(difference),
        effect,
        [_region(difference, change, unit, most and MOST_VALUES) for change in shown],
        ", and ".join(omitted),
    )


def _sections(difference: Difference, most: int | None) -> Iterator[Section]:
    def section(title: str, items: Iterable[str], count: int) -> Section:
        shown = list(islice(items, most))
        return Section(title, shown, count - len(shown))

    edits, codes = difference.edits, difference.renumbered
    if codes:
        yield section("Renumbered codes, which stored or sent values rely on", codes, len(codes))
    tally = f"Edits ({edits.tally})" if len(edits) else "No test or leaf was edited"
    yield section("The first model" if difference.old is None else tally, edits.words(), len(edits))
    if others := [line for line in difference.interface if line not in codes]:
        yield section("Interface, stated rules and options", others, len(others))


def _figures(difference: Difference, most: int | None) -> Iterator[tuple[str, str, str]]:
    sides = [difference.figures(side) or {} for side in (0, 1)]

    def row(title: str, values: Iterable[float | None]) -> tuple[str, str, str]:
        old, new = (
            "-" if each is None else percent(each) if isinstance(each, float) else f"{each:,}"
            for each in values
        )
        return title, old, new

    yield "", "old", "new"
    titles = {
        "rows": f"training {'windows' if difference.new.window else 'rows'}",
        "trees": "trees",
        "leaves": "leaves",
        "flash": f"bytes of flash on {difference.chip}",
        "accuracy": "accuracy",
    }
    if all(side.get("trees", 1) == 1 for side in sides):
        del titles["trees"]
    for key, title in titles.items():
        if any(side.get(key) is not None for side in sides):
            yield row(title, (side.get(key) for side in sides))
    was, now = ({str(k): v for k, v in (side.get("recall") or {}).items()} for side in sides)
    names = list(now)
    if most and len(names) > most:  # show the classes that lost the most recall
        names = sorted(names, key=lambda name: now[name] - was.get(name, 0))[:most]
    for name in names:
        yield row(f"recall of {shortened(printable(name), 40)}", (was.get(name), now[name]))


def _caveats(difference: Difference) -> Iterator[str]:
    if (replay := difference.replay) is None:
        return
    if replay.trained:
        yield "These rows trained the new model, which favours it. Held-out rows tell more."
    elif replay.trained is None:
        yield "These rows may include those that trained the new model, which would favour it."
    if replay.absent:
        yield (
            "The old model is not scored, since the data lacks a column that it reads. "
            "The changed rows count that column as missing."
        )


def _conclusion(difference: Difference) -> str:
    regions = counted(len(difference.changes), "region")
    if difference.equivalent:
        return "The rules are equivalent: every input gets the same answer."
    if difference.equivalent is None:
        return f"Could not decide whether any answer changes: {difference.why_incomplete}."
    if difference.why_incomplete is None:
        return f"The answer changes in {regions}."
    some = f" in at least {regions}" if difference.changes else ""
    return f"The answer changes{some}; the list is not complete, since {difference.why_incomplete}."


def _effect_words(effect: Impact, unit: str) -> str:
    changed, fixed, broken = effect
    return f"{counted(changed, unit)} changed: {fixed:,} fixed, {broken:,} broken"


def _region(difference: Difference, change: Change, unit: str, most: int | None) -> RegionWords:
    return RegionWords(
        difference.when(change, most),
        _answer(change.old),
        _answer(change.new),
        difference.shared.examples.words(change.region),
        change.effect,
        _effect_words(change.effect, unit) if change.effect else "",
    )


def _answer(label: Answer) -> str:
    return NO_ANSWER_WORD if label is None else printable(label)


def as_markdown(difference: Difference) -> str:
    found = report(difference, _MARKDOWN_LINES)
    return render("markdown/diff.md", name=difference.new.name, report=found, code=_code)


def _code(text: str, most: int = 300) -> str:
    """A Markdown code span that cannot become markup, a link or a mention, even in a table."""
    text = re.sub(r"\\(?=\|)", r"\\ ", text).replace("|", "\\|")
    # In case a renderer is lax.
    text = re.sub(r"<(?=[A-Za-z/!?])", "< ", re.sub("```+", "``", text))
    text = shortened(text, most)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
