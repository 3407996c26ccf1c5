"""The look of every figure, and how one is saved. A figure is as wide as a journal's column."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH = 3.5  # inches, as are all sizes here
INK, MUTED, FAINT = "#1c2430", "#5b6573", "#e3e7ec"
MOST_VECTOR_MARKS = 5000  # more are drawn as an image, to keep files small

_FONT, _SIZE, _LONGEST_LABEL = "DejaVu Sans", 7, 24
_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "font.size": _SIZE,
    "svg.fonttype": "none",
    "svg.hashsalt": "harlab",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.dpi": 300,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": "#aab2bd",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    **{f"{axis}tick.color": "#aab2bd" for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.major.size": 2 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}


@contextmanager
def house_style(texts: Iterable[str]) -> Iterator[None]:
    """Draw and save inside this, whatever the user's own settings. `texts` decide which fonts are needed."""
    import matplotlib.style

    style = _STYLE | {"font.family": [_FONT, *_fallbacks(texts)]}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # The page's text is set by the browser, and docs/report.md says what a PDF needs.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def _fallbacks(texts: Iterable[str]) -> list[str]:
    """Installed fonts that have the characters which Matplotlib's own lacks."""
    from matplotlib import font_manager

    lacking, found = {ord(letter) for text in texts for letter in label(text) if not letter.isascii()}, []
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != _FONT, font.name)):
        if lacking and font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name:
            try:
                covered = lacking & font_manager.get_font(font.fname).get_charmap().keys()
            except (OSError, RuntimeError):  # removed since Matplotlib listed it, or a bitmap font
                continue
            lacking -= covered
            found += [font.name] * bool(covered)
    return found


def label(name: str) -> str:
    """A name on one short line. Both ends are kept, because names often differ only in their last letters."""
    line = "".join(letter if letter.isprintable() else " " for letter in name)
    return line if len(line) <= _LONGEST_LABEL else f"{line[: _LONGEST_LABEL - 9]}…{line[-8:]}"


def room_for(labels: Iterable[str]) -> float:
    """The margin that tick labels need: measuring them is much quicker than a layout pass."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    widths = (text_to_path.get_text_width_height_descent(text, FontProperties(), False)[0] for text in labels)
    return max(widths, default=0) / 72 + 0.14


def canvas(
    *heights: float, left: float = 0.48, right: float = 0.12, bottom: float = 0.38, width: float = WIDTH
) -> tuple["Figure", list["Axes"]]:
    """A figure with axes of these heights, from the top down, within fixed margins."""
    from matplotlib.figure import Figure

    gap, axes = 0.08, []
    width = max(width, left + right + 1.2)
    total = top = bottom + sum(heights) + gap * len(heights)
    figure = Figure(figsize=(width, total))
    for height in heights:
        top -= gap + height
        axes.append(figure.add_axes((left / width, top / total, 1 - (left + right) / width, height / total)))
    return figure, axes


def legend_room(labels: Sequence[str]) -> tuple[int, float]:
    """The columns of a legend under the axes, and the bottom margin that it needs."""
    columns = max(1, min(len(labels), int(WIDTH / (room_for(labels) + 0.3))))
    return columns, 0.46 + 0.15 * -(-len(labels) // columns)


def as_svg(figure: "Figure") -> bytes:
    """With its text set in the page's own font."""
    figure.savefig(file := io.BytesIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type")))
    font = b"<style>text{font-family:-apple-system,Segoe UI,Inter,system-ui,sans-serif!important}</style>"
    return file.getvalue().replace(b"<defs>", b"<defs>" + font, 1)


def as_pdf(figure: "Figure") -> bytes:
    figure.savefig(file := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return file.getvalue()
