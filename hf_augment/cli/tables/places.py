"""Where rows come from and go to, as the command line spells it. A plain ``Path`` is a file."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "txt")
ENDINGS = {f".{name}": name for name in FORMATS} | {".ndjson": "jsonl"}
_HUB = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)/?(?:@([^:]+))?(?::([\w.]+))?")


@dataclass(frozen=True)
class Pipe:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Folder:
    """One that ``save_to_disk`` wrote, or is to write."""

    path: Path

    def __str__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Hub:
    repo: str
    revision: str | None = None
    split: str | None = None
    subset: str | None = None

    def __str__(self) -> str:
        revision, split = f"@{self.revision}" if self.revision else "", f":{self.split}" if self.split else ""
        return f"hf://datasets/{self.repo}{revision}{split}"


type Place = Path | Folder | Hub | Pipe


class PlaceType(click.Path):
    """Only ``hf://`` means the Hub, so that no mistyped file name is ever looked up there, or uploaded."""

    def __init__(self, *, is_input: bool) -> None:
        super().__init__(exists=is_input, readable=is_input, path_type=Path)
        self._is_input = is_input

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, Folder | Hub | Pipe):
            return value
        if (text := str(value)) == "-":
            return Pipe("standard input" if self._is_input else "standard output")
        if match := _HUB.fullmatch(text):
            return Hub(*match.groups())
        if text.startswith("hf:") or "://" in text:
            self.fail(f"a Hub dataset is spelled hf://datasets/OWNER/NAME, and {text!r} is not.", param, ctx)
        if self._is_input and re.fullmatch(r"[\w-]+/[\w-]+", text) and not os.path.exists(text):
            self.fail(f"{text!r} does not exist. For the Hub, write hf://datasets/{text}.", param, ctx)
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if self._is_input:
            return Folder(path) if path.is_dir() else path
        is_folder = text.endswith(("/", os.sep)) or (path.is_dir() and path.suffix.lower() not in ENDINGS)
        return Folder(path) if is_folder else path
