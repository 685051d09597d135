"""What a run of the ledger finds: an entry for each row, and how the rows rest on one another."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import get_args

from spiketheory.decision.outcome import Evidence, Mutants, Outcome, Settings, Verdict
from spiketheory.ledger.paper import Erratum, ErratumKind, Paper
from spiketheory.ledger.sources import sources_of


@dataclass(frozen=True)
class Examined:
    """One formula of a claim, as text, with its outcome.

    `against` is what it is derived as, and `shorthand` the meaning of its letters, each as text and as LaTeX.
    `conditions` are those of its domain, as LaTeX.
    """

    text: str
    latex: str
    domain: str
    outcome: Outcome
    against: tuple[tuple[str, str], ...] = ()
    shorthand: tuple[tuple[str, str], ...] = ()
    conditions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Statement:
    """A formula as it is printed, and its correction if it is an erratum."""

    title: str
    printed: Examined
    correction: Examined | None = None
    erratum: Erratum | None = None
    mutants: Mutants | None = None
    uses: tuple[str, ...] = ()
    axioms: tuple[str, ...] = ()
    special_case: str = ""
    reading: str = ""

    @property
    def asserted(self) -> Examined:
        """The formula that is said to hold."""
        return self.correction or self.printed

    @property
    def is_false_erratum(self) -> bool:
        """Whether it is declared wrong, but was not refuted."""
        return self.correction is not None and self.printed.outcome.verdict is not Verdict.REFUTED


@dataclass(frozen=True)
class Entry:
    """One row of a paper. Its verdict is the worst of its formulas', after their corrections."""

    id: str
    paper: Paper
    section: str
    parts: tuple[Statement, ...]

    @property
    def uses(self) -> tuple[str, ...]:
        """The rows that it rests on."""
        return tuple(dict.fromkeys(used for part in self.parts for used in part.uses))

    @property
    def axioms(self) -> tuple[str, ...]:
        """The axioms from which the package derives what it is held against."""
        own = (axiom for part in self.parts for axiom in part.axioms)
        return tuple(dict.fromkeys([*self.paper.axioms_of(self.id), *own]))

    @property
    def special_cases(self) -> list[str]:
        """The cases that were checked, where that is less than the page says."""
        return list(dict.fromkeys(part.special_case for part in self.parts if part.special_case))

    @property
    def readings(self) -> list[str]:
        """How the page was interpreted, where it had to be."""
        return list(dict.fromkeys(part.reading for part in self.parts if part.reading))

    @property
    def scope(self) -> str:
        """Whether all that the page says was checked."""
        return "special case" if self.special_cases else "full"

    @property
    def simulations(self) -> list[Evidence]:
        """What its simulations found."""
        findings = (finding for part in self.parts for finding in part.asserted.outcome.findings)
        return [finding for finding in findings if finding.kind == "simulation"]

    @property
    def resolution(self) -> float | None:
        """That of its sharpest simulation, relative to the prediction."""
        return min((f.resolution for f in self.simulations if f.resolution is not None), default=None)

    @property
    def title(self) -> str:
        return self.parts[0].title

    @property
    def verdict(self) -> Verdict:
        return Verdict.worst(part.asserted.outcome.verdict for part in self.parts)

    @property
    def evidence(self) -> list[str]:
        return list(dict.fromkeys(kind for part in self.parts for kind in part.asserted.outcome.evidence))

    @property
    def errata(self) -> list[Statement]:
        return [part for part in self.parts if part.correction]

    @property
    def standing(self) -> Verdict:
        """The verdict, or refuted if an erratum that it declares is not one."""
        return Verdict.REFUTED if any(part.is_false_erratum for part in self.parts) else self.verdict

    @property
    def changes_a_result(self) -> bool:
        """Whether one of its errata is more than a slip."""
        return any(part.erratum and part.erratum.kind == "result" for part in self.parts)

    @property
    def mutants(self) -> Mutants | None:
        """Those of all its formulas, if the run made any."""
        return _total(part.mutants for part in self.parts)

    def assert_holds(self) -> None:
        """For a test: raises `AssertionError`, with the evidence, unless the row is proved or supported."""
        for part in self.parts:
            if part.is_false_erratum:
                raise AssertionError(
                    f"{self.id}, {part.title}: declared an erratum, but {part.printed.outcome}"
                )
            if not part.asserted.outcome.verdict.holds:
                raise AssertionError(f"{self.id}, {part.title}: {part.asserted.outcome}")


@dataclass(frozen=True)
class Mistake:
    """An erratum as a run found it: the rows that it touches, and the first formula that shows it."""

    erratum: Erratum
    rows: tuple[Entry, ...]
    statement: Statement
    displays: Sequence[str]

    @property
    def ids(self) -> list[str]:
        """Those of its rows."""
        return [entry.id for entry in self.rows]

    @property
    def quoted(self) -> list[tuple[str, str]]:
        """The formulas of the page that hold the mistake, as printed and as corrected, in LaTeX."""
        erratum, printed, corrected = self.erratum, self.statement.printed, self.statement.asserted
        if erratum.wrong:
            return [(shown, erratum.corrected(shown)) for shown in self.displays if erratum.wrong in shown]
        if printed.latex != corrected.latex:
            return [(printed.latex, corrected.latex)]
        wrong, right = (
            r",\quad ".join([form.latex, *(latex for _, latex in form.shorthand), *form.conditions])
            for form in (printed, corrected)
        )
        return [(wrong, right)]

    @property
    def letters(self) -> dict[str, str]:
        """How the page writes the symbols of its counterexample."""
        return self.rows[0].paper.letters_in(self.displays)


@dataclass
class Ledger:
    """The entries of one run, in the papers' order, and the reason for each row that is not checked.

    `displays` has the formulas of some rows in the page's own LaTeX.
    """

    entries: list[Entry] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    displays: dict[str, Sequence[str]] = field(default_factory=dict)

    @property
    def mistakes(self) -> list[Mistake]:
        """One for each erratum whose printed form was refuted. Those that change a result come first."""
        touched: dict[Erratum, list[tuple[Entry, Statement]]] = {}
        for entry in self.entries:
            for part in entry.parts:
                if part.erratum and not part.is_false_erratum:
                    touched.setdefault(part.erratum, []).append((entry, part))
        found = []
        for erratum, places in touched.items():
            rows, (first, statement) = tuple({e.id: e for e, _ in places}.values()), places[0]
            found.append(Mistake(erratum, rows, statement, self.displays.get(first.id, ())))
        return sorted(found, key=lambda mistake: get_args(ErratumKind).index(mistake.erratum.kind))

    @property
    def verdict(self) -> Verdict:
        """The worst standing of any entry."""
        return Verdict.worst([Verdict.PROVED, *(entry.standing for entry in self.entries)])

    @property
    def mutants(self) -> Mutants | None:
        """Those of all entries, each named with its id, if the run made any."""
        return _total(entry.mutants.named(entry.id) for entry in self.entries if entry.mutants)

    def errata_behind(self, row: str) -> list[str]:
        """The errata that change a result on which a row rests, through `uses`. Nothing more is examined."""
        known: dict[str, tuple[Sequence[str], bool]] = {
            e.id: (e.uses, e.changes_a_result) for e in self.entries
        }

        def outline(row: str) -> tuple[Sequence[str], bool]:
            if row not in known:
                claims = [c for source in sources_of(row) for c in source.contents().rows.get(row, ())]
                uses = [used for claim in claims for used in claim.uses]
                known[row] = uses, any(c.erratum and c.erratum.kind == "result" for c in claims)
            return known[row]

        return [used for used in _reachable(row, lambda row: outline(row)[0]) if outline(used)[1]]

    def resting_on(self, *rows: str) -> list[str]:
        """The other rows that rest on these: those of this run through `uses`, and those that errata list."""

        def users(row: str) -> list[str]:
            return [entry.id for entry in self.entries if row in entry.uses]

        parts = [part for entry in self.entries if entry.id in rows for part in entry.parts]
        listed = [row for part in parts if part.erratum for row in part.erratum.affects]
        found = [user for row in rows for user in _reachable(row, users)]
        return [row for row in dict.fromkeys([*listed, *found]) if row not in rows]


def _total(counts: Iterable[Mutants | None]) -> Mutants | None:
    found = [mutants for mutants in counts if mutants]
    return sum(found, Mutants()) if found else None


def _reachable(start: str, onward: Callable[[str], Iterable[str]]) -> list[str]:
    """The nearest first."""
    found = [start]
    for row in found:
        found += [other for other in onward(row) if other not in found]
    return found[1:]
