"""The steps of a .tex file, each with the definitions and the conditions that stand before it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spiketheory.errors import InputError, ParseError
from spiketheory.formulas.reading.conditions import Conditions
from spiketheory.formulas.reading.grammar import RELATIONS, depth_change
from spiketheory.formulas.reading.latex import commands
from spiketheory.formulas.reading.latex.definitions import Definitions, bound_by
from spiketheory.formulas.reading.latex.document import Condition, Display, Document
from spiketheory.formulas.reading.latex.lexer import latex_tokens
from spiketheory.formulas.reading.latex.lines import statements
from spiketheory.formulas.reading.latex.source import Stream, TexPiece, joined
from spiketheory.formulas.reading.notations import parsers
from spiketheory.formulas.reading.orders import has_order
from spiketheory.formulas.reading.tree import (
    Call,
    Chain,
    Logic,
    Name,
    Node,
    Number,
    Operation,
    free_names,
)
from spiketheory.formulas.reading.tree import Sequence as Items
from spiketheory.formulas.reading.typed_claim import links_of, with_own_conditions


@dataclass(frozen=True)
class DisplayedStep:
    """One relation of a display, as typed text with its conditions. With no `claim`, `problem` says why."""

    name: str
    line: int
    latex: str
    claim: str = ""
    where: tuple[str, ...] = ()
    problem: str = ""


class Derivation:
    """Reads a file from the top.

    A comment's condition holds from there on, until another speaks of its symbols.
    """

    def __init__(self, path: Path, where: Sequence[str] = ()):
        self._document, self._throughout = Document(path), list(where)
        self._stated: list[Conditions] = []
        self._definitions = Definitions()

    def __iter__(self) -> Iterator[DisplayedStep]:
        self._conditions(self._throughout)
        for item in self._document:
            if isinstance(item, Condition):
                self._state(item)
                continue
            try:
                if item.problem:
                    raise ParseError(item.problem)
                found = statements(_without_wrapper(item.body), is_one_formula=item.is_one_formula)
            except ParseError as error:
                yield DisplayedStep(
                    _name(item, [item.body], item.line), item.line, joined(item.body), problem=str(error)
                )
                continue
            for lines in found:
                yield from self._steps(item, lines)

    def _conditions(self, texts: Sequence[str]) -> Conditions:
        given = Conditions()
        for parser in parsers(texts):
            given.read(parser)
        return given

    def _state(self, comment: Condition) -> None:
        try:
            new = self._conditions([comment.text])
        except InputError as error:
            raise InputError(
                f"the condition on line {comment.line}{f' of {comment.file}' * bool(comment.file)}: {error}"
            ) from None
        for old in self._stated:
            old.relations = [node for node in old.relations if not _replaces(new, node)]
            old.kinds = {name: kind for name, kind in old.kinds.items() if name not in new.kinds}
            old.approach = None if new.approach else old.approach
        self._stated.append(new)

    def _steps(self, display: Display, lines: list[list[TexPiece]]) -> Iterator[DisplayedStep]:
        latex, first = " \\\\ ".join(joined(_unlabelled(line)) for line in lines), _line(lines[0])
        name = _name(display, [*lines, display.body] if display.is_one_equation else lines, first)
        try:
            links = self._links(latex, given := self._conditions(self._throughout))
            places = _places(lines)
        except InputError as error:
            self._definitions.forget(latex)
            yield DisplayedStep(
                name,
                first,
                latex,
                problem=str(error).split("': ", 1)[-1]
                if str(error).startswith("cannot read")
                else str(error),
            )
            return
        if not any(links):
            yield DisplayedStep(name, first, latex, problem="it is a definition")
        for index, link in enumerate(links):
            line = places[index] if len(places) == len(links) else lines[0]
            if link is not None:
                yield DisplayedStep(
                    _label(line) or name, _line(line), latex, str(link), self._where(link, given)
                )

    def _links(self, latex: str, given: Conditions) -> list[Node | None]:
        """The relations of a statement with all definitions spelled out, and None for each that defines."""
        functions = self._definitions.functions
        symbols = {*given.names, *self._definitions.names - {*functions}}.union(
            *(old.names for old in self._stated)
        )
        tokens = latex_tokens(latex)
        if re.match(r"\w+ \( \w+( , \w+)* \) (:=|≡)", " ".join(token.text for token in tokens)):
            functions.append(tokens[0].text)
        declared = [f"{name} real" for name in ("e", "i") if name in symbols]
        parser = parsers([f"$ {latex} $", *declared], functions, symbols)[0]
        parser.usage = replace(parser.usage, defined=self._definitions.names)
        count, kinds = len(given.relations), dict(given.kinds)
        tree, found = with_own_conditions(parser, given), list[Node | None]()
        own = given.relations[count:] + [
            _of_kind(Name(name), kind) for name, kind in given.kinds.items() - kinds.items()
        ]
        for link in links_of(tree):
            if link.text in (":=", "=:"):
                name, value = link.parts[:: 1 if link.text == ":=" else -1]
                self._definitions.define(name, _only_where(value, own))
            found.append(None if link.text in (":=", "=:") else self._definitions.spelled_out(link))
        return found

    def _where(self, link: Node, given: Conditions) -> tuple[str, ...]:
        """The conditions that bear on a step's symbols, directly or through other conditions."""
        every = [*self._stated, given]
        relations = [
            self._definitions.spelled_out(node) for conditions in every for node in conditions.relations
        ]
        relations += [
            _of_kind(value, kind)
            for conditions in every
            for name, kind in conditions.kinds.items()
            if (value := self._definitions.value_of(name)) and kind != "complex"
        ]
        names = free_names(link)
        for node in relations * len(relations):
            names |= free_names(node) if free_names(node) & names - _CONSTANTS else set()
        names |= {name for part in link.walk() if part.text == "Limit" for name in bound_by(part)}
        kinds = [f"{name} {kind}" for c in every for name, kind in c.kinds.items() if name in names]
        approach = [str(c.approach) for c in every if c.approach and has_order(link)]
        return (
            *(str(node) for node in relations if free_names(node) & names - _CONSTANTS),
            *kinds,
            *approach[-1:],
        )


_CONSTANTS = {"pi", "E", "I", "oo"}


def _of_kind(value: Node, kind: str) -> Node:
    """That a value is real, an integer, even or odd, as a relation."""
    if kind in ("real", "complex"):
        return Chain("==", (Call("im", (value,)), Number("0"))) if kind == "real" else Name("True")
    shifted = Operation("+", (value, Number("1"))) if kind == "odd" else value
    whole = value if kind == "integer" else Operation("/", (shifted, Number("2")))
    return Chain("==", (whole, Call("floor", (whole,))))


def _only_where(value: Node, conditions: list[Node]) -> Node:
    """The value of a definition that has conditions of its own. Elsewhere it has none."""
    if not conditions:
        return value
    condition = Logic("and", tuple(conditions)) if conditions[1:] else conditions[0]
    return Call("Piecewise", (Items("(", (value, condition)),))


def _replaces(new: Conditions, old: Node) -> bool:
    """A condition gives way to a later one on just the same symbols."""
    return any(free_names(old) - _CONSTANTS == free_names(node) - _CONSTANTS for node in new.relations)


def _without_wrapper(body: list[TexPiece]) -> list[TexPiece]:
    """The lines of an ``aligned`` that fills the display."""
    wrappers = {f"\\{end}{{{name}}}" for name in commands.LINES for end in ("begin", "end")}
    return [piece for piece in body if piece.text not in wrappers]


def _places(lines: list[list[TexPiece]]) -> list[list[TexPiece]]:
    """The line of each relation that stands in no bracket."""
    places = []
    for line in lines:
        depth, tokens = 0, latex_tokens(joined(line))
        for token in tokens:
            depth += depth_change(token)
            places += [line] if depth <= 0 and token.text in RELATIONS else []
    return places


def _label(line: list[TexPiece]) -> str:
    stream = Stream(line)
    return next(
        ("".join(p.text for p in stream.argument()).strip() for piece in stream if piece.text == "\\label"),
        "",
    )


def _unlabelled(line: list[TexPiece]) -> Iterator[TexPiece]:
    stream = Stream(line)
    for piece in stream:
        if piece.text == "\\label":
            stream.argument()
        else:
            yield piece


def _line(line: list[TexPiece]) -> int:
    return next(piece.line for piece in _unlabelled(line) if piece.text[0] not in " %")


def _name(display: Display, lines: list[list[TexPiece]], number: int) -> str:
    return next(filter(None, map(_label, lines)), f"{display.file} line {number}".strip())
