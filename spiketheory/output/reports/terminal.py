"""The ledger and single formulas, as terminal text and as JSON."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from spiketheory.decision.outcome import Verdict
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.notation import latex
from spiketheory.ledger.entries import Entry, Examined, Ledger, Statement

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
            "axioms": entry.axioms,
            "resolution": entry.resolution,
            "uses": entry.uses,
            "formulas": [_part_json(part) for part in entry.parts],
        }
        for entry in ledger.entries
    ]
    return {
        "claims": claims,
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
    if part.correction:
        result |= {
            "correction": examined(part.correction),
            "note": part.note,
            "changes_a_result": not part.slip,
        }
    return result


def print_summary(ledger: Ledger) -> None:
    """The counts by paper and section, then each erratum, then anything that failed."""
    console = _console()
    if len(ledger.entries) > FEW:
        console.print(_counts(ledger))
    else:
        for entry in ledger.entries:
            console.print(_heading(entry))
        for row, reason in ledger.unchecked.items():
            console.print(f"{row}  unchecked: {reason}")
    for slip, heading in (
        (False, "Errata that change a result"),
        (True, "Slips of notation or transcription"),
    ):
        errata = [(entry, part) for entry in ledger.entries for part in entry.errata if part.slip == slip]
        if errata:
            console.print(f"\n{heading}", style="bold underline")
        for entry, part in errata:
            console.print(f"\n{entry.id}  {part.title}", style="bold")
            _print_fields(console, _erratum_fields(part))
    for entry in ledger.entries:
        if not entry.standing.holds:
            console.print()
            print_entry(entry, ledger)
    counts = Counter(entry.standing for entry in ledger.entries)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict)
    corrected = sum(bool(entry.errata) for entry in ledger.entries)
    console.print(
        f"\n{tally}. Of these, {corrected} are corrected errata. {len(ledger.unchecked)} rows are unchecked."
    )


def print_entry(entry: Entry, ledger: Ledger) -> None:
    """One claim in full: its statement, domain, evidence and LaTeX, and how it bears on errata."""
    console = _console()
    console.print(_heading(entry))
    for part in entry.parts:
        if len(entry.parts) > 1:
            console.print(f"\n{part.title}")
        fields = [*_fields("printed", part.printed), ("special case", part.special_case)]
        if part.correction:
            fields += [("why", part.note), *_fields("correction", part.correction)]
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
    evidence = f" ({', '.join(entry.evidence)})" if entry.evidence else ""
    return Text.assemble(
        (entry.id, "bold"), "  ", (verdict, _COLOURS[entry.standing]), f"{evidence}  {entry.title}"
    )


def _counts(ledger: Ledger) -> Table:
    table = Table("section", box=None, pad_edge=False)
    for column in (*Verdict, "errata"):
        table.add_column(column, justify="right", style=_COLOURS.get(column))
    for section in dict.fromkeys(map(_chapter, ledger.entries)):
        entries = [entry for entry in ledger.entries if _chapter(entry) == section]
        counts = [sum(entry.standing is verdict for entry in entries) for verdict in Verdict]
        counts.append(sum(bool(entry.errata) for entry in entries))
        table.add_row(Text(section), *(str(count or "") for count in counts))
    return table


def _chapter(entry: Entry) -> str:
    """The paper and its top-level section, such as "JCL A Examples"."""
    return f"{entry.paper.name} {entry.section}"


def _fields(label: str, formula: Examined) -> list[tuple[str, str]]:
    fields = [(label, formula.text), *(("with", text) for text, _ in formula.shorthand)]
    fields += [("held against", text) for text, _ in formula.against]
    fields += [("where", formula.domain), ("LaTeX", formula.latex)]
    for finding in formula.outcome.findings:
        fields.append((finding.kind, f"{finding.verdict}: {finding.detail}"))
        fields.append(("witness", str(finding.witness or "")))
    return [*fields, ("hint", formula.outcome.suggestion or "")]


def _erratum_fields(part: Statement) -> list[tuple[str, str]]:
    printed, corrected = part.printed, part.asserted
    where = f", where {corrected.domain}" if corrected.domain != printed.domain else ""
    right = (corrected.text if corrected.text != printed.text else "the same") + where
    counterexample = str(printed.outcome.witness or "none found")
    return [
        ("printed", printed.text),
        ("correction", right),
        ("why", part.note),
        ("counterexample", counterexample),
    ]


def _print_fields(console: Console, fields: list[tuple[str, str]]) -> None:
    for label, text in fields:
        if text:
            console.print(Text.assemble((f"  {label:<16}", "dim"), text))
