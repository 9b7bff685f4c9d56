from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tables import AWKWARD_TEXTS
from treegen.errors import InputError
from treegen.model.keys import INVALID, LARGEST_FLOAT, MISSING, Keys
from treegen.model.rules.parse import parse
from treegen.model.rules.stated import Rule, read_rule, rule_text, stated_rules
from treegen.model.schema import Column, Schema, Value, category

PIECES = [
    *"ab5 <>=!:,{}()#\"'\\\n",
    " and ",
    " or ",
    " not",
    "not ",
    " in ",
    " is missing",
    "always",
]
NAME = st.one_of(
    st.sampled_from([*AWKWARD_TEXTS, "(missing)", "(never seen)", "otherwise", "1", "2", "a"]),
    st.lists(st.sampled_from(PIECES), max_size=4).map("".join),
)
PUMP = Schema(
    category("state", ["normal", "overheat", "dry run", "not set", "set"]),
    (
        Column("temperature", "float"),
        Column("rpm", "int"),
        Column("valve open", "bool", values=(Value("no"), Value("yes"))),
        category("shift", ["06:00", "<=50K", "night"]),
        category("gear", [1, 2, 5]),
    ),
)


@st.composite
def column_and_keys(draw, name):
    kind = draw(st.sampled_from(["category", "int", "float"]))
    if kind == "category":
        column = category(name, draw(st.lists(NAME, min_size=1, max_size=6)))
        return column, Keys.of(draw(st.sets(st.sampled_from(list(column.domain)), min_size=1)))
    step = draw(st.sampled_from([None, Fraction(3, 1024), Fraction(8)])) if kind == "int" else None
    column = Column(name, kind, step=step)
    lowest, highest = column.present.spans[0]
    key = st.integers(-9, 9) | st.integers(-LARGEST_FLOAT, LARGEST_FLOAT)
    ends = st.tuples(key | st.just(lowest), key | st.just(highest)).map(sorted).map(tuple)
    span = ends if step else ends | st.just((MISSING, MISSING))
    return column, Keys(draw(st.lists(span, min_size=1, max_size=3)))


@settings(max_examples=500)
@given(
    st.data(), st.lists(NAME, max_size=3, unique=True), st.lists(NAME, min_size=1), st.booleans()
)
def test_what_is_printed_parses_back(data, names, classes, forbids):
    drawn = [data.draw(column_and_keys(name)) for name in names]
    label = category("label", [*classes, f"not {classes[0]}"])
    schema = Schema(label, tuple(column for column, _ in drawn))
    region = {at: keys for at, (column, keys) in enumerate(drawn) if keys != column.domain}
    answer = data.draw(st.integers(0, len(label.values) - 1))
    text = rule_text(Rule("", region, answer, forbids), schema)
    assert text.isprintable()
    for line in (text, f"{text}  # a remark: x"):
        assert parse(line, schema, "") == (region, answer, forbids)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("temperature>=90:overheat", "temperature >= 90.0: overheat"),
        ("temperature > 4.1 : not  normal", "temperature > 4.1: not normal"),
        ("rpm <= 10 and rpm > 2.5: Dry Run", "3 <= rpm < 11: dry run"),
        ("1 < rpm <= 0x10: normal", "2 <= rpm < 17: normal"),
        ("rpm != 5: normal", "(rpm < 5 or rpm >= 6): normal"),
        (
            "valve open == true and shift != night: set",
            "valve open = yes and shift in {06:00, <=50K}: set",
        ),
        ("shift = 06:00: not set", 'shift = "06:00": not set'),
        ("'shift' = <=50K: not 'set'", 'shift = <=50K: not "set"'),
        ("gear >= 2: normal", "gear in {2, 5}: normal"),
        ("(gear = 1 or gear is missing): normal", "gear in {1, (missing)}: normal"),
    ],
)
def test_rules_as_people_type_them(typed, meant):
    assert rule_text(read_rule(typed, PUMP), PUMP) == meant


@pytest.mark.parametrize("text", ["shift != night", "shift not in {night}", "rpm != 1", "gear < 9"])
def test_an_unset_or_strange_cell_meets_no_comparison(text):
    (keys,) = read_rule(f"{text}: normal", PUMP).region.values()
    assert MISSING not in keys
    assert INVALID not in keys


@pytest.mark.parametrize(
    ("text", "pointed_at", "advice"),
    [
        ("temprature >= 90: overheat", "temprature", 'Did you mean "temperature"'),
        ("rpm < 9 and shift = nite: normal", "nite", 'Did you mean "night"'),
        ("rpm < 9: not overheet", "overheet", 'Did you mean "overheat"'),
        ("temperature >= 90°C: overheat", "90°C", "expected a number"),
        ("temperature >= 4,5: overheat", ",5", "expected"),
        ("temperature >= 1e39: overheat", "1e39", "too large"),
        ("temperature >= 90 overheat", "overheat", "a colon"),
        ("rpm < 1 and rpm > 2: normal", "rpm > 2", "no input meets"),
        ("rpm < 1 or gear = 2: normal", "or", "State two rules"),
        ("(rpm < 1 or gear = 2): normal", "gear = 2", "one column"),
        ("shift > 2: normal", "2", "is no number"),
        ("rpm: normal", ":", "expected ="),
    ],
)
def test_a_mistake_is_pointed_at(text, pointed_at, advice):
    with pytest.raises(InputError, match=advice) as error:
        read_rule(text, PUMP)
    _, shown, pointer = str(error.value).splitlines()
    assert shown[pointer.index("^") : len(pointer)] == pointed_at


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*PIECES, "rpm", "gear", "set", "1e9999", "\\U00ffffff"])).map("".join)
)
def test_any_text_is_a_rule_or_a_clear_error(text):
    try:
        assert all(read_rule(text, PUMP).region.values())
    except InputError as error:
        assert str(error).startswith("--rule")


@pytest.mark.parametrize("second", ["rpm > 5: normal", "rpm > 5: not overheat"])
def test_contradictions_come_with_an_input(second):
    with pytest.raises(InputError, match=r"both apply to temperature = 90\.0, rpm = 6"):
        stated_rules(["temperature >= 90: overheat", second], PUMP)
    assert stated_rules(["temperature >= 90 and rpm <= 5: overheat", second], PUMP)


def test_an_example_is_a_plain_number():
    for when, cell in (("< 0", "-1.0"), ("> 50", "51.0"), (">= 4.1", "4.1")):
        with pytest.raises(InputError, match=f"temperature = {cell}. Narrow"):
            stated_rules([f"temperature {when}: {name}" for name in ("set", "normal")], PUMP)


def test_of_two_classes_not_one_is_the_other_unless_both_are_forbidden():
    schema = Schema(category("class", ["edible", "poisonous"]), PUMP.columns)
    rules = stated_rules(
        ["rpm < 0: not edible", "rpm > 5: not edible", "rpm > 9: not poisonous"], schema
    )
    assert [(rule.label, rule.forbids) for rule in rules] == [(1, False), (0, True), (1, True)]


@pytest.mark.parametrize(
    "text", ["temperature > 20.0", "temperature <= 160.0", "0.0 < temperature <= 4.1"]
)
def test_a_bound_that_includes_a_round_number_is_printed_with_it(text):
    assert rule_text(read_rule(f"{text}: normal", PUMP), PUMP) == f"{text}: normal"
