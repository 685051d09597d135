"""SRN's three methods, in the additive and the latent model.

Each is compared on both sides of its threshold. The views are alike, so only the overlap in X is taken.
"""

import spiketheory as st
from spiketheory import Claim
from spiketheory import matrices as rm
from spiketheory.theory.symbols import a, b

from ._views import additive, cross_squared, first_view, latent, side_by_side, v_x

claims = []
for name, views in (("additive", additive), ("latent", latent)):
    methods = (
        ("self", rm.Model(views.block(0, 0)), None, 1),
        ("joint", rm.Model(side_by_side(views)), first_view, 1),
        ("cross", rm.Model(cross_squared(views)), None, 2),
    )
    for method, model, part, power in methods:
        path, where = f"{name}.{method}", [a > 0, b > 0]
        outlier, overlap = (st.formula(f"{path}.{quantity}").expr for quantity in ("outlier", "overlap_x"))
        claims += [
            Claim(
                f"model:{path}",
                f"The outlier of {path}",
                printed=outlier**power,
                derived=model.outlier,
                where=where,
            ),
            Claim(
                f"model:{path}",
                "Its overlap in X",
                printed=overlap,
                derived=model.overlap(v_x, part),
                where=where,
            ),
        ]
