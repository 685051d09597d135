"""The laws of the largest eigenvalue."""

import sympy as sp

from spiketheory.numerics import fredholm as special
from spiketheory.theory.family import Family, quantity
from spiketheory.theory.symbols import p, x

beta = sp.Symbol("beta", integer=True, positive=True)


class TracyWidom(Family):
    """The limit of the centred, scaled top eigenvalue: `beta` is 1 for real, 2 for complex, 4 for quaternion.

    At `beta` = 4 the scaling is Bornemann's, with mean −2.306884893241. Both tails are right to 1e-13
    relative. `evalf` gives up to 60 digits, with an estimated error, so there is no `ball`.

    Examples
    --------
    >>> TracyWidom(beta=1).sf(x=[0.9793, 20])
    array([5.00011166e-02, 1.87590610e-28])
    """

    name, parameters = "tracy_widom", (beta,)
    conditions = (sp.Eq(beta, 1) | sp.Eq(beta, 2) | sp.Eq(beta, 4),)
    sources = {"": "Tracy and Widom, as Fredholm determinants"}

    @quantity(x)
    def pdf(self) -> sp.Expr:
        """The density."""
        return special.tracy_widom_pdf(x, beta)

    @quantity(x)
    def cdf(self) -> sp.Expr:
        """The mass below x."""
        return special.tracy_widom_cdf(x, beta)

    @quantity(x)
    def sf(self) -> sp.Expr:
        """The mass above x."""
        return special.tracy_widom_sf(x, beta)

    @quantity(p)
    def ppf(self) -> tuple[sp.Basic, ...]:
        """The quantile: infinite at p = 0 and p = 1."""
        return sp.Piecewise(
            (-sp.oo, p <= 0), (special.tracy_widom_ppf(p, beta), p < 1), (sp.oo, True)
        ), p <= 1
