"""A function of Y as amplitudes times waves exp(i phase), whose tails are bounded by parts."""

from collections import defaultdict

import sympy as sp

from spiketheory.arithmetic.partial_values import Provided
from spiketheory.decision.bounds.majorants import Tail, Y


def by_phase(f: sp.Expr, tail: Tail) -> dict[sp.Expr, sp.Expr]:
    """The amplitude of each phase. The phase 0 holds all that does not oscillate."""
    tail.size(f)  # it is defined on the whole tail
    f = f.replace(Provided, lambda value, *_: value)
    turns: dict[sp.Symbol, sp.Expr] = {}

    def turn(phase: sp.Expr) -> sp.Expr:
        turns[symbol := sp.Dummy()] = phase
        return symbol

    def named(node: sp.Expr) -> sp.Expr:
        if (
            not node.has(Y)
            or node == Y
            or not (node.is_Add or node.is_Mul or node.is_Pow or node.func in _WAVES)
        ):
            return node
        if isinstance(node, sp.sin | sp.cos):
            if not tail.size(node.args[0]).exponent.has(Y) or tail.vanishes(node.args[0]):
                return node
            z = turn(node.args[0])
            return (z + 1 / z) / 2 if isinstance(node, sp.cos) else (z - 1 / z) / (2 * sp.I)
        if isinstance(node, sp.exp | sp.Pow) and node.exp.has(Y):
            size, angle = sp.expand_mul(node.exp * sp.log(node.base)).as_independent(sp.I, as_Add=True)
            return sp.exp(size) * turn(sp.expand_mul(angle / sp.I)) if angle.has(Y) else node
        if node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            return node
        return node.func(*map(named, node.args))

    amplitudes: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in _terms(named(f), turns):
        amplitude, waves = term.as_independent(*turns, as_Add=False) if turns else (term, sp.S.One)
        phase = sp.Add(*(power * turns[z] for z, power in waves.as_powers_dict().items() if z in turns))
        constant, moving = sp.expand(phase).as_independent(Y, as_Add=True)
        amplitudes[moving] += amplitude * sp.exp(sp.I * constant)
    return dict(amplitudes)


_WAVES = (sp.sin, sp.cos, sp.exp)


def _terms(expr: sp.Expr, turns: dict[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
    """Multiplied out in the waves alone."""
    if not turns or not expr.has(*turns) or expr.is_Symbol or (expr.is_Pow and expr.base.is_Symbol):
        return [expr]
    if expr.is_Add:
        return [term for part in expr.args for term in _terms(part, turns)]
    found = [sp.S.One]
    for factor in expr.args if expr.is_Mul else [expr.base] * int(expr.exp):
        found = list(sp.Add.make_args(sp.Add(*(a * b for a in found for b in _terms(factor, turns)))))
    return found
