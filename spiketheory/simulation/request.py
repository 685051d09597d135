"""What a user asks to simulate: a quantity, its parameters and a size, and the ensemble that they mean."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
import sympy as sp

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.parsing import number
from spiketheory.matrices.sampling.ensembles import Spiked, ViewsEnsemble
from spiketheory.matrices.sampling.sizes import dimension, real, whole
from spiketheory.theory import catalogue
from spiketheory.theory.caveats import caveats, needs_centred_spike
from spiketheory.theory.family import Family, members
from spiketheory.theory.laws.law import OwnLaw
from spiketheory.theory.symbols import NOISE_CONSTANTS, x2_h2, x_h3

MOST_SPIKES = 1000

_CONSTANTS = {symbol.name for symbol in (*NOISE_CONSTANTS, x_h3, x2_h2)}

_LISTS = ("snr", "x", "p", "z", "n")
"""The parameters that may be lists, since one matrix shows all their entries."""


@dataclass(frozen=True)
class Question:
    """The `attribute` of the last family in `path`, at `values`, from matrices of this `size`."""

    path: tuple[Family, ...]
    attribute: str
    values: Mapping[str, Any]
    size: int
    draws: int = 1
    dense: bool = False

    @classmethod
    def of(cls, name: str, values: Mapping[str, Any], size: object) -> "Question":
        """From a name in the catalogue, or from one such as ``"law.cdf"`` with a `law` among the values."""
        if not isinstance(name, str):
            raise InputError("a simulation takes a formula's name, such as 'spiked_wigner.outlier'")
        given = {key: value for key, value in values.items() if value is not None}
        if (law := given.pop("law", None)) is None:
            catalogue.formula(name)
        elif not isinstance(law, OwnLaw):
            raise InputError("law takes a law of your own: simulate one of the catalogue by its name")
        elif name not in law.names():
            raise UnknownNameError.among("formula", name, law.names())
        root, *parts, attribute = name.split(".")
        path: Any = accumulate(parts, getattr, initial=law or catalogue.family(root))
        if constants := given.keys() & _CONSTANTS:
            raise InputError(f"a matrix is drawn from a density: give noise, not {min(constants)}")
        for key, value in given.items():
            entries = np.asarray(value, object)
            if entries.ndim > (0 if key not in _LISTS else 1 if key == "snr" else 32):
                raise InputError(f"a simulation takes one {'list' if key in _LISTS else 'value'} of {key}")
            if not entries.size:
                raise InputError(f"the list of {key} is empty")
        return cls(tuple(path), attribute, given, dimension(size))

    @property
    def name(self) -> str:
        """The quantity's name."""
        return f"{self.path[-1].name}.{self.attribute}"

    def at(self, **values: object) -> "Question":
        """With these values changed."""
        return replace(self, values={**self.values, **values})

    def showing(self, *attributes: str) -> "Question":
        """Itself, if its quantity is one of those that a matrix can show."""
        if self.attribute not in attributes:
            raise self.unseen([name for name in attributes if name in members(self.path[-1])])
        return self

    def unseen(self, others: list[str] | None = None) -> InputError:
        """The error for a quantity that is no statistic of a matrix."""
        hint = f": in {self.path[-1].name}, simulate {', '.join(others)}" if others else ""
        return InputError(f"no matrix shows {self.name}{hint}")

    def allowing(self, *options: str) -> "Question":
        """Itself, if its values are the formula's parameters or these `options`."""
        formula = self._formula(self.attribute)
        known = {*formula.parameters, *formula.options, *options}
        for name in self.values.keys() - known:
            raise UnknownNameError.among("parameter", name, known - _CONSTANTS)
        return self

    def predict(self, attribute: str = "") -> Any:
        """The theory's value of the quantity, or of another in its family."""
        formula = self._formula(attribute or self.attribute)
        values = {k: v for k, v in self.values.items() if k in formula.parameters or k in formula.options}
        if (snrs := self.points("snr")) is not None:
            return np.array([formula(**values | {"snr": snr}) for snr in snrs])
        return formula(**values)

    def caveats(self) -> list[str]:
        """Why the prediction may not hold."""
        formula = self._formula(self.attribute)
        return caveats(formula.bind(**self._among(*formula.options)))

    def fails_for_its_prior(self) -> bool:
        """Whether the prediction needs a spike of both signs, and this one has one sign."""
        formula = self._formula(self.attribute)
        is_positive = self.values.get("prior") == "positive"
        return is_positive and needs_centred_spike(formula.bind(**self._among(*formula.options)))

    def needed(self, name: str) -> Any:
        """A value that has no default."""
        if name not in self.values:
            raise InputError(f"the matrices of {self.path[0].name} need a value for {name}")
        return self.values[name]

    def whole(self, name: str, default: int, least: int = 0) -> int:
        """A value that is a whole number."""
        return whole(name, self.values.get(name, default), least)

    def points(self, name: str) -> list[Any] | None:
        """The entries of a value, if it is a list."""
        entries = np.asarray(self.values.get(name), object)
        return list(entries) if entries.ndim else None

    def numbers(self, name: str) -> Any:
        """A value as an array of floats, or of complex numbers if it has any."""
        array = np.vectorize(lambda entry: complex(number(entry)), [complex])(
            np.asarray(self.needed(name), object)
        )
        return array if array.imag.any() else array.real

    def spikes(self, least: int = 0) -> list[Any]:
        """The SNR of each spike: the entries of a list, or `rank` times the one given."""
        snrs = self.points("snr")
        rank = self.whole("rank", int("snr" in self.values or least) if snrs is None else len(snrs), least)
        if snrs is not None and rank != len(snrs):
            raise InputError(f"rank = {rank}, but {len(snrs)} SNRs are listed")
        if rank > MOST_SPIKES:
            raise InputError(f"the rank is {rank}, and the limit is {MOST_SPIKES}")
        return snrs or [self.needed("snr") for _ in range(rank)]

    def at_rank(self, rank: int) -> Spiked:
        """The ensemble with this many spikes."""
        return self.spiked(self.at(rank=rank).spikes())[1]

    def spiked(self, snrs: list[Any], model: str = "") -> tuple["Question", Spiked]:
        """The ensemble with these spikes, and the question at its actual ratio and α."""
        owner = next((family for family in self.path if family.name.endswith(".transformed")), self.path[0])
        parameters, question = {symbol.name for symbol in owner.parameters}, self
        if "alpha" in parameters and "alpha" not in self.values:
            strongest = max(snrs or [self.values.get("snr", 0)], key=lambda snr: real("snr", snr))
            best = replace(self, path=(owner,)).at(snr=strongest).predict("optimal_alpha")
            question = self.at(alpha=best)
        options = question._among("noise", "noise_diagonal", "w2", "alpha", "prior")
        if "ratio" not in parameters:
            return question, Spiked.of(model or owner.name, snrs, self.size, **options)
        ensemble = Spiked.of(model or owner.name, snrs, self.size, ratio=self.needed("ratio"), **options)
        return question.at(ratio=sp.Rational(ensemble.size, ensemble.samples)), ensemble

    def two_views(self, model: str) -> tuple["Question", ViewsEnsemble]:
        """The ensemble, and the question at its actual ratios."""
        values = {symbol.name: self.needed(symbol.name) for symbol in self.path[0].parameters}
        ensemble = ViewsEnsemble.of(model, self.size, **values, **self._among("prior"))
        q_x, q_y = (sp.Rational(size, self.size) for size in (ensemble.size_x, ensemble.size_y))
        return self.at(q_x=q_x, q_y=q_y), ensemble

    def _among(self, *names: str) -> dict[str, Any]:
        return {name: self.values[name] for name in names if name in self.values}

    def _formula(self, attribute: str) -> Formula:
        formula: Formula = getattr(self.path[-1], attribute)
        return formula
