"""Significance tests, agreement and reliability on plain arrays and frames."""

from harlab.stats.agreement import Agreement, Agreements, agree, agree_by
from harlab.stats.assumptions import levene, shapiro
from harlab.stats.columns import select
from harlab.stats.comparing import compare
from harlab.stats.comparison import Comparison, Group
from harlab.stats.concordance import Estimate
from harlab.stats.contrasts import Method
from harlab.stats.differences import BlandAltman, bland_altman
from harlab.stats.icc_forms import IccForm, rating
from harlab.stats.multiplicity import Adjustment, adjust, benjamini_hochberg, holm
from harlab.stats.omnibus import OmnibusTest, friedman, kruskal
from harlab.stats.outcome import Effect, TestResult
from harlab.stats.pairs import Pair
from harlab.stats.rank_tests import RankTest, mann_whitney, wilcoxon
from harlab.stats.reliability import Reliability, icc
from harlab.stats.repeats import Repeatability, repeatability
from harlab.stats.result import Result
from harlab.stats.t_tests import TTest, t_one_sample, t_paired, t_student, t_welch

__all__ = [
    "Adjustment",
    "Agreement",
    "Agreements",
    "BlandAltman",
    "Comparison",
    "Effect",
    "Estimate",
    "Group",
    "IccForm",
    "Method",
    "OmnibusTest",
    "Pair",
    "RankTest",
    "Reliability",
    "Repeatability",
    "Result",
    "TTest",
    "TestResult",
    "adjust",
    "agree",
    "agree_by",
    "benjamini_hochberg",
    "bland_altman",
    "compare",
    "friedman",
    "holm",
    "icc",
    "kruskal",
    "levene",
    "mann_whitney",
    "rating",
    "repeatability",
    "select",
    "shapiro",
    "t_one_sample",
    "t_paired",
    "t_student",
    "t_welch",
    "wilcoxon",
]
