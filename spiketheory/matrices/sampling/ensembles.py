"""The papers' models with a number for every parameter. A dense draw is one of their description."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import scipy
import sympy as sp
from numpy.random import Generator

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.matrices import papers_models
from spiketheory.matrices.drawing import Drawer
from spiketheory.matrices.language import IidMatrix
from spiketheory.matrices.sampling.priors import Array, Prior
from spiketheory.matrices.sampling.sizes import LARGEST, dimension, real, side
from spiketheory.noise.density import Noise

MODELS = ("spiked_wigner", "spiked_mean", "spiked_covariance")


@dataclass(frozen=True)
class Draw:
    """One matrix from a model of JCL, with its planted signal.

    Attributes
    ----------
    matrix
        As JCL scale it: symmetric, or dimension × samples, with noise of variance 1/samples in each entry.
    left, right
        The planted directions u and v, in columns and in the order of the SNRs. Only a spiked mean has a v of
        its own.
    """

    matrix: Array
    left: Array
    right: Array
    is_symmetric: bool

    @property
    def data(self) -> Array:
        """The matrix as `detect` takes it: samples in rows, and noise of variance 1."""
        return np.asarray(self.matrix.T * np.sqrt(self.matrix.shape[1]))

    @property
    def eigenvalues(self) -> Array:
        """Those of the symmetric matrix, or all those of Y Yᵀ, largest first."""
        if self.is_symmetric:
            return np.linalg.eigvalsh(self.matrix)[::-1]
        rows, columns = self.matrix.shape
        short = self.matrix if rows <= columns else self.matrix.T
        return np.pad(np.linalg.eigvalsh(short @ short.T)[::-1], (0, rows - len(short)))


@dataclass(frozen=True)
class Transform:
    """The score of a noise plus `alpha` x, divided by its standard `deviation`. It holds within `ends`.

    The packed sampler applies it in blocks.
    """

    noise: Noise
    alpha: float
    deviation: float
    ends: tuple[float, float]

    @classmethod
    @cache
    def of(cls, noise: Noise, alpha: float) -> "Transform":
        """The deviation comes from the density, and not from the noise's constants."""
        transform = noise.transform(alpha)

        def integrand(x: float) -> Any:
            density = noise.pdf(x)
            return transform(x) ** 2 * density if density > 0 else 0.0

        integral = partial(scipy.integrate.quad, integrand, epsabs=1e-13, epsrel=1e-11, full_output=True)
        cuts = sorted({*map(float, noise.support), *noise.landmarks})
        with np.errstate(all="ignore"):
            pieces = [integral(*ends)[:2] for ends in pairwise(cuts)]
        variance, error = np.sum(pieces, axis=0)
        if not error < 1e-8 * variance < np.inf:
            raise InputError(f"the transform of {noise.name} noise has no finite, positive variance")
        return cls(noise, alpha, float(np.sqrt(variance)), (cuts[0], cuts[-1]))

    def __call__(self, entries: Array) -> Array:
        with np.errstate(all="ignore"):
            result: Array = self.noise.transform(self.alpha)(entries)
        (low, high), bounded = self.ends, self.ends != (-np.inf, np.inf)
        if not np.isfinite(result).all() or (bounded and not low < entries.min() <= entries.max() < high):
            raise InputError(f"the signal moved an entry to where the noise {self.noise.name} has no score")
        return result * (1 / self.deviation)


@dataclass(frozen=True)
class Spiked:
    """One of JCL's three models, with one spike for each of `snrs`.

    `noises` and `transforms` hold one for the entries, and one for a Wigner matrix's diagonal.
    """

    model: str
    size: int
    samples: int
    snrs: tuple[float, ...]
    noises: tuple[Noise, Noise]
    transforms: tuple[Transform, ...]
    w2: float
    prior: Prior

    @classmethod
    def of(
        cls,
        name: str,
        snrs: Sequence[object],
        size: object,
        *,
        ratio: object = 1,
        noise: Any = None,
        noise_diagonal: Any = None,
        w2: object = None,
        alpha: object = 0,
        prior: object = "rademacher",
    ) -> "Spiked":
        """From a name such as ``"spiked_mean"`` or ``"spiked_mean.transformed"``, and a user's values."""
        if (model := name.removesuffix(".transformed")) not in MODELS:
            raise UnknownNameError.among("model", name, MODELS)
        noise = Noise("gaussian" if noise is None else noise)
        noises = (noise, noise if noise_diagonal is None else Noise(noise_diagonal))
        rows = dimension(size)
        samples, directions = side(rows, "ratio", ratio, divides=True), Prior.of(prior)
        for length in (rows, samples) if model == "spiked_mean" else (rows,):
            directions.check(length, len(snrs))
        shift = real("alpha", alpha, -1)
        return cls(
            model,
            rows,
            samples,
            tuple(real("snr", snr) for snr in snrs),
            noises,
            tuple(Transform.of(each, shift) for each in noises if name != model),
            real("w2", (2 if noise.name == "gaussian" else 1) if w2 is None else w2, 1 / LARGEST),
            directions,
        )

    def __str__(self) -> str:
        name = f"{self.model}{'.transformed' if self.transforms else ''}, {self.size} × {self.samples}"
        snrs = ", ".join(f"{snr:g}" for snr in self.snrs)
        return f"{name}, {self.noises[0].name} noise, w2 = {self.w2:g}, SNRs [{snrs}]"

    @property
    def is_symmetric(self) -> bool:
        """Whether it is a Wigner matrix."""
        return self.model == "spiked_wigner"

    def draw(self, rng: Generator) -> Draw:
        """The `description`, with directions that are made exactly orthonormal."""
        model, drawer = description(self), _drawer(self)
        left = right = self.prior.frame(self.size, len(self.snrs), rng)
        noise = {block: drawer.sample(block, rng) for block in drawer.blocks if block.cols != 1}
        if self.model == "spiked_mean":
            right = self.prior.frame(self.samples, len(self.snrs), rng)
        columns = zip((*model.left, *model.right), (*left.T, *right.T), strict=True)
        (matrix,) = drawer.evaluate(noise | {vector: column[None, :, None] for vector, column in columns})
        return Draw(matrix[0], left, right, self.is_symmetric)


@lru_cache(maxsize=64)
def description(ensemble: Spiked) -> papers_models.Planted:
    """An ensemble in the language, where `N` is its number of samples."""
    snrs, (noise, on_diagonal) = [sp.Float(snr, 17) for snr in ensemble.snrs], ensemble.noises
    prior = str(ensemble.prior)
    if ensemble.is_symmetric:
        model = papers_models.spiked_wigner(
            snrs, prior, noise=noise, w2=ensemble.w2, noise_diagonal=on_diagonal
        )
    else:
        build = (
            papers_models.spiked_mean if ensemble.model == "spiked_mean" else papers_models.spiked_covariance
        )
        model = build(snrs, sp.Rational(ensemble.size, ensemble.samples), prior, noise=noise)
    return model.transformed(ensemble.transforms[0].alpha) if ensemble.transforms else model


@lru_cache(maxsize=64)
def _drawer(ensemble: Spiked) -> Drawer:
    return Drawer([description(ensemble).matrix], ensemble.samples, {})


@dataclass(frozen=True)
class Views:
    """One draw from a model of SRN, with its planted signal.

    Attributes
    ----------
    v_x, v_y
        The planted directions.
    """

    ensemble: "ViewsEnsemble"
    _rows: tuple[Array, Array]
    v_x: Array
    v_y: Array

    @property
    def x(self) -> Array:
        """The view X of the latent model, with samples in rows."""
        return self._data(0)

    @property
    def y(self) -> Array:
        """The view Y of the latent model, with samples in rows."""
        return self._data(1)

    @property
    def covariance(self) -> Array:
        """The joint sample covariance, with X first."""
        cross = self.block(0, 1)
        return np.block([[self.block(0, 0), cross], [cross.T, self.block(1, 1)]])

    def block(self, row: int, column: int) -> Array:
        """A block of the covariance, where 0 stands for X and 1 for Y: ``block(0, 1)`` is XᵀY/T."""
        block: Array = self._rows[row].T @ self._rows[column] / self.ensemble.samples
        if self.ensemble.model == "additive":
            signals = self.ensemble.a * self.v_x, self.ensemble.b * self.v_y
            block += np.outer(signals[row], signals[column])
        return block

    def _data(self, view: int) -> Array:
        if self.ensemble.model == "additive":
            raise InputError("the additive model adds its signal to the covariance, so it has no data matrix")
        return self._rows[view]


@dataclass(frozen=True)
class ViewsEnsemble:
    """SRN's additive model (7) or latent model (1), (2)."""

    model: str
    samples: int
    size_x: int
    size_y: int
    a: float
    b: float
    prior: Prior

    @classmethod
    def of(
        cls,
        model: str,
        size: object,
        *,
        q_x: object,
        q_y: object,
        a: object = 0,
        b: object = 0,
        prior: object = "spherical",
    ) -> "ViewsEnsemble":
        """From ``"additive"`` or ``"latent"``, and a user's values. `size` is the number of samples."""
        if model not in (models := ("additive", "latent")):
            raise UnknownNameError.among("model", model, models)
        samples = dimension(size)
        sizes = side(samples, "q_x", q_x), side(samples, "q_y", q_y)
        return cls(model, samples, *sizes, real("a", a), real("b", b), Prior.of(prior))

    def __str__(self) -> str:
        shape = f"T = {self.samples}, N = ({self.size_x}, {self.size_y})"
        return f"{self.model}, {shape}, a = {self.a:g}, b = {self.b:g}"

    def draw(self, rng: Generator) -> Views:
        """The `description`, drawn."""
        model = self.description
        drawer = Drawer(model.views, self.samples, {})
        v_x, v_y = (self.prior.frame(size, 1, rng) for size in (self.size_x, self.size_y))
        blocks = {block: drawer.sample(block, rng) for block in drawer.blocks if isinstance(block, IidMatrix)}
        views = drawer.evaluate(blocks | dict(zip(model.directions, (v_x[None], v_y[None]), strict=True)))
        x, y = (view[0] * np.sqrt(self.samples) for view in views)
        return Views(self, (x, y), v_x[:, 0], v_y[:, 0])

    @cached_property
    def description(self) -> papers_models.PlantedViews:
        """It in the language, where `N` is the number of samples."""
        build = papers_models.latent_views if self.model == "latent" else papers_models.additive_views
        q_x, q_y = (sp.Rational(size, self.samples) for size in (self.size_x, self.size_y))
        return build(sp.Float(self.a, 17), sp.Float(self.b, 17), q_x, q_y, str(self.prior))

    def planted(self, x: Array, y: Array, v_x: Array, v_y: Array, latent: Array) -> Views:
        """For a reduced sampler: the views with this noise, these directions and this latent variable."""
        if self.model == "latent":
            x, y = x + np.outer(latent, self.a * v_x), y + np.outer(latent, self.b * v_y)
        return Views(self, (x, y), v_x, v_y)
