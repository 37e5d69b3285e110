"""Small edits. Each is an augmenter with a ``strength``, and needs no download."""

from hf_augment.edits.deletion import WordDeletion
from hf_augment.edits.lexical import ChangeSynonym, RandomInsertion
from hf_augment.edits.order import RandomSwap

__all__ = ["ChangeSynonym", "RandomInsertion", "RandomSwap", "WordDeletion"]
