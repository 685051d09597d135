"""A table for print, in LaTeX or Markdown: titles in words, symbols for parameters, and typeset densities."""

import re
from collections.abc import Callable, Iterator, Sequence

import sympy as sp

from spiketheory.formulas.notation import latex
from spiketheory.output.labels import Labels, capitalised, in_latex, in_markdown, joined, literal, named_noise
from spiketheory.output.tables.columns import TableCell, note_label
from spiketheory.output.tables.grids import DECIMAL, GridValue
from spiketheory.output.tables.layout import Footnotes, Layout, Region, blocks

_PLAIN = re.compile(r"(-?)(\d+)(\.\d+)?")


def _tex(text: str, exact: sp.Expr | None) -> str:
    """A number as it was typed or rounded, or else its exact form."""
    if exact is not None and not (DECIMAL.fullmatch(text) or re.fullmatch(r"-?\d+/\d+", text)):
        return latex(exact)
    text = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text)
    return text.replace("j", r"\,i").replace("inf", r"\infty")


def value_label(labels: Labels, value: GridValue) -> str:
    """A noise, or a parameter's value."""
    return labels.noise(value.text) if value.exact is None else f"${_tex(value.text, value.number)}$"


def setting_label(labels: Labels, name: str, value: GridValue) -> str:
    """A parameter with its value, such as d = 1/4."""
    own, shown = labels.parameter(name), value_label(labels, value)
    if value.exact is None:
        return named_noise(own, shown)
    return f"{own[:-1]} = {shown[1:]}" if re.search(r"[^\\]\$$", own) else f"{own} {shown[0]}= {shown[1:]}"


class _Page:
    """The headings and the rows of a table, which `spell` turns from labels into the format's own text.

    `marked` adds the letters of notes to such a text. `has_groups` is whether the format can span columns.
    """

    def __init__(
        self, table: Layout, spell: Callable[[str], str], marked: Callable[[str, str], str], has_groups: bool
    ):
        self.rows, self._table, self._spell, self._marked = list(table.rows), table, spell, marked
        labels, names = table.labels, list(table.groups)
        fixed = ", ".join(setting_label(labels, *setting) for setting in table.fixed)
        title = joined(labels.title, f"({fixed})" * bool(fixed), separator=" ")
        own = {name: labels.heading(name) for name in names}
        if len(names) == 1 and table.across and own[names[0]] and "title" not in labels.chosen:
            title = joined(own[names[0]], f"({fixed})" * bool(fixed), separator=" ")
        elif len(names) == 1 and not table.across and "title" not in labels.chosen:
            title, own = "", {names[0]: own[names[0]] or title}
        elif len(names) == 1:
            own = {names[0]: own[names[0]] or capitalised(labels.quantity)}
        is_grouped = bool(table.across) and len(names) > 1
        self.names_noises = len(table.down) > 1 and self.rows[0][0][0].exact is None
        """Whether each noise has several rows, and is named on the first alone."""

        regions = {
            Region.TABLE: bool(title),
            Region.FORMULA: is_grouped and has_groups,
            Region.NOISE: self.names_noises,
        }
        self.notes = Footnotes(table, self.rows, [region for region, exists in regions.items() if exists])
        self.title = self.text(title, Region.TABLE)
        self.groups = [
            self.text(own[name], Region.FORMULA, name) for name in names if is_grouped and has_groups
        ]
        self.headings = [spell(labels.chosen.get(n) or capitalised(labels.parameter(n))) for n in table.down]
        for c, (name, value) in enumerate(table.columns):
            label = own[name]
            if value is not None:
                is_noise = value.exact is None
                place = value_label(labels, value) if is_noise else setting_label(labels, table.across, value)
                label = f"{label}, {place}" if is_grouped and not has_groups else place
            self.headings.append(self.text(label, Region.COLUMN, c))

    def text(self, label: str, region: Region, which: object = None) -> str:
        """A label, with the letters of its region."""
        marks = self.notes.on(region, which)
        return self._marked(self._spell(label), marks) if marks else self._spell(label)

    def stubs(self) -> Iterator[list[str]]:
        """The parameters' values in each row."""
        labels = self._table.labels
        spelled: dict[GridValue, str] = {}
        for block in blocks(self.rows):
            for r in block:
                values = self.rows[r][0]
                texts = [
                    spelled.get(v) or spelled.setdefault(v, self._spell(value_label(labels, v)))
                    for v in values
                ]
                if self.names_noises:
                    texts[0] = self.text(labels.noise(values[0].text), Region.NOISE, r) * (r == block.start)
                if marks := self.notes.on(Region.ROW, r):
                    texts[-1] = self._marked(texts[-1], marks)
                yield texts


def _cell_label(cell: TableCell) -> str:
    return f"${_tex(cell.text, cell.exact)}$" if cell.text else literal(cell.shown)


def as_markdown(table: Layout) -> Iterator[str]:
    """A title in bold if the columns share one, the table, and the notes."""

    def spell(label: str) -> str:
        return label[1:-1] if re.fullmatch(r"\$-?[\d./]+\$", label) else in_markdown(label)

    page = _Page(table, spell, "{} ({})".format, has_groups=False)
    yield from (f"**{page.title}**", "") if page.title else ()
    yield f"| {' | '.join(page.headings)} |"
    sides = [":--" if value.exact is None else "--:" for value in page.rows[0][0]]
    yield f"|{'|'.join(sides + ['--:'] * len(table.columns))}|"
    for r, (stubs, (_, cells)) in enumerate(zip(page.stubs(), page.rows, strict=True)):
        entries = (page.text(_cell_label(cell), Region.CELL, (r, c)) for c, cell in enumerate(cells))
        yield f"| {' | '.join([*stubs, *entries])} |"
    for note, mark in page.notes.letters.items():
        yield from ("", f"({mark}) {in_markdown(note_label(note))}")


def as_latex(table: Layout) -> Iterator[str]:
    """A ``tabular`` for the booktabs package, and the notes below it."""
    page = _Page(table, in_latex, r"{}\textsuperscript{{{}}}".format, has_groups=True)
    left, count = len(table.down), len(table.columns)
    sides = "".join("l" if value.exact is None else "r" for value in page.rows[0][0])
    yield rf"\begin{{tabular}}{{{sides}{'c' * count}}}"
    yield r"\toprule"
    if page.title:
        yield from (rf"\multicolumn{{{left + count}}}{{c}}{{{page.title}}} \\", r"\midrule")
    if page.groups:
        width = count // len(page.groups)
        yield "& " * left + " & ".join(rf"\multicolumn{{{width}}}{{c}}{{{g}}}" for g in page.groups) + r" \\"
        yield "".join(rf"\cmidrule(lr){{{k + 1}-{k + width}}}" for k in range(left, left + count, width))
    yield from (" & ".join(page.headings) + r" \\", r"\midrule")
    columns = [_on_their_points([cells[c] for _, cells in page.rows]) for c in range(count)]
    gaps = {block.start for block in blocks(page.rows) if block.start and len(block) > 1}
    for r, stubs in enumerate(page.stubs()):
        entries = []
        for c, column in enumerate(columns):
            before, text, after = column[r]
            marks = page.notes.on(Region.CELL, (r, c))
            entries.append(before + text + rf"\rlap{{\,\textsuperscript{{{marks}}}}}" * bool(marks) + after)
        yield from [r"\addlinespace"] * (r in gaps)
        line = " & ".join([*stubs, *entries])
        yield line + (r" \\[3pt]" if r"\frac" in line else r" \\")
    yield from (r"\bottomrule", r"\end{tabular}")
    for note, mark in page.notes.letters.items():
        text = rf"\textsuperscript{{{mark}}}\,{in_latex(note_label(note))}"
        yield rf"\par\smallskip{{\footnotesize\raggedright\noindent{text}\par}}"


def _on_their_points(cells: Sequence[TableCell]) -> list[tuple[str, str, str]]:
    """Each cell of a centred column, between the blanks that put the decimal points under each other."""
    numbers = [_PLAIN.fullmatch(cell.text or "") for cell in cells]
    parts = [number.groups("") for number in numbers if number]
    is_plain = len(parts) == sum(cell.text not in (None, "inf") for cell in cells)
    widest = [max(column, key=len) for column in zip(*parts, strict=True)]

    def blank(text: str) -> str:
        return rf"\phantom{{${re.sub('[1-9]', '0', text)}$}}" * bool(text)

    def padded(cell: TableCell, number: re.Match[str] | None) -> tuple[str, str, str]:
        if not (number and is_plain):
            return "", in_latex(_cell_label(cell)), ""
        sign, whole, decimals = (
            most[len(own) :] for most, own in zip(widest, number.groups(""), strict=True)
        )
        return blank(sign + whole), f"${cell.text}$", blank(decimals)

    return list(map(padded, cells, numbers))
