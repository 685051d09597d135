"""The likelihood ratio L at a finite size, from the noise's density alone, extrapolated in the size.

With the spike's signs s, an entry is moved by ±ε, and L is the mean over s of Π g(y − ε s_i s_j)/g(y).
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln, logsumexp
from sympy import Rational

import spiketheory as st
from spiketheory import Measurement
from spiketheory.simulation.estimates import Estimate

_STEP = 1 / 32
_NODES = np.arange(-60, 60, _STEP)
_SIZES = (800, 1600, 3200)
_DRAWS, _BLOCK = 40_000, 500


def _log_overlap(noise: st.Noise, first: float, second: float) -> float:
    """log ∫ g(y − first) g(y − second)/g(y), which is what one entry gives E[L²] for a pair of spikes."""
    places = _NODES[noise.pdf(_NODES) > 1e-200]
    g = noise.pdf(places)
    gaps = (noise.pdf(places - first) - g) * (noise.pdf(places - second) / g - 1)
    return float(np.log1p(gaps.sum() * _STEP))


def _log_chances(*counts: Any) -> Any:
    """Of a multinomial with equal chances."""
    total = sum(counts)
    return gammaln(total + 1) - sum(gammaln(count + 1) for count in counts) - total * np.log(len(counts))


def _wigner_terms(noise: st.Noise, shift: float, size: int) -> Any:
    """For symmetric noise all that matters of two spikes is on how many indices they agree."""
    agree = np.arange(size + 1)
    mixed = agree * (size - agree)
    same, opposite = (_log_overlap(noise, shift, sign * shift) for sign in (1, -1))
    return _log_chances(agree, size - agree) + (size * (size - 1) / 2 - mixed) * same + mixed * opposite


def _skewed_wigner_terms(noise: st.Noise, shift: float, size: int) -> Any:
    """For skewed noise it is how many indices have each of the four pairs of signs."""
    three = np.indices((size + 1,) * 3, np.int16).reshape(3, -1)
    three = three[:, three.sum(axis=0) <= size].astype(float)
    counts, signs = np.array([*three, size - three.sum(axis=0)]), np.array(list(product((1, -1), repeat=2)))
    entries = np.array([[_log_overlap(noise, *(shift * a * b)) for a in signs] for b in signs])
    return _log_chances(*counts) + ((entries @ counts * counts).sum(axis=0) - entries[0, 0] * size) / 2


def _values(noise: st.Noise, **values: object) -> dict[str, object]:
    return {"fisher": noise.fisher.expr, "second_fisher": noise.second_fisher.expr, **values}


def _exact(label: str, values: Any, at_size: Callable[[int], float], sizes: Sequence[int]) -> Measurement:
    """By a polynomial in 1/size. The allowance is how far that moves without the smallest size."""

    @cache
    def estimate() -> Estimate:
        steps, found = 1 / np.array(sizes), [at_size(size) for size in sizes]
        best, rough = (np.polyfit(steps[k:], found[k:], len(sizes) - 1 - k)[-1] for k in (0, 1))
        return Estimate.exact(float(best), abs(best - rough) + 1e-7)

    label = f"log E[L²] for {label}, summed exactly at sizes {sizes[0]} to {sizes[-1]} and extrapolated"
    return Measurement(label, values, lambda _: estimate(), kind="moments")


def wigner_second_moment(spec: str, snr: Rational, w2: int, diagonal: str) -> Measurement:
    """The limit of log E[L²] with no spike, for a Wigner matrix whose `diagonal` noise is symmetric."""
    noise, own = st.Noise(spec), st.Noise(diagonal)
    terms, sizes = (
        (_wigner_terms, _SIZES) if noise.is_symmetric else (_skewed_wigner_terms, (24, 32, 48, 64, 96))
    )

    def at_size(size: int) -> float:
        shift = np.sqrt(float(snr) / size)
        return logsumexp(terms(noise, shift, size)) + size * _log_overlap(own, *[shift / np.sqrt(w2)] * 2)

    values = _values(noise, snr=snr, w2=w2, fisher_diagonal=own.fisher.expr)
    return _exact(f"a Wigner matrix with {spec} noise, w2 = {w2}, SNR {snr}", values, at_size, sizes)


def mean_second_moment(spec: str, snr: Rational, ratio: Rational) -> Measurement:
    """The same for a spiked mean in symmetric noise. Given the rows' signs, the columns are independent."""
    noise = st.Noise(spec)

    def at_size(size: int) -> float:
        agree, shift = np.arange(size + 1), np.sqrt(float(snr) / size)
        same, opposite = (_log_overlap(noise, shift, sign * shift) for sign in (1, -1))
        column = agree * same + (size - agree) * opposite
        either = np.logaddexp(column, column[::-1]) - np.log(2)
        return logsumexp(_log_chances(agree, size - agree) + float(size / ratio) * either)

    label = f"a spiked mean with {spec} noise, ratio {ratio}, SNR {snr}"
    return _exact(label, _values(noise, snr=snr, ratio=ratio), at_size, _SIZES)


def wishart_second_moment(snr: Rational, ratio: Rational) -> Measurement:
    """The same for a Gaussian spiked covariance: spikes of cosine c give (1 − snr² c²)^(−1/2) a sample."""

    def at_size(size: int) -> float:
        agree = np.arange(size + 1)
        sample = -np.log1p(-((float(snr) * (2 * agree / size - 1)) ** 2)) / 2
        return logsumexp(_log_chances(agree, size - agree) + float(size / ratio) * sample)

    label = f"a Wishart matrix, ratio {ratio}, SNR {snr}"
    return _exact(label, {"snr": snr, "ratio": ratio}, at_size, _SIZES)


@cache
def _spikes(size: int) -> Any:
    """Every vector of signs, up to its own sign, one in each column."""
    return np.array([(1, *rest) for rest in product((1, -1), repeat=size - 1)], np.float32).T


def _even_and_odd(noise: st.Noise, entries: Any, shift: float) -> tuple[Any, Any]:
    """a and b, where log g(y − shift · sign)/g(y) = a + b · sign."""
    plus, minus, null = (np.log(noise.pdf(entries - move)) for move in (shift, -shift, 0))
    return (plus + minus) / 2 - null, ((plus - minus) / 2).astype(np.float32)


def _over_pairs(couplings: Any, size: int) -> Any:
    """The mean over the spikes of exp Σ b_ij s_i s_j, for the b above the diagonal in each row."""
    i, j = np.triu_indices(size, 1)
    return np.exp(couplings @ (_spikes(size)[i] * _spikes(size)[j])).mean(axis=1)


def _error(label: str, values: Any, ratios: Callable[[int, Generator], Any], size: int) -> Measurement:
    """The least sum of the two errors is E min(1, L) with no spike. It is extrapolated from half the size.

    The allowance for what the straight line leaves is half of the step that it makes.
    """

    @cache
    def estimate(seed: int, effort: int) -> Estimate:
        rng, blocks = np.random.default_rng([seed, *label.encode()]), range(effort * _DRAWS // _BLOCK)
        small, large = (
            Estimate.of_mean(np.minimum(1, np.concatenate([ratios(n, rng) for _ in blocks])))
            for n in (size // 2, size)
        )
        return 2 * large + -1 * small + Estimate.exact(0, abs(large.mean - small.mean) / 2)

    label = (
        f"the error of the ratio over all spikes for {label}, extrapolated from sizes {size // 2} and {size}"
    )
    return Measurement(label, values, lambda run: estimate(run.seed, run.effort))


def wigner_error(spec: str, snr: Rational, w2: int) -> Measurement:
    """The error of the likelihood ratio test for a Wigner matrix."""
    noise = st.Noise(spec)

    def ratios(size: int, rng: Generator) -> Any:
        shift = np.sqrt(float(snr) / size)
        even, odd = _even_and_odd(noise, noise.sample((_BLOCK, size * (size - 1) // 2), rng), shift)
        diagonal = sum(_even_and_odd(noise, noise.sample((_BLOCK, size), rng), shift / np.sqrt(w2)))
        return np.exp(even.sum(axis=1) + diagonal.sum(axis=1)) * _over_pairs(odd, size)

    values = _values(noise, snr=snr, w2=w2, fisher_diagonal=noise.fisher.expr)
    return _error(f"a Wigner matrix with {spec} noise, w2 = {w2}, SNR {snr}", values, ratios, 12)


def mean_error(spec: str, snr: Rational, ratio: Rational) -> Measurement:
    """The same for a spiked mean, where the mean over each column's sign is a cosh."""
    noise = st.Noise(spec)

    def ratios(size: int, rng: Generator) -> Any:
        entries = noise.sample((_BLOCK, int(size / ratio), size), rng)
        even, odd = _even_and_odd(noise, entries, np.sqrt(float(snr) / size))
        return np.exp(even.sum(axis=(1, 2))) * np.cosh(odd @ _spikes(size)).prod(axis=1).mean(axis=1)

    label = f"a spiked mean with {spec} noise, ratio {ratio}, SNR {snr}"
    return _error(label, _values(noise, snr=snr, ratio=ratio), ratios, 8)


def wishart_error(snr: Rational, ratio: Rational) -> Measurement:
    """The same for a Gaussian spiked covariance, where log L is quadratic in the spike."""

    def ratios(size: int, rng: Generator) -> Any:
        samples, strength = int(size / ratio), float(snr)
        entries = rng.standard_normal((_BLOCK, size, samples), np.float32)
        form = entries @ entries.mT * (strength / (1 + strength) / size)
        own = np.trace(form, axis1=1, axis2=2) / 2 - samples * np.log1p(strength) / 2
        return np.exp(own) * _over_pairs(form[:, *np.triu_indices(size, 1)], size)

    label = f"a Wishart matrix, ratio {ratio}, SNR {snr}"
    return _error(label, {"snr": snr, "ratio": ratio}, ratios, 12)
