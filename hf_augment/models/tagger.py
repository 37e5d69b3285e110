"""Finds named entities with a token-classification model."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from hf_augment.models.batching import run_in_batches
from hf_augment.models.identity import ModelSource, is_loaded, is_named
from hf_augment.models.loading import Checkpoint, inference
from hf_augment.models.placement import check_device, choose_device

_BATCH_SIZE = 16
# Tokens that two windows of a long text share.
_OVERLAP = 16


class EntityTagger:
    def __init__(self, model: ModelSource, device: str | None) -> None:
        if not (is_named(model) or is_loaded(model)):
            raise ValueError(f"model= takes a Hub name, a folder or a loaded model, not {model!r:.80}.")
        self.model = model
        self.device = check_device(device)

    def provenance(self) -> dict[str, Any]:
        checkpoint = Checkpoint(self.model)
        return {"model": checkpoint.label, "revision": checkpoint.revision}

    def entities(self, texts: Sequence[str], types: Collection[str]) -> list[list[str]]:
        """Each text's entities of those types, which are given in small letters."""
        from transformers import TokenClassificationPipeline

        checkpoint = Checkpoint(self.model)
        known = {label.lower().rpartition("-")[2] for label in checkpoint.config.id2label.values()}
        if not known & set(types):
            raise ValueError(f"{checkpoint.label} tags {sorted(known)}, and none of {list(types)}.")
        model = checkpoint.model("AutoModelForTokenClassification", choose_device(self.device))
        pipeline = TokenClassificationPipeline(
            model=model,
            tokenizer=checkpoint.tokenizer,
            device=model.device,
            aggregation_strategy="first",
            stride=_OVERLAP,
        )
        with inference(model):
            tagged = run_in_batches(lambda batch: pipeline(batch, batch_size=len(batch)), texts, _BATCH_SIZE)
        spans = [[span for span in found if span["entity_group"].lower() in types] for found in tagged]
        return [
            [name for span in found if (name := text[span["start"] : span["end"]].strip())]
            for text, found in zip(texts, spans, strict=True)
        ]
