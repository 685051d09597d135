"""Measures the figures that docs/detect.md quotes."""

import argparse
import zlib

import numpy as np

import spiketheory as st

SECH, BIMODAL = st.Noise("sech"), st.Noise("bimodal(a=sqrt(3)/2)")


def gaussian(rng, shape):
    return rng.standard_normal(shape)


def signal(rng, shape, snrs):
    """A spiked mean with orthonormal directions on both sides, and those of the columns."""
    v, u = (np.linalg.qr(gaussian(rng, (size, len(snrs))))[0] for size in shape)
    return v * np.sqrt(shape[0] * np.array(snrs)) @ u.T, u.T


def wigner(rng, size, snrs, noise=gaussian, w2=2):
    upper = np.triu(noise(rng, (size, size)), 1)
    u = np.linalg.qr(gaussian(rng, (size, len(snrs))))[0]
    diagonal = np.diag(np.sqrt(w2) * noise(rng, size))
    return upper + upper.T + diagonal + u * np.sqrt(size * np.array(snrs)) @ u.T


def sech(rng, shape):
    return SECH.sample(shape, rng)


def bimodal(rng, shape):
    return BIMODAL.sample(shape, rng)


def student(rng, shape):
    return rng.standard_t(5, shape) * np.sqrt(3 / 5)


NOISES = {
    "Gaussian": gaussian,
    "sech": sech,
    "bimodal": bimodal,
    "Student t(5)": student,
    "offset 1000, scale 0.01": lambda rng, shape: 1000 + gaussian(rng, shape) / 100,
    "column scales 1 to 10": lambda rng, shape: gaussian(rng, shape) * np.geomspace(1, 10, shape[1]),
    "t(5), column scales 1 to 10": lambda rng, shape: student(rng, shape) * np.geomspace(1, 10, shape[1]),
    "row scales 1 to 10": lambda rng, shape: gaussian(rng, shape) * np.geomspace(1, 10, shape[0])[:, None],
    "Cauchy": lambda rng, shape: rng.standard_cauchy(shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "Poisson(1)": lambda rng, shape: rng.poisson(1, shape),
}
SHAPES = (200, 100), (100, 200)


def mean(label, draws, measure):
    """The mean of a measurement. Each has its own random numbers, so that sections can be run alone."""
    rng = np.random.default_rng(zlib.crc32(label.encode()))
    return np.mean([measure(rng) for _ in range(draws)], axis=0)


def row(label, *cells):
    print("|", label, "|", " | ".join(f"{cell:.3f}" for cell in cells), "|", flush=True)


def false_alarms(draws):
    """The share of pure noise with rank > 0, at 200 × 100 and at 100 × 200."""
    for name, noise in NOISES.items():
        count = draws // 4 if name in ("Cauchy", "lognormal") else draws
        row(
            name,
            *(mean(f"{name}{s}", count, lambda r, s=s, f=noise: st.detect(f(r, s)).rank > 0) for s in SHAPES),
        )


def shared_false_alarms(draws):
    """The same for independent views, of which X or both have a spike of SNR 25."""
    for name, snr_y in (("two views, a spike in X", 0), ("two views, a spike in each", 25)):

        def alarm(rng, shape, snr_y=snr_y):
            x, y = (gaussian(rng, shape) + signal(rng, shape, [snr])[0] for snr in (25, snr_y))
            return st.detect(x, y, transform=False).rank > 0

        row(name, *(mean(f"{name}{s}", draws, lambda rng, s=s: alarm(rng, s)) for s in SHAPES))


def wigner_false_alarms(draws):
    """The same for 200 × 200 symmetric matrices."""
    for name in ("Gaussian", "sech", "bimodal", "Student t(5)"):
        row(name, mean(name, draws // 2, lambda r, f=NOISES[name]: st.detect(wigner(r, 200, [], f)).rank > 0))


def spikes(draws):
    """At 200 × 100: the share with the right rank, and for the last spike the mean SNR, the interval's
    coverage, and the expected and the true overlap."""
    for name, snrs in (
        ("Gaussian", [2]),
        ("Gaussian", [1000, 30, 3]),
        ("bimodal", [1]),
        ("bimodal", [50, 2]),
        ("Student t(5)", [3]),
    ):

        def measure(rng, name=name, snrs=snrs):
            planted, directions = signal(rng, SHAPES[0], snrs)
            found = st.detect(NOISES[name](rng, SHAPES[0]) + planted, model="spiked_mean")
            if found.rank < len(snrs):
                return np.zeros(5)
            last = found.spikes[len(snrs) - 1]
            covered = last.interval[0] <= snrs[-1] <= last.interval[1]
            return (
                found.rank == len(snrs),
                last.snr,
                covered,
                last.overlap,
                (last.direction @ directions[-1]) ** 2,
            )

        row(f"{name}, SNR {', '.join(map(str, snrs))}", *mean(f"{name}{snrs}", draws // 4, measure))


def weak_tests(draws):
    """The sum of both error rates between ranks 0 and 3, and its limit."""
    known = {"mean": 0, "variance": 1}
    cases = {
        "rectangular, Gaussian, all given": (gaussian, 0.35, {**known, "w4": 3}),
        "rectangular, Gaussian, none given": (gaussian, 0.45, {}),
        "rectangular, sech, all given": (sech, 0.3, {**known, "noise": SECH}),
        "rectangular, bimodal, none given": (bimodal, 0.18, {}),
        "Wigner, Gaussian, all given": (gaussian, 0.3, {**known, "w2": 2, "w4": 3}),
        "Wigner, Gaussian, none given": (gaussian, 0.3, {}),
        "Wigner, sech, all given": (sech, 0.25, {**known, "w2": 2, "noise": SECH}),
    }
    for name, (noise, snr, given) in cases.items():

        def measure(rng, name=name, noise=noise, snr=snr, given=given):
            def draw(snrs):
                if name.startswith("Wigner"):
                    return wigner(rng, 200, snrs, noise)
                return noise(rng, (400, 200)) + signal(rng, (400, 200), snrs)[0]

            null, spiked = (st.weak_test(draw([snr] * rank), snr, k2=3, **given) for rank in (0, 3))
            return (null.decision == 3) + (spiked.decision == 0), null.error, null.p_value <= 0.05

        row(f"{name}, SNR {snr}", *mean(name, draws // 2, measure))


def one_signed_spike(draws):
    """A constant spike in Gumbel noise, 200 × 200, snr·F = 0.4: both error rates summed, and their limit."""
    noise = st.Noise("gumbel")
    snr, given = 0.4 / noise.fisher(), {"mean": 0, "variance": 1, "w2": 1, "noise": noise}
    for name, transform in (("default", None), ("as printed", True)):

        def measure(rng, transform=transform):
            data = [
                wigner(rng, 200, [], lambda r, s: noise.sample(s, r), 1) + k * (snr / 200) ** 0.5
                for k in (0, 1)
            ]
            null, spiked = (st.weak_test(x, snr, transform=transform, **given) for x in data)
            return null.decision + 1 - spiked.decision, null.error

        row(name, *mean("one sign", draws // 5, measure))


def below_threshold(draws):
    """Rank 3 in bimodal noise at 0.7 of the plain threshold, 2000 × 1000: the share found, and the SNR."""
    shape, snr = (2000, 1000), 0.7 * st.SpikedMean(ratio="1/2").threshold()

    def measure(rng):
        found = st.detect(bimodal(rng, shape) + signal(rng, shape, [snr] * 3)[0])
        return found.rank == 3, np.mean([spike.snr for spike in found.spikes[:3]])

    row(f"SNR {snr:.3f}", *mean("below", max(draws // 20, 2), measure))


SECTIONS = {
    section.__name__: section
    for section in (
        false_alarms,
        shared_false_alarms,
        wigner_false_alarms,
        spikes,
        weak_tests,
        one_signed_spike,
        below_threshold,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--draws", type=int, default=1000)
    arguments = parser.parse_args()
    for chosen in arguments.sections or SECTIONS:
        print(f"\n{chosen}: {SECTIONS[chosen].__doc__}")
        SECTIONS[chosen](arguments.draws)
