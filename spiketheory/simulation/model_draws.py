"""A model's formulas, measured on draws of its own matrices."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg
import sympy as sp
from numpy.random import Generator

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.parsing import number
from spiketheory.matrices.drawing import Drawer
from spiketheory.matrices.language import N, NamedMatrix
from spiketheory.matrices.pencil.functions import PencilFormula, Reading
from spiketheory.matrices.sampling.runner import Record, Sampler

_OF_LAWS: dict[Reading, Callable[[Any, Any], Any]] = {
    Reading.CDF: lambda spectrum, x: (spectrum <= x[..., None] + 1e-10 * abs(spectrum).max()).mean(-1),
    Reading.PPF: lambda spectrum, p: np.quantile(spectrum, p, method="hazen"),
    Reading.MOMENT: lambda spectrum, n: (spectrum ** n[..., None]).mean(-1),
    Reading.CAUCHY: lambda spectrum, z: (1 / (z[..., None] - spectrum)).mean(-1),
    Reading.STIELTJES: lambda spectrum, z: (1 / (spectrum - z[..., None])).mean(-1),
}
"""Each formula of a law, from the eigenvalues and its argument. Rounding scatters those of an atom."""


class ModelDraws:
    """A formula of a model at some values, with the `sampler` of what it `predicted`, at one size."""

    def __init__(self, formula: Formula, values: Mapping[str, Any], size: int):
        if not isinstance(formula, PencilFormula) or formula.subject is None:
            raise InputError(
                f"no matrix shows {formula.name or 'this formula'}: simulate a name from the catalogue, a "
                "limit with an inverse, or a model's outlier, overlap, or law's cdf, ppf, moment or cauchy"
            )
        reading, expressions = formula.subject.reading, formula.subject.expressions
        _, domain, fixed = formula.unbound
        given = {symbol.name: value for symbol, value in fixed.items()} | dict(values)
        argument = given.pop(domain.symbols[0].name, None) if reading in _OF_LAWS else None
        if several := [name for name, value in given.items() if np.ndim(value)]:
            raise InputError(f"a simulation takes one value of {several[0]}")
        names = {symbol.name for symbol in sp.Tuple(*expressions).free_symbols - {N}}
        for name in values.keys() - names - set(formula.parameters):
            raise UnknownNameError.among("parameter", name, {*names, *formula.parameters})
        self._formula, self._reading, self.size = formula, reading, size
        self._values = {name: value for name, value in values.items() if name in formula.parameters}
        self.predicted = formula(**self._values)
        if reading in _OF_LAWS:  # the strengths of the spikes multiply zeros
            given = dict.fromkeys(names, 1) | given
            argument = np.vectorize(lambda entry: complex(number(entry)), [complex])(
                np.asarray(argument, object)
            )
            argument = argument if argument.imag.any() else argument.real
        given = {name: given[name] for name in sorted(names) if name in given}
        drawer = Drawer(expressions, size, given)
        point = {s: number(given[s.name]) for s in sp.Tuple(*expressions).free_symbols - {N}} | {N: size}
        self.sampler = Sampler(
            f"{expressions} at {[float(number(value)) for value in given.values()]}, size {size}",
            partial(_record, drawer, reading, argument),
            1e-4 + drawer.memory**1.5 / 1e12,
            drawer.memory,
        )
        lengths = {side for block in sp.Tuple(*expressions).atoms(NamedMatrix) for side in block.shape}
        rounded = sorted(
            str(side)
            for side in lengths
            if abs(float(sp.frac(sp.S(side).xreplace(point) + 0.5)) - 0.5) > 1e-9
        )
        self.notes = tuple(
            f"at size {size:,} the dimension {side} is rounded, and the prediction is not" for side in rounded
        )

    @property
    def rate(self) -> float:
        """The bias falls as the size to minus this power. It is slower for an eigenvalue at an edge."""
        if self._reading is not Reading.OUTLIER:
            return 1
        from spiketheory.matrices.pencil.top_eigenvalue import Separation  # the formula has loaded it

        call = sp.sympify(self._formula.at(**self._values))
        separate = Formula(Separation.of(*call.computation.definition).function(*call.args))
        return 1 if separate() else 2 / 3


def _record(drawer: Drawer, reading: Reading, argument: Any, rng: Generator) -> Record:
    matrix, *others = (stack[0] for stack in drawer(rng, 1))
    if reading is Reading.VALUE:
        return {"value": np.real(matrix).item()}
    is_hermitian = scipy.linalg.ishermitian(matrix, atol=1e-10 * abs(matrix).max())
    if reading is Reading.OVERLAP:
        values, vectors = (np.linalg.eigh if is_hermitian else np.linalg.eig)(matrix)
        column, top = others[0][:, 0], others[1] @ vectors[:, values.real.argmax()]
        return {"value": abs(np.vdot(column, top)) ** 2 / (np.vdot(column, column) * np.vdot(top, top)).real}
    spectrum = np.linalg.eigvalsh(matrix) if is_hermitian else np.linalg.eigvals(matrix).real
    return {"value": spectrum.max() if reading is Reading.OUTLIER else _OF_LAWS[reading](spectrum, argument)}
