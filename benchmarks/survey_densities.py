"""Random densities, and SciPy's families typed as formulas, against QUADPACK.

    python benchmarks/survey_densities.py COUNT SEED    # random densities
    python benchmarks/survey_densities.py               # SciPy's families

Each density runs in a worker process, so that a crash or a hang is counted and does not end the survey.
"""

import random
import sys
import time
import warnings
from collections import Counter
from itertools import pairwise

import mpmath
import numpy as np
import sympy as sp
from scipy import integrate

import spiketheory as st
from spiketheory.arithmetic.time_limit import within

NAMES = ("w4", "fisher", "g_h", "w4_tilde", "second_fisher")
CONSTANTS = (
    "1", "2", "3", "(1/3)", "2.5", "exp(3)", "exp(-2)", "log(2)", "sqrt(2)", "pi", "E", "sin(1)", "cosh(2)",
    "2^(1/3)", "erf(1)", "log(10)",
)  # fmt: skip

# In these templates U is a shifted and scaled x, C a positive constant, and P a constant of moderate size.
BODIES = (
    "exp(-U^2)", "exp(-U^4 + C*U^2/8)", "exp(-abs(U)^(1 + P))", "exp(-sqrt(C + U^2))", "1/cosh(U)^P",
    "(C + U^2)^(-2 - P)", "1/(C + U^2 + U^6)", "exp(P*U - exp(U))", "exp(-C*cosh(U)/4)", "sech(U)",
    "erfc(U)*exp(P*U)", "(1 + C)^(-U^2)", "exp(-asinh(U)^2*(1 + P))", "1/(C + exp(U^2))", "exp(-abs(U))",
    "besselk(1, sqrt(P + U^2))", "exp(-max(U, 0)^2 - abs(U))", "exp(U)/(C + exp(U))^(1 + P)",
)  # fmt: skip
FACTORS = (
    "C", "(C + U^2)", "(1 + C + cos(U))", "(1 + C + tanh(U))", "(1 + erf(U))", "(2 + atan(U))",
    "abs(U)^(2 + P)", "log(1 + C + U^2)", "1/(C + U^2)", "exp(sin(U))", "(1 + C + sign(U))",
    "min(C, 1 + U^2)", "(C + abs(U))",
)  # fmt: skip
HALF_LINE = (
    "x^(1 + C/4)*exp(-x/C)", "exp(-(log(x) - P)^2*(1 + C))/x", "x^P*exp(-x - C/x)",
    "x^(2 + P)/(C + x)^(9 + P)", "x^(3 + P)*exp(-x^P)", "log(1 + x)^4*exp(-x/C)",
    "tanh(x)^(2 + P)*exp(-x^2/C)",
)  # fmt: skip
INTERVAL = ("x^(2 + P)*(L - x)^(3 + P)", "sin(pi*x/L)^(2 + P)", "exp(-C/x - P/(L - x))", "exp(-x/C)")

FAMILIES = {
    "alpha": "exp(-(3 - 1/x)^2/2)/x^2 on [0, oo]",
    "anglit": "cos(2*x) on [-pi/4, pi/4]",
    "arcsine": "1/sqrt(x*(1 - x)) on [0, 1]",
    "argus": "x*sqrt(1 - x^2)*exp(x^2/2) on [0, 1]",
    "beta": "x^4.3*(1 - x)^5.1 on [0, 1]",
    "betaprime": "x^4*(1 + x)^(-11) on [0, oo]",
    "bradford": "1/(1 + 0.3*x) on [0, 1]",
    "burr": "x^(-11.5)/(1 + x^(-10.5))^5.3 on [0, oo]",
    "burr12": "x^9/(1 + x^10)^5 on [0, oo]",
    "cauchy": "1/(1 + x^2)",
    "chi": "x^77*exp(-x^2/2) on [0, oo]",
    "chi2": "x^26.5*exp(-x/2) on [0, oo]",
    "cosine": "1 + cos(x) on [-pi, pi]",
    "crystalball": "exp(-max(x, -2)^2/2)*(1 + (max(x, -2) - x)/3)^(-6)",
    "dgamma": "abs(x)^0.1*exp(-abs(x))",
    "dweibull": "abs(x)^1.07*exp(-abs(x)^2.07)",
    "expon": "exp(-x) on [0, oo]",
    "exponnorm": "exp(-x/1.5)*erfc((1/1.5 - x)/sqrt(2))",
    "exponpow": "x^1.7*exp(1 + x^2.7 - exp(x^2.7)) on [0, oo]",
    "exponweib": "(1 - exp(-x^1.95))^1.9*exp(-x^1.95)*x^0.95 on [0, oo]",
    "f": "x^13.5/(18 + 29*x)^23.5 on [0, oo]",
    "fatiguelife": "(x + 1)/x^1.5*exp(-(x - 1)^2/(2*x)) on [0, oo]",
    "fisk": "x^5.1/(1 + x^6.1)^2 on [0, oo]",
    "foldcauchy": "1/(1 + (x - 4.7)^2) + 1/(1 + (x + 4.7)^2) on [0, oo]",
    "foldnorm": "cosh(1.95*x)*exp(-x^2/2) on [0, oo]",
    "genexpon": "(9 + 16*(1 - exp(-3*x)))*exp(-25*x + 16/3*(1 - exp(-3*x))) on [0, oo]",
    "genextreme": "exp(-(1 + 0.1*x)^(-10))*(1 + 0.1*x)^(-11) on [-10, oo]",
    "gengamma": "x^12.7*exp(-x^3.1) on [0, oo]",
    "genhalflogistic": "(1 - x/4)^3/(1 + (1 - x/4)^4)^2 on [0, 4]",
    "genhyperbolic": "exp(-x/2)*besselk(1, 1.5*sqrt(1 + x^2))*sqrt(1 + x^2)",
    "geninvgauss": "x^1.3*exp(-0.75*(x + 1/x)) on [0, oo]",
    "genlogistic": "exp(-x)/(1 + exp(-x))^1.41",
    "gennorm": "exp(-abs(x)^1.3)",
    "genpareto": "(1 + 0.1*x)^(-11) on [0, oo]",
    "gibrat": "exp(-log(x)^2/2)/x on [0, oo]",
    "gompertz": "exp(x)*exp(-0.95*(exp(x) - 1)) on [0, oo]",
    "gumbel_l": "exp(x - exp(x))",
    "halfgennorm": "exp(-x^0.67) on [0, oo]",
    "halflogistic": "sech(x/2)^2 on [0, oo]",
    "hypsecant": "sech(x)",
    "invgamma": "x^(-6.07)*exp(-1/x) on [0, oo]",
    "invgauss": "x^(-1.5)*exp(-(x - 0.145)^2/(2*x*0.145^2)) on [0, oo]",
    "invweibull": "x^(-11.6)*exp(-x^(-10.6)) on [0, oo]",
    "jf_skew_t": "(1 + x/sqrt(12 + x^2))^8.5*(1 - x/sqrt(12 + x^2))^4.5",
    "johnsonsb": "exp(-(4.3 + 3.2*log(x/(1 - x)))^2/2)/(x*(1 - x)) on [0, 1]",
    "johnsonsu": "exp(-(2.55 + 2.25*asinh(x))^2/2)/sqrt(x^2 + 1)",
    "kappa3": "(5 + x^5)^(-6/5) on [0, oo]",
    "laplace_asymmetric": "exp(-max(2*x, -x/2))",
    "levy": "x^(-1.5)*exp(-1/(2*x)) on [0, oo]",
    "loggamma": "exp(0.414*x - exp(x))",
    "loglaplace": "min(x^4.25, x^(-6.25)) on [0, oo]",
    "lognorm": "exp(-log(x)^2/(2*0.954^2))/x on [0, oo]",
    "loguniform": "1/x on [0.01, 1.25]",
    "lomax": "(1 + x)^(-5.9) on [0, oo]",
    "maxwell": "x^2*exp(-x^2/2) on [0, oo]",
    "mielke": "x^9.4/(1 + x^4.6)^(1 + 10.4/4.6) on [0, oo]",
    "moyal": "exp(-(x + exp(-x))/2)",
    "nakagami": "x^8.9*exp(-4.97*x^2) on [0, oo]",
    "norminvgauss": "besselk(1, 1.25*sqrt(1 + x^2))*exp(x/2)/sqrt(1 + x^2)",
    "pareto": "x^(-3.62) on [1, oo]",
    "pearson3": "(1 - x/4)^15*exp(4*x) on [-oo, 4]",
    "powerlaw": "x^0.66 on [0, 1]",
    "powerlognorm": "exp(-(log(x)/0.45)^2/2)*erfc(log(x)/0.45/sqrt(2))^1.14/x on [0, oo]",
    "powernorm": "exp(-x^2/2)*erfc(x/sqrt(2))^3.45",
    "rayleigh": "x*exp(-x^2/2) on [0, oo]",
    "rdist": "(1 - x^2)^(-0.2) on [-1, 1]",
    "recipinvgauss": "exp(-(1 - 0.63*x)^2/(2*x*0.63^2))/sqrt(x) on [0, oo]",
    "rel_breitwigner": "1/((x^2 - 36.5^2)^2 + 36.5^2) on [0, oo]",
    "rice": "x*exp(-x^2/2)*besseli(0, 0.77*x) on [0, oo]",
    "semicircular": "sqrt(1 - x^2) on [-1, 1]",
    "skewcauchy": "1/(x^2/(sign(x)/2 + 1)^2 + 1)",
    "skewnorm": "exp(-x^2/2)*erfc(-4*x/sqrt(2))",
    "t": "(1 + x^2/2.74)^(-1.87)",
    "trapezoid": "min(5*x, 1, 5 - 5*x) on [0, 1]",
    "triang": "min(x/0.158, (1 - x)/0.842) on [0, 1]",
    "truncweibull_min": "x^1.5*exp(-x^2.5) on [0.25, 1.75]",
    "vonmises_line": "exp(3.99*cos(x)) on [-pi, pi]",
    "wald": "x^(-1.5)*exp(-(x - 1)^2/(2*x)) on [0, oo]",
    "weibull_max": "(-x)^1.87*exp(-(-x)^2.87) on [-oo, 0]",
    "weibull_min": "x^0.79*exp(-x^1.79) on [0, oo]",
    "wrapcauchy": "1/(1 + 0.031^2 - 0.062*cos(x)) on [0, 2*pi]",
}


def random_density(rng):
    """Its text, and places where it may have a kink or a peak."""
    marks, moderate = [], [c for c in CONSTANTS if c not in ("exp(3)", "exp(-2)")]

    def argument():
        centre, width = (
            rng.choice(["0", "-" + rng.choice(moderate), rng.choice(moderate)]),
            rng.choice(moderate),
        )
        marks.append(float(st.parse(centre)))
        return f"((x - ({centre}))/{width})"

    def filled(template):
        text = template.replace("U", argument())
        choices = {"C": CONSTANTS, "P": moderate}
        return "".join(rng.choice(choices[c]) if c in choices else c for c in text)

    def term(bodies):
        return "*".join(map(filled, [rng.choice(bodies), *rng.sample(FACTORS, rng.choice([0, 1, 1, 2]))]))

    kind = rng.random()
    if kind < 0.2:
        return f"{term(HALF_LINE)} on [0, oo]", marks
    if kind < 0.3:
        return f"{term(INTERVAL)} on [0, L]".replace("L", rng.choice(CONSTANTS)), marks
    return (term(BODIES) if kind < 0.8 else f"{term(BODIES)} + {filled('C')}*{term(BODIES)}"), marks


def by_quadpack(text, marks):
    """Each constant from its definition, in floats. It is NaN where QUADPACK does not converge."""
    formula, _, support = text.partition(" on ")
    low, high = (float(st.parse(end)) for end in (support or "[-oo, oo]")[1:-1].split(","))
    g = st.parse(formula)
    (x,) = g.free_symbols
    g = g.replace(sp.Abs, lambda z: sp.Max(z, -z)).rewrite(sp.Piecewise)
    evaluate = sp.lambdify(x, [g, g.diff(x), g.diff(x, 2)], "scipy", cse=True)
    precisely = sp.lambdify(x, [g, g.diff(x), g.diff(x, 2)], "mpmath", cse=True)
    for condition in g.atoms(sp.Rel):  # the kinks, where they are roots of a polynomial
        if (gap := (condition.lhs - condition.rhs).evalf().as_poly(x)) is not None:
            marks = [*marks, *np.roots(np.array(gap.all_coeffs(), float)).real]
    cuts = sorted(
        {low, high, *(round(c, 13) for c in (*marks, -30, -8, -2, -1, 0, 1, 2, 8, 30) if low < c < high)}
    )
    known = {}

    def mean(f):
        def integrand(y):
            if y not in known:
                known[y] = np.real(evaluate(np.float64(y)))
                if not np.isfinite(known[y]).all() and abs(y) < 500:  # one term overflows
                    known[y] = np.array([complex(part).real for part in precisely(mpmath.mpf(y))])
            value, slope, bend = known[y]
            term = value * f(y, slope / value, bend / value)
            return term if np.isfinite(term) else 0

        parts = [
            integrate.quad(integrand, a, b, epsabs=0, epsrel=1e-9, full_output=True)
            for a, b in pairwise(cuts)
        ]
        size = sum(abs(part[0]) for part in parts)
        is_sure = all(abs(part[0]) + part[1] < 1e-8 * size or len(part) == 3 for part in parts)
        return np.float64(sum(part[0] for part in parts) if is_sure else np.nan)

    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        mass = mean(lambda y, s, b: 1)
        centre = mean(lambda y, s, b: y) / mass
        variance, fourth = (mean(lambda y, s, b, n=n: (y - centre) ** n) / mass for n in (2, 4))
        squares, fourths = (mean(lambda y, s, b, n=n: s**n) / mass for n in (2, 4))
        mixed, bends = mean(lambda y, s, b: s * s * b) / mass, mean(lambda y, s, b: b * b) / mass
        found = (fourth / variance**2, squares * variance, variance * mixed / (2 * squares))
        return dict(zip(NAMES, (*found, fourths / squares**2, bends * variance**2), strict=True))


def constants(text):
    """Each constant, or else its error, and the processor time that they took."""
    start, found = time.process_time(), {}
    for name in NAMES:
        try:
            found[name] = float(getattr(st.Noise(text), name).evalf())
        except st.SpikeTheoryError as error:
            found[name] = error
    return found, time.process_time() - start


def outcome(name, value, expected):
    """What became of one constant. QUADPACK sees no jump or kink, so of the infinities it tests only w4."""
    if isinstance(value, Exception):
        return "undefined" if isinstance(value, st.DomainError) else "refused"
    if value == np.inf:
        return "DIFFERS" if name == "w4" and expected > 0 else "infinite"
    return (
        "unconfirmed" if np.isnan(expected) else "agrees" if abs(value / expected - 1) < 1e-6 else "DIFFERS"
    )


def survey(cases):
    """Print whatever a person should look at, and then the counts."""
    counts, times = Counter(), []
    for text, marks in cases:
        try:
            found, seconds = within(600, constants, text)
        except Exception as error:
            counts["CRASH"] += 1
            print(f"CRASH {text}: {error!r}", flush=True)
            continue
        expected = by_quadpack(text, marks)
        outcomes = {name: outcome(name, found[name], expected[name]) for name in NAMES}
        counts.update(outcomes.values())
        times.append(seconds)
        is_rough = " on " in text or any(word in text for word in ("abs", "sign", "min", "max"))
        doubtful = {"refused", "DIFFERS"} | (set() if is_rough else {"infinite", "undefined"})
        if seconds > 5 or doubtful & set(outcomes.values()):
            said = {f"{found[n]} against {expected[n]:.8g} ({n})" for n in NAMES if outcomes[n] in doubtful}
            print(f"{seconds:.1f} s  {text}\n    {min(said, default='slow')}", flush=True)
    print(f"{len(cases)} densities: {dict(counts)}; median {np.median(times):.2f} s, most {max(times):.1f} s")


if __name__ == "__main__":
    if sys.argv[1:]:
        count, seed = map(int, sys.argv[1:])
        rng = random.Random(seed)
        survey([random_density(rng) for _ in range(count)])
    else:
        survey([(text, []) for text in FAMILIES.values()])
