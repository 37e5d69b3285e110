"""Edits of case, spacing and punctuation, which leave every word what it is."""

from __future__ import annotations

from typing import Any

import numpy as np

from hf_augment.core.keys import below
from hf_augment.edits.base import WordEdit, edit_counts
from hf_augment.edits.gaps import open_gaps
from hf_augment.text.flags import AFTER_PUNCTUATION, HAN, SENTENCE_START
from hf_augment.text.kernel import Ints, Mask
from hf_augment.text.splice import Edits, splice
from hf_augment.text.texts import Texts
from hf_augment.text.words import Words

_MARKS = Texts.of(f" {mark}" for mark in ".,!?;:")


class ChangeCase(WordEdit):
    """Writes words in another of small letters, capitals and title case.

    It does nothing for an uncased model, and hurts where capitals carry the label, as in spam.

    >>> ChangeCase()("Good!") in ("good!", "GOOD!")
    True
    """

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        def recased(word: str, choice: int) -> str:
            # A form that does not lead back, as "ß" to "SS", would respell the word.
            forms = [
                form
                for form in (word.lower(), word.upper(), word.capitalize())
                if form != word and form.lower() == word.lower()
            ]
            return forms[choice % len(forms)] if forms else word

        return Edits.replacing(
            words, picked, Texts.of(map(recased, words.strings(picked), below(keys, 0, 6).tolist()))
        )


class MergeWords(WordEdit):
    """Drops the space between two words.

    >>> MergeWords()("Very good!")
    'Verygood!'
    """

    def targets(self, words: Words) -> Mask:
        targets = words.editable()
        can_follow = words.editable(unless=AFTER_PUNCTUATION | SENTENCE_START)
        targets[:-1] &= can_follow[1:] & (words.starts[1:] - words.ends[:-1] == 1)
        targets[-1:] = False
        return targets

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        starts, ends = words.starts[picked], words.ends[picked + 1]
        pairs = Texts.cut(words.data, starts, ends)
        spaces = pairs.offsets[:-1] + words.ends[picked] - starts
        merged = splice(pairs, Edits(np.arange(len(picked)), spaces, spaces + 1, Texts.blank(len(picked))))
        return Edits(words.rows[picked], starts, ends, merged).only(~self.protection.are_unwelcome(merged))


class InsertPunctuationMarks(WordEdit):
    """Puts one of ``. , ! ? ; :`` between words (AEDA; Karimi et al., 2021).

    It hurts where punctuation carries the label, as in telling questions from statements.

    Args:
        strength: The most marks, as a share of a text's words. Each text gets from one up to that many.

    >>> InsertPunctuationMarks()("Very good!")[:5], InsertPunctuationMarks()("Very good!")[6:]
    ('Very ', ' good!')
    """

    def __init__(self, strength: float = 0.3, **common: Any) -> None:
        super().__init__(strength, **common)

    def counts(self, words: Words, targets: Mask, keys: Ints) -> Ints:
        most = edit_counts(words.bounds, self.strength)
        return np.minimum(most, 1 + below(keys, -1, most))

    def targets(self, words: Words) -> Mask:
        has_next = np.append(~words.having(AFTER_PUNCTUATION | SENTENCE_START)[1:], False)[: len(words)]
        return open_gaps(words) & has_next & ~words.having(words.locked & HAN)

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        return Edits.after(words, picked, _MARKS.take(below(keys, 0, len(_MARKS))))
