"""The names that stand for a file, a folder or a saved augmenter."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hf_augment.core import registry
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.saving import hub, reading
from hf_augment.core.settings import parameters

# The settings whose text may be a model's folder.
MODELS = ("model", "teacher", "translator", "learner")


@dataclass(frozen=True)
class Pool:
    """Where a pool's texts are, as opposed to the texts themselves."""

    names: tuple[str, ...]

    @classmethod
    def of(cls, value: Any, folder: Path) -> Pool:
        names = map(str, value if isinstance(value, list) else [value])
        return cls(tuple(name if _is_elsewhere(name) else from_folder(name, folder) for name in names))

    def plain(self, folder: Path) -> list[str]:
        return [name if _is_elsewhere(name) else to_folder(name, folder) for name in self.names]


def _is_elsewhere(name: str) -> bool:
    return name == "-" or name.startswith(hub.PREFIX)


def is_path(name: Any) -> bool:
    """``me/model`` is a name on the Hub, and ``./me/model`` is a folder."""
    return isinstance(name, str) and (os.path.isabs(name) or name.startswith(("./", "../", "~/")))


def from_folder(path: str | Path, folder: Path) -> str:
    """A path that starts at ``folder``, as seen from the working folder."""
    return _marked(folder / Path(path).expanduser())


def to_folder(path: str | Path, folder: Path) -> str:
    """The reverse of ``from_folder``."""
    if os.path.isabs(path):
        return str(path)
    return _marked(Path(os.path.relpath(Path(path).resolve(), folder.resolve())))


def resolved(name: str, value: Any, folder: Path) -> Any:
    """A file's value, with a model's folder as seen from here."""
    if name in MODELS and isinstance(value, dict):
        return {key: resolved(name, each, folder) for key, each in value.items()}
    if name in MODELS and isinstance(value, list):
        return [resolved(name, each, folder) for each in value]
    return from_folder(value, folder) if name in MODELS and is_path(value) else value


def _marked(path: Path) -> str:
    return path.as_posix() if is_path(path.as_posix()) else f"./{path.as_posix()}"


def saved_name(name: str, folder: Path | None) -> str | None:
    """How to find the saved augmenter that is meant, or None if this is no such name."""
    if name.startswith(hub.PREFIX) or _shipped(name):
        return name
    # In a file, what a name means must not depend on which folders there are.
    is_folder = folder is None and os.path.isdir(name) and not registry.class_name(name)
    if not (is_folder or "/" in name or os.sep in name):
        return None
    if not os.path.exists(found := from_folder(name, folder or Path())):
        raise FileNotFoundError(f"There is no folder {found}. One on the Hub is written {hub.PREFIX}me/name.")
    return found


def saved_keywords(name: str) -> dict[str, type]:
    if cls := _shipped(name):
        return dict.fromkeys(parameters(cls), cls)
    return reading.changeable(hub.locate(name, None, None))


def load_saved(name: str, settings: dict[str, Any]) -> Any:
    cls = _shipped(name)
    return (cls or Augmenter).from_pretrained(name.partition(":")[2] if cls else name, **settings)


def _shipped(name: str) -> Any:
    """The class in a name such as ``fada:sentiment``."""
    method, _, policy = name.partition(":")
    return registry.find(method) if policy and registry.class_name(method) else None
