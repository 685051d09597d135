"""JCL Appendix C.1: the CLT for a spiked Wigner matrix."""

from sympy import Derivative, Expr, KroneckerDelta, MatrixSymbol, S, Trace, sqrt

import spiketheory as st
from spiketheory import Claim, Correction

from .. import _counting as counting
from .. import _errata
from .._counting import resolvent_count, v, v_too
from .._notation import far, k, lam, power_series, resolvent_function, x, y
from .._statistics import semicircle_mean
from ._resolvents import (
    N,
    by_z,
    cauchy,
    ds_sc,
    entry,
    geometric,
    i,
    inside_circle,
    m,
    mu,
    mu_0,
    n,
    off_semicircle,
    rank,
    resolvent,
    s,
    s_sc,
    spelled,
    theta,
    total,
    transforms,
    z,
)

# Cauchy's formula. Each side is a sum over the eigenvalues, so one term of it settles every matrix.

at_mu, at_mu_0 = (resolvent_function.subs(x, eigenvalue) for eigenvalue in (mu, mu_0))
centring = semicircle_mean(resolvent_function)

cauchy_formula = [
    Claim(
        row, f"{title}, for each eigenvalue and every f", printed=-cauchy(kernel), derived=side, where=where
    )
    for row, title, kernel, side, where in (
        ("jcl:C.1", "The centred statistic", 1 / (mu - z) - s_sc, at_mu - centring, inside_circle[:2]),
        (
            "jcl:C.4",
            "Its part from the spikes",
            1 / (mu - z) - 1 / (mu_0 - z),
            at_mu - at_mu_0,
            inside_circle,
        ),
        ("jcl:C.5", "Its part from the noise", 1 / (mu_0 - z) - s_sc, at_mu_0 - centring, inside_circle[::2]),
    )
]

# The resolvent along M(θ).

W, U, vectors, spectrum = (
    st.Symmetric("W", N, N),
    st.Frame("U", N, rank),
    st.Frame("O", N, N),
    st.Diagonal("mu", N, N),
)
stray = st.Frame("x", N, rank)
R, R0 = MatrixSymbol("R", N, N), MatrixSymbol("R_0", N, N)
path = spelled({R: resolvent(theta * sqrt(lam) * U * U.T + W), R0: resolvent(W)})
series = power_series(sqrt(lam), resolvent_function)
kernel = sqrt(lam) * ds_sc / (1 + sqrt(lam) * s_sc)


def slope_of_trace(power: int) -> Expr:
    """∂θ Tr M(θ)ⁿ, with one spike."""
    moved = counting.W + theta * sqrt(lam) * v * v.T
    return power * sqrt(lam) * v.T * moved ** (power - 1) * v if power else S.Zero


interpolation = [
    Claim(
        "jcl:C.2",
        "The trace of the resolvent sums over the eigenvalues",
        printed=total(1 / (spectrum[i, i] - z), (i, N)) / N,
        derived=Trace(resolvent(vectors * spectrum * vectors.T)) / N,
    ),
    Claim(
        "jcl:C.6",
        "The derivative of the trace in θ, as one in z",
        printed=-total(sqrt(lam) * Derivative(entry(stray.T * R * U, m, m), z), (m, rank)),
        let=path,
        derived=Derivative(Trace(R), theta),
        correction=Correction(
            -total(sqrt(lam) * Derivative(entry(U.T * R * U, m, m), z), (m, rank)), _errata.stray_vector
        ),
    ),
    Claim(
        "jcl:C.6",
        "Its limit",
        printed=-k * sqrt(lam) * ds_sc / (1 + theta * sqrt(lam) * s_sc) ** 2,
        let=transforms,
        derived=-k * by_z(sqrt(lam) * s_sc / (1 + theta * sqrt(lam) * s_sc)),
        where=[off_semicircle, lam < 1, theta <= 1],
        moments=resolvent_count("∂θ Tr R", slope_of_trace, {k: S.One}),
        uses=["jcl:C.7", "jcl:C.9"],
    ),
    Claim(
        "jcl:C.7",
        "The resolvent expansion",
        printed=theta * sqrt(lam) * R * U * U.T * R0,
        let=path,
        derived=R0 - R,
    ),
    Claim(
        "jcl:C.9",
        "The isotropic law along the spikes",
        printed=s * KroneckerDelta(m, n),
        let=transforms,
        moments=[
            resolvent_count("⟨u, R(0) u⟩", lambda power: v.T * counting.W**power * v, {n: m}),
            resolvent_count(
                "⟨u, R(0) (u + u′)⟩", lambda power: v.T * counting.W**power * (v + v_too), {n: m}
            ),
        ],
        correction=Correction(s_sc * KroneckerDelta(m, n), _errata.wrong_transform),
        uses=["jcl:B.1"],
    ),
    Claim(
        "jcl:C.10",
        "The contour integral is the series, for every f = 1/(y − x)",
        printed=k * series,
        let=geometric(series),
        derived=k * kernel.xreplace(transforms).subs(z, y),
        quadrature=k * cauchy(kernel),
        where=[far, lam < 1],
        uses=["jcl:C.4", "jcl:C.6"],
    ),
]
