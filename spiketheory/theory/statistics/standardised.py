"""What centring and scaling the data do to the law of a linear spectral statistic.

Centring the columns projects out one direction of the samples, so it costs one sample and nothing else.

Dividing by an estimated variance moves the statistic along one Chebyshev polynomial: the first for Y Yᵀ and
the second for a Wigner matrix, whose sums over the spectrum are that estimate. So the order drops out of the
variance and of the spikes' shift, and the optimal function has no term in it.

Giving every column, or every row, the same norm also removes the variance of those norms from the mean of
twice that order. That variance is the weight of the order in the statistic's variance.

The steps are first-order expansions, not proofs. The ledger tests them by simulation.
"""

from collections.abc import Iterable
from dataclasses import replace

from spiketheory.theory.axioms import CentralLimit
from spiketheory.theory.statistics.weak_detection import Test


def variance_order(test: Test) -> int:
    """The Chebyshev order whose statistic is the sample variance."""
    return 2 if test.curve.aspect is None else 1


def with_equal_norms(test: Test, sides: int) -> CentralLimit:
    """The limit after the norms are made equal on this many `sides`: none, the columns, or the rows too."""
    limit, order = test.limit, variance_order(test)
    removed = sides * (2 * order + limit.variance[order])
    return replace(limit, mean={**limit.mean, 2 * order: limit.mean[2 * order] - removed})


class Standardised(Test):
    """The optimal test on data that are divided by their own standard deviation.

    Parameters
    ----------
    test
        A model's ``test``. For centred data, its `ratio` is dimension / (samples − 1).
    sides
        0 for one standard deviation, 1 for one per column, 2 for one per row as well. The rows and columns
        of a Wigner matrix are one side.
    without
        The Chebyshev orders that the data have lost: by default that of the variance. Centring the diagonal
        of a Wigner matrix loses the first.

    Examples
    --------
    >>> from spiketheory import SpikedWigner
    >>> test = SpikedWigner(w2=2, w4=3).test
    >>> test.variance.expr, Standardised(test).variance.expr
    (-2*log(1 - snr), -snr**2 - 2*log(1 - snr))
    """

    def __init__(self, test: Test, sides: int = 0, *, without: Iterable[int] | None = None):
        limit = with_equal_norms(test, sides)
        lost = {variance_order(test)} if without is None else set(without)
        limit = replace(
            limit,
            shift={**limit.shift, **{order: -(limit.decay**order) for order in lost}},
            variance={order: weight for order, weight in limit.variance.items() if order not in lost},
        )
        super().__init__(test, test.curve, limit, "JCL's test, carried over to standardised data")
        self.name = f"{test.name}.standardised"
        self.parameters, self.conditions = test.parameters, test.conditions
