"""The work of a diff grows linearly in the stated rules. It is counted in steps."""

import itertools
import random
from collections import Counter
from dataclasses import replace

import pytest

from tests.review.models import answers
from treegen import limits
from treegen.model.keys import at_least, below
from treegen.model.model import Model
from treegen.model.naming import named
from treegen.model.options import Options
from treegen.model.rules.examples import Examples
from treegen.model.schema import Column, Schema, category
from treegen.model.tree import Branch, Leaf, new_split
from treegen.review.diff.difference import compare
from treegen.review.diff.report import report
from treegen.review.search.bounds import Bounds
from treegen.review.search.logic import Clause
from treegen.review.search.solver import Constraint, RuleSolver

COLUMNS = tuple(Column(f"x{at}", "int", "int16") for at in range(16))
SCHEMA = named(Schema(category("label", "PQR"), COLUMNS), "t")
PAIRS = random.Random(0).sample(list(itertools.permutations(range(1, 16), 2)), 200)
KINDS = {
    "giving": [f"x{a} > 100 and x{b} < 10: P" for a, b in PAIRS],
    "forbidding": [f"x{a} > 100 and x{b} < 10: not {'PQR'[a % 3]}" for a, b in PAIRS],
    "classes": [f"x0 = {a % 3} and x{a} > 100 and x{b} < 10: {'PQR'[a % 3]}" for a, b in PAIRS],
}


def model(seed, rules, trees=1):
    dice = random.Random(seed)

    def tree(depth):
        if not depth:
            return Leaf(dice.randrange(3), (1, 1, 1), points=dice.randint(1, 4) * (trees > 1))
        cut = dice.randrange(100)
        sides = [Branch(keys, tree(depth - 1)) for keys in (below(cut), at_least(cut))]
        return new_split(dice.randrange(16), sides)

    roots = tuple(tree(3 if trees == 1 else 1) for _ in range(trees))
    return Model("t", SCHEMA, roots, Options(rule=tuple(rules)))


def stump(label, rules):
    return replace(model(0, rules), trees=(Leaf(label, (1, 1, 1)),))


@pytest.fixture
def steps(monkeypatch):
    """How many regions were bounded by the trees, and how many columns checked against rules."""
    counts = Counter()
    for kind, owner, name in (("trees", Bounds, "within"), ("rules", RuleSolver, "_check")):

        def counting(*given, kind=kind, method=getattr(owner, name)):  # noqa: B008
            counts[kind] += 1
            return method(*given)

        monkeypatch.setattr(owner, name, counting)
    return counts


def assert_the_examples_hold(difference):
    examples = list(map(difference.example, difference.changes))
    assert answers(difference.old, examples) == [change.old for change in difference.changes]
    assert answers(difference.new, examples) == [change.new for change in difference.changes]


@pytest.mark.parametrize("trees", [1, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_shared_rules_add_no_regions_to_the_search(steps, kind, trees):
    work = []
    for count in (50, 200):
        steps.clear()
        difference = compare(*(model(seed, KINDS[kind][:count], trees) for seed in (1, 2)))
        assert difference.why_incomplete is None
        assert_the_examples_hold(difference)
        work.append(steps.copy())
    assert work[1]["trees"] <= 1.5 * work[0]["trees"] < 1_000
    assert work[1]["rules"] <= 4 * work[0]["rules"]


@pytest.mark.parametrize("kind", KINDS)
def test_one_rule_among_many_is_searched_alone(steps, kind):
    fewer, more = model(1, KINDS[kind][1:100]), model(1, KINDS[kind][:100])
    assert compare(more, model(1, KINDS[kind][99::-1])).equivalent is True
    assert steps["trees"] == 2
    for difference in (compare(fewer, more), compare(more, fewer)):
        assert 0 < len(difference.changes) <= 8 + len(COLUMNS)  # the leaves, and missing cells
        assert_the_examples_hold(difference)
    assert steps["trees"] < 200


def test_a_step_of_the_solver_checks_only_the_column_that_it_narrows(steps):
    columns = tuple(Column(f"x{at}", "int", "int16") for at in range(200))
    rules = [Clause(((at, below(0)), (at + 1, below(0))), "R", False) for at in range(0, 200, 2)]
    solver = RuleSolver(rules, Examples(replace(SCHEMA, columns=columns)))
    assert len(next(solver.pieces({}, Constraint((), solver.set_of(rules))))) == 100
    assert steps["rules"] < 1_000


def test_a_few_rules_are_cut_out_of_a_region_and_many_are_named():
    def lines(count):
        rules = ["x1 > 100 and x2 < 10: R", *(f"x{at} > 100: R" for at in range(3, count + 2))]
        found = report(compare(stump(0, rules), stump(1, rules)), 100)
        return [region.when for region in found.regions]

    assert lines(1) == ["x1 < 101 and x2 is not missing", "x1 >= 101 and x2 >= 10"]
    assert lines(9) == ["10 columns are not missing, unless a stated rule decides"]


def test_the_rule_that_decides_is_named_by_its_class():
    rules = [f"x1 = {at} and x2 = {at}: R" for at in range(9)]
    difference = compare(stump(0, ["x1 = 0 and x2 = 0: R"]), stump(0, rules))
    (change,) = difference.as_json()["changes"]
    assert change["when"].endswith("gives R in the new model, and none decides in the old")


def test_a_dead_end_is_not_found_anew_under_each_choice(steps):
    free = [f"x{at} = {n} and x{at + 1} = {n}: R" for at in range(0, 14, 2) for n in range(2)]
    everything = [f"x14 {a} 0 and x15 {b} 0: R" for a in ("<", ">=") for b in ("<", ">=")]
    rules = [*free, *everything]
    difference = compare(stump(0, rules), stump(1, rules))
    assert difference.equivalent is True
    assert steps["rules"] < 1_000


def test_rules_that_leave_few_inputs_to_the_trees_are_decided(monkeypatch):
    monkeypatch.setattr(limits, "SEARCH_STEPS", 1_000)
    dice = random.Random(2)  # without unit propagation, these rules take ten times the work

    def condition(at):
        return f"x{at} {dice.choice('<>')} {dice.randint(25, 75)}"

    rules = [" and ".join(map(condition, dice.sample(range(16), 3))) + ": R" for _ in range(100)]
    assert compare(model(1, rules), model(2, rules)).why_incomplete is None


def test_rules_that_make_a_hard_puzzle_stop_at_the_limit(monkeypatch, steps):
    monkeypatch.setattr(limits, "SEARCH_STEPS", 1_000)
    # Nine columns cannot hold eight values without a repeat, so some rule meets every input.
    pairs = itertools.combinations(range(9), 2)
    rules = [f"x{a} = {n} and x{b} = {n}: R" for a, b in pairs for n in range(8)]
    rules += [f"x{at} {outside}: R" for at in range(9) for outside in ("< 0", "> 7")]
    difference = compare(stump(0, rules), stump(1, rules))
    assert (difference.equivalent, difference.changes) == (None, [])
    assert steps["rules"] < 5_000
