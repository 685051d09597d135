"""SRN's letters."""

from sympy import sqrt

import spiketheory as st

a, b, q_x, q_y = st.Additive().symbols("a", "b", "q_x", "q_y")
p_x, p_y, q = 1 / q_x, 1 / q_y, q_x + q_y
c2 = a**2 + b**2
a_crit2, b_crit2, c_crit2 = (sqrt(ratio) * (1 + sqrt(ratio)) for ratio in (q_x, q_y, q))  # (21), (23), (25)
