"""The figures of Jung, Chung and Lee, from the parameters in their Appendix A."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spiketheory.noise.density import Noise
from spiketheory.output.plots.histogram import plot_law
from spiketheory.output.plots.style import COLOURS, caption, legend, pen, shared_legend
from spiketheory.output.plots.sweeps_and_phases import plot_sweep
from spiketheory.simulation.measure import draw, simulate
from spiketheory.theory.laws.classical import MarchenkoPastur, Semicircle
from spiketheory.theory.laws.law import Law

_RATIO = 0.5
_STAGES = {"": "plain", ".transformed": "transformed"}


def figure_1(sheet: Figure, full: bool, seed: int) -> None:
    """A spiked Wigner matrix with bimodal noise, before and after the transform."""
    snrs = _between(1 / Noise("bimodal").fisher(), 1)
    _spectra(
        sheet, "spiked_wigner", Semicircle(), snrs, size=4000 if full else 2000, seed=seed, noise="bimodal"
    )


def figure_2(sheet: Figure, full: bool, seed: int) -> None:
    """The error of the test between rank 1 and ranks 2 to 5, with Gaussian noise."""
    points = {"size": 256, "draws": 10_000 if full else 2000, "seed": seed, "snr": "0.05:0.7:0.05"}
    _errors(sheet.subplots(), {"spiked_wigner.test.error": ""}, points, snr="0:0.7:0.002", k1=1, k2="2,3,4,5")


def figure_3(sheet: Figure, full: bool, seed: int) -> None:
    """The error of the test between ranks 1 and 3, with sech noise, plain and transformed."""
    size, draws = (256, 10_000) if full else (100, 800)
    points = {"size": size, "draws": draws, "seed": seed, "snr": "0.1:0.6:0.1"}
    names = {f"spiked_wigner{stage}.test.error": label for stage, label in _STAGES.items()}
    _errors(sheet.subplots(), names, points, noise="sech", snr="0:0.6:0.002", k1=1, k2=3)


def figure_4(sheet: Figure, full: bool, seed: int) -> None:
    """The error of the rank estimate, for a rank that is uniform from 0 to 4."""
    draws = (20_000 if full else 4000) // 5
    points = {"size": 256, "draws": draws, "seed": seed, "snr": "0.025,0.05:0.6:0.05"}
    names, ax = {"spiked_wigner.test.rank_error": "Algorithm 4"}, sheet.subplots()
    _errors(ax, names, points, snr="0:0.6:0.002", p_lowest="1/5", p_highest="1/5")
    ax.set(title=f"ranks 0 to 4, with {draws:,} draws of each", ylabel="chance of a wrong rank")


def figure_5(sheet: Figure, full: bool, seed: int) -> None:
    """A spiked mean with bimodal noise, before and after the transform."""
    snrs = _between(np.sqrt(_RATIO) / Noise("bimodal").fisher(), np.sqrt(_RATIO))
    values = {"size": 2000 if full else 1000, "seed": seed, "ratio": _RATIO, "noise": "bimodal"}
    _spectra(sheet, "spiked_mean", MarchenkoPastur(ratio=_RATIO), snrs, **values)


def figure_6(sheet: Figure, full: bool, seed: int) -> None:
    """A spiked covariance with sharper bimodal noise, before and after the transform with α = √F."""
    noise = Noise("bimodal(a=sqrt(21)/5)")
    alpha = np.sqrt(noise.fisher())
    snrs = _between(2 * np.sqrt(_RATIO) / (1 + alpha), np.sqrt(_RATIO))
    values = {"size": 4000 if full else 1500, "seed": seed, "ratio": _RATIO, "noise": noise}
    _spectra(sheet, "spiked_covariance", MarchenkoPastur(ratio=_RATIO), snrs, alpha, **values)


def figure_7(sheet: Figure, full: bool, seed: int) -> None:
    """The error of the test for a spiked mean with sech noise, plain and transformed."""
    size, draws = (256, 1000) if full else (64, 1000)
    points = {"size": size, "draws": draws, "seed": seed, "snr": "0.05:0.5:0.05" if full else "0.1:0.5:0.1"}
    names = {f"spiked_mean{stage}.test.error": label for stage, label in _STAGES.items()}
    _errors(sheet.subplots(), names, points, noise="sech", ratio="1/2", snr="0:0.5:0.002")


def _between(transformed: float, plain: float) -> list[float]:
    """(A.4), (A.16) and (A.19): three SNRs between two thresholds, strongest first."""
    return [(ell * plain + transformed) / (ell + 1) for ell in (3, 2, 1)]


def _spectra(
    sheet: Figure, model: str, law: Law, snrs: list[float], alpha: Any = None, **values: Any
) -> None:
    """One matrix before and after the transform, and the largest eigenvalues of several."""
    sheet.set_size_inches(7.2, 3.3)
    *panels, zoom = sheet.subplots(1, 3, width_ratios=[4, 4, 3])
    order, draws = np.arange(1, 7), 4
    for index, (ax, (stage, title)) in enumerate(zip(panels, _STAGES.items(), strict=True)):
        name, own = model + stage, values | ({"alpha": alpha} if stage else {})
        top = simulate(f"{name}.outlier", snr=[*snrs, 0, 0, 0], draws=draws, **own)
        plot_law(law, draw(name, snr=snrs, **own).eigenvalues, ax)
        ax.set_title(f"{title}, size {values['size']:,}")
        style = pen(index) | {"linestyle": "", "markerfacecolor": "none", "label": title}
        zoom.errorbar(order, top.mean, top.stderr, elinewidth=0.8, capsize=1.5, **style)
    zoom.hlines(
        top.predicted[:3], order[:3] - 0.4, order[:3] + 0.4, color=COLOURS[1], label="limit, transformed"
    )
    zoom.axhline(law.upper_edge(), color="black", linestyle=":", linewidth=1, label="edge of the bulk")
    zoom.set(
        xticks=order, xlabel="position from the top", ylabel="eigenvalue", title=f"mean of {draws} draws"
    )
    caption(zoom, ["Bars: one standard error."])
    panels[0].set(xlim=panels[1].get_xlim(), ylim=panels[1].get_ylim())
    shared_legend(sheet, [*panels, zoom], columns=4)


def _errors(ax: Axes, names: dict[str, str], points: dict[str, Any], **parameters: Any) -> None:
    """The limits and their measurements, and the last limit again with erfc as (1.9) defines it."""
    styles = [{"label": label} for label in names.values() if label]
    plot_sweep(names, ax, simulation=points, styles=styles, **parameters)
    last: Any = ax.get_legend_handles_labels()[0][-1]
    label = f"{last.get_label()}, with erfc\nas printed in (1.9)"
    ax.plot(last.get_xdata(), last.get_ydata() * np.sqrt(np.pi) / 2, "k-", linewidth=0.5, label=label)
    ax.set(xlabel=r"SNR $\lambda$", ylabel="type I + type II error")
    legend(ax)
