"""Slurs and obscenities, which no edit may bring into a text."""

from __future__ import annotations

import functools
from importlib.resources import files

import numpy as np

from hf_augment.text.hashing import hash_words
from hf_augment.text.kernel import Ints, Mask


@functools.cache
def offensive_words() -> frozenset[str]:
    listed = (files("better_profanity") / "profanity_wordlist.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word + ending for word in listed for ending in ("", "s", "es"))


def are_offensive(hashes: Ints) -> Mask:
    known = _sorted_hashes()
    found: Mask = known.take(np.searchsorted(known, hashes), mode="clip") == hashes
    return found


@functools.cache
def _sorted_hashes() -> Ints:
    return np.sort(hash_words(offensive_words()))
