"""What a picture says: its boxes, labels and colours, shared by the DOT file and the figure."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from treegen.draw.labels import (
    WHITE,
    appearance,
    class_name,
    colour,
    edge_lines,
    leaf_title,
    wrapped,
)
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.rules.syntax import ALWAYS
from treegen.model.rules.wording import MOST_VALUES, conditions, value_words
from treegen.model.tree import Leaf, Node, Region, Split, leaf_counts, possible_keys, walk
from treegen.text import counted, printable, shortened

FIGURE_NODES = 150
MOST_NODES = 1_000
_MOST_BRANCHES = 100
_MOST_STATED = 12
_MOST_IN_LEGEND = 24
_UPRIGHT_LEAVES = 10  # with more, the tree is drawn from left to right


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
    cut_at: int | None  # the depth below which the trees are not shown


def scene(model: Model, depth: int | None, most_nodes: int) -> Scene:
    """`depth` is what the user asked for; without it, as many levels as `most_nodes` allows."""
    roots = _first_trees(model, most_nodes // 3, depth)
    deepest = max(level for root in roots for _, level in walk(root))
    if depth is not None:
        depth = min(depth, _fitting_depth(roots, MOST_NODES))
    elif (depth := _fitting_depth(roots, most_nodes)) < deepest:
        # A cut tree is only an overview, so keep it small.
        depth = _fitting_depth(roots, most_nodes // 2)
    boxes, cut_at = _boxes(model, roots, depth), depth if depth < deepest else None
    trees = f"{len(model.trees):,} trees, " if model.is_forest else ""
    leaves = counted(len(model.leaves), "leaf", "leaves")
    label = shortened(printable(model.schema.label.name), 40)
    caption = [f"{model.name} predicts {label}: {trees}{leaves}, depth {model.depth}"]
    if model.window:
        caption.append(f"Each answer is for a window of {model.window.length:,} samples.")
        if model.stride < model.window.length:
            caption.append(
                f"The windows overlap, and start {counted(model.stride, 'sample')} apart."
            )
    if model.options.range:
        caption.append("A reading outside its --range takes no branch.")
    if cut_at is not None:
        caption.append(f"Cut to the top {counted(depth, 'level')}; --picture-depth sets how many.")
    if any(box.takes_missing for box in boxes):
        caption.append("Missing values take the dashed edges.")
    classes = range(min(len(model.schema.classes), _MOST_IN_LEGEND))
    legend = [(shortened(class_name(model, at), 40), colour(at)) for at in classes]
    end_boxes = sum(box.kind != "test" for box in boxes)
    return Scene(boxes, caption, legend, end_boxes > _UPRIGHT_LEAVES, cut_at)


def _first_trees(model: Model, most_nodes: int, depth: int | None) -> list[Node]:
    """As many of the first trees as fit in `most_nodes`, and at least one."""
    sizes = (sum(depth is None or n <= depth for _, n in walk(root)) for root in model.trees)
    fitting = sum(nodes <= most_nodes for nodes in accumulate(sizes))
    return list(model.trees[: fitting or 1])


def _fitting_depth(roots: Sequence[Node], most_nodes: int) -> int:
    widths = Counter(depth for root in roots for _, depth in walk(root))
    nodes = depth = 0
    while depth in widths and (nodes := nodes + widths[depth]) <= most_nodes:
        depth += 1
    return max(depth - 1, 1)


def _boxes(model: Model, roots: list[Node], last_depth: int) -> list[Box]:
    """The stated rules hang from a box of their own, and so do the trees of a forest."""
    boxes = _stated_boxes(model) if model.stated else []
    # Input that meets a rule with `not` still goes to the trees.
    forbids = any(rule.forbids for rule in model.stated)
    edge = ("unless a rule", "names a class") if forbids else ("otherwise",)
    place = Box("test", [], [], WHITE, *((0, edge) if boxes else ()))
    if not model.is_forest:
        _add_tree(boxes, model, model.root, place, last_depth)
        return boxes
    boxes.append(place._replace(title=["most points"], details=["over all the trees"]))
    top = len(boxes) - 1
    for at, root in enumerate(roots, 1):
        _add_tree(boxes, model, root, Box("test", [], [], "", top, (f"tree {at}",)), last_depth)
    if hidden := len(model.trees) - len(roots):
        boxes.append(Box("stub", [counted(hidden, "more tree")], [], WHITE, top, ("the rest",)))
    return boxes


def _stated_boxes(model: Model) -> list[Box]:
    boxes = [Box("test", ["stated rules"], [], WHITE)]
    for rule in model.stated[:_MOST_STATED]:
        name = class_name(model, rule.label)
        title = wrapped(f"not {name}" if rule.forbids else name)
        parts = [conditions({at: k}, model.schema, MOST_VALUES) for at, k in rule.region.items()]
        first, *rest = parts or [ALWAYS]
        edge = [line for part in (first, *(f"and {p}" for p in rest)) for line in wrapped(part)]
        shade = WHITE if rule.forbids else colour(rule.label)
        boxes.append(Box("leaf", title, ["stated"], shade, 0, tuple(edge)))
    if (hidden := len(model.stated) - _MOST_STATED) > 0:
        boxes.append(Box("stub", [counted(hidden, "more rule")], ["stated"], WHITE, 0, ("others",)))
    return boxes


def _add_tree(boxes: list[Box], model: Model, root: Node, place: Box, last_depth: int) -> None:
    sizes = leaf_counts(root)
    stack: list[tuple[Node | None, Region, int, Box]] = [(root, {}, 0, place)]
    while stack:
        node, region, depth, box = stack.pop()
        if node is None:
            boxes.append(box)
            continue
        details, fill = appearance(model, node)
        box = box._replace(details=details, fill=fill)
        if isinstance(node, Leaf):
            boxes.append(box._replace(kind="leaf", title=wrapped(leaf_title(model, node))))
        elif depth == last_depth:
            title = counted(sizes[node], "more leaf", "more leaves")
            boxes.append(box._replace(kind="stub", title=[title]))
        else:
            boxes.append(box._replace(title=wrapped(model.schema.columns[node.column].name)))
            below = _branches(model, node, region, len(boxes) - 1)
            stack += [(child, inner, depth + 1, edge) for child, inner, edge in reversed(below)]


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
        edge = Box("test", [], [], "", parent, edge_lines(words), MISSING in reaching)
        below.append((child, {**region, split.column: reaching or keys}, edge))
    if (hidden := len(split.branches) - _MOST_BRANCHES) > 0:
        title = counted(hidden, "more branch", "more branches")
        below.append((None, {}, Box("stub", [title], [], WHITE, parent, ("other values",))))
    return below
