"""Seeded data of the kinds that analysts bring, with samples in rows.

Each of `KINDS` maps a NumPy generator to a matrix, or to two views, and has its true rank beside it.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

SHAPE, SNRS = (300, 100), (20, 10, 6)


def frame(rng, size, rank):
    return np.linalg.qr(rng.standard_normal((size, rank)))[0]


def spiked(rng, noise, snrs=SNRS, scores=None):
    """The noise plus spikes in random directions, with independent Gaussian scores unless they are given."""
    scores = rng.standard_normal((len(noise), len(snrs))) if scores is None else scores
    return noise + scores * np.sqrt(snrs) @ frame(rng, noise.shape[1], len(snrs)).T


def white(rng, snrs=(), shape=SHAPE):
    return spiked(rng, rng.standard_normal(shape), snrs)


def filtered(rng, taps, poles, shape=SHAPE):
    """Independent channels of one ARMA process, with variance 1."""
    series = lfilter(taps, poles, rng.standard_normal((shape[0] + 200, shape[1])), axis=0)[200:]
    return series / series.std()


def ar(rng, rho=0.5, shape=SHAPE):
    return filtered(rng, [1], [1, -rho], shape)


def own_memories(rng, shape=SHAPE):
    return np.hstack([ar(rng, rho, (shape[0], 1)) for rho in rng.uniform(0, 0.9, shape[1])])


def pink(rng):
    spectrum = np.fft.rfft(rng.standard_normal((2 * SHAPE[0], SHAPE[1])), axis=0)
    series = np.fft.irfft(spectrum / np.sqrt(1 + np.arange(len(spectrum)))[:, None], axis=0)[: SHAPE[0]]
    return series / series.std()


def with_spectrum(rng, variances, samples=SHAPE[0]):
    """Noise whose population has these eigenvalues, scaled to mean 1, in random directions."""
    size = len(variances)
    return (
        rng.standard_normal((samples, size)) * np.sqrt(variances / variances.mean()) @ frame(rng, size, size)
    )


def power_law(rng, exponent=0.5, size=SHAPE[1]):
    return with_spectrum(rng, (10.0 + np.arange(1, size + 1)) ** -exponent)


def genotypes(rng, populations=1, linkage=0.5, shape=(200, 500)):
    cuts = rng.uniform(0, 1.3, shape[1]) + 0.25 * rng.standard_normal((populations, shape[1]))
    cuts = np.repeat(cuts, shape[0] // populations + 1, axis=0)[: shape[0]]
    return sum(1.0 * (cuts < ar(rng, linkage, shape[::-1]).T) for _ in range(2))


def overwritten(data, place, values):
    data[place] = values(data) if callable(values) else values
    return data


def centred_rows(data):
    return data - data.mean(axis=1, keepdims=True)


def shares(data):
    return data / data.sum(axis=1, keepdims=True)


def connectivity(rng):
    return np.arctanh(np.corrcoef(white(rng).T) * (1 - np.eye(SHAPE[1])))


def mixed_units(rng):
    data = white(rng, shape=(300, 30)) + rng.standard_normal((300, 1)) * (np.arange(30) < 10)
    return data * np.where(np.arange(30) == 29, 1000, 1)


def counts(rng):
    means = np.outer(rng.lognormal(0, 0.7, SHAPE[0]), rng.lognormal(0, 1.5, SHAPE[1]))
    return rng.negative_binomial(2, 2 / (2 + means))


def with_gaps(rng, data, share):
    return np.where(rng.random(data.shape) < share, np.nan, data)


def two_shapes(rng):
    """Bimodal noise, with a block of another shape that has the same mean and variance."""
    data = rng.choice([-1, 1], SHAPE) * 0.75**0.5 + rng.standard_normal(SHAPE) / 2
    data[:100, :40] = np.where(rng.random((100, 40)) < 0.13, 2.59, -0.387) + rng.normal(0, 0.02, (100, 40))
    return data


def sharing(rng, noise, course, snr):
    return tuple(spiked(rng, noise(), [snr], course[:, None]) for _ in range(2))


def seasonal(rng, size, months=240):
    """Monthly AR(1) series, each with its own slope and its own phase in the year: three spikes in all."""
    times = np.arange(months)[:, None]
    cycles = rng.uniform(0, 2, size) * np.sin(2 * np.pi * (times / 12 + rng.random(size)))
    values = ar(rng, 0.5, (months, size)) + rng.normal(0, 4, size) * times / months + cycles
    return pd.DataFrame(values, pd.date_range("2000", periods=months, freq="MS"))


def walks(rng, shape):
    return white(rng, (), shape).cumsum(axis=0)


def grouped(rng):
    """Five rows from each of 40 subjects."""
    return white(rng, (), (200, 15)) + white(rng, (), (40, 15)).repeat(5, axis=0)


VIEW = (300, 40)
WAVE = np.sqrt(2) * np.sin(np.arange(300) / 10)

KINDS = {
    "white, three spikes": (lambda r: white(r, SNRS), 3),
    "AR(1), ρ = 0.5": (ar, 0),
    "AR(1), three spikes": (lambda r: spiked(r, ar(r)), 3),
    "power-law spectrum": (power_law, 0),
    "linked genotypes": (genotypes, 0),
    "20 blank rows": (lambda r: overwritten(white(r), np.s_[:20], 0), 0),
    "average reference": (lambda r: centred_rows(white(r, (10, 5, 3), (5000, 32))), 3),
    "a repeated column": (lambda r: overwritten(white(r, (10, 5, 3)), np.s_[:, 1], lambda x: x[:, 0]), 3),
    "connectivity matrix": (connectivity, 0),
    "mixed units": (mixed_units, 1),
    "elliptical t(4)": (lambda r: white(r) / np.sqrt(r.chisquare(4, (300, 1))), 0),
    "three wild samples": (lambda r: overwritten(white(r), np.s_[:3], lambda x: 6 * x[:3]), 0),
    "overdispersed counts": (counts, 1),
    "AR(1), ρ = 0.95, wide": (lambda r: ar(r, 0.95, (150, 400)), 0),
    "AR(1), a slow signal": (lambda r: spiked(r, ar(r), [10], WAVE[:, None]), 1),
    "AR(1), ρ by channel": (own_memories, 0),
    "an oscillation, two spikes": (lambda r: spiked(r, filtered(r, [1], [1, -1, 0.7]), (10, 5)), 2),
    "moving average of 5": (lambda r: filtered(r, np.ones(5), [1]), 0),
    "random walks": (lambda r: white(r).cumsum(axis=0), 0),
    "1/f noise": (pink, 0),
    "correlated neighbours, ρ = 0.2": (lambda r: ar(r, 0.2, SHAPE[::-1]).T, 0),
    "correlated neighbours, three spikes": (lambda r: spiked(r, ar(r, 0.5, SHAPE[::-1]).T), 3),
    "correlated in both directions": (lambda r: lfilter([1], [1, -0.6], ar(r, 0.6), axis=1), 0),
    "power law, three spikes": (lambda r: spiked(r, power_law(r)), 3),
    "power law, 24 columns": (lambda r: power_law(r, 1, 24), 0),
    "power law, barely not white": (lambda r: power_law(r, 0.25), 0),
    "exponential spectrum": (lambda r: with_spectrum(r, np.geomspace(1, 100, 100)), 0),
    "three linked populations": (lambda r: genotypes(r, 3), 2),
    "rows filled with means": (
        lambda r: overwritten(white(r) + r.random(100), np.s_[:30], lambda x: x.mean(0)),
        0,
    ),
    "repeated rows, wide": (lambda r: overwritten(white(r, (), (100, 400)), np.s_[:9], lambda x: x[-9:]), 0),
    "a column of totals": (
        lambda r: overwritten(white(r, (10, 5)), np.s_[:, -1], lambda x: x[:, :-1].sum(1)),
        2,
    ),
    "proportions": (lambda r: shares(r.gamma(np.linspace(2, 20, 30), size=(1000, 30))), 0),
    "average reference, uneven": (
        lambda r: centred_rows(white(r, (), (2000, 32)) * np.geomspace(1, 4, 32)),
        0,
    ),
    "a block of zeros": (lambda r: overwritten(white(r), np.s_[:30, :40], 0), 0),
    "a block of another density": (two_shapes, 0),
    "5% missing": (lambda r: with_gaps(r, white(r), 0.05), 0),
    "5% missing, strong spikes": (lambda r: with_gaps(r, white(r, (1000, 30, 3)), 0.05), 3),
    "noise with 20% zeros": (lambda r: spiked(r, white(r) * (r.random(SHAPE) > 0.2), [10]), 1),
    "correlated neighbours, 10 columns": (lambda r: ar(r, 0.5, (10, 300)).T, 0),
    "white, 8 columns": (lambda r: white(r, (10, 5), (300, 8)), 2),
    "trends and seasons": (lambda r: seasonal(r, 40).to_numpy(), 3),
    "random walks, 25 rows": (lambda r: walks(r, (25, 10)), 0),
    "yearly columns among monthly": (
        lambda r: overwritten(white(r, (), VIEW), np.s_[:, :10], lambda x: x[::12, :10].repeat(12, axis=0)),
        0,
    ),
    "two dated views, trends and seasons": (lambda r: (seasonal(r, 12), seasonal(r, 8)), 0),
    "two views, walks of 18 rows": (lambda r: (walks(r, (18, 6)), walks(r, (18, 6))), 0),
    "two views, grouped rows": (lambda r: (grouped(r), grouped(r)), 0),
    "two AR(1) views, ρ = 0.8": (lambda r: (ar(r, 0.8, VIEW), ar(r, 0.8, VIEW)), 0),
    "two views, ρ by channel": (lambda r: (own_memories(r, VIEW), own_memories(r, VIEW)), 0),
    "two views, a drift in each": (
        lambda r: tuple(spiked(r, white(r, (), VIEW), [10], ar(r, 0.97, (300, 1))) for _ in range(2)),
        0,
    ),
    "two AR(1) views, one shared": (
        lambda r: sharing(r, lambda: ar(r, 0.8, VIEW), ar(r, 0.8, (300, 1))[:, 0], 4),
        1,
    ),
    "two views, sorted classes": (
        lambda r: sharing(r, lambda: white(r, (), VIEW), np.repeat([-1, 1], 150), 4),
        1,
    ),
}
