"""The graphemes of some words, in the shape of words, so that the same tools pick and replace them."""

from __future__ import annotations

import numpy as np

from hf_augment.text.characters import (
    BONDS_BACK,
    BONDS_FORWARD,
    IDEOGRAPH,
    UPPER,
    Folds,
    bond_table,
    character_tables,
    fold,
    read,
)
from hf_augment.text.flags import BOUND, CAPITALISED, ELSEWHERE, LOWER_CASE
from hf_augment.text.hashing import EMPTY_HASH, extend
from hf_augment.text.kernel import Bytes, Ints, kernel
from hf_augment.text.texts import Texts
from hf_augment.text.words import Words


def find_letters(spellings: Texts) -> Words:
    """Each spelling is a row, and each of its graphemes a word. Hyphens and apostrophes are protected."""
    columns, bounds = _letters(spellings.data, spellings.offsets, *character_tables(), bond_table())
    return Words(spellings.data, spellings.offsets, columns, bounds, BOUND)


@kernel
def _letters(data: Bytes, offsets: Ints, kinds: Bytes, folds: Folds, bonds: Bytes) -> tuple[Ints, Ints]:
    letters = np.empty((5, len(data)), np.int64)
    bounds = np.zeros(len(offsets), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        at, is_bonded = offsets[row], False
        while at < offsets[row + 1]:
            point, after = read(data, at)
            bonds_back = at > offsets[row] and bonds[point] & BONDS_BACK != 0
            if not (bonds_back or is_bonded):
                flags = ELSEWHERE | (CAPITALISED if kinds[point] == UPPER else LOWER_CASE)
                letters[0, count], letters[2, count], letters[3, count] = at, row, EMPTY_HASH
                letters[4, count] = flags if kinds[point] >= IDEOGRAPH else flags | BOUND
                count += 1
            letters[1, count - 1] = at = after
            letters[3, count - 1] = extend(letters[3, count - 1], fold(point, folds))
            is_bonded = bool(bonds[point] & BONDS_FORWARD != 0 or (is_bonded and bonds_back))
        bounds[row + 1] = count
    return letters, bounds
