"""The spectrum that `detect` tested, against its limiting law if it has one."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model.p_values import Calibration
from spiketheory.inference.one_view.outliers import NoiseModel
from spiketheory.inference.results import Detection, SharedDetection
from spiketheory.output.plots.histogram import plot_law
from spiketheory.output.plots.style import COLOURS, Sheet, legend, paper_style, shared_legend
from spiketheory.theory.laws.classical import CrossCovariance, MarchenkoPastur, Semicircle


def plot_spectrum(result: Detection | SharedDetection) -> Figure:
    """A histogram of the eigenvalues under the law of pure noise, with the significant outliers marked.

    Noise that is not white has no such law, and its top eigenvalues are drawn in order, to show the gaps.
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
            figure = Sheet()
            _view(figure.subplots(), result, "")
            return figure
        figure = Sheet(figsize=(9, 3.2))
        left, middle, right = figure.subplots(1, 3)
        _view(left, result.x, "X: ")
        _view(middle, result.y, "Y: ")
        outliers, name = (
            [signal.singular_value for signal in result.signals],
            "singular value of the cross covariance",
        )
        is_white = all(view.noise_model is NoiseModel.WHITE for view in (result.x, result.y))
        if is_white and result.calibration is Calibration.PERMUTATION:
            law = CrossCovariance(q_x=result.x.ratio, q_y=result.y.ratio)
            plot_law(law, result.singular_values, right, outliers=outliers, singular=True).set(xlabel=name)
        else:
            _in_order(right, result.singular_values, result.rank, "singular value")
        right.set(title=f"shared: rank {result.rank}")
        shared_legend(figure, figure.axes, columns=5)
        return figure


def _view(ax: Axes, result: Detection, prefix: str) -> None:
    name = (
        "eigenvalue"
        + ", after the transform" * result.transformed
        + ", after the filter" * bool(result.autoregression)
    )
    if result.noise_model is NoiseModel.WHITE:
        law = MarchenkoPastur(ratio=result.ratio) if result.ratio else Semicircle()
        plot_law(law, result.eigenvalues, ax, outliers=[spike.eigenvalue for spike in result.spikes])
        ax.set(xlabel=name)
    else:
        _in_order(ax, result.eigenvalues, result.rank, name)
    ax.set(title=f"{prefix}rank {result.rank}")


def _in_order(ax: Axes, values: Array, rank: int, name: str) -> None:
    values = values[values > 1e-6 * values[0]][: max(30, 2 * rank)]
    places = np.arange(1, len(values) + 1)
    if rank:
        ax.plot(places[:rank], values[:rank], "v", color=COLOURS[1], label="outlier")
    ax.plot(places[rank:], values[rank:], "o", color=COLOURS[0], markersize=3, label="bulk")
    ax.set(yscale="log", xlabel="place from the top", ylabel=name)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    legend(ax)
