"""Noises, standardised to mean 0 and variance 1."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from spiketheory.errors import DomainError, InputError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.parsing import number
from spiketheory.noise import assumptions, response, score
from spiketheory.noise.atoms import Atomic, Sparse
from spiketheory.noise.closed_forms.sympy_search import Constant
from spiketheory.noise.constants import HIGHEST_MOMENT, Quantity, symbol_name
from spiketheory.noise.expressions.structure import x
from spiketheory.noise.float_functions import ExpressionNumerics
from spiketheory.noise.scipy.distribution import ScipyDensity, is_distribution
from spiketheory.noise.specification import SparseSpec, Spec, read
from spiketheory.noise.typed_density import ExpressionDensity, density_of

Given = ExpressionDensity | ScipyDensity | Atomic
"""A noise before it is standardised."""

_VERDICTS = {True: "holds", False: "fails", None: "unknown"}


class Noise:
    """The law of an entry, standardised to mean 0 and variance 1. Its density is g, and its score h = −g′/g.

    Each constant is a `Formula`. It is infinite if its integral diverges, and reading one that is undefined
    raises `DomainError`. Nothing is computed before it is asked for, or twice for one spec.

    Parameters
    ----------
    spec
        A density by name: ``gaussian``, ``sech``, ``logistic``, ``laplace``, ``hyperbolic``, ``gumbel``,
        ``bimodal(a=…)``, ``student_t(nu=…)``, ``generalized_normal(beta=…)``, ``gamma(shape=…)``,
        ``lognormal(sigma=…)``, ``skew_normal(shape=…)`` or
        ``gaussian_mixture(weights=[…], means=[…], scales=[…])``. Or noise with atoms: ``rademacher``,
        ``bernoulli(p=…)``, ``poisson(mean=…)``, ``atoms(values=[…], weights=[…])``, or ``sparse(SPEC, p=…)``,
        which is zero but for a share p of the entries. Or any density in x, as text or in SymPy, of any mass,
        mean and variance. Other symbols in it are positive parameters. Or a continuous SciPy distribution,
        whose constants have float precision at best.
    support
        The ends of the interval where the expression holds, if that is not the whole line. Text may carry
        them instead, as in ``"1 - x^2 on [-1, 1]"``.

    Examples
    --------
    >>> Noise("sech").fisher.exact()
    pi**2/8
    >>> Noise("student_t(nu=nu)").w4.expr, Noise("student_t(nu=3)").w4.expr
    (3*(nu - 2)/(nu - 4), oo)
    >>> Noise("(2 + cos(5x)) exp(-x^2/2)").fisher.evalf(digits=30)
    4.34919929447587108410465064002
    """

    x = x
    """The variable of `density` and `score`."""

    _source: Given

    def __new__(cls, spec: object, support: object = None) -> "Noise":
        if isinstance(spec, Noise | Given) or is_distribution(spec):
            if support is not None:
                raise InputError("only a name or an expression takes a support")
            if isinstance(spec, Noise):
                return spec
            return _noise(ScipyDensity.of(spec) if is_distribution(spec) else spec)
        return (
            _typed(spec) if isinstance(spec, str) and support is None else _noise(_given(read(spec, support)))
        )

    def __reduce__(self) -> Any:
        return Noise, (self._source,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Noise) and self._source.spec == other._source.spec

    def __hash__(self) -> int:
        return hash(self._source.spec)

    def __repr__(self) -> str:
        return f"Noise({self.name})" if isinstance(self._source, ScipyDensity) else f"Noise({self.name!r})"

    @property
    def name(self) -> str:
        """Its name in the catalogue, or else its text."""
        return self._source.name

    @property
    def title(self) -> str:
        r"""What it is called in print: words, with TeX between dollar signs.

        >>> print(Noise("student_t(nu=5)").title)
        Student $t$ ($\nu = 5$)
        """
        return str(self._source.title)

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols in it that have no value."""
        return self._source.parameters

    @property
    def has_density(self) -> bool:
        """Whether it has no atoms."""
        return self._source.has_density

    @cached_property
    def is_symmetric(self) -> bool | None:
        """Whether it is symmetric about its mean. None is unknown."""
        return assumptions.is_symmetric(self._source)

    def at(self, values: Mapping[str, object]) -> "Noise":
        """The noise with numbers for all its parameters, by name.

        >>> Noise("poisson(mean=m)").at({"m": 2}).w4.expr
        7/2
        """
        if values.keys() != set(map(str, self.parameters)):
            raise InputError(
                f"the noise {self.name} takes {', '.join(map(str, self.parameters)) or 'nothing'}"
            )
        point = {symbol: number(values[symbol.name]) for symbol in self.parameters}
        Domain.of(self.parameters, self._source.conditions).check(point)
        return _noise(self._source.at(point.values())) if point else self

    def constant(self, quantity: Quantity, summary: str = "", source: str = "") -> Formula:
        """A constant by its name, `shift` and `scale` included, or a moment by its order."""
        expr, conditions = self._source.constant(quantity)
        parameters, name = self.parameters, symbol_name(quantity)
        where = _strongest([*self._source.conditions, *conditions]) if parameters else []
        return Constant(expr, where, parameters=parameters, name=name, summary=summary, source=source)

    def moment(self, order: int) -> Formula:
        """E[xⁿ]. A divergent one is infinite if `order` is even, and undefined if it is odd.

        >>> [Noise("poisson(mean=4)").moment(n).expr for n in range(6)]
        [1, 0, 1, 1/2, 13/4, 41/8]
        """
        if not isinstance(order, Integral) or not 0 <= order <= HIGHEST_MOMENT:
            raise InputError(f"a moment's order is a whole number from 0 to {HIGHEST_MOMENT}, not {order!r}")
        return self.constant(int(order), f"The moment of order {order}.")

    def expectation(self, function: object) -> sp.Expr:
        """E[f(x)] for f as text or in SymPy. With no closed form, it is a symbol for the integral.

        >>> Noise("rademacher").expectation("cosh(x)"), Noise("sech").expectation("tanh(x)")
        (cosh(1), 0)
        """
        return response.expectation(self._source, function)

    @cached_property
    def w4(self) -> Formula:
        """The fourth moment, which is 3 for Gaussian noise."""
        return self.constant("w4", "The fourth moment.", "JCL Definition 2.1")

    @cached_property
    def fisher(self) -> Formula:
        """The Fisher information F_g = ∫ g′²/g. It is infinite if g jumps, or if there are atoms."""
        return self.constant("fisher", "The Fisher information.", "JCL (3.2)")

    @cached_property
    def g_h(self) -> Formula:
        """G^H = ∫ g′² g″/g² / (2 F_g). It is undefined if g has a kink."""
        return self.constant("g_h", "The second-order response of the score.", "JCL (4.21)")

    @cached_property
    def w4_tilde(self) -> Formula:
        """The fourth moment of the transformed noise, ∫ g′⁴/g³ / F_g²."""
        return self.constant("w4_tilde", "The fourth moment of the transformed noise.", "JCL (4.21)")

    @cached_property
    def second_fisher(self) -> Formula:
        """G = ∫ g″²/g, which the likelihood ratio needs. It is infinite if g has a kink."""
        return self.constant("second_fisher", "The second-order Fisher information.", "Chung, Lee and Lee")

    @cached_property
    def shift(self) -> sp.Expr:
        """The mean of the density as it was given. The noise is (given − shift)/scale."""
        return self._source.constant("shift")[0]

    @cached_property
    def scale(self) -> sp.Expr:
        """The standard deviation of the density as it was given."""
        return self._source.constant("scale")[0]

    @cached_property
    def support(self) -> tuple[sp.Expr, sp.Expr]:
        """The ends of the support that was given, standardised."""
        low, high = (
            end if end.is_infinite else (end - self.shift) / self.scale for end in self._source.support
        )
        return low, high

    @property
    def _continuous(self) -> ExpressionDensity | ScipyDensity:
        if isinstance(self._source, Atomic):
            raise DomainError(f"this needs a density, and the noise {self.name} has atoms")
        return self._source

    @property
    def _expression(self) -> ExpressionDensity:
        if not isinstance(source := self._continuous, ExpressionDensity):
            raise InputError(
                f"the noise {self.name} is known in floats only: give its density as an expression"
            )
        return source

    @property
    def density(self) -> sp.Expr:
        """The standardised density on its support, as an expression in `x`."""
        return self._expression.standard

    @cached_property
    def score(self) -> sp.Expr:
        """h = −g′/g, as an expression in `x`. The optimal transforms are h + αx (JCL 3.3)."""
        self._refuse_jump()
        return score.in_plain_functions(score.score(self.density))

    def _refuse_jump(self) -> None:
        source = self._continuous
        if self.fisher.expr == sp.oo and not self.parameters and source.jumps:
            raise DomainError(f"the score is undefined for the noise {self.name}: its density jumps")

    @property
    def _numerics(self) -> ExpressionNumerics | ScipyDensity:
        return self._continuous.numerics

    def pdf(self, points: Any) -> Any:
        """The standardised density on floats. It is 0 outside the support."""
        return self._numerics.pdf(points)

    @property
    def landmarks(self) -> NDArray[np.float64]:
        """Standardised points for a quadrature: between them the density has no kink or narrow peak."""
        return self._numerics.landmarks

    def transform(self, alpha: object = 0) -> Callable[[Any], Any]:
        """The NumPy function h(x) + αx, which does not overflow in the tails.

        >>> float(Noise("bimodal").transform()(25))
        96.53589838486225
        """
        self._refuse_jump()
        slope = number(alpha)
        if not (slope.is_number and slope.is_real):
            raise InputError(f"alpha must be a real number, and not {slope}")
        _ = self._numerics.score  # a density that has none is refused now
        return _Transform(self._continuous, score.to_float(slope))

    def response(self, transform: object) -> dict[str, sp.Expr]:
        """For a transform q, as text or in SymPy: its "slope" E[q′], "variance" and "covariance" E[x q]."""
        return response.moments(self._continuous, transform)

    def sample(self, size: int | tuple[int, ...], rng: Any = None) -> NDArray[np.float64]:
        """Independent draws of the standardised noise. `rng` is a NumPy generator or a seed.

        >>> Noise("exp(-x^4)").sample((2, 3), rng=0).shape
        (2, 3)
        """
        try:
            shape, generator = np.broadcast_shapes(size), np.random.default_rng(rng)
        except (TypeError, ValueError) as error:
            raise InputError(f"cannot draw size={size!r} with rng={rng!r}: {error}") from None
        if self.parameters:
            raise InputError(
                f"the noise {self.name} needs a value for {', '.join(map(str, self.parameters))}"
            )
        return self._source.sample(shape, generator)

    @cached_property
    def _truths(self) -> dict[str, bool | None]:
        return assumptions.check(self._source)

    @property
    def assumptions(self) -> dict[str, str]:
        """For each condition of JCL's Assumption 3.1: "holds", "fails" or "unknown"."""
        return {name: _VERDICTS[truth] for name, truth in self._truths.items()}

    @property
    def failed_assumptions(self) -> tuple[str, ...]:
        """The conditions that fail, in a few words each.

        >>> Noise("student_t(nu=5)").failed_assumptions
        ('not all moments finite',)
        """
        return tuple(assumptions.FAILURES[name] for name, truth in self._truths.items() if truth is False)


@dataclass(frozen=True)
class _Transform:
    """h(x) + αx. Unlike a closure, it can be pickled."""

    density: ExpressionDensity | ScipyDensity
    alpha: float

    def __call__(self, points: Any) -> Any:
        values = self.density.numerics.score(points)
        return values + self.alpha * np.asarray(points) if self.alpha else values


def _given(spec: Spec | Atomic | SparseSpec) -> ExpressionDensity | Atomic:
    if not isinstance(spec, SparseSpec):
        return density_of(spec) if isinstance(spec, Spec) else spec
    base = _given(spec.base)
    title = base.title.within("{}, sparse ($p = %s$)", spec.share)
    return Sparse(base, spec.share, title=title, name=spec.name, limits=(spec.limit,))


@lru_cache(maxsize=512)
def _noise(source: Given) -> Noise:
    noise = object.__new__(Noise)
    noise._source = source
    return noise


@lru_cache(maxsize=512)
def _typed(text: str) -> Noise:
    return _noise(_given(read(text)))


def _strongest(conditions: list[sp.Basic]) -> list[sp.Basic]:
    """The same conditions without those that others imply, as nu > 4 does nu > 2."""
    return [sp.simplify(sp.And(*conditions))]
