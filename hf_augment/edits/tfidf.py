"""Edits that use the words that say least about any text of the training data."""

from __future__ import annotations

import numpy as np

from hf_augment.core.batch import Batch
from hf_augment.core.keys import uniform
from hf_augment.edits.base import WordEdit
from hf_augment.edits.gaps import open_gaps
from hf_augment.text import flags
from hf_augment.text.hashing import GOLDEN, build_index, find_slot, hash_words
from hf_augment.text.kernel import Floats, Ints, Mask, kernel
from hf_augment.text.splice import Edits
from hf_augment.text.texts import Texts
from hf_augment.text.words import Words, match_case

_NEVER_BROUGHT_IN = flags.PROTECTED_BY_DEFAULT | flags.TITLE | flags.ALL_CAPITALS | flags.MIXED_CASE


class TfidfEdit(WordEdit):
    needs_fit = True

    def learn(self, batch: Batch) -> None:
        words = self.protection.words(batch.texts)
        once_a_row = np.unique(words.hashes + words.rows * GOLDEN, return_index=True)[1]
        hashes, frequencies = np.unique(words.hashes[once_a_row], return_counts=True)
        self.texts_seen_ = len(batch)
        self.frequencies_ = build_index(hashes, frequencies)
        plain = words.strings(np.flatnonzero(words.editable(unless=_NEVER_BROUGHT_IN)))
        self.vocabulary_ = sorted(set(plain))
        if len(self.vocabulary_) < 2:
            raise ValueError(f"{self.name} needs training texts with at least two different plain words.")
        self.word_hashes_ = hash_words(self.vocabulary_)
        self.totals_ = np.cumsum(frequencies[np.searchsorted(hashes, self.word_hashes_)])

    def common_words(self, keys: Ints, unlike: Ints) -> Texts:
        """Drawn by the number of texts that they occur in."""
        drawn = np.searchsorted(self.totals_, uniform(keys, 0) * self.totals_[-1], "right")
        drawn = (drawn + (self.word_hashes_[drawn] == unlike)) % len(self.vocabulary_)
        return Texts.of(self.vocabulary_[word] for word in drawn.tolist())


class TfidfSubstitution(TfidfEdit):
    """Replaces words of below-average TF-IDF by common words of the training data (Xie et al., 2020).

    Keywords stay, so it suits topics; a frequent word such as "good" may go, which hurts sentiment.
    The paper draws replacements almost uniformly; here a word's chance is the number of texts that it is in,
    which brings in fewer words that tell of another class.

    >>> TfidfSubstitution().fit(["the kettle", "the lamp"])("The kettle") in ("Kettle kettle", "Lamp kettle")
    True
    """

    def targets(self, words: Words) -> Mask:
        editable = words.editable()
        return _least_telling(editable, words.hashes, words.bounds, self.frequencies_, self.texts_seen_)

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        drawn = self.common_words(keys, words.hashes[picked])
        return Edits.replacing(words, picked, match_case(drawn, words.flags[picked]))


class TfidfInsertion(TfidfEdit):
    """Inserts common words of the training data, drawn as in ``TfidfSubstitution``.

    >>> TfidfInsertion().fit(["the kettle"])("Kettle!")
    'Kettle the!'
    """

    def targets(self, words: Words) -> Mask:
        return open_gaps(words) & (words.per_row(words.editable()) > 0)[words.rows]

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        return Edits.after(words, picked, self.common_words(keys, words.hashes[picked]).wrapped(" "))


@kernel
def _least_telling(editable: Mask, hashes: Ints, bounds: Ints, frequencies: Ints, texts_seen: int) -> Mask:
    targets = np.zeros(len(editable), np.bool_)
    scores: Floats = np.empty(len(editable), np.float64)
    # How often each known word occurs in the row, by its slot in the index.
    occurrences = np.zeros(len(frequencies), np.int64)
    slots = np.empty(len(editable), np.int64)
    for row in range(len(bounds) - 1):
        first, last = bounds[row], bounds[row + 1]
        for word in range(first, last):
            slots[word] = find_slot(frequencies, hashes[word])
            occurrences[slots[word]] += 1
        total, count = 0.0, 0
        for word in range(first, last):
            seen_in = frequencies[slots[word], 1]
            scores[word] = (occurrences[slots[word]] if seen_in else 1) * (
                1 + np.log((1 + texts_seen) / (1 + seen_in))
            )
            total, count = total + scores[word] * editable[word], count + editable[word]
        for word in range(first, last):
            targets[word] = editable[word] and scores[word] * count <= total + 1e-9
            occurrences[slots[word]] = 0
    return targets
