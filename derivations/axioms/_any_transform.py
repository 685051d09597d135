"""Any smooth transform q with mean 0, under any noise."""

from sympy import Function, symbols

from spiketheory import matrices as rm
from spiketheory.matrices.language import x
from spiketheory.matrices.moments.entry_moments import Variate

variance, fourth = symbols("variance fourth", positive=True)
slope, covariance, stretch, curvature = symbols("slope covariance stretch curvature", real=True)

# The counts come in means such as E[f′], for the centred transform q = f − E[f]. These are the axioms' names
# for them, with the constant in f chosen so that q = f.
E, f = Variate(rm.ANY).mean, Function("f", real=True)(x)
q = f - E(f)
NAMES = {
    E(f): 0,
    E(f.diff(x)): slope,
    E(f**2): variance,
    E(f**4): fourth,
    E(x * f): covariance,
    E(x * f * f.diff(x)): stretch / 2,
    E(f * f.diff(x, 2)): curvature / 2 - E(f.diff(x) ** 2),
}
