"""Simple views of a text, for comparing and counting rather than editing."""

from __future__ import annotations

import re
from collections.abc import Iterable

import regex

from hf_augment.text.hashing import hash_texts
from hf_augment.text.kernel import Ints
from hf_augment.text.texts import Texts

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A word or number, or one character of a script that is written without spaces.
WORD = regex.compile(rf"(?=[{UNSPACED}])\X|(?:(?![{UNSPACED}])\w)+")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)
_NOT_WORDING = regex.compile(r"[\s\p{P}`]+")


def words_of(text: str) -> list[str]:
    """What ``WORD`` finds, several times as fast where the text is ASCII."""
    return (_ASCII_WORD if text.isascii() else WORD).findall(text)


def plain_form(sides: Iterable[str]) -> str:
    """Equal for rows whose texts differ in case and spacing alone.

    >>> plain_form([" Fine  day"])
    'fine day'
    """
    return "\n".join(" ".join(text.casefold().split()) for text in sides)


def wording_hashes(texts: Iterable[str]) -> Ints:
    """Equal for texts that differ in case, spacing and punctuation alone; 0 for one with nothing else."""
    return hash_texts(Texts.of(_NOT_WORDING.sub("", text.casefold()) for text in texts))


def wording_marks(texts: Iterable[str]) -> Ints:
    """``wording_hashes`` for a set that also holds the hashes of exact texts, which these never equal."""
    return ~wording_hashes(texts)
