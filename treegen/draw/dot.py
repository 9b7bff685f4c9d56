"""The tree as Graphviz DOT."""

from collections.abc import Iterable

from treegen.codegen import seal
from treegen.draw.scene import MOST_NODES, scene
from treegen.model.model import Model
from treegen.templating import render


def dot(model: Model, depth: int | None = None) -> str:
    shown = scene(model, depth, MOST_NODES)
    text = render(
        "dot/tree.dot", seal=seal.BLANK, name=model.name, scene=shown, label=_label, html=_html
    )
    return seal.sealed(text)


def _label(lines: Iterable[str]) -> str:
    """Graphviz expands backslash escapes and HTML entities even in a quoted string."""
    escaped = (
        line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'


def _html(text: str) -> str:
    for plain, entity in (
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\\", "\\\\"),
        ("]", "&#93;"),
    ):
        text = text.replace(plain, entity)
    return text
