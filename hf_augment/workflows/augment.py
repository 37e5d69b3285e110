"""Grows a training set with new rows that say where they came from."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from datasets import DatasetDict

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.workflows.frames import grow_frame
from hf_augment.workflows.growing import grow, like, widened
from hf_augment.workflows.plan import MOST_COPIES, Request
from hf_augment.workflows.prepare import checked, held_out_splits, shared_layout, training_split

logger = logging.getLogger(__name__)


def augment(
    data: Any,
    augmenters: Augmenter | Sequence[Augmenter],
    *,
    n: float = 1,
    balance: bool = False,
    original_share: float | None = None,
    num_proc: int | None = None,
    ray_options: Mapping[str, Any] | None = None,
) -> Any:
    """The original rows, then up to ``n`` new rows for each, with ``aug_source`` and ``aug_method``.

    No new row equals an original, a test or validation row, or another copy of its source. Those that could
    not be made are counted in a warning and in the recipe. If a long call is stopped, the same call goes on
    from where it was.

    Args:
        data: A ``Dataset``; a ``DatasetDict``, of which only ``train`` gets new rows; a pandas
            ``DataFrame``; or a Ray dataset. The result is of the same kind.
        augmenters: One, or several that take turns. One that learns and is not fitted is fitted on a copy.
        n: New rows for each original. 0.5 gives one to half of them.
        balance: Bring every class up to ``n`` times the size of the largest, in place of ``n`` for each row.
        original_share: Repeat the originals until they make up this share of the rows. By default, what
            the augmenters recommend, which for most is no repeats.
        num_proc: The number of processes, or of Ray actors.
        ray_options: For a Ray dataset, more keywords of its ``map_batches``, such as ``num_gpus``.

    >>> from datasets import Dataset
    >>> from hf_augment import EDA
    >>> reviews = Dataset.from_dict({"text": ["The kettle boils water quickly."], "label": [1]})
    >>> augment(reviews, EDA(), n=2)[:]["aug_method"]
    [None, 'EDA', 'EDA']
    """
    listed = [
        checked(each) for each in (augmenters if isinstance(augmenters, list | tuple) else [augmenters])
    ]
    if not listed:
        raise ValueError("augment needs at least one augmenter.")
    if isinstance(n, bool) or not (n == 0 or check.positive("n", n) <= MOST_COPIES):
        raise ValueError(f"n= must be a number from 0 to {MOST_COPIES}, not {n!r}.")
    if original_share is not None and not 0 <= check.fraction("original_share", original_share) <= 0.99:
        raise ValueError(f"original_share= must be from 0 to 0.99, not {original_share!r}.")
    workers = check.optional(check.whole, "num_proc", num_proc)
    request = Request(n, check.switch("balance", balance), original_share, workers or None)
    is_ray = type(data).__module__.startswith("ray.data")
    if ray_options is not None and not is_ray:
        raise ValueError(f"ray_options= is for a Ray dataset, not for a {type(data).__name__}.")

    if is_ray:
        from hf_augment.workflows.ray_data import grow_on_ray

        grown, outcome = grow_on_ray(data, listed, request, ray_options or {})
    elif isinstance(data, pd.DataFrame):
        grown, outcome = grow_frame(data, listed, request)
    else:
        train = training_split(data)
        held_out = _held_out(data, listed) if isinstance(data, DatasetDict) else {}
        grown, outcome = grow(train, listed, request, held_out)
    if outcome.dropped:
        logger.warning(
            "augment made %d of the %d new rows asked for. The other %d were dropped: the method had "
            "nothing more for their sources, they repeated another row, or their sources are held out too.",
            outcome.made_by.sum(),
            outcome.made_by.sum() + outcome.dropped,
            outcome.dropped,
        )
    if not isinstance(data, DatasetDict):
        return grown
    # The Hub wants the same columns in every split.
    layout = shared_layout(data["train"], listed)
    return DatasetDict(
        {
            name: grown if name == "train" else like(split, widened(split, layout, listed))
            for name, split in data.items()
        }
    )


def _held_out(data: DatasetDict, augmenters: list[Augmenter]) -> dict[str, Any]:
    """The splits that are for testing, once every split is known to have the text."""
    texts = shared_layout(data["train"], augmenters).texts
    for name, split in data.items():
        if missing := [column for column in texts if column not in split.column_names]:
            raise ValueError(
                f"The {name} split has no column {missing[0]!r}. Rename it, or leave the split out."
            )
    return {name: data[name] for name in held_out_splits(data)}
