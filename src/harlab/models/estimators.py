"""The four families as scikit-learn classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from harlab.errors import DataError, OptionError
from harlab.models.examples import Examples
from harlab.models.features import Floats
from harlab.models.recipe import Family, FeatureSet, Recipe
from harlab.models.training import Fit, Trainer

_USUAL_PEOPLE = 20

_Sizes = int | Sequence[int] | None


@dataclass(kw_only=True, eq=False, repr=False)
class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Options are those of a study's model tables (docs/models.md); None takes the family's default."""

    _family: ClassVar[Family]

    channels: Sequence[str] | None = None
    rate: float = 1.0
    dense: _Sizes = None
    learning_rate: float | None = None
    epochs: int | None = None
    batch_size: int | None = None
    weight_decay: float | None = None
    label_smoothing: float | None = None
    rotation: float | None = None
    calibrate: bool | None = None
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from windows shaped (windows, channels, time).

        With `groups`, each window's subject, the probabilities are calibrated on some of those subjects.
        """
        windows, y = validate_data(self, X, y, allow_nd=True, dtype=np.float32)
        check_classification_targets(y)
        self.classes_, label = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise DataError(f"y holds only one class, {self.classes_[0]!r}. A classifier needs two or more.")
        people = _USUAL_PEOPLE if groups is None else None
        groups = np.zeros(len(label)) if groups is None else np.asarray(groups)
        check_consistent_length(label, groups)
        subjects, subject = np.unique(groups, return_inverse=True)
        self.window_shape_ = windows.shape[1:]
        examples = Examples.from_array(
            np.atleast_3d(windows), label.astype(np.int32), subject.astype(np.int32), self._names(), self.rate
        )
        seed = int(np.random.default_rng(self.random_state).integers(2**32))
        (fitted,) = Trainer(examples, self._recipe()).fit([Fit(tuple(range(len(subjects))), seed, people)])
        self.network_ = fitted.network
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """(windows, channels, time) -> (windows, classes), in the order of `classes_`"""
        check_is_fitted(self)
        windows = validate_data(self, X, reset=False, allow_nd=True, dtype=np.float32)
        if windows.shape[1:] != self.window_shape_:
            raise DataError(
                f"Expected windows shaped {self.window_shape_}, as in fit, not {windows.shape[1:]}."
            )
        return self.network_(np.atleast_3d(windows))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class of each window."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _names(self) -> tuple[str, ...] | None:
        shape = self.window_shape_
        if len(shape) == 1 and self._family == "mlp":
            return None
        if len(shape) != 2:
            raise DataError(f"Expected X shaped (windows, channels, time), but it has {len(shape) + 1} axes.")
        if self.channels is not None and len(self.channels) != shape[0]:
            raise DataError(
                f"`channels` names {len(self.channels)}, but X, as (windows, channels, time), has {shape[0]}."
            )
        return tuple(map(str, range(shape[0]) if self.channels is None else self.channels))

    def _recipe(self) -> Recipe:
        options = {  # SciPy's distributions hand a search NumPy's numbers
            key: np.asarray(value).tolist()
            for key, value in self.get_params().items()
            if key in Recipe.model_fields
        }
        try:
            return Recipe(family=self._family, **options)
        except ValidationError as error:
            problem = error.errors()[0]
            raise OptionError(
                f"{type(self).__name__} {list(problem['loc'][:1])}: {problem['msg']}."
            ) from error


@final
@dataclass(kw_only=True, eq=False, repr=False)
class MLPClassifier(_Classifier):
    """Dense layers on each window's features. A two-dimensional X is taken as the features themselves.

    Name the `channels` ("acc_x", ...) and give their `rate` to get the angle features and rotation.
    """

    _family = "mlp"
    features: FeatureSet | None = None


@final
@dataclass(kw_only=True, eq=False, repr=False)
class CNNClassifier(_Classifier):
    """Convolutions along time, then dense layers. Name the `channels` to get magnitudes and rotation."""

    _family = "cnn"
    conv: _Sizes = None
    kernels: _Sizes = None
    strides: _Sizes = None
    pool: int | None = None
    magnitudes: bool | None = None


@final
@dataclass(kw_only=True, eq=False, repr=False)
class LSTMClassifier(_Classifier):
    """LSTM layers fed `frame` samples a step. Name the `channels` to get magnitudes and rotation."""

    _family = "lstm"
    lstm: _Sizes = None
    frame: int | None = None
    magnitudes: bool | None = None


@final
@dataclass(kw_only=True, eq=False, repr=False)
class CNNLSTMClassifier(_Classifier):
    """Convolutions along time, then LSTM layers. Name the `channels` to get magnitudes and rotation."""

    _family = "cnn-lstm"
    conv: _Sizes = None
    kernels: _Sizes = None
    strides: _Sizes = None
    lstm: _Sizes = None
    magnitudes: bool | None = None
