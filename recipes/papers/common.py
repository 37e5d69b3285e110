"""What the papers' studies share."""

import argparse
from pathlib import Path

import datasets
import pandas as pd

from hf_augment import Comparison

QUICK_ROWS = 24


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--quick", dest="size", action="store_const", const="quick", help="a check that it runs"
    )
    size.add_argument(
        "--full", dest="size", action="store_const", const="full", help="the paper's whole grid"
    )
    parser.set_defaults(size="default")
    return parser


def load(folder: Path, size: str) -> datasets.DatasetDict:
    datasets.disable_progress_bars()
    frames = {
        name: pd.read_json(folder / f"{name}.jsonl", lines=True, dtype=False) for name in ("train", "test")
    }
    rows = slice(QUICK_ROWS if size == "quick" else None)
    return datasets.DatasetDict(
        {name: datasets.Dataset.from_pandas(frame[rows]) for name, frame in frames.items()}
    )


def balanced_sample(data: datasets.Dataset, per_class: int, seed: int) -> datasets.Dataset:
    frame = data.to_pandas().sample(frac=1, random_state=seed).groupby("label").head(per_class)
    return datasets.Dataset.from_pandas(frame, preserve_index=False)


def print_table(title: str, frame: pd.DataFrame) -> None:
    """As Markdown."""
    rows = [list(frame.columns), ["---"] * len(frame.columns), *frame.itertuples(index=False)]
    print(f"\n{title}\n", *("| " + " | ".join(map(str, row)) + " |" for row in rows), sep="\n", flush=True)


def print_result(title: str, result: Comparison) -> None:
    print_table(f"{title}: {result.heading()}", result.table())
    print("", *result.conclusions(), *result.notes, sep="\n", flush=True)
