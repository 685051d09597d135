"""Random matrices as SymPy matrix expressions.

The five classes here are the building blocks. SymPy's sums, products, transposes, inverses, blocks and traces
combine them. Every dimension is a multiple of `N`, or 1.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import sympy as sp
from sympy.core.symbol import Str
from sympy.matrices.expressions.matexpr import MatrixElement

from spiketheory.errors import DomainError, InputError
from spiketheory.formulas.reading.parsing import number, parse
from spiketheory.matrices.sampling.priors import Prior

if TYPE_CHECKING:
    from spiketheory.noise.density import Noise

N = sp.Symbol("N", integer=True, positive=True)
"""The size. Entries have variance 1/N, and limits are taken as N → ∞."""

x = sp.Symbol("x", real=True)
"""The variable of an entrywise function."""


class EntryLaw(sp.Atom):
    """A `Noise`, wrapped so that it can stand in a SymPy expression. `ANY` is the one whose noise is None."""

    __slots__ = ("noise",)
    noise: "Noise | None"

    def __new__(cls, noise: "Noise | None") -> "EntryLaw":
        law: EntryLaw = super().__new__(cls)
        law.noise = noise
        return law

    @classmethod
    def of(cls, spec: object) -> "EntryLaw":
        """From `ANY`, or from anything that `Noise` takes."""
        from spiketheory.noise.density import Noise  # slow to import

        if isinstance(spec, EntryLaw):
            return spec
        (noise := Noise(spec)).constant("scale")  # refuses a noise that has no variance
        return cls(noise)

    def fisher(self, on_diagonal: bool = False) -> sp.Expr:
        """Its Fisher information, which for `ANY` is a symbol."""
        if self.noise is None:
            return sp.Symbol("fisher_diagonal" if on_diagonal else "fisher", positive=True)
        if self.noise.fisher.expr.is_infinite:
            raise DomainError(
                f"the noise {self} has infinite Fisher information, so it has no score transform"
            )
        return self.noise.fisher.expr

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.noise,)

    def _hashable_content(self) -> tuple[Any, ...]:
        return (str(self), hash(self.noise))

    def _sympystr(self, printer: Any) -> str:
        return "ANY" if self.noise is None else self.noise.name


ANY = EntryLaw(None)
"""Noise of mean 0 and variance 1, whose other moments stay symbols."""


class OwnScore(sp.Function):
    """``OwnScore(x, k)`` is the k-th derivative of h = −g′/g, for the density g of the entry at hand."""

    is_real = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return OwnScore(self.args[0], self.args[1] + 1)

    def _sympystr(self, printer: Any) -> str:
        return "h" + "'" * int(self.args[1]) + f"({printer._print(self.args[0])})"


class NamedMatrix(sp.MatrixSymbol):
    """A building block. Its arguments are its name, its rows, its columns, and then its law."""

    def __new__(cls, *arguments: Any) -> Self:
        block: Self = sp.Basic.__new__(cls, *map(sp.sympify, arguments))
        return block

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        """The parameters of its shape and law. The matrix itself is not among them."""
        return set(sp.Tuple(*self.args).free_symbols)

    @property
    def is_complex_valued(self) -> bool:
        """Whether its entries are complex."""
        return False

    def _eval_adjoint(self) -> sp.MatrixExpr:
        return sp.Adjoint(self) if self.is_complex_valued else self.T

    def _eval_conjugate(self) -> sp.MatrixExpr:
        return super()._eval_conjugate() if self.is_complex_valued else self


class NoiseMatrix(NamedMatrix):
    """A matrix whose entries have mean 0 and variance 1/N."""

    @property
    def law(self) -> EntryLaw:
        """That of √N times a real entry. A complex one is (a + ib)/√2, for independent a and b of it."""
        law: EntryLaw = self.args[3]
        return law

    @property
    def beta(self) -> int:
        """1 if it is real, and 2 if it is complex."""
        return int(self.args[4])

    @property
    def is_complex_valued(self) -> bool:
        return self.beta == 2


class IidMatrix(NoiseMatrix):
    """What `iid` returns."""


class WignerMatrix(NoiseMatrix):
    """What `wigner` returns."""

    @property
    def w2(self) -> sp.Expr:
        """N times the variance of a diagonal entry."""
        return self.args[5]

    @property
    def diagonal_law(self) -> EntryLaw:
        """That of a diagonal entry, standardised."""
        law: EntryLaw = self.args[6]
        return law

    def _eval_transpose(self) -> sp.MatrixExpr:
        return sp.Transpose(self) if self.is_complex_valued else self

    def _eval_adjoint(self) -> sp.MatrixExpr:
        return self


class UnitVector(NamedMatrix):
    """What `vector` returns."""

    @property
    def prior(self) -> Prior:
        """The law of its direction."""
        return Prior.of(self.args[3].name)


class DiagonalLevels(NamedMatrix):
    """What `diagonal` returns."""

    @property
    def values(self) -> tuple[sp.Expr, ...]:
        """The values down the diagonal, in order."""
        return tuple(self.args[3])

    @property
    def weights(self) -> tuple[sp.Expr, ...]:
        """The share of the diagonal that each value fills."""
        return tuple(self.args[4])

    def _eval_transpose(self) -> sp.MatrixExpr:
        return self


class Entrywise(sp.MatrixExpr):
    """What `entrywise` returns."""

    @property
    def matrix(self) -> sp.MatrixExpr:
        """The matrix whose entries are transformed."""
        return self.args[0]

    @property
    def function(self) -> sp.Expr:
        """The transform, as an expression in `x`."""
        return self.args[1](x)

    @property
    def diagonal_function(self) -> sp.Expr:
        """The transform of the diagonal entries."""
        return self.args[2](x)

    @property
    def shape(self) -> tuple[sp.Expr, sp.Expr]:
        """That of the matrix."""
        return self.matrix.rows, self.matrix.cols

    def _entry(self, i: sp.Expr, j: sp.Expr, **_: Any) -> sp.Expr:
        return MatrixElement(self, i, j)

    def _eval_transpose(self) -> sp.MatrixExpr:
        return self if self.matrix.T.doit() == self.matrix.doit() else sp.Transpose(self)

    def _eval_adjoint(self) -> sp.MatrixExpr:
        return self.T

    def _sympystr(self, printer: Any) -> str:
        own = self.diagonal_function != self.function
        diagonal = f", diagonal={printer._print(self.diagonal_function)}" if own else ""
        return f"entrywise({printer._print(self.function)}, {printer._print(self.matrix)}{diagonal})"

    def _latex(self, printer: Any) -> str:
        function, matrix = printer._print(self.function), printer._print(self.matrix)
        return rf"\left[{function}\right]\!\left({matrix}\right)"


def wigner(
    name: str,
    size: object,
    noise: object = "gaussian",
    w2: object = None,
    *,
    noise_diagonal: object = None,
    beta: int = 1,
) -> WignerMatrix:
    """A symmetric or Hermitian matrix with independent entries of variance 1/N, and w2/N on the diagonal.

    Parameters
    ----------
    name
        What it prints as. Matrices of different names are independent.
    size
        A multiple of `N`.
    noise, noise_diagonal
        Anything that `Noise` takes, or `ANY`. The diagonal has the noise of the rest unless it is given.
    w2
        By default 2/beta for Gaussian noise (the GOE or the GUE), a symbol for `ANY`, and otherwise 1.
    beta
        1 for real entries. With 2, the real and imaginary parts are independent, each of variance 1/(2N).

    Examples
    --------
    >>> W = wigner("W", N, noise="sech")
    >>> W.shape, W.T, W.w2
    ((N, N), W, 1)
    """
    law, length = EntryLaw.of(noise), _dimension(size)
    if length == 1:
        raise InputError("the size of a Wigner matrix is a multiple of N, and not 1")
    if w2 is not None:
        variance = _scalar("w2", w2)
    elif law.noise is None:
        variance = sp.Symbol("w2", positive=True)
    else:
        variance = 2 / _beta(beta) if law.noise.name == "gaussian" else sp.S.One
    if variance.is_negative:
        raise DomainError(f"w2 is a variance, so it cannot be {variance}")
    diagonal_law = law if noise_diagonal is None else EntryLaw.of(noise_diagonal)
    return WignerMatrix(_name(name), length, length, law, _beta(beta), variance, diagonal_law)


def iid(name: str, rows: object, columns: object, noise: object = "gaussian", *, beta: int = 1) -> IidMatrix:
    """A matrix of independent entries of variance 1/N, whatever its shape.

    The parameters are those of `wigner`. The conjugate transpose of a complex X is ``X.adjoint()``.

    Examples
    --------
    >>> X = iid("X", N / 2, N)
    >>> (X * X.T).shape
    (N/2, N/2)
    """
    return IidMatrix(_name(name), _dimension(rows), _dimension(columns), EntryLaw.of(noise), _beta(beta))


def vector(name: str, size: object, prior: str = "rademacher") -> UnitVector:
    """A random real column of length 1.

    `prior` is ``"rademacher"`` (entries ±1/√size), ``"spherical"``, ``"sparse(share)"`` or ``"positive"``
    (entries 1/√size). Random vectors of different names are independent, so they are orthogonal only in the
    limit. Positive ones of the same size are equal.

    Examples
    --------
    >>> u = vector("u", N)
    >>> u * u.T
    u*u.T
    """
    Prior.of(prior)
    if (length := _dimension(size)) == 1:
        raise InputError("the size of a vector is a multiple of N, and not 1")
    return UnitVector(_name(name), length, 1, Str(prior))


def diagonal(
    name: str, size: object, values: Iterable[object], weights: Iterable[object] | None = None
) -> DiagonalLevels:
    """A fixed diagonal matrix, which holds each of the real `values` in turn.

    Each value fills the share of the diagonal that its weight gives. The weights add up to 1, and are equal
    by default. Nothing is shuffled, so two diagonal matrices with the same weights line up.

    Examples
    --------
    >>> diagonal("D", N, values=[1, 8], weights=["3/4", "1/4"]).weights
    (3/4, 1/4)
    """
    levels = _scalars("values", values)
    shares = [sp.Rational(1, len(levels))] * len(levels) if weights is None else _scalars("weights", weights)
    if len(shares) != len(levels):
        raise InputError(f"there are {len(levels)} values and {len(shares)} weights")
    if any(share.is_positive is False for share in shares) or sp.cancel(sum(shares)) != 1:
        raise DomainError(f"the weights must be positive and add up to 1, and they are {shares}")
    if (length := _dimension(size)) == 1:
        raise InputError("the size of a diagonal matrix is a multiple of N, and not 1")
    return DiagonalLevels(_name(name), length, length, sp.Tuple(*levels), sp.Tuple(*shares))


def entrywise(function: object, matrix: sp.MatrixExpr, *, diagonal: object = None) -> Entrywise:
    """The matrix with entries q(√N M_ij)/√N, for a real matrix M.

    Parameters
    ----------
    function
        q, as text or a SymPy expression in x. It is applied as it is: nothing is centred or rescaled.
    matrix
        M.
    diagonal
        Another function, for the diagonal entries of a square matrix.

    Examples
    --------
    >>> entrywise("tanh(x)", wigner("W", N))
    entrywise(tanh(x), W)
    """
    if not isinstance(matrix, sp.MatrixExpr):
        raise InputError(f"entrywise takes a function and then a matrix, and got {type(matrix).__name__}")
    if matrix.has(sp.I) or any(block.is_complex_valued for block in building_blocks(matrix)):
        raise InputError("an entrywise function needs a real matrix")
    if diagonal is not None and not same_size(*matrix.shape):
        raise InputError(f"only a square matrix has a diagonal of its own, and this one is {matrix.shape}")
    q = _function(function, matrix)
    return Entrywise(matrix, q, q if diagonal is None else _function(diagonal, matrix))


def score_transform(matrix: sp.MatrixExpr, alpha: object = 0) -> Entrywise:
    """JCL's entrywise transform h(x) + αx of a matrix, by the score h = −g′/g of its own noise.

    It is divided by its standard deviation, so the entries keep their variance. The diagonal of a Wigner
    matrix is transformed by its own score (JCL 3.2 and 3.3).

    Examples
    --------
    >>> score_transform(iid("X", N, N, noise="sech")).function
    2*sqrt(2)*h(x)/pi
    """
    noise, slope = noise_matrix(matrix), _scalar("alpha", alpha)

    def q(law: EntryLaw, scale: sp.Expr, on_diagonal: bool) -> sp.Expr:
        deviation = sp.sqrt(law.fisher(on_diagonal) + 2 * slope + slope**2)
        if deviation == 0 or scale == 0:
            raise DomainError(f"the score transform of {noise} has variance 0, so it cannot be rescaled")
        return (scale * OwnScore(x / scale, 0) + slope * x) / deviation

    own = q(noise.diagonal_law, sp.sqrt(noise.w2), True) if isinstance(noise, WignerMatrix) else None
    return entrywise(q(noise.law, sp.S.One, False), matrix, diagonal=own)


def noise_matrix(matrix: sp.MatrixExpr) -> NoiseMatrix:
    """The one matrix of noise in an expression, whose score `OwnScore` means."""
    blocks = building_blocks(matrix) if isinstance(matrix, sp.MatrixExpr) else []
    noises = [block for block in blocks if isinstance(block, NoiseMatrix) and 1 not in block.shape]
    if len(noises) != 1:
        raise InputError(f"a score transform needs one matrix of noise, and {matrix} has {len(noises)}")
    return noises[0]


def has_inverse(expression: sp.Basic) -> bool:
    """Whether a matrix is inverted somewhere in an expression."""
    return any(power.exp.is_negative for power in expression.atoms(sp.MatPow))


def unspiked(matrix: sp.MatrixExpr) -> sp.MatrixExpr:
    """A matrix with zeros for its unit vectors."""
    return matrix.xreplace({vector: sp.ZeroMatrix(*vector.shape) for vector in matrix.atoms(UnitVector)})


def same_size(first: sp.Expr, second: sp.Expr) -> bool:
    """Whether two dimensions are equal for every value of their symbols."""
    return bool(first == second or sp.cancel(first - second) == 0)


def block_sizes(block: NamedMatrix) -> list[sp.Expr]:
    """The lengths that a draw must round to whole numbers."""
    shares = block.weights if isinstance(block, DiagonalLevels) else ()
    if isinstance(block, UnitVector) and block.prior.kind == "sparse":
        shares = (block.prior.share,)
    return [*block.shape, *(share * block.rows for share in shares)]


def building_blocks(*expressions: sp.Basic) -> list[NamedMatrix]:
    """The named matrices in some expressions, by name.

    It refuses a name that stands for two matrices or two symbols, a matrix from outside this language, and
    dimensions that do not fit together, which SymPy lets pass when they are symbolic.
    """
    found: dict[str, NamedMatrix] = {}
    for node in sp.Tuple(*expressions).atoms(sp.MatrixExpr, sp.Trace):
        if isinstance(node, NamedMatrix) and found.setdefault(node.name, node) != node:
            raise InputError(f"two different matrices are both named {node.name}")
        if type(node) is sp.MatrixSymbol:
            raise InputError(f"{node} has no law: make it with wigner, iid, vector or diagonal")
        for first, second in _sizes_that_must_agree(node):
            if not same_size(first, second):
                raise InputError(f"the dimensions {first} and {second} do not agree in {node}")
    symbols: dict[str, sp.Symbol] = {}
    for symbol in sp.Tuple(N, *expressions).free_symbols:
        if symbols.setdefault(symbol.name, symbol) != symbol:
            raise InputError(f"two different symbols are both named {symbol.name}")
    return [found[name] for name in sorted(found)]


def _sizes_that_must_agree(node: sp.Basic) -> list[tuple[sp.Expr, sp.Expr]]:
    if isinstance(node, sp.MatAdd):
        return [pair for term in node.args[1:] for pair in zip(node.shape, term.shape, strict=True)]
    if isinstance(node, sp.MatMul):
        factors = node.as_coeff_matrices()[1]
        return [(factors[k].cols, factors[k + 1].rows) for k in range(len(factors) - 1)]
    if isinstance(node, sp.MatPow | sp.Trace):
        return [node.args[0].shape]
    return []


def _name(name: object) -> Str:
    if not (isinstance(name, str) and name):
        raise InputError(f"a matrix needs a name as its first argument, and got {name!r}")
    return Str(name)


def _beta(beta: object) -> sp.Integer:
    if beta not in (1, 2):
        raise InputError(f"beta is 1 for real entries or 2 for complex ones, and not {beta}")
    return sp.Integer(beta)


def _dimension(size: object) -> sp.Expr:
    length = _as_written(size)
    share = sp.cancel(length / N)
    if length != 1 and (share.has(N) or share.is_positive is False or share.is_finite is False):
        raise InputError(f"a dimension is a positive multiple of N, or 1, and not {length}")
    return length


def _as_written(value: object) -> sp.Expr:
    """A number or expression, with each float read as the decimal that it prints as: 0.1 is 1/10."""
    if isinstance(value, float):
        return number(str(value))
    if isinstance(value, sp.Expr):
        return value.xreplace({f: number(str(float(f))) for f in value.atoms(sp.Float)})
    return number(value)


def _scalar(name: str, value: object) -> sp.Expr:
    exact = _as_written(value)
    if exact.is_Matrix or exact.has(N, sp.nan) or exact.is_real is False:
        raise InputError(f"{name} must be real, finite and free of N, and not {exact}")
    return exact


def _scalars(name: str, values: object) -> list[sp.Expr]:
    if isinstance(values, str) or not isinstance(values, Iterable) or not (listed := list(values)):
        raise InputError(f"{name} must be a list of numbers, and not {values!r}")
    return [_scalar(name, value) for value in listed]


def _function(function: object, matrix: sp.MatrixExpr) -> sp.Lambda:
    """A name in typed text means the matrix's symbol of that name, if it has one."""
    if isinstance(function, str):
        function = parse(function, {symbol.name: symbol for symbol in matrix.free_symbols} | {"x": x})
    if not isinstance(function, sp.Expr) or function.is_Matrix or function.has(sp.I, N):
        raise InputError(f"an entrywise function is a real expression in x, free of N, and not {function}")
    q = _as_written(function).xreplace({s: x for s in function.free_symbols if s.name == "x"})
    if not q.has(x):
        raise InputError(f"an entrywise function must depend on x, and {q} does not")
    return sp.Lambda(x, q)
