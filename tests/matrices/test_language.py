"""The language of random matrices, and its draws."""

import pickle

import numpy as np
import pytest
import sympy as sp

import spiketheory as st
from spiketheory import matrices as rm

N, snr, ratio = rm.N, st.symbols.snr, st.symbols.ratio
W, H = rm.wigner("W", N, noise="sech"), rm.wigner("H", N, beta=2)
X, Z = rm.iid("X", ratio * N, N), rm.iid("Z", N, N, beta=2)
u, D = rm.vector("u", N), rm.diagonal("D", N, values=[1, 8], weights=["3/4", "1/4"])
M = W + sp.sqrt(snr) * u * u.T


def test_a_list_shares_its_draws_and_each_is_what_numpy_computes():
    blocks = sp.BlockMatrix([[M, X.T], [X, sp.ZeroMatrix(ratio * N, ratio * N)]])
    resolvent = (X.T * X + D).inv()
    wanted = [W, X, u, D, M, rm.entrywise("tanh(x)", M, diagonal="2x"), blocks, resolvent, sp.Trace(M**3) / N]
    w, x, v, d, m, q, b, r, t = rm.draw(wanted, size=8, seed=0, snr=4, ratio="1/2")
    assert np.array_equal(d, np.diag([1] * 6 + [8] * 2)) and np.allclose(v**2, 1 / 8)
    assert np.allclose(m, w + 2 * v @ v.T) and np.isclose(t, np.trace(m @ m @ m) / 8)
    assert np.allclose(q, np.where(np.eye(8), 2 * m, np.tanh(8**0.5 * m) / 8**0.5))
    assert np.allclose(b, np.block([[m, x.T], [x, np.zeros((4, 4))]]))
    assert np.allclose(r @ (x.T @ x + d), np.eye(8))
    assert all(np.array_equal(a, a.T) for a in (w, m, q, b, r))


def test_the_entries_have_the_stated_variances():
    goe = rm.wigner("G", N)
    for matrix, on_diagonal in [(W, 1), (goe, 2), (H, 1), (Z, 1), (rm.wigner("V", N, w2=5), 5)]:
        variances = 3 * np.mean(abs(rm.draw(matrix, 3, seed=1, draws=40_000)) ** 2, axis=0)
        assert np.allclose(variances, np.where(np.eye(3), on_diagonal, 1), rtol=0.05)
    h, z, adjoint = rm.draw([H, Z, Z.adjoint()], 3, seed=2)
    assert np.array_equal(h, h.conj().T) and h.imag.any() and np.array_equal(adjoint, z.conj().T)


def test_a_seed_fixes_the_draw():
    first, again, other = (rm.draw(M, 5, seed, snr=1) for seed in (3, 3, 4))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_expressions_print_substitute_and_pickle():
    Q = rm.entrywise("tanh(x)", M)
    assert str(M) == "sqrt(snr)*u*u.T + W" and Q.T == Q and sp.latex(X * X.T) == "X X^{T}"
    assert pickle.loads(pickle.dumps(Q)) == Q and Q.free_symbols == {N, snr}
    assert X.subs(ratio, 2).shape == (2 * N, N) and rm.wigner("A", N, rm.ANY).w2 == st.symbols.w2


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rm.wigner("W", 500), "multiple of N"),
        (lambda: rm.iid("X", N**2, N), "multiple of N"),
        (lambda: rm.wigner("W", N, beta=4), "beta is 1"),
        (lambda: rm.wigner("W", N, w2=-1), "variance"),
        (lambda: rm.vector("u", N, prior="flat"), "unknown prior"),
        (lambda: rm.diagonal("D", N, [1, 2], [1, 1]), "add up to 1"),
        (lambda: rm.entrywise("tanh(x)", H), "real matrix"),
        (lambda: rm.draw(M, 5), "value for snr"),
        (lambda: rm.draw(M, 5, snr=-1), "outside the domain"),
        (lambda: rm.draw(M, 5, snr=1, ratio=1), "unknown parameter"),
        (lambda: rm.draw(W + rm.wigner("W", N), 5), "both named W"),
        (lambda: rm.draw(X * X, 5, ratio=1), "do not agree"),
        (lambda: rm.draw((X.T * X).inv(), 6, ratio="1/2"), "singular"),
        (lambda: rm.draw(rm.wigner("A", N, rm.ANY, w2=1), 5), "name its noise"),
        (lambda: rm.draw(W, 10**7), "memory"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(st.InputError, match=words):
        call()
