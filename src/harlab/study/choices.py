"""One fully decided model: a model table with a value chosen for each searched option."""

import difflib
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, ValidationError

from harlab.data import Strict
from harlab.models.recipe import FeatureSet, Recipe

Reference = Annotated[str, Field(pattern=r"^.+:\w[\w.]*$")]  # "module:name" or "file.py:name"


class Estimator(Strict):
    """A scikit-learn classifier of the user's."""

    estimator: Reference
    input: Literal["features", "windows"] = "features"
    features: FeatureSet = "basic"
    options: dict[str, JsonValue]


class Builder(Strict):
    """A function of the user's that builds a Keras model."""

    builder: Reference
    input: Literal["features", "windows"] = "windows"
    features: FeatureSet = "basic"
    epochs: Annotated[int, Field(ge=1)] = 10
    batch_size: Annotated[int, Field(ge=1)] = 64
    options: dict[str, JsonValue]


class Candidate(Strict):
    learner: Recipe | Estimator | Builder
    context: Annotated[float, Field(gt=0)] | None = None
    smooth: bool = False
    seed: Annotated[int, Field(ge=0)] = 0
    searched: dict[str, JsonValue]

    def options(self) -> dict[str, JsonValue]:
        """The keys of a model table that gives this candidate, with the defaults spelt out."""
        keys = self.model_dump(mode="json", exclude={"searched"}, exclude_none=True)
        learner = keys.pop("learner")
        return {**learner.pop("options", {}), **learner, **keys}


_SHARED = ("context", "smooth", "seed")
_KINDS: dict[str, Any] = {"family": Recipe, "estimator": Estimator, "builder": Builder}


def candidate_of(fixed: dict[str, Any], searched: dict[str, JsonValue]) -> Candidate:
    """Raises ValueError, in words that name the key."""
    keys = fixed | searched
    shared = {key: keys.pop(key) for key in _SHARED if key in keys}
    kind = next(kind for key, kind in _KINDS.items() if key in fixed)
    known = [key for key in kind.model_fields if key != "options"]
    others = {key: keys.pop(key) for key in list(keys) if key not in known}
    if kind is not Recipe:
        keys["options"] = others
    elif others:
        key, known = next(iter(others)), [*known, *_SHARED, "search", "budget", "inner_folds"]
        close = [name for name in known if key in name.split("_")] or difflib.get_close_matches(
            key.lower(), known
        )
        hint = f"Did you mean {close[0]!r}?" if close else f"Known keys: {', '.join(known)}"
        raise ValueError(f"unknown key {key}. {hint}")
    try:
        return Candidate(learner=kind(**keys), searched=searched, **shared)
    except ValidationError as error:
        fault = error.errors()[0]
        place = f"{fault['loc'][0]} = {fault['input']!r}: " if fault["loc"] else ""
        problem = 'expected "module:name"' if "pattern" in fault["type"] else fault["msg"]
        raise ValueError(place + problem.removeprefix("Value error, ")) from None
