"""The Tracy–Widom cdf against the TracyWidom package, which interpolates a table of six decimals."""

import numpy as np
from timing import Comparison, best_of
from TracyWidom import TracyWidom

import spiketheory as st


def comparisons():
    x = np.random.default_rng(0).uniform(-6, 6, 10**6)
    ours, theirs = st.TracyWidom(beta=1).cdf, TracyWidom(beta=1).cdf
    (our_time, values), (their_time, approximations) = (best_of(lambda f=f: f(x), 5) for f in (ours, theirs))
    assert np.max(abs(values - approximations)) < 1e-4
    assert all(
        abs(value / ours.evalf(point, digits=18) - 1) < 1e-13
        for point, value in zip(x[:50], values, strict=False)
    )
    yield Comparison("Tracy–Widom cdf, 10⁶ points, to 1e-13", "TracyWidom package", our_time, their_time, 1)
