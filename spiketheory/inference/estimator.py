"""`detect` as a scikit-learn transformer. Nothing else in the package needs scikit-learn."""

from typing import Any, Self

import numpy as np

from spiketheory.inference.data.datasets import Dataset
from spiketheory.inference.data.inputs import FEWEST_COLUMNS, FEWEST_ROWS, Array, as_matrix
from spiketheory.inference.detection import detect

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "SpikedPCA needs scikit-learn 1.6 or later: pip install 'spiketheory[sklearn]'"
    ) from error

_INPUT = {"dtype": np.float64, "ensure_all_finite": "allow-nan", "accept_sparse": "csr"}


class SpikedPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """PCA on the noise's scale, with as many components as `detect` finds. Pure noise has none.

    Parameters
    ----------
    level, max_rank, seed
        As in `detect`.
    entrywise
        `detect`'s `transform`. It sharpens the components; the scores of samples stay linear in them.

    Attributes
    ----------
    detection_
        The result of `detect`.
    n_components_, components_
        The rank, and the loadings as rows.
    mean_, scale_
        Each column's mean, and the standard deviation of its noise: infinite if the column was set aside.
    snr_, explained_variance_ratio_
        Each spike's SNR, and its share of the variance on the noise's scale.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> data = rng.standard_normal((300, 2)) @ rng.standard_normal((2, 50)) + rng.standard_normal((300, 50))
    >>> SpikedPCA().fit_transform(data).shape
    (300, 2)
    """

    def __init__(
        self, *, level: float = 0.05, max_rank: int | None = None, entrywise: bool = True, seed: int = 0
    ):
        self.level, self.max_rank, self.entrywise, self.seed = level, max_rank, entrywise, seed

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the spikes. `y` is ignored."""
        X = validate_data(
            self, X, ensure_min_samples=FEWEST_ROWS, ensure_min_features=FEWEST_COLUMNS, **_INPUT
        )
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        options = {
            "level": self.level,
            "max_rank": self.max_rank,
            "transform": self.entrywise,
            "seed": self.seed,
        }
        self.detection_ = found = detect(Dataset(as_matrix(X), names), None, **options)
        self.n_components_ = self._n_features_out = found.rank
        self.components_, self.mean_ = found.loadings.T, found.components.means
        self.scale_ = np.full(X.shape[1], np.inf)
        self.scale_[found.components.columns.kept] = found.components.deviations
        self.snr_ = np.array([spike.snr for spike in found.spikes])
        self.explained_variance_ratio_ = np.array([spike.variance_share for spike in found.spikes])
        return self

    def transform(self, X: Any) -> Array:
        """The samples' scores. A missing cell counts as its column's mean."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_INPUT)
        dense = X.toarray() if hasattr(X, "toarray") else X
        return np.asarray(np.nan_to_num((dense - self.mean_) / self.scale_) @ self.components_.T)

    def inverse_transform(self, X: Any) -> Array:
        """The samples that have these scores, in the data's units."""
        check_is_fitted(self)
        scores = check_array(X, ensure_min_features=0)
        return np.asarray(self.mean_ + scores @ self.detection_.components.directions)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
