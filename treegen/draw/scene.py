"""What a picture says: its boxes, labels and colours, shared by the DOT file and the figure."""

from __future__ import annotations

import textwrap
from collections import Counter
from typing import Literal, NamedTuple

from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.tree import Leaf, Node, Region, Split, leaf_counts, possible_keys, walk
from treegen.model.wording import value_words
from treegen.text import counted, printable, shortened

FIGURE_NODES = 150
MOST_NODES = 1_000
# Okabe and Ito's palette, then Paul Tol's muted one: both are safe for colour-blind readers.
_PALETTE = (
    *("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#d55e00", "#999999"),
    *("#332288", "#999933", "#882255", "#44aa99"),
)
_WIDTH = 26  # characters
_MOST_BRANCHES = 100
_MOST_VALUES = 16
_MOST_SHARES = 3
_MOST_IN_LEGEND = 24
_UPRIGHT_LEAVES = 10


class Box(NamedTuple):
    kind: Literal["test", "leaf", "stub"]
    title: list[str]
    details: list[str]
    fill: str
    parent: int | None = None
    edge: tuple[str, ...] = ()
    takes_missing: bool = False


class Scene(NamedTuple):
    boxes: list[Box]  # parents first
    caption: list[str]
    legend: list[tuple[str, str]]  # class and colour
    sideways: bool  # many leaves read better as a column than as a row
    cut_at: int | None  # the depth below which the tree is not shown


def scene(model: Model, depth: int | None, most_nodes: int) -> Scene:
    """`depth` is what the user asked for; without it, as many levels as `most_nodes` allows."""
    if depth is not None:
        depth = min(depth, _fitting_depth(model.root, MOST_NODES))
    elif (depth := _fitting_depth(model.root, most_nodes)) < model.depth:
        depth = _fitting_depth(model.root, most_nodes // 2)  # only an overview, so a short one
    boxes = _boxes(model, depth)
    cut_at = depth if any(box.kind == "stub" for box in boxes) else None
    leaves = counted(len(model.leaves), "leaf", "leaves")
    label = shortened(printable(model.schema.label.name), 40)
    caption = [f"{model.name} predicts {label}: {leaves}, depth {model.depth}"]
    if cut_at is not None:
        caption.append(f"Cut to the top {counted(depth, 'level')}; --picture-depth sets how many.")
    if any(box.takes_missing for box in boxes):
        caption.append("Missing values take the dashed edges.")
    classes = model.schema.classes[:_MOST_IN_LEGEND]
    legend = [(shortened(printable(name), 40), colour(at)) for at, name in enumerate(classes)]
    tips = sum(box.kind != "test" for box in boxes)
    return Scene(boxes, caption, legend, tips > _UPRIGHT_LEAVES, cut_at)


def colour(label: int, strength: float = 1) -> str:
    """A class's hue, paler with less strength, and never so dark that it hides black text."""
    channels = bytes.fromhex(_PALETTE[label % len(_PALETTE)][1:])
    ink = (0.15 + 0.85 * strength) * min(0.8, 105 / (255 - sum(channels) / 3))
    return "#" + bytes(round(255 - ink * (255 - channel)) for channel in channels).hex()


def _fitting_depth(root: Node, most_nodes: int) -> int:
    widths = Counter(depth for _, depth in walk(root))
    nodes = depth = 0
    while depth in widths and (nodes := nodes + widths[depth]) <= most_nodes:
        depth += 1
    return max(depth - 1, 1)


def _boxes(model: Model, last_depth: int) -> list[Box]:
    sizes = leaf_counts(model.root)
    boxes: list[Box] = []
    stack: list[tuple[Node | None, Region, int, Box]] = [
        (model.root, {}, 0, Box("test", [], [], ""))
    ]
    while stack:
        node, region, depth, box = stack.pop()
        if node is None:
            boxes.append(box)
            continue
        box = box._replace(details=_details(model, node), fill=_fill(node))
        if isinstance(node, Leaf):
            boxes.append(
                box._replace(kind="leaf", title=_wrapped(model.schema.classes[node.label]))
            )
        elif depth == last_depth:
            boxes.append(
                box._replace(
                    kind="stub", title=[f"{counted(sizes[node], 'more leaf', 'more leaves')}"]
                )
            )
        else:
            boxes.append(box._replace(title=_wrapped(model.schema.columns[node.column].name)))
            below = _branches(model, node, region, len(boxes) - 1)
            stack += [(child, inner, depth + 1, edge) for child, inner, edge in reversed(below)]
    return boxes


def _branches(
    model: Model, split: Split, region: Region, parent: int
) -> list[tuple[Node | None, Region, Box]]:
    column = model.schema.columns[split.column]
    possible = possible_keys(region, split.column, model.schema)
    below: list[tuple[Node | None, Region, Box]] = []
    branches = split.sides if column.is_number else split.branches
    for keys, child in branches[:_MOST_BRANCHES]:
        reaching = keys & possible
        words = value_words(column, keys if column.is_number else reaching or keys)
        if MISSING in keys and MISSING not in possible and len(words) > 1:
            words = words[:-1] if column.is_number else words
        edge = Box("test", [], [], "", parent, _edge_lines(words), MISSING in reaching)
        below.append((child, {**region, split.column: reaching or keys}, edge))
    if (hidden := len(split.branches) - _MOST_BRANCHES) > 0:
        title = counted(hidden, "more branch", "more branches")
        below.append((None, {}, Box("stub", [title], [], "#ffffff", parent, ("other values",))))
    return below


def _edge_lines(words: list[str]) -> tuple[str, ...]:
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


def _wrapped(name: object) -> list[str]:
    return textwrap.wrap(shortened(printable(name), 80), _WIDTH) or ['""']


def _details(model: Model, node: Node) -> list[str]:
    if not (rows := sum(node.counts)):
        return []
    ranked = sorted(((-n, at) for at, n in enumerate(node.counts) if n))[:_MOST_SHARES]
    shares = [
        f"{_share(-n / rows)} {shortened(printable(model.schema.classes[at]), _WIDTH - 5)}"
        for n, at in ranked
    ]
    if len(shares) == 1 and isinstance(node, Leaf) and node.counts[node.label]:
        return [f"{counted(rows, 'row')}, 100%"]
    return [counted(rows, "row"), *shares]


def _share(share: float) -> str:
    return "<1%" if share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _fill(node: Node) -> str:
    rows, classes = sum(node.counts), len(node.counts)
    label = node.label if isinstance(node, Leaf) else node.counts.index(max(node.counts))
    if not rows or classes == 1:
        return colour(label) if isinstance(node, Leaf) else "#ffffff"
    return colour(label, max(0, (node.counts[label] / rows * classes - 1) / (classes - 1)))
