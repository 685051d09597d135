"""JCL 3: PCA after an entrywise transform."""

from typing import Any

from sympy import Eq, Expr, Ge, Gt, Identity, MatrixSymbol, S, Symbol, cosh, exp, pi, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Correction, Experiment

from . import _errata
from ._notation import (
    F,
    alpha,
    d,
    dg,
    expectation,
    fisher_bound,
    fisher_information,
    g,
    gamma,
    lam,
    lambda_alpha,
    w2,
    x,
)

sech = 1 / (2 * cosh(pi * x / 2))
score = -sech.diff(x) / sech
sech_fisher = st.Noise("sech").fisher.expr


def normal(variance: Expr) -> Expr:
    return exp(-(x**2) / (2 * variance)) / sqrt(2 * pi * variance)


# N Var M̃_ii by (3.2), for Gaussian noise: the argument √(N/w2) W_ii of h_d is then standard.
F_d, mean_square = symbols("F_d E_h_d2", positive=True)


def diagonal_constants(variance: Expr) -> dict[Expr, Expr]:
    """When g_d is the normal density of this variance."""
    h_d = -normal(variance).diff(x) / normal(variance)
    return {F_d: 1 / variance, mean_square: expectation(h_d**2, normal(S.One))}


diagonal = Claim(
    "jcl:3.2",
    "The transformed diagonal has the variance w2 that Theorem 5.3 gives it, for Gaussian noise",
    printed=w2 * mean_square / F_d,
    let=diagonal_constants(w2),
    derived=w2,
    special_case="the variance of the diagonal, for Gaussian noise",
    correction=Correction(note=_errata.diagonal_density, let=diagonal_constants(S.One)),
)

h_alpha = score + alpha * x
fisher_information_bound = [
    Claim("jcl:Sec3.1-Fisher-bound", "F_g ≥ 1 for any density, by integrating this", printed=fisher_bound),
    Claim(
        "jcl:Sec3.1-Fisher-bound",
        "F_g is 1 for Gaussian noise",
        printed=S.One,
        derived=st.Noise("gaussian").fisher,
        quadrature=fisher_information(normal(S.One)),
    ),
    Claim(
        "jcl:Sec3.1-Fisher-bound", "F_g exceeds 1 for sech noise", printed=Gt(sech_fisher, 1, evaluate=False)
    ),
    Claim(
        "jcl:Sec3.1-Fisher-bound",
        "The excess is the mean square of h − x",
        printed=sech_fisher - 1,
        quadrature=expectation((score - x) ** 2, sech),
    ),
]
normalisation = [
    Claim(
        "jcl:3.3",
        "The variance of h_α, for sech noise",
        printed=alpha**2 + 2 * alpha + sech_fisher,
        quadrature=expectation(h_alpha**2, sech),
    ),
    Claim(
        "jcl:3.3",
        "For any density g, the two integrands differ by the derivative of 2αxg",
        printed=(alpha**2 * x**2 + 2 * alpha) * g + dg**2 / g,
        derived=(-dg / g + alpha * x) ** 2 * g + 2 * alpha * (g + x * dg),
    ),
]


def transition_claims(
    row: str, name: str, above: Expr, below: Expr, detected: Gt, **more: Any
) -> list[Claim]:
    """A limit on both sides of the threshold. `name` is its formula in the catalogue."""
    model, _, quantity = name.rpartition(".")
    derived = st.formula(name).exact(snr=lam, fisher=F, **({} if "wigner" in name else {"ratio": d}))
    strong, weak = RUNS[model]
    title = f"The transformed {quantity} of a {model.partition('.')[0].replace('_', ' ')}"
    return [
        Claim(
            row,
            title,
            printed=above,
            derived=derived,
            where=[F >= 1, detected],
            simulation=strong.mean(quantity),
            **more,
        ),
        Claim(
            row,
            "Below the threshold",
            printed=below,
            let=more.get("let", {}),
            derived=derived,
            where=[F >= 1, detected.lts > detected.gts],
            simulation=weak.mean(quantity, at_edge=quantity == "outlier"),
        ),
    ]


def run(model: str, snr: str, ratio: str, draws: int) -> Experiment:
    best = (
        st.SpikedCovariance(noise="bimodal").transformed.optimal_alpha(snr=snr)
        if "covariance" in model
        else 0
    )
    return Experiment.spiked(model, snr, ratio=ratio, noise="bimodal", alpha=best, size=400, draws=draws)


wigner, mean, covariance = (f"spiked_{model}.transformed" for model in ("wigner", "mean", "covariance"))
RUNS = {
    model: (run(model, snr, ratio, 30), run(model, "1/20", ratio, 12))
    for model, snr, ratio in ((wigner, "1", "1"), (mean, "3/5", "1/2"), (covariance, "3/4", "1/4"))
}

detected = lam > 1 / F
theorem_3_3 = [
    *transition_claims(
        "jcl:Thm3.3-eigenvalue", f"{wigner}.outlier", sqrt(lam * F) + 1 / sqrt(lam * F), S(2), detected
    ),
    *transition_claims("jcl:Thm3.3-overlap", f"{wigner}.overlap", 1 - 1 / (lam * F), S.Zero, detected),
]

detected, edge = lam > sqrt(d) / F, (1 + sqrt(d)) ** 2
theorem_3_4 = [
    *transition_claims(
        "jcl:Thm3.4-eigenvalue", f"{mean}.outlier", (1 + lam * F) * (1 + d / (lam * F)), edge, detected
    ),
    *transition_claims(
        "jcl:Thm3.4-overlap",
        f"{mean}.overlap",
        1 - d * (1 + lam * F) / (lam * F * (lam * F + d)),
        S.Zero,
        detected,
    ),
]

radical = sqrt(4 * F + 4 * gamma * F + gamma**2 * F**2)
alpha_g = (-gamma * F + radical) / (2 * (1 + gamma))
lambda_g = gamma + gamma**2 * F / 2 + gamma * radical / 2
multiplicative = st.SpikedCovariance().transformed


def effective_snr(alpha: Expr) -> Expr:
    """λ_q of (B.22) at q = h + αx, for sech noise. No integral holds α, so each is computed once."""
    h_slope, hh, xh, xx = (expectation(f, sech) for f in (score.diff(x), score**2, x * score, x**2))
    slope, variance, covariance = h_slope + alpha, hh + 2 * alpha * xh + alpha**2 * xx, xh + alpha * xx
    return (2 * gamma * slope * covariance + gamma**2 * slope**2) / variance


for_sech: dict[str, Any] = {
    "let": {F: sech_fisher},
    "derived": multiplicative.effective_snr.exact(snr=2 * gamma + gamma**2, noise="sech"),
    "quadrature": effective_snr(alpha_g),
}
optimal_transform = [
    Claim(
        "jcl:Thm3.5-alpha",
        "The optimal linear coefficient α_g",
        printed=alpha_g,
        derived=multiplicative.optimal_alpha.bind(snr=2 * gamma + gamma**2),
    ),
    Claim(
        "jcl:Thm3.5-alpha",
        "It attains the largest effective SNR, for sech noise",
        printed=lambda_alpha.subs(alpha, alpha_g),
        **for_sech,
    ),
    Claim(
        "jcl:Thm3.5-lambda-g",
        "The optimal effective SNR λ_g",
        printed=lambda_g,
        derived=multiplicative.effective_snr.exact(snr=2 * gamma + gamma**2, fisher=F),
        where=[F >= 1],
        uses=["jcl:Thm3.5-alpha"],
    ),
    Claim("jcl:Thm3.5-lambda-g", "It is λ_q at α_g, for sech noise", printed=lambda_g, **for_sech),
]

lam_g = Symbol("lambda_g", positive=True)
detected = lam_g > sqrt(d)
effective: dict[str, Any] = {
    "let": {lam_g: lambda_g.subs(gamma, sqrt(1 + lam) - 1)},
    "uses": ["jcl:Thm3.5-lambda-g"],
}
theorem_3_5 = [
    *transition_claims(
        "jcl:Thm3.5-eigenvalue",
        f"{covariance}.outlier",
        (1 + lam_g) * (1 + d / lam_g),
        edge,
        detected,
        **effective,
    ),
    *transition_claims(
        "jcl:Thm3.5-overlap",
        f"{covariance}.overlap",
        1 - (lam_g + d) / (lam_g * (lam_g + 1)),
        S.Zero,
        detected,
        correction=Correction(1 - d * (1 + lam_g) / (lam_g * (lam_g + d)), _errata.multiplicative_overlap),
        **effective,
    ),
]

middle = gamma + gamma**2 * F / 2 + gamma * sqrt(4 + 4 * gamma * F + gamma**2 * F**2) / 2
gain = [
    Claim("jcl:Sec3.1-lambda-g-bound", title, printed=step, where=[condition], uses=["jcl:Thm3.5-lambda-g"])
    for title, step, condition in (
        ("The transform never lowers the SNR", Ge(lambda_g, middle), F >= 1),
        ("The radicand is then a square", Eq(middle, 2 * gamma + gamma**2 * F), F >= 1),
        ("That is at least λ", Ge(2 * gamma + gamma**2 * F, 2 * gamma + gamma**2), F >= 1),
        ("The gain is strict unless the noise is Gaussian", Gt(lambda_g, 2 * gamma + gamma**2), F > 1),
    )
]

M, N, rank = symbols("M N k", integer=True, positive=True)
z = Symbol("z", real=True)
Q, X, U = MatrixSymbol("Q", M, N), MatrixSymbol("X", M, N), st.Frame("U", M, rank)
root = st.Diagonal("Gamma_half", rank, rank)
resolvent = (Q.T * Q - z * Identity(N)).I
L = resolvent * (X.T * U * root * U.T * Q + Q.T * U * root * U.T * X + X.T * U * root**2 * U.T * X)
Y = Q + U * root * U.T * X

factorisation = Claim(
    "jcl:Sec3.1-factorisation",
    "The Gram matrix factors through L(z)",
    printed=(Q.T * Q - z * Identity(N)) * (Identity(N) + L),
    derived=Y.T * Y - z * Identity(N),
)
action = Claim(
    "jcl:Sec3.1-LGXU",
    "L(z) maps one block into the span of both",
    printed=resolvent * X.T * U * root * (U.T * Q * resolvent * X.T * U)
    + resolvent * Q.T * U * root * (U.T * X * resolvent * X.T * U)
    + resolvent * X.T * U * root**2 * (U.T * X * resolvent * X.T * U),
    derived=L * resolvent * X.T * U,
)
