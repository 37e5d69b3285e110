"""A vector for each text, from a frozen sentence encoder."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_augment.models.encoder import NO_HEAD, Encoder, Inputs, check_model
from hf_augment.models.identity import ModelSource, is_loaded
from hf_augment.models.memo import once_each, remembered

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Sentence encoders are trained on short texts.
_WINDOW = 256

Vectors = NDArray[np.float32]


def default_embedder(language: str) -> str:
    return ENGLISH_EMBEDDER if language == "en" else MULTILINGUAL_EMBEDDER


class Embedder:
    """``model`` may also be a function from texts to vectors, or have one as ``encode``."""

    def __init__(self, model: ModelSource, device: str | None = None) -> None:
        is_function = hasattr(model, "encode") and not isinstance(model, str)
        self._function: Any = (
            model.encode if is_function else model if callable(model) and not is_loaded(model) else None
        )
        self._encoder = None if self._function else Encoder(check_model(model, NO_HEAD), device, NO_HEAD)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Of length 1. A long text gets the mean of its windows, so that its end counts too."""
        if self._encoder:
            found = remembered(("embedding", self._encoder.state()), texts, self._pooled)
        else:
            found = once_each(texts, self._function)
        vectors = np.array(found, np.float32)
        unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        return unit

    def describe(self) -> dict[str, Any]:
        return self._encoder.describe() if self._encoder else {}

    def _pooled(self, texts: list[str]) -> list[Vectors]:
        encoder = self._encoder
        assert encoder
        is_first_token = _pools_first_token(encoder)

        def read(model: Any, inputs: Inputs) -> list[Vectors]:
            states = model.base_model(input_ids=inputs.ids, attention_mask=inputs.attention_mask)[0].float()
            mask = inputs.attention_mask[..., None]
            pooled = states[:, 0] if is_first_token else (states * mask).sum(1) / mask.sum(1)
            return list(pooled.cpu().numpy())

        splitter, size = encoder.splitter, min(encoder.window, _WINDOW)
        windows = [splitter.windows(splitter.split(text).ids, size) or [splitter.empty] for text in texts]
        return [np.mean(vectors, axis=0) for vectors in encoder.run_grouped(read, windows)]


def _pools_first_token(encoder: Encoder) -> bool:
    """As sentence-transformers records it. Any other model is averaged."""
    folder = encoder.checkpoint.folder
    if not (folder and (path := folder / "1_Pooling" / "config.json").is_file()):
        return False
    pooling = json.loads(path.read_text(encoding="utf-8"))
    return bool(pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls")
