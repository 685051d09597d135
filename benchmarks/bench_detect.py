"""`detect` on a large matrix, against one thin SVD of it."""

import tracemalloc

import numpy as np
from timing import Comparison, best_of

import spiketheory as st

SHAPE, SNRS = (10_000, 2_000), np.array([10, 4, 1])


def comparisons():
    rng = np.random.default_rng(0)
    v, u = (np.linalg.qr(rng.standard_normal((size, len(SNRS))))[0] for size in SHAPE)
    data = rng.standard_normal(SHAPE) + v * np.sqrt(SHAPE[0] * SNRS) @ u.T
    ours, found = best_of(lambda: st.detect(data))
    theirs, (_, singular, right) = best_of(lambda: np.linalg.svd(data, full_matrices=False), 2)
    for spike, value, direction in zip(found.spikes[:3], singular[:3], right[:3], strict=True):
        assert abs(spike.eigenvalue * SHAPE[0] / value**2 - 1) < 0.01
        assert (spike.direction @ direction) ** 2 > 0.99
    tracemalloc.start()
    st.detect(data)
    memory = tracemalloc.get_traced_memory()[1] / data.nbytes
    tracemalloc.stop()
    work = f"detect on 10,000 × 2,000, allocating {memory:.1f} times the data"
    yield Comparison(work, "one thin numpy.linalg.svd", ours, theirs, 2)

    data = st.Noise("sech").sample(SHAPE, rng) + v * np.sqrt(SHAPE[0] * SNRS) @ u.T
    ours, found = best_of(lambda: st.detect(data), 2)
    assert found.transformed and np.allclose([spike.snr for spike in found.spikes[:3]], SNRS, rtol=0.1)
    yield Comparison("the same with sech noise, transformed", "one thin numpy.linalg.svd", ours, theirs, 2)
