"""A classifier for few rows, which labels new texts: embeddings, n-grams and the classes' names."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hf_augment.learners.base import Learner, Lesson, Predictor
from hf_augment.learners.task import CLASSIFICATION
from hf_augment.models.embedder import MULTILINGUAL_EMBEDDER, Embedder, Vectors, unit_length
from hf_augment.models.identity import ModelSource, files_identity
from hf_augment.models.placement import check_device
from hf_augment.text.hashing import hash_texts, occurrences
from hf_augment.text.kernel import Floats, Ints
from hf_augment.text.plain import WORD
from hf_augment.text.texts import Texts

ENGLISH_TEACHER = "intfloat/e5-small-v2"
MOST_ROWS = 2000

_RIDGE = 0.5
FOLDS = 5
# On few rows cross-validation is noisy, so another blend must lead the usual by this over the rows' root.
_CLEAR_LEAD = 0.2
# Turns scores, which lie about 1 apart for a clear row, into probabilities.
_SHARPNESS = 8


def default_teacher(language: str) -> str:
    return ENGLISH_TEACHER if language == "en" else MULTILINGUAL_EMBEDDER


class Examples(NamedTuple):
    """Labelled texts with their embeddings, and each class's name's, which are zeros if they mean nothing."""

    texts: Sequence[str]
    vectors: Vectors
    classes: Ints
    names: Vectors

    def take(self, rows: Ints) -> Examples:
        return Examples([self.texts[row] for row in rows], self.vectors[rows], self.classes[rows], self.names)

    def folds(self, count: int) -> list[tuple[Ints, Ints]]:
        """The rows to learn from and the rows to ask about. Each class is dealt out evenly."""
        dealt = np.argsort(np.argsort(self.classes, kind="stable")) % count
        folds = [(np.flatnonzero(dealt != fold), np.flatnonzero(dealt == fold)) for fold in range(count)]
        return [fold for fold in folds if all(map(len, fold))]


class Blend(NamedTuple):
    uses_grams: bool = True
    trust_in_names: int = 1


@dataclass(frozen=True)
class Judge:
    """A fitted teacher: a linear model on a text's centred embedding, and on the hashes of its n-grams."""

    centre: Floats
    directions: Floats
    grams: Ints
    gram_weights: Floats

    @classmethod
    def fit(cls, examples: Examples, blend: Blend) -> Judge:
        """Ridge regression on what the names leave unexplained, solved in the dual."""
        texts, vectors, classes, names = examples
        grams = np.unique(_gram_hashes(texts)[1]) if blend.uses_grams else np.zeros(1, np.int64)
        centre, counts = vectors.mean(0, np.float64), _gram_matrix(texts, grams)
        centred, named = (
            unit_length(vectors - centre),
            blend.trust_in_names * unit_length(names - names.mean(0)),
        )
        # A rare class's rows weigh more, so that it is not outvoted.
        ridges = _RIDGE * np.bincount(classes)[classes] * len(set(classes.tolist())) / len(classes)
        kernel = centred @ centred.T + (counts @ counts.T).toarray() + np.diag(ridges)
        duals = np.linalg.solve(kernel, np.eye(len(names))[classes] - 1 / len(names) - centred @ named.T)
        return cls(centre, centred.T @ duals + named.T, grams, counts.T @ duals)

    def centred(self, vectors: Vectors) -> Floats:
        return unit_length(vectors - self.centre)

    def scores(self, texts: Sequence[str], vectors: Vectors) -> Floats:
        scores: Floats = self.centred(vectors) @ self.directions
        return scores + _gram_matrix(texts, self.grams) @ self.gram_weights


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
        )

    def scores(self, judge: Judge, texts: Sequence[str]) -> Floats:
        return judge.scores(texts, self.embedder.embed(texts)) if texts else judge.directions[:0]

    def provenance(self) -> dict[str, Any]:
        return self.embedder.describe()

    def external_state(self) -> Any:
        return files_identity(self.model)

    @functools.cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.model, self.device)


def within_limit(classes: Ints) -> Ints:
    """The rows to learn from. Every class keeps its first, and the largest lose their last."""
    return np.sort(np.argsort(occurrences(classes), kind="stable")[:MOST_ROWS])


def cross_validated(examples: Examples, blend: Blend) -> Floats:
    """Each row's scores from a judge that has not seen it."""
    scores = np.zeros((len(examples.classes), len(examples.names)))
    for learned, asked in examples.folds(FOLDS):
        scores[asked] = Judge.fit(examples.take(learned), blend).scores(*examples.take(asked)[:2])
    return scores


def best_blend(examples: Examples) -> Blend:
    wanted = np.eye(len(examples.names))[examples.classes] - 1 / len(examples.names)

    def merit(blend: Blend) -> float:
        # A cosine moves smoothly where accuracy on few rows jumps.
        scores = cross_validated(examples, blend)
        cosine = unit_length(scores.reshape(1, -1))[0] @ unit_length(wanted.reshape(1, -1))[0]
        return float(cosine + (blend == Blend()) * _CLEAR_LEAD / len(wanted) ** 0.5)

    trusts = (0, 1, 2) if examples.names.any() else (1,)
    return max((Blend(uses_grams, trust) for uses_grams in (True, False) for trust in trusts), key=merit)


def margins(scores: Floats) -> Floats:
    """Each class's lead over the best of the others.

    >>> margins(np.array([[3.0, 1.0, 0.0]]))
    array([[ 2., -2., -3.]])
    """
    second, first = np.sort(scores, 1)[:, -2:].T[:, :, None]
    leads: Floats = scores - np.where(scores == first, second, first)
    return leads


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
    topics = []
    for label, name in zip(labels, names, strict=True):
        spaced = (name or "").replace("_", " ")
        words = {word for word in WORD.findall(spaced.lower()) if not word.isdecimal()} - {"label", "class"}
        topics.append(given.get(name or "") or given.get(str(label)) or (spaced if words else None))
    if given and None in topics:
        raise ValueError(
            f"descriptions= says nothing of the label {labels[topics.index(None)]!r}. Describe each."
        )
    return topics


def _gram_hashes(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Each n-gram's row and hash. A text's opening counts twice: it often tells a question's kind."""
    rows = []
    for text in texts:
        words = WORD.findall(text.casefold())
        rows.append(
            [*words, *map(" ".join, pairwise(words)), *[f"^{' '.join(words[:size])}" for size in (1, 2)] * 2]
        )
    hashes = hash_texts(Texts.of(gram for row in rows for gram in row))
    return np.repeat(np.arange(len(rows)), list(map(len, rows))), hashes


def _gram_matrix(texts: Sequence[str], grams: Ints) -> Any:
    from scipy import sparse
    from sklearn.preprocessing import normalize

    rows, hashes = _gram_hashes(texts)
    columns = np.searchsorted(grams, hashes).clip(max=len(grams) - 1)
    known = grams[columns] == hashes
    counts = sparse.csr_matrix(
        (np.ones(known.sum()), (rows[known], columns[known])), (len(texts), len(grams))
    )
    return normalize(counts)
