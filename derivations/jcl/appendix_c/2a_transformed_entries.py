"""JCL Appendix C.2: the moments of a transformed entry.

The expansions are tried on sech noise, whose moments have closed forms at every shift. Each is entered
without the terms before it, which would hide it. p is the entry u_i v_jᵀ of the spike.
"""

from sympy import Ge, Integral, Rational, S, Symbol, exp, factorial, gamma, pi, sqrt, symbols

import spiketheory as st
from spiketheory import EPSILON, Claim

from .._notation import F, Fd, G, expectation, fisher_information, lam, w2, x
from ._resolvents import N, lines, spelled, theta
from ._sech import constants, cubic, mean, sech, square

p, S_ij = symbols("p S_ij", positive=True)
Gd, C3, A, centred = symbols("G_d C_3 A_ij centred_ij", real=True)
g, dg, moved, increment = symbols("g g' g_shifted Delta_g", real=True)
shift = sqrt(N * lam) * p
variance = (square(shift) - mean(shift) ** 2) / N
known = constants | {Fd: constants[F], Gd: constants[G]}
expansion = {"let": known, "approximation": {p: EPSILON}, "where": [lam > 0]}
at_one_shift = spelled(
    known
    | {N: S(3), lam: Rational(1, 2), p: Rational(2, 5)}
    | {g: sech.density, dg: sech.density.diff(x), moved: sech.density.subs(x, x - shift)}
    | {increment: moved - g}
)

n = Symbol("n", integer=True, positive=True)
end = sqrt(2 * n + 5)
beta = (1 - x**2 / end**2) ** (n + 1) * gamma(n + Rational(5, 2)) / (sqrt(pi) * end * gamma(n + 2))

fisher = [
    Claim(
        "jcl:C.47",
        "The Fisher information is at least one, for symmetric beta densities",
        printed=Ge(Integral(dg**2 / g, (x, -end, end)), 1, evaluate=False),
        let={g: beta, dg: beta.diff(x)},
    ),
    Claim(
        "jcl:C.47",
        "Gaussian noise attains the bound",
        printed=S.One,
        derived=st.Noise("gaussian").fisher,
        quadrature=fisher_information(exp(-(x**2) / 2) / sqrt(2 * pi)),
    ),
]

means = [expectation(-dg / g, moved) / sqrt(F * N), -expectation(dg / g, increment) / sqrt(F * N)]
squares = [
    expectation((dg / g) ** 2, moved) / (F * N),
    1 / N + expectation((dg / g) ** 2, increment) / (F * N),
]
sextic, derivatives = (
    sum(c * x**n for n, c in enumerate(symbols("c:7", real=True))),
    symbols("g1:6", real=True),
)
jet = {name: sextic.diff(x, order) for order, name in enumerate(derivatives, 1)}
jet[derivatives[4]] = jet[derivatives[4]].subs(x, x - shift / 6)

moments = [
    *lines(
        "jcl:C.49",
        "The mean of an entry, for sech noise at one shift",
        means,
        let=at_one_shift,
        derived=mean(shift) / sqrt(N),
    ),
    Claim(
        "jcl:C.50",
        "Taylor's formula for every sextic, with the fifth derivative at θ = 1/6",
        printed=sum(name / factorial(order) * (-shift) ** order for order, name in enumerate(derivatives, 1)),
        let=jet,
        derived=sextic.subs(x, x - shift) - sextic,
    ),
    Claim(
        "jcl:C.51",
        "The leading term of the mean, for sech noise",
        printed=sqrt(lam * F) * p,
        derived=mean(shift) / sqrt(N),
        uses=["jcl:C.49", "jcl:C.50"],
        **expansion,
    ),
    Claim(
        "jcl:C.51",
        "The next term, whose C₃ does not depend on N, for sech noise",
        printed=C3 * N * (sqrt(lam) * p) ** 3,
        derived=mean(shift) / sqrt(N) - sqrt(lam * F) * p,
        **expansion | {"let": known | {C3: cubic}},
    ),
    *lines(
        "jcl:C.52",
        "The second moment, for sech noise at one shift",
        squares,
        let=at_one_shift,
        derived=square(shift) / N,
    ),
    Claim(
        "jcl:C.52",
        "Its excess over 1/N, for sech noise",
        printed=lam * G * p**2,
        derived=(square(shift) - 1) / N,
        uses=["jcl:C.50"],
        **expansion,
    ),
]

profile = [
    Claim(
        "jcl:C.2-Sij",
        "The variance of a Wigner entry, less 1/N, for sech noise",
        printed=lam * (G - F) * p**2,
        derived=variance - 1 / N,
        **expansion,
    ),
    Claim(
        "jcl:C.2-Sij",
        "On the diagonal, less w₂/N, for sech noise",
        printed=lam * (Gd - Fd) * p**2,
        derived=w2 * (variance.subs(p, p / sqrt(w2)) - 1 / N),
        uses=["jcl:3.2"],
        **expansion,
    ),
    Claim(
        "jcl:C.54",
        "The variance of a rectangular entry, less 1/N, for sech noise",
        printed=(G - F) * (sqrt(lam) * p) ** 2,
        derived=variance - 1 / N,
        uses=["jcl:C.51", "jcl:C.52"],
        **expansion,
    ),
    Claim(
        "jcl:C.57",
        "The interpolation rescales each entry",
        printed=(1 - theta + theta * sqrt(N * S_ij)) * A,
        let={A: centred / sqrt(N * S_ij)},  # (C.55)
        derived=(1 - theta) * A + theta * centred,
    ),
    Claim(
        "jcl:C.57",
        "Its factor, less 1, for sech noise",
        printed=theta * N * lam * (G - F) * p**2 / 2,
        derived=theta * (sqrt(N * variance) - 1),
        uses=["jcl:C.54"],
        **expansion,
    ),
    Claim(
        "jcl:C.91",
        "The weight of H R in the derivative, for sech noise",
        printed=N * lam * (G - F) / 2 * p**2,
        derived=(sqrt(N * variance) - 1) / (1 - theta + theta * sqrt(N * variance)),
        uses=["jcl:C.54"],
        **expansion,
    ),
]
