"""A difference in words, for a terminal or a pull request."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from treegen.model.rules.wording import MOST_VALUES, NO_ANSWER_WORD
from treegen.review.diff.changes import Change
from treegen.review.diff.difference import Difference
from treegen.review.diff.effect import Impact
from treegen.review.search.logic import Answer
from treegen.text import counted, listed, percent, printable, shortened
lazy from treegen.templating import render

_MARKDOWN_LINES = 30  # with long cells shortened, this fits GitHub's 65,536 characters
_MOST_EXAMPLES = 10  # regions to show when the list is incomplete anyway
_EVENT_TITLES = {
    "f1": "F1 of the events",
    "caught": "events caught",
    "missed": "events missed",
    "false_alarms": "false alarms",
}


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
    replay, counts_rows = difference.replay, difference.shared_replay is not None
    changes = [*difference.changes, *difference.confidence_changes]
    relevant: list[Change] = []
    shown: list[Change] = []
    for some, why_incomplete in (
        (difference.changes, difference.why_incomplete),
        (difference.confidence_changes, difference.why_confidence_incomplete),
    ):
        with_rows = [change for change in some if most is None or not counts_rows or change.rows]
        relevant += with_rows
        shown += with_rows[: _MOST_EXAMPLES if most and why_incomplete else None]
    shown = shown[:most]
    unit = replay.unit if replay else "row"
    omitted = (
        [f"{len(relevant) - len(shown):,} more not shown"] if len(relevant) > len(shown) else []
    )
    if empty := len(changes) - len(relevant):
        regions = counted(empty, "more region" if relevant else "region")
        omitted.append(f"{regions} {'holds' if empty == 1 else 'hold'} none of these {unit}s")
    effect = ""
    if replay and replay.effect:
        effect = f"Of {counted(replay.rows, unit)}, {_effect_words(replay.effect, unit)}."
        if rows := replay.confidence_changed:
            effect += f" Only the confidence changed for {counted(len(rows), unit)}."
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
    if any(side.get("events") for side in sides):  # the accuracy of their windows would flatter
        del titles["accuracy"]
        titles |= _EVENT_TITLES
        sides = [side | (side.get("events") or {}) for side in sides]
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
        yield (
            f"Most of these {replay.unit}s trained the new model, which favours it. "
            "Held-out ones tell more."
        )
    elif replay.trained is None:
        yield f"Most of these {replay.unit}s may have trained the new model, which would favour it."
    if replay.absent:
        yield (
            "The old model is not scored, since the data lacks a column that it reads. "
            "The changed rows count that column as missing."
        )


def _conclusion(difference: Difference) -> str:
    if difference.equivalent:
        also = " and confidence" if difference.compares_confidence else ""
        return f"The rules are equivalent: every input gets the same answer{also}."
    sentences = [_about_answers(difference), _about_confidence(difference)]
    if difference.returns:
        sentences.append(f"The code returns something else, since {listed(difference.returns)}.")
    return " ".join(filter(None, sentences))


def _about_answers(difference: Difference) -> str:
    why = difference.why_incomplete
    if difference.answer_changed:
        return f"The answer changes{_extent(difference.changes, why)}."
    if why:
        return f"Could not decide whether any answer changes: {why}."
    return "Every input keeps its class."


def _about_confidence(difference: Difference) -> str:
    why = difference.why_confidence_incomplete
    if difference.confidence_changed:
        return f"The confidence alone changes{_extent(difference.confidence_changes, why)}."
    if why and not difference.why_incomplete:
        return f"Could not decide whether any confidence changes: {why}."
    return ""


def _extent(changes: list[Change], why_incomplete: str | None) -> str:
    regions = counted(len(changes), "region")
    if why_incomplete is None:
        return f" in {regions}"
    some = f" in at least {regions}" if changes else ""
    return f"{some}; the list is not complete, since {why_incomplete}"


def _effect_words(effect: Impact, unit: str) -> str:
    changed, fixed, broken = effect
    return f"{counted(changed, unit)} changed: {fixed:,} fixed, {broken:,} broken"


def _region(difference: Difference, change: Change, unit: str, most: int | None) -> RegionWords:
    old, new = _answer(change.old), _answer(change.new)
    replay = difference.shared_replay
    counts = replay.effect_on(change.rows) if replay else None
    effect = _effect_words(counts, unit) if counts else ""
    if change.confidences:
        was, now = change.confidences
        name = shortened(new, 40)  # or Markdown would cut the numbers off
        old, new = f"{name} (confidence {was})", f"{name} (confidence {now})"
        effect = counted(counts.rows_changed, unit) if counts else ""
    example = difference.shared.examples.words(change.witness or change.region)
    return RegionWords(difference.when(change, most), old, new, example, counts, effect)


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
