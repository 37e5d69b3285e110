"""The paper's four arrangements of one VAE."""

from __future__ import annotations

from hf_augment.methods.vae.base import VAE


class VAESep(VAE):
    """Answers a row with a new text from a VAE of that row's class (Piedboeuf and Langlais, 2022).

    It needs no pretrained model, so it suits any language, and it knows only the words of your rows. Its
    texts are rough recombinations of them. Unlike in the paper, a sample is drawn again if it repeats a
    training row or its words speak for another class.

    >>> rows = {"text": ["a fine old film", "a fine new book", "the old book"], "label": ["good"] * 3}
    >>> VAESep().fit(rows)(rows)["text"][0] in rows["text"][1:]
    False
    """

    own = "network"


class VAELinked(VAE):
    """Like ``VAESep``, but the classes share the encoder and the embeddings, and each has its own decoder."""

    own = "decoder"


class CVAE(VAE):
    """Like ``VAESep``, but with one VAE for all classes, which is told the class.

    Classes share their words, so its samples keep the label less often.
    """

    own = "condition"


class VAEPar(VAE):
    """Encodes a row and decodes it again with one VAE for all classes, which paraphrases it loosely.

    Nothing in the row is protected, and the VAE does not know the label, so it keeps that least often.
    """

    own = "nothing"
