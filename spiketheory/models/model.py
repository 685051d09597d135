"""A random matrix that a user types, with its limiting law, outliers, overlaps and thresholds."""

from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.parsing import named_number
from spiketheory.matrices.language import NoiseMatrix, WignerMatrix, building_blocks, same_size
from spiketheory.matrices.pencil import bulk_law, top_eigenvalue
from spiketheory.matrices.pencil.exact.elimination import TooLarge
from spiketheory.matrices.pencil.exact.root_choice import reduced_equations
from spiketheory.matrices.pencil.functions import PencilFormula, Reading, Subject
from spiketheory.models.model_law import ModelLaw
from spiketheory.theory.caveats import PLAIN, Need


class Model:
    """The spectrum of a matrix expression, as N → ∞.

    Parameters
    ----------
    expression
        A square matrix in the language of `spiketheory.matrices`, made by sums, products, transposes,
        inverses and blocks. It must be symmetric, or a symmetric matrix times a positive one or its inverse.
    name
        What its formulas are called in tables and plots, as in ``model.outlier``.

    Attributes
    ----------
    parameters
        The names of the symbols that its limits depend on.

    Examples
    --------
    >>> from spiketheory import matrices as rm
    >>> W, u, snr = rm.wigner("W", rm.N), rm.vector("u", rm.N), sp.Symbol("snr", positive=True)
    >>> model = rm.Model(W + sp.sqrt(snr) * u * u.T)
    >>> model.outlier(snr=[0.5, 4]), model.overlap(u).expr, model.law.support
    (array([2. , 2.5]), Piecewise((1 - 1/snr, snr > 1), (0, True)), [(-2, 2)])
    """

    def __init__(self, expression: sp.MatrixExpr, name: str = "model"):
        if not isinstance(expression, sp.MatrixExpr):
            raise InputError(f"a model takes a matrix expression, and got {type(expression).__name__}")
        building_blocks(expression)
        if not same_size(*expression.shape):
            raise InputError(
                f"a model is a square matrix, and this one is {expression.rows} × {expression.cols}"
            )
        self.expression, self.name = expression, name
        self.parameters = tuple(symbol.name for symbol in self._largest.symbols)

    @property
    def _largest(self) -> top_eigenvalue.Largest:
        return top_eigenvalue.Largest.of(self.expression)

    def bind(self, **values: object) -> "Model":
        """The model with numbers for some of its symbols.

        Examples
        --------
        >>> from spiketheory import matrices as rm
        >>> X = rm.iid("X", sp.Symbol("ratio", positive=True) * rm.N, rm.N)
        >>> rm.Model(X * X.T).bind(ratio=4).law.atoms
        {0: 3/4}
        """
        return Model(self.expression.xreplace(self._point(values)), self.name)

    @cached_property
    def law(self) -> ModelLaw:
        """The limiting law of the eigenvalues, which the spikes do not change."""
        return ModelLaw(self.expression, f"{self.name}.law")

    @cached_property
    def outlier(self) -> Formula:
        """The limit of the largest eigenvalue: the top of the bulk where no outlier lies above it."""
        summary = "The limit of the largest eigenvalue."
        return self._formula(self._largest, "outlier", summary, Reading.OUTLIER)

    def overlap(self, column: sp.MatrixExpr, part: sp.MatrixExpr | None = None) -> Formula:
        """The squared cosine between a column and the top eigenvector. It is 0 where there is no outlier.

        Parameters
        ----------
        column
            A vector of the model, or any expression with one column, such as ``D * u``.
        part
            A fixed matrix that is applied to the eigenvector first. ``BlockMatrix([[I, Z]])``, with an
            identity and a zero matrix, takes its first block.

        Examples
        --------
        >>> from spiketheory import matrices as rm
        >>> W, V, u = rm.wigner("W", rm.N), rm.wigner("V", rm.N), rm.vector("u", rm.N)
        >>> M = W + 2 * u * u.T
        >>> rm.Model(M * V + V * M).overlap(u).exact()
        1/10
        """
        for given in (column, self.expression if part is None else part):
            if not isinstance(given, sp.MatrixExpr):
                raise InputError(f"an overlap takes matrix expressions, and got {type(given).__name__}")
        part = sp.Identity(self.expression.rows) if part is None else part
        if column.cols != 1 or not (
            same_size(column.rows, part.rows) and same_size(part.cols, self.expression.rows)
        ):
            raise InputError(
                f"an overlap needs a column of length {part.rows}, and {column} has shape {column.shape}"
            )
        building_blocks(self.expression, column, part)
        summary = f"The squared cosine between {column} and the top eigenvector."
        return self._formula(
            top_eigenvalue.Overlap.of(self.expression, column, part),
            f"overlap({column})",
            summary,
            Reading.OVERLAP,
        )

    def threshold(self, symbol: sp.Symbol | str) -> Formula:
        """The positive value of a parameter at which the top outlier meets the edge, given the others.

        It is sought between 1e-6 and 1e6. Where there is none, or more than one, evaluation raises
        `DomainError`.

        Examples
        --------
        >>> from spiketheory import matrices as rm
        >>> a, b = sp.symbols("a b", positive=True)
        >>> u = rm.vector("u", rm.N)
        >>> rm.Model(a * rm.wigner("W", rm.N) + b**2 * u * u.T).threshold(b).expr
        sqrt(a)
        """
        known = {own.name: own for own in self._largest.symbols}
        if str(symbol) not in known:
            raise UnknownNameError.among("parameter", str(symbol), known)
        if not self._largest.problem.spikes:
            raise InputError("the model has no vector, and so no outlier and no threshold")
        computation = top_eigenvalue.Threshold.of(self.expression, known[str(symbol)])
        summary = f"The value of {symbol} at which the outlier meets the edge."
        formula = self._formula(computation, f"threshold({symbol})", summary)
        formula.threshold_of = str(symbol)
        return formula

    def outliers(self, *, digits: int | None = None, **values: object) -> list[Any]:
        """Every outlier at one value of each parameter, ascending: below the bulk, in its gaps and above.

        One that several eigenvalues share is repeated. They are floats, or have so many `digits`.

        Examples
        --------
        >>> from spiketheory import matrices as rm
        >>> W, u, v = rm.wigner("W", rm.N), rm.vector("u", rm.N), rm.vector("v", rm.N)
        >>> rm.Model(W + 4 * u * u.T - 2 * v * v.T).outliers()
        [-2.5, 4.25]
        """
        point, nth = self._point(values), top_eigenvalue.NthOutlier.of(self.expression)
        if missing := [symbol.name for symbol in nth.symbols if not point.get(symbol, symbol).is_number]:
            raise InputError(f"the outliers need a number for {', '.join(missing)}")
        Domain.of(point, self._moment_conditions).check(point)
        nth = nth.at(point)
        with np.errstate(all="ignore"):
            count = len(bulk_law.exact_support(nth.problem, ()).outliers)
        formulas = [Formula(nth.applied(sp.Integer(number))) for number in range(count)]
        return [formula() if digits is None else formula.evalf(digits=digits) for formula in formulas]

    @cached_property
    def equations(self) -> "Equations":
        """The fixed-point system of the Cauchy transform g at z, with any other unknowns g_1, g_2, ….

        Examples
        --------
        >>> from spiketheory import matrices as rm
        >>> rm.Model(rm.wigner("W", rm.N)).equations
        g = 1/(z - g)
        """
        if clash := {name for name in self.parameters if name in ("z", "g") or name.startswith("g_")}:
            raise InputError(f"the equations use the name {min(clash)}: rename that parameter")
        try:
            return Equations(reduced_equations(bulk_law.CauchyTransform.of(self.expression).system()))
        except TooLarge:
            raise InputError("the model's equations are too long to be written out") from None

    def _point(self, values: dict[str, object]) -> dict[sp.Symbol, sp.Expr]:
        known = {symbol.name: symbol for symbol in self.expression.free_symbols if symbol.name != "N"}
        for name in values.keys() - known:
            raise UnknownNameError.among("parameter", name, known)
        point = {known[name]: named_number(name, value) for name, value in values.items()}
        Domain.of(known.values(), self._largest.conditions).check(point)
        return point

    @cached_property
    def _moment_conditions(self) -> list[sp.Basic]:
        """Those on the noises, without which the largest entries make eigenvalues of their own."""
        blocks = building_blocks(self.expression)
        matrices = [block for block in blocks if isinstance(block, NoiseMatrix) and 1 not in block.shape]
        needs = [need for need in PLAIN.spike if isinstance(need, Need)]
        pairs = [(block.law.noise, need) for block in matrices for need in needs if need.option == "noise"]
        diagonals = (block.diagonal_law.noise for block in matrices if isinstance(block, WignerMatrix))
        pairs += [(noise, need) for noise in diagonals for need in needs if need.option != "noise"]
        checked = (
            need.check(noise, "an outlier")
            for noise, need in dict.fromkeys(pairs)
            if noise is not None and noise.name != "gaussian"
        )
        return [condition for constant in checked for condition in constant.domain]

    def _formula(
        self,
        computation: bulk_law.SpectralComputation,
        name: str,
        summary: str,
        reading: Reading | None = None,
    ) -> PencilFormula:
        known = set(computation.symbols)
        conditions = [
            *(c for c in computation.conditions if c.free_symbols <= known),
            *self._moment_conditions,
        ]
        return PencilFormula(
            computation.applied(),
            conditions,
            reading and Subject(reading, computation.definition),
            parameters=computation.symbols,
            name=f"{self.name}.{name}",
            summary=summary,
        )

    def __repr__(self) -> str:
        return f"Model({self.expression})"

    def _repr_latex_(self) -> str:
        return f"${sp.latex(self.expression)}$"

    def __reduce__(self) -> Any:
        return Model, (self.expression, self.name)


class _PlusFirst(Printer):
    """Writes z − g, and not −g + z."""

    def _as_ordered_terms(self, expr: sp.Expr, order: Any = None) -> list[sp.Expr]:
        terms = super()._as_ordered_terms(expr, order)
        return sorted(terms, key=lambda term: (term.could_extract_minus_sign(), term != 1))


class _Text(_PlusFirst, StrPrinter):
    pass


class _Latex(_PlusFirst, LatexPrinter):
    pass


class Equations(list[sp.Eq]):
    """A list of equations that prints one to a line. `latex` gives them for a paper."""

    def __repr__(self) -> str:
        return "\n".join(" = ".join(map(_Text().doprint, equation.args)) for equation in self)

    @property
    def latex(self) -> str:
        """An ``aligned`` environment."""
        lines = (" &= ".join(map(_Latex().doprint, equation.args)) for equation in self)
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"
