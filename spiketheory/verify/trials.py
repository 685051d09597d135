"""Holds mutants against the witnesses of their claim."""

from dataclasses import replace
from decimal import Decimal

import sympy as sp

from spiketheory.errors import SpikeTheoryError
from spiketheory.verify.algebra import is_proved
from spiketheory.verify.claim import Claim
from spiketheory.verify.counterexamples import truth_at
from spiketheory.verify.integrals import needs_quadrature
from spiketheory.verify.matrices import has_matrices
from spiketheory.verify.mutation import mutants, repairs
from spiketheory.verify.outcome import Mutants, Settings, Verdict
from spiketheory.verify.points import simple_points
from spiketheory.verify.witnesses import examine, findings

MOST_MUTANTS = 24
"""For one formula. `Settings.effort` multiplies it."""

ROUGH_DIGITS = 15


def try_mutants(claim: Claim, settings: Settings = Settings()) -> Mutants:
    """Alters a claim that holds, and reports the mutants that its witnesses fail to refute.

    A simulation or an approximation cannot feel a change below its resolution, so if a claim has no other
    witness, such mutants are listed apart.

    Examples
    --------
    >>> w = sp.Symbol("w", positive=True)
    >>> try_mutants(Claim("demo", "Factors", printed=1 - w**2, derived=(1 - w) * (1 + w)))
    Mutants(tried=7, survived=(), below_resolution=())
    """
    tried, left = 0, []
    for mutant in mutants(claim, MOST_MUTANTS * settings.effort, settings.seed):
        altered = mutant.of(claim)
        if not _fails_quickly(altered, claim, settings):
            if _is_equal(altered, claim):
                continue
            if not _fails(altered, settings):
                left.append(str(mutant))
        tried += 1
    blunt = claim.approximation or not claim.statements
    return Mutants(tried, below_resolution=tuple(left)) if blunt else Mutants(tried, tuple(left))


def suggestion(claim: Claim, settings: Settings) -> str | None:
    """One small change with which a refuted claim holds, if there is one."""
    for mutant in repairs(claim):
        try:
            altered = mutant.of(claim)
            if _fails_quickly(altered, claim, settings):
                continue
            if (verdict := examine(altered, replace(settings, seconds=None)).verdict).holds:
                return f"holds if {mutant} ({verdict})"
        except SpikeTheoryError:
            continue
    return None


def _fails_quickly(altered: Claim, claim: Claim, settings: Settings) -> bool:
    """At the points, and with the values of integrals and draws, that the claim's mutants share."""
    if claim.approximation or not altered.statements:
        return _fails(altered, settings)
    for statement, original in zip(altered.statements, claim.statements, strict=False):
        if not (has_matrices(statement) or needs_quadrature(statement)):
            trials = simple_points(claim.domain, original, settings.seed)
            if any(truth_at(statement, point, ROUGH_DIGITS) is False for point in trials):
                return True
    return False


def _fails(altered: Claim, settings: Settings) -> bool:
    rough = [replace(settings, digits=ROUGH_DIGITS)] if any(map(needs_quadrature, altered.statements)) else []
    stages = [*((replace(altered, simulation=()), coarse) for coarse in rough), (altered, settings)]
    return any(found.verdict is Verdict.REFUTED for stage in stages for found in findings(*stage))


def _is_equal(altered: Claim, claim: Claim) -> bool:
    """Whether the mutant is proved to say the same, with sides equal to the claim's."""
    if isinstance(claim.printed, Decimal):
        return False
    return _same(altered.formula, claim.formula, claim)


def _same(new: sp.Basic, old: sp.Basic, claim: Claim) -> bool:
    if new == old:
        return True
    if not isinstance(old, sp.Expr):
        alike = new.func == old.func and len(new.args) == len(old.args)
        return alike and all(_same(a, b, claim) for a, b in zip(new.args, old.args, strict=True))
    if has_matrices(old):
        return bool((new - old).doit().expand().doit() in (0, 0 * old))
    return is_proved(sp.Eq(new, old, evaluate=False), claim.domain)
