"""How much each part of a text matters to an encoder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hf_augment.models.encoder import CLASSIFIER, NO_HEAD, Encoder, Inputs
from hf_augment.models.identity import ModelSource
from hf_augment.models.memo import remembered

HEADS = {"attention": NO_HEAD, "rollout": NO_HEAD, "gradient": CLASSIFIER}


class Scored(NamedTuple):
    """``text[starts[i]:ends[i]]`` has ``scores[i]``."""

    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    scores: NDArray[np.float32]


class Scorer(Protocol):
    def score(self, texts: Sequence[str]) -> list[Scored]:
        """Scores that add up, so that a word's is the sum of its parts'."""

    def describe(self) -> dict[str, Any]:
        """Facts for a dataset card."""


class EncoderScorer:
    """Scores tokens by one of ``HEADS``' methods, and each distinct text once in a process."""

    def __init__(self, model: ModelSource, method: str, device: str | None = None) -> None:
        self._method = method
        self._encoder = Encoder(model, device, HEADS[method], eager=method != "gradient")

    def score(self, texts: Sequence[str]) -> list[Scored]:
        return remembered((self._encoder.state(), self._method), texts, self._compute)

    def describe(self) -> dict[str, Any]:
        return self._encoder.describe()

    def _compute(self, texts: list[str]) -> list[Scored]:
        splitter, size = self._encoder.splitter, self._encoder.window
        measure = {"attention": _received, "rollout": _rolled_out, "gradient": _saliency}[self._method]

        def read(model: Any, inputs: Inputs) -> list[NDArray[np.float32]]:
            # Each token's place, counted from 1, and 0 for padding.
            places = inputs.attention_mask.cumsum(1) * inputs.attention_mask
            last = inputs.attention_mask.sum(1, keepdim=True) - len(splitter.after)
            is_text = (places > len(splitter.before)) & (places <= last)
            scores = measure(model, inputs, is_text.float()).cpu().numpy()
            return [row[kept] for row, kept in zip(scores, is_text.cpu().numpy(), strict=True)]

        pieces = [splitter.split(text) for text in texts]
        windows = [splitter.windows(ids, size) for ids, _, _ in pieces]
        return [
            Scored(
                starts.astype(np.int32),
                ends.astype(np.int32),
                np.concatenate([np.empty(0, np.float32), *scores]),
            )
            for (_, starts, ends), scores in zip(
                pieces, self._encoder.run_grouped(read, windows), strict=True
            )
        ]


def _received(model: Any, inputs: Inputs, is_text: Any) -> Any:
    """A sum over the attending tokens, not a mean, so that a token of a short window has no advantage."""
    layers: list[Any] = []
    _visit_attention(model, inputs, lambda attention: layers.append(is_text[:, None] @ attention))
    return (sum(layers[1:], layers[0]) / len(layers))[:, 0]


def _rolled_out(model: Any, inputs: Inputs, is_text: Any) -> Any:
    """Abnar and Zuidema (2020): the product of the layers' maps, with half going by the residual path."""
    import torch

    flow = torch.eye(is_text.shape[1], device=is_text.device)

    def follow(attention: Any) -> None:
        nonlocal flow
        flow = (attention @ flow + flow) / 2

    _visit_attention(model, inputs, follow)
    return (is_text[:, None] @ flow)[:, 0]


def _saliency(model: Any, inputs: Inputs, is_text: Any) -> Any:
    """The length of the gradient of the top logit at each token's embedding."""
    import torch

    embedded = model.get_input_embeddings()(inputs.ids).requires_grad_()
    with model.get_input_embeddings().register_forward_hook(lambda *_: embedded), torch.enable_grad():
        logits = model(input_ids=inputs.ids, attention_mask=inputs.attention_mask).logits
        # Unlike backward(), this writes to no weight's .grad.
        (gradient,) = torch.autograd.grad(logits.max(1).values.sum(), embedded)
    return gradient.float().norm(dim=-1)


class _LastLayerSeen(Exception):
    """Ends a forward pass whose remaining work would change no attention map."""


def _visit_attention(model: Any, inputs: Inputs, visit: Callable[[Any], None]) -> None:
    """Calls ``visit`` with each layer's map, averaged over heads, and lets go of it."""
    rows, width = inputs.ids.shape
    layers_left = model.config.num_hidden_layers

    def take(module: Any, arguments: Any, output: Any) -> Any:
        nonlocal layers_left
        shape: Any = getattr(output[1], "shape", ()) if isinstance(output, tuple) and len(output) > 1 else ()
        if len(shape) != 4 or (shape[0], *shape[2:]) != (rows, width, width):
            return output
        visit(output[1].mean(1).float())
        layers_left -= 1
        if not layers_left:
            raise _LastLayerSeen
        return output[0], None, *output[2:]

    with ExitStack() as hooks, suppress(_LastLayerSeen):
        for module in model.modules():
            if type(module).__name__.endswith("Attention"):
                hooks.enter_context(module.register_forward_hook(take, prepend=True))
        model(input_ids=inputs.ids, attention_mask=inputs.attention_mask, output_attentions=True)
        raise ValueError(
            f"{type(model).__name__} does not give a full attention map for each layer. "
            "Give an encoder such as BERT or RoBERTa as model=."
        )
