"""Sums of products of SymPy expressions, kept as tuples of small integers until the count is over."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from itertools import product
from operator import mul
from typing import Any

import sympy as sp
from flint import fmpq_mpoly_ctx

from spiketheory.arithmetic.rationals import as_flint, from_flint

Factors = tuple[int, ...]
"""A product: the sorted numbers of its factors in a `FactorTable`."""

Total = dict[Factors, Any]
"""A sum of products, with the rational coefficient of each."""

ONE: Total = {(): 1}


def times(first: Factors, second: Factors) -> Factors:
    """The product of two products."""
    return tuple(sorted(first + second)) if first and second else first or second


def add_product(total: Total, first: Total, second: Total, weight: Any = 1) -> Total:
    """Adds weight × first × second to `total`, and returns it."""
    for one, left in first.items():
        for other, right in second.items():
            both = times(one, other)
            total[both] = total.get(both, 0) + weight * left * right
    return total


class FactorTable:
    """Gives each factor a number, and turns a `Total` back into an expression."""

    def __init__(self) -> None:
        self._numbers: dict[sp.Expr, int] = {}

    def product(self, expr: sp.Expr) -> Factors:
        """The product that has this one factor."""
        return () if expr == 1 else (self._numbers.setdefault(expr, len(self._numbers)),)

    def expression(self, total: Total) -> sp.Expr:
        """The sum, multiplied out."""
        generators: dict[sp.Expr, int] = {}
        factors = list(self._numbers)
        used = {number: _terms(factors[number], generators) for number in set().union(*total)}
        ring = fmpq_mpoly_ctx.get(("g", len(generators)))
        gens, one = ring.gens(), ring.constant(1)
        polynomials = {
            number: sum(
                reduce(mul, (gens[g] ** power for g, power in powers), c * one) for c, powers in terms
            )
            for number, terms in used.items()
        }
        result = 0 * one
        for numbers, coefficient in total.items():
            result += reduce(mul, (polynomials[number] for number in numbers), coefficient * one)
        terms: dict[frozenset[tuple[sp.Expr, sp.Expr]], Any] = defaultdict(int)
        as_powers = [generator.as_base_exp() for generator in generators]
        for powers, coefficient in result.terms():  # generators such as N and 1/√N have one base
            exponents: dict[sp.Expr, sp.Expr] = defaultdict(int)
            for (base, exponent), power in zip(as_powers, powers, strict=True):
                if power:
                    exponents[base] += exponent * int(power)
            terms[frozenset(item for item in exponents.items() if item[1])] += coefficient
        return sp.Add(*(_term(from_flint(c), powers) for powers, c in terms.items() if c))


def expanded(expr: sp.Expr, *variables: sp.Symbol) -> sp.Expr:
    """Multiplied out, but for the roots and reciprocals of sums that are free of the `variables`."""
    kept = {p.base: sp.Dummy() for p in expr.atoms(sp.Pow) if is_unexpandable(p) and not p.has(*variables)}
    hidden = expr.replace(lambda p: is_unexpandable(p) and p.base in kept, lambda p: kept[p.base] ** p.exp)
    return sp.expand(hidden, power_exp=False, log=False).xreplace({new: old for old, new in kept.items()})


def is_unexpandable(node: sp.Basic) -> bool:
    """Whether it is a root or a reciprocal of a sum."""
    return bool(node.is_Pow and node.base.is_Add and not (node.exp.is_Integer and node.exp > 0))


def _terms(expr: sp.Expr, generators: dict[sp.Expr, int]) -> list[tuple[Any, list[tuple[int, int]]]]:
    """An expression as a polynomial in generators such as √snr and 1/N, which it adds to `generators`."""
    terms = []
    for term in sp.Add.make_args(expanded(expr)):
        coefficient, rest = term.as_coeff_Mul(rational=True)
        powers = []
        for factor in sp.Mul.make_args(rest):
            base, exponent = factor.as_base_exp()
            power = abs(exponent.p) if exponent.is_Rational else 1
            generator = base ** (exponent / power) if power > 1 else factor
            powers.append((generators.setdefault(generator, len(generators)), power))
        terms.append((as_flint(coefficient), powers))
    return terms


def _term(coefficient: sp.Rational, powers: Iterable[tuple[sp.Expr, sp.Expr]]) -> sp.Expr:
    """A root's square may be a sum, which is multiplied out."""
    parts = [[coefficient]]
    for base, exponent in powers:
        whole = int(exponent) if base.is_Add and exponent.is_Rational and exponent > 0 else 0
        parts += [sp.Add.make_args(expanded(base**whole))] if whole else []
        parts.append([base ** (exponent - whole)])
    return sp.Add(*(sp.Mul(*factors) for factors in product(*parts)))
