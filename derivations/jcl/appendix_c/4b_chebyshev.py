"""JCL Appendix C.4: three facts on Chebyshev polynomials.

With x = w + 1/w, T_ℓ(x/2) is (wˡ + w⁻ˡ)/2. That turns each into a statement on powers of w.
"""

from sympy import Integral, KroneckerDelta, Sum, chebyshevt, log, oo, pi, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Tau

from .._notation import ell, far, x
from .._notation import resolvent_function as f
from ._resolvents import geometric, n

w, t = symbols("w t", positive=True)
C, point = symbols("C_ell xi", real=True)  # x itself is bound in τ_ℓ
powers = (w**ell + w**-ell) / 2
expansion = Sum(C * chebyshevt(n, point / 2), (n, 0, oo))
halves = [Sum(step**ell * Tau(f, ell), (ell, 1, oo)) for step in (w, 1 / w)]
summed = st.chebyshev.tau(f, 0) + sum(half.xreplace(geometric(half)) for half in halves)
generating = log(1 / sqrt(1 - 2 * t * x + t**2))

facts = [
    Claim(
        "jcl:C.137",
        "The expansion of every f̃ = 1/(y − x), with C₀ = τ₀ and the other C_ℓ = 2τ_ℓ",
        printed=expansion,
        let={expansion: summed, C: (2 - KroneckerDelta(n, 0)) * Tau(f, n), point: w + 1 / w},
        derived=f.subs(x, point),
        quadrature=Tau(f, 0) + 2 * Sum(Tau(f, ell) * chebyshevt(ell, point / 2), (ell, 1, oo)),
        where=[far, w > 1, w < 2],
    ),
    *(
        Claim(
            "jcl:C.138",
            f"Orthogonality, on [−{end}, {end}]",
            printed=C / 2,
            derived=C * (powers**2).expand().as_independent(w)[0],
            quadrature=C / pi * Integral(chebyshevt(ell, x / end) ** 2 / sqrt(end**2 - x**2), (x, -end, end)),
        )
        for end in (2, 1)
    ),
    Claim(
        "jcl:C.140",
        "The generating function is two logarithmic series, for x > 1 and a small t",
        printed=generating,
        let={x: (w + 1 / w) / 2},
        derived=-(log(1 - t * w) + log(1 - t / w)) / 2,
        quadrature=Sum(t**ell / ell * chebyshevt(ell, x), (ell, 1, oo)),
        where=[w > 1, 4 * t * w < 1],
    ),
    Claim(
        "jcl:C.140",
        "Its coefficients on [−1, 1]",
        printed=t**ell / ell,
        derived=2 * st.chebyshev.tau(generating.subs(x, x / 2).expand(force=True), ell),
        quadrature=2 * Tau(generating.subs(x, x / 2), ell),
        where=[t < 1],
    ),
]
