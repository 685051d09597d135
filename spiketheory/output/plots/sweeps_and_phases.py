"""Sweeps and phase diagrams, for any formula."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from spiketheory.errors import DomainError, InputError
from spiketheory.formulas.formula import Formula
from spiketheory.matrices.pencil.functions import PencilFormula
from spiketheory.matrices.sampling.sizes import real
from spiketheory.output.labels import capitalised, letter
from spiketheory.output.plots.curves import Curves, measured
from spiketheory.output.plots.style import Sheet, caption, drawing, legend, paper_style, pen
from spiketheory.output.tables.columns import note_label
from spiketheory.output.tables.sweep import Quantities, Table, table
from spiketheory.theory.catalogue import formula

Styles = Iterable[Mapping[str, Any]]

_FEW = 12
"""Up to this many points of a grid are each marked, or each simulated."""

_SIGNALS = ("snr", "strength", "a")
_HATCHES = ("//", "\\\\", "..")
_BARS = {"stderr": "one standard error", "deviation": "one standard deviation"}


def plot_sweep(
    names: Quantities,
    ax: Axes | None = None,
    *,
    simulation: Mapping[str, Any] | None = None,
    styles: Styles = (),
    labels: Mapping[str, str] | None = None,
    **parameters: Any,
) -> Axes:
    """Draw formulas against the parameter with the most values, with a curve for each value of the others.

    A point with no value is a gap, and a curve that carries a note is marked.

    Parameters
    ----------
    names, labels, **parameters
        As for `table`. The labels may also hold a ``"ylabel"``.
    ax
        By default, the axes of a new pyplot figure.
    simulation
        Adds measured points with error bars. It holds the options of `simulate`, such as `size` and `draws`.
        It may also hold the swept parameter's values to simulate at, and ``bars="deviation"`` for bars of one
        standard deviation (√draws standard errors), in place of one standard error.
    styles
        For each curve in turn, its own `label`, `color`, `linestyle` or `marker`.

    Examples
    --------
    >>> ax = plot_sweep("spiked_mean.overlap", Sheet().subplots(), ratio="1/4,1", snr="0:3:0.01")
    >>> [line.get_label() for line in ax.lines]
    ['$d$ = 1/4', '$d$ = 1']
    >>> points = {"size": 10_000, "draws": 10, "snr": [0.25, 4]}
    >>> ax = plot_sweep("spiked_wigner.overlap", Sheet().subplots(), snr="0:5:0.1", simulation=points)
    >>> [round(float(mean), 2) for mean in ax.containers[0][0].get_ydata()]
    [0.0, 0.75]
    """
    listed = _listed(names)
    sweep = Curves(table(listed, labels=labels, **parameters))
    points, notes = ([], []) if simulation is None else _simulated(listed, sweep, parameters, **simulation)
    with drawing(ax) as ax:
        _draw_sweep(sweep, ax, styles, points, notes)
    return ax


def draw_table(sweep: Table) -> Axes:
    """Draw a table as `plot_sweep` does, on a figure that needs no display."""
    with paper_style():
        _draw_sweep(Curves(sweep), ax := Sheet().subplots())
    return ax


def plot_phases(
    names: Quantities,
    ax: Axes | None = None,
    *,
    top: object = None,
    styles: Styles = (),
    labels: Mapping[str, str] | None = None,
    **parameters: Any,
) -> Axes:
    """Draw where each method detects the signal: above its threshold, against the swept parameter.

    The vertical axis is the signal: `snr`, `strength`, or for two views `a`. Up to three regions are hatched.
    More are shaded, and the darker a place, the more methods succeed there.

    Parameters
    ----------
    names
        Anything in the catalogue with a threshold, such as ``"latent.cross"``, or thresholds as formulas.
    top
        The strongest signal to show.
    ax, styles, labels, **parameters
        As for `plot_sweep`.

    Examples
    --------
    >>> methods = ["additive.self", "additive.joint"]
    >>> ax = plot_phases(methods, Sheet().subplots(), b="1,2,3", q_x=1, q_y=1, top=3)
    >>> ax.get_ylabel(), ax.lines[1].get_ydata().round(3)
    ('$a$', array([1.554, 0.   , 0.   ]))
    """
    thresholds = [
        name if isinstance(name, Formula) else formula(f"{str(name).removesuffix('.threshold')}.threshold")
        for name in _listed(names)
    ]
    signals = set(map(_signal_of, thresholds))
    if len(signals) != 1 or "" in signals:
        raise InputError("a phase diagram takes thresholds, all on the same parameter")
    if (signal := signals.pop()) in parameters:
        raise InputError(f"{signal} is the vertical axis: give top to end it")
    sweep = Curves(table(thresholds, labels=labels, **parameters))
    finite = [curve.y[np.isfinite(curve.y)] for curve in sweep.curves]
    typical = max((np.quantile(values, 0.8) for values in finite if values.size), default=0)
    height = (1.4 * typical or 1) if top is None else real("top", top, 1e-8)
    gaps, regions = list[str](), []
    with drawing(ax) as ax:
        pens, hatched = _pens(sweep, styles), len(sweep.curves) <= len(_HATCHES)
        for index, (curve, style) in enumerate(zip(sweep.curves, pens, strict=True)):
            if curve.is_empty:  # an empty region would say that the method fails
                raise DomainError(f"{curve.name} has no value: {curve.gaps[0]}")
            gaps += [f"{style['label']} has a gap, {note_label(reason)}" for reason in curve.gaps]
            boundary, colour = np.minimum(curve.y, 100 * height), style["color"]
            (line,) = ax.plot(curve.x, boundary, **style)
            line.set_marker("")
            look: Any = {"facecolor": to_rgba("black", 0.035)}
            if hatched:  # some PDF viewers lose a hatch over a translucent fill
                look = {"facecolor": "none", "edgecolor": colour, "hatch": _HATCHES[index]}
            area = ax.fill_between(curve.x, np.minimum(boundary, height), height, linewidth=0, **look)
            regions.append((area, line) if hatched else line)
        _describe(sweep, ax, ["Each method detects the signal above its line.", *gaps])
        ax.set(
            xlim=(curve.x[0], curve.x[-1]),
            ylim=(0, height),
            ylabel=sweep.labels.chosen.get("ylabel", letter(signal)),
        )
        legend(ax, regions, [style["label"] for style in pens])
    return ax


def _draw_sweep(
    sweep: Curves, ax: Axes, styles: Styles = (), points: Sequence[Any] = (), notes: Iterable[str] = ()
) -> None:
    missing = []
    for index, (curve, style) in enumerate(zip(sweep.curves, _pens(sweep, styles), strict=True)):
        if curve.is_empty:
            missing.append(f"{style['label']} is not drawn: {note_label(curve.gaps[0])}")
            style["label"] = f"_{style['label']}"  # which a legend leaves out
        if points:  # the line has no markers, but its legend does
            ax.plot(curve.x, curve.y, markevery=[], markerfacecolor="none", **style)
            look = {"color": style["color"], "marker": style["marker"], "markerfacecolor": "none"}
            ax.errorbar(*points[index], linestyle="", elinewidth=0.8, capsize=1.5, **look)
        else:
            ax.plot(curve.x, curve.y, **(style if len(curve.points) <= _FEW else dict(style, marker="")))
    _describe(sweep, ax, [*notes, *missing])
    ax.set_ylabel(sweep.quantity)
    if len(sweep.curves) > 1:
        legend(ax)


def _pens(sweep: Curves, styles: Styles) -> list[dict[str, Any]]:
    pens = []
    for index, (curve, own) in enumerate(zip(sweep.curves, chain(styles, repeat({})), strict=False)):
        style = {**pen(index), "label": sweep.label(curve), **own}
        marks = "".join(sweep.marks[note] for note in curve.notes)
        pens.append(style | {"label": f"{style['label']} {marks}".rstrip()})
    return pens


def _describe(sweep: Curves, ax: Axes, notes: Iterable[str]) -> None:
    labels = sweep.labels
    ax.set(xlabel=labels.chosen.get(sweep.along, capitalised(letter(sweep.along))), title=sweep.title)
    marked = (f"{mark} {capitalised(note_label(note))}.".lstrip() for note, mark in sweep.marks.items())
    caption(ax, [*notes, *marked])


def _simulated(
    names: list[str | Formula], sweep: Curves, given: dict[str, Any], /, bars: str = "stderr", **options: Any
) -> tuple[list[Any], list[str]]:
    """For each curve the x, the means and the bars, and then what the reader must be told of them."""
    if not all(isinstance(name, str | PencilFormula) for name in names):
        raise InputError("a simulation takes the catalogue's names, not formulas, unless they are a model's")
    own = {name.name: name for name in names if isinstance(name, Formula)}
    grid = [value.number for value, _ in sweep.curves[0].points]
    few = grid if len(grid) <= _FEW else [grid[(2 * k + 1) * len(grid) // 16] for k in range(8)]
    at = options.pop(sweep.along, few)
    if twice := options.keys() & given.keys():
        raise InputError(f"{min(twice)} is set twice")
    if "size" not in options or bars not in _BARS:
        raise InputError(f"a simulation needs a size, and its bars are {' or '.join(_BARS)}")
    if bars == "deviation" and np.size(options["size"]) > 1:
        raise InputError("an extrapolated limit has a standard error, and no deviation over draws")
    coarse = Curves(table(names, **given | {sweep.along: at}), sweep.along)
    curves = [measured(c, own.get(c.name, c.name), sweep.along, given, options) for c in coarse.curves]
    limits, runs = zip(*((limit, run) for rows in curves for _, limit, run in rows), strict=True)
    size, draws = f"size {runs[0].size:,}" if runs[0].size else "extrapolated in size", runs[0].draws
    notes = [f"Lines: limits. Points: {size}, {draws:,} draws. Bars: {_BARS[bars]}."]
    if any(run.not_finite for run in runs):
        notes.append("Some statistics are infinite: tests count them, and moments do not.")
    if not np.allclose(limits, predicted := [run.predicted for run in runs], 1e-6):
        shift = np.abs(np.subtract(limits, predicted)).max()
        notes.append(f"The size rounds a ratio, which moves the points' limits by up to {shift:.1g}.")
    for run in runs if runs[0].sizes else ():  # what the extrapolation has to say
        notes += sorted(set(run.notes) - set(notes) - {note for each in run.sizes for note in each.notes})
    scale = np.sqrt(draws) if bars == "deviation" else 1
    points = [np.reshape([(x, r.mean, scale * r.stderr) for x, _, r in rows], (-1, 3)).T for rows in curves]
    return points, notes


def _signal_of(threshold: Formula) -> str:
    """The parameter that a formula is a threshold of, or nothing if it is no threshold."""
    if isinstance(threshold, PencilFormula):
        return threshold.threshold_of
    signals = (name for name in _SIGNALS if name in threshold.parameters)
    return next(signals, "") if threshold.name.endswith("threshold") else ""


def _listed(names: Quantities) -> list[str | Formula]:
    return [names] if isinstance(names, str | Formula) else list(names)
