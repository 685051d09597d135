"""One style for all plots, which suits a paper and readers who are colour-blind."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.transforms import Bbox, ScaledTranslation

from spiketheory.errors import InputError
from spiketheory.output.files import replacing

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""From the palette of Okabe and Ito."""

DASHES = ("-", "--", "-.", ":", (0, (8, 2)), (0, (4, 1.5, 1, 1.5, 1, 1.5)), (0, (1, 3)))
MARKERS = "os^DvPX"

STYLE: Any = {
    "figure.figsize": (6.3, 3.6),
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "font.family": "STIXGeneral",
    "font.size": 10,
    "mathtext.fontset": "stix",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "axes.prop_cycle": cycler(color=COLOURS, linestyle=DASHES),
    "hatch.linewidth": 0.5,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "legend.handlelength": 2.8,
    "legend.columnspacing": 1.4,
    "pdf.fonttype": 42,
}


class Sheet(Figure):
    """A figure that needs no display, is saved in the style, and shows itself in a notebook."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with paper_style():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(picture := BytesIO(), format="png", dpi=self.dpi)
        return picture.getvalue()


@contextmanager
def paper_style() -> Iterator[None]:
    """The style, for what is drawn and saved within the block."""
    with mpl.rc_context(STYLE):
        yield


@contextmanager
def drawing(ax: Axes | None) -> Iterator[Axes]:
    """The user's axes, or else those of a new pyplot figure, to draw on in the style.

    The user's axes keep their own font, so that a figure has only one.
    """
    if not isinstance(ax, Axes | None):
        raise InputError(f"ax must be Matplotlib axes, not a {type(ax).__name__}")
    if ax is None:
        from matplotlib import pyplot  # it chooses a window system

        with paper_style():
            ax = pyplot.subplots()[1]
    own = ax.xaxis.label
    font = {
        "font.family": own.get_fontfamily(),
        "font.size": own.get_fontsize(),
        "mathtext.fontset": own.get_math_fontfamily(),
    }
    with mpl.rc_context(STYLE | font):
        yield ax


@contextmanager
def plot_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Where to save a figure. A path that cannot take one is refused before the block runs."""
    if Path(path).suffix.lower() not in (".pdf", ".png", ".svg", ".eps", ".jpg"):
        raise InputError(f"cannot write {path}: a plot is a .pdf, .png, .svg, .eps or .jpg file")
    with replacing(path) as draft, paper_style():
        yield draft


def save(figure: Any, path: str | os.PathLike[str]) -> None:
    """Write a figure in the format that its suffix names."""
    with plot_file(path) as draft:
        figure.savefig(draft)


def pen(index: int) -> dict[str, Any]:
    """A colour, a dash and a marker. The first seven differ in all three."""
    turn, colour = divmod(index, len(COLOURS))
    dash = (colour + turn) % len(DASHES)
    return {"color": COLOURS[colour], "linestyle": DASHES[dash], "marker": MARKERS[dash]}


def can_draw(label: str) -> bool:
    """Whether Matplotlib can set the mathematics in a label."""
    try:
        return not is_math_text(label) or bool(MathTextParser("path").parse(label))
    except ValueError:
        return False


def legend(ax: Axes, *entries: Any) -> None:
    """A legend below the axes, in as few rows as fit. If no layout makes room, in their emptiest place."""
    if not ax.figure.get_constrained_layout():
        ax.legend(*entries)
        return
    drop = ScaledTranslation(0, -3.2 * float(ax.xaxis.label.get_fontsize()) / 72, ax.figure.dpi_scale_trans)
    below: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": ax.transAxes + drop}
    count = len(ax.legend(*entries, **below).get_texts())
    for columns in sorted({math.ceil(count / rows) for rows in range(1, count + 1)}, reverse=True):
        drawn = ax.legend(*entries, ncols=columns, borderaxespad=0, **below)
        if drawn.get_window_extent().width < 1.1 * ax.bbox.width:  # the layout will widen the axes
            break


def shared_legend(sheet: Figure, axes: Iterable[Axes], columns: int) -> None:
    """One legend below the figure, for all its panels."""
    entries: dict[str, Any] = {}
    for ax in axes:
        ax.legend().remove()
        entries |= {label: handle for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    sheet.legend(entries.values(), entries, loc="outside lower center", ncols=columns, handlelength=1.6)


def caption(ax: Axes, lines: Iterable[str]) -> None:
    """Small print below the axes, and below their legend."""

    def above(renderer: Any) -> Bbox:
        parts = filter(None, (ax.xaxis.label, ax.get_legend()))
        bottom = min(part.get_window_extent(renderer).y0 for part in parts)
        return Bbox.from_extents(ax.bbox.x0, bottom, ax.bbox.x1, ax.bbox.y1)

    if text := "\n".join(map(_wrapped, lines)):
        place: Any = {"xycoords": above, "xytext": (0, -3), "textcoords": "offset points"}
        ax.annotate(text, (0.5, 0), ha="center", va="top", fontsize="x-small", color="0.2", **place)


def _wrapped(label: str) -> str:
    """In lines that never break inside mathematics."""
    glued = re.sub(r"(?<!\\)\$.*?\$", lambda formula: formula[0].replace(" ", "\0"), label)
    return fill(glued, 100, break_long_words=False, break_on_hyphens=False).replace("\0", " ")
