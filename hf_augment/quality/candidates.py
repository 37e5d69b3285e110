"""What a measure is asked about."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hf_augment.learners.task import Row
from hf_augment.text.plain import plain_form


class Originals:
    """The user's own rows, and what measures have derived from them, which pickles leave out.

    ``copies`` leads from other rows of the user's data to the originals that they were made from.
    A ``Filter`` that was saved has its surrogate's ``heads`` in place of the rows.
    """

    def __init__(
        self,
        rows: Sequence[Row],
        labels: Sequence[Any],
        copies: Mapping[Row, Row] | None = None,
        heads: Any = None,
    ) -> None:
        self.rows, self.labels, self.copies = list(rows), list(labels), dict(copies or {})
        self.heads = heads
        self.surrogates: dict[Any, Any] = {}

    @functools.cached_property
    def plain_forms(self) -> frozenset[str]:
        return frozenset(map(plain_form, self.rows))

    def __reduce__(self) -> tuple[Any, ...]:
        return Originals, (self.rows, self.labels, self.copies, self.heads)


@dataclass(frozen=True)
class Candidates:
    """New ``rows``, each a tuple of one text or a pair's two, with the source and the label of each."""

    rows: Sequence[Row]
    sources: Sequence[Row]
    labels: Sequence[Any]
    originals: Originals
    class_names: Sequence[str] | None = None
    # The original behind each source, where an earlier step has edited that.
    origins: Sequence[Row] = ()

    @property
    def texts(self) -> list[str]:
        """A pair is one text of two lines."""
        return ["\n".join(row) for row in self.rows]

    def take(self, places: Sequence[int]) -> Candidates:
        columns = (self.rows, self.sources, self.labels, self.origins or self.sources)
        rows, sources, labels, origins = ([column[at] for at in places] for column in columns)
        return replace(self, rows=rows, sources=sources, labels=labels, origins=origins)

    def unedited(self) -> Candidates:
        """The sources in place of the new rows."""
        return replace(self, rows=self.sources)
