"""Each case is a claim, and then its conditions, separated by semicolons."""

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as some

import spiketheory as st

S_AT_OUTLIER = "(-(sqrt(l)+1/sqrt(l)) + sqrt((sqrt(l)+1/sqrt(l))^2-4))/2 == -1/sqrt(l)"
WISHART_MASS = "Integral(sqrt(4d-(x-1-d)^2)/(2pi*d*x), (x, (1-sqrt(d))^2, (1+sqrt(d))^2)) == 1"
LOG_MEAN = "Integral(log(1+w-sqrt(w)*x)/sqrt(4-x^2), (x, -2, 2)) == 0"
CATALAN = "Sum(binomial(2k, k)/(k+1)/z^(2k+1), (k, 0, oo)) == (z-sqrt(z^2-4))/2"

TRUE = f"""
sqrt(z^2-4) == sqrt(z-2)*sqrt(z+2); z > -2
{S_AT_OUTLIER}; l >= 1
sqrt(z+sqrt(z^2-4)) == (sqrt(z+2)+sqrt(z-2))/sqrt(2); z > 2
(2cos(acos(q/2)/3))^3 - 6cos(acos(q/2)/3) == q; -2 < q < 2
cos(pi/7) - cos(2pi/7) + cos(3pi/7) == 1/2
4atan(1/5) - atan(1/239) == pi/4
atan(x) + atan(1/x) == pi/2; x > 0
acosh(z/2) == -log((z-sqrt(z^2-4))/2); z > 2
erfc(x) + erfc(-x) == 2
gamma(x+1) == x*gamma(x); x > 0
0.1 + 0.2 == 0.3
sqrt(1000003^2*10^400*x^2 + 1000003^2*10^400) == 1000003*10^200*sqrt(x^2 + 1)
(1+l)(1+d/l) >= (1+sqrt(d))^2; l > 0; d > 0
1 - d/l^2 > 0; l > sqrt(d)
-2log(1-w) + (4/w2-2)*w + (2/(w4-1)-1)*w^2 > 0; 0 < w < 1; w2 > 0; w4 > 1
x*log(x) >= -1/E; x > 0
exp(x) >= 1 + x
Sum(w^k/k, (k, 1, oo)) == -log(1-w); -1/2 < w < 1/2
Sum(k^3, (k, 1, n)) == (n(n+1)/2)^2; n >= 0
{CATALAN}; z > 3
{WISHART_MASS}; 0 < d <= 1
{LOG_MEAN}; 0 < w < 1
Integral(x^2*exp(-(x-1000)^2*10^4), (x, -oo, oo)) == sqrt(pi)/100*(10^6 + 1/20000)
Integral(x, (x, 0, x)) == x^2/2
diff(Abs(x), x) == sign(x); x != 0
"""
TRUE_WITH_TIME = """
sqrt((x+I*y)^2-4) == sqrt(x+I*y-2)*sqrt(x+I*y+2); x > 0; y > 0
sqrt(4 - 4cos(t)^2) == 2sin(t); 0 < t < pi
a^2 + b^2 >= a*b
(2+sqrt(5))^(1/3) - (sqrt(5)-2)^(1/3) == 1
Integral(sqrt(2-x)*sqrt(1/(2-x)), (x, 0, 1)) == 1
Integral(1/(1+x^2), (x, -oo, oo)) == pi
"""
FALSE = f"""
sqrt((x+I*y)^2-4) == sqrt(x+I*y-2)*sqrt(x+I*y+2); y > 0
log(a*b) == log(a) + log(b); a < 0; b < 0
{S_AT_OUTLIER}; l > 1 - 10^(-30)
Abs(x^4 - 4x^2 + 4 - 10^(-40)) == x^4 - 4x^2 + 4 - 10^(-40)
(x-3/7)^2 + (y-2/11)^2 > 10^(-30)
exp(x) >= 2x + 0.6137056389
x*log(x) > -1/E; x > 0
(1+l)(1+d/l) > (1+sqrt(d))^2; l > 0; d > 0
exp(pi*sqrt(163)) == 640320^3 + 744
w + 10^(-3000) == w
tanh(x) == 1; x > 10^6
0.3333333333333333w == w/3
z/z == 1
diff(Abs(x), x) == sign(x)
exp(log(x)) == x
(x^3-x-1)/(x^3-x-1) == 1
tan(x)*cos(x) == sin(x)
gamma(x+1) == x*gamma(x)
1/(x-1) < oo
sqrt(x) >= 0
x + I > x - 1 + I
sqrt(z^2) == z; z complex; re(z) >= 0
Sum(w^k, (k, 0, oo)) == 1/(1-w); w > 1
0*Sum(2^k, (k, 0, oo)) == 0
Sum(k/k/2^k, (k, 0, oo)) == 2
{CATALAN}; z < -2
{WISHART_MASS}; 0 < d < 1 + 10^(-20)
{LOG_MEAN}; w > 0
Integral(exp(-a*x), (x, 0, oo)) == 1/a; a != 0
Integral(sin(x)*sin(x/2)*sin(2x/3)/x^3, (x, 0, oo)) == pi/6
"""
TRUE_IN_NUMBERS = """
Sum(exp(-(k-300)^2), (k, 0, oo)) > 1
Integral(exp(-x^4), (x, 10, oo)) > 0
Sum(2^(-k^2) + exp(-(k-300)^2), (k, 0, oo)) > 3
Integral(1/cosh(100(x-1000)), (x, -oo, oo)) == pi/100
"""


def outcome(case, **settings):
    claim, *where = case.split(";")
    return st.examine(st.Claim("case", "", printed=claim, where=where), st.Settings(**settings))


def cases(text):
    return pytest.mark.parametrize("case", text.strip().splitlines())


@cases(TRUE)
def test_true_claims_are_proved(case):
    assert outcome(case).verdict == "proved"


@cases(TRUE_WITH_TIME)
def test_a_time_limit_lets_the_prover_try_more(case):
    assert outcome(case, seconds=120).verdict == "proved"


@cases(FALSE)
def test_false_claims_are_refuted(case):
    assert outcome(case).verdict == "refuted"


@cases(TRUE_IN_NUMBERS)
def test_quadrature_finds_distant_peaks(case):
    assert outcome(case).verdict == "supported"


@cases("""
x == x; x > 1; x < 0
exp(x) != x^2/2 + 2sin(x) - 1/3; x > 0
Sum(1/k, (k, 1, oo)) == oo
""")
def test_what_cannot_be_told_is_undecided(case):
    assert outcome(case).verdict == "undecided"


def test_a_witness_keeps_the_assumptions_of_its_symbols():
    x, n = sp.Symbol("x", negative=True), sp.Symbol("n", even=True)
    for printed, derived in ((sp.sqrt(x**2 - 2 * x + 1), 1 - x), (sp.floor((n + 1) / sp.S(2)), n / 2)):
        assert st.examine(st.Claim("a", "", printed=printed, derived=derived)).verdict.holds


x = sp.Symbol("x", real=True)
u, v = sp.symbols("u v", positive=True)
small = some.integers(1, 9)
polynomials = some.builds(lambda a, b, c, d: a * u * v + b * u**2 + c * v + d, small, small, small, small)


def verdict(statement, *where):
    return st.examine(st.Claim("generated", "", printed=statement, where=list(where))).verdict


@settings(max_examples=15)
@given(polynomials, polynomials, some.integers(1, 300))
def test_generated_identities_are_proved_and_their_tiny_changes_refuted(p, q, power):
    a, b = p + 1, q / v
    nested = sp.sqrt(sp.expand(a + b) + 2 * sp.sqrt(sp.expand(a * b)))
    assert verdict(sp.Eq(nested, sp.sqrt(a) + sp.sqrt(b), evaluate=False)) == "proved"
    tiny = u / sp.Integer(10) ** power
    assert verdict(sp.Eq(nested, sp.sqrt(a) + sp.sqrt(b) + tiny, evaluate=False)) == "refuted"


@settings(max_examples=15)
@given(some.fractions(-9, 9, max_denominator=50), some.integers(1, 40), some.booleans())
def test_a_root_of_a_square_is_told_apart_on_a_thin_set(centre, power, overhangs):
    edge = sp.Rational(centre) + (-1 if overhangs else 1) * sp.Rational(1, 10**power)
    root = sp.Eq(sp.sqrt(sp.expand((x - centre) ** 2)), x - centre, evaluate=False)
    assert verdict(root, x > edge) == ("refuted" if overhangs else "proved")


@settings(max_examples=6)
@given(some.integers(0, 3), some.integers(1, 2), some.sampled_from([-5, 3, 7]), some.booleans())
def test_closed_forms_of_integrals_agree_with_mpmath(degree, order, pole, logarithm):
    f = x**degree * sp.sqrt((x + 1) * (2 - x)) / (x - pole) ** order * (sp.log(4 - x) if logarithm else 1)
    with mpmath.workdps(25):
        value = sp.Rational(str(mpmath.quad(sp.lambdify(x, f, "mpmath"), [-1, 2])))
    close = sp.Lt(abs(sp.Integral(f, (x, -1, 2)) - value), sp.Rational(1, 10**18), evaluate=False)
    assert verdict(close) == "proved"
