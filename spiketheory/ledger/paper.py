"""The record of a paper: what it is called, where its rows are, and what is wrong in it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, get_args

from spiketheory.errors import UnknownNameError

ErratumKind = Literal["result", "slip", "transcription"]

_STATEMENTS = {
    "Thm": "Theorem",
    "Lem": "Lemma",
    "Prop": "Proposition",
    "Cor": "Corollary",
    "Rem": "Remark",
    "Def": "Definition",
    "Sec": "Section",
    "fig": "Figure",
}


@dataclass(frozen=True)
class Erratum:
    r"""One mistake in a paper. Every row whose `Correction` names it is reported under this one entry.

    Parameters
    ----------
    title, place
        What is wrong, and where a reader finds it.
    wrong, right
        The smallest correction, in the paper's LaTeX: for `wrong`, read `right`. If the paper's folder has
        the displays of a row that it touches, one of them must hold `wrong`.
    note
        Why, and what follows.
    kind
        ``"result"`` if a stated result changes, ``"slip"`` if none does, and ``"transcription"`` if the fault
        is likely that of the copy that was checked.
    affects
        The ids of the paper's other rows that rest on it, for a run that does not examine them.

    Examples
    --------
    >>> Erratum("A sign", "(3)", "a + b", "a - b", kind="slip").corrected("c = a + b")
    'c = a - b'
    """

    title: str
    place: str
    wrong: str = ""
    right: str = ""
    note: str = ""
    _: KW_ONLY
    kind: ErratumKind = "result"
    affects: Sequence[str] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        if self.kind not in get_args(ErratumKind):
            raise UnknownNameError.among("kind of erratum", self.kind, get_args(ErratumKind))

    def corrected(self, display: str) -> str:
        """A display, with the correction made."""
        return display.replace(self.wrong, self.right)


@dataclass(frozen=True)
class Section:
    """A section of a paper, and the files that hold its rows.

    Parameters
    ----------
    title
        The heading under which its rows are counted and reported.
    files
        Maps each file, by its path in the folder and without ``.py``, to the labels of its rows, separated
        by spaces. With this index one row is checked without running the other files. A file whose rows
        differ from its labels is an error.

    Examples
    --------
    >>> Section("2 Outliers", {"2_outliers": "2.1 2.2 Thm2"}).title
    '2 Outliers'
    """

    title: str
    files: Mapping[str, str]


@dataclass(frozen=True)
class Paper:
    """The record of a folder of claims. The folder's ``__init__.py`` holds it, under the name ``paper``.

    The claims are those of every file in the folder and its packages, in the order of the files' names. A
    file whose name starts with an underscore serves the others. The first line of a file's docstring is the
    heading of its rows. A file ``displays.toml`` may map each row's label to a list of its formulas in the
    paper's own LaTeX, which reports then show as printed.

    Parameters
    ----------
    name
        A short name, such as the authors' initials.
    citation
        The authors, the title and the version that was read.
    prefix
        What its ids have before the colon. With none, they may have any.
    note
        What a reader of the report should know about the text that was checked.
    sections
        Its table of contents. A file that no section lists is a section of its own.
    letters
        For the name of a symbol, the paper's ways to write it in LaTeX. A row is shown with the first of
        them that its displays use, or else the last.
    statements
        For a theorem whose formulas are numbered equations, the labels of their rows, separated by spaces.
    axioms
        For the id of an axiom, the labels of the rows that rest on it, beside those whose claims say so.
    figures
        Their labels. The figure ``3`` is drawn by ``figure_3(sheet, full, seed)`` in ``_figures.py``.
    for_noise
        Maps a `Noise` to the claims that ``verify --noise`` checks for it.
    order
        Papers are listed by this number, and then by their folders' names.

    Examples
    --------
    >>> Paper("BBP", "Baik, Ben Arous and Péché (2005)", prefix="bbp").id_of("Thm1.1")
    'bbp:Thm1.1'
    """

    name: str
    citation: str = ""
    _: KW_ONLY
    prefix: str = ""
    note: str = ""
    sections: Sequence[Section] = ()
    letters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    statements: Mapping[str, str] = field(default_factory=dict)
    axioms: Mapping[str, str] = field(default_factory=dict)
    figures: Sequence[int | str] = ()
    for_noise: Callable[[Any], Sequence[Any]] | None = None
    order: int = 10

    def id_of(self, label: int | str) -> str:
        """The id of a row or a figure."""
        return f"{self.prefix}:{label}" if self.prefix else str(label)

    def place_of(self, row: str) -> str:
        """How a reader would cite a row, such as "(4.11)" or "Theorem 3.5", as far as its label says."""
        label = row.rpartition(":")[2]
        places = [name for name, labels in self.statements.items() if label in labels.split()]
        if named := re.match(rf"({'|'.join(_STATEMENTS)})((?:[A-Z]\.)?[\d.]*\d)", label):
            places.append(f"{_STATEMENTS[named[1]]} {named[2]}")
        elif re.fullmatch(r"(?:[A-Z]\.?)?[\d.]*\d", label):
            places.append(f"({label})")
        return ", ".join(places)

    def axioms_of(self, row: str) -> list[str]:
        """The ids of the axioms under which a row is listed."""
        return [axiom for axiom, labels in self.axioms.items() if row in map(self.id_of, labels.split())]

    def letters_in(self, displays: Sequence[str]) -> dict[str, str]:
        """The LaTeX of each symbol, in a row with these displays."""
        text = " ".join(displays)
        return {name: next((w for w in ways if w in text), ways[-1]) for name, ways in self.letters.items()}

    def section_of(self, file: str) -> Section | None:
        """The section that lists a file."""
        return next((section for section in self.sections if file in section.files), None)

    def rows_of(self, file: str) -> set[str] | None:
        """The ids that the index gives for a file, or None if it does not list the file."""
        section = self.section_of(file)
        return {self.id_of(label) for label in section.files[file].split()} if section else None
