"""SRN's methods as matrices."""

from sympy import BlockMatrix, Identity, Inverse, MatrixExpr, ZeroMatrix, sqrt

from spiketheory import matrices as rm
from spiketheory.matrices import papers_models
from spiketheory.theory.symbols import a, b, q_x, q_y

additive, latent = papers_models.additive_views(a, b, q_x, q_y), papers_models.latent_views(a, b, q_x, q_y)
v_x, v_y = latent.directions
first_view = BlockMatrix([[Identity(q_x * rm.N), ZeroMatrix(q_x * rm.N, q_y * rm.N)]])
joint_direction = BlockMatrix([[a * v_x], [b * v_y]])


def side_by_side(views: papers_models.PlantedViews, weighted: bool = False) -> MatrixExpr:
    """The joint covariance. With the best weights, each view is scaled by a/√(a² + q)."""
    scales = [a / sqrt(a**2 + q_x), b / sqrt(b**2 + q_y)] if weighted else [1, 1]
    return BlockMatrix([[scales[i] * scales[j] * views.block(i, j) for j in (0, 1)] for i in (0, 1)])


def cross_squared(views: papers_models.PlantedViews) -> MatrixExpr:
    """The cross covariance times its transpose."""
    return views.block(0, 1) * views.block(1, 0)


def canonical(views: papers_models.PlantedViews, own: int = 0) -> MatrixExpr:
    """The matrix whose eigenvalues are the squared canonical correlations, on one view."""
    other = 1 - own
    fit = views.block(own, other) * Inverse(views.block(other, other)) * views.block(other, own)
    return Inverse(views.block(own, own)) * fit
