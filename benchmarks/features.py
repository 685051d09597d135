"""Every feature, small and large: as a command, and from Python, both cold and warm."""

import json
import shlex
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from timing import new_process

NOISE = "exp(-x^6 - cos(x))"
INTEGRAL = "Integral(exp(-x^2)*cos(a*x), (x, -oo, oo)) == sqrt(pi)*exp(-a^2/4)"
NOTES = "notes.tex"
SWEEP = "spiked_mean.transformed.threshold"

FEATURES = [  # what it is, the command, and Python for a result that the command must print too
    (
        "`verify`, one claim",
        "verify jcl:4.11 --json",
        "st.run_ledger('jcl:4.11').verdict",
    ),
    (
        "`check`, an identity",
        "check '(a + b)^2 == a^2 + 2a*b + b^2' --json",
        "st.check('(a + b)^2 == a^2 + 2a*b + b^2').verdict",
    ),
    ("`check`, an integral", f"check '{INTEGRAL}' --json", f"st.check('{INTEGRAL}').verdict"),
    *(
        (f"`check`, {kind}", f"check '{claim}' --json", f"st.check(r'{claim}').verdict")
        for kind, claim in (
            ("a limit in LaTeX", r"\lim_{n \to \infty} \left(1 - \frac{x}{n}\right)^{2n} = e^{-2x}"),
            ("an integral with no rule", "Integral(x/(exp(x) + 1), (x, 0, oo)) == pi^2/12"),
        )
    ),
    (
        "`verify`, a `.tex` file of 8 displays",
        f"verify {NOTES} --json",
        f"st.run_ledger('{NOTES}').entries[0].verdict",
    ),
    ("`show`, a formula", "show latent.optimal.threshold", "st.formula('latent.optimal.threshold').expr"),
    *(
        (
            f"`table`, {cells} cells at 30 digits",
            f"table {SWEEP} --set ratio={grid} --noise sech --digits 30 --format csv",
            f"st.table('{SWEEP}', ratio='{grid}', noise='sech', digits=30).render('csv')",
        )
        for cells, grid in (("10", "1:10:1"), ("100,000", "0.0001:10:0.0001"))
    ),
    *(
        (
            f"`noise`, {kind}, 50 digits",
            f"noise '{spec}' --digits 50 --json",
            f"st.Noise('{spec}').fisher.evalf(digits=50)",
        )
        for kind, spec in (("a named density", "sech"), ("no closed form", NOISE))
    ),
    (
        "`lss`, 50 digits",
        "lss spiked_mean 'exp(sin(x))' --set ratio=1/2 --digits 50",
        "st.lss('spiked_mean', 'exp(sin(x))', ratio='1/2').variance.evalf(digits=50)",
    ),
    *(
        (
            f"`simulate`, {draws:,} draws of size {size:,}",
            f"simulate spiked_wigner.overlap --set snr=2 --size {size} --draws {draws} --json",
            f"st.simulate('spiked_wigner.overlap', snr=2, size={size}, draws={draws}).mean",
        )
        for size, draws in ((200, 50), (100_000, 1000))
    ),
    *(
        (
            f"`detect`, {views} of {shape}",
            f"detect {' '.join(files)} --json",
            f"st.detect(*(st.read_table(file).values for file in {files})).p_value",
        )
        for size, shape in (("small", "200 × 50"), ("large", "5,000 × 1,000"))
        for views, files in (("a CSV file", [f"{size}_x.csv"]), ("two", [f"{size}_x.csv", f"{size}_y.csv"]))
    ),
    (
        "`figure`, SRN's 5",
        "figure srn:5 --output figure.png",
        "st.figure('srn:5').savefig('figure.png') or ''",
    ),
]

TWICE = """
import json, time
import spiketheory as st
times = []
for _ in range(2):
    start = time.perf_counter()
    result = str({})
    times.append(time.perf_counter() - start)
print(json.dumps([*times, result]))
"""


def write_data():
    steps = (
        rf"\[ (a + b)^{n} - (a - b)^{n} = 2b \sum_{{k=0}}^{n - 1} (a + b)^k (a - b)^{{{n - 1} - k}} \]"
        for n in range(2, 10)
    )
    Path(NOTES).write_text("\n".join(steps))
    rng = np.random.default_rng(0)
    for size, (samples, dimension) in (("small", (200, 50)), ("large", (5000, 1000))):
        latent = rng.standard_normal((samples, 1))
        for view in "xy":
            signal = 1.5 * latent * rng.standard_normal(dimension) / np.sqrt(dimension)
            np.savetxt(f"{size}_{view}.csv", rng.standard_normal(signal.shape) + signal, "%.6g", ",")


def table():
    """The lines of the table. Each time is also a multiple of a new process that only imports SymPy."""
    unit = new_process("-c", "import sympy")[0]
    yield "| feature | command | Python, first call | Python, again |\n|---|---|---|---|"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_data()
        for work, command, call in FEATURES:
            whole, printed = new_process("-m", "spiketheory", *shlex.split(command), repeats=2)
            cold, warm, result = json.loads(new_process("-c", TWICE.format(call), repeats=1)[1])
            assert result in printed, work
            yield f"| {work} | {' | '.join(f'{t:.2g} s, {t / unit:.2g}×' for t in (whole, cold, warm))} |"
