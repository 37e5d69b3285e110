"""What every workflow does before it rewrites a dataset."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

import numpy as np
from datasets import Dataset, DatasetDict

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import Layout
from hf_augment.core.combinators import Combinator
from hf_augment.core.rows import ArrowTable
from hf_augment.text.detect import other_language
from hf_augment.text.hashing import hash_texts
from hf_augment.text.plain import wording_marks
from hf_augment.text.texts import Texts
from hf_augment.workflows import provenance

_LANGUAGE_SAMPLE = 200
_HELD_OUT_SPLITS = ("validation", "valid", "val", "dev", "test", "eval", "holdout")


def checked(augmenter: Any) -> Augmenter:
    if isinstance(augmenter, type) and issubclass(augmenter, Augmenter):
        raise TypeError(f"Pass an augmenter, not its class: {augmenter.__name__}().")
    if not isinstance(augmenter, Augmenter):
        raise TypeError(
            f"Expected an augmenter such as EDA(), not {augmenter!r:.80}. Lambda wraps a function."
        )
    return augmenter


def training_split(data: Any) -> Any:
    if isinstance(data, Dataset):
        return data
    if not isinstance(data, DatasetDict):
        raise TypeError(
            f"Expected a Dataset or a DatasetDict, not {type(data).__name__}. Dataset.from_dict, "
            "from_list, from_pandas and from_polars make one; a stream takes map(augmenter)."
        )
    if "train" not in data:
        raise ValueError(f"There is no 'train' split among {list(data)}. Pass the training split itself.")
    return data["train"]


def held_out_splits(names: Collection[str]) -> list[str]:
    """Those for validation first."""
    return [
        name for word in _HELD_OUT_SPLITS for name in names if re.match(f"{word}(?![a-z])", str(name).lower())
    ]


def shared_layout(dataset: Any, augmenters: list[Augmenter], *, refuse_stale: bool = True) -> Layout:
    head = ArrowTable(dataset.with_format("arrow")[:0])
    first, *others = [augmenter.layout(head, refuse_stale=refuse_stale) for augmenter in augmenters]
    if any(other[:2] != first[:2] for other in others):
        raise ValueError(
            "The augmenters must share column= and output_column=. For pairs, give column= a list."
        )
    return first


def foreign_language(augmenter: Augmenter, dataset: Any) -> str | None:
    """The language that the texts are evidently in, if it is not the augmenter's."""
    sample = np.unique(np.linspace(0, len(dataset) - 1, min(len(dataset), _LANGUAGE_SAMPLE), dtype=np.int64))
    table = dataset.with_format("arrow")[sample.tolist()]
    texts = augmenter.read(ArrowTable(table), refuse_stale=False).texts
    return other_language([text for text in texts if text.strip()], augmenter.language)


def prepared(augmenter: Augmenter, dataset: Any, exclude: Collection[str] = ()) -> Augmenter:
    """A copy of the augmenter that is ready for this ``Dataset``: fitted on it, unless fitted already."""
    if augmenter.uses_language and (found := foreign_language(augmenter, dataset)):
        raise ValueError(
            f"The texts seem to be in {found!r}, but {augmenter.name} has language={augmenter.language!r}, "
            f"so it would miss their negations. Set language= to theirs, as in language={found!r}."
        )
    if augmenter.gives == "new text" and exclude and len(augmenter.rows_seen()):
        _refuse_informed(augmenter, dataset, exclude)
    # A combinator is rebuilt so that a Filter in it counts this call's candidates apart.
    is_rebuilt = isinstance(augmenter, Combinator) or not augmenter.is_ready
    copy = augmenter.with_settings() if is_rebuilt else augmenter.at()
    return copy if copy.is_ready else copy.fit(dataset, exclude=exclude)


def _refuse_informed(augmenter: Augmenter, dataset: Any, held_out: Collection[str]) -> None:
    """With a word changed, a held-out text would get past any check of the new rows."""
    seen = np.intersect1d(
        augmenter.rows_seen(), np.union1d(hash_texts(Texts.of(held_out)), wording_marks(held_out))
    )
    if not seen.any():
        return
    # It may well have seen a training row that is held out too.
    own = provenance.hashes(dataset, augmenter, shared_layout(dataset, [augmenter], refuse_stale=False).texts)
    if np.setdiff1d(seen, own).any():
        raise ValueError(
            f"{augmenter.name} was fitted on held-out texts, which it would bring into training. "
            "Pass it unfitted, or fit it on the training rows with exclude=."
        )


def language_of(augmenter: Augmenter, dataset: Any) -> str:
    """The augmenter's, or the texts' if the augmenter has no need to be told."""
    return (not augmenter.uses_language and foreign_language(augmenter, dataset)) or augmenter.language
