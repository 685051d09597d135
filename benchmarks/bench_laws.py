"""The laws, against freealg, scikit-rmt 2 and rmtool."""

import numpy as np
import sympy as sp
from timing import Comparison, best_of, scikit_rmt

import spiketheory as st

VALUES, WEIGHTS, RATIO = [1, 4, 12], ["1/2", "3/10", "1/5"], "1/20"


def compare(work, baseline, ours, theirs, target, repeats=7):
    (our_time, our_values), (their_time, their_values) = (best_of(run, repeats) for run in (ours, theirs))
    np.testing.assert_allclose(our_values, their_values, rtol=0, atol=1e-11)
    return Comparison(work, baseline, our_time, their_time, target)


def marchenko_pastur():
    from freealg.distributions import MarchenkoPastur

    law, freealg = st.MarchenkoPastur(ratio=0.5), MarchenkoPastur(0.5)
    rmt = scikit_rmt("ensemble.spectral_law").MarchenkoPasturDistribution(0.5)
    x = np.linspace(0.01, 3.2, 10**6)
    z, p = x + 0.1j, (np.arange(10**4) + 0.5) / 10**4
    work = "Marchenko–Pastur {}, 10⁶ points".format
    yield compare(work("pdf"), "freealg", lambda: law.pdf(x=x), lambda: freealg.density(x), 1.5)
    yield compare(
        work("Stieltjes transform"),
        "freealg",
        lambda: law.stieltjes(z=z),
        lambda: freealg.stieltjes(z, alt_branch=False),
        2,
    )
    yield compare(work("cdf"), "scikit-rmt", lambda: law.cdf(x=x), lambda: rmt.cdf(x), 2)
    (ours, quantiles), (theirs, expected) = best_of(lambda: law.ppf(p=p), 7), best_of(lambda: rmt.ppf(p), 1)
    np.testing.assert_allclose(quantiles, expected, rtol=1e-11)
    yield Comparison("Marchenko–Pastur quantiles, 10⁴ points", "scikit-rmt", ours, theirs, 1000)


def silverstein_density(x):
    """From the one root of Silverstein's equation above the axis, polished in extended precision."""
    m, point, ratio = *sp.symbols("m point"), sp.Rational(RATIO)
    terms = sum(sp.Rational(weight) * t / (1 + t * m) for t, weight in zip(VALUES, WEIGHTS, strict=True))
    polynomial = sp.Poly(sp.numer(sp.together(ratio * terms - 1 / m - point)), m)
    wide = np.broadcast_arrays(*sp.lambdify(point, polynomial.all_coeffs())(x.astype(np.longdouble)))
    roots = np.array([max(np.roots(row), key=np.imag) for row in np.array(wide, float).T], np.clongdouble)
    for _ in range(3):
        value = slope = 0
        for coefficient in wide:
            value, slope = value * roots + coefficient, slope * roots + value
        roots -= value / slope
    return (roots.imag / (np.pi * float(ratio))).astype(float)


def population():
    """freealg smooths by η, so it gets a small one. At a few points it finds the wrong root."""
    from freealg.distributions import DeformedMarchenkoPastur

    def define():
        return st.Law.from_population(VALUES, WEIGHTS, ratio=RATIO)

    x, law = np.linspace(0.01, 17, 10**4), define()
    peer = DeformedMarchenkoPastur(VALUES, [float(st.parse(w)) for w in WEIGHTS], float(st.parse(RATIO)))
    theirs, smoothed = best_of(lambda: peer.density(x, eta=1e-12))
    (cold, _), (warm, density) = best_of(lambda: define().pdf(x=x)), best_of(lambda: law.pdf(x=x))
    np.testing.assert_allclose(density, silverstein_density(x), rtol=1e-12, atol=0)
    assert np.mean(abs(smoothed - density) < 1e-8) > 0.99
    work = "density for a population of three atoms, 10⁴ points"
    yield Comparison(work, "freealg", warm, theirs, 2)
    yield Comparison("the same, with the law's definition and exact edges", "freealg", cold, theirs)


def free_convolutions():
    import rmtool

    atoms, weights, g = [1, 2, 5], [sp.Rational(1, 3)] * 3, sp.Symbol("g")
    for name, theirs in (("sum", rmtool.AplusB), ("product", rmtool.AtimesB)):

        def ours(name=name):
            return getattr(st.Law.from_atoms(atoms), f"free_{name}")(st.MarchenkoPastur()).equation

        def peer(theirs=theirs):
            return theirs(rmtool.atomLmz(atoms, weights), rmtool.wishartpol(rmtool.c))

        def fresh(run):
            sp.core.cache.clear_cache()
            return run()

        (our_time, equation), (their_time, expected) = (best_of(lambda f=f: fresh(f)) for f in (ours, peer))
        renamed = expected.xreplace({rmtool.m: -g, rmtool.z: st.symbols.z, rmtool.c: st.symbols.ratio})
        assert not sp.cancel(renamed / equation).has(g)
        work = f"equation of the free {name} of three atoms and Marchenko–Pastur, at a symbolic ratio"
        yield Comparison(work, "rmtool", our_time, their_time)


def comparisons():
    yield from marchenko_pastur()
    yield from population()
    yield from free_convolutions()
