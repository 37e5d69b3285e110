"""Finds short patterns of words in a batch, all of them in one pass.

A row becomes a string of symbols: one for each word that a pattern names, and a shape for any other.
A symbol has a bit for each place in a pattern that it fits, so one ``&`` advances every pattern.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from hf_augment.text.flags import (
    AFTER_PUNCTUATION,
    COMPOUND,
    NAME_LIKE,
    NEGATION,
    NUMBER,
    NUMBER_WORD,
    SENTENCE_START,
    STOP,
    VERBATIM,
)
from hf_augment.text.hashing import EMPTY_HASH, build_index, extend, hash_words, look_up
from hf_augment.text.kernel import Bytes, Ints, Mask, inlined, kernel
from hf_augment.text.words import Words

_SHAPES = "<word> . ? , <name> <negation> <adverb> <number> <year> <clock> <ordinal> <money>"
_WORD, _STOP, _ASKS, _PAUSE, _NAME, _NEGATION, _ADVERB, _NUMBER, _YEAR, _CLOCK, _ORDINAL, _MONEY = range(12)
_MOST_OF_A_LENGTH = 63

_PAUSES = tuple(b",;:(-")
_SIGNS = tuple(b"+-.")
_QUESTION_MARK, _DOLLAR, _COLON, _ZERO, _ONE, _TWO, _NINE = b"?$:0129"
_LY, _UN, _LE, _SS = (int.from_bytes(pair, "big") for pair in (b"ly", b"un", b"le", b"ss"))
_ORDINAL_ENDINGS = tuple(int.from_bytes(pair, "big") for pair in (b"st", b"nd", b"rd", b"th"))
# As in "under", "unit" and "unanimous".
_NO_PREFIX = tuple(int.from_bytes(pair, "big") for pair in (b"de", b"it", b"iv", b"io", b"iq", b"if", b"an"))


class Matcher:
    """``patterns`` gives each column of the answer its patterns, of one to three places.

    Spaces divide the places. A place is words and shapes joined by ``|``; after a ``!``, it is anything else.
    ``names`` have the shape ``<name>`` in any case, and ``shapeless`` words have the shape ``<word>``.
    """

    def __init__(
        self, patterns: Mapping[str, Sequence[str]], names: Iterable[str], shapeless: Iterable[str]
    ) -> None:
        distinct = list(dict.fromkeys(pattern for column in patterns.values() for pattern in column))
        named = [word for pattern in distinct for place in pattern.split() for word in _choices(place)]
        shapes = _SHAPES.split()
        symbols = {word: symbol for symbol, word in enumerate(dict.fromkeys(shapes + named))}

        # Column 0 is for patterns of one place, 1 and 2 for those of two, and 3 to 5 for those of three.
        self._fits = np.zeros((len(symbols), 6), np.int64)
        self._wanted = np.zeros((3, len(patterns)), np.int64)
        for length, first_column in ((1, 0), (2, 1), (3, 3)):
            alike = [pattern for pattern in distinct if len(pattern.split()) == length]
            assert len(alike) <= _MOST_OF_A_LENGTH
            for bit, pattern in enumerate(alike):
                self._wanted[length - 1, [pattern in column for column in patterns.values()]] |= 1 << bit
                for column, place in enumerate(pattern.split(), first_column):
                    fitting = np.full(len(symbols), place.startswith("!"))
                    fitting[[symbols[word] for word in _choices(place)]] = not place.startswith("!")
                    self._fits[fitting, column] |= 1 << bit

        listed = dict.fromkeys(names, _NAME) | dict.fromkeys(shapeless, _WORD)
        listed |= {word: symbol for word, symbol in symbols.items() if word not in shapes}
        self._index = build_index(hash_words(listed), np.array(list(listed.values()), np.int64))

    def match(self, words: Words) -> Mask:
        spans = words.starts, words.ends, words.bounds, words.data, words.offsets
        return _match(words.hashes, words.flags, *spans, self._index, self._fits, self._wanted)


def _choices(place: str) -> list[str]:
    return place.removeprefix("!").split("|")


@kernel
def _match(
    hashes: Ints,
    flags: Ints,
    starts: Ints,
    ends: Ints,
    bounds: Ints,
    data: Bytes,
    offsets: Ints,
    index: Ints,
    fits: Ints,
    wanted: Ints,
) -> Mask:
    found = np.empty((len(bounds) - 1, wanted.shape[1]), np.bool_)
    longest = 0
    for row in range(len(found)):
        longest = max(longest, offsets[row + 1] - offsets[row])
    symbols = np.empty(2 * longest + 2, np.int64)
    for row in range(len(found)):
        count, gap = 0, offsets[row]
        for signed in range(bounds[row], bounds[row + 1]):
            word = np.uint64(signed)
            own, start, end = flags[word], starts[word], ends[word]
            if own & (SENTENCE_START | AFTER_PUNCTUATION):
                mark = _punctuation(data, gap, start, _STOP if own & SENTENCE_START else _WORD)
                if mark != _WORD:
                    symbols[count], count = mark, count + 1
            symbol, gap = look_up(index, hashes[word], -1), end
            if symbol < 0 and own & (COMPOUND | VERBATIM | NEGATION) == COMPOUND:
                count = _add_parts(symbols, count, data, start, end, own, index)
            else:
                symbols[np.uint64(count)] = symbol if symbol >= 0 else _shape(data, start, end, own)
                count += 1
        if count:
            symbols[count], count = _punctuation(data, gap, offsets[row + 1], _STOP), count + 1
        singles, pairs, triples = _run(symbols, count, fits)
        for column in range(wanted.shape[1]):
            hits = singles & wanted[0, column] | pairs & wanted[1, column] | triples & wanted[2, column]
            found[row, column] = hits != 0
    return found


@inlined
def _run(symbols: Ints, count: int, fits: Ints) -> tuple[np.int64, np.int64, np.int64]:
    """The bits of the patterns of each length that occur."""
    singles = pairs = triples = one_of_two = one_of_three = two_of_three = np.int64(0)
    for at in range(count):
        symbol = np.uint64(symbols[np.uint64(at)])
        singles |= fits[symbol, 0]
        pairs |= one_of_two & fits[symbol, 2]
        triples |= two_of_three & fits[symbol, 5]
        two_of_three = one_of_three & fits[symbol, 4]
        one_of_two, one_of_three = fits[symbol, 1], fits[symbol, 3]
    return singles, pairs, triples


@inlined
def _punctuation(data: Bytes, start: int, end: int, mark: int) -> int:
    """The strongest mark between two words, or else ``mark``."""
    for at in range(start, end):
        if data[at] == _QUESTION_MARK:
            return _ASKS
        if mark == _WORD and np.int64(data[at]) in _PAUSES:
            mark = _PAUSE
    return mark


@inlined
def _add_parts(symbols: Ints, count: int, data: Bytes, start: int, end: int, own: int, index: Ints) -> int:
    """Reads "it's" as "it 's" is read, and "9-year-old" as three words."""
    own &= ~(NUMBER | NUMBER_WORD)
    while start < end:
        at, hashed = start, np.int64(EMPTY_HASH)
        while at < end and (97 <= data[at] | 32 <= 122 or _ZERO <= data[at] <= _NINE):
            at, hashed = at + 1, extend(hashed, np.int64(data[at]) | 32)
        if at > start:
            symbol = look_up(index, hashed, -1)
            digits = NUMBER if data[start] <= _NINE else 0
            symbols[count] = symbol if symbol >= 0 else _shape(data, start, at, own | digits)
            count += 1
        start = at + 1
    return count


@inlined
def _shape(data: Bytes, start: int, end: int, own: int) -> int:
    if own & (NEGATION | NUMBER | NUMBER_WORD | VERBATIM | NAME_LIKE):
        if own & NUMBER:
            return _number_shape(data, start, end)
        if own & (NEGATION | NUMBER_WORD | VERBATIM):
            return _WORD if own & VERBATIM else _NEGATION if own & NEGATION else _NUMBER
        return _WORD if own & STOP else _NAME
    if end - start < 6:
        return _WORD
    if _pair(data, start) == _UN and _pair(data, start + 2) not in _NO_PREFIX:
        return _NEGATION
    ending = _pair(data, end - 2)
    if ending == _SS and _pair(data, end - 4) == _LE:
        return _NEGATION
    return _ADVERB if ending == _LY else _WORD


@inlined
def _number_shape(data: Bytes, start: int, end: int) -> int:
    first = np.int64(data[start])
    if first == _DOLLAR:
        return _MONEY
    if not (_ZERO <= first <= _NINE or first in _SIGNS):
        return _WORD
    digits = start + 1
    while digits < end and _ZERO <= data[digits] <= _NINE:
        digits += 1
    if digits == end:
        return _YEAR if end - start == 4 and _ONE <= first <= _TWO else _NUMBER
    if digits == end - 2 and _pair(data, digits) in _ORDINAL_ENDINGS:
        return _ORDINAL
    return _CLOCK if data[digits] == _COLON else _NUMBER


@inlined
def _pair(data: Bytes, at: int) -> np.int64:
    """Two letters as one number, in lower case."""
    return np.int64(data[np.uint64(at)]) << 8 | np.int64(data[np.uint64(at + 1)]) | 0x2020
