"""The generated evaluators, against SRN's numerical recipe and against plain `lambdify`."""

import statistics
import timeit
from functools import partial

import numpy as np
import sympy as sp
from scipy.optimize import brentq
from timing import Comparison, best_of, new_process

import spiketheory as st
from spiketheory.arithmetic.special_function import Special

RANGES = {
    "snr": (0, 3), "strength": (0, 4), "a": (0, 3), "b": (0.1, 3), "ratio": (0.3, 2), "q_x": (0.2, 2),
    "q_y": (0.2, 3), "x": (-0.5, 1.9), "z": (0.1, 6), "alpha": (0, 2), "w2": (1, 2), "w4": (2, 5),
    "fisher": (1, 1.5), "fisher_diagonal": (1, 1.5), "g_h": (0.5, 2), "w4_tilde": (1.5, 4),
    "statistic": (-3, 3), "p_lowest": (0, 0.5), "p_highest": (0, 0.5), "overlap": (0, 0.95),
    "dimension": (50, 5000), "dimension_x": (50, 5000), "dimension_y": (50, 5000),
    "x_h3": (2, 4), "x2_h2": (2, 4), "second_fisher": (3, 5),
}  # fmt: skip
FIXED = {"k1": 1.0, "k2": 3.0, "rank": 2.0}


def srn_recipe(a, b, q_x, q_y):
    """The overlap in X from the roots of (40), a root search on (34), and a finite difference in (45)."""
    p_x, p_y = 1 / q_x, 1 / q_y

    def roots(z):
        p = p_x * p_y
        return np.roots([z**2 * p, z * (p_x + p_y - 2 * p), (1 - p_x) * (1 - p_y) - z**2 * p, z * p])

    def factors(z):
        f = min(roots(z), key=lambda f: abs(z * f - 1)).real
        return p_x * f + (1 - p_x) / z, p_y * f + (1 - p_y) / z

    def d_transform(z):
        return np.prod(factors(z))

    inside, outside = np.sqrt(max(1, q_x, q_y) * np.median([1, q_x, q_y])), (1 + q_x**0.5) * (1 + q_y**0.5)
    for _ in range(40):  # the edge, where the roots become real
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if roots(middle).imag.any() else (inside, middle)
    if d_transform(outside) * (a * b) ** 2 <= 1:
        return 0.0
    z = brentq(lambda z: d_transform(z) - 1 / (a * b) ** 2, outside, 10 * (outside + a * b))
    step = 1e-7 * z
    slope = (d_transform(z + step) - d_transform(z - step)) / (2 * step)
    return -2 * factors(z)[0] / ((a * b) ** 2 * slope)


def cross_overlaps(rng):
    values = {name: rng.uniform(0.3, 3, 10**5) for name in ("a", "b", "q_x", "q_y")}
    ours, overlaps = best_of(lambda: st.formula("additive.cross.overlap_x")(**values), 10)
    theirs, some = best_of(lambda: [srn_recipe(*point) for point in np.transpose([*values.values()])[:300]])
    np.testing.assert_allclose(some, overlaps[:300], atol=1e-4)
    return Comparison("cross overlaps, per point of 10⁵", "SRN's recipe", ours / 10**5, theirs / 300, 10_000)


def closed_forms(rng):
    """For each closed form, our time and that of `lambdify`: on 10⁶ points, and on one."""
    seen = set()
    for name in st.names():
        formula = st.formula(name)
        symbols = sorted(formula.expr.free_symbols, key=lambda symbol: formula.parameters.index(symbol.name))
        if not symbols or formula.expr.has(Special) or formula.expr in seen:
            continue
        seen.add(formula.expr)
        below_threshold = any("snr" in str(c) and " < " in str(c) for c in formula.domain)
        ranges = RANGES | ({"snr": (0.01, 0.2)} if ".test." in name or below_threshold else {})
        ranges |= {"q_x": (0.05, 0.45), "q_y": (0.05, 0.45)} if ".cca." in name or "wachter" in name else {}
        values = {s.name: FIXED.get(s.name) or rng.uniform(*ranges[s.name], 10**6) for s in symbols}
        if "z" in values:
            values["z"] = values["z"] + 1j * rng.uniform(0.01, 1, 10**6)
        point = {key: np.ravel(value)[0].item() for key, value in values.items()}
        plain = sp.lambdify(symbols, formula.expr, ["scipy", "numpy"])
        with np.errstate(all="ignore"):
            (ours, result), (theirs, expected) = (best_of(partial(f, **values)) for f in (formula, plain))
            scalar = [
                min(timeit.repeat(partial(f, **point), number=200, repeat=3)) / 200 for f in (formula, plain)
            ]
        assert np.isclose(result, expected, rtol=1e-6, atol=1e-9).mean() > 0.999, name
        yield name, (ours, theirs), scalar


def comparisons():
    rng = np.random.default_rng(0)
    yield cross_overlaps(rng)
    rows = sorted(closed_forms(rng), key=lambda row: row[1][1] / row[1][0])
    middle = statistics.median_low(range(len(rows)))
    yield Comparison(f"{len(rows)} closed forms, 10⁶ points: the median", "`lambdify`", *rows[middle][1], 1)
    name, _, scalar = min(rows, key=lambda row: row[2][1] / row[2][0])
    yield Comparison(f"the slowest scalar call, `{name}`", "`lambdify`", *scalar, 0.05)
    first = new_process("-c", "import spiketheory as st; st.SpikedMean(ratio=0.5).threshold()")[0]
    work = "a new process to its first threshold"
    ensembles = "import scipy.misc; scipy.misc.derivative = None; import skrmt.ensemble"
    yield Comparison(work, "`import skrmt.ensemble`", first, new_process("-c", ensembles)[0], 1.5)
    yield Comparison(
        "`spiketheory --help`",
        "`import sympy`",
        new_process("-m", "spiketheory", "--help")[0],
        new_process("-c", "import sympy")[0],
        2,
    )
