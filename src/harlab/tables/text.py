"""Delimited text, parsed by Arrow a few megabytes at a time."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO

import pyarrow as pa
import pyarrow.csv as arrow_csv

from harlab.errors import DataError
from harlab.tables.cells import decimal_mark, trimmed
from harlab.tables.layout import GLANCE, Layout, find_layout, plain_layout
from harlab.tables.table import Chunk, Table
from harlab.tables.threads import ahead

MAX_LINE_BYTES = 1 << 16
MAX_COLUMNS = 2000
MAX_BYTES = 1 << 36  # of one file, unpacked
MAX_WHOLE_BYTES = 1 << 31  # of one that is not read in chunks
CHUNK_BYTES = 1 << 22
_THREAD_BYTES = 1 << 19
_CHUNKS_AHEAD = 4
_HEAD_LINES = 300

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True, eq=False)
class TextTable(Table):
    layout: Layout
    opener: Opener
    offset: int  # bytes before the first row of data

    @classmethod
    def open(cls, name: str, opener: Opener) -> "TextTable":
        for count, size, find in ((GLANCE, 1 << 13, plain_layout), (_HEAD_LINES, 1 << 20, find_layout)):
            raw = _head(name, opener, size, count)
            lines = [line.decode("utf-8", "replace").strip("\ufeff\r\n").replace("\0", "") for line in raw]
            if layout := find(lines):
                break
        assert layout is not None
        if any("\ufffd" in line for line in (*lines[:1], *layout.header, *lines[layout.skip :])):
            raise _not_utf8(name)
        if not layout.width:
            raise DataError(f"{name} is empty. Export it again, or leave it out.")
        if layout.width > MAX_COLUMNS:
            raise DataError(f"{name} has {layout.width} columns; the limit is {MAX_COLUMNS}.")
        columns = layout.header or tuple(str(at + 1) for at in range(layout.width))
        preamble, offset = "\n".join(lines[: layout.preamble]), sum(map(len, raw[: layout.skip]))
        return cls(
            name, columns, bool(layout.header), layout.units, preamble, layout.sample, layout, opener, offset
        )

    def chunks(self, numbers: Sequence[int], texts: Sequence[int] = ()) -> Iterator[Chunk]:
        chunks = self._chunks(numbers, texts)
        yield from islice(chunks, 2)
        if third := next(chunks, None):  # Most files have none, and are not worth a thread.
            yield from ahead(chain([third], chunks), _CHUNKS_AHEAD)

    def _chunks(self, numbers: Sequence[int], texts: Sequence[int]) -> Iterator[Chunk]:
        first = self.layout.skip + 1
        types = dict.fromkeys(numbers, pa.float64()) | dict.fromkeys(texts, pa.string())
        for block in self._blocks(MAX_BYTES):
            columns, cut = self.parse(block, types, first)
            floats = [self._number_column(columns[at], at, first) for at in numbers]
            yield Chunk(first, floats, [columns[at] for at in texts], cut)
            first += len(next(iter(columns.values())))

    def _number_column(self, column: pa.Array, at: int, first: int) -> pa.Array:
        mark = "."
        if column.type == pa.string():
            mark = decimal_mark(trimmed(column), self.layout.separator, self.layout.decimal)
        return self._floats(column, at, first, mark)

    def body(self) -> bytes:
        return b"".join(self._blocks(MAX_WHOLE_BYTES))

    def _blocks(self, limit: int) -> Iterator[bytes]:
        """Whole lines. Only the last block may lack its line end."""
        with self.opener() as file:
            file.read(self.offset)
            rest, size = b"", 0
            while fresh := file.read(CHUNK_BYTES):
                size += len(fresh)
                if size > limit:
                    raise DataError(f"{self.name} unpacks to over {limit >> 30} GB. Split it.")
                end = (fresh.rfind(b"\n") if len(fresh) == CHUNK_BYTES else len(fresh) - 1) + 1
                end = end or fresh.rfind(b"\r", 0, -1) + 1
                if not end:
                    raise _long_line(self.name)
                yield self._tidy(b"".join((rest, memoryview(fresh)[:end])) if rest else fresh[:end])
                rest = fresh[end:]
            if rest:
                yield self._tidy(rest)

    def _tidy(self, block: bytes) -> bytes:
        if self.layout.terminated:
            block = block.replace(b";\r", b"\r").replace(b";\n", b"\n").removesuffix(b";")
        if self.layout.separator == " " and any(
            run in block for run in (b"  ", b" \n", b" \r", b"\n ", b"\t")
        ):
            block = b"".join(b" ".join(line.split()) + b"\n" for line in block.splitlines())
        return block

    def parse(
        self, block: bytes, types: dict[int, pa.DataType], first: int
    ) -> tuple[dict[int, pa.Array], bool]:
        """Columns by position, and whether the last line was cut. Untidy rows come back as text."""
        layout = self.layout
        quoted = b'"' in block
        if not (layout.separator == "," == layout.decimal or (quoted and b' "' in block)):
            try:
                table = arrow_csv.read_csv(
                    pa.BufferReader(block),
                    arrow_csv.ReadOptions(
                        column_names=[str(at) for at in range(layout.width)],
                        use_threads=len(block) > _THREAD_BYTES,
                        block_size=_THREAD_BYTES,
                    ),
                    arrow_csv.ParseOptions(
                        delimiter=layout.separator, ignore_empty_lines=False, newlines_in_values=quoted
                    ),
                    arrow_csv.ConvertOptions(
                        column_types={str(at): kind for at, kind in types.items()},
                        include_columns=[str(at) for at in types],
                        decimal_point=layout.decimal or ".",
                    ),
                )
                return {at: _whole(table[str(at)]) for at in types}, False
            except pa.ArrowInvalid:
                pass  # Rows of unequal length, or text among numbers: Arrow cannot say where.
        rows, cut = self._ragged(block, first)
        return {
            at: pa.array([row[at] if at < len(row) else "" for row in rows], pa.string()) for at in types
        }, cut

    def _ragged(self, block: bytes, first: int) -> tuple[list[list[str]], bool]:
        width = self.layout.width
        try:
            lines = io.StringIO(block.decode("utf-8"), newline="")
            rows = list(csv.reader(lines, delimiter=self.layout.separator, skipinitialspace=True))
        except UnicodeDecodeError as error:
            raise _not_utf8(self.name) from error
        except csv.Error as error:
            raise DataError(f"{self.name}: a quote is left open, or a line is too long ({error}).") from error
        rows = [[] if row == ["```"] else row for row in rows]  # the end of a table pasted from Markdown
        for number, row in enumerate(rows, first):
            if len(row) > width and "".join(row[width:]).strip():
                raise DataError(
                    f"{self.name}, row {number}: {len(row)} cells where the table has {width} columns. "
                    f"Look for a stray {self.layout.separator!r} or a decimal comma, or complete the header."
                )
        usual = min(map(len, self.sample[:-1]), default=0)
        cut = bool(rows and "".join(rows[-1]).strip()) and not block.endswith((b"\n", b"\r"))
        cut = cut and (len(rows[-1]) < usual or re.fullmatch(r"[-+]|.*\d[eE][-+]?", rows[-1][-1]) is not None)
        return (rows[:-1] if cut else rows), cut


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _head(name: str, opener: Opener, size: int, count: int) -> list[bytes]:
    """Up to `count` whole lines of the first `size` bytes, with their ends."""
    with opener() as file:
        head = file.read(size)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _not_utf8(name)
    lines = head.splitlines(keepends=True)
    if max(map(len, lines), default=0) > MAX_LINE_BYTES:
        raise _long_line(name)
    return (lines[:-1] if len(head) == size else lines)[:count]


def _not_utf8(name: str) -> DataError:
    return DataError(
        f"{name} is not UTF-8 text. Export it as CSV (in a spreadsheet: 'CSV UTF-8'), Parquet or xlsx."
    )


def _long_line(name: str) -> DataError:
    return DataError(
        f"{name} has a line of over {MAX_LINE_BYTES >> 10} KB. Export it as a table, a row a line."
    )
