"""New rows of a class, written by a language model."""

from hf_augment.methods.lm_generator.augmenter import LMGenerator

__all__ = ["LMGenerator"]
