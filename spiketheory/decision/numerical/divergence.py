"""Shows that a series or an integral of numbers diverges, by comparing it with one that does."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import sympy as sp

from spiketheory.decision.search.landmarks import breakpoints
from spiketheory.errors import PrecisionError
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.analysis import Analysis
from spiketheory.proof.calculus.asymptotics import Asymptotics
from spiketheory.proof.calculus.limits import approach, with_waves_named
from spiketheory.proof.calculus.operators import OPERATORS, unpacked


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


def _approaches(
    node: sp.Expr, body: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr
) -> Iterator[tuple[sp.Expr, int]]:
    if isinstance(node, sp.Sum):
        if node.limits[-1][1] == lower and not body.has(sp.Piecewise, sp.floor, sp.ceiling):
            yield from ((end, 0) for end in (lower, upper) if end.is_infinite)
    elif lower != upper:
        for a, b in pairwise([lower, *breakpoints(body, x, lower, upper), upper]):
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
