"""Verdicts, and the evidence that they rest on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal


class Verdict(StrEnum):
    """From best to worst. `UNDECIDED` is never a pass."""

    PROVED = "proved"
    SUPPORTED = "supported"
    UNDECIDED = "undecided"
    REFUTED = "refuted"

    @classmethod
    def worst(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        """The worst of some verdicts."""
        return max(verdicts, key=list(cls).index)

    @property
    def holds(self) -> bool:
        """Whether the claim passed."""
        return self in (Verdict.PROVED, Verdict.SUPPORTED)

    @property
    def exit_status(self) -> int:
        """What the command line exits with."""
        return 0 if self.holds else 1 if self is Verdict.REFUTED else 3


@dataclass(frozen=True)
class Settings:
    """How hard the witnesses try. `effort` multiplies the points and the draws."""

    digits: int = 50
    effort: int = 1
    seed: int = 0


@dataclass(frozen=True)
class Witness:
    """A point at which a claim fails, with the value of each side there."""

    point: Mapping[str, str]
    left: str
    right: str

    def __str__(self) -> str:
        where = ", ".join(f"{name} = {value}" for name, value in self.point.items())
        return f"{f'at {where}: ' if where else ''}{self.left} against {self.right}"


@dataclass(frozen=True)
class Evidence:
    """What one witness found. `detail` records its digits, points or standard errors."""

    kind: Literal["exact", "ball", "quadrature", "simulation"]
    verdict: Verdict
    detail: str
    witness: Witness | None = None


@dataclass(frozen=True)
class Outcome:
    """The verdict on one statement, from all its evidence. A limit is at most supported."""

    findings: tuple[Evidence, ...] = field(default=())
    is_limit: bool = False

    @property
    def verdict(self) -> Verdict:
        """Any refutation decides. Otherwise every witness must agree, and a proof makes it proved."""
        verdicts = [finding.verdict for finding in self.findings]
        worst = Verdict.worst(verdicts or [Verdict.UNDECIDED])
        if not worst.holds:
            return worst
        return Verdict.PROVED if Verdict.PROVED in verdicts and not self.is_limit else Verdict.SUPPORTED

    @property
    def evidence(self) -> list[str]:
        """The kinds of evidence that reached a finding."""
        decided = (finding.kind for finding in self.findings if finding.verdict is not Verdict.UNDECIDED)
        return list(dict.fromkeys(decided))

    @property
    def witness(self) -> Witness | None:
        """The first counterexample."""
        return next((finding.witness for finding in self.findings if finding.witness), None)
