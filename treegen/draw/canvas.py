"""What every matplotlib picture needs: fixed settings, fonts for its letters, and saving."""

import contextlib
import io
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

_DEFAULT_FONT = "DejaVu Sans"
_DPI = 130
_MOST_PIXELS = 40_000_000
_LONGEST_SIDE = 32_000
_SETTINGS = {
    "text.parse_math": False,
    "text.hinting": "none",
    "svg.hashsalt": "treegen",
    "pdf.fonttype": 42,
}


class Fonts(NamedTuple):
    families: list[str]
    lacking: str  # letters that no installed font has

    @property
    def note(self) -> str | None:
        if not self.lacking:
            return None
        return (
            f"no installed font has {self.lacking[:5]}, so the picture shows boxes there. Install "
            "one, such as Noto Sans CJK or Debian's fonts-wqy-microhei."
        )


@contextlib.contextmanager
def own_settings() -> Iterator[None]:
    """matplotlib's defaults, whatever the user's matplotlibrc says."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)  # type: ignore[arg-type]
        yield


class Page(Figure):
    """A figure that looks the same wherever it is drawn, a notebook included."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height))
        FigureCanvasAgg(self)

    def draw(self, renderer: RendererBase) -> None:
        with matplotlib.rc_context({"text.hinting": "none"}):  # hinted text outgrows its box
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return as_bytes(self, "png", "treegen")


def fonts_for(texts: Iterable[str]) -> Fonts:
    families = [_DEFAULT_FONT]
    lacking = _not_in(FT2Font(font_manager.findfont(_DEFAULT_FONT)), set("".join(texts)))
    # The files themselves are searched, since matplotlib's list is stale once a font is installed.
    for path in sorted(font_manager.findSystemFonts(), key=_plain_first) if lacking else ():
        with contextlib.suppress(OSError, RuntimeError):  # fonts that FreeType cannot draw
            font = FT2Font(path)
            if "Last" not in font.family_name and (still := _not_in(font, lacking)) != lacking:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                lacking = still
        if not lacking:
            break
    return Fonts(families, "".join(sorted(lacking)))


def _plain_first(path: str) -> tuple[bool, str]:
    styles = ("bold", "italic", "serif", "black", "thin")
    return any(style in path.lower() for style in styles), path


def _not_in(font: FT2Font, letters: set[str]) -> set[str]:
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


def as_bytes(figure: Figure, kind: str, creator: str) -> bytes:
    """The picture as a PNG, SVG or PDF file, with no date or version in it."""
    metadata: dict[str, dict[str, str | None]] = {
        "png": {"Software": creator},
        "svg": {"Creator": creator, "Date": None},
        "pdf": {"Creator": creator, "Producer": None, "CreationDate": None},
    }
    width, height = figure.get_size_inches()
    dpi = min(_DPI, (_MOST_PIXELS / width / height) ** 0.5, _LONGEST_SIDE / max(width, height))
    extra = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
    file = io.BytesIO()
    with own_settings():
        figure.savefig(file, format=kind, dpi=dpi, metadata=metadata[kind], **extra)  # type: ignore[arg-type]
    return file.getvalue()
