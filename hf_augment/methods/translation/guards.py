"""Tell a round trip that can stand in for its sentence from one that went wrong."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
import regex

from hf_augment.methods.translation.segments import Sentence
from hf_augment.methods.wrapping import in_one_line
from hf_augment.text.flags import NUMBER_WORD, QUESTION, SENTENCE_START, STOP
from hf_augment.text.protection import Protection
from hf_augment.text.texts import Texts

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\w+")
# An emoticon, a list's bullet, or a symbol such as "€" and "<". Backticks are old-style quotes.
_SIGN = regex.compile(r"[:;]['-]?(?:[()]|[DPp]\b)|^[-*•](?= )|[\p{Sc}\p{Sm}\p{So}%#]")
_MAX_LENGTH_RATIO = 1.5
# Short sentences can change length by a word or so, whatever the ratio.
_LENGTH_SLACK = 8
_LONGEST_LOOP = 12
_LONG_ENOUGH_TO_COMPARE = 30
_LEAST_OVERLAP = 0.2


def wording(text: str) -> str:
    """What is left of a text without its case, spacing and punctuation."""
    return "".join(_WORD.findall(text.casefold()))


def acceptable(
    pivot_texts: Mapping[Sentence, str], hypotheses: Mapping[str, Sequence[str]], protection: Protection
) -> dict[Sentence, list[str]]:
    """For each sentence, its pivot text's hypotheses that pass every guard, with hidden spans put back."""
    restored = {}
    for sentence, pivot_text in pivot_texts.items():
        sound = (text for text in hypotheses[pivot_text] if _is_sound(sentence.masked, pivot_text, text))
        restored[sentence] = [text for text in map(sentence.restore, sound) if text]
    # A word after a line end would count as the first of a sentence.
    lines = [in_one_line(text)[0] for sentence, own in restored.items() for text in (sentence.original, *own)]
    invariants, accepted = iter(_invariants(lines, protection) if lines else ()), {}
    for sentence, own in restored.items():
        expected, *found = islice(invariants, 1 + len(own))
        accepted[sentence] = [text for text, each in zip(own, found, strict=True) if each == expected]
    return accepted


def _invariants(texts: list[str], protection: Protection) -> list[tuple[object, ...]]:
    """Order counts: "from 5 to 9" is not "from 9 to 5"."""
    spans, negations = protection.verbatim_spans(texts), protection.count_negations(texts)
    has_defaults = protection.locked & NUMBER_WORD
    return [
        ([text[start:end] for start, end in text_spans], count, words, has_defaults and _SIGN.findall(text))
        for text, text_spans, count, words in zip(
            texts, spans, negations, _telling_words(texts, protection), strict=True
        )
    ]


def _telling_words(texts: list[str], protection: Protection) -> list[list[str]]:
    """Each text's numbers in words, and the question words with which it asks.

    "One" is mostly a pronoun, and the "which" of a statement may well come back as "that".
    """
    words = protection.words(Texts.of(texts))
    is_question = np.array([not set(text).isdisjoint("?？؟") for text in texts])
    asks = words.having(words.locked & QUESTION) & (is_question[words.rows] | words.having(SENTENCE_START))
    counts = words.having(words.locked & NUMBER_WORD) & ~words.having(STOP)
    picked = np.flatnonzero(asks | counts)
    found: list[list[str]] = [[] for _ in texts]
    for row, word, is_number in zip(
        words.rows[picked].tolist(), words.strings(picked), counts[picked], strict=True
    ):
        # "What's" may become "what is", and "twenty-five" may lose its hyphen.
        parts = _WORD.findall(word.casefold())
        found[row] += parts if is_number else parts[:1]
    return found


def _is_sound(source: str, pivot_text: str, candidate: str) -> bool:
    shorter, longer = sorted([len(wording(source)), len(wording(candidate))])
    return (
        shorter > 0
        and longer <= max(shorter * _MAX_LENGTH_RATIO, shorter + _LENGTH_SLACK)
        and _repeated_words(candidate) <= max(1, _repeated_words(source))
        and not _is_unrelated(wording(source), wording(candidate))
        and not _is_left_in_pivot(source, pivot_text, candidate)
    )


def _repeated_words(text: str) -> int:
    """The longest run of words that only repeats what stands directly before it."""
    words, longest = _WORD.findall(text.casefold()), 0
    for period in range(1, _LONGEST_LOOP + 1):
        run = 0
        for word, earlier in zip(words[period:], words, strict=False):
            run = run + 1 if word == earlier else 0
            if run >= period:
                longest = max(longest, run)
    return longest


def _is_unrelated(source: str, candidate: str) -> bool:
    """A model that is lost writes a fluent sentence about something else. Only a long one can show that."""
    if len(source) < _LONG_ENOUGH_TO_COMPARE:
        return False
    own, other = ({text[at : at + 3] for at in range(len(text) - 2)} for text in (source, candidate))
    return len(own & other) < _LEAST_OVERLAP * len(own)


def _is_left_in_pivot(source: str, pivot_text: str, candidate: str) -> bool:
    """Whether the last hop copied a good part of its input instead of translating it."""
    own = set(_WORD.findall(source.casefold()))
    foreign = {word for word in _WORD.findall(pivot_text) if word.casefold() not in own}
    words = _WORD.findall(candidate)
    return sum(word in foreign for word in words) > max(1, len(words) // 4)
