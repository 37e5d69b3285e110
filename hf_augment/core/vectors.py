"""The base class of an augmenter whose new rows are embeddings."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.batch import Batch
from hf_augment.core.columns import METHOD, Layout
from hf_augment.core.rows import Changes, Rows, is_dataset, view, whole
from hf_augment.models.embedder import Vectors
from hf_augment.text.kernel import Ints


class VectorAugmenter(Augmenter):
    """Leaves the text as it is, and writes a vector beside it. A row with no text gets zeros.

    Bare texts are answered with an array.

    Args:
        embedding_column: The column for the vectors.
    """

    gives = "vectors"
    # The encoder, which a learner on these vectors must share.
    model: Any

    def __init__(self, *, embedding_column: str = "embedding", **common: Any) -> None:
        if common.get("output_column") or len(check.strings("column", common.get("column"))) > 1:
            raise ValueError(
                f"{self.name} takes one text column and writes no text. embedding_column= names its output."
            )
        super().__init__(**common)
        if not isinstance(embedding_column, str) or not embedding_column:
            raise ValueError(f"embedding_column= must be one column's name, not {embedding_column!r}.")
        self.embedding_column = embedding_column

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> Vectors: ...

    @abstractmethod
    def vary(self, vectors: Vectors, rows: Ints, keys: Ints) -> Vectors:
        """A new vector for each key, made from ``vectors[rows]``."""

    def rewrite(self, batch: Batch) -> Sequence[str]:
        return batch.texts

    def layout(self, rows: Rows, *, refuse_stale: bool = True) -> Layout:
        layout = super().layout(rows, refuse_stale=False)
        if self.embedding_column in (*layout.texts, layout.label):
            raise ValueError(f"embedding_column= would overwrite the column {self.embedding_column!r}.")
        return layout

    def embed(self, data: Any) -> Any:
        """The texts' own embeddings, as test data needs: a column for rows or a dataset, else an array."""
        if is_dataset(data):
            return data.map(self.embed, batched=True)
        if data is None or isinstance(data, str):
            return self.embed([data])[0]
        rows = view(data, self._first_column, False)
        if {METHOD, self.embedding_column} <= rows.kinds().keys() and any(rows.values(METHOD)):
            raise ValueError(
                f"embed would overwrite the new rows' vectors in {self.embedding_column!r}. augment has "
                "embedded every split already; to embed again, remove that column."
            )
        return rows.updated({self.embedding_column: self._embedded(list(self.read(rows).texts))})

    def embeddings(self, data: Any) -> Vectors:
        """Of all the rows of a ``Dataset`` or a table."""
        return self._embedded(list(self.read(whole(data, self._first_column, False)).texts))

    def _changes(self, rows: Rows) -> Changes:
        self.require_fit()
        source = self.read(rows)
        vectors = self._embedded(list(source.texts))
        keys = source.batch(np.full(source.size, self.copy_number)).keys
        chosen = np.intersect1d(self.chosen_rows(keys), np.flatnonzero(vectors.any(1)))
        vectors[chosen] = self.vary(vectors, chosen, keys[chosen])
        return {self.embedding_column: vectors}

    def _embedded(self, texts: list[str]) -> Vectors:
        vectors = self.encode(texts or [""])[: len(texts)]
        vectors[[not text.strip() for text in texts]] = 0
        return vectors
