"""The study file: its data (see `harlab.data.plan`), how it is evaluated, and its models."""

import itertools
import math
import random
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, field_validator, model_validator

from harlab.data import DataPlan, Strict
from harlab.models.recipe import FAMILIES, Family
from harlab.study.choices import Candidate, candidate_of

MOST_CANDIDATES = 1000

Count = Annotated[int, Field(ge=1)]
_SPLIT_KEYS = {"folds": "kfold", "test_subjects": "holdout", "sizes": "incremental"}


class Evaluation(Strict):
    split: Literal["loso", "kfold", "holdout", "incremental"] = "loso"
    folds: Annotated[int, Field(ge=2)] | None = None
    test_subjects: Count | Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    sizes: Annotated[tuple[Count, ...], Field(min_length=1)] | None = None
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    seed: Annotated[int, Field(ge=0)] = 0
    method: Literal["mean", "rank", "normality"] = "mean"
    metric: Literal["accuracy", "macro_f1"] = "accuracy"

    @field_validator("test_subjects", mode="before")
    @classmethod
    def _text_is_a_name(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str) else given

    @model_validator(mode="after")
    def _keys_suit_split(self) -> Self:
        for key, split in _SPLIT_KEYS.items():
            if getattr(self, key) is not None and self.split != split:
                raise ValueError(f'{key} needs split = "{split}", but the split is "{self.split}"')
        if self.split == "holdout" and self.test_subjects is None:
            raise ValueError('split = "holdout" needs test_subjects, a list of names or a count')
        return self


class ModelTable(Strict):
    """One `[models.NAME]`. Its other keys are the options of the family, estimator or builder."""

    model_config = ConfigDict(extra="allow")

    family: Family | None = None
    estimator: str | None = None
    builder: str | None = None
    search: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = Field(default_factory=dict)
    budget: Annotated[int, Field(ge=1, le=MOST_CANDIDATES)] | None = None
    inner_folds: Annotated[int, Field(ge=2)] = 3

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.family, self.estimator, self.builder)) != 1:
            raise ValueError(f"give exactly one of family ({', '.join(FAMILIES)}), estimator and builder")
        if both := self.search.keys() & (self.model_extra or {}).keys():
            raise ValueError(f"{', '.join(sorted(both))} is both fixed and searched; remove one")
        if not self.search and (idle := self.model_fields_set & {"budget", "inner_folds"}):
            raise ValueError(f"{min(idle)} needs a search table")
        if self.budget is None and self._combinations() > MOST_CANDIDATES:
            raise ValueError(f"the search has over {MOST_CANDIDATES} combinations; give a budget")
        self.candidates(0)
        return self

    def candidates(self, seed: int) -> tuple[Candidate, ...]:
        """Every combination of the searched options, or `budget` of them at random; without a search, one."""
        chosen: list[tuple[JsonValue, ...]]
        if self.budget is None or self.budget >= self._combinations():
            chosen = list(itertools.product(*self.search.values()))
        else:
            rng, places = random.Random(seed), dict[tuple[int, ...], None]()
            while len(places) < self.budget:
                places[tuple(int(rng.random() * len(values)) for values in self.search.values())] = None
            chosen = [tuple(v[at] for v, at in zip(self.search.values(), p, strict=True)) for p in places]
        fixed = self.model_dump(exclude={"search", "budget", "inner_folds"}, exclude_none=True)
        return tuple(candidate_of(fixed, dict(zip(self.search, values, strict=True))) for values in chosen)

    def _combinations(self) -> int:
        return math.prod(map(len, self.search.values()))


class Measures(Strict):
    # From the start of one class to the end of another.
    spans: dict[str, tuple[str, str]] = Field(default_factory=dict)


class Study(DataPlan):
    """A study file. `Study.read(path)` opens one, and `Study.from_tables(dict)` makes one in Python."""

    evaluation: Evaluation = Evaluation()
    models: dict[str, ModelTable] = Field(default_factory=dict, validate_default=True)
    measures: Measures = Measures()

    @field_validator("models", mode="before")
    @classmethod
    def _named_after_families(cls, tables: Any) -> Any:
        if not isinstance(tables, dict):
            return tables

        def completed(name: str, table: Any) -> Any:
            bare = isinstance(table, dict) and not any(map(table.get, ("family", "estimator", "builder")))
            family = name.lower().replace("_", "-")
            return table | {"family": family} if bare and family in FAMILIES else table

        return {
            name: completed(name, table)
            for name, table in (tables or {family: {} for family in FAMILIES}).items()
        }
