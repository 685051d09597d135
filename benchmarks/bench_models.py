"""Typed models: a density against the damped fixed-point iteration, and a model of 20 × 20 blocks."""

import time

import numpy as np
import sympy as sp
from timing import Comparison

from spiketheory import matrices as rm

N = rm.N


def seconds(run):
    """The processor time of one run, and its result."""
    start = time.process_time()
    result = run()
    return time.process_time() - start, result


def damped_density(points, height=1e-6, tolerance=1e-6):
    """G ← (G + (A − η(G))⁻¹)/2 on the 3 × 3 pencil of WV + VW, from G = −i at each point."""
    first, second = np.zeros((2, 3, 3))
    first[0, 1] = first[1, 0] = second[0, 2] = second[2, 0] = 1
    values = []
    for x in points:
        constant = np.array([[x, 0, 0], [0, 0, 1], [0, 1, 0]]) + 1j * height * np.eye(3)
        green, change = -1j * np.eye(3), 1
        while change > tolerance:
            step = np.linalg.inv(constant - first @ green @ first - second @ green @ second) - green
            green, change = green + step / 2, abs(step).max()
        values.append(-green[0, 0].imag / np.pi)
    return np.array(values)


def anticommutator(first, second):
    W, V = rm.wigner(first, N), rm.wigner(second, N)
    return rm.Model(W * V + V * W)


def profile(count=20):
    """A Wigner matrix of blocks with their own variances, and a spike."""
    snr, t = sp.symbols("snr t", positive=True)
    scales, size = np.random.default_rng(0).integers(1, 9, (count, count)), N / count

    def block(i, j):
        if i > j:
            return block(j, i).T
        return (
            t * rm.wigner(f"W{i}", size)
            if i == j
            else sp.Rational(scales[i, j], 4) * rm.iid(f"X{i},{j}", size, size)
        )

    u = rm.vector("u", N)
    return sp.BlockMatrix([[block(i, j) for j in range(count)] for i in range(count)]) + snr * u * u.T


def comparisons():
    rm.Model(rm.wigner("warm", N)).law.pdf(x=[0.5])  # the imports are not the model's set-up
    x = np.linspace(-3.3, 3.3, 1000)
    theirs, rough = seconds(lambda: damped_density(x))
    first, values = seconds(lambda: anticommutator("W", "V").law.pdf(x=x))
    density = anticommutator("W", "V").law.pdf
    density(x=x)
    again = min(seconds(lambda: density(x=x))[0] for _ in range(5))
    # The density is Im g/π for a root of z g³ + g² − z g + 1 = 0.
    for point, value in zip(x[::25], values[::25], strict=True):
        roots = sp.Poly([point := sp.Rational(point), 1, -point, 1], sp.Dummy()).nroots(30)
        assert abs(value / float(max(map(sp.im, roots)) / sp.pi) - 1) < 1e-13
    assert abs(values - rough).max() < 1e-4
    baseline = "damped fixed point, to 1e-6"
    yield Comparison("density of WV + VW, 1,000 points, to 1e-13", baseline, again, theirs, 100)
    yield Comparison("the same, with the model's set-up", baseline, first, theirs, 4)

    matrix = profile()
    start, outlier = seconds(lambda: (formula := rm.Model(matrix).outlier, formula(snr=4, t=1))[0])
    yield Comparison("20 × 20 blocks: the model and its first outlier", "one second", start, 1)
    for name, values in (
        ("spike", {"snr": np.linspace(0.1, 5, 1000), "t": 1}),
        ("bulk", {"snr": 4, "t": np.linspace(0.1, 5, 1000)}),
    ):
        sweep = seconds(lambda values=values: outlier(**values))[0]
        yield Comparison(f"the same, 1,000 values of a parameter of the {name}", "one second", sweep, 1)
