"""Beyond JCL: a supercritical outlier is normal, with a variance of order 1/size.

The variances are for real noise and a delocalised spike. They follow from the spectral curve by a first-order
expansion, and simulation supports them.
"""

from typing import Any

from sympy import erfc, sqrt

import spiketheory as st
from spiketheory import Claim, Experiment

lam, d = st.SpikedMean().symbols("snr", "ratio")

claims = []
for model, variance, supercritical in (
    (st.SpikedWigner(), 2 * (1 - 1 / lam), lam > 1),
    (st.SpikedMean(), 2 * d * (1 + d + 2 * lam) * (1 - d / lam**2), lam > sqrt(d)),
    (st.SpikedCovariance(), 2 * d * (1 + lam) ** 2 * (1 - d / lam**2), lam > sqrt(d)),
):
    run = Experiment.spiked(model.name, 3, ratio="1/2", size=1000, draws=1200)
    limit = run.evaluate(model.outlier.expr)

    def scaled(kept: Any, limit: float = limit) -> Any:
        return kept["size"] ** 0.5 * (kept["outlier"] - limit)

    claims += [
        Claim(
            "ext:outlier-fluctuation",
            f"Heuristic limit: the size times the variance of the outlier of {model.name}",
            printed=variance,
            derived=st.Fluctuation(model).outlier_variance,
            where=[supercritical],
            simulation=run.variance(scaled),
        ),
        Claim(
            "ext:outlier-fluctuation",
            "Heuristic limit: it is normal, and exceeds its limit by one standard deviation this often",
            printed=erfc(1 / sqrt(2)) / 2,
            simulation=run.above(scaled, sqrt(variance)),
        ),
    ]
