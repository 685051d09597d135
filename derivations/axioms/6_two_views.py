"""Two views.

These axioms speak of inverses or of eigenvectors, so each is held against the linear pencil of its matrices.
"""

from sympy import BlockMatrix, I, Identity, Inverse, ZeroMatrix, sqrt, symbols, sympify

from spiketheory import Claim
from spiketheory import matrices as rm
from spiketheory.matrices import papers_models
from spiketheory.theory import axioms
from spiketheory.theory.symbols import a, b, q_x, q_y, u

N = rm.N
additive, latent = papers_models.additive_views(a, b, q_x, q_y), papers_models.latent_views(a, b, q_x, q_y)
v_x, v_y = latent.directions

# The squared canonical correlations. The physical branch runs from u = 0 to the upper edge.
share, law = symbols("share", positive=True), axioms.WACHTER
on_branch = {u: share * sqrt(q_x * q_y * (1 - q_x) * (1 - q_y))}


def canonical_cauchy(own: int):
    block, other = latent.block, 1 - own
    fit = block(own, other) * Inverse(block(other, other)) * block(other, own)
    return sympify(rm.Model(Inverse(block(own, own)) * fit).law.cauchy.bind(z=law.z.xreplace(on_branch)))


g_x, g_y = canonical_cauchy(0), canonical_cauchy(1)
wachter = [
    Claim(
        "axiom:wachter",
        f"The Wachter law: {title}",
        printed=printed,
        let=on_branch,
        derived=derived,
        where=[share < 1, q_x + q_y < 1],
        axiom=True,
    )
    for title, printed, derived in (
        ("z", law.z, (1 + law.t) / g_x),
        ("t", law.t, law.z * g_x - 1),
        ("its aspect", law.aspect, (law.z * g_y - 1) / law.t),
    )
]

# A weighted difference of two Wishart matrices, off the real axis.
g, real = symbols("g"), symbols("x", real=True)
height, size, first, second, up, down = symbols("y size f_1 f_2 s_1 s_2", positive=True)
A, B = rm.iid("A", size * N, first * N), rm.iid("B", size * N, second * N)
cauchy = rm.Model(up * A * A.T - down * B * B.T).law.cauchy.bind(z=real + I * height)
wishart_sum = Claim(
    "axiom:wishart_sum",
    "A sum of Wishart matrices",
    printed=axioms.wishart_sum(g, size, [(first, up), (second, -down)]),
    let={g: size * sympify(cauchy)},
    derived=real + I * height,
    axiom=True,
)

overlap = symbols("overlap", positive=True)
first_view = BlockMatrix([[Identity(q_x * N), ZeroMatrix(q_x * N, q_y * N)]])
block_overlap = [
    Claim(
        "axiom:block_overlap",
        f"One view's overlap from the joint one, in the {name} model",
        printed=axioms.block_overlap(overlap, a**2 / (a**2 + b**2), q_x / (q_x + q_y)),
        let={overlap: sympify(joint.overlap(BlockMatrix([[a * v_x], [b * v_y]])))},
        derived=joint.overlap(v_x, first_view),
        where=[a > 0, b > 0],
        axiom=True,
    )
    for name, joint in (("additive", rm.Model(additive.covariance)), ("latent", rm.Model(latent.covariance)))
]

(power_x, tilt), (power_y, _) = axioms.latent_as_additive(a, q_x), axioms.latent_as_additive(b, q_y)
amplitudes = {a: sqrt(power_x), b: sqrt(power_y)}
plain, tilted = (rm.Model(views.block(0, 1) * views.block(1, 0)) for views in (additive, latent))
latent_as_additive = [
    Claim(
        "axiom:latent_as_additive",
        f"The latent cross covariance is an additive one: its {title}",
        printed=factor * sympify(equivalent).xreplace(amplitudes),
        derived=derived,
        where=[a > 0, b > 0],
        axiom=True,
    )
    for title, factor, equivalent, derived in (
        ("outlier", 1, plain.outlier, tilted.outlier),
        ("overlap", tilt, plain.overlap(v_x), tilted.overlap(v_x)),
    )
]
