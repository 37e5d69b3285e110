"""Where a new word may go."""

from __future__ import annotations

import numpy as np

from hf_augment.core.keys import pick
from hf_augment.text.flags import HAN, HOLDS_NEXT
from hf_augment.text.kernel import Bytes, Ints, Mask, kernel
from hf_augment.text.splice import Edits
from hf_augment.text.texts import Texts
from hf_augment.text.words import Words

_ENDS_PHRASE = tuple(b'.,!?;:)"')


def open_gaps(words: Words) -> Mask:
    """The words after which another may be inserted. A protected word keeps its punctuation."""
    if open_gaps not in words.memo:
        words.memo[open_gaps] = _open_gaps(
            words.flags, words.ends, words.rows, words.data, words.offsets, words.locked
        )
    gaps: Mask = words.memo[open_gaps]
    return gaps


def inserted_at_random(words: Words, picked: Ints, keys: Ints, insertions: Texts) -> Edits:
    """Puts a word for each picked one into a gap of its row. The picked words must have open gaps."""
    rows = words.rows[picked]
    counts = np.bincount(rows, minlength=len(words.bounds) - 1)
    gap_keys = np.zeros(len(counts), np.int64)
    gap_keys[rows] = keys
    gaps = pick(open_gaps(words), words.bounds, counts, gap_keys)
    return Edits.after(words, gaps, insertions.wrapped(" "))


@kernel
def _open_gaps(flags: Ints, ends: Ints, rows: Ints, data: Bytes, offsets: Ints, locked: int) -> Mask:
    gaps = np.empty(len(flags), np.bool_)
    for word in range(len(flags)):
        is_clear = ends[word] == offsets[rows[word] + 1] or data[ends[word]] <= 32
        if not is_clear and flags[word] & locked == 0:
            is_clear = data[ends[word]] in _ENDS_PHRASE or flags[word] & HAN != 0
        gaps[word] = is_clear & (flags[word] & HOLDS_NEXT == 0)
    return gaps
