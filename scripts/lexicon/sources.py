"""Where the scripts read from and write to."""

import argparse
import gzip
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import nltk

from hf_augment.text.characters import DATA
from hf_augment.text.table import Candidate, Table


def read_arguments(description: str | None, **files: str) -> argparse.Namespace:
    """Parse the command line, and point nltk at the data folder that it names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("nltk_data", type=Path, help="a folder with corpora/wordnet, masc_tagged and cmudict")
    for name, meaning in files.items():
        parser.add_argument(name, type=Path, help=meaning)
    arguments = parser.parse_args()
    nltk.data.path.insert(0, str(arguments.nltk_data.resolve()))
    return arguments


def save_table(name: str, entries: Mapping[str, Sequence[Candidate]]) -> None:
    Table.build(dict(sorted(entries.items()))).save(DATA / f"{name}.npz")
    print(f"{name}: {len(entries)} keys, {sum(map(len, entries.values()))} candidates")


def save_json(name: str, content: Mapping[str, Sequence[str]]) -> None:
    data = (json.dumps(content, ensure_ascii=False, indent=1) + "\n").encode()
    # No time stamp, so that the same content gives the same bytes.
    (DATA / name).write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)
    print(f"{name}:", {key: len(value) for key, value in content.items()})


def read_lines(name: str) -> list[str]:
    """The lines of a list that lies beside this module, less blanks and comments."""
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
