"""Simple views of a text, for comparing and counting rather than editing."""

from __future__ import annotations

from collections.abc import Iterable

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A word or number, or one character of a script that is written without spaces.
WORD = regex.compile(rf"(?=[{UNSPACED}])\X|(?:(?![{UNSPACED}])\w)+")


def plain_form(sides: Iterable[str]) -> str:
    """Equal for rows whose texts differ in case and spacing alone.

    >>> plain_form([" Fine  day"])
    'fine day'
    """
    return "\n".join(" ".join(text.casefold().split()) for text in sides)
