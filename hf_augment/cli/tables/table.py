"""A user's rows, with every cell exactly as the input had it. A large table is mapped from disk."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_augment.cli.tables import cells
from hf_augment.cli.tables.places import Hub

# How much is held in memory at a time.
CHUNK_ROWS = 32_768
CHUNK_BYTES = 8 * 2**20
LONGEST_ROW = 10_000_000


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about the input. `None` leaves the matter to the reader."""

    text_columns: tuple[str, ...] = ("text",)
    input_format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    split: str | None = None
    subset: str | None = None


@dataclass(frozen=True)
class Table:
    """The columns, and what it takes to write them again in the input's own style."""

    columns: dict[str, Any]  # Arrow's chunked arrays; a list of Python values becomes one
    format: str | None = None  # None for a dataset
    all_text: bool = False  # True where a number or a list may be spelled as text, as in CSV
    encoding: str = "utf-8"
    delimiter: str = ","
    schema: pa.Schema = field(default_factory=lambda: pa.schema([]))
    sheet: str | None = None
    number_formats: dict[tuple[str, int], str] = field(default_factory=dict)  # by column and kind of cell
    description: str = ""  # a dataset's, which holds its recipes
    info: Any = None  # the rest of a dataset's `DatasetInfo`
    split: str | None = None
    array: str | None = None  # the key of a JSON document's rows, if `--split` named it
    origin: Hub | None = None
    texts: tuple[str, ...] = ()  # the columns that hold the new texts, once that is known

    def __post_init__(self) -> None:
        for name, column in self.columns.items():
            if isinstance(column, list):
                self.columns[name] = pa.chunked_array([cells.mixed(column)])

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @cached_property
    def _arrow_types(self) -> dict[str, pa.DataType | None]:
        # A spreadsheet makes a number of any text that looks like one, so a mix there is text.
        mix = pa.string() if self.all_text else None
        found = {name: cells.arrow_type(column) for name, column in self.columns.items()}
        return {name: mix if arrow is None else arrow for name, arrow in found.items()}

    def typed(self, chunk: pa.Table) -> pa.Table:
        """Rows that came from this table, with one Arrow type for each column, and the input's metadata."""
        known, fields, arrays = {each.name: each for each in self.schema}, [], []
        for name, column in zip(chunk.column_names, chunk.columns, strict=True):
            if (arrow := self._arrow_types[name] if cells.is_mixed(column) else column.type) is None:
                raise ValueError(f"No one type holds all values of column {name!r}; write to a .jsonl file.")
            fields.append(known.get(name, pa.field(name, arrow)).with_type(arrow))
            arrays.append(cells.to_arrow(column, arrow))
        return pa.table(arrays, schema=pa.schema(fields, self.schema.metadata))


def plain_name(name: str) -> str:
    """The form in which ` Text ` and `text` are one name."""
    return name.strip().casefold()


def chosen_split(splits: Collection[str], wanted: str | None, source: object) -> str:
    name = wanted or (next(iter(splits)) if len(splits) == 1 else "train")
    if name not in splits:
        raise ValueError(f"{source} has no split {name!r}. Choose from {list(splits)} with --split.")
    return name


def too_long(place: str) -> ValueError:
    return ValueError(f"{place}: a row has more than {LONGEST_ROW:,} characters; split it into shorter rows.")


def check_row_sizes(table: pa.Table, place: object) -> None:
    """For rows that were not read as lines. Only text counts, so that images and sound may come along."""
    if table.get_total_buffer_size() <= LONGEST_ROW:
        return
    for chunk in chunks_of(table):
        texts = [cells.texts_of(column) for column in chunk.columns if cells.holds_text(column)]
        if np.max(sum(pc.utf8_length(each).fill_null(0).to_numpy() for each in texts)) > LONGEST_ROW:
            raise too_long(str(place))


def chunks_of(table: pa.Table) -> Iterator[pa.Table]:
    for start in range(0, len(table), CHUNK_ROWS):
        yield from _halved(table.slice(start, CHUNK_ROWS))


def _halved(chunk: pa.Table) -> Iterator[pa.Table]:
    # A slice of these types counts the whole of what it points into.
    is_shared = (pa.types.is_dictionary, pa.types.is_string_view, pa.types.is_binary_view)
    size = sum(column.nbytes for column in chunk.columns if not any(has(column.type) for has in is_shared))
    if size <= CHUNK_BYTES or len(chunk) == 1:
        yield chunk
    else:
        yield from _halved(chunk.slice(0, len(chunk) // 2))
        yield from _halved(chunk.slice(len(chunk) // 2))


class RowPicker:
    """Takes rows batch by batch. Arrow's own ``take`` would first join each column in memory."""

    def __init__(self, table: pa.Table) -> None:
        self._batches = [batch for batch in table.to_batches() if len(batch)]
        self._starts = np.cumsum([0, *map(len, self._batches)])

    def take(self, rows: np.ndarray) -> pa.Table:
        owners = np.searchsorted(self._starts, rows, side="right") - 1
        cuts = [0, *np.flatnonzero(np.diff(owners)) + 1]
        runs = zip(owners[cuts], np.split(rows - self._starts[owners], cuts[1:]), strict=True)
        return pa.Table.from_batches([_taken(self._batches[owner], pa.array(run)) for owner, run in runs])


def _taken(batch: pa.RecordBatch, rows: pa.Array) -> pa.RecordBatch:
    def take(column: pa.Array) -> pa.Array:
        if pa.types.is_string_view(column.type):  # Arrow has no `take` for this type.
            return cells.plain(column).take(rows).cast(column.type)
        return column.take(rows)

    return pa.RecordBatch.from_arrays(list(map(take, batch.columns)), schema=batch.schema)
