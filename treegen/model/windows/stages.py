"""The stages that a window's answer passes through after the trees, for --hold and for events.

A stage is declared once, as a few variables and the actions that update them. `predict` runs those
actions (`windows/run_stages.py`), and every language prints them (`codegen/ir/stages.py`).
To add a stage, write a function like `_hold` and list it in `stages_of`.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from treegen.model.model import Model
from treegen.model.windows.events import Trigger


@dataclass(frozen=True)
class ClassValue:
    """A class as a constant, by its index in the schema. None stands for no answer."""

    label: int | None


@dataclass(frozen=True)
class Variable:
    """It holds a class if it starts as one, and otherwise a whole number from 0 to 255."""

    name: str
    start: int | ClassValue
    note: str = ""  # a comment for the generated code

    @property
    def holds_class(self) -> bool:
        return isinstance(self.start, ClassValue)


# The trees set these two before the first stage. The caller gets them after the last stage.
ANSWER = Variable("answer", ClassValue(None))
CONFIDENCE = Variable("confidence", 0)

type Operand = Variable | ClassValue | int


class Assign(NamedTuple):
    variable: Variable
    value: Operand


class Increment(NamedTuple):
    """Adds 1. The stage must keep the variable from passing 255."""

    variable: Variable


class When(NamedTuple):
    left: Variable
    operator: Literal["!=", "<"]
    right: Operand
    then: tuple[Action, ...]
    otherwise: tuple[Action, ...] = ()


type Action = Assign | Increment | When


class Stage(NamedTuple):
    summary: str  # a comment for the generated code, which fills in {no_answer}
    variables: tuple[Variable, ...]  # they start anew with each stream of samples
    on_answer: tuple[Action, ...]  # run after the trees have answered a window
    on_spoiled: tuple[Action, ...]  # run instead for a window that lacks a valid sample


def stages_of(model: Model, with_confidence: bool) -> list[Stage]:
    """The model's stages, in the order in which they run."""
    stages = []
    if model.trigger is not None:  # its threshold does the work of --hold
        stages.append(_events(model, model.trigger, with_confidence))
    elif model.options.hold > 1:
        stages.append(_hold(model.options.hold, ClassValue(model.vetoed), with_confidence))
    return stages


def _hold(windows: int, no_answer: ClassValue, with_confidence: bool) -> Stage:
    run = Variable("run", 0, "windows in a row that gave `latest`")
    latest = Variable("latest", no_answer)
    held = Variable("held", no_answer)
    actions: list[Action] = [
        When(ANSWER, "!=", latest, then=(Assign(latest, ANSWER), Assign(run, 0))),
        When(run, "<", windows - 1, then=(Increment(run),), otherwise=(Assign(held, ANSWER),)),
    ]
    if with_confidence:  # the trees' confidence says nothing about an answer that they did not give
        actions.append(When(held, "!=", ANSWER, then=(Assign(CONFIDENCE, 0),)))
    actions.append(Assign(ANSWER, held))
    return Stage(
        summary=f"The answer changes once {windows} windows in a row agree. "
        "Until the first do, it is {no_answer}.",
        variables=(run, latest, held),
        on_answer=tuple(actions),
        on_spoiled=(Assign(run, 0),),
    )


def _events(model: Model, trigger: Trigger, with_confidence: bool) -> Stage:
    """It never gives an event that the trees did not give for the same window."""
    threshold, pause = trigger
    background = ClassValue(model.background)
    event = Variable("event", background, "the last one that was answered")
    quiet = Variable("quiet", pause, "windows in a row that did not give `event`")
    run = Variable("run", 0, "windows in a row that gave `latest`")
    latest = Variable("latest", background)

    withhold: tuple[Action, ...] = (Assign(ANSWER, background),)
    if with_confidence:  # the trees' confidence says nothing about an answer that they did not give
        withhold = (When(ANSWER, "!=", background, then=(Assign(CONFIDENCE, 0), *withhold)),)
    wait = When(ANSWER, "!=", event, then=(Increment(quiet),), otherwise=(Assign(quiet, 0),))
    give = When(ANSWER, "!=", background, then=(Assign(event, ANSWER), Assign(quiet, 0)))
    variables: tuple[Variable, ...] = (quiet, event)
    count: tuple[Action, ...] = ()
    if threshold > 1:
        variables += (run, latest)
        count = (
            When(ANSWER, "!=", latest, then=(Assign(latest, ANSWER), Assign(run, 0))),
            When(run, "<", threshold, then=(Increment(run),)),
        )
        give = When(run, "<", threshold, then=withhold, otherwise=(give,))
    # A window with no answer does not end the pause, since the event may have gone on through it.
    answered = When(quiet, "<", pause, then=(wait, *withhold), otherwise=(give,))
    actions = (*count, When(ANSWER, "!=", ClassValue(None), then=(answered,)))
    on_spoiled: tuple[Action, ...] = (Assign(run, 0),) if threshold > 1 else ()
    if model.vetoed not in (None, model.background):  # the class of --unknown is an event too
        on_spoiled = actions
    return Stage(
        summary=f"Each event is answered once. In windows, the threshold is {threshold} "
        f"and the pause is {pause}.",
        variables=variables,
        on_answer=actions,
        on_spoiled=on_spoiled,
    )
