"""Verdicts, and the evidence that they rest on."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, TypeVar

from spiketheory.arithmetic.time_limit import TimeLimitError, within

Result = TypeVar("Result")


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
    """How hard the witnesses try. `effort` multiplies the points and the draws.

    A simulation that cannot resolve the relative error `bluntest` leaves its claim undecided.

    `seconds` is the time limit that a claim runs under. With one, the witnesses also take steps whose time
    has no bound, and give each a share of it. With none, the verdict does not depend on the machine's speed.
    """

    digits: int = 50
    effort: int = 1
    seed: int = 0
    bluntest: float = 0.05
    seconds: float | None = field(default=None, compare=False)
    deadline: float = field(default=float("inf"), compare=False, repr=False)

    @classmethod
    def thorough(cls, seed: int = 0) -> "Settings":
        """More digits, and three times the points and the draws."""
        return cls(digits=80, effort=3, seed=seed)

    def started(self) -> "Settings":
        """With the clock running, unless it is already."""
        return replace(self, deadline=min(self.deadline, time.monotonic() + (self.seconds or float("inf"))))

    def patiently(self, share: float, work: Callable[..., Result], *arguments: Any) -> Result | None:
        """The result of a step, or None if it takes its share of the limit, or nearly all that is left."""
        if self.seconds is None:
            return work(*arguments)
        seconds = min(share * self.seconds, self.deadline - time.monotonic() - 0.06 * self.seconds)
        try:
            return within(seconds, work, *arguments) if seconds > 0 else None
        except TimeLimitError:
            return None


@dataclass(frozen=True)
class Witness:
    """A point at which a claim fails, with the value of each side there.

    `difference` is the left less the right, where the digits shown do not tell them apart.
    """

    point: Mapping[str, str]
    left: str
    right: str
    difference: str | None = None

    @classmethod
    def at(
        cls, point: Mapping[Any, Any], left: object, right: object, difference: str | None = None
    ) -> "Witness":
        """The record of a counterexample, as text."""
        return cls({str(s): str(point[s]) for s in sorted(point, key=str)}, str(left), str(right), difference)

    def __str__(self) -> str:
        where = ", ".join(f"{name} = {value}" for name, value in self.point.items())
        gap = f", a difference of {self.difference}" if self.difference else ""
        return f"{f'at {where}: ' if where else ''}{self.left} against {self.right}{gap}"


@dataclass(frozen=True)
class Evidence:
    """What one witness found. `detail` records its digits, points or standard errors.

    `step` counts the relations of a chain from 1. A simulation's `resolution` is the least error, relative
    to the prediction, that it would have refuted. A prediction of 0 has none.
    """

    kind: Literal["exact", "ball", "quadrature", "moments", "pencil", "simulation"]
    verdict: Verdict
    detail: str
    witness: Witness | None = None
    step: int | None = None
    resolution: float | None = None


@dataclass(frozen=True)
class Outcome:
    """The verdict on one statement, from all its evidence. A limit is at most supported.

    `suggestion` is a small change that makes a refuted statement hold, if one was sought and found.
    """

    findings: tuple[Evidence, ...] = field(default=())
    is_limit: bool = False
    suggestion: str | None = None

    @property
    def verdict(self) -> Verdict:
        """Any refutation decides. Otherwise every witness must agree, and a proof of each step proves it."""
        worst = Verdict.worst([finding.verdict for finding in self.findings] or [Verdict.UNDECIDED])
        if not worst.holds:
            return worst
        proved = {finding.step for finding in self.findings if finding.verdict is Verdict.PROVED}
        complete = proved == {finding.step for finding in self.findings}
        return Verdict.PROVED if complete and not self.is_limit else Verdict.SUPPORTED

    @property
    def step(self) -> int | None:
        """The step of a chain, counted from 1, at which it first fails."""
        verdict = self.verdict
        return None if verdict.holds else next((f.step for f in self.findings if f.verdict is verdict), None)

    @property
    def evidence(self) -> list[str]:
        """The kinds of evidence that reached a finding."""
        decided = (finding.kind for finding in self.findings if finding.verdict is not Verdict.UNDECIDED)
        return list(dict.fromkeys(decided))

    @property
    def witness(self) -> Witness | None:
        """The first counterexample."""
        return next((finding.witness for finding in self.findings if finding.witness), None)

    def __str__(self) -> str:
        lines = [f"{self.verdict}{f' at step {self.step}' if self.step else ''}"]
        lines += [f"  {finding.kind}: {finding.detail}" for finding in self.findings]
        lines += [f"  witness: {self.witness}"] if self.witness else []
        return "\n".join([*lines, *([f"  {self.suggestion}"] if self.suggestion else [])])


@dataclass(frozen=True)
class Mutants:
    """What became of the altered forms of a formula. Those that are proved equal to it are not counted."""

    tried: int = 0
    survived: tuple[str, ...] = ()
    below_resolution: tuple[str, ...] = ()

    def named(self, row: str) -> "Mutants":
        """With the id of their claim before each."""
        lists = (
            tuple(f"{row}: {text}" for text in texts) for texts in (self.survived, self.below_resolution)
        )
        return Mutants(self.tried, *lists)

    def __add__(self, other: "Mutants") -> "Mutants":
        return Mutants(
            self.tried + other.tried,
            self.survived + other.survived,
            self.below_resolution + other.below_resolution,
        )
