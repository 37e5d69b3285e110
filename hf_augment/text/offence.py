"""Slurs and obscenities, which no edit may bring into a text."""

from __future__ import annotations

import functools
from importlib.resources import files

import numpy as np

from hf_augment.text.hashing import build_index, hash_words, look_up
from hf_augment.text.kernel import Ints, Mask, kernel


@functools.cache
def offensive_words() -> frozenset[str]:
    listed = (files("better_profanity") / "profanity_wordlist.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word + ending for word in listed for ending in ("", "s", "es"))


def are_offensive(hashes: Ints) -> Mask:
    return _are_listed(hashes, _index())


@functools.cache
def _index() -> Ints:
    hashes = np.unique(hash_words(offensive_words()))
    return build_index(hashes, np.ones(len(hashes), np.int64))


@kernel
def _are_listed(hashes: Ints, index: Ints) -> Mask:
    listed = np.empty(len(hashes), np.bool_)
    for word in range(len(hashes)):
        listed[word] = look_up(index, hashes[word], 0) != 0
    return listed
