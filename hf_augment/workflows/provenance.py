"""The columns that say where each row came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset, Features, concatenate_datasets

from hf_augment.core.arrow_columns import rows_within
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import METHOD, SOURCE
from hf_augment.core.rows import ArrowTable
from hf_augment.text.kernel import Ints, Mask
from hf_augment.workflows.census import gathered, stretches
from hf_augment.workflows.digests import table_digest

_BATCH_ROWS, _BATCH_BYTES = 1 << 14, 1 << 22


def tables(dataset: Dataset) -> Iterator[pa.Table]:
    rows, size = dataset.with_format("arrow"), min(_BATCH_ROWS, rows_within(dataset.data.table, _BATCH_BYTES))
    return (rows[start : start + size] for start in range(0, len(rows), size))


def column(dataset: Dataset, name: str) -> pa.ChunkedArray:
    return dataset.with_format("arrow")[name]


def hashes(dataset: Dataset, augmenter: Augmenter, columns: Sequence[str]) -> Ints:
    """Of those columns' texts, comparable with ``augmenter.rows_seen()``."""
    return np.concatenate([np.empty(0, np.int64), *hashes_by_batch(dataset, augmenter, columns)])


def hashes_by_batch(dataset: Dataset, augmenter: Augmenter, columns: Sequence[str]) -> Iterator[Ints]:
    reader = augmenter.with_settings(column=columns, output_column=None)
    return (reader.read(ArrowTable(table), refuse_stale=False).hashes for table in tables(dataset))


def has_provenance(dataset: Dataset) -> bool:
    present = [name for name in (SOURCE, METHOD) if name in dataset.column_names]
    if len(present) == 1:
        raise ValueError(
            f"The data has {present[0]!r} alone, so its copies cannot be told from their originals. "
            f"Keep both {SOURCE!r} and {METHOD!r}, or neither."
        )
    return bool(present)


def sources_and_originals(dataset: Dataset) -> tuple[Ints, Mask]:
    """Each row's ``aug_source``, and whether it is an original."""
    if not has_provenance(dataset):
        return np.arange(len(dataset)), np.ones(len(dataset), bool)
    sources = column(dataset, SOURCE)
    if sources.null_count:
        raise ValueError(
            f"{sources.null_count} rows have no {SOURCE!r}. Join datasets before you augment them."
        )
    # A null comes back from a CSV file as an empty string.
    methods = column(dataset, METHOD).cast(pa.string()).fill_null("")
    return sources.cast(pa.int64()).to_numpy(), np.asarray(pc.equal(methods, ""), bool)


def without_copies(dataset: Dataset) -> Dataset:
    return dataset.select(np.flatnonzero(sources_and_originals(dataset)[1]), keep_in_memory=True)


def with_columns(dataset: Dataset, columns: dict[str, Any]) -> Dataset:
    """Adds columns, or replaces them, with no copy of the others and no change to their features."""
    if not columns:
        return dataset
    order = list(dict.fromkeys([*dataset.column_names, *columns]))
    table = pa.table(columns)
    added = Dataset(table, fingerprint=table_digest(table))
    if not len(dataset):  # `concatenate_datasets` passes over empty ones.
        features = Features({**dataset.features, **added.features})
        return Dataset.from_dict({name: [] for name in features}, features, split=dataset.split)
    # Each step of `datasets` costs milliseconds, which is more than the edits of a small dataset.
    if replaced := [name for name in columns if name in dataset.column_names]:
        dataset = dataset.remove_columns(replaced)
    joined = concatenate_datasets([dataset, added], axis=1, split=dataset.split)
    return joined.select_columns(order) if replaced else joined


def with_provenance(dataset: Dataset, start: int = 0) -> Dataset:
    """Rows that have no numbers yet get theirs from ``start``."""
    if has_provenance(dataset):
        sources, is_original = sources_and_originals(dataset)
        methods = pc.if_else(
            is_original, pa.scalar(None, pa.string()), column(dataset, METHOD).cast(pa.string())
        )
    else:
        parts = list(stretches(len(dataset)))
        sources = gathered(len(dataset), (np.arange(part.start, part.stop) + start for part in parts))
        nulls = pa.nulls(parts[0].stop if parts else 0, pa.string())
        methods = pa.chunked_array([nulls[: part.stop - part.start] for part in parts], pa.string())
    return with_columns(dataset, {SOURCE: pa.array(sources, pa.int64()), METHOD: methods})
