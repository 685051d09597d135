"""A figure beyond the papers."""

from matplotlib.figure import Figure

from ..srn._figures import PENS, phases


def figure_methods(sheet: Figure, full: bool, seed: int) -> None:
    """Where each of the five methods detects the signal in the latent model."""
    phases(sheet.subplots(), "latent", list(PENS), 2, 1.6, q_x="0.1", q_y="0.6")
