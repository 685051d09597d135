"""JCL Appendix C.1: the resolvent of a spiked mean."""

from sympy import BlockMatrix, Derivative, Inverse, MatrixSymbol, Trace, sqrt

import spiketheory as st
from spiketheory import Claim, Correction

from .. import _errata
from .._notation import lam, resolvent_function, x
from ._resolvents import (
    G,
    M,
    N,
    X,
    Y,
    a,
    b,
    cauchy,
    entry,
    entry_derivative,
    i,
    inside_circle,
    j,
    linearisation,
    lines,
    m,
    mu,
    mu_0,
    rank,
    resolvent,
    spelled,
    theta,
    total,
    z,
)

U, V, u, v = st.Frame("U", M, rank), st.Frame("V", N, rank), st.Frame("u", M, 1), st.Frame("v", N, 1)
G0, calG0 = MatrixSymbol("G_0", M, M), MatrixSymbol("𝒢_0", N, N)
null = {G0: resolvent(X * X.T), calG0: resolvent(X.T * X)}
path = spelled({Y: theta * sqrt(lam) * U * V.T + X, G: resolvent(Y * Y.T)})
one_spike = spelled({Y: theta * sqrt(lam) * u * v.T + X, G: resolvent(Y * Y.T)}) | null

cauchy_formula = Claim(
    "jcl:C.13",
    "The change of the statistic as a contour integral, for each eigenvalue and every f",
    printed=-cauchy(1 / (mu - z) - 1 / (mu_0 - z)),
    derived=resolvent_function.subs(x, mu) - resolvent_function.subs(x, mu_0),
    where=inside_circle,
)

slope, signal = Derivative(Trace(G), theta), entry(U * V.T, i, j)
chain_rule = [
    total(Derivative(Y[i, j], theta) * Derivative(G[a, a], Y[i, j]), (a, M), (i, M), (j, N)),
    -total(
        sqrt(lam) * signal * (G[a, i] * entry(Y.T * G, j, a) + entry(G * Y, a, j) * G[i, a]),
        (a, M),
        (i, M),
        (j, N),
    ),
    -2 * total(sqrt(lam) * signal * Y[b, j] * G[b, a] * G[a, i], (a, M), (i, M), (j, N), (b, M)),
]
in_z = [
    -2 * sqrt(lam) * Derivative(total(signal * entry(G * Y, i, j), (i, M), (j, N)), z),
    -2 * sqrt(lam) * Derivative(total(entry(U.T * G * Y * V, m, m), (m, rank)), z),
]

derivatives = [
    entry_derivative("jcl:C.14", path),
    Claim(
        "jcl:C.14",
        "The derivative of an entry along the path",
        printed=sqrt(lam) * signal,
        let=path,
        derived=Derivative(Y[i, j], theta),
    ),
    *lines(
        "jcl:C.15", "The chain rule for the trace", chain_rule, let=path, derived=slope, uses=["jcl:C.14"]
    ),
    *lines("jcl:C.16", "The same as a derivative in z", in_z, let=path, derived=slope, uses=["jcl:C.15"]),
]

# With one spike. The paper calls the three null forms A, B and C.

uGu, uGXv = entry(u.T * G * u), entry(u.T * G * X * v)
A, B, C = entry(u.T * G0 * u), entry(u.T * G0 * X * v), entry(v.T * X.T * G0 * X * v)
amplitude = theta * sqrt(lam)
expansions = [
    G * (Y * Y.T - X * X.T) * G0,
    G * (theta**2 * lam * u * u.T + amplitude * X * v * u.T + amplitude * u * v.T * X.T) * G0,
]

expansion = [
    *lines(
        "jcl:C.17",
        "The resolvent expansion",
        expansions,
        let=one_spike,
        derived=G0 - G,
        reading="H(θ), which the page does not define here, is Y(θ)Y(θ)ᵀ.",
    ),
    Claim(
        "jcl:C.18",
        "Between u and u",
        printed=uGu + theta**2 * lam * uGu * A + amplitude * uGXv * A + amplitude * B * uGu,
        let=one_spike,
        derived=A,
        uses=["jcl:C.17"],
    ),
    Claim(
        "jcl:C.19",
        "Between u and X v",
        printed=uGXv + theta**2 * lam * uGXv * B + amplitude * uGXv * B + amplitude * C * uGu,
        let=one_spike,
        derived=B,
        correction=Correction(
            uGXv + theta**2 * lam * uGu * B + amplitude * uGXv * B + amplitude * C * uGu, _errata.wrong_form
        ),
        uses=["jcl:C.17"],
    ),
    Claim(
        "jcl:C.23",
        "The inverse of the linearisation, by blocks",
        printed=BlockMatrix([[G0, G0 * X], [X.T * G0, z * calG0]]),
        let=null,
        derived=Inverse(linearisation(X)),
        uses=["jcl:B.34"],
    ),
]
