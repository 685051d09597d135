"""Means with their standard errors, and their limits in the size."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

FALSE_ALARM = 1e-5
"""The chance that one comparison rejects a true claim, so that 1,000 of them stay below 1%."""


@dataclass(frozen=True)
class Estimate:
    """A simulated value, or an array of them. Independent estimates add, and can be multiplied by numbers.

    `draws` is the fewest that any of its terms rests on, and `not_finite` counts those that were left out.
    `bias` is what the finite size may still contribute, as far as that was measured. Where it could not be,
    `doubt` is a generous guess at it, which may withhold a refutation but never passes a claim.
    """

    mean: Any
    stderr: Any
    draws: int
    not_finite: int = 0
    bias: float = 0
    doubt: float = 0

    @classmethod
    def of_mean(cls, values: Any) -> "Estimate":
        """From a row for each draw. A chance that was never or always met has the error of one draw."""
        kept = _finite(values)
        count = len(kept)
        unknown = np.full(kept.shape[1:], np.nan)[()]
        stderr = kept.std(axis=0, ddof=1) / np.sqrt(count) if count > 1 else unknown
        if kept.dtype == bool:
            stderr = np.maximum(stderr, 1 / count)
        return cls(kept.mean(axis=0) if count else unknown, stderr, count, len(values) - count)

    @classmethod
    def exact(cls, value: float, bias: float) -> "Estimate":
        """A value that nothing was drawn for, and that is within `bias` of its limit."""
        return cls(value, 0.0, sys.maxsize, bias=bias)

    @classmethod
    def of_variance(cls, values: Any) -> "Estimate":
        """The variance of the finite draws."""
        centre = cls.of_mean(values)
        correction = centre.draws / (centre.draws - 1) if centre.draws > 1 else np.nan
        return cls.of_mean((values - centre.mean) ** 2 * correction)

    @property
    def tolerance(self) -> float:
        """Student's quantile of standard errors, plus the bias, plus the rounding of the floats."""
        from scipy.special import stdtrit

        return float(
            -stdtrit(self.draws - 1, FALSE_ALARM / 2) * self.stderr + self.bias + 1e-12 * abs(self.mean)
        )

    def towards_limit(self, smaller: "Estimate", shrinks: float) -> "Estimate":
        """Richardson's extrapolation, if the bias here is that of the `smaller` size over `shrinks`.

        The step is itself counted as bias, so the verdict survives a bias that falls faster or somewhat
        slower.
        """
        weight = 1 / (shrinks - 1)
        limit = (1 + weight) * self + -weight * smaller
        return replace(limit, bias=abs(limit.mean - self.mean), not_finite=self.not_finite)

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.mean + other.mean,
            np.hypot(self.stderr, other.stderr),
            min(self.draws, other.draws),
            self.not_finite + other.not_finite,
            self.bias + other.bias,
            self.doubt + other.doubt,
        )

    def __rmul__(self, factor: float) -> "Estimate":
        spreads = {name: abs(factor) * getattr(self, name) for name in ("stderr", "bias", "doubt")}
        return replace(self, mean=factor * self.mean, **spreads)


def extrapolated(steps: Sequence[float], means: Any, stderrs: Any) -> tuple[Any, float, float]:
    """The value at step 0 of the best straight line, its standard error, and the p-value of the line's fit.

    Where the points scatter more than their errors allow, the error grows in proportion.
    """
    from scipy.special import chdtrc

    if not np.isfinite([means, stderrs]).all():
        return np.nan, np.nan, 1.0
    errors = np.maximum(stderrs, 1e-15 * (1 + abs(means)))
    design = np.column_stack([np.ones(len(steps)), np.divide(steps, max(steps))]) / errors[:, None]
    inverse = np.linalg.pinv(design, rtol=0)
    line, spare = inverse @ (means / errors), len(steps) - 2
    misfit = float(np.sum(abs(design @ line - means / errors) ** 2))
    scatter = max(1, misfit / spare) if spare else 1
    return (
        line[0],
        float(np.linalg.norm(inverse[0]) * np.sqrt(scatter)),
        chdtrc(spare, misfit) if spare else 1.0,
    )


def _finite(values: Any) -> Any:
    values = np.asarray(values)
    return values[np.isfinite(values).reshape(len(values), -1).all(axis=1)]
