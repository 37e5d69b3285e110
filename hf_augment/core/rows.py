"""One view of every form in which rows reach an augmenter, which gives the result back in that form."""

from __future__ import annotations

import functools
import operator
import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from hf_augment.core.arrow_columns import arrow_column, arrow_head, arrow_texts, features_of, vector_column
from hf_augment.core.columns import Kind, kind_of_feature, kind_of_value
from hf_augment.core.json_columns import array_of, values_in
from hf_augment.core.stale import head_rows
from hf_augment.text.texts import Texts

# A column is a list, or a matrix with a vector for each row.
Changes = dict[str, Any]


class Rows(ABC):
    features: Mapping[str, Any] = {}

    @abstractmethod
    def kinds(self) -> dict[str, Kind]: ...

    @abstractmethod
    def values(self, name: str) -> list[Any]: ...

    @abstractmethod
    def updated(self, changes: Changes) -> Any: ...

    def head(self, name: str) -> list[Any]:
        """A column's first values, enough for ``annotates``. To read all may take longer than the edits."""
        return self.values(name)

    def shape(self) -> Hashable | None:
        """Equal for rows that have the same columns, where that is quick to tell."""
        return None

    def texts(self, name: str) -> tuple[Texts, Sequence[int]]:
        """A column's texts, with an empty one for each null, and the rows that are null."""
        values = self.values(name)
        nulls = [row for row, value in enumerate(values) if not isinstance(value, str)]
        for row in nulls:
            if values[row] is not None:
                raise TypeError(
                    f"Expected text or None in {name!r}, but row {row} holds {values[row]!r:.80}."
                )
        return Texts.of([value or "" for value in values] if nulls else values), nulls

    def column_of(self, texts: Texts, nulls: Sequence[int]) -> Any:
        """The inverse of ``texts``, for ``updated``."""
        strings: list[Any] = list(texts)
        for row in nulls:
            strings[row] = None
        return strings


class Strings(Rows):
    """Bare texts."""

    def __init__(self, strings: list[Any]) -> None:
        self._strings = strings

    def kinds(self) -> dict[str, Kind]:
        return {"text": Kind.TEXT}

    def values(self, name: str) -> list[Any]:
        return self._strings

    def updated(self, changes: Changes) -> Any:
        (answer,) = changes.values()
        return answer


class Dictionary(Rows):
    """One row, or a batch of them, from a stream, ``with_transform``, a NumPy format or the user."""

    def __init__(self, data: Mapping[str, Any], is_batch: bool) -> None:
        self._data = data
        self._is_batch = is_batch

    def kinds(self) -> dict[str, Kind]:
        if not self._is_batch:
            return {name: kind_of_value(value) for name, value in self._data.items()}
        return {name: _kind_of_column(values) for name, values in self._data.items()}

    def values(self, name: str) -> list[Any]:
        return _plain(self._data[name] if self._is_batch else [self._data[name]])

    def head(self, name: str) -> list[Any]:
        values = self._data[name] if self._is_batch else [self._data[name]]
        return _plain(values[: head_rows([operator.length_hint(value) for value in values])])

    def updated(self, changes: Changes) -> Mapping[str, Any]:
        changed = changes if self._is_batch else {name: values[0] for name, values in changes.items()}
        # `map` merges the answer into the row. NumPy and torch formats have narrowed the other columns.
        is_formatted = any(hasattr(value, "dtype") for value in self._data.values())
        return changed if is_formatted and not _is_from_ray(self._data) else {**self._data, **changed}


class Lazy(Rows):
    """What ``Dataset.map`` passes: a mapping that converts an Arrow column only when it is read."""

    def __init__(self, data: Any, is_batch: bool) -> None:
        self.data = data
        self.is_batch = is_batch
        # Each call of `map` has its own.
        self.formatter = data.formatter
        self.features = data.formatter.features or {}

    def shape(self) -> Hashable:
        return id(self.features), *self.data.data

    def kinds(self) -> dict[str, Kind]:
        of_values = _kind_of_column if self.is_batch else kind_of_value
        return {
            name: kind_of_feature(self.features[name])
            if name in self.features
            else of_values(self.data[name])
            for name in self.data
        }

    def values(self, name: str) -> list[Any]:
        # Reading a column marks it as changed, and its values would be converted back.
        values = self.data.format(name) if name in self.data.keys_to_format else self.data[name]
        return _plain(values if self.is_batch else [values])

    def head(self, name: str) -> list[Any]:
        is_unread = name in self.data.keys_to_format
        return arrow_head(self.data.pa_table.column(name)) if is_unread else self.values(name)

    def texts(self, name: str) -> tuple[Texts, Sequence[int]]:
        if name not in self.data.keys_to_format:
            return super().texts(name)
        column = self.data.pa_table.column(name)
        if self.is_batch:
            return arrow_texts(column)
        text = column[0].as_py()
        return Texts.of([text or ""]), [0] if text is None else ()

    def updated(self, changes: Changes) -> Any:
        result = self.data.copy()
        for name, values in changes.items():
            result[name] = values if self.is_batch else values[0]
        return result


class ArrowTable(Rows):
    def __init__(self, table: Any) -> None:
        self._table = table
        self._schema = table.schema.serialize().to_pybytes()
        self.features = features_of(self._schema)

    def shape(self) -> Hashable:
        return self._schema

    def kinds(self) -> dict[str, Kind]:
        return {name: kind_of_feature(feature) for name, feature in self.features.items()}

    def values(self, name: str) -> list[Any]:
        return values_in(self._table.column(name))

    def head(self, name: str) -> list[Any]:
        return arrow_head(self._table.column(name))

    def texts(self, name: str) -> tuple[Texts, Sequence[int]]:
        return arrow_texts(self._table.column(name))

    def column_of(self, texts: Texts, nulls: Sequence[int]) -> Any:
        return super().column_of(texts, nulls) if nulls else arrow_column(texts)

    def updated(self, changes: Changes) -> Any:
        import pyarrow as pa

        table = self._table
        for name, values in changes.items():
            at = table.schema.get_field_index(name)
            if isinstance(values, np.ndarray):
                column = vector_column(values)
            else:
                kind = pa.string() if at < 0 or table.field(at).type == pa.null() else table.field(at).type
                column = values.cast(kind) if isinstance(values, pa.Array) else array_of(values, kind)
            if at < 0:
                table = table.append_column(name, column)
            else:
                table = table.set_column(at, table.field(at).with_type(column.type), column)
        return table


class PolarsFrame(ArrowTable):
    def updated(self, changes: Changes) -> Any:
        return sys.modules["polars"].from_arrow(super().updated(changes))


class PandasFrame(Rows):
    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def kinds(self) -> dict[str, Kind]:
        return {name: _kind_of_column(column.dropna()[:1].tolist()) for name, column in self._frame.items()}

    def values(self, name: str) -> list[Any]:
        return _of_series(self._frame[name])

    def updated(self, changes: Changes) -> Any:
        frame = self._frame.copy()
        for name, values in changes.items():
            dtype = frame[name].dtype if name in frame and frame[name].dtype != "category" else "string"
            dtype = object if isinstance(values, np.ndarray) else dtype
            frame[name] = sys.modules["pandas"].Series(list(values), index=frame.index, dtype=dtype)
        return frame


def view(data: Any, column: str | None, is_tokenised: bool) -> Rows:
    """``column`` and ``is_tokenised`` tell one row of a plain mapping from a batch."""
    form = _form(data.__class__)
    if form in ("LazyRow", "LazyBatch"):
        return Lazy(data, form == "LazyBatch")
    if isinstance(data, Mapping) and form != "DatasetDict":
        return Dictionary(data, _is_batch(data, column, is_tokenised))
    if form in ("pyarrow.Table", "pyarrow.RecordBatch"):
        return ArrowTable(data)
    if form == "pandas.DataFrame":
        return PandasFrame(data)
    if form == "polars.DataFrame":
        return PolarsFrame(data.to_arrow())
    if is_dataset(data):
        raise TypeError("To rewrite a dataset, use dataset.map(augmenter) or augment(dataset, augmenter).")
    if form == "pandas.Series":
        return Strings(_of_series(data))
    if isinstance(data, Sequence | np.ndarray) and not isinstance(data, bytes):
        return Strings(_plain(data))
    raise TypeError(
        f"An augmenter takes a text, a list of texts, a row or a batch, not {type(data).__name__}."
    )


def is_dataset(data: Any) -> bool:
    return _form(data.__class__) in ("Dataset", "DatasetDict", "IterableDataset")


def whole(data: Any, column: str | None, is_tokenised: bool) -> Rows:
    """Like ``view``, and it also takes all the rows of a ``Dataset``."""
    form = _form(data.__class__)
    if form in ("DatasetDict", "IterableDataset"):
        raise TypeError(f"Expected one Dataset of training rows, such as data['train'], not a {form}.")
    return ArrowTable(data.with_format("arrow")[:]) if form == "Dataset" else view(data, column, is_tokenised)


@functools.cache
def _form(cls: Any) -> str:
    """Names the class without importing its library, which takes seconds."""
    for base in cls.__mro__:
        library = base.__module__.partition(".")[0]
        if library == "datasets":
            return base.__name__.replace("IterableDatasetDict", "DatasetDict")
        if library in ("pyarrow", "pandas", "polars"):
            return f"{library}.{base.__name__}"
    return ""


def _is_batch(data: Mapping[str, Any], column: str | None, is_tokenised: bool) -> bool:
    if not all(isinstance(values, list | tuple) or getattr(values, "ndim", 0) for values in data.values()):
        return False
    # Undeclared tokens must not pass for a batch of one-word texts.
    if not is_tokenised and not (column in (None, "tokens") and "tokens" in data and "text" not in data):
        return True
    tokens = data.get(column or "tokens", next(iter(data.values()), ()))
    return len(tokens) > 0 and not isinstance(tokens[0], str)


def _is_from_ray(data: Mapping[str, Any]) -> bool:
    """Ray keeps only the columns that it is given back. Unlike ``datasets``, it uses no NumPy strings."""
    ray = sys.modules.get("ray")
    if not (ray and ray.is_initialized() and ray.get_runtime_context().worker.mode == ray.WORKER_MODE):
        return False
    return not any(getattr(getattr(value, "dtype", None), "kind", "") == "U" for value in data.values())


def _kind_of_column(values: Any) -> Kind:
    return kind_of_value(next((value for value in values if value is not None), None))


def _of_series(series: Any) -> list[Any]:
    return _plain(series.astype(object).where(series.notna(), None))


def _plain(values: Any) -> list[Any]:
    """Python values in place of NumPy's and torch's."""
    if hasattr(values, "tolist"):
        values = values.tolist()
    return [value if type(value) is str else _plain_value(value) for value in values]


def _plain_value(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {field: _plain_value(item) for field, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    return _plain(value) if isinstance(value, list) else value
