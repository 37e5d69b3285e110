"""An epoch number that data-loader workers share with the process that started them."""

from __future__ import annotations

import multiprocessing
import multiprocessing.context
from typing import Any


class SharedEpoch:
    def __init__(self, value: int = 0, cell: Any = None) -> None:
        self.cell = multiprocessing.RawValue("q", value) if cell is None else cell

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        # Shared memory can be handed over only to a process that is being started.
        is_starting_worker = multiprocessing.context.get_spawning_popen() is not None
        return SharedEpoch, (self.cell.value, self.cell if is_starting_worker else None)

    def __deepcopy__(self, memo: dict[int, Any]) -> SharedEpoch:
        # `datasets` deep-copies a dataset, transform and all, to rename a column or to interleave it.
        return self
