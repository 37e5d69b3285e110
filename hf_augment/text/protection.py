"""Finds a batch's words and marks those that must not change."""

from __future__ import annotations

import functools
import logging
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import regex

from hf_augment.text import flags
from hf_augment.text.characters import character_tables
from hf_augment.text.context import add_context
from hf_augment.text.hashing import build_index, hash_words
from hf_augment.text.kernel import Ints, Mask
from hf_augment.text.language import IN_EVERY_LANGUAGE, load_language, shipped_languages
from hf_augment.text.offence import are_offensive
from hf_augment.text.scan import scan
from hf_augment.text.splice import Edits, splice
from hf_augment.text.texts import Texts
from hf_augment.text.words import Words

logger = logging.getLogger(__name__)

Pattern = re.Pattern[str]
Protected = str | Pattern

_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
_SPACED_LETTER = r"[\w--\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]"
_PLAIN_WORD = regex.compile(rf"(?V1)[{_SPACED_LETTER}--[\p{{N}}_]]+")


class Protection:
    """A language's default protections, and the user's own words, phrases and patterns."""

    def __init__(self, language: str, protect: tuple[Protected, ...], defaults: bool) -> None:
        known = load_language(language)
        if defaults and not known.words:
            logger.warning(
                "hf_augment knows no negations or question words for language=%r (only for %s). "
                "List them in protect= to keep them.",
                language,
                ", ".join(shipped_languages()),
            )
        self.locked = flags.PROTECTED_ALWAYS | (flags.PROTECTED_BY_DEFAULT if defaults else 0)
        if language not in ("zh", "ja"):
            # Without that language's negations, no character is safe to move.
            self.locked |= flags.HAN

        typed = [entry.strip() for entry in protect if isinstance(entry, str)]
        plain = [entry for entry in typed if _PLAIN_WORD.fullmatch(entry)]
        self._listed = _index(
            [*known.words.items(), *IN_EVERY_LANGUAGE.items(), *((word, flags.KEPT) for word in plain)]
        )
        self._user_patterns: list[Any] = [entry for entry in protect if not isinstance(entry, str)]
        if phrases := set(typed) - set(plain):
            self._user_patterns.append(_any_phrase(phrases))
        self._patterns = {regex.compile(pattern, regex.I): flag for pattern, flag in known.patterns.items()}

    @staticmethod
    @functools.lru_cache(maxsize=64)
    def of(language: str, protect: tuple[Protected, ...] = (), defaults: bool = True) -> Protection:
        """Equal settings share one object, and so one scan of each batch."""
        return Protection(language, protect, defaults)

    def words(self, texts: Texts, *, skims: bool = False) -> Words:
        """``skims`` passes over most words that are not next to punctuation, which is quicker."""
        words: Words | None = texts.scans.get((self, skims))
        if words is None:
            columns, bounds = scan(texts.data, texts.offsets, *character_tables(), self._listed, skims)
            words = texts.scans[self, skims] = Words(texts.data, texts.offsets, columns, bounds, self.locked)
            for pattern, flag in self._patterns.items():
                _, starts, ends = _matches([pattern], texts)
                _mark(words, starts, ends, flag)
            if self._user_patterns or texts.anchors:
                _mark(words, *self.kept_spans(texts)[1:], flags.KEPT)
            add_context(words.flags, words.starts, words.ends, bounds, texts.data, self.locked)
        return words

    def kept_spans(self, texts: Texts) -> tuple[Ints, Ints, Ints]:
        """The rows, starts and ends of the anchors and of what the user's phrases and patterns match."""
        anchored = [
            (row, *anchor[:2]) for row, anchors in enumerate(texts.anchors or ()) for anchor in anchors
        ]
        spans = np.array(anchored, np.int64).reshape(-1, 3).T
        spans[1:] += texts.offsets[spans[0]]
        rows, starts, ends = np.concatenate([spans, _matches(self._user_patterns, texts)], axis=1)
        return rows, starts, ends

    def are_unwelcome(self, spellings: Texts) -> Mask:
        """Which slips of the pen made a word that matters, as "note", "show" and "tone" do less a letter."""
        words = self.words(spellings)
        matters = words.having(self.locked & (flags.NEGATION | flags.QUESTION | flags.NUMBER_WORD))
        return words.per_row(matters | are_offensive(words.hashes)) > 0

    def without_kept(self, texts: Texts, edits: Edits) -> Edits:
        """Drops the edits that touch an anchor or a match of ``protect=``, even in its white space."""
        if self._user_patterns or texts.anchors:
            return edits.only(~edits.touching(*self.kept_spans(texts)))
        return edits

    def forbidden(self, texts: Texts, edits: Edits, even_if: int = 0) -> Mask:
        """Which edits touch something protected. ``even_if`` waives some flags."""
        words = self.words(texts)
        locked = np.flatnonzero(~words.editable(even_if=even_if))
        rows = words.rows[locked]
        ends = words.ends[locked] + words.having(flags.HOLDS_NEXT)[locked]
        spans = np.stack([rows, words.starts[locked], np.minimum(ends, texts.offsets[rows + 1])])
        return edits.touching(*np.concatenate([spans, self.kept_spans(texts)], axis=1))

    def makes_negation(self, texts: Texts, edits: Edits) -> Mask:
        """Which rows would gain or lose a negation by these edits."""
        return np.not_equal(self.count_negations(texts), self.count_negations(splice(texts, edits)))

    def verbatim_spans(self, strings: Sequence[str]) -> list[list[tuple[int, int]]]:
        """For each text, the spans of characters that a rewording must give back as they are, in order."""
        texts = Texts.of(strings)
        words = self.words(texts)
        exact = words.having(self.locked & (flags.NUMBER | flags.VERBATIM | flags.KEPT | flags.EMOJI))
        found = np.stack([words.rows[exact], words.starts[exact], words.ends[exact]])
        rows, starts, ends = np.concatenate([found, self.kept_spans(texts)], axis=1)
        starts, ends = texts.character_positions(rows, starts), texts.character_positions(rows, ends)
        spans: list[list[tuple[int, int]]] = [[] for _ in range(len(texts))]
        for row, start, end in sorted(zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True)):
            if spans[row] and start < spans[row][-1][1]:
                spans[row][-1] = (spans[row][-1][0], max(end, spans[row][-1][1]))
            elif start < end:
                spans[row].append((start, end))
        return spans

    def count_negations(self, strings: Sequence[str]) -> list[int]:
        """How many negations each text has; none count where they are not protected."""
        words = self.words(Texts.of(strings))
        counts: list[int] = words.per_row(words.having(self.locked & flags.NEGATION)).tolist()
        return counts


def _index(listed: Sequence[tuple[str, int]]) -> Ints:
    """From the hash of each word, with its accents composed or not, to all of its flags."""
    spelled = list({(unicodedata.normalize(form, word), flag) for word, flag in listed for form in _FORMS})
    hashes, positions = np.unique(hash_words(word for word, _ in spelled), return_inverse=True)
    merged = np.zeros(len(hashes), np.int64)
    np.bitwise_or.at(merged, positions, np.array([flag for _, flag in spelled], np.int64))
    return build_index(hashes, merged)


def _any_phrase(phrases: set[str]) -> Any:
    """Matches whole words only, in any case, with any spacing and either apostrophe."""
    spelled = {unicodedata.normalize(form, phrase) for phrase in phrases for form in _FORMS}
    choices = "|".join(
        r"\s+".join(regex.sub("['’]", "['’]", regex.escape(word)) for word in phrase.split())
        for phrase in sorted(spelled, key=lambda phrase: (-len(phrase), phrase))
    )
    edge = f"(?:(?<!{_SPACED_LETTER})|(?!{_SPACED_LETTER}))"
    # Inside a lookahead, phrases that share a word are both found.
    return regex.compile(f"(?V1i){edge}(?=(?P<phrase>{choices}){edge})")


def _matches(patterns: Sequence[Any], texts: Texts) -> Ints:
    """Three arrays: the row, first byte and end of every match."""
    found = [
        (row, *match.span("phrase" if "phrase" in pattern.groupindex and not match[0] else 0))
        for pattern in patterns
        for row, text in enumerate(texts)
        for match in pattern.finditer(text)
    ]
    spans = np.array([span for span in found if span[1] < span[2]], np.int64).reshape(-1, 3).T
    if spans.size:
        spans[1:] = texts.byte_positions(spans[0], spans[1:])
    return spans


def _mark(words: Words, starts: Ints, ends: Ints, flag: int) -> None:
    """Flags the words that the spans touch, and lets nothing come between those of one span."""
    firsts, afters = words.overlapping(starts, ends)
    for first, after, end in zip(firsts.tolist(), afters.tolist(), ends.tolist(), strict=True):
        if first < after:
            words.flags[first:after] |= flag
            words.flags[first : after - (words.ends[after - 1] >= end)] |= flags.HOLDS_NEXT
