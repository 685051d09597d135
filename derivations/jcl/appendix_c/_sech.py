"""Sech noise, transformed: the two moments of h(X + shift)/√F_g, which (C.49) and (C.52) confirm."""

from typing import Any

from numpy.random import Generator
from sympy import Expr, cosh, lambdify, pi, sqrt, tanh

import spiketheory as st

from .._notation import F, G, x

sech = st.Noise("sech")
constants = {F: sech.fisher.expr, G: sech.g_h.expr}


def mean(shift: Expr) -> Expr:
    return sqrt(2) * tanh(pi * shift / 4)


def square(shift: Expr) -> Expr:
    return 2 - 1 / cosh(pi * shift / 4) ** 2


cubic = mean(x).diff(x, 3).subs(x, 0) / 6
"""The C₃ of (C.51)."""

_moments = lambdify(x, [mean(x), square(x)])


def shifted(shift: Any, rng: Generator) -> tuple[Any, Any, Any]:
    """A draw of h(X + shift)/√F_g less its mean, with its standard deviation and that mean."""
    first, second = _moments(shift)
    entries = sech.transform(0)(sech.sample(shift.shape, rng) + shift) / sech.fisher() ** 0.5
    return entries - first, (second - first**2) ** 0.5, first
