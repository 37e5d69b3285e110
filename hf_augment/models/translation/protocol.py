"""What back-translation asks of a translator, and the adapter for users' own functions."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from hf_augment.models.batching import run_in_batches

# (texts, source language, target language) -> for each text a translation, or several with the best first.
TranslateFunction = Callable[[list[str], str, str], Sequence[str | Sequence[str]]]
BACKENDS = ("auto", "ctranslate2", "transformers")

USUAL_BATCH, BATCH_ON_ACCELERATOR = 32, 256


@dataclass(frozen=True)
class Decoding:
    """How models are run."""

    num_beams: int = 4
    batch_size: int | None = None
    backend: str = "auto"
    device: Any = None


class Translator(Protocol):
    """One direction of one model."""

    @property
    def key(self) -> Hashable:
        """Equal for translators that give equal translations."""

    def translate(self, texts: Sequence[str]) -> list[list[str]]:
        """Hypotheses for each text, best first; none for a text that cannot be translated whole."""

    def describe(self) -> dict[str, Any]:
        """Facts for a dataset card."""


class FunctionTranslator:
    """Calls a user's function on batches of sentences."""

    def __init__(self, function: TranslateFunction, source: str, target: str, batch_size: int | None) -> None:
        self.function, self.source, self.target, self.batch_size = function, source, target, batch_size
        self.name = getattr(function, "__name__", type(function).__name__)
        self.key: Hashable = (_SameObject(function), source, target)

    def translate(self, texts: Sequence[str]) -> list[list[str]]:
        return run_in_batches(self._call, texts, self.batch_size or USUAL_BATCH)

    def describe(self) -> dict[str, Any]:
        return {"source": self.source, "target": self.target, "model": self.name, "backend": "function"}

    def _call(self, texts: list[str]) -> list[list[str]]:
        answers = self.function(list(texts), self.source, self.target)
        if isinstance(answers, (list, tuple)) and len(answers) == len(texts):
            hypotheses = [list(one) if isinstance(one, (list, tuple)) else [one] for one in answers]
            if all(isinstance(text, str) for several in hypotheses for text in several):
                return [[text.strip() for text in several] for several in hypotheses]
        raise TypeError(
            f"The translator {self.name} was given {len(texts)} texts and returned {answers!r:.200}. "
            "It must return a list with a string, or a list of strings, for each text."
        )


class _SameObject:
    """A key for an object that may be unhashable. It keeps the object alive, so the id is not reused."""

    def __init__(self, target: object) -> None:
        self.target = target

    def __hash__(self) -> int:
        return id(self.target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameObject) and other.target is self.target
