"""The numbers that describe a simulation, read and checked."""

from spiketheory.errors import DomainError
from spiketheory.formulas.reading.parsing import number

LARGEST = 1e8
"""No parameter may exceed this: a stronger spike would drown the bulk in rounding errors."""


def real(name: str, value: object, least: float = 0) -> float:
    """A real number, from `least` up."""
    exact = number(value)
    if not (exact.is_number and exact.is_real and least <= exact <= LARGEST):
        raise DomainError(f"a simulation needs {least:g} ≤ {name} ≤ {LARGEST:g}, and {name} = {value}")
    return float(exact)


def whole(name: str, value: object, least: int = 0) -> int:
    """A whole number, from `least` up."""
    exact = number(value)
    if not (exact.is_Integer and exact >= least):
        raise DomainError(f"{name} must be a whole number from {least} up, and {name} = {value}")
    return int(exact)


def dimension(size: object) -> int:
    """The size of a simulation."""
    if (length := whole("size", size, 2)) > 10**18:
        raise DomainError("no memory holds a matrix of this size")
    return length


def side(size: int, name: str, value: object, divides: bool = False) -> int:
    """The other side of a matrix: `size` times a ratio, or divided by it, and rounded."""
    ratio = real(name, value, 1 / LARGEST)
    if (length := round(size / ratio if divides else size * ratio)) < 1:
        raise DomainError(f"size = {size} is too small for {name} = {value}: the matrix would be empty")
    return length
