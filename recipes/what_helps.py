"""The gain of AutoAugmenter over the equal-steps control, with and without unlabelled texts.

    python recipes/what_helps.py --data FOLDER [--quick] [--parts NAME ...]

FOLDER holds sst2/, trec/, agnews/, imdb/ and banking77/, each with train.jsonl and test.jsonl. A row has
"text" and "label". The pool is up to 2,000 texts of the training split. An interrupted study goes on.
"""

import argparse
import random
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from datasets import DatasetDict
from papers.common import load, print_table

from hf_augment import EDA, AutoAugmenter, compare
from hf_augment.learners import FineTuned

SETS = ("sst2", "trec", "agnews", "imdb", "banking77")
POOL_ROWS, TEST_ROWS, COPIES, INTENTS = 2000, 1000, 16, 10


class Part(NamedTuple):
    learner: FineTuned
    sets: tuple[str, ...]
    per_class: int
    seeds: int


TINY = FineTuned(steps=300, max_length=128)
DISTILBERT = FineTuned("distilbert/distilbert-base-uncased", steps=100, batch_size=8, learning_rate=1e-4)
PARTS = {
    "main": Part(TINY, SETS, 10, 5),
    "distilbert": Part(DISTILBERT, ("sst2", "trec", "banking77"), 10, 3),
    "fifty": Part(TINY.with_settings(steps=500), ("sst2", "trec", "agnews"), 50, 2),
}


def data_of(folder: Path, name: str) -> DatasetDict:
    data = load(folder / name, "default")
    if len(labels := sorted(set(data["train"]["label"]))) > INTENTS:
        kept = random.Random(1).sample(labels, INTENTS)
        data = data.filter(lambda row: row["label"] in kept)
    return DatasetDict(
        train=data["train"],
        test=data["test"].shuffle(seed=0).select(range(min(TEST_ROWS, len(data["test"])))),
    )


def row_of(data: DatasetDict, part: Part, settings: dict[str, Any]) -> dict[str, Any]:
    pool = data["train"].shuffle(seed=0)[:POOL_ROWS]["text"]
    methods = {"no pool": AutoAugmenter(**settings), "pool": AutoAugmenter(pool, **settings)}
    shared = {"per_class": part.per_class, "seeds": part.seeds, "frozen": False}
    control, *found, _ = compare(data, methods, learner=part.learner, n=COPIES, **shared).findings
    # A study's control is its learner on the original rows, whatever method stands beside it.
    teacher = compare(data, EDA(p=0), learner=methods["pool"].learner, n=1, **shared).findings[0]
    row = {"pool rows": len(pool), "control": control.score, "teacher": teacher.score}
    for each in found:
        row |= {each.method: each.gain, f"{each.method}, interval": f"{each.low:+.1f} to {each.high:+.1f}"}
    return row


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--quick", action="store_true", help="a check that it runs, with --encoder for every model"
    )
    parser.add_argument("--encoder", default=TINY.model)
    options = parser.parse_args()
    quick = {"quick": Part(FineTuned(options.encoder, steps=2), SETS[:1], 10, 1)}
    settings = {"teacher": options.encoder, "model": None, "trials": 1} if options.quick else {}
    for title, part in (quick if options.quick else {name: PARTS[name] for name in options.parts}).items():
        rows = []
        for name in part.sets:
            rows.append({"set": name, **row_of(data_of(options.data, name), part, settings)})
            print(title, rows[-1], flush=True)
        table = pd.DataFrame(rows)
        means = {"set": "mean", **table[["control", "teacher", "no pool", "pool"]].mean()}
        print_table(title, pd.DataFrame([*rows, means]).round(1).astype(object).fillna(""))


if __name__ == "__main__":
    main()
