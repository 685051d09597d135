"""Notation is read as a mathematician means it, or refused with the cause."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

import spiketheory as st


def read_as(text, *where):
    return str(st.Claim("a", "", printed=text, where=list(where)).typed)


@pytest.mark.parametrize(
    ("condition", "reading"),
    [
        ("x, y > 0", "x > 0; y > 0; x, y real"),
        ("x and y are positive integers", "x > 0; y > 0; x, y integer"),
        ("x a non-negative integer, y ∈ ℂ", "x >= 0; x integer; y complex"),
        ("x > 0 integer", "x > 0; x integer; y real"),
        ("x real and positive", "x > 0; x, y real"),
        (r"x \in \mathbb{Z}_{\ge 0}", "x >= 0; x integer; y real"),
        ("odd x", "x odd; y real"),
        ("x ∈ [0, 1), y in {1, 2}", "0 <= x < 1; (y == 1 or y == 2); x, y real"),
        ("x < 0 or x > 1 and y > 0", "x < 0 or (x > 1 and y > 0); x, y real"),
        (r"x \in \mathbb{Z}, \quad y \geq \tfrac12", "y >= 1/2; x integer; y real"),
    ],
)
def test_no_word_of_a_condition_is_dropped(condition, reading):
    assert read_as("x == y", condition) == f"x == y where {reading}"


@pytest.mark.parametrize(
    ("latex", "reading"),
    [
        (r"\int_0^1 \frac{dx}{1+x^2} = \frac\pi4", "Integral(1/(1 + x^2), (x, 0, 1)) == pi/4"),
        (
            r"\int_0^1\int_0^x xy \, dy\,dx = \tfrac18.",
            "Integral(Integral(x*y, (y, 0, x)), (x, 0, 1)) == 1/8",
        ),
        (r"\int_0^d \frac{x}{2 d x} \, dx = 1", "Integral(x/(2*d*x), (x, 0, d)) == 1"),
        (r"\sum_{k=1}^\infty \frac{\omega^k}{k} + 1 = 0", "Sum(omega^k/k, (k, 1, oo)) + 1 == 0"),
        (r"\frac{\partial^2 (x^2y)}{\partial x \partial y} = 2x", "diff(diff(x^2*y, y), x) == 2*x"),
        (r"\lim_{x\to 0^+} x \log x = 0", "Limit(x*log(x), x, 0, '+') == 0"),
        (r"e^{i\pi} = -1 \quad (4.1)", "E^(I*pi) == -1"),
        (r"\sin 2x = 2\sin x\cos^1 x", "sin(2*x) == 2*sin(x)*cos(x)^1"),
        (
            r"\tilde w_4 + \hat{\lambda}_{\rm max}^2 = \sqrt[3]{8}\bigl[1+E\bigr]",
            "wtilde_4 + lambdahat_max^2 == real_root(8, 3)*(1 + E_)",
        ),
        (r"{a + b} c = \left| a \right|", "a + b*c == Abs(a)"),
        (r"\det\begin{pmatrix} a & b \\ c & d\end{pmatrix} = ad", "det(Matrix([[a, b], [c, d]])) == a*d"),
        (r"\begin{aligned} a &= b \\ &\quad - c \\ &\le d \end{aligned}", "a == b - c <= d"),
        (r"\begin{aligned} a &= b \\ -c &= d \end{aligned}", "(a == b, -c == d)"),
        (r"\begin{multline} a = (x+1) \\ (x-1) \end{multline}", "a == (x + 1)*(x - 1)"),
        (r"\exp{-x^2} = \sin{x}\cos \omega t", "exp(-x^2) == sin(x)*cos(omega*t)"),
        (r"$x_1^* + x'_1 = x^*_1 + x_1'$", "xstar_1 + xprime_1 == xstar_1 + xprime_1"),
        (r"\lambda_> - \lambda_< = \lambda_\text{max}", "lambda_greater - lambda_less == lambda_max"),
        (r"x^\frac12 \not= {n \choose k}", "x^(1/2) != binomial(n, k)"),
        (r"\Gamma^2(x) \stackrel{(a)}{=} \sum_{k \ge 1} x^k", "gamma(x)^2 == Sum(x^k, (k, 1, oo))"),
        (r"\lim_{x \uparrow 1} x \equiv 1", "Limit(x, x, 1, '-') == 1"),
        (r"a + b = c, \quad a - b = d", "(a + b == c, a - b == d)"),
        (r"$(1 - c)_+^2 = (2n-1)!!$", "Max(1 - c, 0)^2 == factorial2(2*n - 1)"),
        (r"\log x\, y \le e^{x}", "log(x)*y <= E^x"),
        (r"x = O(x) \quad \text{as } x \to 0", "x == O(x)"),
    ],
)
def test_latex(latex, reading):
    assert read_as(latex).partition(" where ")[0] == reading


@pytest.mark.parametrize(
    "tail", [r", \qquad x > 0.", r"\quad (x > 0)", r"\quad \forall x \in \mathbb{R}_{>0}"]
)
def test_a_range_after_a_formula_is_its_condition(tail):
    assert read_as(r"\sqrt{x^2} = x" + tail) == "sqrt(x^2) == x where x > 0; x real"


def test_subscripts_that_differ_make_symbols_that_differ():
    subscripts = ["2(n+1)", "2n+1", "(1)", "1", "1.5", "15", "1,5", "1_5", "2^k", "2k", "|k|", "k", ">", "<"]
    assert len({read_as(f"a_{{{subscript}}} = 0") for subscript in subscripts}) == len(subscripts)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("√x² == x", "ambiguous"),
        ("1/(k+1)(k+2) == 1", r"between 1/\(\(k \+ 1\)\*\(k \+ 2\)\) and 1/\(k \+ 1\)\*\(k \+ 2\)"),
        ("|2|x|-1| > 0", "ambiguous"),
        ("E^2x > 0", "ambiguous"),
        ("x > 0; x > 1 prime", "the word 'prime'"),
        ("a > b; 0 < a, b < 1", "ambiguous"),
        ("n >= 1; n ∈ ℕ", "may begin at 0 or at 1"),
        ("x > 0; x real or x integer", "'or' joins relations"),
        ("w_2 > 0; w2 > 1", "spell the symbol in one way"),
        ("sin(x)/x == 1; x -> 0", "the claim has neither"),
        ("x == O(x)", "need a limit"),
        (r"\log x y = 1", r"between log\(x\*y\) and log\(x\)\*y"),
        (r"1/2\pi = x", "ambiguous"),
        (r"2\frac12 = 1", "ambiguous"),
        (r"\sum_{k=1}^n a_k = 1", "how a_k depends on k"),
        (r"\sum_{k=1}^n k + k = 1", "ambiguous"),
        (r"G^H = \pi", "a power and a label"),
        (r"\frac{dy}{dx} = 0", "how y depends on x"),
        (r"\mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A}", "matrices"),
        (r"\cos t\, r = 1", r"between cos\(t\*r\) and cos\(t\)\*r"),
        (r"\cos t e^{-t} = 1", "ambiguous"),
        (r"\tanh{\beta} h = 1", "ambiguous"),
        (r"\log{1+x} = 1", "do not show on the page"),
        (r"\sin(n+1)\theta = 0", "ambiguous"),
        (r"\pi f^2(x) = 1", "unknown function 'f'"),
        ("n!=n*(n-1)!", "'!=' is ambiguous"),
        (r"\lim_{x \to 1-0} x = 1", "one side of it"),
        (r"\lim_{n \to \infty} \sin(\pi n) = 0", "over the integers or over the reals"),
        (r"\frac{d(1+x)}{dx} = d", "d is a symbol"),
        (r"\sin x = 0, \quad x = \pi", "for x == pi"),
        (r"\sqrt{xy} = 1, \quad xy > 0", "for x\\*y > 0"),
        (r"\begin{multline} a = (x+1) \\ (x-1) = b \end{multline}", "may go on with a product"),
        (r"x \stackrel{d}{=} y", "with d over it"),
        (r"x > 0; x \in \mathbb{R}^+", "may hold 0 or not"),
        (r"\prod_{j=1}^n j \prod_{k=1}^n k = 1", "ambiguous"),
        (r"\frac{d}{dx} x^2 \frac{d}{dx} x^3 = 1", "ambiguous"),
        (r"\lim_{x \to 0} 1 + x = 1", "a free x outside it"),
        (r"x^{2}! = 1", "after an exponent"),
        (r"x \approx 1", "no exact relation"),
    ],
)
def test_what_is_not_clear_is_refused(text, cause):
    with pytest.raises(st.InputError, match=cause):
        read_as(*text.split(";"))


PIECES = r"x y k 1 2 + - = < ^ _ { } ( ) [ ] | , & \\ \frac \sqrt \sum \int \lim \to"
PIECES += r" \left \right d \log \hat \text \quad"
PIECES += r" \begin{cases} \end{cases} \begin{pmatrix} \end{pmatrix} \partial \mathbb \infty ' ! . in integer"


@settings(max_examples=300)
@given(some.lists(some.sampled_from(PIECES.split()), max_size=12).map(" ".join))
def test_any_latex_is_read_or_refused(text):
    for claim, where in ((rf"{text} = \pi", []), ("x == y", [text + r"\,"])):
        try:
            assert read_as(claim, *where)
        except st.InputError as error:
            assert str(error)


def test_a_reading_reads_back_as_itself(cli):
    first = json.loads(cli("check", r"\sum_{k=1}^n -k^2 < -x^{-2}/3", "--where", "x ∈ (1, 2]", "--json").out)[
        "read_as"
    ]
    assert first == "Sum(-k^2, (k, 1, n)) < -x^(-2)/3 where 1 < x <= 2; n >= 1; n integer; x real"
    assert st.check(first).read_as == first


def test_every_field_of_a_claim_takes_text():
    right = r"V_0 = -2 \log(1 - \omega)"
    fields = {
        "derived": st.SpikedWigner(w2=2, w4=3).test.variance,
        "let": {"omega": "snr"},
        "where": "0 < snr < 1",
    }
    outcome = st.examine(st.Claim("a", "", printed=right, quadrature="2*Sum(snr^k/k, (k, 1, oo))", **fields))
    assert (outcome.verdict, outcome.evidence) == ("proved", ["exact", "quadrature"])
    assert st.examine(st.Claim("a", "", printed=right.replace("-2", "-3"), **fields)).verdict == "refuted"
