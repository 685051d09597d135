"""Simulations, against the plain NumPy that one would write for them.

Ours is the better of two runs, so the formulas are derived and the workers are up. A baseline is timed on
some of the draws and scaled: its draws are independent, and cost the same. It needs scikit-rmt 2.
"""

import numpy as np
from timing import Comparison, best_of, scikit_rmt

import spiketheory as st

rng = np.random.default_rng(0)


def gaussian(shape):
    return rng.standard_normal(shape)


def sech(shape):
    return 2 / np.pi * np.log(np.tan(np.pi / 2 * (1 - rng.random(shape))))


def bimodal(shape):
    return (np.sqrt(3) * rng.choice([-1.0, 1.0], shape) + rng.standard_normal(shape)) / 2


def wigner(noise, size, snrs, w2):
    """√N times a spiked Wigner matrix, of which only the lower triangle is right: NumPy reads no more."""
    entries, u = noise((size, size)), rng.choice([-1.0, 1.0], (size, len(snrs)))
    entries[np.diag_indices(size)] *= np.sqrt(w2)
    return entries + u * np.sqrt(np.array(snrs) / size) @ u.T


def compared(work, baseline, target, name, one_draw, sampled, **values):
    """`one_draw` gives an unbiased term of the baseline's estimate, and is called `sampled` times."""
    ours, result = best_of(lambda: st.simulate(name, **values), 2)
    theirs, terms = best_of(lambda: np.array([one_draw() for _ in range(sampled)], float), 1)
    spread = result.stderr * np.sqrt(1 + values["draws"] / sampled)
    assert np.all(abs(terms.mean(axis=0) - result.mean) < 5 * spread), (work, terms.mean(axis=0), result)
    return Comparison(work, baseline, ours, theirs * values["draws"] / sampled, target)


def error_of_test(noise, transformed, target):
    snr, size = 0.3, 256
    model = st.SpikedWigner(snr=snr, noise=noise.__name__)
    test = (model.transformed if transformed else model).test
    pole, centring, critical = test.pole(), test.centring(), test.critical_value(k1=1, k2=3)

    def statistic(rank):
        entries = wigner(noise, size, [snr] * rank, 2 if noise is gaussian else 1)
        if transformed:
            entries = np.sqrt(2) * np.tanh(np.pi / 2 * entries)
        values = np.linalg.eigvalsh(entries) / np.sqrt(size)
        return np.sum(test.function(x=values) - centring) if values[-1] < pole else np.inf

    return compared(
        f"test error, {noise.__name__} noise{', transformed' * transformed}, N = 256, 2 × 10,000 draws",
        "NumPy loop, `eigvalsh`",
        target,
        f"{test.name}.error",
        lambda: int(statistic(1) > critical) + int(statistic(3) <= critical),
        500,
        snr=snr,
        noise=noise.__name__,
        k1=1,
        k2=3,
        size=size,
        draws=10_000,
    )


def gaussian_outlier():
    """One draw of ours gives the outlier and the overlap together. The baseline's gives only eigenvalues."""
    ensembles = scikit_rmt("ensemble")

    def outlier():
        goe = ensembles.GaussianEnsemble(beta=1, n=4000, tridiagonal_form=True)
        goe.matrix[0, 0] += np.sqrt(2 * 4000)
        return goe.eigvals()[-1] / np.sqrt(4000)

    work, baseline = "Gaussian outlier and overlap, N = 4000, 200 draws", "scikit-rmt, tridiagonal"
    return compared(work, baseline, 100, "spiked_wigner.outlier", outlier, 10, snr=2, size=4000, draws=200)


def transformed_outliers():
    fisher = st.Noise("bimodal").fisher()
    snrs = [(ell + 1 / fisher) / (ell + 1) for ell in (3, 2, 1)]

    def outliers():
        entries = wigner(bimodal, 4000, snrs, 1)
        scores = 4 * entries - np.sqrt(12) * np.tanh(np.sqrt(12) * entries)
        return np.linalg.eigh(scores)[0][:-4:-1] / np.sqrt(4000 * fisher)

    return compared(
        "bimodal transformed outliers, N = 4000, rank 3, 8 draws",
        "dense `eigh`",
        10,
        "spiked_wigner.transformed.outlier",
        outliers,
        1,
        snr=snrs,
        noise="bimodal",
        size=4000,
        draws=8,
    )


def cross_overlap():
    def overlap():
        x, y, u = gaussian((100, 100)), gaussian((100, 2000)), gaussian(100)
        x[:, 0] += 2 * u
        y[:, 0] += 3 * u
        return np.linalg.svd(x.T @ y / 100, full_matrices=False)[0][0, 0] ** 2

    return compared(
        "cross overlaps, T = 100, N_X = 100, N_Y = 2000, 500 draws",
        "dense `svd` of XᵀY",
        5,
        "latent.cross.overlap_x",
        overlap,
        100,
        a=2,
        b=3,
        q_x=1,
        q_y=20,
        size=100,
        draws=500,
    )


def comparisons():
    yield error_of_test(gaussian, False, 100)
    yield error_of_test(sech, False, 6)
    yield error_of_test(sech, True, 6)
    yield gaussian_outlier()
    yield transformed_outliers()
    yield cross_overlap()
