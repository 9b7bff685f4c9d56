"""The words and the colour of one box."""

import re
import textwrap

from treegen.model.model import Model
from treegen.model.tree import Leaf, Node
from treegen.review.rules import is_by_cost
from treegen.text import counted, printable, shortened

WHITE = "#ffffff"
# Light enough for black text, and each hue far from the others even when pale. The first four are
# tints of Okabe and Ito's, which colour-blind readers tell apart; every box also names its class.
_PALETTE = (
    *("#6fbfec", "#f0b030", "#4fc49c", "#e08cc0", "#f5ee5a", "#f0705e"),
    *("#9c8cf0", "#a8a8a8", "#a6dc50", "#b88a5c", "#5cf0ec", "#f868f8"),
)
_PALEST = 0.45  # the least strength of a leaf's colour; paler classes look alike
_WIDTH = 26  # characters
_MOST_VALUES = 16
_MOST_SHARES = 3


def class_name(model: Model, label: int) -> str:
    """A bare number would be read as a count or a share."""
    name = printable(model.schema.label.values[label].label)
    return f"class {name}" if re.fullmatch(r"[-+]?[0-9.]+", name) else name


def colour(label: int, strength: float = 1) -> str:
    channels = bytes.fromhex(_PALETTE[label % len(_PALETTE)][1:])
    return "#" + bytes(round(255 - strength * (255 - channel)) for channel in channels).hex()


def appearance(model: Model, node: Node) -> tuple[list[str], str]:
    """The lines below a node's title, and its colour."""
    rows = sum(node.counts)
    size = [counted(rows, "window" if model.window else "row")] if rows else []
    if (
        model.is_forest
    ):  # its trees fit the earlier ones' errors, so shares of classes would mislead
        return size, colour(node.label) if isinstance(node, Leaf) and node.points else WHITE
    return _shares(model, node, size[0]) if rows else [], _shade(node)


def leaf_title(model: Model, leaf: Leaf) -> str:
    if not model.is_forest:
        return class_name(model, leaf.label)
    return f"+{leaf.points} {class_name(model, leaf.label)}" if leaf.points else "no points"


def _shade(node: Node) -> str:
    """The colour of the node's class, which is stronger where the node is purer."""
    rows, classes = sum(node.counts), len(node.counts)
    is_leaf = isinstance(node, Leaf)
    label = node.label if isinstance(node, Leaf) else node.counts.index(max(node.counts))
    if not rows or classes == 1:
        return colour(label) if is_leaf else WHITE
    purity = max(0, (node.counts[label] / rows * classes - 1) / (classes - 1))
    return colour(label, _PALEST + (1 - _PALEST) * purity if is_leaf else 0.1 + 0.9 * purity)


def _shares(model: Model, node: Node, size: str) -> list[str]:
    """The node's size, and the shares of its commonest classes."""
    rows = sum(node.counts)
    ranked = sorted((-n, at) for at, n in enumerate(node.counts) if n)[:_MOST_SHARES]
    shares = [
        f"{_share(-n / rows)} {shortened(class_name(model, at), _WIDTH - 5)}" for n, at in ranked
    ]
    if not isinstance(node, Leaf):
        return [size, *shares]
    if node.counts[node.label] == rows:
        return [f"{size}, 100%"]
    return ["chosen by cost", size, *shares] if is_by_cost(model, node) else [size, *shares]


def _share(share: float) -> str:
    return "<1%" if share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def wrapped(text: str) -> list[str]:
    return textwrap.wrap(shortened(printable(text), 80), _WIDTH) or ['""']


def edge_lines(words: list[str]) -> tuple[str, ...]:
    if len(words) > _MOST_VALUES:
        words = [*words[: _MOST_VALUES - 2], f"{len(words) - _MOST_VALUES + 1:,} more", words[-1]]
    lines: list[str] = []
    for at, word in enumerate(words, 1):
        piece = shortened(word, 60) + ("," if at < len(words) else "")
        if lines and len(lines[-1]) + len(piece) < _WIDTH:
            lines[-1] += " " + piece
        else:
            lines += textwrap.wrap(piece, _WIDTH) or [piece]
    return tuple(lines)
