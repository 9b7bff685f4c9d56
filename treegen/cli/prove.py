"""`treegen prove`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from treegen.cli import options as shared
from treegen.cli.terminal import note, progress, say, say_json, styled
from treegen.errors import CheckFailed, InputError
from treegen.text import counted, printable
lazy import treegen.review.prove
lazy from treegen.model.file.load import load
lazy from treegen.model.model import Model
lazy from treegen.model.rules.stated import stated_rules
lazy from treegen.model.windows.rules import kept_on_samples
lazy from treegen.review.prove import Proof

_KEYS = ("rule", "holds", "example", "answer")


def prove(
    model_file: shared.ModelFile,
    rules: Annotated[
        list[str],
        typer.Argument(metavar="RULE...", help='Such as "temperature >= 90: not normal".'),
    ],
    json: shared.Json = False,
) -> None:
    """Check that rules hold for every input, or give an input that breaks them."""
    with progress(["proving"]):
        model = load(model_file)
        proofs = treegen.review.prove.prove(model, rules)
    unproven = sum(not each.holds for each in proofs)
    if json:
        entries = [{key: getattr(each, key) for key in _KEYS} for each in proofs]
        say_json({"ok": not unproven, "rules": entries})
    else:
        say(line for each in proofs for line in _lines(each, model))
    if model.window:
        held = ", before --hold steadies the answer" if model.options.hold > 1 else ""
        if model.background is not None:
            held = ", before each event is reduced to one answer"
        note(f"this covers windows with no sample that is missing or outside --range{held}")
        if any(each.example for each in proofs):
            note(
                "features count as independent, so a real window may never give an example's values"
            )
    if unproven:
        raise CheckFailed(f"{unproven:,} of {counted(len(proofs), 'rule')} not proven.")


def _lines(proof: Proof, model: Model) -> Iterator[str]:
    word, colour = {
        True: ("holds", "green"),
        False: ("fails", "red"),
        None: ("undecided", "yellow"),
    }[proof.holds]
    yield f"{styled(f'{word:10}', colour, bold=True)}{printable(proof.rule)}"
    answer = "no answer" if proof.answer is None else printable(proof.answer)
    if proof.holds is False:
        yield f"{'':10}{proof.deciding} gets {answer}"
    elif proof.example is not None:
        yield (
            f"{'':10}samples that meet it may be rounded or clipped to {proof.deciding}, which "
            f"gets {answer}{_advice(proof.rule, model)}"
        )
    elif proof.holds is None:
        advice = _advice(proof.rule, model)
        yield f"{'':10}could not decide within the limit of the search{advice}"


def _advice(rule: str, model: Model) -> str:
    """Offers --rule, unless a build would refuse this rule."""
    try:
        rules = stated_rules([rule], model.schema, model.options.missing)
        if model.window:
            kept_on_samples(rules, model.schema, model.window)
    except InputError:
        return ""
    return "; --rule makes a rule hold"
