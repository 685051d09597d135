"""Plots in one style, which suits a paper and readers who are colour-blind."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
import sympy as sp
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spiketheory.errors import InputError
from spiketheory.output.cells import Cell
from spiketheory.output.files import replacing
from spiketheory.output.table import Quantities, Table, table
from spiketheory.symbolic.notation import LETTERS, latex

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""From the palette of Okabe and Ito."""

DASHES = ("-", "--", "-.", ":")
MOST_CURVES = len(COLOURS) * len(DASHES)

STYLE: Any = {
    "figure.figsize": (5.5, 3.6),
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "font.family": "serif",
    "font.size": 9,
    "mathtext.fontset": "cm",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS * len(DASHES)) + cycler(linestyle=DASHES * len(COLOURS)),
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,
}


@contextmanager
def paper_style() -> Iterator[None]:
    """The style, for what is drawn and saved within the block."""
    with mpl.rc_context(STYLE):
        yield


def save(figure: Any, path: str | os.PathLike[str]) -> None:
    """Write a figure in the format that its suffix names."""
    with replacing(path) as draft, paper_style():
        if draft.suffix[1:].lower() not in ("pdf", "png", "svg", "eps", "jpg"):
            raise InputError(f"cannot write {path}: a plot is a .pdf, .png, .svg, .eps or .jpg file")
        figure.savefig(draft)


def plot_sweep(names: Quantities, ax: Axes | None = None, **parameters: Any) -> Axes:
    """Draw formulas against the parameter with the most values, with a curve for each value of the others.

    It takes the names and parameters of `table`. A cell with no value is a gap, and a curve that carries a
    note is starred. Without `ax`, it opens a new pyplot figure.

    Examples
    --------
    >>> ax = plot_sweep("spiked_mean.overlap", Figure().subplots(), ratio="1/4,1", snr="0:3:0.01")
    >>> [line.get_label() for line in ax.lines]
    ['$d$ = 1/4', '$d$ = 1']
    """
    sweep = table(names, **parameters)
    if ax is None:
        from matplotlib import pyplot  # it chooses a window system

        with paper_style():
            ax = pyplot.subplots()[1]
    return draw_table(sweep, ax)


def draw_table(sweep: Table, ax: Axes | None = None) -> Axes:
    """Draw a table as `plot_sweep` does. Without `ax`, on a figure that needs no display."""
    sizes = {name: grid.size for name, grid in sweep.grids.items()}
    if max(sizes.values(), default=1) == 1:
        raise InputError("a plot needs a parameter with several values")
    along = max(reversed(sizes), key=sizes.__getitem__)
    if (count := len(sweep) // sizes[along] * len(sweep.names)) > MOST_CURVES:
        raise InputError(f"the plot would have {count} curves, and the limit is {MOST_CURVES}")
    curves: dict[tuple[str, ...], list[tuple[float | complex, Cell]]] = defaultdict(list)
    for values, cells in sweep.rows():
        row = dict(zip(sweep.parameters, values, strict=True))
        x = row.pop(along).rounded
        others = [f"{_letter(name)} = {value.text}" for name, value in row.items()]
        for name, cell in zip(sweep.names, cells, strict=True):
            curves[name, *others].append((x, cell))
    shared = [part for part in next(iter(curves)) if all(part in key for key in curves)]
    notes: dict[str, None] = {}
    with paper_style():
        ax = ax or Figure().subplots()
        for key, points in curves.items():
            xs, ys = np.array([(x, _number(cell)) for x, cell in points]).T
            if np.iscomplexobj(xs):
                raise InputError("a plot needs real parameters and real values")
            own = dict.fromkeys(note for _, cell in points if cell.text for note in cell.notes)
            notes |= own
            label = ", ".join(part for part in key if part not in shared) + " *" * bool(own)
            order = np.argsort(xs)
            ax.plot(xs[order], ys[order], label=label, marker="o" if len(xs) <= 12 else "", markersize=3)
        ax.set_xlabel("\n".join([_letter(along), *(f"* {note}" for note in notes)]), wrap=True)
        ax.set_ylabel(sweep.names[0] if len(sweep.names) == 1 else "")
        ax.set_title(", ".join(part for part in shared if part not in sweep.names), fontsize="medium")
        if len(curves) > 1:
            ax.legend(ncols=1 + len(curves) // 10)
    return ax


@cache
def _letter(name: str) -> str:
    if name in LETTERS:
        return f"${LETTERS[name]}$"
    return f"${latex(sp.Symbol(name))}$" if len(name) <= 3 else name


def _number(cell: Cell) -> float | complex:
    value = complex(cell.exact if cell.exact is not None else (cell.text or "nan").replace(" ", ""))
    return value if value.imag else value.real
