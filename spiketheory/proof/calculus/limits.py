"""Limits, from one side or both, also of functions that oscillate and of sequences that alternate."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.asymptotics import Asymptotics
from spiketheory.proof.calculus.local_form import LocalForm
from spiketheory.proof.calculus.operators import Ceiling, Limit
from spiketheory.proof.calculus.smoothness import real_where, substituted


def limit(form: LocalForm, node: Limit) -> sp.Expr:
    """The value of a `Limit` or a `Ceiling` on a cell. It raises `Undefined` if the limit does not exist."""
    point, values = node.point.xreplace(form.values), []
    body = substituted(node.body, dict(form.values))
    if not node.variable.is_real or (node.variable.is_integer and point != sp.oo):
        raise Undecided
    for side in [int(-sp.sign(point))] if point.is_infinite else [node.args[2]] if node.args[2] else [1, -1]:
        for sequence in _subsequences(body, node.variable):
            near, x = form.far()
            with near.throughout():
                f = near.settled(substituted(sequence, {node.variable: approach(point, side, x)}), x)
                if isinstance(node, Ceiling):
                    values.append(_ceiling(near, f, x, node.variable))
                    continue
                values.append(value := limit_of(near, f, x, every_value=not node.variable.is_integer))
                if value.is_infinite and (value is sp.zoo or not near.truth(real_where(f))):
                    raise Undecided
    if isinstance(node, Ceiling):
        return form.by_rule("asymptotic expansion", sp.oo if sp.oo in values else sp.Add(*values))
    return form.by_rule("asymptotic expansion", common_value(form, values))


def approach(point: sp.Expr, side: int, x: sp.Symbol) -> sp.Expr:
    """What tends to the point from the right (1) or the left (−1) as x grows."""
    return sp.sign(point) * x if point.is_infinite else point + side / x


def common_value(form: LocalForm, values: list[sp.Expr]) -> sp.Expr:
    """The value that several limits share. If they differ, there is no limit."""
    for other in values[1:]:
        if other != values[0] and (
            other.is_infinite
            or values[0].is_infinite
            or not form.truth(sp.Eq(other, values[0], evaluate=False))
        ):
            raise Undefined
    return values[0]


def limit_of(near: LocalForm, f: sp.Expr, x: sp.Symbol, *, every_value: bool = True) -> sp.Expr:
    """The limit of an expression with no kink as x grows, through `every_value` or through integers alone.

    A wave is bounded, so it drops out against a factor that tends to 0. Otherwise its crests and its zeros
    may show that there is no limit.
    """
    asymptotics = Asymptotics(near, x)
    f, waves = with_waves_named(near, f, x)
    if not waves:
        return asymptotics.limit(f)
    with suppress(Undecided):
        steady, *amplitudes = map(asymptotics.limit, _amplitudes(f, list(waves)))
        if all(a == 0 or (steady.is_infinite and not a.is_infinite) for a in amplitudes):
            return steady
    phases = {wave.args[0] for wave in waves.values()}
    if every_value and len(phases) == 1 and asymptotics.limit(phases.pop()).is_infinite:
        with suppress(Undecided):
            common_value(near, [asymptotics.limit(at) for at in _at_quarter_turns(f, waves)])
    raise Undecided


def with_waves_named(near: LocalForm, f: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, dict[sp.Symbol, sp.Expr]]:
    """The expression with a symbol for each sine and cosine of a real angle that has no finite limit."""
    for power in [power for power in f.atoms(sp.Pow) if power.exp.has(x) and power.base.is_negative]:
        f = f.xreplace({power: (-power.base) ** power.exp * sp.exp(sp.I * sp.pi * power.exp)})
    for power in [power for power in f.atoms(sp.exp) if power.has(x) and power.has(sp.I)]:
        size, turn = sp.expand(power.exp).as_independent(sp.I, as_Add=True)
        angle = sp.expand(turn / sp.I)
        f = f.xreplace({power: sp.exp(size) * (sp.cos(angle) + sp.I * sp.sin(angle))})
    waves = {}
    for wave in sorted((wave for wave in f.atoms(sp.sin, sp.cos) if wave.has(x)), key=sp.default_sort_key):
        with suppress(Undecided):
            if not Asymptotics(near, x).limit(wave.args[0]).is_infinite:
                continue
        if near.truth(real_where(wave.args[0])):
            waves[sp.Dummy(real=True)] = wave
    return f.xreplace({wave: symbol for symbol, wave in waves.items()}), waves


def _amplitudes(f: sp.Expr, waves: list[sp.Symbol]) -> list[sp.Expr]:
    """The part with no wave, and then the coefficient of each product of waves."""
    if not f.is_polynomial(*waves):
        raise Undecided
    terms = sp.Poly(f, *waves, domain="EX").as_dict()
    return [sp.S(terms.pop((0,) * len(waves), 0)), *terms.values()]


def _at_quarter_turns(f: sp.Expr, waves: dict[sp.Symbol, sp.Expr]) -> Iterator[sp.Expr]:
    for turn in range(4):
        value = f.xreplace({symbol: wave.func(turn * sp.pi / 2) for symbol, wave in waves.items()})
        if not value.has(sp.zoo, sp.nan):
            yield value


def _ceiling(near: LocalForm, f: sp.Expr, x: sp.Symbol, variable: sp.Symbol) -> sp.Expr:
    asymptotics = Asymptotics(near, x)
    f, waves = with_waves_named(near, f, x)
    sizes = list(map(asymptotics.limit, _amplitudes(f, list(waves)) if waves else [f]))
    if not any(size.is_infinite for size in sizes):
        return sp.Add(*(sp.Abs(size, evaluate=False) for size in sizes))
    phases = {wave.args[0] for wave in waves.values()}
    if not waves or (
        len(phases) == 1
        and not variable.is_integer
        and asymptotics.limit(phases.pop()).is_infinite
        and any(asymptotics.limit(at).is_infinite for at in _at_quarter_turns(f, waves))
    ):
        return sp.oo
    raise Undecided


def _subsequences(body: sp.Expr, n: sp.Symbol) -> list[sp.Expr]:
    """For a sequence with a power of a negative number, its even and its odd terms. Otherwise itself."""
    powers = [power for power in body.atoms(sp.Pow) if power.exp.has(n) and power.base.is_negative]
    if not (n.is_integer and powers):
        return [body]
    signed = body.xreplace(
        {power: (-power.base) ** power.exp * sp.S.NegativeOne**power.exp for power in powers}
    )
    return [
        signed.xreplace({n: 2 * n + parity}).replace(lambda e: e.is_Pow and e.base == -1, sp.expand)
        for parity in (0, 1)
    ]
