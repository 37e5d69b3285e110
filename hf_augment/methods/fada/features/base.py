"""What FADA asks of a feature extractor."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

from hf_augment.core.batch import Batch
from hf_augment.text.kernel import Mask


@runtime_checkable
class Features(Protocol):
    names: tuple[str, ...]

    def extract(self, batch: Batch) -> Mask:
        """A bool array with a row for each text and a column for each name."""
