"""Fresh augmentation on each epoch of a ``Trainer``."""

from hf_augment.workflows.callback.callback import AugmentCallback

__all__ = ["AugmentCallback"]
