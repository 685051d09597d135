"""The effective SNR after an entrywise transform of one's own (JCL B.3 and B.4)."""

from spiketheory.errors import UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.noise.density import Noise
from spiketheory.theory import axioms
from spiketheory.theory.defaults import NoisyFormula
from spiketheory.theory.spikes.entrywise import GAMMA
from spiketheory.theory.symbols import snr

_SOURCES = {"spiked_wigner": "JCL B.2", "spiked_mean": "JCL B.3", "spiked_covariance": "JCL B.4"}


def effective_snr(transform: object, noise: object = "gaussian", model: str = "spiked_mean") -> Formula:
    """The SNR of the plain model that the data resemble after q acts on each entry, in terms of `snr`.

    The transformed entries are centred and scaled to variance 1. JCL prove it for a smooth q.

    Parameters
    ----------
    transform
        q as a function of the standardised entry x, as text or in SymPy. Text may use ``huber(x, corner)``.
    noise
        Anything that `Noise` takes, with numbers for its parameters.
    model
        ``spiked_wigner``, ``spiked_mean`` or ``spiked_covariance``.

    Examples
    --------
    >>> effective_snr("sign(x)").evalf(snr=1, digits=12)  # 2/π
    0.636619772368
    >>> effective_snr("huber(x, 1)", noise="student_t(nu=3)").evalf(snr=1, digits=6)
    1.84278
    """
    if model not in _SOURCES:
        raise UnknownNameError.among("model", model, _SOURCES)
    moments = Noise(noise).response(transform)
    if model == "spiked_covariance":
        expr = axioms.multiplicative_snr(GAMMA, **moments)
    else:
        expr = axioms.additive_snr(moments["slope"], moments["variance"])
    name, summary = (
        f"{model}.transformed.effective_snr",
        f"The effective SNR after the transform {transform}.",
    )
    formula = NoisyFormula(expr, parameters=[snr], name=name, summary=summary, source=_SOURCES[model])
    return formula.bind(noise=Noise(noise))
