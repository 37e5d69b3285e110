"""What ``augment`` must know about all the rows at once, kept out of private memory when they are many."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hf_augment.core.atomic import room_for
from hf_augment.text.hashing import are_among, occurrences
from hf_augment.text.kernel import Ints, Mask
from hf_augment.workflows.pieces import cache_folder

ROWS_IN_MEMORY = 1 << 19


def scratch(size: int, dtype: Any = np.int64) -> Any:
    """An array of zeros. A large one lies in a nameless file, whose pages the system can take back."""
    if size <= ROWS_IN_MEMORY:
        return np.zeros(size, dtype)
    with room_for(folder := cache_folder()), tempfile.TemporaryFile(dir=folder) as file:
        # Written out, because a full disk kills a process that fills a sparse file through a map.
        for part in stretches(size):
            file.write(np.zeros(part.stop - part.start, dtype).data)
        file.flush()
        return np.asarray(np.memmap(file, dtype, "r+", shape=size))


def stretches(size: int) -> Iterator[slice]:
    return (slice(start, min(size, start + ROWS_IN_MEMORY)) for start in range(0, size, ROWS_IN_MEMORY))


def gathered(size: int, parts: Iterable[Any], dtype: Any = np.int64) -> Any:
    whole, at = scratch(size, dtype), 0
    for part in parts:
        whole[at : at + len(part)] = part
        at += len(part)
    return whole


def in_order(values: Any) -> Any:
    ordered = gathered(len(values), [values], values.dtype)
    ordered.sort()
    return ordered


class Census:
    """The hash of each row's text, and which rows are to be copied.

    Args:
        earlier: If the rows were augmented before, each one's ``aug_source`` and whether it is an original.
        held_out: The hashes of test rows, which no new row may equal.
        is_one_side: The hashes cover one side of a pair, which different rows may share.
    """

    def __init__(
        self,
        size: int,
        hashes: Iterable[Ints],
        earlier: tuple[Ints, Mask] | None,
        held_out: Iterable[Ints] = (),
        is_one_side: bool = False,
    ) -> None:
        self._is_one_side = is_one_side
        self.held_out = np.sort(np.concatenate([np.empty(0, np.int64), *held_out]))
        self.size = self.originals = self.sources = size
        self.hashes: Ints = gathered(size, hashes)
        self.ordered: Ints = in_order(self.hashes)
        # The rows that each stands for, itself among them; 0 for a row that is not copied.
        self.present: Ints = np.broadcast_to(np.int64(1), size)
        if earlier:
            self._count_earlier(*earlier)

    def _count_earlier(self, numbers: Ints, is_original: Mask) -> None:
        """Rows that an earlier call made or repeated count towards their source."""
        rows = np.flatnonzero(is_original)
        rows = rows[np.unique([numbers[rows], self.hashes[rows]], axis=1, return_index=True)[1]]
        if self.size and not len(rows):
            raise ValueError("Every row is a copy already. Augment the original rows.")
        _, groups, group_sizes = np.unique(numbers, return_inverse=True, return_counts=True)
        self.present = scratch(self.size)
        self.present[rows] = group_sizes[groups[rows]]
        self.originals, self.sources = int(is_original.sum()), len(rows)

    def sparing_held_out(self, quotas: Ints) -> Ints:
        """A row that a test split repeats gets no copies, which would make that leak larger."""
        if self._is_one_side or not len(self.held_out):
            return quotas
        parts = (quotas[part] * ~are_among(self.held_out, self.hashes[part]) for part in stretches(self.size))
        spared: Ints = gathered(self.size, parts)
        return spared

    def has_any(self, hashes: Ints) -> bool:
        return bool(are_among(self.ordered, hashes[hashes != 0]).any())

    def twins_before(self) -> Iterator[Ints]:
        """For each source, how many earlier ones have its text."""
        # Few texts repeat, and a search among all is slow, while the workers wait.
        repeated = gathered(sum(map(len, self._repeats())), self._repeats())
        seen = scratch(len(repeated))
        for part in stretches(self.size):
            hashes = self.hashes[part]
            rows = np.flatnonzero(are_among(repeated, hashes) & (self.present[part] > 0))
            at, twins = repeated.searchsorted(hashes[rows]), np.zeros(len(hashes), np.int64)
            twins[rows] = seen[at] + occurrences(at)
            np.add.at(seen, at, 1)
            yield twins

    def _repeats(self) -> Iterator[Ints]:
        earlier, later = self.ordered[:-1], self.ordered[1:]
        return (later[part][later[part] == earlier[part]] for part in stretches(len(later)))
