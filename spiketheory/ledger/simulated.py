"""Holds a formula against one measurement, and says how small an error that would have caught."""

import math

import sympy as sp

from spiketheory.decision.numerical.quadrature_values import value_at
from spiketheory.decision.outcome import Evidence, Settings, Verdict, Witness
from spiketheory.errors import InputError, PrecisionError
from spiketheory.matrices.language import N
from spiketheory.simulation.estimates import Estimate
from spiketheory.simulation.experiment import Measurement, point_for


def by_simulation(formula: sp.Expr, measurement: Measurement, settings: Settings) -> Evidence:
    """A formula in `N` is about the size that was drawn. Any other is a limit."""
    prediction = sp.sympify(measurement.prediction(formula), strict=True)
    point = point_for(prediction, measurement.values)
    if missing := prediction.free_symbols - set(point):
        raise InputError(f"the simulation gives no value for {', '.join(sorted(map(str, missing)))}")
    try:
        predicted = complex(value_at(prediction, point, 15))
    except PrecisionError as error:
        return Evidence("simulation", Verdict.UNDECIDED, str(error))
    estimate = (measurement.as_drawn if N in point and measurement.as_drawn else measurement.estimate)(
        settings
    )
    if not math.isfinite(estimate.mean + estimate.stderr):
        return Evidence("simulation", Verdict.UNDECIDED, f"{measurement.label}: some draws are not finite")

    kind, is_drawn = measurement.kind, measurement.kind == "simulation"
    digits = 5 if is_drawn else 8
    shown = f"{predicted.real if abs(predicted.imag) <= 1e-15 * abs(predicted) else predicted:.{digits}g}"
    measured = f"{estimate.mean:.{digits}g}" + f" ± {estimate.stderr:.2g}" * is_drawn
    at = ", ".join(f"{symbol} = {_short(point[symbol])}" for symbol in sorted(point, key=str))
    draws = f" in {estimate.draws} draws" * is_drawn
    detail = f"{measurement.label}: {measured}{draws}, predicted {shown}{f' at {at}' * bool(at)}"

    distance = abs(predicted - estimate.mean)
    if distance > estimate.tolerance + estimate.doubt:
        witness = Witness.at(point, shown, f"{'simulated' if is_drawn else 'computed'} {measured}")
        return Evidence(kind, Verdict.REFUTED, f"{detail}, margin {estimate.tolerance:.2g}", witness)
    if distance > estimate.tolerance:
        advice = "the finite size may explain the gap: raise the size, or let Experiment.sized extrapolate"
        return Evidence(kind, Verdict.UNDECIDED, f"{detail}, margin {estimate.tolerance:.2g}; {advice}")

    least = estimate.tolerance + distance  # a prediction that is further than this from the present one fails
    relative = least / abs(predicted) if predicted and is_drawn else None
    detail += f", resolution {f'{least:.2g}' if relative is None else f'{100 * relative:.3g}%'}"
    if is_drawn and least > (wanted := settings.bluntest * (abs(predicted) or 1)):
        advice = f"it cannot resolve {settings.bluntest:.0%}: {_enough(estimate, measurement.size, wanted)}"
        return Evidence(kind, Verdict.UNDECIDED, f"{detail}; {advice}", resolution=relative)
    return Evidence(kind, Verdict.SUPPORTED, detail, resolution=relative)


def _enough(estimate: Estimate, size: int | None, wanted: float) -> str:
    """The size and draws that would reach a resolution.

    The bias, which may count twice and is itself uncertain, is left a quarter of it. The rest holds the
    tolerance and two standard errors of chance.
    """
    chance = estimate.tolerance - estimate.bias + 2 * estimate.stderr
    draws = _rounded_up(estimate.draws * max(1, chance / (0.75 * wanted)) ** 2)
    growth = max(1, 4 * (2 * estimate.bias + estimate.stderr) / wanted)
    if size is None:
        return f"{draws} draws would"
    return f"size {size if growth == 1 else _rounded_up(size * growth)} and {draws} draws would"


def _rounded_up(value: float) -> int:
    """To two digits."""
    unit: int = 10 ** max(0, len(str(math.ceil(value))) - 2)
    return math.ceil(value / unit) * unit


def _short(value: sp.Expr) -> str:
    return (
        str(value)
        if value.is_Rational and len(str(value)) < 10
        else f"{complex(value_at(value, {}, 15)):.5g}".removesuffix("+0j")
    )
