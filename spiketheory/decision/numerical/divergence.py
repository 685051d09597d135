"""Whether a series or an integral of numbers diverges, by comparing it with one that does."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import sympy as sp
from flint import arb

from spiketheory.arithmetic import balls
from spiketheory.decision.bounds.majorants import Tail, Y
from spiketheory.decision.search.landmarks import breakpoints, divisors
from spiketheory.errors import PrecisionError
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.analysis import Analysis
from spiketheory.proof.calculus.asymptotics import Asymptotics
from spiketheory.proof.calculus.limits import approach, with_waves_named
from spiketheory.proof.calculus.operators import OPERATORS, unpacked

FAR = 1024
MOST_PIECES = 20_000


def diverges(node: sp.Expr) -> bool:
    """Whether that is proved. An integrand that is undefined on a whole interval has no integral either."""
    body, variable, lower, upper = unpacked(node)
    if body.has(*OPERATORS, sp.Lambda) or isinstance(node, sp.Product):
        return False
    with suppress(PrecisionError, TypeError):
        for end, side in _approaches(node, body, variable, *sorted([lower, upper])):
            near, x = Analysis({}).far()
            try:
                path = approach(end, side, x)
                f = near.settled(body.xreplace({variable: path}), x)
                if _too_large(near, f * path.diff(x), x, in_steps=isinstance(node, sp.Sum)):
                    return True
            except Undefined:
                return True
            except (Undecided, ValueError, RecursionError):
                continue
    return False


def may_hide_a_pole(node: sp.Integral) -> bool:
    """Whether a denominator is not shown to avoid zero between the integrand's known singular points.

    Quadrature steps over a pole at which the rest of the integrand is tiny.
    """
    body, x, *ends = unpacked(node)
    if body.has(*OPERATORS, sp.Lambda) or not all(end.is_comparable for end in ends):
        return False
    below = divisors(body)
    below += [sp.cos(*f.args) for f in body.atoms(sp.tan, sp.sec)]
    below += [sp.sin(*f.args) for f in body.atoms(sp.cot, sp.csc)]
    marks = [mark for mark in below if not (mark.is_rational_function(x) or mark.is_positive)]
    if not marks:
        return False
    lower, upper = sorted(ends)
    with balls.precision(200):
        pieces = list(pairwise([lower, *breakpoints(body, x, lower, upper), upper]))
        return not all(_avoids_zero(mark, x, a, b) for mark in marks for a, b in pieces)


def _avoids_zero(mark: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> bool:
    """By halving the range, whose ends are left out. An infinite end needs a bound on the whole tail."""
    ends = []
    try:
        for end, side in ((lower, 1), (upper, -1)):
            if end.is_infinite:
                Tail(FAR).size(1 / mark.xreplace({x: -side * Y}))
            ends.append(arb(-side * FAR) if end.is_infinite else balls.constant(end) + side * 1e-3)
        run, pieces = balls.program(mark, [x]), [ends]
    except PrecisionError:
        return False
    for _ in range(MOST_PIECES):
        if not pieces:
            return True
        a, b = pieces.pop()
        if not abs(run(a.union(b))) > 0:
            pieces += [[a, (a + b) / 2], [(a + b) / 2, b]]
    return False


def _approaches(
    node: sp.Expr, body: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr
) -> Iterator[tuple[sp.Expr, int]]:
    if isinstance(node, sp.Sum):
        if node.limits[-1][1] == lower and not body.has(sp.Piecewise, sp.floor, sp.ceiling):
            yield from ((end, 0) for end in (lower, upper) if end.is_infinite)
    elif lower != upper:
        near = breakpoints(body, x, sp.Max(lower, -FAR), sp.Min(upper, FAR))[:4]  # a wave's first poles
        for a, b in pairwise([lower, *sorted({*breakpoints(body, x, lower, upper), *near}), upper]):
            yield from ((a, 1), (b, -1))


def _too_large(near: Analysis, f: sp.Expr, x: sp.Symbol, *, in_steps: bool) -> bool:
    """At least as large as 1/(x log x), or a wave whose amplitude does not die away."""
    asymptotics = Asymptotics(near, x)
    if in_steps and (
        signs := [p for p in sp.Mul.make_args(f) if p.is_Pow and p.exp.has(x) and p.base.is_negative]
    ):
        return bool(asymptotics.limit(f.xreplace({p: (-p.base) ** p.exp for p in signs})) != 0)
    f, waves = with_waves_named(near, f, x)
    if not waves:
        return bool(asymptotics.limit(f * x * sp.log(x)) != 0)
    amplitude, wave = sp.factor_terms(f).as_independent(*waves, as_Add=False)
    rates = {w.args[0].diff(x) for w in waves.values()}
    if len(waves) > 1 or wave.has(x) or not wave.is_polynomial(*waves) or (rate := rates.pop()).has(x):
        return False
    if in_steps and not rate.is_Rational:  # only then do the integers visit every phase
        return False
    never_negative = wave.is_Pow and wave.base.is_Symbol and wave.exp.is_even and not in_steps
    return bool(asymptotics.limit(amplitude * (x if never_negative else 1)) != 0)
