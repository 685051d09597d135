"""A claim: a formula as a paper prints it, and the witnesses that it is held against."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import sympy as sp

from spiketheory.arithmetic.program import ordered_symbols
from spiketheory.decision.search.counterexamples import sidewise
from spiketheory.errors import InputError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.typed_claim import TypedClaim
from spiketheory.ledger.counts import Count
from spiketheory.ledger.paper import Erratum
from spiketheory.ledger.text.typed import Steps, read_claim, read_values
from spiketheory.simulation.experiment import Measurement

EPSILON = sp.Symbol("epsilon", positive=True)
"""The small parameter of an approximation."""


class Correction:
    """What is right, where a printed formula is wrong.

    `formula` takes the place of the printed one. Any other field of the claim can be replaced as well, such
    as `where`. `note` is a sentence, or the `Erratum` that describes the mistake for all the rows that it
    touches. With a sentence, `slip` says that no result changes.
    """

    def __init__(self, formula: Any = None, note: str | Erratum = "", *, slip: bool = False, **changes: Any):
        self.note, self.slip = note, slip
        self.changes = changes if formula is None else {"printed": formula, **changes}


@dataclass(frozen=True)
class Unchecked:
    """Rows of a paper that no claim covers, as ids separated by spaces, and the reason."""

    ids: str
    reason: str


@dataclass(frozen=True)
class Claim:
    """A statement exactly as it is printed. Claims that share an id are the formulas of one row.

    Every formula and condition can be SymPy, typed text or LaTeX.

    Parameters
    ----------
    printed
        An expression, a matrix expression, or a `Decimal`, which claims correct rounding to the digits that
        it shows. Or a statement that stands alone: a condition, a list of expressions that each equal the
        next, or text as `check` reads it.
    let
        The paper's shorthand: the meaning of symbols, such as λ_g, that the claim is written and shown with.
    derived
        What it should equal, by algebra.
    where
        The paper's own conditions. By default, the domain of `derived` if that is a `Formula`.
    quadrature
        What it should equal, written with the integrals and series that define it.
    moments
        What it should equal by counting: a result of ``rm.mean``, ``rm.covariance`` or ``rm.limit``, which
        may also be given as `derived`. Or one or more `Count` objects, for consequences of it.
    simulation
        One or more measurements that it predicts. They make the claim a limit, which is at most supported.
    approximation
        Makes it an approximation of `derived`: maps symbols to paths in `EPSILON`, along which the relative
        error must vanish.
    axiom
        The package takes this statement as given, so `derived` is compared only in numbers.
    correction
        The right formula, or a `Correction`. The printed one must then be refuted, and this must hold.
    uses
        The ids of the claims that it rests on.
    axioms
        The ids of the axioms from which the package derives what it is held against.
    special_case
        If less is checked than the page says, the case that is checked. The row's scope then says so.
    in_prose
        For a typed statement whose symbols the text around it may constrain. If it fails while one of them
        has no stated condition, it is undecided. reading If the page had to be interpreted, or its domain
        narrowed, how.
    """

    id: str
    title: str
    _: KW_ONLY
    printed: Any
    let: Mapping[Any, Any] = field(default_factory=dict)
    derived: Any = None
    where: Sequence[Any] | None = None
    quadrature: Any = None
    moments: Any = ()
    simulation: Measurement | Sequence[Measurement] = ()
    approximation: Mapping[Any, Any] | None = None
    axiom: bool = False
    correction: Any = None
    uses: Sequence[str] = ()
    axioms: Sequence[str] = ()
    special_case: str = ""
    reading: str = ""
    in_prose: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.printed, bool) or self.printed is sp.true or self.printed is sp.false:
            raise InputError(f"{self.id}: the printed relation has already evaluated to {self.printed}")
        if isinstance(self.uses, str) or isinstance(self.axioms, str):
            raise InputError(f"{self.id}: uses= and axioms= take lists of ids")
        if not (self.statements or self.counts or self.measurements):
            raise InputError(
                f"{self.id}: give derived=, quadrature=, moments= or simulation= to hold it against"
            )

    @cached_property
    def formula(self) -> sp.Basic:
        """The printed side, with its shorthand spelled out."""
        return self.spelled_out(self.shown)

    def spelled_out(self, shown: sp.Basic) -> sp.Basic:
        """An expression or a statement with the meanings of `let` in place."""
        return sidewise(shown, lambda side: side.xreplace(self.shorthand)) if self.let else shown

    @cached_property
    def shown(self) -> sp.Basic:
        """The printed side, as it is written."""
        if self.typed:
            return Steps(*self.typed.steps) if self.typed.steps[1:] else self.typed.steps[0]
        if isinstance(self.printed, list | tuple):
            return Steps(*(sp.Eq(*two, evaluate=False) for two in pairwise(map(self.meaning, self.printed))))
        if isinstance(self.printed, Decimal):
            return sp.Float(str(self.printed), len(self.printed.as_tuple().digits))
        return self.meaning(self.printed)

    @cached_property
    def typed(self) -> TypedClaim | None:
        """The reading of a statement that is printed as text, and stands alone."""
        against = (
            self.measurements
            or self.counts
            or any(s is not None for s in (self.derived, self.counted, self.quadrature))
        )
        return (
            read_claim(self.printed, self._conditions)
            if isinstance(self.printed, str) and not against
            else None
        )

    @cached_property
    def shorthand(self) -> dict[sp.Basic, sp.Basic]:
        """`let`, with any text in it read."""
        return {self.meaning(name): self.meaning(value) for name, value in self.let.items()}

    @cached_property
    def path(self) -> dict[sp.Basic, sp.Basic]:
        """`approximation`, with any text in it read."""
        return {
            self.meaning(symbol): self.meaning(value) for symbol, value in (self.approximation or {}).items()
        }

    def meaning(self, value: Any) -> sp.Basic:
        """One of its fields, or an item of one, as a SymPy object."""
        return self._texts[0][value] if isinstance(value, str) else _expression(value)

    @cached_property
    def _texts(self) -> tuple[dict[str, sp.Basic], tuple[sp.Basic, ...]]:
        """The value of each expression that is given as text, and the conditions that are.

        A name means the symbol that has it in the fields that are not text.
        """
        printed = (
            self.printed if isinstance(self.printed, list | tuple) else [] if self.typed else [self.printed]
        )
        pairs = [*self.let.items(), *(self.approximation or {}).items()]
        items = [*printed, self.derived, self.counted, self.quadrature, *chain(*pairs)]
        texts, where = (
            [item for item in group if isinstance(item, str)] for group in (items, self._conditions)
        )
        if not texts and not where:
            return {}, ()
        others = [item for item in (*items, *self._conditions) if not isinstance(item, str | Decimal | None)]
        symbols = sp.Tuple(*map(_expression, others), *(self.typed.steps if self.typed else ())).free_symbols
        read = read_values(texts, where, [*([EPSILON] if self.approximation else ()), *symbols])
        return dict(zip(texts, read.steps, strict=True)), read.domain.conditions

    @property
    def _conditions(self) -> Sequence[Any]:
        return [self.where] if isinstance(self.where, str | sp.Basic) else self.where or ()

    @cached_property
    def statements(self) -> list[sp.Basic]:
        """The conditions that must hold at every point of the domain."""
        if not isinstance(self.formula, sp.Expr):
            if self.quadrature is not None or self.counted is not None:
                raise InputError(
                    f"{self.id}: a printed relation stands alone, with no quadrature= or moments="
                )
            is_chain = isinstance(self.formula, Steps if self.typed else Steps | sp.And)
            return list(self.formula.args) if is_chain else [self.formula]
        others = [
            self.meaning(side).xreplace(self.shorthand)
            for side in (self.derived, self.counted, self.quadrature)
            if side is not None
        ]
        if isinstance(self.printed, Decimal):
            value, half = (
                sp.Rational(str(self.printed)),
                sp.Rational(10) ** self.printed.as_tuple().exponent / 2,
            )
            return [sp.Le(sp.Abs(other - value, evaluate=False), half, evaluate=False) for other in others]
        return [sp.Eq(self.formula, other, evaluate=False) for other in others]

    @property
    def counted(self) -> Any:
        """The formula given as `moments`, if that is one."""
        return None if isinstance(self.moments, Count | list | tuple) else self.moments

    @property
    def counts(self) -> Sequence[Count]:
        """The consequences that are counted, as a sequence."""
        if isinstance(self.moments, Count):
            return [self.moments]
        if self.counted is None and not all(isinstance(count, Count) for count in self.moments or ()):
            raise InputError(f"{self.id}: a list in moments= takes Count objects")
        return self.moments or () if self.counted is None else ()

    @property
    def measurements(self) -> Sequence[Measurement]:
        """The simulations, as a sequence."""
        return [self.simulation] if isinstance(self.simulation, Measurement) else self.simulation

    @cached_property
    def domain(self) -> Domain:
        """Where the claim is made."""
        symbols = [
            s for s in ordered_symbols(sp.Tuple(self.formula, *self.statements)) if isinstance(s, sp.Symbol)
        ]
        if self.typed:
            given = [self.spelled_out(condition) for condition in self.typed.domain.conditions]
            return Domain.of(symbols if self.let else self.typed.domain.symbols, given)
        sides = (
            side for side in (self.derived, self.counted) if self.where is None and isinstance(side, Formula)
        )
        inherited = (condition for side in sides for condition in side.domain.conditions)
        given = [*(_expression(c) for c in self._conditions if not isinstance(c, str)), *self._texts[1]]
        own = [condition.xreplace(self.shorthand) for condition in given]
        return Domain.of(symbols, [*(c for c in inherited if c.free_symbols <= set(symbols)), *own])

    @cached_property
    def _correction(self) -> Correction:
        return self.correction if isinstance(self.correction, Correction) else Correction(self.correction)

    @property
    def erratum(self) -> Erratum | None:
        """The mistake that its correction mends, if it has one."""
        if self.correction is None:
            return None
        note, slip = self._correction.note, self._correction.slip
        if isinstance(note, Erratum):
            return note
        return Erratum(self.title, self.id, note=note, kind="slip" if slip else "result")

    def corrected(self) -> "Claim":
        """The claim that is asserted to hold: this one, or its correction."""
        return self if self.correction is None else replace(self, correction=None, **self._correction.changes)


def _expression(value: Any) -> sp.Basic:
    try:
        expr = sp.sympify(value, strict=True)
    except sp.SympifyError:
        raise InputError(f"a claim needs SymPy expressions or text, and got {value!r}") from None
    for inexact in (f for f in expr.atoms(sp.Float) if sp.Rational(f).q > 2**20):
        raise InputError(f"{float(inexact)} is a rounded float: write a fraction as Rational(1, 3), not 1/3")
    return expr
