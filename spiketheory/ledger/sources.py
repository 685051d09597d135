"""Where claims come from: the files of the derivations, a user's own file, or a noise."""

import pkgutil
import re
import runpy
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from traceback import walk_tb
from typing import Any

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.ledger.claim import Claim, Unchecked

PAPERS = ("jcl", "srn", "extensions")
_ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X"]


@dataclass(frozen=True)
class Source:
    """A file of claims: a module of the derivations, or (with no `module`) a user's own."""

    path: Path
    module: str | None = None

    @property
    def paper(self) -> str:
        return self.module.split(".")[2] if self.module else self.path.name

    @property
    def weight(self) -> int:
        """A guess at the time that it takes, from its text."""
        text = self.path.read_text("utf-8")
        return len(text) + 1500 * len(re.findall(r"simulation=|quadrature=|Integral|Sum\(", text))

    def load(self) -> dict[str, Any]:
        """Runs the file, and returns its names. A user's file can import those beside it."""
        if self.module:
            return vars(import_module(self.module))
        sys.path.insert(0, folder := str(self.path.resolve().parent))
        try:
            return runpy.run_path(str(self.path))
        except (Exception, SystemExit) as error:
            lines = [n for at, n in walk_tb(error.__traceback__) if at.f_code.co_filename == str(self.path)]
            place = f" (line {lines[-1]})" if lines else ""
            raise InputError(f"{self.path} failed: {type(error).__name__}: {error}{place}") from error
        finally:
            sys.path.remove(folder)


def sources(prefix: str = "") -> Iterator[Source]:
    """The files of the papers whose ids have this prefix. One with a leading underscore serves the others."""
    for paper in (paper for paper in PAPERS if paper.startswith(prefix)):
        package = import_module(f"spiketheory.derivations.{paper}")
        for module in pkgutil.iter_modules(package.__path__):
            if not module.name.startswith("_"):
                yield Source(
                    Path(package.__path__[0], f"{module.name}.py"), f"{package.__name__}.{module.name}"
                )


def contents(names: Mapping[str, Any]) -> tuple[list[Claim], dict[str, str]]:
    """The claims among a file's names, also in lists and dicts, and the reason for each unchecked row."""
    found: dict[int, Any] = {}

    def collect(value: Any) -> None:
        if id(value) not in found:
            found[id(value)] = value
            for item in (
                value.values()
                if isinstance(value, dict)
                else value
                if isinstance(value, list | tuple)
                else ()
            ):
                collect(item)

    collect([value for name, value in names.items() if not name.startswith("__")])
    skipped = [item for item in found.values() if isinstance(item, Unchecked)]
    claims = [item for item in found.values() if isinstance(item, Claim)]
    return claims, {row: item.reason for item in skipped for row in item.ids.split()}


@cache
def rows(source: Source) -> dict[str, list[Claim]]:
    """The claims of each row of a file of the derivations. An unchecked row has none."""
    claims, unchecked = contents(source.load())
    return {row: [c for c in claims if c.id == row] for row in (*(c.id for c in claims), *unchecked)}


def spelled_ids() -> set[str]:
    """The ids that the files spell out: enough for a suggestion, and no file has to run."""
    texts = (source.path.read_text("utf-8") for source in sources())
    return {row for text in texts for row in re.findall(r'"((?:jcl|srn|ext):[\w.-]+)"', text)}


def sources_of(row: str) -> list[Source]:
    """The files that hold a row. Reading is far quicker than running, so their text says which to run."""
    paper, _, label = row.partition(":")
    texts = {s: re.sub(r"uses=\[[^]]*]", "", s.path.read_text("utf-8")) for s in sources(paper)}
    if spelled := [source for source, text in texts.items() if f'"{row}"' in text and row in rows(source)]:
        return spelled
    clues = (row, f'"{label.split("-")[0]}"', f'f"{paper}:')
    lacks = {source: [clue not in text for clue in clues] for source, text in texts.items() if label}
    likely = sorted((source for source in lacks if not all(lacks[source])), key=lacks.__getitem__)
    return list(islice((source for source in likely if row in rows(source)), 1))


def select(targets: Sequence[str]) -> dict[Source, frozenset[str] | None]:
    """For each file to run, the ids wanted of it, or None for all."""
    jobs: dict[Source, frozenset[str] | None] = {}
    for target in targets:
        if target in PAPERS:
            jobs |= {source: None for source in sources() if source.paper == target}
        elif target.endswith(".py"):
            if not Path(target).is_file():
                raise InputError(f"there is no file {target}")
            jobs[Source(Path(target))] = None
        elif found := sources_of(target):
            for source in found:
                wanted = jobs.get(source, frozenset())
                jobs[source] = None if wanted is None else wanted | {target}
        else:
            raise UnknownNameError.among("claim", target, [*PAPERS, *spelled_ids()])
    return jobs


def section_order(section: str) -> tuple[Any, ...]:
    """Sorts headings such as "JCL 4: ...", "JCL Appendix B.1: ..." and "SRN III C: ..." by section."""
    _, *words = re.findall(r"[A-Za-z]+|\d+", section.partition(":")[0]) or [""]
    if appendix := any(word.startswith("Append") for word in words[:1]):
        words = words[1:]
    elif words and words[0] in _ROMAN:
        words[0] = str(_ROMAN.index(words[0]) + 1)
    return not words, appendix, [word.zfill(4) for word in words]
