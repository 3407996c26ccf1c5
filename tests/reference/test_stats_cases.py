"""Each case of `$HARLAB_DATA/stats/expected.json`, whose values come from R, as one test."""

import json
import math
import os
from pathlib import Path

import pandas as pd
import pytest

from harlab import stats

FOLDER = Path(os.environ["HARLAB_DATA"], "stats") if os.environ.get("HARLAB_DATA") else None
if FOLDER:
    CASES = [
        pytest.param(case, id=case["id"]) for case in json.loads((FOLDER / "expected.json").read_bytes())
    ]
else:
    CASES = [pytest.param(None, id="all", marks=pytest.mark.skip(reason="HARLAB_DATA is not set"))]


class Case:
    """A case's rows, in the shapes that the methods take."""

    def __init__(self, frame, columns, options):
        self.frame, self.columns, self.options = frame, columns, options
        self.confidence = self.pick("confidence")
        self.sided = self.pick("alternative", "confidence")

    def pick(self, *names):
        return {name: self.options[name] for name in names if name in self.options}

    def groups(self):
        """Independent samples by name."""
        if "group" not in self.columns:
            return {role: self.frame[self.columns[role]] for role in "xy"}
        labels, values = self.frame[self.columns["group"]], self.frame[self.columns["value"]]
        return {
            level: values[labels == level] for level in self.options.get("levels", labels.dropna().unique())
        }

    def matched(self):
        """One sample, or paired samples by name. Those of a long table are indexed by subject."""
        if "condition" not in self.columns:
            frame = self.frame[[self.columns[role] for role in "xy" if role in self.columns]]
            if self.options.get("aggregate"):
                frame = frame.dropna().groupby(self.frame[self.columns["subject"]]).mean()
            return dict(frame.items())
        condition = self.frame[self.columns["condition"]]
        samples = {}
        for level in self.options.get("levels", condition.dropna().unique()):
            sample = self.frame[condition == level].set_index(self.columns["subject"])[self.columns["value"]]
            samples[level] = sample.groupby(level=0).mean() if self.options.get("aggregate") else sample
        return samples

    def methods(self):
        names = {"measured": self.columns["x"], "reference": self.columns["y"]}
        return names | {"subject": self.columns.get("subject")} | self.confidence


def fields(result, **more):
    return vars(result) | more


def t_fields(result, suffix=""):
    effect = {f"cohen_d{suffix}": result.effect.value, f"cohen_d{suffix}_ci": result.effect.ci}
    return fields(result, **effect, **{f"hedges_g{suffix}": result.hedges_g})


def rank_fields(test, samples, case, **options):
    def run(**more):
        return test(*samples.values(), **case.sided, **options, **more)

    result = run(**case.pick("p_method"))
    variants = {
        method: lambda method=method: run(p_method=method).p for method in ("exact", "normal_cc", "normal")
    }
    variants["exact_doubled"] = lambda: min(
        1,
        *(2 * test(*samples.values(), alternative=side, p_method="exact").p for side in ("less", "greater")),
    )
    return fields(
        result, p_variants=variants, rank_biserial=result.effect.value, hodges_lehmann=result.estimate
    )


def family(run):
    """`run(correction)` gives pairs."""
    table = {name: [getattr(pair, name) for pair in run("bh")] for name in ("a", "b", "p", "statistic")}
    adjusted = {correction: [pair.p_adjusted for pair in run(correction)] for correction in ("bh", "holm")}
    return table | adjusted | {"z": table["statistic"]}


def rank_family(test, samples):
    def by(method):
        return family(lambda correction: test(samples, correction=correction, p_method=method).pairs)

    return by("auto") | {method: lambda method=method: by(method) for method in ("exact", "normal_cc")}


def kruskal(case):
    result = stats.kruskal(groups := case.groups())
    return fields(
        result,
        epsilon_squared=result.effect.value,
        posthoc_mannwhitney=rank_family(stats.kruskal, groups),
        posthoc_dunn=family(
            lambda correction: stats.kruskal(groups, posthoc="dunn", correction=correction).pairs
        ),
    )


def friedman(case):
    result = stats.friedman(samples := case.matched())
    names = {
        "value": case.columns["value"],
        "by": case.columns["condition"],
        "subject": case.columns["subject"],
    }
    names |= {"levels": list(samples), "paired": True}
    return fields(
        result,
        kendall_w=result.effect.value,
        posthoc_wilcoxon=rank_family(stats.friedman, samples),
        posthoc_paired_t=family(
            lambda correction: stats.compare(case.frame, **names, correction=correction).pairs
        ),
    )


def icc(case):
    if "rater" in case.columns:
        average = bool(case.options.get("aggregate"))
        result = stats.icc(case.frame, **case.columns, **case.confidence, average_repeats=average)
    else:
        result = stats.icc(pd.DataFrame(case.matched()).to_numpy(), **case.confidence)
    forms = {form.name: fields(form, F=form.f) for form in result.forms}
    named = {"oneway": "ICC(1,1)", "consistency": "ICC(C,1)", "agreement": "ICC(A,1)"}
    errors = {key: {kind: forms[name][key] for kind, name in named.items()} for key in ("sem", "mdc95")}
    return fields(result, forms=forms, mean_squares=vars(result.mean_squares), **errors)


def limit_intervals(result):
    return dict(zip(("lower", "upper"), result.loa_ci, strict=True))


def bland_altman(case):
    names = case.methods() | {"subject": None}
    result = stats.bland_altman(case.frame, **names)
    intervals = {
        method: limit_intervals(stats.bland_altman(case.frame, **names, limit_interval=method))
        for method in ("exact", "ba1999", "ba1986")
    }
    slope = result.proportional
    return fields(result, loa_ci=intervals, proportional_slope=slope.slope, proportional_p=slope.p)


def bland_altman_repeated(case):
    result = stats.bland_altman(case.frame, **case.methods(), **case.pick("true_value"))
    if not (parts := result.components):
        return fields(result, n_pairs=result.n)
    return fields(
        result,
        **vars(parts),
        n_pairs=result.n,
        var_between_unclipped=parts.var_between,
        ba2007={"bias": parts.pooled_bias, "sd": parts.pooled_sd, "loa": parts.pooled_loa},
        subject_weighted=fields(result, loa_ci=limit_intervals(result)),
    )


def ccc(case):
    result = stats.agree(case.frame, **case.methods())
    return fields(result, **vars(result.ccc), ccc=result.ccc.value)


def icc_trials(case):
    result = stats.agree(case.frame, **case.methods(), resamples=20_000)
    return fields(
        result, **vars(result.icc), n_pairs=result.n, icc=result.icc.value, ci_bootstrap=result.icc.ci
    )


METHODS = {
    "shapiro": lambda case: fields(stats.shapiro(*case.matched().values())),
    "levene": lambda case: fields(stats.levene(case.groups(), **case.pick("center"))),
    "ttest_one": lambda case: t_fields(
        stats.t_one_sample(*case.matched().values(), against=case.options.get("mu", 0), **case.sided), "z"
    ),
    "ttest_paired": lambda case: t_fields(stats.t_paired(*case.matched().values(), **case.sided), "z"),
    "ttest_student": lambda case: t_fields(stats.t_student(*case.groups().values(), **case.sided)),
    "ttest_welch": lambda case: t_fields(stats.t_welch(*case.groups().values(), **case.sided)),
    "wilcoxon": lambda case: rank_fields(
        stats.wilcoxon, case.matched(), case, against=case.options.get("mu", 0)
    ),
    "mannwhitney": lambda case: rank_fields(stats.mann_whitney, case.groups(), case),
    "kruskal": kruskal,
    "friedman": friedman,
    "p_adjust": lambda case: {
        method: stats.adjust(case.frame[case.columns["p"]], method).p_adjusted
        for method in ("bh", "by", "holm", "bonferroni")
    },
    "icc": icc,
    "icc_trials": icc_trials,
    "bland_altman": bland_altman,
    "bland_altman_repeated": bland_altman_repeated,
    "ccc": ccc,
    "sem_repeats": lambda case: fields(
        stats.repeatability(
            case.frame, value=case.columns["x"], subject=case.columns["subject"], **case.confidence
        )
    ),
}


def check(actual, expected, rtol, path):
    """Every expected value must be there and match. A callable is only run when a case asks for it."""
    actual = actual() if callable(actual) else actual
    if isinstance(expected, dict):
        assert bool(actual.get("undefined")) == expected.get("undefined", False), path
        for key in expected.keys() - {"undefined", "reason", "other_software", "python"}:
            check(actual[key], expected[key], rtol, f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        for ours, theirs in zip(actual, expected, strict=True):
            check(ours, theirs, rtol, path)
    elif expected is None:
        assert math.isnan(actual), path
    elif isinstance(expected, str):
        assert str(actual) == expected, path
    elif path.endswith("ci_bootstrap"):
        assert actual == pytest.approx(expected, abs=0.03), path
    else:
        assert actual == pytest.approx(expected, rel=rtol, abs=0 if expected else 1e-12), path


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    frame = pd.read_csv(FOLDER / case["file"], engine="pyarrow")
    frame = stats.select(frame, case.get("filter") or {})
    by = case.get("by")
    for name, expected in case["expected"].items() if by else [(case["id"], case["expected"])]:
        rows = stats.select(frame, {by: name}) if by else frame
        actual = METHODS[case["method"]](Case(rows, case["columns"], case.get("options") or {}))
        check(actual, expected, case["rtol"], name)
