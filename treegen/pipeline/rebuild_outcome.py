"""What a rebuild did, counted from the old and the new model by the code behind `eval`."""

from typing import NamedTuple

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.fitted import Reason
from treegen.model.file.save import tree_lines
from treegen.model.model import Model
from treegen.review.score.scores import Scores, score
from treegen.text import quoted


class Outcome(NamedTuple):
    before: Scores | None  # None if the old model cannot read these rows, as when a column is gone
    after: Scores
    reason: str | None  # completes "changed because"; None if the trees are as they were


def outcome(old: Model, new: Model, table: Table, cause: Reason | None) -> Outcome:
    """`cause` is whatever forced the change. Without one, the reason is read from the scores."""
    after = score(new, table)
    try:
        before = score(old, table)
    except InputError:
        before = None
    if (list(tree_lines(old)), old.calibration) == (list(tree_lines(new)), new.calibration):
        return Outcome(before, after, None)
    return Outcome(before, after, cause or _counted_reason(old, new, before, after))


def _counted_reason(old: Model, new: Model, before: Scores | None, after: Scores) -> str:
    if before is None:
        return "the old rules cannot read these rows"
    if after.errors < before.errors:
        return "the new rules make fewer mistakes"
    if len(new.leaves) < len(old.leaves):
        return "the new rules have fewer leaves"
    recalls = {str(each.label): each.recall or 0 for each in before.by_class()}
    gains = {
        str(each.label): each.recall - recalls.get(str(each.label), 0)
        for each in after.by_class()
        if each.recall is not None
    }
    # A class may be worth more mistakes elsewhere, because it is rare or because of --cost.
    if gains[best := max(gains, key=gains.__getitem__)] > 0:
        return f"the new rules find more of {quoted(best)}"
    return "they were refitted to these rows"
