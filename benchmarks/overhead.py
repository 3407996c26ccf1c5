"""What a fit costs outside training, from 1,000 to 60,720 fits, and the rerun of a finished study."""

import tempfile
from pathlib import Path

from datasets import example, write_study
from measure import HARLAB, measure, print_table

import harlab

TRIVIAL = {f"guess {seed}": {"estimator": "sklearn.dummy:DummyClassifier", "seed": seed} for seed in range(4)}

if __name__ == "__main__":
    rows = []
    for sizes, repeats in (((3, 9, 15, 22), 1), (range(1, 23), 1), (range(1, 23), 10)):
        with tempfile.TemporaryDirectory() as scratch:
            how = {"split": "incremental", "sizes": list(sizes), "repeats": repeats}
            study = write_study(Path(scratch, "study.toml"), example("spsw", models=TRIVIAL, evaluation=how))
            first, again = (
                measure(HARLAB, "run", study, "--out", Path(scratch, "out"), repeats=1) for _ in range(2)
            )
            fits = harlab.Results(Path(scratch, "out")).finished
            stored = Path(scratch, "out/fits.sqlite").stat().st_size / 1e6
        rows.append(
            [f"{fits:,}", first, f"{1000 * (first.median - again.median) / fits:.2f}", again, f"{stored:.0f}"]
        )
    print_table("A trivial estimator on spsw", ["fits", "run", "ms a fit", "rerun", "store, MB"], rows)
