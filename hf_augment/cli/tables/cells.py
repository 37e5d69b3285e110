"""The cells of JSON and xlsx, where one column may hold any mix of types. Each is its text and its kind."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_augment.cli.tables.formats.json_text import SpelledFloat, as_text, from_json, quoted, to_json

MIXED = pa.struct({"cell_text": pa.string(), "cell_kind": pa.int8()})
NUMBER = r"^[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?%?$"
# A key that a JSON object lacks, which is not the same as a null.
ABSENT: Any = object()
# Arrow gives every row a field for each key of any row, so keys that are data would fill the memory.
_MOST_SPARSE_KEYS = 100


class CellError(str):
    """A spreadsheet's ``#N/A`` and the like."""


class Kind(IntEnum):
    TEXT, ABSENT, NULL, INTEGER, FLOAT, BOOLEAN, NESTED, DATE, DATETIME, TIME, DURATION, ERROR = range(12)
    ESCAPED = 12  # text with half an emoji, which has no UTF-8 form and is held as JSON spells it


_KINDS: dict[type, Kind] = {
    str: Kind.TEXT,
    object: Kind.ABSENT,
    type(None): Kind.NULL,
    int: Kind.INTEGER,
    float: Kind.FLOAT,
    SpelledFloat: Kind.FLOAT,
    bool: Kind.BOOLEAN,
    date: Kind.DATE,
    datetime: Kind.DATETIME,
    time: Kind.TIME,
    timedelta: Kind.DURATION,
    CellError: Kind.ERROR,
}
_PARSERS: dict[int, Callable[[Any], Any]] = {
    Kind.TEXT: str,
    Kind.DATE: date.fromisoformat,
    Kind.DATETIME: datetime.fromisoformat,
    Kind.TIME: time.fromisoformat,
    Kind.DURATION: lambda text: timedelta(seconds=float(text[2:-1])),
    Kind.ERROR: CellError,
    Kind.ESCAPED: lambda text: from_json(f'"{text}"'),
}
_SPELLERS: dict[int, Callable[[Any], str | None]] = {
    **dict.fromkeys((Kind.INTEGER, Kind.FLOAT, Kind.BOOLEAN, Kind.NESTED), str),
    Kind.ABSENT: lambda _: None,
    Kind.NULL: to_json,
    Kind.ESCAPED: '"{}"'.format,
}
_TYPES = [
    (set(), pa.null()),
    ({Kind.TEXT, Kind.ERROR}, pa.string()),
    ({Kind.INTEGER}, pa.int64()),
    ({Kind.INTEGER, Kind.FLOAT}, pa.float64()),
    ({Kind.BOOLEAN}, pa.bool_()),
    ({Kind.DATE}, pa.date32()),
    ({Kind.DATE, Kind.DATETIME}, pa.timestamp("us")),
    ({Kind.TIME}, pa.time64("us")),
    ({Kind.DURATION}, pa.duration("us")),
]


def kind_of(value: Any) -> Kind:
    return _KINDS.get(type(value), Kind.NESTED)


def mixed(values: Sequence[Any]) -> pa.Array:
    if set(map(type, values)) == {str}:
        texts, kinds = list(values), bytearray(len(values))
    else:
        texts = [None if value is None or value is ABSENT else as_text(value) for value in values]
        kinds = bytearray(map(kind_of, values))
    try:
        array = pa.array(texts, pa.string())
    except UnicodeEncodeError:
        for row, text in enumerate(texts):
            if text and _escaped(text) != text:
                if kinds[row] == Kind.TEXT:
                    text, kinds[row] = quoted(text)[1:-1], Kind.ESCAPED
                texts[row] = _escaped(text)
        array = pa.array(texts, pa.string())
    return pa.StructArray.from_arrays([array, pa.array(np.frombuffer(kinds, np.int8))], fields=list(MIXED))


def _escaped(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def is_mixed(column: Any) -> bool:
    return column.type == MIXED


def is_text(column: Any) -> bool:
    return column.type in (pa.string(), pa.large_string(), pa.string_view())


def kinds_of(column: Any) -> Any:
    return pc.struct_field(column, "cell_kind")


def kinds_in(column: Any) -> set[int]:
    return set(pc.unique(kinds_of(column)).to_pylist()) - {Kind.ABSENT, Kind.NULL}


def holds_text(column: Any) -> bool:
    if is_mixed(column):
        return bool(kinds_in(column) & {Kind.TEXT, Kind.ESCAPED})
    return is_text(plain(column[:0]))


def plain(column: Any) -> Any:
    """Without the encodings that most of Arrow's functions do not take."""
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    return column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column


def texts_of(column: Any) -> Any:
    """Each cell as CSV holds it, or a null."""
    if is_mixed(column := plain(column)):
        return pc.struct_field(column, "cell_text")
    if is_text(column) or pa.types.is_integer(column.type):
        return column.cast(pa.string())
    if pa.types.is_float32(column.type):  # Widened as it is, 0.1 would be 0.10000000149011612.
        column = column.cast(pa.string()).cast(pa.float64())
    return pa.array([None if value is None else as_text(value) for value in column.to_pylist()], pa.string())


def values_of(column: Any) -> list[Any]:
    if not is_mixed(column):
        return column.to_pylist()
    cells = zip(texts_of(column).to_pylist(), kinds_of(column).to_pylist(), strict=True)
    return [None if text is None else _PARSERS.get(kind, from_json)(text) for text, kind in cells]


def json_of(column: Any) -> list[str | None]:
    """Each cell as JSON, or None where the key is absent."""
    if is_mixed(column):
        cells = zip(texts_of(column).to_pylist(), kinds_of(column).to_pylist(), strict=True)
        return [_SPELLERS.get(kind, quoted)(text) for text, kind in cells]
    if is_text(column):
        return ["null" if text is None else quoted(text) for text in plain(column).to_pylist()]
    if pa.types.is_integer(column.type):
        return texts_of(column).fill_null("null").to_pylist()
    return list(map(to_json, column.to_pylist()))


def arrow_type(column: pa.ChunkedArray) -> pa.DataType | None:
    """The one Arrow type that holds all of the column's values, if there is one."""
    if not is_mixed(column):
        return column.type
    kinds = kinds_in(column)
    if kinds == {Kind.NESTED}:
        return nested_type(map(values_of, column.chunks))
    found = next((arrow for allowed, arrow in _TYPES if kinds <= allowed), None)
    try:
        for chunk in column.chunks if found and Kind.INTEGER in kinds else ():
            texts_of(chunk).filter(pc.equal(kinds_of(chunk), Kind.INTEGER)).cast(pa.int64()).cast(found)
    except pa.ArrowInvalid:  # an integer that the type would round
        return None
    return found


def nested_type(chunks: Iterable[list[Any]]) -> pa.DataType | None:
    schema, widest = pa.schema({"values": pa.null()}), 0
    keys: set[str] = set()
    try:
        for values in chunks:
            objects = [value for value in values if isinstance(value, dict)]
            keys.update(*objects)
            widest = max(widest, *map(len, objects), 0)
            if len(keys) > widest + _MOST_SPARSE_KEYS:
                return None
            array = pa.array(values)
            # Among floats, Arrow takes `true` for 1.0.
            has_floats = "double" in str(array.type)
            if has_floats and (booleans := _booleans(values)) and booleans != _booleans(array.to_pylist()):
                return None
            found = pa.schema({"values": array.type})
            schema = pa.unify_schemas([schema, found], promote_options="permissive")
    except (pa.ArrowException, OverflowError, UnicodeEncodeError, RecursionError):
        return None
    return schema.field(0).type


def _booleans(value: Any) -> int:
    if isinstance(value, list | dict):
        return sum(map(_booleans, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bool)


def to_arrow(column: Any, arrow: pa.DataType) -> Any:
    """Some of a column's cells, in the type that ``arrow_type`` found for all of them."""
    if not is_mixed(column):
        return column
    if arrow in (pa.string(), pa.int64(), pa.float64(), pa.bool_(), pa.timestamp("us")):
        return texts_of(column).cast(arrow)
    return pa.array(values_of(column), arrow)
