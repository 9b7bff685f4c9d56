"""What the trigger means, and that every language does the same."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.support.commands import need
from tests.support.generated import lint
from tests.windows.support import random_model
from tests.windows.test_exactness import emitted
from treegen.codegen.digest import rules_id
from treegen.codegen.verify.files import verify_files
from treegen.errors import InputError
from treegen.model.file.load import loads
from treegen.model.file.save import dumps
from treegen.model.windows.events import Trigger
from treegen.model.windows.stages import stages_of
from treegen.review.diff.difference import compare
from treegen.windows.run_stages import run_stages


def with_trigger(model, threshold, pause, **options):
    options = replace(model.options, **{"background": "c", "hold": 1, "unknown": None, **options})
    return replace(model, options=options, trigger=Trigger(threshold, pause))


def triggered(windows, threshold, pause, unknown=None):
    """a and b are events, and a dot is background. x is a spoiled window, and | a new recording."""
    model = with_trigger(random_model(0, length=2), threshold, pause, unknown=unknown)
    codes = {"a": 0, "b": 1, ".": 2, "-": -1, "x": "ab".find(unknown or "-")}
    recordings = [at for at, recording in enumerate(windows.split("|")) for _ in recording]
    letters = windows.replace("|", "")
    answers, confidences = run_stages(
        stages_of(model, with_confidence=True),
        answers=np.array([codes[letter] for letter in letters]),
        confidences=np.full(len(letters), 90),
        recordings=np.array(recordings),
        spoiled=np.array([letter == "x" for letter in letters]),
    )
    return "".join("ab.-"[answer] for answer in answers), confidences.tolist()


@pytest.mark.parametrize(
    ("windows", "threshold", "pause", "expected"),
    [
        (".aaa..aa.", 1, 1, ".a....a.."),
        ("a.aaa.ab.", 2, 1, "...a....."),
        ("a.a..a", 1, 2, "a....a"),
        ("a" * 600, 2, 2, ".a" + "." * 598),
        ("aabbbb", 1, 2, "a...b."),
        ("aaxxaa", 1, 1, "a.--.."),
        ("aa--aa", 1, 1, "a.--.."),
        ("axaa", 2, 1, ".-.a"),
        ("aa|aa", 2, 9, ".a.a"),
        ("a" * 255 + "." * 255 + "a" * 255, 255, 255, "." * 254 + "a" + "." * 509 + "a"),
    ],
    ids=[
        *("once each", "threshold", "pause", "long event", "another class at once"),
        *("a gap within an event", "no answer", "a gap breaks a run", "new recording", "largest"),
    ],
)
def test_each_event_is_answered_once(windows, threshold, pause, expected):
    assert triggered(windows, threshold, pause)[0] == expected


def test_a_fail_safe_class_is_answered_once_too():
    assert triggered(".xxxx..xx", 2, 1, unknown="b")[0] == "..b.....b"


def test_a_withheld_event_has_no_confidence():
    assert triggered(".aaa.", 2, 2) == ("..a..", [90, 0, 90, 0, 90])


@pytest.mark.parametrize(
    ("seed", "threshold", "pause", "options"),
    [
        (2, 1, 1, {"confidence": False}),
        (3, 2, 3, {"confidence": True}),
        (5, 3, 2, {"confidence": False, "unknown": "a"}),
    ],
)
def test_every_language_gives_the_models_events(seed, threshold, pause, options):
    need("rustc")
    model = with_trigger(random_model(seed, length=7), threshold, pause, **options)
    emitted(model, "c", "cpp", "rust", "python")
    results = verify_files(model, Path(), None)
    assert [result.problem for result in results] == [None] * 4
    for name in ("t.h", "t.hpp", "t.rs"):
        lint(Path(name))


def test_the_trigger_is_saved_and_tells_two_models_apart():
    model = with_trigger(random_model(3, length=7), 2, 3)
    assert loads(dumps(model), "t").trigger == (2, 3)
    other = replace(model, trigger=Trigger(2, 1))
    assert rules_id(other) != rules_id(model)
    difference = compare(model, other)
    assert difference.equivalent is None
    assert "pause for events: 3 -> 1 window" in difference.interface


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"pause": 3', '"pause": 256'),
        ('"threshold": 2', '"threshold": 0'),
        ('"trigger"', '"x"'),
        ('"background": "c"', '"background": "d"'),
    ],
)
def test_a_damaged_trigger_is_refused(old, new):
    text = dumps(with_trigger(random_model(3, length=7), 2, 3))
    with pytest.raises(InputError, match="damaged"):
        loads(text.replace(old, new), "t")
