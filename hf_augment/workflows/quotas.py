"""How many new rows each source row is asked for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hf_augment.core.labels import are_multi_hot, classes_of, is_score
from hf_augment.text.kernel import Floats, Ints, Mask


def even_quotas(n: float, priority: Floats) -> Ints:
    """``n`` for each row. A fraction goes to the rows that come first by ``priority``."""
    quotas = np.full(len(priority), int(n), np.int64)
    quotas[np.argsort(priority, kind="stable")[: round((n - int(n)) * len(priority))]] += 1
    return quotas


class Classes:
    """Which rows belong to which classes. A row may belong to several, or to none."""

    def __init__(self, labels: Sequence[Any]) -> None:
        is_multi_hot = are_multi_hot(labels)
        numbers: dict[Any, int] = {}
        pairs = [
            (row, numbers.setdefault(name, len(numbers)))
            for row, label in enumerate(labels)
            for name in classes_of(label, is_multi_hot)
        ]
        if scores := list(filter(is_score, numbers)):
            raise ValueError(
                f"balance=True needs classes, but the labels are scores, such as {scores[0]}. Use n=."
            )
        if not pairs:
            raise ValueError(
                "balance=True needs labelled rows. Name the labels with label_column= on the augmenter."
            )
        self.names = list(numbers)
        self._rows, self._classes = np.array(pairs, np.int64).T

    def sizes(self, weights: Ints | Mask) -> Ints:
        """The size of each class, if each row counts that many times."""
        return np.bincount(self._classes, weights[self._rows], len(self.names)).astype(np.int64)

    def top_up(self, target: int, present: Ints, capacity: Ints, priority: Floats) -> Ints:
        """Quotas that bring the rarest class up first, from the rows that swell full classes least.

        ``present`` counts each row with the copies that it has already.
        """
        quotas = np.zeros(len(present), np.int64)
        is_open = np.ones(len(self.names), bool)
        while True:
            deficits = target - self.sizes(present + quotas)
            if not (is_open & (deficits > 0)).any():
                return quotas
            rarest = np.where(is_open, deficits, 0).argmax()
            rows = self._rows[self._classes == rarest]
            rows = rows[quotas[rows] < capacity[rows]]
            if not len(rows):
                is_open[rarest] = False
                continue
            swelling = np.bincount(self._rows, deficits[self._classes] <= 0, len(present))[rows]
            rows = rows[swelling == swelling.min()]
            # Stop as soon as any class that these rows feed is full.
            fed = self.sizes(np.isin(np.arange(len(present)), rows))
            filling = (fed > 0) & (deficits > 0)
            amount = math.ceil((deficits[filling] * len(rows) / fed[filling]).min())
            rows = rows[np.lexsort((priority[rows], quotas[rows]))]
            shares = amount // len(rows) + (np.arange(len(rows)) < amount % len(rows))
            quotas[rows] = np.minimum(quotas[rows] + shares, capacity[rows])
