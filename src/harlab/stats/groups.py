"""The ways to hand several samples to a test."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from harlab.errors import DataError
from harlab.stats.samples import Floats, present

Groups: TypeAlias = Mapping[str, ArrayLike] | pd.DataFrame | Sequence[ArrayLike]


def named(groups: Groups) -> dict[str, ArrayLike]:
    """Two or more samples by name. Those of a plain sequence are named 1, 2 and so on."""
    items = groups.items() if isinstance(groups, Mapping | pd.DataFrame) else enumerate(groups, 1)
    samples: dict[str, ArrayLike] = {str(name): sample for name, sample in items}
    if len(samples) < 2:
        raise DataError(f"The test needs at least 2 groups, but got {len(samples)}.")
    return samples


def independent(groups: Groups) -> tuple[dict[str, Floats], int]:
    """Each sample without its blanks, and the count of those blanks."""
    cleaned = {name: present(sample, f"group {name!r}") for name, sample in named(groups).items()}
    return {name: kept for name, (kept, _) in cleaned.items()}, sum(blank for _, blank in cleaned.values())
