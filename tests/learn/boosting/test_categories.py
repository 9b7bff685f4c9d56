import random

import pytest

import treegen
from tests.support.tables import columns


def passengers(rows, tickets, seed):
    """Only `sex` says anything of the label, which it gives 4 times in 5."""
    dice = random.Random(seed)
    sexes = dice.choices("fm", k=rows)
    labels = ["lived" if (sex == "f") == (dice.random() < 0.8) else "died" for sex in sexes]
    return columns(sex=sexes, ticket=[f"T{dice.randrange(tickets)}" for _ in sexes], label=labels)


@pytest.mark.parametrize("tickets", [40, 100, 500])
def test_a_code_that_says_nothing_is_not_memorised(tickets):
    for seed in range(3):
        model = treegen.train(passengers(300, tickets, seed), type={"ticket": "category"}).model
        assert model.names_read == ["sex"]


def test_common_values_still_count_among_many_rare_ones():
    dice = random.Random(0)
    common = columns(code=["crew"] * 30, label=["died"] * 30)
    labels = dice.choices(["lived", "died"], [4, 1], k=400)
    rare = columns(code=[f"T{dice.randrange(2000)}" for _ in labels], label=labels)
    model = treegen.train(common + rare, type={"code": "category"})
    assert list(model.predict(common[:1] + rare)) == ["died"] + ["lived"] * len(rare)


def test_a_lookup_of_many_classes_needs_one_leaf_for_each():
    codes = list(range(180)) * 6
    classes = random.Random(0).sample(range(180), 180)
    rows = columns(code=[f"s{c}" for c in codes], label=[f"c{classes[c] % 60}" for c in codes])
    model = treegen.train(rows, no_prune=True).model
    assert (len(model.leaves), model.errors) == (60, 0)
    assert model.depth <= 7
