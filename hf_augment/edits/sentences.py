"""Shuffling a text's sentences."""

from __future__ import annotations

from typing import Any

import numpy as np

from hf_augment.core.batch import Batch
from hf_augment.edits.base import WordEdit
from hf_augment.edits.order import pair_at_random, swapped, with_partner
from hf_augment.text.characters import FULL_STOP, LINE_BREAK, SPACE, character_tables, read
from hf_augment.text.flags import HAN, KEPT, LOWER_CASE, SENTENCE_START, TITLE, VERBATIM
from hf_augment.text.hashing import hash_texts
from hf_augment.text.kernel import Bytes, Ints, Mask, inlined, kernel
from hf_augment.text.splice import Edits
from hf_augment.text.words import Words

_TAG, _DOT, _SLASH, _QUOTE, _OPEN, _CLOSE, _B, _P, _R = b'<./"()bpr'
_OPENING_QUOTE, _CLOSING_QUOTE = map(ord, "“”")
_LEAD_OF_CURLY_QUOTES = "“".encode()[0]
_LONGEST_ABBREVIATION = 4


class ShuffleSentences(WordEdit):
    """Swaps whole sentences. One with an annotation or no full stop stays in place.

    So does one that has a tag in it, or is a part of a quotation, an aside or an element.

    It hurts where the order matters: "I expected a classic. I got this."

    Args:
        strength: The number of swaps, as a share of a text's sentences.

    >>> ShuffleSentences()("Dr. Lee loved it.  Would buy again!")
    'Would buy again!  Dr. Lee loved it.'
    """

    def __init__(self, strength: float = 0.5, **common: Any) -> None:
        super().__init__(strength, **common)

    def rewrite(self, batch: Batch) -> Edits:
        rows = np.flatnonzero(
            _may_have_two_stops(batch.texts.data, batch.texts.offsets, character_tables()[0])
        )
        if 2 * len(rows) > len(batch):
            return super().rewrite(batch)
        # Most rows are one sentence, and their words need not be found.
        part = batch.take(rows)
        at, starts, ends, sentences = super().rewrite(part)
        shifts = (batch.texts.offsets[rows] - part.texts.offsets[:-1])[at]
        return Edits(rows[at], starts + shifts, ends + shifts, sentences)

    def units(self, batch: Batch) -> Words:
        words = self.protection.words(batch.texts, skims=True)
        columns, bounds = _sentences(
            words.flags,
            words.starts,
            words.ends,
            words.bounds,
            words.data,
            words.offsets,
            character_tables()[0],
        )
        sentences = Words(words.data, words.offsets, columns, bounds, KEPT)
        numbers = np.arange(len(sentences))
        sentences.hashes = hash_texts(sentences.strings(numbers))
        # Half of a swap cannot be refused later, so even protected punctuation pins its sentence now.
        everything = Edits.replacing(sentences, numbers, batch.texts)
        sentences.flags[everything.touching(*self.protection.kept_spans(batch.texts))] = KEPT
        return sentences

    def targets(self, words: Words) -> Mask:
        return with_partner(words.editable(), words.hashes, words.bounds)

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        return swapped(
            words, pair_at_random(words.editable(), picked, keys, words.hashes, words.rows, words.bounds)
        )


@kernel
def _sentences(
    flags: Ints,
    starts: Ints,
    ends: Ints,
    bounds: Ints,
    data: Bytes,
    offsets: Ints,
    kinds: Bytes,
) -> tuple[Ints, Ints]:
    """Columns for ``Words``, with the hashes left to the caller.

    A boundary that is in doubt is passed over, which only moves two sentences as one.
    """
    sentences = np.empty((5, len(flags)), np.int64)
    sentence_bounds = np.zeros(len(bounds), np.int64)
    count = 0
    for row in range(len(bounds) - 1):
        start, free, pinned = -1, offsets[row], 0
        elements = enclosed = 0
        for word in range(bounds[row], bounds[row + 1]):
            if flags[word] & VERBATIM and data[starts[word]] == _TAG:
                free, pinned = ends[word], KEPT if start >= 0 else 0
                elements = max(0, elements + _nesting(data, starts[word], ends[word]))
            elif start < 0:
                start = starts[word]
                while start > free and data[start - 1] > 32:
                    start -= 1
            is_last = word + 1 == bounds[row + 1]
            if start < 0 or not (is_last or flags[word + 1] & SENTENCE_START):
                continue
            stop = offsets[row + 1] if is_last else starts[word + 1]
            end, is_closed, is_apart = _closing(data, ends[word], stop, kinds)
            if not is_last:
                is_short = ends[word] - starts[word] <= _LONGEST_ABBREVIATION and data[ends[word]] == _DOT
                may_abbreviate = (
                    flags[word] & (TITLE | VERBATIM)
                    or flags[word + 1] & LOWER_CASE
                    or ends[word] - starts[word] == 1
                )
                is_tag_next = data[stop] == _TAG
                if not is_tag_next and (
                    (is_short and may_abbreviate) or not (is_apart or flags[word + 1] & HAN)
                ):
                    continue
            was_enclosed, enclosed = enclosed, _enclosed(data, start, end, enclosed)
            pinned |= KEPT if was_enclosed or enclosed or elements else 0
            sentences[0, count], sentences[1, count], sentences[2, count] = start, end, row
            sentences[4, count] = pinned if is_closed else KEPT
            count, start, free, pinned = count + 1, -1, end, 0
        sentence_bounds[row + 1] = count
    return sentences, sentence_bounds


@kernel
def _may_have_two_stops(data: Bytes, offsets: Ints, kinds: Bytes) -> Mask:
    """Any character beyond ASCII passes for one, which spares decoding it."""
    found = np.empty(len(offsets) - 1, np.bool_)
    for row in range(len(found)):
        at, count = offsets[row], 0
        while at < offsets[row + 1] and count < 2:
            byte = data[np.uint64(at)]
            at, count = at + 1, count + (1 if (kinds[byte] == FULL_STOP) | (byte >= 0xC0) else 0)
        found[row] = count == 2
    return found


@inlined
def _nesting(data: Bytes, start: int, end: int) -> int:
    """1 for a tag that opens an element and -1 for one that closes it. Paragraphs and breaks do not count."""
    first, second = data[start + 1] | 32, data[start + 2] | 32
    if data[start + 1] == _SLASH:
        return -1
    is_break = (first == _P and not 97 <= second <= 122) or (first == _B and second == _R)
    return 0 if is_break or data[end - 2] == _SLASH else 1


@inlined
def _enclosed(data: Bytes, at: int, stop: int, state: int) -> int:
    """After these bytes, bit 0 is set inside quotation marks and bit 1 inside brackets."""
    has_marks = False
    # With no branch, this loop is vectorised.
    for place in range(at, stop):
        byte = data[np.uint64(place)]
        has_marks |= (byte == _QUOTE) | (byte == _OPEN) | (byte == _CLOSE) | (byte == _LEAD_OF_CURLY_QUOTES)
    while has_marks and at < stop:
        point, at = read(data, at)
        if point in (_QUOTE, _OPENING_QUOTE, _CLOSING_QUOTE):
            state ^= 1
        elif point in (_OPEN, _CLOSE):
            state = state | 2 if point == _OPEN else state & 1
    return state


@inlined
def _closing(data: Bytes, at: int, stop: int, kinds: Bytes) -> tuple[int, bool, bool]:
    """The end of the marks that close a sentence, whether a full stop is among them, and if space follows."""
    end, is_closed = at, False
    while at < stop:
        point, at = read(data, at)
        if kinds[point] == LINE_BREAK or (kinds[point] == SPACE and is_closed):
            return end, is_closed, True
        if kinds[point] != SPACE:
            end, is_closed = at, is_closed or bool(kinds[point] == FULL_STOP)
    return end, is_closed, False
