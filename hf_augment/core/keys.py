"""Random numbers that depend on a row's key and a counter, and on no state.

A key comes from the seed, the epoch, the copy number and the row's text.
"""

from __future__ import annotations

import numpy as np

from hf_augment.text.hashing import GOLDEN, mix
from hf_augment.text.kernel import Floats, Ints, Mask, inlined, kernel, multiply_add


@inlined
def draw(key: np.int64, counter: int) -> np.int64:
    return mix(multiply_add(np.int64(counter + 1), GOLDEN, key))


@inlined
def draw_below(key: np.int64, counter: int, limit: int) -> np.int64:
    return ((draw(key, counter) & 0x7FFFFFFF) * limit) >> 31


@inlined
def draw_uniform(key: np.int64, counter: int) -> np.float64:
    return np.float64(draw(key, counter) & 0x1FFFFFFFFFFFFF) / 0x20000000000000


@kernel
def row_keys(text_hashes: Ints, seed: int, epoch: int, copies: Ints) -> Ints:
    keys = np.empty(len(text_hashes), np.int64)
    stream = draw(draw(np.int64(seed), 0), epoch)
    for row in range(len(keys)):
        keys[row] = mix(draw(stream, copies[row]) ^ text_hashes[row])
    return keys


@kernel
def derive(keys: Ints, stream: int) -> Ints:
    """Keys for an independent stream."""
    derived = np.empty(len(keys), np.int64)
    for row in range(len(keys)):
        derived[row] = draw(~keys[row], stream)
    return derived


@kernel
def uniform(keys: Ints, counter: int) -> Floats:
    """A number in [0, 1) for each key. Another counter gives another, independent one."""
    chances = np.empty(len(keys), np.float64)
    for row in range(len(keys)):
        chances[row] = draw_uniform(keys[row], counter)
    return chances


def bits(keys: Ints, count: int) -> Ints:
    """``count`` times 64 random bits for each key."""
    drawn = np.empty((len(keys), count), np.int64)
    _fill(drawn.ravel(), keys, count)
    return drawn


@kernel
def _fill(drawn: Ints, keys: Ints, count: int) -> None:
    for row in range(len(keys)):
        own = drawn[row * count :]
        for counter in range(count):
            own[counter] = draw(keys[row], counter)


def uniforms(keys: Ints, count: int) -> Floats:
    """``count`` numbers in (0, 1) for each key."""
    return ((bits(keys, count) & 0xFFFFFFFFFFFF) + 0.5) / 0x1000000000000


def below(keys: Ints, counter: int, limits: Ints | int) -> Ints:
    """A whole number in [0, limit) for each key."""
    return (uniform(keys, counter) * limits).astype(np.int64)


@kernel
def item_keys(rows: Ints, keys: Ints) -> Ints:
    """A key for each item, from its row's key and its rank in that row. ``rows`` is sorted."""
    derived = np.empty(len(rows), np.int64)
    rank = 0
    for item in range(len(rows)):
        rank = rank + 1 if item and rows[item] == rows[item - 1] else 0
        derived[item] = draw(keys[rows[item]] ^ GOLDEN, rank)
    return derived


@inlined
def list_eligible(eligible: Mask, first: int, last: int, pool: Ints) -> int:
    """Writes the eligible items of a range into ``pool``, and counts them."""
    size = 0
    for item in range(first, last):
        pool[size] = item
        size += 1 if eligible[item] else 0
    return size


@inlined
def shuffle_front(pool: Ints, size: int, count: int, key: np.int64) -> None:
    """Moves a random sample of ``count`` items to the front of ``pool[:size]``."""
    for front in range(count):
        other = front + draw_below(key, front, size - front)
        pool[front], pool[other] = pool[other], pool[front]


@kernel
def pick(eligible: Mask, bounds: Ints, counts: Ints, keys: Ints) -> Ints:
    """Up to ``counts[row]`` different eligible items from each row's range, row by row."""
    picked = np.empty(len(eligible), np.int64)
    total = 0
    for row in range(len(counts)):
        if counts[row] > 0:
            pool = picked[total:]
            size = list_eligible(eligible, bounds[row], bounds[row + 1], pool)
            count = min(counts[row], size)
            shuffle_front(pool, size, count, keys[row])
            total += count
    return picked[:total]
