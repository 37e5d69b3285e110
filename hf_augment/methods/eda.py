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
        size = len(self._edits)
        targets, is_known = np.empty((size, len(words)), np.bool_), np.zeros(size, np.bool_)
        shares = np.zeros((size, len(keys)), np.int64)
        row = 0
        # Targets are found only when a row asks for them, so a single row seldom needs more than one kind.
        while True:
            row, number = _share_out(counts, keys, words.bounds, targets, is_known, shares, row)
            if row == len(keys):
                break
            targets[number], is_known[number] = targets_of(self._edits[number]), True
        return Edits.concatenate(
            [
                edit.propose(words, targets[number], shares[number], keys)
                for number, edit in enumerate(self._edits)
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
def _share_out(
    counts: Ints, keys: Ints, bounds: Ints, targets: Mask, is_known: Mask, shares: Ints, start: int
) -> tuple[int, int]:
    """Gives each row's count to one operation. Stops at one whose targets are not known: the row, and it."""
    order = np.empty(len(is_known), np.int64)
    for row in range(start, len(counts)):
        for place in range(len(order)):
            order[place] = place
        shuffle_front(order, len(order), len(order) - 1, ~keys[row])
        for number in order:
            if not is_known[number]:
                return row, int(number)
            word = bounds[row]
            while word < bounds[row + 1] and not targets[number, word]:
                word += 1
            if word < bounds[row + 1]:
                shares[number, row] = counts[row]
                break
    return len(counts), 0
