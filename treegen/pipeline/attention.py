"""What a user must act on after a build, and what the stated accuracy cannot show."""

from collections.abc import Iterator

from treegen.data.dataset import Dataset
from treegen.messages import Level, texts
from treegen.model.model import Estimate, Model
from treegen.model.roles import Role
from treegen.text import counted, listed, percent, quoted

# An interval that reaches this far above the baseline leaves room for a useful model.
_USEFUL_LEAD = 0.1
_FEW_CASES = 30  # of which a fold lacks so large a part that a right model may seem useless


def attention(model: Model, data: Dataset) -> Iterator[str]:
    read = {column.name for column in model.data_columns_read}
    given = (each for each in data.messages if not each.if_read or each.column in read)
    yield from texts(given, Level.ATTENTION)
    estimate = model.training.estimate
    if estimate is None or _beats_the_baseline(model, estimate):
        return
    if not _is_too_few(estimate):
        advice = "Check the label, or add columns that tell the classes apart"
    elif _unit(data) == "row":
        return  # `notes` says so
    else:
        advice = f"There are too few {_unit(data)}s to tell why. Record more of them"
    guessed = [name for name, role in data.left_out.items() if role in (Role.DRIFT, Role.ID)]
    if guessed:
        advice += f". If the class shows in {listed(map(quoted, guessed), 3)}, keep it with --type"
    if model.options.cost or model.options.balanced:
        yield f"the model finds the classes no better than one fixed answer would. {advice}"
    else:
        figure, baseline = percent(estimate.accuracy), percent(_baseline(estimate))
        yield (
            f"the model is no better than the baseline: {figure} on held-out rows, where always "
            f"answering the commonest class gets {baseline}. {advice}"
        )


def notes(model: Model, data: Dataset) -> Iterator[str]:
    estimate = model.training.estimate
    if estimate is None or _unit(data) != "row" or _beats_the_baseline(model, estimate):
        return
    if _is_too_few(estimate):
        rows = counted(estimate.rows, "row")
        if estimate.cases < estimate.rows:
            rows = counted(estimate.cases, "different row")
        yield f"{rows} are too few to tell whether the model does better than the baseline"


def _unit(data: Dataset) -> str:
    """What the data has independent cases of."""
    return "group" if data.groups is not None else "row" if data.takes is None else "recording"


def _baseline(estimate: Estimate) -> float:
    return estimate.baseline / estimate.rows


def _is_too_few(estimate: Estimate) -> bool:
    """For a rare class, a useful model is one that halves the baseline's mistakes."""
    baseline = _baseline(estimate)
    useful = baseline + min(_USEFUL_LEAD, (1 - baseline) / 2)
    if estimate.interval is None:
        return False
    return estimate.cases < _FEW_CASES or estimate.interval[1] > useful


def _beats_the_baseline(model: Model, estimate: Estimate) -> bool:
    """Also where there is nothing to beat, as with one class."""
    recalls = [right / rows for rows, right in estimate.by_class if rows]
    if len(recalls) < 2:
        return True
    if model.options.cost or model.options.balanced:  # these give up accuracy for recall
        return sum(recalls) > 1
    # A lead within one standard error is what a model of pure noise shows every other time.
    wrong = estimate.rows - estimate.right
    return not wrong or estimate.right - estimate.baseline > (wrong * _baseline(estimate)) ** 0.5
