"""E Tr M¹² for a spiked Wigner matrix, against a plain enumeration of the patterns of its indices."""

from collections import Counter
from fractions import Fraction
from math import comb, perm, prod

import sympy as sp
from timing import Comparison, best_of

from spiketheory import matrices as rm

DEGREE, SIZE = 12, 16
SECH = [1, 0, 1, 0, 5, 0, 61, 0, 1385, 0, 50521, 0, 2702765]  # Euler's numbers


def enumerated():
    """With symmetric noise the spike's signs can all be taken as +. Here θ = 1 and w2 = 1."""
    shapes = Counter()

    def extend(walk, distinct):
        if len(walk) == DEGREE:
            edges = Counter(
                (i, j) if i < j else (j, i) for i, j in zip(walk, walk[1:] + walk[:1], strict=True)
            )
            shapes[distinct, tuple(sorted(edges.values()))] += 1
        else:
            for index in range(distinct + 1):
                extend((*walk, index), max(distinct, index + 1))

    extend((0,), 1)
    moment = [
        sum(Fraction(comb(p, k) * SECH[k], SIZE ** (p - k // 2)) for k in range(0, p + 1, 2))
        for p in range(DEGREE + 1)
    ]
    return sum(n * perm(SIZE, v) * prod(moment[p] for p in powers) for (v, powers), n in shapes.items())


def comparisons():
    u, theta = rm.vector("u", rm.N), sp.Symbol("theta", positive=True)
    M = rm.wigner("W", rm.N, noise="sech") + theta * u * u.T
    rm.mean(sp.Trace(M))  # imports
    (ours, formula), (theirs, value) = (
        best_of(lambda: rm.mean(sp.Trace(M**DEGREE)), 1),
        best_of(enumerated, 1),
    )
    assert formula.exact(N=SIZE, theta=1) == value
    yield Comparison("E Tr M¹², symbolic in N and θ", "all 4,213,597 set partitions", ours, theirs, 10)
