"""New texts of a class from a variational autoencoder (Piedboeuf and Langlais, 2022)."""

from hf_augment.methods.vae.augmenters import CVAE, VAELinked, VAEPar, VAESep

__all__ = ["CVAE", "VAELinked", "VAEPar", "VAESep"]
