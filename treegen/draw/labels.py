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
_PALEST = 0.45  # of a leaf's hue: any paler, and classes run together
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


def fill(model: Model, node: Node) -> str:
    """Its class's hue, the stronger the purer it is. Several trees' tests have no class."""
    rows, classes = sum(node.counts), len(node.counts)
    is_leaf = isinstance(node, Leaf)
    label = node.label if isinstance(node, Leaf) else node.counts.index(max(node.counts))
    if model.is_forest:
        return colour(label) if isinstance(node, Leaf) and node.points else WHITE
    if not rows or classes == 1:
        return colour(label) if is_leaf else WHITE
    purity = max(0, (node.counts[label] / rows * classes - 1) / (classes - 1))
    return colour(label, _PALEST + (1 - _PALEST) * purity if is_leaf else 0.1 + 0.9 * purity)


def details(model: Model, node: Node) -> list[str]:
    if not (rows := sum(node.counts)):
        return []
    size = counted(rows, "window" if model.window else "row")
    if model.is_forest:
        return [size]
    ranked = sorted((-n, at) for at, n in enumerate(node.counts) if n)[:_MOST_SHARES]
    shares = [
        f"{_share(-n / rows)} {shortened(class_name(model, at), _WIDTH - 5)}" for n, at in ranked
    ]
    if not isinstance(node, Leaf):
        return [size, *shares]
    if node.counts[node.label] == rows:
        return [f"{size}, 100%"]
    return [*["chosen by cost"] * is_by_cost(model, node), size, *shares]


def _share(share: float) -> str:
    return "<1%" if share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def wrapped(text: str) -> list[str]:
    return textwrap.wrap(shortened(printable(text), 80), _WIDTH) or ['""']


def edge_lines(words: list[str]) -> tuple[str, ...]:
    if len(words) > _MOST_VALUES:
        words = [*words[: _MOST_VALUES - 2], f"{len(words) - _MOST_VALUES + 1:,} more", words[-1]]
    lines: list[str] = []
    for at, word in enumerate(words, 1):
        piece = shortened(word, 60) + "," * (at < len(words))
        if lines and len(lines[-1]) + len(piece) < _WIDTH:
            lines[-1] += " " + piece
        else:
            lines += textwrap.wrap(piece, _WIDTH) or [piece]
    return tuple(lines)
