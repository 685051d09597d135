"""Any background: the Wachter law, free sums and products, and a general population.

These are known results, which the package's general routines must reproduce. Each title says whether the
claim is proved algebra, or a limit that simulation supports.
"""

import numpy as np
from sympy import Expr, Integral, Max, Rational, Symbol, log, pi, sqrt

import spiketheory as st
from spiketheory import Claim, Experiment, Law

x, d, theta, w4 = st.symbols.x, st.symbols.ratio, st.symbols.strength, st.symbols.w4
q_x, q_y = st.symbols.q_x, st.symbols.q_y


def moment(run: Experiment, power: int, unit: Expr = 1) -> st.Measurement:
    return run.mean(lambda kept: ((kept["eigenvalues"] / float(unit)) ** power).mean(axis=1))


# C Cᵀ is q_y times a product of two free Wishart matrices: XᵀX/T, and Y Yᵀ/N_Y on the span of X.

product = q_y * st.MarchenkoPastur(ratio=q_x) * st.MarchenkoPastur(ratio=q_x / q_y)
half, two = Rational(1, 2), Rational(2)
example = two * st.MarchenkoPastur(ratio=half) * st.MarchenkoPastur(ratio=half / two)
cross = st.law_experiment(st.CrossCovariance(q_x=half, q_y=two), size=200, draws=40)

cross_covariance = [
    Claim(
        "ext:cross-is-free-product",
        "Proved algebra: the cross covariance has the equation of q_y MP(q_x) ⊠ MP(q_x/q_y)",
        printed=st.CrossCovariance().equation,
        derived=product.equation,
    ),
    Claim(
        "ext:cross-is-free-product",
        "Supported by simulation: so it has that product's third moment",
        printed=st.CrossCovariance(q_x=half, q_y=two).moment.exact(n=3) / 8,
        derived=example.moment.exact(n=3) / 8,
        simulation=moment(cross, 3, unit=2),
    ),
]

# The squared canonical correlations of pure noise.

wachter = st.Wachter()
lower, upper = ((sqrt(q_x * (1 - q_y)) + sign * sqrt(q_y * (1 - q_x))) ** 2 for sign in (-1, 1))
density = sqrt((x - lower) * (upper - x)) / (2 * pi * q_x * x * (1 - x))
values = {"q_x": Rational(1, 5), "q_y": Rational(2, 5)}
correlations = st.law_experiment(st.Wachter(**values), size=200, draws=30)

wachter_law = [
    Claim(
        "ext:wachter",
        "Supported by simulation: the upper edge of the Wachter law",
        printed=upper,
        derived=wachter.upper_edge,
        simulation=correlations.mean(lambda kept: kept["eigenvalues"][:, 0], at_edge=True).at(**values),
    ),
    Claim(
        "ext:wachter",
        "Proved algebra: its density",
        printed=density,
        derived=wachter.pdf.expr.args[0][0],
        where=[q_x + q_y < 1, x > 0, x < 1],
    ),
    Claim(
        "ext:wachter",
        "Proved algebra: its atom is the mass that the density lacks",
        printed=Max(0, 1 - q_y / q_x),
        derived=wachter.atom,
        quadrature=1 - Integral(density, (x, lower, upper)),
    ),
    Claim(
        "ext:wachter",
        "Supported by simulation: its second moment",
        printed=q_y * (q_x + q_y - q_x * q_y),
        derived=wachter.moment.bind(n=2),
        quadrature=Integral(x**2 * density, (x, lower, upper)),
        simulation=moment(correlations, 2).at(**values),
    ),
]

# A Wigner matrix plus signs, at the variance where its two intervals just meet.

signs = Law.from_atoms([-1, 1])
deformed = signs + st.Semicircle()
location = 1 / theta + (theta + sqrt(theta**2 + 4)) / 2  # R(1/θ) + θ, and the R-transforms add
spiked = st.law_experiment(deformed, "additive", 2, size=300, draws=20)

free_sums = [
    Claim(
        "ext:free-sum",
        "Proved algebra: the free sum of two signs is the arcsine law",
        printed=Symbol("g") ** 2 * (st.symbols.z**2 - 4) - 1,
        derived=(signs + signs).equation,
    ),
    Claim(
        "ext:free-sum",
        "Proved algebra: for signs plus a semicircle, the outlier at the threshold is the edge 3√3/2",
        printed=3 * sqrt(3) / 2,
        derived=location.subs(theta, deformed.additive_spike.threshold.expr),
    ),
    *(
        Claim(
            "ext:free-sum",
            f"Supported by simulation: its {name} at a strength of 2",
            printed=value.subs(theta, 2),
            derived=getattr(deformed.additive_spike, name).exact(strength=2),
            simulation=spiked.mean(name),
        )
        for name, value in (("outlier", location), ("overlap", location.diff(theta)))
    ),
]

# A population with half its eigenvalues at 1 and half at 3. The outlier is ψ(θ) of Bai and Yao.

population = Law.from_population([1, 3], ratio=half)
psi = theta * (1 + half * (1 / (theta - 1) + 3 / (theta - 3)) / 2)
planted = st.law_experiment(population, "population", 9, size=400, draws=20)

population_spikes = [
    Claim(
        "ext:population-spike",
        f"Supported by simulation: the {name} of a spike in a population of two atoms",
        printed=value,
        derived=getattr(population.population_spike, name).expr.args[0][0],
        where=[theta > 5],
        simulation=planted.mean(name),
    )
    for name, value in (("outlier", psi), ("overlap", theta * psi.diff(theta) / psi))
]


# Linear statistics. The entries are signs, whose w4 = 1 is as far from Gaussian as can be.


def statistics(rng: np.random.Generator, size: int) -> dict[str, float]:
    """Σ λ² and Σ log λ, less the size times their integrals, which are 7 and log(3)/2 + log(2) − 1."""
    data = np.sqrt(np.repeat([1, 3], size // 2))[:, None] * rng.choice([-1.0, 1.0], (size, 2 * size))
    covariance = data @ data.T / (2 * size)
    logarithms = np.linalg.slogdet(covariance)[1] - size * (np.log(3) / 2 + np.log(2) - 1)
    return {"x**2": (covariance**2).sum() - 7 * size, "log(x)": logarithms}


sums = Experiment.sized("a population of 1 and 3, with signs for entries", statistics, 96, 2000, w4=1)
white = Law.from_population([1], ratio=half)
known = {  # with the population's moments 2, 5, 14 and 41
    x**2: ((w4 - 2) * 5 * half, 4 * (5 * half) ** 2 + 4 * (w4 - 1) * half * (41 + 2 * 14 + 5)),
    log(x): (log(1 - half) / 2 - (w4 - 3) * half / 2, -2 * log(1 - half) + (w4 - 3) * half),
}

central_limits = [
    *(
        Claim(
            "ext:population-clt",
            f"Supported by simulation: the {name} of the sum of {f}, for that population",
            printed=value,
            derived=getattr(population.lss(f), name),
            simulation=getattr(sums, name)(str(f)),
        )
        for f, limit in known.items()
        for name, value in zip(("mean", "variance"), limit, strict=True)
    ),
    *(
        Claim(
            "ext:population-clt",
            f"Proved algebra: for a white population, the {name} for x³ + log x is JCL's",
            printed=getattr(st.lss("spiked_covariance", x**3 + log(x), ratio=half, rank=0), name).expr,
            derived=getattr(white.lss(x**3 + log(x)), name),
        )
        for name in ("mean", "variance")
    ),
]

# A change of variable makes the Marchenko–Pastur density rational.

tau, white_noise = Symbol("tau", positive=True), st.MarchenkoPastur()
low, high = white_noise.lower_edge.expr, white_noise.upper_edge.expr
point = (low + high * tau**2) / (1 + tau**2)

rational_density = Claim(
    "ext:marchenko-pastur-series",
    "Proved algebra: the Marchenko–Pastur density in τ = √((x − lower)/(upper − x))",
    printed=16 * tau**2 / (pi * (1 + tau**2) ** 2 * (low + high * tau**2)),
    derived=white_noise.pdf.expr.args[0][0].subs(x, point) * point.diff(tau),
)

# The lower edges cancel where they touch 0, and floats take them in a form that shows the zero. For the
# cross covariance, the critical point lies `near` one zero of z and `far` from the next.

near, far = Symbol("near", positive=True), Symbol("far", positive=True)
r, gap = 1 / (1 / near - 1 / far), near + far

stable_edges = [
    *(
        Claim(
            "ext:lower-edge-float-form",
            f"Proved algebra: the float form of the lower edge of {law.name} equals the edge",
            printed=law.lower_edge.float_forms[law.lower_edge.expr],
            derived=law.lower_edge,
        )
        for law in (white_noise, st.Wachter())
    ),
    Claim(
        "ext:lower-edge-float-form",
        "Proved algebra: the two small factors of the lower edge of cross_covariance, from their sum",
        printed=gap**2 * r / (2 * r + sqrt(4 * r**2 + gap**2)),
        derived=near * far,
        where=[near < far],
    ),
]
