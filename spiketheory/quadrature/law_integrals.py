"""The integrals that define a law's quantities, from its density and atoms alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spiketheory.errors import PrecisionError
from spiketheory.quadrature.integrals import Function, integrate


@dataclass(frozen=True)
class Measure:
    """A density on some intervals, and atoms, in the mpmath context `mp`. `aspect` is rows / columns."""

    mp: Any
    density: Function
    intervals: Sequence[tuple[Any, Any]]
    atoms: Mapping[Any, Any]
    aspect: Any = None

    def mean(self, f: Function, up_to: Any = np.inf) -> Any:
        """∫ f dμ, over the points `up_to` some limit."""
        parts = [(low, min(high, up_to)) for low, high in self.intervals if low < up_to]
        continuous = sum(integrate(self.mp, lambda x: f(x) * self.density(x), *part) for part in parts)
        return continuous + sum(mass * f(point) for point, mass in self.atoms.items() if point <= up_to)

    def transform(self, kind: str, z: Any) -> Any:
        """What is 1/strength when a spike of this kind has its outlier at z."""
        if kind == "additive":
            return self.mean(lambda x: 1 / (z - x))
        t = self.mean(lambda x: x / (z - x))
        if kind == "multiplicative":
            return t
        return (1 + self.aspect * t) / z * (1 + t if kind == "rectangular" else 1)

    def overlap(self, kind: str, z: Any, strength: Any) -> Any:
        """The squared overlap, from the norm of the eigenvector (z − A)⁻¹ v."""
        first, second = (self.mean(lambda x, k=k: (strength / (z - x)) ** k) / strength**k for k in (1, 2))  # type: ignore[misc]
        if kind == "additive":
            return first**2 / second
        t, fall = z * first - 1, z * second - first  # fall = −dt/dz
        if kind == "multiplicative":
            return (1 + strength) * t**2 / (z * fall)
        other, other_fall = (1 + self.aspect * t) / z, (self.aspect * fall + (1 + self.aspect * t) / z) / z
        if kind == "population":
            return 1 / (strength * z * other_fall)
        return first / (strength * (other * fall + (1 + t) * other_fall))


def central_limit(
    f: Callable[[Any], Any],
    m: Callable[[Any], Any],
    population: Mapping[float, float],
    ratio: float,
    *ends: float,
) -> tuple[float, float]:
    """The contour integrals of Bai and Silverstein (2004), (1.6) and (1.7), by the trapezoid rule.

    `m` is the Stieltjes transform of the companion law. The contours are ellipses with foci at the first two
    `ends`, which pass inside the others, where f is singular.
    """
    (low, high, *singular), (t, weights) = ends, np.array(list(population.items())).T[..., None]
    centre, half = (low + high) / 2, (high - low) / 2
    height = min([1.5, *(np.arccosh(abs(point - centre) / half) for point in singular)])

    def contour(share: float, nodes: int) -> tuple[Any, Any, Any]:
        """m, f dm, and the weight of that in the mean."""
        angle = share * height + 2j * np.pi * (np.arange(nodes) + 0.5) / nodes
        z, dz = centre + half * np.cosh(angle), half * np.sinh(angle) * 2j * np.pi / nodes
        s = m(z)
        second, third = (ratio * (weights * s**k * t**2 / (1 + t * s) ** k).sum(0) for k in (2, 3))
        return s, f(z) * s**2 / (1 - second) * dz, third / (s**2 * (1 - second))

    before = np.full(2, np.nan)
    for nodes in (64, 128, 256, 512, 1024, 2048):
        (inner, f_inner, weight), (outer, f_outer, _) = contour(1 / 3, nodes), contour(2 / 3, nodes)
        mean = -(f_inner @ weight) / (2j * np.pi)
        found = np.real([mean, -f_inner @ (inner[:, None] - outer) ** -2 @ f_outer / (2 * np.pi**2)])
        if np.all(abs(found - before) <= 1e-10 * np.array([found[1] ** 0.5, found[1]])):
            return found[0], found[1]
        before = found
    raise PrecisionError("the contour integrals do not converge")
