"""The tree as a matplotlib figure. All lengths are points, and y grows downward."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch
from matplotlib.text import Text

from treegen.draw.canvas import Fonts, Page, fonts_for, own_settings
from treegen.draw.placement import centres
from treegen.draw.scene import Box, Scene

_TITLE, _SMALL = 10.5, 8.5  # font sizes
_LEADING = 1.3
_PAD, _GAP, _MARGIN, _ELBOW = 6.0, 10.0, 14.0, 11.0
_INK = "#444444"


class Dimensions(NamedTuple):
    width: float
    height: float


class Point(NamedTuple):
    x: float
    y: float


def draw(scene: Scene, axes: Axes | None = None) -> tuple[Figure, Fonts]:
    """Draws on a new figure as large as the tree needs, or scaled to fit the given axes."""
    with own_settings():
        texts = [line for box in scene.boxes for line in (*box.title, *box.details, *box.edge)]
        fonts = fonts_for([*texts, *scene.caption, *(name for name, _ in scene.legend)])
        drawing = _Drawing(scene, fonts)
        width, height = drawing.size
        if axes is None:
            axes = Page(width / 72, height / 72).add_axes((0, 0, 1, 1))
        figure = axes.get_figure(root=True)
        assert figure is not None
        extent = axes.get_window_extent()
        room = Dimensions(extent.width * 72 / figure.dpi, extent.height * 72 / figure.dpi)
        scale = min(room.width / width, room.height / height)
        axes.set_axis_off()
        axes.set(xlim=(0, room.width / scale), ylim=(room.height / scale, 0))
        drawing.paint(axes, scale)
        return figure, fonts


class _Drawing:
    def __init__(self, scene: Scene, fonts: Fonts) -> None:
        self._scene, self._families = scene, fonts.families
        renderer: RendererBase = RendererAgg(1, 1, 720)  # type: ignore[no-untyped-call]

        @cache
        def width(line: str, size: float, bold: bool = False) -> float:
            font = self._font(size, bold)
            return float(renderer.get_text_width_height_descent(line, font, ismath=False)[0]) / 10

        self._width = width
        self._boxes = [self._box_size(box) for box in scene.boxes]
        self._labels = [self._block(box.edge, _SMALL) for box in scene.boxes]
        self._top = _MARGIN + len(scene.caption) * _TITLE * _LEADING + _PAD
        self._place_tree()
        self._place_legend()

    def _font(self, size: float, bold: bool) -> FontProperties:
        bold &= len(self._families) == 1  # fonts for other scripts seldom come with a bold
        return FontProperties(family=self._families, size=size, weight="bold" if bold else "normal")

    def _block(self, lines: Sequence[str], size: float, bold: bool = False) -> Dimensions:
        widths = (self._width(line, size, bold) for line in lines)
        return Dimensions(max(widths, default=0), len(lines) * size * _LEADING)

    def _box_size(self, box: Box) -> Dimensions:
        title, details = self._block(box.title, _TITLE, True), self._block(box.details, _SMALL)
        padding = 2 * _PAD * (1.8 if box.kind == "leaf" else 1)
        return Dimensions(
            max(title.width, details.width) + padding, title.height + details.height + _PAD
        )

    def _place_tree(self) -> None:
        """Each level is a band of edge labels, then a band of boxes."""
        boxes, along = self._scene.boxes, 0 if self._scene.sideways else 1
        sizes = list(zip(self._boxes, self._labels, strict=True))
        breadths = [max(box[1 - along], label[1 - along]) for box, label in sizes]
        self._across = centres([box.parent for box in boxes], breadths, _GAP)
        self._depths: list[int] = []
        for box in boxes:
            self._depths.append(0 if box.parent is None else self._depths[box.parent] + 1)
        # For each level, where its edges fork and where its boxes start.
        self._bands: list[tuple[float, float]] = []
        end = 0.0
        for depth in range(max(self._depths) + 1):
            level = [size for size, own in zip(sizes, self._depths, strict=True) if own == depth]
            label = max(label[along] for _, label in level)
            self._bands.append((end + _ELBOW, end + label + 3 * _ELBOW if depth else 0))
            end = self._bands[-1][1] + max(box[along] for box, _ in level)
        breadth = max(at + size / 2 for at, size in zip(self._across, breadths, strict=True))
        self._tree = Dimensions(end, breadth) if self._scene.sideways else Dimensions(breadth, end)

    def _place_legend(self) -> None:
        chips = [self._width(name, _SMALL) + 2 * _PAD for name, _ in self._scene.legend]
        caption = self._block(self._scene.caption, _TITLE, True).width
        width = max(self._tree.width, caption, *chips)
        self._chips: list[tuple[Point, Dimensions]] = []
        x, height = 0.0, _SMALL * _LEADING + _PAD
        for chip in chips:
            if x + chip > width:
                x, self._top = 0, self._top + height + _PAD
            self._chips.append(
                (Point(_MARGIN + x + chip / 2, self._top + height / 2), Dimensions(chip, height))
            )
            x += chip + _PAD
        self._top += height + _MARGIN
        self._left = _MARGIN + (width - self._tree.width) / 2
        self.size = Dimensions(width + 2 * _MARGIN, self._top + self._tree.height + _MARGIN)

    def _point(self, along: float, across: float) -> Point:
        x, y = (along, across) if self._scene.sideways else (across, along)
        return Point(self._left + x, self._top + y)

    def paint(self, axes: Axes, scale: float) -> None:
        self._axes, self._scale = axes, scale
        for at, line in enumerate(self._scene.caption):
            size = _SMALL if at else _TITLE
            middle = _MARGIN + self._width(line, size, not at) / 2
            self._lines([line], middle, _MARGIN + at * _TITLE * _LEADING, size, bold=not at)
        for (name, colour), (centre, chip) in zip(self._scene.legend, self._chips, strict=True):
            self._patch(centre, chip, colour, "legend")
            self._lines([name], centre.x, centre.y - _SMALL * _LEADING / 2, _SMALL)
        edges: dict[bool, list[list[Point]]] = {False: [], True: []}
        for at, box in enumerate(self._scene.boxes):
            self._paint_box(at, box)
            if box.parent is not None:
                trunk, limbs = self._paint_edge(at, box.parent)
                edges[False].append(trunk)
                edges[box.takes_missing] += limbs
        for dashed, lines in edges.items():
            style = (0, (2, 2)) if dashed else "solid"
            axes.add_collection(
                LineCollection(
                    lines, colors=_INK, linewidths=0.9 * scale, linestyles=style, zorder=0
                ),
                autolim=False,
            )

    def _length(self, size: Dimensions) -> float:
        return size.width if self._scene.sideways else size.height

    def _paint_box(self, at: int, box: Box) -> None:
        size, start = self._boxes[at], self._bands[self._depths[at]][1]
        centre = self._point(start + self._length(size) / 2, self._across[at])
        self._patch(centre, size, box.fill, box.kind)
        top = centre.y - size.height / 2 + _PAD / 2
        self._lines(box.title, centre.x, top, _TITLE, bold=True)
        self._lines(box.details, centre.x, top + len(box.title) * _TITLE * _LEADING, _SMALL)

    def _paint_edge(self, at: int, parent: int) -> tuple[list[Point], list[list[Point]]]:
        """Writes the label, and returns the lines before the fork and on either side of it."""
        fork, start = self._bands[self._depths[at]]
        leaves_at = self._bands[self._depths[parent]][1] + self._length(self._boxes[parent])
        across, label = self._across[at], self._labels[at]
        middle, reach = (fork + start) / 2, self._length(label) / 2 + 2
        centre = self._point(middle, across)
        self._lines(
            self._scene.boxes[at].edge, centre.x, centre.y - label.height / 2, _SMALL, role="edge"
        )
        trunk = [self._point(along, self._across[parent]) for along in (leaves_at, fork)]
        limbs = [(fork, middle - reach), (middle + reach, start)]
        trunk.append(self._point(fork, across))
        return trunk, [[self._point(along, across) for along in limb] for limb in limbs]

    def _patch(self, centre: Point, size: Dimensions, fill: str, kind: str) -> None:
        rounding = min(size.height / 2, 16) if kind == "leaf" else 0
        self._axes.add_artist(
            FancyBboxPatch(
                (centre.x - size.width / 2, centre.y - size.height / 2),
                *size,
                boxstyle=f"round,pad=0,rounding_size={rounding}",
                facecolor=fill,
                edgecolor="none" if kind == "legend" else _INK,
                linewidth=0.9 * self._scale,
                linestyle="dashed" if kind == "stub" else "solid",
                label=f"_{kind}",
            )
        )

    def _lines(
        self,
        lines: Sequence[str],
        x: float,
        top: float,
        size: float,
        bold: bool = False,
        role: str = "text",
    ) -> None:
        font = self._font(size * self._scale, bold)
        for at, line in enumerate(lines):
            left, baseline = x - self._width(line, size, bold) / 2, top + (at * _LEADING + 1) * size
            self._axes.add_artist(
                Text(
                    left,
                    baseline,
                    line,
                    fontproperties=font,
                    parse_math=False,
                    usetex=False,
                    label=f"_{role}",
                    clip_on=False,
                )
            )
