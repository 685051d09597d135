"""What LaTeX adds to the grammar: operators whose reach is not marked, and functions without brackets."""

from dataclasses import replace
from itertools import pairwise

from spiketheory.errors import InputError
from spiketheory.formulas.reading import tree
from spiketheory.formulas.reading.conditions import Conditions
from spiketheory.formulas.reading.grammar import RELATIONS, Parser, limit_arguments, product
from spiketheory.formulas.reading.latex.lexer import DIFFERENTIAL
from spiketheory.formulas.reading.tokens import Token
from spiketheory.formulas.reading.tree import Call, Chain, Name, Node, Number, Operation, Sequence, free_names
from spiketheory.formulas.reading.usage import Usage
from spiketheory.formulas.reading.vocabulary import CONSTANTS, FUNCTION_NAMES, INVERSES


def with_constants(texts: list[list[Token]]) -> list[list[Token]]:
    """The letter i, and an e that has an exponent, are the constants unless something shows them to be
    symbols.
    """
    pairs = [pair for tokens in texts for pair in pairwise([Token("sign", ","), *tokens, Token("sign", "")])]
    symbols = {letter for token, _ in pairs for letter in token.indices}
    for tokens in texts:
        for before, token, after in zip(
            [Token("sign", ","), *tokens], tokens, [*tokens[1:], Token("sign", "")], strict=False
        ):
            is_subject = before.text in ("⟨", ",") and (
                after.kind == "word" or after.text in (*RELATIONS, "->")
            )
            is_bound = before.text in ("d", "<", "<=") and after.text != "^"  # as in de and 0 < i
            if is_subject or is_bound or (token.text == "e" and after.text != "^" and not token.letter):
                symbols.add(token.text)
    has_power = any((token.text, after.text) == ("e", "^") for token, after in pairs)
    constants = ({"i", "e"} if has_power else {"i"}) - symbols
    return [
        [Token("name", t.text.upper()) if t.letter and t.text in constants else t for t in tokens]
        for tokens in texts
    ]


def with_differentials(tokens: list[Token]) -> list[Token]:
    """Marks the d of each integral's dx.

    If there are more of them than integrals, the upright or spaced ones.
    """
    integrals = [index for index, token in enumerate(tokens) if token == Token("command", "Integral")]
    if not integrals:
        return tokens
    found = [
        index
        for index, (token, after) in enumerate(pairwise(tokens))
        if index > integrals[0]
        and token.text == "d"
        and after.kind == "name"
        and after.letter
        and after.text != "pi"
    ]
    marked = [index for index in found if tokens[index] == DIFFERENTIAL or tokens[index].spaced]
    chosen = found if len(found) == len(integrals) else marked
    return [DIFFERENTIAL if index in chosen else token for index, token in enumerate(tokens)]


class LatexParser(Parser):
    """An operator such as Σ takes the product that follows it, and an integral all up to its dx."""

    def __init__(self, source: str, tokens: list[Token], usage: Usage):
        super().__init__(source, tokens, usage)
        self._variables: list[str | None] = []
        """For each integral that is being read, its variable once that has been seen."""
        self._levels: list[int] = []
        """How many brackets were open where each began."""
        self._start = -1

    def whole(self, *, until: tuple[str, ...] = ()) -> Node:
        node = super().whole(until=until)
        for call in (
            part for part in node.walk() if isinstance(part, Call) and part.text in (*tree.BINDERS, "Limit")
        ):
            variable, *ends = call.parts[1:3] if call.text == "Limit" else call.parts[1].parts
            outside = free_names(node) - set[str]().union(*map(free_names, ends))
            if variable.text in outside:
                raise self.ambiguous(f"{variable} inside {call}", f"a free {variable} outside it")
        return node

    def at_conditions(self, statements: list[Node], words: tuple[str, ...]) -> bool:
        """In ``..., \\quad x > 0``, the range of a symbol is a condition, as if after 'for'.

        Any other remark on the formula's symbols may be a condition or a second claim.
        """
        if self.peek().text in words or not words or self.peek(-1).spaced:
            return self.peek().text in words
        rest = self.tokens[self.position :]
        symbols = set[str]().union(*map(free_names, statements)) - CONSTANTS.keys()
        for tokens in (rest, *([rest[1:-1]] if [t.text for t in rest[:1] + rest[-1:]] == ["(", ")"] else [])):
            try:
                (given := Conditions()).read(LatexParser(self.source, tokens, self.usage))
            except InputError:
                continue
            subjects = {*given.kinds, *map(_subject, given.relations)}
            if not any(map(_subject, statements)) and not subjects & {"", *self.usage.defined}:
                self.tokens = [*self.tokens[: self.position], Token("word", "for"), *tokens]
                return True
            for remark in given.relations[:1]:
                is_equation = set(remark.text.split()) <= {"==", ":=", "=:"}
                sets_a_symbol = remark.text == "==" and remark.parts[0].text in symbols - self.usage.defined
                if sets_a_symbol or (not is_equation and free_names(remark) & symbols):
                    raise self.ambiguous(f"'... for {remark}'", f"'... and {remark}'")
        return False

    def relation(self, written: str, left: Node, right: Node) -> str:
        """≡ defines a symbol or a function that stands alone on one side. Otherwise it states an identity."""
        if written != "≡":
            return super().relation(written, left, right)
        defines = [
            isinstance(side, Name | Call)
            and side.text not in {*CONSTANTS, *FUNCTION_NAMES, *free_names(other)}
            and all(isinstance(part, Name) and part.text not in self.usage.defined for part in side.parts)
            for side, other in ((left, right), (right, left))
        ]
        if all(defines):
            raise self.ambiguous(f"{left} := {right}", f"{right} := {left}")
        if (defines[0] and left.text in self.usage.defined) or (
            defines[1] and right.text in self.usage.defined
        ):
            raise self.ambiguous("a new definition", f"{left} == {right}")
        return ":=" if defines[0] else "=:" if defines[1] else "=="

    def at_operand(self) -> bool:
        if (
            self.peek() == DIFFERENTIAL
        ):  # it ends its integrand, unless it comes first or stands in a fraction
            return bool(self._levels) and (
                self.position == self._start or len(self.brackets) > self._levels[-1]
            )
        return self.peek().kind == "command" or super().at_operand()

    def atom(self) -> Node:
        if self.peek() == DIFFERENTIAL and self.at_operand():
            return self._differential()
        if self.peek().kind != "command" or self.peek() == DIFFERENTIAL:
            node = super().atom()
            return Call("Max", (node, Number("0"))) if self.accept("₊") else node
        if self.peek().letter and "d" in self.usage.symbols:
            raise self.error("d is a symbol here, so write the d of a derivative as \\mathrm{d}")
        name = self.take().text
        self.expect("⟨")
        with self.nested():
            return self._integral() if name == "Integral" else self._operator(name)

    def _operator(self, name: str) -> Node:
        variable = Name(self.peek().text)
        if self.take().kind != "name":
            raise self.error(f"{name} needs one symbol as its variable")
        if name == "Limit":
            self.expect("->")
            point, side = self.point()
            self.expect("⟩")
            return Call(name, limit_arguments(self._body(name, variable.text), variable, point, side))
        self.expect("," if name == "diff" else "=")
        ends = self.items("⟨")
        if name != "diff":
            return Call(name, (self._body(name, variable.text), Sequence("(", (variable, *ends))))
        if self.peek().text in ("(", "[", "{"):
            start, body = self.position, self.factor()
            self._refuse_sequences(start, variable.text)
            if self.at_operand() or self.peek().text in ("*", "/"):
                raise self.ambiguous(f"diff({body}, {variable})*...", f"diff(({body})*..., {variable})")
        else:
            body = self._body(name, variable.text)
        if variable.text not in free_names(body) and not any(
            n.text in self.usage.defined for n in body.walk()
        ):
            raise self.error(f"nothing shows how {body} depends on {variable}")
        return Call("diff", (body, variable, *(ends if ends != (Number("1"),) else ())))

    def _body(self, name: str, variable: str) -> Node:
        """The product that follows. For Π and d/dx it matters whether a last factor belongs to it."""
        start, body = self.position, self.term()
        if name in ("Product", "diff") and body.text == "*":
            first, last = product(list(body.parts[:-1])), body.parts[-1]
            is_apart = (
                last.text in ("diff", "Product", "Sum", "Integral")
                or Token("sign", "*") in self.tokens[start : self.position]
            )
            if (name, last.text) == ("diff", "diff") or (
                name == "Product" and is_apart and variable not in free_names(last)
            ):
                raise self.ambiguous(f"{name}({body}, ...)", f"{name}({first}, ...)*{last}")
        self._refuse_sequences(start, variable)
        return body

    def _refuse_sequences(self, start: int, variable: str) -> None:
        for token in self.tokens[start : self.position]:
            if variable in token.indices:
                raise self.error(f"nothing shows how {token.text} depends on {variable}")

    def _integral(self) -> Node:
        ends = self.items("⟨")
        self._variables.append(None)
        self._levels.append(len(self.brackets))
        start = self._start = self.position
        terms = [self.term()]
        while self._variables[-1] is None and self.peek().text in ("+", "-"):
            terms.append(self.term())
        if self._variables[-1] is None and self.peek() == DIFFERENTIAL:
            self._differential()
        self._levels.pop()
        if (variable := self._variables.pop()) is None:
            raise self.error(
                "the variable of an integral is not clear: write its differential as \\mathrm{d}x"
            )
        self._refuse_sequences(start, variable)
        body = terms[0] if len(terms) == 1 else Operation("+", tuple(terms))
        return Call("Integral", (body, Sequence("(", (Name(variable), *ends))))

    def _differential(self) -> Node:
        comes_first, in_denominator = self.position == self._start, self.peek(-2).text == "/"
        self.take()
        is_plain = (
            self.peek().kind == "name"
            and self.peek(1).text != "^"
            and (comes_first or self.peek(1).text != "(")
        )
        if self._variables[-1] or in_denominator or not is_plain:
            raise self.error("an integral is read only against one plain differential, such as dx")
        self._variables[-1] = self.take().text
        return Number("1")

    def raised(self, base: Node) -> Node:
        if self.peek(1).text == "transpose" or (
            isinstance(base, Call) and base.text == "Matrix" and self.peek(1).text == "T"
        ):
            self.position += 3
            return Call("transpose", (base,))
        label = self.peek(1).text
        is_lone_capital = label.isupper() and self.peek(1).letter and self.peek(2).text == "⟩"
        takes_labels = label == "T" or (isinstance(base, Name) and base.text != "E")
        if takes_labels and is_lone_capital and label not in self.usage.unraised:
            raise self.error(
                f"{base}^{label} is ambiguous between a power and a label or a transpose: write a label as "
                f"a subscript, "
                f"or add the condition '{label} real'"
            )
        exponent = self.atom()
        if self.peek().text in ("^", "!"):
            raise self.error(f"write brackets to show what {self.peek().text} after an exponent applies to")
        return Operation("^", (base, exponent))

    def applied(self, name: str) -> Node:
        order = self.atom() if self.accept("_") else None
        node = super().applied(name)
        if order is None:
            return node
        if not isinstance(node, Call):
            raise self.error(f"write the power of {name} after brackets around all of it")
        return replace(node, parts=(*node.parts, order) if name == "log" else (order, *node.parts))

    def arguments(self, name: str) -> tuple[Node, ...]:
        """Without brackets a function takes one factor, or for sin and its kin a run of plain ones."""
        if self.peek().text in ("(", "[", "{"):
            found = self.items(self.take().text)
            if name == "log" and self.peek().text == "^":
                raise self.ambiguous(f"(log({found[0]}))^...", f"log(({found[0]})^...)")
            may_go_on = name in INVERSES and found[0].text == "+" and not self.peek().spaced
            if may_go_on and self._at_letter() and self.peek(1).text not in ("^", "("):
                letter = self.peek().text
                raise self.ambiguous(f"{name}(({found[0]})*{letter})", f"{name}({found[0]})*{letter}")
            return found
        if not self.at_operand():
            raise self.error(f"{name} is a function, and has no argument")
        is_simple = self.peek().kind in ("name", "number")
        factors = [self.factor()]
        while self.at_operand() and self.peek().kind != "command" and not self.is_function(self.peek().text):
            if name == "log" and self.peek().spaced and isinstance(factors[0], Name):
                break
            is_plain = is_simple and self._at_letter() and not self.peek().spaced
            following = self.factor()
            after_number = all(isinstance(factor, Number) or factor.text == "pi" for factor in factors)
            if not (
                is_plain
                and (isinstance(following, Name) or after_number)
                and (name in INVERSES or isinstance(factors[0], Number))
            ):
                raise self.ambiguous(
                    f"{name}({product([*factors, following])})",
                    product([Call(name, (product(factors),)), following]),
                )
            factors.append(following)
        if self.peek().text == "/":
            raise self.ambiguous(f"{name}({product(factors)}/...)", f"{name}({product(factors)})/...")
        return (product(factors),)

    def _at_letter(self) -> bool:
        """Whether a symbol or π comes next."""
        return (
            self.peek().kind == "name" and self.peek().text != "E" and not self.is_function(self.peek().text)
        )


def _subject(relation: Node) -> str:
    """The symbol whose range a relation gives, as in 0 < x < a or |z| < 1. Otherwise the empty string."""
    if not isinstance(relation, Chain):
        subjects = set(map(_subject, relation.parts))
        return subjects.pop() if len(subjects) == 1 else ""
    if "==" in relation.text or ":" in relation.text:
        return ""
    for side in relation.parts:
        inner = side.parts[0] if isinstance(side, Call) and side.text in ("Abs", "re", "im") else side
        is_symbol = isinstance(inner, Name) and inner.text not in CONSTANTS
        if is_symbol and sum(inner.text in free_names(other) for other in relation.parts) == 1:
            return inner.text
    return ""
