"""What kind of character each code point is, and how to read one from UTF-8.

The tables ship with the package, so that output does not depend on Python's Unicode version.
"""

from __future__ import annotations

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hf_augment.text.kernel import Bytes, inlined

DATA = Path(__file__).parent / "data"

PUNCTUATION = 0
SPACE = 1
LINE_BREAK = 2
FULL_STOP = 3
SIGIL = 4  # Makes the word after it a mention, hashtag, amount, path or placeholder.
PICTOGRAPH = 5
FLAG_HALF = 6
# Scripts that put no spaces between words.
IDEOGRAPH = 7
HIRAGANA = 8
KATAKANA = 9
UNSPACED = 10
# What the words of other scripts are made of.
MARK = 11
LOWER = 12
UPPER = 13
CASELESS = 14
DIGIT = 15
UNDERSCORE = 16

# Which way a code point attaches itself within a grapheme.
BONDS_BACK = 1
BONDS_FORWARD = 2

Folds = NDArray[np.int32]


@functools.cache
def character_tables() -> tuple[Bytes, Folds]:
    """Each code point's kind, and its lower-case form with one apostrophe and one hyphen for all."""
    with np.load(DATA / "characters.npz") as tables:
        shifts = tables["fold_shifts"]
        return tables["kinds"], shifts + np.arange(len(shifts), dtype=np.int32)


@functools.cache
def bond_table() -> Bytes:
    with np.load(DATA / "characters.npz") as tables:
        bonds: Bytes = tables["bonds"]
        return bonds


@inlined
def read(data: Bytes, at: int) -> tuple[np.int64, int]:
    """The code point at a byte position, and the position after it."""
    lead = np.int64(data[at])
    if lead < 0x80:
        return lead, at + 1
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    point = lead & (0x7F >> size)
    for following in range(at + 1, at + size):
        point = (point << 6) | (np.int64(data[following]) & 0x3F)
    return point, at + size


@inlined
def fold(point: np.int64, folds: Folds) -> np.int64:
    return np.int64(folds[point]) if point < len(folds) else point


@inlined
def is_gap(byte: np.uint8) -> bool:
    """A space or a tab: the only separators that an edit may take away."""
    return bool(byte == 32 or byte == 9)
