"""Find the separator, the header and the first row of data in the first lines of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from harlab.tables.cells import is_value, is_word, proven_mark

Row = list[str]

_SEPARATORS = "\t;,| "  # in order of preference: a comma beside a semicolon is a decimal mark
_DECLARED = re.compile(r'"?sep=([^"]|\\t)"?[,;\t]*', re.IGNORECASE)
GLANCE = 10  # lines that settle the layout of a plain file


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str | None  # None where the first rows do not show it
    header: tuple[str, ...]  # empty where the file has none
    units: tuple[str, ...]  # the row of units below the header, if any
    preamble: int  # lines above the header
    skip: int  # lines above the first row of data
    sample: tuple[Row, ...]  # the first rows of data
    terminated: bool  # whether each row ends in a semicolon that separates nothing

    @property
    def width(self) -> int:
        return len(self.header) or max(map(len, self.sample), default=0)


def split(line: str, separator: str) -> Row:
    if separator == " ":
        return line.split()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells] if '"' in line or line.strip() else []


def plain_layout(lines: Sequence[str]) -> Layout | None:
    """The layout of a file whose first lines are a header and rows of numbers, which most are."""
    if len(lines) < GLANCE or lines[1].endswith(";") or any('"' in line or " " in line for line in lines[1:]):
        return None
    separator = next((mark for mark in "\t;," if mark in lines[0]), ",")
    header, rows = _names(lines[0], separator), tuple(line.split(separator) for line in lines[1:])
    if any(len(row) != len(header) for row in rows) or sum(map(is_value, rows[0])) < 3:
        return None
    return Layout(separator, proven_mark(chain(*rows)), header, (), 0, 1, rows, terminated=False)


@lru_cache
def _names(line: str, separator: str) -> tuple[str, ...]:
    cells = split(line, separator)
    return tuple(cells) if all(map(is_word, cells[1:])) and not line.startswith(("#", "//", "%")) else ()


def find_layout(lines: Sequence[str]) -> Layout:
    declared = _DECLARED.fullmatch(lines[0].strip(" ")) if lines else None
    if declared:
        lines = ["", *lines[1:]]
    separator = declared[1].replace("\\t", "\t") if declared else ""
    if not separator or separator not in "".join(lines[-3:]):
        separator = _separator(lines)
    terminated = separator != ";" and 2 * sum(line.endswith(";") for line in lines) > len(lines)
    rows = [split(line.removesuffix(";") if terminated else line, separator) for line in lines]
    filled = [at for at, row in enumerate(rows) if any(row)]
    numeric = _numeric_columns([rows[at] for at in filled])
    data = [at for at in filled if _is_data(rows[at], numeric)]
    top = _header(rows, filled, data)
    header: Row = []
    units: Row = []
    skip = data[0] if data else len(rows)
    if top is not None:
        header, skip = [re.sub(r"^(#|//|%) *(?=\w)", "", rows[top][0]), *rows[top][1:]], top + 1
        if separator == " " and header[0] in ("#", "%"):
            del header[0]
        if skip < len(rows) and _is_units(rows[skip], numeric):
            units, skip = rows[skip], skip + 1
    sample = tuple(rows[at] for at in filled if at >= skip)
    decimal = proven_mark(cell for row in sample for cell in row)
    preamble = skip if top is None else top
    return Layout(separator, decimal, tuple(header), tuple(units), preamble, skip, sample, terminated)


def _separator(lines: Sequence[str]) -> str:
    """The separator that cuts most of the last lines into the same number of cells."""
    last = [line for line in lines if line.strip(_SEPARATORS)][-40:]
    whole = sum(bool(re.fullmatch(r"-?\d+(,\d+)?", line)) for line in last)
    if whole and whole >= len(last) - 1 and is_word(lines[0]) and not set(lines[0]) & set(",;\t"):
        return ";"  # one named column of decimal commas

    def agreement(separator: str) -> int:
        rows = [split(line.rstrip(";"), separator) for line in last if separator in line]
        if separator == " ":
            rows = [row for row in rows if 2 * sum(map(is_value, row)) > len(row) and "," not in row[0][-1]]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) else ","


def _numeric_columns(rows: list[Row]) -> list[int]:
    """The columns that mostly hold values, in rows too full to be titles."""
    fullest = max((sum(map(bool, row)) for row in rows), default=0)
    votes: Counter[int] = Counter()
    for row in [row for row in rows if 2 * sum(map(bool, row)) > fullest and any(map(is_value, row))][-40:]:
        for at, cell in enumerate(row):
            votes[at] += 1 if is_value(cell) else -is_word(cell)
    return [at for at, vote in votes.items() if vote > 0]


def _is_data(row: Row, numeric: list[int]) -> bool:
    cells = [row[at] for at in numeric if at < len(row)]
    values = sum(map(is_value, cells))
    return 2 * values > len(numeric) or (
        values > 0 and len(cells) == len(numeric) and all(row[:1]) and not any(map(is_word, cells))
    )


def _header(rows: list[Row], filled: list[int], data: list[int]) -> int | None:
    """The fullest row of names above the first run of data; of equals, the first below an empty row."""
    if not data:
        return max(filled, key=lambda at: sum(map(bool, rows[at])), default=None)
    rank = {at: order for order, at in enumerate(filled)}
    runs = (at for at, later in zip(data, data[3:], strict=False) if rank[later] - rank[at] == 3)
    start = next(runs, data[-1])
    cells = sum(map(bool, rows[start]))
    above = [at for at in filled if at < start and at not in data]
    names = [at for at in above if sum(map(is_word, rows[at])) * 2 > cells]
    if not names:
        first = rows[data[0]]
        numbered = len(first) > 2 and [cell for cell in first if cell] == list(
            map(str, range(len(first) - (not first[0])))
        )
        return data[0] if numbered else None
    best = max(names, key=lambda at: (len(set(rows[at]) - {""}), (at < data[0]) * (at - rank[at]), -at))
    return None if len(rows[best]) > 2 * len(rows[start]) + 1 else best


def _is_units(row: Row, numeric: list[int]) -> bool:
    """Words above the numbers. One or two may be faults in a row of data, unless the rest is blank."""
    words = sum(is_word(row[at]) for at in numeric if at < len(row))
    named = any(cell[:1].isalnum() for at, cell in enumerate(row) if at not in numeric)
    return words > 2 * named and not any(map(is_value, row))
