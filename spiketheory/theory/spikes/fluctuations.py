"""How the top eigenvalue fluctuates at a finite size: by Tracy–Widom at the edge, and normally beyond it."""

from functools import cached_property

import sympy as sp

from spiketheory.theory import axioms
from spiketheory.theory.caveats import PLAIN
from spiketheory.theory.family import Part, quantity
from spiketheory.theory.spikes.models import SpikedCovariance, SpikedMean, SpikedWigner
from spiketheory.theory.statistics.standardised import with_equal_norms
from spiketheory.theory.symbols import ratio, snr, u, z

size = sp.Symbol("size", positive=True)


class Fluctuation(Part):
    """The top eigenvalue of a model of dimension `size`, for real noise and delocalised spikes.

    With no spike it is ``centre + scale * TW₁``. A supercritical spike makes it normal around the model's
    ``outlier``, with variance ``outlier_variance / size``. `sides` is as in `Standardised`.

    Examples
    --------
    >>> top = Fluctuation(SpikedWigner())
    >>> top.centre.exact(size=100), top.outlier_variance(snr=[0.5, 1, 4])
    (399/200, array([0. , 0. , 1.5]))
    """

    extra, needs = (size,), {"": PLAIN.spike}

    def __init__(self, model: SpikedWigner | SpikedMean | SpikedCovariance, sides: int = 0):
        super().__init__(model, "fluctuation", "Derived from the spectral curve and the central limit")
        self._model, self._curve, self._limit = model, model.curve, with_equal_norms(model.test, sides)

    @cached_property
    def _steepness(self) -> sp.Expr:
        """The c of a density c √(edge − x)/π."""
        curve = self._curve
        return sp.sqrt(curve.at_edge(2 * curve.g.diff(u) ** 2 / curve.z.diff(u, 2)))

    @quantity()
    def centre(self) -> sp.Expr:
        """The edge, moved by the correction of order 1/size to the mean density.

        Every τ_ℓ of the resolvent has the same inverse square root at the edge, as moving the edge has. So
        their weights in the null mean add up. Those of the even orders sum to −1/2, apart from a point mass.
        """
        lower, upper = self._curve.edges
        weight = sum(self._limit.mean.values()) - sp.S.Half
        return upper + weight / (size * self._steepness * sp.sqrt(sp.expand(upper - lower) / 4))

    @quantity()
    def scale(self) -> sp.Expr:
        """The spacing of the eigenvalues at the edge."""
        return (size * self._steepness) ** sp.Rational(-2, 3)

    @quantity()
    def outlier_variance(self) -> sp.Expr:
        """`size` times the outlier's limiting variance: 0 at and below the threshold.

        The outlier solves K(z) = 1/strength, where K averages a function of the noise's eigenvalues with the
        spike's squared coordinates as weights. Those have relative variance 2. A spiked mean is a spiked
        covariance whose scores have a fixed norm, so it lacks the variance of that norm.
        """
        model, curve = self._model, self._curve
        additive = curve.aspect is None
        transform = (axioms.additive if additive else axioms.multiplicative)(curve).transform
        slope = transform.diff(u) / curve.z.diff(u)
        mean_square = -slope if additive else -curve.z * slope - transform
        variance = 2 * (mean_square - transform**2) / slope**2
        if isinstance(model, SpikedMean):
            variance -= 2 * ratio * (transform / slope) ** 2
        point = curve.where_equal(transform, u).subs(z, snr**-model.power)
        return sp.Piecewise((sp.factor(variance.subs(u, point)), snr > model.critical), (0, True))
