"""One small change to a typed claim with which it holds, in the words in which it was typed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

from spiketheory.decision.numerical.comparison import by_any_method
from spiketheory.decision.outcome import Outcome, Settings, Verdict
from spiketheory.decision.search.counterexamples import truth_at
from spiketheory.decision.search.points import spread
from spiketheory.decision.statements import evidence_on
from spiketheory.errors import SpikeTheoryError
from spiketheory.formulas.reading.tree import (
    Call,
    Chain,
    Keyword,
    Name,
    Node,
    Number,
    Operation,
    Sequence,
    is_negation,
)
from spiketheory.formulas.reading.typed_claim import TypedClaim
from spiketheory.proof.calculus.operators import ACCUMULATIONS

RELATION, SIGN, NUMBER, FACTOR, DROPPED, SWAPPED, SYMBOL = range(7)
"""The kinds of slip, the likeliest first."""

_NEARBY = {"<": ("<=", ">", ">="), ">": (">=", "<", "<="), "<=": (">=",), ">=": ("<=",)}


@dataclass(frozen=True)
class Repair:
    """A tree with one change, the kind of that change, and how it is told."""

    tree: Node
    kind: int
    told: str


def typed_repair(claim: TypedClaim, settings: Settings) -> str | None:
    """The first change with which every step holds, if there is one."""
    symbols = [symbol.name for symbol in claim.domain.symbols]
    for repair in sorted(_changes(claim.tree, symbols), key=lambda repair: repair.kind):
        with suppress(SpikeTheoryError):
            if (verdict := _verdict(claim.with_tree(repair.tree), claim, settings)).holds:
                return f"holds if {repair.told} ({verdict})"
    return None


def _verdict(changed: TypedClaim, claim: TypedClaim, settings: Settings) -> Verdict:
    """Most changes fail at the first point."""
    if not {s for step in changed.steps for s in step.free_symbols} <= set(claim.domain.symbols):
        return Verdict.UNDECIDED
    for point in spread(claim.domain, 2, settings.seed):
        for step in changed.steps:
            if step.has(*ACCUMULATIONS):
                if not by_any_method(step, point, 15)[0].verdict.holds:
                    return Verdict.REFUTED
            elif not truth_at(step, point, 0):
                return Verdict.REFUTED
    pairs = zip(changed.steps, changed.steps_as_typed, strict=True)
    outcomes = (Outcome(tuple(evidence_on(step, claim.domain, settings, typed))) for step, typed in pairs)
    return Verdict.worst(outcome.verdict for outcome in outcomes)


def _changes(node: Node, symbols: list[str], *, is_sum: bool = False) -> Iterator[Repair]:
    """Those of a node. One that `is_sum` counts as a sum even if it has one term."""
    match node:
        case Chain(text):
            signs = text.split()
            for index, sign in enumerate(signs):
                for other in _NEARBY.get(sign, ()):
                    changed = " ".join([*signs[:index], other, *signs[index + 1 :]])
                    yield _told(replace(node, text=changed), RELATION, sign, other)
        case Number(digits) if digits.isdigit():
            n = int(digits)
            nearby = dict.fromkeys(other for other in (n + 1, n - 1, 2 * n, n // 2) if 0 < other != n)
            yield from (_told(Number(str(other)), NUMBER, n, other) for other in nearby)
        case Name(name) if name in symbols:
            yield from (_told(Name(other), SYMBOL, name, other) for other in symbols if other != name)
    if is_sum or (isinstance(node, Operation) and node.text == "+"):
        yield from _of_terms(node.parts if node.text == "+" else (node,))
    for index in reversed(range(len(node.parts))):
        part = node.parts[index]
        stands_alone = isinstance(node, Chain | Call) and not isinstance(part, Sequence | Keyword)
        swaps = _swaps(part, symbols) if isinstance(node, Chain) else ()
        for repair in (*_changes(part, symbols, is_sum=stands_alone), *swaps):
            parts = (*node.parts[:index], repair.tree, *node.parts[index + 1 :])
            inside = (
                f" in `{node}`"
                if isinstance(part, Number) and repair.kind == NUMBER and not isinstance(node, Chain)
                else ""
            )
            yield Repair(replace(node, parts=parts), repair.kind, repair.told + inside)


def _of_terms(terms: tuple[Node, ...]) -> Iterator[Repair]:
    for index, term in enumerate(terms):

        def with_term(*new: Node, index: int = index) -> Node:
            parts = (*terms[:index], *new, *terms[index + 1 :])
            return Operation("+", parts) if parts[1:] else parts[0]

        size, sign = (term.parts[0], "-") if is_negation(term) else (term, "+")
        flipped = size if sign == "-" else Operation("-", (size,))
        shown = f"({size})" if size.text == "+" else size
        yield _told(with_term(flipped), SIGN, f"{sign}{shown}", f"{'+' if sign == '-' else '-'}{shown}")
        for factor in (Number("2"), Number("4")):
            for scaled in (Operation("*", (factor, size)), Operation("/", (size, factor))):
                yield _told(
                    with_term(scaled if sign == "+" else Operation("-", (scaled,))), FACTOR, size, scaled
                )
        if terms[1:]:
            yield Repair(with_term(), DROPPED, f"`{term}` is dropped")


def _swaps(side: Node, symbols: list[str]) -> Iterator[Repair]:
    def swapped(node: Node, a: Node, b: Node) -> Node:
        return {a: b, b: a}.get(node) or node.mapped(lambda part: swapped(part, a, b))

    for a, b in combinations([Name(name) for name in symbols if Name(name) in side.walk()], 2):
        yield Repair(swapped(side, a, b), SWAPPED, f"`{a}` and `{b}` are swapped")


def _told(tree: Node, kind: int, old: object, new: object) -> Repair:
    return Repair(tree, kind, f"`{old}` is `{new}`")
