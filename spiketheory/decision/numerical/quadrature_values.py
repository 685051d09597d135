"""Expressions that hold integrals and series, evaluated by the quadrature witness."""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial, reduce
from itertools import dropwhile
from typing import Any, Literal, NamedTuple

import mpmath
import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from spiketheory.arithmetic.balls import Point
from spiketheory.arithmetic.partial_values import Either, Provided
from spiketheory.arithmetic.program import Program, Step, ordered_symbols
from spiketheory.arithmetic.special_function import Special
from spiketheory.decision.search.landmarks import singular
from spiketheory.errors import PrecisionError
from spiketheory.formulas.evaluate.digits import evalf
from spiketheory.formulas.reading.parsing import number
from spiketheory.proof.calculus.limits import approach
from spiketheory.proof.calculus.operators import ACCUMULATIONS, OPERATORS, Limit, Slope
from spiketheory.proof.calculus.smoothness import substituted
from spiketheory.quadrature import integrals
from spiketheory.theory.symbols import x


class Tau(sp.Expr):
    """τ_ℓ(f) as its defining integral, (1/π) ∫ T_ℓ(x/2) f(x)/√(4 − x²) dx over [−2, 2].

    `f` is an expression in the catalogue's symbol x, and `ell` may be the index of a `Sum`.
    """

    is_commutative = True

    def __new__(cls, f: sp.Expr, ell: sp.Expr | int) -> "Tau":
        function = f if isinstance(f, sp.Lambda) else sp.Lambda(x, f)
        tau: Tau = super().__new__(cls, function, sp.sympify(ell, strict=True))
        return tau

    def _sympystr(self, printer: Any) -> str:
        return f"tau({printer._print(self.args[0].expr)}, {printer._print(self.args[1])})"

    def _latex(self, printer: Any) -> str:
        return rf"\tau_{{{printer._print(self.args[1])}}}\left({printer._print(self.args[0].expr)}\right)"


def needs_quadrature(expr: sp.Basic) -> bool:
    """Whether it holds an integral or a series."""
    return bool(expr.has(*ACCUMULATIONS, Tau))


class _Method(NamedTuple):
    digits: int
    rule: str


def value_at(
    expr: sp.Expr, point: Point, digits: int, rule: Literal["first", "second", "sizes"] = "first"
) -> Any:
    """The value at an exact point, to about `digits` digits. It is NaN where the expression is undefined.

    The second rule takes integrals by an unrelated method. "sizes" gives the rough size of what cancels in
    it.
    """
    symbols = ordered_symbols(expr)
    mp = _context(digits)
    try:
        value = _program(expr, symbols, _Method(digits, rule))(*(_number(point[s], digits) for s in symbols))
    except ZeroDivisionError:
        return mp.nan
    except (TypeError, ValueError, OverflowError, mp.NoConvergence):
        raise PrecisionError("quadrature cannot evaluate one of its functions") from None
    return mp.convert(value) if mp.isfinite(value) or expr.has(sp.oo, -sp.oo) else mp.nan


@cache
def _context(digits: int) -> Any:
    mp = mpmath.mp.clone()
    mp.dps = digits + integrals.GUARD_DIGITS + 3
    return mp


@lru_cache(maxsize=1024)
def _number(value: sp.Expr, digits: int) -> Any:
    mp = _context(digits)
    return mp.convert(evalf(value, {}, mp.dps))


@lru_cache(maxsize=1024)
def _program(expr: sp.Expr, symbols: tuple[sp.Symbol, ...], method: _Method) -> Program:
    return Program(expr, symbols, partial(_step, method))


def _function(
    body: sp.Expr, variable: sp.Symbol, others: Sequence[Any], method: _Method
) -> Callable[[Any], Any]:
    """The body as a function of one variable, given the values of its other symbols."""
    run = _program(body, (variable, *(s for s in ordered_symbols(body) if s != variable)), method)
    return lambda value: run(value, *others)


@lru_cache(maxsize=256)
def _coefficients(function: sp.Lambda, method: _Method, *others: Any) -> list[Any]:
    f = _function(function.expr, function.variables[0], others, method)
    return integrals.chebyshev_coefficients(_context(method.digits), f)


def _tau(function: sp.Lambda, method: _Method, ell: Any, *others: Any) -> Any:
    coefficients = _coefficients(function, method, *others)
    if method.rule == "sizes":
        return max(map(abs, coefficients)) if ell < len(coefficients) else 0
    return coefficients[int(ell)] if ell < len(coefficients) else 0


@lru_cache(maxsize=1024)
def _accumulate(kind: type, body: sp.Expr, variable: sp.Symbol, method: _Method, *values: Any) -> Any:
    (lower, upper, *others), mp = values, _context(method.digits)
    f = _function(body, variable, others, method)
    if kind is sp.Integral:
        is_loop = lower == 0 and mp.almosteq(upper, 2 * mp.pi) and _is_on_circle(body, variable)
        if is_loop and method.rule == "first" and (around := integrals.over_period(mp, f)) is not None:
            return around
        breaks = _breaks(body, variable, others, method)
        if method.rule == "sizes":
            return integrals.rough_size(mp, f, lower, upper, breaks)
        rules = integrals.SECOND_RULES if method.rule == "second" else integrals.RULES
        return integrals.integrate(mp, f, lower, upper, breaks, peaked=_may_peak(body, variable), rules=rules)
    if kind is sp.Product:
        return mp.exp(_accumulate(sp.Sum, sp.log(body, evaluate=False), variable, method, *values))
    if not all(mp.isinf(end) or mp.isint(end) for end in (lower, upper)):
        raise PrecisionError("the ends of a sum must be integers")
    total, breaks = mp.zero, list[Any]()
    if mp.isinf(upper - lower):
        if any(step.has(variable) for step in body.atoms(sp.floor, sp.ceiling)):
            raise PrecisionError("no bound was found on the tail of a series whose terms jump")
        breaks = _breaks(body, variable, others, method)
    if lower == -mp.inf:
        lower = min(upper + 1, 0)
        total = integrals.series(mp, lambda index: f(-index), int(1 - lower), [-place for place in breaks])
    if upper == mp.inf:
        return total + integrals.series(mp, f, int(lower), breaks)
    if upper - lower > integrals.MOST_TERMS:
        raise PrecisionError(f"a sum has more than {integrals.MOST_TERMS} terms")
    return total + mp.fsum(f(mp.mpf(index)) for index in range(int(lower), int(upper) + 1))


@lru_cache(maxsize=1024)
def _is_on_circle(body: sp.Expr, variable: sp.Symbol) -> bool:
    """Whether it is algebraic in exp(i t), so that it has the period 2π and no peak can hide."""
    turn, circle = sp.Dummy(), body.atoms(sp.exp)
    orders = {power: power.exp / (sp.I * variable) for power in circle if power.has(variable)}
    rest = body.xreplace({power: turn**order for power, order in orders.items() if order.is_Integer})
    return not (rest.has(variable) or _may_peak(rest, turn)) and not rest.has(sp.Function)


@lru_cache(maxsize=1024)
def _may_peak(body: sp.Expr, variable: sp.Symbol) -> bool:
    """Whether it can fall faster than a modest power, and so hide between the nodes of Gauss's rule."""
    steep = [power for power in body.atoms(sp.Pow) if not (power.exp.is_Rational and abs(power.exp) < 50)]
    steep += body.atoms(sp.exp, HyperbolicFunction, sp.erf, sp.erfc, sp.gamma, sp.besseli, sp.besselk)
    return any(node.has(variable) for node in steep)


def _breaks(body: sp.Expr, variable: sp.Symbol, others: Sequence[Any], method: _Method) -> list[Any]:
    """The places on or near the real line where the integrand may have a kink, a pole or a narrow peak."""
    mp, found = _context(method.digits), []
    symbols = tuple(symbol for symbol in ordered_symbols(body) if symbol != variable)
    for polynomial in _break_polynomials(body, variable):
        coefficients = list(
            dropwhile(operator.not_, (_program(c, symbols, method)(*others) for c in polynomial))
        )
        with suppress(mp.NoConvergence):
            usable = len(coefficients) > 1 and all(map(mp.isfinite, coefficients))
            roots = mp.polyroots(coefficients, maxsteps=200, extraprec=mp.prec) if usable else []
            found += [mp.re(root) for root in roots if abs(mp.im(root)) < 0.1 * max(1, abs(root))]
    return found


@lru_cache(maxsize=1024)
def _break_polynomials(body: sp.Expr, variable: sp.Symbol) -> list[list[sp.Expr]]:
    """Their coefficients: of what may vanish under the integrand, and of the slopes of its exponents."""
    marks = [
        *singular(body),
        *(f.args[0] for f in body.atoms(sp.cosh, sp.sech, sp.tanh, sp.erf, sp.erfc, sp.atan)),
    ]
    marks += [power.args[0].diff(variable) for power in body.atoms(sp.exp)]
    usable = (m for m in marks if m.free_symbols <= body.free_symbols and m.is_rational_function(variable))
    factors = {f.as_base_exp()[0] for m in usable for f in sp.Mul.make_args(sp.numer(sp.together(m)))}
    found = (
        sp.Poly(f, variable, domain="EX") for f in factors if f.has(variable) and f.is_polynomial(variable)
    )
    return [polynomial.all_coeffs() for polynomial in found if polynomial.degree() <= 8]


def _select(*pieces: Any) -> Any:
    return next((value for value, holds in zip(pieces[::2], pieces[1::2], strict=True) if holds), mpmath.nan)


def _power(base: Any, exponent: Any) -> Any:
    """NaN for a division by zero, which may lie in a piece that does not apply."""
    return base**exponent if base or exponent.real >= 0 else base * mpmath.nan


_OPERATIONS: dict[type, Callable[..., Any]] = {
    sp.Add: lambda *terms: reduce(operator.add, terms),
    sp.Mul: lambda *factors: reduce(operator.mul, factors),
    sp.Pow: _power,
    Provided: lambda value, *needs: value if all(map(mpmath.isfinite, needs)) else value * mpmath.nan,
    sp.Abs: abs,
    sp.Max: max,
    sp.Min: min,
    sp.And: lambda *truths: all(truths),
    **dict.fromkeys((sp.Or, Either), lambda *truths: any(truths)),
    sp.KroneckerDelta: lambda i, j: int(i == j),
    sp.Eq: operator.eq,
    sp.Ne: operator.ne,
    sp.Lt: operator.lt,
    sp.Le: operator.le,
    sp.Gt: operator.gt,
    sp.Ge: operator.ge,
}
_RENAMED = {"ceiling": "ceil", "conjugate": "conj", "LambertW": "lambertw", "Si": "si", "Ei": "ei"}


def _step(method: _Method, node: sp.Basic) -> Step:
    mp = _context(method.digits)
    if isinstance(node, Tau):
        function, ell = node.args
        return partial(_tau, function, method), (ell, *ordered_symbols(function))
    if isinstance(node, ACCUMULATIONS):
        *inner, (variable, lower, upper) = node.limits
        body = node.func(node.function, *inner) if inner else node.function
        others = [symbol for symbol in ordered_symbols(body) if symbol != variable]
        return partial(_accumulate, node.func, body, variable, method), (lower, upper, *others)
    if isinstance(node, Slope) and node.args[2] == 1:
        return partial(_slope, node.body, node.variable, method), (node.point, *ordered_symbols(node.args[0]))
    if type(node) is Limit and node.variable.is_real and not node.body.has(*OPERATORS, Tau):
        return partial(_limit, node, method), ordered_symbols(node)
    if isinstance(node, Limit | Slope):
        raise PrecisionError("no rule gives a derivative or a limit in it, and numbers cannot either")
    if node.is_Add and method.rule == "sizes" and (needs_quadrature(node) or node.has(Limit)):
        return lambda *terms: mp.fsum(terms, absolute=True), node.args
    if node in (sp.true, sp.false):
        return partial(bool, node), ()
    if node.is_Atom or (
        isinstance(node, Special)
        and node.is_number
        and not needs_quadrature(node)
        and node.func not in _OPERATIONS
    ):
        value = mp.nan if node in (sp.nan, sp.zoo) else _number(node, method.digits)
        return (lambda: value), ()
    if isinstance(node, sp.Piecewise):
        return _select, [part for piece in node.args for part in piece]
    if (
        isinstance(node, Special | sp.erfcinv | sp.airyaiprime | sp.airybiprime)
        and node.func not in _OPERATIONS
    ):
        return partial(_special, node, method), ordered_symbols(node)
    if isinstance(node, sp.chebyshevt):
        return lambda n, x: (mp.re if not mp.im(x) and mp.isint(n) else mp.convert)(
            mp.cos(n * mp.acos(x))
        ), node.args
    name = node.func.__name__
    if operation := _OPERATIONS.get(node.func) or getattr(mp, _RENAMED.get(name, name), None):
        return operation, node.args
    raise PrecisionError(f"quadrature has no rule for {name}")


def _slope(body: sp.Expr, variable: sp.Symbol, method: _Method, at: Any, *others: Any) -> Any:
    """By difference quotients on both sides, which must agree."""
    finer, mp = _Method(2 * method.digits + 10, method.rule), _context(method.digits)
    convert, step = _context(finer.digits).convert, mp.mpf(10) ** -(method.digits + 3)
    f = _function(body, variable, [convert(value) for value in others], finer)
    below, here, above = (f(convert(at) + side * step) for side in (-1, 0, 1))
    if not abs(above + below - 2 * here) <= step * 1e-10 * max(abs(above - below) / step, abs(here)):
        raise PrecisionError("the difference quotients on the two sides do not agree")
    return mp.convert((above - below) / (2 * step))


def _limit(node: Limit, method: _Method, *values: Any) -> Any:
    """The value that the body has at several places very near the point, if it has the same at all."""
    finer, mp, distance = _Method(30 * method.digits, method.rule), _context(method.digits), sp.Dummy()
    constants = (c for c in sp.preorder_traversal(node.body) if isinstance(c, sp.Expr) and c.is_number)
    if any(c and not 1e-20 < abs(c) < 1e20 for c in (*values, *(value_at(c, {}, 15) for c in constants))):
        raise PrecisionError("no rule finds a limit in it, and it has too large a scale for numbers")
    fine = _context(finer.digits)
    sides = [node.args[2]] if node.args[2] or node.point.is_infinite else [1, -1]
    bodies = [substituted(node.body, {node.variable: approach(node.point, s, distance)}) for s in sides]
    runs = [_program(body, (distance, *ordered_symbols(node)), finer) for body in bodies]

    def near(far: int) -> list[Any]:
        place = fine.mpf(far) if node.variable.is_integer else far * fine.euler  # on no wave's crest
        return [run(place, *map(fine.convert, values)) for run in runs]

    found = [value for far in (2 * 10**50, 2 * 10**50 + 1, 3**150 - 1, 7**120) for value in near(far)]
    size = max(abs(value) for value in (*found, *near(1009)))
    if not all(abs(value - found[-1]) <= size / 10**method.digits for value in found):
        raise PrecisionError("no rule finds a limit in it, and the values near that limit do not settle")
    return mp.convert(size if method.rule == "sizes" else found[-1])


def _special(node: Special, method: _Method, *values: Any) -> Any:
    mp = _context(method.digits)
    return mp.convert(evalf(node, dict(zip(ordered_symbols(node), map(number, values), strict=True)), mp.dps))
