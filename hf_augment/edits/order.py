"""Edits that move words."""

from __future__ import annotations

from typing import Any

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.keys import draw_below, list_eligible
from hf_augment.edits.base import WordEdit
from hf_augment.text.flags import AFTER_PUNCTUATION, HAN, SENTENCE_START
from hf_augment.text.kernel import Ints, Mask, kernel
from hf_augment.text.splice import Edits
from hf_augment.text.words import Words

# How far to look for a partner, once a row has its first swap.
_PARTNERS_TRIED = 16


class RandomSwap(WordEdit):
    """Swaps pairs of different words. Punctuation stays where it is.

    It hurts where order carries the label: "dog bites man".

    Args:
        strength: The number of swaps, as a share of a text's words.
        adjacent: Swap neighbours, as FADA does, and not any two words of a sentence, as EDA does.

    >>> RandomSwap()("Not bad, really quiet!")
    'Not bad, quiet really!'
    """

    def __init__(self, strength: float = 0.1, *, adjacent: bool = True, **common: Any) -> None:
        super().__init__(strength, **common)
        self.adjacent = check.switch("adjacent", adjacent)

    def targets(self, words: Words) -> Mask:
        if self.adjacent:
            return before_neighbour(words.flags, words.hashes, words.locked)
        return with_partner(words.editable(), words.hashes, _sentences(words)[1])

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        if self.adjacent:
            pairs = _pair_neighbours(picked, len(words))
        else:
            # Across sentences, "Great food. Awful service." would turn into its opposite.
            order = picked.argsort()
            editable = words.once("editable", words.editable)
            pairs = pair_at_random(editable, picked[order], keys[order], words.hashes, *_sentences(words))
        return swapped(words, _of_one_script(pairs, words.flags))


def _sentences(words: Words) -> tuple[Ints, Ints]:
    return words.once("sentences", lambda: _by_sentence(words.flags))


def swapped(words: Words, pairs: Ints) -> Edits:
    return Edits.replacing(words, pairs.ravel(), words.strings(pairs[:, ::-1].ravel()))


@kernel
def before_neighbour(flags: Ints, hashes: Ints, locked: int) -> Mask:
    targets = np.zeros(len(flags), np.bool_)
    for word in range(len(flags) - 1):
        # A row's first word starts a sentence, so no pair spans two rows.
        barred = flags[word] & locked | flags[word + 1] & (locked | AFTER_PUNCTUATION | SENTENCE_START)
        targets[word] = (barred == 0) & (hashes[word] != hashes[word + 1])
    return targets


@kernel
def with_partner(editable: Mask, hashes: Ints, bounds: Ints) -> Mask:
    targets = editable.copy()
    for row in range(len(bounds) - 1):
        first, has_two = -1, False
        for word in range(bounds[row], bounds[row + 1]):
            if editable[word]:
                first = word if first < 0 else first
                has_two = bool(hashes[word] != hashes[first])
                if has_two:
                    break
        if not has_two:
            for word in range(bounds[row], bounds[row + 1]):
                targets[word] = False
    return targets


@kernel
def _by_sentence(flags: Ints) -> tuple[Ints, Ints]:
    """Each word's sentence, and the number of words before each sentence."""
    sentences, bounds = np.empty(len(flags), np.int64), np.empty(len(flags) + 1, np.int64)
    count = 0
    for word in range(len(flags)):
        if flags[word] & SENTENCE_START:
            bounds[count], count = word, count + 1
        sentences[word] = count - 1
    bounds[count] = len(flags)
    return sentences, bounds[: count + 1]


@kernel
def _of_one_script(pairs: Ints, flags: Ints) -> Ints:
    """Two Latin words that took the places of Chinese characters could run into one."""
    count = 0
    for at in range(len(pairs)):
        pairs[count, 0], pairs[count, 1] = pairs[at, 0], pairs[at, 1]
        count += 0 if (flags[pairs[at, 0]] ^ flags[pairs[at, 1]]) & HAN else 1
    return pairs[:count]


@kernel
def _pair_neighbours(picked: Ints, size: int) -> Ints:
    pairs = np.empty((len(picked), 2), np.int64)
    moved = np.zeros(size, np.bool_)
    count = 0
    for word in picked:
        if not (moved[word] or moved[word + 1]):
            moved[word] = moved[word + 1] = True
            pairs[count, 0], pairs[count, 1] = word, word + 1
            count += 1
    return pairs[:count]


@kernel
def pair_at_random(editable: Mask, picked: Ints, keys: Ints, hashes: Ints, rows: Ints, bounds: Ints) -> Ints:
    pairs = np.empty((len(picked), 2), np.int64)
    moved = np.zeros(len(editable), np.bool_)
    pool = np.empty(len(editable), np.int64)
    count, row, size = 0, -1, 0
    for at in range(len(picked)):
        word, tries = picked[at], _PARTNERS_TRIED
        if rows[word] != row:
            row = rows[word]
            size = tries = list_eligible(editable, bounds[row], bounds[row + 1], pool)
        start = draw_below(keys[at], 0, size)
        for step in range(0 if moved[word] else tries):
            partner = pool[(start + step) % size]
            if not moved[partner] and hashes[partner] != hashes[word]:
                moved[word] = moved[partner] = True
                pairs[count, 0], pairs[count, 1] = word, partner
                count += 1
                break
    return pairs[:count]
