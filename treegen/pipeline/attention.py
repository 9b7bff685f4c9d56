"""What a user must act on after a build."""

from collections.abc import Iterator

from treegen.data.dataset import Dataset
from treegen.data.encode import columns_read
from treegen.model.model import Model
from treegen.text import percent


def attention(model: Model, data: Dataset) -> Iterator[str]:
    yield from data.attention
    read = {column.name for column in columns_read(model)}
    yield from (text for name, text in data.doubts.items() if name in read)
    if text := _no_better_than_baseline(model):
        yield text


def _no_better_than_baseline(model: Model) -> str | None:
    estimate, options = model.training.estimate, model.options
    if estimate is None or not (shares := [r / n for n, r in estimate.by_class if n])[1:]:
        return None
    advice = "Check the label, or add columns that tell the classes apart."
    if options.cost or options.balanced:  # these give up accuracy on purpose, for recall
        if sum(shares) > 1:
            return None
        return f"the model finds the classes no better than one fixed answer would. {advice}"
    # A lead within one standard error is what a model of pure noise shows every other time.
    baseline = estimate.baseline / estimate.rows
    wrong = estimate.rows - estimate.right
    if not wrong or estimate.right - estimate.baseline > (wrong * baseline) ** 0.5:
        return None
    return (
        f"the model is no better than the baseline: {percent(estimate.accuracy)} on held-out "
        f"rows, where always answering the commonest class gets {percent(baseline)}. {advice}"
    )
