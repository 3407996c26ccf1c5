"""Users' own models: scikit-learn classifiers and Keras networks."""

import inspect
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harlab.errors import OptionError, TrainingError
from harlab.models.features import Floats
from harlab.study.choices import Builder, Estimator
from harlab.study.user_code import UserCode

Predict = Callable[[Floats], Floats]
Labels = NDArray[np.intp]

_KERAS_STATE = threading.Lock()  # Keras keeps its seeds and layer names in globals
_TRAINED = weakref.WeakValueDictionary[int, Any]()  # the Keras variables of earlier fits


def make_estimator(choice: Estimator, code: UserCode) -> Any:
    """A fresh estimator from a class, or from a function in the user's own file."""
    maker = code.load()
    if not (hasattr(maker, "fit") if inspect.isclass(maker) else callable(maker) and code.text is not None):
        raise OptionError(
            f"{code.reference!r} is neither a class with fit and predict, nor a function in a file "
            "beside the study file that returns such an estimator."
        )
    try:
        estimator = maker(**choice.options)
    except TypeError as error:
        raise OptionError(f"{code.reference!r} does not take these keys: {error}.") from error
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise OptionError(
            f"{code.reference!r} gave a {type(estimator).__name__}, which cannot fit and predict."
        )
    if inspect.isclass(maker):
        return estimator
    from sklearn.base import clone

    return clone(estimator, safe=False)  # a function may hand every fit the same parts


def check_builder(choice: Builder, code: UserCode) -> None:
    from harlab.export import import_keras

    import_keras()
    try:
        inspect.signature(code.load()).bind((1,), 2, **choice.options)
    except TypeError as error:
        raise OptionError(
            f"{code.reference!r} must take (input_shape, classes) and its keys: {error}."
        ) from error


def fit_estimator(choice: Estimator, code: UserCode, x: Floats, y: Labels, seed: int) -> tuple[Predict, bool]:
    """Returns the fitted estimator's answers, and whether they are probabilities or only votes."""
    estimator = make_estimator(choice, code)
    if hasattr(estimator, "get_params"):
        unset = (key for key, value in estimator.get_params().items() if value is None)
        estimator.set_params(**{key: seed for key in unset if key.rpartition("__")[2] == "random_state"})
    # scikit-learn's own estimators take only tables; those made for time series take three axes.
    first = estimator.steps[0][1] if hasattr(estimator, "steps") else estimator
    flat = type(first).__module__.startswith("sklearn.") and type(first).__name__ != "FunctionTransformer"

    def shaped(inputs: Floats) -> Floats:
        return inputs.reshape(len(inputs), -1) if flat else inputs

    estimator.fit(shaped(x), y)
    if hasattr(estimator, "predict_proba"):
        return lambda inputs: np.asarray(estimator.predict_proba(shaped(inputs)), np.float32), True
    votes = np.eye(y.max() + 1, dtype=np.float32)
    return lambda inputs: votes[np.asarray(estimator.predict(shaped(inputs)), np.intp)], False


def fit_keras(choice: Builder, code: UserCode, x: Floats, y: Labels, seed: int) -> tuple[Predict, bool]:
    from harlab.export import import_keras

    keras, classes = import_keras(), int(y.max()) + 1
    with _KERAS_STATE:
        keras.utils.set_random_seed(seed)
        model = code.load()(x.shape[1:], classes, **choice.options)
        if not model.compiled:
            from_logits = not _are_probabilities(keras.ops.convert_to_numpy(model(x[:8])))
            model.compile(optimizer="adam", loss=keras.losses.SparseCategoricalCrossentropy(from_logits))
        if any(id(variable) in _TRAINED for variable in model.trainable_variables):
            raise TrainingError(
                f"{code.reference!r} gave weights that an earlier fit trained, on this one's test subjects "
                "too. Build or load the model inside the function."
            )
        loss = str(getattr(model.loss, "name", None) or getattr(model.loss, "__name__", model.loss))
        target = y if "sparse" in loss.lower() else np.eye(classes, dtype=np.float32)[y]
        model.fit(x, target, epochs=choice.epochs, batch_size=choice.batch_size, verbose=0)
        _TRAINED.update((id(variable), variable) for variable in model.trainable_variables)

    def predict(inputs: Floats) -> Floats:
        with _KERAS_STATE:
            scores: Floats = model.predict(inputs, batch_size=512, verbose=0)
        if not np.isfinite(scores).all():
            raise TrainingError(f"The Keras model of {code.reference!r} diverged. Lower its learning rate.")
        if _are_probabilities(scores):
            return scores
        scores = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    return predict, True


def _are_probabilities(scores: Floats) -> bool:
    return bool((scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=1e-3))
