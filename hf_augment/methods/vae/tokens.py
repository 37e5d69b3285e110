"""Tokens that carry their own spacing, so that any sequence of them joins into properly spaced text.

A token has a space on each side on which it may stand apart: " word ", ", " and " (". Two tokens are
joined by a space if both allow it.
"""

from __future__ import annotations

from collections.abc import Iterable

import regex

from hf_augment.text.plain import UNSPACED

_SPACED = rf"(?![{UNSPACED}])"
_LETTER = rf"{_SPACED}[\p{{L}}\p{{N}}_]\p{{M}}*"
# Marks inside a word stay there, as in "don't", "3.5" and URLs. An emoji or a Han character stands alone.
_TOKEN = regex.compile(
    rf"(?P<word>[@#'\p{{Sc}}]?{_LETTER}(?:(?:{_SPACED}\S){{0,200}}{_LETTER})?)|[\p{{P}}`|]+|(?=\S)\X"
)
_ENDS_SENTENCE = regex.compile(r"[.!?。！？؟।]")


def split(text: str) -> list[str]:
    """
    >>> split("Don't (ever) pay $3.50, ok?")
    [" Don't ", ' (', ' ever ', ') ', ' pay ', ' $3.50 ', ', ', ' ok ', '? ']
    """
    tokens, padded = [], f" {text} "
    for match in _TOKEN.finditer(padded):
        start, end = match.span()
        before, after = (match["word"] is not None or padded[at].isspace() for at in (start - 1, end))
        tokens.append(" " * before + match[0] + " " * after)
    return tokens


def join(tokens: Iterable[str]) -> str:
    """
    >>> join([" (", " ok ", ", ", " pay ", " ever ", ") "])
    '(ok, pay ever)'
    """
    return " ".join(part.replace(" ", "") for part in "".join(tokens).strip().split("  "))


def of_row(text: str, lowercase: bool, limit: int) -> list[str]:
    """At most ``limit`` tokens, and whole sentences where that keeps a third of them."""
    tokens = split(text.lower() if lowercase else text)
    if len(tokens) <= limit:
        return tokens
    ends = (at + 1 for at in reversed(range(limit // 3, limit)) if _ENDS_SENTENCE.match(tokens[at].strip()))
    return tokens[: next(ends, limit)]
