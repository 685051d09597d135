"""Examines the claims of the derivations or of a user's file, row by row. No verdict is ever stored."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import islice
from typing import Any

import sympy as sp

from spiketheory.decision.outcome import Mutants, Outcome, Settings, Verdict
from spiketheory.errors import InputError, SpikeTheoryError, UnknownNameError
from spiketheory.ledger.checking import valid_limit
from spiketheory.ledger.claim import Claim
from spiketheory.ledger.display import plain, typeset
from spiketheory.ledger.entries import Entry, Examined, Ledger, Part, uses_of
from spiketheory.ledger.mutation import suggestion, try_mutants
from spiketheory.ledger.sources import (
    PAPERS,
    Source,
    contents,
    section_order,
    select,
    sources_of,
    spelled_ids,
)
from spiketheory.ledger.witnesses import examine

MOST_WORKERS = 4
SUGGESTION_SECONDS = 5
LONGEST_SHOWN = 250
"""A derived formula with more nodes than this is not recorded: it is slow to print, and unreadable."""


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
            Entry(row, paper, section, tuple(_part(claim, settings, mutate) for claim in own), uses_of(own))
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
