"""harlab.stats against pingouin. Run: python benchmarks/stats.py

Each library runs in a process of its own, on the same seeded tables, and their answers must agree.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import HARLAB, measure, peers_python, print_table

ICC = {"subject": "subject", "rater": "group", "value": "value"}


def table(subjects, groups):
    rng = np.random.default_rng(0)
    values = rng.normal(size=subjects) + rng.normal(size=(groups, subjects))
    group, subject = np.indices(values.shape).reshape(2, -1)
    return pd.DataFrame({"subject": subject, "group": group, "value": values.ravel()})


def harlab_jobs():
    from harlab import stats

    def pairwise(frame, **options):
        return sorted(pair.p for pair in stats.compare(frame, value="value", by="group", **options).pairs)

    return {
        "icc": lambda frame: [stats.icc(frame, **ICC).chosen.icc],
        "t": lambda frame: pairwise(frame, subject="subject"),
        "wilcoxon": lambda frame: pairwise(frame, subject="subject", method="rank"),
        "mann-whitney": lambda frame: pairwise(frame, method="rank"),
    }


def pingouin_jobs():
    import pingouin

    def pairwise(frame, **options):
        return sorted(pingouin.pairwise_tests(frame, dv="value", **options)["p_unc"])

    paired, ranks = {"within": "group", "subject": "subject"}, {"parametric": False, "padjust": "fdr_bh"}
    return {
        "icc": lambda frame: [pingouin.intraclass_corr(frame, "subject", "group", "value")["ICC"].iloc[1]],
        "t": lambda frame: pairwise(frame, **paired, padjust="holm"),
        "wilcoxon": lambda frame: pairwise(frame, **paired, **ranks),
        "mann-whitney": lambda frame: pairwise(frame, between="group", **ranks),
    }


# Title: job, subjects, groups, and how far the answers may differ.
RACES = {
    "ICC, 30 subjects × 2 raters": ("icc", 30, 2, 1e-9),
    "ICC, 1,000 subjects × 4 raters": ("icc", 1000, 4, 1e-9),
    "231 paired t tests, 23 subjects": ("t", 23, 22, 1e-9),
    "231 Wilcoxon tests, 23 subjects": ("wilcoxon", 23, 22, 1e-9),
    # harlab's p is exact at this size, and pingouin's is the normal approximation.
    "231 Mann-Whitney tests, 23 per group": ("mann-whitney", 23, 22, 0.01),
}


def timed(job, frame):
    """The median of five runs after one to warm up, in seconds of CPU time, and the answer."""
    seconds = []
    for _ in range(6):
        began = time.process_time()
        answer = job(frame)
        seconds.append(time.process_time() - began)
    return float(np.median(seconds[1:])), answer


def race():
    ours, theirs = (
        json.loads(measure(python, __file__, library, repeats=1).stdout)
        for python, library in [(sys.executable, "harlab"), (peers_python(), "pingouin")]
    )
    rows = []
    for title, (*_, tolerance) in RACES.items():
        (seconds, answer), (peer_seconds, peer_answer) = ours[title], theirs[title]
        np.testing.assert_allclose(answer, peer_answer, rtol=0, atol=tolerance, err_msg=title)
        ratio = f"{peer_seconds / seconds:.1f}x"
        rows.append([title, f"{seconds * 1e3:.1f} ms", f"{peer_seconds * 1e3:.1f} ms", ratio])
    print_table("Statistics", ["job", "harlab", "pingouin", "faster by"], rows)


def scaling():
    rows = []
    for subjects in (10_000, 100_000, 1_000_000):
        seconds, _ = timed(harlab_jobs()["icc"], table(subjects, 4))
        rows.append([f"{subjects:,}", f"{seconds * 1e3:.1f} ms", f"{seconds / subjects * 1e6:.2f} µs"])
    print_table("ICC with 4 raters", ["subjects", "time", "per subject"], rows)


def start_up():
    with tempfile.TemporaryDirectory() as folder:
        table(30, 2).to_csv(path := Path(folder, "ratings.csv"), index=False)
        options = [f"--{role}={name}" for role, name in ICC.items()]
        ours = measure(HARLAB, "stats", "icc", path, *options, repeats=5)
    theirs = measure(peers_python(), "-c", "import pingouin", repeats=5)
    header = ["`harlab stats icc`, 30 subjects", "`import pingouin`", "faster by"]
    print_table("Start to finish", header, [[ours, theirs, f"{theirs.median / ours.median:.1f}x"]])


if __name__ == "__main__":
    if len(sys.argv) > 1:
        jobs = {"harlab": harlab_jobs, "pingouin": pingouin_jobs}[sys.argv[1]]()
        print(json.dumps({title: timed(jobs[job], table(n, k)) for title, (job, n, k, _) in RACES.items()}))
    else:
        start_up()  # first, since a child's peak memory starts from its parent's
        race()
        scaling()
