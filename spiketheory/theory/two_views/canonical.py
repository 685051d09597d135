"""Canonical correlation analysis of two latent views, for q_x + q_y < 1.

Given Y, the rows of X split into those in Y's span, with Gram matrix A, and the rest, with B. A squared
canonical correlation f/(1 + f) makes A − f B singular. The signal adds to one diagonal entry of A, and a
Schur complement on that entry gives the outlier and its vector. The ledger holds the results to the linear
pencil of the two views, and to simulation.
"""

from functools import cache

import sympy as sp

from spiketheory.theory import axioms
from spiketheory.theory.derivation_steps import by_powers, solve_linear
from spiketheory.theory.spikes.rank_one import Transition
from spiketheory.theory.symbols import a, b, q_x, q_y


@cache
def canonical_correlation() -> Transition:
    """The top squared correlation, and the overlap of its direction in X. The threshold is on a²."""
    r, g, f, inside, outside = sp.symbols(
        "r g f inside outside", cls=sp.Dummy
    )  # r: the true squared correlation
    signal = r / (1 - r)

    # g is the Cauchy transform at 0 of the rest of inside·A − outside·f B.
    rest = axioms.wishart_sum(g, q_x, [(q_y, inside), (1 - q_y, -f * outside)])
    unscaled = {inside: 1, outside: 1}
    complement = (q_y + signal) / (1 - g) - (1 - q_y) * f / (1 + f * g)
    point = {g: solve_linear(rest.subs(unscaled) - complement, g)}
    point[f] = solve_linear(complement.subs(point), f)

    # The vector is (1, β), and |β|² is a sum of traces that are derivatives of g in the two scales.
    traces = (1 + signal / q_y) * rest.diff(inside) - f * rest.diff(outside)
    spread = sp.factor((-traces / rest.diff(g)).subs(unscaled).subs(point))
    location = sp.factor((f / (1 + f)).subs(point))
    noise, gap = (by_powers(side, r) for side in sp.fraction(spread))
    overlap = gap / (gap + (1 + a**2) * (1 - r) * noise)  # given Y, the first coordinate has this variance

    leading, _, constant = sp.Poly(gap, r).all_coeffs()
    critical = sp.sqrt(-constant) / sp.sqrt(sp.factor(leading))
    in_x, in_y = a**2 / (1 + a**2), b**2 / (1 + b**2)
    threshold = sp.Piecewise((critical / (in_y - critical), in_y > critical), (sp.oo, True))
    return Transition(threshold, r > critical, location.subs(r, critical), location, (overlap,)).at(
        {r: in_x * in_y}
    )
