"""An object that is described by its keywords: its repr, its pickle and so its fingerprint."""

from __future__ import annotations

import functools
import reprlib
from abc import ABCMeta
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from hf_augment.core.code import code_digests
from hf_augment.core.settings import closest, parameters
from hf_augment.version import __version__

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 200
_brief.maxlist = _brief.maxtuple = 20


@dataclass(frozen=True)
class Secret:
    """A key, which no repr, card or log shows."""

    value: str = field(repr=False)

    @classmethod
    def of(cls, key: Any) -> Secret:
        key = key.value if isinstance(key, Secret) else key
        # A line end in a header would make the HTTP client quote it in an error.
        if not (isinstance(key, str) and key.strip() and key.strip().isprintable()):
            raise ValueError("api_key= must be a string on one line.")
        return cls(key.strip())


class _Sealing(ABCMeta):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        instance = super().__call__(*arguments, **keywords)
        vars(instance)["_is_built"] = True
        return instance


class Configurable(metaclass=_Sealing):
    """Whatever is loaded lazily belongs in a ``functools.cached_property``, which pickles leave out."""

    _given: dict[str, Any]
    # Secrets, and settings that say where texts go or what code runs. A saved folder never holds them.
    unsaved_settings: tuple[str, ...] = ()

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        known = parameters(cls)
        for keyword in keywords:
            if keyword not in known:
                raise TypeError(
                    f"{cls.__name__} has no setting {keyword!r}.{closest(keyword, known)} "
                    f"Its settings are: {', '.join(known)}."
                )
        instance = super().__new__(cls)
        given = {**dict(zip(known, arguments, strict=False)), **keywords}
        vars(instance)["_given"] = {name: _frozen(given[name]) for name in known if name in given}
        return instance

    @property
    def name(self) -> str:
        return type(self).__name__

    def settings(self) -> dict[str, Any]:
        """The keywords that this object was built with."""
        return dict(self._given)

    def saved_settings(self) -> dict[str, Any]:
        # A device belongs to this machine.
        return {name: value for name, value in self._given.items() if name != "device"}

    def with_settings(self, **changes: Any) -> Self:
        """A copy with other settings, and with what this one has learned."""
        changed = type(self)(**{**self._given, **changes})
        changed.adopt_state(self)
        return changed

    def adopt_state(self, other: Any) -> None:
        vars(self).update(fitted(vars(other)))

    def preset_or(self, preset: Mapping[str, Any], name: str, value: Any) -> tuple[str, Any]:
        """A setting's name and value, for a check. One that was left out takes the preset's value."""
        return name, value if name in self._given else preset.get(name, value)

    def external_state(self) -> Any:
        """What the output depends on outside the object, such as a local model's files."""
        return None

    def __setattr__(self, name: str, value: Any) -> None:
        # A new value would skip its checks, and the card would describe the old one.
        if "_is_built" in vars(self) and name in parameters(type(self)):
            raise AttributeError(f"Settings are fixed. Use with_settings({name}=...), which returns a copy.")
        super().__setattr__(name, value)

    def __getstate__(self) -> tuple[Any, ...]:
        state = {
            name: value
            for name, value in sorted(vars(self).items())
            if not isinstance(getattr(type(self), name, None), functools.cached_property)
        }
        return state, __version__, self.external_state(), code_digests([type(self), *self._given.values()])

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        vars(self).update(state[0])

    def __repr__(self) -> str:
        return (
            f"{self.name}({', '.join(f'{name}={_brief.repr(value)}' for name, value in self._given.items())})"
        )


def fitted(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if name.endswith("_")}


def _frozen(value: Any) -> Any:
    """Safe from later changes to the caller's own list, and in the same order in every process."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return type(value)(value) if type(value) in (list, dict) else value
