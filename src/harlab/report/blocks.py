"""What a report is made of. The page, the LaTeX and the files are all written from these."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Literal, TypeAlias

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLANK = "–"


@dataclass(frozen=True)
class Bar:
    """An estimate and its interval, in percent of a cell's width. Without an interval, `low` is `high`."""

    at: float
    low: float
    high: float
    zero: float | None


@dataclass(frozen=True)
class Cell:
    text: str = ""
    colour: str | None = None  # of a model or a class
    shade: float = 0.0  # from 0 to 1
    strong: bool = False
    bar: Bar | None = None


@dataclass(frozen=True)
class Column:
    """A table's column as it is read. The page names a "group" once for its rows, and alone has bars."""

    heading: str
    cells: list[Cell]
    kind: Literal["group", "name", "prose", "number", "bar"] = "number"


@dataclass(frozen=True, eq=False)
class Table:
    """`frame` holds the unrounded numbers, and `columns` what a reader sees of them."""

    kind: ClassVar = "table"
    name: str | None  # of its files; an excerpt of another table has none
    caption: str
    frame: pd.DataFrame
    columns: Sequence[Column]
    matrix: bool = False  # many narrow columns, whose headings stand upright

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


@dataclass(frozen=True)
class Plot:
    kind: ClassVar = "plot"
    name: str
    title: str
    caption: str
    draw: Callable[[], "Figure"]
    on_page: bool = True


@dataclass(frozen=True)
class Row:
    """Blocks that stand side by side where there is room."""

    kind: ClassVar = "row"
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Text:
    kind: ClassVar = "text"
    text: str
    role: Literal["plain", "note", "paste"] = "plain"


@dataclass(frozen=True)
class Fold:
    """Detail that the page shows on request."""

    kind: ClassVar = "fold"
    title: str
    blocks: Sequence["Block"]


Block: TypeAlias = Table | Plot | Row | Text | Fold


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def unfolded(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Fold | Row) else [block]


def shown(value: float, form: str = ".3f") -> str:
    return BLANK if math.isnan(value) else f"{value:z{form}}".replace("-", "−")


def names(heading: str, values: Iterable[object], colours: Mapping[str, str] | None = None) -> Column:
    return Column(heading, [Cell(str(name), (colours or {}).get(str(name))) for name in values], "name")


def grouping(heading: str, values: Iterable[object], colours: Mapping[str, str] | None = None) -> Column:
    return replace(names(heading, values, colours), kind="group")


def prose(heading: str, values: Iterable[object]) -> Column:
    return Column(heading, [Cell(str(value)) for value in values], "prose")


def numbers(heading: str, values: Iterable[float], form: str = ".3f") -> Column:
    return Column(heading, [Cell(shown(value, form)) for value in values])


def counts(heading: str, values: Iterable[float]) -> Column:
    return numbers(heading, values, ",.0f")


def intervals(heading: str, lows: Iterable[float], highs: Iterable[float], form: str = ".3f") -> Column:
    ends = zip(lows, highs, strict=True)
    texts = (BLANK if math.isnan(a + b) else f"{shown(a, form)} to {shown(b, form)}" for a, b in ends)
    return Column(heading, [Cell(text) for text in texts])


def bars(rows: pd.DataFrame, colours: Iterable[str | None], *, zero: bool = False) -> Column:
    """Rows of an estimate and the ends of its interval, drawn on one scale."""
    values = rows.to_numpy(float)
    known = [value for value in values.ravel() if math.isfinite(value)] + [0.0] * zero
    least, most = min(known, default=0), max(known, default=0)

    def place(value: float) -> float:
        return round(100 * (value - least) / (most - least), 1) if most > least else 50.0

    def bar(at: float, low: float, high: float) -> Bar | None:
        low, high = (low, high) if math.isfinite(low + high) else (at, at)
        return None if math.isnan(at) else Bar(place(at), place(low), place(high), place(0) if zero else None)

    cells = [Cell(colour=colour, bar=bar(*row)) for row, colour in zip(values, colours, strict=True)]
    return Column("", cells, "bar")
