"""Examines the claims of the derivations or of a user's file, row by row. No verdict is ever stored."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import islice
from typing import Any

import sympy as sp

from spiketheory.errors import InputError, SpikeTheoryError, UnknownNameError
from spiketheory.verify.checking import valid_limit
from spiketheory.verify.claim import Claim
from spiketheory.verify.outcome import Mutants, Outcome, Settings, Verdict
from spiketheory.verify.sources import (
    PAPERS,
    Source,
    contents,
    rows,
    section_order,
    select,
    sources,
    sources_of,
    spelled_ids,
)
from spiketheory.verify.text import plain, typeset
from spiketheory.verify.trials import suggestion, try_mutants
from spiketheory.verify.witnesses import examine

MOST_WORKERS = 4
SUGGESTION_SECONDS = 5
LONGEST_SHOWN = 250
"""A derived formula with more nodes than this is not recorded: it is slow to print, and unreadable."""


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
                known[row] = _uses(claims), any(c.erratum and not c.erratum.slip for c in claims)
            return known[row]

        return [used for used in _reachable(row, lambda row: outline(row)[0]) if outline(used)[1]]

    def resting_on(self, row: str) -> list[str]:
        """The rows that rest on this one, through `uses`. Only files that spell an id are loaded."""
        of_a_paper = any(entry.id == row and entry.paper in PAPERS for entry in self.entries)
        texts = {source: source.path.read_text("utf-8") for source in sources()} if of_a_paper else {}

        def users(used: str) -> Iterable[str]:
            uses = [(entry.id, entry.uses) for entry in self.entries]
            for source in (source for source, text in texts.items() if f'"{used}"' in text):
                uses += [(name, _uses(claims)) for name, claims in rows(source).items()]
            return dict.fromkeys(name for name, own in uses if used in own)

        return _reachable(row, users)


def run_ledger(
    *targets: str,
    settings: Settings = Settings(),
    mutate: bool = False,
    noise: Any = None,
    time_limit: float = 30,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Ledger:
    """Examines the claims that `targets` name: ids, papers (jcl, srn, extensions) or files. By default, all.

    Parameters
    ----------
    targets
        A file is Python, and is run. Its claims are its module-level `Claim` objects, alone or in lists.
    mutate
        Also try the mutants of each formula that holds.
    noise
        Examine JCL's results for this density, and only such other claims as `targets` name.
    time_limit
        In seconds, for the algebra and quadrature of each claim of a file. The derivations need none.

    Examples
    --------
    >>> [(entry.id, str(entry.verdict)) for entry in run_ledger("jcl:4.11").entries]
    [('jcl:4.11', 'proved')]
    """
    limited = replace(settings, seconds=valid_limit(time_limit))
    jobs = select([str(target) for target in targets] or (PAPERS if noise is None else ()))
    for_noise = [] if noise is None else [_examine_noise(noise, settings, mutate)]
    heaviest_first = sorted(jobs, key=lambda source: -source.weight) if len(jobs) > 1 else list(jobs)
    tasks = [
        (source, jobs[source], settings if source.module else limited, mutate) for source in heaviest_first
    ]
    examined: dict[Source, Ledger] = {}
    progress(0, len(jobs))
    for source, part in _in_parallel(tasks):
        examined[source] = part
        progress(len(examined), len(jobs))

    def place(source: Source) -> tuple[Any, ...]:
        if not source.module:
            return (len(PAPERS),)
        first = [
            (*section_order(e.section), [n.zfill(4) for n in e.id.split(".")])
            for e in examined[source].entries
        ]
        return PAPERS.index(source.paper), first[:1]

    parts = [*(examined[source] for source in sorted(jobs, key=place)), *for_noise]
    entries = _joined(entry for part in parts for entry in part.entries)
    ledger = Ledger(entries, {row: why for part in parts for row, why in part.unchecked.items()}, settings)
    _check_uses(
        ledger, [entry for source in jobs if jobs[source] is None for entry in examined[source].entries]
    )
    return ledger


def _joined(entries: Iterable[Entry]) -> list[Entry]:
    """One entry for each row, though its formulas may lie in several files."""
    found: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        first = found.get(key := (entry.paper, entry.id), replace(entry, parts=()))
        uses = tuple(dict.fromkeys([*first.uses, *entry.uses]))
        found[key] = replace(first, parts=first.parts + entry.parts, uses=uses)
    return list(found.values())


def _in_parallel(tasks: list[tuple[Any, ...]]) -> Iterable[tuple[Source, Ledger]]:
    if len(tasks) < 4:  # a worker takes longer to start than a few claims to check
        return (_examine_file(*task) for task in tasks)
    from joblib import Parallel, cpu_count, delayed

    run = Parallel(min(cpu_count(), MOST_WORKERS), return_as="generator_unordered", batch_size=1)
    results: Iterable[tuple[Source, Ledger]] = run(delayed(_examine_file)(*task) for task in tasks)
    return results


def _check_uses(ledger: Ledger, entries: Iterable[Entry]) -> None:
    known = {*(entry.id for entry in ledger.entries), *ledger.unchecked}
    for entry in entries:
        for used in entry.uses:
            if used not in known and not sources_of(used):
                error = UnknownNameError.among("claim", used, [*known, *spelled_ids()])
                raise UnknownNameError(f"{entry.id} uses an {error}")


def _examine_file(
    source: Source, wanted: frozenset[str] | None, settings: Settings, mutate: bool
) -> tuple[Source, Ledger]:
    names = source.load()
    claims, unchecked = contents(names)
    if not claims and not unchecked:
        raise InputError(f"{source.path} holds no module-level Claim")
    section = (names.get("__doc__") or source.path.stem).partition("\n")[0].rstrip(".")
    chosen = [claim for claim in claims if wanted is None or claim.id in wanted]
    skipped = {row: reason for row, reason in unchecked.items() if wanted is None or row in wanted}
    return source, Ledger(_entries(chosen, source.paper, section, settings, mutate), skipped)


def _examine_noise(spec: Any, settings: Settings, mutate: bool) -> Ledger:
    from spiketheory.noise.density import Noise

    noise = spec if isinstance(spec, Noise) else Noise(spec)
    claims, unchecked = contents(
        {"all": import_module("spiketheory.derivations.jcl._any_noise").claims_for(noise)}
    )
    return Ledger(_entries(claims, "jcl", f"JCL for the noise {noise.name}", settings, mutate), unchecked)


def _entries(
    claims: Sequence[Claim], paper: str, section: str, settings: Settings, mutate: bool
) -> list[Entry]:
    from threadpoolctl import threadpool_limits

    if any(claim.measurements for claim in claims):
        import_module("scipy.linalg")  # the limit reaches only the libraries that are loaded
    by_row = {row: [c for c in claims if c.id == row] for row in dict.fromkeys(claim.id for claim in claims)}
    with threadpool_limits(1):  # the matrices are small, and the draws then depend on the seed alone
        return [
            Entry(row, paper, section, tuple(_part(claim, settings, mutate) for claim in own), _uses(own))
            for row, own in by_row.items()
        ]


def _part(claim: Claim, settings: Settings, mutate: bool) -> Part:
    try:
        asserted, mutants = claim.corrected(), None
        outcome = examine(asserted, settings)
        if outcome.verdict is Verdict.REFUTED and asserted.statements:
            brief = replace(settings, seconds=SUGGESTION_SECONDS)
            outcome = replace(outcome, suggestion=brief.patiently(1, suggestion, asserted, settings))
        elif mutate and outcome.verdict.holds:
            unfinished = Mutants(1, ("the mutants were not all tried within the time limit",))
            mutants = (
                settings.patiently(4, try_mutants, asserted, replace(settings, seconds=None)) or unfinished
            )
        if (erratum := claim.erratum) is None:
            return Part(claim.title, _examined(claim, outcome), mutants=mutants)
        printed = _examined(claim, examine(claim, settings))
        return Part(claim.title, printed, _examined(asserted, outcome), erratum.note, erratum.slip, mutants)
    except SpikeTheoryError as error:
        raise InputError(f"{claim.id}: {error}") from error
    except Exception as error:
        if settings.seconds is None:  # a fault of the package, and not of a user's file
            raise
        raise InputError(f"{claim.id} cannot be examined: {type(error).__name__}: {error}") from error


def _examined(claim: Claim, outcome: Outcome) -> Examined:
    def written(*sides: Any) -> tuple[str, str]:
        exprs = [sp.sympify(side, strict=True) for side in sides]
        return " = ".join(map(plain, exprs)), " = ".join(map(typeset, exprs))

    def is_legible(side: Any) -> bool:
        return (
            next(islice(sp.preorder_traversal(sp.sympify(side, strict=True)), LONGEST_SHOWN, None), None)
            is None
        )

    compared = claim.derived is not None and isinstance(claim.shown, sp.Expr) and is_legible(claim.derived)
    shorthand = tuple(
        written(*pair) for pair in claim.let.items() if claim.shown.has(pair[0]) and is_legible(pair[1])
    )
    against = (written(claim.derived),) if compared else ()
    return Examined(*written(claim.shown), str(claim.domain), outcome, against, shorthand)


def _uses(claims: Iterable[Claim]) -> tuple[str, ...]:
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
