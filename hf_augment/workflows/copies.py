"""Makes each source row's new rows, and tries again for those that are not new."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import METHOD
from hf_augment.core.rows import ArrowTable
from hf_augment.text.kernel import Ints, Mask

# A row is given up after this many tries in a row have brought nothing new.
PATIENCE = 12
# The column that says which source row a copy was made from, and by which augmenter.
ORIGIN = "_aug_origin"


class CopyMaker:
    """A batched ``map`` function, from source rows in Arrow format to their copies.

    Args:
        quotas: The copies wanted of each source row.
        first_copies: The copy number at which each starts.
        first_turns: The augmenter with which each starts; from there they take turns.
        known: The sorted hashes of the texts that the dataset has already, and of a blank one.
    """

    def __init__(
        self,
        augmenters: Sequence[Augmenter],
        quotas: Ints,
        first_copies: Ints,
        first_turns: Ints,
        known: Ints,
    ) -> None:
        self._augmenters = augmenters
        self._quotas = quotas
        self._first_copies = first_copies
        self._first_turns = first_turns
        self._known = known

    def __call__(self, table: pa.Table, indices: Sequence[int]) -> pa.Table:
        at = np.asarray(indices, np.int64)
        sources = [augmenter.read(ArrowTable(table)) for augmenter in self._augmenters]
        wanted = self._quotas[at].copy()
        failures = np.zeros(len(at), np.int64)
        siblings = set(enumerate(sources[0].hashes.tolist()))
        parts = [self._rows(table[:0], {}, [], at[:0])]
        attempt = 0
        while (is_waiting := (wanted > 0) & (failures < PATIENCE * len(sources))).any():
            turns = (self._first_turns[at] + attempt) % len(sources)
            for turn, (augmenter, source) in enumerate(zip(self._augmenters, sources, strict=True)):
                rows = np.flatnonzero(is_waiting & (turns == turn))
                if not len(rows):
                    continue
                copies = self._first_copies[at] + augmenter.copy_number + attempt
                texts, methods = source.rewrite(copies, None if len(rows) == len(at) else rows)
                made = rows[self._are_new(rows, source.hash(texts)[rows], siblings)]
                failures[rows] += 1
                failures[made], wanted[made] = 0, wanted[made] - 1
                listed = made.tolist()
                changes = {
                    name: [values[row] for row in listed] for name, values in source.changes(texts).items()
                }
                # What any of the augmenters reads from a row goes stale, whichever rewrote it.
                stale = (name for each in self._augmenters if not each.output_column for name in each.reads)
                changes |= {name: [None] * len(listed) for name in stale}
                origins = at[made] * len(sources) + turn
                parts.append(self._rows(table.take(made), changes, [methods[row] for row in listed], origins))
            attempt += 1
        made_rows = pa.concat_tables(parts)
        return made_rows.take(np.argsort(made_rows[ORIGIN].to_numpy() // len(sources), kind="stable"))

    def _are_new(self, rows: Ints, hashes: Ints, siblings: set[tuple[int, int]]) -> Mask:
        # A copy that reads like any other row of the dataset could give that text a second label.
        nearest = np.minimum(np.searchsorted(self._known, hashes), len(self._known) - 1)
        candidates = list(zip(rows.tolist(), hashes.tolist(), strict=True))
        is_unseen = np.array([candidate not in siblings for candidate in candidates], bool)
        siblings.update(candidates)
        return is_unseen & (self._known[nearest] != hashes)

    @staticmethod
    def _rows(table: pa.Table, changes: dict[str, list[Any]], methods: list[Any], origins: Ints) -> pa.Table:
        return (
            ArrowTable(table).updated({**changes, METHOD: methods}).append_column(ORIGIN, pa.array(origins))
        )
