"""`detect` on large matrices, against one thin SVD: CPU time on one thread."""

import time

import numpy as np
from data_kinds import ar, spiked, white, with_spectrum
from threadpoolctl import threadpool_limits
from timing import Comparison

import spiketheory as st

SHAPE, SNRS = (10_000, 2_000), (10, 4, 1)


def cpu_time(run, data):
    with threadpool_limits(1):
        start = time.process_time()
        result = run(data)
        return time.process_time() - start, result


def svd(data):
    return np.linalg.svd(data, full_matrices=False)


def noises(rng, shape):
    """Each with the ratio that it should reach."""
    yield "Gaussian noise", 2, rng.standard_normal(shape)
    yield "sech noise", 2, st.Noise("sech").sample(shape, rng)
    yield "AR(1) noise", 1, ar(rng, 0.5, shape)
    yield "noise with correlated neighbours", 1, np.ascontiguousarray(ar(rng, 0.5, shape[::-1]).T)


def comparisons():
    rng, baseline = np.random.default_rng(0), "one thin numpy.linalg.svd"
    for _, _, noise in noises(rng, (300, 100)):  # formulas are derived, and tables filled, on first use
        st.detect(spiked(rng, noise, SNRS))
    theirs, _ = cpu_time(svd, white(rng, SNRS, SHAPE))  # its time does not depend on the noise
    for name, target, noise in noises(rng, SHAPE):
        ours, found = cpu_time(st.detect, spiked(rng, noise, SNRS))
        # The weakest spike lies inside the bulk of correlated noise.
        assert np.allclose([spike.snr for spike in found.spikes[:2]], SNRS[:2], rtol=0.1), found
        yield Comparison(f"detect on 10,000 × 2,000, {name}", baseline, ours, theirs, target)
    for rows, columns in (SHAPE, (700, 765)):
        data = with_spectrum(rng, 1 / np.arange(10.0, columns + 10), rows)
        ours, found = cpu_time(st.detect, data)
        assert found.noise_model == "correlated"
        theirs = theirs if data.shape == SHAPE else cpu_time(svd, data)[0]
        yield Comparison(f"detect on {rows:,} × {columns:,}, not of low rank", baseline, ours, theirs, 1)
