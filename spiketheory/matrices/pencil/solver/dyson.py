"""The Dyson equation of a pencil, G = (A − η(G))⁻¹, for the normalised traces G of its inverse's blocks.

η(G) depends on G only through a few numbers s, one for each pair of places where a random matrix occurs. They
are the unknowns. The blocks of size 1 take no part in this: their Schur complement is read off G afterwards.

The equation has many solutions. The true one is the only one that is stable, in that the map X ↦ G η(X) G*
has spectral radius below 1; and it has one exactly when the pencil is invertible in the limit. (That radius
makes the pencil's Neumann series around G converge.) So a solution can be checked where it stands, however it
was found.
"""

import operator
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial, reduce
from itertools import product
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx
from scipy.cluster.hierarchy import DisjointSet

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.program import Program, Step
from spiketheory.errors import InputError
from spiketheory.matrices.language import UnitVector
from spiketheory.matrices.pencil.expression_tree import SINGLE, SpacePiece
from spiketheory.matrices.pencil.linearisation import Pencil, Port, z
from spiketheory.matrices.pencil.solver import arrays
from spiketheory.matrices.pencil.solver.arrays import UNKNOWN, Array

MOST_UNKNOWNS = 400

Z, SHIFT, STRETCH = -3, -2, -1
"""The last rows of a point, after the unknowns: z, and how much of the identity and of `stretch` is added."""

Entries = Mapping[tuple[int, int], sp.Expr]
"""A coefficient for each of some blocks."""

_NONE: Entries = {}

Pair = tuple[Port, Port]


class Sums:
    """Adds up rows that have the same target."""

    def __init__(self, targets: Array, size: int):
        self.order, self.size = np.argsort(targets, kind="stable"), size
        self.targets, self.starts = np.unique(targets[self.order], return_index=True)

    def __call__(self, rows: Array) -> Array:
        """The sums, from rows that are already in `order`."""
        total = np.zeros((self.size, rows.shape[1]), rows.dtype)
        total[self.targets] = np.add.reduceat(rows, self.starts) if len(rows) > len(self.starts) else rows
        return total


class LinearMap:
    """A sparse matrix of a pencil's coefficients, from rows of (target, source, coefficient)."""

    def __init__(self, entries: Sequence[tuple[int, int, int]], size: int):
        table = np.array(entries, int).reshape(-1, 3)
        self._sums = Sums(table[:, 0], size)
        self.table = table[self._sums.order]

    def __call__(self, coefficients: Array, vector: Array) -> Array:
        return self._sums(coefficients[self.table[:, 2]] * vector[self.table[:, 1]])


class Dyson:
    """The equations of a pencil, laid out for arrays.

    Parameters
    ----------
    pencil, symbols
        The pencil and its parameters.
    trace
        The weights of the blocks of G in one more output. For an eigenproblem it is the Cauchy transform.
    stretch
        A matrix that may be added to the pencil, to take derivatives in its direction.

    Attributes
    ----------
    groups
        The sets of large blocks that are coupled, by size. G is block diagonal in them.
    singles
        The blocks of size 1.
    bulk
        The places, among the symbols, of those that G depends on.
    feed, read, border
        The maps from a point and 1 to the entries of A − η(G); from the entries of G to the unknowns, the
        trace and the vectors' quadratic forms; and from those, the controls and 1 to the small matrix.
    """

    def __init__(
        self, pencil: Pencil, symbols: Sequence[sp.Symbol], trace: Entries = _NONE, stretch: Entries = _NONE
    ):
        self.symbols, self.pieces = tuple(symbols), pencil.pieces
        self._numbers: dict[sp.Expr, int] = {}
        constants = {place: c for place, c in pencil.constants.items() if c != 0}
        reads, feeds, cliques, coupled = _couplings(pencil, [*constants, *stretch])
        self.singles = [block for block, piece in enumerate(self.pieces) if piece is SINGLE]
        large = (sorted(group) for group in coupled.subsets() if self.pieces[min(group)] is not SINGLE)
        self.groups = sorted(large, key=lambda group: (len(group), group))
        self.entries = [place for group in self.groups for place in product(group, repeat=2)]
        entry = {place: index for index, place in enumerate(self.entries)}
        small = {place: index for index, place in enumerate(product(self.singles, repeat=2))}

        ordered = [pair for pair in feeds if any(place in entry for place in feeds[pair])]
        unknown: dict[Pair, int] = {}
        self.size = 0
        for pair in ordered:
            unknown[pair] = unknown.get(pair[::-1], self.size)
            self.size += unknown[pair] == self.size
        if self.size > MOST_UNKNOWNS:
            raise InputError(
                f"the expression is too large: it has {self.size} unknowns, and the limit is {MOST_UNKNOWNS}"
            )
        forms = [pair for pair in feeds if any(place in small for place in feeds[pair])]
        own = {index: reads[pair] for pair, index in unknown.items()}
        outputs = [*(own[index] for index in range(self.size)), trace, *(reads[pair] for pair in forms)]
        controls = [
            {place: sp.expand(c).coeff(z) for place, c in constants.items() if c.has(z)},
            {(block, block): sp.S.One for block in range(len(self.pieces))},
            stretch,
            {place: c.xreplace({z: 0}) for place, c in constants.items()},
        ]

        def table(places: Mapping[Any, int], sources: Any) -> list[tuple[int, int, int]]:
            return [
                (places[place], source, self._number(c))
                for source, entries in sources
                for place, c in entries.items()
                if place in places and c != 0
            ]

        fed = [(unknown[pair], feeds[pair]) for pair in ordered]
        self.feed = LinearMap(table(entry, [*fed, *enumerate(controls, self.size)]), len(entry))
        self._ordered_feed = table(entry, enumerate(feeds[pair] for pair in ordered))
        self._ordered_read = table(entry, enumerate(reads[pair] for pair in ordered))
        self.shares = [self._number(self.pieces[group[0]].share) for group in self.groups]
        in_bulk = sp.Tuple(*self._numbers).free_symbols
        self.bulk = [row for row, symbol in enumerate(self.symbols) if symbol in in_bulk]
        self.read = LinearMap([(b, a, c) for a, b, c in table(entry, enumerate(outputs))], len(outputs))
        bordering = [
            *enumerate((feeds[pair] for pair in forms), self.size + 1),
            *enumerate(controls, len(outputs)),
        ]
        self.border = LinearMap(table(small, bordering), len(small))

        self._ordered = len(ordered)
        place = {pair: index for index, pair in enumerate(ordered)}
        self._cliques = {False: _stacked(cliques, unknown), True: _stacked(cliques, place)}

    def _number(self, coefficient: sp.Expr) -> int:
        return self._numbers.setdefault(coefficient, len(self._numbers))

    @property
    def width(self) -> int:
        """About how many numbers one point takes."""
        return self.jacobian.terms + (self.size + 3) ** 2 + len(self.entries)

    @property
    def expressions(self) -> list[sp.Expr]:
        """The distinct coefficients."""
        return list(self._numbers)

    def coefficients(self, values: Array) -> Array:
        """The coefficients, in the arithmetic of the parameters' values. Each column is one point."""
        if values.dtype == object:
            return np.array([[_real(c) for c in self._in_balls(*point)] for point in values.T], object).T
        rows = np.empty((len(self._numbers), values.shape[1]), values.dtype)
        for index, row in enumerate(self._in_floats(*values.astype(np.longdouble))):
            rows[index] = row
        return rows

    @cached_property
    def _in_balls(self) -> Program:
        return Program(sp.Tuple(*self._numbers), self.symbols, partial(_step, balls.step))

    @cached_property
    def _in_floats(self) -> Program:
        return Program(sp.Tuple(*self._numbers), self.symbols, partial(_step, _float_step))

    def stacks(self, flat: Array) -> Iterator[Array]:
        """The matrices of each size, as arrays of shape (points, groups, size, size)."""
        start = 0
        for size, count in self._sizes:
            rows = flat[start : (start := start + count * size * size)]
            yield rows.T.reshape(flat.shape[1], count, size, size)

    def flat(self, stacks: Any, like: Array) -> Array:
        """The entries of such stacks, as rows."""
        return np.concatenate([like[:0], *(stack.reshape(len(stack), -1).T for stack in stacks)])

    @cached_property
    def _sizes(self) -> list[tuple[int, int]]:
        sizes = [len(group) for group in self.groups]
        return [(size, sizes.count(size)) for size in sorted(set(sizes))]

    @cached_property
    def jacobian(self) -> "Response":
        """Of the unknowns and the trace, in the unknowns and the controls."""
        reads = [(b, a, c) for a, b, c in self.read.table.tolist() if a <= self.size]
        feeds = [row for row in self.feed.table.tolist() if row[1] < self.size + 3]
        return Response(self.entries, self.groups, reads, feeds, (self.size + 1, self.size + 3))

    @cached_property
    def stability(self) -> "Response":
        """The map X ↦ G η(X) G*, on matrices that need not be symmetric."""
        return Response(
            self.entries, self.groups, self._ordered_read, self._ordered_feed, (self._ordered,) * 2
        )

    def cliques(self, ordered: bool) -> list[Array]:
        """The unknowns that form positive matrices, stacked by size. An index of −1 stands for a zero."""
        return self._cliques[ordered]


class Response:
    """The matrix of −G (a feed) G, as the reads see it. Both are rows of (entry, index, coefficient)."""

    def __init__(
        self,
        entries: Sequence[tuple[int, int]],
        groups: Sequence[Sequence[int]],
        reads: Any,
        feeds: Any,
        shape: tuple[int, int],
    ):
        sizes = np.array([len(group) for group in groups], int)
        group = np.repeat(np.arange(len(sizes)), sizes**2)
        start, size = (np.cumsum(sizes**2) - sizes**2)[group], sizes[group]
        row, column = np.divmod(np.arange(len(entries)) - start, size)
        reads, feeds = (np.array(rows, int).reshape(-1, 3) for rows in (reads, feeds))
        first, second = np.nonzero(group[reads[:, 0], None] == group[feeds[:, 0]])
        self.shape, self._sums = (
            shape,
            Sums(reads[first, 1] * shape[1] + feeds[second, 1], shape[0] * shape[1]),
        )
        (a, _, self._read), (b, _, self._feed) = (
            reads[first[self._sums.order]].T,
            feeds[second[self._sums.order]].T,
        )
        self._left, self._right = (
            start[a] + row[a] * size[a] + row[b],
            start[a] + column[b] * size[a] + column[a],
        )
        self.terms = len(a)

    def __call__(self, coefficients: Array, left: Array, right: Array) -> Array:
        terms = left[self._left] * right[self._right] * (-coefficients[self._read] * coefficients[self._feed])
        return self._sums(terms).T.reshape(left.shape[1], *self.shape)


class State:
    """Points at which a pencil's equations are evaluated. Each column is one.

    `x` holds the unknowns and then the controls. A method that takes `h` holds the trace at 1/h and lets z
    vary, which is regular at an edge of the spectrum. Without it, z is held.
    """

    def __init__(self, dyson: Dyson, coefficients: Array, x: Array):
        self.dyson, self.coefficients, self.x = dyson, coefficients, x

    def __len__(self) -> int:
        return int(self.x.shape[1])

    def __getitem__(self, columns: Any) -> "State":
        return State(self.dyson, self.coefficients[:, columns], self.x[:, columns])

    def at(self, x: Array) -> "State":
        """The same equations at other points."""
        return State(self.dyson, self.coefficients, x)

    @property
    def z(self) -> Array:
        """The spectral parameter."""
        return np.asarray(self.x[Z])

    @cached_property
    def matrix(self) -> Array:
        """The entries of A − η(G)."""
        return self.dyson.feed(self.coefficients, _with_row(self.x, 1))

    @cached_property
    def green(self) -> Array:
        """The entries of G."""
        return self.dyson.flat(map(arrays.inverse, self.dyson.stacks(self.matrix)), self.matrix)

    @cached_property
    def outputs(self) -> Array:
        """The unknowns as G gives them, the trace, and the vectors' quadratic forms."""
        return self.dyson.read(self.coefficients, self.green)

    @property
    def trace(self) -> Array:
        """The output that the equations were made for."""
        return np.asarray(self.outputs[self.dyson.size])

    @cached_property
    def small(self) -> Array:
        """The Schur complement on the blocks of size 1."""
        return self._bordered(self.outputs, self.x, 1)

    def small_slope(self, direction: Array) -> Array:
        """Its derivative in a direction."""
        change = self.dyson.feed(self.coefficients, _with_row(direction, 0))
        return self._bordered(
            -self.dyson.read(self.coefficients, self._between(self.green, change)), direction, 0
        )

    def _bordered(self, outputs: Array, x: Array, constant: int) -> Array:
        entries = self.dyson.border(self.coefficients, _with_row(np.concatenate([outputs, x[Z:]]), constant))
        return entries.T.reshape(len(self), *(len(self.dyson.singles),) * 2)

    def _between(self, outer: Array, inner: Array) -> Array:
        pairs = zip(self.dyson.stacks(outer), self.dyson.stacks(inner), strict=True)
        return self.dyson.flat((a * b * a if a.shape[-1] == 1 else a @ b @ a for a, b in pairs), outer)

    @cached_property
    def jacobian(self) -> Array:
        """The derivatives of the unknowns and the trace, as outputs, in the rows of `x`."""
        return self.dyson.jacobian(self.coefficients, self.green, self.green)

    def system(self, holds_trace: bool) -> Array:
        """The matrix of Newton's method, in the unknowns and perhaps z."""
        size = self.dyson.size + holds_trace
        return np.asarray(
            np.diag(np.arange(size) < self.dyson.size).astype(int) - self.jacobian[:, :size, :size]
        )

    def residual(self, h: Array | None = None) -> Array:
        """By how much the equations fail."""
        excess = self.outputs[: self.dyson.size] - self.x[:Z]
        return excess if h is None else np.concatenate([excess, [self.trace * (self.trace * h - 1)]])

    def corrected(self, h: Array | None = None) -> "State":
        """After one of Newton's steps."""
        return self.at(arrays.middles(self.x + self._solved(self.residual(h), "approx")))

    def _solved(self, right: Array, algorithm: str | None = None) -> Array:
        step = arrays.solve(self.system(len(right) > self.dyson.size), right.T[..., None], algorithm)[
            ..., 0
        ].T
        return np.concatenate([step, np.zeros((len(self.x) - len(step), len(self)), step.dtype)])

    def tangent(self, controls: Array) -> Array:
        """The derivative of the solution when the controls move in a direction."""
        direction = self._solved((self.jacobian[:, :-1, Z:] @ controls.T[..., None])[..., 0].T)
        direction[Z:] = controls
        return direction

    def along(self, control: int) -> Array:
        """The derivative of the solution in one control."""
        return self.tangent(np.repeat(np.eye(3, dtype=int)[:, [control]], len(self), 1).astype(self.x.dtype))

    @cached_property
    def along_h(self) -> Array:
        """The derivative of the solution in h."""
        return self._solved(np.concatenate([0 * self.x[:Z], [self.trace * self.trace]]))

    def is_solved(self, h: Array | None = None) -> Array:
        """Whether the residual is so near the rounding that one more step reaches it."""
        gain = arb(2) ** (3 * ctx.prec // 4) if self.x.dtype == object else 1e12
        excess = abs(arrays.to_floats(self.residual(h) * gain))
        c, x, green = (abs(arrays.to_floats(part)) for part in (self.coefficients, self.x, self.green))
        noise = self.dyson.read(c, self._between(green, self.dyson.feed(c, _with_row(x, 1))))
        return np.all(excess <= noise[: len(excess)] + 1e-3 * x[:Z].max(0, initial=0), 0) & np.isfinite(
            noise
        ).all(0)

    @cached_property
    def is_stable(self) -> Array:
        """Whether X − G η(X) G* is positive for a positive X. For balls that is proved."""
        if not self.dyson.size:
            return np.isfinite(arrays.to_floats(self.green)).all(0)
        ordered = arrays.is_complex(self.x)
        if ordered:
            growth = self.dyson.stability(self.coefficients, self.green, arrays.conjugates(self.green))
            rest = np.eye(growth.shape[-1], dtype=int) - growth
        else:
            rest = self.system(False)
        cliques = self.dyson.cliques(ordered)
        unit = np.zeros((len(self), rest.shape[-1], 1), rest.dtype)
        unit[:, np.concatenate([np.diagonal(clique, 0, 1, 2).ravel() for clique in cliques])] = 1

        def is_positive(entries: Array) -> Array:
            padded = _with_row(entries[..., 0].T, 0).T
            return np.all([(arrays.negatives(padded[:, clique]) == 0).all(1) for clique in cliques], 0)

        first = arrays.solve(rest, unit, "approx")
        if self.x.dtype == object and (is_positive(first) & is_positive(rest @ first)).all():
            return np.ones(len(self), bool)
        scale = unit * arrays.middles(abs(first))  # the unknowns may differ vastly in size
        witness = arrays.solve(rest, scale, "approx")
        if self.x.dtype == object:
            return np.asarray(is_positive(witness) & is_positive(rest @ witness))
        is_clear = np.all(unit.real * abs(witness) <= 1e13 * scale.real, (1, 2))  # not within rounding of 1
        return np.asarray(is_clear & is_positive(witness))

    @cached_property
    def signs(self) -> Array:
        """The number of negative eigenvalues in each group of blocks, at a real point."""
        counts = [arrays.negatives(stack) for stack in self.dyson.stacks(self.matrix)]
        return np.concatenate([np.zeros((len(self), 0), int), *counts], 1).T

    def signs_by(self, pieces: Sequence[SpacePiece]) -> Array:
        """Their totals on each of some pieces. A column with a singular matrix is `UNKNOWN`."""
        own = [[self.dyson.pieces[group[0]] is piece for group in self.dyson.groups] for piece in pieces]
        totals = np.array(own, int).reshape(len(pieces), len(self.signs)) @ self.signs
        return np.where((self.signs == UNKNOWN).any(0), UNKNOWN, totals)

    @cached_property
    def gauges(self) -> Array:
        """The logarithms of the determinants that vanish or diverge where the solution is not analytic."""
        logs = [arrays.log_determinant(stack) for stack in self.dyson.stacks(self.matrix)]
        return np.concatenate([*logs, arrays.log_determinant(self.system(False))[:, None]], 1).T

    def is_near(self, gauges: Array) -> Array:
        """Whether its gauges are so like another point's that no singular point lies between the two."""
        return np.all(abs(np.exp(self.gauges - gauges) - 1) < 0.3, 0)


def _with_row(rows: Array, value: int) -> Array:
    return np.concatenate([rows, np.full((1, rows.shape[1]), value, rows.dtype)])


def _couplings(pencil: Pencil, constants: Sequence[tuple[int, int]]) -> Any:
    """What each pair of ports reads from G and feeds back, without the pairs that the zeros of G silence."""
    feeds: dict[Pair, dict[tuple[int, int], sp.Expr]] = defaultdict(lambda: defaultdict(lambda: sp.S.Zero))
    cliques = []
    for letter, places in pencil.letters.items():
        if set(letter.columns) == {SINGLE}:
            continue  # a sum over one coordinate vanishes in the limit
        if len(places) ** 2 > 50 * MOST_UNKNOWNS:
            raise InputError(
                f"the expression is too large: {letter.matrix} occurs {len(places)} times in its pencil"
            )
        length = sp.Add(*(piece.share for piece in letter.columns))
        variance = 1 / length if isinstance(letter.matrix, UnitVector) else sp.S.One
        for ((p, p_read), a), ((q, q_read), b) in product(places.items(), repeat=2):
            for place, c in _matched(p, q):
                feeds[p_read, q_read][place] -= variance * a * b * c
        if SINGLE not in letter.rows:
            cliques.append(tuple(dict.fromkeys(port for _, port in places)))
    reads: dict[Pair, dict[tuple[int, int], sp.Expr]] = defaultdict(lambda: defaultdict(lambda: sp.S.Zero))
    for pair in feeds:
        for place, c in _matched(*pair):
            reads[pair][place] += pencil.pieces[place[0]].share * c
    coupled, live = DisjointSet(range(len(pencil.pieces))), set[Pair]()
    links = list(constants)
    while True:
        for place in links:
            coupled.merge(*place)
        woken = [
            pair for pair in feeds if pair not in live and any(coupled.connected(*at) for at in reads[pair])
        ]
        if not woken:
            return (
                reads,
                {pair: feeds[pair] for pair in feeds if pair in live},
                list(dict.fromkeys(cliques)),
                coupled,
            )
        live.update(woken)
        links = [place for pair in woken for place in feeds[pair]]


def _matched(first: Port, second: Port) -> Iterator[tuple[tuple[int, int], sp.Expr]]:
    """The entries of P Qᵀ."""
    for left, right in zip(first, second, strict=True):
        for (i, a), (j, b) in product(left, right):
            yield (i, j), a * b


def _stacked(cliques: Sequence[Sequence[Port]], index: Mapping[Pair, int]) -> list[Array]:
    by_size = defaultdict(list)
    for clique in cliques:
        if ports := [port for port in clique if (port, port) in index]:
            by_size[len(ports)].append([[index.get((p, q), -1) for q in ports] for p in ports])
    return [np.array(matrices) for matrices in by_size.values()]


def _real(ball: Any) -> Any:
    return ball.real if ball.imag.is_zero() else arb.nan()


def _step(arithmetic: Any, node: sp.Basic) -> Step:
    step: Step = (lambda *values: values, node.args) if isinstance(node, sp.Tuple) else arithmetic(node)
    return step


_FUNCTIONS = {
    sp.Pow: np.power,
    sp.Abs: np.abs,
    sp.exp: np.exp,
    sp.log: np.log,
    sp.sin: np.sin,
    sp.cos: np.cos,
}


def _float_step(node: sp.Basic) -> Step:
    if node.is_number:
        return partial(np.longdouble, np.longdouble(str(node.evalf(25)))), ()
    if node.is_Add or node.is_Mul:
        return lambda *parts: reduce(operator.add if node.is_Add else operator.mul, parts), node.args
    if node.func not in _FUNCTIONS:
        raise InputError(
            f"a coefficient may use powers, exp, log, sin, cos and Abs, and not {node.func.__name__}"
        )
    return _FUNCTIONS[node.func], node.args
