"""JCL Appendix B.5: the optimal entrywise transform."""

from sympy import Expr, Ge, Gt, Poly, Rational, Symbol, cancel, factorial2, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Experiment

from .._notation import F, alpha, d, gamma, lambda_alpha, x

# Each integral is one symbol, named after its integrand. A dash is a derivative.
qdg, qqg, xqg = Symbol("∫qg′", real=True), Symbol("∫q²g", positive=True), Symbol("∫xqg", real=True)
edg, qeg, xeg, eeg, dqg = (Symbol(f"∫{name}", real=True) for name in ("ηg′", "qηg", "xηg", "η²g", "q′g"))

additive, multiplicative = dqg**2 / qqg, (2 * xqg * dqg + gamma * dqg**2) / qqg
additive_by_parts, multiplicative_by_parts = qdg**2 / qqg, (-2 * xqg * qdg + gamma * qdg**2) / qqg

# q′g + qg′ is a derivative, so ∫q′g = −∫qg′. That is also tried on cubics q and a density with two humps.
c1, c2 = symbols("c_1 c_2", positive=True)
cubic, humps = x**3 + c2 * x**2 + c1 * x, (1 + 2 * x**2) / 3  # times the normal density
integrands = {
    dqg: cubic.diff(x) * humps,
    qdg: cubic * (humps.diff(x) - x * humps),
    qqg: cubic**2 * humps,
    xqg: x * cubic * humps,
}
by_moments = {
    name: sum(c * factorial2(n - 1) for (n,), c in Poly(f, x).terms() if n % 2 == 0)
    for name, f in integrands.items()
}

by_parts = [
    Claim(
        row,
        f"The {model} objective after integrating by parts, {case}",
        printed=printed,
        let=let,
        derived=objective,
        uses=[used],
    )
    for row, model, printed, objective, used in (
        ("jcl:B.23", "additive", additive_by_parts, additive, "jcl:B.3-secular"),
        ("jcl:B.25", "multiplicative", multiplicative_by_parts, multiplicative, "jcl:B.22"),
    )
    for case, let in (("for any q and g", {dqg: -qdg}), ("for a family of cubics q", by_moments))
]


def variation(objective: Expr) -> Expr:
    """The derivative at ε = 0 with q + εη in place of q, times (∫q²g)²."""
    e = Symbol("epsilon")
    varied = {qdg: qdg + e * edg, xqg: xqg + e * xeg, qqg: qqg + 2 * e * qeg + e**2 * eeg}
    return cancel(objective.xreplace(varied).diff(e).subs(e, 0) * qqg**2)


C = Symbol("C", positive=True)
stationarity = [
    Claim(
        "jcl:B.24",
        "The additive objective is stationary when the two sides agree",
        printed=edg * qqg - qeg * qdg,
        derived=variation(additive_by_parts) / (2 * qdg),
        where=[qdg**2 > 0],
        uses=["jcl:B.23"],
    ),
    Claim(
        "jcl:B.24",
        "They do for q = −Cg′/g",
        printed=qeg * qdg,
        let={qqg: C**2 * F, qeg: -C * edg, qdg: -C * F},
        derived=edg * qqg,
    ),
    Claim(
        "jcl:B.26",
        "The first variation of the multiplicative objective",
        printed=-2 * xeg * qdg * qqg
        - 2 * xqg * edg * qqg
        + 2 * gamma * edg * qdg * qqg
        + 4 * qeg * xqg * qdg
        - 2 * gamma * qdg**2 * qeg,
        derived=variation(multiplicative_by_parts),
        uses=["jcl:B.25"],
    ),
]

# The integrals of q = −g′/g + αx, from ∫x²g = 1 and ∫xg′ = −1.
V = F + 2 * alpha + alpha**2
ansatz = {qdg: -(F + alpha), xqg: 1 + alpha, qqg: V, qeg: -edg + alpha * xeg}
on_ansatz = variation(multiplicative_by_parts).xreplace(ansatz)
effective = gamma * multiplicative_by_parts.xreplace(ansatz)

collected = [
    Claim(
        "jcl:B.5.2-collected-1",
        "The terms in ∫xηg",
        printed=2 * (F + alpha) * V
        - 4 * alpha * (1 + alpha) * (F + alpha)
        - 2 * alpha * gamma * (F + alpha) ** 2,
        derived=on_ansatz.diff(xeg),
        uses=["jcl:B.26"],
    ),
    Claim(
        "jcl:B.5.2-collected-2",
        "The terms in ∫ηg′",
        printed=-2 * (1 + alpha) * V
        - 2 * gamma * (F + alpha) * V
        + 4 * (1 + alpha) * (F + alpha)
        + 2 * gamma * (F + alpha) ** 2,
        derived=on_ansatz.diff(edg),
        uses=["jcl:B.26"],
    ),
]

radical = sqrt(4 * F + 4 * gamma * F + gamma**2 * F**2)
alpha_g = (-gamma * F + radical) / (2 * (1 + gamma))
snr, transformed = 2 * gamma + gamma**2, st.SpikedCovariance().transformed

optimum = [
    Claim(
        "jcl:B.5.2-alpha",
        "The optimal linear coefficient α_g",
        printed=alpha_g,
        derived=transformed.optimal_alpha.bind(snr=snr),
        uses=["jcl:B.5.2-collected-1", "jcl:B.5.2-collected-2"],
    ),
    Claim(
        "jcl:B.5.2-alpha",
        "It satisfies (B.26) for every η: the terms in γ cancel the others",
        printed=on_ansatz.subs(gamma, 0),
        let={alpha: alpha_g},
        derived=-gamma * on_ansatz.diff(gamma),
        where=[F >= 1],
    ),
    Claim(
        "jcl:B.5.2-lambda-g",
        "The effective SNR at α_g",
        printed=gamma + gamma**2 * F / 2 + gamma * radical / 2,
        derived=effective.subs(alpha, alpha_g),
        where=[F >= 1],
        uses=["jcl:B.5.2-alpha", "jcl:B.22"],
    ),
]

run = Experiment.spiked(
    "spiked_covariance.transformed", "5/4", ratio="1/2", noise="bimodal", alpha=1, size=400, draws=30
)

any_alpha = [
    Claim(
        "jcl:B.5.2-lambda-alpha",
        "The effective SNR of h_α is λ_q, for every α and every noise",
        printed=lambda_alpha,
        derived=effective,
        where=[F >= 1, V > 0],
    ),
    Claim(
        "jcl:B.5.2-lambda-alpha",
        "It is the package's, which takes α > −1",
        printed=lambda_alpha,
        derived=transformed.effective_snr.bind(snr=snr),
        where=[F >= 1, alpha > -1],
        simulation=run.mean("outlier")
        .at(gamma=Rational(1, 2))
        .through(lambda lam: (1 + lam) * (1 + d / lam)),
        uses=["jcl:B.22"],
    ),
]

at_root = gamma * (1 + sqrt(F)) + gamma**2 / 2 * (F + sqrt(F))
root_of_fisher = [
    Claim(
        "jcl:B.5.2-lambda-sqrtF",
        "The effective SNR at α = √F_g",
        printed=at_root,
        derived=effective.subs(alpha, sqrt(F)),
        where=[F >= 1],
        uses=["jcl:B.5.2-lambda-alpha"],
    ),
    Claim("jcl:B.5.2-lambda-sqrtF", "It is at least λ", printed=Ge(at_root, snr), where=[F >= 1]),
    Claim(
        "jcl:B.5.2-lambda-sqrtF",
        "And more, unless the noise is Gaussian",
        printed=Gt(at_root, snr),
        where=[F > 1],
    ),
]
