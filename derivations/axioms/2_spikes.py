"""The spike equations.

The spectral measure of a spike's direction u has the Cauchy transform weight × K/(1 − θK). Its pole is the
outlier, and the residue there is the overlap. Its expansion at z = ∞ has the limits of uᵀ Mᵏ u as
coefficients, so counting those tests K and the weight for every θ. Each kind is tried with one spike on a law
that is none of the classical ones, and with a second spike beside it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from sympy import Expr, Identity, MatrixExpr, Rational, symbols

from spiketheory import Claim, Count
from spiketheory import matrices as rm
from spiketheory.theory import axioms
from spiketheory.theory.symbols import ratio

from ._series import moments_along, spectral_moments, t_transform, taylor, w

z, t = symbols("z t")
root, other = symbols("s s_2", positive=True)
LAW = axioms.Parametrisation(z, t, ratio)

n = ratio * rm.N
X, D = rm.iid("X", n, rm.N, noise=rm.ANY), rm.diagonal("D", n, [1, 2], [Rational(1, 3), Rational(2, 3)])
u, u_2, v, v_2 = rm.vector("u", n), rm.vector("u_2", n), rm.vector("v", rm.N), rm.vector("v_2", rm.N)
one = Identity(n)


def gram(matrix: MatrixExpr) -> MatrixExpr:
    return matrix * matrix.T


def stretch(*spikes: tuple[Expr, MatrixExpr]) -> MatrixExpr:
    """The matrix that multiplies each direction by its factor."""
    return sum(((factor - 1) * gram(direction) for factor, direction in spikes), one)


@dataclass(frozen=True)
class Case:
    """A `base` matrix, and for each weight the direction and the spiked matrix in which it is measured."""

    label: str
    base: MatrixExpr
    sides: list[tuple[MatrixExpr, MatrixExpr]]
    order: int = 4

    @cached_property
    def law(self) -> dict[Expr, Expr]:
        return {z: 1 / w, t: t_transform(spectral_moments(self.base, self.order + 1))}

    def count(self, side: int) -> Count:
        label = f"{self.label}: the spike's spectral measure up to order {self.order}"
        return Count(label, lambda: [0, 1, *moments_along(*self.sides[side], self.order)])


def spike_claims(
    equation: Callable[[axioms.Parametrisation], axioms.SpikeEquation], theta: Expr, *cases: Case
) -> list[Claim]:
    name, found = equation.__name__, equation(LAW)

    def predicted(case: Case, weight: Expr, transform: Expr) -> list[Expr]:
        cauchy = (weight * transform / (1 - theta * transform)).cancel()
        return taylor(cauchy.xreplace(case.law), w, case.order + 2)

    counts = [[case.count(side) for case in cases] for side in range(len(found.weights))]
    transform = Claim(
        f"axiom:{name}",
        f"The {name} spike: its transform K",
        printed=found.transform,
        moments=[
            c.through(partial(predicted, case, found.weights[0]))
            for c, case in zip(counts[0], cases, strict=True)
        ],
    )
    weights = [
        Claim(
            f"axiom:{name}",
            f"The {name} spike: the weight of its {['left ', 'right '][side] * (len(counts) > 1)}overlap",
            printed=weight,
            moments=[
                count.through(partial(predicted, case, transform=found.transform))
                for count, case in zip(counts[side], cases, strict=True)
            ],
        )
        for side, weight in enumerate(found.weights)
    ]
    return [transform, *weights]


W = rm.wigner("W", n, noise=rm.ANY)
additive = spike_claims(
    axioms.additive,
    root,
    Case("W + D", W + D, [(u, W + D + root * gram(u))]),
    Case("rank 2", gram(X), [(u, gram(X) + root * gram(u) + other * gram(u_2))]),
)

multiplicative = spike_claims(
    axioms.multiplicative,
    root**2 - 1,
    Case("W + D", W + D, [(u, stretch((root, u)) * (W + D) * stretch((root, u)))]),
    Case("rank 2", gram(X), [(u, gram(stretch((root, u), (other, u_2)) * X))]),
)

Y, Y_2 = D * X + root * u * v.T, X + root * u * v.T + other * u_2 * v_2.T
rectangular = spike_claims(
    axioms.rectangular,
    root**2,
    Case("D X", gram(D * X), [(u, gram(Y)), (v, gram(Y.T))]),
    Case("rank 2", gram(X), [(u, gram(Y_2)), (v, gram(Y_2.T))]),
)

# The population's square root is D, but for the eigenvalue √θ along u.
beside = stretch((0, u))
population = spike_claims(
    axioms.population,
    root**2,
    Case("D X", gram(D * X), [(u, gram((beside * D * beside + root * gram(u)) * X))], order=3),
    Case("rank 2", gram(X), [(u, gram(stretch((root, u), (other, u_2)) * X))]),
)
