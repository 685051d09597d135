"""The first two moments of a polynomial in random matrices, with no pencil, as a check on its solution.

In the limit only the pairings that do not cross count, so a walk can keep its unpaired steps on a stack: a
random matrix either adds a step, or retraces the last one. These are operators on the full Fock space. The
cost grows with the number of words of the polynomial, and not with that of its square, as `rm.limit`'s does.
"""

import math
from collections import defaultdict
from collections.abc import Callable

import sympy as sp

from spiketheory.arithmetic.balls import Ball
from spiketheory.matrices.pencil.expression_tree import FactorChain, Fixed, Letter, Term, summands

Step = tuple[Letter, int, int]
"""A random matrix, with the piece of its rows and the piece of its columns."""

Walks = dict[tuple[int, int, tuple[Step, ...]], Ball]
"""The weight of the walks that have a given first piece, last piece and stack."""


def first_moments(term: Term, number: Callable[[sp.Expr], Ball]) -> tuple[Ball, Ball]:
    """The limits of Tr E/n and Tr E²/n, for a term with no inverse or vector. `number` evaluates scalars."""

    def times(factor: Term, walks: Walks) -> Walks:
        result: Walks = defaultdict(int)
        if isinstance(factor, Fixed):
            for (first, last, stack), weight in walks.items():
                for row, _, value in (entry for entry in factor.entries if entry[1] == last):
                    result[first, row, stack] += number(value) * weight
        elif isinstance(factor, Letter):
            for (first, last, stack), weight in walks.items():
                for row in range(len(factor.rows)):
                    result[first, row, (*stack, (factor, row, last))] += weight
                if stack and stack[-1][:2] == (factor.adjoint, last):
                    result[first, stack[-1][2], stack[:-1]] += number(factor.columns[last].share) * weight
        elif isinstance(factor, FactorChain):
            for inner in reversed(factor.factors):
                walks = times(inner, walks)
            return walks
        else:
            for coefficient, summand in summands(factor):
                for key, weight in times(summand, walks).items():
                    result[key] += number(coefficient) * weight
        return result

    shares = [number(piece.share) for piece in term.rows]
    start: Walks = {(piece, piece, ()): 1 for piece in range(len(shares))}
    forwards, backwards = times(term, start), times(term.adjoint, start)
    mean = sum(shares[key[0]] * forwards.get(key, 0) for key in start)
    square = sum(
        math.prod((number(letter.rows[row].share) for letter, row, _ in key[2]), start=shares[key[0]])
        * forwards[key]
        * backwards[key]
        for key in forwards.keys() & backwards.keys()
    )
    return mean / sum(shares), square / sum(shares)
