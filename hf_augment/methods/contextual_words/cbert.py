"""`CBERT`: `ContextualWords` with a model that has learned to read the label."""

from __future__ import annotations

import functools
from typing import Any

from hf_augment.core import settings as check
from hf_augment.core.batch import Batch
from hf_augment.core.classes import UNLABELLED, KnownClasses
from hf_augment.methods.contextual_words.augmenter import Conditions, ContextualWords
from hf_augment.models.encoder import DEFAULT_ENCODER
from hf_augment.models.identity import ModelSource, require_same_model
from hf_augment.models.masked_lm import EncoderMaskedLM
from hf_augment.models.masked_lm_tuning import tune
from hf_augment.models.training import Schedule, updates_for
from hf_augment.text.splice import Edits
from hf_augment.text.telling import telling_words

_WORDS_IN_A_PREFIX = 3
_LORA_RATE, _FULL_RATE = 1e-3, 5e-5


class CBERT(ContextualWords):
    """Replaces words with a masked language model that is fine-tuned to see the label (Wu et al., 2019).

    The label is a prefix, so any number of classes and any encoder will do: the class's name, and the three
    words that tell most of it. A word is never replaced by itself. In English a new word has the old one's
    sentiment, unless it is typical of the row's class.

    Args:
        lora: Train a LoRA adapter. False trains every weight, and saves them all.
        rank: The adapter's.
        epochs: Passes over the rows.
        min_updates: At least this many steps, however few the rows.
        batch_size: Rows in a step.
        learning_rate: By default 1e-3 for LoRA, and else 5e-5.
    """

    needs_labels = needs_fit = True
    fit_settings = ("model", "lora", "rank", "epochs", "min_updates", "batch_size", "learning_rate")

    def __init__(
        self,
        model: ModelSource = DEFAULT_ENCODER,
        strength: float = 0.15,
        *,
        lora: bool = True,
        rank: int = 8,
        epochs: int = 3,
        min_updates: int = 30,
        batch_size: int = 16,
        learning_rate: float | None = None,
        **common: Any,
    ) -> None:
        super().__init__(model, strength, **common)
        self.lora = check.switch("lora", lora)
        self.rank = check.whole("rank", rank, 1)
        self.epochs = check.whole("epochs", epochs, 1)
        self.min_updates = check.whole("min_updates", min_updates)
        self.batch_size = check.whole("batch_size", batch_size, 1)
        self.learning_rate = check.optional(check.positive, "learning_rate", learning_rate)

    def learn(self, batch: Batch) -> None:
        classes = KnownClasses.of(batch, self.name)
        texts, numbers = classes.examples(batch, self.name)
        typical = telling_words(texts, numbers, self.protection)
        prefixes = [
            " ".join([classes.shown(number).replace("_", " "), *words[:_WORDS_IN_A_PREFIX]])
            for number, words in enumerate(typical)
        ]
        pretrained = EncoderMaskedLM(self.model, 0, self.device)
        # Names may be alike as far as they fit, or be unknown to the tokenizer.
        if len({tuple(pretrained.prefix(text)) for text in prefixes}) < len(prefixes):
            prefixes = [f"{number} {text}" for number, text in enumerate(prefixes)]
        schedule = Schedule(
            self.rank if self.lora else None,
            updates_for(len(texts), self.batch_size, self.epochs, self.min_updates),
            self.batch_size,
            self.learning_rate or (_LORA_RATE if self.lora else _FULL_RATE),
            self.seed,
        )
        self.weights_ = tune(pretrained, texts, [prefixes[number] for number in numbers], schedule, self.name)
        self.classes_, self.prefixes_, self.typical_ = classes, prefixes, typical
        self.signature_ = pretrained.encoder.signature()
        vars(self).pop("_masked_lm", None)

    def rewrite(self, batch: Batch) -> Edits:
        numbers = self.classes_.numbers(batch, self.name)
        conditions = Conditions(numbers, self.prefixes_, self.typical_)
        edits = self.filled(batch, conditions)
        return edits.only(numbers[edits.rows] != UNLABELLED)

    @functools.cached_property
    def _masked_lm(self) -> EncoderMaskedLM:
        model = EncoderMaskedLM(self.model, self.closeness, self.device, vars(self).get("weights_"))
        if self.is_ready:
            require_same_model(model.encoder.signature(), self.signature_, self.name)
        return model
