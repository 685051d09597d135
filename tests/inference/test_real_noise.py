"""Noise that is not white, exact structure and missing cells."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as hs
from scipy.signal import lfilter
from scipy.stats import binom
from sklearn import datasets

import spiketheory as st

SHAPE, STRICT = (150, 50), 2e-3


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def serial(rng, rho, shape=SHAPE):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.standard_normal((shape[0] + 100, shape[1])), 0)[100:]


def spiked(rng, noise, snrs):
    directions = np.linalg.qr(rng.standard_normal((noise.shape[1], len(snrs))))[0]
    return noise + rng.standard_normal((len(noise), len(snrs))) * np.sqrt(snrs) @ directions.T


def connectivity(rng):
    return np.corrcoef(rng.standard_normal(SHAPE).T) - np.eye(SHAPE[1])


def with_gaps(rng, data, share=0.05):
    return np.where(rng.random(data.shape) < share, np.nan, data)


def drifting(rng):
    return rng.standard_normal((120, 30)) + serial(rng, 0.95, (120, 1))


NULLS = {
    "AR(1) noise, whitened": lambda rng: [serial(rng, 0.7)],
    "whitened": lambda rng: [rng.standard_normal(SHAPE).cumsum(axis=0)],
    "spiked_mean in correlated noise": lambda rng: [serial(rng, 0.5, SHAPE[::-1]).T],
    "spiked_wigner in correlated noise": lambda rng: [connectivity(rng)],
    "in white noise": lambda rng: [with_gaps(rng, rng.standard_normal(SHAPE))],
    "serially dependent rows": lambda rng: [drifting(rng), drifting(rng)],
}


@pytest.mark.parametrize("words", NULLS)
def test_noise_keeps_the_level_and_is_named(words, rng):
    """Taken as white, or as exchangeable, the dependent ones raise an alarm in nearly every draw."""
    draws = 10 if "rows" in words else 30
    results = [st.detect(*NULLS[words](rng), level=0.1, transform=False) for _ in range(draws)]
    assert sum(result.rank > 0 for result in results) <= binom.isf(1e-3, draws, 0.1)
    assert np.mean([words in repr(result).split("\n")[0] for result in results]) > 0.6


@pytest.mark.parametrize("axis", [0, 1])
def test_spikes_in_dependent_noise_are_measured(axis, rng):
    snrs, shape = [16, 5], (600, 120)
    noise = [serial(rng, 0.5, shape[::-1]).T if axis else serial(rng, 0.6, shape) for _ in range(6)]
    results = [st.detect(spiked(rng, part, snrs), level=STRICT) for part in noise]
    assert [result.rank for result in results] == [2] * 6
    assert np.mean([[s.snr for s in result.spikes] for result in results], 0) == pytest.approx(snrs, rel=0.1)
    assert results[0].autoregression == pytest.approx([] if axis else [0.6], abs=0.02)


def test_whitening_finds_a_spike_inside_the_serial_bulk(rng):
    data = spiked(rng, serial(rng, 0.8, (300, 100)), [1])
    assert (st.detect(data, level=STRICT).rank, st.detect(rng.permutation(data), level=STRICT).rank) == (1, 0)


def test_a_slow_signal_is_no_serial_noise(rng):
    waves = np.sin(np.outer(np.arange(150), [0.05, 0.11]))
    found = st.detect(rng.standard_normal(SHAPE) + waves @ rng.standard_normal((2, 50)), level=STRICT)
    assert (found.rank, found.autoregression) == (2, [])


def test_sorted_classes_are_still_shared(rng):
    classes = np.repeat([-1, 1], 100)[:, None]
    found = st.detect(*(rng.standard_normal((200, 30)) + classes / 2 for _ in range(2)), level=0.02)
    assert (found.rank, found.calibration) == (1, "sign_flips")


def test_a_long_filter_spares_a_shared_trend_and_cycle(rng):
    months = np.arange(240)
    courses = np.column_stack([months / 60, np.sin(months * np.pi / 6), np.cos(months * np.pi / 6)])
    found = st.detect(serial(rng, 0.5, (240, 30)) + courses @ rng.standard_normal((3, 30)), level=STRICT)
    assert found.rank == 3
    assert found.autoregression == pytest.approx([0.5], abs=0.05)


def test_dated_views_do_not_share_their_trend_and_seasons(rng):
    dates, common = pd.date_range("2000", periods=120, freq="MS"), rng.standard_normal((120, 1))
    courses = np.column_stack([np.arange(120) / 20, 3 * (dates.month == 12), np.cos(dates.month * np.pi / 6)])
    views = [rng.standard_normal((120, 30)) + courses @ rng.standard_normal((3, 30)) for _ in range(2)]
    for rank in (0, 1):
        assert st.detect(*(pd.DataFrame(x + rank * common, dates) for x in views), level=0.02).rank == rank


def test_gaps_in_a_series_are_filled_from_their_neighbours(rng):
    """Another value of the column would be a jump, and the filter would be fitted to the jumps."""
    found = st.detect(with_gaps(rng, serial(rng, 0.98)))
    assert found.autoregression == pytest.approx([0.98], abs=0.03)


def test_short_random_walks_share_nothing(rng):
    assert st.detect(*rng.standard_normal((2, 18, 6)).cumsum(axis=1), level=0.02).rank == 0


@pytest.mark.parametrize("snrs", [[], [30]])
def test_few_correlated_columns_are_no_signal(snrs, rng):
    found = st.detect(spiked(rng, serial(rng, 0.5, (12, 150)).T, snrs))
    assert (found.rank, found.noise_model) == (len(snrs), "correlated")


def test_the_transform_makes_no_spike_of_an_atom(rng):
    """A score as sharp as the fit's error makes one in 4 draws of 10."""
    data = (
        spiked(rng, rng.standard_normal((300, 100)) * (rng.random((300, 100)) > 0.2), [10]) for _ in range(12)
    )
    assert [st.detect(x, level=0.01).rank for x in data].count(1) >= 11


def put(data, place, values):
    data[place] = values
    return data


STRUCTURES = {
    "Blank or filled-in rows were set aside: row 1, row 2": lambda x: put(x, np.s_[:20], 0),
    "Blank or filled-in rows were set aside: row 4, row 5": lambda x: put(x, np.s_[3:20], np.median(x, 0)),
    "Repeats of earlier rows were set aside: row 10.": lambda x: put(x, 9, x[2]),
    "interpolated between their neighbours were set aside: row 6.": lambda x: put(x, 5, (x[4] + x[6]) / 2),
    "mostly missing were set aside: row 8.": lambda x: put(x, 7, np.nan),
    "Repeated columns were set aside: column 9 (as column 2).": lambda x: put(
        x, np.s_[:, 8], 32 - 1.8 * x[:, 1]
    ),
    "combinations of others were set aside: column 1.": lambda x: put(x, np.s_[:, 0], x[:, 1:].sum(1)),
    "sampled less often, were left out: column 1, column 2": lambda x: put(
        x, np.s_[:, :10], x[::10, :10].repeat(10, axis=0)
    ),
    "average reference": lambda x: (y := x * np.geomspace(1, 5, 50)) - y.mean(1, keepdims=True),
    "proportions of a total of 100": lambda x: (100 * (x + 20) / (x + 20).sum(1, keepdims=True)).round(3),
    "2 exact linear constraints": lambda x: x - np.repeat(x.reshape(-1, 2, 25).mean(2), 25, axis=1),
}


@pytest.mark.parametrize("note", STRUCTURES)
def test_exact_structure_is_named_and_makes_no_spike(note, rng):
    found = st.detect(STRUCTURES[note](spiked(rng, rng.standard_normal(SHAPE), [12, 5])), level=STRICT)
    assert note in repr(found)
    assert (found.rank, found.noise_model, found.shape) == (2, "white", SHAPE)


@settings(max_examples=10)
@given(hs.integers(0, 2**32), hs.integers(0, 47), hs.floats(0.01, 100))
def test_estimates_obey_the_exact_structure(seed, column, factor):
    rng = np.random.default_rng(seed)
    data = spiked(rng, rng.standard_normal(SHAPE), [20])
    data[:, 48], data[:, 49] = -factor * data[:, column], data[:, :48].sum(axis=1)
    found = st.detect(data)
    for estimate in (found.denoised(), found.covariance()):
        assert estimate[:, 48] == pytest.approx(-factor * estimate[:, column], abs=1e-7)
        assert estimate[:, 49] == pytest.approx(estimate[:, :48].sum(axis=1), abs=1e-7)


def test_the_transform_makes_no_spike_of_a_change_in_shape(rng):
    """In one block the noise has the same mean and variance, and a score whose mean is not 0."""
    noise = st.Noise("bimodal").sample((300, 150), rng)
    noise[:100, :50] = np.where(rng.random((100, 50)) < 0.13, 2.59, -0.387) + rng.normal(0, 0.02, (100, 50))
    assert st.transformed_pca(noise)[0][0] > 1.15 * (1 + np.sqrt(1 / 2)) ** 2
    assert st.detect(noise, level=STRICT).rank == 0


def test_strong_spikes_in_few_columns_leave_no_false_one(rng):
    """Scales that are fitted with a false spike would keep it, in 12 draws of 100."""
    data = (spiked(rng, rng.standard_normal((1000, 32)), [60, 30, 18]) for _ in range(40))
    ranks = [st.detect(x - x.mean(axis=1, keepdims=True), level=0.01, transform=False).rank for x in data]
    assert ranks.count(3) >= 38


def test_a_large_matrix_keeps_its_digits(rng):
    """It is analysed in single precision, unless a spike is too strong for that."""
    noise, signs = rng.standard_normal((40_001, 100)), rng.choice([-1, 1], (40_001, 1))
    for amplitude in (0.1, 100):
        found = st.detect(data := noise + amplitude * signs, mean=0, variance="common", transform=False)
        exact = np.linalg.eigvalsh(data.T @ data)[::-1]
        assert found.eigenvalues / found.eigenvalues[-1] == pytest.approx(exact / exact[-1], rel=1e-4)


def test_missing_cells(rng):
    data = spiked(rng, rng.standard_normal(SHAPE), [1000, 8])
    whole, found = (st.detect(x, level=0.02) for x in (data, with_gaps(rng, data)))
    assert [s.snr for s in found.spikes] == pytest.approx([s.snr for s in whole.spikes], rel=0.1)
    assert np.std(found.denoised() - whole.denoised()) < 0.2
    with pytest.raises(st.InputError, match="at most 10%"):
        st.detect(with_gaps(rng, data, 0.2))
    with pytest.raises(st.InputError, match="no value in row"):
        st.weak_test(with_gaps(rng, data), 0.2)


@pytest.mark.parametrize("name", ["wine", "breast_cancer"])
def test_real_data_have_neither_the_cap_nor_one_column_for_an_answer(name):
    data = getattr(datasets, f"load_{name}")().data
    found = st.detect(data)
    assert 0 < found.rank < data.shape[1] // 3
    assert abs(found.loadings).max() < 0.9


def test_max_rank_is_not_given_as_the_rank(rng):
    found = st.detect(spiked(rng, rng.standard_normal(SHAPE), [30, 20, 10]), max_rank=1, level=STRICT)
    assert (found.rank, found.omitted, found.scores.shape) == (1, 2, (150, 1))
    assert "3 outliers at level 0.002, of which max_rank keeps 1" in repr(found)


def test_series_that_only_grow_alike_share_nothing():
    rng, months = np.random.default_rng(0), np.arange(96)[:, None]

    def sales(count):
        season = rng.uniform(0.05, 0.3, count) * np.sin(2 * np.pi * (months / 12 + rng.random(count)))
        values = np.exp(rng.uniform(0.5, 2.5, count) * months / 96) * (
            1 + season + rng.normal(0, 0.05, (96, count))
        )
        return pd.DataFrame(values, pd.date_range("2000", periods=96, freq="MS"))

    assert sum(st.detect(sales(32), sales(32)).rank > 0 for _ in range(6)) <= 2
