"""From tokens to a tree. What could be read in two ways is refused, with both readings."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

from spiketheory.errors import ParseError, UnknownNameError
from spiketheory.formulas.reading import tree
from spiketheory.formulas.reading.tokens import Token
from spiketheory.formulas.reading.tree import (
    Call,
    Chain,
    Keyword,
    Logic,
    Name,
    Node,
    Number,
    Operation,
    Sequence,
)
from spiketheory.formulas.reading.usage import END, SHOWN, Usage, after_power, in_brackets
from spiketheory.formulas.reading.vocabulary import (
    ALSO_SYMBOLS,
    CONSTANTS,
    FUNCTION_NAMES,
    GREEK_NAMES,
    INVERSES,
    SYNONYMS,
)

DEEPEST_NESTING = 100

RELATIONS = ("==", "=", "!=", "<", "<=", ">", ">=", ":=", "=:", "≡")
CLOSING = {"(": ")", "[": "]", "{": "}", "⌊": "⌋", "⌈": "⌉", "|": "|", "⟦": "⟧", "⟨": "⟩"}
"""⟦ ⟧ are bars whose side is known, and ⟨ ⟩ the braces of a LaTeX argument."""

_ENCLOSING = {"|": "Abs", "⟦": "Abs", "⌊": "floor", "⌈": "ceiling"}
_MINUS_ONE = Operation("-", (Number("1"),))


class Parser:
    """Reads one text by recursive descent, with the usual precedence."""

    def __init__(self, source: str, tokens: list[Token], usage: Usage):
        self.source, self.tokens, self.usage = source, tokens, usage
        self.position = 0
        self._depth = 0
        self.brackets: list[str] = []

    def peek(self, ahead: int = 0) -> Token:
        """A token that is still to be read."""
        at = self.position + ahead
        return self.tokens[at] if at < len(self.tokens) else END

    def take(self) -> Token:
        """The next token, which is then read."""
        self.position += 1
        return self.peek(-1)

    def accept(self, *texts: str) -> str:
        """The next token's text if it is one of these, which is then read. Otherwise the empty string."""
        return self.take().text if self.peek().text in texts else ""

    def expect(self, *texts: str) -> str:
        """Reads one of these, or fails."""
        if not (found := self.accept(*texts)) and self.peek().text not in texts:
            raise self.unexpected()
        return found

    def unexpected(self) -> ParseError:
        """The error for the next token."""
        token = self.peek()
        if token.text in ("⟨", "⟩", "⟦", "⟧"):
            return self.error("its brackets, braces or bars do not match what they hold")
        if token.kind == "word":
            return self.error(f"the word {token.text!r} has no meaning there")
        return self.error("it ends too soon" if token.kind == "end" else f"unexpected {token.text!r}")

    def error(self, cause: str) -> ParseError:
        """An error that quotes the text."""
        text = " ".join(self.source.split())
        return ParseError(f"cannot read '{text if len(text) <= 80 else text[:77] + '...'}': {cause}")

    def ambiguous(self, one: object, other: object) -> ParseError:
        """The error for notation with two readings."""
        return self.error(f"it is ambiguous between {one} and {other}: write the one that you mean")

    def whole(self, *, until: tuple[str, ...] = ()) -> Node:
        """All of the text, or all before one of some words. Commas at its top level make a sequence."""
        items = [self.expression()]
        while self.accept(",") and not self.at_conditions(items, until):
            items.append(self.expression())
        if self.peek().text not in until:
            self.expect("")
        return items[0] if len(items) == 1 else Sequence("(", tuple(items))

    def at_conditions(self, statements: list[Node], words: tuple[str, ...]) -> bool:
        """Whether the conditions of the statements begin here, after a comma, with one of the words."""
        return self.peek().text in words

    def point(self) -> tuple[Node, int]:
        """Where a variable tends, and the side: 1 for ``0+`` and ``0^+``, −1 for ``0-``, and otherwise 0."""
        start, depth = self.position, 0
        while (token := self.peek()).kind != "end" and (depth or token.text not in (",", "and", ")", "⟩")):
            depth += (token.text in ("(", "⟨")) - (token.text in (")", "⟩"))
            self.take()
        inside = self.tokens[start : self.position]
        suffix = re.search(r"(?:\^ )?(?:([-+])|\( ([-+]) \)|⟨ ([-+]) ⟩)$", " ".join(t.text for t in inside))
        if len(inside) > 2 and inside[-2].text in ("+", "-") and inside[-1].text == "0":
            point = " ".join(token.text for token in inside[:-2])
            raise self.ambiguous(f"the point {point}", f"one side of it, {point}{inside[-2].text}")
        sign = (suffix[1] or suffix[2] or suffix[3]) if suffix else ""
        inside = inside[: -len(suffix[0].split())] if suffix else inside
        return type(self)(self.source, inside, self.usage).whole(), {"+": 1, "-": -1, "": 0}[sign]

    def expression(self, level: int = tree.OR) -> Node:
        """The longest formula from here on that binds at least as tightly as `level`."""
        with self.nested():
            if level <= tree.NOT and self.accept("not"):
                node: Node = Logic("not", (self.expression(tree.NOT),))
            else:
                terms = [self.term()]
                while self.peek().text in ("+", "-"):
                    terms.append(self.term())
                node = terms[0] if len(terms) == 1 else Operation("+", tuple(terms))
            signs, sides = [], [node]
            while level <= tree.RELATION and (written := self.accept(*RELATIONS)):
                sides.append(self.expression(tree.SUM))
                signs.append(self.relation(written, *sides[-2:]))
            node = Chain(" ".join(signs), tuple(sides)) if signs else node
            for word, own in (("and", tree.AND), ("or", tree.OR)):
                parts = [node]
                while level <= own and self.accept(word):
                    parts.append(self.expression(own + 1))
                node = node if len(parts) == 1 else Logic(word, tuple(parts))
            return node

    def relation(self, written: str, left: Node, right: Node) -> str:
        """The sign that the tree has for a relation."""
        return "==" if written == "=" else written

    def term(self) -> Node:
        """A product with its sign. A factor that is merely written after a divisor has two readings."""
        if sign := self.accept("+", "-"):
            with self.nested():
                return Operation("-", (self.term(),)) if sign == "-" else self.term()
        factors, divided, quotients = [self.factor()], False, 0
        while (sign := self.accept("*", "/")) or self.at_operand():
            before, first = self.peek(-1), self.peek()
            factor = self.factor()
            if not sign:
                self._check_juxtaposed(before, first, factors[-1], factor, divided)
            if divided := sign == "/":
                if (quotients := quotients + 1) + self._depth > DEEPEST_NESTING:
                    raise _too_deep()
                factors = [Operation("/", (product(factors), factor))]
            else:
                factors.append(factor)
        return product(factors)

    def factor(self) -> Node:
        """An operand with its factorial and its power."""
        if sign := self.accept("+", "-"):
            with self.nested():
                return Operation("-", (self.factor(),)) if sign == "-" else self.factor()
        node = self.atom()
        if self.accept("!"):
            node = Call("factorial2" if self.accept("!") else "factorial", (node,))
        return self.raised(node) if self.accept("^") else node

    def raised(self, base: Node) -> Node:
        """The power of a base, after its ``^``."""
        plain = self.peek().text not in CLOSING
        with self.nested():
            exponent = self.factor()
        if plain and (isinstance(base, Number) or base.text in ("E", "e")) and self.peek().kind == "name":
            name = self.peek().text
            if not self.is_function(name):
                raise self.ambiguous(f"{base}^({exponent}*{name})", f"{base}^{exponent}*{name}")
        return Operation("^", (base, exponent))

    def atom(self) -> Node:
        """A number, a name, a call, a root, or what brackets enclose."""
        if not self.at_operand() and self.peek().text != "|":
            raise self.unexpected()
        token = self.take()
        if token.kind == "number":
            return Number(token.text)
        if token.kind == "name":
            return self._named(token)
        if token.text == "√":
            return self._root()
        items = self.items(token.text)
        if token.text in _ENCLOSING:
            return Call(_ENCLOSING[token.text], items)
        if len(items) == 1 and not (isinstance(items[0], Sequence) and token.text == "["):
            return items[0]
        return Sequence("[" if token.text == "[" else "(", items)

    def items(self, opening: str, *, keywords: bool = False, lists: bool = False) -> tuple[Node, ...]:
        """What stands between a bracket that was just read and its partner.

        With `lists`, square brackets around a whole item make a list, even of one entry.
        """
        self.brackets.append(opening)
        found: list[Node] = []
        while not found or self.accept(","):
            if keywords and self.peek().kind == "name" and self.peek(1).text == "=":
                name = self.take().text
                self.take()
                is_word = name.startswith("noise") and self.peek(1).text in (",", ")")  # not sech(...)
                found.append(Keyword(name, (Name(self.take().text) if is_word else self._item(lists),)))
            else:
                found.append(self._item(lists))
        self.expect(CLOSING[self.brackets.pop()])
        if opening == "|" and self.peek().text != "|" and self.at_operand():
            bars = (pair for pair in pairwise(self.tokens[self.position :]) if pair[1].text == "|")
            if (last := next(bars, (END, END))[0]).kind in ("name", "number") or last.text == ")":
                raise self.ambiguous("Abs(a)*b*Abs(c)", "Abs(a*Abs(b)*c), as |a|b|c| is")
        return tuple(found)

    def _item(self, lists: bool) -> Node:
        if lists and self.peek().text == "[" and in_brackets(self.tokens[self.position :])[1] in (",", ")"):
            return Sequence("[", self.items(self.take().text))
        return self.expression()

    def at_operand(self) -> bool:
        """Whether the next token can begin a factor. Inside bars, a bar after a factor closes them."""
        token = self.peek()
        if token.text == "|":
            return self.brackets[-1:] != ["|"]
        return token.kind in ("number", "name") or token.text in (*CLOSING, "√")

    def is_function(self, name: str) -> bool:
        """Whether the name can be nothing else."""
        return name in self.usage.functions or (name in FUNCTION_NAMES and name not in ALSO_SYMBOLS)

    def _named(self, token: Token) -> Node:
        """A symbol, or a call if the name is a function's."""
        name = token.text
        either = name in ALSO_SYMBOLS and name != "beta" and not (token.letter and name == "gamma")
        if self.is_function(name) or (either and name not in self.usage.symbols):
            return self.applied(name if name in self.usage.functions else SYNONYMS.get(name, name))
        if "." in name and self.peek().text in SHOWN:
            return Call(name, self.items(self.take().text, keywords=True))
        bracket = after_power(self.tokens, self.position)
        if self.peek(bracket - self.position).text in SHOWN:
            inside, after = in_brackets(self.tokens[bracket:])
            is_simple = len(inside) == 1 or inside[:-1] == ["-"]  # nobody brackets a lone factor
            if bracket > self.position and (
                name in CONSTANTS or after == "^" or not (is_simple or name in "fgh")
            ):
                return _symbol_or_constant(name)  # as in σ^2(1 + d), and unlike f^2(x)
            if name == "beta" and "," in inside:
                return Call(name, self.items(self.take().text))
            if either and not token.letter:
                raise self.error(
                    f"{name} is used both as a symbol and as a function: write {name}*(...) for a product"
                )
            if name not in self.usage.symbols or "," in inside or is_simple:
                known = () if len(name) < 3 or token.letter else FUNCTION_NAMES | self.usage.functions
                unknown = UnknownNameError.among("function", name, known)
                raise UnknownNameError(f"{unknown} (for a product, write {name}*(...))")
        return _symbol_or_constant(name)

    def applied(self, name: str) -> Node:
        """A function with its arguments. A power may come first, as in sin^2(x)."""
        power = self.function_power() if self.accept("^") else None
        if power == _MINUS_ONE:
            if name not in INVERSES:
                raise self.ambiguous(f"the inverse of {name}", f"1/{name}(...)")
            name, power = INVERSES[name], None
        call = self._with_ranges(name, self.arguments(name))
        return call if power is None else Operation("^", (call, power))

    def function_power(self) -> Node:
        """The exponent between a function's name and its bracket."""
        return Operation("-", (self.atom(),)) if self.accept("-") else self.atom()

    def arguments(self, name: str) -> tuple[Node, ...]:
        """What a function is applied to."""
        if self.peek().text == "|":
            return (self.atom(),)
        if not self.accept("("):
            raise self.error(f"{name} is a function: write {name}(...) with brackets")
        if name == "Limit":
            return self._limit_arguments()
        return self.items("(", keywords=True, lists=name in self.usage.functions)

    def _limit_arguments(self) -> tuple[Node, ...]:
        """``f, x, 0+``, or ``f, x, 0, '+'``, or ``f, x -> 0+``, and the closing bracket."""
        self.brackets.append("(")
        body = self.expression()
        self.expect(",")
        variable = self.atom()
        self.expect(",", "->")
        point, side = self.point()
        if self.accept(","):
            self.accept("dir") and self.expect("=")
            side = {"+": 1, "-": -1, "+-": 0}[self.expect("+", "-", "+-")]
        self.expect(CLOSING[self.brackets.pop()])
        return limit_arguments(body, variable, point, side)

    @staticmethod
    def _with_ranges(name: str, arguments: tuple[Node, ...]) -> Node:
        """Several ranges as calls within calls. The last range is the outermost."""
        if name not in tree.BINDERS or len(arguments) < 3:
            return Call(name, arguments)
        node = arguments[0]
        for limits in arguments[1:]:
            node = Call(name, (node, limits))
        return node

    def _root(self) -> Node:
        bracketed = self.peek().text == "("
        with self.nested():
            radicand = self.atom()
        if self.peek().text in ("^", "!"):
            raise self.ambiguous(
                f"sqrt({radicand}){self.peek().text}...", f"sqrt({radicand}{self.peek().text}...)"
            )
        if (
            not bracketed
            and self.peek().kind in ("name", "number")
            and not self.is_function(self.peek().text)
        ):
            raise self.ambiguous(
                f"sqrt({radicand})*{self.peek().text}", f"sqrt({radicand}*{self.peek().text})"
            )
        return Call("sqrt", (radicand,))

    def _check_juxtaposed(self, before: Token, first: Token, left: Node, right: Node, divided: bool) -> None:
        """Refuses two factors side by side that may not be meant as their product."""
        if divided:
            above, below = left.parts
            under = Operation("/", (above, product([below, right])))
            raise self.ambiguous(under, product([left, right]))
        if first.kind == "number" and before.kind in ("number", "name"):
            raise self.error(f"an operator is missing after {before.text}")
        if isinstance(left, Sequence) or isinstance(right, Sequence):
            raise self.error("only arithmetic, comparisons and known functions can be used in a formula")
        known = {*GREEK_NAMES, *CONSTANTS}
        for word in (node.text for node in (left, right) if isinstance(node, Name)):
            if word in self.usage.lone - known and not {*word} <= self.usage.symbols:  # xy has its own hint
                raise self.error(
                    f"the word {word!r} is not known: if it is a symbol, write its products with *"
                )
        if isinstance(right, Name) and before.text == "0":
            raise self.error(f"an operator is missing between 0 and {right.text}")

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Counts one more level of nesting."""
        self._depth += 1
        if self._depth > DEEPEST_NESTING:
            raise _too_deep()
        yield
        self._depth -= 1


def _symbol_or_constant(name: str) -> Node:
    return Name(SYNONYMS[name] if SYNONYMS.get(name) in CONSTANTS else name)


def depth_change(token: Token) -> int:
    """1 for a bracket that opens, −1 for one that closes, and otherwise 0. A plain bar could do either."""
    return (token.text in CLOSING) - (token.text in CLOSING.values())


def product(factors: list[Node]) -> Node:
    """The product of one factor or more."""
    return factors[0] if len(factors) == 1 else Operation("*", tuple(factors))


def limit_arguments(body: Node, variable: Node, point: Node, side: int) -> tuple[Node, ...]:
    """The parts of a call of Limit. A fourth one names the side."""
    return (body, variable, point, *([Node("'+'" if side > 0 else "'-'")] if side else []))


def _too_deep() -> ParseError:
    return ParseError(f"the formula is nested more than {DEEPEST_NESTING} deep")
