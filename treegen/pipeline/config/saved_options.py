"""Merges the options of a rebuild with those that the existing model remembers."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from treegen.errors import InputError, not_found
from treegen.messages import Message, attention, note
from treegen.model.flags import as_arguments, field_name, offered_in, recipe_key
from treegen.model.options import DECLARED, WAYS_TO_GROUP, WAYS_TO_LABEL, Options
from treegen.pipeline.config.settings import EVERYTHING


class MergedOptions(NamedTuple):
    options: Options
    remembered: dict[str, Any]  # the options among them that came from the existing model
    messages: list[Message]


def merge_options(saved: Options, given: Mapping[str, Any], unset: Sequence[str]) -> MergedOptions:
    """A given option replaces a saved one, and `unset` names saved options to forget."""
    forgotten = _fields_to_unset(unset)
    kept = {name: value for name, value in saved.given().items() if name not in forgotten}
    messages: list[Message] = []
    for exclusive in (WAYS_TO_LABEL, WAYS_TO_GROUP):
        if chosen := {name: given[name] for name in exclusive if given.get(name)}:
            for name in (kept.keys() & exclusive) - chosen.keys():
                messages.append(note(_replacement(chosen, {name: kept.pop(name)})))
    repeatable = [name for name in kept if isinstance(given.get(name), tuple)]
    for name in repeatable:
        if lost := tuple(each for each in kept[name] if each not in given[name]):
            text = f"{_replacement({name: given[name]}, {name: lost})}; give them all to keep all"
            # The firmware may rely on a stated rule, so losing one is more than a note.
            messages.append(attention(text) if name == "rule" else note(text))
    remembered = {name: value for name, value in kept.items() if name not in given}
    with errors_naming_saved_options(remembered):
        return MergedOptions(Options.of({**remembered, **given}), remembered, messages)


@contextlib.contextmanager
def errors_naming_saved_options(remembered: Mapping[str, Any]) -> Iterator[None]:
    """If a remembered option causes an error, says so, since the user did not type that option."""
    try:
        yield
    except InputError as error:
        names = [name for name in map(field_name, error.options) if name in remembered]
        if not names:
            if (text := with_options_to_repeat(str(error), remembered)) == str(error):
                raise
            raise InputError(text, *error.options) from None
        name = names[0]
        gap = "\n" if "\n" in str(error) else " "  # an error in a rule ends in a line of carets
        raise InputError(
            f"{error}{gap}The existing model remembers {as_arguments({name: remembered[name]})}; "
            f"--unset {recipe_key(name)} forgets it."
        ) from None


def with_options_to_repeat(message: str, remembered: Mapping[str, Any]) -> str:
    """Adds the remembered options that would be lost by following the message's advice.

    A repeatable option replaces all of its remembered values, and --reset forgets every option.
    """
    offered = offered_in(message)
    lost = {
        name: value
        for name, value in remembered.items()
        if "reset" in offered or (name in offered and isinstance(value, tuple))
    }
    if not lost:
        return message
    gap = "\n" if "\n" in message else " " if message.endswith((".", "?")) else ". "
    return (
        f"{message}{gap}That would forget remembered options, so repeat those that still apply: "
        + as_arguments(lost)
    )


def _fields_to_unset(words: Sequence[str]) -> set[str]:
    if EVERYTHING in words:
        return set(DECLARED)
    names = {field_name(word).replace("no_header", "header"): word for word in words}
    if unknown := names.keys() - DECLARED.keys():
        raise not_found("--unset: no option", names[min(unknown)], map(recipe_key, DECLARED))
    return set(names)


def _replacement(new: Mapping[str, Any], old: Mapping[str, Any]) -> str:
    return f"{as_arguments(new) or 'an empty list'} replaces the remembered {as_arguments(old)}"
