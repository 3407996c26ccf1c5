"""The accuracy of the default models on every data set. Give a folder to keep and reuse the fits."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from datasets import FAMILIES, FOREST, THESIS, example, write_study
from measure import HARLAB, measure, print_table

import harlab
from harlab.study.demo import write_sample

DEFAULTS = {family: {} for family in FAMILIES}
BEST = {"family": "cnn", "context": 2.5, "smooth": True}
SPAN = {"spans": {"tug": ["STANDING_UP", "SITTING_DOWN"]}}
SIZES = (1, 2, 5, 10, 22)
THESIS_CURVE = {
    "phone": (0.390, 0.659, 0.811, 0.854, 0.886),
    "watch": (0.678, 0.755, 0.829, 0.858, 0.874),
    "fused": (0.511, 0.716, 0.838, 0.875, 0.902),
}


def run(folder, name, tables):
    study = write_study(folder / f"{name}.toml", tables)
    return measure(HARLAB, "run", study, "--out", folder / name, repeats=1), harlab.Results(folder / name)


def away_from_edges(results, source, model):
    """The median accuracy of the windows whose 2.5 s of context is all real signal."""
    own = results.held_out[source, model, 0]
    layout, ends = own.layout, own.layout.segments
    inside = (layout.start_s - ends.start_s[layout.segment] >= 1) & (
        ends.end_s[layout.segment] - layout.start_s >= 1.5
    )
    right, subject = own.decisions.label == layout.label, layout.subjects[layout.recording]
    return np.median([right[inside & (subject == one)].mean() for one in np.unique(subject)])


def spsw(folder):
    timing, results = run(folder, "spsw", example("spsw"))
    median = results.ranking.set_index(["source", "model"])["median"]
    rows = [
        [
            source,
            *(
                f"{median[source, family]:.3f} ({theirs:.3f})"
                for family, theirs in zip(FAMILIES, published, strict=True)
            ),
        ]
        for source, published in THESIS.items()
    ]
    print_table(f"spsw, median accuracy (the thesis's); 276 fits in {timing}", ["source", *FAMILIES], rows)

    _, results = run(
        folder, "spsw", example("spsw", models=DEFAULTS | {"best": BEST, "forest": FOREST}, measures=SPAN)
    )
    median, rows = results.ranking.set_index(["source", "model"])["median"], []
    for source in THESIS:
        for model in ("forest", "cnn", "best"):
            agreement, statuses = results.agreements[source, model, "span_s:tug"]
            found = 1 - statuses.get("failure", 0) / sum(statuses.values())
            scores = (
                median[source, model],
                away_from_edges(results, source, model),
                results.calibration_error(source, model),
            )
            limits = f"{1000 * agreement.bias:+.0f} ± {1000 * (agreement.loa[1] - agreement.bias):.0f}"
            rows.append([source, model, *(f"{x:.3f}" for x in scores), f"{found:.1%}", limits])
    header = [
        "source",
        "model",
        "median accuracy",
        "away from edges",
        "calibration error",
        "test found",
        "its bias and limits, ms",
    ]
    print_table("spsw, with context and smoothing (best), and the test's duration", header, rows)

    curve = {"split": "incremental", "sizes": SIZES, "repeats": 2}
    _, results = run(folder, "spsw", example("spsw", models={"cnn": {}}, evaluation=curve))
    median = results.scores.groupby(["source", "size"])["accuracy"].median()
    rows = [
        [
            source,
            *(
                f"{median[source, size]:.3f} ({theirs:.3f})"
                for size, theirs in zip(SIZES, published, strict=True)
            ),
        ]
        for source, published in THESIS_CURVE.items()
    ]
    print_table("The CNN's median accuracy by training subjects (the thesis's)", ["source", *SIZES], rows)


def others(folder):
    models, rows = DEFAULTS | {"forest": FOREST}, []
    sample = write_sample(folder / "demo").parent / "recordings/{subject}/{label}_{recording}.csv"
    studies = {
        "motionsense": example("motionsense", evaluation={"split": "kfold", "folds": 10}),
        "sample": {"data": {"files": sample.resolve().as_posix()}},
        **{name: example(name) for name in ("hapt", "barbell", "chest", "dsads", "wisdm2019")},
    }
    for name, tables in studies.items():
        _, results = run(folder, name, tables | {"models": models})
        (source,), cells = results.manifest.sources, []
        for model in models:
            matrix = results.confusion(source, model).to_numpy()
            cells.append(
                f"{np.trace(matrix) / matrix.sum():.3f} / {results.per_class(source, model)['f1'].mean():.3f}"
            )
        rows.append([name, len(results.manifest.subjects), *cells])
    print_table("Other data: pooled accuracy / macro F1", ["data", "subjects", *models], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(sys.argv[1] if sys.argv[1:] else scratch)
        kept.mkdir(exist_ok=True)
        others(kept)
        spsw(kept)
