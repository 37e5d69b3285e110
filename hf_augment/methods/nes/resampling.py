"""imbalanced-learn's ``fit_resample``, on vectors that come with no text."""

from __future__ import annotations

from typing import Any

import numpy as np
import xxhash

from hf_augment.core.labels import is_missing, is_score
from hf_augment.models.embedder import Vectors
from hf_augment.text.hashing import occurrences
from hf_augment.text.kernel import Ints


def checked(matrix: Any, labels: Any) -> tuple[Vectors, Ints]:
    """The vectors, and each one's class as a number."""
    from sklearn.utils import check_X_y

    given = np.asarray(labels, object).ravel().tolist()  # Among strings, NumPy would make a class of NaN.
    vectors, labels = check_X_y(matrix, labels, dtype=np.float32, order="C")
    if odd := [label for label in set(given) if is_missing(label) or is_score(label)]:
        raise ValueError(f"fit_resample needs a class for each row, and y holds {odd[0]!r}.")
    return vectors, np.unique(labels, return_inverse=True)[1]


def hashes_of(vectors: Vectors) -> Ints:
    return np.array([xxhash.xxh3_64_intdigest(vector) for vector in vectors], np.uint64).view(np.int64)


def neighbour_pairs(vectors: Vectors, classes: Ints, rows: Ints) -> tuple[Vectors, Vectors]:
    """With no text to edit, the point half-way to a row's nearest classmate stands in for its edit."""
    from sklearn.neighbors import NearestNeighbors

    pairs = []
    for number in np.unique(classes[rows]):
        members, own = np.unique(vectors[classes == number], axis=0), vectors[rows[classes[rows] == number]]
        if len(members) > 1:
            nearest = NearestNeighbors(n_neighbors=2).fit(members).kneighbors(own, return_distance=False)
            pairs.append((own, (own + members[nearest[:, 1]]) / 2))
    if not pairs:
        raise ValueError(
            "fit_resample needs two different rows in a class that is to grow. Or fit NES on the texts first."
        )
    old, new = map(np.concatenate, zip(*pairs, strict=True))
    return old, new


def sources_and_copies(classes: Ints, hashes: Ints, copies: int | None) -> tuple[Ints, Ints]:
    """Each new row's source and copy number: that many for each row, or enough to even the classes."""
    sizes, parts = np.bincount(classes), []
    for number, size in enumerate(sizes.tolist()):
        members = np.flatnonzero(classes == number)
        members = members[np.argsort(hashes[members], kind="stable")]
        turns = np.arange(sizes.max() - size if copies is None else copies * size)
        # Equal rows each take copy numbers of their own.
        rank = occurrences(hashes[members])
        parts.append((members[turns % size], turns // size + (rank[turns % size] << 32)))
    sources, numbers = map(np.concatenate, zip(*parts, strict=True))
    return sources, numbers


def extended(matrix: Any, labels: Any, new: Vectors, sources: Ints) -> tuple[Any, Any]:
    """The given rows and then the new ones, in the types that were given."""
    rows = np.concatenate([np.arange(len(labels)), sources])
    given = np.asarray(matrix)
    kind = given.dtype if given.dtype.kind == "f" else np.float64
    grown = np.concatenate([given, new], dtype=kind, casting="unsafe")
    if hasattr(matrix, "iloc"):
        grown = type(matrix)(grown, columns=matrix.columns)
    if hasattr(labels, "iloc"):
        return grown, labels.iloc[rows].reset_index(drop=True)
    return grown, np.asarray(labels)[rows]
