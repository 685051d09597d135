"""The parameters of the theory. A symbol's assumptions are the first part of every domain it enters."""

import sympy as sp

x = sp.Symbol("x", real=True)
z = sp.Symbol("z")
p = sp.Symbol("p", nonnegative=True)
n = sp.Symbol("n", integer=True, nonnegative=True)

ratio, q_x, q_y = sp.symbols("ratio q_x q_y", positive=True)
snr, strength, a, b = sp.symbols("snr strength a b", nonnegative=True)
alpha = sp.Symbol("alpha", real=True)

w2, w4, fisher, fisher_diagonal, w4_tilde = sp.symbols("w2 w4 fisher fisher_diagonal w4_tilde", positive=True)
g_h = sp.Symbol("g_h", real=True)
NOISE_CONSTANTS = (w4, fisher, fisher_diagonal, g_h, w4_tilde)
x_h3, x2_h2 = sp.symbols("x_h3 x2_h2", real=True)
"""E[x h³] and E[x²h²] for the score h. Only the transformed test for a spiked covariance needs them."""

second_fisher = sp.Symbol("second_fisher", positive=True)
"""G = ∫ g″²/g. Only the likelihood ratio needs it."""

rank, k1, k2 = sp.symbols("rank k1 k2", integer=True, nonnegative=True)
statistic = sp.Symbol("statistic", real=True)
p_lowest, p_highest = sp.symbols("p_lowest p_highest", nonnegative=True)

u = sp.Symbol("u")
"""The parameter of a spectral curve. It is 0 at z = ∞."""
