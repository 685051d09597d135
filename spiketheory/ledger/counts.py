"""Exact moments of random matrices as a witness: what a claim predicts of them, and what is counted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp

from spiketheory.errors import InputError


@dataclass(frozen=True)
class Count:
    """Exact moments that a claim predicts. They test a consequence of it, so they make it at most supported.

    Parameters
    ----------
    label
        Says what is counted.
    value
        A function of no arguments that does the counting, with `spiketheory.matrices`. It returns a formula,
        an expression, or a list of them. It is called once, when the claim is examined.
    prediction
        Maps the printed formula to what is counted. By default, that is the printed formula itself.

    Examples
    --------
    >>> import spiketheory as st
    >>> from spiketheory import matrices as rm
    >>> k, W = sp.Symbol("k", integer=True, positive=True), rm.wigner("W", rm.N)
    >>> first_five = Count(
    ...     "Tr W²ᵏ/N for k ≤ 5",
    ...     lambda: [rm.limit(sp.Trace(W ** (2 * j)) / rm.N) for j in range(1, 6)],
    ...     lambda printed: [printed.subs(k, j) for j in range(1, 6)],
    ... )
    >>> print(st.examine(st.Claim("demo", "Catalan", printed=sp.catalan(k), moments=first_five)))
    supported
      moments: Tr W²ᵏ/N for k ≤ 5: exactly as predicted
    """

    label: str
    value: Callable[[], Any]
    prediction: Callable[[sp.Expr], Any] = field(default=lambda printed: printed)

    def through(self, prediction: Callable[[sp.Expr], Any]) -> "Count":
        """The same count, for a formula that `prediction` maps to it."""
        return replace(self, value=lambda: self.counted, prediction=prediction)

    @cached_property
    def counted(self) -> list[sp.Expr]:
        """What `value` returns."""
        return _listed(self.value())

    def equations(self, printed: sp.Expr) -> list[sp.Eq]:
        """Each prediction against its count."""
        predicted = _listed(self.prediction(printed))
        if len(predicted) != len(self.counted) or not predicted:
            raise InputError(
                f"{self.label}: {len(predicted)} values are predicted, and {len(self.counted)} counted"
            )
        return [sp.Eq(*sides, evaluate=False) for sides in zip(predicted, self.counted, strict=True)]


def _listed(values: Any) -> list[sp.Expr]:
    return [
        sp.sympify(value, strict=True) for value in (values if isinstance(values, Sequence) else [values])
    ]
