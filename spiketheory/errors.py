"""The package's errors. Each message names its cause, and the command line prints it as it is."""

from collections.abc import Iterable
from difflib import get_close_matches


class SpikeTheoryError(Exception):
    """The base class of every error that the package raises."""


class InputError(SpikeTheoryError, ValueError):
    """An argument, a file or typed text cannot be used."""


class DomainError(InputError):
    """A value lies outside the domain of a formula."""


class NoiseError(DomainError):
    """A result does not exist for a noise. The `reason` is plain words that name neither of them."""

    def __init__(self, subject: str, reason: str, whose: str = "noise"):
        super().__init__(subject, reason, whose)
        self.subject, self.reason, self.whose = subject, reason, whose

    def __str__(self) -> str:
        return f"{self.subject}: {self.reason}"


class ParseError(InputError):
    """Typed text is not a formula."""


class PrecisionError(SpikeTheoryError, ArithmeticError):
    """The digits or the enclosure asked for cannot be guaranteed."""


class UnknownNameError(InputError):
    """A name is not among those known. The message suggests the nearest."""

    @classmethod
    def among(cls, kind: str, name: str, known: Iterable[str]) -> "UnknownNameError":
        """The error for a `name` that is not one of the `known` names of this `kind`."""
        known = sorted(known)
        if endings := [other for other in known if other.endswith(f".{name}")]:
            hint = f": give the full name, such as {' or '.join(map(repr, sorted(endings, key=len)[:2]))}"
        elif nearest := get_close_matches(name, known, n=1):
            hint = f": did you mean {nearest[0]!r}?"
        else:
            hint = f": choose from {', '.join(known)}" if 0 < len(known) <= 20 else ""
        return cls(f"unknown {kind} {name!r}{hint}")
