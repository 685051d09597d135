"""Writes random claims as text, and holds the verdicts of `check` against an oracle.

``python tests/decision/claim_generator.py FIRST COUNT`` makes a long run from the seed FIRST on.
"""

import random
import sys
from collections import Counter
from fractions import Fraction
from itertools import product

import sympy
from claim_oracle import NoValue, Unsure, is_true, mp

import spiketheory as st

F = Fraction
ZERO, ONE, TWO, HALF = F(0), F(1), F(2), F(1, 2)
LETTERS = {"x": "x", "y": "y", "w": "w", "gamma": "γ", "beta": "β", "zeta": "ζ", "omega": "ω"}
GRID = [
    F(n, d) for n, d in ((-3, 1), (-1, 1), (-1, 2), (0, 1), (1, 3), (1, 2), (1, 1), (3, 2), (2, 1), (5, 1))
]


class Writer:
    """One claim: its formula, its conditions, and their text in a notation that is chosen at random."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.names = rng.sample(sorted(LETTERS), rng.choice([1, 1, 1, 2]))
        self.style = rng.choice(["plain", "plain", "unicode", "latex"])
        self.integers, self.conditions, self.where = set(), [], []
        self.claim = self.calculus() if rng.random() < 0.2 else self.algebra()
        if rng.random() < 0.2:
            head, left, right = self.claim
            slip = ("+", right, F(1, 10 ** rng.choice([1, 6, 15])))
            self.claim = (head, left, slip) if head not in ("and", "or") else self.claim
        for name in self.names:
            self.restrict(name)
        self.text = self.written(self.claim) + (r"\," if self.style == "latex" else "")

    def number(self):
        return self.rng.choice([ONE, ONE, TWO, F(3), HALF, F(3, 2), F(-1), F(-2)])

    def term(self, depth=1, *, rational=False):
        rng = self.rng
        if depth == 0 or rng.random() < 0.3:
            return rng.choice(self.names)
        inner = self.term(depth - 1, rational=rational)
        if rational or rng.random() < 0.7:
            other = rng.choice([self.number(), self.number(), rng.choice(self.names)])
            return rng.choice([(rng.choice("+-*/"), *rng.sample([inner, other], 2)), ("^", inner, TWO)])
        return rng.choice(["sqrt", "abs", "exp", "log", "atan", "sign"]), inner

    def algebra(self):
        """An identity or an inequality that is true on part of the line, at most."""
        a, b, p = self.term(self.rng.choice([1, 1, 2])), self.term(), self.number()
        square = ("^", a, TWO)
        return self.rng.choice([
            ("==", ("sqrt", square), self.rng.choice([a, ("abs", a)])),
            ("==", ("^", ("sqrt", a), TWO), a),
            ("==", ("sqrt", ("*", a, b)), ("*", ("sqrt", a), ("sqrt", b))),
            ("==", ("log", ("*", a, b)), ("+", ("log", a), ("log", b))),
            ("==", ("exp", ("log", a)), a),
            ("==", ("log", square), ("*", TWO, ("log", ("abs", a)))),
            ("==", ("/", ("*", a, b), b), a),
            ("==", ("/", ONE, ("/", ONE, a)), a),
            ("==", ("-", ("/", a, b), ("/", a, b)), ZERO),
            ("==", ("/", ("-", square, ONE), ("-", a, ONE)), ("+", a, ONE)),
            ("==", ("^", ("+", a, b), TWO), ("+", ("+", square, ("*", ("*", TWO, a), b)), ("^", b, TWO))),
            ("==", ("^", square, p), ("^", a, 2 * p)),
            ("==", ("^", a, ZERO), ONE),
            ("==", ("*", ("sign", a), ("abs", a)), a),
            ("==", ("+", ("max", a, b), ("min", a, b)), ("+", a, b)),
            ("==", ("cases", a, (">=", a, ZERO), ("-", ZERO, a)), ("abs", a)),
            ("==", ("cases", ("/", a, a), ("!=", a, ZERO), ONE), ONE),
            ("==", ("+", ("atan", a), ("atan", ("/", ONE, a))), ("/", "pi", TWO)),
            ("==", ("floor", self.names[0]), self.names[0]),
            ("==", ("gamma", ("+", self.names[0], ONE)), ("*", self.names[0], ("gamma", self.names[0]))),
            ("==", ("+", ("erfc", a), ("erf", a)), ONE),
            ("==", ("+", ("^", ("sin", a), TWO), ("^", ("cos", a), TWO)), ONE),
            ("==", ("atan", ("/", ("sinh", a), ONE)), ("*", TWO, ("atan", ("tanh", ("/", a, TWO))))),
            ("==", ("^", a, b), ("exp", ("*", b, ("log", a)))),
            ("<=", self.rng.choice([("sin", a), ("log", ("+", ONE, a)), ("atan", a)]), a),
            (self.rng.choice([">", ">="]), square, self.rng.choice([ZERO, a])),
            (">=", ("+", a, ("/", ONE, a)), TWO),
            (self.rng.choice(["<", "<=", "!="]), a, self.rng.choice([b, p])),
            ("or", (">", a, p), (self.rng.choice(["<=", "<"]), a, p)),
            ("and", (">=", ("abs", a), ZERO), ("!=", ("exp", b), ZERO)),
        ])  # fmt: skip

    def calculus(self):
        rng, x = self.rng, self.names[0]
        a, c = self.term(rational=True), self.number()
        u, one_less = ("-", x, c), ("-", ONE, a)
        kind = rng.randrange(6)
        if kind == 0:
            f, slope = rng.choice([
                (("abs", u), ("sign", u)),
                (("*", u, ("abs", u)), ("*", TWO, ("abs", u))),
                (("^", u, c), ("*", c, ("^", u, c - 1))),
                (("log", ("abs", u)), ("/", ONE, u)),
                (("/", ("^", u, TWO), u), ONE),
                (("max", u, ZERO), ("cases", ONE, (">", x, c), ZERO)),
                (("floor", u), ZERO),
                (("sqrt", ("^", u, TWO)), ONE),
                (("atan", ("/", ONE, u)), ("/", F(-1), ("+", ONE, ("^", u, TWO)))),
                (("int", ("abs", "t"), "t", ZERO, x, ZERO, False), ("abs", x)),
                (("series", x, ONE), ("/", ONE, ("-", ONE, x))),
            ])  # fmt: skip
            return "==", ("diff", f, x), slope
        if kind == 1:
            f, value = rng.choice([
                (("/", ("sin", ("*", a, "t")), "t"), a),
                (("/", ("abs", ("*", a, "t")), "t"), rng.choice([a, ("abs", a)])),
                (("/", ("+", a, "t"), ("+", a, ("*", TWO, "t"))), ONE),
                (("/", ("-", ("sqrt", ("+", ("^", a, TWO), "t")), a), "t"), ("/", HALF, a)),
            ])  # fmt: skip
            return "==", ("lim", f, "t", ZERO, rng.choice([0, 1, -1])), value
        if kind == 2:
            self.integers.add(x)
            self.where.append(f"{x} integer")
            f, total = rng.choice([
                ("k", ("/", ("*", x, ("+", x, ONE)), TWO)),
                (("/", ("-", "k", F(3)), ("-", "k", F(3))), x),
                (("^", c, "k"), ("/", ("-", ("^", c, ("+", x, ONE)), c), ("-", c, ONE))),
            ])  # fmt: skip
            return "==", ("sum", f, "k", ONE, x), total
        if kind == 3:
            order = rng.choice([ZERO, ONE])
            return "==", ("series", a, order), ("-", ZERO, ("log", one_less)) if order else ("/", a, one_less)
        if kind == 4:
            order = rng.choice([ZERO, ONE])
            return "==", ("laplace", a, order), ("^", a, -order - 1)
        shifted = ("-", "t", c)
        f, is_pole, primitive = rng.choice([
            (("abs", shifted), False, lambda s: ("/", ("*", s, ("abs", s)), TWO)),
            (("sign", shifted), False, lambda s: rng.choice([s, ("abs", s), ("abs", s)])),
            (("/", ONE, shifted), True, lambda s: ("log", ("abs", s))),
            (("^", shifted, F(-2)), True, lambda s: ("/", F(-1), s)),
        ])  # fmt: skip
        return "==", ("int", f, "t", ZERO, x, c, is_pole), ("-", primitive(u), primitive(-c))

    def restrict(self, name):
        rng, low = self.rng, self.rng.choice([F(-1), ZERO, ZERO, HALF, ONE, TWO])
        high, shown = low + rng.choice([HALF, ONE, TWO]), LETTERS[name] if self.style == "unicode" else name
        text, conditions = rng.choice([
            ("", []),
            (f"{shown} > {low}", [(">", name, low)]),
            (f"{shown} ≥ {low} and {shown} real", [(">=", name, low)]),
            (f"{shown} < {low}", [("<", name, low)]),
            (f"{shown} ∈ ({low}, {high}]", [(">", name, low), ("<=", name, high)]),
            (f"{low} <= {shown} < {high}", [(">=", name, low), ("<", name, high)]),
            (f"{shown} is positive, m integer", [(">", name, ZERO)]),
            (f"{shown} nonzero", [("!=", name, ZERO)]),
            (f"{shown} < {low} or {shown} > {high}", [("or", ("<", name, low), (">", name, high))]),
            (f"{shown} not in [{low}, {high}]", [("or", ("<", name, low), (">", name, high))]),
            (f"{shown} a positive integer", [(">", name, ZERO)]),
            (f"1/{shown} >= 0", [(">=", ("/", ONE, name), ZERO)]),
        ])  # fmt: skip
        self.integers |= {name} if text.endswith("positive integer") else set()
        self.conditions += conditions
        self.where += [text] if text else []

    def written(self, f):
        latex, rng = self.style == "latex", self.rng
        if isinstance(f, Fraction):
            size = (
                rf"\frac{{{abs(f.numerator)}}}{{{f.denominator}}}" if latex and f.denominator > 1 else abs(f)
            )
            return f"({'-' * (f < 0)}{size})" if f < 0 or f.denominator > 1 else str(f)
        if isinstance(f, str):
            return f"\\{f} " if latex and f[1:] else LETTERS.get(f, f) if self.style == "unicode" else f
        head, *parts = f
        if head in ("series", "laplace"):
            k = ("/", ("^", parts[0], "k"), ("^", "k", parts[1]))
            t = ("*", ("^", "t", parts[1]), ("exp", ("-", ZERO, ("*", parts[0], "t"))))
            head, parts = ("sum", [k, "k", ONE, "oo"]) if head == "series" else ("int", [t, "t", ZERO, "oo"])
        w = [
            ("\\infty" if latex else "oo") if p == "oo" else self.written(p)
            for p in parts[:4]
            if type(p) is not int
        ]
        if head in ("and", "or"):
            return (rf" \text{{ {head} }} " if latex else f" {head} ").join(w)
        if head in ("==", "!=", "<", "<=", ">", ">="):
            signs = {"==": "=", "!=": r"\neq", "<=": r"\le", ">=": r"\geq"} if latex else {}
            return f"{w[0]} {signs.get(head, head)} {w[1]}"
        if head == "*" and not isinstance(parts[1], Fraction) and isinstance(parts[0], Fraction):
            return f"({w[0]} {w[1]})"
        if head in "+-*":
            sign = r"\cdot" if latex and head == "*" else head
            return f"({w[0]} {sign} {w[1]})"
        if latex:
            return self.in_latex(head, parts, w)
        if head == "^" and parts[1] == 2 and self.style == "unicode":
            return f"({w[0]}²)"
        if head in "/^":
            return f"({w[0]}{rng.choice(['^', '**']) if head == '^' else '/'}{w[1]})"
        if head in ("sum", "int"):
            return f"{'Sum' if head == 'sum' else 'Integral'}({w[0]}, ({w[1]}, {w[2]}, {w[3]}))"
        if head == "lim":
            return f"Limit({w[0]}, {w[1]}, {w[2]}{['', '+', '-'][parts[3]]})"
        if head == "cases":
            return f"Piecewise(({w[0]}, {w[1]}), ({w[2]}, True))"
        if self.style == "unicode" and head in ("sqrt", "abs"):
            return f"(√({w[0]}))" if head == "sqrt" else f"(|{w[0]}|)"
        return f"{'Gamma' if head == 'gamma' else head}({', '.join(w)})"

    @staticmethod
    def in_latex(head, parts, w):
        forms = {
            "/": r"\frac{#0}{#1}",
            "^": r"\left(#0^{#1 + 0}\right)",
            "sqrt": r"\sqrt{#0}",
            "abs": r"\left|#0\right|",
            "floor": r"\lfloor #0 \rfloor",
            "gamma": r"\Gamma(#0)",
            "sum": r"\left(\sum_{#1 = #2}^{#3} #0\right)",
            "int": r"\left(\int_{#2}^{#3} #0 \, \mathrm{d}#1\right)",
            "diff": r"\left(\frac{d}{d#1} [#0]\right)",
            "lim": r"\left(\lim_{#1 \to #2"
            + (["", "^+", "^-"][parts[3]] if head == "lim" else "")
            + r"} #0\right)",
            "cases": r"\begin{cases} #0 & \text{if } #1 \\ #2 & \text{otherwise} \end{cases}",
        }
        text = forms.get(head) or rf"\left[\operatorname{{{head}}}({', '.join(w)})\right]"
        for index, part in enumerate(w):
            text = text.replace(f"#{index}", part)
        return text

    def fails_at(self, point):
        """None if the point lies outside the domain, or the oracle cannot tell."""
        try:
            if any(point[name] != int(point[name]) for name in self.integers):
                return None
            return not is_true(self.claim, point) if all(is_true(c, point) for c in self.conditions) else None
        except (Unsure, NoValue, OverflowError):
            return None

    def admits(self, point):
        try:
            return all(is_true(c, point) for c in self.conditions)
        except Unsure:
            return True


def judged(seed, time_limit=4):
    """The verdict on one claim, and what the oracle has against it, if anything."""
    writer = Writer(seed)
    grid = [
        dict(zip(writer.names, values, strict=True)) for values in product(GRID, repeat=len(writer.names))
    ]
    try:
        outcome = st.check(writer.text, writer.where, time_limit=time_limit, suggest=False)
    except st.InputError as error:
        is_empty = "contradict" in str(error)
        wrong = is_empty and any(writer.fails_at(point) is not None for point in grid)
        return "empty" if is_empty else "refused", "the domain has a point" if wrong else None
    if outcome.verdict.holds:
        failure = next((point for point in grid if writer.fails_at(point)), None)
        return str(outcome.verdict), failure and f"it fails at {failure}"
    if outcome.verdict == "undecided":
        return "undecided", None
    witness = {name: _number(text) for name, text in outcome.witness.point.items() if name in writer.names}
    if None in witness.values():
        return "refuted, not judged", None
    points = [point | witness for point in grid] if len(witness) < len(writer.names) else [witness]
    answers = {writer.fails_at(point) for point in points}
    if not any(map(writer.admits, points)):
        return "refuted", f"the witness {witness} lies outside the domain"
    sides = outcome.witness.left, outcome.witness.right
    is_tiny = outcome.witness.difference or sides[0][:26] == sides[1][:26]  # the oracle sees 26 digits
    if answers <= {None} or (is_tiny and True not in answers):
        return "refuted, not judged", None
    return "refuted", None if True in answers else f"it holds at the witness {witness}"


def _number(text):
    if text.endswith("...") or "(" in text.replace("sqrt(", ""):
        return None
    exact = sympy.S(text)
    return F(exact.p, exact.q) if exact.is_Rational else mp.mpf(str(exact.evalf(125)))


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    tally = Counter()
    for seed in range(first, first + count):
        try:
            verdict, objection = judged(seed)
        except Exception as error:
            verdict, objection = "crashed", repr(error)
        tally[verdict] += 1
        tally["wrong"] += bool(objection)
        if objection or verdict in ("refused", "undecided"):
            print(seed, verdict, objection or "", (w := Writer(seed)).text, w.where, flush=True)
        if (seed + 1 - first) % 500 == 0 or seed + 1 == first + count:
            print("after", seed + 1 - first, dict(tally), flush=True)
