"""What all sections share: the order, colours and names of a study's sources, models and classes."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from itertools import count, cycle
from typing import NamedTuple

import pandas as pd
from pydantic import JsonValue

from harlab.report import blocks
from harlab.study import Results
from harlab.study.verdict import METRICS

# Okabe and Ito's colours for models and Paul Tol's muted ones for classes: both sets stay apart under the
# common kinds of colour blindness. No larger set does, so colours repeat, and a name stands beside each.
_MODEL_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#444444")
_CLASS_COLOURS = ("#332288", "#44AA99", "#CC6677", "#999933", "#88CCEE", "#882255", "#117733", "#AA4499")
_MARKERS = "osD^vPX<>"
_LONGEST_SLUG = 40


class Entry(NamedTuple):
    source: str
    model: str


class Lineup:
    """`entries` are the ranking's rows. `leaders` holds each source's first, and `top` the highest of all."""

    def __init__(self, results: Results) -> None:
        self.results, self.manifest = results, results.manifest
        self.metric: str = self.manifest.evaluation.metric
        self.metric_name = METRICS[self.metric]
        self.several_sources = len(self.manifest.sources) > 1
        self.model_colours = dict(zip(self.manifest.models, cycle(_MODEL_COLOURS)))
        self.markers = dict(zip(self.manifest.models, cycle(_MARKERS)))
        self.class_colours = dict(zip(self.manifest.classes, cycle(_CLASS_COLOURS)))
        self._slugs = slugs(self.manifest.sources), slugs(self.manifest.models)
        ranking = results.ranking
        self.entries = _entries(ranking)
        self.leaders = _entries(ranking.drop_duplicates("source"))
        self.top = self.entries[int(ranking["mean"].argmax())] if self.entries else Entry("", "")

    def title(self, entry: Entry) -> str:
        return f"{entry.model}{self.on(entry.source)}"

    def on(self, source: str) -> str:
        """Words that name the source, where there is a choice."""
        return f" on {source}" if self.several_sources else ""

    def stem(self, topic: str, source: str, model: str | None = None) -> str:
        """A file name that is safe on any system, and distinct for each source and model."""
        parts = [topic, *[self._slugs[0][source]] * self.several_sources]
        return "_".join(parts if model is None else [*parts, self._slugs[1][model]])

    def who(self, frame: pd.DataFrame) -> list[blocks.Column]:
        """The columns that name each row's source and model."""
        return [*self.source_column(frame), blocks.names("Model", frame["model"], self.model_colours)]

    def source_column(self, frame: pd.DataFrame) -> list[blocks.Column]:
        return [blocks.grouping("Source", frame["source"])] * self.several_sources

    def values(self, model: str, key: str) -> list[JsonValue]:
        """The value of one of a model's options, or all that its search tried."""
        options = self.manifest.models[model]
        tried = search.get(key) if isinstance(search := options.get("search"), dict) else None
        return tried if isinstance(tried, list) else [options.get(key)]

    def by_subject(self, source: str) -> pd.DataFrame:
        """The metric by subject (rows) and model (columns, best first), with repeats averaged."""
        models = [entry.model for entry in self.entries if entry.source == source]
        return self._means.xs(source).unstack()[models]

    @cached_property
    def _means(self) -> "pd.Series[float]":
        return self.results.final_scores.groupby(["source", "subject", "model"])[self.metric].mean()


def slugs(names: Iterable[str]) -> dict[str, str]:
    """Each name in lower-case ASCII letters, digits and hyphens, with a number where two would be alike."""
    found: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        slug = re.sub(r"[^a-z0-9]+", "-", plain)[:_LONGEST_SLUG].strip("-") or str(len(found) + 1)
        tries = (f"{slug}-{at}" if at > 1 else slug for at in count(1))
        found[name] = next(one for one in tries if one not in found.values())
    return found


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def _entries(ranking: pd.DataFrame) -> list[Entry]:
    return list(map(Entry, ranking["source"], ranking["model"]))
