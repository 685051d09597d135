"""What a user may give as noise: a name from the catalogue, an expression in x, or a SciPy distribution."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from inspect import signature
from typing import Any

import sympy as sp

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.exact import exact_value, holds
from spiketheory.formulas.reading.parsing import number, parse
from spiketheory.noise.atoms import Atomic, Atoms, Poisson
from spiketheory.noise.constants import Title
from spiketheory.noise.expressions.structure import LINE, x

MOST_COMPONENTS = 16
MOST_ATOMS = 1000
_ROOT = sp.sqrt(3) / 2
_HALF_LINE = (sp.S.Zero, sp.oo)
_NU, _BETA, _SHAPE, _SIGMA, _P, _MEAN = sp.symbols("nu beta shape sigma p mean", positive=True)


@dataclass(frozen=True)
class Spec:
    """A density up to a factor, where its parameters meet the conditions."""

    expr: sp.Expr
    conditions: tuple[sp.Basic, ...] = ()
    support: tuple[sp.Expr, sp.Expr] = LINE
    name: str = ""
    title: Title = field(default=Title(""), compare=False)

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols besides x, by name."""
        return tuple(sorted(sp.Tuple(self.expr, *self.support).free_symbols - {x}, key=str))

    def at(self, values: Iterable[sp.Expr]) -> "Spec":
        """The density with numbers for its parameters."""
        point = dict(zip(self.parameters, values, strict=True))
        Domain.of(self.parameters, self.conditions).check(point)
        low, high = (exact_value(end, point) for end in self.support)
        given = ", ".join(f"{symbol}={value}" for symbol, value in point.items())
        name = f"{self.name} at {given}"
        return Spec(exact_value(self.expr, point), (), (low, high), name, self.title.at(point))


@dataclass(frozen=True)
class SparseSpec:
    """Another noise with the chance `share`, and otherwise zero."""

    base: "Spec | Atomic | SparseSpec"
    share: sp.Expr
    limit: sp.Basic
    name: str


def _require(value: Any, name: str, condition: Callable[[sp.Expr], sp.Basic], words: str) -> sp.Basic:
    if not isinstance(value, sp.Expr) or value.has(x) or not value.is_real or condition(value) == sp.false:
        raise InputError(f"{name} must be {words}, and not {value}")
    return condition(value)


def _positive(value: Any, name: str) -> sp.Basic:
    return _require(value, name, lambda number: number > 0, "a positive number")


def _normal(mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
    return sp.exp(-((x - mean) ** 2) / (2 * variance))


def _real(value: Any, name: str) -> sp.Basic:
    return _require(value, name, lambda _: sp.true, "a real number")


def _weights(most: int, **lists: Any) -> list[sp.Basic]:
    """The conditions on the `weights` of a mixture, which has one entry in each list for each component."""
    lengths = {len(part) if isinstance(part, tuple) else 0 for part in lists.values()}
    if len(lengths) > 1 or not 0 < min(lengths) <= most:
        raise InputError(f"{', '.join(lists)} must be lists of one length, up to {most}")
    limits = [_require(w, "a weight", lambda w: w >= 0, "zero or more") for w in lists["weights"]]
    return [*limits, _positive(sp.Add(*lists["weights"]), "the sum of the weights")]


def _bimodal(a: sp.Expr | None = None) -> Spec:
    title = Title("Bimodal") if a is None else Title("Bimodal ($a = %s$)", (a,))
    limit = _require(a := _ROOT if a is None else a, "a", lambda a: a**2 < 1, "between -1 and 1")
    return Spec(_normal(a, 1 - a**2) + _normal(-a, 1 - a**2), (limit,), title=title)


def _student_t(nu: sp.Expr = _NU) -> Spec:
    limit, title = _positive(nu, "nu"), Title(r"Student $t$ ($\nu = %s$)", (nu,))
    return Spec((1 + x**2 / nu) ** (-(nu + 1) / 2), (limit,), title=title)


def _generalized_normal(beta: sp.Expr = _BETA) -> Spec:
    limit, title = _positive(beta, "beta"), Title(r"Generalised normal ($\beta = %s$)", (beta,))
    return Spec(sp.exp(-(sp.Abs(x) ** beta)), (limit,), title=title)


def _gamma(shape: sp.Expr = _SHAPE) -> Spec:
    limit, title = _positive(shape, "shape"), Title("Gamma (shape $%s$)", (shape,))
    return Spec(x ** (shape - 1) * sp.exp(-x), (limit,), _HALF_LINE, title=title)


def _lognormal(sigma: sp.Expr = _SIGMA) -> Spec:
    limit, title = _positive(sigma, "sigma"), Title(r"Lognormal ($\sigma = %s$)", (sigma,))
    return Spec(sp.exp(-(sp.log(x) ** 2) / (2 * sigma**2)) / x, (limit,), _HALF_LINE, title=title)


def _skew_normal(shape: sp.Expr = _SHAPE) -> Spec:
    limit, title = _real(shape, "shape"), Title("Skew normal (shape $%s$)", (shape,))
    return Spec(sp.exp(-(x**2) / 2) * (1 + sp.erf(shape * x / sp.sqrt(2))), (limit,), title=title)


def _gaussian_mixture(weights: Any, means: Any, scales: Any) -> Spec:
    limits = _weights(MOST_COMPONENTS, weights=weights, means=means, scales=scales)
    limits += [_real(mean, "a mean") for mean in means] + [_positive(scale, "a scale") for scale in scales]
    components = list(zip(weights, means, scales, strict=True))
    title = Title(
        r"$\propto " + " + ".join([r"%s \, N(%s, %s)"] * len(components)) + "$",
        tuple(part for w, m, s in components for part in (w, m, s**2)),
    )
    return Spec(sp.Add(*(w / s * _normal(m, s**2) for w, m, s in components)), tuple(limits), title=title)


def _atoms(values: Any, weights: Any = None) -> Atoms:
    if weights is None:
        weights = (sp.S.One,) * len(values) if isinstance(values, tuple) else ()
    limits = _weights(MOST_ATOMS, values=values, weights=weights) + [_real(v, "a value") for v in values]
    listed = f"${', '.join(['%s'] * len(values))}$"
    if len(set(weights)) == 1:
        title = Title(f"Uniform on {listed}", values)
    else:
        title = Title(f"Atoms at {listed} (weights {listed})", (*values, *weights))
    return Atoms(values, weights, title=title, limits=tuple(limits))


def _bernoulli(p: sp.Expr = _P) -> Atoms:
    limit = _require(p, "p", lambda p: (p > 0) & (p < 1), "between 0 and 1")
    return Atoms(
        (sp.S.Zero, sp.S.One), (1 - p, p), title=Title("Bernoulli ($p = %s$)", (p,)), limits=(limit,)
    )


def _poisson(mean: sp.Expr = _MEAN) -> Poisson:
    return Poisson(mean, limits=(_positive(mean, "mean"),), title=Title("Poisson (mean $%s$)", (mean,)))


CATALOGUE: dict[str, Callable[..., Spec | Atomic]] = {
    "gaussian": lambda: Spec(sp.exp(-(x**2) / 2), title=Title("Gaussian")),
    "sech": lambda: Spec(1 / sp.cosh(sp.pi * x / 2), title=Title("Hyperbolic secant")),
    "logistic": lambda: Spec(sp.exp(-x) / (1 + sp.exp(-x)) ** 2, title=Title("Logistic")),
    "bimodal": _bimodal,
    "student_t": _student_t,
    "generalized_normal": _generalized_normal,
    "laplace": lambda: Spec(sp.exp(-sp.Abs(x)), title=Title("Laplace")),
    "hyperbolic": lambda: Spec(sp.exp(-sp.sqrt(1 + x**2)), title=Title("Hyperbolic")),
    "gaussian_mixture": _gaussian_mixture,
    "gumbel": lambda: Spec(sp.exp(-x - sp.exp(-x)), title=Title("Gumbel")),
    "gamma": _gamma,
    "lognormal": _lognormal,
    "skew_normal": _skew_normal,
    "rademacher": lambda: replace(_atoms((-sp.S.One, sp.S.One)), title=Title("Rademacher")),
    "bernoulli": _bernoulli,
    "poisson": _poisson,
    "atoms": _atoms,
}

NAMES = {"x": x, "e": sp.E}
"""The words of a typed function of x that are not parameters."""


def read(spec: object, support: object = None) -> Spec | Atomic | SparseSpec:
    """The noise that a text or a SymPy expression means. Text may end in ``on [LOW, HIGH]``."""
    found: Spec | Atomic
    if isinstance(spec, str):
        text = " ".join(spec.split())
        if support is None and re.match(r"sparse\b", text):
            return _sparse(text)
        text, *typed = re.split(r"\s+on\s+", text, maxsplit=1)
        if typed and support is not None:
            raise InputError("the support is given twice")
        found, support = _from_text(text), typed[0] if typed else support
    elif isinstance(spec, sp.Expr):
        found = _density(expr := function_of_x(spec), str(expr))
    else:
        raise InputError(
            f"noise is a name, an expression in x or a SciPy distribution, not {type(spec).__name__}"
        )
    if isinstance(found, Atomic):
        if support is not None:
            raise InputError(f"the noise {found.name} has no density, so it takes no support")
        return found
    if support is not None and (ends := _support(support)) != found.support:
        title = found.title.within("{} on $(%s, %s)$", *ends)
        found = replace(found, support=ends, name=f"{found.name} on [{ends[0]}, {ends[1]}]", title=title)
    names = CATALOGUE.keys() - _ALSO_FUNCTIONS
    if found.parameters and (not found.expr.has(x) or names & set(map(str, found.parameters))):
        if found.expr.is_Symbol:
            raise UnknownNameError.among("noise", found.expr.name, [*CATALOGUE, "sparse"])
        raise InputError(f"a density is one name or an expression in x, and {found.expr} is neither")
    return found


def _density(expr: sp.Expr, name: str) -> Spec:
    return Spec(expr, name=name, title=Title(r"$\propto %s$", (expr,)))


def _sparse(text: str) -> SparseSpec:
    if not (parts := re.fullmatch(r"sparse ?\((?!sparse)(.+), ?(?:p ?=)?([^,=]+)\)", text)):
        raise InputError("sparse takes one other noise and p, as in sparse(gaussian, p=0.1)")
    share = _with_positive_symbols(parts[2], {})
    limit = _require(share, "p", lambda p: (p > 0) & (p < 1), "between 0 and 1")
    return SparseSpec(read(parts[1]), share, limit, text)


def function_of_x(expr: object) -> sp.Expr:
    """A user's expression, exactly and in the package's x. A symbol with no assumptions is positive."""
    if not isinstance(expr, sp.Expr):
        raise InputError(f"expected an expression in x, and got {expr}")
    if expr.has(sp.I, sp.nan, sp.zoo, sp.oo, -sp.oo):
        raise InputError(f"{expr} is not a real, finite function of x")
    plain = {s: sp.Symbol(s.name, positive=True) for s in expr.free_symbols if s.is_real is None}
    return number(expr).xreplace(plain | {s: x for s in expr.free_symbols if s.name == "x"})


_ALSO_FUNCTIONS = {"sech", "gamma"}
"""Names of noises that may stand in an expression, with their usual meaning there."""


@lru_cache(maxsize=256)
def _from_text(text: str) -> Spec | Atomic:
    family = text.partition("(")[0].strip()
    if text in CATALOGUE:
        return replace(_member(text), name=text)
    if family in CATALOGUE and not (family in _ALSO_FUNCTIONS and re.search(r"(?<![A-Za-z_])x\b", text)):
        word = f"{family}_noise" if family in _ALSO_FUNCTIONS else family
        found = _with_positive_symbols(word + text.removeprefix(family), {word: partial(_member, family)})
        if not isinstance(found, Spec | Atomic):
            raise InputError(f"{family} cannot be part of an expression: write its density in x")
        return replace(found, name=family if text.replace(" ", "") == f"{family}()" else text)
    return _density(function_of_x(_with_positive_symbols(text, {})), text)


def _with_positive_symbols(text: str, functions: dict[str, Any]) -> Any:
    """What the text spells, if each parameter is positive."""
    found = parse(text, NAMES, functions=functions)
    symbols = found.parameters if isinstance(found, Spec | Atomic) else found.free_symbols - {x}
    return (
        parse(text, NAMES | {s.name: sp.Symbol(s.name, positive=True) for s in symbols}, functions=functions)
        if symbols
        else found
    )


def _member(family: str, /, *arguments: Any, **named: Any) -> Spec | Atomic:
    wanted = signature(CATALOGUE[family])
    try:
        wanted.bind(*arguments, **named)
    except TypeError:
        raise InputError(f"{family} takes {', '.join(wanted.parameters) or 'no parameters'}") from None
    return CATALOGUE[family](*arguments, **named)


def _support(given: Any) -> tuple[sp.Expr, sp.Expr]:
    if isinstance(given, str):
        inner = given.strip()
        given = (inner[1:-1] if inner[:1] in "[(" and inner[-1:] in "])" else inner).split(",")
    elif isinstance(given, sp.Interval):
        given = (given.start, given.end)
    if not isinstance(given, Iterable) or len(given := tuple(given)) != 2:
        raise InputError("a support is two numbers, such as 0,oo")
    low, high = map(number, given)
    if not all(end.is_number and end.is_extended_real for end in (low, high)) or not holds(
        sp.Lt(low, high), {}
    ):
        raise InputError(
            f"a support runs from a real number up to a larger one, and not from {low} to {high}"
        )
    return low, high
