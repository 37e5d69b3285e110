"""Reads and writes Arrow's columns, with no Python object for each row where that can be avoided."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hf_augment.core.json_columns import values_in
from hf_augment.core.stale import ROWS_LOOKED_AT, head_rows
from hf_augment.text.texts import Texts

_HEAD_BYTES = 1 << 17


def arrow_column(texts: Texts) -> Any:
    import pyarrow as pa

    data = pa.py_buffer(texts.data)
    # A user's function may have given half an emoji. The bytes are checked as one text, which is quicker.
    ends = pa.py_buffer(texts.offsets[[0, -1]])
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, ends, data]).validate(full=True)
    except pa.ArrowInvalid:
        broken = next(text for text in texts if text.encode(errors="replace").decode() != text)
        raise ValueError(f"A new text holds half of a character: {broken!r:.200}.") from None
    kind, width = (pa.string(), np.int32) if len(data) < 2**31 else (pa.large_string(), np.int64)
    return pa.Array.from_buffers(kind, len(texts), [None, pa.py_buffer(texts.offsets.astype(width)), data])


def rows_within(table: Any, size: int) -> int:
    """How many rows of the usual length fit in that many bytes; at least one."""
    return max(1, size * len(table) // max(1, int(table.nbytes)))


def vector_column(vectors: Any) -> Any:
    import pyarrow as pa

    return pa.ListArray.from_arrays(np.arange(len(vectors) + 1) * vectors.shape[1], vectors.ravel())


@functools.lru_cache(maxsize=16)
def features_of(schema: bytes) -> Mapping[str, Any]:
    import pyarrow as pa
    from datasets import Features

    whole = pa.ipc.read_schema(pa.py_buffer(schema))
    # One call for all the columns, since each call reads the metadata of them all.
    known = pa.schema([field for field in whole if has_feature(field.type)], whole.metadata)
    return {**dict.fromkeys(whole.names), **Features.from_arrow_schema(known)}


def has_feature(arrow_type: Any) -> bool:
    """Whether ``datasets`` knows the type. It does not know Ray's tensors or Spark's maps."""
    import pyarrow as pa
    from datasets import Features

    try:
        Features.from_arrow_schema(pa.schema({"column": arrow_type}))
    except (ValueError, NotImplementedError):
        return False
    return True


def arrow_head(column: Any) -> list[Any]:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return values_in(column[: head_rows(pc.list_value_length(column).fill_null(0).to_numpy())])
    # A record may hold images or sound.
    return values_in(column[: min(ROWS_LOOKED_AT, rows_within(column, _HEAD_BYTES))])


def arrow_texts(column: Any) -> tuple[Texts, Sequence[int]]:
    """Reads the bytes as they lie, with no Python string for each row."""
    import pyarrow as pa

    chunks = getattr(column, "chunks", [column])
    if len(chunks) == 1 and column.type == pa.string():
        strings, width = chunks[0], "i4"
    else:
        strings, width = pa.chunked_array(chunks, column.type).cast(pa.large_string()).combine_chunks(), "i8"
    nulls = np.flatnonzero(strings.is_null()).tolist() if strings.null_count else []
    if nulls:
        strings = strings.fill_null("")
    if not len(strings):
        return Texts.blank(0), nulls
    _, offsets_buffer, data_buffer = strings.buffers()
    offsets = np.frombuffer(offsets_buffer, width)[strings.offset :][: len(strings) + 1].astype(np.int64)
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return Texts(data.copy(), offsets - offsets[0]), nulls
