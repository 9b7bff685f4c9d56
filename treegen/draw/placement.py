"""Places the boxes of a tree so that none overlap. It needs only their sizes."""

from collections.abc import Sequence

# A subtree's two sides at each depth, relative to its root.
type Outline = list[tuple[float, float]]


def centres(parents: Sequence[int | None], breadths: Sequence[float], gap: float) -> list[float]:
    """Each node's place across the tree, from 0. Parents come before their children."""
    children: list[list[int]] = [[] for _ in parents]
    for node, parent in enumerate(parents):
        if parent is not None:
            children[parent].append(node)
    outlines: dict[int, Outline] = {}
    offsets = [0.0] * len(parents)  # from the parent
    for node in reversed(range(len(parents))):
        packed: Outline = []
        for child in children[node]:
            outline = outlines.pop(child)
            beside = zip(packed, outline, strict=False)
            offsets[child] = max((taken[1] + gap - own[0] for taken, own in beside), default=0)
            packed = _joined(packed, _moved(outline, offsets[child]))
        middle = offsets[children[node][-1]] / 2 if children[node] else 0
        for child in children[node]:
            offsets[child] -= middle
        outlines[node] = [(-breadths[node] / 2, breadths[node] / 2), *_moved(packed, -middle)]
    places = [-min(start for start, _ in outlines[0])]
    for parent, offset in zip(parents[1:], offsets[1:], strict=True):
        places.append(places[parent or 0] + offset)
    return places


def _moved(outline: Outline, by: float) -> Outline:
    return [(start + by, end + by) for start, end in outline]


def _joined(first: Outline, second: Outline) -> Outline:
    shared = [(one[0], other[1]) for one, other in zip(first, second, strict=False)]
    return shared + first[len(shared) :] + second[len(shared) :]
