"""From rows to a batch of texts, and from the new texts back to columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hf_augment.core.batch import Batch, Rewritten
from hf_augment.core.columns import METHOD, SOURCE, Layout
from hf_augment.core.keys import row_keys, uniform
from hf_augment.core.pairs import anchor_shared
from hf_augment.core.rows import Changes, Rows
from hf_augment.core.spans import anchor_spans, move_spans
from hf_augment.core.stale import annotates, stale_annotations
from hf_augment.core.tags import TagColumn, join_tokens, split_tokens
from hf_augment.text.hashing import GOLDEN, hash_texts
from hf_augment.text.kernel import Ints
from hf_augment.text.texts import Texts

if TYPE_CHECKING:
    from hf_augment.core.augmenter import Augmenter

_SIDE_DRAW = -3


class Source:
    """The texts of some rows, read once however many copies are made.

    ``texts`` holds one column's texts after the other, so a pair's second side is row ``size + row``.
    """

    def __init__(self, augmenter: Augmenter, rows: Rows, layout: Layout, *, judges_tags: bool = True) -> None:
        self._augmenter, self._rows, self._layout = augmenter, rows, layout
        self._labels: list[Any] | None = None
        self._nulls: list[Sequence[int]] = []
        sides = (
            [self._read_tokens(judges_tags)]
            if augmenter.tags
            else [self._read_text(name) for name in layout.texts]
        )
        for name in layout.to_inspect:
            if annotates(rows.head(name), sides[0]):
                raise stale_annotations([name])
        if augmenter.spans:
            sides[0].anchors = anchor_spans(sides[0], {name: rows.values(name) for name in augmenter.spans})
        self.size = len(sides[0])
        self.texts = sides[0] if len(sides) == 1 else anchor_shared(sides, augmenter.protection)
        self._side_hashes = hash_texts(self.texts)
        self.hashes = self._combined(self._side_hashes)

    def labels(self) -> list[Any]:
        if self._labels is None:
            label = self._layout.label
            self._labels = self._rows.values(label) if label else [None] * self.size
            if self._layout.label_is_class:
                self._labels = [None if value == -1 else value for value in self._labels]
        return self._labels

    def origins(self) -> Texts:
        """For a copy that ``augment`` made, its original's text, or its first sibling's if that is gone."""
        if not {SOURCE, METHOD} <= self._rows.kinds().keys():
            return self.texts
        numbers, methods = self._rows.values(SOURCE), self._rows.values(METHOD)
        first: dict[Any, int] = {}
        for row in sorted(range(self.size), key=lambda row: bool(methods[row])):
            first.setdefault(numbers[row], row)
        rows = np.array([first[numbers[row]] if methods[row] else row for row in range(self.size)], np.int64)
        return self.texts.take(
            np.concatenate([rows + side * self.size for side in range(len(self._layout.texts))])
        )

    def batch(self, copies: Ints) -> Batch:
        """Every text of every side, blank or not."""
        augmenter, sides = self._augmenter, len(self._layout.texts)
        keys = row_keys(self.hashes, augmenter.seed, augmenter.epoch, copies)
        if sides == 1:
            return Batch(self.texts, keys, self.labels, self._layout.class_names, self._rows.values)
        return Batch(
            self.texts, np.tile(keys, sides), lambda: self.labels() * sides, self._layout.class_names
        )

    def rewrite(self, copies: Ints) -> Rewritten:
        """Copy number ``copies[row]`` of each row. There is a method for each row."""
        batch = self.batch(copies)
        if len(batch) == self.size and batch and self.hashes.all():
            return self._augmenter.apply(batch)
        visible = (self._side_hashes != 0).reshape(len(self._layout.texts), self.size)
        rank = (uniform(batch.keys[: self.size], _SIDE_DRAW) * visible.sum(axis=0)).astype(np.int64)
        side = (visible.cumsum(axis=0) > rank).argmax(axis=0)
        rows = np.flatnonzero(visible.any(axis=0))
        chosen = side[rows] * self.size + rows
        parts = [(chosen, self._augmenter.apply(batch.take(chosen)))] if len(chosen) else []
        texts, methods = Rewritten.merge(self.texts, parts)
        return Rewritten(texts, [methods[at] for at in (side * self.size + np.arange(self.size)).tolist()])

    def hash(self, texts: Texts) -> Ints:
        """A hash for each row, comparable with ``hashes``."""
        return self._combined(hash_texts(texts))

    def changes(self, texts: Texts) -> Changes:
        """The columns to write for these new texts."""
        if self._augmenter.tags:
            return self._token_changes(texts)
        changes: Changes = {}
        for side, name in enumerate(self._layout.outputs):
            own = texts if len(texts) == self.size else texts.take(np.arange(self.size) + side * self.size)
            changes[name] = self._rows.column_of(own, self._nulls[side])
        for name in self._augmenter.spans:
            changes[name] = move_spans(texts.take(np.arange(self.size)), self._rows.values(name))
        for name in () if self._augmenter.output_column else self._augmenter.reads:
            is_same = (self.hash(texts) == self.hashes).tolist()
            changes[name] = [
                old if same else None for old, same in zip(self._rows.values(name), is_same, strict=True)
            ]
        return changes

    def _combined(self, side_hashes: Ints) -> Ints:
        hashes = side_hashes[: self.size]
        for side in range(1, len(self._layout.texts)):
            hashes = hashes * GOLDEN + side_hashes[side * self.size : (side + 1) * self.size]
        return hashes

    def _read_text(self, name: str) -> Texts:
        texts, nulls = self._rows.texts(name)
        self._nulls.append(nulls)
        return texts

    def _read_tokens(self, judges_tags: bool) -> Texts:
        rows = self._rows
        self._tag_columns = [TagColumn.of(*named, rows.features) for named in self._augmenter.tags.items()]
        self._tokens = rows.values(self._layout.texts[0])
        self._tags = [rows.values(column.name) for column in self._tag_columns]
        if judges_tags:
            for column, tags in zip(self._tag_columns, self._tags, strict=True):
                column.require_outside(tags)
        return join_tokens(self._tokens, self._tag_columns, self._tags)

    def _token_changes(self, texts: Texts) -> Changes:
        tokens, tags = list(self._tokens), [list(column) for column in self._tags]
        for row, (old, new) in enumerate(zip(self.texts, texts, strict=True)):
            if old != new and texts.anchors:
                tokens[row], row_tags = split_tokens(new, texts.anchors[row], len(tags))
                for column, column_tags, new_tags in zip(self._tag_columns, tags, row_tags, strict=True):
                    column_tags[row] = column.written_like(column_tags[row], new_tags)
        return {self._layout.texts[0]: tokens, **dict(zip(self._augmenter.tags, tags, strict=True))}
