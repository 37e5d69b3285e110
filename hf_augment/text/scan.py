"""Finds the words of a batch in one pass over its bytes.

A URL, a number, a piece of markup or an emoji counts as one word, with a flag that says so.
Punctuation and white space lie between words.
"""

from __future__ import annotations

import numpy as np

from hf_augment.text.characters import (
    DIGIT,
    FLAG_HALF,
    FULL_STOP,
    IDEOGRAPH,
    KATAKANA,
    LINE_BREAK,
    LOWER,
    MARK,
    PICTOGRAPH,
    SIGIL,
    SPACE,
    UNDERSCORE,
    UPPER,
    Folds,
    fold,
    read,
)
from hf_augment.text.flags import (
    AFTER_PUNCTUATION,
    ALL_CAPITALS,
    BOUND,
    COMPOUND,
    EMOJI,
    HAN,
    KEPT,
    MIXED_CASE,
    NEGATION,
    NON_ASCII,
    NUMBER,
    NUMBER_WORD,
    QUESTION,
    SENTENCE_START,
    TITLE,
    VERBATIM,
)
from hf_augment.text.hashing import EMPTY_HASH, extend, look_up
from hf_augment.text.kernel import Bytes, Ints, inlined, kernel
from hf_augment.text.verbatim import end_of_address, end_of_markup, end_of_sigil_word, opens_address

_ZERO_WIDTH_JOINER = 0x200D
# "well-known" and "it's" are words; "example.org" and "a/b" are kept verbatim; "1,299" is one number.
_SPELLING_JOINERS = tuple(b"'-")
_TECHNICAL_JOINERS = tuple(b".@/:=&+\\#|")
_NUMBER_SIGNS = tuple(b"+-.")
_BEFORE_SIGN = tuple(b" \t\n(")
_COMMA, _PERCENT, _CURLY = b",%{"
_IS_PLAIN = np.isin(np.arange(256), list(b" abcdefghijklmnopqrstuvwxyz"))
# What the commonest marks give to the next word.
_AFTER_MARK = np.zeros(256, np.int64)
_AFTER_MARK[list(b",.!?")] = AFTER_PUNCTUATION
_AFTER_MARK[list(b".!?")] |= SENTENCE_START
_FROM_ANY_PART = NEGATION | NUMBER_WORD | KEPT


@kernel
def scan(
    data: Bytes, offsets: Ints, kinds: Bytes, folds: Folds, listed: Ints, skims: bool
) -> tuple[Ints, Ints]:
    """The words' starts, ends, rows, hashes and flags, and the number of words before each row.

    ``listed`` is an index from a word's hash to its flags. With ``skims``, a word of small ASCII letters is
    left out if only spaces divide it from a word before it and from another such word after it.
    """
    words = np.empty((5, _most_words(data) + len(offsets)), np.int64)
    bounds = np.zeros(len(offsets), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        at, stop = offsets[row], offsets[row + 1]
        pending, sigil = SENTENCE_START, -1
        while at < stop:
            if data[np.uint64(at)] == 32:
                at, sigil = at + 1, -1
                continue
            if skims and not pending and sigil < 0:
                at = _last_plain_word(data, at, stop)
            # Most words are small ASCII letters up to a space, but for a first capital and a last mark.
            end, hashed, flags = at, np.int64(EMPTY_HASH), pending
            if 65 <= data[np.uint64(at)] <= 90:
                end, hashed, flags = at + 1, extend(hashed, np.int64(data[at]) + 32), pending | TITLE
            while end < stop and 97 <= data[np.uint64(end)] <= 122:
                hashed, end = extend(hashed, np.int64(data[np.uint64(end)])), end + 1
            marked = _AFTER_MARK[data[np.uint64(end)]] if at < end < stop else 0
            space = end + (1 if marked else 0)
            if space < stop and data[np.uint64(space)] == 32 and sigil < 0:
                _store(words, count, at, end, row, hashed, look_up(listed, hashed, 0) | flags)
                at, count, pending = space + 1, count + 1, marked
                continue
            point, after = read(data, at)
            first = kinds[point]
            start, hashed = at, np.int64(0)
            if first >= LOWER or (first >= IDEOGRAPH and first != MARK and sigil >= 0):
                at, hashed, flags = _word(data, at, stop, kinds, folds, listed, sigil >= 0)
                if sigil >= 0:
                    start, flags = sigil, flags | VERBATIM
                    at = end_of_sigil_word(data, sigil, at, stop)
                if opens_address(data, at, stop, bool(flags & VERBATIM)):
                    at, flags = end_of_address(data, at, stop, kinds), flags | VERBATIM
                if flags & NUMBER:
                    start = _with_sign(data, start, offsets[row])
                    at += 1 if at < stop and data[at] == _PERCENT else 0
                if flags & (NUMBER | VERBATIM):
                    hashed = _hash_bytes(data, start, at)
            elif first >= PICTOGRAPH and first != MARK:
                at, hashed, flags = _cluster(data, at, stop, kinds, listed)
            else:
                at, flags = end_of_markup(data, at, stop), VERBATIM
                if at == start:
                    if first in (FULL_STOP, LINE_BREAK):
                        pending |= SENTENCE_START | AFTER_PUNCTUATION
                    elif first != SPACE:
                        pending |= AFTER_PUNCTUATION
                    if first == SIGIL:
                        sigil = start if sigil < 0 else sigil
                    elif point not in _NUMBER_SIGNS:
                        sigil = -1
                    at = after
                    continue
                start = sigil if sigil >= 0 and point == _CURLY else start  # As in ${name}.
                hashed = _hash_bytes(data, start, at)
            _store(words, count, start, at, row, hashed, flags | pending)
            # A word after markup may still open its sentence.
            pending = pending | AFTER_PUNCTUATION if first < PICTOGRAPH else 0
            count, sigil = count + 1, -1
        bounds[row + 1] = count
    return words, bounds


@inlined
def _store(words: Ints, count: int, start: int, end: int, row: int, hashed: np.int64, flags: int) -> None:
    at = np.uint64(count)
    words[0, at], words[1, at], words[2, at], words[3, at], words[4, at] = start, end, row, hashed, flags


@inlined
def _last_plain_word(data: Bytes, start: int, stop: int) -> int:
    """Where the last word begins, of the run of small ASCII letters and spaces that begins here."""
    at = start
    while at < stop and _IS_PLAIN[data[np.uint64(at)]]:
        at += 1
    while at > start and data[np.uint64(at - 1)] == 32:
        at -= 1
    while at > start and data[np.uint64(at - 1)] != 32:
        at -= 1
    return at


@inlined
def _most_words(data: Bytes) -> int:
    """A close bound: fresh pages of memory cost as much as the scan itself."""
    count = 0
    for at in range(1, len(data)):
        byte, before = data[np.uint64(at)], data[np.uint64(at - 1)]
        count += (
            (byte != 32)
            & (byte & 0xC0 != 0x80)
            & ((byte < 97) | (byte > 122) | (before | 32 < 97) | (before > 122))
        )
    return count


@inlined
def _word(
    data: Bytes, at: int, stop: int, kinds: Bytes, folds: Folds, listed: Ints, any_script: bool
) -> tuple[int, np.int64, int]:
    """The end, hash and flags of the word that starts here."""
    lowest = IDEOGRAPH if any_script else MARK
    opens_upper = kinds[read(data, at)[0]] == UPPER
    hashed = part = np.int64(EMPTY_HASH)
    flags, parts, uppers, has_lower, last = 0, 0, 0, False, np.int64(LOWER)
    while at < stop:
        byte = np.int64(data[np.uint64(at)])
        if 97 <= byte <= 122:
            hashed, part, has_lower, last = extend(hashed, byte), extend(part, byte), True, np.int64(LOWER)
            at += 1
            continue
        if byte == 32:
            break
        point, after = read(data, at)
        current, folded = np.int64(kinds[point]), fold(point, folds)
        if current >= lowest and folded not in _SPELLING_JOINERS:
            part, last = extend(part, folded), current
            uppers += 1 if current == UPPER else 0
            has_lower |= bool(current == LOWER)
            flags |= NUMBER if current == DIGIT else VERBATIM if current == UNDERSCORE else 0
        else:
            following = kinds[read(data, after)[0]] if after < stop else SPACE
            if following < lowest or following == MARK:
                break
            if folded in _SPELLING_JOINERS:
                flags |= COMPOUND
            elif folded in _TECHNICAL_JOINERS:
                flags |= VERBATIM
            elif not (point == _COMMA and last == DIGIT and following == DIGIT):
                break
            parts |= look_up(listed, part, 0)
            part = np.int64(EMPTY_HASH)
        flags |= NON_ASCII if point >= 0x80 else 0
        hashed, at = extend(hashed, folded), after

    if flags & (COMPOUND | VERBATIM):
        flags |= (parts | look_up(listed, part, 0)) & _FROM_ANY_PART | parts & QUESTION
    if uppers:
        is_title = uppers == 1 and opens_upper
        flags |= TITLE if is_title else MIXED_CASE if has_lower else ALL_CAPITALS
    return at, hashed, flags | look_up(listed, hashed, 0)


@inlined
def _cluster(data: Bytes, at: int, stop: int, kinds: Bytes, listed: Ints) -> tuple[int, np.int64, int]:
    """One emoji, one Han character, or a run of another script that has no spaces."""
    point, at = read(data, at)
    first, hashed = kinds[point], extend(np.int64(EMPTY_HASH), point)
    while at < stop:
        is_joined = point == _ZERO_WIDTH_JOINER
        point, after = read(data, at)
        runs_on = first != IDEOGRAPH and (first != PICTOGRAPH or is_joined)
        if kinds[point] != MARK and not (kinds[point] == first and runs_on):
            break
        hashed, at = extend(hashed, point), after
    flags = EMOJI if first <= FLAG_HALF else HAN if first in (IDEOGRAPH, KATAKANA) else BOUND
    return at, hashed, flags | NON_ASCII | look_up(listed, hashed, 0)


@inlined
def _with_sign(data: Bytes, start: int, row_start: int) -> int:
    """Takes the sign and the leading point of "-.35" into the number, but no ellipsis or dash."""
    signed = start
    while signed > row_start and start - signed < 2 and data[signed - 1] in _NUMBER_SIGNS:
        signed -= 1
    stands_alone = signed == row_start or data[signed - 1] in _BEFORE_SIGN
    return signed if stands_alone and data[signed] != data[min(signed + 1, start)] else start


@inlined
def _hash_bytes(data: Bytes, start: int, end: int) -> np.int64:
    hashed = np.int64(EMPTY_HASH)
    for at in range(start, end):
        hashed = extend(hashed, np.int64(data[at]))
    return hashed
