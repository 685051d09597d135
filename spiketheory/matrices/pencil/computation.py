"""How a number that a pencil gives is computed: in floats, in balls and in closed form."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self, cast

import numpy as np
import sympy as sp
from flint import ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.errors import SpikeTheoryError
from spiketheory.matrices.language import has_inverse
from spiketheory.matrices.pencil.exact import root_choice
from spiketheory.matrices.pencil.exact.cells import cell_points
from spiketheory.matrices.pencil.exact.elimination import TooLarge, output, z
from spiketheory.matrices.pencil.functions import PencilFunction
from spiketheory.matrices.pencil.solver.arrays import Array

TIE_BITS = 2000
"""A point that cannot be told from an edge or a threshold with this precision is taken to be on it."""

MOST_ENTRIES = 400_000
"""Points are taken in batches whose Jacobians have so many terms."""


class Computation:
    """How one number is computed. It is made from SymPy objects, its `definition`, by `of`.

    Arrays of `values` have a row for each argument, and a column for each point. The arguments are some of
    the computation's own, such as x for a density, and then the `symbols`.
    """

    name: ClassVar[str]
    symbols: tuple[sp.Symbol, ...]
    conditions: list[sp.Basic]

    unknowns: tuple[sp.Symbol, ...] = (z, output)
    """What the `cuts` hold besides the symbols."""

    width: int = 1
    """The number of terms that one point takes."""

    def __init__(self, *definition: sp.Basic):
        self.definition = definition

    @classmethod
    def of(cls, *definition: sp.Basic) -> Self:
        """The one computation with this definition."""
        computation: Self = _made(cast(Any, cls), *definition)
        return computation

    def estimate(self, values: Array, precise_values: Array) -> tuple[Array, Array]:
        """The results in float64, and after one refinement in extended floats. NaN where in doubt."""
        return np.full(values.shape[1], np.nan), np.full(values.shape[1], np.nan)

    def enclose(self, values: Array) -> Ball:
        """A ball around the result at one point, or NaN."""
        raise NotImplementedError

    def by_symmetry(self, *own: sp.Expr) -> sp.Expr | None:
        """The result, if it is known with no computation."""
        return None

    def exactly(self, *own: sp.Expr) -> sp.Expr | None:
        """A closed form in the symbols, if one is found. It may raise `TooLarge`."""
        return None

    def cuts(self) -> Iterator[sp.Expr]:
        """Expressions whose zeros cut the symbols' space into cells, on each of which the result is analytic.

        The cheap ones come first, and the rest may raise `TooLarge`.
        """
        raise TooLarge

    @lru_cache(maxsize=256)  # noqa: B019 (the computations themselves are kept as long)
    def samples(self, count: int = 200, decades: float = 6) -> Array:
        """The points that choose a closed form: random ones, then one in each cell that can be afforded."""
        cuts, points = list[sp.Expr](), root_choice.samples(self.symbols, count, decades)
        with suppress(TooLarge):
            for cut in self.cuts() if self.symbols else ():
                cuts.append(cut.xreplace({c: sp.Rational(float(c)) for c in cut.atoms(sp.NumberSymbol)}))
        for some in (cuts, [cut for cut in cuts if cut.free_symbols <= set(self.symbols)]) if cuts else ():
            with suppress(TooLarge):
                return np.hstack([points, np.array(cell_points(some, self.symbols, self.unknowns), float).T])
        return points

    @lru_cache(maxsize=256)  # noqa: B019
    def is_proved(self, closed: sp.Expr) -> bool:
        """Whether a closed form is the right root at every value of the symbols.

        It is analytic on each cell, as the result is, so one generic point decides for the whole cell. With
        an inverse the model may exist on several regions, and its polynomials are known to hold on one.
        """
        if not self.symbols:
            return True
        if any(map(has_inverse, self.definition)):
            return False
        own = [condition.lhs - condition.rhs for condition in closed.atoms(sp.Rel)]
        own += [power.base for power in closed.atoms(sp.Pow) if not power.exp.is_Integer]
        own += [modulus.args[0] for modulus in closed.atoms(sp.Abs)]
        conditions = sp.And(*(c for c in self.conditions if c.free_symbols <= set(self.symbols)))
        exists, formula = (balls.program(each, self.symbols) for each in (conditions, closed))

        def agrees(point: list[Ball]) -> bool:
            difference = self.ball(np.array(point, object)[:, None]) - (value := formula(*point))
            return bool(difference.contains(0) and abs(difference) <= abs(value) * 2.0**-100)

        with suppress(TooLarge, SpikeTheoryError), balls.precision(256), np.errstate(all="ignore"):
            cells = cell_points([*self.cuts(), *own], self.symbols, self.unknowns)
            points = (list(map(balls.constant, point)) for point in cells)
            return all(agrees(point) for point in points if exists(*point) is not False)
        return False

    def floats(self, values: Array) -> Array:
        """The results where they are right to 1e-13, and NaN elsewhere.

        The change that the refinement makes measures how sensitive a result is to rounding. The first
        pass is made a few roundings away, lest round numbers hide that. Values that come in extended floats
        were rounded less, so they can bear a larger change.
        """
        tolerance = 4e-14 * min(100, float(np.finfo(float).eps / np.finfo(values.dtype).eps))
        results, batch = [np.zeros(0)], max(1, MOST_ENTRIES // self.width)
        jitter = 1 + 2.0**-52 * np.resize([4, -3, 5, -6, 7], (len(values), 1))
        for start in range(0, values.shape[1], batch):
            part = values[:, start : start + batch]
            with np.errstate(all="ignore"):
                jittered = (part * jitter).astype(complex if np.iscomplexobj(part) else float)
                rough, fine = self.estimate(
                    jittered, part.astype(np.promote_types(part.dtype, np.longdouble))
                )
                results.append(
                    np.where(abs(rough - fine) <= tolerance * abs(fine), fine, np.nan).astype(
                        np.promote_types(rough.dtype, values.real.dtype)
                    )
                )
        return np.concatenate(results)

    def ball(self, values: Array) -> Ball:
        """What `enclose` gives, remembered: a claim and its altered forms ask at the same points."""
        key = (ctx.prec, *(ball.repr() for ball in values.flat))
        if key not in (known := vars(self).setdefault("_balls", {})):
            if len(known) > 1000:
                known.clear()
            with np.errstate(all="ignore"):
                known[key] = self.enclose(values)
        return known[key]

    @cached_property
    def function(self) -> type[PencilFunction]:
        """The SymPy function."""
        members = {"computation": self, "origin": (_function, type(self), *self.definition)}
        return type(self.name, (PencilFunction,), members)

    def applied(self, *own: sp.Expr) -> sp.Expr:
        """The function, at its own arguments and the symbols."""
        return self.function(*own, *self.symbols)

    def __reduce__(self) -> Any:
        return _made, (type(self), *self.definition)

    def at(self, point: Mapping[sp.Symbol, sp.Expr]) -> Self:
        """The computation with numbers for some symbols."""
        return self.of(*(part.xreplace(point) for part in self.definition)) if point else self

    @lru_cache(maxsize=256)  # noqa: B019 (the computations themselves are kept as long)
    def closed_form(self, *own: sp.Expr) -> sp.Expr | None:
        """What `exactly` finds within its limits."""
        try:
            with np.errstate(all="ignore"):
                return self.exactly(*own)
        except TooLarge:
            return None


@lru_cache(maxsize=256)
def _made(kind: Any, *definition: sp.Basic) -> Any:
    return kind(*definition)


def _function(kind: type[Computation], *definition: sp.Basic) -> type[PencilFunction]:
    return kind.of(*definition).function
