"""Grows a training set with new rows that say where they came from."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from datasets import Dataset, DatasetDict, Features, Value, concatenate_datasets

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import Layout
from hf_augment.core.keys import row_keys, uniform
from hf_augment.core.labels import is_missing
from hf_augment.core.rows import ArrowTable
from hf_augment.text.hashing import occurrences
from hf_augment.text.kernel import Floats, Ints
from hf_augment.version import __version__
from hf_augment.workflows import provenance
from hf_augment.workflows.copies import ORIGIN, CopyMaker
from hf_augment.workflows.prepare import checked, language_of, prepared, shared_layout, training_split
from hf_augment.workflows.quotas import Classes, even_quotas
from hf_augment.workflows.reading import labels_of
from hf_augment.workflows.recipe import describe, with_recipe
from hf_augment.workflows.vector_copies import VectorCopyMaker, embedded, only_vector_augmenter

logger = logging.getLogger(__name__)

MOST_COPIES = 10_000
# Times that `balance` hands what some rows could not make to the other rows of their class.
_BALANCE_ROUNDS = 4
# Equal texts start this many copy numbers apart, so that each gets copies of its own.
_COPY_STRIDE = 1 << 24


def augment(
    data: Any,
    augmenters: Augmenter | Sequence[Augmenter],
    *,
    n: float = 1,
    balance: bool = False,
    original_share: float | None = None,
    num_proc: int | None = None,
) -> Any:
    """The original rows, then up to ``n`` new rows for each, with ``aug_source`` and ``aug_method``.

    No new row equals an original or another copy of its source. Those that could not be made are counted
    in a warning and in the recipe.

    Args:
        data: A ``Dataset``, or a ``DatasetDict``, of which only ``train`` gets new rows.
        augmenters: One, or several that take turns. One that learns and is not fitted is fitted on a copy.
        n: New rows for each original. 0.5 gives one to half of them.
        balance: Bring every class up to ``n`` times the size of the largest, in place of ``n`` for each row.
        original_share: Repeat the originals until they make up this share of the rows. By default, what
            the augmenters recommend, which for most is no repeats.
        num_proc: The number of processes, as in ``Dataset.map``.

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
    request = _Request(n, check.switch("balance", balance), original_share, num_proc)
    if isinstance(data, Dataset):
        return _grow(data, listed, request)
    # The Hub wants the same columns in every split.
    layout = shared_layout(training_split(data), listed)
    return DatasetDict(
        {
            name: _grow(split, listed, request)
            if name == "train"
            else _like(split, _widened(split, layout, listed))
            for name, split in data.items()
        }
    )


class _Request(NamedTuple):
    n: float
    balance: bool
    original_share: float | None
    num_proc: int | None


def _grow(data: Dataset, augmenters: list[Augmenter], request: _Request) -> Dataset:
    layout = shared_layout(data, augmenters)
    given = _widened(data, layout, augmenters)
    hashes = provenance.hashes(given, augmenters[0], layout.outputs)
    sources, is_original = provenance.sources_and_originals(given)
    # Rows that an earlier call made or repeated count towards their source, and are not copied in turn.
    numbered = np.flatnonzero(is_original)
    numbered = numbered[
        np.sort(np.unique([sources[numbered], hashes[numbered]], axis=1, return_index=True)[1])
    ]
    if len(data) and not len(numbered):
        raise ValueError("Every row is a copy already. Augment the original rows.")
    originals = given if len(numbered) == len(given) else given.select(numbered)
    _, groups, group_sizes = np.unique(sources, return_inverse=True, return_counts=True)
    present = group_sizes[groups[numbered]]

    ready = [prepared(augmenter, originals) if len(data) else augmenter for augmenter in augmenters]
    if request.original_share is None:
        request = request._replace(
            original_share=max((each.original_share or 0 for each in ready), default=0) or None
        )
    copies, asked = _make_copies(
        originals, ready, request, layout, hashes[numbered], _taken(given, ready, layout, hashes), present
    )
    made_from, made_by = np.divmod(provenance.column(copies, ORIGIN).to_numpy(), len(ready))
    if asked > len(copies):
        logger.warning(
            "augment made %d of the %d new rows asked for. The other %d were dropped: the method had "
            "nothing more for their sources, or they repeated another row.",
            len(copies),
            asked,
            asked - len(copies),
        )
    weights = present + np.bincount(made_from, minlength=len(originals))
    repeats = _repeats(request.original_share, int(is_original.sum()), weights)
    grown = concatenate_datasets(
        [
            given,
            *([originals.select(repeats)] if len(repeats) else []),
            copies.with_format(None).remove_columns(ORIGIN),
        ],
        split=data.split,
    )

    recipe = {
        "version": __version__,
        "n": float(request.n) if request.n % 1 else int(request.n),
        "balance": request.balance,
        "original_share": request.original_share,
        "columns": list(layout.texts),
        "output_columns": list(layout.outputs),
        "label_column": layout.label,
        "gives_vectors": augmenters[0].gives == "vectors",
        "language": language_of(augmenters[0], originals),
        "dropped": asked - len(copies),
        "augmenters": [
            {
                **describe(augmenter),
                "rows": int((made_by == turn).sum()),
                "fitted_on_these_rows": _saw(augmenter, hashes),
            }
            for turn, augmenter in enumerate(ready)
        ],
    }
    grown = _like(data, grown)
    grown.info.description = with_recipe(data.info.description, recipe)
    return grown


def _make_copies(
    originals: Dataset,
    augmenters: list[Augmenter],
    request: _Request,
    layout: Layout,
    hashes: Ints,
    known: Ints,
    present: Ints,
) -> tuple[Dataset, int]:
    """The new rows, and how many were asked for."""
    first_copies = occurrences(hashes) * _COPY_STRIDE + present - 1
    priority: Floats = uniform(row_keys(hashes, augmenters[0].seed, augmenters[0].epoch, first_copies), -4)
    first_turns = np.argsort(np.argsort(priority, kind="stable")) % len(augmenters)
    features = Features({**originals.features, ORIGIN: Value("int64")})

    def make(quotas: Ints) -> Dataset:
        if not quotas.any():
            return Dataset.from_dict({name: [] for name in features}, features)
        encoder = only_vector_augmenter(augmenters)
        return originals.with_format("arrow").map(
            VectorCopyMaker(encoder, quotas, first_copies)
            if encoder
            else CopyMaker(augmenters, quotas, first_copies, first_turns, known),
            batched=True,
            batch_size=max(1, min(provenance.BATCH_ROWS, 50_000 // int(quotas.max()))),
            with_indices=True,
            features=features,
            num_proc=request.num_proc,
            desc=f"Augmenting with {', '.join(augmenter.name for augmenter in augmenters)}",
        )

    if not request.balance or not len(originals):
        quotas = even_quotas(request.n, priority)
        return make(quotas), int(quotas.sum())
    classes = Classes(
        [
            label
            for table in provenance.tables(originals)
            for label in augmenters[0].read(ArrowTable(table)).labels()
        ]
    )
    target = round(request.n * int(classes.sizes(present).max()))
    capacity = np.full(len(originals), MOST_COPIES)
    quotas = classes.top_up(target, present, capacity, priority)
    asked = int(quotas.sum())
    for _ in range(_BALANCE_ROUNDS):
        copies = make(quotas)
        made = np.bincount(
            provenance.column(copies, ORIGIN).to_numpy() // len(augmenters), minlength=len(quotas)
        )
        capacity = np.where(made < quotas, made, capacity)
        quotas = classes.top_up(target, present, capacity, priority)
        if (quotas == made).all():
            break
    return copies, max(asked, len(copies))


def _taken(data: Dataset, augmenters: list[Augmenter], layout: Layout, hashes: Ints) -> Ints:
    """The texts that no new row may have. A row with no label may be given one, from a pool."""
    if all(augmenter.gives == "new text" for augmenter in augmenters):
        hashes = hashes[[not is_missing(label) for label in labels_of(data, layout)]]
    return np.union1d(hashes, [0])


def _widened(split: Dataset, layout: Layout, augmenters: list[Augmenter]) -> Dataset:
    """With the provenance columns, and with the source text or its embedding in each output column."""
    split = split.with_format(None)
    if encoder := only_vector_augmenter(augmenters):
        split = embedded(split, encoder)
    outputs = zip(layout.texts, layout.outputs, strict=True)
    added = {
        output: provenance.column(split, text) for text, output in outputs if output not in split.column_names
    }
    return provenance.with_provenance(provenance.with_columns(split, added))


def _like(data: Dataset, result: Dataset) -> Dataset:
    """In the format of the data that it was made from."""
    shown = data.format["columns"]
    return result.with_format(
        data.format["type"],
        None if shown == data.column_names else shown,
        data.format["output_all_columns"],
        **data.format["format_kwargs"],
    )


def _repeats(share: float | None, originals: int, weights: Ints) -> Ints:
    """The originals to repeat, in proportion to the rows that each stands for, which keeps the balance."""
    total = int(weights.sum())
    count = math.ceil(round((share * total - originals) / (1 - share), 6)) if share else 0
    return np.searchsorted(np.cumsum(weights), (np.arange(max(count, 0)) + 0.5) * total / max(count, 1))


def _saw(augmenter: Augmenter, hashes: Ints) -> bool:
    return bool(np.isin(augmenter.rows_seen(), hashes[hashes != 0]).any())
