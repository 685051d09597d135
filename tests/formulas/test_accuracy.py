"""Every formula of the catalogue: its float and exact values against its digits, across its domain."""

import zlib

import numpy as np
import pytest
import sympy as sp

import spiketheory as st

NAMES = st.names()
INTEGERS = ("n", "k1", "k2", "rank", "beta")


def under_test(name):
    """The best α exists only for the constants of a real density."""
    formula = st.formula(name)
    return formula.bind(noise="sech") if name.endswith("best_alpha") else formula


def draw(symbol, rng, decades):
    size = 10 ** rng.uniform(-decades, decades)
    if symbol.is_integer:
        return float(rng.integers(0, 6))
    if not symbol.is_real:  # on the real axis, just off it on either side, and anywhere
        turn = rng.choice([1, 1 + 1e-18j, 1 - 1e-18j, np.exp(1j * rng.uniform(0, 7))])
        return complex(size * rng.choice([-1, 1]) * turn)
    return float(
        rng.choice([size, 1 + size, 1 / (1 + size)])
        * (1 if symbol.is_nonnegative else rng.choice([1, 1, -1]))
    )


def near_transitions(formula, point):
    """The point, with one parameter moved to just beside each change of piece or end of the domain."""
    relations = sp.Tuple(formula.expr, *formula.domain.conditions).atoms(sp.Lt, sp.Le, sp.Gt, sp.Ge)
    for relation in sorted(relations, key=str)[:3]:
        gap = st.Formula(relation.lhs - relation.rhs)
        moved = next((name for name in formula.parameters if name in gap.parameters), None)
        if moved not in point or moved in INTEGERS or not set(gap.parameters) <= set(point):
            continue
        low, high, others = 1e-12, 1e12, {name: point[name] for name in gap.parameters if name != moved}
        try:
            below = np.real(gap(**others, **{moved: low})) < 0
            if below == (np.real(gap(**others, **{moved: high})) < 0):
                continue
            for _ in range(50):
                middle = (low * high) ** 0.5
                low, high = (
                    (middle, high)
                    if (np.real(gap(**others, **{moved: middle})) < 0) == below
                    else (low, middle)
                )
        except st.SpikeTheoryError:
            continue
        yield from ({**point, moved: low * factor} for factor in (1 - 1e-9, 1 + 1e-9, 1 + 1e-4))


def points(formula, name):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    symbols, found = sorted(formula.expr.free_symbols, key=str), 0
    for attempt in range(3000):
        point = {symbol.name: draw(symbol, rng, (0.5, 3, 12)[found % 3]) for symbol in symbols}
        try:
            formula(**point)
        except st.DomainError:
            continue
        yield point
        yield from near_transitions(formula, point) if found < 2 else ()
        found += 1
        if found == (6 if name.endswith("ppf") else 15) or not symbols or attempt > 1000:
            return


@pytest.mark.parametrize("name", NAMES)
def test_floats_are_right_to_1e_13(name):
    formula, tried = under_test(name), 0
    for point in points(formula, name):
        try:
            scalar = formula(**point)
        except st.DomainError:
            continue
        array = formula(**{key: np.array([value, value]) for key, value in point.items()})
        if scalar == 0 and ("error" in name or "tracy_widom" in name):
            continue  # a tail that underflows, and whose exponent no decimal holds
        expected = complex(formula.evalf(**point, digits=17))
        tried += 1
        for value in (scalar, np.ravel(array)[0]):
            assert value == expected or abs(value - expected) <= 1e-13 * abs(expected) + 1e-300, point
    assert tried


@pytest.mark.parametrize(
    "name", [name for name in NAMES if not name.endswith((".ppf", ".moment", ".best_alpha"))]
)
def test_a_large_array_is_as_accurate(name):
    """Around a point, and across a transition, where many values must be done again."""
    formula, tried = under_test(name), 0
    if not formula.expr.free_symbols:
        pytest.skip("a constant")
    count = 1 if name.endswith("cross.samples_needed") else 3  # further out it takes milliseconds a point
    for attempt, centre in enumerate(list(points(formula, name))[::2]):
        if tried and attempt >= count:
            break
        moved = next(key for key in formula.parameters if key in centre and key not in INTEGERS)
        line = centre[moved] * np.linspace(0.8, 1.2, 10_001)
        try:
            values = formula(**{**centre, moved: line})
        except st.DomainError:
            continue
        tried += 1
        for index in (0, 4_999, 5_000, 5_040, 10_000):
            expected = complex(formula.evalf(**{**centre, moved: line[index].item()}, digits=17))
            assert values[index] == pytest.approx(expected, rel=1e-13, abs=1e-300), (centre, index)
    assert tried


@pytest.mark.parametrize("name", NAMES)
def test_exact_values_have_the_same_digits(name):
    formula = under_test(name)
    for point in points(formula, name):
        typed = {
            key: sp.Rational(f"{value.real:.1f}") + sp.I * sp.Rational(f"{value.imag:.1f}")
            for key, value in point.items()
        }
        try:
            exact, digits = formula.exact(**typed), formula.evalf(**typed, digits=25)
        except st.DomainError:
            continue
        expected = sp.Float(digits.real, 30) + sp.I * sp.Float(digits.imag, 30)
        assert exact == expected or abs(sp.N(exact, 30) - expected) <= 1e-24 * abs(expected), typed
        return
    pytest.fail("no point of the domain was found")
