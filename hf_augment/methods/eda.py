"""Easy Data Augmentation."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.batch import Batch
from hf_augment.core.keys import shuffle_front
from hf_augment.edits.base import Edit, WordEdit, edit_counts
from hf_augment.edits.deletion import WordDeletion
from hf_augment.edits.lexical import ChangeSynonym, RandomInsertion, Senses
from hf_augment.edits.order import RandomSwap
from hf_augment.text.kernel import Ints, Mask, kernel
from hf_augment.text.lexicon import Synonyms, checked_synonyms
from hf_augment.text.splice import Edits
from hf_augment.text.words import Words

OPERATIONS = ("synonym", "insert", "swap", "delete")
_UNKNOWN = -1


class FourOperations(Edit):
    """Gives each row one of EDA's operations, drawn from those that can change it."""

    def __init__(
        self,
        operations: str | Sequence[str] = OPERATIONS,
        *,
        senses: Senses = "frequent",
        lexicon: Synonyms | None = None,
        **common: Any,
    ) -> None:
        super().__init__(**common)
        if "operations" not in self.settings() and lexicon is None and self.language != "en":
            operations = ("swap", "delete")
        self.operations = check.strings("operations", operations)
        if not self.operations:
            raise ValueError(f"operations= needs at least one of {', '.join(map(repr, OPERATIONS))}.")
        self.senses = check.one_of("senses", senses, ("frequent", "all"))
        self.lexicon = None if lexicon is None else checked_synonyms(lexicon)
        _ = self._edits  # Building them checks their settings.

    @functools.cached_property
    def _edits(self) -> list[WordEdit]:
        lexical: dict[str, Any] = {"senses": self.senses, "lexicon": self.lexicon, "language": self.language}
        builders: dict[str, Callable[[], WordEdit]] = {
            "synonym": lambda: ChangeSynonym(**lexical),
            "insert": lambda: RandomInsertion(**lexical),
            "swap": lambda: RandomSwap(adjacent=False),
            "delete": WordDeletion,
        }
        return [builders[check.one_of("operations", name, OPERATIONS)]() for name in self.operations]

    def operate(
        self, words: Words, counts: Ints, keys: Ints, targets_of: Callable[[WordEdit], Mask]
    ) -> Edits:
        """A row takes the first operation, in its own random order, that has a target in it."""
        orders = _shuffled(keys, len(self._edits))
        targets: dict[int, Mask] = {}
        shares = np.empty(orders.shape, np.int64)
        shares.fill(_UNKNOWN)
        # Targets are found only when a row asks for them, so a single row seldom needs more than one kind.
        while (number := _share_out(counts, orders, shares)) != _UNKNOWN:
            targets[number] = targets_of(self._edits[number])
            _offer(counts, targets[number], words.bounds, shares[number])
        return Edits.concatenate(
            [
                self._edits[number].propose(words, own, shares[number], keys)
                for number, own in targets.items()
                if np.count_nonzero(shares[number])
            ]
        )


class EDA(FourOperations):
    """Replaces words by synonyms, inserts synonyms, swaps words or deletes them (Wei and Zou, 2019).

    It costs next to nothing and adds no knowledge, so expect small gains. It can hurt on very short texts,
    and where word order decides the label.

    Unlike the paper's script it leaves the rest of the text byte for byte, keeps clear of protected words,
    draws only from the operations that can change a row, and deletes a fixed number of words.

    Args:
        alpha: The share of a text's words to edit, rounded down; at least one, unless it is 0.
        operations: Any of "synonym", "insert", "swap" and "delete". In a language with no lexicon the
            default is the last two.
        senses: ``"frequent"`` draws natural synonyms by sense frequency. ``"all"`` is the paper's uniform
            choice over every sense.
        lexicon: Your own synonyms: each word's list, or its mapping from synonym to weight.

    >>> EDA(operations=["synonym"])("Movies are not cheap at $20.")
    'Films are not cheap at $20.'
    """

    def __init__(
        self, alpha: float = 0.1, operations: str | Sequence[str] = OPERATIONS, **common: Any
    ) -> None:
        super().__init__(operations, **common)
        self.alpha = check.fraction("alpha", alpha)

    def rewrite(self, batch: Batch) -> Edits:
        words = self.protection.words(batch.texts)
        return self.operate(
            words,
            edit_counts(words.bounds, self.alpha),
            batch.keys,
            lambda edit: words.once(edit, lambda: edit.targets(words)),
        )


@kernel
def _shuffled(keys: Ints, size: int) -> Ints:
    """Column ``row`` is that row's order of the numbers below ``size``."""
    orders = np.empty((size, len(keys)), np.int64)
    for row in range(len(keys)):
        for number in range(size):
            orders[number, row] = number
        shuffle_front(orders[:, row], size, size - 1, ~keys[row])
    return orders


@kernel
def _offer(counts: Ints, targets: Mask, bounds: Ints, share: Ints) -> None:
    """Writes each row's count if it has a target, and else 0."""
    for row in range(len(counts)):
        word = bounds[row]
        while word < bounds[row + 1] and not targets[word]:
            word += 1
        share[row] = counts[row] if word < bounds[row + 1] else 0


@kernel
def _share_out(counts: Ints, orders: Ints, shares: Ints) -> int:
    """Leaves each row only its first offer. Stops at an operation that has yet to offer, and returns it."""
    for row in range(len(counts)):
        is_served = False
        for number in orders[:, row]:
            if is_served:
                shares[number, row] = 0
            elif shares[number, row] == _UNKNOWN:
                return int(number)
            is_served |= bool(shares[number, row] > 0)
    return _UNKNOWN
