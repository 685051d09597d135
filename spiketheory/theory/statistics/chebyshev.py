"""JCL's Chebyshev coefficients τ_ℓ(f) = (1/π) ∫ T_ℓ(x/2) f(x)/√(4 − x²) dx over [−2, 2].

In this convention f(x) = τ_0 + 2 Σ τ_ℓ T_ℓ(x/2).
"""

from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral
from typing import Any

import sympy as sp
from flint import arb

from spiketheory.arithmetic import balls
from spiketheory.errors import InputError, PrecisionError
from spiketheory.formulas.evaluate import digits as precise
from spiketheory.formulas.reading.parsing import number, parse
from spiketheory.numerics.bernstein_ellipse import SingularError
from spiketheory.numerics.chebyshev_enclosures import Analytic, Coefficient
from spiketheory.numerics.functional import x
from spiketheory.theory.statistics.decomposition import decompose, tidy

__all__ = ["coefficients", "tau"]

HIGHEST_ORDER = 10_000


def tau(expr: sp.Expr | str, ell: int | sp.Expr) -> sp.Expr:
    """The coefficient τ_ℓ of a function that is analytic on [−2, 2], exactly.

    Rational functions, and polynomial multiples of their logarithms and of exponentials, have closed forms.
    Any other term stays an unevaluated ``tau(f, ℓ)``, which evaluates to any precision.

    Parameters
    ----------
    expr
        A SymPy expression or text. Its variable is the symbol named x, or else its only symbol. The result
        holds for all values of the other symbols that leave the function analytic on [−2, 2].
    ell
        A whole number, or a symbol that stands for one.

    Raises
    ------
    DomainError
        If the function is singular on [−2, 2].

    Examples
    --------
    >>> ell = sp.Symbol("ell", integer=True, positive=True)
    >>> tau("x^4", 2), tau("exp(x)", ell)
    (4, besseli(ell, 2))
    >>> tau("-log(1 - r*x + r^2)", ell)
    Piecewise((r**ell/ell, r**2 < 1), (1/(ell*r**ell), True))
    """
    order = number(ell)
    if order.is_number and not (order.is_Integer and 0 <= order <= HIGHEST_ORDER):
        raise InputError(f"ell must be a symbol or a whole number from 0 to {HIGHEST_ORDER}, not {ell}")
    expansion = decompose(function_of_x(expr))
    if order.is_number:
        return tidy(expansion[int(order)])
    general = tidy(expansion[order])
    first = ((tidy(expansion[k]), k) for k in range(expansion.degree + 1))
    exceptions = [(value, sp.Eq(order, k)) for value, k in first if value != tidy(general.subs(order, k))]
    return sp.Piecewise(*exceptions, (general, True))


def coefficients(expr: sp.Expr | str, count: int = 64, digits: int = 50) -> list[Any]:
    """The coefficients τ_0, ..., τ_(count − 1) of any function that is analytic on [−2, 2].

    Each is an mpmath number with `digits` right significant digits, however small it is, or exactly zero.

    Raises
    ------
    DomainError
        If the function is singular on [−2, 2].
    PrecisionError
        If some digit cannot be guaranteed.

    Examples
    --------
    >>> coefficients("exp(sin(x)^2)", count=3, digits=20)
    [2.1086641081434187002, 0, 0.32069289434118667385]
    """
    function, bits = function_of_x(expr), precise.bits_for(digits)
    if not isinstance(count, Integral) or not 1 <= count <= HIGHEST_ORDER:
        raise InputError(f"count must be a whole number from 1 to {HIGHEST_ORDER}, not {count!r}")
    if others := function.free_symbols - {x}:
        raise InputError(f"digits need a number for {', '.join(sorted(map(str, others)))}")
    zero, mirror = precise.from_ball(arb(0), digits), function.xreplace({x: -x})
    parity = 1 if mirror == function else 0 if mirror == -function else None
    zeros = [ell for ell in range(count) if ell % 2 == parity]
    values = dict.fromkeys(zeros, zero)
    analytic = Analytic(function)
    with suppress(SingularError, PrecisionError):  # exact algebra may do better, and says why if it cannot
        # The bound on the last coefficient tells how many bits cancel. An entire function may need more.
        working = bits + 32 + int(1.5 * count * analytic.ellipse.height)
        for attempt in range(5):
            with balls.precision(working << attempt):
                for ell, ball in enumerate(analytic.coefficients(count)):
                    if ell not in values and (value := precise.from_ball(ball, digits)) is not None:
                        values[ell] = value
            # A gap before a later coefficient may be a zero, and so may a tail that more bits do not find.
            doubtful = range(count if attempt else max(values.keys() - zeros, default=0))
            values |= {ell: zero for ell in doubtful if ell not in values and _is_zero(function, ell)}
            if len(values) == count:
                break
    return [
        values[k] if k in values else precise.evalf(decompose(function)[k], {}, digits) for k in range(count)
    ]


def _is_zero(function: sp.Expr, ell: int) -> bool:
    """Whether τ_ℓ vanishes term by term, or by a symmetry of the whole."""
    return bool(decompose(function)[ell] == 0 or Coefficient.of(function, ell) == 0)


def function_of_x(expr: sp.Expr | str, known: Iterable[sp.Symbol] = ()) -> sp.Expr:
    """A user's function, exactly, in the variable `x`. A symbol with a `known` name becomes that symbol."""
    named = {symbol.name: symbol for symbol in (*known, x)}
    function = parse(expr, {"e": sp.E} | named) if isinstance(expr, str) else number(expr)
    if not isinstance(function, sp.Expr):
        raise InputError(f"{expr!r} is a condition, not a function")
    symbols = function.free_symbols
    function = function.xreplace({symbol: named[symbol.name] for symbol in symbols if symbol.name in named})
    if x not in function.free_symbols and (unknown := function.free_symbols - set(named.values())):
        if len(unknown) > 1:
            raise InputError(f"name the variable x: the function has {', '.join(sorted(map(str, unknown)))}")
        function = function.xreplace({unknown.pop(): x})
    return function
