"""The figures of Swain, Ridout and Nemenman, from the parameters in their captions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spiketheory.output.plots.style import legend, pen
from spiketheory.output.plots.sweeps_and_phases import plot_phases, plot_sweep
from spiketheory.theory.axioms import block_overlap
from spiketheory.theory.catalogue import formula

PENS = {method: pen(index) for index, method in enumerate(("self", "cross", "joint", "optimal", "cca"))}
PENS["cca"]["color"] = "black"

_NARROW, _WIDE = {"q_x": 1, "q_y": 4}, {"q_x": 1, "q_y": 20}


def figure_1(sheet: Figure, full: bool, seed: int) -> None:
    """The joint covariance finds the signal in Y, which its self covariance cannot."""
    ax = _overlaps(sheet, "additive", ["joint x", "joint y", "self y"], 200, seed, end=6, b="0.5", **_NARROW)
    _thresholds(ax, "additive", ["joint"], b=0.5, **_NARROW)


def figure_2(sheet: Figure, full: bool, seed: int) -> None:
    """Where the self and the joint covariances detect the signal."""
    ax = phases(sheet.subplots(), "additive", ["self", "joint"], 4, 4, **_NARROW)
    _self_bounds(ax, **_NARROW)
    _path(ax, 0.5, "Figure 1")


def figure_3(sheet: Figure, full: bool, seed: int) -> None:
    """The cross covariance finds the signal in Y, which its self covariance cannot."""
    ax = _overlaps(sheet, "additive", ["cross x", "cross y", "self y"], 100, seed, end=8, b="2.5", **_WIDE)
    _thresholds(ax, "additive", ["cross"], b=2.5, **_WIDE)


def figure_4(sheet: Figure, full: bool, seed: int) -> None:
    """Where the self and the cross covariances detect the signal, in units of the self thresholds."""
    ax = phases(sheet.subplots(), "additive", ["self", "cross"], 10, 4.25, **_WIDE)
    for axis, name, unit in zip((ax.yaxis, ax.xaxis), "ab", _self_bounds(ax, **_WIDE), strict=True):
        marks = np.arange(0, axis.get_view_interval()[1] / unit, 0.5)
        axis.set_ticks(marks * unit, [f"{mark:g}" for mark in marks])
        axis.set_label_text(f"${name}/{name}_\\mathrm{{crit}}$")


def figure_5(sheet: Figure, full: bool, seed: int) -> None:
    """The cross covariance finds the signal in Y before the joint one does."""
    ax = _overlaps(sheet, "additive", ["cross y", "joint y"], 100, seed, end=8, b="2.5", **_WIDE)
    _thresholds(ax, "additive", ["cross", "joint"], b=2.5, **_WIDE)


def figure_6(sheet: Figure, full: bool, seed: int) -> None:
    """Where the cross and the joint covariances detect the signal."""
    _path(phases(sheet.subplots(), "additive", ["cross", "joint"], 8, 8, **_WIDE), 2.5, "Figure 5")


def figure_7(sheet: Figure, full: bool, seed: int) -> None:
    """The same as Figure 5 in the latent model, with the cross curve added and (B1), (B2) corrected."""
    b, q_y, q = 1.5, _WIDE["q_y"], sum(_WIDE.values())
    ax = _overlaps(sheet, "latent", ["cross y", "joint y"], 100, seed, end=8, b="1.5", **_WIDE)
    _thresholds(ax, "latent", ["cross", "joint"], b=b, **_WIDE)
    a = np.linspace(0, 8, 801)
    c = np.hypot(a, b)
    joint = np.where(c**2 < 1 + np.sqrt(q), 0, (1 - q / (c - 1) ** 2) / (1 + q / (c - 1)))
    printed = block_overlap(np.where(joint < 0, np.nan, joint), b**2 / c**2, q_y / q)
    ax.plot(a, printed, "k-", linewidth=0.9, label="joint, $Y$, as printed\nin (B1) and (B2)")
    gap = a[np.isnan(printed)]
    ax.plot(
        gap, 0 * gap, "kx", markevery=25, markersize=3, markeredgewidth=0.6, label="printed (B2) is not real"
    )
    legend(ax)


def _overlaps(
    sheet: Figure, model: str, curves: list[str], size: int, seed: int, end: int, **values: Any
) -> Axes:
    """Overlaps against a, for `curves` such as "joint x". As in SRN, bars are deviations over ten draws."""
    pairs = [curve.split() for curve in curves]
    views = {"x": {"linestyle": ":", "marker": "D"}, "y": {}}
    ax = plot_sweep(
        [f"{model}.{method}.overlap_{view}" for method, view in pairs],
        sheet.subplots(),
        simulation={"size": size, "draws": 10, "seed": seed, "bars": "deviation", "a": f"0:{end}:{end}/20"},
        styles=[
            PENS[method] | views[view] | {"label": f"{method}, ${view.upper()}$"} for method, view in pairs
        ],
        a=f"0:{end}:0.01",
        **values,
    )
    ax.set(ylabel="squared overlap")
    return ax


def _thresholds(ax: Axes, model: str, methods: list[str], **values: Any) -> None:
    for method in methods:
        look: Any = PENS[method] | {"marker": "", "linewidth": 0.7, "label": f"{method} threshold"}
        ax.axvline(formula(f"{model}.{method}.threshold")(**values), zorder=1, **look)
    legend(ax)


def phases(ax: Axes, model: str, methods: list[str], end: int, top: float, **ratios: Any) -> Axes:
    """Where each method detects the signal, for b up to `end` and a up to `top`."""
    names, styles = [f"{model}.{m}" for m in methods], [PENS[m] | {"label": m} for m in methods]
    plot_phases(names, ax, top=top, styles=styles, b=f"{end}/1000:{end}:{end}/1000", **ratios)
    ax.set(xlim=(0, end))
    return ax


def _self_bounds(ax: Axes, q_x: int, q_y: int) -> Any:
    """Dotted lines at the amplitudes that X and Y each need alone, which it returns."""
    a, b = np.sqrt(formula("marchenko_pastur.additive_spike.threshold")(ratio=[q_x, q_y]))
    ax.axhline(a, color="black", linestyle=":", linewidth=0.8, zorder=1.5)
    ax.axvline(b, color="black", linestyle=":", linewidth=0.8, zorder=1.5)
    return a, b


def _path(ax: Axes, b: float, text: str) -> None:
    """The line along which another figure sweeps."""
    ax.axvline(b, color="black", linestyle="--", linewidth=0.8)
    ax.annotate(
        text, (b, 0), (-2, 4), textcoords="offset points", rotation=90, ha="right", va="bottom", size=8
    )
