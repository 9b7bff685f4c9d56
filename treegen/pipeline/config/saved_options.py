"""The options of a rebuild: those given, and for the rest those that the model remembers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from treegen.errors import InputError, not_found
from treegen.messages import Message, attention, note
from treegen.model.options import DECLARED, Options, as_arguments, field_name, flag
from treegen.pipeline.config.settings import EVERYTHING

_WAYS_TO_LABEL = {"label", "label_from_filename", "label_from_folder", "label_pattern"}
_WAYS_TO_GROUP = {"group", "group_pattern"}


class Recalled(NamedTuple):
    options: Options
    remembered: dict[str, Any]
    messages: list[Message]


def recalled(earlier: Options, given: Mapping[str, Any], unset: Sequence[str]) -> Recalled:
    forgotten = _unset(unset)
    kept = {name: value for name, value in earlier.given().items() if name not in forgotten}
    messages: list[Message] = []
    for rivals in (_WAYS_TO_LABEL, _WAYS_TO_GROUP):
        if ways := {name: given[name] for name in sorted(rivals) if given.get(name)}:
            for name in (rivals & kept.keys()) - ways.keys():
                messages.append(note(_replacing(ways, {name: kept.pop(name)})))
    for name in (name for name in kept if isinstance(given.get(name), tuple)):
        if lost := tuple(each for each in kept[name] if each not in given[name]):
            text = f"{_replacing({name: given[name]}, {name: lost})}; give them all to keep all"
            messages.append(
                attention(text) if name == "rule" else note(text)
            )  # a rule is a promise
    remembered = {name: value for name, value in kept.items() if name not in given}
    return Recalled(_together(remembered, given), remembered, messages)


def _unset(words: Sequence[str]) -> set[str]:
    if EVERYTHING in words:
        return set(DECLARED)
    names = {field_name(word).replace("no_header", "header"): word for word in words}
    if unknown := names.keys() - DECLARED.keys():
        raise not_found("--unset: no option", names[min(unknown)], (flag(n)[2:] for n in DECLARED))
    return set(names)


def _replacing(new: Mapping[str, Any], old: Mapping[str, Any]) -> str:
    return f"{as_arguments(new) or 'an empty list'} replaces the remembered {as_arguments(old)}"


def _together(remembered: Mapping[str, Any], given: Mapping[str, Any]) -> Options:
    try:
        return Options.of({**remembered, **given})
    except InputError as error:
        words = str(error).replace(",", " ").replace(".", " ").split()
        if name := next((name for name in remembered if flag(name) in words), None):
            raise InputError(
                f"{error} The existing model remembers {as_arguments({name: remembered[name]})}; "
                f"--unset {flag(name)[2:]} forgets it."
            ) from None
        raise
