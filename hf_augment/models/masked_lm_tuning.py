"""Fine-tunes a masked language model on texts that each follow a prefix."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import Any

from hf_augment.models.masked_lm import EncoderMaskedLM, blank_logits
from hf_augment.models.training import Schedule, shuffled_batches
from hf_augment.models.weights import Weights

_MASKED_SHARE = 0.15


def tune(
    model: EncoderMaskedLM, texts: Sequence[str], prefixes: Sequence[str], schedule: Schedule, name: str
) -> Weights:
    import torch

    encoder, splitter = model.encoder, model.encoder.splitter
    rows = [
        (len(splitter.before) + len(prefix), window)
        for text, prefix in zip(texts, map(model.prefix, prefixes), strict=True)
        for window in model.windows(splitter.split(text).ids, prefix)
    ]
    if not rows:
        raise ValueError(f"{name} has nothing to learn from: the tokenizer finds no token in the texts.")
    batches = shuffled_batches([len(window) for _, window in rows], schedule.batch_size)

    def loss_of(network: Any) -> Any:
        windows, targets = [], []
        for start, window in (rows[row] for row in next(batches)):
            places = range(start, len(window) - len(splitter.after))
            hidden = set(random.sample(places, max(1, round(_MASKED_SHARE * len(places)))))
            windows.append([model.mask if at in hidden else token for at, token in enumerate(window)])
            targets += [token for at, token in enumerate(window) if at in hidden or token == model.mask]
        inputs = encoder.inputs(windows, network.device)
        logits = blank_logits(network, inputs, inputs.ids == model.mask)
        return torch.nn.functional.cross_entropy(logits, inputs.ids.new_tensor(targets))

    return encoder.fine_tune(loss_of, schedule, f"Fitting {name}")
