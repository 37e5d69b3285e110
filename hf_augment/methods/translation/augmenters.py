"""`BackTranslation` and `DeepBT`."""

import functools
import itertools
import logging
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.batch import Batch
from hf_augment.core.keys import below, item_keys
from hf_augment.methods.translation import route
from hf_augment.methods.translation.round_trip import paraphrases, tally_of
from hf_augment.methods.translation.segments import Sentence, segment
from hf_augment.models.cache import per_process
from hf_augment.models.placement import check_device
from hf_augment.models.translation.protocol import BACKENDS, Decoding

logger = logging.getLogger(__name__)

_PIVOT = re.compile(r"[a-z]{2,3}(?:_[A-Z][a-z]{3})?")
_SINGLE_ROWS_BEFORE_HINT = 20


class _RoundTrip(Augmenter):
    """All that the two public classes do. They set `pivots` before they call `__init__`."""

    pivots: Sequence[str]
    remembers = True

    def __init__(
        self,
        *,
        translator: Any = None,
        num_beams: int = 4,
        batch_size: int | None = None,
        backend: str = "auto",
        device: Any = None,
        **common: Any,
    ) -> None:
        super().__init__(**common)
        self.pivots = _pivots(self.pivots, self.language)
        route.check_translator(translator, self._languages)
        self.translator = dict(translator) if isinstance(translator, dict) else translator
        self.num_beams = check.whole("num_beams", num_beams, least=1)
        self.batch_size = check.optional(check.whole, "batch_size", batch_size, 1)
        self.backend = check.one_of("backend", backend, BACKENDS)
        self.device = check_device(device)
        if backend == "ctranslate2" and self.device not in (None, "cpu"):
            raise ValueError(f'backend="ctranslate2" runs on the CPU. Leave it out to use {self.device}.')

    def rewrite(self, batch: Batch) -> list[str]:
        texts = list(batch.texts)
        protected = self.protection.verbatim_spans(batch.texts)
        rows = [segment(text, spans, self.language) for text, spans in zip(texts, protected, strict=True)]
        owners = [row for row, parts in enumerate(rows) for part in parts if isinstance(part, Sentence)]
        sentences = [part for parts in rows for part in parts if isinstance(part, Sentence)]
        if not sentences:
            return texts
        if route.uses_models(self.translator):
            _hint_at_batching(len(texts))
        found = paraphrases(sentences, self._route, self.protection)
        options = [found[sentence] or [sentence.original] for sentence in sentences]
        keys = item_keys(np.array(owners, np.int64), batch.keys)
        picks = below(keys, 0, np.array([len(several) for several in options], np.int64))
        chosen = (several[pick] for several, pick in zip(options, picks.tolist(), strict=True))
        return ["".join(part if isinstance(part, str) else next(chosen) for part in parts) for parts in rows]

    def external_state(self) -> Any:
        return route.model_identities(self.translator)

    def provenance(self) -> dict[str, Any]:
        """The model of each hop, the bridges, and the share of sentences rejected so far in this process."""
        tally = tally_of(self._route, self.protection)
        return {
            "route": [translator.describe() for translator in self._route.translators],
            "bridged_through_english": [f"{source} to {target}" for source, target in self._route.bridged],
            "sentences_seen": tally.sentences,
            "share_rejected": tally.share_rejected,
        }

    @property
    def _languages(self) -> list[str]:
        return [self.language, *self.pivots, self.language]

    @functools.cached_property
    def _route(self) -> route.Route:
        decoding = Decoding(self.num_beams, self.batch_size, self.backend, self.device)
        return route.resolve(self._languages, self.translator, decoding)


class DeepBT(_RoundTrip):
    """Deep back-translation: translate through a chain of languages and back to the first.

    It rewords whole sentences, more freely the longer the chain. It hurts where the label hangs on exact
    wording, as with slang, jargon and irony, and each further pivot lets the meaning drift further.

    From Ferreira and Costa (2020), "DeepBT and NLP Data Augmentation Techniques: A New Proposal and a
    Comprehensive Study". The paper calls Google Translate on whole texts and keeps its one answer. This runs
    local models sentence by sentence, draws from the n best round trips, and keeps the original sentence
    when none of them has its protected spans, its negations and about its length.

    Args:
        pivots: The languages to pass through, in order, as ISO 639 codes.
        translator: By default a MarianMT model from the Hub for each hop. Else a T5, M2M100 or NLLB model
            (a Hub name, a folder, or loaded), a function ``(texts, source, target)``, or a mapping from
            ``(source, target)`` to any of these or to a Marian model.
        num_beams: The beam width, and so the most wordings that copies of a sentence can have.
        batch_size: The most sentences that a model is given at once: 32, or 256 on an accelerator.
        backend: ``"ctranslate2"`` (int8, on the CPU), ``"transformers"``, or ``"auto"`` to go by the device.
        device: By default the one that accelerate picks.

    >>> def translate(texts, source, target):
    ...     return [text.replace("film", "movie") if target == "en" else text for text in texts]
    >>> DeepBT(pivots=["ru", "de"], translator=translate)("A fine film.<br />Not to be missed!")
    'A fine movie.<br />Not to be missed!'
    """

    def __init__(self, pivots: Sequence[str] = ("ru", "de"), **settings: Any) -> None:
        self.pivots = pivots
        super().__init__(**settings)


class BackTranslation(_RoundTrip):
    """Translate into one other language and back. It takes `DeepBT`'s keywords, with one ``pivot``.

    It stays closer to the original than `DeepBT`, and hurts in the same places: slang, jargon and irony.
    The round trip as augmentation is from Yu et al. (2018), "QANet"; the departures are `DeepBT`'s.

    >>> def translate(texts, source, target):
    ...     return [text.replace("quick", "fast") if target == "en" else text for text in texts]
    >>> BackTranslation("de", translator=translate)("Thanks for the quick reply, @sam!")
    'Thanks for the fast reply, @sam!'
    """

    def __init__(self, pivot: str = "de", **settings: Any) -> None:
        if not isinstance(pivot, str):
            raise ValueError(
                "BackTranslation takes one language, as pivot=. For a chain use DeepBT(pivots=)."
            )
        self.pivot, self.pivots = pivot, [pivot]
        super().__init__(**settings)


def _pivots(pivots: Any, language: str) -> tuple[str, ...]:
    if isinstance(pivots, str) or not isinstance(pivots, Sequence) or not pivots:
        raise ValueError(f"pivots= takes a list of languages, such as ['ru', 'de'], not {pivots!r}.")
    for pivot in pivots:
        if not (isinstance(pivot, str) and _PIVOT.fullmatch(pivot)):
            raise ValueError(f"A pivot is an ISO 639 code such as 'de', or NLLB's 'deu_Latn', not {pivot!r}.")
    for source, target in itertools.pairwise([language, *pivots, language]):
        if source == target:
            raise ValueError(
                f"The pivots {list(pivots)} would translate {source} to {target}, as language={language!r}. "
                "Choose other pivots."
            )
    return tuple(pivots)


def _hint_at_batching(rows: int) -> None:
    """Once, after a long run of single rows: ``augment`` retries the odd row by itself too."""
    calls: Counter[str] = per_process("single rows", Counter)
    calls["in a row"] = calls["in a row"] + 1 if rows == 1 else 0
    if calls["in a row"] == _SINGLE_ROWS_BEFORE_HINT and not calls["hints"]:
        calls["hints"] += 1
        logger.warning(
            "Translating one row at a time is slow. Pass batched=True to map, or pass a list of texts."
        )
