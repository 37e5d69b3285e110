"""Hashes of words and texts that are the same in every process, and a table to look them up in."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from hf_augment.text.characters import Folds, character_tables, fold, read
from hf_augment.text.kernel import Bytes, Ints, Mask, inlined, kernel, multiply_add
from hf_augment.text.texts import Texts

# 64-bit FNV-1a and SplitMix64, with their constants written as signed integers.
EMPTY_HASH = -3750763034362895579
_FNV_PRIME = 1099511628211
GOLDEN = -7046029254386353131
_MIX_FIRST = -4658895280553007687
_MIX_SECOND = -7723592293110705685


@inlined
def extend(hashed: np.int64, value: np.int64) -> np.int64:
    return multiply_add(hashed ^ value, _FNV_PRIME, 0)


@inlined
def follow(phrase: np.int64, word: np.int64) -> np.int64:
    """The hash of a phrase with one more word. A phrase of one word has that word's hash."""
    return multiply_add(phrase, GOLDEN, word)


@inlined
def mix(value: np.int64) -> np.int64:
    value = multiply_add(value ^ ((value >> 30) & 0x3FFFFFFFF), _MIX_FIRST, 0)
    value = multiply_add(value ^ ((value >> 27) & 0x1FFFFFFFFF), _MIX_SECOND, 0)
    return value ^ ((value >> 31) & 0x1FFFFFFFF)


def hash_words(phrases: Iterable[str]) -> Ints:
    """The hashes that the scanner gives these words, whatever their case. Spaces divide a phrase."""
    texts = Texts.of(phrases)
    return _hash_words(texts.data, texts.offsets, character_tables()[1])


def hash_texts(texts: Texts) -> Ints:
    """A hash of each text's exact bytes; 0 for a text of nothing but ASCII white space."""
    return _hash_texts(texts.data, texts.offsets)


def occurrences(values: Ints) -> Ints:
    """For each value, how many earlier ones equal it."""
    order = np.argsort(values, kind="stable")
    ranks = np.empty(len(values), np.int64)
    ranks[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return ranks


def are_among(ordered: Ints, values: Ints) -> Mask:
    if not len(ordered):
        return np.zeros(len(values), bool)
    are_found: Mask = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return are_found


@kernel
def _hash_words(data: Bytes, offsets: Ints, folds: Folds) -> Ints:
    hashes = np.empty(len(offsets) - 1, np.int64)
    for row in range(len(hashes)):
        phrase, word = np.int64(0), np.int64(EMPTY_HASH)
        at = offsets[row]
        while at < offsets[row + 1]:
            point, at = read(data, at)
            if point == 32:
                phrase, word = follow(phrase, word), np.int64(EMPTY_HASH)
            else:
                word = extend(word, fold(point, folds))
        hashes[row] = follow(phrase, word)
    return hashes


@kernel
def _hash_texts(data: Bytes, offsets: Ints) -> Ints:
    hashes = np.zeros(len(offsets) - 1, np.int64)
    for row in range(len(hashes)):
        at, stop = offsets[row], offsets[row + 1]
        visible = at
        while visible < stop and data[visible] <= 32:
            visible += 1
        hashed = EMPTY_HASH + stop - at
        while at + 8 <= stop:
            eight = np.int64(0)
            for step in range(8):
                eight |= np.int64(data[np.uint64(at) + np.uint64(step)]) << (8 * step)
            hashed = multiply_add(hashed ^ eight, GOLDEN, 0)
            hashed, at = hashed ^ ((hashed >> 32) & 0xFFFFFFFF), at + 8
        for last in range(at, stop):
            hashed = extend(hashed, np.int64(data[last]))
        hashes[row] = mix(hashed) if visible < stop else 0
    return hashes


@inlined
def _home(hashed: Any, mask: int) -> Any:
    """Where a table first looks for a hash, or for each of an array."""
    return (multiply_add(hashed, GOLDEN, 0) >> 32) & mask


def build_index(hashes: Ints, values: Ints) -> Ints:
    """An open-addressing table of (hash, value) rows for ``look_up``. Its last row holds its mask."""
    # A small table can afford to be sparse, which spares it most second probes.
    mask = (1 << max(2 * len(hashes), 4000).bit_length()) - 1
    homes = _home(hashes, mask)
    order = np.argsort(homes, kind="stable")
    ranks = np.arange(len(hashes))
    # In order of home, each entry takes its home or else the slot after the entry before it.
    slots = np.maximum.accumulate(homes[order] - ranks) + ranks
    index = np.zeros((slots.max(initial=mask) + 3, 2), np.int64)
    index[slots, 0], index[slots, 1] = hashes[order], values[order]
    index[-1, 1] = mask
    return index


def build_sieve(hashes: Ints) -> Bytes:
    """A bit for each hash, for ``may_hold``. It stays in the processor's cache where an index would not."""
    bits = np.zeros(1 << (16 * len(hashes) + 8).bit_length(), np.bool_)
    bits[_home(hashes, len(bits) - 1)] = True
    return np.packbits(bits, bitorder="little")


@inlined
def may_hold(sieve: Bytes, hashed: np.int64) -> bool:
    bit = _home(hashed, 8 * len(sieve) - 1)
    return bool(np.int64(sieve[np.uint64(bit >> 3)]) >> (bit & 7) & 1)


@inlined
def find_slot(index: Ints, hashed: np.int64) -> int:
    """The row of the index that holds the hash, or else an empty one."""
    slot = _home(hashed, index[-1, 1])
    while (index[np.uint64(slot), 0] != hashed) & (index[np.uint64(slot), 0] != 0):
        slot += 1
    return slot


@inlined
def look_up(index: Ints, hashed: np.int64, missing: int) -> int:
    slot = np.uint64(find_slot(index, hashed))
    return index[slot, 1] if index[slot, 0] else missing
