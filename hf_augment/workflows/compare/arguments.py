"""``compare``, and the checks of its arguments."""

from __future__ import annotations

import functools
import numbers
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import Layout
from hf_augment.core.vectors import VectorAugmenter
from hf_augment.learners import Embeddings, FineTuned, Learner, Tfidf
from hf_augment.workflows.augment import MOST_COPIES
from hf_augment.workflows.compare.data import Size, StudyData
from hf_augment.workflows.compare.metrics import Metric, implied_task
from hf_augment.workflows.compare.result import CONTROL, FROZEN, NAIVE, Comparison
from hf_augment.workflows.compare.runs import Runner
from hf_augment.workflows.compare.store import Store
from hf_augment.workflows.compare.study import Study
from hf_augment.workflows.prepare import checked, language_of, shared_layout, training_split
from hf_augment.workflows.recipe import code_of


def compare(
    data: Any,
    augmenters: Augmenter | Sequence[Augmenter] | Mapping[str, Augmenter],
    *,
    learner: Any = None,
    n: float | Sequence[float] = 4,
    per_class: int | Sequence[int] | None = None,
    train_size: float | Sequence[float] | None = None,
    seeds: int | Sequence[int] = 5,
    metric: Any = None,
    task: str | None = None,
    column: str | Sequence[str] | None = None,
    label_column: str | None = None,
    frozen: Any = True,
    store: bool | str | os.PathLike[str] = True,
) -> Comparison:
    """Does augmenting help? Each method is set against the original rows, trained on for just as long.

    Args:
        data: A ``Dataset``, of which a fifth is held out, or a ``DatasetDict``, which is scored on its
            validation split, else on its test split. Copies that it has already are ignored.
        augmenters: One, a list, or a mapping from name to augmenter. One that learns and is not fitted is
            fitted on each run's training sample.
        learner: An encoder's name, or one of ``hf_augment.learners``. By default BERT-tiny, or TF-IDF if the
            augmenters' language is not English. With NES it is ``Embeddings``, on NES's encoder.
        n: Copies of each row. A list sweeps over them.
        per_class: Train on samples with this many rows of each class. A list sweeps over them.
        train_size: The same, as a share of all training rows or as their number.
        seeds: How many, or which. Each draws its own sample, copies and initial weights.
        metric: ``macro_f1`` (the default) or ``accuracy``; for scores, ``mse`` (the default) or ``cosine``.
            Or an ``evaluate`` module, or a function of ``references`` and ``predictions``.
        task: ``classification``, ``multi-label`` or ``regression``, where the labels do not tell.
        column: The text column or columns, for all the augmenters.
        label_column: The label column, for all the augmenters.
        frozen: The sentence encoder to show for reference, or False for none.
        store: The folder for finished runs, or False to keep none. By default in Hugging Face's cache.
    """
    given = _named(augmenters)
    columns = {name: value for name, value in [("column", column), ("label_column", label_column)] if value}
    methods = {
        name: augmenter.with_settings(**columns) if columns else augmenter
        for name, augmenter in given.items()
    }
    first = next(iter(methods.values()))
    language = language_of(first, training_split(data))
    learner = _learner(_suited_to_vectors(learner, list(methods.values())), language)
    copies = _several("n", n, _copy_count)
    if learner.callback_share is not None and len(copies) > 1:
        raise ValueError(
            "n= has no effect through the callback, so it cannot be swept. Vary callback_share=."
        )
    sizes = _sizes(per_class, train_size)
    seeds = _several("seeds", range(check.whole("seeds", seeds, 1)) if np.isscalar(seeds) else seeds, _seed)

    study_data = StudyData.of(data, _layout(data, methods), first, task or implied_task(metric))
    notes = [*study_data.notes, *(note for size in sizes for note in study_data.check_size(size))]
    sizes = study_data.distinct(sizes)
    for name, augmenter in methods.items():
        study_data.refuse_if_informed(name, augmenter, data)
        if len(augmenter.rows_seen()) and sizes != [Size()]:
            notes.append(f"{name} came fitted, so it may know training rows that are not in a run's sample.")
    scorer = Metric(metric, study_data.task, study_data.task.targets(study_data.test.labels))
    study = Study(
        study_data, Runner(study_data, scorer, Store(store)), scorer, learner, methods, seeds, notes
    )
    study.add_frozen(frozen, language)
    return study.run(sizes, copies, given, language)


def _named(augmenters: Any) -> dict[str, Augmenter]:
    if isinstance(augmenters, Mapping):
        named = {str(name): checked(augmenter) for name, augmenter in augmenters.items()}
    else:
        listed = list(map(checked, augmenters if isinstance(augmenters, list | tuple) else [augmenters]))
        counts = Counter(augmenter.name for augmenter in listed)
        named = {}
        for number, augmenter in enumerate(listed, 1):
            name = augmenter.name if counts[augmenter.name] == 1 else code_of(augmenter)
            named[f"{name} #{number}" if name in named else name] = augmenter
    if not named:
        raise ValueError("compare needs at least one augmenter.")
    if taken := [name for name in named if name in (CONTROL, NAIVE, FROZEN)]:
        raise ValueError(
            f"{taken[0]!r} names a row that compare adds itself. Give that augmenter another name."
        )
    return named


def _layout(data: Any, methods: dict[str, Augmenter]) -> Layout:
    if any(augmenter.tags for augmenter in methods.values()):
        raise ValueError("compare's learners classify or score whole texts, so they cannot use tags=.")
    train = training_split(data)
    layout = shared_layout(train, list(methods.values()), refuse_stale=False)
    if layout.label is None:
        raise ValueError(
            f"compare needs labels. Name them with label_column=. The columns are {train.column_names}."
        )
    return layout


def _suited_to_vectors(learner: Any, methods: list[Augmenter]) -> Any:
    for method in (each for each in methods if isinstance(each, VectorAugmenter)):
        learner = Embeddings(method.model) if learner is None else learner
        if not isinstance(learner, Embeddings):
            raise ValueError(
                f"{method.name} gives embeddings, and this learner reads texts. Leave learner= out, or pass "
                f"Embeddings(...) with {method.name}'s model=."
            )
        if learner.model != method.model:
            raise ValueError(
                f"{method.name}'s vectors come from {method.model!r:.80}, and the learner's from "
                f"{learner.model!r:.80}. Give both the same model=."
            )
    return learner


def _learner(learner: Any, language: str) -> Learner:
    if isinstance(learner, Learner):
        return learner
    if learner is None:
        return FineTuned() if language == "en" else Tfidf()
    if isinstance(learner, type) or hasattr(learner, "get_params"):
        raise TypeError(
            f"learner= takes an encoder's name or an object such as Tfidf(), not {learner!r:.80}. "
            "A scikit-learn estimator goes in Embeddings(estimator=...)."
        )
    return FineTuned(learner)


def _several(name: str, value: Any, check_one: Callable[[str, Any], Any]) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
    if not values:
        raise ValueError(f"{name}= is empty.")
    return sorted(dict.fromkeys(check_one(name, each) for each in values))


def _copy_count(name: str, value: Any) -> float:
    if check.positive(name, value) > MOST_COPIES:
        raise ValueError(f"n= must be at most {MOST_COPIES}, not {value!r}.")
    return float(value) if value % 1 else int(value)


def _seed(name: str, value: Any) -> int:
    if check.whole(name, value) >= 2**32:
        raise ValueError(f"A seed must be below 2**32, not {value}.")
    return int(value)


def _sizes(per_class: Any, train_size: Any) -> list[Size]:
    def share_or_count(name: str, value: Any) -> float:
        if value == 1 and not isinstance(value, float):
            raise ValueError("train_size=1 is one row. For all of them, write 1.0.")
        is_count = isinstance(value, numbers.Integral)
        return check.whole(name, value, 2) if is_count else check.fraction(name, check.positive(name, value))

    if per_class is not None and train_size is not None:
        raise ValueError("Give per_class= or train_size=, not both.")
    if per_class is not None:
        return [
            Size(per_class=count)
            for count in _several("per_class", per_class, functools.partial(check.whole, least=1))
        ]
    return (
        [Size()]
        if train_size is None
        else [Size(train_size=each) for each in _several("train_size", train_size, share_or_count)]
    )
