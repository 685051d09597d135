"""What a reader must be told about a result before quoting it."""

import sympy as sp

from spiketheory.formulas.formula import Formula
from spiketheory.noise.assumptions import FAILURES
from spiketheory.noise.density import Noise


def caveats(formula: Formula) -> list[str]:
    """That it is a heuristic, and the conditions of JCL's Assumption 3.1 that it needs and its noises fail.

    A transformed model needs them all, and a central limit theorem needs the moments. A plain outlier needs
    only the fourth moment.
    """
    path, notes = set(formula.name.split(".")), [formula.source] if formula.heuristic else []
    for option, noise in getattr(formula, "noises", {}).items():
        subject = "the noise" if option == "noise" else "the diagonal noise"
        for condition, verdict in noise.assumptions.items():
            varies = verdict == "unknown" and noise.parameters
            if (verdict == "fails" or varies) and _rests_on(condition, path, noise):
                fails = "may, for some parameters, fail" if varies else "fails"
                notes.append(f"{subject} {fails} JCL's Assumption 3.1: {FAILURES[condition]}")
    return notes


def _rests_on(condition: str, path: set[str], noise: Noise) -> bool:
    if "transformed" in path or condition != "finite_moments":
        return "transformed" in path
    return bool(path & {"test", "lss"} or noise.parameters or noise.w4.expr == sp.oo)
