"""Random matrices that are built as a law was, with or without a spike."""

from functools import partial
from typing import Any

import numpy as np

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.matrices.sampling import free_parts, one_matrix, spectra
from spiketheory.matrices.sampling.runner import Sampler
from spiketheory.matrices.sampling.sizes import dimension, real, side
from spiketheory.simulation.experiment import Experiment
from spiketheory.theory.family import members
from spiketheory.theory.laws.algebraic_curve import AlgebraicCurve
from spiketheory.theory.laws.law import Law


def law_experiment(law: Law, spike: str = "", strength: object = 0, *, size: int, draws: int) -> Experiment:
    """Matrices of this `size` that are built as a law was, for a claim.

    It records the ``eigenvalues`` or, with a `spike` such as ``"additive"``, the ``outlier`` and ``overlap``.

    Examples
    --------
    >>> from spiketheory import Settings
    >>> run = law_experiment(Law.from_atoms([-1, 1]), "additive", 1, size=400, draws=20)
    >>> round(run.mean("outlier").estimate(Settings()).mean, 1)
    1.6
    """
    one_matrix.check_spectrum(size := dimension(size))
    theta, aspect = real("strength", strength), aspect_of(with_numbers(law)) or 1
    if spike and spike not in spike_kinds(law):
        raise UnknownNameError.among("spike", spike, spike_kinds(law))

    def sampler(size: int) -> Sampler:
        definition, columns = _plain(law, size), side(size, "ratio", aspect, divides=True)
        name, memory = f"{law!r}, size {size}", 64 * size * max(size, columns)
        if spike == "population":
            return Sampler(
                name, partial(free_parts.spiked_population, definition, size, theta), memory=memory
            )
        bulk = Sampler(name, partial(free_parts.spectrum, definition, size), memory=memory)
        return bulk.then(partial(spectra.spiked, spike, theta, columns)) if spike else bulk

    experiment = Experiment.over_sizes(sampler, size, draws, {"strength": strength})
    experiment.name += f", {spike} spike of {strength}" if spike else ""
    experiment.is_rounded = True
    return experiment


def with_numbers(law: Law) -> Law:
    """The law, if every parameter has a number."""
    if not isinstance(law, Law):
        raise InputError(f"expected a law, and got {type(law).__name__}")
    if missing := law.moment.expr.free_symbols - {law.symbols("n")}:
        raise InputError(f"the law needs a number for {', '.join(sorted(map(str, missing)))}")
    return law


def aspect_of(law: Law) -> float | None:
    """Rows over columns, if the law is that of a rectangular matrix."""
    return None if law.curve.aspect is None else float(law.bound(law.curve.aspect))


def spike_kinds(law: Law) -> list[str]:
    """The kinds of spike that apply."""
    kinds = [name.removesuffix("_spike") for name in members(law) if name.endswith("_spike")]
    return kinds if law.ppf(p=0) >= 0 and law.ppf(p=1) > 0 else ["additive"]


def _plain(value: Any, size: int) -> Any:
    """A definition in floats. A law that names no matrix is a diagonal one, of its quantiles."""
    if not isinstance(value, Law):
        return list(map(float, value)) if isinstance(value, list) else float(value)
    name, *parts = value.definition
    if name in ("from_r_transform", "from_s_transform", "from_density", "from_model"):
        return "quantiles", _quantiles(value, size)
    return name, *(_plain(part, size) for part in parts)


def _quantiles(law: Law, size: int) -> Any:
    """At the middles of `size` equal shares. For a numerical law, by the midpoint rule on its density."""
    shares = (np.arange(size) + 0.5) / size
    if isinstance(law.curve, AlgebraicCurve):
        return law.ppf(p=shares)
    grids = [float(a) + float(b - a) * np.sin(np.linspace(0, np.pi / 2, 20_000)) ** 2 for a, b in law.support]
    masses = [np.append(0, law.pdf(x=(grid[1:] + grid[:-1]) / 2) * np.diff(grid)) for grid in grids]
    return np.interp(shares * np.sum(masses), np.cumsum(masses), np.concatenate(grids))
