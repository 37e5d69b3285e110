"""The usual measure under each key, for a language."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hf_augment import quality
from hf_augment.core import settings as check
from hf_augment.learners import Embeddings
from hf_augment.models.embedder import default_embedder

if TYPE_CHECKING:
    from hf_augment.quality.base import Measure

KEYS = {
    "alignment": "LabelAlignment",
    "perplexity": "Fluency",
    "grammar_errors": "Grammaticality",
    "similarity": "Similarity",
    "dist2": "Dist2",
    "novelty": "Novelty",
    "unchanged": "Unchanged",
    "training_copies": "TrainingCopies",
}
ENGLISH_ONLY = ("perplexity", "grammar_errors")


@dataclass(frozen=True)
class FormerMeasure:
    """Stands for a measure whose scores were saved, and which was not."""

    key: str


def refuse_if_foreign(key: str, language: str) -> None:
    if key in ENGLISH_ONLY and language != "en":
        raise ValueError(
            f"The default {KEYS[key]} knows English alone, not {language!r}. "
            f"Put a {KEYS[key]}(...) that knows it in measures=."
        )


def default_measure(key: str, language: str) -> Measure:
    encoder = default_embedder(language)
    models: Mapping[str, list[Any]] = {"alignment": [Embeddings(encoder)], "similarity": [encoder]}
    measure: Measure = getattr(quality, KEYS[key])(*models.get(key, []))
    return measure


def keys_of(measures: Any, language: str) -> list[str]:
    """Checks a ``measures=`` setting: one or several, each a measure or the key of a default one."""
    keys: dict[str, Any] = {}
    for each in _listed(measures):
        if isinstance(each, str):
            refuse_if_foreign(check.one_of("measures", each, KEYS), language)
        elif type(each) is not FormerMeasure and not isinstance(each, quality.Measure):
            raise TypeError(f"measures= takes measures such as Fluency(), or their keys, not {each!r:.80}.")
        if keys.setdefault(key := _key(each), each) is not each:
            raise ValueError(f"measures= has two measures of {key}.")
    return list(keys)


def by_key(measures: Any, language: str) -> dict[str, Measure]:
    keys_of(measures, language)
    if former := [each.key for each in _listed(measures) if isinstance(each, FormerMeasure)]:
        raise ValueError(
            f"The measure of {former[0]} was not saved. To fit again, call with_settings(measures=...)."
        )
    return {
        _key(each): default_measure(each, language) if isinstance(each, str) else each
        for each in _listed(measures)
    }


def without_objects(measures: Any) -> list[str | FormerMeasure]:
    return [each if isinstance(each, str) else FormerMeasure(each.key) for each in _listed(measures)]


def _key(measure: str | Measure | FormerMeasure) -> str:
    return measure if isinstance(measure, str) else measure.key


def _listed(measures: Any) -> Sequence[Any]:
    return measures if isinstance(measures, Sequence) and not isinstance(measures, str) else [measures]
