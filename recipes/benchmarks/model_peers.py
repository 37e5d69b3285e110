"""What a user would write with transformers alone: loops over padded batches of 32, in the rows' order."""

from collections.abc import Callable
from typing import Any

import torch
import transformers

BATCH = 32
Peer = Callable[[list[str]], Any]


def loaded(head: Any, name: Any, device: str) -> Any:
    """In the precision that we take on that device."""
    return head.from_pretrained(name, dtype=torch.float32 if device == "cpu" else torch.float16).to(device)


def one_pass(name: str, head: Any, device: str = "cpu") -> Peer:
    """Reading one number waits for a GPU."""
    return _loop(name, head, device, lambda model, inputs: model(**inputs)[0][0, 0, 0].item())


def writer(name: str, device: str = "cpu") -> Peer:
    """Writes 30 tokens after the last 30 of each text."""

    def write(model: Any, inputs: Any) -> None:
        model.generate(
            **{name: ids[:, -30:] for name, ids in inputs.items()}, do_sample=True, max_new_tokens=30
        )

    return _loop(name, transformers.AutoModelForCausalLM, device, write)


def _loop(name: str, head: Any, device: str, run: Callable[[Any, Any], Any]) -> Peer:
    model, tokenizer = loaded(head, name, device), transformers.AutoTokenizer.from_pretrained(name)
    if tokenizer.pad_token is None:
        tokenizer.pad_token, tokenizer.padding_side = tokenizer.eos_token, "left"

    @torch.inference_mode()
    def loop(texts: list[str]) -> list[str]:
        for at in range(0, len(texts), BATCH):
            batch = texts[at : at + BATCH]
            inputs = tokenizer(batch, padding=True, truncation=True, max_length=512, return_tensors="pt")
            run(model, inputs.to(device))
        return texts

    return loop
