"""A network's shape and training, as options. Importing this does not import JAX."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from harlab.data import Strict

Family = Literal["mlp", "cnn", "lstm", "cnn-lstm"]
FeatureSet = Literal["basic", "extended"]
Size = Annotated[int, Field(ge=1, le=8192)]
Sizes = Annotated[
    tuple[Size, ...],
    Field(max_length=32),
    BeforeValidator(lambda value: (value,) if isinstance(value, int) else value),
]

# Per family: the options that only some families have, with their defaults. None is chosen from the window.
_STEPS = {"kernels": None, "strides": None}
_SHAPES: dict[str, dict[str, Any]] = {
    "mlp": {"features": "extended", "dense": (256, 128)},
    "cnn": {"conv": (48, 64), **_STEPS, "pool": None, "dense": (128,), "magnitudes": True},
    "lstm": {"lstm": (48,), "frame": None, "dense": (64,), "magnitudes": True},
    "cnn-lstm": {"conv": (48,), **_STEPS, "lstm": (48,), "dense": (64,), "magnitudes": True},
}
_WITH_AN_LSTM = {"learning_rate": 0.012, "rotation": 13.0}
FAMILIES = tuple(_SHAPES)


class Recipe(Strict):
    """Everything that decides a network but its data. docs/models.md explains each option."""

    family: Family
    conv: Sizes | None = None
    kernels: Sizes | None = None
    strides: Sizes | None = None
    pool: Annotated[int, Field(ge=0)] | None = None
    lstm: Sizes | None = None
    frame: Size | None = None
    dense: Sizes = ()
    features: FeatureSet | None = None
    magnitudes: bool | None = None

    learning_rate: float = Field(default=0.006, gt=0)
    epochs: Annotated[int, Field(ge=1, le=100_000)] | None = None
    batch_size: Size = 128
    weight_decay: float = Field(default=0.3, ge=0)
    label_smoothing: float = Field(default=0.05, ge=0, lt=1)
    rotation: float = Field(default=8.0, ge=0, le=180)
    shifts: int = Field(default=5, ge=1, le=25)
    calibrate: bool = True

    @model_validator(mode="before")
    @classmethod
    def _family_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("family") not in FAMILIES:
            return given
        family = given["family"]
        given = {key: value for key, value in given.items() if value is not None}
        for key in given.keys() - _SHAPES[family].keys():
            if owners := [name for name, shape in _SHAPES.items() if key in shape]:
                raise ValueError(f"'{key}' is an option of {' and '.join(owners)}, not of {family}")
        return _SHAPES[family] | (_WITH_AN_LSTM if "lstm" in family else {}) | given

    @model_validator(mode="after")
    def _layers_agree(self) -> Self:
        if () in (self.conv, self.lstm):
            raise ValueError(f"'conv' and 'lstm' of a {self.family} need at least one layer")
        for key, sizes in (("kernels", self.kernels), ("strides", self.strides)):
            if sizes is not None and self.conv and len(sizes) not in (1, len(self.conv)):
                raise ValueError(f"'{key}' needs one size, or one for each layer of conv = {list(self.conv)}")
        return self

    @property
    def inputs(self) -> tuple[object, ...]:
        """The options that decide what the layers are fed. Recipes that agree in them can share that work."""
        return self.features, self.magnitudes, self.rotation, self.shifts

    def steps(self, windows: int) -> int:
        """The updates for a training set. By default, small sets get more epochs than large ones."""
        epochs = self.epochs or max(10, 2000 / math.sqrt(windows))
        return math.ceil(epochs * windows / self.batch_size)
