"""Words replaced or inserted by a masked language model."""

from hf_augment.methods.contextual_words.augmenter import ContextualWords

__all__ = ["ContextualWords"]
