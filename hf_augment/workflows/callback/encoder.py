"""From raw columns to the rows that the loader holds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hf_augment.workflows.callback.examples import IDS, Columns, Row, differs, like, rows_of
from hf_augment.workflows.callback.tokenising import Tokenising

Preprocess = Callable[[Columns], Mapping[str, Any]]


class RowCountError(ValueError):
    """``preprocess`` did not answer each row with one row."""


@dataclass(frozen=True)
class Encoder:
    """Recomputes a row's columns.

    Args:
        preprocess: None where the collator or a transform tokenises.
        moved: The raw columns that the augmenter writes.
        received: The columns that reach the collator.
        counts: Those of them that hold the number of tokens.
    """

    preprocess: Preprocess | None
    moved: Sequence[str]
    received: Sequence[str]
    counts: Sequence[str] = ()

    def __call__(self, raw: Columns) -> list[Row]:
        """For each row, the columns that come from its text."""
        size = len(raw[self.moved[0]])
        made: dict[str, Any] = {name: raw[name] for name in self.moved}
        if self.preprocess:
            # It may write into the lists that it is given.
            answer = self.preprocess({name: list(values) for name, values in raw.items()})
            if not isinstance(answer, Mapping) or any(len(values) != size for values in answer.values()):
                raise RowCountError(
                    "preprocess= must take a batch of rows, as in map(preprocess, batched=True), and answer "
                    "with one row for each. If it splits long texts into windows, use augment(...) instead."
                )
            made.update(answer)
        made.update({name: [len(ids) for ids in made[IDS]] for name in self.counts if IDS in made})
        return rows_of(made)

    def measured(self, raw: Columns, rows: Sequence[Row]) -> Encoder:
        if isinstance(self.preprocess, Tokenising):
            return replace(self, preprocess=self.preprocess.measured(raw, rows))
        return self

    def difference(self, row: Row, made: Row) -> str | None:
        """A column in which the model would see something else."""
        return next((name for name in self.received if name in made and differs(row, made, name)), None)

    def has_text_of(self, row: Row, made: Row) -> bool:
        """By the tokens alone where there are any, since a target's padding may depend on its batch."""
        return not (differs(row, made, IDS) if IDS in row and IDS in made else self.difference(row, made))

    def mismatch(self, raw: Columns, rows: Sequence[Row]) -> tuple[int, str] | None:
        """The first place and column where the original texts do not give the loader's rows."""
        for place, (row, made) in enumerate(zip(rows, self(raw), strict=True)):
            if name := self.difference(row, made):
                return place, name
        return None

    def updated(self, row: Row, made: Row) -> Row:
        return {name: like(value, made[name]) if name in made else value for name, value in row.items()}
