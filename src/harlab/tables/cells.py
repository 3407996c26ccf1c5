"""What a cell of text holds: nothing, a number (with which decimal mark?), a time or a word."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MISSING = frozenset({"", "na", "n/a", "nan", "-nan", "null", "#n/a", "<na>"})
NUMBER = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)"

_VALUE = re.compile(r"[-+−]?[.,]?\d[\d\s.,:/TZ+-]*(?:e[-+]?\d+|[ap]m)?|\d+ \w{3} \d{4}.*", re.IGNORECASE)
_DECIMAL = re.compile(r"[-+−]?\d*([.,])\d+(?:e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """The spelling under which two names are the same: no case, and one space between words."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().replace("_", " ").split())


def is_value(cell: str) -> bool:
    """Whether a trimmed cell looks like a number, a date or a time."""
    return _VALUE.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell.casefold() not in MISSING and not is_value(cell)


def proven_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark shown by the first cell that cannot be thousands, as 1,234 or 1.234 can."""
    for cell in cells:
        if (match := _DECIMAL.fullmatch(cell)) and not _THOUSANDS.fullmatch(cell):
            return match[1]
    return None


def decimal_mark(column: pa.Array, separator: str, others: str | None) -> str:
    """A column's decimal mark, given the one that `others` in its file prove.

    Where 1,234 or 1.234 may be thousands, the answer is the other mark, so those cells stay text.
    """
    marked = column.filter(pc.match_substring_regex(column, "[.,]"))
    sample = marked[:1000].to_pylist()
    if mark := proven_mark(sample) or others:
        return mark
    all_points = len(marked) == len(column) - column.null_count and all("." in cell for cell in sample)
    return "," if separator == ";" and not all_points else "."


def trimmed(column: pa.Array) -> pa.Array:
    """Cells without the spaces around them; empty ones become null."""
    column = pc.utf8_trim(column, " \t\r\n\0\xa0\u3000")
    return pc.if_else(pc.equal(column, ""), None, column)


def parse_numbers(column: pa.Array, mark: str = ".") -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Trimmed cells as exactly rounded floats, and which of them hold something that is no number."""
    column = pc.replace_substring(pc.utf8_lower(column), "−", "-")
    missing = pc.or_(pc.is_null(column), pc.is_in(column, pa.array(sorted(MISSING), column.type)))
    if mark == ",":
        column = pc.replace_substring(pc.replace_substring(column, ".", "?"), ",", ".")
    good = pc.fill_null(pc.match_substring_regex(column, f"^{NUMBER}$"), False)
    values = pc.cast(pc.if_else(good, column, None), pa.float64()).to_numpy(zero_copy_only=False)
    return values, ~pc.or_(good, missing).to_numpy(zero_copy_only=False)


def not_a_number(place: str, column: object, cell: object) -> str:
    hint = "Correct it, or empty the cell."
    if re.fullmatch(r"[-+]?\d[\d\s.,']*", str(cell)):
        hint = "Its mark may part thousands or decimals: write numbers with one decimal mark and no other."
    return f"{place}: column {column!r} holds {str(cell)[:60]!r}, which is not a number. {hint}"
