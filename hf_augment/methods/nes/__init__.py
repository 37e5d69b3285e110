"""Neural Embedding Squared: new embeddings with no new text (Ladeira, Santos and Villas, 2025)."""

from hf_augment.methods.nes.augmenter import NES

__all__ = ["NES"]
