"""From an augmenter to JSON and tensors. An object with one key that begins with "$" is not a mapping."""

from __future__ import annotations

import math
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import regex
from safetensors.numpy import save

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.configurable import Configurable
from hf_augment.core.saving.classes import own_class
from hf_augment.core.saving.folder import Draft, parts_of, write_folder, write_json
from hf_augment.core.settings import parameters
from hf_augment.models.identity import is_loaded, is_local, is_named
from hf_augment.models.loading import Checkpoint, quiet_transformers
from hf_augment.models.weights import Weights

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


def write(augmenter: Augmenter, folder: str | os.PathLike[str], *, for_others: bool = False) -> None:
    """``for_others`` refuses what works on this machine alone."""
    target = Path(folder).expanduser().resolve()
    write_folder(target, lambda draft: _Writer(draft, augmenter.name, for_others).write(augmenter))


class _Writer:
    def __init__(self, draft: Draft, name: str, for_others: bool) -> None:
        self._draft, self._name, self._for_others = draft, name, for_others
        self._arrays: dict[str, Any] = {}

    def write(self, augmenter: Augmenter) -> None:
        contents = self._object(augmenter)
        if augmenter.needs_fit:
            state = self._encoded(augmenter.saved_state(), "what it learned")
            contents["state"] = self._draft.add("state", ".json", lambda path: write_json(path, state))
        if self._arrays:
            contents["arrays"] = self._tensors("arrays", self._arrays)
        self._draft.finish(contents)

    def _encoded(self, value: Any, setting: str) -> Any:
        def each(items: Any) -> list[Any]:
            return [self._encoded(item, setting) for item in items]

        if isinstance(value, np.generic):
            value = value.item()
        if is_local(setting, value):
            return self._local(Path(value).expanduser().resolve(), setting)
        if setting.endswith(("model", "teacher")) and is_named(value) and os.path.isabs(value):
            raise FileNotFoundError(f"{self._name} cannot be saved: its model's folder {value} is gone.")
        if isinstance(value, float) and not math.isfinite(value):
            return {"$float": str(value)}
        if isinstance(value, str | int | float | None):
            return value
        if isinstance(value, os.PathLike):
            return str(value)
        if isinstance(value, Configurable):
            return {"$object": self._object(value)}
        if is_loaded(value):
            return {"$model": self._draft.add("model", "", lambda path: _save_model(value, path))}
        if isinstance(value, Weights):
            return {"$weights": self._weights(value)}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            self._arrays[name := str(len(self._arrays))] = np.asarray(value, order="C")
            return {"$array": name}
        if isinstance(value, re.Pattern | regex.Pattern):
            return {"$re" if isinstance(value, re.Pattern) else "$regex": [value.pattern, value.flags]}
        if own_class(type(value).__name__) is type(value):
            names = getattr(value, "_fields", None) or list(vars(value))
            fields = dict(zip(names, each(getattr(value, name) for name in names), strict=True))
            return {"$record": [type(value).__name__, fields]}
        if isinstance(value, Mapping):
            if all(isinstance(key, str) and not key.startswith("$") for key in value):
                return dict(zip(value, each(value.values()), strict=True))
            return {"$items": [each(item) for item in value.items()]}
        if isinstance(value, tuple):
            return {"$tuple": each(value)}
        if isinstance(value, set | frozenset):
            return {"$set": each(sorted(value, key=repr))}
        if isinstance(value, Sequence | np.ndarray) and not isinstance(value, bytes):
            return each(value)
        kind = "a function" if callable(value) else f"a {type(value).__name__}"
        raise ValueError(
            f"{self._name} cannot be saved: {setting}= holds {kind}, and a saved folder holds no code. "
            "Save the parts that have learned something, and build the rest in your program."
        )

    def _object(self, part: Configurable) -> dict[str, Any]:
        cls, given = type(part), part.saved_settings()
        unsaved = [name for name in cls.unsaved_settings if given.get(name) is not None]
        defaults = {
            name: each.default for name, each in parameters(cls).items() if name not in part.settings()
        }
        if given.get("preset"):
            defaults = {name: vars(part).get(name, default) for name, default in defaults.items()}
        return {
            "class": cls.__name__ if own_class(cls.__name__) is cls else f"user:{cls.__name__}",
            "settings": {name: self._encoded(given[name], name) for name in given if name not in unsaved},
            **({"unsaved": unsaved} if unsaved else {}),
            **({"epoch": part.epoch, "copy": part.copy_number} if isinstance(part, Augmenter) else {}),
            # A later version may have other defaults.
            "defaults": {name: value for name, value in defaults.items() if is_plain_default(value)},
        }

    def _local(self, folder: Path, setting: str) -> Any:
        # It came with a saved augmenter, which this save may replace.
        if folder.name in parts_of(folder.parent):
            return {"$model": self._draft.add("model", "", lambda path: shutil.copytree(folder, path))}
        if self._for_others:
            raise ValueError(
                f"{self._name} cannot be shared: {setting}= names a folder on this machine. Push that model, "
                f"save this augmenter, and load it with from_pretrained(folder, {setting}=that_name)."
            )
        return str(folder)

    def _weights(self, weights: Weights) -> str:
        def write_adapter(path: Path) -> None:
            path.mkdir()
            write_json(path / ADAPTER_CONFIG, weights.adapter_config, indent=2)
            (path / ADAPTER_WEIGHTS).write_bytes(save(weights.arrays, {"format": "pt"}))

        if weights.adapter_config:
            return self._draft.add("adapter", "", write_adapter)
        return self._tensors("weights", weights.arrays)

    def _tensors(self, kind: str, arrays: dict[str, Any]) -> str:
        return self._draft.add(kind, ".safetensors", lambda path: path.write_bytes(save(arrays)))


def is_plain_default(value: Any) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def _save_model(model: Any, path: Path) -> None:
    checkpoint = Checkpoint(model)
    network: Any = checkpoint.given_model
    if hasattr(network, "peft_config"):
        raise ValueError("A model with an adapter cannot be saved here. Pass model.merge_and_unload().")
    with quiet_transformers():
        network.save_pretrained(path)
        checkpoint.tokenizer.save_pretrained(path)
