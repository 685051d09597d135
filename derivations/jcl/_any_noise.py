"""JCL's results that depend on the noise, for a density of the user's."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from sympy import Expr, Integral, Rational, nsimplify

import spiketheory as st
from spiketheory import Claim, Experiment, Unchecked

from ._notation import x

LARGEST_SIZE = 1200
SIZE_PER_KURTOSIS = 40
"""The limits set in at sizes well above the fourth moment of the entries."""


def claims_for(noise: st.Noise) -> list[Claim | Unchecked]:
    """Its constants against quadrature, and the formulas that follow from them against simulation.

    A result that is undefined for this noise, or whose theorem it does not meet, is listed as unchecked.
    """
    if noise.parameters:
        raise st.InputError(f"give {', '.join(map(str, noise.parameters))} a value, to verify this noise")
    groups: dict[str, Callable[[], list[Claim]]] = {
        name: partial(_constant, noise, name) for name in ("w4", "fisher", "g_h", "w4_tilde")
    }
    for model in ("spiked_wigner", "spiked_mean", "spiked_covariance"):
        groups[f"{model}.transformed"] = partial(_transition, noise, f"{model}.transformed")
    for model in ("spiked_wigner", "spiked_mean"):
        groups |= {f"{name}.test": partial(_test, noise, name) for name in (model, f"{model}.transformed")}
    found: list[Claim | Unchecked] = []
    for name, build in groups.items():
        try:
            found += build()
        except st.DomainError as error:
            found.append(Unchecked(f"noise:{name}", str(error)))
    return found


def _constant(noise: st.Noise, name: str) -> list[Claim]:
    value = getattr(noise, name).expr
    if value.is_infinite:
        raise st.DomainError("it is infinite, which no quadrature can confirm")
    lower, upper = noise.support
    marks = [nsimplify(mark, tolerance=1e-13, rational=True) for mark in noise.landmarks]
    cuts = [lower, *(mark for mark in marks if lower + 1e-9 < mark < upper - 1e-9), upper]

    def mean(f: Expr) -> Expr:
        return sum(Integral(f * noise.density, (x, *piece)) for piece in pairwise(cuts))

    if name == "w4":
        integral = mean(x**4)
    else:
        h = noise.score
        integrals = {"fisher": mean(h**2), "g_h": mean(h**2 * (h**2 - h.diff(x))) / (2 * mean(h**2))}
        integral = integrals.get(name, mean(h**4) / mean(h**2) ** 2)
    return [Claim(f"noise:{name}", f"{name} is its defining integral", printed=value, quadrature=integral)]


def _size(noise: st.Noise, model: str, least: int) -> int:
    """A size at which the model's limit has set in, if the noise meets its theorem."""
    transformed = "transformed" in model
    st.formula(f"{model}.outlier").bind(noise=noise)  # it raises if the noise fails the model's conditions
    truths = noise.assumptions
    if truths["finite_moments"] == "fails" or (transformed and truths["positive"] == "fails"):
        raise st.DomainError("rare large entries make its limit set in slowly: use simulate")
    size = SIZE_PER_KURTOSIS * (noise.w4_tilde if transformed else noise.w4)()
    if size > LARGEST_SIZE * least / 400:
        raise st.DomainError(f"its limit needs matrices of size {size:.0f} or more: use simulate")
    return 4 * round(max(least, size) / 4)


def _snr(noise: st.Noise, model: str, multiple: float) -> tuple[Rational, dict[str, str]]:
    """An SNR near this multiple of the threshold, and the model's ratio."""
    shape = {} if "wigner" in model else {"ratio": "1/2"}
    return Rational(f"{multiple * st.formula(f'{model}.threshold')(noise=noise, **shape):.2g}"), shape


def _transition(noise: st.Noise, model: str) -> list[Claim]:
    size, (snr, shape) = _size(noise, model, 400), _snr(noise, model, 3)
    alpha = st.formula(f"{model}.optimal_alpha")(snr=snr, noise=noise) if "covariance" in model else 0
    run = Experiment.spiked(model, snr, noise=noise, alpha=alpha, size=size, draws=60, **shape)
    return [
        Claim(
            f"noise:{model}",
            f"The {name}",
            printed=st.formula(f"{model}.{name}"),
            simulation=run.mean(name),
        )
        for name in ("outlier", "overlap")
    ]


def _test(noise: st.Noise, model: str) -> list[Claim]:
    st.formula(f"{model}.test.error").bind(noise=noise)  # it raises if the noise fails the test's conditions
    size, (snr, shape) = _size(noise, model, 120), _snr(noise, model, 0.25 if "wigner" in model else 0.4)
    term = st.formula(f"{model}.test.function").expr - st.formula(f"{model}.test.centring").expr
    run = Experiment.spiked(model, snr, rank=2, noise=noise, size=size, draws=1000, **shape)
    return [
        Claim(
            f"noise:{model}.test",
            f"The statistic's {name}",
            printed=st.formula(f"{model}.test.{name}"),
            simulation=getattr(run, name)(run.statistic(term)),
        )
        for name in ("mean", "variance")
    ]
