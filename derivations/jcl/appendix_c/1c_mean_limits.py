"""JCL Appendix C.1: the CLT for a spiked mean."""

from collections.abc import Callable

from sympy import Expr, Integral, Matrix, MatrixExpr, S, Trace, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Tau

from .. import _counting as counting
from .._counting import limit_claims, resolvent_count, u
from .._notation import (
    d,
    d_plus,
    ends,
    energy,
    far,
    k,
    lam,
    on_bulk,
    power_series,
    resolvent_function,
    tilde,
    w4,
    y,
)
from ._resolvents import (
    ON_AN_INTERVAL,
    N,
    X,
    by_z,
    cauchy,
    ds_sc,
    dsigma,
    entry,
    frak_s,
    off_bulk,
    phi,
    pulled_back,
    resolvent,
    s,
    s_sc,
    theta,
    transforms,
    z,
)

noise = counting.X
moved = noise + theta * sqrt(lam) * u * counting.v.T


def form(left: MatrixExpr, matrix: MatrixExpr, right: MatrixExpr) -> Callable[[int], Expr]:
    """Of the resolvent of matrix × matrixᵀ."""
    return lambda n: left.T * (matrix * matrix.T) ** n * right


def trace_change(n: int) -> Expr:
    spiked = moved.subs(theta, 1)
    return Trace((spiked * spiked.T) ** n) - Trace((noise * noise.T) ** n)


noise_v = noise * counting.v
forms = {
    "A": form(u, noise, u),
    "C": form(noise_v, noise, noise_v),
    "⟨u, G u⟩": form(u, moved, u),
    "⟨u, G X v⟩": form(u, moved, noise_v),
    "⟨u, G Y v⟩": form(u, moved, moved * counting.v),
}
counts = {name: resolvent_count(name, own) for name, own in forms.items()}
left, right = symbols("xy_left xy_right", real=True)  # ⟨x, y⟩ over the first M places, and over the last N
v = st.Frame("v", N, 1)

null_forms = [
    Claim(
        "jcl:C.21",
        "The isotropic law for the linearisation",
        printed=s * left + z * frak_s * right,
        let=transforms,
        moments=[
            resolvent_count(
                "the upper blocks of R", form(u, noise, u + noise_v), {left: S.One, right: S.Zero}
            ),
            resolvent_count(
                "its lower block", form(counting.v, noise.T, counting.v), {left: S.Zero, right: S.One}, 1 / z
            ),
        ],
        uses=["jcl:B.2"],
    ),
    Claim("jcl:C.24", "The limit of A", printed=s, let=transforms, moments=counts["A"], uses=["jcl:C.21"]),
    Claim(
        "jcl:C.24",
        "C through the other resolvent",
        printed=z * entry(v.T * resolvent(X.T * X) * v) + 1,
        derived=entry(v.T * X.T * resolvent(X * X.T) * X * v),
        uses=["jcl:C.23"],
    ),
    Claim(
        "jcl:C.24",
        "The limit of C",
        printed=d * (z * s + 1),
        let=transforms,
        derived=z * frak_s + 1,
        where=[off_bulk],
        moments=counts["C"],
    ),
]

# (C.18) and (C.19) with B = 0 are two linear equations, solved here by Cramer's rule.

amplitude, A, C = theta * sqrt(lam), s, d * (z * s + 1)
system = Matrix([[1 + amplitude**2 * A, amplitude * A], [amplitude * C, 1]])
uGu, uGXv = system.adjugate() * Matrix([A, 0]) / system.det()
denominator = theta**2 * lam * z * s + theta**2 * lam + 1

spiked_forms = [
    Claim(
        row,
        f"The limit of {name}, for z > d₊",
        printed=printed,
        let=transforms,
        derived=solved,
        where=[z > d_plus, theta**2 * lam < sqrt(d)],
        reading=ON_AN_INTERVAL,
        moments=counts[name],
        uses=["jcl:C.18", "jcl:C.19", "jcl:C.24"],
    )
    for row, name, printed, solved in (
        ("jcl:C.25", "⟨u, G X v⟩", -theta * d * sqrt(lam) * s * (z * s + 1) / denominator, uGXv),
        ("jcl:C.25", "⟨u, G u⟩", s / denominator, uGu),
        ("jcl:C.26", "⟨u, G Y v⟩", (amplitude * z * s + amplitude) / denominator, amplitude * uGu + uGXv),
    )
]

kernel = lam * dsigma / (lam * z * s + lam + 1)
semicircle_kernel = lam * ds_sc / (lam * s_sc + sqrt(d))

shift = [
    Claim(
        "jcl:C.27",
        "The change of the trace, for z < 0",
        printed=-k * kernel,
        let=transforms,
        quadrature=Integral(-2 * k * sqrt(lam) * by_z(amplitude * uGu + uGXv), (theta, 0, 1)),
        where=[z < 0],
        reading=ON_AN_INTERVAL,
        moments=resolvent_count("Tr G(1) − Tr G(0)", trace_change, {k: S.One}),
        uses=["jcl:C.16", "jcl:C.26"],
    ),
    Claim(
        "jcl:C.28",
        "The Marchenko–Pastur transform as the semicircle's",
        printed=sqrt(d) * (z * s + 1),
        let=transforms,
        derived=transforms[s_sc].xreplace({z: phi}),
        where=[off_bulk],
        uses=["jcl:B.1", "jcl:B.2"],
    ),
    Claim(
        "jcl:C.29",
        "The integral in the variable φ, for every f̃ = 1/(y − x)",
        printed=semicircle_kernel,
        let={name: transforms[name].xreplace({z: y}) for name in (s_sc, ds_sc)},
        derived=pulled_back(kernel).xreplace({z: y}),
        quadrature=cauchy(pulled_back(kernel)),
        where=[far, lam < sqrt(d)],
        uses=["jcl:C.28"],
    ),
    Claim(
        "jcl:C.30",
        "The change of the statistic, for every f̃ = 1/(y − x)",
        printed=k * cauchy(semicircle_kernel),
        quadrature=k * st.lss("spiked_mean", on_bulk(resolvent_function)).mean.expr.diff(k),
        where=[far, lam < sqrt(d)],
        uses=["jcl:C.13", "jcl:C.27", "jcl:C.29"],
    ),
]

# Theorem 5.5 again, as this proof prints it.


def variance(f: Expr) -> Expr:
    return 2 * energy(tilde(f)) + (w4 - 3) * Tau(tilde(f), 1) ** 2


def mean(f: Expr) -> Expr:
    g = tilde(f)
    return ends(g) - Tau(g, 0) / 2 + (w4 - 3) * Tau(g, 2) + k * power_series(lam / sqrt(d), g)


theorem = [
    *limit_claims("jcl:C.31", "spiked_mean", "variance", variance, [w4 > 1], uses=["jcl:C.30"]),
    *limit_claims(
        "jcl:C.32", "spiked_mean", "mean", mean, [lam < sqrt(d), w4 > 1], uses=["jcl:C.10", "jcl:C.30"]
    ),
]
