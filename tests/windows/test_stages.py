"""What --hold means. The languages are printed from its declaration, so they cannot check it."""

from dataclasses import replace

import numpy as np
import pytest

from tests.windows.support import random_model
from treegen.model.windows.stages import stages_of
from treegen.windows.run_stages import run_stages

CODES = {"a": 0, "b": 1, "c": 2, "-": -1, "x": -1}


def held(windows, hold):
    """A letter is a window's class, - is no answer, x a spoiled window, and | a new recording."""
    model = random_model(0, length=2)
    model = replace(model, options=replace(model.options, hold=hold, unknown=None))
    recordings = [at for at, recording in enumerate(windows.split("|")) for _ in recording]
    letters = windows.replace("|", "")
    answers, confidences = run_stages(
        stages_of(model, with_confidence=True),
        answers=np.array([CODES[letter] for letter in letters]),
        confidences=np.full(len(letters), 90),
        recordings=np.array(recordings),
        spoiled=np.array([letter == "x" for letter in letters]),
    )
    return "".join("abc-"[answer] for answer in answers), confidences.tolist()


@pytest.mark.parametrize(
    ("windows", "hold", "expected"),
    [
        ("abab", 1, "abab"),
        ("aababb", 2, "-aaaab"),
        ("aaabbabbb", 3, "--aaaaaab"),
        ("aa--a", 2, "-aa--"),
        ("aabxbb", 2, "-aa-ab"),
        ("aa|aa", 2, "-a-a"),
        ("a" * 300, 255, "-" * 254 + "a" * 46),
    ],
    ids=["off", "two", "three", "no answer", "spoiled", "new recording", "longest"],
)
def test_the_answer_changes_once_enough_windows_in_a_row_agree(windows, hold, expected):
    assert held(windows, hold)[0] == expected


def test_a_held_answer_has_no_confidence():
    assert held("aabb", 2) == ("-aab", [0, 90, 0, 90])
