"""The grammar of conditions. Every word of one has a meaning, or the condition is refused.

condition    = clause {("," | "and") clause}
clause       = relation {"or" relation} | names description | description names | name "->" point
relation     = [names ","] chain [description] | names ["not"] "in" (interval | set)
description  = ["is" | "are" | "in"] ["not"] {"positive" | "even" | "integer" | "real" | ...}
"""

from dataclasses import dataclass, field

from spiketheory.errors import ParseError
from spiketheory.formulas.reading import tree
from spiketheory.formulas.reading.grammar import Parser
from spiketheory.formulas.reading.tree import Call, Chain, Logic, Name, Node, Number

KINDS = ("complex", "real", "integer", "even", "odd")
"""What a symbol can be declared to be."""

_SIGNS = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}
_OR_OF_KINDS = "'or' joins relations, and not the kinds of symbols"
_FILLERS = ("is", "are", "in", "an", "the", "number")
_DESCRIBING = (*KINDS, *_SIGNS, *_FILLERS, "natural", "not")


@dataclass(frozen=True)
class Approach:
    """``variable -> point``, from the right if `side` is 1, from the left if it is −1, and otherwise from
    both.
    """

    variable: str
    point: Node
    side: int = 0

    def __str__(self) -> str:
        return f"{self.variable} -> {self.point}{['', '+', '-'][self.side]}"


@dataclass
class Conditions:
    """All that is assumed: relations, the kinds of symbols, and the limit that O and o refer to."""

    relations: list[Node] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    approach: Approach | None = None

    @property
    def names(self) -> set[str]:
        """The symbols and constants that its relations and kinds speak of."""
        return set(self.kinds).union(*map(tree.free_names, self.relations))

    def read(self, parser: Parser) -> None:
        """Adds the clauses of one text."""
        while True:
            self._clause(parser)
            if not parser.accept(",", "and"):
                parser.expect("")
                return
            parser.accept("and")

    def declare(self, name: str, kind: str) -> None:
        """Of two kinds, the narrower holds."""
        earlier = self.kinds.get(name, kind)
        if earlier != kind and ({earlier, kind} == {"even", "odd"} or "complex" in (earlier, kind)):
            raise ParseError(f"{name} is declared both {earlier} and {kind}")
        self.kinds[name] = max(earlier, kind, key=KINDS.index)

    def _clause(self, parser: Parser) -> None:
        if parser.peek().kind == "word" and parser.peek().text != "not":
            words = _description(parser)
            relation = parser.expression(tree.RELATION)
            self._describe(parser, [_subject(parser, relation)], words)
            self.relations += [] if isinstance(relation, Name) else [relation]
        elif parser.peek().kind == "name" and parser.peek(1).text == "->":
            variable, _ = parser.take().text, parser.take()
            if self.approach not in (None, found := Approach(variable, *parser.point())):
                raise parser.error(f"there are two limits, {self.approach} and {found}")
            self.approach = found
        else:
            kinds, choices = dict(self.kinds), [self._relations(parser)]
            both = parser.peek().text == "and" and any(t.text == "or" for t in parser.tokens)
            while both and parser.accept("and"):
                choices[-1] += self._relations(parser)
            while parser.accept("or"):
                if self.kinds != kinds:
                    raise parser.error(_OR_OF_KINDS)
                choices.append(self._relations(parser))
                while parser.accept("and"):
                    choices[-1] += self._relations(parser)
            if len(choices) > 1 and (self.kinds != kinds or not all(choices)):
                raise parser.error(_OR_OF_KINDS)
            either = Logic("or", tuple(_all(choice) for choice in choices if choice))
            self.relations += choices[0] if len(choices) == 1 else [either]

    def _relations(self, parser: Parser) -> list[Node]:
        """One statement about one or several symbols."""
        names = []
        while parser.peek().kind == "name" and parser.peek(1).text in (",", "and"):
            names.append(parser.take().text)
            parser.take()
            parser.accept("and")
        has_article = parser.peek(1).text == "a" and parser.peek(2).text in _DESCRIBING
        is_symbol = parser.peek().kind == "name"
        node = Name(parser.take().text) if is_symbol and has_article else parser.expression(tree.NOT)
        if isinstance(node, Chain | Logic):
            self._refuse_split_range(parser, node)
            if names and not (isinstance(node, Chain) and isinstance(node.parts[0], Name)):
                raise parser.error(f"{names[0]} alone states nothing")
            found: list[Node] = [*(Chain(node.text, (Name(name), *node.parts[1:])) for name in names), node]
            if words := _description(parser):
                self._describe(parser, [*names, _subject(parser, node)], words)
            return found
        subjects, words = [*map(Name, names), node], _description(parser)
        if words[-1:] == ["in"]:
            inside = _membership(parser, subjects)
            self._describe(
                parser, [_subject(parser, s) for s in subjects if words[:-1] not in ([], ["not"])], words[:-1]
            )
            return [Logic("not", (part,)) if "not" in words else part for part in inside]
        if not words:
            if parser.peek().kind != "end" and parser.peek().text not in (",", "and", "or"):
                raise parser.unexpected()
            raise parser.error(f"{node} states nothing: write a condition such as 'x > 0' or 'n integer'")
        if "not" in words:
            if {*words} - {*_FILLERS} != {"not", "integer"}:
                raise parser.error("'not' is read only in 'not an integer' and 'not in'")
            return [Chain("!=", (subject, Call("floor", (subject,)))) for subject in subjects]
        if not {*words} & {*KINDS, "natural"} and {*words} & {*_SIGNS}:
            return [_sign(subject, word) for subject in subjects for word in words if word in _SIGNS]
        self._describe(parser, [_subject(parser, subject) for subject in subjects], words)
        return []

    def _describe(self, parser: Parser, names: list[str], words: list[str]) -> None:
        if names and ("not" in words or not {*words} - {*_FILLERS}):
            raise parser.error(f"{' '.join(words)!r} does not say what {names[0]} is")
        if "natural" in words:
            raise parser.error(
                "the natural numbers may begin at 0 or at 1: write 'positive integer' or 'nonnegative "
                "integer'"
            )
        for name in names:
            self.relations += [_sign(Name(name), word) for word in words if word in _SIGNS]
            for kind in (word for word in words if word in KINDS):
                self.declare(name, kind)

    @staticmethod
    def _refuse_split_range(parser: Parser, node: Node) -> None:
        """``0 < a, b < 1`` may bound both symbols on both sides."""
        match node:
            case Chain("<" | "<=", (low, Name())) if not tree.free_names(low) and parser.peek().text == ",":
                if parser.peek(1).kind == "name" and parser.peek(2).text in ("<", "<=", ","):
                    b = parser.peek(1).text
                    raise parser.ambiguous(
                        f"'{node} < ..., {low} {node.text} {b} < ...'", f"'{node} and {b} < ...'"
                    )


def _description(parser: Parser) -> list[str]:
    words = []
    while parser.peek().text in _DESCRIBING or (parser.peek().text == "a" and parser.peek(1).kind == "word"):
        words.append(parser.take().text)
        if parser.peek(1).text in (*KINDS, *_SIGNS) and parser.peek(2).text in ("", ",", "and"):
            parser.accept("and")  # as in 'x real and positive'
    return ["an" if word == "a" else word for word in words]


def _subject(parser: Parser, node: Node) -> str:
    """The one symbol that a description is about."""
    sides = node.parts if isinstance(node, Chain) else (node,)
    names = [side.text for side in sides if isinstance(side, Name) and side.text not in ("oo", "pi")]
    if len(names) != 1:
        raise parser.error(f"say which symbol of {node} is meant, in a clause of its own such as 'n integer'")
    return names[0]


def _membership(parser: Parser, subjects: list[Node]) -> list[Node]:
    """That each subject lies in the interval or the finite set that comes next."""
    opening = parser.expect("(", "[", "]", "{")
    items = [parser.expression(tree.SUM)]
    while parser.accept(","):
        items.append(parser.expression(tree.SUM))
    closing = parser.expect("}") if opening == "{" else parser.expect(")", "]")
    if opening == "{":
        return [Logic("or", tuple(Chain("==", (subject, item)) for item in items)) for subject in subjects]
    if len(items) != 2:
        raise parser.error("an interval has two ends")
    signs = f"{'<=' if opening == '[' else '<'} {'<=' if closing == ']' else '<'}"
    return [Chain(signs, (items[0], subject, items[1])) for subject in subjects]


def _sign(subject: Node, word: str) -> Node:
    return Chain(_SIGNS[word], (subject, Number("0")))


def _all(parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Logic("and", tuple(parts))
