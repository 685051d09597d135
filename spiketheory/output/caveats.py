"""What a reader must be told about a result that comes from a given noise."""

import sympy as sp

from spiketheory.symbolic.formula import Formula


def caveats(formula: Formula) -> list[str]:
    """The failed conditions of JCL's Assumption 3.1 that the formula rests on, for the noises bound in it.

    A transformed model needs them all, and a central limit theorem needs the moments. A plain outlier needs
    only the fourth moment.
    """
    path = set(formula.name.split("."))
    notes = []
    for option, noise in getattr(formula, "noises", {}).items():
        for failure in noise.failed_assumptions:
            needed = "moment" in failure and (path & {"test", "lss"} or noise.w4.expr == sp.oo)
            if "transformed" in path or needed:
                notes.append(
                    f"the {'noise' if option == 'noise' else 'diagonal noise'} fails an assumption: {failure}"
                )
    return notes
