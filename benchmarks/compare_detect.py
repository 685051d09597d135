"""`detect` against its peers: the table in docs/detect.md.

The peers get centred and standardised columns, with the column's mean in a missing cell. None takes two
views.
"""

import argparse
import warnings
import zlib

import numpy as np
from data_kinds import KINDS, ar, spiked, white
from optht import optht
from screenot import adaptiveHardThresholding
from sklearn.decomposition import PCA

import spiketheory as st

PERMUTATIONS = 19


def parallel_analysis(x, rng):
    """Each singular value against the largest of its like among matrices with every column permuted."""
    smaller = (lambda y: y.T @ y) if len(x) >= x.shape[1] else (lambda y: y @ y.T)
    draws = [np.linalg.eigvalsh(smaller(rng.permuted(x, axis=0))) for _ in range(PERMUTATIONS)]
    return int(np.cumprod((np.linalg.eigvalsh(smaller(x)) > np.max(draws, axis=0))[::-1]).sum())


def hard_threshold(x, rng):
    try:
        return optht(x, np.linalg.svd(x, compute_uv=False))
    except ValueError:  # optht raises this where no singular value passes its threshold
        return 0


def screenot(x):
    return adaptiveHardThresholding(x, min(20, min(x.shape) // 4))


PEERS = {
    "parallel analysis": parallel_analysis,
    "Minka": lambda x, rng: PCA("mle").fit(x if len(x) >= x.shape[1] else x.T).n_components_,
    "optht": hard_threshold,
    "ScreeNOT": lambda x, rng: screenot(x)[2],
}

WEAK = {
    "white, SNR 1": (lambda r: white(r, [1]), 1),
    "AR(1), SNR 2.5": (lambda r: spiked(r, ar(r), [2.5]), 1),
    "correlated neighbours, SNR 2.5": (lambda r: spiked(r, ar(r, 0.5, (100, 300)).T, [2.5]), 1),
}


def standardised(data):
    return np.nan_to_num((data - np.nanmean(data, axis=0)) / np.nanstd(data, axis=0))


def ranks(draws, peer_draws, words):
    """The percentage of draws with the right rank."""
    print("| data | rank | detect |", " | ".join(PEERS), "|\n|---|---|---|" + "---|" * len(PEERS))
    for name, (make, rank) in (KINDS | WEAK).items():
        if words and not any(word in name for word in words):
            continue
        rng, ours, theirs = np.random.default_rng(zlib.crc32(name.encode())), [], []
        for draw in range(draws):
            views = data if isinstance(data := make(rng), tuple) else (data,)
            ours.append(st.detect(*views).rank == rank)
            if len(views) == 1 and draw < peer_draws:
                theirs.append(
                    [peer(standardised(data), np.random.default_rng(draw)) == rank for peer in PEERS.values()]
                )
        cells = [f"{100 * share:.0f}" for share in np.mean(theirs, axis=0)] if theirs else [""] * len(PEERS)
        print(f"| {name} | {rank} | {100 * np.mean(ours):.0f} | {' | '.join(cells)} |", flush=True)


def denoising(draws):
    """The squared error over the signal's, for one spike of SNR 2 at 800 × 400."""
    print("\n| noise | detect | ScreeNOT | ratio |\n|---|---|---|---|")
    for name in ("gaussian", "bimodal"):
        rng, errors = np.random.default_rng(zlib.crc32(name.encode())), []
        for _ in range(draws):
            signal = spiked(rng, np.zeros((800, 400)), [2])
            data = signal + st.Noise(name).sample(signal.shape, rng)
            estimates = st.detect(data).denoised(), screenot(data)[0]
            errors.append([np.sum((x - signal) ** 2) / np.sum(signal**2) for x in estimates])
        ours, theirs = np.mean(errors, axis=0)
        print(f"| {name} | {ours:.3f} | {theirs:.3f} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="Only the kinds whose names hold one of these.")
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--peer-draws", type=int, default=20)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers divide by zero on exact structure
    ranks(arguments.draws, arguments.peer_draws, arguments.words)
    denoising(max(arguments.draws // 10, 1))
