"""A result folder, read: its scores, and all that follows from them."""

import json
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from harlab.data import UNLABELLED
from harlab.errors import OptionError, ResultFolderError
from harlab.stats import Agreement, Comparison, agree
from harlab.study import comparisons, metrics, store
from harlab.study.held_out import HeldOut
from harlab.study.layout import Layout
from harlab.study.manifest import Manifest
from harlab.study.scoring import Score
from harlab.study.verdict import METRICS, cautions, verdict

_PLAN = ["source", "model", "fold", "repeat", "size", "full", "train_subjects"]
_FIT = ["scores", "chosen", "inner_score", "seconds", "hardware", "precision", "failure", "answers"]
_QUERY = """
SELECT source, model, fold, repeat, size, full, trained,
    scores, chosen, inner_score, seconds, hardware, precision, message, CASE WHEN full THEN windows END
FROM plan LEFT JOIN fits USING (key) LEFT JOIN failures USING (key) LEFT JOIN answers USING (key)
ORDER BY plan.rowid
"""


class Results:
    """The results in a folder, finished or not. Needs neither the recordings nor JAX.

    Under the incremental split, all but `scores` and the learning curve are of the largest training size.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        with store.reading(self.folder) as stored:
            manifests = stored.rows("SELECT json FROM manifest")
            layouts, fits = stored.rows("SELECT source, npz FROM layouts"), stored.rows(_QUERY)
        if not manifests:
            raise ResultFolderError(f"The run in {folder} stopped before it had a plan. Run the study again.")
        self.manifest = Manifest.model_validate_json(manifests[0][0])
        self.layouts = {source: Layout.from_bytes(content) for source, content in layouts}
        self._fits = pd.DataFrame(fits, columns=_PLAN + _FIT)
        self._done = self._fits[self._fits["scores"].notna()]
        self.planned, self.finished = len(self._fits), len(self._done)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each test subject and fit."""
        manifest, parsed = self.manifest, json.loads(f"[{','.join(self._done['scores'])}]")
        fits = self._done[_PLAN].take(np.repeat(np.arange(len(parsed)), list(map(len, parsed))))
        own = pd.DataFrame([score for scores in parsed for score in scores], columns=list(Score._fields))
        frame = pd.concat([fits.reset_index(drop=True), own], axis=1)
        orders = {"source": manifest.sources, "model": tuple(manifest.models), "subject": manifest.subjects}
        ranks = [
            pd.Index(order).get_indexer(pd.Index(frame[name])) for name, order in reversed(orders.items())
        ]
        frame = frame.take(np.lexsort(np.array([frame["size"], frame["repeat"], *ranks])))
        # Where a search chose no smoothing, the plain score is the unsmoothed one.
        smooths = frame["model"].isin(frame.loc[frame["accuracy_unsmoothed"].notna(), "model"])
        for name in METRICS:
            frame[f"{name}_unsmoothed"] = frame[f"{name}_unsmoothed"].fillna(frame[name].where(smooths))
        scores = [name for name in Score._fields[1:] if "unsmoothed" not in name or frame[name].notna().any()]
        curve = ["size"] if manifest.evaluation.split == "incremental" else []
        frame = frame[["source", "model", "subject", "repeat", "train_subjects", *scores, "fold", *curve]]
        for name, values in manifest.groups.items():
            frame[f"subject_{name}" if name in (*_PLAN, *Score._fields) else name] = frame["subject"].map(
                values
            )
        return frame.reset_index(drop=True)

    @cached_property
    def final_scores(self) -> pd.DataFrame:
        """The scores by which models are compared: of the subjects that all of a source's models have."""
        scores = self.scores
        if "size" in scores:
            scores = scores[scores["size"] == self._fits["size"].max()]
        if self.finished == self.planned:
            return scores
        models = scores.groupby(["source", "subject"])["model"].transform("nunique")
        common = models == scores.groupby("source")["model"].transform("nunique")
        return scores[common | ~common.groupby(scores["source"]).transform("any")]

    @property
    def fits(self) -> pd.DataFrame:
        """A row for each finished fit: how long it took, on what, and in which precision."""
        return self._done[
            ["source", "model", "fold", "repeat", "train_subjects", "seconds", "hardware", "precision"]
        ]

    @property
    def failures(self) -> pd.DataFrame:
        """A row for each fit that failed in the latest run."""
        return self._fits.loc[
            self._fits["failure"].notna(), ["source", "model", "fold", "repeat", "size", "failure"]
        ]

    @property
    def choices(self) -> pd.DataFrame:
        """What each fit of a search chose, and that choice's score on the inner folds."""
        searched = self._done[self._done["chosen"] != "{}"]
        return searched[["source", "model", "fold", "repeat", "train_subjects", "chosen", "inner_score"]]

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """For each source, best model first: the study's metric over subjects, with its 95% interval."""
        frame = comparisons.summarise(self.final_scores, ["source", "model"], self.manifest)
        place = pd.Index(self.manifest.sources).get_indexer(pd.Index(frame["source"]))
        return frame.take(np.lexsort([-frame["mean"].to_numpy(float), place])).reset_index(drop=True)

    @cached_property
    def model_comparisons(self) -> dict[str, Comparison]:
        """For each source, its models compared."""
        return comparisons.compare_within(self.final_scores, "source", "model", self.manifest)

    @cached_property
    def source_comparisons(self) -> dict[str, Comparison]:
        """For each model, its sources compared."""
        return comparisons.compare_within(self.final_scores, "model", "source", self.manifest)

    @cached_property
    def learning_curve(self) -> pd.DataFrame:
        """As `ranking`, for each training size. Empty unless the split is incremental."""
        if "size" not in self.scores:
            return pd.DataFrame()
        return comparisons.summarise(self.scores, ["source", "model", "size"], self.manifest)

    @cached_property
    def plateaus(self) -> list[comparisons.Plateau]:
        """For each learning curve, the size past which more subjects brought no significant gain."""
        return comparisons.plateaus(self.scores, self.manifest) if "size" in self.scores else []

    @cached_property
    def held_out(self) -> dict[tuple[str, str, int], HeldOut]:
        """The answers for each window, by source, model and repeat."""
        found = {}
        for (source, model, repeat), fits in self._done[self._done["answers"].notna()].groupby(
            ["source", "model", "repeat"], sort=False
        ):
            parts = zip(fits["scores"], fits["train_subjects"], fits["answers"], strict=True)
            tested = [
                ([one[0] for one in json.loads(scores)], n, store.unpacked(blob)) for scores, n, blob in parts
            ]
            found[str(source), str(model), int(str(repeat))] = HeldOut.join(self.layouts[str(source)], tested)
        return found

    def prediction_parts(self) -> Iterator[pd.DataFrame]:
        """`predictions`, one source, model and repeat at a time."""
        return (_named(own.predictions(self.manifest.classes), key) for key, own in self.held_out.items())

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each labelled window and fit."""
        return pd.concat([*self.prediction_parts(), pd.DataFrame()], ignore_index=True)

    @cached_property
    def measures(self) -> pd.DataFrame:
        """A row for each recording, measure and repeat: `measured` from the answers, and `reference`."""
        classes, spans = self.manifest.classes, self.manifest.spans
        parts = [_named(own.measures(classes, spans), key) for key, own in self.held_out.items()]
        return pd.concat([*parts, pd.DataFrame()], ignore_index=True)

    @cached_property
    def agreements(self) -> dict[tuple[str, str, str], tuple[Agreement, dict[str, int]]]:
        """By source, model and measure: its agreement with the reference, and the count of each status.

        Only the first repeat counts. More would be the same recordings again, and their mean an ensemble's.
        """
        if self.measures.empty:
            return {}
        first = self.measures[(self.measures["repeat"] == 0) & (self.measures["status"] != "no reference")]
        first = first.astype({"subject": "category"})
        return {
            (str(source), str(model), str(name)): (
                agree(own, measured="measured", reference="reference", subject="subject", resamples=2000),
                {str(status): int(count) for status, count in own["status"].value_counts().items()},
            )
            for (source, model, name), own in first.groupby(["source", "model", "measure"], sort=False)
        }

    def confusion(self, source: str, model: str) -> pd.DataFrame:
        """Windows by reference (rows) and predicted class, over all subjects and repeats."""
        label, predicted, _ = self._pooled(source, model)
        classes = list(self.manifest.classes)
        matrix = metrics.confusion(label, predicted, len(classes))
        return pd.DataFrame(matrix, pd.Index(classes, name="label"), pd.Index(classes, name="predicted"))

    def per_class(self, source: str, model: str) -> pd.DataFrame:
        """Precision, recall and F1 of the pooled windows. `windows` counts those of one repeat."""
        matrix = self.confusion(source, model).to_numpy()
        repeats = sum(key[:2] == (source, model) for key in self.held_out)
        columns = dict(zip(("precision", "recall", "f1"), metrics.per_class(matrix), strict=True))
        return pd.DataFrame(
            {"class": self.manifest.classes, "windows": matrix.sum(axis=1) // repeats, **columns}
        )

    def calibration(self, source: str, model: str) -> pd.DataFrame:
        """A row for each tenth of confidence that occurs: its windows, mean confidence and accuracy."""
        label, predicted, confidence = self._pooled(source, model)
        known = ~np.isnan(confidence)
        count, claimed, achieved = metrics.reliability(confidence[known], (label == predicted)[known])
        seen = count > 0
        shares = {"confidence": claimed[seen] / count[seen], "accuracy": achieved[seen] / count[seen]}
        return pd.DataFrame({"windows": count[seen], **shares})

    def calibration_error(self, source: str, model: str) -> float:
        """The expected calibration error of the pooled windows; NaN for a model with no probabilities."""
        label, predicted, confidence = self._pooled(source, model)
        return metrics.calibration_error(confidence, label == predicted)

    def summary(self) -> list[str]:
        """The answer in plain sentences."""
        return verdict(self)

    def cautions(self) -> list[str]:
        """What a reader must know before using the numbers."""
        return cautions(self)

    def __repr__(self) -> str:
        return "\n".join(
            [
                self.ranking.to_string(index=False, float_format="{:.3f}".format),
                *self.summary(),
                *self.cautions(),
            ]
        )

    def _repr_html_(self) -> str:
        return self.ranking.to_html(index=False, float_format="{:.3f}".format)

    def _pooled(self, source: str, model: str) -> tuple[np.ndarray, ...]:
        parts = [own for key, own in self.held_out.items() if key[:2] == (source, model)]
        if not parts:
            raise OptionError(f"There are no finished fits of the model {model!r} on the source {source!r}.")
        arrays = (
            (own.layout.label[own.rows], own.decisions.label, own.decisions.confidence) for own in parts
        )
        label, predicted, confidence = map(np.concatenate, zip(*arrays, strict=True))
        return tuple(array[label != UNLABELLED] for array in (label, predicted, confidence))


def _named(frame: pd.DataFrame, key: tuple[str, str, int]) -> pd.DataFrame:
    return frame.assign(source=key[0], model=key[1], repeat=key[2])[
        ["source", "model", "repeat", *frame.columns]
    ]
