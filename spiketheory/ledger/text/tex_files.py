"""The displays of a .tex file as rows of the ledger."""

from collections.abc import Sequence
from pathlib import Path

from spiketheory.errors import InputError
from spiketheory.formulas.reading.latex.derivation import Derivation
from spiketheory.ledger.claim import Claim


def rows_of_tex(
    path: Path, where: Sequence[str]
) -> tuple[dict[str, list[Claim]], dict[str, str], dict[str, list[str]]]:
    """The claims of each row, the reason for each row that is unchecked, and each row's LaTeX."""
    rows, unchecked, displays = dict[str, list[Claim]](), dict[str, str](), dict[str, dict[str, None]]()
    for step in Derivation(path, where):
        problem = step.problem
        if step.claim:
            try:
                claim = Claim(
                    step.name, f"line {step.line}", printed=step.claim, where=step.where, in_prose=True
                )
                rows.setdefault(step.name, []).append(claim)
            except InputError as error:
                problem = str(error)
        if problem:
            is_taken = step.name in rows or step.name in unchecked
            unchecked[f"{step.name}, line {step.line}" if is_taken else step.name] = problem
        displays.setdefault(step.name, {})[step.latex] = None
    if not rows and not unchecked:
        raise InputError(f"{path} has no displayed formula")
    unchecked = {f"{row}, in part" if row in rows else row: reason for row, reason in unchecked.items()}
    return rows, unchecked, {row: list(formulas) for row, formulas in displays.items()}
