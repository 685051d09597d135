"""Small alterations of a formula: to show that its check can fail, and to repair one that is refuted."""

import operator
import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from itertools import combinations, zip_longest
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from spiketheory.arithmetic.partial_values import Provided
from spiketheory.arithmetic.special_function import Special
from spiketheory.decision.numerical.quadrature_values import Tau
from spiketheory.ledger.claim import Claim
from spiketheory.ledger.display import plain

_OPPOSITE = {sp.Lt: [sp.Gt, sp.Eq], sp.Gt: [sp.Lt, sp.Eq], sp.Le: [sp.Gt], sp.Ge: [sp.Lt], sp.Ne: [sp.Eq]}
_NEARBY = {sp.Lt: [sp.Le, sp.Gt, sp.Ge], sp.Gt: [sp.Ge, sp.Lt, sp.Le], sp.Le: [sp.Ge], sp.Ge: [sp.Le]}
_OPAQUE = (sp.MatrixSymbol, sp.Identity, sp.ZeroMatrix, sp.OneMatrix, sp.KroneckerDelta, Special, Tau)
_FIRST_ONLY = (sp.Sum, sp.Integral, sp.Derivative, MatrixElement, sp.MatPow, Provided)
KINDS = ("relation", "sign", "coefficient", "dropped", "swapped", "exponent", "other")


@dataclass(frozen=True)
class Mutant:
    """A formula in which `old` has become `new`."""

    formula: Any
    kind: str
    old: Any
    new: Any

    def __str__(self) -> str:
        if self.kind == "swapped":
            return f"`{self.old}` and `{self.new}` are swapped"
        old, new = plain(self.old), plain(self.new)
        if self.kind == "sign":
            old, new = (text if text[0] == "-" else f"+{text}" for text in (old, new))
        return f"`{old}` is dropped" if self.kind == "dropped" else f"`{old}` is `{new}`"

    def of(self, claim: Claim) -> Claim:
        """The claim with this formula, on the same domain."""
        return replace(claim, printed=self.formula, where=claim.domain.conditions)


def mutants(claim: Claim, most: int, seed: int) -> list[Mutant]:
    """Up to `most` different alterations of what a claim prints, of each kind in turn."""
    found, rng = _distinct(claim, repairs=False), random.Random(seed)
    kinds = [[mutant for mutant in found if mutant.kind == kind] for kind in KINDS]
    for kind in kinds:
        rng.shuffle(kind)
    return [mutant for turn in zip_longest(*kinds) for mutant in turn if mutant][:most]


def repairs(claim: Claim) -> list[Mutant]:
    """The alterations that might make a claim hold, the likeliest slips first."""
    return sorted(_distinct(claim, repairs=True), key=lambda mutant: KINDS.index(mutant.kind))


def _distinct(claim: Claim, *, repairs: bool) -> list[Mutant]:
    if isinstance(value := claim.printed, Decimal):
        unit = Decimal(1).scaleb(int(value.as_tuple().exponent))
        return [
            Mutant(new, "coefficient", value, new) for new in (value + unit, value - unit, -value or 2 * unit)
        ]
    found: dict[sp.Basic, Mutant] = {}
    for mutant in _Mutator(claim, repairs).statement(claim.shown):
        if mutant.formula != claim.shown:
            found.setdefault(mutant.formula, mutant)
    return list(found.values())


class _Mutator:
    def __init__(self, claim: Claim, repairs: bool):
        self._shorthand, self._repairs = claim.shorthand, repairs
        self._symbols = claim.domain.symbols if repairs else ()
        # Nothing proves matrix expressions equal, so changes that a square or a norm may hide are not made.
        self._only_sums = claim.formula.has(sp.MatrixSymbol) and not repairs

    def statement(self, node: sp.Basic) -> Iterator[Mutant]:
        """An altered inequality may well be true, so unless it is to be repaired, it is contradicted."""
        if isinstance(node, sp.Expr):
            yield from self._terms(node)
            yield from self._swaps(node)
            if node == 0:
                yield Mutant(sp.S.One, "coefficient", 0, 1)
        elif node.is_Relational:
            for kind in (_NEARBY if self._repairs else _OPPOSITE).get(node.func, ()):
                yield Mutant(kind(*node.args, evaluate=False), "relation", node.rel_op, kind.rel_op)
            for index in (1, 0) if self._repairs or isinstance(node, sp.Eq) else ():
                yield from _within(node, index, self.statement(node.args[index]))
        elif isinstance(node, sp.Or | sp.Not):
            yield Mutant(sp.Not(node), "other", node, sp.Not(node))
        else:
            for index, part in enumerate(node.args):
                yield from _within(node, index, self.statement(part))

    def _swaps(self, expr: sp.Expr) -> Iterator[Mutant]:
        """Of two scalars, outside whatever binds a variable. The indices of matrices stay."""
        whole = [key for key in self._shorthand if not key.is_Symbol]
        kept = {node: node for node in (*whole, *expr.atoms(sp.Sum, sp.Integral, sp.Derivative, Tau))}
        walk, outside = sp.preorder_traversal(expr), set()
        for node in walk:
            if node in kept:
                walk.skip()
            elif isinstance(node, sp.Symbol) and not (self._only_sums and node.is_integer):
                outside.add(node)
        for a, b in combinations(sorted(outside, key=str), 2):
            if a.is_integer == b.is_integer:
                yield Mutant(expr.xreplace(kept | {a: b, b: a}), "swapped", a, b)

    def _terms(self, node: sp.Expr) -> Iterator[Mutant]:
        """Alterations of an expression as a sum, which may have one term."""
        terms = node.args if node.is_Add else (node,)
        for index, term in enumerate(terms):
            rest = terms[:index] + terms[index + 1 :]
            changes = [("sign", -term), ("coefficient", 2 * term)]
            if self._repairs:
                size = abs(term.as_coeff_Mul()[0]) if term.is_commutative else sp.S.One
                factors = [sp.S.Half, 4, sp.S.Half / 2]
                if size.is_Rational and size:
                    factors += [1 / size, *(sp.Rational(size.p + n, size.p) for n in (1, -1))]
                    factors += [sp.Rational(size.q, size.q + n) for n in (1, -1) if size.q > 1]
                changes += [("coefficient", term * factor) for factor in factors if factor]
            for kind, new in changes:
                yield Mutant(reduce(operator.add, rest, new), kind, term, new)
            if rest:
                yield Mutant(reduce(operator.add, rest), "dropped", term, None)
        yield from self._parts(node)

    def _parts(self, node: sp.Basic) -> Iterator[Mutant]:
        if node.is_Symbol:
            yield from (Mutant(other, "other", node, other) for other in self._symbols if other != node)
        if node in self._shorthand or (isinstance(node, _OPAQUE) and not isinstance(node, Provided)):
            return
        if self._only_sums and node.is_Pow and not node.exp.is_Integer:
            return
        if node.is_Pow and node.exp.is_Rational and not self._only_sums:
            nearby = (node.exp + 1, node.exp - 1, -node.exp) if self._repairs else ()
            for exponent in dict.fromkeys([2 * node.exp, *nearby]):
                yield Mutant(node.base**exponent, "exponent", node, node.base**exponent)
        for index, part in enumerate(node.args[: 1 if isinstance(node, _FIRST_ONLY) else None]):
            if isinstance(node, sp.Piecewise):
                changes = _within(part, 0, self._terms(part.expr))
            elif not isinstance(part, sp.Expr) or (part.is_Rational and (node.is_Pow or node.is_Mul)):
                continue
            else:
                inner = self._only_sums or node.is_Add or node.is_Mul or (node.is_Pow and index == 0)
                changes = self._terms(part) if part.is_Add or not inner else self._parts(part)
            yield from _within(node, index, changes)


def _within(node: sp.Basic, index: int, changes: Iterator[Mutant]) -> Iterator[Mutant]:
    """The same alterations of one argument, as alterations of the whole."""
    options = {"evaluate": False} if node.is_Relational else {}
    for mutant in changes:
        with suppress(TypeError, ValueError, sp.matrices.exceptions.MatrixError):  # it is not a formula
            yield replace(
                mutant,
                formula=node.func(*node.args[:index], mutant.formula, *node.args[index + 1 :], **options),
            )
