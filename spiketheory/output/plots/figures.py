"""Every figure, by its id."""

import os

from matplotlib.figure import Figure

from spiketheory.errors import UnknownNameError
from spiketheory.ledger.sources import Folder, derivations
from spiketheory.matrices.sampling.sizes import whole
from spiketheory.output.plots.style import Sheet, paper_style, plot_file


def figures() -> dict[str, tuple[Folder, int | str]]:
    """The folder and the label of each figure that a paper's record lists."""
    folders = derivations().values()
    return {
        folder.paper.id_of(label): (folder, label) for folder in folders for label in folder.paper.figures
    }


def figure(
    id: str, output: str | os.PathLike[str] | None = None, *, full: bool = False, seed: int = 0
) -> Figure:
    """Redraw a figure of the papers, with the theory over a new simulation.

    Parameters
    ----------
    id
        The paper's prefix and the figure's number, with a colon between them.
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
    if str(id) not in figures():
        raise UnknownNameError.among("figure", str(id), figures())
    if output is not None:
        with plot_file(output) as draft:
            (sheet := figure(id, full=full, seed=seed)).savefig(draft)
        return sheet
    folder, label = figures()[id]
    with paper_style():
        folder.names("_figures")[f"figure_{label}"](sheet := Sheet(), full, whole("seed", seed))
    return sheet
