"""A study's own scores.csv, whose columns tell how its rows may be compared."""

import pandas as pd

from harlab.errors import OptionError

_MARKS = {"source", "model", "subject", "repeat", "train_subjects", "fold"}
_FIT = "fold and repeat"


def with_fits(frame: pd.DataFrame, by: str | None) -> tuple[pd.DataFrame, str | None, list[str]]:
    """The table, its column of fits if those scored several subjects, and notes. Other tables pass."""
    if not _MARKS.issubset(frame.columns) or frame.empty:
        return frame, None, []
    grouped = (by or "").strip().lower()
    if "size" in frame and frame["size"].nunique() > 1 and grouped not in ("size", "train_subjects"):
        raise OptionError(
            "These are a learning curve's scores, of several training sizes. Choose one, as in "
            f"--where size={frame['size'].max()}, or compare them with --by size."
        )
    notes = [
        f"Each subject's scores were averaged over its {name}s. --where {name}=NAME keeps one."
        for name in ("source", "model")
        if name != grouped and frame[name].nunique() > 1
    ]
    shared = frame.groupby("fold")["subject"].nunique().max() > 1
    if not shared or grouped not in ("source", "model", ""):
        return frame, None, notes
    return frame.assign(**{_FIT: frame.groupby(["fold", "repeat"]).ngroup()}), _FIT, notes
