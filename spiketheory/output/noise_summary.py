"""What is known about a noise, as data and as text."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import sympy as sp

from spiketheory.arithmetic.balls import is_certified
from spiketheory.arithmetic.special_function import Special
from spiketheory.errors import DomainError
from spiketheory.formulas.evaluate.digits import bits_for
from spiketheory.formulas.formula import Formula
from spiketheory.noise.closed_forms.sympy_search import Constant
from spiketheory.noise.density import Noise
from spiketheory.noise.score import to_float
from spiketheory.theory.spikes.own_transform import effective_snr

_EVIDENCE = {"certified": "certified by a ball", "estimated": "estimated"}


def summary(noise: Noise, digits: int, transform: str | None = None) -> dict[str, Any]:
    """The standardisation, the constants, the score and the assumptions, ready for JSON."""
    bits_for(digits)
    getters: dict[str, Callable[[], Formula]] = {
        "shift": lambda: (
            noise.constant("shift")
            if noise.shift.free_symbols or to_float(noise.shift)
            else Constant(sp.S.Zero)
        ),
        "scale": lambda: noise.constant("scale"),
        **{name: partial(getattr, noise, name) for name in ("w4", "fisher", "g_h", "w4_tilde")},
    }
    if transform is not None:
        getters["snr_gain"] = lambda: effective_snr(transform, noise).bind(snr=1)
    found: dict[str, Any] = {"noise": noise.name} | {
        name: _entry(get, digits) for name, get in getters.items()
    }
    found["score"] = None
    with suppress(DomainError):
        found["score"] = str(
            noise.score.xreplace({c: sp.Float(to_float(c)) for c in noise.score.atoms(Special) if not c.args})
        )
    return found | {"assumptions": noise.assumptions}


def _entry(get: Callable[[], Formula], digits: int) -> dict[str, str | None]:
    try:
        formula = get()
    except DomainError as error:
        return {"value": None, "exact": None, "reason": str(error)}
    if formula.expr.free_symbols:
        exact = None if formula.expr.has(Special) else str(formula.expr)
        needed = ", ".join(sorted(map(str, formula.expr.free_symbols)))
        return {
            "value": None,
            "exact": exact,
            "reason": f"it depends on {needed}",
            "where": str(formula.domain),
        }
    exact = formula.exact()
    if not exact.has(Special):
        return {"value": str(Formula(exact).evalf(digits=digits)), "exact": str(exact), "evidence": "exact"}
    evidence = "certified" if is_certified(exact) else "estimated"
    return {"value": str(formula.evalf(digits=digits)), "exact": None, "evidence": evidence}


def lines(found: dict[str, Any]) -> Iterator[str]:
    """A summary as text."""
    yield f"noise     {found['noise']}, standardised as (x - shift)/scale"
    for name, entry in found.items():
        if isinstance(entry, dict) and "value" in entry:
            forms = dict.fromkeys(filter(None, (entry["exact"], entry["value"])))
            text = " = ".join(forms).replace("oo = inf", "inf") or entry["reason"]
            note = _EVIDENCE.get(entry.get("evidence", "")) or ("where" in entry and f"for {entry['where']}")
            yield f"{name:<9} {text}" + (f"  ({note})" if note else "")
    yield f"score     {found['score'] or 'undefined'}"
    yield "JCL's Assumption 3.1:"
    yield from (f"  {name:<15} {verdict}" for name, verdict in found["assumptions"].items())
