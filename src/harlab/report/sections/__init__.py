"""The report's sections. A new one is a function from a `Lineup` to blocks, and one row here."""

from harlab.report.blocks import Section
from harlab.report.lineup import Lineup
from harlab.report.sections import audit, classes, differences, learning, measures, methods, ranking, subjects

_OF_FITS = {
    "Ranking": ranking.ranking,
    "Differences": differences.differences,
    "Classes": classes.classes,
    "Hardest subjects": subjects.subjects,
    "Learning curves": learning.curves,
    "Search": learning.choices,
    "Calibration": learning.calibration,
    "Measures": measures.measures,
}
_OF_THE_PLAN = {"Failed fits": audit.failures, "Data": audit.data, "Methods": methods.methods}


def sections_of(lineup: Lineup) -> list[Section]:
    """Those for which the study has anything to show."""
    makers = (_OF_FITS if lineup.entries else {}) | _OF_THE_PLAN
    return [Section(title, blocks) for title, make in makers.items() if (blocks := list(make(lineup)))]
