"""The spectrum that `detect` tested, against its limiting law."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spiketheory.inference.results import Detection, SharedDetection
from spiketheory.output.plots.histogram import plot_law
from spiketheory.output.plots.style import Sheet, paper_style, shared_legend
from spiketheory.theory.laws.classical import CrossCovariance, MarchenkoPastur, Semicircle


def plot_spectrum(result: Detection | SharedDetection) -> Figure:
    """A histogram of the eigenvalues under the law of pure noise, with the significant outliers marked.

    Two views get a panel each, and one for the singular values of their cross covariance.

    Examples
    --------
    >>> import numpy as np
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
        law = CrossCovariance(q_x=result.x.ratio, q_y=result.y.ratio)
        outliers = [signal.singular_value for signal in result.signals]
        plot_law(law, result.singular_values, right, outliers=outliers, singular=True)
        right.set(title=f"shared: rank {result.rank}", xlabel="singular value of the cross covariance")
        shared_legend(figure, figure.axes, columns=4)
        return figure


def _view(ax: Axes, result: Detection, prefix: str) -> None:
    law = MarchenkoPastur(ratio=result.ratio) if result.ratio else Semicircle()
    plot_law(law, result.eigenvalues, ax, outliers=[spike.eigenvalue for spike in result.spikes])
    ax.set(
        title=f"{prefix}rank {result.rank}",
        xlabel="eigenvalue" + ", after the transform" * result.transformed,
    )
