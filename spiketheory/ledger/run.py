"""Examines the claims of the derivations or of a user's file, row by row. No verdict is ever stored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from importlib import import_module
from itertools import islice
from typing import Any

import sympy as sp

from spiketheory.decision.outcome import Mutants, Outcome, Settings, Verdict
from spiketheory.errors import InputError, SpikeTheoryError, UnknownNameError
from spiketheory.ledger.claim import Claim
from spiketheory.ledger.display import plain, typeset
from spiketheory.ledger.entries import Entry, Examined, Ledger, Statement
from spiketheory.ledger.mutation import suggestion, try_mutants
from spiketheory.ledger.paper import Paper
from spiketheory.ledger.sources import Contents, Source, derivations, indexed_ids, select, sources_of
from spiketheory.ledger.text.checking import valid_limit
from spiketheory.ledger.witnesses import examine

MOST_WORKERS = 4
SUGGESTION_SECONDS = 5
LONGEST_SHOWN = 250
"""A derived formula with more nodes than this is not recorded: it is slow to print, and unreadable."""


@dataclass(frozen=True)
class _Request:
    """How the rows of one file are to be examined."""

    settings: Settings
    mutate: bool
    formulas: bool


def run_ledger(
    *targets: str,
    settings: Settings = Settings(),
    mutate: bool = False,
    noise: Any = None,
    where: str | Sequence[str] = (),
    time_limit: float = 30,
    formulas: bool = True,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Ledger:
    """Examines the claims that `targets` name: ids, papers, folders or files. By default, all the papers.

    Parameters
    ----------
    targets
        A file is Python, and is run. Its claims are its module-level `Claim` objects, alone or in lists.
        A folder of such files is one paper, which its `Paper` record describes.
    mutate
        Also try the mutants of each formula that holds.
    noise
        Examine the papers' results for this density, and only such other claims as `targets` name.
    where
        Conditions for all the displays of a .tex file.
    time_limit
        In seconds, for the algebra and quadrature of each claim of a file. The derivations need none.
    formulas
        Keep every formula as text and as LaTeX, as a report needs. Otherwise only those that fail or are
        corrected are kept, which is quicker.

    Examples
    --------
    >>> [(entry.id, str(entry.verdict)) for entry in run_ledger("jcl:4.11").entries]
    [('jcl:4.11', 'proved')]
    """
    # The derivations report each resolution, and the manual lists the rows that rest on a blunt one alone.
    request = _Request(replace(settings, bluntest=float("inf")), mutate, formulas)
    limited = replace(request, settings=replace(settings, seconds=valid_limit(time_limit)))
    jobs = select(
        [str(target) for target in targets] or (list(derivations()) if noise is None else ()),
        [where] if isinstance(where, str) else where,
    )
    for_noise = [] if noise is None else _examine_noise(noise, request)
    longest_first = sorted(jobs, key=lambda source: -source.path.stat().st_size)
    tasks = [(source, jobs[source], request if source.built_in else limited) for source in longest_first]
    examined: dict[Source, Ledger] = {}
    progress(0, len(jobs))
    for source, part in _in_parallel(tasks):
        examined[source] = part
        progress(len(examined), len(jobs))
    filled = {source.folder or source for source, part in examined.items() if part.entries or part.unchecked}
    for empty in (source.folder or source for source in jobs if (source.folder or source) not in filled):
        raise InputError(f"{empty.path} holds no module-level Claim")

    parts = [*(examined[source] for source in jobs), *for_noise]
    entries = _joined(entry for part in parts for entry in part.entries)
    unchecked = {row: why for part in parts for row, why in part.unchecked.items()}
    ledger = Ledger(entries, unchecked, settings, {r: d for part in parts for r, d in part.displays.items()})
    _check_uses(
        ledger, [entry for source in jobs if jobs[source] is None for entry in examined[source].entries]
    )
    return ledger


def _joined(entries: Iterable[Entry]) -> list[Entry]:
    """One entry for each row, though its formulas may lie in several files."""
    found: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        first = found.get(key := (entry.paper.name, entry.id), replace(entry, parts=()))
        found[key] = replace(first, parts=first.parts + entry.parts)
    return list(found.values())


def _in_parallel(tasks: list[tuple[Any, ...]]) -> Iterable[tuple[Source, Ledger]]:
    if len(tasks) < 4:  # a worker takes longer to start than a few claims to check
        return (_examine_file(*task) for task in tasks)
    from joblib import cpu_count

    from spiketheory.arithmetic.workers import in_parallel

    return in_parallel(_examine_file, tasks, min(cpu_count(), MOST_WORKERS), ordered=False)


def _check_uses(ledger: Ledger, entries: Iterable[Entry]) -> None:
    known = {*(entry.id for entry in ledger.entries), *ledger.unchecked}
    for entry in entries:
        for used in (*entry.uses, *entry.axioms):
            if used not in known and not sources_of(used):
                error = UnknownNameError.among("claim", used, [*known, *indexed_ids()])
                raise UnknownNameError(f"{entry.id} uses an {error}")


def _examine_file(source: Source, wanted: frozenset[str] | None, request: _Request) -> tuple[Source, Ledger]:
    found, section = source.contents(), source.paper.section_of(source.name)
    chosen = Contents(
        section.title if section else found.heading,
        {row: claims for row, claims in found.rows.items() if wanted is None or row in wanted},
        {row: reason for row, reason in found.unchecked.items() if wanted is None or row in wanted},
        found.displays,
    )
    return source, _examine_rows(chosen, source.paper, request)


def _examine_noise(spec: Any, request: _Request) -> list[Ledger]:
    from spiketheory.noise.density import Noise

    noise = spec if isinstance(spec, Noise) else Noise(spec)
    heading = f"For the noise {noise.name}"
    return [
        _examine_rows(Contents.among(heading, paper.for_noise(noise)), paper, request)
        for folder in derivations().values()
        if (paper := folder.paper).for_noise
    ]


def _examine_rows(contents: Contents, paper: Paper, request: _Request) -> Ledger:
    from threadpoolctl import threadpool_limits

    if any(claim.measurements for claims in contents.rows.values() for claim in claims):
        import_module("scipy.linalg")  # the limit reaches only the libraries that are loaded
    displays = {row: contents.displays[row] for row in contents.ids if row in contents.displays}
    entries = []
    with threadpool_limits(1):  # the matrices are small, and the draws then depend on the seed alone
        for row, claims in contents.rows.items():
            _check_quotations(claims, displays.get(row, ()))
            letters = paper.letters_in(displays.get(row, ()))
            parts = tuple(_part(claim, letters, request) for claim in claims)
            entries.append(Entry(row, paper, contents.heading, parts))
    return Ledger(entries, dict(contents.unchecked), displays=displays)


def _check_quotations(claims: Sequence[Claim], displays: Sequence[str]) -> None:
    for claim in claims:
        if displays and claim.erratum and not any(claim.erratum.wrong in display for display in displays):
            raise InputError(f"{claim.id}: its erratum quotes {claim.erratum.wrong}, which its displays lack")


def _part(claim: Claim, letters: Mapping[str, str], request: _Request) -> Statement:
    settings = request.settings
    try:
        asserted, mutants = claim.corrected(), None
        outcome = examine(asserted, settings)
        if outcome.verdict is Verdict.REFUTED and asserted.statements:
            brief = replace(settings, seconds=SUGGESTION_SECONDS)
            outcome = replace(
                outcome, suggestion=brief.patiently(1, suggestion, replace(asserted, simulation=()), settings)
            )
        elif request.mutate and outcome.verdict.holds:
            unfinished = Mutants(1, ("the mutants were not all tried within the time limit",))
            mutants = (
                settings.patiently(4, try_mutants, asserted, replace(settings, seconds=None)) or unfinished
            )
        is_kept = request.formulas or claim.erratum or not outcome.verdict.holds
        own = Statement(
            claim.title,
            _examined(asserted, outcome, letters) if is_kept else Examined("", "", "", outcome),
            mutants=mutants,
            uses=tuple(claim.uses),
            axioms=tuple(claim.axioms),
            special_case=claim.special_case,
            reading=claim.reading,
        )
        if (erratum := claim.erratum) is None:
            return own
        printed = _examined(claim, examine(claim, settings), letters)
        return replace(own, printed=printed, correction=own.printed, erratum=erratum)
    except SpikeTheoryError as error:
        raise InputError(f"{claim.id}: {error}") from error
    except Exception as error:
        if settings.seconds is None:  # a fault of the package, and not of a user's file
            raise
        raise InputError(f"{claim.id} cannot be examined: {type(error).__name__}: {error}") from error


def _examined(claim: Claim, outcome: Outcome, letters: Mapping[str, str]) -> Examined:
    def written(*sides: Any) -> tuple[str, str]:
        exprs = [sp.sympify(side, strict=True) for side in sides]
        return " = ".join(map(plain, exprs)), " = ".join(typeset(e, letters) for e in exprs)

    def is_legible(side: Any) -> bool:
        return (
            next(islice(sp.preorder_traversal(sp.sympify(side, strict=True)), LONGEST_SHOWN, None), None)
            is None
        )

    compared = (
        claim.derived is not None
        and isinstance(claim.shown, sp.Expr)
        and is_legible(claim.meaning(claim.derived))
    )
    shorthand = tuple(
        written(*pair) for pair in claim.shorthand.items() if claim.shown.has(pair[0]) and is_legible(pair[1])
    )
    against = (written(claim.meaning(claim.derived)),) if compared else ()
    text, latex = written(claim.shown)
    if isinstance(claim.printed, Decimal):
        text = latex = str(claim.printed)  # with its trailing zeros
    conditions = tuple(typeset(condition, letters) for condition in claim.domain)
    return Examined(text, latex, str(claim.domain), outcome, against, shorthand, conditions)
