"""Regions, proofs and differences, each held against brute force."""

import random
from dataclasses import replace

import pytest

from tests.review import models
from tests.review.models import INPUTS, answers, holds_input, keys_of, random_model, voters
from treegen import limits
from treegen.errors import InputError
from treegen.model.keys import at_least, below
from treegen.model.model import Model
from treegen.model.rules.parse import parse
from treegen.model.schema import Column, Schema, category
from treegen.model.tree import Branch, Leaf, new_split
from treegen.review.diff.difference import compare
from treegen.review.prove import prove
from treegen.review.rules import bare_rules
from treegen.review.search.branch_and_bound import BranchAndBound
from treegen.review.search.logic import LogicBuilder

SIZES = pytest.mark.parametrize("trees", [1, 2, 6])


@SIZES
def test_the_endings_divide_all_input_by_its_answer(trees):
    for seed in range(25):
        model = random_model(random.Random(seed), trees)
        found = list(BranchAndBound([LogicBuilder(model.schema).logic(model)], model.schema, {}))
        for row, answer in zip(INPUTS, answers(model, INPUTS), strict=True):
            keys = keys_of(model.schema, row)
            assert [each.answers for each in found if holds_input(each.region, keys)] == [(answer,)]


@SIZES
def test_a_rule_is_proven_just_when_it_holds(trees):
    verdicts = set()
    for dice in map(random.Random, range(60)):
        model = random_model(dice, trees)
        given = answers(model, INPUTS)
        for text in [*model.options.rule, *(models.random_rule(dice) for _ in range(6))]:
            try:
                region, label, forbids = parse(text, model.schema, "")
            except InputError:
                continue

            def breaks(row, answer, region=region, label=label, forbids=forbids, model=model):
                is_met = holds_input(region, keys_of(model.schema, row))
                return is_met and (answer == "PQR"[label]) == forbids

            (proof,) = prove(model, [text])
            assert proof.holds is not any(map(breaks, INPUTS, given, strict=False))
            if not proof.holds:
                assert answers(model, [proof.example]) == [proof.answer]
                assert breaks(proof.example, proof.answer)
            verdicts.add((proof.holds, text in model.options.rule))
    assert verdicts == {(True, True), (True, False), (False, False)}


def test_every_bare_rule_of_one_tree_holds():
    for dice in map(random.Random, range(150)):
        model = random_model(dice, 1)
        assert all(proof.holds for proof in prove(model, list(bare_rules(model))))


@SIZES
def test_a_difference_is_just_the_inputs_that_change(trees):
    verdicts = set()
    for dice in map(random.Random, range(60)):
        old = random_model(dice, trees)
        new = dice.choice([models.retouched(dice, old), random_model(dice, dice.choice([1, 3]))])
        if dice.random() < 0.2:
            new = replace(new, options=replace(new.options, missing=("0", "0.0", "2", "2.0")))
        difference = compare(old, new)
        for row, was, now in zip(INPUTS, answers(old, INPUTS), answers(new, INPUTS), strict=True):
            keys = keys_of(difference.shared.schema, row)
            inside = [(c.old, c.new) for c in difference.changes if holds_input(c.region, keys)]
            if not new.options.missing or old.columns_read == new.columns_read:
                assert inside == [(was, now)] * (was != now)
            assert was == now or difference.equivalent is False
        for change in difference.as_json()["changes"]:
            example = [change["example"]]
            assert answers(old, example) + answers(new, example) == [change["old"], change["new"]]
        verdicts.add(difference.equivalent)
    assert verdicts == {True, False}


def test_bounds_on_the_points_decide_what_could_not_be_listed():
    (proof,) = prove(voters(60, lead=58), ["x0 < 1: not Q"])
    assert proof.holds is True
    (proof,) = prove(voters(60, lead=57), ["x0 < 1: not Q"])
    assert answers(voters(60, lead=57), [proof.example]) == ["Q"]


def test_nearly_identical_forests_are_decided():
    old = voters(60)
    assert compare(old, replace(old, trees=old.trees[::-1])).equivalent is True
    first, second = old.trees[7].branches
    moved = new_split(6, [Branch(below(2), first.node), Branch(at_least(2), second.node)])
    difference = compare(old, new := replace(old, trees=(*old.trees[:7], moved, *old.trees[8:])))
    assert (difference.equivalent, difference.as_json()["complete"]) == (False, False)
    assert list(difference.edits.words()) == ["tree 8: moved the threshold of x6 from 1 to 2"]
    example = [difference.example(difference.changes[0])]
    assert answers(old, example) + answers(new, example) == ["Q", "P"]


def test_past_the_limit_nothing_is_claimed(monkeypatch):
    monkeypatch.setattr(limits, "SEARCH_STEPS", 500)
    assert compare(voters(40), voters(40, points=2)).equivalent is None
    monkeypatch.setattr(limits, "SEARCH_STEPS", 20)
    assert prove(voters(60, lead=57), ["x0 < 1: not Q"])[0].holds is None


def chain(depth, shift=0):
    node = Leaf(0, (1, 0))
    for at in reversed(range(depth)):
        cut = 10 * at + shift * (at % 100 == 0)
        node = new_split(0, [Branch(below(cut), Leaf(at % 2, (1, 1))), Branch(at_least(cut), node)])
    return Model("t", Schema(category("label", "PQ"), (Column("x", "int", "int32"),)), (node,))


@pytest.mark.parametrize("shift", [0, 1])
def test_the_work_for_a_deep_tree_grows_with_its_depth(monkeypatch, shift):
    from treegen.review.search.logic import LogicSplit

    calls, reached = [], LogicSplit.reached
    monkeypatch.setattr(LogicSplit, "reached", lambda *given: calls.append(0) or reached(*given))
    difference = compare(chain(3_000), chain(3_000, shift))
    assert difference.equivalent is (not shift)
    assert difference.edits.tally == (3_000 - 30 * shift, 30 * shift, 0, 0, 0)
    assert len(calls) < 10 * 3_000
