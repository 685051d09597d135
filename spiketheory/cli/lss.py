"""``spiketheory lss``."""

import json
from typing import Annotated, Any

import typer

from spiketheory.cli._options import Digits, Json, Noises, Settings, settings

CONTEXT = {"ignore_unknown_options": True}  # a function may begin with a minus sign


def command(
    model: Annotated[str, typer.Argument(help="Such as spiked_wigner or spiked_mean.transformed.")],
    function: Annotated[str, typer.Argument(metavar="F(x)", help="A function that is analytic on the bulk.")],
    set_: Settings = None,
    noise: Noises = None,
    digits: Digits = 15,
    as_json: Json = False,
) -> None:
    """The limiting mean and variance of the sum of F over the eigenvalues.

    The rank is 0 unless it is set. A list, as in --set snr=0.2,0.5, gives one spike for each entry.
    """
    from spiketheory.output.tables.grids import split
    from spiketheory.theory.caveats import caveats
    from spiketheory.theory.statistics.linear_statistics import lss

    values: dict[str, Any] = settings(set_, noise)
    if len(spikes := split(values.get("snr", ""))) > 1:
        values["snr"] = spikes
    statistic = lss(model, function, **values)
    results = {name: _result(formula, digits) for name, formula in vars(statistic).items()}
    notes = caveats(statistic.mean)
    if as_json:
        print(json.dumps(results | ({"notes": notes} if notes else {}), indent=2))
        return
    for name, result in results.items():
        print(f"{name:<8}", *dict.fromkeys(filter(None, (result["exact"], result["value"]))), sep=" = ")
    if "rank" in statistic.mean.parameters:
        notes = ["there is no spike, since rank is not set", *notes]
    for note in notes:
        print(f"note: {note}")


def _result(formula: Any, digits: int) -> dict[str, str | None]:
    """The digits, unless a parameter is left out, and the exact form, unless it is only a name for them."""
    from spiketheory.arithmetic.special_function import Special
    from spiketheory.formulas.evaluate.digits import bits_for

    bits_for(digits)
    formula = formula.with_defaults(frozenset(), {})
    exact = formula.expr if formula.expr.free_symbols else formula.exact()
    if exact.free_symbols:
        return {"value": None, "exact": str(exact)}
    return {"value": str(formula.evalf(digits=digits)), "exact": None if exact.has(Special) else str(exact)}
