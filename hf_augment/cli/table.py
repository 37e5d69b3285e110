"""A user's file in memory, with every cell exactly as the file had it."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pyarrow as pa

# Python values from a text format, or Arrow data from Parquet.
Column: TypeAlias = "list[Any] | pa.ChunkedArray"

# A key that a JSON object lacks, which is not the same as a null.
ABSENT: Any = object()


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about the input. `None` leaves the matter to the reader."""

    text_columns: tuple[str, ...] = ("text",)
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None


@dataclass(frozen=True)
class Table:
    """The columns, and what it takes to write them again in the input's own style."""

    columns: dict[str, Column]
    all_text: bool = False  # True for CSV, where a number is text too
    encoding: str = "utf-8"
    delimiter: str = ","
    schema: pa.Schema = field(default_factory=lambda: pa.schema([]))

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))


def plain_name(name: str) -> str:
    """The form in which ` Text ` and `text` are one name."""
    return name.strip().casefold()


def values_of(column: Column) -> list[Any]:
    return column if isinstance(column, list) else column.to_pylist()


def is_null(value: Any) -> bool:
    return value is None or value is ABSENT


def to_arrow(column: Column) -> pa.ChunkedArray | None:
    """The column as Arrow data, or `None` if no one Arrow type holds its values."""
    if not isinstance(column, list):
        return column
    try:
        array = pa.array([None if value is ABSENT else value for value in column])
    except (pa.ArrowException, OverflowError, UnicodeEncodeError):
        return None
    # Among floats, Arrow takes `true` for 1.0.
    if "double" in str(array.type) and _booleans(column) != _booleans(array.to_pylist()):
        return None
    return pa.chunked_array([array])


def _booleans(value: Any) -> int:
    if isinstance(value, list | dict):
        return sum(map(_booleans, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bool)
