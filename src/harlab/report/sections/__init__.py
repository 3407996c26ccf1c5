"""The report's sections. A new one is a function from a `Lineup` to blocks, and one row here."""

from harlab.report.blocks import Section
from harlab.report.lineup import Lineup
from harlab.report.sections import audit, classes, differences, learning, measures, methods, ranking, subjects

_SECTIONS = {
    "Ranking": ranking.ranking,
    "Differences": differences.differences,
    "Classes": classes.classes,
    "Hardest subjects": subjects.subjects,
    "Learning curves": learning.curves,
    "Search": learning.choices,
    "Calibration": learning.calibration,
    "Measures": measures.measures,
    "Failed fits": audit.failures,
    "Data": audit.data,
    "Methods": methods.methods,
}
_NEED_A_RANKING = ("Ranking", "Classes", "Hardest subjects", "Calibration")


def sections_of(lineup: Lineup) -> list[Section]:
    """Those for which the study has anything to show."""
    titles = [title for title in _SECTIONS if lineup.entries or title not in _NEED_A_RANKING]
    return [Section(title, blocks) for title in titles if (blocks := list(_SECTIONS[title](lineup)))]
