"""One call that chooses and mixes the ways of bringing in outside knowledge."""

from hf_augment.methods.auto.augmenter import AutoAugmenter

__all__ = ["AutoAugmenter"]
