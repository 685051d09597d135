"""What each result needs of its noise. Where that fails there is no number, and where it holds no note.

JCL assume a smooth, positive, symmetric density with all its moments. The results need far less: each rests
on a few integrals being finite.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import sympy as sp

from spiketheory.errors import NoiseError
from spiketheory.formulas.formula import Formula

if TYPE_CHECKING:  # the noises are not imported until one is named
    from spiketheory.noise.density import Noise


@dataclass(frozen=True)
class Need:
    """A `constant` of the noise must exist, and must not have the `forbidden` value."""

    constant: str
    otherwise: str = ""
    """What happens instead."""

    with_atoms: str = ""
    """What happens instead if there is no density. If this is empty, none is needed."""

    forbidden: sp.Expr = sp.oo
    option: str = "noise"
    unless_zero: sp.Symbol | None = None
    """A parameter whose value 0 removes the need."""

    def check(self, noise: "Noise", subject: str) -> Formula:
        """The constant, whose domain tells for which of the noise's parameters the need is met."""
        try:
            if self.with_atoms and not noise.has_density:
                reason = self.with_atoms
            elif (constant := noise.constant(self.constant)).expr == self.forbidden:
                reason = self.otherwise
            else:
                return constant
        except NoiseError as error:
            reason = error.reason
        whose = "noise" if self.option == "noise" else "diagonal noise"
        raise NoiseError(f"{subject} has no value for the {whose} {noise.name}", reason, whose)


@dataclass(frozen=True)
class Remark:
    """A condition that the noise cannot settle, since it is about the spike or the proof."""

    text: str
    if_skewed: bool = False


Needs = tuple[Need | Remark, ...]


class Hypotheses(NamedTuple):
    """What the results about one kind of matrix need."""

    spike: Needs
    """For the threshold, the outlier and the overlap, as those of the top eigenvalue."""

    statistic: Needs
    """For the central limit theorem."""

    shift: Needs = ()
    """For what a spike adds to a statistic's mean, besides."""

    test: Needs = ()
    """For the optimal function to exist, besides."""


_DIVERGES = "so the top eigenvalue follows the largest entries, and diverges as the matrix grows"
_SPREADS = "so a sum over the eigenvalues has no Gaussian limit: its fluctuations grow with the matrix"
_HEAVY = "its fourth moment is infinite"
_HEAVY_SCORE = "the transformed entries have an infinite fourth moment"

VARIANCE = (Need("scale"), Need("scale", option="noise_diagonal"))
_FISHER = Need(
    "fisher",
    "its Fisher information is infinite, so no transform is the best: the gain in SNR has no bound",
    with_atoms="it has atoms, and the transform needs a density",
)
SCORE = (_FISHER, replace(_FISHER, option="noise_diagonal"))

# With E[h³] ≠ 0, a signal ε moves the variance of a transformed entry by ε E[h³]/F. Summed over a spike of
# one sign, that moves a statistic by the order of √N.
CENTRED_SPIKE = Remark(
    "with skewed noise, this holds only for a spike whose entries average to zero", if_skewed=True
)

PLAIN = Hypotheses(
    spike=(*VARIANCE, Need("w4", f"{_HEAVY}, {_DIVERGES}")),
    statistic=(*VARIANCE, Need("w4", f"{_HEAVY}, {_SPREADS}")),
    test=(
        Need(
            "w4",
            "its entries all have one size, so their sum of squares detects any spike with no error",
            forbidden=sp.S.One,
        ),
    ),
)
TRANSFORMED = Hypotheses(
    spike=(*SCORE, Need("w4_tilde", f"{_HEAVY_SCORE}, {_DIVERGES}")),
    statistic=(*SCORE, Need("w4_tilde", f"{_HEAVY_SCORE}, {_SPREADS}")),
    shift=(CENTRED_SPIKE,),
    test=(Need("g_h"),),
)


def with_linear_term(alpha: sp.Symbol) -> Hypotheses:
    """For the transform h + αx, which keeps the tails of the noise unless α is 0."""
    return TRANSFORMED._replace(
        spike=(*TRANSFORMED.spike, Need("w4", f"{_HEAVY}, {_DIVERGES}", unless_zero=alpha)),
        statistic=(*TRANSFORMED.statistic, *PLAIN.statistic),
    )


_REVEALS = "the entries alone reveal a spike of any SNR, and the least error tends to 0"
_SMOOTH = Need("fisher", f"its Fisher information is infinite, so {_REVEALS}", f"it has atoms, so {_REVEALS}")
LIKELIHOOD = (
    _SMOOTH,
    replace(_SMOOTH, option="noise_diagonal"),
    Need("second_fisher", f"its density has a kink, or is otherwise too rough, so {_REVEALS}"),
)


def caveats(formula: Formula) -> list[str]:
    """What a reader must be told before quoting a formula, with the noises that are bound to it."""
    remarks = [need for need in getattr(formula, "needs", ()) if isinstance(need, Remark)]
    return [remark.text for remark in remarks if not remark.if_skewed or _may_be_skewed(formula)]


def needs_centred_spike(formula: Formula) -> bool:
    """Whether a formula, with its noise bound, fails for a spike whose entries have one sign."""
    return CENTRED_SPIKE.text in caveats(formula)


def _may_be_skewed(formula: Formula) -> bool:
    """Floats can never prove a symmetry, so a SciPy distribution that looks symmetric counts as such."""
    noises: Mapping[str, Noise] = getattr(formula, "noises", {})
    if (noise := noises.get("noise")) is None:
        return False
    return noise.is_symmetric is False or (noise.is_symmetric is None and bool(noise.parameters))
