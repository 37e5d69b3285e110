"""What a method asks of a model that writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol


class Prompt(NamedTuple):
    """``shared`` and ``own`` together are a text to continue, to the end of its line.

    A model that answers rather than continues is given ``instruction``. Equal ``shared`` are read once.
    """

    shared: str
    own: str
    instruction: str


class Sampling(NamedTuple):
    temperature: float
    top_k: int
    max_tokens: int


class Writer(Protocol):
    def write(self, prompts: Sequence[Prompt], keys: Sequence[int], sampling: Sampling) -> list[str | None]:
        """A text for each prompt, drawn by its key, or None where it had not ended in time."""

    def describe(self) -> dict[str, Any]:
        """Facts for a dataset card."""
