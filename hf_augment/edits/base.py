"""What the built-in edits share. An edit says which words it can change, and what becomes of them."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.batch import Batch
from hf_augment.core.code import is_ours
from hf_augment.core.keys import item_keys, pick
from hf_augment.text.kernel import Ints, Mask, kernel
from hf_augment.text.splice import Edits
from hf_augment.text.texts import Texts
from hf_augment.text.words import Words


class Edit(Augmenter):
    """An augmenter that itself keeps clear of protected words, so its edits need no second look."""

    gives = "edits"
    is_quick = True

    def permitted(self, batch: Batch, edits: Edits) -> Edits:
        return self.protection.without_kept(batch.texts, edits)


def require_english(augmenter: Augmenter, remedy: str = "") -> None:
    if augmenter.language != "en":
        raise ValueError(f"{augmenter.name} knows English only, and language={augmenter.language!r}.{remedy}")


class WordEdit(Edit):
    """Edits the share ``strength`` of a text's words, rounded down, and at least one."""

    def __init__(self, strength: float = 0.1, **common: Any) -> None:
        super().__init__(**common)
        self.strength = check.fraction("strength", strength)

    def units(self, batch: Batch) -> Words:
        return self.protection.words(batch.texts)

    def counts(self, words: Words, targets: Mask, keys: Ints) -> Ints:
        """How many targets of each row to change."""
        return edit_counts(words.bounds, self.strength)

    def targets(self, words: Words) -> Mask:
        """The words that this edit can change."""
        return words.editable()

    @abstractmethod
    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        """Change the picked words, which come row by row, each with a random key of its own."""

    def rewrite(self, batch: Batch) -> Edits:
        words = self.units(batch)
        targets = self.targets(words)
        return self.propose(words, targets, self.counts(words, targets, batch.keys), batch.keys)

    def may_rewrite(self, batch: Batch) -> Mask:
        if not is_ours(type(self).rewrite):
            return super().may_rewrite(batch)
        words = self.units(batch)
        return words.per_row(self.targets(words)) > 0

    def respelled(self, words: Words, picked: Ints, spellings: Texts) -> Edits:
        """Puts new spellings in place of the picked words, but none that is protected or offensive."""
        return Edits.replacing(words, picked, spellings).only(~self.protection.are_unwelcome(spellings))

    def propose(self, words: Words, targets: Mask, counts: Ints, keys: Ints) -> Edits:
        """Change ``counts[row]`` of each row's targets."""
        picked = pick(targets, words.bounds, counts, keys)
        return self.edit(words, picked, item_keys(words.rows[picked], keys))


def share_of_targets(targets_per_row: Ints, strength: float) -> Ints:
    return edit_counts(np.concatenate([[0], np.cumsum(targets_per_row)]), strength)


@kernel
def edit_counts(bounds: Ints, strength: float) -> Ints:
    counts = np.zeros(len(bounds) - 1, np.int64)
    if strength > 0:
        for row in range(len(counts)):
            # 0.29 * 100 falls just short of 29.
            counts[row] = max(1, int(strength * (bounds[row + 1] - bounds[row]) + 1e-9))
    return counts
