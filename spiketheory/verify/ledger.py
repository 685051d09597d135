"""Finds claims in the derivations or in a user's file, and examines them. No verdict is ever stored."""

import pkgutil
import runpy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from spiketheory.errors import InputError, SpikeTheoryError, UnknownNameError
from spiketheory.symbolic.notation import latex
from spiketheory.verify.claim import Claim, Unchecked
from spiketheory.verify.outcome import Outcome, Settings, Verdict
from spiketheory.verify.witnesses import examine

PAPERS = ("jcl", "srn", "extensions")
MOST_WORKERS = 4


@dataclass(frozen=True)
class Examined:
    """One formula of a claim, as text, with its outcome."""

    text: str
    latex: str
    domain: str
    outcome: Outcome


@dataclass(frozen=True)
class Part:
    """A formula as it is printed, and its correction if it is an erratum."""

    title: str
    printed: Examined
    correction: Examined | None = None
    note: str = ""
    slip: bool = False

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


@dataclass
class Ledger:
    """The entries of one run, and the reason for each row that is not checked."""

    entries: list[Entry] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)

    @property
    def verdict(self) -> Verdict:
        """The worst standing of any entry."""
        return Verdict.worst([Verdict.PROVED, *(entry.standing for entry in self.entries)])


@dataclass(frozen=True)
class Source:
    """A file of claims: a module of the derivations, or (with no `module`) a user's own."""

    path: Path
    module: str | None = None

    @property
    def paper(self) -> str:
        return self.module.split(".")[2] if self.module else self.path.name

    def load(self) -> dict[str, Any]:
        """Runs the file, and returns its names."""
        if self.module:
            return vars(import_module(self.module))
        try:
            return runpy.run_path(str(self.path))
        except Exception as error:
            raise InputError(f"{self.path} failed: {type(error).__name__}: {error}") from error


def run_ledger(
    *targets: str,
    settings: Settings = Settings(),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Ledger:
    """Examines the claims that `targets` name: ids, papers (jcl, srn, extensions) or files. By default, all.

    A file is Python, and is run. Its claims are its module-level `Claim` objects, alone or in lists.

    Examples
    --------
    >>> [(entry.id, str(entry.verdict)) for entry in run_ledger("jcl:4.11").entries]
    [('jcl:4.11', 'proved')]
    """
    from joblib import Parallel, cpu_count, delayed

    jobs = _select(targets or PAPERS)
    workers = min(len(jobs), cpu_count(), MOST_WORKERS) if len(jobs) > 3 else 1
    run = Parallel(workers, return_as="generator", batch_size=1)
    ledger = Ledger()
    progress(0, len(jobs))
    for done, part in enumerate(run(delayed(_examine_file)(*job, settings) for job in jobs.items()), 1):
        ledger.entries += part.entries
        ledger.unchecked |= part.unchecked
        progress(done, len(jobs))
    return ledger


def sources() -> Iterator[Source]:
    """The files of the derivations. Those with a leading underscore only serve the others."""
    for paper in PAPERS:
        package = import_module(f"spiketheory.derivations.{paper}")
        for module in pkgutil.iter_modules(package.__path__):
            if not module.name.startswith("_"):
                yield Source(
                    Path(package.__path__[0], f"{module.name}.py"), f"{package.__name__}.{module.name}"
                )


def contents(names: dict[str, Any]) -> tuple[list[Claim], dict[str, str]]:
    """The claims among a file's names, and the reason for each of its unchecked rows."""
    found = {
        id(item): item
        for value in names.values()
        for item in (value if isinstance(value, list | tuple) else [value])
    }
    unchecked = {
        row: item.reason for item in found.values() if isinstance(item, Unchecked) for row in item.ids.split()
    }
    return [item for item in found.values() if isinstance(item, Claim)], unchecked


def all_ids() -> list[str]:
    """The id of every row of the derivations, checked or not."""
    return [row for source in sources() for row in _ids(source)]


def _ids(source: Source) -> list[str]:
    claims, unchecked = contents(source.load())
    return list(dict.fromkeys([*(claim.id for claim in claims), *unchecked]))


def _select(targets: Sequence[str]) -> dict[Source, frozenset[str] | None]:
    """For each file to run, the ids wanted of it, or None for all."""
    jobs: dict[Source, frozenset[str] | None] = {}
    for target in targets:
        if target in PAPERS:
            jobs |= {source: None for source in sources() if source.paper == target}
        elif target.endswith(".py"):
            if not Path(target).is_file():
                raise InputError(f"there is no file {target}")
            jobs[Source(Path(target))] = None
        else:
            # Reading a file is far quicker than running it, so those that spell the id out come first.
            likely = sorted(sources(), key=lambda source: f'"{target}"' not in source.path.read_text("utf-8"))
            source = next((source for source in likely if target in _ids(source)), None)
            if source is None:
                raise UnknownNameError.among("claim", target, [*PAPERS, *all_ids()])
            wanted = jobs.get(source, frozenset())
            jobs[source] = None if wanted is None else wanted | {target}
    return jobs


def _examine_file(source: Source, wanted: frozenset[str] | None, settings: Settings) -> Ledger:
    names = source.load()
    claims, unchecked = contents(names)
    if not claims and not unchecked:
        raise InputError(f"{source.path} holds no module-level Claim")
    section = (names.get("__doc__") or source.path.stem).partition("\n")[0].rstrip(".")
    chosen = [claim for claim in claims if wanted is None or claim.id in wanted]
    ledger = examine_claims(chosen, source.paper, section, settings)
    ledger.unchecked = {row: reason for row, reason in unchecked.items() if wanted is None or row in wanted}
    return ledger


def examine_claims(claims: Sequence[Claim], paper: str, section: str, settings: Settings) -> Ledger:
    """One entry for each id among the claims."""
    from threadpoolctl import threadpool_limits

    ledger = Ledger()
    with threadpool_limits(1):  # the matrices are small, and the draws then depend on the seed alone
        for row in dict.fromkeys(claim.id for claim in claims):
            own = [claim for claim in claims if claim.id == row]
            uses = tuple(dict.fromkeys(used for claim in own for used in claim.uses))
            ledger.entries.append(Entry(row, paper, section, tuple(_part(c, settings) for c in own), uses))
    return ledger


def _part(claim: Claim, settings: Settings) -> Part:
    def examined(claim: Claim) -> Examined:
        try:
            return Examined(
                " ".join(str(claim.shown).split()),
                latex(claim.shown),
                str(claim.domain),
                examine(claim, settings),
            )
        except SpikeTheoryError as error:
            raise InputError(f"{claim.id}: {error}") from error

    if claim.erratum is None:
        return Part(claim.title, examined(claim))
    return Part(
        claim.title, examined(claim), examined(claim.corrected()), claim.erratum.note, claim.erratum.slip
    )
