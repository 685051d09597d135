"""JCL Appendix A: the bimodal and sech densities."""

from decimal import Decimal

from sympy import Expr, Rational, S, Symbol, cosh, exp, pi, sqrt, tanh

import spiketheory as st
from spiketheory import Claim, Correction

from .. import _errata
from .._notation import (
    F,
    alpha,
    expectation,
    fisher_information,
    gamma,
    half,
    x,
)


def standardised(density: Expr) -> Expr:
    """An even density, rescaled by its integrals to unit mass and variance."""
    mass = expectation(S.One, density)
    deviation = sqrt(expectation(x**2, density) / mass)
    return density.xreplace({x: deviation * x}) * deviation / mass


def density_claim(row: str, printed: Expr, noise: st.Noise) -> Claim:
    title = f"The {noise.name} density, of unit mass and variance"
    return Claim(row, title, printed=printed, derived=noise.density, quadrature=standardised(printed))


# A.1.1 and A.2.1: bimodal noise.

bimodal = st.Noise("bimodal(a=sqrt(3)/2)")
g = (exp(-2 * (x - sqrt(3) / 2) ** 2) + exp(-2 * (x + sqrt(3) / 2) ** 2)) / sqrt(2 * pi)
growth = exp(4 * sqrt(3) * x)

bimodal_noise = [
    density_claim("jcl:A.1", g, bimodal),
    *(
        Claim(
            row,
            "The score of the bimodal density",
            printed=2 * (sqrt(3) - exp(4 * sqrt(3) * x * (sqrt(3) - 2 * x)) + 2 * x) / (1 + growth),
            derived=-g.diff(x) / g,
            correction=Correction(
                2 * (sqrt(3) - growth * (sqrt(3) - 2 * x) + 2 * x) / (1 + growth), _errata.exponent
            ),
            uses=["jcl:A.1"],
        )
        for row in ("jcl:A.3", "jcl:A.15")
    ),
    *(
        Claim(
            row,
            "The Fisher information of the bimodal density",
            printed=Decimal("2.50810"),
            derived=bimodal.fisher,
            quadrature=fisher_information(g),
            correction=Correction(Decimal("2.50819"), _errata.fisher_digit),
            uses=["jcl:A.1"],
        )
        for row in ("jcl:A.1.1-Fg", "jcl:A.2.1-Fg")
    ),
    Claim(
        "jcl:A.1.1-threshold",
        "The transformed Wigner threshold",
        printed=Decimal("0.3987"),
        derived=st.SpikedWigner(noise=bimodal).transformed.threshold,
        quadrature=1 / fisher_information(g),
    ),
    Claim(
        "jcl:A.2.1-sqrtd0",
        "The plain rectangular threshold",
        printed=Decimal("0.7071"),
        derived=st.SpikedMean(ratio="1/2").threshold,
    ),
    Claim(
        "jcl:A.2.1-threshold",
        "The transformed rectangular threshold",
        printed=Decimal("0.2819"),
        derived=st.SpikedMean(ratio="1/2", noise=bimodal).transformed.threshold,
        quadrature=sqrt(half) / fisher_information(g),
    ),
]

a, both_peaks = Symbol("a", positive=True), Symbol("peaks", positive=True)
peaks = exp(-((x - a) ** 2) / (2 * (1 - a**2))) + exp(-((x + a) ** 2) / (2 * (1 - a**2)))
g_a = peaks / (2 * sqrt(2 * (1 - a**2) * pi))
signs = (exp(-((x - sign * a) ** 2) / (2 * (1 - a**2))) / sqrt(2 * pi * (1 - a**2)) for sign in (1, -1))
growth = exp(2 * a * x / (1 - a**2))

general_bimodal = [
    Claim(
        "jcl:A.2.1-ga",
        "The density of √(1 − a²) N + a R",
        printed=both_peaks / (2 * sqrt(2 * (1 - a**2)) * pi),
        let={both_peaks: peaks},
        derived=sum(signs) / 2,
        where=[a < 1],
        correction=Correction(both_peaks / (2 * sqrt(2 * (1 - a**2) * pi)), _errata.pi_outside),
    ),
    Claim(
        "jcl:A.18",
        "Its score, plus a linear term",
        printed=((x - a) * growth + (x + a)) / ((1 - a**2) * (1 + growth)) + alpha * x,
        derived=-g_a.diff(x) / g_a + alpha * x,
        where=[a < 1],
    ),
    Claim(
        "jcl:A.2.1-Fg-mult",
        "Its Fisher information at a = √21/5",
        printed=Decimal("5.15583"),
        derived=st.Noise("bimodal(a=sqrt(21)/5)").fisher,
        quadrature=fisher_information(g_a.subs(a, sqrt(21) / 5)),
        uses=["jcl:A.2.1-ga"],
    ),
    Claim(
        "jcl:A.2.1-lambda-g",
        "The effective SNR at α = √F_g",
        printed=(1 + sqrt(F)) / 2 * (2 * gamma + sqrt(F) * gamma**2),
        derived=st.SpikedCovariance().transformed.effective_snr.bind(snr=2 * gamma + gamma**2, alpha=sqrt(F)),
        where=[F >= 1],
    ),
]

# A.1.3: sech noise.

sech = st.Noise("sech")
g = 1 / (2 * cosh(pi * x / 2))
h, F_sech = pi / 2 * tanh(pi * x / 2), fisher_information(g)
N = Symbol("N", positive=True)

sech_noise = [
    density_claim("jcl:A.7", g, sech),
    Claim("jcl:A.7", "Its second form", printed=1 / (exp(pi * x / 2) + exp(-pi * x / 2)), derived=g),
    Claim(
        "jcl:A.1.3-w4", "Its fourth moment", printed=S(5), derived=sech.w4, quadrature=expectation(x**4, g)
    ),
    Claim("jcl:A.1.3-h", "Its score", printed=h, derived=-g.diff(x) / g),
    Claim(
        "jcl:A.1.3-Fg", "Its Fisher information", printed=pi**2 / 8, derived=sech.fisher, quadrature=F_sech
    ),
    Claim(
        "jcl:A.1.3-GH",
        "Its G^H",
        printed=pi**2 / 16,
        derived=sech.g_h,
        quadrature=expectation(g.diff(x) ** 2 * g.diff(x, 2) / g**3, g) / (2 * F_sech),
    ),
    Claim(
        "jcl:A.1.3-w4tilde",
        "The fourth moment of its normalised score",
        printed=Rational(3, 2),
        derived=sech.w4_tilde,
        quadrature=expectation((g.diff(x) / g) ** 4, g) / F_sech**2,
    ),
    *(
        Claim(
            "jcl:A.1.3-Mtilde",
            "The transformed entries",
            printed=form,
            derived=sech.score.subs(x, sqrt(N) * x) / sqrt(sech.fisher.expr * N),
        )
        for form in (
            2 * sqrt(2) / (pi * sqrt(N)) * h.subs(x, sqrt(N) * x),
            sqrt(2 / N) * tanh(pi * sqrt(N) / 2 * x),
        )
    ),
    *(
        Claim(
            "jcl:A.1.3-threshold",
            "The transformed threshold",
            printed=form,
            derived=st.SpikedWigner(noise=sech).transformed.threshold,
            quadrature=1 / F_sech,
        )
        for form in (8 / pi**2, Decimal("0.8106"))
    ),
]
