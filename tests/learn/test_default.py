import random

import pytest
from hypothesis import given

import treegen
from tests.support.commands import build, refused, report, rules
from tests.support.generated import answers
from tests.support.tables import FISH, TENNIS, XOR, columns, machines, mixed_tables, write
from treegen.model.tree import Leaf, splits

pytestmark = pytest.mark.usefixtures("one_fold")


@pytest.mark.parametrize("table", [TENNIS, FISH, XOR], ids=["tennis", "fish", "xor"])
def test_tiny_clean_tables_are_fitted_exactly(table):
    write(table)
    assert build()["errors"] == 0


def test_it_finds_the_true_rules_through_noise():
    model = treegen.train(machines(3000, noise=0.1))
    assert model.leaves <= 7
    assert model.evaluate(machines(2000, seed=1)).accuracy > 0.99


def test_pure_noise_is_pruned_away():
    assert treegen.train(machines(3000, noise=1)).leaves <= 4


def test_a_column_of_many_values_does_not_win_by_chance():
    dice = random.Random(0)
    rows = [row | {"batch": f"b{dice.randrange(150)}"} for row in machines(600, noise=0.15)]
    write(rows)
    assert "batch" not in build("t.csv", "--label", "state")["reads"]


def test_values_share_a_branch():
    write(columns(day=["mon", "sat", "tue", "sun"] * 5, label=["work", "rest"] * 10))
    build()
    assert sorted(rules()) == ["day in {mon, tue}: work", "day in {sat, sun}: rest"]


@pytest.mark.parametrize("side", ["low", "high", "own"])
def test_missing_values_take_the_branch_learned_for_them(side):
    write(columns(x=[1.5, 9.5, None] * 10, label=["low", "high", side] * 10))
    build()
    assert answers([{"x": 1.5}, {"x": 9.5}, {"x": None}]) == ["low", "high", side]


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [(23.2, 23.9, "23.5"), (0.31, 0.72, "0.5"), (-7.0, 8.0, "0.0"), (430, 580, "500"), (4, 5, "5")],
)
def test_thresholds_are_short_numbers_between_the_values(low, high, threshold):
    write(columns(x=[low, high] * 3, label=["low", "high"] * 3))
    build()
    assert f"x < {threshold}: low" in rules()


@given(mixed_tables())
def test_no_test_is_left_whose_branches_agree(rows):
    for split in splits(treegen.train(rows, no_prune=True).model.root):
        ends = [node.label if isinstance(node, Leaf) else node for _, node in split.branches]
        assert len(set(ends)) == 2


@pytest.mark.parametrize("classic", [(), ("--classic", "--drop", "heat", "--drop", "load")])
def test_limits_hold(classic):
    write(machines(500, noise=0.2))

    def limited(*option):
        return build("t.csv", "--reset", "--no-prune", *classic, *option)

    assert limited("--max-depth", 1)["depth"] == 1
    assert limited("--max-depth", 0)["leaves"] == 1
    assert 2 <= limited("--max-leaves", 6)["leaves"] <= 6
    limited("--min-rows", 70)
    assert min(rule["rows"] for rule in report("show", "t.tree.json")["rules"]) >= 70


def test_without_pruning_it_fits_the_noise_too():
    write(machines(500, noise=0.2))
    assert build("t.csv", "--no-prune")["errors"] == 0


@pytest.mark.parametrize("option", ["--max-depth=-1", "--max-leaves=0", "--min-rows=0"])
def test_limits_must_make_sense(option):
    write(TENNIS)
    assert "must be at least" in refused("build", "t.csv", option)


def overlapping(rows, seed):
    dice = random.Random(seed)
    labels = dice.choices(["well", "sick"], [9, 1], k=rows)
    readings = [round(dice.gauss(1.5 * (label == "sick"), 1), 2) for label in labels]
    return columns(x=readings, label=labels)


@pytest.mark.parametrize("option", [{"cost": {("sick", "well"): 10}}, {"balanced": True}])
def test_a_cost_lowers_that_mistake_on_held_out_rows(option):
    plain, careful = (treegen.train(overlapping(3000, 0), max_depth=1, **o) for o in ({}, option))
    missed = [model.evaluate(overlapping(3000, 1)).confusion[0][1] for model in (plain, careful)]
    assert missed[1] < missed[0] / 2
    assert careful.leaves == 2  # the test moved, which relabelling leaves alone cannot do
    assert careful.to_dict() != plain.to_dict()
