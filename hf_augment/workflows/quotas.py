"""How many new rows each source row is asked for, to even out the classes."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from hf_augment.core.labels import are_multi_hot, classes_of, is_missing, is_score
from hf_augment.text.hashing import occurrences
from hf_augment.text.kernel import Floats, Ints, Mask


class Classes:
    """Which rows belong to which classes. A row may belong to several, or to none."""

    def __init__(self, labels: Iterable[Any]) -> None:
        distinct: dict[Any, int] = {}
        kinds = np.fromiter(
            (distinct.setdefault(_hashable(label), len(distinct)) for label in labels), np.int32
        )
        spelled = [list(label) if isinstance(label, tuple) else label for label in distinct]
        is_multi_hot = are_multi_hot(spelled)
        numbers: dict[Any, int] = {}
        members = [
            [numbers.setdefault(name, len(numbers)) for name in classes_of(label, is_multi_hot)]
            for label in spelled
        ]
        if scores := list(filter(is_score, numbers)):
            raise ValueError(
                f"balance=True needs classes, but the labels are scores, such as {scores[0]}. Use n=."
            )
        if not numbers:
            raise ValueError(
                "balance=True needs labelled rows. Name the labels with label_column= on the augmenter."
            )
        self.names = list(numbers)
        counts = np.array([len(classes) for classes in members])
        self._rows = np.repeat(np.arange(len(kinds)), counts[kinds])
        firsts = (np.cumsum(counts) - counts)[kinds[self._rows]]
        self._classes = np.fromiter(chain.from_iterable(members), np.int32)[firsts + occurrences(self._rows)]

    def sizes(self, weights: Ints | Mask) -> Ints:
        """The size of each class, if each row counts that many times."""
        return np.bincount(self._classes, weights[self._rows], len(self.names)).astype(np.int64)

    def top_up(self, target: int, capacity: Ints, priority: Floats) -> Ints:
        """Quotas that bring the rarest class up first, from the rows that swell full classes least."""
        quotas = np.zeros(len(capacity), np.int64)
        is_open = np.ones(len(self.names), bool)
        while True:
            deficits = target - self.sizes(1 + quotas)
            if not (is_open & (deficits > 0)).any():
                return quotas
            rarest = np.where(is_open, deficits, 0).argmax()
            rows = self._rows[self._classes == rarest]
            rows = rows[quotas[rows] < capacity[rows]]
            if not len(rows):
                is_open[rarest] = False
                continue
            swelling = np.bincount(self._rows, deficits[self._classes] <= 0, len(quotas))[rows]
            rows = rows[swelling == swelling.min()]
            # Stop as soon as any class that these rows feed is full.
            fed = self.sizes(np.bincount(rows, minlength=len(quotas)))
            filling = (fed > 0) & (deficits > 0)
            amount = math.ceil((deficits[filling] * len(rows) / fed[filling]).min())
            rows = rows[np.lexsort((priority[rows], quotas[rows]))]
            shares = amount // len(rows) + (np.arange(len(rows)) < amount % len(rows))
            quotas[rows] = np.minimum(quotas[rows] + shares, capacity[rows])


def _hashable(label: Any) -> Any:
    return tuple(label) if isinstance(label, list) else None if is_missing(label) else label
