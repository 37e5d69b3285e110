"""A Hub encoder, fine-tuned through ``Trainer``."""

from __future__ import annotations

import copy
import functools
import tempfile
from collections.abc import Sequence
from itertools import chain
from typing import Any

from hf_augment.core import settings as check
from hf_augment.learners.base import Learner, Lesson, Predictor
from hf_augment.learners.task import CLASSIFICATION, MULTI_LABEL, REGRESSION, Row
from hf_augment.models.classifier import logits, tokenised
from hf_augment.models.encoder import CLASSIFIER, NO_HEAD, Encoder, check_model
from hf_augment.models.identity import ModelSource, files_identity
from hf_augment.models.loading import quiet_transformers
from hf_augment.text.kernel import Floats

DEFAULT_MODEL = "google/bert_uncased_L-2_H-128_A-2"

_PROBLEM_TYPES = {
    CLASSIFICATION: "single_label_classification",
    MULTI_LABEL: "multi_label_classification",
    REGRESSION: "regression",
}
# 5e-5 for BERT-base. Narrower models need more.
_RATE_TIMES_WIDTH = 5e-5 * 768
_LORA_RATE_FACTOR = 10
_LORA_RANK = 8
_WARM_UP_SHARE = 0.1
# Narrower layers gain less from the fast products than each call costs.
_WIDE = 512


class FineTuned(Learner):
    """Any Hub encoder, trained with AdamW, a tenth of the steps as warm-up, and linear decay.

    Args:
        model: A name, a folder, a loaded model or a (model, tokenizer) pair. It gets a new head.
        lora: Train LoRA adapters on every linear layer, and the head. Or give a ``peft.LoraConfig``.
        callback_share: Augment through ``AugmentCallback`` with this ``share``, in place of fixed copies.
        steps: Fixes the optimiser steps. By default ``compare`` finds enough for the control to converge.
        learning_rate: By default 5e-5 for a width of 768, in inverse proportion to it, and tenfold for LoRA.
        max_length: Tokens that the model reads of a row. By default its own limit, up to 512.
    """

    def __init__(
        self,
        model: ModelSource = DEFAULT_MODEL,
        *,
        lora: Any = False,
        callback_share: float | None = None,
        steps: int | None = None,
        batch_size: int = 16,
        learning_rate: float | None = None,
        max_length: int | None = None,
    ) -> None:
        self.model = check_model(model, NO_HEAD)
        self.lora = lora if hasattr(lora, "peft_type") else check.switch("lora", lora)
        self.callback_share = check.optional(check.fraction, "callback_share", callback_share)
        self.steps = check.optional(check.whole, "steps", steps, 1)
        self.batch_size = check.whole("batch_size", batch_size, 1)
        self.learning_rate = check.optional(check.positive, "learning_rate", learning_rate)
        self.max_length = check.optional(check.whole, "max_length", max_length, 8)

    def fit(self, lesson: Lesson) -> Predictor:
        from hf_augment.learners.seen_tokens import only_seen_tokens

        tokenizer, kind = self._encoder.checkpoint.tokenizer, lesson.task.kind
        length = min(self.max_length or self._encoder.window, self._encoder.window)
        tokenise = functools.partial(tokenised, tokenizer, max_length=length)
        # A new head's outputs are near 0, and scores may be prices.
        mean, spread = (lesson.targets.mean(), lesson.targets.std() or 1) if kind == REGRESSION else (0, 1)
        labels = (
            lesson.task.decide(lesson.targets) if kind == CLASSIFICATION else (lesson.targets - mean) / spread
        )
        columns = {**tokenise(lesson.rows), "labels": labels.tolist()}
        rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        model = self._new_model(lesson)
        if lesson.callback:
            self._train(model, rows, lesson, [lesson.callback(tokenise)])
        else:
            with only_seen_tokens(model, chain([tokenizer.pad_token_id], *columns["input_ids"])):
                self._train(model, rows, lesson, [])

        def predict(rows: Sequence[Row]) -> Floats:
            found = logits(model, tokenizer, rows, length).double()
            if kind == REGRESSION:
                found = found * spread + mean
            else:
                found = found.sigmoid() if kind == MULTI_LABEL else found.softmax(1)
            outputs: Floats = found.numpy()
            return outputs

        return predict

    def provenance(self) -> dict[str, Any]:
        return self._encoder.describe()

    def external_state(self) -> Any:
        return files_identity(self.model)

    @functools.cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.model, "cpu", NO_HEAD)

    def _new_model(self, lesson: Lesson) -> Any:
        """The pretrained body under a new head, whatever head the checkpoint has."""
        import torch
        import transformers

        from hf_augment.models.adapters import merged
        from hf_augment.models.cpu_layers import use_fast_layers

        checkpoint = self._encoder.checkpoint
        config = copy.deepcopy(checkpoint.config)
        config.id2label = {column: str(column) for column in range(lesson.task.width)}
        config.label2id = {name: column for column, name in config.id2label.items()}
        config.problem_type = _PROBLEM_TYPES[lesson.task.kind]
        body = merged(self._encoder.pretrained(checkpoint)).base_model
        model = getattr(transformers, CLASSIFIER.auto_class).from_config(config, dtype=torch.float32)
        # One of the two may lack a pooler. If the files do, each seed draws its own.
        weights = body.state_dict()
        for name in getattr(body, "random_weights", ()):
            weights.pop(name, None)
        weights |= checkpoint.stored(model.base_model.state_dict().keys() - weights, model.base_model_prefix)
        missing = model.base_model.load_state_dict(weights, strict=False).missing_keys
        if config.hidden_size >= _WIDE:
            use_fast_layers(model)
        return self._with_lora(model, missing) if self.lora else model

    def _with_lora(self, model: Any, missing: Sequence[str]) -> Any:
        import peft

        usual = peft.LoraConfig(r=_LORA_RANK, lora_alpha=2 * _LORA_RANK, target_modules="all-linear")
        lora: Any = usual if self.lora is True else copy.deepcopy(self.lora)
        # A config that was read from a saved adapter has inference_mode set, and would train nothing.
        lora.task_type, lora.inference_mode, lora.base_model_name_or_path = "SEQ_CLS", False, None
        # PEFT knows a head by a few names, and would freeze any other new layer at its random values.
        new = [
            name
            for name, part in model.named_children()
            if part is not model.base_model and list(part.parameters())
        ]
        new += ["pooler"] * any(name.startswith("pooler.") for name in missing)
        lora.modules_to_save = list(dict.fromkeys([*(lora.modules_to_save or ()), *new]))
        return peft.get_peft_model(model, lora)

    def _train(self, model: Any, rows: list[dict[str, Any]], lesson: Lesson, callbacks: list[Any]) -> None:
        import transformers

        steps = lesson.steps or self.first_steps(len(rows)) or 0
        usual_rate = _RATE_TIMES_WIDTH / model.config.hidden_size * (_LORA_RATE_FACTOR if self.lora else 1)
        with tempfile.TemporaryDirectory() as folder, quiet_transformers():
            arguments = transformers.TrainingArguments(
                folder,
                max_steps=steps,
                warmup_steps=round(_WARM_UP_SHARE * steps),
                per_device_train_batch_size=self.batch_size,
                learning_rate=self.learning_rate or usual_rate,
                weight_decay=0.0,
                seed=lesson.seed,
                save_strategy="no",
                logging_strategy="no",
                report_to="none",
                disable_tqdm=True,
                dataloader_pin_memory=False,
                remove_unused_columns=False,
            )
            trainer = transformers.Trainer(
                model,
                arguments,
                train_dataset=rows,
                processing_class=self._encoder.checkpoint.tokenizer,
                callbacks=callbacks,
            )
            trainer.remove_callback(transformers.PrinterCallback)
            trainer.train()
        model.eval()
