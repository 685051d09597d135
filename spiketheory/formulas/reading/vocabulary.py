"""The constants and functions that a formula may name."""

from collections.abc import Callable

import sympy as sp

from spiketheory.formulas.reading.tokens import GREEK

GREEK_NAMES = frozenset({*GREEK.values(), *(f"var{name}" for name in GREEK.values()), "lam", "ell"})

CONSTANTS: dict[str, sp.Basic] = {
    "pi": sp.pi,
    "E": sp.E,
    "I": sp.I,
    "oo": sp.oo,
    "EulerGamma": sp.EulerGamma,
    "Catalan": sp.Catalan,
    "GoldenRatio": (1 + sp.sqrt(5)) / 2,
    "True": sp.true,
}

_TOTAL = (
    "exp sin cos sinh cosh erf erfc erfi Abs sign re im conjugate airyai airybi airyaiprime airybiprime Si"
)
_PARTIAL = (
    "log tan cot sec csc tanh coth sech csch asin acos atan asinh acosh atanh arg floor ceiling gamma "
    "loggamma factorial zeta erfcinv LambertW Ei"
)
_OF_TWO = "atan2 binomial besseli besselj besselk bessely polylog polygamma hermite chebyshevt"

FUNCTIONS: dict[str, Callable[..., sp.Expr]] = {
    name: getattr(sp, name) for name in f"{_TOTAL} {_PARTIAL} {_OF_TWO} Max Min".split()
}
"""Those that SymPy has. Each takes one argument, unless `ARGUMENTS` says otherwise."""

ARGUMENTS = dict.fromkeys(_OF_TWO.split(), (2,)) | {
    "zeta": (1, 2),
    "Max": range(1, 999),
    "Min": range(1, 999),
}

TOTAL = frozenset(_TOTAL.split())
"""The functions that have a value at every complex number. Any other may leave a claim undefined."""

GROWING = frozenset({"gamma", "loggamma", "zeta", "factorial", *_OF_TWO.split()} - {"atan2"})
"""The functions whose exact value costs more with each unit of their first argument."""

DEFINED = {
    ("sqrt", "x"): "x^(1/2)",
    ("cbrt", "x"): "x^(1/3)",
    ("root", "x n"): "x^(1/n)",
    ("real_root", "x n"): "Piecewise((-(-x)^(1/n), im(x) == 0 and re(x) < 0), (x^(1/n), True))",
    (
        "factorial2",
        "n",
    ): "2^(n/2)*gamma(n/2 + 1)*Piecewise((1, floor(n/2) == n/2), (sqrt(2/pi), floor(n) == n))",
    ("Rational", "p q"): "p/q",
    ("log", "x b"): "log(x)/log(b)",
    ("log2", "x"): "log(x)/log(2)",
    ("log10", "x"): "log(x)/log(10)",
    ("acot", "x"): "Piecewise((pi/2, x == 0), (atan(1/x), True))",
    ("asec", "x"): "acos(1/x)",
    ("acsc", "x"): "asin(1/x)",
    ("acoth", "x"): "atanh(1/x)",
    ("asech", "x"): "acosh(1/x)",
    ("acsch", "x"): "asinh(1/x)",
    ("erfinv", "x"): "erfcinv(1 - x)",
    ("normal_cdf", "x"): "erfc(-x/sqrt(2))/2",
    ("normal_quantile", "p"): "-sqrt(2)*erfcinv(2*p)",
    ("digamma", "x"): "polygamma(0, x)",
    ("trigamma", "x"): "polygamma(1, x)",
    ("hermite_prob", "n x"): "hermite(n, x/sqrt(2))/2^(n/2)",
    ("beta", "a b"): "gamma(a)*gamma(b)/gamma(a + b)",
}
"""Functions in terms of others, by their name and parameters.

They are undefined where their definition is.
"""

CALCULUS = ("Sum", "Product", "Integral", "Limit", "diff", "O", "o", "Matrix", "det", "trace", "transpose")
"""What only a claim can hold."""

_CIRCULAR = [f"{name}{h}" for name in ("sin", "cos", "tan", "cot", "sec", "csc") for h in ("", "h")]

INVERSES = {name: f"a{name}" for name in _CIRCULAR}
INVERSES |= {"normal_cdf": "normal_quantile", "erf": "erfinv", "erfc": "erfcinv"}
"""What a function to the power −1 is, where that is the usual notation."""

SYNONYMS = {
    synonym: name
    for name, synonyms in {
        "pi": "Pi PI",
        "oo": "inf Inf infty infinity Infinity",
        "log": "ln",
        "Abs": "abs",
        "Max": "max",
        "Min": "min",
        "ceiling": "ceil",
        "sign": "sgn",
        "re": "Re",
        "im": "Im",
        "conjugate": "conj",
        "gamma": "Gamma",
        "digamma": "psi",
        "normal_cdf": "Phi normcdf ncdf ndtr",
        "normal_quantile": "Phiinv Phi_inv norminv probit ndtri",
        "airyai": "Ai",
        "airybi": "Bi",
        "hermite_prob": "He",
        "LambertW": "lambertw",
        "Sum": "sum",
        "Product": "product prod",
        "Integral": "integrate",
        "Limit": "limit lim",
        "diff": "Derivative",
        "trace": "Trace Tr tr",
        "det": "Determinant",
        **{f"a{name}": f"arc{name} ar{name}" for name in _CIRCULAR},
    }.items()
    for synonym in synonyms.split()
}

ALSO_SYMBOLS = frozenset({"gamma", "Gamma", "zeta", "beta", "psi", "Phi", "O", "o", "product", "limit"})
"""Names of functions that are symbols wherever no bracket follows them."""

FUNCTION_NAMES = frozenset({*FUNCTIONS, *(name for name, _ in DEFINED), *CALCULUS, "Piecewise"})
FUNCTION_NAMES |= {synonym for synonym, name in SYNONYMS.items() if name in FUNCTION_NAMES}
