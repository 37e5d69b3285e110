"""From a saved folder back to an augmenter."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import regex
from safetensors import SafetensorError
from safetensors.numpy import load_file

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.combinators import CHILDREN, OF_THE_DATA
from hf_augment.core.configurable import Configurable
from hf_augment.core.saving.classes import own_class
from hf_augment.core.saving.folder import Saved, damaged, read_manifest
from hf_augment.core.saving.writing import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from hf_augment.core.settings import parameters
from hf_augment.models.weights import Weights

# A change to one of these holds for the augmenters inside too. One may have its own language on purpose.
SHARED = tuple(name for name in OF_THE_DATA if name != "language")


def read[Kind: Augmenter](
    wanted: type[Kind], folder: Path, classes: Sequence[type], changes: Mapping[str, Any]
) -> Kind:
    saved = Saved(folder.resolve())
    try:
        return _Reader(saved, [wanted, *classes], changes).read(wanted)
    except (LookupError, AttributeError, RecursionError, SafetensorError, re.error, regex.error) as error:
        raise damaged(folder, f"it does not hold what it should ({type(error).__name__}: {error})") from error


def changeable(folder: Path) -> dict[str, type]:
    """The settings that ``read`` takes for this folder, and the class that each belongs to."""
    found: dict[str, type] = {}
    for depth, described in enumerate(_objects(read_manifest(folder))):
        cls = own_class(described["class"]) or Augmenter
        for name in parameters(cls):
            is_device = name == "device" and issubclass(cls, Augmenter)
            if (not depth and name not in CHILDREN) or is_device or name in described.get("unsaved", ()):
                found.setdefault(name, cls)
    return found


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and isinstance(value.get("class"), str) and "settings" in value:
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(inner)


class _Reader:
    def __init__(self, saved: Saved, classes: Sequence[type], changes: Mapping[str, Any]) -> None:
        self._saved, self._changes = saved, changes
        self._user_classes = {f"user:{cls.__name__}": cls for cls in classes}
        self._used_inside: set[str] = set()
        self._arrays: dict[str, Any] = {}

    def read[Kind: Augmenter](self, wanted: type[Kind]) -> Kind:
        manifest, part = self._saved.manifest, self._saved.part
        if not issubclass(cls := self._class(manifest["class"]), wanted):
            raise ValueError(
                f"{self._saved.folder} holds a saved {cls.__name__}, not {wanted.__name__}. "
                f"Use {cls.__name__}.from_pretrained, or Augmenter.from_pretrained for any."
            )
        self._arrays = load_file(part(manifest["arrays"])) if "arrays" in manifest else {}
        augmenter: Kind = self._object(manifest, is_outermost=True)
        if "state" in manifest:
            augmenter.restore_state(self._decoded(json.loads(part(manifest["state"]).read_bytes())))
            # A model may have moved. That it is the same one is checked when it is first used.
            shaping = {*augmenter.fit_settings, *CHILDREN} - {"model", "teacher"}
            if augmenter.is_ready and (changed := sorted(shaping & self._changes.keys())):
                raise ValueError(
                    f"What this {augmenter.name} has learned depends on {changed[0]}=. To change that, "
                    f"load it, call with_settings({changed[0]}=...) and fit it again."
                )
        return augmenter

    def _decoded(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._decoded(item) for item in value]
        if not isinstance(value, dict):
            return value
        if not any(key.startswith("$") for key in value):
            return {key: self._decoded(item) for key, item in value.items()}
        decoders: dict[str, Callable[[Any], Any]] = {
            "$float": float,
            "$object": self._object,
            "$model": lambda name: str(self._saved.part(name)),
            "$weights": lambda name: _weights(self._saved.part(name)),
            "$array": self._arrays.__getitem__,
            "$re": lambda pair: re.compile(*pair),
            "$regex": lambda pair: regex.compile(*pair),
            "$record": lambda pair: self._record(*pair),
            "$items": lambda items: dict(self._decoded(items)),
            "$tuple": lambda items: tuple(self._decoded(items)),
            "$set": lambda items: frozenset(self._decoded(items)),
        }
        tag = next(iter(value))
        return decoders[tag](value[tag])

    def _object(self, described: dict[str, Any], is_outermost: bool = False) -> Any:
        cls = self._class(described["class"])
        if not issubclass(cls, Configurable):
            raise damaged(self._saved.folder, f"{cls.__name__} is out of place")
        known, saved, defaults = parameters(cls), described.get("settings", {}), described.get("defaults", {})
        given = dict([*defaults.items(), *saved.items()])
        if unknown := [name for name in saved if name not in known]:
            raise self._foreign(f"a {cls.__name__} with the setting {unknown[0]!r:.80}")
        settings = {
            name: self._decoded(value)
            for name, value in given.items()
            if name in known
            and (name in saved or value != known[name].default)
            and name not in cls.unsaved_settings
            and not (is_outermost and name in self._changes)
        }
        for name in described.get("unsaved", ()):
            if name not in self._changes:
                raise ValueError(
                    f"{name}= of {cls.__name__} is never saved, since a folder must not choose it. "
                    f"Pass {name}= to from_pretrained."
                )
            settings[name] = self._changes[name]
            self._used_inside.add(name)
        if issubclass(cls, Augmenter):
            settings |= {name: self._changes[name] for name in SHARED if name in saved.keys() & self._changes}
            if "device" in known.keys() & self._changes:
                settings["device"] = self._changes["device"]
                self._used_inside.add("device")
        if is_outermost:
            changes = self._changes.items()
            settings |= {name: new for name, new in changes if name in known or name not in self._used_inside}
        part = cls(**settings)
        stream = {"epoch": described.get("epoch", 0), "copy": described.get("copy", 0)}
        return part.at(**stream) if isinstance(part, Augmenter) else part

    def _record(self, name: str, fields: dict[str, Any]) -> Any:
        cls = self._class(name)
        if not (dataclasses.is_dataclass(cls) or issubclass(cls, tuple)):
            raise damaged(self._saved.folder, f"{name} is out of place")
        return cls(**self._decoded(fields))

    def _class(self, name: str) -> type:
        if cls := own_class(name) or self._user_classes.get(name):
            return cls
        if name.startswith("user:"):
            raise ValueError(
                f"{self._saved.folder} holds a {name[5:]!r:.80}, which is not part of hf_augment. "
                "Pass that class to from_pretrained in classes=[...]."
            )
        raise self._foreign(f"a {name!r:.80}")

    def _foreign(self, what: str) -> ValueError:
        return ValueError(
            f"{self._saved.folder} holds {what}, which this version lacks. It is damaged, or was saved by a "
            "newer hf_augment."
        )


def _weights(path: Path) -> Weights:
    if path.is_dir():
        return Weights(load_file(path / ADAPTER_WEIGHTS), json.loads((path / ADAPTER_CONFIG).read_bytes()))
    return Weights(load_file(path))
