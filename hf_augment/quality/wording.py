"""How well a new text reads, and how near it stays to its source."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from hf_augment.models.causal_lm import DEFAULT_LM, CausalLM
from hf_augment.models.embedder import ENGLISH_EMBEDDER, Embedder
from hf_augment.models.identity import ModelSource, files_identity
from hf_augment.models.memo import remembered
from hf_augment.models.placement import check_device
from hf_augment.quality.base import Measure
from hf_augment.quality.candidates import Candidates
from hf_augment.quality.checkers import Checker, Harper
from hf_augment.text.kernel import Floats

# Bounds the vectors that are held at once.
_ROWS_AT_ONCE = 10_000


class Fluency(Measure):
    """A language model's perplexity; lower reads better. The overall figure is the geometric mean.

    Args:
        model: A causal language model. GPT-2 knows English alone.
    """

    key = "perplexity"
    is_lower_better = True

    def __init__(self, model: ModelSource = DEFAULT_LM, *, device: Any = None) -> None:
        super().__init__()
        self.model = model
        self._lm = CausalLM(model, check_device(device))

    def score(self, candidates: Candidates) -> Floats:
        return np.array(self._lm.perplexities(candidates.texts))

    def overall(self, candidates: Candidates, scores: Floats) -> float:
        return math.exp(super().overall(candidates, np.log(scores)))

    def provenance(self) -> dict[str, Any]:
        return self._lm.describe()

    def external_state(self) -> Any:
        return files_identity(self.model)


class Grammaticality(Measure):
    """The number of errors that a checker finds in each row.

    Args:
        checker: By default ``Harper()``, for English. Or ``LanguageTool()``, or your own ``Checker``.
    """

    key = "grammar_errors"
    is_lower_better, offset = True, 1.0

    def __init__(self, checker: Checker | None = None) -> None:
        super().__init__()
        if checker is not None and (isinstance(checker, type) or not hasattr(checker, "count_errors")):
            raise TypeError(f"checker= takes an object with count_errors(texts), not {checker!r:.80}.")
        self.checker = Harper() if checker is None else checker
        self._memo_key = object()

    def score(self, candidates: Candidates) -> Floats:
        counts = iter(
            remembered(
                self._memo_key, [text for row in candidates.rows for text in row], self.checker.count_errors
            )
        )
        return np.array([sum(next(counts) for _ in row) for row in candidates.rows], float)


class Similarity(Measure):
    """The cosine between the sentence embeddings of a row and its source.

    Args:
        model: A sentence encoder's name or folder, a loaded model, or a function from texts to vectors.
    """

    key = "similarity"
    is_relative = True

    def __init__(self, model: ModelSource = ENGLISH_EMBEDDER, *, device: Any = None) -> None:
        super().__init__()
        self.model = model
        self._embedder = Embedder(model, check_device(device))

    def score(self, candidates: Candidates) -> Floats:
        texts, sources = candidates.texts, candidates.unedited().texts
        cosines: list[float] = []
        for start in range(0, len(texts), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            new, old = np.split(self._embedder.embed(texts[block] + sources[block]), 2)
            cosines += (new * old).sum(1).clip(-1, 1).tolist()
        return np.array(cosines)

    def impact(self, new: Floats, old: Floats) -> Floats:
        return new.clip(0)

    def provenance(self) -> dict[str, Any]:
        return self._embedder.describe()

    def external_state(self) -> Any:
        return files_identity(self.model)
