"""Arrow columns that hold JSON, as ``datasets`` makes of lists and records of mixed types."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any


def values_in(column: Any) -> list[Any]:
    """Unlike the decoding of ``datasets``, it opens no image beside the JSON."""
    values: list[Any] = column.to_pylist()
    if not _holds_json(column.type):
        return values
    try:
        return [_converted(value, column.type, json.loads) for value in values]
    except json.JSONDecodeError as error:
        raise ValueError(f"A JSON column holds {error.doc!r:.80}, which is not JSON: {error}.") from None


def array_of(values: list[Any], arrow_type: Any) -> Any:
    import pyarrow as pa

    if not _holds_json(arrow_type):
        return pa.array(values, arrow_type)
    texts = [_converted(value, arrow_type, json.dumps) for value in values]
    return pa.array(texts, _storage(arrow_type)).cast(arrow_type)


def empty_table(schema: Any) -> Any:
    """``schema.empty_table()`` fails on nested JSON."""
    import pyarrow as pa

    return pa.table([pa.nulls(0, field.type) for field in schema], schema=schema)


def _holds_json(arrow_type: Any) -> bool:
    return "extension<arrow.json>" in str(arrow_type)


def _converted(value: Any, arrow_type: Any, convert: Callable[[Any], Any]) -> Any:
    if value is None or not _holds_json(arrow_type):
        return value
    if hasattr(arrow_type, "fields"):
        return {each.name: _converted(value[each.name], each.type, convert) for each in arrow_type.fields}
    if hasattr(arrow_type, "value_type"):
        return [_converted(item, arrow_type.value_type, convert) for item in value]
    return convert(value)


def _storage(arrow_type: Any) -> Any:
    import pyarrow as pa

    if not _holds_json(arrow_type):
        return arrow_type
    if hasattr(arrow_type, "fields"):
        return pa.struct([each.with_type(_storage(each.type)) for each in arrow_type.fields])
    if hasattr(arrow_type, "value_type"):
        return pa.list_(_storage(arrow_type.value_type))
    return arrow_type.storage_type
