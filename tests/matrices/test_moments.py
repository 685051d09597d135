"""Exact moments, against every outcome of a small matrix, against draws, and against one another."""

import pickle
import time
from itertools import product

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as some

import spiketheory as st
from spiketheory import matrices as rm

N, snr, ratio, w2, w4 = rm.N, st.symbols.snr, st.symbols.ratio, st.symbols.w2, st.symbols.w4
Tr, theta = sp.Trace, sp.Symbol("theta", positive=True)
u, v = rm.vector("u", N), rm.vector("v", N)
W = rm.wigner("W", N, rm.ANY)
M = W + theta * u * u.T

SKEWED = "bernoulli(p=1/5)"
COIN, SIGN = [(2.0, 0.2), (-0.5, 0.8)], [(1.0, 0.5), (-1.0, 0.5)]


def every(laws):
    """All the outcomes of some independent variables, in rows, and their chances."""
    table = np.array(list(product(*laws)))
    return table[:, :, 0], table[:, :, 1].prod(axis=1)


def hermitian(n, above, diagonal):
    matrix = np.zeros((len(above), n, n), above.dtype)
    matrix[:, *np.triu_indices(n, 1)] = above
    matrix += matrix.conj().swapaxes(1, 2)
    matrix[:, *np.diag_indices(n)] = diagonal
    return matrix / np.sqrt(n)


def trace(stack):
    return np.trace(stack, axis1=1, axis2=2)


def agree(expressions, outcomes, chances, n):
    """Every mean, and the covariance of the first with each."""
    for expression, values in zip(expressions, outcomes, strict=True):
        assert np.isclose(complex(rm.mean(expression).exact(N=n)), chances @ values, 1e-11), expression
        covariance = chances @ (outcomes[0] * values) - (chances @ outcomes[0]) * (chances @ values)
        counted = rm.covariance(expressions[0], expression).exact(N=n)
        assert np.isclose(complex(counted), covariance, 1e-11), expression


@pytest.mark.parametrize("n", [2, 3])
def test_a_spiked_wigner_matrix_and_a_polynomial_of_its_entries_match_brute_force(n):
    pairs = n * (n - 1) // 2
    x, chances = every([COIN] * (pairs + n) + [SIGN] * n)
    spike = x[:, -n:, None] / np.sqrt(n)
    m = hermitian(n, x[:, :pairs], 3**0.5 * x[:, pairs:-n]) + 2 * spike @ spike.swapaxes(1, 2)
    q = np.where(np.eye(n), m**3 * n, (n * m**2 + n**0.5 * m) / n**0.5)
    A = rm.wigner("A", N, SKEWED, w2=3) + 2 * u * u.T
    Q, power = rm.entrywise("x^2 + x", A, diagonal="x^3"), np.linalg.matrix_power
    expressions = [Tr(A**2), Tr(A**7), u.T * A**3 * u, Tr(A) ** 2 * Tr(A**3), Tr(Q * A)]
    along = trace(spike.swapaxes(1, 2) @ power(m, 3) @ spike)
    outcomes = [trace(m @ m), trace(power(m, 7)), along, trace(m) ** 2 * trace(power(m, 3)), trace(q @ m)]
    agree(expressions, outcomes, chances, n)


def test_complex_matrices_match_brute_force():
    x, chances = every([COIN] * 12)
    z = (x[:, :5] + 1j * x[:, 5:10]) / 2**0.5
    h, g = hermitian(2, z[:, :1], x[:, 10:]), z[:, 1:].reshape(-1, 2, 2) / 2**0.5
    ht, gh = h.swapaxes(1, 2), g.conj().swapaxes(1, 2)
    H, G = rm.wigner("H", N, SKEWED, beta=2), rm.iid("G", N, N, SKEWED, beta=2)
    expressions = [
        Tr(H**3),
        Tr(H**2 * H.T * H),
        Tr((G * G.adjoint() + H) ** 2 * H),
        Tr(G**3 * (sp.I * H).adjoint() ** 2),
    ]
    gram = g @ gh + h
    outcomes = [trace(h @ h @ h), trace(h @ h @ ht @ h), trace(gram @ gram @ h), -trace(g @ g @ g @ h @ h)]
    agree(expressions, outcomes, chances, 2)


def test_blocks_diagonals_and_a_spiked_covariance_match_brute_force():
    x, chances = every([COIN] * 10 + [SIGN] * 2)
    w, d = hermitian(3, x[:, :3], x[:, 3:6]) * 1.5**0.5, np.diag([1.0, 2, 2])
    g, spike = x[:, 6:10].reshape(-1, 2, 2) / 2**0.5, x[:, 10:, None] / 2**0.5
    y = g + spike @ spike.swapaxes(1, 2) @ g
    b = w @ d + np.pad(y, [(0, 0), (0, 1), (1, 0)])
    q = (2**0.5 * y) ** 2 / 2**0.5
    Y, Zero = (sp.Identity(N) + u * u.T) * rm.iid("G", N, N, SKEWED), sp.ZeroMatrix
    corner = sp.BlockMatrix([[Zero(N, N / 2), Y], [Zero(N / 2, N / 2), Zero(N / 2, N)]])
    B = rm.wigner("V", 3 * N / 2, SKEWED) * rm.diagonal("D", 3 * N / 2, [1, 2], ["1/3", "2/3"]) + corner
    expressions = [Tr(B), Tr(B**2 * B.T), Tr(rm.entrywise("x^2", Y) * Y.T)]
    agree(expressions, [trace(b), trace(b @ b @ b.swapaxes(1, 2)), trace(q @ y.swapaxes(1, 2))], chances, 2)


@pytest.mark.parametrize("prior", ["spherical", "sparse(1/2)", "positive"])
def test_other_vectors_match_draws(prior):
    a, g = rm.vector("a", N, prior), rm.iid("g", N, 1, "gumbel")
    A = rm.wigner("A", N, "gumbel", w2=4) + rm.diagonal("D", N, [0, 2]) * a * a.T
    forms = [Tr(a.T * A**3 * a), Tr(a.T * A * g * g.T * a), Tr(A**2)]
    draws = rm.draw(forms, 4, seed=0, draws=100_000)
    observed = [*draws, (draws[2] - draws[2].mean()) ** 2]
    for exact, values in zip(
        [*map(rm.mean, forms), rm.covariance(forms[2], forms[2])], observed, strict=True
    ):
        assert abs(exact(N=4) - values.mean()) < 4.5 * values.std() / len(values) ** 0.5 < 0.12 * exact(N=4)


def test_the_classical_values():
    goe, gue = rm.wigner("G", N), rm.wigner("G", N, beta=2)
    assert rm.mean(Tr(goe**6)).expr == 5 * N + 22 + 52 / N + 41 / N**2
    assert rm.mean(Tr(gue**8)).expr == 14 * N + 70 / N + 21 / N**3  # Harer and Zagier
    X = rm.iid("X", ratio * N, N)
    assert rm.mean(Tr((X * X.T) ** 2)).exact(N=6, ratio="1/2") == sp.Rational(3 * 6 * (3 + 6 + 1), 6**2)
    assert rm.limit(Tr(W**30) / N).expr == sp.catalan(15)
    assert rm.limit(Tr(M**4) - 2 * N).expr == w4 + 4 * w2 - 6 + 4 * theta**2 + theta**4


LETTERS = [M, u * v.T, rm.iid("X", N, N, rm.ANY), rm.entrywise("x^2 + x - 1", M), rm.diagonal("D", N, [1, 3])]
WORDS = some.lists(some.sampled_from([*LETTERS, LETTERS[2].T]), min_size=1, max_size=3).map(
    lambda letters: Tr(sp.MatMul(*letters))
)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(WORDS, WORDS.filter(lambda word: not word.has(LETTERS[3])))
def test_a_limit_that_skips_patterns_is_the_limit_of_the_exact_value(first, second):
    exact = sp.expand(rm.mean(first * second).expr)
    growing = sp.Add(*(t for t in sp.Add.make_args(exact) if t.as_coeff_exponent(N)[1] > 0))
    assert sp.expand(rm.limit(first * second - growing).expr - exact.coeff(N, 0)) == 0
    whole = sp.expand(rm.covariance(first, second).expr)
    assert sp.expand(rm.limit(rm.covariance(first, second)).expr - whole.coeff(N, 0)) == 0


def test_limits_after_a_smooth_function_match_draws():
    A = rm.wigner("A", N, "sech") + 2 * u * u.T
    Y = (sp.Identity(N) + u * u.T) * rm.iid("X", N, N, "logistic")
    for Q in (rm.entrywise("tanh(x)", A), rm.score_transform(A), rm.score_transform(Y, "1/2")):
        centred = Tr(Q * Q.T) - N * rm.limit(Tr(Q * Q.T) / N).expr
        values = rm.draw(centred, 100, seed=0, draws=300)
        assert values.mean() == pytest.approx(rm.limit(centred)(), rel=0.1)
        assert values.var() == pytest.approx(rm.limit(rm.covariance(centred, centred))(), rel=0.3)


def test_a_scaled_covariance_has_a_limit_where_it_has_no_exact_value():
    Q = rm.score_transform(M)
    spread = rm.covariance(u.T * Q * u, u.T * Q * u)
    assert rm.limit(N * spread).expr == 2 and str(spread).startswith("covariance(")
    with pytest.raises(st.InputError, match=r"take rm\.limit"):
        spread(N=10, theta=1, w2=1)


def test_the_results_are_formulas():
    heavy = rm.mean(Tr(rm.wigner("T", N, "student_t(nu=nu)") ** 4))
    assert heavy(N=[1, 1], nu=[5, 8]).tolist() == [9, 4.5]
    with pytest.raises(st.DomainError):
        heavy(N=1, nu=4)
    variance = pickle.loads(pickle.dumps(rm.covariance(Tr(M), Tr(M))))
    assert variance(N=5, w2=3, theta=1) == 3 and variance.parameters == ("N", "theta", "w2")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rm.mean(Tr(M**40)), "out of reach"),
        (lambda: rm.mean(Tr((u * u.T + v * v.T) ** 10**6)), "out of reach"),
        (lambda: rm.covariance(Tr(M**10), Tr(M**10)), "out of reach"),
        (lambda: rm.limit(Tr(W**30) - sp.catalan(15) * N), "out of reach"),
        (lambda: rm.mean(M), "take its Trace"),
        (lambda: rm.mean("Tr(W)"), "expected an expression"),
        (lambda: rm.mean(Tr(W.inv())), "not a polynomial"),
        (lambda: rm.mean(1 / Tr(W)), "not a polynomial"),
        (lambda: rm.limit(Tr(W**4)), r"grows like 2\*N"),
        (lambda: rm.limit(Tr(rm.wigner("T", N, "student_t(nu=3)") ** 4) / N), "infinite|undefined|diverge"),
        (lambda: rm.mean(Tr(rm.entrywise("tanh(x)", M))), r"take rm\.limit"),
        (lambda: rm.limit(Tr(rm.entrywise("abs(x)", M))), "smooth"),
        (lambda: rm.limit(Tr(rm.entrywise("tanh(x)", W * W))), "not of that form"),
        (lambda: rm.limit(Tr(rm.entrywise("tanh(x)", W + sp.sqrt(N) * u * u.T))), "not of that form"),
    ],
)
def test_what_cannot_be_counted_is_refused_at_once(call, words):
    start = time.process_time()
    with pytest.raises(st.InputError, match=words):
        call()
    assert time.process_time() - start < 2
