"""What an export left behind."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Exported:
    """The two files, and how the export agreed with the trained model."""

    path: Path
    card: Path
    size: int  # bytes
    windows: int  # that were checked
    largest_difference: float  # in any probability
    equal_labels: float  # share of the windows

    @property
    def agreement(self) -> str:
        return (
            f"Its probabilities were within {self.largest_difference:.2g} of the trained model's on "
            f"{self.windows:,} windows, and {self.equal_labels:.1%} of its labels were the same."
        )

    def __str__(self) -> str:
        return (
            f"Wrote {self.path} ({self.size / 1000:.1f} KB) and its card, {self.card.name}.\n{self.agreement}"
        )
