"""Tables at 30 digits, against SymPy's ``subs`` and ``evalf`` for each cell."""

import tempfile
from decimal import Decimal
from pathlib import Path

import sympy as sp
from timing import Comparison, best_of

import spiketheory as st

SWEEPS = {
    "spiked_wigner.overlap": {"snr": "0.0003:3:0.0003"},
    "spiked_mean.transformed.overlap": {"noise": "sech", "ratio": "0.02:2:0.02", "snr": "0.03:3:0.03"},
    "spiked_mean.transformed.threshold": {"noise": "sech", "ratio": "0.0001:1:0.0001"},
    "spiked_wigner.test.error": {"noise": "sech", "w2": "1", "k1": "0", "k2": "1", "snr": "0:0.9999:0.0001"},
    "latent.cross.overlap_x": {"q_x": "1/2", "q_y": "2", "a": "0.03:3:0.03", "b": "0.03:3:0.03"},
}
EVERY = 17
"""The baseline does one cell in this many, and its time is scaled up."""


def as_csv(name, sweep):
    with tempfile.TemporaryDirectory() as folder:
        st.table(name, digits=30, **sweep).write(Path(folder) / "table.csv")


def comparisons():
    for name, sweep in SWEEPS.items():
        ours, _ = best_of(lambda name=name, sweep=sweep: as_csv(name, sweep))
        rows = list(st.table(name, digits=30, **sweep))
        swept = [key for key, text in sweep.items() if ":" in text]
        expr = st.formula(name).bind(**{key: text for key, text in sweep.items() if key not in swept}).expr
        sample = rows[::EVERY]
        points = [{s: sp.Rational(row[s.name]) for s in expr.free_symbols} for row in sample]
        theirs, values = best_of(lambda expr=expr, points=points: [expr.subs(p).evalf(30) for p in points], 1)
        for row, value in zip(sample, values, strict=True):
            assert abs(Decimal(row[name]) - Decimal(str(value))) <= abs(Decimal(row[name])) / 10**28
        work = f"{len(rows):,} cells of {name}, 30 digits, as CSV"
        yield Comparison(work, "subs and evalf", ours, theirs * len(rows) / len(sample), 20)

    name = "spiked_mean.transformed.overlap"
    small, _ = best_of(lambda: as_csv(name, SWEEPS[name]))
    large, _ = best_of(lambda: as_csv(name, SWEEPS[name] | {"snr": "0.003:3:0.003"}))
    yield Comparison("100,000 cells, 30 digits, as CSV", "ten tables of 10,000", large, 10 * small, 0.9)
