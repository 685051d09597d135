"""What a user may give as noise: a name from the catalogue, an expression in x, or a SciPy distribution."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from inspect import signature
from typing import Any

import sympy as sp

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.exact import exact_value, holds
from spiketheory.formulas.reading.parsing import number, parse
from spiketheory.noise.expressions.structure import x

LINE = (-sp.oo, sp.oo)
MOST_COMPONENTS = 16
_ROOT = sp.sqrt(3) / 2


@dataclass(frozen=True)
class Spec:
    """A density up to a factor, where its parameters meet the conditions."""

    expr: sp.Expr
    conditions: tuple[sp.Basic, ...] = ()
    support: tuple[sp.Expr, sp.Expr] = LINE
    name: str = ""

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
        return Spec(exact_value(self.expr, point), (), (low, high), f"{self.name} at {given}")


def _require(value: Any, name: str, condition: Callable[[sp.Expr], sp.Basic], words: str) -> sp.Basic:
    if not isinstance(value, sp.Expr) or value.has(x) or not value.is_real or condition(value) == sp.false:
        raise InputError(f"{name} must be {words}, and not {value}")
    return condition(value)


def _positive(value: Any, name: str) -> sp.Basic:
    return _require(value, name, lambda number: number > 0, "a positive number")


def _normal(mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
    return sp.exp(-((x - mean) ** 2) / (2 * variance))


def _bimodal(a: sp.Expr = _ROOT) -> Spec:
    limit = _require(a, "a", lambda a: a**2 < 1, "between -1 and 1")
    return Spec(_normal(a, 1 - a**2) + _normal(-a, 1 - a**2), (limit,))


def _student_t(nu: sp.Expr = sp.Symbol("nu", positive=True)) -> Spec:  # noqa: B008
    limit = _positive(nu, "nu")
    return Spec((1 + x**2 / nu) ** (-(nu + 1) / 2), (limit,))


def _generalized_normal(beta: sp.Expr = sp.Symbol("beta", positive=True)) -> Spec:  # noqa: B008
    limit = _positive(beta, "beta")
    return Spec(sp.exp(-(sp.Abs(x) ** beta)), (limit,))


def _gaussian_mixture(weights: Any, means: Any, scales: Any) -> Spec:
    lengths = {len(part) if isinstance(part, tuple) else 0 for part in (weights, means, scales)}
    if len(lengths) > 1 or not 0 < min(lengths) <= MOST_COMPONENTS:
        raise InputError(f"weights, means and scales must be lists of one length, up to {MOST_COMPONENTS}")
    limits = [_require(w, "a weight", lambda w: w >= 0, "zero or more") for w in weights]
    limits += [_require(m, "a mean", lambda _: sp.true, "a real number") for m in means]
    limits += [_positive(scale, "a scale") for scale in scales]
    terms = (w / s * _normal(m, s**2) for w, m, s in zip(weights, means, scales, strict=True))
    return Spec(sp.Add(*terms), tuple(limits))


CATALOGUE: dict[str, Callable[..., Spec]] = {
    "gaussian": lambda: Spec(sp.exp(-(x**2) / 2)),
    "sech": lambda: Spec(1 / sp.cosh(sp.pi * x / 2)),
    "logistic": lambda: Spec(sp.exp(-x) / (1 + sp.exp(-x)) ** 2),
    "bimodal": _bimodal,
    "student_t": _student_t,
    "generalized_normal": _generalized_normal,
    "laplace": lambda: Spec(sp.exp(-sp.Abs(x))),
    "hyperbolic": lambda: Spec(sp.exp(-sp.sqrt(1 + x**2))),
    "gaussian_mixture": _gaussian_mixture,
}

NAMES = {"x": x, "e": sp.E}
"""The words of a typed function of x that are not parameters."""


def read(spec: object, support: object = None) -> Spec:
    """The density that a text or a SymPy expression means. Text may end in ``on [LOW, HIGH]``."""
    if isinstance(spec, str):
        text, *typed = re.split(r"\s+on\s+", " ".join(spec.split()), maxsplit=1)
        if typed and support is not None:
            raise InputError("the support is given twice")
        found, support = _from_text(text), typed[0] if typed else support
    elif isinstance(spec, sp.Expr):
        expr = function_of_x(spec)
        found = Spec(expr, name=str(expr))
    else:
        raise InputError(
            f"noise is a name, an expression in x or a SciPy distribution, not {type(spec).__name__}"
        )
    if support is not None and (ends := _support(support)) != LINE:
        found = replace(found, support=ends, name=f"{found.name} on [{ends[0]}, {ends[1]}]")
    if found.parameters and (not found.expr.has(x) or CATALOGUE.keys() & set(map(str, found.parameters))):
        if found.expr.is_Symbol:
            raise UnknownNameError.among("noise", found.expr.name, CATALOGUE)
        raise InputError(f"a density is one name or an expression in x, and {found.expr} is neither")
    return found


def function_of_x(expr: object) -> sp.Expr:
    """A user's expression, exactly and in the package's x. A symbol with no assumptions is positive."""
    if not isinstance(expr, sp.Expr):
        raise InputError(f"expected an expression in x, and got {expr}")
    if expr.has(sp.I, sp.nan, sp.zoo, sp.oo, -sp.oo):
        raise InputError(f"{expr} is not a real, finite function of x")
    plain = {s: sp.Symbol(s.name, positive=True) for s in expr.free_symbols if s.is_real is None}
    return number(expr).xreplace(plain | {s: x for s in expr.free_symbols if s.name == "x"})


@lru_cache(maxsize=256)
def _from_text(text: str) -> Spec:
    family = text.partition("(")[0].strip()
    if text in CATALOGUE:
        return replace(_member(text), name=text)
    if family in CATALOGUE and family != "sech":
        found = _with_positive_symbols(text, {family: partial(_member, family)})
        if not isinstance(found, Spec):
            raise InputError(f"{family} cannot be part of an expression: write its density in x")
        return replace(found, name=family if text.replace(" ", "") == f"{family}()" else text)
    return Spec(function_of_x(_with_positive_symbols(text, {})), name=text)


def _with_positive_symbols(text: str, functions: dict[str, Any]) -> Any:
    """What the text spells, if each parameter is positive."""
    found = parse(text, NAMES, functions=functions)
    symbols = getattr(found, "expr", found).free_symbols - {x}
    return (
        parse(text, NAMES | {s.name: sp.Symbol(s.name, positive=True) for s in symbols}, functions=functions)
        if symbols
        else found
    )


def _member(family: str, /, *arguments: Any, **named: Any) -> Spec:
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
