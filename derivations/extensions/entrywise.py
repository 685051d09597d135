"""Beyond JCL: the transformed multiplicative test, and G^H.

Each title says what the claim is: proved algebra, a check by quadrature, or a limit that
is counted or simulated. No novelty is claimed here.
"""

from sympy import Expr, Integral, Rational, Trace, erfc, factorial, log, oo, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Experiment
from spiketheory import matrices as rm
from spiketheory.matrices import papers_models

model = st.SpikedCovariance().transformed
test = model.test
x, lam, d, alpha, F, k, k1, k2 = test.symbols("x", "snr", "ratio", "alpha", "fisher", "rank", "k1", "k2")
gamma, K, L, W = symbols("gamma K lambda_alpha W", positive=True)

# G^H = F w̃4/3. With g, g′ and g″ as free values, the integrands differ by the derivative of g′³/g².

g = symbols("g", positive=True)
g1, g2 = symbols("g1 g2", real=True)
boundary = g1**3 / g**2
bimodal = st.Noise("bimodal")
density = bimodal.density


def mean(f: Expr, noise: st.Noise) -> Expr:
    """No integral holds α, so that each is computed once."""
    terms = (f.diff(alpha, n).subs(alpha, 0) / factorial(n) for n in range(5))
    return sum(
        alpha**n * Integral(term * noise.density, (x, -oo, oo)) for n, term in enumerate(terms) if term != 0
    )


second_order = [
    Claim(
        "ext:GH",
        "Proved algebra: G^H = F w̃4/3 if g′ is absolutely continuous and g′³/g² vanishes at the ends",
        printed=g1**2 * g2 / g**2 / 2 - g1**4 / g**3 / 3,
        derived=(boundary.diff(g) * g1 + boundary.diff(g1) * g2) / 6,
    ),
    Claim(
        "ext:GH",
        "So it holds for bimodal noise",
        printed=mean(bimodal.score**4, bimodal) / (3 * bimodal.fisher.expr),
        quadrature=mean(density.diff(x) ** 2 * density.diff(x, 2) / density**3, bimodal)
        / (2 * bimodal.fisher.expr),
    ),
]

critical = sqrt(d) / (1 + sqrt(F * (1 + sqrt(d))))
threshold = [
    Claim(
        "ext:multiplicative-threshold",
        "Proved algebra: the transformed threshold of a spiked covariance",
        printed=2 * gamma + gamma**2,
        let={gamma: critical},
        derived=model.threshold.exact(ratio=d, fisher=F),
        where=[F >= 1],
    ),
    Claim(
        "ext:multiplicative-threshold",
        "Proved algebra: λ_g is √d there",
        printed=gamma + gamma**2 * F / 2 + gamma * sqrt(4 * F + 4 * gamma * F + gamma**2 * F**2) / 2,
        let={gamma: critical},
        derived=sqrt(d),
        where=[F >= 1],
        uses=["jcl:Thm3.5-lambda-g"],
    ),
]

# JCL's open problem. For q = h + αx, a spike shifts the mean by (K/√d) τ_1 + Σ_{ℓ≥2} (λ_α/√d)ˡ τ_ℓ, and the
# null law is that of Theorem 5.5 with the fourth moment W of the normalised q.


def constants(noise: st.Noise) -> dict[Expr, Expr]:
    """K, λ_α and W, by their integrals."""
    q, root = noise.score + alpha * x, sqrt(1 + lam) - 1
    V, slope = mean(q**2, noise), mean(q.diff(x), noise)
    return {
        K: (root * mean(x * (q**2).diff(x), noise) + root**2 * mean((q**2).diff(x, 2), noise) / 2) / V,
        L: (2 * root * slope * mean(x * q, noise) + root**2 * slope**2) / V,
        W: mean(q**4, noise) / V**2,
    }


phi = (2 * K / (W - 1) - L) / d * x - log((1 + d / L) * (1 + L) - x)
null_mean = -log(1 - L**2 / d) / 2 + L**2 / (2 * d) * (W - 3)
shift = -log(1 - L**2 / d) + (2 * K**2 / (W - 1) - L**2) / d
error = erfc((k2 - k1) / 4 * sqrt(shift))

sech = st.Noise("sech")
by_integrals = {"let": constants(sech), "where": [lam > 0, lam < sqrt(d) / 2, alpha > 0, x < 1, k1 < k2]}
own = st.SpikedCovariance(noise=sech).transformed.test
formulas = [
    Claim(
        "ext:multiplicative-test",
        f"By quadrature, for sech noise: {title}",
        printed=printed,
        derived=derived,
        uses=["ext:multiplicative-clt"],
        **by_integrals,
    )
    for title, printed, derived in (
        ("the optimal function", phi, own.function),
        ("the null mean", null_mean, own.null_mean),
        ("the shift per spike", shift, own.mean_shift),
        ("the error", error, own.error),
    )
]


def trace_shift(noise: st.Noise, snr: str, slope: str) -> st.Formula:
    square = papers_models.spiked_covariance([Rational(snr)], d, noise=noise).transformed(slope).square
    return rm.limit(Trace(square) - square.rows)


def limit_claims(noise: st.Noise, snr: str, slope: str) -> list[Claim]:
    """The CLT, through the trace (where K shows) and through the optimal statistic."""
    options = {"ratio": "1/2", "noise": noise, "alpha": slope, "size": 100, "draws": 800}
    null, one, three = (Experiment.spiked(model.name, snr, rank=rank, **options) for rank in (0, 1, 3))
    derived = st.SpikedCovariance(noise=noise).transformed.test
    centred = derived.function.expr - derived.centring.expr
    level, let = derived.critical_value.bind(k1=0, k2=3).expr, constants(noise)
    cuts = [derived.mean.bind(rank=rank).expr + derived.mean_shift.expr / 2 for rank in (0, 1)]
    at_null, at_one, at_three = (run.statistic(centred) for run in (null, one, three))
    label = f"For {noise.name} noise"
    return [
        Claim(
            "ext:multiplicative-clt",
            f"{label}: the mean of the trace",
            printed=k * K,
            let=let,
            simulation=three.mean(three.statistic(x - 1)),
        ),
        Claim(
            "ext:multiplicative-clt",
            f"{label}: the mean of the statistic",
            printed=null_mean + k * shift,
            let=let,
            simulation=[null.mean(at_null), three.mean(at_three)],
        ),
        Claim(
            "ext:multiplicative-clt",
            f"{label}: its variance",
            printed=2 * shift,
            let=let,
            simulation=null.variance(at_null),
        ),
        Claim(
            "ext:multiplicative-clt",
            f"{label}: the error of the test",
            printed=error,
            let=let,
            simulation=(null.above(at_null, level) + three.below(at_three, level)).at(k1=0, k2=3),
        ),
        Claim(
            "ext:transformed-rank",
            f"{label}: the chance of missing a rank of one",
            printed=erfc(sqrt(shift) / 4),
            let=let,
            simulation=one.below(at_one, cuts[0]) + one.above(at_one, cuts[1]),
            uses=["ext:multiplicative-clt", "jcl:4.32"],
        ),
    ]


trace = Claim(
    "ext:multiplicative-clt",
    "For sech noise: what a spike adds to the trace",
    printed=K,
    let=constants(sech),
    moments=st.Count(
        "its limit",
        lambda: trace_shift(sech, "1/4", "1/2"),
        lambda printed: printed.subs({lam: Rational(1, 4), alpha: Rational(1, 2)}),
    ),
)
limits = limit_claims(bimodal, "1/6", "3/2")

p0 = test.symbols("p_lowest")
transformed_rank = [
    Claim(
        "ext:transformed-rank",
        f"Proved algebra: (4.32) carries over to the transformed {name.replace('_', ' ')}",
        printed=(1 - p0 / 2) * erfc(sqrt(st.formula(f"{name}.transformed.test.variance").expr / 2) / 4),
        derived=st.formula(f"{name}.transformed.test.rank_error").bind(p_highest=0),
    )
    for name in ("spiked_wigner", "spiked_mean")
]
