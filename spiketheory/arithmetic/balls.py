"""Ball arithmetic: every result contains the true value, or is NaN.

Roots and logarithms are principal. A condition is True, False, or None when the balls cannot tell.
"""

import operator
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial, reduce
from itertools import repeat
from typing import Any, ClassVar

import sympy as sp
from flint import acb, arb, ctx
from sympy.codegen.cfunctions import expm1, log1p

from spiketheory.arithmetic.program import Program, Step, ordered_symbols
from spiketheory.arithmetic.rationals import as_flint
from spiketheory.errors import PrecisionError

Ball = Any
"""An `arb` or an `acb`."""

Point = Mapping[sp.Symbol, sp.Expr]
"""Exact values for symbols."""

_FLINT = threading.RLock()


class SelfEnclosing(sp.Function):
    """A SymPy function that brings its own rule for ball arithmetic."""

    certified: ClassVar[bool] = True
    """Whether the radius from `enclose` is a proved bound, and not an estimate."""

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        """A ball around the value at FLINT's working precision, or a NaN ball. Arguments are balls."""
        raise NotImplementedError


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Set FLINT's working precision. It is global, so other threads wait their turn."""
    with _FLINT:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


def enclosure(expr: sp.Basic, point: Point) -> Ball:
    """The ball around `expr` at an exact point, or the truth of a condition, at the working precision."""
    symbols, run = _compiled(expr)
    return run(*[constant(point[symbol]) for symbol in symbols])


def constant(value: sp.Expr) -> Ball:
    """The ball around an exact number, at the working precision."""
    return arb(as_flint(value)) if value.is_Rational else _constant(value, ctx.prec)


def program(expr: sp.Basic, symbols: Sequence[sp.Symbol]) -> Program:
    """`expr` as a function of balls."""
    return Program(expr, symbols, step)


def column_program(expr: sp.Basic, symbols: Sequence[sp.Symbol]) -> Program:
    """`expr` as a function of balls and of equally long lists of balls. What no list enters is done once."""
    return Program(expr, symbols, _column_step)


def is_certified(expr: sp.Basic) -> bool:
    """Whether every radius that enters `expr` is a proved bound."""
    return all(function.certified for function in expr.atoms(SelfEnclosing))


@lru_cache(maxsize=4096)
def _compiled(expr: sp.Basic) -> tuple[tuple[sp.Symbol, ...], Program]:
    symbols = ordered_symbols(expr)
    return symbols, program(expr, symbols)


@lru_cache(maxsize=4096)
def _constant(value: sp.Expr, bits: int) -> Ball:
    return enclosure(value, {})


def _principal(name: str) -> Callable[[Ball], Ball]:
    """A function that stays real while it can, and takes its principal complex value otherwise."""

    def apply(x: Ball) -> Ball:
        value = getattr(x, name)()
        return value if value.is_finite() or isinstance(x, acb) else getattr(acb(x), name)()

    return apply


_sqrt = _principal("sqrt")


def _integer_power(exponent: int, x: Ball) -> Ball:
    if exponent < 0:
        return 1 / _integer_power(-exponent, x)
    value = x**exponent
    return value if value.is_finite() or isinstance(x, acb) else (acb(x) ** exponent).real


def _power(x: Ball, y: Ball) -> Ball:
    value = x**y
    return value if value.is_finite() else acb(x) ** y


def _real(x: Ball) -> Ball:
    """The real part of a ball that may be real, and NaN for one that is not."""
    return x.real if x.imag.contains(0) else arb.nan()


def compare(relation: str, left: Ball, right: Ball) -> bool | None:
    """Whether a relation holds between two balls."""
    if relation in ("==", "!="):
        equal = True if left == right else False if left != right else None
        return equal if relation == "==" else _not(equal)
    holds, fails = _ORDER[relation]
    if type(left) is not arb or type(right) is not arb:
        left, right = _real(left), _real(right)
    return True if holds(left, right) else False if fails(left, right) else None


def _not(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _all(*truths: bool | None) -> bool | None:
    return False if False in truths else None if None in truths else True


def _any(*truths: bool | None) -> bool | None:
    return True if True in truths else None if None in truths else False


def _select(*pieces: Any) -> Ball:
    """The first piece whose condition holds, joined with the earlier ones that might."""
    if pieces[1]:
        return pieces[0]
    if pieces[1] is False and len(pieces) > 2:
        return _select(*pieces[2:])
    possible = []
    for value, holds in zip(pieces[::2], pieces[1::2], strict=True):
        if holds is not False:
            possible.append(value)
        if holds:
            mixed = any(isinstance(ball, acb) for ball in possible)
            return reduce(lambda x, y: x.union(y), map(acb, possible) if mixed else possible)
    return arb.nan()


def _with_order(name: str, order: Ball, x: Ball) -> Ball:
    return _plain(getattr(acb(x), name)(order))


def _on_complex(name: str, x: Ball) -> Ball:
    return _plain(getattr(acb(x), name)())


def _plain(value: Ball) -> Ball:
    """A complex ball as a real one, if it is exactly real."""
    return value.real if value.imag.is_zero() else value


_ORDER = {
    "<": (operator.lt, operator.ge),
    "<=": (operator.le, operator.gt),
    ">": (operator.gt, operator.le),
    ">=": (operator.ge, operator.lt),
}
_CONSTANTS: dict[sp.Basic, Callable[[], Any]] = {
    sp.pi: arb.pi,
    sp.E: arb.const_e,
    sp.EulerGamma: arb.const_euler,
    sp.Catalan: arb.const_catalan,
    sp.I: lambda: acb(0, 1),
    sp.oo: arb.pos_inf,
    -sp.oo: arb.neg_inf,
    sp.zoo: arb.nan,
    sp.nan: arb.nan,
    sp.true: lambda: True,
    sp.false: lambda: False,
}
_SAME_NAME = (
    "exp log sin cos tan cot sec csc asin acos atan sinh cosh tanh coth sech csch asinh acosh atanh "
    "erf erfc erfi gamma"
)
OPERATIONS: dict[type, Callable[..., Any]] = {
    **{getattr(sp, name): _principal(name) for name in _SAME_NAME.split()},
    log1p: _principal("log1p"),
    expm1: _principal("expm1"),
    sp.Add: lambda *terms: reduce(operator.add, terms),
    sp.Mul: lambda *factors: reduce(operator.mul, factors),
    sp.Pow: _power,
    sp.erfcinv: lambda x: _real(x).erfcinv(),
    sp.zeta: lambda *arguments: _plain(acb(arguments[0]).zeta(*arguments[1:])),
    **{
        function: partial(_on_complex, name)
        for function, name in {
            sp.airyai: "airy_ai",
            sp.airybi: "airy_bi",
            sp.loggamma: "lgamma",
            sp.LambertW: "lambertw",
            sp.Si: "si",
            sp.Ei: "ei",
        }.items()
    },
    sp.airyaiprime: lambda x: _plain(acb(x).airy_ai(derivative=1)),
    sp.airybiprime: lambda x: _plain(acb(x).airy_bi(derivative=1)),
    sp.polygamma: partial(_with_order, "polygamma"),
    sp.hermite: partial(_with_order, "hermite_h"),
    sp.chebyshevt: partial(_with_order, "chebyshev_t"),
    sp.bessely: partial(_with_order, "bessel_y"),
    sp.polylog: partial(_with_order, "polylog"),
    sp.Abs: abs,
    sp.re: lambda x: x.real,
    sp.im: lambda x: x.imag,
    sp.arg: lambda x: acb(x).arg() if abs(x) > 0 else arb.nan(),
    sp.conjugate: lambda x: acb(x).conjugate(),
    sp.sign: lambda x: x.sgn(),
    sp.floor: lambda x: _real(x).floor(),
    sp.ceiling: lambda x: _real(x).ceil(),
    sp.atan2: lambda y, x: arb.atan2(_real(y), _real(x)) if abs(x) + abs(y) > 0 else arb.nan(),
    sp.Max: lambda *xs: reduce(arb.max, map(_real, xs)),
    sp.Min: lambda *xs: reduce(arb.min, map(_real, xs)),
    sp.factorial: lambda n: (n + 1).gamma(),
    sp.binomial: lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
    sp.besseli: partial(_with_order, "bessel_i"),
    sp.besselj: partial(_with_order, "bessel_j"),
    sp.besselk: partial(_with_order, "bessel_k"),
    sp.KroneckerDelta: lambda i, j: _select(arb(1), compare("==", i, j), arb(0), True),
    sp.And: _all,
    sp.Or: _any,
    sp.Not: _not,
}
"""How each kind of node is computed from the balls of its arguments."""


def step(node: sp.Basic) -> Step:
    """How one node is computed from balls."""
    if node.is_Rational:
        return partial(arb, as_flint(node)), ()
    if node.is_Float:
        return step(sp.Rational(node))
    if node in _CONSTANTS:
        return _CONSTANTS[node], ()
    if node.is_Pow and node.exp.is_Integer:
        return partial(_integer_power, int(node.exp)), (node.base,)
    if node.is_Pow and node.exp.is_Rational and node.exp.q == 2:
        halves = node.exp.p
        return (_sqrt if halves == 1 else lambda x: _integer_power(halves, _sqrt(x))), (node.base,)
    if node.is_Relational:
        return partial(compare, node.rel_op), node.args
    if isinstance(node, sp.Piecewise):
        return _select, [part for piece in node.args for part in piece]
    if isinstance(node, SelfEnclosing):
        return node.enclose, node.args
    if isinstance(node, sp.Or):
        return _any, node.args
    if node.func in OPERATIONS:
        return OPERATIONS[node.func], node.args
    raise PrecisionError(f"ball arithmetic has no rule for {node.func.__name__}")


def _column_step(node: sp.Basic) -> Step:
    operation, operands = step(node)
    if isinstance(node, SelfEnclosing):  # costly, and a sweep repeats its arguments
        return lambda *parts: _mapped(partial(_remembered, {}, operation), *parts), operands
    if not (node.is_Add or node.is_Mul):
        return partial(_mapped, operation), operands
    pairwise = partial(_mapped, operator.add if node.is_Add else operator.mul)
    return lambda *parts: reduce(pairwise, sorted(parts, key=lambda part: type(part) is list)), operands


def _mapped(operation: Callable[..., Any], *arguments: Any) -> Any:
    if list not in map(type, arguments):
        return operation(*arguments)
    return list(map(operation, *(part if type(part) is list else repeat(part) for part in arguments)))


def _remembered(known: dict[Any, Ball], operation: Callable[..., Ball], *arguments: Ball) -> Ball:
    if (key := tuple(argument.repr() for argument in arguments)) not in known:
        known[key] = operation(*arguments)
    return known[key]
