import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.support.commands import ROOT, build, refused, report
from tests.support.generated import answers
from tests.support.tables import FISH, TENNIS, XOR, columns, write


def test_mushrooms_give_the_known_answers():
    build(ROOT / "examples/mushrooms.csv", "--classic")
    shown = report("show", "t.tree.json", "--gains")
    root = shown["tests"][0]
    assert (shown["leaves"], len(shown["tests"]), shown["depth"]) == (24, 5, 4)
    assert root["column"] == "odor"
    assert (round(root["entropy"], 4), round(root["gains"]["odor"], 4)) == (0.9991, 0.9061)


def test_play_tennis_gives_the_textbook_gains():
    write(TENNIS)
    build("t.csv", "--classic")
    gains = report("show", "t.tree.json", "--gains")["tests"][0]["gains"]
    expected = {"outlook": 0.2467, "humidity": 0.1518, "windy": 0.0481, "temperature": 0.0292}
    assert gains == pytest.approx(expected, abs=1e-4)


def test_the_fish_table():
    write(FISH)
    expected = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}
    assert treegen.train("t.csv", classic=True).to_dict() == expected


def test_splitting_goes_on_at_zero_gain():
    write(XOR)
    assert build("t.csv", "--classic")["leaves"] == 4


def test_a_value_not_seen_at_the_node_has_no_answer():
    write(columns(a=list("pppqq"), b=list("uvvww"), label=["cat", "dog", "dog", "eel", "eel"]))
    build("t.csv", "--classic", "--type", "b=category", "--drop", "a", "--max-depth", "1")
    assert answers([{"b": "u"}, {"b": "z"}]) == ["cat", None]
    write(columns(a=list("ppqqq"), b=list("uvuvw"), label=["cat", "dog", "eel", "eel", "eel"]))
    build("t.csv", "--classic", "--reset")
    assert answers([{"a": "p", "b": "w"}, {"a": "q", "b": "w"}]) == [None, "eel"]


def test_decimals_are_refused_until_dropped_or_typed():
    write(columns(size=[0.5, 1.5], kind=["p", "q"], label=["cat", "dog"]))
    assert "--drop size" in refused("build", "t.csv", "--classic")
    assert build("t.csv", "--classic", "--type", "size=float")["errors"] == 0


def naive_id3(rows, names):
    def entropy(some):
        shares = [n / len(some) for n in Counter(row["label"] for row in some).values()]
        return -sum(share * math.log2(share) for share in shares)

    def parts(name):
        return {row[name]: [other for other in rows if other[name] == row[name]] for row in rows}

    def gain(name):
        return entropy(rows) - sum(len(p) / len(rows) * entropy(p) for p in parts(name).values())

    votes = Counter(row["label"] for row in rows)
    usable = [name for name in names if len(parts(name)) > 1]
    if len(votes) == 1 or not usable:
        return min(votes, key=lambda label: (-votes[label], label))
    best = next(name for name in usable if gain(name) >= max(map(gain, usable)) - 1e-9)
    return {best: {value: naive_id3(part, usable) for value, part in parts(best).items()}}


VALUES = st.sampled_from(["low", "mid", "high", None])
ROWS = st.fixed_dictionaries(dict.fromkeys("abcd", VALUES) | {"label": st.sampled_from("PQR")})


@given(st.lists(ROWS, min_size=2, max_size=40))
def test_it_agrees_with_a_naive_reference(rows):
    rows.append(dict.fromkeys("abcd", "low") | {"label": "P"})  # so that no column is empty
    names = [name for name in rows[0] if name != "label"]
    assert treegen.train(rows, classic=True).to_dict() == naive_id3(rows, names)
