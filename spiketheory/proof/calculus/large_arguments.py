"""Special functions of a large real argument, as elementary factors and a classical asymptotic series."""

import sympy as sp

from spiketheory.proof.algebra.generators import Undecided


class Remainder(sp.Function):
    """A real function of its last argument t, which has an asymptotic series as t falls to 0."""

    is_real = True

    def coefficient(self, n: int) -> sp.Expr:
        """That of tⁿ."""
        raise NotImplementedError


class _Stirling(Remainder):
    """log Γ(1/t), less Stirling's formula."""

    def coefficient(self, n: int) -> sp.Expr:
        return sp.bernoulli(n + 1) / (n * (n + 1)) if n else sp.S.Zero


class _Mills(Remainder):
    """√π exp(1/t²) erfc(1/t)/t."""

    def coefficient(self, n: int) -> sp.Expr:
        return sp.S.Zero if n % 2 else sp.factorial2(n - 1) / sp.Integer(-2) ** (n // 2)


class _Polygamma(Remainder):
    """(−1)^(m+1) ψ⁽ᵐ⁾(1/t)/tᵐ for its first argument m, and for m = 0 without the logarithm."""

    def coefficient(self, n: int) -> sp.Expr:
        order = n + self.args[0]
        return sp.bernoulli(n) * sp.factorial(order - 1) / sp.factorial(n) if order else sp.S.Zero


class _Airy(Remainder):
    """Ai, or Ai′ if its first argument is 1, over its leading term, at the point where 2u^(3/2)/3 = 1/t."""

    def coefficient(self, n: int) -> sp.Expr:
        own = sp.rf(n + sp.S.Half, 2 * n) / (sp.Integer(-54) ** n * sp.factorial(n))
        return own * sp.Rational(1 + 6 * n, 1 - 6 * n) ** self.args[0]


def at_infinity(call: sp.Function, side: int) -> sp.Expr:
    """The same function, for a last argument that tends to +∞ if `side` is 1, and otherwise to −∞."""
    u = call.args[-1]
    if isinstance(call, sp.atan):
        return side * sp.pi / 2 - sp.atan(1 / u)
    if isinstance(call, sp.erfc):
        return 1 - side + sp.exp(-(u**2)) * _Mills(side / u) / (u * sp.sqrt(sp.pi))
    if isinstance(call, sp.gamma | sp.loggamma) and side > 0:
        logarithm = (u - sp.S.Half) * sp.log(u) - u + sp.log(2 * sp.pi) / 2 + _Stirling(1 / u)
        return sp.exp(logarithm) if isinstance(call, sp.gamma) else logarithm
    if isinstance(call, sp.polygamma) and side > 0 and (m := call.args[0]).is_Integer and m >= 0:
        return (sp.log(u) if m == 0 else 0) - _Polygamma(m, 1 / u) / (-u) ** m
    if isinstance(call, sp.airyai | sp.airyaiprime) and side > 0:
        m, zeta = int(isinstance(call, sp.airyaiprime)), 2 * u ** sp.Rational(3, 2) / 3
        leading = (-sp.sqrt(u)) ** m * sp.exp(-zeta) / (2 * sp.sqrt(sp.pi) * sp.root(u, 4))
        return leading * _Airy(m, 1 / zeta)
    raise Undecided
