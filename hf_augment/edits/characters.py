"""Edits of one letter in a word. They teach a model to bear typos, and hurt one that never meets any."""

from __future__ import annotations

import functools
import json
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from hf_augment.core.keys import pick, uniform
from hf_augment.edits import alphabets
from hf_augment.edits.base import WordEdit
from hf_augment.edits.order import before_neighbour
from hf_augment.text.characters import DATA
from hf_augment.text.flags import CAPITALISED, ELSEWHERE, LOWER_CASE
from hf_augment.text.kernel import Ints, Mask
from hf_augment.text.letters import find_letters
from hf_augment.text.splice import Edits, splice
from hf_augment.text.table import Candidate, Table
from hf_augment.text.texts import Texts
from hf_augment.text.words import Words


class CharacterEdit(WordEdit):
    """Edits one grapheme in each of the share ``strength`` of a text's words."""

    # In bytes. A shorter word is not picked.
    shortest = 2

    def __init__(self, strength: float = 0.05, **common: Any) -> None:
        super().__init__(strength, **common)

    def letter_targets(self, letters: Words) -> Mask:
        return letters.editable()

    @abstractmethod
    def edit_letters(self, letters: Words, picked: Ints, keys: Ints) -> Edits:
        """Change the picked letters. Here a row is a word."""

    def targets(self, words: Words) -> Mask:
        return words.editable() & (words.ends - words.starts >= self.shortest)

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        spellings = words.strings(picked)
        letters = find_letters(spellings)
        chosen = pick(self.letter_targets(letters), letters.bounds, np.ones(len(picked), np.int64), keys)
        edits = self.edit_letters(letters, chosen, keys[letters.rows[chosen]])
        return self.respelled(words, picked, splice(spellings, edits))


class RandomCharDel(CharacterEdit):
    """Deletes a letter.

    >>> RandomCharDel()("Aaa!") in ("Aa!", "aa!")
    True
    """

    shortest = 3

    def letter_targets(self, letters: Words) -> Mask:
        return letters.editable() & (np.diff(letters.bounds) > 1)[letters.rows]

    def edit_letters(self, letters: Words, picked: Ints, keys: Ints) -> Edits:
        return Edits.replacing(letters, picked, Texts.blank(len(picked)))


class RandomCharSwap(CharacterEdit):
    """Swaps two neighbouring letters.

    >>> RandomCharSwap()("ok 👍🏽")
    'ko 👍🏽'
    """

    def letter_targets(self, letters: Words) -> Mask:
        targets = before_neighbour(letters.flags, letters.hashes, letters.locked)
        targets[letters.bounds[1:] - 1] = False
        return targets

    def edit_letters(self, letters: Words, picked: Ints, keys: Ints) -> Edits:
        both, swapped = np.concatenate([picked, picked + 1]), np.concatenate([picked + 1, picked])
        return Edits.replacing(letters, both, letters.strings(swapped))


class SplitWords(CharacterEdit):
    """Puts a space inside a word, with two letters or more on each side.

    >>> SplitWords()("Good!")
    'Go od!'
    """

    shortest = 4

    def letter_targets(self, letters: Words) -> Mask:
        at = np.arange(len(letters))
        is_inside = (at >= letters.bounds[letters.rows] + 1) & (at < letters.bounds[letters.rows + 1] - 2)
        return is_inside & letters.editable() & np.roll(letters.editable(), -1)

    def edit_letters(self, letters: Words, picked: Ints, keys: Ints) -> Edits:
        return Edits.after(letters, picked, Texts.blank(len(picked)).wrapped(" "))


class LetterSubstitution(CharacterEdit):
    """Replaces a letter by one of its look-alikes or neighbours."""

    @abstractmethod
    def substitutes(self) -> Mapping[str, Collection[str]]:
        """Capitals and small letters each have their own."""

    @functools.cached_property
    def table(self) -> Table:
        entries: dict[str, list[Candidate]] = {}
        # Small letters are the more common, so theirs are found first.
        for letter, others in sorted(self.substitutes().items(), key=lambda entry: entry[0].isupper()):
            fits = ELSEWHERE | (CAPITALISED if letter.isupper() else LOWER_CASE)
            entries.setdefault(letter.lower(), []).extend(Candidate(other, 1.0, fits) for other in others)
        return Table.build(entries)

    def letter_targets(self, letters: Words) -> Mask:
        letters.memo[self.table] = entries = self.table.find(
            letters.hashes, letters.flags, letters.editable()
        )
        return entries >= 0

    def new_letters(self, letters: Words, picked: Ints, keys: Ints) -> Texts:
        return self.table.choose(letters.memo[self.table][picked], letters.flags[picked], uniform(keys, 1))

    def edit_letters(self, letters: Words, picked: Ints, keys: Ints) -> Edits:
        return Edits.replacing(letters, picked, self.new_letters(letters, picked, keys))


class RandomCharSubst(LetterSubstitution):
    """Replaces a letter by another of its alphabet.

    Args:
        alphabet: The letters to use. By default Latin, Cyrillic or Greek, as the word is.

    >>> RandomCharSubst(alphabet="ab")("Ax!")
    'Bx!'
    """

    def __init__(self, strength: float = 0.05, *, alphabet: str | None = None, **common: Any) -> None:
        super().__init__(strength, **common)
        if alphabet is not None and not (
            isinstance(alphabet, str) and alphabet.isalpha() and len(set(alphabet.lower())) > 1
        ):
            raise ValueError(f"alphabet= takes a string of two or more different letters, not {alphabet!r}.")
        self.alphabet = alphabet

    def substitutes(self) -> Mapping[str, Collection[str]]:
        return alphabets.other_letters([self.alphabet] if self.alphabet else alphabets.ALPHABETS)


class RandomCharInsert(RandomCharSubst):
    """Inserts a letter of the word's alphabet. It takes ``RandomCharSubst``'s settings.

    >>> RandomCharInsert(alphabet="ab")("xa!")
    'xab!'
    """

    def edit_letters(self, letters: Words, picked: Ints, keys: Ints) -> Edits:
        return Edits.after(letters, picked, self.new_letters(letters, picked, keys))


class RandomSwapQwerty(LetterSubstitution):
    """Replaces a letter by its neighbour on a keyboard.

    Args:
        layout: "qwerty", "qwertz", "azerty", "dvorak", "colemak" or "jcuken", or a list of rows of keys.

    >>> RandomSwapQwerty(layout=["ab"])("Ax!")
    'Bx!'
    """

    def __init__(
        self, strength: float = 0.05, *, layout: str | Sequence[str] = "qwerty", **common: Any
    ) -> None:
        super().__init__(strength, **common)
        self.key_rows = alphabets.key_rows(layout)

    def substitutes(self) -> Mapping[str, Collection[str]]:
        return alphabets.neighbouring_keys(self.key_rows)


class HomoglyphSwap(LetterSubstitution):
    """Replaces a Latin letter by one that looks the same, such as Cyrillic "а" for "a".

    The default, a letter in every word, is about the quarter of all letters that FADA changes. A subword
    tokenizer makes little of such words.

    >>> HomoglyphSwap()("cocoa").isascii()
    False
    """

    def __init__(self, strength: float = 1.0, **common: Any) -> None:
        super().__init__(strength, **common)

    def substitutes(self) -> Mapping[str, Collection[str]]:
        homoglyphs: dict[str, str] = json.loads((DATA / "homoglyphs.json").read_text(encoding="utf-8"))
        return homoglyphs


class OCRSlip(LetterSubstitution):
    """Misreads a Latin letter as a scanner would: "m" as "rn", "O" as "0".

    >>> OCRSlip()("mm") in ("rnm", "mrn", "nnm", "mnn")
    True
    """

    def substitutes(self) -> Mapping[str, Collection[str]]:
        return alphabets.OCR_SLIPS
