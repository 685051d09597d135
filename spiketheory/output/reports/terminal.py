"""The ledger and single formulas, as terminal text and as JSON."""

from dataclasses import asdict
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from spiketheory.formulas.domain import Domain
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.notation import latex
from spiketheory.ledger.entries import Entry, Examined, Ledger, Mistake, Statement
from spiketheory.output.reports.totals import HEADINGS, SPECIAL, errata_count, resolutions, tally

_COLOURS = {"proved": "green", "supported": "cyan", "undecided": "yellow", "refuted": "red"}
FEW = 12
"""Up to this many claims are listed one by one, and more are counted by section."""


def as_json(ledger: Ledger) -> dict[str, Any]:
    """For an erratum, `verdict` and `evidence` are those of its correction."""
    claims = [
        {
            "id": entry.id,
            "verdict": entry.verdict,
            "evidence": entry.evidence,
            "erratum": bool(entry.errata),
            "title": entry.title,
            "scope": entry.scope,
            "special_cases": entry.special_cases,
            "readings": entry.readings,
            "axioms": entry.axioms,
            "resolution": entry.resolution,
            "uses": entry.uses,
            "formulas": [_part_json(part) for part in entry.parts],
        }
        for entry in ledger.entries
    ]
    return {
        "claims": claims,
        "errata": [
            asdict(mistake.erratum) | {"rows": mistake.ids, "affects": ledger.resting_on(*mistake.ids)}
            for mistake in ledger.mistakes
        ],
        "unchecked": [{"id": row, "reason": why} for row, why in ledger.unchecked.items()],
    }


def _part_json(part: Statement) -> dict[str, Any]:
    def examined(formula: Examined) -> dict[str, Any]:
        findings = [asdict(finding) for finding in formula.outcome.findings]
        return {
            "formula": formula.text,
            "where": formula.domain,
            "verdict": formula.outcome.verdict,
            "findings": findings,
            "suggestion": formula.outcome.suggestion,
        }

    result: dict[str, Any] = {"printed": examined(part.printed)}
    if part.correction and part.erratum:
        result |= {
            "correction": examined(part.correction),
            "note": part.erratum.note,
            "changes_a_result": part.erratum.kind == "result",
        }
    return result


def print_summary(ledger: Ledger) -> None:
    """Whatever failed, in full, and then the totals and the errata. Those of many rows fit on one screen."""
    console, few = _console(), len(ledger.entries) <= FEW
    for entry in ledger.entries:
        if not entry.standing.holds:
            print_entry(entry, ledger)
            console.print()
        elif few:
            console.print(_heading(entry))
            simulations = [("simulation", finding.detail) for finding in entry.simulations]
            _print_fields(console, [*_scope_fields(entry), *simulations])
    if few:
        for row, reason in ledger.unchecked.items():
            console.print(f"{row}  unchecked: {reason}")
        for mistake in ledger.mistakes:
            console.print(f"\n{HEADINGS[mistake.erratum.kind]}: {mistake.erratum.place}", style="bold")
            _print_fields(console, _erratum_fields(mistake))
    else:
        console.print(_counts(ledger))
        serious = [mistake for mistake in ledger.mistakes if mistake.erratum.kind == "result"]
        if serious:
            console.print(f"\n{HEADINGS['result']} (`spiketheory show ID` has the detail)", style="bold")
        for mistake in serious:
            console.print(f"  {mistake.rows[0].id:<20} {mistake.erratum.title}")
    console.print()
    counts = ", ".join(f"{count} {name}" for name, count in tally(ledger.entries).items())
    lines = [errata_count(ledger), f"Rows{', as corrected' if ledger.mistakes else ''}: {counts}."]
    lines += [f"Unchecked rows: {len(ledger.unchecked)}." if ledger.unchecked else ""]
    console.print("\n".join(filter(None, [*lines, "" if few else resolutions(ledger)])))


def print_entry(entry: Entry, ledger: Ledger) -> None:
    """One row in full: the page, each statement with its domain and evidence, and how it bears on errata."""
    console = _console()
    console.print(_heading(entry))
    displays = ledger.displays.get(entry.id, ())
    _print_fields(console, [*(("printed", display) for display in displays), *_scope_fields(entry)])
    for part in entry.parts:
        if len(entry.parts) > 1:
            console.print(f"\n{part.title}")
        fields = _fields("entered" if displays else "printed", part.printed)
        if part.correction and part.erratum:
            fields += [("erratum", _change(part)), ("why", part.erratum.note)]
            fields += _fields("correction", part.correction)
        if part.is_false_erratum:
            fields.append(("problem", "it is declared an erratum, but its printed form was not refuted"))
        _print_fields(console, fields)
    links = {
        "uses": entry.uses,
        "axioms": entry.axioms,
        "rests on errata": ledger.errata_behind(entry.id),
        "affects": ledger.resting_on(entry.id) if entry.changes_a_result else (),
    }
    _print_fields(console, [(label, ", ".join(rows)) for label, rows in links.items()])


def print_formula(formula: Formula) -> None:
    """One formula of the catalogue."""
    console = _console()
    console.print(Text.assemble((formula.name, "bold"), f"  {formula.summary}"))
    present = [symbol for symbol in formula.domain.symbols if symbol in formula.expr.free_symbols]
    where = Domain.of(present, [c for c in formula.domain.conditions if c.free_symbols & set(present)])
    fields = [("formula", str(formula.expr)), ("where", str(where)), ("source", formula.source)]
    _print_fields(console, [*fields, ("LaTeX", latex(formula.expr))])


def _console() -> Console:
    """Formulas are never read as markup, and long ones stay on one line so that they can be copied."""
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def _heading(entry: Entry) -> Text:
    verdict = f"{entry.standing}{' as corrected' if entry.errata and entry.standing.holds else ''}"
    verdict += f" {SPECIAL}" if entry.special_cases and entry.standing.holds else ""
    evidence = f" ({', '.join(entry.evidence)})" if entry.evidence else ""
    return Text.assemble(
        (entry.id, "bold"), "  ", (verdict, _COLOURS[entry.standing]), f"{evidence}  {entry.title}"
    )


def _counts(ledger: Ledger) -> Table:
    """By paper, or by section if there is one paper."""
    papers = {entry.paper.name for entry in ledger.entries}
    groups: dict[str, list[Entry]] = {}
    for entry in ledger.entries:
        groups.setdefault(entry.paper.name if len(papers) > 1 else entry.section, []).append(entry)
    columns = [name for name, count in tally(ledger.entries).items() if count]
    table = Table("paper" if len(papers) > 1 else "section", box=None, pad_edge=False)
    for column in (*columns, "corrected"):
        table.add_column(column.replace(SPECIAL, "special case"), justify="right", style=_COLOURS.get(column))
    for name, entries in groups.items():
        counts = [*map(tally(entries).get, columns), sum(bool(entry.errata) for entry in entries)]
        table.add_row(Text(name), *(str(count or "") for count in counts))
    return table


def _scope_fields(entry: Entry) -> list[tuple[str, str]]:
    return [
        *(("checked for", case) for case in entry.special_cases),
        *(("reading", r) for r in entry.readings),
    ]


def _fields(label: str, formula: Examined) -> list[tuple[str, str]]:
    fields = [(label, formula.text), *(("with", text) for text, _ in formula.shorthand)]
    fields += [("held against", text) for text, _ in formula.against]
    fields += [("where", formula.domain), ("LaTeX", formula.latex)]
    for finding in formula.outcome.findings:
        fields.append((finding.kind, f"{finding.verdict}: {finding.detail}"))
        fields.append(("witness", str(finding.witness or "")))
    return [*fields, ("hint", formula.outcome.suggestion or "")]


def _change(part: Statement) -> str:
    erratum = part.erratum
    return f"for  {erratum.wrong}  read  {erratum.right}" if erratum and erratum.wrong else ""


def _erratum_fields(mistake: Mistake) -> list[tuple[str, str]]:
    part = mistake.statement
    printed, corrected = part.printed, part.asserted
    if mistake.erratum.wrong:
        fields = [*(("printed", display) for display, _ in mistake.quoted), ("correction", _change(part))]
    else:
        where = f", where {corrected.domain}" if corrected.domain != printed.domain else ""
        shorthand = "".join(f", with {t}" for t, _ in corrected.shorthand if t not in dict(printed.shorthand))
        fields = [("printed", printed.text), ("correction", corrected.text + shorthand + where)]
    return [*fields, ("why", mistake.erratum.note), ("counterexample", str(printed.outcome.witness or ""))]


def _print_fields(console: Console, fields: list[tuple[str, str]]) -> None:
    for label, text in fields:
        if text:
            console.print(Text.assemble((f"  {label:<16}", "dim"), text))
