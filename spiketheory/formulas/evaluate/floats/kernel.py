"""From a SymPy expression to a function that computes it in floats, and says where the result is right."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial, reduce
from operator import and_, methodcaller, mul, neg, or_
from typing import Any

import sympy as sp
from sympy.codegen.cfunctions import log1p

from spiketheory.arithmetic.program import Program, Step
from spiketheory.arithmetic.special_function import Special
from spiketheory.formulas.evaluate.floats.arithmetics import (
    DOUBLE,
    ELEMENTARY,
    FLOAT64_ONLY,
    Arithmetic,
    nearest_constant,
)
from spiketheory.formulas.evaluate.floats.bounds import ErrorBound
from spiketheory.formulas.evaluate.floats.intervals import HUGE, TINY, Interval
from spiketheory.formulas.evaluate.floats.listing import Listing, Variable
from spiketheory.formulas.evaluate.floats.rounded import LINEAR, TOLERANCE, Rounded, all_of, through

Box = tuple[Interval | None, ...]
"""An interval for each argument, or None for one that is complex."""

FUNCTION_ROUNDINGS = 4
"""The error allowed for an elementary function, in roundings. A complex one has twice as many."""

SCIPY_ROUNDINGS = 20
"""The same for one of SciPy's, besides the effect of one rounding of its argument, which erfc needs."""

_UNIT = sp.Dummy("unit")
"""Stands for the number 1 of the listing being written, through which constants find that listing."""


class Kernel:
    """Generates ``kernel(*symbols) -> (value, trusted)``.

    A point is trusted when `conditions` surely hold there and its error bound is within `TOLERANCE`.
    """

    def __init__(self, expr: sp.Expr, conditions: Sequence[sp.Basic], symbols: Sequence[sp.Symbol]):
        self._named: dict[Any, str] = {}
        self._arity = len(symbols)
        self._program = self._lower(sp.Tuple(_with_log1p(expr), *conditions), symbols)
        self.function = cache(self._function)

    def _function(self, arithmetic: Arithmetic, box: Box) -> Callable[..., Any]:
        """The kernel, for arguments that lie in the box."""
        listing = Listing(arithmetic.eps)
        arguments = [listing.let(f"x{i}", interval) for i, interval in enumerate(box)]
        result, *conditions = self._program(*map(Rounded.given, (listing.number(1.0), *arguments)))
        trusted = all_of([result.accurate(), *(holds.value & holds.sound for holds in conditions)])
        return arithmetic.compile(listing.source(arguments, (result.value, trusted)), self._named)

    def unchecked(self, special: Callable[[Any], Any]) -> Callable[..., Any]:
        """The values alone on real arrays, with no bound on their error. `special` gives each `Special`."""
        listing = Listing(0.0)
        arguments = [listing.let(f"x{i}", Interval(defined=False)) for i in range(self._arity)]
        result, *_ = self._program(*map(Rounded.given, (listing.number(1.0), *arguments)))
        return replace(DOUBLE, special=special).compile(
            listing.source(arguments, [result.value]), self._named
        )

    def _lower(self, expr: sp.Basic, symbols: Sequence[sp.Symbol]) -> Program:
        return Program(expr, (_UNIT, *symbols), self._step)

    def _name(self, thing: sp.Expr | type[Special]) -> str:
        """What the code calls a constant or a special function."""
        return self._named.setdefault(thing, f"c{id(thing)}")

    def _step(self, node: sp.Basic) -> Step:
        if isinstance(node, sp.Tuple):
            return lambda *parts: parts, node.args
        if isinstance(node, sp.And | sp.Or):
            return lambda *parts: reduce(and_ if isinstance(node, sp.And) else or_, parts), node.args
        if isinstance(node, sp.Not | sp.ITE | sp.Xor) and (plain := node.to_nnf()) != node:
            return lambda truth: truth, [plain]
        if node.is_Relational:
            return lambda left, right: left.compare(node.rel_op, right), node.args
        if not isinstance(node, sp.Expr):
            return partial(_truth, node), [_UNIT]
        if not node.free_symbols:
            return self._constant(node), [_UNIT]
        if node.is_Add:
            return _sum(node)
        if node.is_Mul or (node.is_Pow and node.exp.is_Rational and node.exp < 0):
            return _product(node)
        if node.is_Pow and node.exp.is_Rational and node.exp.q <= 2 and node.exp <= 32:
            return _power(node.base, node.exp)
        if isinstance(node, sp.Piecewise):
            pieces = [part for piece, condition in node.args for part in (condition, piece)]
            return _piecewise, [*pieces, sp.nan]
        if isinstance(node, sp.Max | sp.Min):
            parts = sorted(node.args, key=lambda part: part.is_number)
            return lambda *parts: reduce(lambda x, y: x.extreme(node.func.__name__, y), parts), parts
        if node.func in _PROJECTIONS and not (isinstance(node, sp.sign) and _is_complex(node)):
            return _PROJECTIONS[node.func], node.args
        if node.is_Pow or isinstance(node, ELEMENTARY + FLOAT64_ONLY):
            return partial(self._elementary, node, self._slopes(node)), node.args
        if isinstance(node, Special):
            return partial(self._special, node, self._slopes(node)), node.args
        return self._constant(sp.nan), [_UNIT]  # left to ball arithmetic

    def _constant(self, node: sp.Expr) -> Callable[[Rounded], Rounded]:
        value = nearest_constant(node)
        exact, interval = _is_binary(node), None
        held = exact or TINY < abs(value) < HUGE  # float64 may hold the result, and not this
        if not isinstance(value, complex):
            interval = Interval(value, value) if exact else Interval.around(value)
            interval = interval if held and math.isfinite(value) else Interval(defined=False)

        def constant(unit: Rounded) -> Rounded:
            listing = unit.value.listing
            number = Rounded.given(
                listing.let(self._name(node), interval), 0.0 if exact else 1.2 * listing.eps
            )
            return replace(number, sound=listing.truth(held), verdict=listing.truth(held))

        return constant

    def _slopes(self, node: sp.Expr) -> Callable[[int, Sequence[Rounded]], Variable]:
        """A function's derivative in one argument, as a variable of the code."""
        dummies = [sp.Dummy(complex=True) if _is_complex(a) else sp.Dummy(real=True) for a in node.args]

        @lru_cache
        def program(index: int) -> Program:
            call = node.func(*dummies, evaluate=False)
            return self._lower(call.diff(dummies[index]), dummies)

        def slope(index: int, arguments: Sequence[Rounded]) -> Variable:
            values = [argument.value for argument in arguments]  # taken as exact, which ends the recursion
            listing = values[0].listing
            with listing.exactly():
                result: Rounded = program(index)(*map(Rounded.given, (listing.number(1.0), *values)))
            return result.value

        return slope

    def _elementary(self, node: sp.Expr, slope: Callable[..., Variable], *arguments: Rounded) -> Rounded:
        """Each argument's error passes through the derivative in it."""
        name, (first, *others) = "power" if node.is_Pow else node.func.__name__, arguments
        value, sound = first.call(name, *(other.value for other in others), principal=_is_complex(node))
        eps = first.eps
        own, cast = FUNCTION_ROUNDINGS * eps * (1 if value.interval else 2), 0.0
        if eps and isinstance(node, FLOAT64_ONLY):
            own, cast = SCIPY_ROUNDINGS * DOUBLE.eps, DOUBLE.eps
        if node.is_Pow and not value.interval:
            cast = 3 * eps  # a complex power is exp(y log z), whose error grows with y log z
        elif node.is_Pow and _is_binary(node.exp):
            return first.raised(value, sound, float(node.exp), own)
        errors = []
        for index, argument in enumerate(arguments):
            argument = replace(argument, relative=argument.relative + cast)
            if name in ("log", "atan2") or (name == "power" and index == 0):
                sound &= argument.within(LINEAR)
            else:
                sound &= argument.sound & argument.absolute.within(LINEAR, value.listing.number(1.0))
            if (gain := _gain(node, argument.value)) < 2:
                own, argument = own + gain * argument.relative, replace(argument, relative=0.0)
            if name == "log" and argument.relative:
                errors.append(ErrorBound(argument.relative) + argument.absolute / argument.value)
            elif error := argument.error:
                errors.append(error * slope(index, arguments))
        return through(value, sound, own, errors)

    def _special(self, node: Special, slope: Callable[..., Variable], *arguments: Rounded) -> Rounded:
        """A function with a derivative is taken as backward stable. Any other must meet the tolerance."""
        listing = arguments[0].value.listing
        value = listing.call(self._name(type(node)), *(argument.value for argument in arguments), real=False)
        if not listing.eps or type(node).fdiff is sp.Function.fdiff:
            own, errors = TOLERANCE / 2 if listing.eps else 0.0, []
            sound = all_of([argument.within(TOLERANCE) for argument in arguments])
        else:
            own, sound = FUNCTION_ROUNDINGS * listing.eps, all_of([argument.sound for argument in arguments])
            errors = [
                (a.error + ErrorBound(own) * a.value) * slope(i, arguments) for i, a in enumerate(arguments)
            ]
        return replace(through(value, sound, own, errors), side=sound)


_PROJECTIONS: dict[Any, Callable[..., Rounded]] = {
    sp.re: methodcaller("part", "real"),
    sp.im: methodcaller("part", "imag"),
    sp.Abs: abs,
    sp.sign: methodcaller("signum"),
}


def _truth(condition: sp.Basic, unit: Rounded) -> Rounded:
    """True, false, or a kind of condition that is left to exact arithmetic."""
    listing = unit.value.listing
    truth = Rounded.given(listing.truth(condition == sp.true))
    return replace(truth, sound=listing.truth(condition in (sp.true, sp.false)))


def _sum(node: sp.Add) -> Step:
    terms = sorted(node.args, key=lambda term: term.could_extract_minus_sign())
    minus = [term.could_extract_minus_sign() for term in terms]

    def add(total: Rounded, *others: Rounded) -> Rounded:
        total = -total if minus[0] else total
        for term, subtract in zip(others, minus[1:], strict=True):
            total = total - term if subtract else total + term
        return total

    return add, [-term if negative else term for term, negative in zip(terms, minus, strict=True)]


def _product(node: sp.Expr) -> Step:
    """A product with at most one division. Its constant comes last, so that c·x·y can reuse x·y."""
    constant, rest = node.as_independent(*node.free_symbols, as_Add=False)
    factors = sorted(sp.Mul.make_args(rest), key=_is_complex)
    below = [sp.Pow(f.base, -f.exp) for f in factors if f.is_Pow and f.exp.is_Rational and f.exp < 0]
    above = [f for f in factors if not (f.is_Pow and f.exp.is_Rational and f.exp < 0)]
    if constant != 1 and above:
        return (neg, [rest]) if constant == -1 else (mul, [constant, rest])
    above = above or [constant]

    def multiply(*parts: Rounded) -> Rounded:
        top = reduce(mul, parts[: len(above)])
        return top / reduce(mul, parts[len(above) :]) if below else top

    return multiply, [*above, *below]


def _power(base: sp.Expr, exponent: sp.Rational) -> Step:
    if exponent == sp.S.Half:
        return methodcaller("root", _is_complex(base)), [base]
    part = exponent // 2 if exponent.q == 1 else exponent // 1
    return mul, [
        base if power == 1 else sp.Pow(base, power, evaluate=False) for power in (part, exponent - part)
    ]


def _piecewise(condition: Rounded, piece: Rounded, *rest: Rounded) -> Rounded:
    return condition.choose(piece, _piecewise(*rest) if len(rest) > 1 else rest[0])


def _gain(node: sp.Expr, argument: Variable) -> float:
    """A bound on the factor by which a function magnifies its argument's relative error."""
    if isinstance(node, log1p) and argument.interval and argument.interval.low > -1:
        return 1 / (1 + min(argument.interval.low, 0.0))
    return 1.0 if isinstance(node, sp.atan | sp.tanh | sp.asinh | sp.erf) and argument.interval else math.inf


def _is_binary(number: sp.Expr) -> bool:
    """Whether float64 holds it exactly."""
    if not number.is_Rational:
        return number in (sp.oo, -sp.oo)
    return bool(abs(number.p) <= 2**53 and number.q.bit_count() == 1 and number.q < 2**900)


@lru_cache(maxsize=4096)
def _is_complex(expr: sp.Expr) -> bool:
    """Whether a complex number can enter. Where none can, a root of a negative number is left to balls."""
    if isinstance(expr, sp.re | sp.im | sp.Abs):
        return False
    if expr.is_number:
        return isinstance(nearest_constant(expr), complex)
    return not expr.is_real if expr.is_Symbol else any(map(_is_complex, expr.args))


def _with_log1p(expr: sp.Expr) -> sp.Expr:
    """log(1 + x) as log1p(x) for real x, which saves the most common trips to higher precision."""
    return expr.replace(
        lambda node: (
            isinstance(node, sp.log) and node.args[0].as_coeff_Add()[0] == 1 and not _is_complex(node)
        ),
        lambda node: log1p(node.args[0] - 1),
    )
