"""A noise's constants, against published values and against mpmath on hand-placed intervals."""

import json
import pickle

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as some

import spiketheory as st
from spiketheory.noise.certified import budget

NAMES = ("w4", "fisher", "g_h", "w4_tilde")
INF = "inf"
mp = mpmath.mp.clone()
mp.dps = 45
LINE = [-mp.inf, 0, mp.inf]


def constants(spec, digits=30):
    found = []
    for name in NAMES:
        try:
            found.append(getattr(st.Noise(spec), name).evalf(digits=digits))
        except st.DomainError:
            found.append(None)
    return found


def assert_close(found, expected, tolerance=1e-30):
    for value, wanted in zip(found, expected, strict=True):
        if wanted is None or wanted == INF:
            assert value == (wanted and mp.inf)
        else:
            wanted = mp.mpf(st.parse(wanted).evalf(45) if isinstance(wanted, str) else wanted)
            assert abs(mp.mpf(value) / wanted - 1) < tolerance


def by_definition(text, points, count=4):
    """The first constants from their defining integrals, with G^H from the second derivative."""
    x = sp.Symbol("x", real=True)
    g = st.parse(text)
    slope = g.diff(x)
    bend = slope.diff(x).replace(sp.DiracDelta, lambda *_: 0)
    g, slope, bend = (sp.lambdify(x, part, [mp_names(), "mpmath"]) for part in (g, slope, bend))

    def integral(f):
        with mpmath.workdps(mp.dps):
            return mp.quad(lambda y: f(y) if g(y) else 0, points)

    mass = integral(g)
    mean = integral(lambda y: y * g(y)) / mass
    variance = integral(lambda y: (y - mean) ** 2 * g(y)) / mass
    found = [integral(lambda y: (y - mean) ** 4 * g(y)) / mass / variance**2]
    if count > 1:
        squares = integral(lambda y: slope(y) ** 2 / g(y)) / mass
        found.append(squares * variance)
    if count > 2:
        found.append(
            variance * integral(lambda y: slope(y) ** 2 * bend(y) / g(y) ** 2) / mass / (2 * squares)
        )
        found.append(integral(lambda y: slope(y) ** 4 / g(y) ** 3) / mass / squares**2)
    return found


def mp_names():
    return {name: getattr(mp, name) for name in ("exp", "sqrt", "log", "cos", "sin", "cosh", "sinh", "erf")}


REFERENCE = {
    "1/(2*cosh(pi*x/2))": ("5", "pi^2/8", "pi^2/16", "3/2"),
    "logistic": ("21/5", "pi^2/9", "pi^2/15", "9/5"),
    "bimodal": (
        "15/8",
        "2.508185171354304111180209358378974138142",
        "3.300453637763588534407362372572328208585",
        "3.947619588207870699409582552405782393569",
    ),
    "bimodal(a=sqrt(21)/5)": (
        "993/625",
        "5.155831853152198241374519175539488410763",
        "4.839028904149488709623173477197405231022",
        "2.815663335407832804844913034850870277730",
    ),
    "student_t(nu=3)": (INF, "2", "1", "3/2"),
    "(1+x^2/5)^(-3)": ("9", "5/4", "7/10", "42/25"),
    "laplace": ("6", "2", None, "1"),
    "exp(-abs(x)^1.5)": (
        "3.761954236930229616046977126961508185478",
        "1.095748864654738768619154838384544772779",
        "0.6202450073495160557002423106020906215721",
        "1.698140041089479101349011651388937406482",
    ),
    "exp(-x^4)": (
        "2.188439615226476638836769940704464543259",
        "1.370839743133390876124899867643050009835",
        "5",
        "10.94219807613238319418384970352232271630",
    ),
    "exp(-x^4+3*x^2)": (
        "1.310020185252991589411206100322800054691",
        "12.29548930523019596859578996264908007272",
        "25.69464304655881201711954549020387005991",
        "6.269285200946565491085471698957116854580",
    ),
    "gaussian_mixture(weights=[0.999, 0.001], means=[0, 0], scales=[1, 0.001])": (
        "2997000000000003000/998001001998000001",
        "235.7780055894215533661851903771832319187",
        "37403.70810895519581853988745138787908683",
        "475.9185406049599154784446839078631561908",
    ),
    "(2+cos(5*x))*exp(-x^2/2)": (
        "3.001164678942470337340165650289440246048",
        "4.349199294475871084104650640024960183462",
        "3.258910726393911661517061942498222912971",
        "2.247938417446088662231954944788926745510",
    ),
    "x^2*exp(-x^2/2)": ("5/3", "9", INF, INF),
    "exp(-x^2/2)*(1+erf(4*x/sqrt(2)))": (
        "3.632784754821179833731464804491102707947",
        "1.514419472786686659224288476222432024152",
        "3.932761880287756219843592870975081072600",
        "7.790632551200108951440614702927487335365",
    ),
    "1 on [-1, 1]": ("9/5", INF, None, None),
    "1/(1+x^2)": (None, None, None, None),
    "exp(-5000*(x-1000)^2)": ("3", "1", "1", "3"),
    "exp(-x-exp(-x))": ("27/5", "pi^2/6", "pi^2/2", "9"),
    "1/(1+x^4)": (INF, "3/2", "5/4", "5/2"),
}


@pytest.mark.parametrize("spec", REFERENCE)
def test_reference_values(spec):
    assert_close(constants(spec), REFERENCE[spec])


@pytest.mark.parametrize(
    "spec",
    [
        "1/cosh(2*x-1)^3",
        "exp(x)/(3+exp(2*x))^2",
        "(3+2*x+x^2)^(-3.3)",
        "exp(-abs(3*x-1)^2.5)",
        "abs(x)^3.5*exp(-x^4)",
        "(2-x)^4*exp(3*x) on -oo,2",
        "x^(-7)*exp(-2/x) on 0,oo",
        "(x-1)^4.5*(3-x)^6 on 1,3",
        "(1-x^2)^1.5 on -1,1",
        "exp(-2*x^4-3*x^2)",
        "exp(-(x-1)^4/3+(x-1)^2)",
        "exp(-3*sqrt(2+x^2))",
        "(x^2+1+sin(2*x+1)/2)*exp(-x^2+x)",
        "sin(x)^2*exp(-x^2/2)",
        "(2+erf(x-1))*exp(-x^2/3)",
        "exp(-x^2)+3*exp(-2*(x-3)^2)",
        "exp(-abs(x)^3)",
    ],
)
def test_closed_forms_agree_with_the_quadrature(spec):
    closed = st.Noise(spec)
    assert "'" not in str(closed.w4.expr)
    text, on, support = spec.partition(" on ")
    disguised = st.Noise(f"({text})*(cos(1)^2+sin(1)^2+1/(2+x^2)-2/(4+2*x^2)){on}{support}")
    assert "'" in str(disguised.scale)
    assert_close(constants(disguised), [INF if value == mp.inf else value for value in constants(closed)])
    for place in (0.3, -0.7):
        assert closed.pdf(place) == pytest.approx(disguised.pdf(place), rel=1e-12)


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("exp(-x^6+2*x)", [-4, -1, 0, 1, 4]),
        ("exp(-sqrt(1+x^2))", [-200, -20, -2, 0, 2, 20, 200]),
        ("1/(1+x^6)", [-mp.inf, -1, 0, 1, mp.inf]),
        ("(1+abs(x))*exp(-abs(x))", LINE),
        ("exp(-1/(1-x^2)) on -1,1", [-1, 0, 1]),
        ("exp(-log(x)^2*2)/x on 0,oo", [0, 0.1, 1, 10, mp.inf]),
        ("(1-x^2)^6*exp(x) on -1,1", [-1, 0, 1]),
        ("exp(-x^2/2)+exp(-1e8*(x-3)^2)", [-15, 0, 2.998, 2.999, 2.9995, 3, 3.0005, 3.001, 3.002, 15]),
    ],
)
def test_against_the_definitions(text, points):
    assert_close(constants(text), by_definition(text.partition(" on ")[0], points), 1e-28)


@pytest.mark.parametrize(
    ("text", "points", "rest"),
    [
        ("exp(-x^2-abs(x-1))", [-15, 0, 1, 15], None),
        ("(1+cos(2*x))*exp(-x^2)", [mp.pi * (k + 0.5) for k in range(-5, 5)], INF),
        ("cos(x)^2 on -pi/2,pi/2", [-mp.pi / 2, mp.pi / 2], INF),
        ("(x^4-4*x^2+4)*exp(-x^4)", [-4, -mp.sqrt(2), 0, mp.sqrt(2), 4], INF),
    ],
)
def test_kinks_and_zeros(text, points, rest):
    expected = by_definition(text.partition(" on ")[0], points, 2)
    assert_close(constants(text)[:3], [*expected, rest], 1e-20)


def test_a_far_needle_is_not_stepped_over():
    weight, far, width = sp.Rational(1, 10**20), 1000, sp.Rational(1, 10**6)
    noise = st.Noise(f"gaussian_mixture([1, {weight}], [0, {far}], [1, {width}])")
    variance = (1 + weight * (width**2 + far**2)) / (1 + weight) - (weight * far / (1 + weight)) ** 2
    fisher = variance * (1 + weight / width**2) / (1 + weight)  # the peaks do not overlap
    assert abs(mp.mpf(noise.fisher.evalf(digits=40)) / mp.mpf(fisher.evalf(45)) - 1) < 1e-40


def test_a_heavy_tail_that_oscillates():
    """∫ cos x/(1+x²)ⁿ is 37π/48e, 7π/8e, π/e for n = 4, 3, 2, and without the cosine 5π/16, 3π/8, π/2."""
    four, three, two = (2 * a + b / mp.e for a, b in ((5 / 16, mp.mpf(37) / 48), (3 / 8, 7 / 8), (1 / 2, 1)))
    w4 = (two - 2 * three + four) * four / (three - four) ** 2
    assert_close([st.Noise("(2+cos(x))/(1+x^2)^4").w4.evalf(digits=30)], [w4])


def test_densities_in_special_functions():
    """The normal inverse Gaussian has w4 = 3 + 3/(αδ), and Johnson's S_U has (ω⁴ + 2ω² + 3)/2."""
    specs = ("besselk(1,2*sqrt(1+x^2))/sqrt(1+x^2)", "exp(-asinh(x)^2/2)/sqrt(1+x^2)")
    assert_close([st.Noise(spec).w4.evalf(digits=30) for spec in specs], ["9/2", "(E^4+2*E^2+3)/2"])


def test_a_faint_singularity_is_kept():
    tilted, plain = constants("abs(x)^3.5*exp(-x^2-x/10^9)", 20), constants("abs(x)^3.5*exp(-x^2)", 20)
    assert_close(tilted, plain, 1e-15)


@pytest.mark.parametrize(
    ("spec", "kinds"),
    [
        ("1/(1+abs(x)^5)", "inf number number number"),
        ("1/(1+abs(x)^5.01)", "number number number number"),
        ("(1+x^2)^(-5/2)/log(2+x^2)", "inf number number number"),
        ("1/(1+abs(x)^3)", "none none none none"),
        ("(sin(x)/x)^2", "none none none none"),
        ("exp(-x^2-sqrt(abs(x)))", "number inf none none"),
        ("exp(-x^2-abs(x)^0.75)", "number number none inf"),
        ("exp(-x^2-abs(x)^1.01)", "number number number number"),
        ("exp(-x^2)*(2+sign(x))", "number inf none none"),
        ("(x-100)^2*exp(-x^2)", "number number inf inf"),
        ("max(0,1-abs(x))", "number inf none none"),
        ("x^2*(1-x)^7+x^6*(1-x)^5 on 0,1", "number number inf inf"),
        ("gaussian on -1,2", "number inf none none"),
    ],
)
def test_divergent_and_undefined_constants(spec, kinds):
    found = ["none" if v is None else "inf" if v == mp.inf else "number" for v in constants(spec, 15)]
    assert found == kinds.split()


def test_an_undefined_constant_says_why():
    for spec, name, cause in (("laplace", "g_h", "kink"), ("student_t(nu=2)", "fisher", "variance")):
        with pytest.raises(st.DomainError, match=cause):
            getattr(st.Noise(spec), name)
    with pytest.raises(st.DomainError, match="kink"):
        st.formula("spiked_wigner.transformed.test.error")(snr=0.1, noise="laplace")


def test_symbolic_families():
    student, general = st.Noise("student_t(nu=nu)"), st.Noise("exp(-abs(x)^beta)")
    (nu,), (beta,) = student.parameters, general.parameters
    assert sp.cancel(student.fisher.expr - nu * (nu + 1) / ((nu - 2) * (nu + 3))) == 0
    assert general.w4.expr == sp.gamma(1 / beta) * sp.gamma(5 / beta) / sp.gamma(3 / beta) ** 2
    assert [str(f.domain) for f in (student.w4, student.fisher)] == ["nu > 4", "nu > 2"]
    ranges = [str(getattr(general, name).domain) for name in NAMES[1:]]
    assert ranges == ["beta > 1/2", "beta > 1", "beta > 3/4"]
    with pytest.raises(st.DomainError, match="nu > 4"):
        student.w4(nu=3)
    assert st.SpikedWigner(noise=student).transformed.threshold.exact(nu=5) == sp.Rational(4, 5)
    bimodal = st.Noise("bimodal(a=a)")
    assert sp.expand(bimodal.w4.expr) == 3 - 2 * bimodal.parameters[0] ** 4
    assert_close([bimodal.fisher.evalf(a="sqrt(3)/2", digits=30)], REFERENCE["bimodal"][1:2])


def test_a_closed_form_is_searched_for():
    assert st.Noise("(1+abs(x))*exp(-abs(x))").w4.exact() == sp.Rational(9, 2)
    assert str(st.Noise("bimodal").fisher.exact()) == "fisher('bimodal')"


def test_only_a_proved_integral_gives_a_ball():
    ball = st.Noise("bimodal").fisher.ball(digits=100)
    assert ball.str(40, radius=False) == REFERENCE["bimodal"][1]
    with pytest.raises(st.PrecisionError, match="estimated"):
        st.Noise("1/(1+x^6)").fisher.ball()


@settings(max_examples=8)
@given(
    some.integers(-(10**6), 10**6), some.fractions(min_value="1/1000", max_value=1000, max_denominator=1000)
)
def test_shift_and_scale_do_not_matter(shift, scale):
    moved, plain = (f"7*exp(-{y}^4+{y})" for y in (f"((x-({shift}))/({scale}))", "x"))
    assert_close(constants(moved), constants(plain))
    assert float(st.Noise(moved).scale / st.Noise(plain).scale) == pytest.approx(float(scale), rel=1e-14)
    assert float((st.Noise(moved).shift - shift) / st.Noise(plain).shift) == pytest.approx(float(scale))


@pytest.mark.parametrize(
    ("spec", "failed"),
    [
        ("gaussian", ""),
        ("bimodal", ""),
        ("hyperbolic", ""),
        ("(2+cos(5*x))*exp(-x^2/2)", ""),
        ("exp(-(x-3)^6)/(1+(x-3)^2)", ""),
        ("student_t(nu=50)", "finite_moments"),
        ("1/(1+x^2)", "finite_moments"),
        ("laplace", "smooth bounded_score"),
        ("exp(-abs(x)^7)", "smooth bounded_score"),
        ("x^2*exp(-x^2/2)", "positive bounded_score"),
        ("exp(-1/(1-x^2)) on -1,1", "positive bounded_score"),
        ("1 on -1,1", "smooth positive bounded_score"),
        ("exp(-x^2/2)*(1+erf(x))", "symmetric"),
        ("exp(-cosh(x))", "bounded_score"),
    ],
)
def test_assumptions(spec, failed):
    noise = st.Noise(spec)
    assert noise.assumptions == {name: "fails" if name in failed else "holds" for name in noise.assumptions}
    assert len(noise.failed_assumptions) == len(failed.split())


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("x*exp(-x^2)", "negative"),
        ("(100-x^2)*exp(-x^2)", "negative"),
        ("(0.999+cos(x))*exp(-x^2)", "negative"),
        ("exp(x^2)", "not integrable"),
        ("1/(1+abs(x))", "not integrable"),
        ("exp(-x^2)/x^2", "not integrable"),
        ("tan(x)^2*exp(-x^2)", "not integrable"),
        ("sqrt(1-x^2)", "not a real number"),
        ("0", "zero everywhere"),
        ("gausian", "did you mean 'gaussian'"),
        ("exp(-y^2)", "expression in x"),
        ("student_t(df=3)", "takes nu"),
        ("student_t(nu=-1)", "positive"),
        ("bimodal(a=1)", "between -1 and 1"),
        ("gaussian_mixture(weights=[1], means=[0, 1], scales=[1])", "one length"),
        ("1 on 2,1", "larger"),
        ("x > 0", "expression in x"),
        ("__import__('os')", "cannot read"),
        (3.5, "not float"),
    ],
)
def test_bad_densities(spec, cause):
    with pytest.raises(st.InputError, match=cause):
        st.Noise(spec).w4.evalf()


def test_hopeless_work_is_refused(monkeypatch):
    monkeypatch.setattr(budget, "SECONDS", 0.2)
    with pytest.raises(st.PrecisionError, match="takes more than"):
        st.Noise("exp(-x^2)*(2+sin(1/x))").w4.evalf()
    with pytest.raises(st.PrecisionError, match="limited to"):
        st.Noise("bimodal").fisher.evalf(digits=5000)


def test_noise_is_a_value():
    y = sp.Symbol("x")
    noise = st.Noise(sp.Piecewise((sp.exp(y), y < 0), (sp.exp(-(y**2)), True)))
    assert st.Noise("sech") is st.Noise("sech")
    assert pickle.loads(pickle.dumps(noise)) == noise
    assert pickle.loads(pickle.dumps(noise.fisher)).expr == noise.fisher.expr
    assert noise.fisher() == pytest.approx(st.Noise("exp(min(x,0)-max(x,0)^2)").fisher(), rel=1e-14)


def test_the_command(cli):
    found = json.loads(cli("noise", "exp(-abs(x-2))", "--digits", 20, "--json").out)
    assert found["fisher"] == {"value": "2.0000000000000000000", "exact": "2", "evidence": "exact"}
    assert found["shift"]["exact"] == "2"
    assert found["g_h"]["value"] is None and "kink" in found["g_h"]["reason"]
    assert found["assumptions"]["smooth"] == "fails"
    assert json.loads(cli("noise", "1", "--support", "-1,1", "--json").out)["fisher"]["value"] == "inf"
    assert "2.50818517135430  (certified by a ball)" in cli("noise", "bimodal").out
    results = json.loads(cli("noise", "gamma(shape=3)", "--json").out)["results"]
    assert results["outliers"] == "yes" and "diverges" in results["transformed outliers"]
    assert "for nu > 4" in cli("noise", "student_t").out
    refused = cli("noise", "-exp(-x^2)")
    assert refused.status == 2 and "negative" in refused.err
