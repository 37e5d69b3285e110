"""Fills blanks in texts with words, all of a text's blanks in one forward pass."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hf_augment.models.encoder import MASKED_LM, Encoder, Inputs
from hf_augment.models.identity import ModelSource
from hf_augment.models.pieces import Pieces

# The (start, end) of the characters to hide. An empty span asks for a word to insert.
Blank = tuple[int, int]
# From the numbers of some blanks, counted through all texts, and their logits, to a token for each.
Choose = Callable[[NDArray[np.int64], NDArray[np.float32]], NDArray[np.int64]]

# Wider context costs more, and seldom decides a word.
_WINDOW = 128
# In these, nothing after ``attention.output`` of the last layer mixes positions.
_LAID_OUT_AS_BERT = ("bert", "roberta", "xlm-roberta", "camembert")


class MaskedLM(Protocol):
    @property
    def key(self) -> Hashable:
        """Equal for models that have the same ``words``."""

    def words(self) -> dict[int, str]:
        """The tokens that begin a word, and their spellings."""

    def fill(self, texts: Sequence[str], blanks: Sequence[Sequence[Blank]], choose: Choose) -> list[int]:
        """What ``choose`` picks for each blank. A text's blanks are in order and do not overlap."""

    def describe(self) -> dict[str, Any]:
        """Facts for a dataset card."""


class EncoderMaskedLM:
    """A transformers masked language model."""

    def __init__(self, model: ModelSource, device: str | None = None) -> None:
        self._encoder = Encoder(model, device, MASKED_LM)

    @property
    def key(self) -> Hashable:
        return self._encoder.checkpoint.identity

    def words(self) -> dict[int, str]:
        size = self._encoder.checkpoint.config.vocab_size
        return {token: word for token, word in self._encoder.splitter.word_starts.items() if token < size}

    def describe(self) -> dict[str, Any]:
        return self._encoder.describe()

    def fill(self, texts: Sequence[str], blanks: Sequence[Sequence[Blank]], choose: Choose) -> list[int]:
        mask = self._encoder.splitter.mask
        if mask is None:
            raise ValueError(f"The tokenizer of {self._encoder.checkpoint.label} has no mask token.")
        windows = self.windows(texts, blanks, mask)
        firsts = [0, *accumulate(window.count(mask) for window in windows)]

        def read(model: Any, inputs: Inputs) -> list[NDArray[np.int64]]:
            numbers = [np.arange(firsts[number], firsts[number + 1]) for number in inputs.numbers]
            chosen = choose(np.concatenate(numbers), _logits(model, inputs, inputs.ids == mask))
            return np.split(chosen, np.cumsum([len(several) for several in numbers[:-1]], dtype=np.int64))

        return [token for chosen in self._encoder.run(read, windows) for token in chosen.tolist()]

    def windows(self, texts: Sequence[str], blanks: Sequence[Sequence[Blank]], mask: int) -> list[list[int]]:
        """What the model reads: the windows that have a blank, with one mask token for each."""
        splitter, size = self._encoder.splitter, min(self._encoder.window, _WINDOW)
        return [
            window
            for text, spans in zip(texts, blanks, strict=True)
            if spans
            for window in splitter.windows(_masked(splitter.split(text), spans, mask), size)
            if mask in window
        ]


def _masked(pieces: Pieces, blanks: Sequence[Blank], mask: int) -> list[int]:
    starts, ends = np.array(blanks).T
    firsts, afters = np.searchsorted(pieces.ends, starts, "right"), np.searchsorted(pieces.starts, ends)
    ids: list[int] = []
    done = 0
    for first, after in zip([*firsts.tolist(), len(pieces.ids)], [*afters.tolist(), 0], strict=True):
        # A Unigram vocabulary can spell the mask token out of a text's own characters.
        ids += [token for token in pieces.ids[done:first] if token != mask]
        ids.append(mask)
        done = max(done, first, after)
    return ids[:-1]


def _logits(model: Any, inputs: Inputs, is_blank: Any) -> NDArray[np.float32]:
    """A row for each blank. The other positions are dropped as early as the architecture allows."""

    def narrow_arguments(module: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(states[is_blank][None] for states in arguments)

    def narrow_output(module: Any, arguments: Any, output: Any) -> None:
        output.last_hidden_state = output.last_hidden_state[is_blank][None]

    # An adapter's wrapper has a base_model too, which is the whole masked LM.
    body = next(part for part in model.modules() if type(part).__name__.endswith(MASKED_LM.class_endings))
    if model.config.model_type in _LAID_OUT_AS_BERT and not model.config.chunk_size_feed_forward:
        hook = body.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(narrow_arguments)
    else:
        hook = body.base_model.register_forward_hook(narrow_output)
    with hook:
        output = model(input_ids=inputs.ids, attention_mask=inputs.attention_mask, return_dict=True)
    logits: NDArray[np.float32] = output[0][0].float().cpu().numpy()
    return logits
