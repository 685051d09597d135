import sympy as sp

from spiketheory.decision.explicit_matrices import Explicit


def test_derivatives_of_matrices_agree_with_those_of_their_entries():
    Y, z = sp.MatrixSymbol("Y", 2, 3), sp.Symbol("z")
    entries, numbers = sp.Matrix(Y), sp.Matrix([[1, 2, -3], [5, 0, 7]])
    point = dict(zip(entries, numbers, strict=True)) | {z: sp.Integer(4)}
    f = sp.Trace(sp.Inverse(Y * Y.T - z * sp.Identity(2))) ** 2 * sp.sqrt(z) * Y[1, 2]
    by_hand = (entries * entries.T - z * sp.eye(2)).inv().trace() ** 2 * sp.sqrt(z) * Y[1, 2]
    for variable in (z, Y[0, 1], Y[1, 2]):
        value = Explicit({Y: numbers, z: point[z]}).value(sp.Derivative(f, variable), {})
        assert value == by_hand.diff(variable).xreplace(point) != 0
