"""JCL's three spiked models, plain and after an entrywise transform."""

from collections.abc import Callable
from typing import Any, ClassVar

import sympy as sp

from spiketheory.theory import axioms, caveats
from spiketheory.theory.curve import MARCHENKO_PASTUR, SEMICIRCLE, Curve
from spiketheory.theory.family import Alternatives, Family, Part, part, quantity
from spiketheory.theory.spikes import entrywise
from spiketheory.theory.spikes.planning import PlannedTest, RectangularTest, SamplePlanning, SnrPlanning
from spiketheory.theory.spikes.rank_one import Kind, Transition, transition
from spiketheory.theory.spikes.shrinkers import Shrinkage
from spiketheory.theory.statistics.covariance_detection import MultiplicativeTest
from spiketheory.theory.statistics.likelihood_ratio import LikelihoodRatio
from spiketheory.theory.statistics.weak_detection import Test
from spiketheory.theory.symbols import (
    NOISE_CONSTANTS,
    alpha,
    fisher,
    fisher_diagonal,
    g_h,
    ratio,
    snr,
    strength,
    w2,
    w4,
    w4_tilde,
)

_NOISE = (w4, fisher, g_h, w4_tilde)


class SpikedModel(SnrPlanning, Shrinkage):
    """A law with a spike of strength ``effective_snr**power``."""

    curve: ClassVar[Curve]
    kind: ClassVar[tuple[Kind]]
    power: ClassVar[sp.Rational] = sp.S.One
    _effective: ClassVar[sp.Expr] = snr
    hypotheses, needs = caveats.PLAIN, {"": caveats.PLAIN.spike}

    def _spike(self, effective: sp.Expr | None = None) -> Transition:
        effective = self._effective if effective is None else effective
        return transition(self.curve, *self.kind).at({strength: effective**self.power})

    @property
    def critical(self) -> sp.Expr:
        """The effective SNR at the transition."""
        return self._spike().threshold ** (1 / self.power)

    def _snr_at(self, effective: sp.Expr) -> Any:
        return effective * snr / self._effective

    def _at_effective(self, function: Callable[[sp.Expr], sp.Expr]) -> Any:
        return function(self._effective)

    @quantity()
    def threshold(self) -> Any:
        """The SNR above which the spike makes an outlier."""
        return self._snr_at(self.critical)

    @quantity()
    def outlier(self) -> sp.Expr:
        """The limit of the spike's eigenvalue: the upper edge at and below the threshold."""
        return self._spike().outlier

    @quantity()
    def overlap(self) -> sp.Expr:
        """The squared cosine between the spike and its eigenvector: 0 at and below the threshold."""
        return self._spike().above(self._spike().overlaps[0])


class _Wigner(SpikedModel):
    curve, kind, power = SEMICIRCLE, (axioms.additive,), sp.S.Half


class _Mean(SpikedModel, SamplePlanning):
    curve, kind = MARCHENKO_PASTUR, (axioms.rectangular,)

    @quantity()
    def right_overlap(self) -> sp.Expr:
        """The squared cosine on the side of the samples, between v and the right singular vector."""
        return self._spike().above(self._spike().overlaps[1])


class _Covariance(SpikedModel, SamplePlanning):
    curve, kind, amplitude = MARCHENKO_PASTUR, (axioms.multiplicative,), snr


class _ByScore(Part, SpikedModel):
    """An additive model after the score −g′/g is applied to each entry."""

    _effective = entrywise.ADDITIVE
    hypotheses, needs = caveats.TRANSFORMED, {"": caveats.TRANSFORMED.spike, "effective_snr": caveats.SCORE}

    @quantity()
    def effective_snr(self) -> sp.Expr:
        """The SNR of the plain model that the transformed matrix resembles."""
        return self._effective


class TransformedWigner(_ByScore, _Wigner):
    """A spiked Wigner matrix after the transform JCL (3.2)."""

    @part
    def test(self) -> Test:
        """Algorithm 3."""
        return PlannedTest(self, self.curve, axioms.TRANSFORMED_WIGNER, "JCL (4.21)–(4.25) and Theorem 4.6")


class TransformedMean(_ByScore, _Mean):
    """A spiked mean after the transform JCL (3.3), with α = 0."""

    @part
    def test(self) -> Test:
        """Algorithm 3, for rectangular matrices."""
        return RectangularTest(self, self.curve, axioms.TRANSFORMED_GRAM, "JCL (4.26)–(4.30)")


class TransformedCovariance(Part, _Covariance):
    """A spiked covariance after the transform −g′/g + αx of JCL (3.3). By default α is α_g at the `snr`."""

    hypotheses = caveats.with_linear_term(alpha)
    needs = {"": hypotheses.spike, "effective_snr": caveats.SCORE, "optimal_alpha": caveats.SCORE}

    def __init__(self, model: Family):
        super().__init__(model, "transformed", "JCL Theorem 3.5, with its overlap corrected")
        self.parameters, self.conditions = (*self.parameters, alpha), (*self.conditions, alpha > -1)

    @property
    def _snrs(self) -> list[sp.Expr]:
        """The effective SNR at a given α, and at the best."""
        forms = (entrywise.MULTIPLICATIVE, entrywise.optimum()[1])
        return [form.xreplace({entrywise.gamma: entrywise.GAMMA}) for form in forms]

    @quantity()
    def optimal_alpha(self) -> sp.Expr:
        """α_g, which maximises the effective SNR."""
        return entrywise.optimum()[0].xreplace({entrywise.gamma: entrywise.GAMMA})

    @quantity()
    def effective_snr(self) -> Alternatives:
        """The SNR of the plain model that the transformed matrix resembles: λ_g at α_g."""
        return Alternatives(*self._snrs)

    def _snr_at(self, effective: sp.Expr) -> Alternatives:
        return Alternatives(*entrywise.multiplicative_thresholds(effective))

    def _at_effective(self, function: Callable[[sp.Expr], sp.Expr]) -> Alternatives:
        return Alternatives(*map(function, self._snrs))

    @quantity()
    def outlier(self) -> Alternatives:
        """The limit of the spike's eigenvalue: the upper edge at and below the threshold."""
        return Alternatives(*(spike.outlier for spike in map(self._spike, self._snrs)))

    @quantity()
    def overlap(self) -> Alternatives:
        """The squared cosine between the spike and its eigenvector: 0 at and below the threshold."""
        return Alternatives(*(spike.above(spike.overlaps[0]) for spike in map(self._spike, self._snrs)))

    @part
    def test(self) -> MultiplicativeTest:
        """The test and the rank estimate, which JCL leave open."""
        return MultiplicativeTest(self)


class SpikedWigner(_Wigner):
    """√snr u uᵀ + W, for a Wigner matrix W whose diagonal has variance `w2`.

    Takes `snr`, `w2`, and either `noise` (and `noise_diagonal`) or the noise's constants.

    Examples
    --------
    >>> SpikedWigner().outlier(snr=[0.5, 1, 4])
    array([2. , 2. , 2.5])
    """

    name, parameters = "spiked_wigner", (snr, w2, *NOISE_CONSTANTS)
    conditions = (fisher >= 1, fisher_diagonal >= 1, w4 >= 1, w4_tilde >= 1)
    sources = {"": "JCL Section 2.2", "overlap": "JCL Theorem 3.3"}

    @part
    def test(self) -> Test:
        """Algorithms 2 and 4."""
        return PlannedTest(self, self.curve, axioms.WIGNER, "JCL (4.9)–(4.14), Theorem 4.2 and (4.32)")

    @part
    def transformed(self) -> TransformedWigner:
        """The model after the optimal entrywise transform."""
        return TransformedWigner(self, "transformed", "JCL Theorem 3.3")

    @part
    def likelihood_ratio(self) -> LikelihoodRatio:
        """The best of all tests."""
        proved = "a theorem at small SNR, which Chung, Lee and Lee extend to the threshold for regular noise"
        return LikelihoodRatio(self, axioms.WIGNER_CYCLES, "Chung, Lee and Lee, arXiv:2203.00821", proved)


class _Rectangular(SpikedModel):
    parameters = (snr, ratio, *_NOISE)
    conditions = (fisher >= 1, w4 >= 1, w4_tilde >= 1)
    sources = {"": "JCL Section 2.2", "overlap": "JCL Theorem 3.4", "right_overlap": "SRN (33)"}

    @part
    def test(self) -> Test:
        """Algorithms 1, 2 and 4."""
        return RectangularTest(self, self.curve, axioms.GRAM, "JCL (4.2)–(4.8) and (4.16)–(4.20)")


class SpikedMean(_Rectangular, _Mean):
    """Y = √snr u vᵀ + X, at `ratio` = dimension / samples. Eigenvalues are those of Y Yᵀ.

    Takes `snr`, `ratio`, and either `noise` or the noise's constants.

    Examples
    --------
    >>> SpikedMean(ratio="1/4").overlap(snr=[0.25, 0.5, 1])
    array([0. , 0. , 0.6])
    """

    name = "spiked_mean"

    @part
    def transformed(self) -> TransformedMean:
        """The model after the optimal entrywise transform."""
        return TransformedMean(self, "transformed", "JCL Theorem 3.4")

    @part
    def likelihood_ratio(self) -> LikelihoodRatio:
        """The best of all tests."""
        proved = "a theorem for Gaussian noise at small SNR, and otherwise expected up to the threshold"
        return LikelihoodRatio(self, axioms.MEAN_CYCLES, "JCL (1.8), and the ratio's second moment", proved)


class SpikedCovariance(_Rectangular, _Covariance):
    """Y = (1 + snr u uᵀ)^½ X, at `ratio` = dimension / samples. Eigenvalues are those of Y Yᵀ.

    Takes `snr`, `ratio`, and either `noise` or the noise's constants.

    Examples
    --------
    >>> SpikedCovariance(ratio="1/4").outlier(snr=[0.25, 0.5, 1])
    array([2.25, 2.25, 2.5 ])
    """

    name = "spiked_covariance"

    @part
    def transformed(self) -> TransformedCovariance:
        """The model after an entrywise transform."""
        return TransformedCovariance(self)
