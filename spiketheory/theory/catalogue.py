"""Every formula, by name. A name is its attribute path, with the class in snake case."""

from functools import cache, reduce

from spiketheory.errors import UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.theory.family import Family
from spiketheory.theory.laws import classical
from spiketheory.theory.laws.tracy_widom import TracyWidom
from spiketheory.theory.spikes.models import SpikedCovariance, SpikedMean, SpikedWigner
from spiketheory.theory.two_views.methods import Additive, Latent

FAMILIES: tuple[type[Family], ...] = (
    *(kind for kind in vars(classical).values() if isinstance(kind, type) and "name" in vars(kind)),
    SpikedWigner,
    SpikedMean,
    SpikedCovariance,
    Additive,
    Latent,
    TracyWidom,
)


@cache
def family(name: str) -> Family | None:
    """The law or model with this name, with no parameter bound."""
    return next((kind() for kind in FAMILIES if kind.name == name), None)


def names() -> list[str]:
    """The name of every formula in the catalogue.

    Examples
    --------
    >>> "additive.cross.threshold" in names()
    True
    """
    return [name for kind in FAMILIES for name in kind().names()]


@cache
def formula(name: str) -> Formula:
    """The formula with this name, with no parameter bound.

    Examples
    --------
    >>> formula("spiked_mean.outlier")(snr=[0.25, 1], ratio=0.25)
    array([2.25, 2.5 ])
    """
    root, *path = name.split(".")
    found = reduce(
        lambda owner, step: None if step[:1] in "_" else getattr(owner, step, None), path, family(root)
    )
    if not isinstance(found, Formula):
        raise UnknownNameError.among("formula", name, names())
    return found
