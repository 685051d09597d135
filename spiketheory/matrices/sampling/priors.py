"""The planted directions."""

import re
from dataclasses import dataclass

import numpy as np
import sympy as sp
from numpy.random import Generator
from numpy.typing import NDArray

from spiketheory.errors import DomainError, UnknownNameError
from spiketheory.formulas.reading.parsing import number
from spiketheory.matrices.sampling.sizes import real

Array = NDArray[np.floating]


@dataclass(frozen=True)
class Prior:
    """A law of orthonormal directions.

    A sparse one has signs on a `share` of the coordinates. Of positive ones, the first has all its entries
    equal, and the others have random signs.
    """

    kind: str = "rademacher"
    share: sp.Rational = sp.Rational(1, 10)  # noqa: RUF009

    @classmethod
    def of(cls, spec: object) -> "Prior":
        """From ``"spherical"``, ``"rademacher"``, ``"positive"``, ``"sparse"`` or ``"sparse(1/20)"``."""
        if spec in (kinds := ("rademacher", "spherical", "positive", "sparse")):
            return cls(str(spec))
        if not (sparse := re.fullmatch(r"sparse\((.+)\)", str(spec))):
            raise UnknownNameError.among("prior", str(spec), kinds)
        if not 0 < real("share", sparse[1]) <= 1:
            raise DomainError(f"the share of a sparse prior must lie in (0, 1], and it is {sparse[1]}")
        return cls("sparse", number(sparse[1]))

    def __str__(self) -> str:
        return f"sparse({self.share})" if self.kind == "sparse" else self.kind

    @property
    def is_centred(self) -> bool:
        """Whether the sign of each entry is a fair coin."""
        return self.kind != "positive"

    @property
    def is_flat(self) -> bool:
        """Whether all the entries have one magnitude."""
        return self.kind in ("rademacher", "positive")

    def moment(self, powers: tuple[int, ...], size: sp.Expr) -> sp.Expr:
        """The mean of a product of distinct entries of one direction, each times √size, to these `powers`."""
        if self.is_centred and any(power % 2 for power in powers):
            return sp.S.Zero
        half = sum(powers) // 2
        if self.kind == "spherical":  # a Gaussian vector, whose length is independent of its direction
            gaussian = sp.prod(sp.factorial2(power - 1) for power in powers)
            return gaussian * sp.Mul(*(size / (size + 2 * k) for k in range(half)))
        if self.kind == "sparse":  # the chance that all lie in the support
            return (
                sp.Mul(*((self.share * size - k) / (size - k) for k in range(len(powers)))) / self.share**half
            )
        return sp.S.One

    def check(self, size: int, rank: int) -> None:
        """Refuse a rank that does not fit."""
        if rank * self._support(size) > size:
            raise DomainError(f"{rank} {self.kind} directions cannot be orthogonal in dimension {size}")

    def frame(self, size: int, rank: int, rng: Generator) -> Array:
        """Directions in columns. Sparse ones have disjoint supports, and others are moved the least."""
        if self.kind == "sparse":
            frame: Array = np.zeros((size, rank))
            support = self._support(size)
            places = rng.choice(size, (support, rank), replace=False)
            frame[places, np.arange(rank)] = _signs((support, rank), rng) / np.sqrt(support)
            return frame
        frame = rng.standard_normal((size, rank)) if self.kind == "spherical" else _signs((size, rank), rng)
        if self.kind == "positive":  # the others make way for the first, which keeps its signs
            frame[:, :1] = 1
            columns, triangle = np.linalg.qr(frame)
            return np.asarray(columns * np.where(np.diag(triangle) < 0, -1, 1))
        if rank <= 1:
            return frame / np.linalg.norm(frame)
        columns, _, rotation = np.linalg.svd(frame, full_matrices=False)
        return np.asarray(columns @ rotation)

    def vectors(self, size: int, count: int, rng: Generator) -> Array:
        """Independent directions, in rows."""
        shape = (count, size)
        rows = rng.standard_normal(shape) if self.kind == "spherical" else _signs(shape, rng)
        if self.kind == "positive":
            rows[:] = 1
        if self.kind == "sparse":
            rows[:, self._support(size) :] = 0
            rows = rng.permuted(rows, axis=1)
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    def _support(self, size: int) -> int:
        return max(1, round(float(self.share) * size)) if self.kind == "sparse" else 1


def _signs(shape: tuple[int, int], rng: Generator) -> Array:
    return np.where(rng.random(shape) < 0.5, -1.0, 1.0)
