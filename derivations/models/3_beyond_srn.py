"""Weighted PCA and CCA of two latent views."""

import spiketheory as st
from spiketheory import Claim
from spiketheory import matrices as rm
from spiketheory.theory.symbols import a, b, q_x, q_y

from ._views import canonical, first_view, latent, side_by_side, v_x

methods = (
    ("latent.optimal", rm.Model(side_by_side(latent, weighted=True)), first_view, []),
    ("latent.cca", rm.Model(canonical(latent)), None, [q_x + q_y < 1]),
)
claims = [
    Claim(
        f"model:{path}",
        f"The {quantity.replace('_x', ' in X')} of {path}",
        printed=st.formula(f"{path}.{quantity}").expr,
        derived=formula,
        where=[a > 0, b > 0, *conditions],
        axioms=["axiom:wishart_sum"],
    )
    for path, model, part, conditions in methods
    for quantity, formula in (("outlier", model.outlier), ("overlap_x", model.overlap(v_x, part)))
]
