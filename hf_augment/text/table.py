"""A table from words to their weighted replacements: synonyms, hypernyms, misspellings and the like."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hf_augment.text.characters import DATA
from hf_augment.text.flags import ANYWHERE
from hf_augment.text.hashing import build_index, build_sieve, hash_words, look_up, may_hold
from hf_augment.text.kernel import Bytes, Floats, Ints, Mask, kernel
from hf_augment.text.texts import Texts


class Candidate(NamedTuple):
    text: str
    weight: float = 1.0
    fits: int = ANYWHERE


class Table:
    """Entry ``i`` has ``sizes[i]`` candidates; each names a string of the shared vocabulary."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._arrays = dict(arrays)
        self._bounds = _running_total(arrays["sizes"])
        self._vocabulary = Texts(arrays["vocabulary"], _running_total(arrays["lengths"]))
        self._weights = arrays["weights"].astype(np.float32)
        self._fits = arrays["fits"]
        self._targets = arrays["targets"]
        self.index = build_index(arrays["hashes"], np.arange(len(arrays["hashes"])))
        self.sieve = build_sieve(arrays["hashes"])

    @classmethod
    def build(cls, entries: Mapping[str, Sequence[Candidate]]) -> Table:
        candidates = [candidate for entry in entries.values() for candidate in entry]
        strings = sorted({*entries, *(candidate.text for candidate in candidates)})
        numbers = {string: number for number, string in enumerate(strings)}
        vocabulary = Texts.of(strings)
        return cls(
            {
                "hashes": hash_words(entries),
                "keys": np.array([numbers[key] for key in entries], np.int32),
                "sizes": np.array([len(entry) for entry in entries.values()], np.int32),
                "targets": np.array([numbers[candidate.text] for candidate in candidates], np.int32),
                "weights": np.array([candidate.weight for candidate in candidates], np.float32),
                "fits": np.array([candidate.fits for candidate in candidates], np.uint8),
                "vocabulary": vocabulary.data,
                "lengths": np.diff(vocabulary.offsets).astype(np.int32),
            }
        )

    def save(self, path: str | Path) -> None:
        np.savez_compressed(path, allow_pickle=False, **self._arrays)

    @staticmethod
    @functools.cache
    def load(name: str) -> Table:
        """One of the tables that ship with the package."""
        path = DATA / f"{name}.npz"
        try:
            with np.load(path) as arrays:
                return Table(dict(arrays))
        except Exception as error:  # A damaged archive fails in zipfile, zlib or numpy.
            raise RuntimeError(f"{path} is missing or damaged. Install hf_augment again.") from error

    def words(self) -> list[str]:
        return self._vocabulary.take(self._arrays["keys"].astype(np.int64)).tolist()

    def candidates(self, word: str) -> list[Candidate]:
        with np.errstate(over="ignore"):
            entry = look_up(self.index, hash_words([word])[0], -1)
        return [
            Candidate(self._vocabulary[self._targets[at]], float(self._weights[at]), int(self._fits[at]))
            for at in (range(self._bounds[entry], self._bounds[entry + 1]) if entry >= 0 else ())
        ]

    def find(self, hashes: Ints, flags: Ints, among: Mask) -> Ints:
        """Each word's entry, or -1 if it is not among those asked for or no candidate fits its place."""
        return _find(hashes, flags, among, self.index, self.sieve, self._bounds, self._fits)

    def choose(self, entries: Ints, flags: Ints, chances: Floats) -> Texts:
        """A candidate for each entry that fits its word's place, drawn by weight."""
        chosen = _choose(entries, flags, chances, self._bounds, self._fits, self._weights, self._targets)
        return self._vocabulary.take(chosen)


def _running_total(sizes: NDArray[Any]) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


@kernel
def _find(
    hashes: Ints, flags: Ints, among: Mask, index: Ints, sieve: Bytes, bounds: Ints, fits: Bytes
) -> Ints:
    entries = np.full(len(hashes), -1, np.int64)
    # Listing the likely words first takes no branch that the processor would guess wrong.
    likely, count = np.empty(len(hashes), np.int64), 0
    for word in range(len(hashes)):
        likely[count] = word
        count += 1 if among[word] & may_hold(sieve, hashes[word]) else 0
    for word in likely[:count]:
        entry = look_up(index, hashes[word], -1)
        if entry >= 0:
            place = flags[word] & ANYWHERE
            for candidate in range(bounds[entry], bounds[entry + 1]):
                if fits[candidate] & place == place:
                    entries[word] = entry
                    break
    return entries


@kernel
def _choose(
    entries: Ints,
    flags: Ints,
    chances: Floats,
    bounds: Ints,
    fits: Bytes,
    weights: NDArray[np.float32],
    targets: NDArray[np.int32],
) -> Ints:
    chosen = np.empty(len(entries), np.int64)
    for word in range(len(entries)):
        place = flags[word] & ANYWHERE
        first, last = bounds[entries[word]], bounds[entries[word] + 1]
        total = np.float64(0.0)
        for candidate in range(first, last):
            if fits[candidate] & place == place:
                total += np.float64(weights[candidate])
        left = total * chances[word]
        for candidate in range(first, last):
            if fits[candidate] & place == place:
                chosen[word] = targets[candidate]
                left -= np.float64(weights[candidate])
                if left < 0:
                    break
    return chosen
