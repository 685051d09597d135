"""A heavy tail that oscillates: its integrals over whole periods are summed by Levin's transform."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import sympy as sp
from flint import arb

from spiketheory.arithmetic import balls
from spiketheory.noise.certified.budget import Budget, refusal
from spiketheory.noise.expressions.structure import coefficients, waves

Slab = Callable[[sp.Expr, sp.Expr, int], dict[str, Any]]
"""From two distances and a number of bits to the integrals between them."""


def period(exprs: Sequence[sp.Expr]) -> sp.Expr:
    """The common period of the sines and cosines."""
    angles = [coefficients(wave.args[0]) or () for expr in exprs for wave in waves(expr)]
    if any(len(angle) != 2 or not (angle[1] / angles[0][1]).is_Rational for angle in angles):
        raise refusal("a heavy tail oscillates, and has no period")
    return 2 * sp.pi / abs(angles[0][1] * reduce(sp.gcd, (angle[1] / angles[0][1] for angle in angles)))


def tail(slab: Slab, start: sp.Expr, step: sp.Expr, bits: int) -> dict[str, Any]:
    """The integrals from `start` on. The error is estimated by leaving out the last periods."""
    count, budget = bits // 4 + 4, Budget(bits)
    working = bits + int(count * math.log2(2 * (start / step + count)))  # the transform cancels this much
    terms = []
    for k in range(count):
        budget.check("summing the periods of a heavy tail")
        terms.append(slab(start + k * step, start + (k + 1) * step, working))
    with balls.precision(working):
        first, sums = balls.constant(start / step), {}
        for name in terms[0]:
            best, *rest = (_levin([term[name] for term in terms[: count - k]], first) for k in range(3))
            sums[name] = best + arb(0, sum((abs(other - best) for other in rest), arb(0)).upper())
    return sums


def _levin(terms: Sequence[Any], first: Any) -> Any:
    """The sum, if the remainder after the term at n is n times that term times a polynomial in 1/n."""
    order, partial, top, bottom = len(terms) - 1, arb(0), arb(0), arb(0)
    for k, term in enumerate(terms):
        weight = (-1) ** k * math.comb(order, k) * (first + k) ** (order - 2) / term
        partial += term
        top, bottom = top + weight * partial, bottom + weight
    return top / bottom
