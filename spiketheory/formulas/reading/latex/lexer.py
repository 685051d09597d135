"""From LaTeX to the tokens of the grammar. A symbol with its accents and subscript becomes one name."""

import re
from dataclasses import replace
from itertools import dropwhile

from spiketheory.errors import ParseError
from spiketheory.formulas.reading.grammar import RELATIONS, depth_change
from spiketheory.formulas.reading.latex import commands
from spiketheory.formulas.reading.latex.lines import statements
from spiketheory.formulas.reading.latex.source import Stream, TexPiece, braced, joined, pieces, split
from spiketheory.formulas.reading.tokens import GREEK, WORDS, Token, name_token, typed_tokens
from spiketheory.formulas.reading.vocabulary import FUNCTION_NAMES, GREEK_NAMES

DIFFERENTIAL = Token("command", "d")
"""An upright d, a ∂, or a d that is known to be one."""

_COMMA, _RAISED = Token("sign", ","), Token("sign", "^")
_NEW_LINE, _GAP = Token("sign", ",", spaced=True), Token("sign", "gap")
_NUMBERED = re.compile(r"\\q?quad\s*\((?:\\text\s*\{[\w. ]+\}|[A-Z]?\.?\d[\w.]*)\)\s*$")
_SPELLED = {"Li": "polylog", "otherwise": "True", "else": "True"}


def latex_tokens(source: str) -> list[Token]:
    """The tokens of a formula, without its number and its closing punctuation."""
    return _trimmed(_lines([piece for piece in pieces(_NUMBERED.sub("", source)) if piece.text[0] != "%"]))


def _lines(display: list[TexPiece], *, is_one_formula: bool = False) -> list[Token]:
    found = [
        _trimmed(_tokens([piece for line in lines for piece in dropwhile(_is_indent, line)]))
        for lines in statements(display, is_one_formula=is_one_formula)
    ]
    return [token for tokens in found if tokens for token in (_NEW_LINE, *tokens)][1:]


def _is_indent(piece: TexPiece) -> bool:
    return piece.text in commands.SPACES | commands.WIDE_SPACES | {"&"}


def _trimmed(tokens: list[Token]) -> list[Token]:
    return _trimmed(tokens[:-1]) if tokens and tokens[-1].text in (",", ".") else tokens


def _tokens(parts: list[TexPiece]) -> list[Token]:
    """A wide space between two operands separates statements, as a comma does."""
    for infix, command in (("\\over", "\\frac"), ("\\choose", "\\binom")):
        if len(halves := split(parts, infix)) == 2:
            return _Lexer([TexPiece(command), *(p for half in halves for p in braced(half))]).read()
    tokens = _Lexer(parts).read()
    found: list[Token] = []
    for token, after in zip(tokens, [*tokens[1:], _GAP], strict=False):
        ends = found and (found[-1].kind in ("name", "number") or found[-1].text in ")]}⟩⟧|!⌋⌉")
        if token != _GAP:
            found.append(token)
        elif ends and (after.kind in ("name", "number", "command") or after.text in "([{⟨⟦|⌊⌈"):
            found.append(_COMMA)
        elif ends and after.text == "-" and sum(t.text in RELATIONS for t in tokens) > 1:
            raise ParseError("a minus sign after a wide space may go on with a formula, or begin another")
    return found


def _sign(text: str) -> Token:
    return Token("sign", text)


def _group(*runs: list[Token]) -> list[Token]:
    """Brackets that the page does not show, around runs that commas separate."""
    return [_sign("⟨"), *[token for run in runs for token in (_COMMA, *run)][1:], _sign("⟩")]


def _call(name: str, *arguments: list[Token]) -> list[Token]:
    return _group([Token("name", name), _sign("("), *_group(*arguments)[1:-1], _sign(")")])


class _Lexer:
    def __init__(self, parts: list[TexPiece]):
        self._stream, self._found = Stream(parts), list[Token]()

    def read(self) -> list[Token]:
        spaced = False
        for piece in self._stream:
            tokens = self._next(piece)
            self._found += [replace(token, spaced=spaced) for token in tokens[:1]] + tokens[1:]
            is_apart = piece.text in commands.SPACES - {" ", "\\!"} or piece.text == "{"
            spaced = is_apart or (spaced and not tokens)
        return self._found

    def _argument(self) -> list[Token]:
        return _tokens(self._stream.argument())

    def _script(self) -> list[TexPiece]:
        """What a ``^`` or a ``_`` raises or lowers."""
        if (count := commands.ARGUMENTS.get(self._stream.peek())) is None:
            return self._stream.argument()
        return [self._stream.take(), *(p for _ in range(count) for p in braced(self._stream.argument()))]

    def _next(self, piece: TexPiece) -> list[Token]:
        stream, text = self._stream, piece.text
        if text in commands.IGNORED_WITH_ARGUMENT:
            stream.accept("*")
            stream.argument()
            return []
        if text == "&" and stream.accept("&"):
            return [_GAP]
        if text in commands.SPACES or text in commands.IGNORED:
            return []
        if text in commands.WIDE_SPACES:
            return [_GAP]
        if text in commands.SIZES:
            bracket = commands.SIGNS.get(after := stream.take().text, after)
            bar = {"l": "⟦", "r": "⟧"}.get(commands.SIZES[text], "|")
            return [] if after == "." else [_sign(bar)] if bracket == "|" else self._next(TexPiece(after))
        for pair in ("==", "<=", ">=", ":=", "=:"):
            if text == pair[0] and stream.accept(pair[1]):
                return [_sign(pair)]
        if text == "\\cdot" and stream.peek() == "\\hat" and self._found and "hat" in self._found[-1].text:
            raise ParseError(
                "a dot between two letters with hats is ambiguous between numbers and unit vectors"
            )
        if (
            text == "_"
            and self._found
            and self._found[-1].text in (")", "]")
            and joined(self._script()) == "+"
        ):
            return [_sign("₊")]
        if text == "_":
            raise ParseError("a subscript is read only on a symbol")
        if text in commands.SIGNS:
            return [_sign(commands.SIGNS[text])]
        if text.isdigit() or text == ".":
            return self._number(text)
        if text == "^":
            return self._exponent(self._script())
        if text == "{":
            return self._bare_group(stream.until("}", "{"))
        if text.startswith("\\begin{"):
            return _environment(text[7:-1], stream.until(text.replace("begin", "end"), text))
        if text.isalpha() and text.isascii() and (word := self._word(piece)):
            return typed_tokens(word)
        if text.isalpha() or text in commands.LETTERS or text in commands.STYLES:
            return self._symbol(piece)
        return self._command(text) if text[0] == "\\" or text.isascii() else typed_tokens(text)

    def _command(self, text: str) -> list[Token]:
        stream = self._stream
        if text in commands.TYPED:
            return typed_tokens(commands.TYPED[text])
        if text in commands.ONE_SIDED:
            point = _tokens(list(stream))
            return [
                _sign("->"),
                *point,
                *([] if "oo" in [t.text for t in point] else [_sign(commands.ONE_SIDED[text])]),
            ]
        if text in commands.FRACTIONS:
            return self._fraction(self._argument(), self._argument())
        if text in commands.BINOMIALS:
            return _call("binomial", self._argument(), self._argument())
        if text == "\\sqrt":
            degree = [_tokens(stream.until("]"))] if stream.accept("[") else []
            is_odd = any(re.fullmatch(r"\d*[13579]", " ".join(t.text for t in own)) for own in degree)
            return _call("real_root" if is_odd else "root" if degree else "sqrt", self._argument(), *degree)
        if text in commands.OPERATORS:
            return self._operator(text)
        if text == "\\partial":
            if not stream.accept("_"):
                return [DIFFERENTIAL]
            variable = self._argument()
            return [
                Token("command", "diff"),
                *_group(variable, self._argument() if stream.accept("^") else _ONE),
            ]
        if text == "\\mathbb":
            return self._set(joined(stream.argument()))
        if text in commands.UPRIGHT:
            stream.accept("*")
            return self._upright(stream.argument())
        if text[1:] in FUNCTION_NAMES:
            return self._function(text[1:])
        raise ParseError(
            f"{text} is not read" + (f": {commands.CAUSES[text]}" if text in commands.CAUSES else "")
        )

    def _set(self, letter: str) -> list[Token]:
        """ℝ, ℤ and their kin as the words of a condition."""
        script = (
            "".join(p.text for p in self._script()).replace(" ", "") if self._stream.accept("_", "^") else ""
        )
        sign = {"": "", ">0": "positive", "\\ge0": "nonnegative", "\\geq0": "nonnegative"}.get(script)
        if letter in commands.SETS and script == "+":
            raise ParseError(f"\\mathbb{{{letter}}}^+ may hold 0 or not: write the subscript > 0 or \\ge 0")
        if letter not in commands.SETS or sign is None:
            raise ParseError(
                f"\\mathbb{{{letter}}} is not read" + " with that script" * (letter in commands.SETS)
            )
        return typed_tokens(f"{sign} {commands.SETS[letter]}")

    def _number(self, digits: str) -> list[Token]:
        while self._stream.peek().isdigit() or (self._stream.peek() == "." and "." not in digits):
            digits += self._stream.take().text
        return [Token("number", digits.rstrip("."))] * (digits != ".") + [_sign(".")] * digits.endswith(".")

    def _word(self, first: TexPiece) -> str | None:
        """A run of letters is a product, unless it spells a function or a word of conditions."""
        run = [first]
        for piece in self._stream:
            if not (piece.text.isalpha() and piece.text.isascii()):
                self._stream.push([piece])
                break
            run.append(piece)
        word = "".join(piece.text for piece in run)
        is_known = name_token(word).kind == "word" or word in FUNCTION_NAMES - GREEK_NAMES
        if is_known and (len(word) > 2 or word in ("or", "ln")):
            return word
        self._stream.push(run[1:])
        return None

    def _upright(self, parts: list[TexPiece]) -> list[Token]:
        text = "".join(" " if p.text in commands.SPACES else p.text for p in parts).strip(" ,.")
        if text in ("d", "e", "i"):
            return [DIFFERENTIAL if text == "d" else Token("name", text.upper())]
        if text in FUNCTION_NAMES or text in _SPELLED:
            return self._function(_SPELLED.get(text, text))
        text = re.sub(r"^(as|with|whenever)\b", "for", text)
        if all(name_token(word).text in WORDS | {"all", "a"} for word in text.split()):
            return typed_tokens(text.replace("all", ""))
        if text.isalpha():
            return [Token("name", text + self._subscript()[0])]
        raise ParseError(f"the words '{text}' are not read")

    def _function(self, name: str) -> list[Token]:
        if name in ("log", "polylog") and self._stream.accept("_"):
            return [Token("name", name), _sign("_"), *_group(self._argument())]
        return [Token("name", name)]

    def _symbol(self, first: TexPiece) -> list[Token]:
        if first.text in commands.STYLES:
            inner, style = self._argument(), commands.STYLES[first.text]
            if style == "bar" and inner[1:]:
                return _call("conjugate", inner)
            if len(inner) != 1 or inner[0].kind != "name":
                raise ParseError(f"{first.text} is read only on one symbol")
            name = "O" if (inner[0].text, style) == ("O", "cal") else _marked(inner[0].text, style)
            indices = inner[0].indices
        else:
            name, indices = commands.LETTERS.get(first.text) or GREEK.get(first.text, first.text), frozenset()
        raised: list[Token] = []
        while self._stream.peek() in ("_", "^", "'"):
            if self._stream.accept("'"):
                name = _marked(name, "prime")
            elif self._stream.accept("^"):
                mark = joined(exponent := self._script())
                if mark in _MARKS:
                    name = _marked(name, _MARKS[mark])
                else:
                    raised = self._exponent(exponent)
            else:
                subscript, letters = self._subscript()
                name, indices = name.rstrip("_") + subscript, indices | letters
        return [Token("name", name, letter=True, indices=indices), *raised]

    def _subscript(self) -> tuple[str, frozenset[str]]:
        """Its part of a name, and the letters in it."""
        if not self._stream.accept("_"):
            return "", frozenset()
        texts = [piece.text for piece in self._script() if piece.text not in commands.SPACES]
        fonts = commands.UPRIGHT | {"\\rm"}
        shown = [text for text in texts if text not in ("{", "}", *fonts)]
        name = "".join(commands.SUBSCRIPT_SIGNS.get(text, text.lstrip("\\")) for text in shown)
        if not re.fullmatch(r"\w+", name) or re.search(r"[\^_]\{[^}]{2}|frac|sqrt", "".join(texts)):
            raise ParseError(f"the subscript {''.join(texts)} is not read as part of a symbol's name")
        return f"_{name}", frozenset(() if fonts & set(texts) else (text.lstrip("\\") for text in texts))

    def _exponent(self, parts: list[TexPiece]) -> list[Token]:
        tokens = (
            _tokens(parts) if joined(parts) not in ("\\top", "\\intercal") else [Token("name", "transpose")]
        )
        if len(tokens) == 3 and (tokens[0].text, tokens[2].text) == ("(", ")"):
            raise ParseError(
                f"^{{{joined(parts)}}} is ambiguous between a power, and a label or a derivative"
            )
        if self._stream.peek().isdigit() and parts[0].text.isdigit():
            raise ParseError("a digit follows an exponent: put the whole exponent in braces")
        return [_RAISED, *_group(tokens)]

    def _bare_group(self, parts: list[TexPiece]) -> list[Token]:
        """Braces that are no argument do not show on the page, and so are no brackets."""
        if parts and parts[0].text == "\\rm":
            return self._upright(parts[1:])
        tokens = _tokens(parts)
        if (function := _awaiting_argument(self._found)) and not _is_bracketed(tokens):
            if self._stream.peek() == "^" or any(sign.text in "+-" for sign in _outermost(tokens)[1:]):
                raise ParseError(
                    f"the braces in {function}{{{joined(parts)}}} do not show on the page, so its "
                    "argument is ambiguous: write round brackets"
                )
            return _group(tokens)
        if (
            self._stream.peek() == "^"
            and tokens[1:]
            and (tokens[0].text not in "([⟨⟦" or tokens[-1].text not in ")]⟩⟧" or _RAISED in tokens[-4:])
        ):
            raise ParseError(
                f"the power of {{{joined(parts)}}} is ambiguous between all of it and its last factor"
            )
        if len(tokens) == 1 and self._stream.peek() == "_":
            self._stream.push(parts)
            return []
        return tokens

    def _fraction(self, above: list[Token], below: list[Token]) -> list[Token]:
        if derivative := _derivative(above, below):
            return derivative
        if self._found and all(token.kind == "number" for token in (self._found[-1], *above, *below)):
            raise ParseError(
                "a number before a fraction of numbers is ambiguous between their sum and their product"
            )
        return _group([*_group(above), _sign("/"), *_group(below)])

    def _operator(self, text: str) -> list[Token]:
        scripts = {}
        while self._stream.accept("\\limits", "\\nolimits") or self._stream.peek() in ("_", "^"):
            if self._stream.peek() in ("_", "^"):
                place = self._stream.take().text
                scripts[place] = _tokens(self._script())
        match scripts.get("_", []) if text in ("\\sum", "\\prod") and "^" not in scripts else []:
            case [index, Token(text=">="), Token(kind="number") as first]:
                scripts = {"_": [index, _sign("="), first], "^": typed_tokens("oo")}
            case [index, Token(text="in"), Token(text="integer")]:
                scripts = {"_": [index, *typed_tokens("= -oo")], "^": typed_tokens("oo")}
        if text == "\\int" and scripts == {"_": [Token("word", "real")]}:
            scripts = {"_": typed_tokens("-oo"), "^": typed_tokens("oo")}
        if scripts.keys() != ({"_"} if text == "\\lim" else {"_", "^"}):
            raise ParseError(f"{text} is read only with all its limits written")
        return [
            Token("command", commands.OPERATORS[text]),
            *_group(*(scripts[key] for key in "_^" if key in scripts)),
        ]


_ONE = [Token("number", "1")]
_MARKS = {"*": "star", "\\ast": "star", "\\star": "star", "\\prime": "prime"}


def _marked(name: str, mark: str) -> str:
    """An accent, a prime or a star joins the letter, whether it was written before the subscript or after."""
    stem, gap, index = name.partition("_")
    return f"{stem}{mark}{gap}{index}"


def _outermost(tokens: list[Token]) -> list[Token]:
    """Those that stand in no bracket. A bracket that does is kept as its first token."""
    depth, found = 0, []
    for token in tokens:
        found += [] if depth else [token]
        depth += depth_change(token)
    return found


def _is_bracketed(tokens: list[Token]) -> bool:
    return [token.text for token in _outermost(tokens)] in ([], ["("], ["["], ["{"])


def _awaiting_argument(tokens: list[Token]) -> str:
    """The function with which the tokens end, with or without its scripts. Otherwise the empty string."""
    last = _outermost(tokens)
    while [token.text for token in last[-2:]] in (["^", "⟨"], ["_", "⟨"]):
        last = last[:-2]
    return last[-1].text if last and not last[-1].letter and last[-1].text in FUNCTION_NAMES else ""


def _derivative(above: list[Token], below: list[Token]) -> list[Token] | None:
    """d/dx, ∂²/∂x∂y and their kin, if that is what a fraction is."""
    shape = "".join(
        "d"
        if token.text == "d"
        else "x"
        if token.kind == "name"
        else "n"
        if token.kind == "number"
        else token.text[0]
        for token in (*above[:5], _GAP, *below)
    )
    if not (found := re.fullmatch(r"d(\^⟨n⟩)?.*g((?:dx(?:\^⟨n⟩)?)+)", shape)) or len(found[2]) != len(below):
        return None
    steps = [
        (below[step.start() + 1], below[step.start() + 4] if step[1] else _ONE[0])
        for step in re.finditer(r"dx(\^⟨n⟩)?", found[2])
    ]
    if sum(float(order.text) for _, order in steps) != (float(above[3].text) if found[1] else 1):
        raise ParseError("the orders above and below in a derivative differ")
    operand = above[5 if found[1] else 1 :]
    operator = Token("command", "diff", letter=bool(operand) and above[0].letter)  # its d may be a symbol
    operators = [token for x, order in steps for token in (operator, *_group([x], [order]))]
    return _group([*operators, *_group(operand)]) if operand else operators


def _environment(name: str, body: list[TexPiece]) -> list[Token]:
    if name.rstrip("*") in commands.LINES:
        return _lines(body, is_one_formula=name.startswith("multline"))
    lines = [line for line in split(body, "\\\\") if joined(line)]
    rows = [[_trimmed(_tokens(cell)) for cell in split(line, "&")] for line in lines]
    if name in ("cases", "dcases") and all(len(row) == 2 for row in rows):
        pairs = (
            [value, [token for token in test if token.text not in ("if", "for", "when")]]
            for value, test in rows
        )
        return _call("Piecewise", *(_group(*pair) for pair in pairs))
    if name in commands.MATRICES:
        matrix = _call(
            "Matrix",
            [
                _sign("["),
                *_group(*([_sign("["), *_group(*row)[1:-1], _sign("]")] for row in rows))[1:-1],
                _sign("]"),
            ],
        )
        return _call("det", matrix) if name == "vmatrix" else matrix
    raise ParseError(f"the environment {name} is not read in this form")
