"""Small edits. Each is an augmenter with a ``strength``, and needs no download."""

from hf_augment.edits.characters import (
    HomoglyphSwap,
    OCRSlip,
    RandomCharDel,
    RandomCharInsert,
    RandomCharSubst,
    RandomCharSwap,
    RandomSwapQwerty,
    SplitWords,
)
from hf_augment.edits.contractions import ContractContractions, ExpandContractions
from hf_augment.edits.deletion import WordDeletion
from hf_augment.edits.emoji import AddNeutralEmoji, RemoveNeutralEmoji
from hf_augment.edits.entities import ChangeEntity
from hf_augment.edits.lexical import ChangeHypernym, ChangeHyponym, ChangeSynonym, Misspell, RandomInsertion
from hf_augment.edits.names import ChangeLocation, ChangeName
from hf_augment.edits.numbers import ChangeNumber
from hf_augment.edits.order import RandomSwap
from hf_augment.edits.sentences import ShuffleSentences
from hf_augment.edits.surface import ChangeCase, InsertPunctuationMarks, MergeWords
from hf_augment.edits.tfidf import TfidfInsertion, TfidfSubstitution

__all__ = [
    "AddNeutralEmoji",
    "ChangeCase",
    "ChangeEntity",
    "ChangeHypernym",
    "ChangeHyponym",
    "ChangeLocation",
    "ChangeName",
    "ChangeNumber",
    "ChangeSynonym",
    "ContractContractions",
    "ExpandContractions",
    "HomoglyphSwap",
    "InsertPunctuationMarks",
    "MergeWords",
    "Misspell",
    "OCRSlip",
    "RandomCharDel",
    "RandomCharInsert",
    "RandomCharSubst",
    "RandomCharSwap",
    "RandomInsertion",
    "RandomSwap",
    "RandomSwapQwerty",
    "RemoveNeutralEmoji",
    "ShuffleSentences",
    "SplitWords",
    "TfidfInsertion",
    "TfidfSubstitution",
    "WordDeletion",
]

# The search space of FADA, in the order of its Table 4.
FADA_TRANSFORMS = (
    AddNeutralEmoji,
    RemoveNeutralEmoji,
    ChangeHypernym,
    ChangeHyponym,
    ChangeLocation,
    ChangeName,
    ChangeNumber,
    ChangeSynonym,
    ContractContractions,
    ExpandContractions,
    HomoglyphSwap,
    RandomCharDel,
    RandomCharInsert,
    RandomCharSubst,
    RandomCharSwap,
    RandomInsertion,
    RandomSwapQwerty,
    InsertPunctuationMarks,
    RandomSwap,
    WordDeletion,
)
