"""One style for all plots, which suits a paper and readers who are colour-blind."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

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
    "font.family": "serif",
    "font.size": 9,
    "mathtext.fontset": "dejavuserif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "axes.prop_cycle": cycler(color=COLOURS, linestyle=DASHES),
    "hatch.linewidth": 0.5,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 3.2,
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
    """The user's axes, or else those of a new pyplot figure, to draw on in the style."""
    if not isinstance(ax, Axes | None):
        raise InputError(f"ax must be Matplotlib axes, not a {type(ax).__name__}")
    if ax is None:
        from matplotlib import pyplot  # it chooses a window system

        with paper_style():
            ax = pyplot.subplots()[1]
    with paper_style():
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


def legend(ax: Axes, *entries: Any) -> None:
    """A legend beside the axes, to hide nothing. If no layout makes room, in the emptiest place."""
    beside: Any = (
        {"loc": "upper left", "bbox_to_anchor": (1.01, 1)} if ax.figure.get_constrained_layout() else {}
    )
    ax.legend(*entries, ncols=1 + len(ax.get_legend_handles_labels()[0]) // 16, **beside)


def shared_legend(sheet: Figure, axes: Iterable[Axes], columns: int) -> None:
    """One legend below the figure, for all its panels."""
    entries: dict[str, Any] = {}
    for ax in axes:
        ax.legend().remove()
        entries |= {label: handle for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    sheet.legend(entries.values(), entries, loc="outside lower center", ncols=columns, handlelength=1.6)


def caption(ax: Axes, lines: Iterable[str]) -> None:
    """Small print below the axes."""
    if text := "\n".join(fill(line, 80) for line in lines):
        place: Any = {"xycoords": ax.xaxis.label, "xytext": (0, -4), "textcoords": "offset points"}
        ax.annotate(text, (0.5, 0), ha="center", va="top", fontsize=7, color="0.25", **place)
