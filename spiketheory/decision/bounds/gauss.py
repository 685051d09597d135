"""Gauss's rule with a proved bound on its error, from the size of the integrand on an ellipse around the
range.

Arb has the same method, but it loses an exception that is raised in the integrand, as a time limit's is.
"""

import heapq
import math
from contextlib import suppress
from functools import lru_cache, partial
from itertools import count
from typing import Any

import sympy as sp
from flint import acb, arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.arithmetic.partial_values import Provided
from spiketheory.arithmetic.program import Program, Step
from spiketheory.errors import PrecisionError
from spiketheory.proof.calculus.smoothness import CUTS, MEROMORPHIC, has_cut

MOST_SEGMENTS = 6000
DEGREES = (2, 4, 6, 9, 13, 18, 24, 32, 48, 64, 96, 128)
ELLIPSES = (2, 4, 10, 40)
"""The sums of their half axes, for a range from −1 to 1."""

_Z = sp.Dummy("z")


class Integrand:
    """A function of a real variable. It raises `PrecisionError` if its analytic continuation is not known."""

    def __init__(self, f: sp.Expr, x: sp.Symbol):
        self.on_line = balls.program(f, [x])
        self._continued = Program(_continued(f, x), [x, _Z], _analytic_step)

    def integral(self, lower: arb, upper: arb, mass: arb, bits: int) -> Ball:
        """A ball around ∫ f, whose radius aims at 2^(−bits) of the `mass` or of the integral itself.

        The segment that is least known is tried first, and halved if no rule is good enough on it.
        """
        order, pending, total = count(), list[tuple[float, int, arb, arb, Ball]](), arb(0)

        def add(a: arb, b: arb) -> None:
            crude = self.on_line(a.union(b)) * (b - a)
            doubt = float((acb(crude).rad() + arb(2) ** -(10**9)).log()) if crude.is_finite() else math.inf
            heapq.heappush(pending, (-doubt, next(order), a, b, crude))

        add(lower, upper)
        for _ in range(MOST_SEGMENTS):
            tolerance = mass.max(abs(total).abs_lower()) * arb(2) ** -bits
            if not pending or (pending[0][4].is_finite() and acb(pending[0][4]).rad() <= tolerance):
                break
            *_, a, b, _ = heapq.heappop(pending)
            if (value := self._by_rule(a, b, tolerance, bits)) is not None:
                total += value
            elif not b - a > (upper - lower) * arb(2) ** -(bits + 80):
                raise PrecisionError("the integrand could not be bounded on its whole range")
            else:
                add(a, middle := ((a + b) / 2).mid())
                add(middle, b)
        if not (total := sum((segment[4] for segment in pending), total)).is_finite():
            raise PrecisionError("the integrand could not be bounded on its whole range")
        return total

    def _by_rule(self, a: arb, b: arb, tolerance: arb, bits: int) -> Ball | None:
        """With n nodes, the error on [−1, 1] is at most 64 M/(15 (ρ² − 1) ρ^(2n − 2)), if |f| ≤ M on the
        ellipse.
        """
        centre, half, best = (a + b) / 2, (b - a) / 2, None
        for rho in ELLIPSES:
            box = acb(
                centre + half * arb(0, (rho + 1 / rho) * 0.5001), half * arb(0, (rho - 1 / rho) * 0.5001)
            )
            if not (size := abs(self._continued(box.real, box))).is_finite():
                break
            scale = (64 * size * half / (15 * (rho**2 - 1))).abs_upper()
            errors = ((n, scale / arb(rho) ** (2 * n - 2)) for n in DEGREES if n <= bits // 2 + 10)
            with suppress(StopIteration):
                found = next(pair for pair in errors if pair[1] <= tolerance)
                best = found if best is None or found[0] < best[0] else best
        if best is None:
            return None
        value = half * sum(
            weight * self.on_line(centre + half * node) for node, weight in _rule(best[0], ctx.prec)
        )
        error = arb(0, best[1].abs_upper())
        return value + (acb(error, error) if isinstance(value, acb) else error) if value.is_finite() else None


@lru_cache(maxsize=128)
def _rule(degree: int, bits: int) -> list[tuple[arb, arb]]:
    return [arb.legendre_p_root(degree, k, weight=True) for k in range(degree)]


class _Chosen(sp.Function):
    """Values, each followed by a condition in the real variable. It is NaN unless the choice is certain."""


class _OffCut(sp.Function):
    """Its first argument, unless the second meets the ray from −∞ to 0."""


def _continued(f: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """In the complex variable, with each choice at a kink still made by the real one."""
    if f == x or not f.has(x):
        return _Z if f == x else f
    if isinstance(f, sp.Piecewise):
        return _Chosen(*(part for value, holds in f.args for part in (_continued(value, x), holds)))
    parts, u = [_continued(part, x) for part in f.args], f.args[-1]
    if isinstance(f, sp.Max | sp.Min):
        wins = sp.Gt if isinstance(f, sp.Max) else sp.Lt
        beats = [
            sp.And(*(wins(a, b, evaluate=False) for b in f.args if b != a), evaluate=False) for a in f.args
        ]
        return _Chosen(*(part for pair in zip(parts, beats, strict=True) for part in pair))
    if isinstance(f, sp.Abs | sp.sign) and not u.has(sp.I):
        size = parts[0] if isinstance(f, sp.Abs) else sp.S.One
        return _Chosen(size, sp.Gt(u, 0, evaluate=False), -size, sp.Lt(u, 0, evaluate=False))
    if isinstance(f, sp.floor | sp.ceiling):
        return _Chosen(f, sp.Eq(f, f, evaluate=False))  # a ball equals itself only if it is one number
    if isinstance(f, sp.erfcinv) or (
        isinstance(f, sp.zeta | sp.polygamma) and f.args[1:] and f.args[isinstance(f, sp.zeta)].has(x)
    ):
        raise PrecisionError(f"there is no error bound for an integral of {f.func.__name__}")
    same = f.func(*parts, evaluate=False) if f.is_Add or f.is_Mul or f.is_Pow or f.is_Function else f
    if f.is_Pow and not f.exp.is_Integer and f.base.has(x):
        return _OffCut(same, parts[0])
    if f.func in CUTS and has_cut(f) and not any(part.has(x) for part in f.args[:-1]):
        return _OffCut(same, CUTS[f.func](parts[-1]))
    entire = isinstance(f, sp.besseli | sp.besselj | sp.hermite | sp.chebyshevt) and not has_cut(f)
    if f.is_Add or f.is_Mul or f.is_Pow or entire or isinstance(f, (*MEROMORPHIC, Provided)):
        return same
    raise PrecisionError(f"there is no error bound for an integral of {f.func.__name__}")


def _analytic_step(node: sp.Basic) -> Step:
    if isinstance(node, _Chosen | _OffCut):
        return _choose if isinstance(node, _Chosen) else _off_cut, node.args
    if node.is_Pow and node.exp.is_Integer:
        return partial(_raised, int(node.exp)), (node.base,)
    return balls.step(node)


def _raised(exponent: int, base: Ball) -> Ball:
    return acb(base) ** exponent if isinstance(base, acb) else (acb(base) ** exponent).real


def _choose(*pieces: Any) -> Ball:
    for value, holds in zip(pieces[::2], pieces[1::2], strict=True):
        if holds is not False:
            return value if holds else arb.nan()
    return arb.nan()


def _off_cut(value: Ball, u: Ball) -> Ball:
    return value if u.real > 0 or not u.imag.contains(0) else arb.nan()
