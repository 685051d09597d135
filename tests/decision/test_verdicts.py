"""`check` decides the statement that was typed. Each case is a claim, and then its conditions."""

import pytest
from claim_generator import judged

import spiketheory as st

PROVED = """
n >= 1; n positive integer
(1+x)ⁿ == (1+x)^n; x > 0
γ(1+γ) == γ + γ^2; γ ∈ (0, 1)
ζ(1+ζ) + β(1+β) == ζ + β + ζ^2 + β^2
x != 0; x/x > 0
sin(Pi) + atan(2) == acot(1/2)
Phi(Phiinv(p)) + Phi(x) + Phi(-x) == 1 + p; 0 < p < 1
diff(x^n, x) == n*x^(n-1); n > 1 integer
diff(x^a, x) == a*x^(a-1); a > 2; x >= 0
diff(x*|x|, x) == 2|x|
diff(airyai(x), x, 2) == x*airyai(x)
diff(Piecewise((x^2*sin(1/x), x != 0), (0, True)), x) == 0; x == 0
diff(Sum(x^k/k!, (k, 0, oo)), x) == exp(x)
diff(Integral(exp(-t^4), (t, 0, x)), x) == exp(-x^4)
Sum(Piecewise((1, k == 500), (0, True)), (k, 1, oo)) == 1
Sum(1/2^k + exp(-(k-2000)^2), (k, 0, oo)) > 3
Sum(floor(k/1000)/2^(k/1000), (k, 0, oo)) > 1
Product(k, (k, 1, n)) == n!
7!! + 8!! == 105 + 384
\\sqrt[3]{(x-1)^3} = x - 1
Integral(sqrt(1+1/x), (x, 1, 2)) > 1
Integral(exp(x)/(x + 10^(-20)), (x, 0, 1)) > 46
Integral(t, (t, 0, I)) == -1/2
Integral(Integral(abs(y-x^2), (y, 0, 2)), (x, -1, 1)) == 46/15
Integral(Integral(Integral(x*y*z, (z, 0, y)), (y, 0, x)), (x, 0, 1)) == 1/48
Integral(x*marchenko_pastur.pdf(x=x, ratio=d), (x, (1-sqrt(d))^2, (1+sqrt(d))^2)) == 1; 0 < d < 1
Limit((1 + x/n)^n, n, oo) == exp(x)
Limit(n!/(n^n*exp(-n)*sqrt(n)), n, oo) == sqrt(2pi)
Limit(abs(x)/x, x, 0+) == 1
Limit(1/x^2, x, 0) == oo
Limit((-1)^n/n, n, oo) == 0
log(1+x) == x - x^2/2 + O(x^3); x -> 0
erfc(x) == exp(-x^2)/(x*sqrt(pi))*(1 + O(1/x^2)); x -> oo
digamma(x) == log(x) - 1/(2x) - 1/(12x^2) + O(1/x^4); x -> oo
polygamma(2, x) == -1/x^2 - 1/x^3 - 1/(2x^4) + O(1/x^6); x -> oo
airyai(x)*exp(2x^(3/2)/3)*2sqrt(pi)*x^(1/4) == 1 - 5/(48x^(3/2)) + 385/(4608x^3) + o(1/x^3); x -> oo
airyaiprime(x)/airyai(x) == -sqrt(x) - 1/(4x) + 5/(32x^(5/2)) + O(1/x^4); x -> oo
det([[a, b], [c, d]]^2) == (a*d - b*c)^2
trace([[a, b], [b, a]]^(-1)) == 2a/(a^2 - b^2); a > b > 0
spiked_wigner.lss.mean(f=x^2, rank=1, w2=2) == snr + 1
spiked_wigner.fluctuation.outlier_variance(snr=4) == 3/2
spiked_wigner.transformed.test.variance(snr=1/2, noise=sech, w2=1) > 0
"""
SUPPORTED = """
Integral(1/sqrt(1-x^4), (x, 0, 1)) == gamma(1/4)^2/(4*sqrt(2*pi))
Integral(cos(x)/(x^2+1), (x, 0, oo)) == pi/(2*E)
Integral(sin(x^2), (x, 0, oo)) == sqrt(pi/8)
Integral(exp(-x^4), (x, 4, oo))/Integral(exp(-t)*t^(-3/4)/4, (t, 256, oo)) == 1
Integral(floor(x), (x, 0, 10)) == 45
Integral(1/x^2 - cos(x)/x^2, (x, 0, oo)) == pi/2
Sum(sin(k)/k, (k, 1, oo)) == (pi-1)/2
Sum(1/(k^2+1), (k, 1, oo)) == (pi*coth(pi) - 1)/2
Product(1 - 1/k^2, (k, 2, oo)) == 1/2
Integral(airyai(x), (x, 0, oo)) == 1/3
Limit(zeta(s) - 1/(s - 1), s, 1) == EulerGamma
Limit(im(-I*y + sqrt(I*y - 2)*sqrt(I*y + 2)), y, 0+) == 2
"""
REFUTED = """
cos(2*pi*x) == 1; x > 0, n integer
im(z) == 0; z complex, x real
sin(pi*x) == 0; x is not an integer
Sum(1, (k, 1, floor(x))) == x; x >= 1
Sum(1, (k, 1, n/2)) == n/2; n >= 2
2ⁿ == 2*n; n integer
1/x > 0 or 1/x <= 0
sqrt(x) > 0 or sqrt(x) <= 0
besselj(-1/2, x) - besselj(-1/2, x) == 0
exp(x) != 3*x
z^2 + 1 != 0; z complex
(exp(x) - 3x)/(exp(x) - 3x) == 1
diff(atan2(y, x), y) == x/(x^2+y^2); x < 0
diff(Sum(x^2/(1+x^2)^k, (k, 0, oo)), x) == 2x
diff(Integral(sin(x*t)/t, (t, 0, oo)), x) == 0
diff(Integral(x^3*exp(-x^2*t), (t, 0, oo)), x) == 0; x == 0
Sum(1/(k-5)^2, (k, 0, oo)) > 0
Sum((-1)^k, (k, 0, oo)) == 1/2
Sum(sin(k)/k, (k, 1, oo)) == (pi-1)/2 + 10^(-9)
Integral((Abs(x)+x)/(Abs(x)+x), (x, -1, 1)) == 2
Integral((a-7)^2/(1+(a-7)^2*x)^(3/2), (x, 0, oo)) == 2
Integral(sin(x), (x, -oo, oo)) == 0
Integral(tan(x), (x, 0, pi)) == 0
Integral(exp(-x^4), (x, 4, oo)) == 0
Integral(1/t, (t, 1, x)) == log(x); x != 0
Limit(abs(x)/x, x, 0) == 1
Limit(a*x/(1 + a*x), x, oo) == 1
Limit(sin(x), x, oo) == 0
log(1+x) == x - x^2/2 + o(x^3); x -> 0
trigamma(x) == 1/x - 1/(2x^2) + O(1/x^3); x -> oo
(cos(x) - x)^2*exp(x) > 0
Sum(2^(-k^2)/(k - 300), (k, 0, oo)) < 0
"""
NEVER_A_PASS = """
Integral(exp(-x^2)/(1 + cos(x/5)), (x, 0, oo)) > 0
Integral(exp(-x^2)*tan(x/10), (x, 0, oo)) > 0
Sum(1/2^k + floor(k/10000)/k^2, (k, 1, oo)) == 1
Sum(1/2^k + exp(-(k - 3000)^2)*zeta(k + 1), (k, 1, oo)) == 1
cosh(exp(x) - 3x) > 1
Limit(im(sqrt(I*(x - pi) - 1)), x, pi)^2 == 1
Limit(zeta(s) - 1/(s - 1), s, 1) == EulerGamma + 10^(-9)
Limit(zeta(x)*cos(2*pi*x), x, oo) == 1
Limit(zeta(x)*exp(-x/10^200), x, oo) == 1
Limit(im(-I*y + sqrt(I*y - 2)*sqrt(I*y + 2)), y, 0) == 2
"""


def cases(text):
    return pytest.mark.parametrize("case", text.strip().splitlines())


def checked(case):
    claim, *where = case.split(";")
    return st.check(claim, where, time_limit=60, suggest=False)


@cases(PROVED)
def test_proved(case):
    assert checked(case).verdict == "proved"


@cases(SUPPORTED)
def test_supported(case):
    assert checked(case).verdict.holds


@cases(REFUTED)
def test_refuted(case):
    assert checked(case).verdict == "refuted"


@cases(NEVER_A_PASS)
def test_false_where_numbers_hardly_reach(case):
    assert not checked(case).verdict.holds


def test_a_derivative_of_an_integral_is_not_supported_across_its_jump():
    assert not st.check("diff(Integral(x/(x^2+t^2), (t, 0, 1)), x) == -1/(1+x^2)", time_limit=4).verdict.holds


@pytest.mark.parametrize(("value", "verdict"), [("pi^2/6", "supported"), ("1.645", "refuted")])
def test_nested_integrals_with_no_closed_form(value, verdict):
    assert checked(f"Integral(Integral(1/(1-x*y), (x, 0, 1)), (y, 0, 1)) == {value}").verdict == verdict


def test_a_factor_that_is_zero_does_not_make_a_product_undefined():
    assert checked("Product(1 - 1/k^2, (k, 1, oo)) == 0").verdict != "refuted"


def test_a_proof_names_its_rules():
    detail = checked("diff(Sum(x^k, (k, 0, oo)), x) == 1/(1-x)^2; 0 < x < 1").findings[0].detail
    assert "inside the radius of convergence" in detail and "the hypergeometric equation" in detail


def test_sampling_never_supports_inequality_of_two_sides():
    outcome = checked("exp(x) != x^2/2 + 2sin(x) - 1/3; x > 0")
    assert outcome.verdict == "undecided" and "sampling cannot show '!='" in outcome.findings[0].detail


def test_a_repair_changes_only_what_was_typed():
    assert st.check("marchenko_pastur.moment(n=3, ratio=1/2) == 11/5").suggestion == (
        "holds if `5` is `4` in `11/5` (proved)"
    )


@pytest.mark.parametrize("first", range(0, 120, 40))
def test_generated_claims_get_no_verdict_that_the_oracle_objects_to(first):
    results = {seed: judged(seed, time_limit=30) for seed in range(first, first + 40)}
    assert {seed: objection for seed, (_, objection) in results.items() if objection} == {}
    assert sum(verdict in ("proved", "supported", "refuted") for verdict, _ in results.values()) >= 34
