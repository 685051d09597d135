"""A spectrum against its limiting law."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.output.style import COLOURS, drawing, legend
from spiketheory.theory.catalogue import FAMILIES
from spiketheory.theory.laws import Law


def plot_law(
    law: str | Law,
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
        A name in the catalogue with its values, or a law that has its own.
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
    elif parameters or not isinstance(law, Law):
        raise InputError("give a law's name and its values, or a law that has its own")
    values, power = np.asarray(eigenvalues), 2 if singular else 1
    if values.ndim != 1 or values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        raise InputError("the eigenvalues must be a list of finite real numbers")
    lower, upper = law.lower_edge(), law.upper_edge()
    rounding = 100 * np.finfo(np.result_type(values, np.float32)).eps * abs(values**power).max(initial=0)
    for atom in law.atoms:
        values = values[abs(values**power - float(atom)) > rounding]
    lower, upper = np.sqrt([max(lower, 0), upper]) if singular else (lower, upper)
    width, mass = upper - lower, 1 - float(sum(law.atoms.values()))
    if not (values.size and mass):
        raise InputError("there is nothing to draw, apart from the law's atoms")
    count = round(np.clip(1.5 * np.sqrt(values.size), 5, 60))
    bins = lower + width / count * np.arange(-(count // 4), count + count // 4 + 1)
    counts = np.histogram(values, bins)[0]
    heights, used = counts * count / (values.size * width), np.flatnonzero(counts)
    x = lower + width * np.sin(np.linspace(1e-4, np.pi / 2 - 1e-4, 400)) ** 2
    density = law.pdf(x=x**power) * power * x ** (power - 1) / mass
    top = 1.25 * max(heights.max(), np.quantile(density, 0.75))
    with drawing(ax) as ax:
        ax.bar(bins[used], heights[used], width / count, align="edge", color="#A5D5F2", label="spectrum")
        ax.plot(x, density, color="black", linestyle="-", label="limiting law")
        if (beyond := values[(values < bins[0]) | (values > upper)]).size:
            ticks: Any = {"color": COLOURS[0], "markersize": 11, "markeredgewidth": 0.7}
            ax.plot(beyond, np.full(beyond.size, top / 30), "|", label="beyond the edge", **ticks)
        if len(outliers):
            ax.plot(outliers, np.full(len(outliers), top / 9), "v", color=COLOURS[1], label="outlier")
        if values.max() > max(4 * upper, upper + 3 * width) and upper > 0:
            ax.set_xscale("symlog", linthresh=upper, linscale=max(1, np.log10(values.max() / upper)))
            marks = [*sorted({min(lower, 0), 0}), *np.geomspace(upper, values.max(), 3)]
            ax.set_xticks(marks, [f"{float(f'{mark:.3g}'):g}" for mark in marks])
            ax.minorticks_off()
            ax.set_xlim(min(values.min(), lower, 0), 1.5 * values.max())
        ax.set(ylim=(0, top), ylabel="density", xlabel="singular value" if singular else "eigenvalue")
        legend(ax)
    return ax
