"""An expression evaluated with its derivative in x.

One program serves real balls, arrays of them, complex boxes and `Range`s. On a complex box a result is finite
only if the function is analytic there.
"""

import operator
from collections.abc import Callable
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np
import sympy as sp
from flint import acb, acb_poly, arb, arb_poly, ctx

from spiketheory.arithmetic.balls import constant
from spiketheory.arithmetic.program import Program, Step
from spiketheory.arithmetic.rationals import as_flint
from spiketheory.errors import InputError
from spiketheory.noise.expressions.interval_bounds import Range
from spiketheory.noise.expressions.scaled_functions import Scaled
from spiketheory.noise.expressions.structure import Coefficients, coefficients, varies

Scalar = Any
"""An `arb`, an object array of them, an `acb` or a `Range`."""

Dual = tuple[Scalar, ...]
"""A value and its derivative in x."""

_PLACE = sp.Dummy("place")
"""The programs' argument: x as an origin and an offset."""

_ZERO = arb(0)

FROZEN_BEYOND = arb(2) ** 80
"""A sine of a real ball this large is taken at phase 1. Only the probes of a tail's decay go so far."""


@lru_cache(maxsize=2048)
def duals(*exprs: sp.Expr) -> Callable[[Any, Scalar], tuple[Dual, ...]]:
    """The function from an origin and an offset to each expression's value and derivative."""
    program = Program(sp.Tuple(*exprs, sympify=False), [_PLACE], _step)
    return lambda *place: program(place)


def apply(name: str, value: Scalar, *arguments: Any) -> Scalar:
    """A method of balls, on any scalar."""
    if type(value) is np.ndarray:
        return np.fromiter(map(operator.methodcaller(name, *arguments), value), object, len(value))
    return getattr(value, name)(*arguments)


def _step(node: sp.Basic) -> Step:
    if isinstance(node, sp.Tuple):
        return (lambda *results: results), node.args
    if not varies(node):
        return (lambda: (constant(node), _ZERO)), ()
    terms = coefficients(node)
    if terms and (node.is_Add or len(terms) <= 3):  # a higher power of x − 1000 would cancel, if expanded
        return partial(_polynomial, terms), (_PLACE,)
    if node.is_Add:
        rest = [term for term in node.args if not coefficients(term)]
        polynomial = [term for term in node.args if coefficients(term)]
        return _add, [*rest, *([sp.Add(*polynomial)] if polynomial[1:] and rest[:1] else polynomial)]
    if node.is_Mul:
        return _multiply, node.args
    if node.is_Pow:
        return partial(_dual_power, raising(node.exp - 1), node.exp), (node.base,)
    if isinstance(node, Scaled) and not any(map(varies, node.args[:-1])):
        return partial(_chain, partial(_scaled, node.func, node.args[:-1])), node.args[-1:]
    if node.func not in _FUNCTIONS:
        raise InputError(f"{node.func.__name__} of x cannot be used in a density or a transform")
    return partial(_chain, _FUNCTIONS[node.func]), node.args


@lru_cache(maxsize=1024)
def _ball_polynomial(terms: Coefficients, bits: int) -> Any:
    return arb_poly([constant(term) for term in terms])


def _polynomial(terms: Coefficients, place: tuple[Any, Scalar]) -> Dual:
    """Re-expanded about the origin, so that a bound on a small offset is sharp."""
    origin, offset = place
    polynomial = _ball_polynomial(terms, ctx.prec)
    if origin:
        polynomial = polynomial(arb_poly([origin, 1]))
    return _evaluated(polynomial, offset), _evaluated(polynomial.derivative(), offset)


def _evaluated(polynomial: Any, offset: Scalar) -> Scalar:
    if polynomial.degree() < 1:
        return polynomial[0]
    if type(offset) is np.ndarray:
        return np.fromiter(polynomial.evaluate(offset.tolist(), "iter"), object, len(offset))
    if type(offset) is Range:
        return reduce(lambda total, term: offset * total + term, reversed(polynomial.coeffs()))
    return (acb_poly(polynomial) if type(offset) is acb else polynomial)(offset)


def _add(*terms: Dual) -> Dual:
    value, slope = terms[0]
    for term in terms[1:]:
        value, slope = value + term[0], (slope if term[1] is _ZERO else slope + term[1])
    return value, slope


def _multiply(*factors: Dual) -> Dual:
    value, slope = factors[0]
    for factor in factors[1:]:
        own = factor[1] * value
        value, slope = factor[0] * value, (own if slope is _ZERO else factor[0] * slope + own)
    return value, slope


@lru_cache(maxsize=256)
def raising(power: sp.Expr) -> Callable[[Scalar], Scalar]:
    """The function that raises to a constant power."""
    if power.is_Integer:
        whole = abs(int(power))
        if power < 0:
            return lambda base: 1 / base if whole == 1 else (1 / base) ** whole
        return lambda base: base if whole == 1 else _whole_power(base, whole)
    is_negative = bool(power.is_negative)

    def rooted(base: Scalar) -> Scalar:
        if type(base) is Range:
            root = base ** (abs(as_flint(power)) if power.is_Rational else abs(constant(power)))
            return 1 / root if is_negative else root
        if type(base) is not acb:
            return base ** constant(power)
        if power.is_Rational and power.q == 2:  # a box's power, unlike its root, soon takes in zero
            root = base.rsqrt(analytic=True) if is_negative else base.sqrt(analytic=True)
            return root ** abs(power.p)
        return base.pow(constant(power), analytic=True)

    return rooted


def _whole_power(base: Scalar, power: int) -> Scalar:
    """Arb's power of a real ball that holds zero is NaN, and that of a complex one is not."""
    return (acb(base) ** power).real if type(base) is arb and base.contains(0) else base**power


def _dual_power(lowered: Callable[[Scalar], Scalar], power: sp.Expr, base: Dual) -> Dual:
    return raising(power)(base[0]), lowered(base[0]) * constant(power) * base[1]


def _chain(function: Callable[[Scalar], Dual], inner: Dual) -> Dual:
    value, slope = function(inner[0])
    return value, slope * inner[1]


def _sine_and_cosine(z: Scalar) -> Dual:
    if type(z) is np.ndarray:
        return apply("sin", z), apply("cos", z)
    pair: Dual = (arb(1) if type(z) is arb and abs(z) > FROZEN_BEYOND else z).sin_cos()
    return pair


def _cosine(z: Scalar) -> Dual:
    sine, cosine = _sine_and_cosine(z)
    return cosine, -sine


def _bell(z: Scalar) -> Scalar:
    return apply("exp", -(z**2)) * (2 / arb.pi().sqrt())


def _scaled(function: type[Scaled], others: tuple[sp.Expr, ...], z: Scalar) -> Dual:
    fixed = tuple(map(constant, others))

    def evaluate(*arguments: Scalar) -> Scalar:
        if type(z) is Range:
            return z.scaled(function, *arguments[:-1])
        return np.frompyfunc(function.enclose, len(arguments), 1)(*arguments)

    value = evaluate(*fixed, z)
    return value, function.slope(value, evaluate, constant, *fixed, z)


def _off_imaginary_cuts(z: Scalar) -> Scalar:
    return acb(arb.nan()) if type(z) is acb and z.real.contains(0) and not abs(z.imag) < 1 else z


def _asinh(z: Scalar) -> Dual:
    root = raising(sp.S.Half)(z**2 + 1)
    if type(z) is acb and not z.real.contains(0):  # Arb's own has no bound on a wide box
        sign = z.real.sgn()
        return (z * sign + root).log(analytic=True) * sign, 1 / root
    return apply("asinh", _off_imaginary_cuts(z)), 1 / root


_FUNCTIONS: dict[type, Callable[[Scalar], Dual]] = {
    sp.exp: lambda z: (apply("exp", z),) * 2,
    sp.log: lambda z: (z.log(analytic=True) if type(z) is acb else apply("log", z), 1 / z),
    sp.sin: _sine_and_cosine,
    sp.cos: _cosine,
    sp.tanh: lambda z: (t := apply("tanh", z), 1 - t**2),
    sp.atan: lambda z: (apply("atan", _off_imaginary_cuts(z)), 1 / (z**2 + 1)),
    sp.asinh: _asinh,
    sp.erf: lambda z: (apply("erf", z), _bell(z)),
    sp.erfc: lambda z: (apply("erfc", z), -_bell(z)),
    sp.Abs: lambda z: (abs(z), z.sgn()),  # these two are met on the real line alone, before it is cut
    sp.sign: lambda z: (z.sgn(), _ZERO),
}
"""Each function's value and derivative."""
