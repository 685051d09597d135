"""What a user holds can be copied, and can cross to another process."""

import copy
import pickle

import numpy as np
import pytest
import sympy as sp

import spiketheory as st
from spiketheory import matrices as rm
from spiketheory.arithmetic.time_limit import within


def cubic():
    return st.Law.from_atoms([-1, 1]) + st.Semicircle()


def uniform():
    return st.Law.from_density("1", (0, 1))


def data():
    return np.random.default_rng(0).normal(size=(60, 20))


CASES = {
    "real digits": (lambda: st.Formula(sp.pi).evalf(digits=40), lambda x: (str(x), x - 3)),
    "complex digits": (lambda: st.Semicircle().cauchy.evalf(z="1+I", digits=30), lambda z: (str(z), z.real)),
    "quantile": (lambda: st.MarchenkoPastur(ratio=2).ppf, lambda f: f(p=0.7)),
    "density": (lambda: st.MarchenkoPastur(ratio=2).pdf, lambda f: f(x=np.linspace(0, 6, 300)).tolist()),
    "model": (lambda: st.SpikedMean(ratio="1/2", noise="bimodal"), lambda m: m.transformed.overlap(snr=1)),
    "atoms": (lambda: st.Law.from_atoms([1, 2]), lambda law: (law.atoms, law.moment.exact(n=20))),
    "free sum": (cubic, lambda law: (repr(law), law.cdf(x=0.5), law.moment.exact(n=40), law.upper_edge())),
    "its overlap": (lambda: cubic().additive_spike.overlap, lambda f: f(strength=3)),
    "its quantile": (lambda: cubic().ppf, lambda f: f(p=0.3)),
    "symbolic law": (lambda: st.Law.from_atoms([1, 2]) * st.MarchenkoPastur(), lambda law: law.equation),
    "population": (lambda: st.Law.from_population([1], ratio=2), lambda law: law.d_transform(z=3)),
    "typed density": (uniform, lambda law: law.moment(n=2)),
    "its outlier": (lambda: uniform().additive_spike.outlier, lambda f: f(strength=1)),
    "noise": (lambda: st.Noise("exp(-x^4)"), lambda noise: (noise.pdf(0.5), noise.fisher())),
    "transform": (lambda: st.Noise("sech").transform(0), lambda q: q(0.5)),
    "table": (lambda: st.table("spiked_wigner.overlap", snr=[2, 3]), str),
    "typed model": (lambda: rm.Model(rm.wigner("W", rm.N) * 2).law, lambda law: law.pdf(x=1)),
    "statistic": (lambda: st.Law.from_population([1, 3], ratio=2).lss("x^2"), lambda s: s.variance()),
    "verdict": (lambda: st.check("x == 2x"), str),
    "ledger": (lambda: st.run_ledger("srn:B2"), lambda ledger: [e.verdict for e in ledger.entries]),
    "simulation": (lambda: st.simulate("spiked_wigner.outlier", snr=4, size=20, draws=4), str),
    "detection": (lambda: st.detect(data()), str),
}


@pytest.mark.parametrize(("make", "observe"), CASES.values(), ids=CASES)
def test_a_copy_behaves_as_the_original(make, observe):
    original = make()
    expected = observe(original)  # so that its caches are full
    assert observe(copy.copy(original)) == observe(copy.deepcopy(original)) == expected
    assert within(300, lambda sent: observe(pickle.loads(sent)), pickle.dumps(original)) == expected


def test_an_expression_comes_back_equal_from_another_process():
    expr = cubic().additive_spike.overlap.expr
    assert within(300, lambda same: same, expr) == expr
