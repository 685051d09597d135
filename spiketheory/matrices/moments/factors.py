"""Sums of products of SymPy expressions, kept as tuples of small integers until the count is over."""

from functools import reduce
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
            product = times(one, other)
            total[product] = total.get(product, 0) + weight * left * right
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
        for product, coefficient in total.items():
            result += reduce(mul, (polynomials[number] for number in product), coefficient * one)
        terms = (
            sp.Mul(
                from_flint(c),
                *(g ** int(power) for g, power in zip(generators, powers, strict=True) if power),
            )
            for powers, c in result.terms()
        )
        # A square root's square may be a sum.
        return sp.Add(*(sp.expand_mul(term, deep=False) for term in map(_raised, terms)))


def _terms(expr: sp.Expr, generators: dict[sp.Expr, int]) -> list[tuple[Any, list[tuple[int, int]]]]:
    """An expression as a polynomial in generators such as √snr and 1/N, which it adds to `generators`."""
    terms = []
    for term in sp.Add.make_args(sp.expand(expr, power_exp=False, log=False)):
        coefficient, rest = term.as_coeff_Mul(rational=True)
        powers = []
        for factor in sp.Mul.make_args(rest):
            base, exponent = factor.as_base_exp()
            power = abs(exponent.p) if exponent.is_Rational else 1
            generator = base ** (exponent / power) if power > 1 else factor
            powers.append((generators.setdefault(generator, len(generators)), power))
        terms.append((as_flint(coefficient), powers))
    return terms


def _raised(term: sp.Expr) -> sp.Expr:
    """With each positive power of a sum multiplied out."""
    sums = [
        f for f in sp.Mul.make_args(term) if f.is_Pow and f.base.is_Add and f.exp.is_Rational and f.exp > 1
    ]
    return term.xreplace({power: sp.expand_multinomial(power, deep=False) for power in sums})
