"""How surprised a left-to-right language model is by each text."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from hf_augment.models.encoder import CAUSAL_LM, Encoder, Inputs, check_model
from hf_augment.models.identity import ModelSource
from hf_augment.models.memo import remembered

DEFAULT_LM = "openai-community/gpt2"
# A window's logits take this many times the vocabulary, in floats.
_LONGEST_CONTEXT = 1024


class CausalLM:
    def __init__(self, model: ModelSource, device: str | None = None) -> None:
        self._encoder = Encoder(check_model(model, CAUSAL_LM), device, CAUSAL_LM)

    def perplexities(self, texts: Sequence[str]) -> list[float]:
        """Of every token, the first included, after the model's start token. NaN for an empty text."""
        return remembered(("perplexity", self._encoder.state()), texts, self._compute)

    def describe(self) -> dict[str, Any]:
        return self._encoder.describe()

    def _compute(self, texts: list[str]) -> list[float]:
        import torch

        checkpoint, splitter = self._encoder.checkpoint, self._encoder.splitter
        starts = (checkpoint.tokenizer.bos_token_id, checkpoint.tokenizer.eos_token_id)
        start = next((token for token in starts if token is not None), None)
        if start is None:
            raise ValueError(f"The tokenizer of {checkpoint.label} has no token that can begin a text.")
        context = min(getattr(checkpoint.config, "max_position_embeddings", math.inf), _LONGEST_CONTEXT)
        tokens = [splitter.split(text).ids for text in texts]
        windows = [list(_windows([start, *ids], int(context))) for ids in tokens]
        targets = [wanted for several in windows for _, wanted in several]

        def read(model: Any, inputs: Inputs) -> list[float]:
            wanted = [targets[number] for number in inputs.numbers]
            counts = [len(ids) for ids in wanted]
            ends = inputs.attention_mask.sum(1, keepdim=True)
            places = torch.arange(inputs.ids.shape[1], device=ends.device)
            is_scored = (places < ends) & (places >= ends - ends.new_tensor(counts)[:, None])
            # The projection is a third of GPT-2's work, and padding and context need none of it.
            with model.get_output_embeddings().register_forward_pre_hook(
                lambda _, states: (states[0][is_scored][None],)
            ):
                # Padding is on the right, where no token looks.
                logits = model(input_ids=inputs.ids, use_cache=False)[0][0].float()
            chosen = logits.gather(1, ends.new_tensor([[token] for ids in wanted for token in ids]))
            # In place: a second array of this size takes longer to allocate than to fill.
            top = logits.amax(1, keepdim=True)
            losses = logits.sub_(top).exp_().sum(1, keepdim=True).log() + top - chosen
            return [part.sum().item() for part in losses.split(counts)]

        losses = self._encoder.run_grouped(read, [[given for given, _ in several] for several in windows])
        return [
            math.exp(sum(parts) / len(ids)) if ids else math.nan
            for parts, ids in zip(losses, tokens, strict=True)
        ]


def _windows(ids: list[int], context: int) -> Iterator[tuple[list[int], list[int]]]:
    """Inputs, and the tokens that their last positions predict: each once, after half a context or more.

    >>> list(_windows([0, 1, 2, 3, 4, 5, 6, 7], context=4))
    [([0, 1, 2, 3], [1, 2, 3, 4]), ([2, 3, 4, 5], [5, 6]), ([3, 4, 5, 6], [7])]
    """
    done = 0
    while done < len(ids) - 1:
        end = min(done + (context // 2 if done else context), len(ids) - 1)
        yield ids[max(0, end - context) : end], ids[done + 1 : end + 1]
        done = end
