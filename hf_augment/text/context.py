"""Flags that depend on a word's neighbours: the reach of a negation, clitics, and its place."""

from __future__ import annotations

from hf_augment.text.flags import (
    ABBREVIATION,
    AFTER_PUNCTUATION,
    ALL_CAPITALS,
    BOUND,
    CAPITALISED,
    CASED,
    CLITIC,
    COMPOUND,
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
    NUMBER_WORD,
    QUESTION,
    SENTENCE_START,
    STOP,
    TITLE,
    VERBATIM,
)
from hf_augment.text.kernel import Bytes, Ints, inlined, kernel

_FULL_STOP, _SEMICOLON, _N, _T = b".;nt"
_APOSTROPHE_ENDS = tuple(form.encode()[-1] for form in "'’")
_GARBLED_APOSTROPHE_ENDS = tuple(form.encode()[-1] for form in ("&#39;", "â€™"))
_MAY_ABBREVIATE = ABBREVIATION | TITLE


@kernel
def add_context(flags: Ints, starts: Ints, ends: Ints, bounds: Ints, data: Bytes, locked: int) -> None:
    """Completes ``flags`` in place. ``locked`` holds the flags that protect a word."""
    holding = locked & (NEGATION | QUESTION | NUMBER) | LEADS_A | LEADS_AN
    counting = locked & (NUMBER | NUMBER_WORD)
    for row in range(len(bounds) - 1):
        first, last = bounds[row], bounds[row + 1]
        is_headline = _is_headline(flags, first, last)
        before, owed = 0, 0
        for word in range(first, last):
            own = flags[word]
            if before & _MAY_ABBREVIATE and _is_abbreviation(before, starts[word - 1], ends[word - 1], data):
                flags[word - 1] |= BOUND | HOLDS_NEXT
                own &= ~SENTENCE_START
            if own & CLITIC and word > first:
                own |= _bind_clitic(flags, starts, ends, data, word, first)
            if own & COMPOUND and _ends_in_not(starts[word], ends[word], data):
                own |= NEGATION
            if (own | before) & HAN and word > first and ends[word - 1] == starts[word]:
                own |= _bind_han(flags, word, locked)
            # As in "two hundred and five" and "4 of 5".
            if own & counting and before & STOP and word - 1 > first and flags[word - 2] & counting:
                flags[word - 1] |= 0 if (own | before) & AFTER_PUNCTUATION else BOUND | HOLDS_NEXT
            leads = 0 if own & AFTER_PUNCTUATION else (before & LEADS) >> LEADS_SHIFT
            own |= leads if leads else ELSEWHERE
            own |= _case_place(flags, word, last, is_headline) if own & CASED else LOWER_CASE
            own |= HOLDS_NEXT if own & holding else 0
            if owed or own & NEGATION:
                own, owed = _negate(own, owed, locked)
            flags[word] = before = own


@inlined
def _is_abbreviation(flags: int, start: int, end: int, data: Bytes) -> bool:
    """A listed one, or an initial."""
    return bool(data[end] == _FULL_STOP and (flags & ABBREVIATION or (end - start == 1 and not flags & STOP)))


@inlined
def _ends_in_not(start: int, end: int, data: Bytes) -> bool:
    """In "n't", however the rest is spelled."""
    letter = end - 3 if data[end - 2] < 128 else end - 5
    return bool(
        data[end - 1] | 32 == _T
        and data[end - 2] in _APOSTROPHE_ENDS
        and letter >= start
        and data[letter] | 32 == _N
    )


@inlined
def _bind_han(flags: Ints, word: int, locked: int) -> int:
    """With no spaces, a character is all that divides two numbers or Latin words. Returns the new flags."""
    own, before = flags[word], flags[word - 1]
    if not own & HAN:
        flags[word - 1] |= 0 if own & (BOUND | EMOJI) else BOUND
        return 0
    return BOUND if not before & (HAN | BOUND | EMOJI) or before & locked & NUMBER_WORD else 0


@inlined
def _bind_clitic(flags: Ints, starts: Ints, ends: Ints, data: Bytes, word: int, first: int) -> int:
    """Ties it to its host, also across an escaped, garbled or dropped apostrophe. Returns its new flags."""
    # In "don&apos;t" the scanner takes ";t" for one word.
    letter = starts[word] + (data[starts[word]] == _SEMICOLON)
    mark, is_t = data[letter - 1], data[letter] | 32 == _T
    # As in "don&#39;t" and "donâ€™t", where a piece of the apostrophe passes for a word.
    is_garbled, is_apostrophe = mark in _GARBLED_APOSTROPHE_ENDS, mark in _APOSTROPHE_ENDS
    is_negation = is_t and (is_garbled or data[ends[word - 1] - 1] | 32 == _N)
    if not (is_negation or is_garbled or is_apostrophe or flags[word] & NEGATION):
        return 0
    host = word - 1
    if is_garbled and host > first and not 97 <= data[starts[host]] | 32 <= 122:
        flags[host] |= BOUND | HOLDS_NEXT
        host -= 1
    flags[host] |= BOUND | HOLDS_NEXT
    return BOUND | (NEGATION if is_negation and not flags[host] & NEGATION else 0)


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
    while first < last and flags[first] & (CASED | NUMBER | VERBATIM | EMOJI | CLITIC):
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
