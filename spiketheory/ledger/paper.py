"""The record of a paper: what it is called, where its rows are, and which figures it has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any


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
    heading of its rows.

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
    figures: Sequence[int | str] = ()
    for_noise: Callable[[Any], Sequence[Any]] | None = None
    order: int = 10

    def id_of(self, label: int | str) -> str:
        """The id of a row or a figure."""
        return f"{self.prefix}:{label}" if self.prefix else str(label)

    def section_of(self, file: str) -> Section | None:
        """The section that lists a file."""
        return next((section for section in self.sections if file in section.files), None)

    def rows_of(self, file: str) -> set[str] | None:
        """The ids that the index gives for a file, or None if it does not list the file."""
        section = self.section_of(file)
        return {self.id_of(label) for label in section.files[file].split()} if section else None
