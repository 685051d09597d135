"""What quantities, parameters and noises are called in print.

A label is text with TeX between dollar signs, which LaTeX, Markdown and Matplotlib can all set. A dollar sign
that is meant as such has a backslash before it.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import takewhile

import sympy as sp

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.notation import LETTERS, latex
from spiketheory.noise.density import Noise

_PATH = r"\w+(\.\w+)+((?<=\.overlap)\(\w+\)|(?<=\.threshold)\(\w+\))?"

_WORDS = {
    "spiked_wigner": "spiked Wigner",
    "marchenko_pastur": "Marchenko–Pastur",
    "tracy_widom": "Tracy–Widom",
    "wachter": "Wachter",
    "additive": "additive model",
    "latent": "latent model",
    "cca": "CCA",
    "lss": "linear statistic",
    "pdf": "density",
    "cdf": "distribution function",
    "sf": "upper tail",
    "ppf": "quantile",
    "cauchy": "Cauchy transform",
    "inverse_cauchy": "inverse Cauchy transform",
    "stieltjes": "Stieltjes transform",
    "r_transform": "$R$-transform",
    "s_transform": "$S$-transform",
    "d_transform": "$D$-transform",
    "overlap_x": "overlap in $X$",
    "overlap_y": "overlap in $Y$",
    "effective_snr": "effective SNR",
    "snr_for_error": "SNR for the error",
    "snr_for_overlap": "SNR for the overlap",
    "samples_for_error": "samples for the error",
    "samples_for_overlap": "samples for the overlap",
    "optimal_alpha": r"optimal $\alpha$",
    "best_alpha": r"best $\alpha$",
    "function": r"test function $\varphi$",
    "w4": "$w_{4}$",
    **{name: f"${LETTERS[name]}$" for name in ("fisher", "g_h", "w4_tilde", "second_fisher")},
    "noise_diagonal": "diagonal noise",
    "dimension_x": "dimension of $X$",
    "dimension_y": "dimension of $Y$",
    "p_lowest": r"$p_{\min}$",
    "p_highest": r"$p_{\max}$",
    "x_h3": "$E[xh^{3}]$",
    "x2_h2": "$E[x^{2}h^{2}]$",
}
"""The parts of names that are more than their own words."""

_DOLLAR = re.compile(r"(?<!\\)\$")


def literal(text: str) -> str:
    """The label that shows a text as it is."""
    return re.sub(r"\\+(?=\$|$)", lambda slashes: f"{slashes[0]} ", text).replace("$", r"\$")


def capitalised(label: str) -> str:
    """With a capital first letter, unless it opens with mathematics."""
    return label[:1].upper() + label[1:]


def _words(name: str) -> str:
    if call := re.fullmatch(r"(overlap|threshold)\((\w+)\)", name):  # those of a model that a user typed
        return f"{call[1]} {'with' if call[1] == 'overlap' else 'in'} {letter(call[2])}"
    return _WORDS.get(name, name.replace("_", " "))


def _path(steps: Sequence[str]) -> str:
    return ", ".join(map(_words, steps)).replace("transformed, test", "transformed test")


@cache
def letter(name: str) -> str:
    """A parameter as the papers write it, or else in words."""
    tex = LETTERS.get(name) or latex(sp.Symbol(name))
    return _words(name) if name in _WORDS or re.search(r"(?<![\\a-z])[a-z]{3}", tex) else f"${tex}$"


def joined(*labels: str, separator: str = ": ") -> str:
    """Those of the labels that are not empty."""
    return separator.join(filter(None, labels))


def named_noise(subject: str, noise: str) -> str:
    """Such as "noise: Gumbel", or "noise ∝ exp(−x⁴)"."""
    return joined(subject, noise, separator=" " if noise.startswith(r"$\propto") else ": ")


class Labels:
    """The labels of a table or a plot. What its formulas' names share is said once, in the `title`.

    `chosen` overrides them, by the name of a formula, a parameter or a noise, or by ``title`` or ``ylabel``.
    """

    def __init__(
        self,
        formulas: Mapping[str, Formula],
        parameters: Iterable[str],
        noises: Iterable[Noise],
        chosen: Mapping[str, str] | None = None,
    ):
        self.noises = {noise.name: noise for noise in noises}
        self.chosen = _checked(chosen or {}, [*formulas, *parameters, *self.noises, "title", "ylabel"])
        paths = {name: name.split(".") for name in formulas if re.fullmatch(_PATH, name, re.ASCII)}
        self._paths = paths
        alike = list(paths.values()) if len(paths) == len(formulas) else []
        levels = zip(*(path[:-1] for path in alike), strict=False)
        shared = [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]
        ends = {path[-1] for path in alike}
        self.model = _path(shared[shared[:1] == ["model"] :])  # a typed model's default name says nothing
        """What all the formulas are about, such as "spiked mean, transformed"."""
        self.quantity = _words(ends.pop()) if len(ends) == 1 else ""
        """What they all give, such as "threshold"."""

        rests = {name: path[len(shared) : -1] for name, path in paths.items()}
        contrasts = any(rest[:1] == ["transformed"] for rest in rests.values())
        self._own = {name: _whole(f) for name, f in formulas.items() if name not in paths}
        for name, rest in rests.items():
            is_plain = contrasts and rest in ([], ["test"])
            method = " ".join(["plain", *rest]) if is_plain else _path(rest)
            self._own[name] = joined("" if self.quantity else _words(paths[name][-1]), method)

    @property
    def title(self) -> str:
        """What the formulas share."""
        return self.chosen.get("title", capitalised(joined(self.quantity, self.model)))

    def formula(self, name: str) -> str:
        """What sets a formula apart from the others. If it is alone, that may be nothing."""
        return self.chosen.get(name, self._own[name])

    def heading(self, name: str) -> str:
        """The same, with a capital letter if the words are ours."""
        return (
            capitalised(self._own[name])
            if name in self._paths and name not in self.chosen
            else self.formula(name)
        )

    def parameter(self, name: str) -> str:
        """A parameter's symbol, or its name in words."""
        return self.chosen.get(name, letter(name))

    def noise(self, name: str) -> str:
        """A noise's name in words, or its density."""
        return self.chosen[name] if name in self.chosen else self.noises[name].title


def _whole(formula: Formula) -> str:
    """For a formula whose name is no path."""
    if not formula.name:
        return f"${latex(formula.expr)}$"
    return _WORDS.get(formula.name, literal(formula.name))


def _checked(chosen: Mapping[str, str], known: Sequence[str]) -> dict[str, str]:
    if not isinstance(chosen, Mapping) or not all(
        isinstance(p, str) for pair in chosen.items() for p in pair
    ):
        raise InputError('labels maps names to text, as in {"ratio": "$d_0$"}')
    names = {"".join(name.split()): name for name in known}
    for name, label in chosen.items():
        if "".join(name.split()) not in names:
            raise UnknownNameError.among("name to label", name, known)
        if len(_DOLLAR.findall(label)) % 2:
            raise InputError(f"the label {label!r} has a lone $: write \\$ for a dollar sign")
    return {names["".join(name.split())]: " ".join(label.split()) for name, label in chosen.items()}


def runs(label: str) -> list[tuple[str, bool]]:
    """The parts of a label, each with whether it is mathematics."""
    parts = enumerate(_DOLLAR.split(label))
    return [(part, True) if k % 2 else (part.replace(r"\$", "$"), False) for k, part in parts]


_TEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "–": "--",
}


def in_latex(label: str) -> str:
    """A label for LaTeX, which reads accented letters as they are, and no Greek ones."""

    def escaped(character: str) -> str:
        if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")):
            name = greek[2].replace("LAMDA", "LAMBDA")
            return f"${sp.latex(sp.Symbol(name.lower() if greek[1] == 'SMALL' else name.title()))}$"
        return _TEX.get(character, character)

    return "".join(f"${part}$" if is_math else "".join(map(escaped, part)) for part, is_math in runs(label))


_MATH_SIGNS = str.maketrans({"|": r"\vert ", "<": r"\lt ", ">": r"\gt "})
"""Signs that would end a cell, or begin an HTML tag."""


def in_markdown(label: str) -> str:
    """A label for Markdown with mathematics, as GitHub and Jupyter read it."""
    return "".join(
        f"${part.translate(_MATH_SIGNS)}$" if is_math else re.sub(r"([\\`*_<>\[\]&$|])", r"\\\1", part)
        for part, is_math in runs(label)
    )
