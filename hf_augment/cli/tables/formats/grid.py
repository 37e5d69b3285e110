"""What CSV, TSV and xlsx share: rows of cells under a header, which may have a title above it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hf_augment.cli.tables import cells, spool
from hf_augment.cli.tables.table import CHUNK_BYTES, CHUNK_ROWS, plain_name

HEAD_ROWS = 30
MOST_COLUMNS = 16_384
# What a cell costs in memory beside its text, in proportion.
CELL_BYTES = 8
_LONGEST_NAME = 40
_LABELS = ("label", "labels")


class Row(NamedTuple):
    line: int
    cells: list[str]
    end: int  # the line after its last

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    def names(self, wanted: Iterable[str]) -> int:
        return len(set(map(plain_name, wanted)) & set(map(plain_name, self.cells)))

    def has_number(self) -> bool:
        return any(re.match(cells.NUMBER, cell.strip()) for cell in self.cells)

    def could_be_names(self) -> bool:
        return not self.has_number() and max(map(len, self.cells)) <= _LONGEST_NAME


def header_line(head: list[Row], text_columns: Sequence[str], place: object) -> int:
    """The line of the column names among the first rows that are not empty, if that is evident."""
    first = head[0]

    def follows_gap(at: int) -> bool:
        return at < len(head) and head[at].line > head[at - 1].end

    def is_set_off(at: int) -> bool:
        """Some files have an empty line after every row, and some between groups of rows."""
        alike = sum(row.filled == head[at].filled > 1 for row in head[:at])
        return follows_gap(at) and not follows_gap(at + 1) and alike < 2

    def is_wider(at: int) -> bool:
        return not is_under_index(at) and all(row.filled < head[at].filled for row in head[:at])

    def is_under_index(at: int) -> bool:
        """pandas gives its index no name, so its header is narrower than its rows."""
        return not first.cells[0] and first.filled == len(head[at].cells) - 1 == len(first.cells) - 1

    for at, row in enumerate(head):
        if not row.names(text_columns):
            continue
        if not at or row.names([*text_columns, *_LABELS]) > 1 or is_wider(at):
            return row.line
        # The column's name may be a value too, as in a column of kinds: image, text, video.
        if (first.filled > 1 and first.names(_LABELS)) or (is_under_index(at) and row.has_number()):
            return first.line
        if is_set_off(at):
            return row.line
        raise ValueError(
            f"{place}, line {first.line}: this could be a title, with the column names on line {row.line}. "
            f"Say which line holds them: --header-line {first.line} or --header-line {row.line}"
        )
    widest = max(row.filled for row in head)
    for at, row in enumerate(head[1:-1], 1):
        if row.filled == widest and is_wider(at) and is_set_off(at) and row.could_be_names():
            return row.line
    is_lone_name = widest == 1 and len("".join(first.cells).split()) == 1
    if not any(first.cells[1:]) and not is_lone_name:
        raise ValueError(
            f"{place}, line {first.line}: {first.cells[0][:60]!r} could be a title or the only column's "
            "name. Give the line of the column names with --header-line."
        )
    if first.has_number():
        raise ValueError(
            f"{place}, line {first.line}: this looks like data. Put a line of column names above it, or "
            f"pass --header-line {first.line} if these are the names."
        )
    return first.line


def batched[T](sized: Iterable[tuple[T, int]]) -> Iterator[list[T]]:
    """Items with their sizes, as lists that fit in memory."""
    batch, total = [], 0
    for item, size in sized:
        batch.append(item)
        total += size
        if total >= CHUNK_BYTES or len(batch) == CHUNK_ROWS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def columns_of(
    header: Sequence[str],
    rows: Iterable[tuple[Sequence[Any], int]],
    to_array: Callable[[Any], pa.Array],
    path: Path,
) -> dict[str, pa.ChunkedArray]:
    """The rows are as wide as the header, and come with their sizes."""
    if len(header) > MOST_COLUMNS:
        raise ValueError(f"{path} has more than {MOST_COLUMNS:,} columns; check its delimiter and line ends.")
    numbers = list(map(str, range(len(header))))
    chunks = (pa.table(list(map(to_array, zip(*batch, strict=True))), numbers) for batch in batched(rows))
    # A delimiter at the end of each line makes a column with no name and no values.
    named = [
        (name, column)
        for name, column in zip(header, spool.columns_of(chunks).values(), strict=False)
        if name.strip() or pc.max(pc.binary_length(cells.texts_of(column))).as_py()
    ]
    if repeated := [name for name, count in Counter(name for name, _ in named).items() if count > 1]:
        raise ValueError(f"{path} has several columns named {repeated[0]!r}; give each its own name.")
    return dict(named)
