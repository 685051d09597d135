"""Noise that is correlated from row to row, as in a recording, and the filter that whitens it.

One autoregression serves all the columns, since only a common filter keeps a signal's rank.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, rfft
from scipy.linalg import null_space, solve_banded

from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model import gaps

_MOST_COLUMNS, _MOST_LAGS, _MOST_ROUNDS = 128, 24, 12


@dataclass(frozen=True)
class Autoregression:
    """x[t] = Σ coefficients[k − 1] x[t − k] + white noise."""

    coefficients: Array

    @property
    def order(self) -> int:
        """The number of lags, and so of the rows that `whiten` uses up."""
        return len(self.coefficients)

    @property
    def taps(self) -> Array:
        """The weights of x[t], x[t − 1], … in the white noise."""
        return np.concatenate([[1], -self.coefficients])

    def whiten(self, data: Array) -> Array:
        """The part of each row that the rows before it do not predict."""
        return np.asarray(np.einsum("tjk,k->tj", _windows(data, self.order), self.taps))

    @property
    def memory(self) -> float:
        """The sum of the squared autocorrelations over all lags: so many rows tell as much as one."""
        power = 1 / (abs(rfft(self.taps, 1024)) ** 2 + 1e-12)
        return float(np.mean(power**2) / np.mean(power) ** 2)


def autocorrelations(series: Array, lags: int) -> Array:
    """Those of each centred column, from lag 1 to `lags`."""
    covariances = irfft(abs(rfft(series, 2 * len(series), axis=0)) ** 2, axis=0)
    return np.asarray(covariances[1 : lags + 1] / np.maximum(covariances[0], np.finfo(float).tiny))


def serial_noise(data: Array, *, spares_signals: bool = True) -> Autoregression | None:
    """The autoregression of the noise, or None if its serial correlation is too weak to move the edge.

    A signal has a time course of its own, so the top components are left out. Those are the components of the
    whitened data, since before that the noise's own slow parts are among them. A long filter
    could still cancel a trend or a cycle that the columns share. If it `spares_signals`, it is fitted without
    them.
    """
    samples, size = data.shape
    lags = min(_MOST_LAGS, samples // 10)
    if not lags:
        return None
    part = data[:, :: 1 + (size - 1) // _MOST_COLUMNS]
    part = (part - part.mean(axis=0)) / np.ptp(part, axis=0)
    noise, columns = _with_top_lowered(part, part, to_one_course=True)
    covariances = irfft(np.sum(abs(rfft(noise, 2 * samples, axis=0)) ** 2, axis=1))
    squares = np.cumsum((covariances[1 : lags + 1] / covariances[0] + 1 / samples) ** 2)
    is_significant = samples * columns * squares > 15 + 3 * np.arange(1, lags + 1)
    if not np.any(is_significant & (size * squares > 0.25)):
        return None
    if spares_signals and lags > 1:
        part = _without_signals(part)
    return _converged(part, lags)


def _without_signals(data: Array) -> Array:
    """The data without the components that still stand out when each column has its own filter of one lag."""
    now, before = data[1:], data[:-1]
    white = now - before * (np.sum(now * before, axis=0) / np.sum(before**2, axis=0))
    white -= white.mean(axis=0)
    white /= np.maximum(np.linalg.norm(white, axis=0), 1e-100)
    courses, singular, _ = np.linalg.svd(white, full_matrices=False)
    variances = singular[singular > 1e-6 * singular[0]] ** 2
    if len(variances) < gaps.FEWEST_EIGENVALUES:
        return data
    if data.shape[1] < min(30, len(data) / 5):  # a gap would hardly show, and white noise's edge must do
        edge = np.median(variances) * (1 + np.sqrt(data.shape[1] / len(data))) ** 2
        count = min(np.sum(variances > edge), (len(variances) - 1) // 2)
    else:
        count = 1 + max(np.flatnonzero(gaps.gap_p_values(variances) < 0.05), default=-1)
    if not count:
        return data
    common = _converged(data, 1).whiten(data)
    scales = np.maximum(common.std(axis=0), 1e-100)
    return np.asarray(data / scales @ null_space(courses[:, :count].T @ common / scales))


def _converged(part: Array, lags: int) -> Autoregression:
    """The filter and the top components of the whitened data, each fitted to the other in turn."""
    fit = Autoregression(np.zeros(0))
    for _ in range(_MOST_ROUNDS):
        noise, columns = _with_top_lowered(part, fit.whiten(part), to_one_course=False)
        before, fit = fit, _fitted(noise, lags, columns)
        if fit.order == before.order and abs(fit.taps - before.taps).sum() < 2e-3:
            break
    return fit


def _with_top_lowered(data: Array, white: Array, *, to_one_course: bool) -> tuple[Array, float]:
    """The data with the top components of `white` scaled down, and their worth in independent columns.

    To see whether the noise is serial, each is lowered to the share that white noise has in one time course.
    To fit it, they are lowered only to the next component: slow noise that is not yet whitened is among them,
    and must still pull on the fit.
    """
    scales = np.maximum(white.std(axis=0), 1e-100)
    variances, vectors = np.linalg.eigh((white / scales).T @ (white / scales))
    variances, count = variances.clip(1e-12 * variances[-1]), max(1, min(white.shape) // 4)
    rest, weights = variances[:-count], np.ones(len(variances))
    level = rest.sum() / (len(white) - count) if to_one_course else rest[-1]
    weights[-count:] = np.sqrt(level / variances[-count:])
    return data / scales @ (vectors * weights), float(rest.sum() ** 2 / (rest @ rest))


def _fitted(noise: Array, lags: int, columns: float) -> Autoregression:
    """Least squares, at the order that the Bayesian information criterion chooses."""
    samples = len(noise)
    products = _lagged_products(noise, lags)
    fits = [np.linalg.lstsq(products[1:q, 1:q], products[1:q, 0])[0] for q in range(2, lags + 2)]
    errors = np.array([products[0, 0] - fit @ products[1 : len(fit) + 1, 0] for fit in fits]).clip(1e-300)
    order = 1 + int(
        np.argmin(np.log(errors) + np.arange(lags) * np.log(samples * columns) / (samples * columns))
    )
    # Centring makes the past seem to predict less (Nickell's bias), by the mean response to a unit step.
    products, step = _lagged_products(noise, order), np.ones(samples)
    plain = coefficients = np.asarray(np.linalg.lstsq(products[1:, 1:], products[1:, 0])[0], float)
    error = products[0, 0] - plain @ products[1:, 0]
    for _ in range(2):
        response = solve_banded((order, 0), np.outer(Autoregression(coefficients).taps, step), step)
        bias = np.full(order, error * np.clip(response.mean() / samples, 0, 0.5))
        coefficients = plain + np.linalg.lstsq(products[1:, 1:], bias)[0]
    return Autoregression(coefficients)


def _windows(data: Array, lags: int) -> Array:
    """For each row from `lags` on and each column, x[t], x[t − 1], …, x[t − lags]."""
    return np.lib.stride_tricks.sliding_window_view(data, lags + 1, axis=0)[..., ::-1]


def _lagged_products(data: Array, lags: int) -> Array:
    """Σ x[t − i] x[t − j], over the columns and the rows from `lags` on."""
    samples, products = len(data), np.zeros((lags + 1, lags + 1))
    for lag in range(lags + 1):
        sums = np.concatenate([[0], np.cumsum(np.einsum("tj,tj->t", data[lag:], data[: samples - lag]))])
        i = np.arange(lags + 1 - lag)
        products[i, i + lag] = products[i + lag, i] = sums[samples - lag - i] - sums[lags - lag - i]
    return products
