"""Fills blanks in texts with words, all of a text's blanks in one forward pass."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from hf_augment.models.encoder import MASKED_LM, Encoder, Inputs
from hf_augment.models.identity import ModelSource
from hf_augment.models.memo import once_each
from hf_augment.models.pieces import Pieces, Splitter
from hf_augment.models.weights import Weights

# The (start, end) of the characters to hide. An empty span asks for a word to insert.
Blank = tuple[int, int]
# From the numbers of some blanks, counted through all texts, and their logits as a tensor, to tokens.
Choose = Callable[[NDArray[np.int64], Any], NDArray[np.int64]]

# Wider context costs more, and seldom decides a word.
_WINDOW = 128
_LONGEST_PREFIX = 16
# In logits for each unit of cosine.
_FULL_CLOSENESS = 20
# In these, nothing after ``attention.output`` of the last layer mixes positions.
_LAID_OUT_AS_BERT = ("bert", "roberta", "xlm-roberta", "camembert")
_NO_TOKEN = -1
# For each model, its mean embedding and every embedding's distance from that.
_CENTRES: WeakKeyDictionary[Any, tuple[Any, Any]] = WeakKeyDictionary()


class MaskedLM(Protocol):
    @property
    def key(self) -> Hashable:
        """Equal for models that have the same ``words``."""

    def words(self) -> dict[int, str]:
        """The tokens that begin a word, and their spellings."""

    def fill(
        self, texts: Sequence[str], blanks: Sequence[Sequence[Blank]], choose: Choose, prefixes: Sequence[str]
    ) -> list[int]:
        """What ``choose`` picks for each blank. A text's blanks are in order and do not overlap.

        Each text is read after its prefix, which may be empty.
        """

    def describe(self) -> dict[str, Any]:
        """Facts for a dataset card."""


class EncoderMaskedLM:
    """A transformers model. ``closeness``, from 0 to 1, favours tokens that are like the hidden one."""

    def __init__(
        self, model: ModelSource, closeness: float, device: str | None = None, tuning: Weights | None = None
    ) -> None:
        self._closeness = closeness * _FULL_CLOSENESS
        self.encoder = Encoder(model, device, MASKED_LM, tuning=tuning)

    @property
    def key(self) -> Hashable:
        return self.encoder.checkpoint.identity

    def words(self) -> dict[int, str]:
        size = self.encoder.checkpoint.config.vocab_size
        return {token: word for token, word in self.encoder.splitter.word_starts.items() if token < size}

    def describe(self) -> dict[str, Any]:
        return self.encoder.describe()

    @property
    def mask(self) -> int:
        if (mask := self.encoder.splitter.mask) is None:
            raise ValueError(f"The tokenizer of {self.encoder.checkpoint.label} has no mask token.")
        return mask

    def prefix(self, text: str) -> list[int]:
        splitter = self.encoder.splitter
        ids = [token for token in splitter.split(text).ids if token != splitter.mask][:_LONGEST_PREFIX]
        return ids and [*ids, *splitter.after]

    def windows(self, ids: list[int], prefix: list[int]) -> list[list[int]]:
        return _windows(self.encoder.splitter, ids, prefix, min(self.encoder.window, _WINDOW))

    def fill(
        self, texts: Sequence[str], blanks: Sequence[Sequence[Blank]], choose: Choose, prefixes: Sequence[str]
    ) -> list[int]:
        splitter, mask, size = self.encoder.splitter, self.mask, min(self.encoder.window, _WINDOW)
        masked = [
            (*_masked(splitter.split(text), spans, mask), prefix)
            for text, spans, prefix in zip(
                texts, blanks, once_each(prefixes, partial(map, self.prefix)), strict=True
            )
            if spans
        ]
        windows = [
            window
            for ids, _, prefix in masked
            for window in _windows(splitter, ids, prefix, size)
            if mask in window
        ]
        hidden = np.array([token for _, tokens, _ in masked for token in tokens], np.int64)
        firsts = [0, *accumulate(window.count(mask) for window in windows)]

        def read(model: Any, inputs: Inputs) -> list[NDArray[np.int64]]:
            by_window = [np.arange(firsts[number], firsts[number + 1]) for number in inputs.numbers]
            numbers = np.concatenate(by_window)
            logits = blank_logits(model, inputs, inputs.ids == mask)
            known = np.flatnonzero(hidden[numbers] != _NO_TOKEN)
            if self._closeness and len(known):
                logits[known] += self._closeness * _cosines(model, hidden[numbers[known]])
            return np.split(choose(numbers, logits), list(accumulate(map(len, by_window[:-1]))))

        return [token for chosen in self.encoder.run(read, windows) for token in chosen.tolist()]


def _windows(splitter: Splitter, ids: list[int], prefix: list[int], size: int) -> list[list[int]]:
    start = len(splitter.before)
    return [
        [*window[:start], *prefix, *window[start:]] for window in splitter.windows(ids, size - len(prefix))
    ]


def _masked(pieces: Pieces, blanks: Sequence[Blank], mask: int) -> tuple[list[int], list[int]]:
    """The tokens with one mask for each blank, and the token that each mask hides, if it hides just one."""
    starts, ends = (np.array(edges) for edges in zip(*blanks, strict=True))
    firsts, afters = np.searchsorted(pieces.ends, starts, "right"), np.searchsorted(pieces.starts, ends)
    # A Unigram vocabulary can spell the mask token out of a text's own characters.
    source = [_NO_TOKEN if token == mask else token for token in pieces.ids]
    ids, hidden, done = [], [], 0
    for first, after in zip(firsts.tolist(), afters.tolist(), strict=True):
        ids += [*source[done:first], mask]
        hidden.append(source[first] if after == first + 1 else _NO_TOKEN)
        done = max(done, first, after)
    return [token for token in ids + source[done:] if token != _NO_TOKEN], hidden


def _cosines(model: Any, tokens: NDArray[np.int64]) -> Any:
    """Between those tokens' embeddings and all, about their mean, with no copy of so large a table."""
    from hf_augment.models.cpu_linear import linear

    table = model.get_input_embeddings().weight
    if model not in _CENTRES:
        mean = table.mean(0)
        squares = table.norm(dim=1).float() ** 2 - 2 * (table @ mean).float() + (mean @ mean).float()
        _CENTRES[model] = mean, squares.clamp(min=1e-12).sqrt()
    mean, lengths = _CENTRES[model]
    own = table[tokens.tolist()] - mean
    products = (linear(own, table) - (own @ mean)[:, None]).float()
    return products.div_(lengths).div_(lengths[tokens.tolist(), None])


def blank_logits(model: Any, inputs: Inputs, is_blank: Any) -> Any:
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
    return output[0][0].float()
