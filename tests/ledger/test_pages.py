"""What a report shows as printed is what was checked: the page's LaTeX, once read, equals the claim."""

import re

import pytest
import sympy as sp

import spiketheory as st
from spiketheory.ledger.sources import sources_of

CLOSED_FORMS = """
    jcl:1.7 jcl:1.8 jcl:2.2 jcl:2.4 jcl:Sec2.2-wigner-outlier jcl:Sec2.2-rect-outlier jcl:Thm3.3-eigenvalue
    jcl:Thm3.3-overlap jcl:Thm3.4-eigenvalue jcl:Thm3.4-overlap jcl:Thm3.5-alpha jcl:Thm3.5-lambda-g
    jcl:Thm3.5-eigenvalue jcl:4.2 jcl:4.3 jcl:4.5 jcl:4.6 jcl:4.7 jcl:4.8 jcl:Sec4.1-gaussian-error jcl:4.9
    jcl:4.10 jcl:4.11 jcl:4.13 jcl:Thm4.2-error jcl:4.15 jcl:4.16 jcl:4.18 jcl:4.19 jcl:4.20 jcl:4.23 jcl:4.24
    jcl:Thm4.6-error jcl:4.26 jcl:4.28 jcl:4.29 jcl:4.30 jcl:4.31 jcl:4.32 jcl:Thm5.2-phi jcl:Thm5.5-phi
    srn:20 srn:21 srn:22 srn:23 srn:24 srn:25 srn:26 srn:36 srn:37 srn:38 srn:39 srn:41 srn:42 srn:43 srn:44
    srn:47 srn:48 srn:49 srn:50 srn:51 srn:52 srn:53 srn:54
""".split()  # noqa: SIM905
ERRATA = """
    jcl:Thm3.5-overlap jcl:4.21 jcl:Thm5.3-phi jcl:Thm5.6-phi jcl:A.3 jcl:A.15 jcl:A.1.4-general-error
    jcl:A.2.1-ga jcl:B.1 jcl:B.2 srn:B1 srn:B2
""".split()  # noqa: SIM905

# Notation that only the prose explains. A statistic is entered as the term of one eigenvalue x.
SPELLINGS = {
    r"\\(begin|end)\{aligned\}|\\quad": " ",
    r"\\mathbf\{1\}_\{[^}]*\}\(x\) dx": "",
    r"G\^H": "G_H",
    r"\(\\lambda_g\)_\\ell": r"\\lambda_g",
    r"(?<=lambda)_(\\ell|i)|(?<=gamma)_\\ell": " ",
    r"\\mathbb\{P\}\(k=(\d)\)": r"p_\1",
    r"(\\tilde\{Y\} ?\\tilde\{Y\}|Y ?Y)\^T|\\widetilde\{M\}|(?<=\\sqrt\{\\omega\})M|(?<=Tr \} )M": " x",
    r"\\det|\\text\{Tr ?\}|(?<=[) ])I(?= -)": " ",
}
POINT = {  # by the claims' names and the page's
    ("snr", "lambda", "omega"): "3/7",
    ("ratio", "d_0"): "5/11",
    ("fisher", "F_g"): "13/10",
    ("fisher_diagonal", "F_g_d"): "17/10",
    ("g_h", "G_H"): "4/5",
    ("w2", "w_2"): "6/5",
    ("w4", "w_4"): "11/5",
    ("w4_tilde", "wtilde_4"): "19/10",
    ("rank", "k"): "3",
    ("k1", "k_1"): "1",
    ("k2", "k_2"): "4",
    ("p_lowest", "p_0"): "1/5",
    ("p_highest", "p_4"): "1/7",
    ("statistic", "L_omega"): "9/7",
    ("q_x", "q_X"): "2/3",
    ("q_y", "q_Y"): "7/4",
    ("x",): "2/7",
    ("z",): "-19/4",
    ("a",): "23/10",
    ("b",): "31/10",
    ("gamma",): "2/9",
    ("M", "N"): "1",
}
VALUES = {name: sp.Rational(value).evalf(40) for names, value in POINT.items() for name in names}
VALUES["e"] = sp.E
DEFINED = {  # as the papers define them
    "d_minus": r"(1 - \sqrt{d_0})^2",
    "d_plus": r"(1 + \sqrt{d_0})^2",
    "p_X": "1/q_X",
    "p_Y": "1/q_Y",
    "c": r"\sqrt{a^2 + b^2}",
    "a_crit": r"\sqrt{q_X + \sqrt{q_X}}",
    "b_crit": r"\sqrt{q_Y + \sqrt{q_Y}}",
    "c_crit": r"\sqrt{q_X + q_Y + \sqrt{q_X + q_Y}}",
    "theta_crit": r"\sqrt{q_Y(q_X + \sqrt{q_X})}",
    "t_alpha": r"\sqrt{p_X}a^2b^2 + a^2b^2 - \theta_{\text{crit}}^2",
    "t_beta": r"\sqrt{p_X}\theta_{\text{crit}}^2 + a^2b^2 - \theta_{\text{crit}}^2",
}
FROM_OTHER_ROWS = {
    "jcl:4.8": {"V_0": "jcl:4.6"},
    "jcl:4.13": {"m_0": "jcl:4.10", "V_0": "jcl:4.11"},
    "jcl:Thm4.2-error": {"V_0": "jcl:4.11"},
    "jcl:4.18": {"m_0": "jcl:4.20"},
    "jcl:Thm4.6-error": {"Vtilde_0": "jcl:4.24"},
    "jcl:4.29": {"mtilde_0": "jcl:4.28"},
    "jcl:4.31": {"m_0": "jcl:4.10", "V_0": "jcl:4.11"},
    "jcl:4.32": {"V_0": "jcl:4.11"},
    "srn:50": {"lambda_plus": "srn:47"},
}
OWN_VALUES = {
    "jcl:4.21": {"lambda": sp.Rational(1, 9)},
    "jcl:Thm5.6-phi": {"lambda": sp.Rational(1, 9)},
    "jcl:Thm3.5-overlap": {"lambda_g": sp.Integer(2)},
    "jcl:Thm3.5-eigenvalue": {"lambda_g": sp.Integer(2)},
    "jcl:A.2.1-ga": {"a": sp.Rational(3, 5)},
    "srn:20": {
        "lambda_plus": (1 + sp.sqrt(VALUES["q_x"])) ** 2,
        "lambda_minus": (1 - sp.sqrt(VALUES["q_x"])) ** 2,
    },
}


def claims_and_displays(row):
    (source,) = sources_of(row)
    contents = source.contents()
    return contents.rows[row], contents.displays[row]


def value(expr, row):
    known = VALUES | OWN_VALUES.get(row, {})
    point = {}
    for symbol in expr.free_symbols:
        if symbol.name in known:
            point[symbol] = known[symbol.name]
        elif symbol.name in DEFINED:
            point[symbol] = value(st.parse(DEFINED[symbol.name]), row)
        elif other := FROM_OTHER_ROWS.get(row, {}).get(symbol.name):
            point[symbol] = members(claims_and_displays(other)[1], other)[-1]
    return expr.xreplace(point).evalf(30)


def members(displays, row):
    """The values of those sides of the displays' relations that are numbers at the point."""
    found = []
    for text in displays:
        for pattern, spelling in SPELLINGS.items():
            text = re.sub(pattern, spelling, text)
        if "cases" in text:
            sides = [text[text.index(r"\begin{cases}") :]]
        else:
            sides = re.split(r":?=|[<>]|\\(?:rightarrow|approx|geq?|gtrsim)\b", re.sub(r"&|\\\\", " ", text))
        for side in sides:
            try:
                found.append(value(st.parse(rf"\left({side}\right)"), row))
            except st.InputError:  # such as the left side |u·v|², which names what the right side gives
                continue
    return [number for number in found if isinstance(number, sp.Expr) and number.is_number]


def is_on_page(claim, displays):
    own = OWN_VALUES.get(claim.id, {})
    shorthand = {symbol: meaning for symbol, meaning in claim.let.items() if str(symbol) not in own}
    if not isinstance(claim.shown, sp.Expr) or claim.shown.has(sp.Integral) or claim.shown.is_number:
        return False
    entered = value(claim.shown.xreplace(shorthand), claim.id)
    return entered.is_number and any(abs(entered - side) < 1e-25 for side in members(displays, claim.id))


@pytest.mark.parametrize("row", CLOSED_FORMS)
def test_a_closed_form_is_entered_as_the_page_has_it(row):
    claims, displays = claims_and_displays(row)
    assert any(is_on_page(claim, displays) for claim in claims)


@pytest.mark.parametrize("row", ERRATA)
def test_an_erratum_refutes_the_page_and_checks_the_correction_that_it_shows(row):
    claims, displays = claims_and_displays(row)
    (claim,) = (claim for claim in claims if claim.erratum)
    corrected = [claim.erratum.corrected(display) for display in displays]
    assert is_on_page(claim, displays) and is_on_page(claim.corrected(), corrected)
    assert not is_on_page(claim.corrected(), displays)
