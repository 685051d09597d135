"""What `detect` returns, and the summary that it prints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model.p_values import Calibration
from spiketheory.inference.one_view.components import Components
from spiketheory.inference.one_view.outliers import NoiseModel
from spiketheory.inference.one_view.weak_tests import WeakTest

_MOST_LISTED = 10
_ESTIMATE_WORDS = {
    "sd": "median sd",
    "w4": "kurtosis w4",
    "w2": "diagonal variance w2",
    "fisher": "Fisher information",
}
_CALIBRATION_WORDS = {
    Calibration.TRACY_WIDOM: "Tracy–Widom",
    Calibration.PERMUTATION: "permutations",
    Calibration.GAP: "gap test",
    Calibration.SIGN_FLIPS: "random signs on the frequencies",
}


@dataclass(frozen=True)
class DetectedSpike:
    """What an outlier says about its spike.

    Attributes
    ----------
    eigenvalue
        For noise of variance 1.
    snr, interval
        The SNR whose outlier is there, and an interval at the confidence 1 − level. In white noise its lower
        end is 0 if a spike at the threshold could have made the eigenvalue.
    overlap
        The expected squared cosine between the loadings and the true ones.
    variance_share
        The spike's share of the total variance, with the columns on the noise's scale.
    direction
        The loadings in the data's units, as a unit vector.
    """

    eigenvalue: float
    p_value: float
    snr: float
    interval: tuple[float, float]
    overlap: float
    variance_share: float
    direction: Array = field(repr=False)


@dataclass(frozen=True, repr=False)
class Detection:
    """What one data matrix shows. Where the data were a DataFrame, so are the matrices that it gives.

    Attributes
    ----------
    rank, p_value
        The number of outliers, and the p-value for noise alone. `calibration` says how that was found.
        `omitted` counts further outliers, beyond `max_rank`.
    noise_model, autoregression
        What the outliers stand out from, after the filter with these coefficients if the noise was serial.
    threshold, plain_threshold
        The weakest SNR that makes an outlier at this shape: as analysed, and with no entrywise transform.
    estimates, notes
        The noise's constants, and what was set aside, estimated and done to the data.
    eigenvalues, ratio
        The spectrum that was tested, for noise of variance 1, and its columns / samples.
    columns
        Their names, if they have any.
    test
        The weak-detection test, if an SNR was given.

    Examples
    --------
    >>> from spiketheory import detect
    >>> rng = np.random.default_rng(0)
    >>> signal = np.outer(rng.standard_normal(400), np.ones(100) / 5)
    >>> found = detect(signal + rng.standard_normal((400, 100)))
    >>> found.scores.shape, found.loadings.shape, round(float(np.std(found.denoised() - signal)), 1)
    ((400, 1), (100, 1), 0.1)
    """

    rank: int
    p_value: float
    shape: tuple[int, int]
    model: str
    level: float
    spikes: list[DetectedSpike]
    threshold: float
    plain_threshold: float
    calibration: Calibration
    noise_model: NoiseModel
    autoregression: list[float]
    transformed: bool
    estimates: dict[str, float]
    notes: list[str]
    ratio: float | None
    eigenvalues: Array
    columns: list[str] | None
    omitted: int
    components: Components = field(repr=False)
    frame_axes: tuple[Any, Any] | None = field(repr=False)
    test: WeakTest | None = None

    @property
    def loadings(self) -> Any:
        """Columns × rank: unit vectors on the noise's scale. A column that was set aside has 0."""
        return self._labelled(self.components.columns.padded(self.components.loadings.T).T, 1)

    @property
    def scores(self) -> Any:
        """Samples × rank: each sample along the loadings, in standard deviations of the noise."""
        return self._labelled(self.components.scores, 0)

    def denoised(self) -> Any:
        """The estimate of the data without their noise that has the least squared error.

        It has the data's means, unless those cannot be told from 0.
        """
        return self._labelled(self.components.denoised(), 0, 1)

    def covariance(self) -> Any:
        """The estimate of the columns' covariance, noise included, that has the least squared error."""
        return self._labelled(self.components.covariance(), 1, 1)

    def _labelled(self, matrix: Array, rows: int, columns: int | None = None) -> Any:
        """With the labels of these axes of the data, or with one column for each spike."""
        if self.frame_axes is None:
            return matrix
        import pandas as pd

        names = [f"spike {k + 1}" for k in range(self.rank)] if columns is None else self.frame_axes[columns]
        return pd.DataFrame(matrix, self.frame_axes[rows], names)

    def __repr__(self) -> str:
        return "\n".join(self._summary())

    def _summary(self) -> Iterator[str]:
        noise = f"{self.noise_model} noise"
        if order := len(self.autoregression):
            noise = (
                f"AR({order}) noise, whitened"
                if self.noise_model is NoiseModel.WHITE
                else f"{noise}, after an AR({order}) filter"
            )
        count = _count(self.rank + self.omitted, "outlier")
        kept = f", of which max_rank keeps {self.rank}" * bool(self.omitted)
        rows, columns = self.shape
        yield f"{rows} × {columns}, {self.model} in {noise}: {count} at level {self.level:g}{kept}"
        yield f"Noise alone has p {_p(self.p_value)} ({_CALIBRATION_WORDS[self.calibration]})."
        loadings = np.asarray(self.loadings).T
        for index, spike in enumerate(self.spikes[:_MOST_LISTED]):
            low, high = spike.interval
            yield (
                f"  {index + 1}. SNR {spike.snr:.3g} ({100 * (1 - self.level):g}%: {low:.3g} to {high:.3g}), "
                f"{spike.variance_share:.1%} of the variance, expected overlap {spike.overlap:.2f}, "
                f"p {_p(spike.p_value)}"
            )
            yield f"     largest loadings: {_largest(loadings[index], self.columns)}"
        if self.rank > _MOST_LISTED:
            yield f"  … and {self.rank - _MOST_LISTED} more"
        plain = f" ({self.plain_threshold:.3g} without the transform)" * self.transformed
        about = "about " * (self.noise_model is not NoiseModel.WHITE)
        yield f"The weakest SNR that makes an outlier here is {about}{self.threshold:.3g}{plain}."
        if self.test:
            yield from _weak_test(self.test)
        constants = (f"{_ESTIMATE_WORDS[name]} {value:.3g}" for name, value in self.estimates.items())
        yield f"Noise: {', '.join(constants)}."
        yield from self.notes


@dataclass(frozen=True)
class SharedSignal:
    """A pair of patterns whose scores are correlated.

    Each `direction` is in the data's units, and the `loadings` are on the noise's scale.
    The amplitudes `a` and `b` of SRN's latent model and the expected squared cosines are None where that
    model gives none: below the cross covariance's edge, behind a stronger signal that only one view has, or
    if a view is not a few spikes in white noise.
    """

    p_value: float
    singular_value: float
    direction_x: Array = field(repr=False)
    direction_y: Array = field(repr=False)
    loadings_x: Array = field(repr=False)
    loadings_y: Array = field(repr=False)
    a: float | None = None
    b: float | None = None
    overlap_x: float | None = None
    overlap_y: float | None = None


@dataclass(frozen=True, repr=False)
class SharedDetection:
    """What two views of the same samples show.

    Attributes
    ----------
    rank, p_value
        The number of shared `signals`, and the p-value for independent views. `calibration` says how that was
        found. The result `is_truncated` if there are more than `max_rank`.
    x, y
        What each view shows alone.
    method, thresholds
        The one of SRN's methods that suits these dimensions, and the least amplitude a = b that each finds.
    singular_values
        Those of the cross covariance of the whitened views.
    notes
        What was done to both views before the test.
    """

    rank: int
    p_value: float
    shape: tuple[tuple[int, int], tuple[int, int]]
    level: float
    signals: list[SharedSignal]
    method: str
    thresholds: dict[str, float]
    x: Detection
    y: Detection
    singular_values: Array
    calibration: Calibration
    is_truncated: bool
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join(self._summary())

    def _summary(self) -> Iterator[str]:
        rows = "exchangeable" if self.calibration is Calibration.PERMUTATION else "serially dependent"
        count = (
            f"more than max_rank = {self.rank} shared signals"
            if self.is_truncated
            else _count(self.rank, "shared signal")
        )
        yield f"Two views with {rows} rows: {count} at level {self.level:g}"
        yield f"Independent views have p {_p(self.p_value)} ({_CALIBRATION_WORDS[self.calibration]})."
        for index, signal in enumerate(self.signals[:_MOST_LISTED], 1):
            line = f"  {index}. singular value {signal.singular_value:.4g}, p {_p(signal.p_value)}"
            if signal.a is not None:
                line += f", a = {signal.a:.3g}, b = {signal.b:.3g}"
                line += f", expected overlaps {signal.overlap_x:.2f} in X and {signal.overlap_y:.2f} in Y"
            yield line
            yield f"     largest loadings in X: {_largest(signal.loadings_x, self.x.columns)}"
            yield f"     largest loadings in Y: {_largest(signal.loadings_y, self.y.columns)}"
        if self.rank > _MOST_LISTED:
            yield f"  … and {self.rank - _MOST_LISTED} more"
        yield from self.notes
        least = ", ".join(f"{method} {least:.3g}" for method, least in self.thresholds.items())
        yield f"The weakest shared amplitude that each method finds at this shape: {least}."
        for label, view in (("X", self.x), ("Y", self.y)):
            yield f"\n{label} alone"
            yield from (f"  {line}" for line in repr(view).split("\n"))


def _weak_test(test: WeakTest) -> Iterator[str]:
    kind = ", transformed" * test.transformed
    yield f"Weak detection at SNR {test.snr:g}{kind}: rank {test.k1} or {test.k2}?"
    yield (
        f"  statistic {test.statistic:.3g} against {test.critical_value:.3g}, so rank {test.decision}; "
        f"the two error rates of that rule sum to {test.error:.2f}"
    )
    beyond = f", with {_count(test.beyond_pole, 'eigenvalue')} beyond the pole" * bool(test.beyond_pole)
    yield f"  p {_p(test.p_value)} for pure noise; rank about {test.rank} ± {test.rank_stderr:.2g}{beyond}"


def _count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'s' * (number > 1)}"


def _p(p_value: float) -> str:
    """The limiting laws do not describe a finite matrix's far tail."""
    return f"= {p_value:.2g}" if p_value >= 1e-10 else "< 1e-10"


def _largest(loadings: Array, names: Sequence[str] | None) -> str:
    largest = np.argsort(-abs(loadings))[:4]
    labels = (
        names[i] if names and names[i].isprintable() and names[i] else f"column {i + 1}" for i in largest
    )
    return ", ".join(f"{label} ({loadings[i]:+.2f})" for label, i in zip(labels, largest, strict=True))
