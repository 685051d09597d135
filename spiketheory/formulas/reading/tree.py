"""A formula as it was written. Nothing in this tree is simplified, and nothing in it is SymPy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Node:
    """A part of a formula. Each subclass gives `text` and `parts` their meaning."""

    text: str
    parts: tuple["Node", ...] = ()

    def walk(self) -> Iterator["Node"]:
        """This node and all below it."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def mapped(self, change: Callable[["Node"], "Node"]) -> "Node":
        """The same node with each part changed."""
        return replace(self, parts=tuple(map(change, self.parts)))

    def __str__(self) -> str:
        """Typed text with every product and bracket spelled out, which reads back as this tree."""
        return _written(self)[0]


class Number(Node):
    """Decimal digits, which are exact."""


class Name(Node):
    """A symbol, a constant, or a quantity of the catalogue."""


class Operation(Node):
    """``+`` and ``*`` on any number of parts, ``/`` and ``^`` on two, and ``-`` on one."""


class Call(Node):
    """A function, a sum, an integral and the like, with its arguments."""


class Keyword(Node):
    """An argument that is given by name. Its one part is the value."""


class Sequence(Node):
    """Items between brackets, such as the range of a sum or a row of a matrix. `text` is the left bracket."""


class Chain(Node):
    """Sides, and between them the relations in `text`, which spaces separate."""


class Logic(Node):
    """``and`` or ``or`` on any number of parts, or ``not`` on one."""


OR, AND, NOT, RELATION, SUM, PRODUCT, SIGN, POWER, ATOM = range(9)
"""How tightly each construction binds."""

BINDERS = ("Sum", "Product", "Integral")
"""Calls whose arguments are a body and ranges. `Limit` binds a variable too."""


def free_names(node: Node) -> set[str]:
    """The names that no sum, product, integral or limit binds."""
    match node:
        case Name(text):
            return {text}
        case Keyword(text) if text.startswith("noise"):
            return set()
        case Call(name, (body, Sequence(_, (Name(variable), *ends)))) if name in BINDERS:
            return (free_names(body) - {variable}).union(*map(free_names, ends))
        case Call("Limit", (body, Name(variable), point, *_)):
            return free_names(body) - {variable} | free_names(point)
    return set[str]().union(*map(free_names, node.parts))


def _written(node: Node) -> tuple[str, int]:
    """The text, and how tightly it binds."""

    def part(child: Node, least: int) -> str:
        text, level = _written(child)
        return text if level >= least else f"({text})"

    match node:
        case Operation("+", (first, *others)):
            later = (
                f"- {part(term.parts[0], PRODUCT)}" if is_negation(term) else f"+ {part(term, PRODUCT)}"
                for term in others
            )
            return " ".join([part(first, SUM if is_negation(first) else PRODUCT), *later]), SUM
        case Operation("-", (operand,)):
            return f"-{part(operand, PRODUCT)}", SUM
        case Operation("*", (first, *others)):
            return "*".join([part(first, PRODUCT), *(part(factor, POWER) for factor in others)]), PRODUCT
        case Operation("/", (above, below)):
            return f"{part(above, PRODUCT)}/{part(below, POWER)}", PRODUCT
        case Operation("^", (base, exponent)):
            return f"{part(base, ATOM)}^{part(exponent, ATOM)}", POWER
        case Chain(relations, (first, *others)):
            links = (
                f"{sign} {part(side, SUM)}" for sign, side in zip(relations.split(), others, strict=True)
            )
            return " ".join([part(first, SUM), *links]), RELATION
        case Logic("not", (condition,)):
            return f"not {part(condition, ATOM)}", NOT
        case Logic(word, conditions):
            return f" {word} ".join(part(c, NOT) for c in conditions), OR if word == "or" else AND
        case Keyword(name, (value,)):
            return f"{name}={value}", ATOM
        case Call(name, arguments):
            return f"{name}({', '.join(map(str, arguments))})", ATOM
        case Sequence(bracket, items):
            return f"{bracket}{', '.join(map(str, items))}{']' if bracket == '[' else ')'}", ATOM
    return node.text, ATOM


def is_negation(node: Node) -> bool:
    """Whether it is a term with a minus sign."""
    return isinstance(node, Operation) and node.text == "-"
