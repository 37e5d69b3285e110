"""A text as an encoder's tokens, with their places in the text, and in windows that fit the model."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_SURROGATE = re.compile("[\ud800-\udfff]")


class Pieces(NamedTuple):
    """Token ``ids[i]`` stands for ``text[starts[i]:ends[i]]``."""

    ids: list[int]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]


class Splitter:
    """Works on a copy of a tokenizer, since each call of the original resets its truncation and padding."""

    def __init__(self, tokenizer: Any) -> None:
        if not tokenizer.is_fast:
            raise ValueError(
                f"{type(tokenizer).__name__} cannot say where its tokens lie in a text. "
                "Use a model that has a tokenizer.json."
            )
        backend = tokenizer.backend_tokenizer
        self._backend = type(backend).from_str(backend.to_str())
        self._backend.no_truncation()
        self._backend.no_padding()
        # A "[MASK]" or "</s>" in a user's text is text.
        self._backend.encode_special_tokens = True
        framed = self._backend.encode("a")
        own = [at for at, is_special in enumerate(framed.special_tokens_mask) if not is_special]
        # The special tokens that the model expects around a text.
        self.before: list[int] = framed.ids[: own[0]]
        self.after: list[int] = framed.ids[own[-1] + 1 :]
        self.mask: int | None = tokenizer.mask_token_id
        self.padding: int = tokenizer.pad_token_id or 0
        self.empty: list[int] = [*self.before, *self.after] or [self.padding]
        self.limit: int = tokenizer.model_max_length

    def split(self, text: str) -> Pieces:
        # One text at a time starts no threads, which a fork would lose.
        encoded = self._backend.encode(_SURROGATE.sub("\ufffd", text), add_special_tokens=False)
        starts, ends = np.array(encoded.offsets, np.int64).reshape(-1, 2).T
        return Pieces(encoded.ids, starts, ends)

    def windows(self, ids: Sequence[int], size: int) -> list[list[int]]:
        """All of ``ids`` in the fewest runs of about equal length, each framed and at most ``size`` long."""
        count = -(-len(ids) // (size - len(self.before) - len(self.after)))
        cuts = [len(ids) * part // count for part in range(count + 1)] if count else []
        return [[*self.before, *ids[start:end], *self.after] for start, end in pairwise(cuts)]

    @functools.cached_property
    def word_starts(self) -> dict[int, str]:
        """The spelling of each token that begins a word, as opposed to one that continues it."""
        decode, specials = self._backend.decoder.decode, self._backend.get_added_tokens_decoder()
        found = {}
        for token, number in self._backend.get_vocab().items():
            spelled = decode(["a", token])
            if spelled.startswith("a ") and not (number in specials and specials[number].special):
                found[number] = spelled[2:]
        return dict(sorted(found.items()))
