"""Cuts a domain into cells on which every sign that a question needs is constant.

A cell is a reparametrisation by positive numbers: ``0 < w < 1`` becomes ``w = p/(1 + p)``. There, signs
can be read off coefficients and radicands factor into squares. A sign that cannot be solved for a parameter
is kept as a fact instead. The cells always cover the domain, but one with facts may be empty.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

import sympy as sp

from spiketheory.arithmetic.program import ordered_symbols
from spiketheory.proof.algebra.function_form import FunctionForm
from spiketheory.proof.algebra.generators import Undecided, Undefined

Answer = TypeVar("Answer")
Form = TypeVar("Form", bound=FunctionForm)

MOST_CELLS = 2000


@dataclass(frozen=True)
class Cell:
    """The symbols' values in terms of parameters, and the signs assumed (None means not zero)."""

    values: Mapping[sp.Symbol, sp.Expr]
    facts: tuple[tuple[sp.Expr, int | None], ...] = ()

    def normal_form(self, make: Callable[[Mapping[sp.Symbol, sp.Expr]], Form]) -> Form | None:
        """Exact arithmetic on the cell, or None if its facts contradict each other."""
        form = make(self.values)
        for expr, sign in self.facts:
            try:
                value = form(expr)
                known = form.tower.try_sign(value.num)
                if known is not None and (value.sign() != sign if sign is not None else known == 0):
                    return None
                form.tower.assume(value, sign)
                form.facts += ((expr, sign),)
            except (Undecided, Undefined):
                continue  # forgetting a fact only enlarges the cell
        return form

    def split(self, pivots: Iterable[sp.Expr], form: FunctionForm) -> list["Cell"]:
        """Smaller cells that cover this one, on each of which some pivot has one sign."""
        fresh = [pivot for pivot in pivots if all(pivot != fact for fact, _ in self.facts)]
        solutions = [solution for pivot in fresh for solution in _solutions(pivot, form)]
        if solutions:
            _, parameter, degree, bound, sign = min(solutions, key=lambda solution: solution[0])
            if sign or not parameter.is_positive:
                return list(self._around(parameter, degree, bound))
            try:
                form(bound).sign()
            except Undecided as undecided:  # the bound's own sign comes first
                if smaller := self.split(undecided.pivots, form):
                    return smaller
        if not fresh:
            return []
        if form.bold and (smaller := self._split_further(fresh, form)):
            return smaller
        try:
            signs = (1, -1, 0) if form(fresh[0]).is_real() else (None, 0)
        except (Undecided, Undefined):
            return []
        return [Cell(self.values, (*self.facts, (fresh[0], sign))) for sign in signs]

    def _split_further(self, pivots: list[sp.Expr], form: FunctionForm) -> list["Cell"]:
        """At zero for a parameter of either sign, or else at a root of a quadratic."""
        pairs = [(pivot, parameter) for pivot in pivots for parameter in ordered_symbols(pivot)]
        for _, parameter in pairs:
            if parameter.is_real and not parameter.is_positive:
                return list(self._around(parameter, 1, sp.S.Zero))
        for pivot, parameter in pairs:
            if not (
                parameter.is_positive and pivot.is_polynomial(parameter) and sp.degree(pivot, parameter) == 2
            ):
                continue
            a, b, c = sp.Poly(pivot, parameter, domain="EX").all_coeffs()
            try:
                for side in (-1, 1) if form(b**2 - 4 * a * c).sign() >= 0 else ():
                    if (root := form((side * sp.sqrt(b**2 - 4 * a * c) - b) / (2 * a))).sign() > 0:
                        return list(self._around(parameter, 1, root.expr()))
            except Undecided as undecided:
                if smaller := self.split([p for p in undecided.pivots if not p.has(parameter)], form):
                    return smaller
            except Undefined:
                continue
        return []

    def _around(self, parameter: sp.Symbol, degree: int, bound: sp.Expr) -> Iterator["Cell"]:
        """The cells where ``parameter**degree`` is above, below and at a bound."""
        p = sp.Dummy("p", positive=True)
        if not parameter.is_real:
            yield Cell(self.values, (*self.facts, (parameter - bound, None)))
            yield self._with(parameter, bound)
        elif not parameter.is_positive:
            yield from (self._with(parameter, value) for value in (bound + p, bound - p, bound))
        else:
            root = sp.root(bound, degree)
            yield from (self._with(parameter, value) for value in (root + p, root * p / (1 + p), root))

    def _with(self, parameter: sp.Symbol, value: sp.Expr) -> "Cell":
        change = {parameter: value}
        return Cell(
            {symbol: old.xreplace(change) for symbol, old in self.values.items()},
            tuple((fact.xreplace(change), sign) for fact, sign in self.facts),
        )


def _solutions(
    pivot: sp.Expr, form: FunctionForm
) -> Iterator[tuple[tuple[int, int], sp.Symbol, int, sp.Expr, int | None]]:
    """Ways to write ``pivot == 0`` as ``parameter**degree == bound``, each with its cost."""
    for parameter in ordered_symbols(pivot):
        rest, moving = pivot.as_independent(parameter, as_Add=True)
        terms = [term.as_independent(parameter, as_Add=False) for term in sp.Add.make_args(moving)]
        base, degree = terms[0][1].as_base_exp()
        if base != parameter or not degree.is_Integer or len({power for _, power in terms}) > 1:
            continue
        try:
            bound = -form(rest) * form(sp.Add(*(factor for factor, _ in terms))) ** -1
        except (Undecided, Undefined):
            continue
        if not parameter.is_positive:
            if degree == 1 and (bound.is_real() or not parameter.is_real):
                yield (0, 1), parameter, 1, bound.expr(), None
        elif form.tower.try_sign(bound.num * bound.den) == 1:
            yield (1, int(degree)), parameter, int(degree), bound.expr(), 1
        elif bound.is_real() and form.tower.try_sign(bound.num * bound.den) is None:
            yield (2, int(degree)), parameter, int(degree), bound.expr(), None


def under_roots(expr: sp.Basic) -> frozenset[sp.Symbol]:
    """The symbols whose own roots are taken, and which are best written as squares."""
    radicands = (power.base for power in expr.atoms(sp.Pow) if not power.exp.is_integer)
    return frozenset(factor for base in radicands for factor in sp.Mul.make_args(base) if factor.is_Symbol)


def whole_space(symbols: Sequence[sp.Symbol], rooted: frozenset[sp.Symbol]) -> Iterator[Cell]:
    """Cells that cover every value that the symbols' own assumptions allow."""

    def ranges(symbol: sp.Symbol) -> list[sp.Expr]:
        if not symbol.is_nonnegative:
            return [sp.Dummy(symbol.name, real=symbol.is_real or None)]
        positive = sp.Dummy(symbol.name, positive=True) ** (2 if symbol in rooted else 1)
        return [positive] if symbol.is_positive else [positive, sp.S.Zero]

    for values in product(*map(ranges, symbols)):
        yield Cell(dict(zip(symbols, values, strict=True)))


def explore(
    cells: Iterable[Cell],
    question: Callable[[Form], Answer],
    make: Callable[[Mapping[sp.Symbol, sp.Expr]], Form],
) -> Iterator[tuple[Cell, Answer | None]]:
    """Ask a question on every cell, splitting until it has one answer there. None means it has none."""
    pending, visited = list(cells)[::-1], 0
    while pending:
        cell, visited = pending.pop(), visited + 1
        if (form := cell.normal_form(make)) is None:
            continue
        try:
            yield cell, question(form)
        except (Undefined, RecursionError):
            yield cell, None
        except Undecided as undecided:
            smaller = cell.split(undecided.pivots, form) if visited < MOST_CELLS else []
            pending += smaller[::-1]
            if not smaller:
                yield cell, None
