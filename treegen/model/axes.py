"""Finds the columns whose names make them the axes of one vector."""

import re
from collections.abc import Collection, Iterator


def axes_by_name(names: Collection[str]) -> Iterator[list[str]]:
    """Each set of two or three names that differ only by x, y and z. Sets may overlap."""
    for name in names:
        for letter in re.finditer("[xX]", name):
            letters = "xyz" if letter[0] == "x" else "XYZ"
            spelled = (name[: letter.start()] + each + name[letter.end() :] for each in letters)
            if len(axes := [each for each in spelled if each in names]) > 1:
                yield axes
