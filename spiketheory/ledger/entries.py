"""What a run of the ledger finds: an entry for each row, and how the rows rest on one another."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from spiketheory.decision.outcome import Mutants, Outcome, Settings, Verdict
from spiketheory.ledger.claim import Claim
from spiketheory.ledger.sources import (
    PAPERS,
    rows,
    sources,
    sources_of,
)


@dataclass(frozen=True)
class Examined:
    """One formula of a claim, as text, with its outcome.

    `against` is what it is derived as, and `shorthand` the meaning of its letters, each as text and as LaTeX.
    """

    text: str
    latex: str
    domain: str
    outcome: Outcome
    against: tuple[tuple[str, str], ...] = ()
    shorthand: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Part:
    """A formula as it is printed, and its correction if it is an erratum."""

    title: str
    printed: Examined
    correction: Examined | None = None
    note: str = ""
    slip: bool = False
    mutants: Mutants | None = None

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
    paper: str
    section: str
    parts: tuple[Part, ...]
    uses: tuple[str, ...]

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
    def errata(self) -> list[Part]:
        return [part for part in self.parts if part.correction]

    @property
    def standing(self) -> Verdict:
        """The verdict, or refuted if an erratum that it declares is not one."""
        return Verdict.REFUTED if any(part.is_false_erratum for part in self.parts) else self.verdict

    @property
    def changes_a_result(self) -> bool:
        """Whether one of its errata is more than a slip."""
        return any(not part.slip for part in self.errata)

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


@dataclass
class Ledger:
    """The entries of one run, in the papers' order, and the reason for each row that is not checked."""

    entries: list[Entry] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)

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
        known = {entry.id: (entry.uses, entry.changes_a_result) for entry in self.entries}

        def outline(row: str) -> tuple[Sequence[str], bool]:
            if row not in known:
                claims = [claim for source in sources_of(row) for claim in rows(source)[row]]
                known[row] = uses_of(claims), any(c.erratum and not c.erratum.slip for c in claims)
            return known[row]

        return [used for used in _reachable(row, lambda row: outline(row)[0]) if outline(used)[1]]

    def resting_on(self, row: str) -> list[str]:
        """The rows that rest on this one, through `uses`. Only files that spell an id are loaded."""
        of_a_paper = any(entry.id == row and entry.paper in PAPERS for entry in self.entries)
        texts = {source: source.path.read_text("utf-8") for source in sources()} if of_a_paper else {}

        def users(used: str) -> Iterable[str]:
            uses = [(entry.id, entry.uses) for entry in self.entries]
            for source in (source for source, text in texts.items() if f'"{used}"' in text):
                uses += [(name, uses_of(claims)) for name, claims in rows(source).items()]
            return dict.fromkeys(name for name, own in uses if used in own)

        return _reachable(row, users)


def uses_of(claims: Iterable[Claim]) -> tuple[str, ...]:
    """The rows that these claims use, each once."""
    return tuple(dict.fromkeys(used for claim in claims for used in claim.uses))


def _total(counts: Iterable[Mutants | None]) -> Mutants | None:
    found = [mutants for mutants in counts if mutants]
    return sum(found, Mutants()) if found else None


def _reachable(start: str, onward: Callable[[str], Iterable[str]]) -> list[str]:
    """The nearest first."""
    found = [start]
    for row in found:
        found += [other for other in onward(row) if other not in found]
    return found[1:]
