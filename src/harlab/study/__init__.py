"""A study file to a plan of fits, their execution, the result store, and scores."""

from harlab.study.results import Results
from harlab.study.spec import Study

__all__ = ["Results", "Study"]
