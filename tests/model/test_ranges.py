import pytest

from tests.support.commands import build, refused
from tests.support.generated import answers, model_file
from tests.support.tables import columns, write


def write_heats(*heats):
    write(columns(heat=heats * 5, label=["hot" if heat > 50 else "cool" for heat in heats] * 5))


def stored_range():
    return model_file()["columns"][0]["range"]


def test_a_reading_outside_the_range_gets_no_answer():
    write_heats(20.5, 70.5)
    build("t.csv", "--range", "he*=-40..125")
    rows = [{"heat": heat} for heat in (-40.5, -40.0, 125.0, 125.5)]
    assert answers(rows) == [None, "cool", "hot", None]


def test_auto_widens_the_training_range_and_moves_only_when_rows_fall_outside():
    write_heats(21, 74)
    build("t.csv", "--range", "auto")
    assert stored_range() == [-6, 101]
    write_heats(21, 100)
    build()
    assert stored_range() == [-6, 101]
    write_heats(21, 221)
    build("t.csv", "--accept")
    assert stored_range() == [-6, 330]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("heat=9..1", "LOW at most HIGH"),
        ("heat=1", "COLUMN=LOW..HIGH"),
        ("heat=0..inf", "COLUMN=LOW..HIGH"),
        ("haet=0..99", 'Did you mean "heat"'),
        ("heat=200..300", "leaves out every row"),
    ],
)
def test_a_bad_range_is_refused_with_the_cause(text, cause):
    write_heats(20, 70)
    assert cause in refused("build", "t.csv", "--range", text)
