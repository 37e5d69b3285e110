"""Which of a model's tokens may fill a blank, and the draw among them."""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import numpy as np
import regex

from hf_augment.text import flags
from hf_augment.text.kernel import Floats, Ints, Mask
from hf_augment.text.offence import offensive_words
from hf_augment.text.protection import Protection
from hf_augment.text.texts import Texts
from hf_augment.text.words import Words

# Stands for a token where no word is allowed.
NONE = -1

# Vocabularies hold every letter and most pairs of Latin letters, few of which are words.
_WORD = regex.compile(r"\p{Han}+|\p{Latin}[\p{Latin}\p{M}]{2,}|[^\P{L}\p{Latin}][\p{L}\p{M}]+")
_KIND, _IS_CAPITALISED, _ARTICLE, _BARRED = 0, 1, 2, slice(3, None)
# Words such as "union" and "hour" match neither, and follow no article.
_ARTICLES = {
    flags.AFTER_A: regex.compile(r"(?!hon|hour|heir)[^aeioux]", regex.I),
    flags.AFTER_AN: regex.compile(r"(?!eu|one|once)[aeio]", regex.I),
}


class Fillers:
    """The whole content words of a vocabulary, less those that are protected or offensive."""

    def __init__(
        self, vocabulary: Mapping[int, str], protections: Sequence[Protection], language: str
    ) -> None:
        self._polarities = _polarities() if language == "en" else {}
        plain = {
            token: word
            for token, word in vocabulary.items()
            if _WORD.fullmatch(word)
            and word[1:] == word[1:].lower()
            and word.lower() not in offensive_words()
        }
        spellings = Texts.of(plain.values())
        is_free = np.ones(len(plain), bool)
        for protection in protections:
            words = protection.words(spellings)
            is_free &= words.per_row(words.having(flags.PROTECTED_BY_DEFAULT | flags.KEPT | flags.STOP)) == 0
        self._tokens = np.array(list(plain), np.int64)[is_free]
        self._words = {token: plain[token] for token in self._tokens.tolist()}
        self._kind_numbers: dict[tuple[str, int], int] = {}
        self._root_numbers: dict[str, int] = {}
        described = [
            (
                self._kind_numbers.setdefault(self._kind(word), len(self._kind_numbers)),
                word != word.lower(),
                self._root_numbers.setdefault(_root(word), len(self._root_numbers)),
            )
            for word in self._words.values()
        ]
        self._kinds, self._capitalised, self._roots = np.array(described, np.int32).reshape(-1, 3).T.copy()
        self._scripts = np.array([script for script, _ in self._kind_numbers])
        self._places = {word: place for place, word in enumerate(self._words.values())}
        self._may_follow = {
            article: np.array([bool(start.match(word)) for word in self._words.values()], bool)
            for article, start in _ARTICLES.items()
        }

    def slots(self, words: Words, picked: Ints, inserting: Mask) -> Ints:
        """What ``draw`` must know about the blank at, or after, each picked word."""
        rows = words.rows[picked]
        before = np.maximum(picked - 1, words.bounds[rows])
        after = np.minimum(picked + 1, words.bounds[rows + 1] - 1)
        slots = []
        articles = np.where(inserting, 0, words.flags[picked] & (flags.AFTER_A | flags.AFTER_AN))
        for is_new, article, *nearby in zip(
            inserting.tolist(), articles.tolist(), *map(words.strings, (picked, before, after)), strict=True
        ):
            script, polarity = self._kind(nearby[0])
            kind = self._kind_numbers.get((script, 0 if is_new else polarity), NONE)
            is_capitalised = not is_new and nearby[0] != nearby[0].lower()
            slots.append(
                [
                    kind,
                    is_capitalised,
                    article,
                    *(self._root_numbers.get(_root(word), NONE) for word in nearby),
                ]
            )
        return np.array(slots, np.int64)

    def places(self, words: Sequence[str]) -> Ints:
        """Where those of these words that are fillers stand among them, for ``draw``."""
        return np.array([self._places[word] for word in words if word in self._places], np.int64)

    def draw(
        self,
        slots: Ints,
        welcome: Sequence[Ints],
        logits: Any,
        chances: Floats,
        top_k: int,
        temperature: float,
    ) -> Ints:
        """A token for each slot, or ``NONE``. A slot's ``welcome`` words may have any sentiment."""
        from hf_augment.models.top_k import draw_top_k

        if not len(self._tokens):
            return np.full(len(slots), NONE)
        allowed = self._allowed(slots, welcome, logits.device)
        places = draw_top_k(
            logits[:, self._tokens].masked_fill_(~allowed, -np.inf), chances, top_k, temperature
        )
        # A slot that allows no word has drawn one all the same.
        return np.where(allowed[np.arange(len(slots)), places].cpu().numpy(), self._tokens[places], NONE)

    def _allowed(self, slots: Ints, welcome: Sequence[Ints], device: Any) -> Any:
        """For each slot, the fillers that may stand in it."""
        import torch

        placed = functools.partial(torch.as_tensor, device=device)
        columns, roots = placed(slots, dtype=torch.int32).T[..., None], placed(self._roots)
        allowed = placed(self._kinds) == columns[_KIND]
        blanks, places = np.repeat(np.arange(len(slots)), list(map(len, welcome))), np.concatenate(welcome)
        kinds = slots[blanks, _KIND]
        allowed[blanks, places] = placed(
            (kinds != NONE) & (self._scripts[self._kinds[places]] == self._scripts[kinds])
        )
        allowed &= placed(self._capitalised) <= columns[_IS_CAPITALISED]
        for article, may_follow in self._may_follow.items():
            allowed[slots[:, _ARTICLE] == article] &= placed(may_follow)
        for root in columns[_BARRED]:
            allowed &= roots != root
        return allowed

    def spellings(self, tokens: Ints) -> Texts:
        return Texts.of("" if token == NONE else self._words[token] for token in tokens.tolist())

    def _kind(self, word: str) -> tuple[str, int]:
        """A word gives way only to one of the same script and sentiment."""
        return unicodedata.name(word[0], "").partition(" ")[0], self._polarities.get(word.lower(), 0)


def _root(word: str) -> str:
    """Without case, accents or a final "s", none of which makes a new word."""
    decomposed = unicodedata.normalize("NFD", word.casefold().removesuffix("s"))
    return "".join(character for character in decomposed if not unicodedata.combining(character))


@functools.cache
def _polarities() -> dict[str, int]:
    """1 or -1 for each English word in the VADER lexicon (Hutto and Gilbert, 2014)."""
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    rated = (line.split("\t") for line in lines)
    return {word: 1 if float(valence) > 0 else -1 for word, valence, *_ in rated}
