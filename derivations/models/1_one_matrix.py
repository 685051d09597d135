"""The four kinds of spike.

The catalogue derives these from the spike equations. The pencil knows only the matrix.
"""

from sympy import BlockMatrix, ZeroMatrix, sqrt

import spiketheory as st
from spiketheory import Claim
from spiketheory import matrices as rm
from spiketheory.matrices import papers_models
from spiketheory.theory.symbols import ratio, snr, strength


def spike_claims(name: str, axiom: str, planted: papers_models.Planted) -> list[Claim]:
    model = rm.Model(planted.square)
    derived = {"outlier": model.outlier, "overlap": model.overlap(planted.left[0])}
    return [
        Claim(
            f"model:{name}",
            f"The {quantity} of {name}, at any SNR",
            printed=st.formula(f"{name}.{quantity}").expr,
            derived=formula,
            axioms=[f"axiom:{axiom}"],
        )
        for quantity, formula in derived.items()
    ]


mean = papers_models.spiked_mean([snr], ratio)
claims = [
    *spike_claims("spiked_wigner", "additive", papers_models.spiked_wigner([snr])),
    *spike_claims("spiked_mean", "rectangular", mean),
    Claim(
        "model:spiked_mean",
        "The overlap of its right singular vector",
        printed=st.formula("spiked_mean.right_overlap").expr,
        derived=rm.Model(mean.matrix.T * mean.matrix).overlap(mean.right[0]),
        axioms=["axiom:rectangular"],
    ),
    *spike_claims("spiked_covariance", "multiplicative", papers_models.spiked_covariance([snr], ratio)),
]

# A population with the eigenvalues 1 and 4, and one more that equals `strength`. Its direction lies among the
# coordinates whose variance is 1.
population = st.Law.from_population([1, 4], ratio="1/2").population_spike
X, half = rm.iid("X", rm.N / 2, rm.N), rm.N / 4
v = BlockMatrix([[rm.vector("v", half)], [ZeroMatrix(half, 1)]])
root = rm.diagonal("root", rm.N / 2, [1, 2]) + (sqrt(strength) - 1) * v * v.T
sample = rm.Model(root * X * X.T * root)
population_claims = [
    Claim(
        "model:population_spike",
        f"The {quantity} of a spike on a population of two variances",
        printed=getattr(population, quantity).expr,
        derived=formula,
        axioms=["axiom:population"],
        special_case="the variances 1 and 4, at ratio 1/2",
    )
    for quantity, formula in (("outlier", sample.outlier), ("overlap", sample.overlap(v)))
]
