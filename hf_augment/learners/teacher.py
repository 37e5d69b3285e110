"""A classifier for few rows, which labels new texts: embeddings, n-grams and the classes' names."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hf_augment.learners.base import Learner, Lesson, Predictor
from hf_augment.learners.judge import Examples, Judge, best_blend, gram_hashes, within_limit
from hf_augment.learners.task import CLASSIFICATION
from hf_augment.models.embedder import MULTILINGUAL_EMBEDDER, Embedder
from hf_augment.models.identity import ModelSource, files_identity
from hf_augment.models.placement import check_device
from hf_augment.text.kernel import Floats, Ints
from hf_augment.text.plain import words_of

ENGLISH_TEACHER = "intfloat/e5-small-v2"
# Turns scores, which lie about 1 apart for a clear row, into probabilities.
_SHARPNESS = 8


def default_teacher(language: str) -> str:
    return ENGLISH_TEACHER if language == "en" else MULTILINGUAL_EMBEDDER


class Teacher(Learner):
    """Ridge regression on sentence embeddings, helped by n-grams and by what the classes' names mean.

    Cross-validation on the training rows decides how far each helps. It is the teacher of ``PoolRetriever``,
    ``LMGenerator`` and ``AutoAugmenter``.

    Args:
        model: A sentence encoder's name or folder, a loaded model, or a function from texts to vectors.
        descriptions: Words for each label, in place of a string label itself.
    """

    def __init__(
        self,
        model: ModelSource = ENGLISH_TEACHER,
        *,
        descriptions: Mapping[Any, str] | None = None,
        device: Any = None,
    ) -> None:
        self.model, self.descriptions, self.device = (
            model,
            check_descriptions(descriptions),
            check_device(device),
        )
        Embedder(model)

    def fit(self, lesson: Lesson) -> Predictor:
        from scipy.special import softmax

        if lesson.task.kind != CLASSIFICATION or len(lesson.rows[0]) > 1:
            raise ValueError(
                f"{self.name} classifies single texts. Use Embeddings() for pairs, scores or lists."
            )
        known = dict(zip(lesson.rows, lesson.task.decide(lesson.targets), strict=True))
        texts, classes = [text for (text,) in known], np.array(list(known.values()))
        names = [label if isinstance(label, str) else None for label in lesson.task.classes]
        topics, kept = topics_of(lesson.task.classes, names, self.descriptions), within_limit(classes)
        examples = self.examples([texts[at] for at in kept], classes[kept], topics)
        judge = Judge.fit(examples, best_blend(examples))
        return lambda rows: softmax(_SHARPNESS * self.scores(judge, [text for (text,) in rows]), axis=1)

    def examples(self, texts: Sequence[str], classes: Ints, topics: Sequence[str | None]) -> Examples:
        vectors = self.embedder.embed(texts)
        unnamed = np.zeros((len(topics), vectors.shape[1]), np.float32)
        return Examples(
            texts,
            vectors,
            classes,
            unnamed if None in topics else self.embedder.embed(list(map(str, topics))),
            gram_hashes(texts),
        )

    def scores(self, judge: Judge, texts: Sequence[str]) -> Floats:
        return judge.scores(gram_hashes(texts), self.embedder.embed(texts)) if texts else judge.directions[:0]

    def provenance(self) -> dict[str, Any]:
        return self.embedder.describe()

    def external_state(self) -> Any:
        return files_identity(self.model)

    @functools.cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.model, self.device)


def check_descriptions(descriptions: Any) -> dict[Any, str]:
    is_mapping = isinstance(descriptions, Mapping | None)
    if not is_mapping or not all(
        isinstance(each, str) and each.strip() for each in (descriptions or {}).values()
    ):
        raise ValueError(f"descriptions= maps labels to a few words on each, not {descriptions!r:.80}.")
    return dict(descriptions or {})


def topics_of(
    labels: Sequence[Any],
    names: Sequence[str | None],
    descriptions: Mapping[Any, str],
    absent: Sequence[str] = (),
) -> list[str | None]:
    """For each class its description, else its name if that has a word in it, as "LABEL_0" has not."""
    given = {str(label): text for label, text in descriptions.items()}
    if unknown := given.keys() - {*map(str, labels), *names, *absent}:
        raise ValueError(f"descriptions= has {min(unknown)!r}, which is not a label of these rows.")
    # A class named "1" need not have the label 1, so all the keys are read one way where they can be.
    are_names, are_labels = given.keys() <= {*names, *absent}, given.keys() <= set(map(str, labels))
    are_labels &= not (are_names and all(isinstance(key, str) for key in descriptions))
    topics = []
    for label, name in zip(labels, names, strict=True):
        spaced = (name or "").replace("_", " ")
        words = {word for word in words_of(spaced.lower()) if not word.isdecimal()} - {"label", "class"}
        by_name, by_label = given.get(name or ""), given.get(str(label))
        described = by_label if are_labels else by_name if are_names else by_name or by_label
        topics.append(described or (spaced if words else None))
    if given and None in topics:
        raise ValueError(
            f"descriptions= says nothing of the label {labels[topics.index(None)]!r}. Describe each."
        )
    return topics
