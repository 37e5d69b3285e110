"""Makes each source row's new rows, and tries again for those that are not new."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import METHOD
from hf_augment.core.rows import ArrowTable
from hf_augment.core.source import Source
from hf_augment.text.hashing import are_among, find_slot, follow, mix
from hf_augment.text.kernel import Ints, Mask, kernel
from hf_augment.workflows.plan import Plan

# A row is given up after this many tries in a row have brought nothing new.
PATIENCE = 12
# The column that says which source row a copy was made from, and by which augmenter.
ORIGIN = "_aug_origin"
# Fewer rows than this make several tries in one call, since each call has its cost and a model likes a batch.
_FULL_CALL = 1000


class _Tries(NamedTuple):
    table: pa.Table
    hashes: Ints


class CopyMaker:
    """From source rows to their copies, source by source."""

    def __init__(self, augmenters: Sequence[Augmenter], plan: Plan) -> None:
        self._augmenters, self._plan = augmenters, plan
        self._is_quick = all(augmenter.is_quick for augmenter in augmenters)

    def __call__(self, table: pa.Table, start: int) -> pa.Table:
        """``start`` is the first row's place in the plan."""
        size, patience = len(table), PATIENCE * len(self._augmenters)
        # Each judges the columns now. The rows that are tried again later are no fair sample.
        whole, *_ = (augmenter.read(ArrowTable(table)) for augmenter in self._augmenters)
        wanted = self._plan.quotas[start : start + size].copy()
        attempts, failures = np.zeros((2, size), np.int64)
        siblings = _empty_set(size + int(wanted.sum()))
        # Each source is the first of its own siblings.
        _are_new(np.arange(size), whole.hashes, np.ones(size, bool), siblings, wanted + 1, failures, patience)
        parts = [_labelled(ArrowTable(table[:0]).updated({METHOD: []}), wanted[:0])]
        kept: list[Mask] = []
        sources: list[Ints] = []
        while len(waiting := np.flatnonzero((wanted > 0) & (failures < patience))):
            # A model makes no more than each row is sure to need. Tries that prove needless are ignored.
            steps = wanted + patience if self._is_quick and kept else np.minimum(wanted, patience - failures)
            steps = steps[waiting].clip(max=max(1, _FULL_CALL // len(waiting)))
            rows = np.repeat(waiting, steps)
            tried = np.repeat(attempts[waiting] + steps - steps.cumsum(), steps) + np.arange(len(rows))
            attempts[waiting] += steps
            made, hashes = self._try(table, whole, start, rows, tried)
            # A copy that reads like any other row of the dataset could give that text a second label.
            is_free = (hashes != 0) & ~are_among(self._plan.known, hashes)
            kept.append(_are_new(rows, hashes, is_free, siblings, wanted, failures, patience))
            parts.append(made)
            sources.append(rows)
            if len(kept) == 1 and self._is_quick and np.count_nonzero(failures) > _FULL_CALL // patience:
                failures[~self._may_rewrite(whole)] = patience
        if not kept:
            return parts[0]
        accepted = np.flatnonzero(np.concatenate(kept))
        return pa.concat_tables(parts).take(
            accepted[np.argsort(np.concatenate(sources)[accepted], kind="stable")]
        )

    def _may_rewrite(self, whole: Source) -> Mask:
        batch = whole.batch(np.zeros(whole.size, np.int64))
        answers = np.concatenate([augmenter.may_rewrite(batch) for augmenter in self._augmenters])
        return np.asarray(answers.reshape(-1, whole.size).any(0))

    def _try(self, table: pa.Table, whole: Source, start: int, rows: Ints, attempts: Ints) -> _Tries:
        """That attempt for each of those rows, by the augmenter whose turn it is."""
        count = len(self._augmenters)
        turns = (self._plan.first_turns[start + rows] + attempts) % count if count > 1 else 0 * rows
        groups = [(turn, at) for turn in range(count) if len(at := np.flatnonzero(turns == turn))]
        tries = []
        for turn, at in groups:
            augmenter, places = self._augmenters[turn], start + rows[at]
            # Reading the rows once lets all their copies share one scan for words.
            is_whole = turn == 0 and np.array_equal(rows[at], np.arange(len(table)))
            view = ArrowTable(table if is_whole else table.take(rows[at]))
            source = whole if is_whole else augmenter.read(view, refuse_stale=False)
            texts, methods = source.rewrite(
                self._plan.first_copies[places] + augmenter.copy_number + attempts[at]
            )
            # What any of the augmenters reads from a row goes stale, whichever rewrote it.
            stale = (name for each in self._augmenters if not each.output_column for name in each.reads)
            changes = {
                **source.changes(texts),
                **dict.fromkeys(stale, [None] * len(at)),
                METHOD: _repeated(methods),
            }
            tries.append(_Tries(_labelled(view.updated(changes), places * count + turn), source.hash(texts)))
        if len(tries) == 1:
            return tries[0]
        order = np.argsort(turns, kind="stable").argsort()
        tables, hashes = zip(*tries, strict=True)
        return _Tries(pa.concat_tables(tables).take(order), np.concatenate(hashes)[order])


def _repeated(methods: Sequence[str | None]) -> Any:
    is_one = methods.count(methods[0]) == len(methods)
    return pa.repeat(pa.scalar(methods[0], pa.string()), len(methods)) if is_one else methods


def _labelled(table: pa.Table, origins: Ints) -> pa.Table:
    return table.append_column(ORIGIN, pa.array(origins))


def _empty_set(size: int) -> Ints:
    """An index, as ``find_slot`` reads it, with room for that many entries."""
    mask = (1 << (2 * size).bit_length()) - 1
    index = np.zeros((mask + size + 3, 2), np.int64)
    index[-1, 1] = mask
    return index


@kernel
def _are_new(
    rows: Ints, hashes: Ints, is_free: Mask, siblings: Ints, wanted: Ints, failures: Ints, patience: int
) -> Mask:
    """Whether each try is unlike its row's earlier ones. It notes those that are, and keeps the counts."""
    are_new = np.zeros(len(rows), np.bool_)
    for at in range(len(rows)):
        row = rows[at]
        if wanted[row] == 0 or failures[row] >= patience:
            continue
        entry = follow(mix(row), hashes[at]) | 1
        slot = find_slot(siblings, entry)
        if is_free[at] and siblings[slot, 0] == 0:
            are_new[at], siblings[slot, 0] = True, entry
            wanted[row] -= 1
            failures[row] = 0
        else:
            failures[row] += 1
    return are_new
