"""A density's four constants, from its bare expression, against four calls of ``mpmath.quad``.

Our time runs from the text to the digits, with every cache that could know the density emptied. The baseline
is given the standardised density and its derivatives for free. Both keep their tables of nodes.
"""

import sys
from contextlib import suppress
from functools import partial

import mpmath
import numpy as np
import sympy as sp
from sympy.core.cache import clear_cache
from timing import Comparison, best_of

import spiketheory as st

SMOOTH = [
    "1/(2*cosh(pi*x/2))",
    "exp(-(x-sqrt(3)/2)^2*2) + exp(-(x+sqrt(3)/2)^2*2)",
    "exp(-(x-sqrt(21)/5)^2*25/8) + exp(-(x+sqrt(21)/5)^2*25/8)",
    "exp(-x)/(1+exp(-x))^2",
    "(1+x^2/5)^(-3)",
    "exp(-x^4)",
    "exp(-x^4+3*x^2)",
    "999/1000*exp(-x^2/2) + exp(-500000*x^2)",
    "(2+cos(5*x))*exp(-x^2/2)",
    "exp(-x^2/2)*(1+erf(4*x/sqrt(2)))",
    "exp(-5000*(x-1000)^2)",
]
NO_CLOSED_FORM = [
    "exp(-x^6+x^2)",
    "exp(-x^4+x)",
    "exp(-x^2)/(1+x^2)",
    "exp(-sqrt(1+x^2)+x/2)",
    "1/(1+exp(x^2))",
]
CONSTANTS = ("w4", "fisher", "g_h", "w4_tilde")


def forget():
    clear_cache()
    for name, module in list(sys.modules.items()):
        if name.startswith(("spiketheory.noise", "spiketheory.arithmetic", "spiketheory.formulas")):
            for key, value in vars(module).items():
                if hasattr(value, "cache_clear") and key != "gauss_rule":
                    value.cache_clear()


def ours(text, digits):
    forget()
    return best_of(lambda: [getattr(st.Noise(text), name).evalf(digits=digits) for name in CONSTANTS], 1)


def baseline(text, digits):
    noise, line = st.Noise(text), [-mpmath.inf, mpmath.inf]
    x, g = noise.x, noise.density
    g = g.xreplace({c: c.evalf(digits + 10) for c in g.atoms(sp.Function) if c.is_number})
    slope, bend = g.diff(x), g.diff(x, 2)
    integrands = (x**4 * g, slope**2 / g, slope**2 * bend / g**2, slope**4 / g**3)
    functions = [sp.lambdify(x, integrand, "mpmath", cse=True) for integrand in integrands]

    def guarded(function, point):
        with suppress(ZeroDivisionError):  # the density cancels to zero in a far tail
            return function(point)
        return 0

    def run():
        w4, fisher, second, fourth = (mpmath.quad(partial(guarded, f), line) for f in functions)
        return w4, fisher, second / (2 * fisher), fourth / fisher**2

    with mpmath.workdps(digits):
        return best_of(run, 2 if digits < 50 else 1)


def median_case(texts, digits):
    """The two times of the case with the median ratio, and how many cases the baseline gets to 5 digits."""
    pairs, agreeing = [], 0
    for text in texts:
        theirs, expected = baseline(text, digits)
        seconds, found = min((ours(text, digits) for _ in range(3)), key=lambda run: run[0])
        agreeing += all(abs(a / b - 1) < 1e-5 for a, b in zip(expected, found, strict=True))
        pairs.append((seconds, theirs))
        if __name__ == "__main__":
            print(f"{digits} digits  {text:60} {seconds:.4f} s  {theirs:.3f} s  {theirs / seconds:.0f}×")
    assert agreeing >= len(texts) - 2, "mpmath.quad misses a needle or a cancelling tail, and nothing else"
    return sorted(pairs, key=lambda pair: pair[1] / pair[0])[len(pairs) // 2]


def comparisons():
    for digits in (30, 100):
        work = f"four noise constants, {digits} digits"
        yield Comparison(f"{work}: median smooth case", "four mpmath.quad", *median_case(SMOOTH, digits), 20)
        yield Comparison(
            f"{work}: median with no closed form", "four mpmath.quad", *median_case(NO_CLOSED_FORM, digits)
        )
    from scipy.stats import hypsecant

    noise, law, rng = st.Noise("1/cosh(x)"), hypsecant(scale=2 / np.pi), np.random.default_rng(0)
    seconds, draws = best_of(lambda: noise.sample(4_000_000, rng))
    theirs, expected = best_of(lambda: law.rvs(4_000_000, random_state=rng))
    assert abs(np.abs(draws).mean() - np.abs(expected).mean()) < 0.003
    yield Comparison(
        "4,000,000 draws of sech noise, by the general sampler", "scipy.stats.hypsecant", seconds, theirs
    )
