"""What is known about a noise, as data and as text."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import sympy as sp

from spiketheory.arithmetic.balls import is_certified
from spiketheory.arithmetic.special_function import Special
from spiketheory.errors import DomainError, NoiseError, PrecisionError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.evaluate.digits import bits_for
from spiketheory.formulas.formula import Formula
from spiketheory.noise.closed_forms.sympy_search import Constant
from spiketheory.noise.density import Noise
from spiketheory.noise.score import to_float
from spiketheory.theory import caveats
from spiketheory.theory.defaults import NoisyFormula
from spiketheory.theory.spikes.own_transform import effective_snr

_EVIDENCE = {"certified": "certified by a ball", "estimated": "estimated"}
_RESULTS = {
    "outliers": caveats.PLAIN.spike,
    "test": (*caveats.PLAIN.statistic, *caveats.PLAIN.test),
    "transformed outliers": caveats.TRANSFORMED.spike,
    "transformed test": (
        *caveats.TRANSFORMED.statistic,
        *caveats.TRANSFORMED.test,
        *caveats.TRANSFORMED.shift,
    ),
    "likelihood ratio": caveats.LIKELIHOOD,
}


def summary(noise: Noise, digits: int, transform: str | None = None) -> dict[str, Any]:
    """The standardisation, the constants, the score, and what holds for this noise, ready for JSON."""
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
    try:
        found["second_fisher"] = _entry(lambda: noise.second_fisher, digits)
    except PrecisionError as error:  # only the likelihood ratio needs it
        found["second_fisher"] = {"value": None, "exact": None, "reason": str(error)}
    found["score"] = None
    with suppress(DomainError):
        found["score"] = str(
            noise.score.xreplace({c: sp.Float(to_float(c)) for c in noise.score.atoms(Special) if not c.args})
        )
    results = {name: _verdict(noise, needs) for name, needs in _RESULTS.items()}
    return found | {"results": results, "assumptions": noise.assumptions}


def _verdict(noise: Noise, needs: caveats.Needs) -> str:
    try:
        formula = NoisyFormula(sp.S.Zero).needing(needs).bind(noise=noise)
    except NoiseError as error:
        return f"no: {error.reason}"
    except PrecisionError as error:
        return f"unknown: {error}"
    if formula.is_checked_by_point:
        return "decided when the parameters have values"
    where = Domain.of(noise.parameters, [sp.simplify(sp.And(*formula.domain.conditions))])
    return "; ".join([f"yes, for {where}" if noise.parameters else "yes", *caveats.caveats(formula)])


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
    yield f"noise          {found['noise']}, standardised as (x - shift)/scale"
    for name, entry in found.items():
        if isinstance(entry, dict) and "value" in entry:
            forms = dict.fromkeys(filter(None, (entry["exact"], entry["value"])))
            text = " = ".join(forms).replace("oo = inf", "inf") or entry["reason"]
            note = _EVIDENCE.get(entry.get("evidence", "")) or ("where" in entry and f"for {entry['where']}")
            yield f"{name:<14} {text}" + (f"  ({note})" if note else "")
    yield f"score          {found['score'] or 'undefined'}"
    yield "Do the results hold?"
    yield from (f"  {name:<21} {verdict}" for name, verdict in found["results"].items())
    yield "JCL's Assumption 3.1, which asks for more than they need:"
    yield from (f"  {name:<21} {verdict}" for name, verdict in found["assumptions"].items())
