"""The feature extractors that ``FADA(features=...)`` takes."""

from hf_augment.methods.fada.features import AMRFeatures, Features, SurfaceFeatures

__all__ = ["AMRFeatures", "Features", "SurfaceFeatures"]
