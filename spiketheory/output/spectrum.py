"""The spectrum that `detect` tested, against its limiting law."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spiketheory.inference.detect import Detection, SharedDetection
from spiketheory.inference.given import Array
from spiketheory.output.plots import COLOURS, paper_style
from spiketheory.theory.laws import CrossCovariance, Law, MarchenkoPastur, Semicircle


def plot_spectrum(result: Detection | SharedDetection) -> Figure:
    """A histogram of the eigenvalues under the law of pure noise, with the outliers marked.

    Two views get a panel each, and one for the singular values of their cross covariance.

    Examples
    --------
    >>> from spiketheory import detect
    >>> figure = plot_spectrum(detect(np.random.default_rng(0).standard_normal((200, 100))))
    >>> figure.axes[0].get_title()
    'rank 0'
    """
    with paper_style():
        if isinstance(result, Detection):
            figure = Figure()
            _view(figure.subplots(), result, "")
            return figure
        figure = Figure(figsize=(9, 3))
        left, middle, right = figure.subplots(1, 3)
        _view(left, result.x, "X: ")
        _view(middle, result.y, "Y: ")
        law = CrossCovariance(q_x=result.x.ratio, q_y=result.y.ratio)
        _panel(
            right,
            result.singular_values,
            [s.singular_value for s in result.signals],
            law,
            "white views",
            power=2,
        )
        right.set(title=f"shared: rank {result.rank}", xlabel="singular value of the cross covariance")
        return figure


def _view(ax: Axes, result: Detection, prefix: str) -> None:
    law, name = (
        (MarchenkoPastur(ratio=result.ratio), "Marchenko–Pastur")
        if result.ratio
        else (Semicircle(), "semicircle")
    )
    _panel(ax, result.eigenvalues, [spike.eigenvalue for spike in result.spikes], law, name)
    ax.set(
        title=f"{prefix}rank {result.rank}",
        xlabel="eigenvalue" + ", after the transform" * result.transformed,
    )


def _panel(ax: Axes, values: Array, marked: list[float], law: Law, name: str, power: int = 1) -> None:
    """The `values` to this `power` follow the `law`, less its atom. Far outliers get a logarithmic axis."""
    lower, upper = (
        max(edge(), 0) ** (1 / power) if power > 1 else edge() for edge in (law.lower_edge, law.upper_edge)
    )
    width, mass = upper - lower, 1 - law.atom()
    values = values[abs(values) > 1e-9]
    step, end = width / np.clip(np.sqrt(len(values)) * 1.5, 5, 60).round(), upper + width / 4
    bins = np.arange(lower - step * np.ceil(max(lower - values.min(), 0) / step), end + step, step)
    weights = np.full(len(values), 1 / (len(values) * step))
    heights = ax.hist(values, list(bins), weights=weights, color=COLOURS[5], alpha=0.6, label="data")[0]
    x = lower + width * np.sin(np.linspace(0, np.pi / 2, 201)[1:-1]) ** 2
    density = law.pdf(x=x**power) * power * x ** (power - 1) / mass
    ax.plot(x, density, color=COLOURS[6], linestyle="-", label=name)
    top = 1.3 * max(np.max(heights), np.quantile(density, 0.75))
    beyond = values[values > bins[-1]]
    ax.plot(beyond, np.zeros_like(beyond), "|", color=COLOURS[0], markersize=9, clip_on=False)
    if marked:
        ax.plot(marked, np.full(len(marked), top / 20), "v", color=COLOURS[1], label="significant")
    if values.max() > max(4 * upper, upper + 3 * width):
        ax.set_xscale("symlog", linthresh=upper, linscale=max(1, np.log10(values.max() / upper)))
        ticks = [*sorted({min(lower, 0), 0}), *np.geomspace(upper, values.max(), 3)]
        ax.set_xticks(ticks, [f"{float(f'{tick:.3g}'):g}" for tick in ticks])
        ax.minorticks_off()
        ax.set_xlim(min(bins[0], 0), 1.5 * values.max())
    ax.set(ylim=(0, top), ylabel="density")
    ax.legend(loc="upper right")
