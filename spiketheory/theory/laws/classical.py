"""The laws that have a name. The catalogue lists each class here that sets one."""

from typing import Any

from spiketheory.formulas.formula import Formula
from spiketheory.theory import curve
from spiketheory.theory.laws.float_forms import with_float_form
from spiketheory.theory.laws.law import GramLaw, Law
from spiketheory.theory.symbols import q_x, q_y, ratio


class Semicircle(Law):
    """The spectrum of a Wigner matrix, on [−2, 2].

    Examples
    --------
    >>> Semicircle().stieltjes.exact(z=-3)
    (3 - sqrt(5))/2
    """

    name, curve = "semicircle", curve.SEMICIRCLE
    sources = {"": "JCL (2.2)", "stieltjes": "JCL (B.1)", "cauchy": "JCL (B.1)"}


class _ClassicalGramLaw(GramLaw):
    curve: curve.Curve

    def formula(self, name: str, *arguments: Any, **options: Any) -> Formula:
        return with_float_form(super().formula(name, *arguments, **options), self.curve)


class MarchenkoPastur(_ClassicalGramLaw):
    """The spectrum of a sample covariance of white noise, at `ratio` = dimension / samples > 0.

    Above a ratio of 1 it has an atom at 0.

    Examples
    --------
    >>> MarchenkoPastur(ratio=2).cdf(x=[0, 0.1, 1])
    array([0.5       , 0.5       , 0.65915494])
    """

    name, curve, parameters = "marchenko_pastur", curve.MARCHENKO_PASTUR, (ratio,)
    sources = {"": "JCL (2.4)", "stieltjes": "JCL (B.2)", "cauchy": "SRN (20)", "d_transform": "SRN (29)"}


class CrossCovariance(_ClassicalGramLaw):
    """The N_X eigenvalues of C Cᵀ, for C = XᵀY/T of white noise, at `q_x` = N_X/T and `q_y` = N_Y/T.

    Examples
    --------
    >>> CrossCovariance(q_x=1, q_y=1).upper_edge.exact()
    27/4
    """

    name, curve, parameters = "cross_covariance", curve.CROSS_COVARIANCE, (q_x, q_y)
    sources = {"": "SRN (35)–(39)", "d_transform": "SRN (34)"}


class Wachter(_ClassicalGramLaw):
    """The N_X squared canonical correlations of white noise, at `q_x` = N_X/T and `q_y` = N_Y/T.

    It needs q_x + q_y < 1, and has an atom at 0 if q_x > q_y.

    Examples
    --------
    >>> Wachter(q_x="1/5", q_y="1/2").upper_edge.exact()
    9/10
    """

    name, curve, parameters, conditions = "wachter", curve.WACHTER, (q_x, q_y), (q_x + q_y < 1,)
    sources = {"": "Wachter, Ann. Statist. 8 (1980)"}
