"""Words replaced or inserted by a masked language model."""

from hf_augment.methods.contextual_words.augmenter import ContextualWords
from hf_augment.methods.contextual_words.cbert import CBERT

__all__ = ["CBERT", "ContextualWords"]
