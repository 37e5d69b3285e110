"""Where a new word may go."""

from __future__ import annotations

import numpy as np

from hf_augment.text.flags import HAN, HOLDS_NEXT
from hf_augment.text.kernel import Bytes, Ints, Mask, kernel
from hf_augment.text.words import Words

# White space, and the ASCII punctuation that closes a phrase.
_ENDS_PHRASE = np.isin(np.arange(256), list(b' \t\r\n.,!?;:)"'))


def open_gaps(words: Words) -> Mask:
    """The words after which another may be inserted."""
    if _open_gaps not in words.memo:
        words.memo[_open_gaps] = _open_gaps(
            words.flags, words.ends, words.rows, words.data, words.offsets, _ENDS_PHRASE
        )
    gaps: Mask = words.memo[_open_gaps]
    return gaps


@kernel
def _open_gaps(flags: Ints, ends: Ints, rows: Ints, data: Bytes, offsets: Ints, ends_phrase: Mask) -> Mask:
    gaps = np.empty(len(flags), np.bool_)
    for word in range(len(flags)):
        is_last = ends[word] == offsets[rows[word] + 1]
        is_clear = is_last or ends_phrase[data[ends[word]]] or flags[word] & HAN != 0
        gaps[word] = is_clear and flags[word] & HOLDS_NEXT == 0
    return gaps
