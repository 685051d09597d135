"""The part of `check` that runs in the worker process."""

from collections.abc import Sequence

from spiketheory.decision.outcome import Evidence, Settings
from spiketheory.decision.search.points import cells_of
from spiketheory.decision.statements import evidence_on, in_steps
from spiketheory.errors import InputError
from spiketheory.ledger.text.checking import Checked
from spiketheory.ledger.text.repairs import typed_repair
from spiketheory.ledger.text.typed import read_claim


def read(text: str, where: Sequence[str]) -> Checked:
    """How a claim is read, with nothing found yet."""
    claim = read_claim(text, where)
    return Checked(read_as=str(claim), domain=str(claim.domain) if claim.domain.symbols else "")


def decide(text: str, where: Sequence[str], settings: Settings) -> tuple[Evidence, ...]:
    """The evidence on a typed claim."""
    claim, settings = read_claim(text, where), settings.started()
    if settings.patiently(0.5, cells_of, claim.domain) == ():
        raise InputError(f"the conditions contradict each other: {claim.where}")
    pairs = zip(claim.steps, claim.steps_as_typed, strict=True)
    return tuple(
        in_steps(
            (evidence_on(step, claim.domain, settings, typed) for step, typed in pairs), len(claim.steps)
        )
    )


def suggest(text: str, where: Sequence[str], settings: Settings) -> str | None:
    """A repair of a refuted claim, if one is found in a fifth of the time limit."""
    return settings.patiently(0.2, typed_repair, read_claim(text, where), settings)
