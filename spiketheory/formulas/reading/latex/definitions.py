"""What a .tex file has defined so far, and formulas with those definitions spelled out."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from spiketheory.errors import InputError, ParseError
from spiketheory.formulas.reading.latex.lexer import latex_tokens
from spiketheory.formulas.reading.tree import Call, Name, Node, Number, free_names
from spiketheory.formulas.reading.vocabulary import FUNCTION_NAMES

MOST_NODES = 2000
"""In a step, once its definitions are spelled out."""


@dataclass(frozen=True)
class _Definition:
    parameters: tuple[str, ...]
    value: Node


class Definitions:
    """A later definition of a name replaces an earlier one."""

    def __init__(self) -> None:
        self._known: dict[str, _Definition | None] = {}
        """None stands for a name that is defined in a way that cannot be used."""

    @property
    def names(self) -> frozenset[str]:
        """All that have a definition, usable or not."""
        return frozenset(self._known)

    @property
    def functions(self) -> list[str]:
        """Those of the names that take arguments."""
        return [
            name
            for name, known in self._known.items()
            if (known.parameters if known else name in FUNCTION_NAMES)
        ]

    def value_of(self, name: str) -> Node | None:
        """What a symbol stands for, if it has a usable definition."""
        return known.value if (known := self._known.get(name)) and not known.parameters else None

    def define(self, name: Node, value: Node) -> None:
        """Adds the definition of a symbol, of its square, or of a function of symbols."""
        if _is_square(name):  # as in c^2 := ..., which says nothing of c itself
            spelled = self.spelled_out(value)
            self._known |= {name.parts[0].text: None, str(name): _Definition((), spelled)}
            return
        if not isinstance(name, Name | Call) or not all(isinstance(part, Name) for part in name.parts):
            raise ParseError(f"{name} is neither a symbol nor a function of symbols, and cannot be defined")
        parameters = tuple(part.text for part in name.parts)
        if name.text in free_names(value := self.spelled_out(value, parameters)) - {*parameters}:
            raise ParseError(f"{name} is defined by itself")
        self._known[name.text] = _Definition(parameters, value)
        self._known.pop(f"{name.text}^2", None)
        for other, known in self._known.items():  # it may have been used before it was defined
            if known and name.text in free_names(known.value):
                self._known[other] = replace(known, value=self.spelled_out(known.value, known.parameters))

    def forget(self, latex: str) -> None:
        """A definition that cannot be read still replaces an earlier one. Steps that use it are unchecked."""
        apart = r"\\q?quad|\\\\|&&|=|,(?![^(]*\))"
        before = re.split(r":\s*&?\s*=|\\coloneqq?|\\triangleq|\\equiv", latex)[:-1]
        after = re.split(r"=\s*:|\\eqqcolon|\\equiv", latex)[1:]
        for text in [*(re.split(apart, t)[-1] for t in before), *(re.split(apart, t)[0] for t in after)]:
            with suppress(InputError):
                tokens = latex_tokens(text)
                if (
                    tokens
                    and tokens[0].letter
                    and [token.text for token in tokens[1:2]] in ([], ["("], ["^"])
                ):
                    gone = tokens[0].text
                    self._known |= {
                        other: None
                        for other, known in self._known.items()
                        if known and gone in free_names(known.value) - {*known.parameters}
                    }
                    self._known[gone] = None
                    self._known.pop(f"{gone}^2", None)

    def spelled_out(self, node: Node, parameters: tuple[str, ...] = (), bound: tuple[str, ...] = ()) -> Node:
        """With each defined name replaced, but for the parameters of a function that is being defined."""
        local = (*parameters, *bound)
        if _is_square(node) and str(node) in self._known and node.parts[0].text not in local:
            node = Name(str(node))
        node = node.mapped(lambda part: self.spelled_out(part, parameters, (*bound, *bound_by(node))))
        if not isinstance(node, Name | Call) or node.text not in self._known or node.text in local:
            return node
        if (known := self._known[node.text]) is None:
            raise ParseError(f"it uses {node.text}, whose definition could not be read or is not complete")
        if len(node.parts) != len(known.parameters):
            raise ParseError(f"{node.text} was defined with {len(known.parameters)} arguments")
        for name in sorted(free_names(known.value) - {*known.parameters} & {*parameters}):
            raise ParseError(
                f"the {name} in {node.text} may be a fixed symbol, or the argument {name} of this function"
            )
        inner = {name for part in known.value.walk() for name in bound_by(part)}
        moving = {
            part.parts[1].text
            for part in known.value.walk()
            if isinstance(part, Call) and part.text == "diff"
        }
        for parameter, argument in zip(known.parameters, node.parts, strict=True):
            if argument != Name(parameter) and (
                inner & {parameter, *free_names(argument)} or parameter in moving
            ):
                raise ParseError(f"an argument of {node.text} clashes with a variable inside its definition")
        value = _with(known.value, dict(zip(known.parameters, node.parts, strict=True)))
        if sum(1 for _ in value.walk()) > MOST_NODES:
            raise ParseError(f"{node.text} is too long once its definition is spelled out")
        return value


def _is_square(node: Node) -> bool:
    return node.text == "^" and isinstance(node.parts[0], Name) and node.parts[1] == Number("2")


def bound_by(node: Node) -> tuple[str, ...]:
    """The variable of a sum, a product, an integral or a limit. Any other node has none."""
    match node:
        case Call("Sum" | "Product" | "Integral", (_, Node(_, (variable, *_)))) | Call(
            "Limit", (_, variable, *_)
        ):
            return (variable.text,)
    return ()


def _with(node: Node, values: dict[str, Node]) -> Node:
    return (
        values.get(node.text, node)
        if isinstance(node, Name)
        else node.mapped(lambda part: _with(part, values))
    )
