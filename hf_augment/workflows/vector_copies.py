"""New rows that differ from their sources in an embedding alone."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from datasets import Dataset

from hf_augment.core.arrow_columns import vector_column
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import METHOD
from hf_augment.core.keys import row_keys
from hf_augment.core.rows import ArrowTable
from hf_augment.core.vectors import VectorAugmenter
from hf_augment.models.embedder import Vectors
from hf_augment.text.hashing import occurrences
from hf_augment.text.kernel import Ints
from hf_augment.workflows import provenance
from hf_augment.workflows.copies import ORIGIN, PATIENCE
from hf_augment.workflows.plan import Plan

_ROUNDING = 1e-5


def only_vector_augmenter(augmenters: Sequence[Augmenter]) -> VectorAugmenter | None:
    first, *others = augmenters
    for augmenter in augmenters if others else ():
        augmenter.require_texts("Taking turns with other augmenters")
    return first if isinstance(first, VectorAugmenter) else None


def embedded(data: Dataset, augmenter: VectorAugmenter) -> Dataset:
    if augmenter.embedding_column in data.column_names:
        raise ValueError(
            f"The data has a column {augmenter.embedding_column!r}, which {augmenter.name} would overwrite. "
            "Remove it, or set embedding_column=. For ready vectors, use fit_resample."
        )
    tables = provenance.tables(data) if len(data) else [data.with_format("arrow")[:0]]
    vectors = pa.chunked_array([vector_column(augmenter.embeddings(table)) for table in tables])
    return provenance.with_columns(data, {augmenter.embedding_column: vectors})


def vectors_of(column: pa.ChunkedArray) -> Vectors:
    vectors: Vectors = column.combine_chunks().flatten().to_numpy().reshape(len(column), -1)
    return vectors


class VectorCopyMaker:
    """Like ``CopyMaker``, for rows that have their embeddings. No copy equals its source or a sibling."""

    def __init__(self, augmenter: VectorAugmenter, plan: Plan) -> None:
        self._augmenter, self._quotas, self._first_copies = augmenter, plan.quotas, plan.first_copies

    def __call__(self, table: pa.Table, start: int) -> pa.Table:
        augmenter, at = self._augmenter, np.arange(start, start + len(table))
        vectors = vectors_of(table[augmenter.embedding_column])
        hashes = augmenter.read(ArrowTable(table)).hashes
        wanted, copies = self._quotas[at] * vectors.any(1), self._first_copies[at] + augmenter.copy_number
        rows, new = np.arange(len(at)), vectors
        for _ in range(PATIENCE):
            if not len(asked := np.repeat(np.arange(len(at)), wanted)):
                break
            keys = row_keys(
                hashes[asked], augmenter.seed, augmenter.epoch, copies[asked] + occurrences(asked)
            )
            copies, chosen, known = copies + wanted, augmenter.chosen_rows(keys), len(rows)
            rows = np.concatenate([rows, asked[chosen]])
            new = np.concatenate([new, augmenter.vary(vectors, asked[chosen], keys[chosen])])
            if len(kept := _distinct(rows, new)) < len(rows):
                rows, new = rows[kept], new[kept]
            wanted = wanted - np.bincount(rows[known:], minlength=len(at))
        order = len(at) + np.argsort(rows[len(at) :], kind="stable")
        changes = {augmenter.embedding_column: new[order], METHOD: [augmenter.name] * len(order)}
        return (
            ArrowTable(table.take(rows[order]))
            .updated(changes)
            .append_column(ORIGIN, pa.array(at[rows[order]]))
        )


def _distinct(rows: Ints, vectors: Vectors) -> Ints:
    """The first of each source's vectors that are equal up to rounding, told by a few projections."""
    projections = vectors @ np.random.default_rng(0).standard_normal((vectors.shape[1], 4), np.float32)
    order = np.lexsort((projections[:, 0], rows))
    differs = (np.diff(rows[order]) > 0) | (abs(np.diff(projections[order], axis=0)).max(1) > _ROUNDING)
    return np.sort(np.minimum.reduceat(order, np.flatnonzero([True, *differs])))
