"""A whole study of the spsw watch, against the published Keras recipe and against a random forest."""

import shutil
import statistics
import tempfile
from pathlib import Path

import pandas as pd
from datasets import FAMILIES, FOREST, THESIS, watch, write_arrays, write_study
from measure import HARLAB, PEERS, cores, measure, on_each_core, peers_python, print_table

FOLDS = 23
PROBE_EPOCHS = 3


def run(scratch, repeats, *, cold=False, **tables):
    """`harlab run` from the files to the report, into a new folder each time."""
    out, cache = scratch / "out", scratch / "cache"

    def clear():
        for folder in [out, cache] if cold else [out]:
            shutil.rmtree(folder, ignore_errors=True)

    study = write_study(scratch / "study.toml", watch(**tables))
    timing = measure(
        HARLAB, "run", study, "--out", out, repeats=repeats, before=clear, env={"XDG_CACHE_HOME": str(cache)}
    )
    return timing, pd.read_csv(out / "scores.csv")


def recipe(arrays, family):
    """One whole fold on the quicker back end, and what one process on each core would make of it."""
    command = peers_python(), PEERS / "keras_fit.py", arrays, "recipe", family

    def probe(backend):
        return measure(*command, 2, repeats=1, env={"KERAS_BACKEND": backend}).reported["epoch"]

    env = {"KERAS_BACKEND": min(("jax", "torch"), key=probe)}
    fold = measure(*command, 50, repeats=1, env=env)
    pinned = statistics.mean(one.reported["epoch"] for one in on_each_core(*command, PROBE_EPOCHS, env=env))
    alone = fold.reported
    side_by_side = (alone["seconds"] + (pinned - alone["epoch"]) * alone["epochs"]) / len(cores())
    return env["KERAS_BACKEND"], fold, side_by_side


def main(scratch):
    cold, _ = run(scratch, 1, cold=True)
    warm, scores = run(scratch, 3)
    arrays, rows, published, pinned = write_arrays(scratch / "watch.npz"), [], 0, 0
    for family, thesis in zip(FAMILIES, THESIS["watch"], strict=True):
        backend, fold, side_by_side = recipe(arrays, family)
        theirs, ours = fold.reported, scores.loc[scores["model"] == family, "accuracy"]
        published, pinned = published + FOLDS * theirs["seconds"], pinned + FOLDS * side_by_side
        cost = f"{theirs['seconds']:.1f} s, {theirs['epochs']} epochs, {fold.peak_mb:.0f} MB"
        rows.append(
            [
                family,
                backend,
                cost,
                *(f"{x:.3f}" for x in (theirs["accuracy"], ours.iloc[0], thesis, ours.median())),
            ]
        )
    header = [
        "family",
        "back end",
        "the recipe's fold",
        "its accuracy",
        "harlab, same fold",
        "published median",
        "harlab's median",
    ]
    print_table("One fold of the published recipe", header, rows)
    rows = [
        [name, timing, f"{published / timing.median:.0f}x", f"{pinned / timing.median:.0f}x"]
        for name, timing in (("harlab", warm), ("harlab, first run: compiles", cold))
    ]
    header = [
        "92 fits, files to report",
        "time",
        f"the recipe ({published:.0f} s)",
        f"one process per core ({pinned:.0f} s)",
    ]
    print_table("The whole study; the recipe's time is its fold times 23", header, rows)

    pair = {name: run(scratch, 2, models={name: table}) for name, table in (("forest", FOREST), ("cnn", {}))}
    rows = [
        [
            name,
            timing,
            f"{pair['forest'][0].median / timing.median:.1f}x",
            f"{scores['accuracy'].median():.3f}",
        ]
        for name, (timing, scores) in pair.items()
    ]
    print_table(
        "The default CNN and a random forest, 23 folds", ["model", "time", "speed", "median accuracy"], rows
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
