"""The yes-or-no facts about a text that a FADA policy is conditioned on."""

from hf_augment.methods.fada.features.amr import AMRFeatures
from hf_augment.methods.fada.features.base import Features
from hf_augment.methods.fada.features.surface import SurfaceFeatures

__all__ = ["AMRFeatures", "Features", "SurfaceFeatures"]
