"""Deleting words, each with one space beside it."""

from __future__ import annotations

from typing import Any

import numpy as np

from hf_augment.edits.base import WordEdit
from hf_augment.text.characters import is_gap
from hf_augment.text.flags import EMOJI, HAN, NUMBER, OPENS_PHRASE, VERBATIM
from hf_augment.text.kernel import Bytes, Ints, Mask, inlined, kernel
from hf_augment.text.splice import Edits
from hf_augment.text.texts import Texts
from hf_augment.text.words import Words


class WordDeletion(WordEdit):
    """Deletes words, and always leaves one.

    It hurts short texts, where the deleted word may be the one that carries the label.

    Args:
        strength: The share of a text's words to delete.

    >>> WordDeletion()("Never again: refund $20.")
    'Never again: refund $20.'
    """

    def __init__(self, strength: float = 0.25, **common: Any) -> None:
        super().__init__(strength, **common)

    def targets(self, words: Words) -> Mask:
        return _deletable(
            words.flags, words.starts, words.ends, words.bounds, words.data, words.offsets, words.locked
        )

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        spans = _deletions(
            picked, words.flags, words.starts, words.ends, words.rows, words.bounds, words.data, words.offsets
        )
        return Edits(spans[0], spans[1], spans[2], Texts.blank(spans.shape[1]))


@inlined
def _count_words(flags: Ints, first: int, last: int, most: int) -> int:
    count = 0
    while first < last and count < most:
        count += flags[first] & (EMOJI | VERBATIM) == 0
        first += 1
    return count


@inlined
def _is_tied(neighbour: int, start: int, end: int, data: Bytes) -> bool:
    """Whether only one mark, from ``start`` to ``end``, stands between a word and a number or an address."""
    return bool(neighbour & (NUMBER | VERBATIM)) and end - start == 1 and not is_gap(data[start])


@kernel
def _deletable(
    flags: Ints, starts: Ints, ends: Ints, bounds: Ints, data: Bytes, offsets: Ints, locked: int
) -> Mask:
    targets = np.zeros(len(flags), np.bool_)
    for row in range(len(bounds) - 1):
        first, last = bounds[row], bounds[row + 1]
        if _count_words(flags, first, last, 2) < 2:
            continue
        # Deleting "world" from "Hello, world!" leaves two marks side by side, so that is a last resort.
        for is_last_resort in (False, True):
            found = False
            for word in range(first, last):
                left = starts[word] > offsets[row] and is_gap(data[starts[word] - 1])
                right = ends[word] < offsets[row + 1] and is_gap(data[ends[word]])
                # What follows the word must not end up joined to a URL before it.
                left &= word == first or flags[word - 1] & VERBATIM == 0
                # Nor may "5,then 300" or "2 shirts,500" become one number.
                if word > first and _is_tied(flags[word - 1], ends[word - 1], starts[word], data):
                    right = False
                if word + 1 < last and _is_tied(flags[word + 1], ends[word], starts[word + 1], data):
                    left = False
                is_clean = right | left & (is_last_resort | (flags[word] & OPENS_PHRASE == 0))
                targets[word] = (is_clean | (flags[word] & HAN != 0)) & (flags[word] & locked == 0)
                found |= targets[word]
            if found:
                break
    return targets


@kernel
def _deletions(
    picked: Ints, flags: Ints, starts: Ints, ends: Ints, rows: Ints, bounds: Ints, data: Bytes, offsets: Ints
) -> Ints:
    """Three arrays: the row, start and end of each deletion."""
    spans = np.empty((3, len(picked)), np.int64)
    is_doomed = np.zeros(len(flags), np.bool_)
    count = first = 0
    while first < len(picked):
        row, last = rows[picked[first]], first + 1
        while last < len(picked) and rows[picked[last]] == row:
            last += 1
        kept = first + _count_words(flags, bounds[row], bounds[row + 1], last - first + 1) - 1
        lowest, highest = len(flags), -1
        for word in picked[first : max(first, kept)]:
            is_doomed[word], lowest, highest = True, min(lowest, word), max(highest, word)
        done, first = offsets[row], last
        # From left to right, or a word could take the only space that the one before it has.
        for word in range(lowest, highest + 1):
            if not is_doomed[word]:
                continue
            start, end = starts[word], ends[word]
            left = start > done and is_gap(data[start - 1])
            right = end < offsets[row + 1] and is_gap(data[end])
            if flags[word] & HAN:
                pass
            elif left and not (right and flags[word] & OPENS_PHRASE):
                start -= 1
            elif right:
                end += 1
            else:
                continue
            spans[0, count], spans[1, count], spans[2, count] = row, start, end
            count, done = count + 1, end
    return spans[:, :count].copy()
