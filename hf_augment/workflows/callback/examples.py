"""Training rows as a data loader holds them: a mapping for each, of lists, arrays or tensors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import torch

from hf_augment.core.rows import Dictionary

Row = dict[str, Any]
Columns = dict[str, list[Any]]

IDS, MASK = "input_ids", "attention_mask"


def fetch(dataset: Any, indices: list[int]) -> list[Row]:
    if indices and hasattr(dataset, "__getitems__"):
        return list(dataset.__getitems__(indices))
    return [dataset[index] for index in indices]


def columns_of(rows: Sequence[Row], names: Iterable[str]) -> Columns:
    """In plain Python values."""
    batch = Dictionary({name: [row.get(name) for row in rows] for name in names}, is_batch=True)
    return {name: batch.values(name) for name in batch.kinds()}


def rows_of(columns: Mapping[str, Any]) -> list[Row]:
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def take(columns: Columns, places: Sequence[int]) -> Columns:
    return {name: [values[place] for place in places] for name, values in columns.items()}


def plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def like(old: Any, new: Any) -> Any:
    """``new`` as the kind of array that ``old`` is, since a collator may stack the two."""
    if isinstance(old, torch.Tensor):
        return torch.as_tensor(new, dtype=old.dtype)
    if isinstance(old, np.ndarray) and np.issubdtype(old.dtype, np.number):
        return np.asarray(new, old.dtype)
    return plain(new)


def unpadded(row: Row, name: str) -> Any:
    """A column's value, less its padding if it has an entry for each token."""
    value, mask = plain(row[name]), plain(row.get(MASK, ()))
    if isinstance(value, list) and len(value) == len(mask) and 0 in mask:
        return list(compress(value, mask))
    return value


def differs(old: Row, new: Row, name: str) -> bool:
    """Beyond padding, and beyond the rounding of floats that were stored."""
    if plain(old[name]) == plain(new[name]):
        return False
    return not _is_same(unpadded(old, name), unpadded(new, name))


def _is_same(old: Any, new: Any) -> bool:
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and (old == new or all(map(_is_same, old, new)))
    if isinstance(old, float) and isinstance(new, float):
        return bool(np.isclose(old, new, rtol=1e-6, equal_nan=True))
    return bool(plain(old) == plain(new))
