"""The limiting spectral laws, and spikes on them."""

from functools import cache
from typing import ClassVar

import sympy as sp

from spiketheory.special.quantile import quantile_function
from spiketheory.theory import axioms, curve
from spiketheory.theory.family import Family, Part, part, quantity
from spiketheory.theory.spikes import Kind, Transition, transition
from spiketheory.theory.symbols import n, p, q_x, q_y, ratio, strength, x, z

HIGHEST_MOMENT = 1000


class Spike(Part):
    """A rank-one spike of a given `strength` on a law."""

    extra = (strength,)

    def __init__(self, law: "Law", kind: Kind):
        super().__init__(law, f"{kind.__name__}_spike", "Benaych-Georges and Nadakuditi")
        self._curve, self._kind = law.curve, kind

    @property
    def _transition(self) -> Transition:
        return transition(self._curve, self._kind)

    @quantity()
    def threshold(self) -> sp.Expr:
        """The strength above which the spike makes an outlier."""
        return self._transition.threshold

    @quantity()
    def outlier(self) -> sp.Expr:
        """The largest eigenvalue: the upper edge at and below the threshold."""
        return self._transition.outlier

    @quantity()
    def overlap(self) -> sp.Expr:
        """The squared cosine between the top eigenvector and the spike."""
        return self._transition.above(self._transition.overlaps[0])


class RectangularSpike(Spike):
    """B + √strength v wᵀ, for the law of B Bᵀ."""

    @quantity()
    def right_overlap(self) -> sp.Expr:
        """The squared cosine between the top right singular vector and w."""
        return self._transition.above(self._transition.overlaps[1])


class Law(Family):
    """A limiting spectral law. On the support, a transform is its limit from above."""

    curve: ClassVar[curve.Curve]

    @quantity(x)
    def pdf(self) -> sp.Expr:
        """The density of the continuous part."""
        return self.curve.pdf

    @quantity(x)
    def cdf(self) -> sp.Expr:
        """The mass at and below x, the atom included."""
        return self.curve.cdf

    @quantity(p)
    def ppf(self) -> tuple[sp.Basic, ...]:
        """The quantile: 0 within the atom, and the edges at p = 0 and p = 1 otherwise."""
        (lower, upper), atom = self.curve.edges, self.curve.atom
        inverse = _quantile(f"{self.name}_ppf", self.curve, self.parameters)(
            p, atom, lower, upper, *self.parameters
        )
        within_atom = [(0, (atom > 0) & (p <= atom))] if atom != 0 else []
        return sp.Piecewise(*within_atom, (lower, p <= 0), (inverse, p < 1), (upper, True)), p <= 1

    @quantity()
    def lower_edge(self) -> sp.Expr:
        """The lower end of the continuous part."""
        return self.curve.edges[0]

    @quantity()
    def upper_edge(self) -> sp.Expr:
        """The upper end of the continuous part."""
        return self.curve.edges[1]

    @quantity()
    def atom(self) -> sp.Expr:
        """The mass at 0."""
        return self.curve.atom

    @quantity(n)
    def moment(self) -> tuple[sp.Basic, ...]:
        """The mean of xⁿ."""
        return self.curve.moment, n <= HIGHEST_MOMENT

    @quantity(z)
    def cauchy(self) -> tuple[sp.Basic, ...]:
        """The Cauchy transform, g(z) = ∫ dμ(x)/(z − x)."""
        return self.curve.at(self.curve.g, z), self._off_the_pole

    @quantity(z)
    def stieltjes(self) -> tuple[sp.Basic, ...]:
        """The Stieltjes transform, s(z) = ∫ dμ(x)/(x − z) = −g(z)."""
        return -self.curve.at(self.curve.g, z), self._off_the_pole

    @quantity(z)
    def inverse_cauchy(self) -> tuple[sp.Basic, ...]:
        """The inverse of the Cauchy transform near z = 0, and its analytic continuation beyond."""
        return self.curve.r_transform + 1 / z, sp.Ne(z, 0), *_finite(self.curve.r_transform)

    @quantity(z)
    def r_transform(self) -> tuple[sp.Basic, ...]:
        """The R-transform, inverse_cauchy(z) − 1/z."""
        return self.curve.r_transform, *_finite(self.curve.r_transform)

    @quantity(z)
    def s_transform(self) -> tuple[sp.Basic, ...]:
        """The S-transform, (1 + z)/(z t⁻¹(z)) with t(z) = z g(z) − 1."""
        return self.curve.s_transform, *_finite(self.curve.s_transform)

    @part
    def additive_spike(self) -> Spike:
        """A + strength v vᵀ."""
        return Spike(self, axioms.additive)

    @property
    def _off_the_pole(self) -> sp.Basic:
        return sp.Ne(z, 0) | self.curve.regular_at_zero


class GramLaw(Law):
    """The law of the eigenvalues of B Bᵀ, for a rectangular B."""

    @quantity(z)
    def d_transform(self) -> tuple[sp.Basic, ...]:
        """The D-transform at a singular value z: z² times the Cauchy transforms of B Bᵀ and Bᵀ B at z²."""
        return self.curve.at(sp.factor(axioms.rectangular(self.curve).transform), z**2), sp.re(z) > 0

    @part
    def multiplicative_spike(self) -> Spike:
        """Σ^½ B Bᵀ Σ^½, with Σ = 1 + strength v vᵀ."""
        return Spike(self, axioms.multiplicative)

    @part
    def rectangular_spike(self) -> RectangularSpike:
        """B + √strength v wᵀ."""
        return RectangularSpike(self, axioms.rectangular)


class Semicircle(Law):
    """The spectrum of a Wigner matrix, on [−2, 2].

    Examples
    --------
    >>> Semicircle().stieltjes.exact(z=-3)
    (3 - sqrt(5))/2
    """

    name, curve = "semicircle", curve.SEMICIRCLE
    sources = {"": "JCL (2.2)", "stieltjes": "JCL (B.1)", "cauchy": "JCL (B.1)"}


class MarchenkoPastur(GramLaw):
    """The spectrum of a sample covariance of white noise, at `ratio` = dimension / samples > 0.

    Above a ratio of 1 it has an atom at 0.

    Examples
    --------
    >>> MarchenkoPastur(ratio=2).cdf(x=[0, 0.1, 1])
    array([0.5       , 0.5       , 0.65915494])
    """

    name, curve, parameters = "marchenko_pastur", curve.MARCHENKO_PASTUR, (ratio,)
    sources = {"": "JCL (2.4)", "stieltjes": "JCL (B.2)", "cauchy": "SRN (20)", "d_transform": "SRN (29)"}


class CrossCovariance(GramLaw):
    """The N_X eigenvalues of C Cᵀ, for C = XᵀY/T of white noise, at `q_x` = N_X/T and `q_y` = N_Y/T.

    Examples
    --------
    >>> CrossCovariance(q_x=1, q_y=1).upper_edge.exact()
    27/4
    """

    name, curve, parameters = "cross_covariance", curve.CROSS_COVARIANCE, (q_x, q_y)
    sources = {"": "SRN (35)–(39)", "d_transform": "SRN (34)"}


@cache
def _quantile(name: str, law: curve.Curve, parameters: tuple[sp.Symbol, ...]) -> type:
    return quantile_function(name, law.cdf, law.pdf, (x, *parameters))


def _finite(transform: sp.Expr) -> list[sp.Basic]:
    """The conditions that keep z off the poles of a transform. A sum with a square root has none."""
    factors = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(sp.denom(transform)))
    return [sp.Ne(factor, 0) for factor in factors if factor.has(z) and factor.is_polynomial(z)]
