import time

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as some

import spiketheory as st

x, w, w4, d0, N, S = sp.symbols("x w w4 d0 N S", real=True)
lam, omega, gamma, beta = sp.symbols("lambda omega gamma beta", real=True)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("lambda + gamma*beta", lam + gamma * beta),
        ("N*S", N * S),
        ("λ ω²", lam * omega**2),
        ("2x^2", 2 * x**2),
        ("w(1+w)", w * (1 + w)),
        ("0.1 w4/d0", w4 / d0 / 10),
        ("E^(I pi)", -1),
        ("-x^2", -(x**2)),
        ("2^3^2", 512),
        ("√x − 1e-3", sp.sqrt(x) - sp.Rational(1, 1000)),
        ("gamma(5)", 24),
    ],
)
def test_what_users_type_has_its_plain_meaning(text, meaning):
    assert st.parse(text) == meaning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("9**9**9", "too large"),
        ("exp(10^30*log(2))", "too large"),
        ("E^(10^30*log(2))", "too large"),
        ("(2^(10^30*pi))^(1/pi)", "too large"),
        ("1e999999999", "digits"),
        ("factorial(10^9)", "limited"),
        ("x+" * 3000 + "x", "limit"),
        ("-" * 150 + "x", "nested"),
        ("(" * 500 + "x" + ")" * 500, "nested"),
        ("floor(exp(10^9))", "too large"),
        ("polylog(-10^6, 1/2)", "limited"),
        ("1/2x", "ambiguous"),
        ("sin x", "brackets"),
        ("gamma(1+gamma)", "both as a symbol and as a function"),
        ("x if x else 1", "no meaning"),
        ("sqr(x)", "did you mean 'sqrt'"),
        ("x.real", "unknown name"),
        ("__import__('os')", "unexpected"),
        ("[1, 2][0]", "only arithmetic"),
        ("", "cannot read"),
    ],
)
def test_other_text_is_refused_at_once_with_its_cause(text, cause):
    start = time.process_time()
    with pytest.raises(st.InputError, match=cause):
        st.parse(text)
    assert time.process_time() - start < 2


def test_text_never_runs(tmp_path):
    target = tmp_path / "made"
    with pytest.raises(st.ParseError):
        st.check(f"open('{target}', 'w') == 1")
    assert not target.exists()


WORDS = (
    "x k 0 1 2 0.5 oo I pi True + - * / ^ ( ) ( ) , = == < >= != and or [ ] ² λ . sqrt( log( Abs( Max( "
    "gamma( atan2( Sum( Integral( diff( Piecewise( root( Rational( ,(k,0,oo)) ,(x,0,1)) ,x) "
    "semicircle.pdf( noise="
)


@settings(max_examples=400)
@given(some.lists(some.sampled_from(WORDS.split()), max_size=9).map(" ".join) | some.text(max_size=20))
def test_any_text_is_a_formula_or_one_of_our_errors(text):
    for read in (st.parse, lambda side: st.Claim("a", "", printed=f"{side} == 1").shown):
        try:
            value = read(text)
        except st.InputError as error:
            assert str(error)
        else:
            assert isinstance(value, sp.Basic)


@given(
    some.recursive(
        some.sampled_from([x, w, sp.pi, sp.Integer(3), sp.Rational(-2, 7)]),
        lambda part: some.builds(sp.Add, part, part) | some.builds(sp.Mul, part, part) | part.map(sp.sqrt),
        max_leaves=8,
    )
)
def test_a_printed_expression_is_read_back(expr):
    values = {x: sp.Rational(3, 7), w: -2}
    assert complex(st.parse(str(expr)).subs(values)) == pytest.approx(complex(expr.subs(values)), abs=1e-12)
