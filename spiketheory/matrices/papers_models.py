"""The models of JCL and SRN, in the language. Their draws and their exact moments both start from here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from spiketheory.matrices.language import N, UnitVector, iid, score_transform, vector, wigner


@dataclass(frozen=True)
class Planted:
    """A matrix with spikes, and the directions of their left and right sides."""

    matrix: sp.MatrixExpr
    left: tuple[UnitVector, ...]
    right: tuple[UnitVector, ...]
    is_symmetric: bool = False

    @property
    def square(self) -> sp.MatrixExpr:
        """The matrix whose eigenvalues are studied: M itself, or Y Yᵀ."""
        return self.matrix if self.is_symmetric else self.matrix * self.matrix.T

    def transformed(self, alpha: object = 0) -> "Planted":
        """After the entrywise transform of JCL (3.2) or (3.3)."""
        return replace(self, matrix=score_transform(self.matrix, alpha))


def spiked_wigner(snrs: Sequence[Any], prior: str = "rademacher", **noise: Any) -> Planted:
    """JCL (1.1): W + Σ √λ u uᵀ, of size N. The keywords are those of `wigner`."""
    us = _directions("u", N, snrs, prior)
    spikes = (sp.sqrt(snr) * u * u.T for snr, u in zip(snrs, us, strict=True))
    return Planted(_sum(wigner("W", N, **noise), *spikes), us, us, is_symmetric=True)


def spiked_mean(snrs: Sequence[Any], ratio: Any, prior: str = "rademacher", **noise: Any) -> Planted:
    """JCL (1.2): X + Σ √λ u vᵀ, of size ratio N × N. The keywords are those of `iid`."""
    us, vs = _directions("u", ratio * N, snrs, prior), _directions("v", N, snrs, prior)
    spikes = (sp.sqrt(snr) * u * v.T for snr, u, v in zip(snrs, us, vs, strict=True))
    return Planted(_sum(iid("X", ratio * N, N, **noise), *spikes), us, vs)


def spiked_covariance(snrs: Sequence[Any], ratio: Any, prior: str = "rademacher", **noise: Any) -> Planted:
    """JCL (1.3): (1 + Σ λ u uᵀ)^½ X, which for orthogonal spikes is X + Σ (√(1 + λ) − 1) u uᵀ X."""
    us, X = _directions("u", ratio * N, snrs, prior), iid("X", ratio * N, N, **noise)
    spikes = ((sp.sqrt(1 + snr) - 1) * u * u.T * X for snr, u in zip(snrs, us, strict=True))
    return Planted(_sum(X, *spikes), us, us)


@dataclass(frozen=True)
class PlantedViews:
    """Two views of N samples, each divided by √N, and the direction planted in each.

    In SRN's additive model the views are pure noise, and the `signals` are added to their covariance.
    """

    views: tuple[sp.MatrixExpr, sp.MatrixExpr]
    directions: tuple[UnitVector, UnitVector]
    signals: tuple[sp.MatrixExpr, sp.MatrixExpr] | None = None

    def block(self, row: int, column: int) -> sp.MatrixExpr:
        """A block of the sample covariance, where 0 stands for X and 1 for Y."""
        block = self.views[row].T * self.views[column]
        return block if self.signals is None else block + self.signals[row] * self.signals[column].T

    @property
    def covariance(self) -> sp.MatrixExpr:
        """The joint sample covariance, with X first."""
        return sp.BlockMatrix([[self.block(row, column) for column in (0, 1)] for row in (0, 1)])


def additive_views(a: Any, b: Any, q_x: Any, q_y: Any, prior: str = "spherical") -> PlantedViews:
    """SRN (7)."""
    v_x, v_y = vector("v_x", q_x * N, prior), vector("v_y", q_y * N, prior)
    return PlantedViews((iid("R_x", N, q_x * N), iid("R_y", N, q_y * N)), (v_x, v_y), (a * v_x, b * v_y))


def latent_views(a: Any, b: Any, q_x: Any, q_y: Any, prior: str = "spherical") -> PlantedViews:
    """SRN (1) and (2): both views carry the same Gaussian latent variable."""
    noise, latent = additive_views(0, 0, q_x, q_y, prior), iid("latent", N, 1)
    x, y = (r + size * latent * v.T for r, size, v in zip(noise.views, (a, b), noise.directions, strict=True))
    return PlantedViews((x, y), noise.directions)


def _directions(letter: str, size: sp.Expr, snrs: Sequence[Any], prior: str) -> tuple[UnitVector, ...]:
    return tuple(vector(f"{letter}_{k + 1}", size, prior) for k in range(len(snrs)))


def _sum(noise: sp.MatrixExpr, *spikes: sp.MatrixExpr) -> sp.MatrixExpr:
    return sp.MatAdd(noise, *spikes) if spikes else noise
