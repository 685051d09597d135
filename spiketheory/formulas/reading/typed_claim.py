"""A claim and its conditions, from text to the statements that are decided."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import sympy as sp

from spiketheory.errors import ParseError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.reading import tree, vocabulary
from spiketheory.formulas.reading.claim_meaning import Catalogue, ClaimMeaning
from spiketheory.formulas.reading.conditions import Conditions
from spiketheory.formulas.reading.grammar import Parser
from spiketheory.formulas.reading.notations import parsers
from spiketheory.formulas.reading.orders import has_order, order_statement
from spiketheory.formulas.reading.tree import Chain, Logic, Name, Node
from spiketheory.proof.calculus.operators import OPERATORS

_KINDS: dict[str, dict[str, bool]] = {kind: {kind: True} for kind in ("real", "integer", "even", "odd")}
_CONSTANT_OR_SYMBOL = {"e": "Euler's number", "i": "the imaginary unit"}


@dataclass(frozen=True)
class TypedClaim:
    """The trees of a claim and of its conditions, and what they mean.

    A symbol is real unless a condition declares otherwise, or it counts something. A sum has at least one
    term, unless a condition speaks of its ends.
    """

    tree: Node
    given: Conditions
    catalogue: Catalogue
    known: Mapping[str, sp.Symbol] | None = None
    """Symbols that exist already.

    If they are given, the texts are expressions, and the steps are their values.
    """

    @classmethod
    def read(
        cls,
        texts: Sequence[str],
        where: Sequence[str],
        catalogue: Catalogue,
        known: Mapping[str, sp.Symbol] | None = None,
    ) -> "TypedClaim":
        """Reads typed text or LaTeX. It raises `ParseError` at whatever is not clear."""
        found, given = parsers([*texts, *where], symbols=known or ()), Conditions()
        for parser in found[len(texts) :]:
            given.read(parser)
        trees = tuple(with_own_conditions(parser, given) for parser in found[: len(texts)])
        read = cls(
            trees[0] if known is None else tree.Sequence("(", tuple(map(_value, trees))),
            given,
            catalogue,
            known,
        )
        read.refuse_doubtful_names()
        return read

    def with_tree(self, changed: Node) -> "TypedClaim":
        """Another claim under the same conditions."""
        return replace(self, tree=changed)

    @cached_property
    def links(self) -> list[Node]:
        """Its relations one by one, or its expressions."""
        return list(links_of(self.tree) if self.known is None else self.tree.parts)

    @cached_property
    def steps(self) -> list[sp.Basic]:
        """The statement of each link."""
        return self._built[0]

    @cached_property
    def steps_as_typed(self) -> list[sp.Basic]:
        """The same, with nothing simplified."""
        return self._statements(self._meaning(self._built[2], as_typed=True))

    @cached_property
    def domain(self) -> Domain:
        """The conditions that were given, those that sums imply, and those of the
        quantities that are named.
        """
        steps, conditions, _ = self._built
        return Domain.of(sorted(sp.Tuple(*steps, *self.steps_as_typed).free_symbols, key=str), conditions)

    def __str__(self) -> str:
        """How the claim was read, and every condition that applies to it."""
        return f"{self.tree} where {self.where}" if self.where else str(self.tree)

    @cached_property
    def where(self) -> str:
        """The conditions in words that read back the same."""
        typed = [
            f"({node})" if isinstance(node, Logic) and self.given.relations[1:] else str(node)
            for node in self.given.relations
        ]
        own = Domain.of((), self._built[1][: len(self._given_links)]).conditions
        added = [str(Domain((), (c,))) for c in self.domain.conditions if c not in own]
        symbols = {s.name: s for s in self.domain.symbols} | {
            n: sp.Symbol(n, **_KINDS.get(k, {})) for n, k in self.given.kinds.items()
        }
        kinds = {name: _kind(symbol) for name, symbol in sorted(symbols.items())}
        named = [
            f"{', '.join(n for n in kinds if kinds[n] == kind)} {kind}"
            for kind in dict.fromkeys(kinds.values())
        ]
        return "; ".join(
            [*typed, *added, *named, *([str(self.given.approach)] if self.given.approach else [])]
        )

    @cached_property
    def _given_links(self) -> list[Node]:
        """One by one, since SymPy keeps the parts of an `And` in an order that differs between processes."""
        return [link for node in self.given.relations for link in links_of(node)]

    @cached_property
    def _built(self) -> tuple[list[sp.Basic], list[sp.Basic], set[str]]:
        steps = self._statements(meaning := self._meaning(set()))
        if counters := meaning.counters - self.given.kinds.keys():
            steps = self._statements(meaning := self._meaning(counters))
        given = [meaning.condition(node) for node in self._given_links]
        if any(condition.has(*OPERATORS) for condition in given):
            raise ParseError("a condition cannot hold a sum, an integral, a limit or a derivative")
        implied = [
            c for c in meaning.ranges if not {symbol.name for symbol in c.free_symbols} & self.given.names
        ]
        return steps, [*given, *implied, *meaning.inherited], counters

    def _meaning(self, counters: set[str], *, as_typed: bool = False) -> ClaimMeaning:
        kinds = dict.fromkeys(counters, "integer") | self.given.kinds
        symbols = {name: sp.Symbol(name, **_KINDS.get(kind, {})) for name, kind in kinds.items()}
        return ClaimMeaning({**symbols, **(self.known or {})}, self.catalogue, as_typed=as_typed)

    def _statements(self, meaning: ClaimMeaning) -> list[sp.Basic]:
        if self.known is not None:
            return list(map(meaning.side, self.links))
        if self.given.approach and not has_order(self.tree):
            raise ParseError(
                f"the condition {self.given.approach} gives O and o their meaning, and the claim has "
                f"neither: "
                "write Limit(expression, variable, point) for a limit"
            )
        return [
            order_statement(link, self.given, meaning) if has_order(link) else meaning.condition(link)
            for link in self.links
        ]

    def refuse_doubtful_names(self) -> None:
        """A name that is probably a constant, a product, or another spelling of a symbol must be declared."""
        own = tree.free_names(self.tree)
        assumed = self.given.names
        everywhere = {node.text for node in self.tree.walk() if isinstance(node, Name)} | assumed
        for name in sorted(
            (own | assumed) - {*self.given.kinds, *(self.known or ())} - vocabulary.CONSTANTS.keys()
        ):
            declare = f"or declare a symbol with the condition '{name} real'"
            if name in _CONSTANT_OR_SYMBOL:
                meant = f"write {name.upper()} for {_CONSTANT_OR_SYMBOL[name]}"
                raise ParseError(f"{name} is ambiguous: {meant}, {declare} or '{name} integer'")
            if name in ("nan", "zoo", "NaN", "False", "None", "Euler", "euler", "euler_gamma", "eulergamma"):
                raise ParseError(
                    f"{name} is no constant here (those are {', '.join(vocabulary.CONSTANTS)}), {declare}"
                )
            if name not in assumed and (spelled := _as_two(name, everywhere)):
                raise ParseError(f"{name} is ambiguous: write {spelled}, {declare}")
        for name in (
            name for name, kind in self.given.kinds.items() if kind == "complex" and f"{name}bar" in own
        ):
            raise ParseError(f"a bar on {name} is ambiguous between another symbol and conjugate({name})")
        for name in sorted(_unclear_sequences(self.tree) - self.given.kinds.keys()):
            raise ParseError(
                f"the limit may be over the integers or over the reals: add '{name} integer' or '{name} real'"
            )
        for stray in sorted(assumed - own):
            for name in (name for name in own - assumed if _loosely(name) == _loosely(stray)):
                raise ParseError(
                    f"the claim has {name} and a condition has {stray}: spell the symbol in one way"
                )
        for name in sorted(assumed & {"E", "I"} - self.given.kinds.keys()):
            if any(_bounds(node, name) for node in self.given.relations):
                raise ParseError(
                    f"{name} is a constant: to make it a symbol, add the condition '{name} real'"
                )


def with_own_conditions(parser: Parser, given: Conditions) -> Node:
    """The tree of a formula. Conditions that follow it after 'where', 'for' or 'if' are
    added to those given.
    """
    words = ("where", "for", "if", "when")
    node = parser.whole(until=words)
    if parser.accept(*words):
        given.read(parser)
    return node


def links_of(node: Node) -> Iterator[Node]:
    """The relations of a chain, or of several that 'and' or commas join, in order."""
    match node:
        case Chain(signs, sides):
            yield from (Chain(sign, pair) for sign, pair in zip(signs.split(), pairwise(sides), strict=True))
        case Logic("and", parts) | tree.Sequence("(", parts):
            for part in parts:
                yield from links_of(part)
        case Logic():
            yield node
        case _:
            raise ParseError(f"'{node}' states nothing: write a relation, such as LHS == RHS or LHS < RHS")


def _value(node: Node) -> Node:
    """An expression, which may come with its name, as in ``V_0 = ...``."""
    match node:
        case Chain("==", (Name(), value)):
            return value
    return node


def _unclear_sequences(claim: Node) -> set[str]:
    """The letters such as n that tend to infinity in a wave such as sin(πn), where their kind matters."""
    return {
        limit.parts[1].text
        for limit in claim.walk()
        if limit.text == "Limit" and limit.parts[2:3] == (Name("oo"),) and limit.parts[1].text in "jkmnKMN"
        for call in limit.parts[0].walk()
        if call.text in ("sin", "cos", "tan", "exp", "^") and _turns_with(call.parts[-1], limit.parts[1])
    }


def _turns_with(angle: Node, variable: Node) -> bool:
    """Whether π multiplies the variable in it."""
    return any(part.text == "*" and {"pi", variable.text} <= tree.free_names(part) for part in angle.walk())


def _kind(symbol: sp.Symbol) -> str:
    return next((kind for kind in reversed(_KINDS) if getattr(symbol, f"is_{kind}")), "complex")


def _as_two(name: str, others: set[str]) -> str | None:
    """The product or the function's value that a name spells, as xy and logx do."""
    factors = others | {"pi", "I"}
    if name in vocabulary.GREEK_NAMES:
        return None
    for first, rest in ((name[:cut], name[cut:]) for cut in range(1, len(name))):
        if first in vocabulary.FUNCTION_NAMES - vocabulary.ALSO_SYMBOLS and (
            rest in factors or rest.isdigit()
        ):
            return f"{first}({rest})"
        if len(first) == 1 and rest in others and "_" in rest:
            return f"{first}*{rest}"
        if first in factors and (later := rest if rest in factors else _as_two(rest, others)):
            return f"{first}*{later}"
    return None


def _loosely(name: str) -> str:
    return name.replace("_", "").removeprefix("var").replace("lambda", "lam")


def _bounds(node: Node, name: str) -> bool:
    """Whether a condition compares the name with numbers alone, which says nothing of a constant."""
    return isinstance(node, Chain) and Name(name) in node.parts and tree.free_names(node) <= {name, "oo"}
