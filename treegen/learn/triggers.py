"""The triggers that a model of events may get."""

import math

from treegen.model.model import Model
from treegen.model.windows.events import Trigger

# The counts that are tried, as shares of the windows that overlap. The least count is 1.
_THRESHOLDS, _PAUSES = (0, 0.25, 0.5, 0.75, 1), (0, 0.5, 1)
_USUAL = 0.5  # of the windows that hold an event, the share that is taught to answer it


def triggers_for(model: Model) -> list[Trigger]:
    """The most usual comes first. It serves without folds, and wins a tie."""
    assert model.window is not None
    overlapping = model.window.length / model.stride
    thresholds, pauses = (
        {max(math.ceil(share * overlapping), 1) for share in shares}
        for shares in (_THRESHOLDS, _PAUSES)
    )
    # One window that meets a stated rule for an event must be enough, unless --hold says otherwise.
    has_rule = any(not rule.forbids and rule.label != model.background for rule in model.stated)
    if model.options.hold > 1 or has_rule:
        thresholds = {model.options.hold}
    usual = (math.ceil(_USUAL * overlapping),) * 2
    triggers = [Trigger(threshold, pause) for threshold in thresholds for pause in pauses]
    return sorted(triggers, key=lambda each: (math.dist(each, usual), each))
