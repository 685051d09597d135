"""Where claims come from: the folders of the derivations, and a user's own folder or file."""

import pkgutil
import runpy
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from traceback import walk_tb
from typing import Any

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.ledger.claim import Claim, Unchecked
from spiketheory.ledger.paper import Paper

_DERIVATIONS = "spiketheory.derivations"
_USERS_PACKAGE = "_spiketheory_paper"


@dataclass(frozen=True)
class Contents:
    """What a file holds: a heading, the claims of each row, and the reason for each unchecked row.

    `displays` has the formulas of some rows in the page's own LaTeX.
    """

    heading: str
    rows: Mapping[str, Sequence[Claim]]
    unchecked: Mapping[str, str] = field(default_factory=dict)
    displays: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def among(cls, heading: str, values: Sequence[Any]) -> "Contents":
        """From the `Claim` and `Unchecked` objects among some values, also those in lists and dicts."""
        found: dict[int, Any] = {}

        def collect(value: Any) -> None:
            if id(value) not in found:
                found[id(value)] = value
                if isinstance(value, dict | list | tuple):
                    for item in value.values() if isinstance(value, dict) else value:
                        collect(item)

        collect(values)
        rows: dict[str, list[Claim]] = {}
        for claim in (item for item in found.values() if isinstance(item, Claim)):
            rows.setdefault(claim.id, []).append(claim)
        skipped = [item for item in found.values() if isinstance(item, Unchecked)]
        return cls(heading, rows, {row: item.reason for item in skipped for row in item.ids.split()})

    @property
    def ids(self) -> set[str]:
        """Of all its rows, checked or not."""
        return {*self.rows, *self.unchecked}


@dataclass(frozen=True)
class Folder:
    """The folder of a paper: one that is `built_in` to the derivations, or a user's."""

    path: Path
    built_in: bool = False

    @cached_property
    def paper(self) -> Paper:
        """Its record, or a plain one if it has none."""
        record = self.names().get("paper")
        return record if isinstance(record, Paper) else Paper(self.path.name)

    @cached_property
    def displays(self) -> dict[str, Sequence[str]]:
        """The formulas of each row in the paper's own LaTeX, by id, if the folder has them."""
        if not (file := self.path / "displays.toml").is_file():
            return {}
        try:
            table = tomllib.loads(file.read_text("utf-8"))
        except ValueError as error:
            raise InputError(f"{file} cannot be read: {error}") from None
        for label, formulas in table.items():
            if not (isinstance(formulas, list) and all(isinstance(formula, str) for formula in formulas)):
                raise InputError(
                    f'{file}: {label} must be a quoted label with a list of formulas, "1.2" = [...]'
                )
        return {self.paper.id_of(label): formulas for label, formulas in table.items()}

    def sources(self) -> list["Source"]:
        """Its files of claims, in the order of their names."""

        def files(folder: Path) -> Iterator[Path]:
            for path in sorted(folder.glob("[!_.]*")):
                if path.suffix == ".py":
                    yield path
                elif (path / "__init__.py").is_file():
                    yield from files(path)

        return [Source(path, self) for path in files(self.path)]

    def names(self, *module: str) -> dict[str, Any]:
        """Those that one of its modules defines. A user's folder is run afresh, since it may have changed."""
        if self.built_in:
            return vars(import_module(".".join([_DERIVATIONS, self.path.name, *module])))
        spec = ModuleSpec(_USERS_PACKAGE, None)
        if (record := self.path / "__init__.py").is_file():
            spec = spec_from_file_location(_USERS_PACKAGE, record) or spec
        spec.submodule_search_locations = [str(self.path)]
        with _running(self.path.joinpath(*module).with_suffix(".py") if module else record, self.path):
            sys.modules[_USERS_PACKAGE] = package = module_from_spec(spec)
            if spec.loader:
                spec.loader.exec_module(package)
            return vars(import_module(".".join([_USERS_PACKAGE, *module])))


@dataclass(frozen=True)
class Source:
    """A file of claims, in the folder of a paper or by itself."""

    path: Path
    folder: Folder | None = None
    where: tuple[str, ...] = ()
    """Conditions for all the displays of a .tex file."""

    @property
    def built_in(self) -> bool:
        """Whether it is one of the package's own derivations."""
        return self.folder is not None and self.folder.built_in

    @property
    def paper(self) -> Paper:
        """The record of its folder, or a plain one for a file by itself."""
        return self.folder.paper if self.folder else Paper(self.path.name)

    @property
    def name(self) -> str:
        """As the paper's sections list it."""
        top = self.folder.path if self.folder else self.path.parent
        return self.path.relative_to(top).with_suffix("").as_posix()

    def contents(self) -> Contents:
        """Runs the file, and holds its rows against the paper's index."""
        if self.path.suffix == ".tex":
            from spiketheory.ledger.text.tex_files import rows_of_tex  # only LaTeX needs its library

            return Contents(self.path.name, *rows_of_tex(self.path, self.where))
        if self.folder:
            names = self.folder.names(*self.name.split("/"))
        else:
            with _running(self.path, self.path.resolve().parent):
                names = runpy.run_path(str(self.path))
        heading = (names.get("__doc__") or self.path.stem).strip().partition("\n")[0].rstrip(".")
        found = Contents.among(heading, [value for name, value in names.items() if not name.startswith("__")])
        if (listed := self.paper.rows_of(self.name)) is not None and listed != found.ids:
            rows = ", ".join(sorted(listed ^ found.ids))
            raise InputError(f"{self.path} and the sections of {self.paper.name} disagree about {rows}")
        return replace(found, displays=self.folder.displays) if self.folder else found

    def holds(self, row: str) -> bool:
        """Whether it has this row. The file is run only if the paper's index does not list it."""
        listed = self.paper.rows_of(self.name)
        return row in (self.contents().ids if listed is None else listed)


@contextmanager
def _running(path: Path, folder: Path) -> Iterator[None]:
    """While a user's file runs, it can import those beside it. Whatever it raises is bad input."""
    sys.path.insert(0, str(folder))
    imported = set(sys.modules)
    caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    except (Exception, SystemExit) as error:
        lines = [n for at, n in walk_tb(error.__traceback__) if at.f_code.co_filename == str(path)]
        place = f" (line {lines[-1]})" if lines else ""
        raise InputError(f"{path} failed: {type(error).__name__}: {error}{place}") from error
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = caching
        # Forgotten, its modules are run afresh next time, and travel to a worker by value.
        beside = {_USERS_PACKAGE, *(module.name for module in pkgutil.iter_modules([str(folder)]))} - imported
        for name in [name for name in sys.modules if name.partition(".")[0] in beside]:
            del sys.modules[name]


@cache
def derivations() -> dict[str, Folder]:
    """The package's own papers, in order, by the names of their folders."""
    top = Path(import_module(_DERIVATIONS).__path__[0])
    folders = [Folder(path, built_in=True) for path in sorted(top.glob("[!_.]*")) if any(path.glob("*.py"))]
    return {folder.path.name: folder for folder in sorted(folders, key=lambda folder: folder.paper.order)}


def sources_of(row: str) -> list[Source]:
    """The files of the derivations that hold a row."""
    prefix = row.partition(":")[0]
    folders = [folder for folder in derivations().values() if folder.paper.prefix == prefix]
    folders = folders or [folder for folder in derivations().values() if not folder.paper.prefix]
    return [source for folder in folders for source in folder.sources() if source.holds(row)]


def indexed_ids() -> set[str]:
    """The ids that the papers' sections list: enough for a suggestion, and no file has to run."""
    sources = [source for folder in derivations().values() for source in folder.sources()]
    return {row for source in sources for row in source.paper.rows_of(source.name) or ()}


def select(targets: Sequence[str], where: Sequence[str] = ()) -> dict[Source, frozenset[str] | None]:
    """For each file to run, the ids wanted of it, or None for all. The derivations come first, in order."""
    if where and not any(target.endswith(".tex") for target in targets):
        raise InputError("--where gives the conditions of a .tex file, and none is named")
    jobs: dict[Source, frozenset[str] | None] = {}
    for target in targets:
        if target in derivations():
            jobs |= dict.fromkeys(derivations()[target].sources())
        elif target.endswith((".py", ".tex")):
            if not Path(target).is_file():
                raise InputError(f"there is no file {target}")
            jobs[Source(Path(target), where=tuple(where))] = None
        elif found := sources_of(target):
            for source in found:
                wanted = jobs.get(source, frozenset())
                jobs[source] = None if wanted is None else wanted | {target}
        elif target and Path(target).is_dir():
            if not (files := Folder(Path(target).resolve()).sources()):
                raise InputError(f"the folder {target} holds no Python file of claims")
            jobs |= dict.fromkeys(files)
        else:
            raise UnknownNameError.among("claim", target, [*derivations(), *indexed_ids()])
    own = [source for folder in derivations().values() for source in folder.sources() if source in jobs]
    return {source: jobs[source] for source in (*own, *jobs)}
