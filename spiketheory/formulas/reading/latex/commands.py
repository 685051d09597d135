"""What the commands of LaTeX mean."""

from spiketheory.formulas.reading.vocabulary import GREEK_NAMES


def _commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


SPACES = _commands(", ; : ! thinspace medspace thickspace enspace") | {" ", "\\ ", "~"}
WIDE_SPACES = _commands("quad qquad")
IGNORED = _commands("displaystyle textstyle limits nolimits nonumber notag [ ] ( ) hfill allowbreak") | {
    "$",
    "$$",
    "&",
}
IGNORED_WITH_ARGUMENT = _commands("label tag hspace phantom hphantom vphantom color")
SIZES = {f"\\{size}{side}": side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")}
SIZES |= {"\\left": "l", "\\right": "r", "\\mleft": "l", "\\mright": "r"}
"""Each with the side of the bracket that follows it, if it tells."""

SIGNS = {
    **dict.fromkeys(_commands("le leq leqslant"), "<="),
    **dict.fromkeys(_commands("ge geq geqslant"), ">="),
    **dict.fromkeys(_commands("ne neq"), "!="),
    **dict.fromkeys(_commands("cdot times ast"), "*"),
    **dict.fromkeys(_commands("to rightarrow longrightarrow"), "->"),
    **dict.fromkeys(_commands("coloneqq coloneq triangleq"), ":="),
    "\\eqqcolon": "=:",
    "\\equiv": "≡",
    "\\lt": "<",
    "\\gt": ">",
    "\\div": "/",
    "\\{": "{",
    "\\}": "}",
    "\\lbrace": "{",
    "\\rbrace": "}",
    "\\lbrack": "[",
    "\\rbrack": "]",
    "\\vert": "|",
    "\\lvert": "⟦",
    "\\rvert": "⟧",
    "\\lfloor": "⌊",
    "\\rfloor": "⌋",
    "\\lceil": "⌈",
    "\\rceil": "⌉",
    ";": ",",
    **{sign: sign for sign in "+-*/=<>()[],|!"},
}
TYPED = {
    "\\infty": "oo",
    "\\in": "in",
    "\\notin": "not in",
    "\\land": "and",
    "\\lor": "or",
    "\\forall": "for",
    "\\Re": "re",
    "\\Im": "im",
}

LETTERS = {f"\\{name}": name for name in GREEK_NAMES} | {"\\Pi": "Pi_", "E": "E_", "I": "I_"}
"""E and I are symbols in LaTeX, and get names that are not the constants'."""

ONE_SIDED = {"\\downarrow": "+", "\\searrow": "+", "\\uparrow": "-", "\\nearrow": "-"}
"""The arrows of a limit, each with the side from which it comes."""

FRACTIONS = _commands("frac dfrac tfrac cfrac")
BINOMIALS = _commands("binom dbinom tbinom")
UPRIGHT = _commands("text textrm mathrm operatorname mathop mbox textup")
BOLD = _commands("mathbf boldsymbol bm vec pmb textbf")
STYLES = {"\\mathcal": "cal", "\\mathfrak": "frak", "\\mathscr": "scr", "\\mathsf": "sf", "\\mathit": ""}
STYLES |= {"\\hat": "hat", "\\widehat": "hat", "\\tilde": "tilde", "\\widetilde": "tilde", "\\check": "check"}
STYLES |= {"\\bar": "bar", "\\overline": "bar", "\\underline": "under", "\\dot": "dot", "\\breve": "breve"}
"""Each makes another symbol of a letter, and adds this to its name."""

ARGUMENTS = dict.fromkeys(FRACTIONS | BINOMIALS, 2)
ARGUMENTS |= dict.fromkeys({*UPRIGHT, *STYLES, "\\sqrt", "\\mathbb"}, 1)
"""How many each takes. With them, it is one script even without braces, as in ``x^\\frac12``."""

SUBSCRIPT_SIGNS = {"+": "plus", "-": "minus", "*": "star", "'": "prime", "/": "over", ".": "point", ",": "_"}
SUBSCRIPT_SIGNS |= {"<": "less", ">": "greater", "=": "equal", "^": "power", "_": "sub", "|": "bar"}
SUBSCRIPT_SIGNS |= {"(": "open", ")": "close", "\\ast": "star", "\\prime": "prime"}
"""How each is spelled in a symbol's name, so that two subscripts that differ give two names."""

SETS = {"R": "real", "C": "complex", "Z": "integer", "N": "natural"}
OPERATORS = {"\\sum": "Sum", "\\prod": "Product", "\\int": "Integral", "\\lim": "Limit"}
MATRICES = ("pmatrix", "bmatrix", "matrix", "smallmatrix", "vmatrix")
LINES = (
    "aligned",
    "split",
    "gathered",
    "multlined",
    "align",
    "gather",
    "multline",
    "equation",
    "eqnarray",
    "displaymath",
    "flalign",
)

CAUSES = {
    **dict.fromkeys(
        BOLD | _commands("| Vert lVert langle top"),
        "vectors and matrices are read only with their entries written out",
    ),
    **dict.fromkeys(
        _commands("approx sim simeq propto lesssim gtrsim ll gg prec asymp"), "it is no exact relation"
    ),
    **dict.fromkeys(_commands("dots cdots ldots"), "the terms that it stands for are not written"),
    **dict.fromkeys(_commands("pm mp"), "it stands for two formulas: write each"),
    "\\oint": "its contour is not written",
}
"""Why some common commands are not read."""
