"""The classes that a method was fitted on, and which of them a row belongs to."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from hf_augment.core.batch import Batch
from hf_augment.core.labels import is_missing, is_score, name_of
from hf_augment.text.hashing import hash_texts
from hf_augment.text.kernel import Ints

UNLABELLED = -1
_LOST_NAMES = (
    " A stream or a NumPy, torch or pandas format drops a ClassLabel's names: fit it on the numbers."
)


@dataclass(frozen=True)
class KnownClasses:
    """Each class's label, and its name, where the label is a string or a ``ClassLabel``."""

    labels: list[Any]
    names: list[str] | None

    @classmethod
    def of(cls, batch: Batch, method: str, fewest_texts: int = 1) -> KnownClasses:
        labels = _single_labels(batch, method)
        sizes = Counter(label for label, _ in set(zip(labels, batch.texts, strict=True)) if label is not None)
        if not sizes:
            raise ValueError(f"{method} has nothing to learn from: no row has a label.")
        ordered = sorted(sizes, key=lambda label: (isinstance(label, str), label))
        names = [name_of(label, batch.class_names) for label in ordered]
        known = cls(ordered, [str(name) for name in names] if None not in names else None)
        if small := [known.shown(at) for at, label in enumerate(ordered) if sizes[label] < fewest_texts]:
            raise ValueError(
                f"{method} needs at least {fewest_texts} different texts in each class, and these have "
                f"fewer: {small!r:.200}. Give it more rows, drop those classes, or use EDA()."
            )
        return known

    def __len__(self) -> int:
        return len(self.labels)

    def shown(self, number: int) -> str:
        return self.names[number] if self.names else str(self.labels[number])

    def numbers(self, batch: Batch, method: str) -> Ints:
        """Matched by name where both sides have names, since two ``ClassLabel``s may differ in order."""
        labels = _single_labels(batch, method)
        by_label = {label: number for number, label in enumerate(self.labels)}
        by_name = {name: number for number, name in enumerate(self.names or ())}
        found: dict[Any, int] = {None: UNLABELLED}
        # Where a format has dropped the ClassLabel, -1 still means what it did there.
        if self.names and not isinstance(self.labels[0], str):
            found[-1] = UNLABELLED
        for label in set(labels) - found.keys():
            name = name_of(label, batch.class_names)
            number = by_name.get(name) if by_name and name is not None else by_label.get(label)
            if number is None:
                raise ValueError(
                    f"{method} was not fitted on the label {name or label!r:.80}. "
                    f"It knows {self.names or self.labels!r:.200}."
                    + _LOST_NAMES
                    * (name is None and bool(by_name))
                )
            found[label] = number
        return np.array([found[label] for label in labels], np.int64)

    def examples(self, batch: Batch, method: str) -> tuple[list[str], Ints]:
        """The distinct labelled texts and their classes, in an order that owes nothing to the rows'."""
        numbers, hashes = self.numbers(batch, method), hash_texts(batch.texts)
        rows = np.unique([hashes, numbers], axis=1, return_index=True)[1]
        rows = rows[numbers[rows] != UNLABELLED]
        return list(batch.texts.take(rows)), numbers[rows]


def _single_labels(batch: Batch, method: str) -> list[Any]:
    labels = []
    for label in batch.labels:
        if isinstance(label, list | dict) or (not is_missing(label) and is_score(label)):
            kind = "a score" if isinstance(label, float) else "not a single class"
            raise ValueError(
                f"{method} needs one class for each row, and the label {label!r:.80} is {kind}. "
                "Use a method that rewrites the row, such as EDA() or BackTranslation()."
            )
        labels.append(None if is_missing(label) else label)
    return labels
