"""SRN's ways to find a signal that two views share: from the self, joint and cross covariances."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from spiketheory.theory import axioms
from spiketheory.theory.curve import CROSS_COVARIANCE, MARCHENKO_PASTUR
from spiketheory.theory.family import Family, Part, part, quantity
from spiketheory.theory.spikes.planning import cross_samples, dimension_x, dimension_y, pca_samples
from spiketheory.theory.spikes.rank_one import Kind, Transition, transition
from spiketheory.theory.symbols import a, b, q_x, q_y, ratio, strength
from spiketheory.theory.two_views import weighted_views
from spiketheory.theory.two_views.canonical import canonical_correlation

_OTHER_VIEW = {a: b, b: a, q_x: q_y, q_y: q_x}


@dataclass(frozen=True)
class MethodResults:
    """The outlier, the overlap in X, and the a² above which both overlaps are positive."""

    outlier: sp.Expr
    overlap_x: sp.Expr
    critical: sp.Expr


class Method(Part, ABC):
    """One way to look for the shared signal. Every method treats the two views alike."""

    @abstractmethod
    def derive(self) -> MethodResults:
        """The method's results for the view X."""

    @cached_property
    def _results(self) -> MethodResults:
        return self.derive()

    @quantity()
    def threshold(self) -> tuple[sp.Basic, ...]:
        """The infimum of the amplitudes `a` that make both overlaps positive: infinite if none does."""
        return sp.piecewise_fold(sp.sqrt(self._results.critical)), b > 0

    @quantity()
    def outlier(self) -> sp.Expr:
        """The top eigenvalue (singular value, for the cross covariance): the edge below the threshold."""
        return self._results.outlier

    @quantity()
    def overlap_x(self) -> sp.Expr:
        """The squared cosine between the estimated and the true direction in X."""
        return self._results.overlap_x

    @quantity()
    def overlap_y(self) -> sp.Expr:
        """The squared cosine between the estimated and the true direction in Y."""
        return self._results.overlap_x.xreplace(_OTHER_VIEW)


class Pca(Method):
    """A method that takes the top eigenvector of a sample covariance."""

    def __init__(self, model: "TwoViews", name: str, source: str):
        super().__init__(model, name, source)
        self._kind = model.kind

    def spike(self, power: sp.Expr, q: sp.Expr) -> Transition:
        """The model's kind of spike, of this strength, on the Wishart matrix of this ratio."""
        return transition(MARCHENKO_PASTUR, self._kind).at({strength: power, ratio: q})


class SelfCovariance(Pca):
    """PCA of each view alone. `outlier` is that of X."""

    def derive(self) -> MethodResults:
        own, other = self.spike(a**2, q_x), self.spike(b**2, q_y)
        return MethodResults(own.outlier, own.above(own.overlaps[0]), other.above(own.threshold, sp.oo))

    @quantity(dimension_x, dimension_y)
    def samples_needed(self) -> tuple[sp.Basic, ...]:
        """The number of samples above which both overlaps are positive."""
        spike = self.spike(strength, ratio)
        return (
            sp.Max(pca_samples(spike, a**2, dimension_x), pca_samples(spike, b**2, dimension_y)),
            a > 0,
            b > 0,
        )


class JointCovariance(Pca):
    """PCA of the two views side by side."""

    @cached_property
    def _joint(self) -> Transition:
        return self.spike(a**2 + b**2, q_x + q_y)

    def derive(self) -> MethodResults:
        spike = self._joint
        block = axioms.block_overlap(spike.overlaps[0], a**2 / (a**2 + b**2), q_x / (q_x + q_y))
        return MethodResults(spike.outlier, spike.above(block), sp.Max(0, spike.threshold - b**2))

    @quantity()
    def overlap(self) -> sp.Expr:
        """The squared cosine between the top eigenvector and the joint direction."""
        return self._joint.above(self._joint.overlaps[0])

    @quantity(dimension_x, dimension_y)
    def samples_needed(self) -> tuple[sp.Basic, ...]:
        """The number of samples above which both overlaps are positive."""
        return pca_samples(self.spike(strength, ratio), a**2 + b**2, dimension_x + dimension_y), a > 0, b > 0


class CrossCovarianceMethod(Method):
    """The top singular vectors of XᵀY/T, as in partial least squares."""

    def __init__(self, model: "TwoViews", source: str):
        super().__init__(model, "cross", source)
        self._model = model

    def derive(self) -> MethodResults:
        (power_x, tilt), (power_y, _) = self._model.as_additive(a, q_x), self._model.as_additive(b, q_y)
        spike = transition(CROSS_COVARIANCE, axioms.rectangular).at({strength: sp.expand(power_x * power_y)})
        critical = spike.threshold / power_y - (power_x - a**2)
        return MethodResults(
            spike.above(sp.sqrt(spike.location), sp.sqrt(spike.edge)),
            spike.above(tilt * spike.overlaps[0]),
            critical if power_x == a**2 else sp.Max(0, critical),
        )

    @quantity(dimension_x, dimension_y)
    def samples_needed(self) -> tuple[sp.Basic, ...]:
        """The number of samples above which both overlaps are positive."""
        power = self._model.as_additive(a, q_x)[0] * self._model.as_additive(b, q_y)[0]
        return cross_samples(transition(CROSS_COVARIANCE, axioms.rectangular), power), a > 0, b > 0


class BeyondSrn(Method):
    """A method for the latent model that SRN do not solve."""

    def __init__(self, model: Family, name: str, solve: Callable[[], Transition], condition: sp.Basic):
        super().__init__(model, name, "beyond SRN: held to the linear pencil of its matrices")
        self._solve, self.conditions = solve, (*self.conditions, condition)

    def derive(self) -> MethodResults:
        spike = self._solve()
        return MethodResults(spike.outlier, spike.above(spike.overlaps[0]), spike.threshold)


class TwoViews(Family, ABC):
    """Views X and Y with ratios `q_x`, `q_y`, which share one signal at amplitudes `a`, `b`."""

    parameters = (a, b, q_x, q_y)

    @property
    @abstractmethod
    def kind(self) -> Kind:
        """The kind of spike that the signal is in a sample covariance."""

    @abstractmethod
    def as_additive(self, amplitude: sp.Expr, q: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """A view's squared amplitude in the equivalent additive model, and the factor on its overlap."""

    @part
    def self(self) -> SelfCovariance:
        """PCA of each view alone."""
        return SelfCovariance(self, "self", self.sources["self"])

    @part
    def joint(self) -> JointCovariance:
        """PCA of the two views side by side."""
        return JointCovariance(self, "joint", self.sources["joint"])

    @part
    def cross(self) -> CrossCovarianceMethod:
        """The top singular vectors of the cross covariance."""
        return CrossCovarianceMethod(self, self.sources["cross"])


class Additive(TwoViews):
    """SRN's additive model (7): the signal's covariance is added to a Wishart matrix.

    Examples
    --------
    >>> Additive(b=1, q_x=1, q_y=1).cross.overlap_x(a=[1, 2])
    array([0.        , 0.44444444])
    """

    name = "additive"
    sources = {"self": "SRN (21)–(24)", "joint": "SRN (25)–(27)", "cross": "SRN (30)–(46), in closed form"}

    @property
    def kind(self) -> Kind:
        return axioms.additive

    def as_additive(self, amplitude: sp.Expr, q: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        return amplitude**2, sp.S.One


class Latent(TwoViews):
    """SRN's latent model (1), (2): X = R_X + a u v_xᵀ and Y = R_Y + b u v_yᵀ, with one latent variable u.

    Examples
    --------
    >>> Latent(b=0, q_x="1/2", q_y="1/2").joint.overlap(a=[1, 3])
    array([0.        , 0.88888889])
    """

    name = "latent"
    sources = {
        "self": "SRN (B1) and (B2), corrected, for one view",
        "joint": "SRN (B1) and (B2), corrected, with (A7)",
        "cross": "SRN (30)–(46), carried over to the latent model",
    }

    @property
    def kind(self) -> Kind:
        return axioms.multiplicative

    def as_additive(self, amplitude: sp.Expr, q: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        return axioms.latent_as_additive(amplitude, q)

    @part
    def optimal(self) -> BeyondSrn:
        """PCA of the views side by side, scaled by a/√(a² + q_x) and b/√(b² + q_y)."""
        return BeyondSrn(self, "optimal", weighted_views.optimum, a + b > 0)

    @part
    def cca(self) -> BeyondSrn:
        """Canonical correlation analysis. Its `outlier` is a squared correlation."""
        return BeyondSrn(self, "cca", canonical_correlation, q_x + q_y < 1)
