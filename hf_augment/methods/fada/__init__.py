"""Feature-aware data augmentation: a policy over transforms, for each feature that a text can have."""

from hf_augment.methods.fada.augmenter import FADA

__all__ = ["FADA"]
