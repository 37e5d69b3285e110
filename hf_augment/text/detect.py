"""Notices data that is evidently in another language than the declared one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import regex

from hf_augment.text.language import base_code, load_language
from hf_augment.text.plain import UNSPACED

_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 400
_FEWEST_ROWS = 3
_FEWEST_WORDS_IN_ROW = 4
_FEWEST_DISTINCT_WORDS = 15
# Function words make up some 40% of running text, and by chance a few per cent of another language's.
_FUNCTION_WORDS_IN_OWN_TEXT = 0.2
_FUNCTION_WORDS_AT_LEAST = 0.08

# A word, or one character of a script that is written without spaces.
_WORD = regex.compile(rf"[{UNSPACED}]|(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])+")
# Addresses, mentions, tags and codes belong to no language.
_NOT_PROSE = regex.compile(r"(?<!\S)(?=[!-~]*?[@#$/_=|<>\d])[!-~]+")
# Languages that the model confuses, or whose speakers may well name one for the other.
_RELATIVES = [
    frozenset(group.split())
    for group in (
        "en pcm", "de lb", "nl af fy", "no nn da sv", "is fo", "fr wa oc ht gcf gcr", "es gl ca an ext oc",
        "pt gl", "it vec lij", "hr bs sr sl", "cs sk", "ru uk be", "bg mk sr", "lv ltg", "tr az crh tk",
        "tt ba", "kk ky", "uz uzs fa", "ku sdh fa", "ar ary arz", "he hbo", "el grc", "hi mr ne sa gom ur",
        "bn as", "zh yue wuu", "id ms jv ace", "tl bcl", "zu xh", "st nso",
    )
]  # fmt: skip
# The model's answers for gibberish and for "lorem ipsum".
_FILLER = {"zxx", "la"}


def other_language(texts: Sequence[str], declared: str) -> str | None:
    """The code of the language that ``texts`` are evidently in, or None if it may be ``declared``.

    Any doubt gives None: little text, a mixture, a close relative, or a declared language that the
    model does not know.

    >>> other_language(["good movie 1", "good movie 2"], "de") is None
    True
    """
    declared = base_code(declared)
    rows = _sample(texts)
    words = [word for row in rows for word in _WORD.findall(row.lower())]
    if len(rows) < _FEWEST_ROWS or len(set(words)) < _FEWEST_DISTINCT_WORDS:
        return None
    # Most data is declared rightly, and this spares it the loading of the model.
    if _function_word_share(words, declared) >= _FUNCTION_WORDS_IN_OWN_TEXT:
        return None

    import py3langid

    ranking = [code for code, _ in py3langid.rank(" ".join(rows))]
    found = ranking[0]
    if declared not in ranking or found in _FILLER | _family(declared):
        return None
    votes = Counter(py3langid.classify(row)[0] for row in rows)
    agreeing, opposing = (sum(votes[code] for code in _family(each)) for each in (found, declared))
    if agreeing < 0.75 * len(rows) or opposing > 0.1 * len(rows):
        return None
    # Lists of names or keywords resemble some language, but lack its function words.
    can_be_checked = load_language(found).words and all(map(str.isascii, words))
    return None if can_be_checked and _function_word_share(words, found) < _FUNCTION_WORDS_AT_LEAST else found


def _sample(texts: Sequence[str]) -> list[str]:
    """Distinct rows from all over ``texts``, with enough prose to judge."""
    count = min(len(texts), _SAMPLE_ROWS)
    picked = (texts[number * len(texts) // count] or "" for number in range(count))
    rows = dict.fromkeys(_NOT_PROSE.sub("", text[:_SAMPLE_CHARACTERS]).strip() for text in picked)
    return [row for row in rows if len(_WORD.findall(row)) >= _FEWEST_WORDS_IN_ROW]


def _family(code: str) -> frozenset[str]:
    return frozenset([code]).union(*(group for group in _RELATIVES if code in group))


def _function_word_share(words: list[str], code: str) -> float:
    listed = load_language(code).words
    return sum(word in listed for word in words) / len(words)
