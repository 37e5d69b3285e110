"""Class probabilities from a model that has been fine-tuned already."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from hf_augment.models.batching import run_in_batches
from hf_augment.models.encoder import CLASSIFIER, Encoder, check_model, classifies_batches, classifies_padded
from hf_augment.models.identity import ModelSource
from hf_augment.models.memo import remembered
from hf_augment.text.kernel import Floats

_BATCH_ROWS = 32


class Classifier:
    """It reads a text or a pair as it would in use, so what lies past the model's length limit is unseen."""

    def __init__(self, model: ModelSource, device: str | None = None) -> None:
        self._encoder = Encoder(check_model(model, CLASSIFIER), device, CLASSIFIER)

    @property
    def names(self) -> list[str]:
        return [name for _, name in sorted(self._encoder.checkpoint.config.id2label.items())]

    def probabilities(self, rows: Sequence[tuple[str, ...]]) -> Floats:
        key = ("probabilities", self._encoder.state())
        return np.array(remembered(key, [json.dumps(row) for row in rows], self._compute), np.float64)

    def describe(self) -> dict[str, Any]:
        return self._encoder.describe()

    def _compute(self, packed: list[str]) -> list[Any]:
        with self._encoder.borrowed() as model:
            outputs = logits(
                model, self._encoder.checkpoint.tokenizer, map(json.loads, packed), self._encoder.window
            )
            is_multi_label = model.config.problem_type == "multi_label_classification"
        return list((outputs.sigmoid() if is_multi_label else outputs.softmax(1)).numpy())


def tokenised(tokenizer: Any, rows: Any, max_length: int) -> Any:
    """``rows`` are texts or pairs, as tuples."""
    return tokenizer(*map(list, zip(*rows, strict=True)), truncation=True, max_length=max_length)


def logits(model: Any, tokenizer: Any, rows: Any, max_length: int) -> Any:
    """A float32 tensor on the CPU, from a sequence classifier that is in evaluation mode."""
    import torch

    encoded, may_pad = tokenised(tokenizer, rows, max_length), classifies_padded(model, tokenizer)

    def run(batch: list[Any]) -> Any:
        numbers = [number for number, *_ in batch]
        inputs = {name: [values[number] for number in numbers] for name, values in encoded.items()}
        padded = tokenizer.pad(inputs, padding=may_pad, return_tensors="pt")
        with torch.no_grad():
            return model(**padded.to(model.device)).logits.float().cpu()

    # As long as its row, by which the batches are formed.
    numbered = [[number, *ids] for number, ids in enumerate(encoded["input_ids"])]
    size = _BATCH_ROWS if classifies_batches(model) else 1
    return torch.stack(run_in_batches(run, numbered, size, may_pad=may_pad))
