"""Polynomials in generators: symbols, roots with their relations, and transcendental values."""

from dataclasses import dataclass
from typing import Any

import sympy as sp
from flint import fmpq_mpoly_ctx

from spiketheory.arithmetic.rationals import from_flint

Polynomial = Any
"""A `fmpq_mpoly` in the generators."""

GENERATORS = 48

RING = fmpq_mpoly_ctx.get(("g", GENERATORS), "lex")

ONE = RING.constant(1)

MOST_TERMS = 50_000


class Undecided(Exception):
    """A sign is not known on the whole cell. `pivots` are expressions whose signs would help."""

    def __init__(self, *pivots: sp.Expr):
        self.pivots = pivots


class Undefined(Exception):
    """The expression divides by zero, or takes the logarithm of zero, on the whole cell."""


@dataclass(frozen=True)
class Generator:
    """A number that the tower adjoins. A root satisfies `relation == 0`, which is monic in it."""

    expr: sp.Expr
    real: bool
    sign: int | None = None
    relation: Polynomial | None = None


def indices(polynomial: Polynomial) -> list[int]:
    """The generators that occur, newest first."""
    return [index for index, degree in enumerate(polynomial.degrees()) if degree > 0]


class Generators:
    """The generators adjoined so far, and the algebra that their relations alone decide."""

    def __init__(self) -> None:
        self.generators: dict[int, Generator] = {}

    def reduced(self, polynomial: Polynomial) -> Polynomial:
        """The remainder by every root's relation."""
        for generator in reversed(self.generators.values()):
            if generator.relation is not None:
                polynomial %= generator.relation
        return polynomial

    def expr(self, polynomial: Polynomial) -> sp.Expr:
        """The polynomial as a SymPy expression."""
        return sp.Add(*(
            sp.Mul(from_flint(c), *(self.generators[i].expr ** int(n) for i, n in enumerate(powers) if n))
            for powers, c in polynomial.terms()
        ))  # fmt: skip

    def used(self, polynomial: Polynomial) -> list[Generator]:
        """The generators that occur in it."""
        return [self.generators[index] for index in indices(polynomial)]

    def is_real(self, polynomial: Polynomial) -> bool:
        """Whether all its generators are real."""
        return all(generator.real for generator in self.used(polynomial))

    def _norm(self, polynomial: Polynomial) -> Polynomial | None:
        """The product over the conjugates of its newest root, which vanishes wherever it does."""
        for index in indices(polynomial):
            if (relation := self.generators[index].relation) is not None:
                return self.reduced(polynomial.resultant(relation, index))
        return None

    def _split_root(self, polynomial: Polynomial) -> tuple[Polynomial, Polynomial, Polynomial] | None:
        """A, B√r and A² − B²r, for the polynomial written as A + B√r in its newest square root."""
        for index in indices(polynomial):
            relation = self.generators[index].relation
            if relation is not None and relation.degrees()[index] == 2:
                plain = polynomial % RING.gen(index)
                rooted = polynomial - plain
                if len(polynomial) ** 2 > 100 * MOST_TERMS:
                    return None
                return plain, rooted, self.reduced(plain * plain - rooted * rooted)
        return None
