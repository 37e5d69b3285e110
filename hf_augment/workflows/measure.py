"""The quality of an augmented dataset, method by method."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from datasets import Dataset, DatasetDict

from hf_augment.core import settings as check
from hf_augment.core.columns import METHOD
from hf_augment.learners.task import Task
from hf_augment.quality.candidates import Candidates, Originals
from hf_augment.quality.defaults import ENGLISH_ONLY, KEYS, by_key
from hf_augment.text.detect import other_language
from hf_augment.text.language import base_code
from hf_augment.workflows import provenance
from hf_augment.workflows.reading import augmented_layout, labels_of, rows_of
from hf_augment.workflows.recipe import read_recipes

if TYPE_CHECKING:
    from hf_augment.quality.base import Measure

ORIGINAL = "original"
_MOST_UNCHANGED = 0.25


def measure(
    augmented: Any,
    measures: Any = None,
    *,
    per_row: bool = False,
    column: str | Sequence[str] | None = None,
    label_column: str | None = None,
    language: str | None = None,
) -> pd.DataFrame:
    """A row for each method, after one for the originals that the copies came from, and a column a measure.

    Args:
        augmented: What ``augment`` returned, shuffled or filtered or not. Of a ``DatasetDict``, ``train``.
        measures: Measures from ``hf_augment.quality``, or their keys. By default all that suit the data.
        per_row: Give a row for each copy instead, with its text and source, indexed as in the dataset.
        column: The text column or columns. By default those that were augmented.
        language: Picks the default models. By default the augmenters', else told from the texts.

    >>> from hf_augment import EDA, augment
    >>> bigger = augment(Dataset.from_dict({"text": ["The kettle boils water quickly."]}), EDA(), n=2)
    >>> measure(bigger, "unchanged").loc["EDA"].to_dict()
    {'rows': 2.0, 'unchanged': 0.0}
    """
    data = augmented["train"] if isinstance(augmented, DatasetDict) and "train" in augmented else augmented
    if not isinstance(data, Dataset):
        raise TypeError(
            f"measure takes an augmented Dataset, not {type(data).__name__}. Dataset.from_pandas makes one."
        )
    check.switch("per_row", per_row)
    recipes = read_recipes(data)
    if any(recipe.get("gives_vectors") for recipe in recipes):
        raise ValueError("measure judges new texts, and these new rows differ in their embeddings alone.")
    places, methods, candidates = _copies(data, column, label_column)
    language = base_code(language or (recipes[-1]["language"] if recipes else language_of(candidates)))
    chosen = by_key(usual_keys(candidates, language) if measures is None else measures, language)
    rows = row_scores(candidates, methods, chosen)
    return rows.set_axis(places) if per_row else method_scores(candidates, rows, chosen)


def language_of(candidates: Candidates) -> str:
    return other_language([" ".join(row) for row in candidates.originals.rows], "en") or "en"


def usual_keys(candidates: Candidates, language: str) -> list[str]:
    try:
        has_classes = bool(Task.of(candidates.originals.labels).classes)
    except ValueError:  # Such as soft labels.
        has_classes = False
    unsuited = [*ENGLISH_ONLY * (language != "en"), *["alignment"] * (not has_classes)]
    return [key for key in KEYS if key not in unsuited]


def row_scores(candidates: Candidates, methods: Sequence[str], measures: dict[str, Measure]) -> pd.DataFrame:
    scores = {key: each.score(candidates) for key, each in measures.items()}
    return pd.DataFrame(
        {"method": methods, "source": candidates.unedited().texts, "text": candidates.texts, **scores}
    )


def method_scores(candidates: Candidates, rows: pd.DataFrame, measures: dict[str, Measure]) -> pd.DataFrame:
    """``rows`` is what ``row_scores`` gave."""
    distinct = {source: at for at, source in enumerate(candidates.sources)}
    sources = candidates.take(list(distinct.values())).unedited()
    figures = [
        {"rows": len(distinct)}
        | {
            key: math.nan if each.is_relative else each.overall(sources, each.score(sources))
            for key, each in measures.items()
        }
    ]
    methods = []
    for method, own in rows.groupby("method", sort=False):
        copies = candidates.take(own.index.tolist())
        overall = {key: each.overall(copies, own[key].to_numpy(copy=True)) for key, each in measures.items()}
        methods.append(method)
        figures.append({"rows": len(own), **overall})
    return pd.DataFrame(figures, index=pd.Index([ORIGINAL, *methods], name="method"))


def _copies(data: Dataset, column: Any, label_column: str | None) -> tuple[list[int], list[str], Candidates]:
    """Each copy's place in the dataset and its method, and the copies beside their sources."""
    numbers, is_original = provenance.sources_and_originals(data)
    places = np.flatnonzero(~is_original).tolist()
    if not places:
        raise ValueError(
            f"There are no copies to measure: no row has an {METHOD!r}. Pass what augment returned."
        )
    layout = augmented_layout(data, column, label_column)
    rows, labels = rows_of(data, layout.texts), labels_of(data, layout)
    originals: dict[int, int] = {}
    for at in np.flatnonzero(is_original).tolist():
        if rows[originals.setdefault(int(numbers[at]), at)] != rows[at]:
            raise ValueError(
                f"Two different originals have aug_source {numbers[at]}, as when datasets are augmented "
                "apart and then joined. Measure each by itself."
            )
    if orphans := sum(numbers[at] not in originals for at in places):
        raise ValueError(f"The sources of {orphans} copies are no longer in the dataset. Keep the originals.")
    methods = provenance.column(data, METHOD).to_pylist()
    candidates = Candidates(
        [rows[at] for at in places],
        [rows[originals[numbers[at]]] for at in places],
        [labels[at] for at in places],
        Originals([rows[at] for at in originals.values()], [labels[at] for at in originals.values()]),
        layout.class_names,
    )
    # `augment` makes no copy that equals its source.
    same = sum(map(operator.eq, candidates.rows, candidates.sources))
    written = {name for recipe in read_recipes(data) for name in recipe["output_columns"]}
    if column is None and written != set(layout.texts) and same > len(places) * _MOST_UNCHANGED:
        raise ValueError(
            f"{same} of the {len(places)} copies equal their sources in {list(layout.texts)}, so the new "
            "texts seem to be elsewhere. Name their columns with column=."
        )
    return places, [methods[at] for at in places], candidates
