"""JCL Appendix C.1: the CLT for a spiked covariance."""

from sympy import Derivative, Identity, Integral, Inverse, S, Symbol, Trace, sqrt

import spiketheory as st
from spiketheory import Claim, Correction

from .. import _counting as counting
from .. import _errata
from .._counting import resolvent_count, u, u_too
from .._notation import d, gamma, k, lam
from ._resolvents import (
    ON_AN_INTERVAL,
    G,
    M,
    N,
    X,
    Y,
    a,
    b,
    by_z,
    dfrak_s,
    dsigma,
    entry,
    entry_derivative,
    frak_s,
    i,
    j,
    lines,
    m,
    rank,
    resolvent,
    s,
    spelled,
    theta,
    total,
    trace_shift,
    transforms,
    z,
)

U, c = st.Frame("U", M, rank), Symbol("c", integer=True, nonnegative=True)
path = spelled({Y: X + theta * gamma * U * U.T * X, G: resolvent(Y * Y.T)})
root, stretch = Identity(M) + theta * gamma * U * U.T, 1 + theta * gamma

signal, indices = entry(U * U.T, i, b) * X[b, j], ((i, M), (j, N), (b, M))
chain_rule = [
    -gamma
    * total(signal * (G[a, i] * entry(Y.T * G, j, a) + entry(G * Y, a, j) * G[i, a]), (a, M), *indices),
    -2 * gamma * total(signal * entry(Y.T * G, j, a) * G[a, i], (a, M), *indices),
    -2 * gamma * Derivative(total(signal * entry(G * Y, i, j), *indices), z),
    -2 * gamma * Derivative(total(entry(U.T * G * Y * X.T * U, m, m), (m, rank)), z),
]
undone = [Inverse(root) * Y, (Identity(M) - theta * gamma / stretch * U * U.T) * Y]
mixed = [
    entry(U.T * G * Y * Y.T * Inverse(root) * U, m, m),
    entry(U.T * (Identity(M) + z * G) * Inverse(root) * U, m, m),
    1 / stretch + z / stretch * entry(U.T * G * U, m, m),
]

identities = [
    entry_derivative("jcl:C.35", path),
    Claim(
        "jcl:C.35",
        "The derivative of an entry along the path",
        printed=gamma * total(signal, (c, M)),
        let=path,
        derived=Derivative(Y[i, j], theta),
        correction=Correction(gamma * total(signal, (b, M)), _errata.wrong_index),
    ),
    *lines(
        "jcl:C.36",
        "The derivative of the trace",
        chain_rule,
        let=path,
        derived=Derivative(Trace(G), theta),
        uses=["jcl:C.35"],
    ),
    *lines("jcl:C.37", "Undoing the spike", undone, let=path, derived=X),
    *lines(
        "jcl:C.38",
        "The mixed form",
        mixed,
        let=path,
        derived=entry(U.T * G * Y * X.T * U, m, m),
        uses=["jcl:C.37"],
    ),
]

# The limits. The bold s of the paper is 𝔰.

spiked = counting.X + theta * gamma * u * u.T * counting.X
along = Symbol("along")  # the eigenvalue of U Uᵀ: 1 along the spikes, and 0 across them
law = -1 / (z + z * frak_s * (1 + theta * gamma * along) ** 2)
uGu = law.subs(along, 1)
mixed_limit = (1 + z * uGu) / stretch
slope = -2 * k * gamma * stretch * dfrak_s / (1 + stretch**2 * frak_s) ** 2

limits = [
    Claim(
        "jcl:C.39",
        "The anisotropic law",
        printed=law,
        let=transforms,
        moments=[
            resolvent_count("G along a spike", lambda n: u.T * (spiked * spiked.T) ** n * u, {along: S.One}),
            resolvent_count(
                "G across it", lambda n: u_too.T * (spiked * spiked.T) ** n * u_too, {along: S.Zero}
            ),
        ],
        uses=["jcl:B.2"],
    ),
    Claim(
        "jcl:C.40",
        "Along a spike, for z < 0",
        printed=-1 / (stretch**2 * z * (1 + frak_s)),
        let=transforms,
        derived=uGu,
        where=[z < 0],
        reading=ON_AN_INTERVAL,
        correction=Correction(-1 / (z * (1 + stretch**2 * frak_s)), _errata.misplaced_factor),
        uses=["jcl:C.39"],
    ),
    Claim(
        "jcl:C.41",
        "The limit of the mixed form, for z < 0",
        printed=1 / stretch - 1 / (stretch * (1 + stretch**2 * frak_s)),
        let=transforms,
        derived=mixed_limit,
        where=[z < 0],
        reading=ON_AN_INTERVAL,
        uses=["jcl:C.38", "jcl:C.40"],
    ),
    Claim(
        "jcl:C.42",
        "The limit of the derivative of the trace, for z < 0",
        printed=slope,
        let=transforms,
        derived=-2 * gamma * k * by_z(mixed_limit),
        where=[z < 0],
        reading=ON_AN_INTERVAL,
        uses=["jcl:C.36", "jcl:C.41"],
    ),
    Claim(
        "jcl:C.43",
        "Its integral over θ is that of a spiked mean, for z < 0",
        printed=-k * lam * dfrak_s / ((1 + frak_s) * (1 + (1 + lam) * frak_s)),
        let=transforms,
        derived=-lam * k * dsigma / (lam * z * s + lam + 1),
        quadrature=Integral(slope.subs(gamma, sqrt(1 + lam) - 1), (theta, 0, 1)),
        where=[z < 0, lam < sqrt(d)],
        reading=ON_AN_INTERVAL,
        uses=["jcl:C.42"],
    ),
    Claim(
        "jcl:C.43",
        "Which is the shift of Theorem 5.5 for f = 1/(x − z)",
        printed=-lam * k * dsigma / (lam * z * s + lam + 1),
        let=transforms,
        derived=k * trace_shift("spiked_covariance"),
        where=[z < 0, lam < sqrt(d)],
    ),
]
