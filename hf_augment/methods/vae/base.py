"""What the four VAEs share: their settings, and what they learn."""

from __future__ import annotations

import functools
import logging
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.batch import Batch
from hf_augment.core.classes import UNLABELLED, KnownClasses
from hf_augment.methods.vae import tokens
from hf_augment.models.placement import check_device, choose_device
from hf_augment.models.training import updates_for
from hf_augment.models.weights import Weights
from hf_augment.text.kernel import Ints
from hf_augment.text.plain import wording_hashes

if TYPE_CHECKING:
    from hf_augment.methods.vae.writer import Writer

logger = logging.getLogger(__name__)

PAPER = {
    "embedding_size": 300,
    "hidden_size": 2048,
    "latent_size": 15,
    "epochs": 30,
    "min_updates": 0,
    "batch_size": 32,
    "learning_rate": 1e-3,
    "dropout": 0.5,
    "word_dropout": 0.6,
    "kl_weight": 1.0,
    "free_nats": 0.0,
    "max_length": 60,
    "lowercase": True,
    "temperature": 0.0,
    "clearest": 1.0,
}
FEWEST_TEXTS = 3
# With less than this in the latent vector, in nats, greedy decoding writes nearly the same text every time.
_COLLAPSED = 1.0
# Greedy decoding is given up for a class if fewer of its samples than this are new and different.
_LEAST_GREEDY_YIELD = 0.25


class VAE(Augmenter):
    """A GRU VAE that is trained on your rows alone. It learns many by heart, so guard it as you do them.

    Args:
        preset: "paper" gives the paper's value to each setting that you leave out. It needs a GPU.
        embedding_size: The width of a token's embedding.
        hidden_size: The width of the GRUs.
        latent_size: The width of the latent vector.
        epochs: Passes over the rows.
        min_updates: Each decoder gets at least this many steps, however few its rows.
        batch_size: Rows in a step.
        learning_rate: Adam's.
        dropout: On the decoder's embeddings.
        word_dropout: The share of the decoder's input tokens to hide, which makes it use the latent vector.
        kl_weight: The KL term's weight rises towards this on a sigmoid, whose middle is half-way.
        free_nats: This much KL costs nothing, which keeps a small class's posterior from collapsing.
        anneal_rate: The KL sigmoid's slope, for each step.
        max_length: The most tokens in a sample. A longer row is learned up to a sentence's end before that.
        lowercase: Learn and write in lower case.
        temperature: 0 decodes greedily, as the paper does. By default 0, but 1 for a class whose greedy
            samples are mostly its own rows or all alike.
        clearest: The share of a class's samples to keep: those whose words speak most clearly for it, by
            naive Bayes on the training rows. The rest are drawn again. 1 turns this check off.
        device: By default the one that accelerate picks.
    """

    gives = "new text"
    needs_labels = needs_fit = True
    uses_language = False
    fit_settings = (*(name for name in PAPER if name not in ("clearest", "temperature")), "anneal_rate")

    # What each class has to itself.
    own: Literal["network", "decoder", "condition", "nothing"]

    def __init__(
        self,
        *,
        preset: Literal["paper"] | None = None,
        embedding_size: int = 64,
        hidden_size: int = 128,
        latent_size: int = 16,
        epochs: int = 40,
        min_updates: int = 150,
        batch_size: int = 32,
        learning_rate: float = 1e-2,
        dropout: float = 0.1,
        word_dropout: float = 0.3,
        kl_weight: float = 0.45,
        free_nats: float = 8.0,
        anneal_rate: float = 0.0025,
        max_length: int = 100,
        lowercase: bool = False,
        temperature: float | None = None,
        clearest: float = 0.4,
        device: Any = None,
        **common: Any,
    ) -> None:
        super().__init__(**common)
        self.preset = check.one_of("preset", preset, (None, "paper"))
        given = functools.partial(self.preset_or, PAPER if preset else {})
        self.embedding_size = check.whole(*given("embedding_size", embedding_size), 1)
        self.hidden_size = check.whole(*given("hidden_size", hidden_size), 1)
        self.latent_size = check.whole(*given("latent_size", latent_size), 1)
        self.epochs = check.whole(*given("epochs", epochs), 1)
        self.min_updates = check.whole(*given("min_updates", min_updates))
        self.batch_size = check.whole(*given("batch_size", batch_size), 1)
        self.learning_rate = check.positive(*given("learning_rate", learning_rate))
        self.dropout = check.fraction(*given("dropout", dropout))
        self.word_dropout = check.fraction(*given("word_dropout", word_dropout))
        self.kl_weight = check.positive(*given("kl_weight", kl_weight))
        self.free_nats = check.not_negative(*given("free_nats", free_nats))
        self.anneal_rate = check.positive("anneal_rate", anneal_rate)
        self.max_length = check.whole(*given("max_length", max_length), 2)
        self.lowercase = check.switch(*given("lowercase", lowercase))
        self.temperature = check.optional(check.not_negative, *given("temperature", temperature))
        self.clearest = check.fraction("clearest", check.positive(*given("clearest", clearest)))
        self.device = check_device(device)

    @property
    def diagnostics(self) -> dict[str, dict[str, Any]]:
        """For each class: the mean KL in nats, the latent dimensions in use, and whether it has collapsed."""
        self.require_fit()
        return {
            self.classes_.shown(number): {
                **use,
                "collapsed": use["kl"] < _COLLAPSED or not use["active_units"],
            }
            for number, use in enumerate(self.latent_use_)
        }

    def updates(self, rows: int) -> int:
        return updates_for(rows, self.batch_size, self.epochs, self.min_updates)

    def learn(self, batch: Batch) -> None:
        from hf_augment.methods.vae.evidence import log_likelihoods
        from hf_augment.methods.vae.fitting import fit_networks

        classes = KnownClasses.of(batch, self.name, FEWEST_TEXTS)
        texts, numbers = classes.examples(batch, self.name)
        rows = [tokens.of_row(text, self.lowercase, self.max_length) for text in texts]
        # The first two are the network's own.
        vocabulary = ["", "", *sorted({token for row in rows for token in row})]
        places = {token: place for place, token in enumerate(vocabulary)}
        ids = [[places[token] for token in row] for row in rows]
        members = [np.flatnonzero(numbers == number).tolist() for number in range(len(classes))]
        tensors, uses = fit_networks(self, self._shape(classes), [[ids[at] for at in own] for own in members])
        facts = {
            "wordings": np.unique(wording_hashes([*batch.texts, *map(tokens.join, rows)])),
            "evidence": log_likelihoods(ids, numbers, len(vocabulary)),
        }
        # The vocabulary is one string, which a fingerprint reads at once.
        self.classes_, self.latent_use_, self.vocabulary_ = classes, uses, "\n".join(vocabulary)
        self.weights_ = Weights({**Weights.of(tensors).arrays, **facts})
        self.probes_ = [
            self._writer().probe(number, [texts[at] for at in own], self.seed)
            for number, own in enumerate(members)
        ]

    def fit_batch(self, batch: Batch, row_hashes: Ints) -> None:
        super().fit_batch(batch, row_hashes)
        if collapsed := [name for name, found in self.diagnostics.items() if found["collapsed"]]:
            logger.warning(
                "%s's posterior has collapsed for %.200r: the decoder ignores the latent vector, so samples "
                "vary only as tokens are drawn. Raise free_nats= or min_updates=, or lower kl_weight=.",
                self.name,
                collapsed,
            )

    def rewrite(self, batch: Batch) -> list[str]:
        numbers, texts = self.classes_.numbers(batch, self.name), np.array(list(batch.texts), object)
        for number in set(numbers.tolist()) - {UNLABELLED}:
            rows = np.flatnonzero(numbers == number)
            texts[rows] = self._writer().write(
                number, list(texts[rows]), batch.keys[rows], *self._manner(number)
            )
        return list(texts)

    def provenance(self) -> dict[str, Any]:
        if not self.is_ready:
            return {}
        return {"collapsed_classes": sum(found["collapsed"] for found in self.diagnostics.values())}

    def _manner(self, number: int) -> tuple[float, float]:
        """The temperature for that class, and the margin that its samples must have."""
        probe = self.probes_[number]
        temperature = (
            float(probe["greedy_yield"] < _LEAST_GREEDY_YIELD)
            if self.temperature is None
            else self.temperature
        )
        probed = probe["sampled_margins" if temperature else "greedy_margins"]
        if self.clearest == 1 or not len(probed):
            return temperature, -np.inf if self.clearest == 1 else 0
        # A little under, so that rounding cannot decide for a sample that was itself probed.
        return temperature, max(0, probed[int((1 - self.clearest) * len(probed))] - 1e-3)

    def _shape(self, classes: KnownClasses) -> Any:
        from hf_augment.methods.vae.network import Shape

        conditions = len(classes) if self.own == "condition" else 0
        return Shape(self.embedding_size, self.hidden_size, self.latent_size, conditions)

    def _writer(self) -> Writer:
        from hf_augment.methods.vae.writer import Writer

        device, shape = choose_device(self.device), self._shape(self.classes_)
        key = (device, self.own, self.lowercase, self.max_length, self.vocabulary_)
        return self.weights_.built(key, lambda: Writer(self, self.weights_, self.vocabulary_, shape, device))
