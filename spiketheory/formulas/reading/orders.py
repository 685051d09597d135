"""Equations with O and o, as statements about the limit of a remainder over its gauge."""

from functools import partial

import sympy as sp

from spiketheory.errors import ParseError
from spiketheory.formulas.reading.claim_meaning import ClaimMeaning, provided
from spiketheory.formulas.reading.conditions import Approach, Conditions
from spiketheory.formulas.reading.tree import Call, Chain, Name, Node, free_names
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.analysis import Analysis
from spiketheory.proof.calculus.limits import approach
from spiketheory.proof.calculus.operators import Ceiling, Limit


def has_order(node: Node) -> bool:
    """Whether it holds O or o."""
    return any(map(_is_order, node.walk()))


def order_statement(link: Node, given: Conditions, meaning: ClaimMeaning) -> sp.Basic:
    """``A == B + O(g)`` says that (A − B)/g stays bounded, and with ``o(g)`` that it tends to 0.

    If both sides have such a term, the left one's gauge must be of the right one's order too.
    """
    if given.approach is None:
        raise ParseError("O and o need a limit: add a condition such as 'x -> 0' or 'n -> oo'")
    if not (isinstance(link, Chain) and link.text == "=="):
        raise ParseError("O and o can stand only in an equation")
    near, terms = given.approach, list[tuple[Call, bool]]()

    def marked(node: Node, on_right: bool) -> Node:
        if not _is_order(node):
            return node.mapped(lambda part: marked(part, on_right))
        if len(node.parts) != 1:
            raise ParseError(f"{node.text} takes one argument, and its limit is a condition such as 'x -> 0'")
        terms.append((Call(node.text, node.parts), on_right))
        return Name(f"remainder {len(terms)}")

    sides = [marked(side, bool(index)) for index, side in enumerate(link.parts)]
    last_side = terms[-1][1]
    if len({term.text for term, side in terms if side == last_side}) > 1:
        raise ParseError("one side holds both O and o: keep the larger of the two")

    def quotient(index: int | None) -> sp.Expr:
        """The difference of the sides, or else one gauge of the left side, over the right side's gauge."""
        with meaning.scope() as needs:
            difference = meaning.value(sides[0]) - meaning.value(sides[1])
            marks = [meaning.named(f"remainder {n + 1}") for n in range(len(terms))]
            if (
                not difference.is_polynomial(*marks)
                or sp.Poly(difference, *marks).total_degree() > 1
                or sp.Tuple(*needs).has(*marks)
            ):
                raise ParseError("O and o can only be added, or multiplied by what holds neither")
            gauges = [
                difference.diff(mark) * meaning.value(t.parts[0])
                for mark, (t, _) in zip(marks, terms, strict=True)
            ]
            own = [gauge for gauge, (_, side) in zip(gauges, terms, strict=True) if side == last_side]
            gauge = sp.Add(*(sp.Abs(g, evaluate=False) for g in own)) if own[1:] else own[0]
            above = difference.xreplace(dict.fromkeys(marks, sp.S.Zero)) if index is None else gauges[index]
        return provided(above / gauge, needs)

    point, statements = meaning.value(near.point), []
    side = _side(near, point, given, meaning)
    for index in [None, *(n for n, (_, own) in enumerate(terms) if own != last_side)]:
        is_bound = terms[-1][0].text == "O" or (index is not None and terms[index][0].text == "o")
        value = meaning.limit(
            Ceiling if is_bound else Limit, partial(quotient, index), near.variable, point, side
        )
        statements.append(
            sp.Lt(value, sp.oo, evaluate=False) if is_bound else sp.Eq(value, 0, evaluate=False)
        )
    return sp.And(*statements, evaluate=False) if statements[1:] else statements[0]


def _is_order(node: Node) -> bool:
    return isinstance(node, Call) and node.text in ("O", "o")


def _is_lower_bound(condition: Node, variable: str) -> bool:
    match condition:
        case Chain(">" | ">=", (Name(name), bound)) | Chain("<" | "<=", (bound, Name(name))):
            return name == variable and variable not in free_names(bound)
    return False


def _side(near: Approach, point: sp.Expr, given: Conditions, meaning: ClaimMeaning) -> int:
    """The side from which the conditions let the variable approach, or 0 for both."""
    own = [node for node in given.relations if near.variable in free_names(node)]
    own = [node for node in own if not (point == sp.oo and _is_lower_bound(node, near.variable))]
    if not own:
        return near.side
    variable, conditions = meaning.named(near.variable), sp.And(*map(meaning.condition, own), evaluate=False)
    sides = [int(-sp.sign(point))] if point.is_infinite else [near.side] if near.side else [1, -1]
    form, x = Analysis({}).far()
    try:
        open_sides = [s for s in sides if form.truth(conditions.xreplace({variable: approach(point, s, x)}))]
    except (Undecided, Undefined):
        raise ParseError(
            f"cannot tell from which side the conditions allow {near}: end it with + or -, alone"
        ) from None
    if not open_sides:
        raise ParseError(f"the conditions on {near.variable} rule out {near}")
    return 0 if open_sides[1:] else open_sides[0]
