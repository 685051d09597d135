"""Every figure, by its id."""

import os

from matplotlib.figure import Figure

from spiketheory.errors import UnknownNameError
from spiketheory.matrices.sampling.sizes import whole
from spiketheory.output.plots import figures_jcl, figures_srn
from spiketheory.output.plots.style import Sheet, paper_style, plot_file

FIGURES = {
    f"{paper}:{number}": getattr(module, f"figure_{number}")
    for paper, module in (("jcl", figures_jcl), ("srn", figures_srn))
    for number in range(1, 8)
} | {"ext:methods": figures_srn.five_methods}


def figure(
    id: str, output: str | os.PathLike[str] | None = None, *, full: bool = False, seed: int = 0
) -> Figure:
    """Redraw a figure of the papers, with the theory over a new simulation.

    Parameters
    ----------
    id
        ``"jcl:1"`` to ``"jcl:7"``, ``"srn:1"`` to ``"srn:7"``, or ``"ext:methods"``, the phase diagram of all
        five methods for two views.
    output
        A .png, .pdf or .svg file to write it to.
    full
        Use the paper's own sizes and draws, which can take minutes in place of seconds.
    seed
        It alone fixes the draws.

    Examples
    --------
    >>> [line.get_label() for line in figure("srn:6").axes[0].lines[:2]]
    ['cross', 'joint']
    """
    if str(id) not in FIGURES:
        raise UnknownNameError.among("figure", str(id), FIGURES)
    if output is not None:
        with plot_file(output) as draft:
            (sheet := figure(id, full=full, seed=seed)).savefig(draft)
        return sheet
    with paper_style():
        FIGURES[id](sheet := Sheet(), full, whole("seed", seed))
    return sheet
