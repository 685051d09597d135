"""PCA of two latent views, each scaled by a weight: the intermediate method that SRN conjecture.

The ledger holds the results to the linear pencil of the two views, and to simulation.
"""

from functools import cache

import sympy as sp

from spiketheory.numerics.crossing import Crossing
from spiketheory.theory import axioms
from spiketheory.theory.derivation_steps import numerator, solve_linear
from spiketheory.theory.spikes.rank_one import Transition
from spiketheory.theory.symbols import a, b, q_x, q_y, x

theta, weight_x, weight_y = sp.symbols("theta weight_x weight_y", positive=True)
"""The spiked eigenvalue of the population, and the squared weights, which are its other eigenvalues."""

_VIEWS = ((a, q_x, weight_x), (b, q_y, weight_y))

BEST = {weight: amplitude**2 / (amplitude**2 + q) for amplitude, q, weight in _VIEWS}

SECULAR: sp.Expr = sum(weight * amplitude**2 / (theta - weight) for amplitude, _, weight in _VIEWS) - 1
"""It vanishes at the eigenvalue θ that the signal gives the population."""

OUTLIER = axioms.wishart_sum(1 / theta, sp.S.One, [(q, weight) for _, q, weight in _VIEWS])
"""Where that eigenvalue appears in the sample."""

LENGTH_X = (
    weight_x
    * (OUTLIER.diff(weight_x) - OUTLIER.diff(theta) * SECULAR.diff(weight_x) / SECULAR.diff(theta))
    / OUTLIER
)
"""The eigenvector's squared length in X: how the outlier responds to scaling X (Hellmann–Feynman)."""

_ALONG_X, _ALONG_Y = (weight * amplitude**2 / (theta - weight) ** 2 for amplitude, _, weight in _VIEWS)
OVERLAP_X = theta * OUTLIER.diff(theta) / OUTLIER * _ALONG_X / (_ALONG_X + _ALONG_Y) / LENGTH_X
"""The overlap with the population's eigenvector, times that vector's part along v_x, over the length."""


def turning_point() -> sp.Expr:
    """The θ beyond both weights at which `OUTLIER` is least. That least value is the bulk's upper edge."""
    steepness = 1 / sum(q * weight**2 / (x - weight) ** 2 for _, q, weight in _VIEWS)  # 1/(1 − OUTLIER′)
    return Crossing.of(sp.Piecewise((steepness, (x > weight_x) & (x > weight_y)), (0, True)), 1)


def amplitudes(length_x: sp.Symbol) -> list[sp.Expr]:
    """The a² and b² that give this θ, and an eigenvector with this squared length in X."""
    squares = {a: sp.sqrt(sp.Dummy()), b: sp.sqrt(sp.Dummy())}
    equations = [sp.numer(_in_lowest_terms(e.xreplace(squares))) for e in (SECULAR, LENGTH_X - length_x)]
    (solution,) = sp.linsolve(equations, [root**2 for root in squares.values()])
    return [sp.factor(square) for square in solution]


@cache
def optimum() -> Transition:
    """At the `BEST` weights. Its threshold is on a², and θ = 1/(1 − m) for an m between 0 and 1."""
    m = sp.Dummy("m")

    def at_best(expr: sp.Expr) -> sp.Expr:
        return expr.xreplace(BEST | {theta: 1 / (1 - m)})

    quadratic = numerator(at_best(SECULAR), m)
    quadratic = quadratic if quadratic.LC().could_extract_minus_sign() else -quadratic
    in_terms_of_m = {q_y: solve_linear(quadratic.as_expr(), q_y)}
    location, overlap = (
        _in_lowest_terms(at_best(expr).xreplace(in_terms_of_m)) for expr in (OUTLIER, OVERLAP_X)
    )
    leading, slope, margin = (
        sp.expand(c / (q_x * q_y)) for c in quadratic.all_coeffs()
    )  # m has margin's sign
    critical = sp.sqrt(sp.Max(0, -margin.subs(a, 0) / margin.coeff(a, 4)))
    overlap = overlap.xreplace({m: 2 * margin / (sp.sqrt(slope**2 - 4 * leading * margin) - slope)})
    edge = OUTLIER.xreplace({theta: turning_point()}).xreplace(BEST)
    return Transition(critical, margin > 0, edge, location, (overlap,))


def _in_lowest_terms(expr: sp.Expr) -> sp.Expr:
    """Cancelled at every step, which keeps a deeply nested fraction small."""
    return sp.factor(sp.field(sorted(expr.free_symbols, key=str), sp.QQ)[0].from_expr(expr).as_expr())
