"""Grows a pandas ``DataFrame``. Cells that are not rewritten are taken from it, so they keep their types."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from datasets import Dataset, Features

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import METHOD, SOURCE
from hf_augment.core.json_columns import values_in
from hf_augment.core.rows import ArrowTable
from hf_augment.text.kernel import Mask
from hf_augment.workflows.digests import table_digest
from hf_augment.workflows.growing import grow
from hf_augment.workflows.plan import Outcome, Request

_ROW = "_frame_row"
_ROWS_STOOD_IN = 1000


def grow_frame(
    frame: pd.DataFrame, augmenters: list[Augmenter], request: Request
) -> tuple[pd.DataFrame, Outcome]:
    if frame.columns.has_duplicates:
        raise ValueError(
            f"Several columns are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename them."
        )
    if len(frame.columns) and not any(isinstance(name, str) for name in frame.columns):
        raise ValueError(
            f"The columns need names, such as 'text', and these are {list(frame.columns)!r:.80}."
        )
    annotations = [name for each in augmenters for name in (*each.tags, *each.spans, *each.reads)]
    needed = {*annotations, "label", "labels", *(each.label_column for each in augmenters)}
    spans = {name for each in augmenters for name in each.spans}
    names = [name for name in frame if isinstance(name, str)]
    seen = pa.table({name: _as_arrow(frame[name], name in needed, name in spans) for name in names})
    # Asked now, so that an error which lists the columns lists only the user's.
    outputs = augmenters[0].layout(ArrowTable(seen)).outputs
    seen = seen.append_column(_ROW, pa.array(np.arange(len(frame))))
    grown, outcome = grow(Dataset(seen, fingerprint=table_digest(seen)), augmenters, request, {})

    table = grown.with_format("arrow")[:]
    result = frame.take(table[_ROW].to_numpy())
    # An index of names or ids says which row a copy came from. Mere row numbers would only repeat.
    if frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index):
        result = result.reset_index(drop=True)
    is_copy = table[METHOD].is_valid().to_numpy(zero_copy_only=False)
    is_copy[: len(frame)] = False
    for name in dict.fromkeys([*outputs, *annotations, *table.column_names]):
        if name in (*outputs, *annotations) and name in frame and frame[name].notna().any():
            result[name] = _with_copies(result[name], is_copy, _as_pandas(table[name].filter(is_copy)))
        elif name in (*outputs, SOURCE, METHOD) or name not in seen.column_names:
            result[name] = _as_pandas(table[name]).array
    return result, outcome


def _as_arrow(column: pd.Series, is_needed: bool, holds_spans: bool) -> Any:
    try:
        is_binned = column.dtype == "category" and column.cat.categories.dtype == "interval"
        array = pa.array(column.cat.rename_categories(str) if is_binned else column, from_pandas=True)
        array = array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array
        Features.from_arrow_schema(pa.schema({"column": array.type}))
    except (ValueError, TypeError, NotImplementedError, OverflowError) as error:
        if holds_spans:  # Offsets may stand beside a label.
            return _as_json(column.tolist(), _plain)
        if is_needed:
            raise ValueError(f"The column {column.name!r} must hold values of one type: {error}") from None
        return _stand_in(column.tolist())
    return pa.nulls(len(column)) if array.null_count == len(array) > 0 else array


def _stand_in(cells: list[Any]) -> Any:
    """Enough of a column of mixed values to find the text in it, or to see that it would go stale."""
    has_text = any(isinstance(cell, str) for cell in cells)
    if any(isinstance(cell, list | tuple if has_text else list | tuple | dict) for cell in cells):
        head = [cell if row < _ROWS_STOOD_IN else None for row, cell in enumerate(cells)]
        return _as_json(head, lambda value: value.item() if isinstance(value, np.number) else None)
    if has_text:
        return pa.array([cell if isinstance(cell, str) else None for cell in cells], pa.string())
    return pa.nulls(len(cells), pa.bool_())


def _as_json(cells: list[Any], convert: Callable[[Any], Any]) -> Any:
    """``convert`` is given what JSON has no form for."""
    texts = [
        None
        if pd.api.types.is_scalar(cell) and pd.isna(cell)
        else json.dumps(cell, skipkeys=True, default=convert)
        for cell in cells
    ]
    return pa.array(texts, pa.string()).cast(pa.json_())


def _plain(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise ValueError(f"Spans of mixed types may hold only numbers and strings, not {value!r:.80}.")
    return value.tolist()


def _as_pandas(values: pa.ChunkedArray) -> pd.Series:
    is_nested = pa.types.is_nested(values.type) or values.type == pa.json_()
    return pd.Series(values_in(values), dtype=object) if is_nested else values.to_pandas()


def _with_copies(column: pd.Series, is_copy: Mask, new: pd.Series) -> Any:
    cells = column.to_numpy(object, copy=True)
    cells[is_copy] = new.to_numpy(object)
    return pd.Series(cells, column.index, object if column.dtype == "category" else column.dtype)
