"""Holds mutants against the witnesses of their claim."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import chain

import sympy as sp

from spiketheory.decision.exact_witness import decide, is_proved
from spiketheory.decision.matrix_identities import has_matrices, try_matrices
from spiketheory.decision.numerical.quadrature_values import Tau, needs_quadrature
from spiketheory.decision.numerical.quadrature_witness import by_quadrature
from spiketheory.decision.outcome import Mutants, Settings, Verdict
from spiketheory.decision.search.counterexamples import truth_at
from spiketheory.decision.search.points import simple_points
from spiketheory.errors import DomainError, SpikeTheoryError
from spiketheory.formulas.domain import Domain
from spiketheory.ledger.alterations import Mutant, mutants, repairs
from spiketheory.ledger.claim import Claim
from spiketheory.ledger.text.repairs import typed_repair
from spiketheory.ledger.witnesses import by_counting, examine, findings
from spiketheory.theory.statistics.chebyshev import tau

MOST_MUTANTS = 16
"""For one formula. `Settings.effort` multiplies it."""

ROUGH_DIGITS = 10
SECONDS = 60
"""For a mutant that the first look does not refute. One that takes longer is listed."""


def try_mutants(claim: Claim, settings: Settings = Settings()) -> Mutants:
    """Alters a claim that holds, and reports the mutants that its witnesses fail to refute.

    A simulation or an approximation cannot feel a change below its resolution, so if a claim has no other
    witness, such mutants are listed apart. An axiom also has each of its coefficients altered by 1%.

    Examples
    --------
    >>> w = sp.Symbol("w", positive=True)
    >>> try_mutants(Claim("demo", "Factors", printed=1 - w**2, derived=(1 - w) * (1 + w)))
    Mutants(tried=7, survived=(), below_resolution=())
    """
    tried, left, limited = 0, [], replace(settings, seconds=SECONDS)
    slight = _slight_mutants(claim) if claim.axiom or claim.counts else []
    for mutant in [*mutants(claim, MOST_MUTANTS * settings.effort, settings.seed), *slight]:
        altered = mutant.of(claim)
        if not _fails_quickly(altered, claim, settings):
            if limited.patiently(1, _is_equal, altered, claim):
                continue
            if not limited.patiently(1, _fails, altered, settings):
                left.append(str(mutant))
        tried += 1
    blunt = claim.approximation or (claim.measurements and not claim.statements)
    return Mutants(tried, below_resolution=tuple(left)) if blunt else Mutants(tried, tuple(left))


def _slight_mutants(claim: Claim) -> list[Mutant]:
    """The formula with one term of one sum, or with the whole, 1% larger."""

    def altered(node: sp.Expr, is_term: bool) -> Iterator[tuple[sp.Expr, sp.Expr]]:
        """Each new form of a node, with the term that has changed."""
        if is_term and node != 0:
            yield node * sp.Rational(101, 100), node
        for place, part in enumerate(node.args if node.is_Add or node.is_Mul or node.is_Pow else ()):
            for new, term in altered(part, node.is_Add):
                yield node.func(*node.args[:place], new, *node.args[place + 1 :]), term

    if (
        not isinstance(claim.shown, sp.Expr)
        or isinstance(claim.printed, Decimal)
        or has_matrices(claim.shown)
    ):
        return []
    found = dict(altered(claim.shown, True))
    return [Mutant(new, "coefficient", term, term * sp.Rational(101, 100)) for new, term in found.items()]


def suggestion(claim: Claim, settings: Settings) -> str | None:
    """One small change with which a refuted claim holds, if there is one."""
    if claim.typed and not claim.let:
        return typed_repair(claim.typed, settings)
    for mutant in repairs(claim):
        with suppress(Exception):  # a repair that cannot be examined is not offered
            if _fails_quickly(altered := mutant.of(claim), claim, settings):
                continue
            if (verdict := examine(altered, replace(settings, seconds=None)).verdict).holds:
                return f"holds if {mutant} ({verdict})"
    return None


def _fails_quickly(altered: Claim, claim: Claim, settings: Settings) -> bool:
    """At the points, and with the values of integrals and draws, that the claim's mutants share."""
    rough = replace(settings, digits=ROUGH_DIGITS, seconds=None)
    if claim.approximation or not altered.statements:
        return _miscounts(altered, rough) or _fails(altered, settings)
    for statement, original in zip(altered.statements, claim.statements, strict=False):
        if has_matrices(statement) or needs_quadrature(statement):
            witness = try_matrices if has_matrices(statement) else by_quadrature
            if witness(statement, claim.domain, rough).verdict is Verdict.REFUTED:
                return True
        else:
            shared = statement.free_symbols <= set(claim.domain.symbols)  # shorthand may have cancelled one
            trials = simple_points(claim.domain if shared else altered.domain, original, settings.seed)
            if any(truth_at(statement, point, ROUGH_DIGITS) is False for point in trials):
                return True
    return False


def _miscounts(altered: Claim, settings: Settings) -> bool:
    """A mutant that predicts nothing, as when its series gains a pole, fails too."""
    try:
        found = (by_counting(altered, count, settings, prove=False) for count in altered.counts)
        return any(evidence.verdict is Verdict.REFUTED for evidence in found)
    except DomainError:
        return True


def _fails(altered: Claim, settings: Settings) -> bool:
    """By every search for a counterexample. No proof is sought, as for an axiom."""
    in_balls = (s for s in altered.statements if needs_quadrature(s) and not s.has(Tau, sp.MatrixSymbol))
    exact = (decide(statement, altered.domain, settings, prove=False) for statement in in_balls)
    return any(
        f.verdict is Verdict.REFUTED for f in chain(exact, findings(replace(altered, axiom=True), settings))
    )


def _is_equal(altered: Claim, claim: Claim) -> bool:
    """Whether the mutant is proved to say the same, with sides equal to the claim's."""
    if isinstance(claim.printed, Decimal):
        return False
    return _same(
        altered.formula,
        claim.formula,
        Domain.of([*claim.domain.symbols, *altered.domain.symbols], claim.domain.conditions),
    )


def _same(new: sp.Basic, old: sp.Basic, domain: Domain) -> bool:
    if new == old:
        return True
    if not isinstance(old, sp.Expr):
        alike = new.func == old.func and len(new.args) == len(old.args)
        return alike and all(_same(a, b, domain) for a, b in zip(new.args, old.args, strict=True))
    if has_matrices(old):
        return _same_matrices(new, old)
    for one, other, where in _readings(new, old, domain):
        if (one - other).is_rational_function() and sp.cancel(one - other) == 0:
            return True
        if is_proved(sp.Eq(one, other, evaluate=False), where):
            return True
    return False


def _same_matrices(new: sp.Expr, old: sp.Expr) -> bool:
    difference = sp.expand(new - old) if new.is_commutative else (new - old).doit().expand().doit()
    return bool(difference == 0 or getattr(difference, "is_ZeroMatrix", False))


def _readings(new: sp.Expr, old: sp.Expr, domain: Domain) -> Iterator[tuple[sp.Expr, sp.Expr, Domain]]:
    """Pairs whose equality shows that of two formulas, which may hold integrals, the easiest first."""
    gained, lost = (list(a.atoms(sp.Integral) - b.atoms(sp.Integral)) for a, b in ((new, old), (old, new)))
    if (
        len(gained) == len(lost) == 1
        and gained[0].limits == lost[0].limits
        and _is_odd(gained[0], lost[0], domain)
    ):
        new = new.xreplace({gained[0]: lost[0]})
    with suppress(SpikeTheoryError):
        taus = {
            t: tau(t.args[0].expr, t.args[1]) for t in sp.Tuple(new, old).atoms(Tau) if t.args[1].is_Integer
        }
        new, old = new.xreplace(taus), old.xreplace(taus)
    if unknowns := {
        node: sp.Dummy() for node in sp.Tuple(new, old).atoms(sp.Integral, sp.Sum, Tau, sp.Piecewise)
    }:
        wider = Domain.of([*domain.symbols, *unknowns.values()], domain.conditions)
        yield new.xreplace(unknowns), old.xreplace(unknowns), wider
    yield new, old, domain


def _is_odd(new: sp.Integral, old: sp.Integral, domain: Domain) -> bool:
    """Whether the integrands differ by a function that is odd about the middle of the range."""
    x, lower, upper = old.limits[0]
    if bool(lower.is_infinite) != bool(upper.is_infinite) or needs_quadrature(
        change := new.function - old.function
    ):
        return False
    mirror = -x if lower.is_infinite else lower + upper - x
    inside = [] if lower.is_infinite else [sp.Lt(lower, x, evaluate=False), sp.Lt(x, upper, evaluate=False)]
    even_part = sp.Eq(change, -change.xreplace({x: mirror}), evaluate=False)
    return is_proved(even_part, Domain.of([*domain.symbols, x], [*domain.conditions, *inside]))
