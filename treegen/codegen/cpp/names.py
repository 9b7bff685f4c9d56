"""A namespace gets an underscore where the model's name is taken in C++."""

from functools import cache
from pathlib import Path

from treegen.model.identifiers import is_field_name


def namespace(name: str) -> str:
    is_keyword = name.islower() and not is_field_name(name)
    return f"{name}_" if is_keyword or name in _cpp_globals() else name


@cache
def _cpp_globals() -> frozenset[str]:
    lines = Path(__file__).with_name("globals.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
