"""Paraphrase by translating into other languages and back."""

from hf_augment.methods.translation.augmenters import BackTranslation, DeepBT

__all__ = ["BackTranslation", "DeepBT"]
