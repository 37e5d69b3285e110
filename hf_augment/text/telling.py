"""The words that are typical of each class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hf_augment.text import flags
from hf_augment.text.kernel import Ints
from hf_augment.text.protection import Protection
from hf_augment.text.texts import Texts

# A word is typical of a class if it is this many times as frequent there as in the others together.
_LEAST_RATIO = 4
_MOST_WORDS = 200


def telling_words(texts: Sequence[str], classes: Ints, protection: Protection) -> list[list[str]]:
    """For each class, its typical content words in lower case, the most telling first. Each is in two texts.

    >>> telling_words(["a fine film", "fine acting", "a dull film"], np.array([0, 0, 1]), Protection.of("en"))
    [['fine'], []]
    """
    words = protection.words(Texts.of(texts))
    picked = np.flatnonzero(~words.having(flags.STOP | flags.PROTECTED_BY_DEFAULT | flags.PROTECTED_ALWAYS))
    found = set(zip(words.rows[picked].tolist(), map(str.lower, words.strings(picked)), strict=True))
    everywhere, sizes = Counter(word for _, word in found), np.bincount(classes).tolist()
    counts = Counter((int(classes[row]), word) for row, word in found)
    ranked: list[list[tuple[float, str]]] = [[] for _ in sizes]
    for (number, word), count in counts.items():
        rate, others = count / sizes[number], (everywhere[word] - count) / max(len(texts) - sizes[number], 1)
        if count > 1 and rate >= _LEAST_RATIO * others:
            ranked[number].append((others - rate, word))
    return [[word for _, word in sorted(own)[:_MOST_WORDS]] for own in ranked]
