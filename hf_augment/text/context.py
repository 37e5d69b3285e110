"""Flags that depend on a word's neighbours: the reach of a negation, clitics, and its place."""

from __future__ import annotations

from hf_augment.text.flags import (
    AFTER_PUNCTUATION,
    ALL_CAPITALS,
    BOUND,
    CAPITALISED,
    CLITIC,
    ELSEWHERE,
    EMOJI,
    HAN,
    HOLDS_NEXT,
    LEADS,
    LEADS_A,
    LEADS_AN,
    LEADS_SHIFT,
    LOWER_CASE,
    MIXED_CASE,
    NAME_LIKE,
    NEGATED,
    NEGATION,
    NUMBER,
    QUESTION,
    SENTENCE_START,
    STOP,
    TITLE,
    VERBATIM,
)
from hf_augment.text.kernel import Bytes, Ints, inlined, kernel

_APOSTROPHE = ord("'")
_CURLY_APOSTROPHE_END = "’".encode()[-1]
_CASED = TITLE | ALL_CAPITALS | MIXED_CASE


@kernel
def add_context(flags: Ints, starts: Ints, bounds: Ints, data: Bytes, locked: int) -> None:
    """Completes ``flags`` in place. ``locked`` holds the flags that protect a word."""
    holding = locked & (NEGATION | QUESTION | NUMBER) | LEADS_A | LEADS_AN
    for row in range(len(bounds) - 1):
        first, last = bounds[row], bounds[row + 1]
        is_headline = _is_headline(flags, first, last)
        before, owed = 0, 0
        for word in range(first, last):
            own = flags[word]
            leads = 0 if own & AFTER_PUNCTUATION else (before & LEADS) >> LEADS_SHIFT
            own |= leads if leads else ELSEWHERE
            own |= _case_place(flags, word, last, is_headline) if own & _CASED else LOWER_CASE
            own |= HOLDS_NEXT if own & holding else 0
            if own & CLITIC and word > first and (own & NEGATION or _is_apostrophe(data, starts[word] - 1)):
                own |= BOUND
                flags[word - 1] |= BOUND | HOLDS_NEXT
            if owed or own & NEGATION:
                own, owed = _negate(own, owed, locked)
            flags[word] = before = own


@inlined
def _negate(own: int, owed: int, locked: int) -> tuple[int, int]:
    """``owed`` counts the content words that the last negation has yet to reach."""
    if own & NEGATION:
        # A Chinese word is mostly two characters.
        return own, 2 if own & HAN else 1
    if not owed:
        return own, 0
    if not own & (STOP | VERBATIM | EMOJI):
        owed -= 1
    return own | NEGATED | (HOLDS_NEXT if owed and locked & NEGATED else 0), owed


@inlined
def _is_headline(flags: Ints, first: int, last: int) -> bool:
    while first < last and flags[first] & (_CASED | NUMBER | VERBATIM | EMOJI | CLITIC):
        first += 1
    return first == last


@inlined
def _case_place(flags: Ints, word: int, last: int, is_headline: bool) -> int:
    own = flags[word]
    if own & MIXED_CASE:
        return NAME_LIKE
    if is_headline or own & ALL_CAPITALS:
        return CAPITALISED
    following = flags[word + 1] if word + 1 < last else 0
    opens_name = following & (TITLE | STOP | AFTER_PUNCTUATION) == TITLE and not own & STOP
    return CAPITALISED if own & SENTENCE_START and not opens_name else NAME_LIKE


@inlined
def _is_apostrophe(data: Bytes, at: int) -> bool:
    return bool(data[at] == _APOSTROPHE or data[at] == _CURLY_APOSTROPHE_END)
