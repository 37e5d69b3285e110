"""A train and test split that no text crosses."""

from __future__ import annotations

import numbers
import re
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset, DatasetDict
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hf_augment.core import registry
from hf_augment.core import settings as check
from hf_augment.core.columns import METHOD, SOURCE, Kind, kind_of_feature
from hf_augment.core.keys import derive, uniform
from hf_augment.text.hashing import hash_texts
from hf_augment.text.kernel import Ints
from hf_augment.text.plain import plain_form
from hf_augment.text.texts import Texts
from hf_augment.workflows import provenance
from hf_augment.workflows.reading import rows_of
from hf_augment.workflows.recipe import read_recipes


def train_test_split(data: Any, *, test_size: float = 0.2, seed: int = 0, column: Any = None) -> DatasetDict:
    """Splits a ``Dataset``, augmented or not, so that nothing in ``train`` gives ``test`` away.

    Texts that are equal but for case and spacing stay on one side. The test side has originals only, once
    each, and their copies are dropped, as are those whose original is gone.

    Args:
        test_size: The share of the originals to hold out, or their number.
        column: The text column or columns. By default those that were augmented, else ``text`` or
            ``tokens``, else the only string column that is not the label.

    >>> split = train_test_split(Dataset.from_dict({"text": ["Fine", "fine ", "Loud", "Slow"]}), test_size=1)
    >>> {name: len(rows) for name, rows in split.items()}
    {'train': 3, 'test': 1}
    """
    if not isinstance(data, Dataset):
        raise TypeError(
            f"train_test_split takes one Dataset, such as data['train'], not {type(data).__name__}."
        )
    refuse_untraceable(data)
    recipes = read_recipes(data)
    _refuse_fitted(data, recipes)
    sources, is_original = provenance.sources_and_originals(data)
    names = check.strings("column", column) or (recipes[-1]["output_columns"] if recipes else None)
    rows = rows_of(data, _text_columns(data, names, is_given=column is not None))
    hashes = hash_texts(Texts.of(map(plain_form, rows)))
    originals = np.flatnonzero(is_original)
    originals = originals[
        np.sort(np.unique([sources[originals], hashes[originals]], axis=1, return_index=True)[1])
    ]

    groups = _groups(sources[originals], hashes[originals])
    sizes = np.bincount(groups)
    first_rows = originals[np.unique(groups, return_index=True)[1]]
    order = np.argsort(uniform(derive(hashes[first_rows], check.whole("seed", seed)), 0), kind="stable")
    test = originals[np.isin(groups, _fill(order, sizes, _test_rows(test_size, len(originals))))]
    # A copy whose original is gone may be of a test row's twin, and any copy may happen to read like one.
    is_apart = np.isin(sources, np.setdiff1d(sources[originals], sources[test]))
    train = np.flatnonzero(is_apart & ~np.isin(hashes, hashes[test]))
    if not len(test) or not len(train):
        raise ValueError(
            f"{len(sizes)} different original texts cannot be split with test_size={test_size!r}."
        )
    return DatasetDict(train=data.select(train), test=data.select(test))


def refuse_untraceable(data: Dataset) -> None:
    recipes = read_recipes(data)
    if recipes and (
        any(each.get("lost_provenance") for each in recipes) or not provenance.has_provenance(data)
    ):
        raise ValueError(
            f"This dataset was augmented, but has lost {SOURCE!r} and {METHOD!r}, so its copies cannot be "
            "kept from the held-out rows. Keep both columns, or pass the data as it was before."
        )


def _refuse_fitted(data: Dataset, recipes: list[dict[str, Any]]) -> None:
    fitted = [used["name"] for each in recipes for used in each["augmenters"] if used["fitted_on_these_rows"]]
    described = sum(used["rows"] for each in recipes for used in each["augmenters"])
    is_certain = bool(fitted)
    # A DataFrame or a file keeps no recipe, and then the methods' names are all there is to go by.
    if not fitted and np.count_nonzero(~provenance.sources_and_originals(data)[1]) > described:
        methods = provenance.column(data, METHOD).cast(pa.string()).drop_null().unique().to_pylist()
        names = registry.LOCATIONS.keys() & re.findall(r"\w+", " ".join(methods))
        fitted = [name for name in sorted(names) if registry.find(name).needs_fit]
    if fitted:
        raise ValueError(
            f"{fitted[0]} {'was' if is_certain else 'may have been'} fitted on all of these rows, so its "
            "copies would carry the test rows into training. Split first, then augment the training side."
        )


def _test_rows(test_size: float, originals: int) -> int:
    if isinstance(test_size, numbers.Integral):
        return check.whole("test_size", test_size, 1)
    if not 0 < check.fraction("test_size", test_size) < 1:
        raise ValueError(
            f"test_size= must be a share between 0 and 1 or a number of rows, not {test_size!r}."
        )
    return max(1, round(test_size * originals))


def _fill(order: Ints, sizes: Ints, wanted: int) -> list[int]:
    """Groups in that order until they hold the rows wanted, passing over those that are too large."""
    chosen = []
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        if size <= wanted:
            chosen.append(group)
            wanted -= size
    return chosen or order[np.argsort(sizes[order], kind="stable")[:1]].tolist()


def _groups(sources: Ints, hashes: Ints) -> Ints:
    """Rows that share a source or a text, directly or through others, get one number."""
    by_source, by_text = (np.unique(values, return_inverse=True)[1] for values in (sources, hashes))
    size = len(sources)
    links = coo_array((np.ones(size), (by_source, size + by_text)), shape=(2 * size, 2 * size))
    return np.unique(connected_components(links, directed=False)[1][by_source], return_inverse=True)[1]


def _text_columns(data: Dataset, names: Any, *, is_given: bool) -> list[str]:
    kinds = {name: kind_of_feature(feature) for name, feature in data.features.items()}
    textual = [name for name, kind in kinds.items() if kind in (Kind.TEXT, Kind.STRINGS)]
    if names and set(names) <= set(textual):
        return list(names)
    usual = [name for name in ("text", "tokens") if name in textual][:1]
    others = [name for name in textual if kinds[name] is Kind.TEXT and not _is_bookkeeping(name)]
    if is_given or not (usual or len(others) == 1):
        raise ValueError(f"Name the text with column=. The columns that hold text are {textual}.")
    return usual or others


def _is_bookkeeping(name: str) -> bool:
    return name == METHOD or bool(
        {"id", "idx", "uid", "guid", "label", "labels"} & set(name.lower().split("_"))
    )
