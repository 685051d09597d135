"""A spectrum against its limiting law."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.models.model import Model
from spiketheory.models.model_law import ModelLaw
from spiketheory.output.plots.style import COLOURS, drawing, legend
from spiketheory.theory.catalogue import FAMILIES
from spiketheory.theory.laws.law import Law

_PALE = "#A5D5F2"


def plot_law(
    law: str | Law | Model,
    eigenvalues: Any,
    ax: Axes | None = None,
    *,
    outliers: Sequence[float] = (),
    singular: bool = False,
    **parameters: Any,
) -> Axes:
    """Draw a histogram of eigenvalues under a law's density, and a tick for each one beyond its edge.

    Both leave out the law's atoms. Far outliers get a logarithmic axis.

    Parameters
    ----------
    law, **parameters
        A name in the catalogue, a model or a model's law, with the values of its parameters. Any other law
        must have its values already.
    eigenvalues
        Real numbers, on the law's own scale.
    ax
        By default, the axes of a new pyplot figure.
    outliers
        Places to point out, such as the limits of the spikes' eigenvalues.
    singular
        The numbers are singular values, whose squares follow the law.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from spiketheory import draw
    >>> values = draw("spiked_mean", snr=[4, 0.1], ratio=0.5, size=200, seed=0).eigenvalues
    >>> ax = plot_law("marchenko_pastur", values, Figure().subplots(), ratio=0.5)
    >>> int(sum(ax.lines[1].get_xdata() > 4))
    1
    """
    if isinstance(law, str):
        laws = {kind.name: kind for kind in FAMILIES if issubclass(kind, Law)}
        if law not in laws:
            raise UnknownNameError.among("law", law, laws)
        law = laws[law](**parameters)
    elif isinstance(law, Model | ModelLaw):
        law = (law if isinstance(law, Model) else Model(law.definition[1])).bind(**parameters).law
    elif not isinstance(law, Law):
        raise InputError(f"plot_law takes a law, its name or a model, and got {type(law).__name__}")
    elif parameters:
        raise InputError(f"this law takes {', '.join(parameters)} where it is made, and not in plot_law")
    values, power = np.asarray(eigenvalues), 2 if singular else 1
    if values.ndim != 1 or values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        raise InputError("the eigenvalues must be a list of finite real numbers")
    law.upper_edge()  # it names any value that the law still needs
    rounding = 100 * np.finfo(np.result_type(values, np.float32)).eps * abs(values**power).max(initial=0)
    for atom in law.atoms:
        values = values[abs(values**power - float(atom)) > rounding]
    if not (values.size and law.support):
        raise InputError("there is nothing to draw, apart from the law's atoms")
    support = np.array(law.support, float)
    support = np.sqrt(support.clip(0)) if singular else support
    lower, upper, bins = support.min(), support.max(), _bins(values, support)
    heights = np.histogram(values, bins)[0] / (values.size * np.diff(bins))
    x = np.ravel(support[:, :1] + np.diff(support) * np.sin(np.linspace(1e-4, np.pi / 2 - 1e-4, 400)) ** 2)
    density = law.pdf(x=x**power) * power * x ** (power - 1) / (1 - float(sum(law.atoms.values())))
    top, used = 1.25 * max(heights.max(), np.quantile(density, 0.75)), np.flatnonzero(heights)
    outside = np.searchsorted(support.ravel(), values) % 2 == 0
    with drawing(ax) as ax:
        ax.bar(bins[used], heights[used], np.diff(bins)[used], align="edge", color=_PALE, label="spectrum")
        ax.plot(x, density, color="black", linestyle="-", label="limiting law")
        if (beyond := values[outside & ((values > lower) | (values < bins[0]))]).size:
            ticks: Any = {"color": COLOURS[0], "markersize": 11, "markeredgewidth": 0.7}
            ax.plot(beyond, np.full(beyond.size, top / 30), "|", label="beyond the edge", **ticks)
        if len(outliers):
            ax.plot(outliers, np.full(len(outliers), top / 9), "v", color=COLOURS[1], label="outlier")
        if values.max() > max(4 * upper, 4 * upper - 3 * lower) and upper > 0:
            ax.set_xscale("symlog", linthresh=upper, linscale=max(1, np.log10(values.max() / upper)))
            marks = [*sorted({min(lower, 0), 0}), *np.geomspace(upper, values.max(), 3)]
            ax.set_xticks(marks, [f"{float(f'{mark:.3g}'):g}" for mark in marks])
            ax.minorticks_off()
            ax.set_xlim(min(values.min(), lower, 0), 1.5 * values.max())
        ax.set(ylim=(0, top), ylabel="density", xlabel="singular value" if singular else "eigenvalue")
        legend(ax)
    return ax


def _bins(values: Any, support: Any) -> Any:
    """Each interval of the support has its own, and they run on for a quarter of the outer two."""
    runs = []
    for low, high in support:
        count = round(np.clip(1.5 * np.sqrt(np.sum((low <= values) & (values <= high))), 5, 60))
        before, after = (count // 4 * int(end) for end in (low == support.min(), high == support.max()))
        runs.append(low + (high - low) / count * np.arange(-before, count + after + 1))
    return np.unique(np.concatenate(runs))
