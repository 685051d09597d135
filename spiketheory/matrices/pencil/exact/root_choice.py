"""Closed forms: roots of the polynomials that elimination gives, chosen by the pencil's numbers.

Which root is meant, and where, is decided at sample points, and nothing is returned unless one choice fits
them all. `Computation.samples` gives random ones over twelve orders of magnitude, and one in each cell.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp
from flint import fmpq_mpoly_ctx, fmpq_poly

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.rationals import as_flint, from_flint
from spiketheory.errors import SpikeTheoryError
from spiketheory.matrices.pencil.exact.elimination import System, TooLarge, output, resultant, z
from spiketheory.matrices.pencil.solver import arrays
from spiketheory.matrices.pencil.solver.arrays import Array
from spiketheory.numerics.algebraic.numbers import roots_of

LONGEST = 2000
"""A closed form of more operations than this is of no use to a reader."""


def samples(symbols: Sequence[sp.Symbol], count: int = 200, decades: float = 6) -> Array:
    """Seeded values for the symbols. The first are near 1, and the later ones ever more extreme."""
    if not symbols:
        return np.zeros((0, 1))
    rng = np.random.default_rng(0)
    spread = np.interp(np.arange(count), [0, 0.7 * count, count], [0.7, 1.5, decades])
    values = 10 ** (spread * rng.uniform(-1, 1, (len(symbols), count)))
    signed = np.array([[not symbol.is_nonnegative] for symbol in symbols]) & (np.arange(count) >= count // 4)
    return np.asarray(np.where(signed & (rng.random(values.shape) < 0.5), -values, values))


def evaluated(expr: sp.Basic, symbols: Sequence[sp.Symbol], values: Array) -> Iterator[Any]:
    """The balls of an expression at some points, or the truths of a condition."""
    program = balls.program(expr, symbols)
    for point in arrays.to_balls(values).T:
        with balls.precision(256):
            value = program(*point)
        yield value


def fits(expr: sp.Expr, symbols: Sequence[sp.Symbol], values: Array, truth: Array) -> bool:
    """Whether an expression has these values at these points."""
    with suppress(SpikeTheoryError):
        pairs = zip(evaluated(expr, symbols, values), truth, strict=True)
        return all(abs(complex(ball) - true) <= 1e-9 * abs(true) for ball, true in pairs)
    return False


@lru_cache(maxsize=256)
def roots(polynomial: sp.Expr, variable: sp.Symbol) -> list[sp.Expr]:
    """The roots in square roots, of the factors of degree one or two in the variable or in a power of it."""
    order = sp.ilcm(
        1, 1, *(p.exp.q for p in polynomial.atoms(sp.Pow) if p.base == variable and p.exp.is_Rational)
    )
    root = sp.Dummy(positive=True)
    with suppress(sp.PolynomialError):
        (step,), reduced = sp.Poly(polynomial.xreplace({variable: root**order}), root).deflate()
        if sp.count_ops(polynomial) > LONGEST or not 0 < reduced.degree() <= 2:
            return []
        *higher, b, c = reduced.all_coeffs()
        if higher:
            outside, inside = _without_squares(b**2 - 4 * higher[0] * c)
            middle, spread = sp.factor(-b / (2 * higher[0])), sp.factor(outside / (2 * higher[0]))
            half = min(
                spread * sp.sqrt(inside), sp.factor(spread * inside) / sp.sqrt(inside), key=sp.count_ops
            )
            found = [_tidy(middle + sign * half) for sign in (1, -1)]
        else:
            found = [_tidy(-c / b)]
        return [
            sign * value ** sp.Rational(order, step) for value in found for sign in (1, -1)[: 2 - step % 2]
        ]
    return []


def _without_squares(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The a and b of a² b, with as much in a as possible."""
    outside = inside = sp.S.One
    for factor in sp.Mul.make_args(sp.factor(sp.expand(expr))):
        base, power = factor.as_base_exp()
        outside, inside = (outside * base ** (power // 2), inside * base ** (power % 2))
    return outside, inside


def _tidy(expr: sp.Expr) -> sp.Expr:
    """The shortest form, except that two terms are left as they are: 1 − 1/x, and not (x − 1)/x."""
    rooted = {
        p.base: sp.Dummy(positive=True) for p in expr.atoms(sp.Pow) if p.base.is_Symbol and p.exp == sp.S.Half
    }
    factored = sp.factor(expr.xreplace({symbol: root**2 for symbol, root in rooted.items()}))
    factored = factored.xreplace({root: sp.sqrt(symbol) for symbol, root in rooted.items()})
    expanded = sp.expand(factored)
    if expanded.is_Add and len(expanded.args) == 2 and not any(term.has(sp.Add) for term in expanded.args):
        return expanded
    return min(factored, expr, sp.factor(expr), expanded, sp.factor_terms(expr), key=sp.count_ops)


def _plain(expr: sp.Expr) -> sp.Expr:
    """With every sum in a product written so that z, or else its constant, has the coefficient 1."""
    if expr.is_Atom:
        return expr
    if not (expr.is_Mul or expr.is_Pow):
        return expr.func(*map(_plain, expr.args))
    number, parts = expr.as_coeff_mul()
    done = []
    for base, power in (part.as_base_exp() for part in parts):
        if (base := _plain(base)).is_Add and power.is_Integer:
            leading = base.coeff(z).as_coeff_Add()[0] or base.as_coeff_Add()[0] or 1
            scale = sp.S.One / leading
            base, number = sp.Add(*(scale * term for term in base.args)), number / scale**power
        done.append(base**power)
    return sp.Mul(number, *done)


def common_roots(first: sp.Expr, second: sp.Expr, variable: sp.Symbol) -> list[sp.Expr]:
    """Irreducible polynomials of which one vanishes whenever two polynomials in a variable share a root."""
    pair, options = sp.parallel_poly_from_expr([first.as_numer_denom()[0], second.as_numer_denom()[0]])
    if variable not in options.gens:
        raise TooLarge
    context, place = fmpq_mpoly_ctx.get(("x", len(options.gens))), options.gens.index(variable)
    a, b = (
        context.from_dict({powers: as_flint(c) for powers, c in polynomial.terms()}) for polynomial in pair
    )
    found = []
    for part, _ in resultant(a, b, place).factor()[1]:
        terms = (
            from_flint(c) * sp.Mul(*map(pow, options.gens, map(int, powers))) for powers, c in part.terms()
        )
        found += [sp.Add(*terms)] if len(part) <= LONGEST // 4 else []
    return found


def matching_root(
    polynomial: sp.Expr, variable: sp.Symbol, symbols: Sequence[sp.Symbol], values: Array, truth: Array
) -> sp.Expr | None:
    """The root that has these values at these points. With no symbols, it may have any degree."""
    if not truth.size:
        return None
    candidates = roots(polynomial, variable)
    if not symbols and polynomial.is_polynomial(variable):
        with suppress(sp.polys.polyerrors.BasePolynomialError):
            whole = sp.Poly(polynomial, variable, domain=sp.QQ).all_coeffs()[::-1]
            numbers = roots_of(fmpq_poly([as_flint(c) for c in whole]))
            near = [
                n for n in numbers if n.is_real and abs(complex(n.ball()) - truth[0]) <= 1e-9 * abs(truth[0])
            ]
            candidates = [number.expr for number in near]
    found = [root for root in dict.fromkeys(candidates) if fits(root, symbols, values, truth)]
    return found[0] if len(found) == 1 else None


def between_roots(polynomials: Sequence[sp.Expr], symbols: Sequence[sp.Symbol], bases: Array) -> Array:
    """On lines through some points along each axis, a point between each two zeros of some polynomials.

    Random samples would miss a thin region that the polynomials enclose. With one symbol these miss none.
    """
    points, root = [np.zeros((len(symbols), 0))], sp.Dummy(positive=True)
    for row, symbol in enumerate(symbols):
        power = 2 if symbol.is_nonnegative else 1
        try:
            rows = [sp.Poly(p.xreplace({symbol: root**power}), root).all_coeffs() for p in polynomials]
        except sp.PolynomialError:
            raise TooLarge from None
        lines = [
            list(zip(*(map(complex, evaluated(c, symbols, bases)) for c in own), strict=True)) for own in rows
        ]
        for column in range(bases.shape[1] if len(symbols) > 1 else 1):
            zeros: Array = np.concatenate([[0], *(np.roots(np.nan_to_num(line[column])) for line in lines)])
            real = np.unique(
                zeros.real[(abs(zeros.imag) <= 1e-7 * abs(zeros)) & (zeros.real >= 0 if power == 2 else True)]
            )
            places = np.concatenate(
                [(real[1:] + real[:-1]) / 2, [2 * real[-1] + 1, 2 * real[0] - 1][: 3 - power]]
            )
            points.append(np.repeat(bases[:, [column]], len(places), 1))
            points[-1][row] = places**power
    return np.hstack(points)


def matching_condition(
    boundaries: Sequence[sp.Expr], symbols: Sequence[sp.Symbol], values: Array, truth: Array
) -> sp.Basic | None:
    """A short condition that has these truths at some points, from polynomials that may bound it."""
    if truth.all():
        return sp.true
    simple: list[sp.Basic] = []
    for polynomial in boundaries:
        short = sp.count_ops(polynomial) <= 12  # solving a long one for a symbol makes nothing clearer
        solved = [
            (symbol, root)
            for symbol in symbols
            if short or len(symbols) == 1
            for root in roots(polynomial, symbol)
        ]
        for left, right in (*solved, (polynomial, 0)):
            with suppress(TypeError):  # SymPy will not compare a root that is not real
                simple += [left > right, left < right]
    tables = {}
    for condition in sorted(
        (c for c in simple if c.is_Relational), key=lambda c: (isinstance(c, sp.Lt), sp.count_ops(c))
    ):
        if None not in (table := list(evaluated(condition, symbols, values))):
            tables[condition] = np.array(table)
    needed = [condition for condition, table in tables.items() if (table >= truth).all()]
    choices = (choice for size in (1, 2) for choice in combinations(needed, size))
    return next(
        (sp.And(*choice) for choice in choices if (np.all([tables[c] for c in choice], 0) == truth).all()),
        None,
    )


def reduced_equations(system: System) -> list[sp.Eq]:
    """The trace and the unknowns that it depends on, each as a function of them all.

    An unknown that is a multiple of the trace is named after it, and a short one is written out where it
    occurs.
    """
    dyson = system.state.dyson
    entries = [system.factored(entry) for entry in system.green[:, 0]]
    sums: dict[int, sp.Expr] = {}
    for target, source, number in dyson.read.table.tolist():
        sums[target] = sums.get(target, 0) + dyson.expressions[number] * entries[source]
    rules = {output: sums[dyson.size]} | {
        system.unknowns[k]: sums[k] for k, j in enumerate(system.same) if j == k
    }

    def substitute(unknown: sp.Symbol, value: sp.Expr) -> None:
        del rules[unknown]
        rules.update({name: rule.xreplace({unknown: value}) for name, rule in rules.items()})

    trace = system.outputs[dyson.size]
    for k in (k for k, j in enumerate(system.same) if j == k):
        multiple = system.factored(system.outputs[k] * trace**-1)
        if multiple.free_symbols <= set(dyson.symbols):
            substitute(system.unknowns[k], multiple * output)
    for unknown in list(rules)[:0:-1]:
        uses = sum(rule.count(unknown) for rule in rules.values())
        if not rules[unknown].has(unknown) and (uses - 1) * sp.count_ops(rules[unknown]) <= 8:
            substitute(unknown, rules[unknown])
    inverses = (power for rule in rules.values() for power in sp.preorder_traversal(rule) if power.is_Pow)
    for base, uses in Counter(power.base for power in inverses if power.exp.is_negative).items():
        if uses > 2 and sp.count_ops(base) > 6:  # a long denominator that recurs gets a name
            name = sp.Dummy()
            rules = {unknown: rule.xreplace({base: 1 / name}) for unknown, rule in rules.items()} | {
                name: 1 / base
            }
    needed = [output]
    for name in needed:
        needed += [unknown for unknown in rules if unknown not in needed and rules[name].has(unknown)]
    if sum(sp.count_ops(rules[name]) for name in needed) > 10 * LONGEST:
        raise TooLarge
    names = {unknown: sp.Symbol(f"g_{k}") for k, unknown in enumerate(needed[1:], 1)}
    return [
        sp.Eq(name.xreplace(names), _plain(rules[name].xreplace(names)), evaluate=False) for name in needed
    ]
