"""JCL Appendix B.1: the isotropic local laws."""

from sympy import Identity, Le, MatrixExpr, Symbol, sqrt

from spiketheory import Claim, Correction
from spiketheory import matrices as rm

from .. import _errata
from .._counting import W, X, resolvent_count, u, u_too, v, v_too
from .._notation import d, d_minus, d_plus, x
from .._statistics import marchenko_pastur_mean, semicircle_mean
from ._letters import (
    inner,
    outside,
    s,
    semicircle,
    stieltjes,
    transforms,
    z,
)

N, chance = Symbol("N", positive=True), Symbol("P(Ω)")
overwhelming_probability = Claim(
    "jcl:DefB.1",
    "An event that fails with chance N⁻³ meets the definition, at D = 2",
    printed=Le(chance, N**-2),
    let={chance: 1 - N**-3},
    where=[N >= 1],
    special_case="one event, since this is a definition",
    correction=Correction(Le(1 - chance, N**-2), _errata.complement),
)

semicircle_transform = Claim(
    "jcl:B.1",
    "The Stieltjes transform of the semicircle",
    printed=(-z + sqrt(z**2 - 4)) / 2,
    derived=semicircle,
    quadrature=semicircle_mean(1 / (x - z)),
    where=[(z < -2) | (z > 2)],
    correction=Correction((-z + sqrt(z - 2) * sqrt(z + 2)) / 2, _errata.semicircle_branch),
    uses=["jcl:2.2"],
)


def tilted(vector: MatrixExpr, other: MatrixExpr) -> MatrixExpr:
    """A vector with the inner product `inner` with the first."""
    return inner * vector + across * other


across = Symbol("c", real=True)
isotropic_semicircle = Claim(
    "jcl:LemB.3",
    "The isotropic semicircle law",
    printed=s * inner,
    let={s: semicircle},
    moments=resolvent_count("⟨u, (W − z)⁻¹ u′⟩", lambda n: v.T * W**n * tilted(v, v_too)),
    uses=["jcl:B.1"],
)

marchenko_pastur_transform = Claim(
    "jcl:B.2",
    "The Stieltjes transform of the Marchenko–Pastur law",
    printed=((1 - d - z) + sqrt((1 - d - z) ** 2 - 4 * d * z)) / (2 * d * z),
    derived=stieltjes,
    quadrature=marchenko_pastur_mean(1 / (x - z)),
    where=outside,
    correction=Correction(
        ((1 - d - z) + sqrt(z - d_minus) * sqrt(z - d_plus)) / (2 * d * z), _errata.marchenko_pastur_branch
    ),
    uses=["jcl:2.4"],
)


forms = {
    "right": lambda n: v.T * (X.T * X) ** n * tilted(v, v_too),
    "left": lambda n: u.T * X * (X.T * X) ** n * X.T * tilted(u, u_too),
}
isotropic_marchenko_pastur = [
    Claim(
        "jcl:LemB.4",
        f"The isotropic Marchenko–Pastur law, for {side} vectors",
        printed=limit * inner,
        let=transforms,
        moments=resolvent_count(f"the form of two {side} vectors", forms[side]),
        uses=["jcl:B.2"],
    )
    for side, limit in (("right", -(1 / (z * s) + 1)), ("left", z * s + 1))
]

# The counts reach a finite order in 1/z. The pencil gives the whole function, on both sides of the bulk.

resolvent = (X.T * X - z * Identity(rm.N)).I
at_every_z = [
    Claim(row, "The same at every z", printed=limit, let=let, derived=rm.limit(form), where=where)
    for row, limit, let, form, where in (
        ("jcl:LemB.3", s, {s: semicircle}, v.T * (W - z * Identity(rm.N)).I * v, [z**2 > 4]),
        ("jcl:LemB.4", -(1 / (z * s) + 1), transforms, v.T * resolvent * v, outside),
        ("jcl:LemB.4", z * s + 1, transforms, u.T * X * resolvent * X.T * u, outside),
    )
]
